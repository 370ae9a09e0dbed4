"""The words through which Python and a hot function's machine code talk."""

import os

STATUS, DETAIL, STEPS, TOP, CAPACITY, PAUSE, STACK = range(7)
# The addresses of the C library's functions and of Python's come next, so that the code needs no linking.
LIBRARY = "sin cos tan acos atan atan2 sinh cosh tanh exp exp2 log log2 pow".split()
PYTHON = ["PyEval_SaveThread", "PyEval_RestoreThread", "PyErr_CheckSignals"]
FUNCTIONS = STACK + 1
# Then the arguments, which the result replaces.
VALUES = FUNCTIONS + len(LIBRARY) + len(PYTHON)


def processor() -> str:
    """As `platform.machine`, which takes longer to load than a short program takes to run."""
    return os.uname().machine if hasattr(os, "uname") else os.environ.get("PROCESSOR_ARCHITECTURE", "")
