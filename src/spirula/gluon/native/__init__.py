"""Numeric functions as machine code and as GPU kernels."""
