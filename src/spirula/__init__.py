"""Spirula compiles, optimizes, checks and runs GPU shaders and compute kernels.

The public names load on first use, so that each command pays only for what it runs.
"""

from spirula.errors import Error

# Type checkers know this name, and importing `typing` for it would slow every start.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from spirula.driver.batch import optimize_files
    from spirula.driver.build import build
    from spirula.driver.kernel import kernel
    from spirula.driver.modules import Specializer, dump, link, load
    from spirula.driver.optimize import optimize
    from spirula.opt.names import Passes

__all__ = ["Error", "Passes", "Specializer", "build", "dump", "kernel", "link", "load", "optimize", "optimize_files"]
__version__ = "0.1.0"

_SUBPACKAGES = ("gluon", "ir", "llvm", "qptr")
_HOMES = {
    "Passes": "spirula.opt.names",
    "Specializer": "spirula.driver.modules",
    "build": "spirula.driver.build",
    "dump": "spirula.driver.modules",
    "kernel": "spirula.driver.kernel",
    "link": "spirula.driver.modules",
    "load": "spirula.driver.modules",
    "optimize": "spirula.driver.optimize",
    "optimize_files": "spirula.driver.batch",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        # `from spirula import files` asks here first, and must not pay for loading `importlib`.
        if name in _SUBPACKAGES:
            return __import__(f"spirula.{name}", fromlist=["__name__"])
        if name in _HOMES:
            globals()[name] = getattr(__import__(_HOMES[name], fromlist=[name]), name)
            return globals()[name]
        raise AttributeError(f"module 'spirula' has no attribute {name!r}")
