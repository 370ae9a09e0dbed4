"""Known bits and unsigned upper bounds of integer scalars, worked out as each node is made."""

from __future__ import annotations

from spirula.hints import final
from spirula.ir import generated_opcodes as op
from spirula.ir.nodes import Node, Type


@final
class Known:
    """Kept in the `note` of a new node, if it says anything."""

    def __init__(self, possible: int, ones: int, highest: int) -> None:
        self.possible = possible
        self.ones = ones
        self.highest = highest


def possible(node: Node) -> int:
    """The bits that may be set."""
    if node.bits >= 0:
        return node.bits
    known = node.note
    return known.possible if isinstance(known, Known) else node.type.mask


def ones(node: Node) -> int:
    """The bits that must be set, which is also a lower bound."""
    if node.bits >= 0:
        return node.bits
    known = node.note
    return known.ones if isinstance(known, Known) else 0


def highest(node: Node) -> int:
    if node.bits >= 0:
        return node.bits
    known = node.note
    return known.highest if isinstance(known, Known) else node.type.mask


def is_natural(node: Node) -> bool:
    """Whether the sign bit is clear, so that signed and unsigned operations agree."""
    return highest(node) <= node.type.mask >> 1


def is_power_of_two(value: int) -> bool:
    return value > 0 and value & (value - 1) == 0


def log2(value: int) -> int:
    return value.bit_length() - 1


def alignment(node: Node) -> int:
    """The largest power of two that is known to divide the value."""
    bits = possible(node) | (node.type.mask + 1)
    return bits & -bits


def bounded(type: Type, may: int, must: int, top: int) -> Known | None:
    mask = type.mask
    may &= mask
    if top < may:
        may &= (1 << top.bit_length()) - 1
    else:
        top = may
    return None if top == mask and must == 0 else Known(may, must & mask, top)


def deduce(opcode: int, type: Type, args: list[Node]) -> Known | None:
    """What is known of an operation whose type is a scalar integer."""
    mask, a, b = type.mask, args[0], args[-1]
    if opcode == op.IAdd:
        if (a.bits < 0 and a.note is None) or (b.bits < 0 and b.note is None):
            return None
        if possible(a) & possible(b) == 0:
            return bounded(type, possible(a) | possible(b), ones(a) | ones(b), highest(a) + highest(b))
        return bounded(type, -min(alignment(a), alignment(b)), 0, highest(a) + highest(b))
    if opcode == op.IMul:
        # A product of two large bounds says nothing, and would leave the range of fast integers.
        top = highest(a) * highest(b) if highest(a) | highest(b) < 1 << 30 else mask
        return bounded(type, -(alignment(a) * alignment(b)), 0, top)
    if opcode == op.BitwiseAnd:
        return bounded(type, possible(a) & possible(b), ones(a) & ones(b), min(highest(a), highest(b)))
    if opcode == op.BitwiseOr:
        return bounded(type, possible(a) | possible(b), ones(a) | ones(b), highest(a) + highest(b))
    if opcode == op.BitwiseXor:
        must = (ones(a) & ~possible(b)) | (ones(b) & ~possible(a))
        return bounded(type, (possible(a) | possible(b)) & ~(ones(a) & ones(b)), must, mask)
    if opcode == op.ShiftRightLogical:
        if 0 <= b.bits < type.width:
            return bounded(type, possible(a) >> b.bits, ones(a) >> b.bits, highest(a) >> b.bits)
        return bounded(type, mask, 0, highest(a)) if highest(b) < type.width else None
    if opcode == op.ShiftLeftLogical and 0 <= b.bits < type.width:
        return bounded(type, possible(a) << b.bits, ones(a) << b.bits, highest(a) << b.bits)
    if opcode == op.UDiv and b.bits > 0:
        return bounded(type, mask, 0, highest(a) // b.bits)
    if opcode == op.UMod and b.bits > 0:
        return bounded(type, mask, 0, min(highest(a), b.bits - 1))
    if opcode == op.Select:
        a = args[1]
        return bounded(type, possible(a) | possible(b), ones(a) & ones(b), max(highest(a), highest(b)))
    if opcode == op.GlslUMin:
        return bounded(type, possible(a) | possible(b), 0, min(highest(a), highest(b)))
    if opcode == op.BitFieldUExtract and 0 <= b.bits <= type.width:
        return bounded(type, (1 << b.bits) - 1, 0, mask)
    if opcode == op.BitCount:
        return bounded(type, mask, 0, a.type.width)
    is_same_number = opcode == op.UConvert or opcode == op.Bitcast or (opcode == op.SConvert and is_natural(a))
    if is_same_number and a.type.op == op.TypeInt:
        return bounded(type, possible(a), ones(a), highest(a))
    return None
