"""Trigonometric functions and their inverses, within OpenCL's accuracy over the whole range of each type."""

from __future__ import annotations

import math
from functools import cache

from spirula.ir import generated_opcodes as op
from spirula.llvm.lower.builtins import floats
from spirula.llvm.lower.builtins.calls import Lanewise, through_floats
from spirula.llvm.lower.builtins.exponential import nearest_whole, with_native
from spirula.llvm.lower.builtins.floats import copy_sign, format_of, square_root, times_sign
from spirula.llvm.lower.builtins.integers import add_overflows, funnel_left
from spirula.llvm.lower.builtins.pairs import Exact, Pair, polynomial
from spirula.llvm.lower.builtins.vectors import pick
from spirula.llvm.lower.integers import high_product
from spirula.qptr.terms import Term

# Enough to reduce the largest double.
_PI_BITS = 1400


@cache
def _pi() -> int:
    """Pi times 2 ** _PI_BITS, by Machin's formula."""

    def arctangent(inverse: int) -> int:
        total, power, odd = 0, (1 << _PI_BITS) // inverse, 1
        while power:
            total, power, odd = total + power // odd * (2 - odd % 4), power // inverse**2, odd + 2
        return total

    return 16 * arctangent(5) - 4 * arctangent(239)


def _reduce_large(size: Term) -> list[Term]:
    """Payne and Hanek's way: the bits of 1 / 2pi that are above the argument's last only add whole turns."""
    (digits, bias), width, bits = format_of(size), size.width, size.bits()
    mantissa = bits & (1 << digits) - 1 | 1 << digits
    # The table starts with a word of zeros, for arguments with a fraction.
    start = (bits >> digits) + (width - bias - digits)
    count = (bias + 1 - digits) // width + 5
    inverse = (1 << _PI_BITS + (count - 1) * width) // (2 * _pi())
    table = [bits.like(inverse >> place * width) for place in reversed(range(count))]
    words = [pick(table[place : count - 3 + place], start >> width.bit_length() - 1) for place in range(4)]
    first, second, third = (funnel_left(words[place], words[place + 1], start) for place in range(3))
    low, carry = add_overflows(mantissa * second, high_product(mantissa, third))
    high = mantissa * first + high_product(mantissa, second) + carry.to(bits.type)
    quadrant = high + (1 << width - 3) >> width - 2
    high -= quadrant << width - 2
    # Each half of a word converts exactly.
    half, turns = width // 2, Pair(size.like(0))
    pieces = high.signed() >> half, high & (1 << half) - 1, low >> half, low & (1 << half) - 1
    for place, piece in enumerate(pieces, 1):
        turns += piece.resized(32).to(size.type) * 2.0 ** (-half * place)
    angle = (turns * Exact(_pi(), 1 << _PI_BITS - 1)).high
    return [angle.where(size.equals(math.inf), math.nan), quadrant.resized(32)]


def _reduce(size: Term) -> list[Term]:
    """An angle within an eighth of a turn of zero, and the number of quarter turns that were taken off."""
    spare_bits, part_count = (12, 5) if size.width == 32 else (20, 4)

    def reduce_small() -> list[Term]:
        (count, quadrant), angle = nearest_whole(size * (2 / math.pi)), size
        for part in Exact(_pi(), 2 << _PI_BITS).parts(size.width, part_count, spare_bits):
            angle -= count * part
        return [angle, quadrant]

    return size.emitter.when(size.above(2.0**spare_bits), lambda: _reduce_large(size), reduce_small)


def _reduce_half_turns(size: Term) -> list[Term]:
    size -= (size * 0.5).apply(op.GlslFloor) * 2
    count, quadrant = nearest_whole(size * 2)
    return [(size - count * 0.5) * math.pi, quadrant]


def _sine_and_cosine(x: Term, reduced: list[Term]) -> tuple[Term, Term]:
    (angle, quadrant), end = reduced, 11 if x.width == 32 else 19
    square = angle * angle
    terms = [(-1) ** (power // 2) / math.factorial(power) for power in range(end)]
    sine = angle + angle * square * polynomial(square, terms[3::2])
    cosine = 1 + square * polynomial(square, terms[2::2])
    is_odd = (quadrant & 1).differs(0)
    sine, cosine = sine.where(is_odd, cosine), cosine.where(is_odd, sine)
    # Subtracting from zero keeps a zero positive, as OpenCL asks of `sinpi` and `cospi`.
    sine = sine.where((quadrant & 2).differs(0), 0 - sine)
    return times_sign(sine, x), cosine.where((quadrant + 1 & 2).differs(0), 0 - cosine)


def _sincos(x: Term) -> tuple[Term, Term]:
    return _sine_and_cosine(x, _reduce(abs(x)))


def sincos_of_half_turns(x: Term) -> tuple[Term, Term]:
    return _sine_and_cosine(x, _reduce_half_turns(abs(x)))


def _ratio(pair: tuple[Term, Term]) -> Term:
    return pair[0] / pair[1]


def _angle(y: Term, x: Term, half_turn: float) -> Term:
    """The arctangent is taken of a ratio below tan(pi / 8), and added to a whole number of eighths of a turn."""
    is_steep, is_left = abs(y).above(abs(x)), floats.has_sign(x)
    small, large = abs(y).where(is_steep, abs(x)), abs(x).where(is_steep, abs(y))
    is_endless = floats.is_infinite(small)
    scale = x.like(1).where(large.above(2.0**100), 0.125)
    small, large = (small * scale).where(is_endless, 1), (large * scale).where(is_endless | large.equals(0), 1)
    is_turned = small.above(large * math.tan(math.pi / 8))
    ratio = small.where(is_turned, small - large) / large.where(is_turned, small + large)
    square = ratio * ratio
    terms = [(2 - odd % 4) / odd for odd in range(3, 21 if x.width == 32 else 43, 2)]
    rest, eighths = ratio + ratio * square * polynomial(square, terms), x.like(0).where(is_turned, 1)
    eighths = eighths.where(is_steep, 2 - eighths)
    eighths, rest = eighths.where(is_left, 4 - eighths), rest.where(is_steep ^ is_left, -rest)
    angle = eighths * (half_turn / 4) + (rest if half_turn == math.pi else rest * (half_turn / math.pi))
    return copy_sign(angle, y).where(x.is_nan() | y.is_nan(), math.nan)


def _inverses(suffix: str, half_turn: float) -> dict[str, Lanewise]:
    return {
        f"atan2{suffix}": lambda y, x: _angle(y, x, half_turn),
        f"atan{suffix}": lambda x: _angle(x, x.like(1), half_turn),
        f"asin{suffix}": lambda x: _angle(x, square_root((1 - x) * (1 + x)), half_turn),
        f"acos{suffix}": lambda x: _angle(square_root((1 - x) * (1 + x)), x, half_turn),
    }


LANEWISE: dict[str, Lanewise] = through_floats(
    {
        **with_native("sin", lambda x: _sincos(x)[0], lambda x: x.apply(op.GlslSin)),
        **with_native("cos", lambda x: _sincos(x)[1], lambda x: x.apply(op.GlslCos)),
        **with_native("tan", lambda x: _ratio(_sincos(x)), lambda x: x.apply(op.GlslTan)),
        "sincos": _sincos,
        "sinpi": lambda x: sincos_of_half_turns(x)[0],
        "cospi": lambda x: sincos_of_half_turns(x)[1],
        "tanpi": lambda x: _ratio(sincos_of_half_turns(x)),
        **_inverses("", math.pi),
        **_inverses("pi", 1.0),
    }
)
