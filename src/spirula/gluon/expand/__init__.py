"""The stages between parsing and checking: macros, names, metadata and operators."""
