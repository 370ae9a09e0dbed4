"""The formatter, the documentation writer, the REPL and the highlighter."""
