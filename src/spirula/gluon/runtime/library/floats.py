"""Float. Where Python's `math` raises, these give IEEE's infinity or NaN."""

from __future__ import annotations

import math
import sys
from math import copysign, inf, isfinite, nan

from spirula.gluon.runtime.library import FAILED, Primitives, pair
from spirula.gluon.runtime.support import divide_floats

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

PRIMITIVES = Primitives()


def _total(
    function: Callable[[float], float], poles: tuple[float, ...] = (), odd: bool = False
) -> Callable[[float], float]:
    """`poles` are the arguments that give minus infinity, and with `odd` an infinity of their own sign."""

    def total(value: float) -> float:
        try:
            return function(value)
        except OverflowError:
            return copysign(inf, value) if odd else inf
        except ValueError:
            return nan if value not in poles else copysign(inf, value) if odd else -inf

    return total


def _rounding(function: Callable[[float], int]) -> Callable[[float], float]:
    return lambda value: copysign(function(value), value) if isfinite(value) else value


_truncate = _rounding(math.trunc)


@PRIMITIVES.add
def round_(value: float) -> float:
    whole = _truncate(value)
    return whole + copysign(1.0, value) if abs(value - whole) >= 0.5 else whole


@PRIMITIVES.add
def rem(left: float, right: float) -> float:
    return math.fmod(left, right) if right and not math.isinf(left) else nan


@PRIMITIVES.add
def rem_euclid(left: float, right: float) -> float:
    remainder = rem(left, right)
    return remainder + abs(right) if remainder < 0 else remainder


@PRIMITIVES.add
def powf(base: float, power: float) -> float:
    try:
        return math.pow(base, power)
    except (OverflowError, ValueError):
        if base < 0 and power % 1:
            return nan
        return copysign(inf, base) if power % 2 == 1 else inf


@PRIMITIVES.add
def powi(base: float, power: int) -> float:
    """By squaring, which rounds differently from `powf`."""
    power = (power + (1 << 31) & 0xFFFFFFFF) - (1 << 31)
    result, rest = 1.0, abs(power)
    while rest:
        result *= base if rest & 1 else 1.0
        base, rest = base * base, rest >> 1
    return divide_floats(1.0, result) if power < 0 else result


@PRIMITIVES.add
def mul_add(left: float, right: float, addend: float) -> float:
    """Rounded once."""
    from fractions import Fraction

    if not (isfinite(left) and isfinite(right)):
        return left * right + addend
    if not isfinite(addend):
        return addend
    exact = Fraction(left) * Fraction(right) + Fraction(addend)
    try:
        return float(exact) if exact else left * right + addend
    except OverflowError:
        return inf if exact > 0 else -inf


@PRIMITIVES.add
def cbrt(value: float) -> float:
    """The C library's can be off in the last place even for a cube, so it gets one exact step of Newton's."""
    from fractions import Fraction

    if value == 0 or not isfinite(value):
        return value
    root = Fraction(math.cbrt(value))
    return float((2 * root + Fraction(value) / root**2) / 3)


@PRIMITIVES.add
def parse(text: bytes) -> tuple[Any, ...]:
    try:
        return FAILED if b"_" in text or text != text.strip() else ("Ok", float(text))
    except ValueError:
        return FAILED


_sin, _cos = _total(math.sin), _total(math.cos)
PRIMITIVES.update(
    digits=sys.float_info.dig,
    epsilon=sys.float_info.epsilon,
    infinity=inf,
    mantissa_digits=sys.float_info.mant_dig,
    max_=sys.float_info.max,
    max_10_exp=sys.float_info.max_10_exp,
    max_exp=sys.float_info.max_exp,
    min_=-sys.float_info.max,
    min_10_exp=sys.float_info.min_10_exp,
    min_exp=sys.float_info.min_exp,
    min_positive=sys.float_info.min,
    nan=nan,
    neg_infinity=-inf,
    e=math.e,
    pi=math.pi,
    radix=2,
    is_nan=math.isnan,
    is_infinite=math.isinf,
    is_finite=isfinite,
    is_normal=lambda value: sys.float_info.min <= abs(value) < inf,
    floor=_rounding(math.floor),
    ceil=_rounding(math.ceil),
    trunc=_truncate,
    fract=lambda value: value - _truncate(value),
    abs=abs,
    signum=lambda value: copysign(1.0, value) if value == value else nan,
    is_sign_positive=lambda value: copysign(1.0, value) > 0,
    is_sign_negative=lambda value: copysign(1.0, value) < 0,
    recip=lambda value: divide_floats(1.0, value),
    ln=_total(math.log, (0.0,)),
    log2=_total(math.log2, (0.0,)),
    log10=_total(math.log10, (0.0,)),
    ln_1p=_total(math.log1p, (-1.0,)),
    exp_m1=_total(math.expm1),
    to_degrees=math.degrees,
    to_radians=math.radians,
    max=lambda left, right: right if left < right or left != left else left,
    min=lambda left, right: right if right < left or left != left else left,
    hypot=math.hypot,
    atan2=math.atan2,
    sin=_sin,
    cos=_cos,
    sin_cos=lambda value: pair(_sin(value), _cos(value)),
    sinh=_total(math.sinh, odd=True),
    atanh=_total(math.atanh, (-1.0, 1.0), odd=True),
    **{name: _total(getattr(math, name)) for name in "sqrt exp exp2 tan acos atan cosh tanh acosh".split()},
    unchecked_sqrt=math.sqrt,
)
