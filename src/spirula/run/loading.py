"""Reading a module that is about to be run."""

from spirula.ir.check import check_module
from spirula.ir.module import Module
from spirula.spirv.lower import lower


def load(data: bytes) -> Module:
    """The back ends, and drivers too, trust the types of what they are given."""
    module = lower(data)
    check_module(module, relaxed=True)
    return module
