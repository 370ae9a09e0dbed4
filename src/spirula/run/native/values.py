"""A value of the IR as lanes: a scalar is one `Lanes`, and a composite a tuple. A pointer is a pair."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TypeAlias

from spirula.ir import generated_opcodes as op
from spirula.ir.evaluate_scalars import is_number
from spirula.ir.grammar import name_of
from spirula.ir.nodes import Node, Type
from spirula.run.faults import Unsupported, source_of
from spirula.run.native.code import FLOATS, WIDTHS, Lanes

Held: TypeAlias = "Lanes | tuple[Held, ...]"


def refusal(node: Node, what: str = "") -> Unsupported:
    return Unsupported(f"the native back end cannot compile {what or name_of(node.op)}", *source_of(node))


def llvm_type(type: Type) -> str:
    """That of one lane."""
    scalar = type.scalar
    if not is_number(scalar) or f"i{scalar.width}" not in WIDTHS:
        raise refusal(scalar, f"this {name_of(scalar.op)}")
    return FLOATS[scalar.width] if scalar.op == op.TypeFloat else f"i{scalar.width}"


def leaves(value: Held) -> list[Lanes]:
    return [value] if isinstance(value, Lanes) else [leaf for part in value for leaf in leaves(part)]


def leaf(value: Held) -> Lanes:
    assert isinstance(value, Lanes)
    return value


def parts(value: Held) -> tuple[Held, ...]:
    assert isinstance(value, tuple)
    return value


def rebuilt(like: Held, source: Iterator[Lanes]) -> Held:
    return next(source) if isinstance(like, Lanes) else tuple(rebuilt(part, source) for part in like)


def shaped(type: Type, lanes: list[Lanes]) -> Held:
    return tuple(lanes) if type.count else lanes[0]


def lanewise(function: Callable[..., Lanes], *values: Held) -> Held:
    """A scalar among composites stands for each of their parts."""
    count = max(len(value) if isinstance(value, tuple) else 0 for value in values)
    if not count:
        return function(*values)
    return tuple(
        lanewise(function, *[value[index] if isinstance(value, tuple) else value for value in values])
        for index in range(count)
    )
