"""A call of a built-in."""

from __future__ import annotations

import re
from collections.abc import Callable

from spirula import llvm
from spirula.llvm.lower.context import Context
from spirula.llvm.lower.integers import resize
from spirula.llvm.lower.shapes import Scalars
from spirula.qptr import operations as q
from spirula.qptr.terms import Term

Lanewise = Callable[..., Term | tuple[Term, Term]]

# The lanes and the scalar type of a mangled parameter, behind any pointer and its qualifiers.
_PARAMETER = re.compile(r"(?:[PKVr]|U3AS\d|U7_Atomic)*(?:Dv(\d+)_)?(Dh|DF16_|[a-z])")
_SIZES = {"a": 1, "c": 1, "h": 1, "s": 2, "t": 2, "Dh": 2, "DF16_": 2, "i": 4, "j": 4, "f": 4, "l": 8, "m": 8, "d": 8}


class Call:
    """LLVM's types have no signs and its pointers no elements, so those of the first parameter come from the symbol."""

    def __init__(
        self, context: Context, symbol: str, name: str, source: llvm.Call | llvm.Invoke, arguments: list[Scalars]
    ) -> None:
        self.context, self.emitter, self.shapes = context, context.emitter, context.shapes
        self.name, self.source, self.type = name, source, source.type
        first = _PARAMETER.match(symbol.partition(name)[2])
        self.is_signed = first is None or first[2] in "acsilx"
        self.element_size = _SIZES.get(first[2], 1) * (int(first[1] or 1) + 1 & ~1 if first[1] else 1) if first else 1
        self.arguments = arguments
        self.is_approximate = "afn" in source.flags or "fast" in source.flags

    def scalars(self) -> list[Term]:
        """The first scalar of each argument."""
        return [argument[0] for argument in self.arguments]

    def result(self, value: Term) -> Scalars:
        """An integer or a bool, at the width that the caller declared."""
        return [resize(value.signed(False), self.shapes.layout.size_in_bits(self.type))]


def apply_to_lanes(call: Call, function: Lanewise) -> Scalars:
    """A scalar argument serves every lane. True is 1 in a scalar, and all ones in a vector."""
    inputs = [argument for argument in call.arguments if not q.is_pointer(argument[0].node)]
    outputs = [argument[0] for argument in call.arguments[len(inputs) :]]
    lanes = max([len(argument) for argument in inputs])
    call.emitter.may_approximate = call.is_approximate
    rows = [function(*[one[lane % len(one)].signed(call.is_signed) for one in inputs]) for lane in range(lanes)]
    call.emitter.may_approximate = False
    columns = [
        list(column) for column in zip(*[row if isinstance(row, tuple) else (row,) for row in rows], strict=True)
    ]
    kept = len(columns) - len(outputs)
    for pointer, column in zip(outputs, columns[kept:], strict=True):
        size = column[0].width // 8
        for lane, scalar in enumerate(column):
            q.store(q.offset(pointer, lane * size), scalar, size)
    results = [scalar for column in columns[:kept] for scalar in column]
    widths = [zero.width for zero in call.shapes.zero(call.type)]
    return [
        one if one.is_float else resize(one.signed(one.width > 1 or lanes > 1), width)
        for one, width in zip(results, widths, strict=True)
    ]


def through_floats(functions: dict[str, Lanewise]) -> dict[str, Lanewise]:
    """The same functions for halves too, which are computed as floats."""

    def widened(function: Lanewise) -> Lanewise:
        def compute(*arguments: Term) -> Term | tuple[Term, Term]:
            if arguments[0].width != 16:
                return function(*arguments)
            result = function(*[one.resized(32) if one.is_float else one for one in arguments])
            if isinstance(result, tuple):
                return _narrowed(result[0]), _narrowed(result[1])
            return _narrowed(result)

        return compute

    return {name: widened(function) for name, function in functions.items()}


def _narrowed(value: Term) -> Term:
    return value.resized(16) if value.is_float else value
