"""SPIR-V in and out: binary, assembly, and the way to and from the IR."""
