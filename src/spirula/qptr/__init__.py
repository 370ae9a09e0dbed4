"""Untyped pointers, and the way from them to pointers that Vulkan accepts. See docs/qptr.md."""

from spirula.ir.module import Module
from spirula.qptr.analysis import analyze
from spirula.qptr.attributes import (
    Access,
    Declared,
    FromSpvPtrOutput,
    Handles,
    QPtrAttr,
    Step,
    ToSpvPtrInput,
    TypedInterface,
    UntypedData,
    Usage,
    attributes_of,
    global_variable,
)
from spirula.qptr.lifting import lift
from spirula.qptr.lowering import lower
from spirula.qptr.operations import pointer_type
from spirula.spirv.layout import Layout, Layouts

__all__ = [
    "Access",
    "Declared",
    "FromSpvPtrOutput",
    "Handles",
    "Layout",
    "Layouts",
    "QPtrAttr",
    "Step",
    "ToSpvPtrInput",
    "TypedInterface",
    "UntypedData",
    "Usage",
    "analyze",
    "attributes_of",
    "global_variable",
    "legalize",
    "lift",
    "lower",
    "pointer_type",
]


def legalize(module: Module) -> None:
    """`lower`, `analyze` and `lift`."""
    lower(module)
    lift(module, analyze(module))
