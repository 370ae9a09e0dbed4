"""Numeric functions as machine code and as GPU kernels."""


class Unlowerable(Exception):
    """The program does something that machine code cannot. The argument completes "it cannot ..."."""


class Misfit(Exception):
    """A value does not have the shape that the code was compiled for."""
