"""Number literals of the assembly language, to and from bits."""

import math
import re
import struct

from spirula.errors import Error
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import FPEncoding
from spirula.spirv.flat import Instruction

_INTEGER = re.compile(r"([-+]?)(?:0[xX]([0-9a-fA-F]{1,64})|(0[0-7]{0,64})|([1-9][0-9]{0,64}))")
_DECIMAL = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_HEXADECIMAL = re.compile(r"(-?)0[xX]([0-9a-fA-F]{0,999})(?:\.([0-9a-fA-F]{0,999}))?p([-+]?[0-9]{1,9})")

# Exponent bits, by width and encoding.
_EXPONENT_BITS = {
    (16,): 5,
    (32,): 8,
    (64,): 11,
    (16, FPEncoding.BFloat16KHR): 8,
    (8, FPEncoding.Float8E4M3EXT): 4,
    (8, FPEncoding.Float8E5M2EXT): 5,
    (6, FPEncoding.Float6E2M3EXT): 2,
    (6, FPEncoding.Float6E3M2EXT): 3,
    (4, FPEncoding.Float4E2M1EXT): 2,
}


class _FloatFormat:
    def __init__(self, type: Instruction) -> None:
        if tuple(type.operands) not in _EXPONENT_BITS:
            raise Error(f"no literal is known for this float type of {type.operands[0]} bits")
        exponent_bits = _EXPONENT_BITS[tuple(type.operands)]
        self.width = type.operands[0]
        self.fraction_bits = self.width - 1 - exponent_bits
        self.bias = (1 << exponent_bits - 1) - 1
        self.sign = 1 << self.width - 1
        # E4M3 has no infinity, and uses its top exponent for numbers. Those narrower still have no NaN either.
        self.overflow = self.sign - (1 << self.fraction_bits if exponent_bits > 4 else exponent_bits == 4)

    def truncate(self, significand: int, exponent: int) -> int:
        """The bits of significand * 2**exponent, rounded toward zero. Past the top exponent it overflows."""
        top = significand.bit_length() - 1 + exponent
        if not significand or top < -self.bias - self.fraction_bits:
            return 0
        if top > self.bias + 1:
            return self.overflow
        # A subnormal shares the lowest normal exponent; adding the leading one makes up the difference.
        top = max(top, 1 - self.bias)
        shift = exponent - top + self.fraction_bits
        fraction = significand << shift if shift >= 0 else significand >> -shift
        return ((top + self.bias - 1) << self.fraction_bits) + fraction

    def hexadecimal(self, bits: int) -> str:
        sign = "-" if bits & self.sign else ""
        biased, fraction = divmod(bits & self.sign - 1, 1 << self.fraction_bits)
        if not biased and not fraction:
            return f"{sign}0x0p+0"
        significand = fraction | (biased > 0) << self.fraction_bits
        digits, _, exponent = float(significand).hex().partition("p")
        scale = int(exponent) + max(biased, 1) - self.bias - self.fraction_bits
        return f"{sign}{digits.rstrip('0').rstrip('.')}p{scale:+d}"


def parse_integer(text: str, width: int = 32, signed: bool = False) -> int:
    """A hexadecimal literal of a signed type gives the bits, so it may come out negative."""
    match = _INTEGER.fullmatch(text)
    if not match:
        raise Error(f"expected an integer, found '{text}'")
    sign, hexadecimal, octal, decimal = match.groups()
    value = int(hexadecimal, 16) if hexadecimal else int(octal, 8) if octal else int(decimal)
    if sign == "-":
        value = -value
    elif signed and hexadecimal and value >> (width - 1) == 1:
        value -= 1 << width
    if value >> (width - signed) not in (0, -signed):
        raise Error(f"{text} does not fit in {width} {'signed' if signed else 'unsigned'} bits")
    return value


def _nearest_single(text: str, value: float) -> float:
    """Rounding to a double first is wrong only where that lands exactly between two singles."""
    if (math.frexp(value)[0] * (1 << 25)).is_integer():
        from decimal import Decimal

        side = Decimal(text).compare(Decimal(value)) if value else 0
        value = math.nextafter(value, math.inf * float(side)) if side else value
    try:
        return float(struct.unpack("<f", struct.pack("<f", value))[0])
    except OverflowError:
        return math.inf


def _parse_float(text: str, format: _FloatFormat) -> int:
    sign = format.sign if text.startswith("-") else 0
    if match := _HEXADECIMAL.fullmatch(text):
        fraction = match[3] or ""
        return sign | format.truncate(int(f"0{match[2]}{fraction}", 16), int(match[4]) - 4 * len(fraction))
    if not _DECIMAL.fullmatch(text):
        raise Error(f"expected a floating-point number, found '{text}'")
    value = float(text)
    # As in spirv-as, a type narrower than 32 bits takes the single's value rounded toward zero.
    if format.width < 64 and math.isfinite(value):
        value = _nearest_single(text, value)
    if math.isfinite(value):
        numerator, denominator = abs(value).as_integer_ratio()
        bits = format.truncate(numerator, 1 - denominator.bit_length())
        if bits < format.overflow:
            return sign | bits
    raise Error(f"{text} is too large for a float of {format.width} bits")


def parse_number(text: str, type: Instruction) -> list[int]:
    """The words of a literal whose type is an OpTypeInt or OpTypeFloat."""
    width = type.operands[0]
    if width > 64:
        raise Error(f"a literal may have at most 64 bits, but its type has {width}")
    if type.op == op.TypeInt:
        bits = parse_integer(text, width, type.operands[1] != 0)
    else:
        bits = _parse_float(text, _FloatFormat(type))
    return [bits >> shift & 0xFFFFFFFF for shift in range(0, width, 32)]


def number_text(words: list[int], type: Instruction) -> str:
    data = struct.pack(f"<{len(words)}I", *words)
    if len(words) > 2:
        return "0x" + data[::-1].hex()
    if type.op == op.TypeInt:
        return str(int.from_bytes(data, "little", signed=type.operands[1] != 0))
    if tuple(type.operands) not in _EXPONENT_BITS:
        return " ".join(f"!{word}" for word in words)
    format = _FloatFormat(type)
    bits = int.from_bytes(data, "little")
    magnitude = bits & format.sign - 1
    if format.width < 32 or magnitude >= format.overflow or 0 < magnitude < 1 << format.fraction_bits:
        return format.hexadecimal(bits)
    return f"{struct.unpack('<f', data)[0]:.9g}" if len(words) == 1 else f"{struct.unpack('<d', data)[0]:.17g}"


# The type of a `LiteralFloat` operand.
SINGLE = Instruction(op.TypeFloat, 0, 0, [32], [])
