"""Float literals to bit patterns and back, exactly, in each of LLVM's formats."""

from __future__ import annotations

import math
import re
import struct
from typing import TYPE_CHECKING, Final

from spirula.errors import Error

if TYPE_CHECKING:
    from fractions import Fraction

# Bits of exponent and of fraction. x86_fp80 stores its leading one too, and ppc_fp128 is a pair of doubles.
FORMATS: Final = {
    "half": (5, 10),
    "bfloat": (8, 7),
    "float": (8, 23),
    "double": (11, 52),
    "x86_fp80": (15, 63),
    "fp128": (15, 112),
}
HEX_LETTERS: Final = {"half": "H", "bfloat": "R", "x86_fp80": "K", "fp128": "L", "ppc_fp128": "M"}
LOW_64: Final = (1 << 64) - 1
_DECIMAL: Final = re.compile(r"[-+]?\d{1,4000}\.\d{0,4000}(?:[eE][-+]?\d{1,4})?")
_HEXADECIMAL: Final = re.compile(r"[-+]?0x([0-9a-fA-F]+)\.?([0-9a-fA-F]*)[pP]([-+]?\d{1,5})")
_SPECIAL: Final = re.compile(r"[-+](?:(inf|qnan)|(s?nan)\(0x([0-9a-fA-F]+)\))")
_BITS: Final = re.compile(r"(f0x|0x[HRKLM]?)([0-9a-fA-F]{1,32})")


def _join(format: str, negative: bool, exponent: int, fraction: int) -> int:
    exponent_bits, fraction_bits = FORMATS[format]
    if format == "x86_fp80":
        fraction |= (exponent != 0) << 63
        fraction_bits += 1
    return (negative << exponent_bits | exponent) << fraction_bits | fraction


def _split(format: str, bits: int) -> tuple[bool, int, int]:
    exponent_bits, fraction_bits = FORMATS[format]
    rest = bits >> fraction_bits + (format == "x86_fp80")
    return bool(rest >> exponent_bits), rest & (1 << exponent_bits) - 1, bits & (1 << fraction_bits) - 1


def _top_exponent(format: str) -> int:
    return (1 << FORMATS[format][0]) - 1


def _round(format: str, negative: bool, magnitude: Fraction) -> int:
    """The nearest number of the format, ties to even."""
    from fractions import Fraction

    if format == "ppc_fp128":
        high = _round("double", negative, magnitude)
        if math.isinf(_double(high)):
            return high
        rest = (-magnitude if negative else magnitude) - Fraction(_double(high))
        return high | _round("double", rest < 0, abs(rest)) << 64
    fraction_bits, top = FORMATS[format][1], _top_exponent(format)
    power = magnitude.numerator.bit_length() - magnitude.denominator.bit_length()
    power = max(power - (magnitude < Fraction(2) ** power), 1 - top // 2) if magnitude else 1 - top // 2
    # The leading one, and any carry out of rounding, add to the exponent.
    steps = (power + top // 2 - 1 << fraction_bits) + round(magnitude / Fraction(2) ** (power - fraction_bits))
    steps = min(steps, top << fraction_bits)
    return _join(format, negative, steps >> fraction_bits, steps & (1 << fraction_bits) - 1)


def _double(bits: int) -> float:
    value: float = struct.unpack("<d", bits.to_bytes(8, "little"))[0]
    return value


def _move_payload(source: str, target: str, bits: int) -> int:
    """An infinity or NaN in another format. The hardware would make a signalling NaN quiet."""
    negative, _, payload = _split(source, bits)
    moved = payload << FORMATS[target][1] >> FORMATS[source][1]
    return _join(target, negative, _top_exponent(target), moved or int(payload != 0))


def bits_of(format: str, value: float) -> int:
    """The nearest number of the format."""
    bits = int.from_bytes(struct.pack("<d", value), "little")
    if format in ("double", "ppc_fp128"):
        return bits
    if not math.isfinite(value):
        return _move_payload("double", format, bits)
    if format == "float" and abs(value) < 3.4e38:
        return int.from_bytes(struct.pack("<f", value), "little")
    from fractions import Fraction

    return _round(format, bool(bits >> 63), Fraction(abs(value)))


def value_of(format: str, bits: int) -> float:
    """The nearest Python float."""
    if format == "ppc_fp128":
        return _double(bits & LOW_64) + _double(bits >> 64) if bits >> 64 else _double(bits)
    negative, exponent, fraction = _split(format, bits)
    fraction_bits, top = FORMATS[format][1], _top_exponent(format)
    if exponent == top:
        return _double(_move_payload(format, "double", bits))
    try:
        magnitude = math.ldexp(fraction | (exponent != 0) << fraction_bits, max(exponent, 1) - top // 2 - fraction_bits)
    except OverflowError:
        magnitude = math.inf
    return -magnitude if negative else magnitude


def _swap_halves(format: str, bits: int) -> int:
    """The old spelling of a 128-bit float has its low half first."""
    return bits >> 64 | (bits & LOW_64) << 64 if format.endswith("128") else bits


def parse_float(format: str, width: int, text: str) -> int:
    negative = text.startswith("-")
    if _DECIMAL.fullmatch(text):
        if format == "double" or (format == "float" and value_of(format, bits_of(format, float(text))) == float(text)):
            return bits_of(format, float(text))
        from fractions import Fraction

        return _round(format, negative, abs(Fraction(text)))
    if match := _BITS.fullmatch(text):
        bits = int(match[2], 16)
        if match[1] == "0x" and bits <= LOW_64:
            if _split("double", bits)[1] == _top_exponent("double") and format in FORMATS:
                return _move_payload("double", format, bits)
            return bits_of(format, _double(bits))
        if bits >> width == 0 and match[1] in ("f0x", "0x" + HEX_LETTERS.get(format, "?")):
            return bits if match[1] == "f0x" else _swap_halves(format, bits)
    elif match := _HEXADECIMAL.fullmatch(text):
        from fractions import Fraction

        return _round(
            format, negative, int(match[1] + match[2], 16) * Fraction(2) ** (int(match[3]) - 4 * len(match[2]))
        )
    elif match := _SPECIAL.fullmatch(text):
        format = "double" if format == "ppc_fp128" else format
        quiet = 1 << FORMATS[format][1] - 1
        payload = int(match[3] or "0", 16)
        if payload < 2 * quiet:
            payload |= quiet if (match[1] or match[2]) in ("qnan", "nan") else 0
            return _join(format, negative, _top_exponent(format), payload)
    raise Error(f"'{text[:40]}' is not a constant of type {format}")


def spell_float(format: str, width: int, bits: int) -> str:
    """A spelling that every version of LLVM reads."""
    if format in HEX_LETTERS:
        return f"0x{HEX_LETTERS[format]}{_swap_halves(format, bits):0{width // 4}X}"
    value = value_of(format, bits)
    if math.isfinite(value) and float(f"{value:e}") == value:
        return f"{value:e}"
    return f"0x{int.from_bytes(struct.pack('<d', value), 'little'):016X}"
