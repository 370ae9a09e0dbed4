"""The functions of floats that are exact or nearly so: signs, exponents, rounding, remainders, tests and blends."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import Decoration
from spirula.llvm.lower.builtins.calls import Call, Lanewise, apply_to_lanes, through_floats
from spirula.llvm.lower.builtins.pairs import Pair, exact_product, exact_sum
from spirula.llvm.lower.context import FUSED_FMA
from spirula.llvm.lower.integers import resize
from spirula.llvm.lower.shapes import Scalars
from spirula.qptr.terms import Term


class Format(NamedTuple):
    # The number of bits after the point.
    digits: int
    bias: int

    @property
    def infinity(self) -> int:
        return 2 * self.bias + 1 << self.digits


FORMATS = {16: Format(10, 15), 32: Format(23, 127), 64: Format(52, 1023)}


def format_of(x: Term) -> Format:
    return FORMATS[x.width]


def magnitude_bits(x: Term) -> Term:
    return x.bits() & (1 << x.width - 1) - 1


def has_sign(x: Term) -> Term:
    return x.bits().signed().below(0).signed(False)


def is_finite(x: Term) -> Term:
    return magnitude_bits(x).below(format_of(x).infinity)


def is_infinite(x: Term) -> Term:
    return magnitude_bits(x).equals(format_of(x).infinity)


def is_ordinary(x: Term) -> Term:
    return is_finite(x) & x.differs(0)


def copy_sign(x: Term, sign: Term) -> Term:
    return (magnitude_bits(x) | sign.bits() & 1 << x.width - 1).viewed_as(x.type)


def times_sign(x: Term, sign: Term) -> Term:
    return (x.bits() ^ sign.bits() & 1 << x.width - 1).viewed_as(x.type)


def clamped(x: Term, low: float, high: float) -> Term:
    """A NaN stays."""
    return x.where(x.below(low), low).where(x.above(high), high)


def square_root(x: Term) -> Term:
    return x.where(x.below(0), math.nan).apply(op.GlslSqrt)


def power_of_two(like: Term, exponent: Term) -> Term:
    digits, bias = format_of(like)
    return (resize((exponent + bias).signed(False), like.width) << digits).viewed_as(like.type)


def scaled(x: Term, exponent: Term) -> Term:
    """A number near 1, times a power of two that may be past the format's range by its digits. It rounds once."""
    half = exponent.signed() >> 1
    return x * power_of_two(x, half) * power_of_two(x, exponent - half)


def normalized(size: Term) -> tuple[Term, Term]:
    """The bits of a positive number as those of a normal one, and the power of two by which that is too large.

    No float operation sees a denormal, so this holds on devices that flush them.
    """
    digits, bias = FORMATS[size.width]
    is_tiny, type = size.below(1 << digits), size.emitter.module.floating(size.width)
    raised = ((size | bias << digits).viewed_as(type) - 1).bits()
    return size.where(is_tiny, raised), size.emitter.uint(0).where(is_tiny, bias - 1)


def frexp(x: Term) -> tuple[Term, Term]:
    (digits, bias), size = format_of(x), magnitude_bits(x)
    normal, excess = normalized(size)
    exponent = (normal >> digits).resized(32).signed() - (excess + (bias - 1))
    fraction = (normal & (1 << digits) - 1 | bias - 1 << digits | x.bits() ^ size).viewed_as(x.type)
    is_usual = is_finite(x) & size.differs(0)
    return x.where(is_usual, fraction), exponent.like(0).where(is_usual, exponent)


def ldexp(x: Term, shift: Term) -> Term:
    (fraction, exponent), (digits, bias) = frexp(x), format_of(x)
    shift = resize(shift.signed(), 32).maximum(-4 * bias).minimum(4 * bias)
    return scaled(fraction, (exponent + shift).maximum(-bias - digits - 2).minimum(bias + 2))


def _ilogb(x: Term) -> Term:
    return (frexp(x)[1] - 1).where(x.equals(0), -(1 << 31)).where(~is_finite(x), (1 << 31) - 1)


def _logb(x: Term) -> Term:
    return (frexp(x)[1] - 1).to(x.type).where(x.equals(0), -math.inf).where(~is_finite(x), abs(x))


def round_even(x: Term) -> Term:
    return copy_sign(x.apply(op.GlslRoundEven), x)


def truncated(x: Term) -> Term:
    return copy_sign(x.apply(op.GlslTrunc), x)


def _floor(x: Term) -> Term:
    return copy_sign(x.apply(op.GlslFloor), x)


def round_away(x: Term) -> Term:
    whole = abs(x).apply(op.GlslFloor)
    return copy_sign(whole.where((abs(x) - whole).at_least(0.5), whole + 1), x)


def _modf(x: Term) -> tuple[Term, Term]:
    whole = truncated(x)
    return copy_sign((x - whole).where(is_infinite(x), 0), x), whole


def _fract(x: Term) -> tuple[Term, Term]:
    whole = _floor(x)
    part = clamped(x - whole, 0, 1 - 2.0 ** -(format_of(x).digits + 1))
    return part.where(is_infinite(x) | x.equals(0), copy_sign(x.like(0), x)), whole


def _divided(x: Term, y: Term) -> tuple[Term, Term]:
    """The exact remainder of the magnitudes and the low bits of their quotient, one bit a step."""
    (rest, high), (divisor, low) = frexp(abs(x)), frexp(abs(y))
    is_divided = is_finite(x) & y.differs(0) & abs(x).at_least(abs(y))

    def step(state: list[Term]) -> list[Term]:
        count, rest, quotient = state
        fits = rest.at_least(divisor)
        return [count - 1, rest.where(fits, rest - divisor) * 2, quotient << 1 | fits.to(quotient.type)]

    first = [high.like(0).where(is_divided, high - low + 1), rest, x.emitter.uint(0)]
    _, rest, quotient = x.emitter.repeat(first, lambda state: state[0].differs(0), step)
    rest = abs(x).where(is_divided, ldexp(rest, low - 1))
    return rest.where(~is_finite(x) | ~abs(y).above(0), math.nan), quotient


def fmod(x: Term, y: Term) -> Term:
    if x.width == 16:
        return fmod(x.resized(32), y.resized(32)).resized(16)
    return copy_sign(_divided(x, y)[0], x)


def _remquo(x: Term, y: Term) -> tuple[Term, Term]:
    rest, quotient = _divided(x, y)
    is_raised = (rest + rest).above(abs(y)) | (rest + rest).equals(abs(y)) & (quotient & 1).differs(0) & is_finite(y)
    quotient = quotient + is_raised.to(quotient.type) & 127
    return times_sign(rest.where(is_raised, rest - abs(y)), x), quotient.where(has_sign(x) ^ has_sign(y), -quotient)


def _next_after(x: Term, y: Term) -> Term:
    bits = x.bits()
    moved = (bits - 1).where(x.below(y) ^ has_sign(x), bits + 1).viewed_as(x.type)
    moved = moved.where(x.equals(0), copy_sign(bits.like(1).viewed_as(x.type), y))
    return moved.where(x.equals(y), y).where(x.is_nan() | y.is_nan(), math.nan)


def _rounded_to_odd(value: Pair, wants_even: Term | None = None) -> Term:
    """An inexact result has its last bit set, so that rounding it again is harmless."""
    bits = value.high.bits()
    toward_zero = bits - (has_sign(value.high) ^ has_sign(value.low)).to(bits.type)
    rounded = toward_zero | 1 if wants_even is None else (toward_zero | 1).where(wants_even, toward_zero + 1 & -2)
    return bits.where(abs(value.low).above(0), rounded).viewed_as(value.high.type)


def _multiply_add(x: Term, y: Term, z: Term) -> Term:
    x.emitter.may_contract = True
    result = x * y + z
    x.emitter.may_contract = False
    return result


def _emulated_fma(x: Term, y: Term, z: Term) -> Term:
    """Boldo and Melquiond's emulation, on operands that are scaled to be near 1."""
    if x.width == 16:
        return _rounded_to_odd(exact_sum(x.resized(32) * y.resized(32), z.resized(32))).resized(16)
    digits, bias = format_of(x)
    (x_fraction, x_exponent), (y_fraction, y_exponent), (z_fraction, z_exponent) = frexp(x), frexp(y), frexp(z)
    exponent, reach = x_exponent + y_exponent, 2 * digits + 8
    # Far below the product, the addend only breaks ties. Far above it, the addend is the result.
    gap = z_exponent - exponent
    product = exact_product(x_fraction, y_fraction)
    total = exact_sum(z_fraction * power_of_two(x, gap.maximum(-reach).minimum(reach)), product.high)
    near = exact_sum(total.high, _rounded_to_odd(exact_sum(total.low, product.low)))
    # A denormal result is rounded again. If that drops only one bit, it is an odd number that would be a false tie.
    dropped = 2 - bias - (frexp(near.high)[1] + exponent)
    result = ldexp(near.high.where(dropped.above(0), _rounded_to_odd(near, dropped.equals(1))), exponent)
    is_usual = is_ordinary(x) & is_ordinary(y)
    result = result.where((gap.above(reach) & z.differs(0)) | ~is_finite(z), z)
    return (x * y + z).where(is_usual, result)


def _own_fma(x: Term, y: Term, z: Term) -> Term:
    """Vulkan lets it round twice, but all that are decorated so must round alike."""
    result = x.apply(op.GlslFma, y, z)
    result.node.decorate(Decoration.NoContraction)
    return result


def _fma(call: Call) -> Scalars:
    own, emulated = (partial(apply_to_lanes, call, function) for function in (_own_fma, _emulated_fma))
    width = call.arguments[0][0].width
    if call.is_approximate or width == 16:
        return own() if call.is_approximate else emulated()
    is_fused = Term(call.emitter, call.context.shared.fact(f"{FUSED_FMA}{width}", 0)).differs(0)
    return call.emitter.when(is_fused, own, emulated)


def _by_magnitude(x: Term, y: Term, larger: Term, smaller: Term, tie: Term) -> Term:
    return tie.where(abs(x).above(abs(y)), larger).where(abs(y).above(abs(x)), smaller)


def _smoothstep(low: Term, high: Term, x: Term) -> Term:
    share = clamped((x - low) / (high - low), 0, 1)
    return share * share * (3 - 2 * share)


def _nan(code: Term) -> Term:
    format = FORMATS[code.width]
    bits = code & (1 << format.digits) - 1 | format.infinity | 1 << format.digits - 1
    return bits.viewed_as(code.emitter.module.floating(code.width))


def _is_normal(x: Term) -> Term:
    return is_finite(x) & magnitude_bits(x).at_least(1 << format_of(x).digits)


WHOLE: dict[str, Callable[[Call], Scalars]] = {"fma": _fma}
LANEWISE: dict[str, Lanewise] = {
    "fabs": lambda x: abs(x),
    "copysign": copy_sign,
    "floor": _floor,
    "ceil": lambda x: copy_sign(x.apply(op.GlslCeil), x),
    "trunc": truncated,
    "rint": round_even,
    "round": round_away,
    "modf": _modf,
    "fract": _fract,
    "fmin": lambda x, y: x.minimum(y),
    "fmax": lambda x, y: x.maximum(y),
    "maxmag": lambda x, y: _by_magnitude(x, y, x, y, x.maximum(y)),
    "minmag": lambda x, y: _by_magnitude(x, y, y, x, x.minimum(y)),
    "fdim": lambda x, y: (x - y).where(x.at_most(y), 0),
    "fmod": fmod,
    "nextafter": _next_after,
    "nan": _nan,
    "mad": _multiply_add,
    **dict.fromkeys(("native_divide", "half_divide"), lambda x, y: x / y),
    **dict.fromkeys(("native_recip", "half_recip"), lambda x: 1 / x),
    "native_sqrt": lambda x: x.apply(op.GlslSqrt),
    "native_rsqrt": lambda x: x.apply(op.GlslInverseSqrt),
    **through_floats(
        {
            **dict.fromkeys(("sqrt", "half_sqrt"), square_root),
            **dict.fromkeys(("rsqrt", "half_rsqrt"), lambda x: 1 / square_root(x)),
            "frexp": frexp,
            "ldexp": ldexp,
            "ilogb": _ilogb,
            "logb": _logb,
            "remquo": _remquo,
            "remainder": lambda x, y: _remquo(x, y)[0],
            "degrees": lambda x: x * (180 / math.pi),
            "radians": lambda x: x * (math.pi / 180),
            "mix": lambda x, y, share: _multiply_add(y - x, share, x),
            "smoothstep": _smoothstep,
        }
    ),
    "step": lambda edge, x: x.like(1).where(x.below(edge), 0),
    "sign": lambda x: copy_sign(x.like(1).where(x.equals(0), 0), x).where(x.is_nan(), 0),
    "isequal": lambda x, y: x.equals(y),
    "isnotequal": lambda x, y: x.differs(y),
    "isgreater": lambda x, y: x.above(y),
    "isgreaterequal": lambda x, y: x.at_least(y),
    "isless": lambda x, y: x.below(y),
    "islessequal": lambda x, y: x.at_most(y),
    "islessgreater": lambda x, y: x.below(y) | x.above(y),
    "isordered": lambda x, y: ~(x.is_nan() | y.is_nan()),
    "isunordered": lambda x, y: x.is_nan() | y.is_nan(),
    "isfinite": is_finite,
    "isinf": is_infinite,
    "isnan": lambda x: x.is_nan(),
    "isnormal": _is_normal,
    "signbit": has_sign,
}
