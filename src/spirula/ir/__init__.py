"""The structured IR that every front end makes and every back end reads. See docs/python-api.md.

The names below load on first use, so that importing one module of the package does not import the rest.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from spirula.ir import generated_enums as enums
    from spirula.ir import generated_opcodes as op
    from spirula.ir.editor import Editor, edit
    from spirula.ir.module import EntryPoint, Module
    from spirula.ir.nodes import Construct, Exit, Function, Node, Region, Type
    from spirula.ir.printer import print_module

__all__ = [
    "Construct",
    "Editor",
    "EntryPoint",
    "Exit",
    "Function",
    "Module",
    "Node",
    "Region",
    "Type",
    "edit",
    "enums",
    "op",
    "print_module",
]

_MODULES = {"enums": "generated_enums", "op": "generated_opcodes"}
_HOMES = {"Editor": "editor", "edit": "editor", "EntryPoint": "module", "Module": "module", "print_module": "printer"}

if not TYPE_CHECKING:

    def __getattr__(name):
        from importlib import import_module

        if name in _MODULES:
            return import_module(f"spirula.ir.{_MODULES[name]}")
        if name in __all__:
            return getattr(import_module(f"spirula.ir.{_HOMES.get(name, 'nodes')}"), name)
        raise AttributeError(f"module 'spirula.ir' has no attribute {name!r}")
