"""Gluon, a statically typed functional language, for embedding in Python programs.

The names load on first use, so that the command line can run a cached program without the compiler.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from spirula.gluon import compiler_pipeline
    from spirula.gluon.compiler_pipeline import ExecuteValue
    from spirula.gluon.embed.host import IO
    from spirula.gluon.embed.values import Opaque, Record, Variant
    from spirula.gluon.errors import (
        CompileError,
        Denied,
        Interrupted,
        LimitError,
        MarshalError,
        OutOfMemory,
        OutOfTime,
        RunError,
        StackOverflow,
    )
    from spirula.gluon.vm import VM

__all__ = [
    "IO",
    "VM",
    "CompileError",
    "Denied",
    "ExecuteValue",
    "Interrupted",
    "LimitError",
    "MarshalError",
    "Opaque",
    "OutOfMemory",
    "OutOfTime",
    "Record",
    "RunError",
    "StackOverflow",
    "Variant",
    "compiler_pipeline",
]
_HOMES = {
    "VM": "vm",
    "ExecuteValue": "compiler_pipeline",
    "IO": "embed.host",
    **dict.fromkeys(("Opaque", "Record", "Variant"), "embed.values"),
}


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name == "compiler_pipeline":
        return import_module(f"{__name__}.{name}")
    if name in __all__:
        return getattr(import_module(f"{__name__}.{_HOMES.get(name, 'errors')}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
