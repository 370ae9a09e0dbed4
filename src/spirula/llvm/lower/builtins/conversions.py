"""Conversions between numbers, with each of OpenCL's roundings. Vulkan has one rounding, and no saturation."""

from __future__ import annotations

from collections.abc import Callable

from spirula.ir import generated_opcodes as op
from spirula.llvm.lower.builtins import floats
from spirula.llvm.lower.builtins.calls import Call
from spirula.llvm.lower.builtins.integers import highest_bit
from spirula.llvm.lower.integers import resize
from spirula.llvm.lower.shapes import Scalars
from spirula.qptr.terms import Term

NEAREST, TO_ZERO, UP, DOWN = "rte", "rtz", "rtp", "rtn"
_WHOLE_NUMBERS = {NEAREST: op.GlslRoundEven, UP: op.GlslCeil, DOWN: op.GlslFloor}


def rounding_in(name: str, otherwise: str = NEAREST) -> str:
    return name[-3:] if name[-4:-1] == "_rt" else otherwise


def convert(value: Term, like: Term, rounding: str = "", is_saturating: bool = False) -> Term:
    """The number in the type, and with the signedness, of `like`."""
    if not like.is_float:
        if value.is_float:
            whole = value.apply(_WHOLE_NUMBERS[rounding]) if rounding in _WHOLE_NUMBERS else value
            return _saturated_float(whole, like) if is_saturating else _truncated(whole, like)
        return resize(_clamped(value, like) if is_saturating else value, like.width)
    rounding = rounding or NEAREST
    if not value.is_float:
        return _float_from_integer(value, like, rounding)
    # Drivers go from double to half by way of float, which rounds twice.
    if like.width < value.width and (rounding != NEAREST or value.width > 2 * like.width):
        return narrowed_bits(value, like.width, rounding).viewed_as(like.type)
    return value.to(like.type)


def _range_of(like: Term) -> tuple[int, int]:
    low = -(1 << like.width - 1) if like.is_signed else 0
    return low, low + (1 << like.width) - 1


def _clamped(value: Term, like: Term) -> Term:
    (own_low, own_high), (low, high) = _range_of(value), _range_of(like)
    value = value.maximum(low) if low > own_low else value
    return value.minimum(high) if high < own_high else value


def _truncated(value: Term, like: Term) -> Term:
    module = value.emitter.module
    if like.width <= 64:
        whole = value.signed(like.is_signed).to(module.integer(32 if like.width <= 32 else 64))
        return resize(whole, like.width)
    fraction, exponent = floats.frexp(value.resized(64))
    top = resize((abs(fraction) * 2.0**63).signed(False).to(module.integer(64)), like.width)
    size = (top << resize((exponent - 63).maximum(0), like.width)) >> resize(
        (63 - exponent).maximum(0).minimum(63), like.width
    )
    return size.where(value.below(0), -size)


def _saturated_float(value: Term, like: Term) -> Term:
    value, (low, high) = value.resized(max(value.width, 32)), _range_of(like)
    is_high, is_low = value.at_least(float(high + 1)), value.below(float(low))
    inside = _truncated(value.where(is_high | is_low | value.is_nan(), 0), like)
    return inside.where(is_high, high).where(is_low, low)


def _is_rounded_outward(is_negative: Term, rounding: str) -> Term:
    return {UP: ~is_negative, DOWN: is_negative}.get(rounding) or is_negative.like(0)


def _float_from_integer(value: Term, like: Term, rounding: str) -> Term:
    if like.width == 16:
        return convert(
            _float_from_integer(value, like.emitter.constant(like.emitter.module.floating(), 0), rounding),
            like,
            rounding,
        )
    digits = floats.format_of(like).digits + 1
    if value.width <= digits or (rounding == NEAREST and value.width <= 32):
        return resize(value, 32 if value.width <= 32 else 64).to(like.type)
    if rounding == NEAREST and value.width == like.width:
        return value.to(like.type)
    # The leading digits convert exactly, and the rest decide whether to add one.
    is_negative = value.below(0).signed(False)
    size = (abs(value) if value.is_signed else value).signed(False)
    excess = (highest_bit(size) + 1 - digits).maximum(0)
    shift = resize(excess, size.width)
    kept = size >> shift
    rest, unit = size - (kept << shift), size.like(1) << shift
    if rounding == NEAREST:
        is_raised = (rest + rest + (kept & 1)).above(unit)
    else:
        is_raised = rest.differs(0) & _is_rounded_outward(is_negative, rounding)
    leading = resize(kept, like.width) + resize(is_raised, like.width)
    result = leading.to(like.type) * floats.power_of_two(like, excess.minimum(floats.format_of(like).bias))
    return result.where(is_negative, -result)


def narrowed_bits(value: Term, width: int, rounding: str) -> Term:
    """The bits of a narrower float, by integer arithmetic: that needs no halves, and keeps denormals on any device."""
    wide, narrow = floats.format_of(value), floats.FORMATS[width]
    size, is_negative = floats.magnitude_bits(value), floats.has_sign(value)
    # The narrow exponent less one, since the leading bit of the digits adds one to it.
    exponent = (size >> wide.digits).signed() - (wide.bias - narrow.bias + 1)
    digits = size & (1 << wide.digits) - 1 | size.minimum(1 << wide.digits) & 1 << wide.digits
    shift = ((-exponent).maximum(0) + (wide.digits - narrow.digits)).minimum(wide.digits + 2).signed(False)
    unit = size.like(1) << shift
    if rounding == NEAREST:
        increment, limit = (unit >> 1) - 1 + (digits >> shift & 1), size.like(narrow.infinity)
    else:
        is_outward = _is_rounded_outward(is_negative, rounding)
        increment = size.like(0).where(is_outward, unit - 1)
        limit = size.like(narrow.infinity - 1).where(is_outward, narrow.infinity)
    bits = (((digits + increment) >> shift) + (exponent.maximum(0) << narrow.digits)).minimum(limit)
    bits = bits.where(size.equals(wide.infinity), narrow.infinity)
    bits = bits.where(size.above(wide.infinity), narrow.infinity | 1 << narrow.digits - 1)
    return bits.where(is_negative, bits | 1 << width - 1).resized(width)


def float_from_half_bits(bits: Term) -> Term:
    half, single, type = floats.FORMATS[16], floats.FORMATS[32], bits.emitter.module.floating()
    bits = resize(bits, 32)
    size = bits & 0x7FFF
    moved = (size << single.digits - half.digits) + (single.bias - half.bias << single.digits)
    moved = moved.where(size.at_least(half.infinity), moved | single.infinity)
    moved = moved.where(size.below(1 << half.digits), (size.to(type) * 2.0**-24).bits())
    return (moved | (bits & 0x8000) << 16).viewed_as(type)


def _convert(call: Call) -> Scalars:
    like = call.shapes.zero(call.type)[0].signed(not call.name.startswith("convert_u"))
    rounding = rounding_in(call.name, "")
    return [convert(lane.signed(call.is_signed), like, rounding, "_sat" in call.name) for lane in call.arguments[0]]


WHOLE: dict[str, Callable[[Call], Scalars]] = {"convert": _convert}
