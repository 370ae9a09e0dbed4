"""Functions of integers of any width. Vulkan counts and reverses the bits of 32-bit ones only."""

from __future__ import annotations

from spirula.ir import generated_opcodes as op
from spirula.llvm.lower.builtins.calls import Lanewise
from spirula.llvm.lower.integers import high_product, regroup, resize
from spirula.qptr.terms import Term


def _words(value: Term) -> list[Term]:
    return regroup([value], [32] * -(-value.width // 32))


def highest_bit(value: Term) -> Term:
    """Its place, as a signed word; -1 for zero."""
    first, *rest = _words(value)
    place = first.apply(op.GlslFindUMsb)
    for index, word in enumerate(rest, 1):
        place = place.where(word.differs(0), word.apply(op.GlslFindUMsb) + 32 * index)
    return place.signed()


def leading_zeros(value: Term, *_: Term) -> Term:
    return resize(value.width - 1 - highest_bit(value), value.width)


def trailing_zeros(value: Term, *_: Term) -> Term:
    count = value.emitter.uint(value.width)
    for index, word in reversed(list(enumerate(_words(value)))):
        count = count.where(word.differs(0), word.apply(op.GlslFindILsb) + 32 * index)
    return resize(count, value.width)


def _ones(value: Term) -> Term:
    return resize(sum([word.apply(op.BitCount) for word in _words(value)], value.emitter.uint(0)), value.width)


def _reversed_bits(value: Term) -> Term:
    words = [word.apply(op.BitReverse) for word in reversed(_words(value))]
    spare = -value.width % 32
    return regroup(words, [spare, value.width] if spare else [value.width])[-1]


def _reversed_bytes(value: Term) -> Term:
    """By masks and shifts, which need no 8-bit arithmetic."""
    value, whole = value.signed(False), value.like(0)
    for start in range(0, value.width, 8):
        whole |= (value >> start & 255) << value.width - 8 - start
    return whole


def funnel_left(high: Term, low: Term, amount: Term) -> Term:
    """Neither shift is by the whole width, which is undefined."""
    width, low, amount = high.width, low.signed(False), _reduced(amount)
    if amount.node.bits > 0 and width <= 64:
        return high << amount | low >> width - amount
    return high << amount | low >> 1 >> width - 1 - amount


def _funnel_right(high: Term, low: Term, amount: Term) -> Term:
    amount = _reduced(amount)
    return high << 1 << high.width - 1 - amount | low.signed(False) >> amount


def _reduced(amount: Term) -> Term:
    width, amount = amount.width, amount.signed(False)
    return amount % width if width & width - 1 else amount & width - 1


def add_overflows(left: Term, right: Term) -> tuple[Term, Term]:
    total = left + right
    return total, ((total ^ left) & (total ^ right)).below(0) if left.is_signed else total.below(left)


def subtract_overflows(left: Term, right: Term) -> tuple[Term, Term]:
    difference = left - right
    return difference, ((left ^ right) & (left ^ difference)).below(0) if left.is_signed else left.below(right)


def multiply_overflows(left: Term, right: Term) -> tuple[Term, Term]:
    product = left * right
    return product, high_product(left, right).differs(product >> left.width - 1 if left.is_signed else 0)


def limit_on_side_of(value: Term) -> Term:
    """The largest number, or the smallest if the value is negative."""
    return value >> value.width - 1 ^ (1 << value.width - 1) - 1 if value.is_signed else value.like(-1)


def add_saturating(left: Term, right: Term) -> Term:
    total, overflows = add_overflows(left, right)
    return total.where(overflows, limit_on_side_of(left))


def subtract_saturating(left: Term, right: Term) -> Term:
    difference, overflows = subtract_overflows(left, right)
    return difference.where(overflows, limit_on_side_of(left) if left.is_signed else 0)


def _multiply_add_saturating(left: Term, right: Term, addend: Term) -> Term:
    low, carry = add_overflows((left * right).signed(False), addend)
    high = high_product(left, right) + resize(carry, left.width)
    if not left.is_signed:
        return low.where(high.differs(0), -1)
    high += addend >> left.width - 1
    return low.where(high.differs(low.signed() >> left.width - 1), limit_on_side_of(high))


def _magnitude(value: Term, *_: Term) -> Term:
    return abs(value) if value.is_signed else value


# `min`, `max` and `clamp` serve floats too.
LANEWISE: dict[str, Lanewise] = {
    "abs": _magnitude,
    "abs_diff": lambda left, right: left.maximum(right) - left.minimum(right),
    "add_sat": add_saturating,
    "sub_sat": subtract_saturating,
    "mad_sat": _multiply_add_saturating,
    "hadd": lambda left, right: (left & right) + ((left ^ right) >> 1),
    "rhadd": lambda left, right: (left | right) - ((left ^ right) >> 1),
    "min": lambda left, right: left.minimum(right),
    "max": lambda left, right: left.maximum(right),
    "clamp": lambda value, low, high: value.maximum(low).minimum(high),
    **dict.fromkeys(("clz", "llvm.ctlz"), leading_zeros),
    **dict.fromkeys(("ctz", "llvm.cttz"), trailing_zeros),
    "popcount": _ones,
    "mul_hi": high_product,
    "mad_hi": lambda left, right, addend: high_product(left, right) + addend,
    "mul24": lambda left, right: left * right,
    "mad24": lambda left, right, addend: left * right + addend,
    "rotate": lambda value, amount: funnel_left(value, value, amount),
    "upsample": lambda high, low: regroup([low, high], [2 * low.width])[0],
    "llvm.fshl": funnel_left,
    "llvm.fshr": _funnel_right,
    "llvm.bswap": _reversed_bytes,
    "llvm.bitreverse": _reversed_bits,
}
