"""Exponentials, logarithms, powers and hyperbolic functions, within OpenCL's accuracy.

Vulkan's own are less accurate, and have no doubles. Each of these reduces its argument to a small range and sums a
Taylor series there, in the argument's own type.
"""

from __future__ import annotations

import math

from spirula.ir import generated_opcodes as op
from spirula.llvm.lower.builtins import floats
from spirula.llvm.lower.builtins.calls import Lanewise, through_floats
from spirula.llvm.lower.builtins.floats import clamped, copy_sign, format_of, scaled, square_root
from spirula.llvm.lower.builtins.pairs import Exact, Pair, exact_sum, ordered_sum, polynomial
from spirula.llvm.lower.integers import resize
from spirula.qptr.terms import Term

_LN2 = Exact(693147180559945309417232121458176568075, 10**39)
_LN10 = Exact(2302585092994045684017991454684364207601, 10**39)
_LOG10_OF_2 = Exact(_LN2.numerator, _LN10.numerator)
# An exponent has no more bits than this, so its product with the first part of a constant is exact.
_EXPONENT_BITS = 12


def with_native(name: str, accurate: Lanewise, native: Lanewise) -> dict[str, Lanewise]:
    """A function under its three names. Relaxed math takes the device's own."""

    def chosen(x: Term, *others: Term) -> Term | tuple[Term, Term]:
        return (native if x.emitter.may_approximate and x.width == 32 else accurate)(x, *others)

    return {name: chosen, f"half_{name}": chosen, f"native_{name}": native}


def nearest_whole(x: Term) -> tuple[Term, Term]:
    """As a float and as a signed word. `x` is far below the size at which every float is whole."""
    magic = x.like(1.5 * 2.0 ** format_of(x).digits)
    shifted = x + magic
    return shifted - magic, (shifted.bits() - magic.bits()).resized(32).signed()


def _reach(x: Term) -> float:
    """The power of two past which the result is zero or infinite."""
    return float(sum(format_of(x)) + 4)


def _reduced(x: Term, unit: Exact) -> tuple[Term, Term, Term]:
    """x is `unit` times the last value, plus the first two."""
    limit = _reach(x) * float(unit)
    x = clamped(x, -limit, limit)
    count, exponent = nearest_whole(x * (1 / float(unit)))
    high, low = unit.parts(x.width, 2, _EXPONENT_BITS)
    return x - count * high, count * -low, exponent


def _beyond_linear(x: Term) -> Term:
    """exp(x) - 1 - x, near zero."""
    return x * x * polynomial(x, [1 / math.factorial(term) for term in range(2, 9 if x.width == 32 else 14)])


def _exp_parts(x: Term) -> tuple[Term, Term]:
    """exp(x) is (1 + the first) * 2 ** the second."""
    high, low, exponent = _reduced(x, _LN2)
    return high + (low + _beyond_linear(high + low)), exponent


def exp(x: Term, shift: int = 0) -> Term:
    fraction, exponent = _exp_parts(x)
    return scaled(fraction + 1, exponent + shift)


def exp_of_pair(x: Pair) -> Term:
    high, low, exponent = _reduced(x.high, _LN2)
    rest = exact_sum(high, low + x.low.where(~abs(x.high).below(_reach(high)), 0))
    first = ordered_sum(high.like(1), rest.high)
    return scaled(first.high + (first.low + (rest.low * first.high + _beyond_linear(rest.high))), exponent)


def _exp2(x: Term) -> Term:
    x = clamped(x, -_reach(x), _reach(x))
    count, exponent = nearest_whole(x)
    rest = (x - count) * float(_LN2)
    return scaled(rest + _beyond_linear(rest) + 1, exponent)


def _exp10(x: Term) -> Term:
    high, low, exponent = _reduced(x, _LOG10_OF_2)
    rest = (high + low) * float(_LN10)
    return scaled(rest + _beyond_linear(rest) + 1, exponent)


def _expm1(x: Term) -> Term:
    """Up to the last step, this is half the result, so that nothing overflows early."""
    digits, bias = format_of(x)
    fraction, exponent = _exp_parts(clamped(x, -digits - 4.0, (bias + 1.4) * float(_LN2)))
    scale = floats.power_of_two(x, exponent - 1)
    return ((fraction * scale + (scale - 0.5)) * 2).where(abs(x).below(2.0**-digits / 4), x)


def _log_parts(x: Term) -> tuple[Term, Term]:
    """x is (1 + the first) * 2 ** the second, with the factor between the roots of a half and of two."""
    digits, (bits, excess) = format_of(x).digits, floats.normalized(x.bits())
    exponent = (bits - x.like(math.sqrt(0.5)).bits()).signed() >> digits
    return (bits - (exponent << digits)).viewed_as(x.type) - 1, (exponent.resized(32) - excess).to(x.type)


def _series_of_log(square: Term, first: int, more: int = 0) -> Term:
    """log((1 + s) / (1 - s)) is the sum of 2 s ** n / n over odd n. This is the part from `first` on, less a power."""
    return polynomial(square, [2 / odd for odd in range(first, (11 if square.width == 32 else 23) + more, 2)])


def _shortfall(excess: Term) -> Term:
    """excess - log(1 + excess)."""
    ratio = excess / (excess + 2)
    square = ratio * ratio
    return ratio * (excess - square * _series_of_log(square, 3))


def _in_domain(x: Term, logarithm: Term) -> Term:
    unusual = x.where(x.below(0), math.nan).where(x.equals(0), -math.inf)
    return unusual.where(x.above(0) & x.below(math.inf), logarithm)


def log(x: Term, correction: Term | None = None) -> Term:
    """`correction` is a tiny addend."""
    (excess, count), (high, low) = _log_parts(x), _LN2.parts(x.width, 2, _EXPONENT_BITS)
    small = count * low if correction is None else count * low + correction
    return _in_domain(x, count * high + (excess - (_shortfall(excess) - small)))


def _log_in_base(x: Term, log_of_two: Exact) -> Term:
    (excess, count), (high, low) = _log_parts(x), log_of_two.parts(x.width, 2, _EXPONENT_BITS)
    factor, rest = Exact(log_of_two.numerator * _LN2.denominator, log_of_two.denominator * _LN2.numerator).parts(
        x.width, 2
    )
    return _in_domain(x, count * high + (excess * factor + (count * low + excess * rest - _shortfall(excess) * factor)))


def _log1p(x: Term) -> Term:
    total = exact_sum(x.like(1), x)
    return log(total.high, total.low / total.high).where(abs(x).below(2.0 ** -format_of(x).digits / 4), x)


def log_as_pair(x: Term) -> Pair:
    """Of a positive, finite number."""
    excess, count = _log_parts(x)
    ratio = Pair(excess) / ordered_sum(x.like(2), excess)
    square = ratio * ratio
    series = ratio.like(Exact(2, 3)) + square.high * _series_of_log(square.high, 5, 4)
    return Pair(count) * _LN2 + (square * series + 2.0) * ratio


def _power(x: Term, exponent: Pair, is_odd: Term, is_whole: Term, is_root: bool = False) -> Term:
    """The special cases are C's."""
    size, y = abs(x), exponent.high
    far = 2.0 ** (format_of(x).digits + 16)
    exponent = Pair(clamped(y, -far, far), exponent.low)
    result = exp_of_pair(log_as_pair(size) / exponent if is_root else log_as_pair(size) * exponent)
    result = result.where(~floats.is_ordinary(x), x.like(0).where(size.equals(0) ^ y.above(0), math.inf))
    result = result.where(is_odd, copy_sign(result, x))
    result = result.where(x.is_nan() | y.is_nan() | x.below(0) & floats.is_finite(x) & ~is_whole, math.nan)
    return result.where(y.equals(0), math.nan) if is_root else result.where(y.equals(0) | x.equals(1), 1)


def _pow(x: Term, y: Term) -> Term:
    is_whole = floats.truncated(y).equals(y)
    return _power(x, Pair(y), is_whole & floats.truncated(y * 0.5).differs(y * 0.5), is_whole)


def _powr(x: Term, y: Term) -> Term:
    is_open = y.equals(0) & ~floats.is_ordinary(x) | x.equals(1) & ~floats.is_finite(y)
    never = Term(x.emitter, x.emitter.module.false)
    return _power(x, Pair(y), never, never).where(x.below(0) | is_open, math.nan)


def _with_integer(x: Term, count: Term, is_root: bool) -> Term:
    count = resize(count.signed(), 32)
    is_odd = (count & 1).differs(0)
    exponent = exact_sum((count & -256).to(x.type), (count & 255).to(x.type))
    result = _power(x, exponent, is_odd, is_odd.like(1), is_root)
    return result.where(x.below(0) & ~is_odd, math.nan) if is_root else result


def _sinh(x: Term) -> Term:
    grown = _expm1(abs(x))
    result = ((grown + grown / (grown + 1)) * 0.5).where(abs(x).above(22), exp(abs(x), -1))
    return copy_sign(result, x).where(abs(x).below(2.0**-28), x)


def _cosh(x: Term) -> Term:
    half = exp(abs(x), -1)
    return half + 0.25 / clamped(half, 0, 2.0**60)


def _tanh(x: Term) -> Term:
    grown = _expm1(clamped(abs(x), 0, 22) * 2)
    return copy_sign(grown / (grown + 2), x)


def _log_of_sum(x: Term, excess: Term) -> Term:
    """log(1 + excess), where that is about log(2 x) for a large x, whose square may overflow."""
    is_large = x.above(2.0**28)
    return _log1p(excess.where(is_large, x)) + x.like(0).where(is_large, float(_LN2))


def _asinh(x: Term) -> Term:
    size = abs(x)
    return copy_sign(_log_of_sum(size - 1, size + x * x / (1 + square_root(1 + x * x))), x)


def _acosh(x: Term) -> Term:
    excess = x - 1
    return _log_of_sum(excess, excess + square_root(excess * (excess + 2))).where(x.below(1), math.nan)


def _atanh(x: Term) -> Term:
    size = abs(x)
    return copy_sign(_log1p((size + size) / (1 - size)) * 0.5, x).where(size.above(1), math.nan)


LANEWISE: dict[str, Lanewise] = through_floats(
    {
        **with_native("exp", exp, lambda x: x.apply(op.GlslExp)),
        **with_native("exp2", _exp2, lambda x: x.apply(op.GlslExp2)),
        **with_native("exp10", _exp10, lambda x: (x * math.log2(10)).apply(op.GlslExp2)),
        **with_native("log", log, lambda x: x.apply(op.GlslLog)),
        **with_native("log2", lambda x: _log_in_base(x, Exact(1, 1)), lambda x: x.apply(op.GlslLog2)),
        **with_native("log10", lambda x: _log_in_base(x, _LOG10_OF_2), lambda x: x.apply(op.GlslLog2) * math.log10(2)),
        **with_native("powr", _powr, lambda x, y: x.apply(op.GlslPow, y)),
        "expm1": _expm1,
        "log1p": _log1p,
        "pow": _pow,
        "pown": lambda x, count: _with_integer(x, count, False),
        "rootn": lambda x, count: _with_integer(x, count, True),
        "cbrt": lambda x: _with_integer(x, x.emitter.uint(3), True),
        "sinh": _sinh,
        "cosh": _cosh,
        "tanh": _tanh,
        "asinh": _asinh,
        "acosh": _acosh,
        "atanh": _atanh,
    }
)
