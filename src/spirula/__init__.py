"""Spirula compiles, optimizes, checks and runs GPU shaders and compute kernels.

The public names load on first use, so that each command pays only for what it runs.
"""

from spirula.errors import Error

__all__ = ["Error", "Passes", "gluon", "kernel", "llvm", "optimize", "optimize_files"]
__version__ = "0.1.0"

_SUBPACKAGES = ("gluon", "ir", "llvm", "qptr")
_HOMES: dict[str, str] = {
    "kernel": "spirula.driver.kernel",
    "Passes": "spirula.opt.names",
    "optimize": "spirula.driver.optimize",
    "optimize_files": "spirula.driver.batch",
}


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name in _SUBPACKAGES:
        return import_module(f"spirula.{name}")
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'spirula' has no attribute {name!r}")
