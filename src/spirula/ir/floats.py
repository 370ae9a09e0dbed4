"""IEEE 754 numbers of 16, 32 and 64 bits, computed in Python's doubles and rounded to nearest even.

A double holds more than twice the digits of the narrower two, so one +, -, *, / or square root that is
rounded first to a double and then to their width is correctly rounded.
"""

from __future__ import annotations

import math
import struct

from spirula.hints import Final

_HALF: Final = struct.Struct("<e")
_SINGLE: Final = struct.Struct("<f")
_DOUBLE: Final = struct.Struct("<d")
# The signed weight of a single's last digit, by its top nine bits.
_SINGLE_STEPS: Final = [math.ldexp(-1.0 if top > 255 else 1.0, (top & 255) - 150) for top in range(512)]


def infinity_bits(width: int) -> int:
    return 0x7F800000 if width == 32 else 0x7C00 if width == 16 else 0x7FF0000000000000


def nan_bits(width: int) -> int:
    return 0x7FC00000 if width == 32 else 0x7E00 if width == 16 else 0x7FF8000000000000


def magnitude_bits(bits: int, width: int) -> int:
    return bits & ((1 << (width - 1)) - 1)


def is_nan(bits: int, width: int) -> bool:
    return magnitude_bits(bits, width) > infinity_bits(width)


def float_of(bits: int, width: int) -> float:
    if width == 32:
        if 0 < (bits >> 23) & 255 < 255:
            return float((bits & 0x7FFFFF) | 0x800000) * _SINGLE_STEPS[bits >> 23]
        if bits == 0:
            return 0.0
    layout = _SINGLE if width == 32 else _HALF if width == 16 else _DOUBLE
    value: float = layout.unpack(bits.to_bytes(width >> 3, "little"))[0]
    return value


def bits_of(value: float, width: int) -> int:
    """The nearest number of this width. Every NaN becomes the positive quiet one."""
    if math.isnan(value):
        return nan_bits(width)
    layout = _SINGLE if width == 32 else _HALF if width == 16 else _DOUBLE
    try:
        return int.from_bytes(layout.pack(value), "little")
    except OverflowError:
        return infinity_bits(width) | (1 << (width - 1) if value < 0.0 else 0)


def rounded(value: float, width: int) -> float:
    return value if width == 64 else float_of(bits_of(value, width), width)


def bits_of_integer(value: int, width: int) -> int:
    extra = value.bit_length() - 53
    if extra > 0 and width < 64:
        # Rounding to odd first keeps the second rounding right.
        kept = value >> extra
        value = (kept if kept << extra == value else kept | 1) << extra
    return bits_of(float(value), width)


def divide(x: float, y: float) -> float:
    if y != 0.0:
        return x / y
    if x == 0.0 or math.isnan(x):
        return math.nan
    return math.copysign(math.inf, x) * math.copysign(1.0, y)


def fused_multiply_add(x: float, y: float, z: float, width: int) -> float:
    """x * y + z as a double that rounds correctly to `width`."""
    if not (math.isfinite(x) and math.isfinite(y)):
        return x * y + z
    if not math.isfinite(z):
        return z
    product = x * y
    total = product + z
    if width < 64:
        # The product is exact. Round the sum to odd, using its exact error.
        part = total - product
        error = (product - (total - part)) + (z - part)
        if error != 0.0 and bits_of(total, 64) & 1 == 0:
            return math.nextafter(total, math.copysign(math.inf, error))
        return total
    x_top, x_bottom = x.as_integer_ratio()
    y_top, y_bottom = y.as_integer_ratio()
    z_top, z_bottom = z.as_integer_ratio()
    top = x_top * y_top * z_bottom + z_top * x_bottom * y_bottom
    if top == 0:
        return total
    try:
        return top / (x_bottom * y_bottom * z_bottom)
    except OverflowError:
        return math.inf if top > 0 else -math.inf
