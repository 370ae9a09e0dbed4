"""Arithmetic on the bits of float constants, for the rules. A result of -1 means that there is no finite one."""

from __future__ import annotations

from spirula.ir import generated_opcodes as op
from spirula.ir.evaluate_scalars import evaluate_scalar, is_number
from spirula.ir.floats import bits_of, float_of, infinity_bits, magnitude_bits
from spirula.ir.nodes import Node, Type


def is_float(node: Node, value: float) -> bool:
    return node.bits >= 0 and is_number(node.type) and node.bits == bits_of(value, node.type.width)


def negated(bits: int, type: Type) -> int:
    return bits ^ (1 << (type.width - 1))


def float_sum(one: int, other: int, type: Type) -> int:
    return _finite(evaluate_scalar(op.FAdd, type, type, one, other), type)


def product(one: int, other: int, type: Type) -> int:
    return _finite(evaluate_scalar(op.FMul, type, type, one, other), type)


def reciprocal(bits: int, type: Type) -> int:
    return (
        _finite(evaluate_scalar(op.FDiv, type, type, bits_of(1.0, type.width), bits), type) if is_number(type) else -1
    )


def has_exact_reciprocal(bits: int, type: Type) -> bool:
    """Whether it is a power of two, and so near to one that its reciprocal is no denormal in any width."""
    if not is_number(type):
        return False
    size = abs(float_of(bits, type.width))
    fraction_mask = (infinity_bits(type.width) & -infinity_bits(type.width)) - 1
    return bits & fraction_mask == 0 and 1.0 / 8192 <= size <= 8192.0


def _finite(bits: int, type: Type) -> int:
    return bits if bits >= 0 and magnitude_bits(bits, type.width) < infinity_bits(type.width) else -1
