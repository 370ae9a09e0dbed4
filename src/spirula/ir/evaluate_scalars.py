"""The operations that work on one lane at a time. A scalar is its raw bits, unsigned."""

from __future__ import annotations

import math

from spirula.hints import Final
from spirula.ir import evaluate_floats
from spirula.ir import generated_opcodes as op
from spirula.ir.floats import (
    bits_of,
    bits_of_integer,
    divide,
    float_of,
    fused_multiply_add,
    is_nan,
    magnitude_bits,
)
from spirula.ir.nodes import Type

UNDEFINED: Final = -1


def signed_of(bits: int, width: int) -> int:
    return bits - (1 << width) if bits >> (width - 1) else bits


def is_number(type: Type) -> bool:
    """Whether its lanes are bools, integers or IEEE floats, and not some other float encoding."""
    scalar = type.scalar
    if scalar.op == op.TypeFloat:
        return len(scalar.literals) == 1 and (scalar.width == 32 or scalar.width == 16 or scalar.width == 64)
    return scalar.width != 0


def evaluate_scalar(opcode: int, type: Type, operand_type: Type, a: int, b: int) -> int:
    """One lane of an operation with one or two operands; -1 if it is undefined or not modelled.

    `operand_type` is that of `a`. Vector types stand for their lanes. The exponent of Ldexp has 32 bits.
    """
    if not is_number(type) or not is_number(operand_type):
        return UNDEFINED
    if opcode == op.Bitcast or opcode == op.CopyObject:
        return a if type.width == operand_type.width else UNDEFINED
    if operand_type.scalar.op == op.TypeFloat:
        return float_operation(opcode, type, operand_type.width, a, b)
    return integer_operation(opcode, type, operand_type.width, a, b)


def integer_operation(opcode: int, type: Type, width: int, a: int, b: int) -> int:
    """An operation on integers or bools of `width` bits."""
    if opcode == op.IAdd:
        return (a + b) & type.mask
    if opcode == op.IMul:
        return (a * b) & type.mask
    if op.LogicalEqual <= opcode <= op.SLessThanEqual:
        return _compare_integers(opcode, width, a, b)
    if op.ShiftRightLogical <= opcode <= op.BitCount:
        return _bit_operation(opcode, type, width, a, b)
    if opcode == op.ISub:
        return (a - b) & type.mask
    if opcode == op.UDiv:
        return a // b if b else UNDEFINED
    if opcode == op.UMod:
        return a % b if b else UNDEFINED
    if opcode == op.UConvert:
        return a & type.mask
    if opcode == op.ConvertUToF:
        return bits_of_integer(a, type.width)
    if opcode == op.GlslUMin:
        return a if a < b else b
    if opcode == op.GlslUMax:
        return a if a > b else b
    if opcode == op.GlslFindILsb:
        return ((a & -a).bit_length() - 1) & type.mask
    if opcode == op.GlslFindUMsb:
        return (a.bit_length() - 1) & type.mask
    if opcode == op.SatConvertUToS:
        return min(a, type.mask >> 1)
    return _signed_operation(opcode, type, width, signed_of(a, width), signed_of(b, width))


def _compare_integers(opcode: int, width: int, a: int, b: int) -> int:
    if opcode == op.IEqual or opcode == op.LogicalEqual:
        return 1 if a == b else 0
    if opcode == op.INotEqual or opcode == op.LogicalNotEqual:
        return 1 if a != b else 0
    if opcode == op.LogicalOr:
        return a | b
    if opcode == op.LogicalAnd:
        return a & b
    if opcode == op.LogicalNot:
        return a ^ 1
    if opcode == op.Select:
        return UNDEFINED
    if opcode & 1:
        # Each signed comparison follows its unsigned one.
        a, b, opcode = signed_of(a, width), signed_of(b, width), opcode - 1
    if opcode == op.ULessThan:
        return 1 if a < b else 0
    if opcode == op.UGreaterThan:
        return 1 if a > b else 0
    if opcode == op.ULessThanEqual:
        return 1 if a <= b else 0
    return 1 if a >= b else 0


def _bit_operation(opcode: int, type: Type, width: int, a: int, b: int) -> int:
    if opcode == op.BitwiseAnd:
        return a & b
    if opcode == op.BitwiseOr:
        return a | b
    if opcode == op.BitwiseXor:
        return a ^ b
    if opcode == op.Not:
        return a ^ type.mask
    if opcode == op.BitCount:
        return a.bit_count() & type.mask
    if opcode == op.BitReverse:
        return int(bin(a | 1 << width)[:2:-1], 2)
    if b >= width or opcode > op.ShiftLeftLogical:
        return UNDEFINED
    if opcode == op.ShiftLeftLogical:
        return (a << b) & type.mask
    if opcode == op.ShiftRightLogical:
        return a >> b
    return (signed_of(a, width) >> b) & type.mask


def _signed_operation(opcode: int, type: Type, width: int, x: int, y: int) -> int:
    if opcode == op.SConvert:
        result = x
    elif opcode == op.ConvertSToF:
        return bits_of_integer(x, type.width)
    elif opcode == op.SNegate:
        result = -x
    elif opcode == op.SDiv or opcode == op.SRem or opcode == op.SMod:
        if y == 0 or (y == -1 and x == -(1 << (width - 1))):
            return UNDEFINED
        quotient = abs(x) // abs(y) if (x < 0) == (y < 0) else -(abs(x) // abs(y))
        result = quotient if opcode == op.SDiv else x - quotient * y if opcode == op.SRem else x % y
    elif opcode == op.GlslSAbs:
        result = abs(x)
    elif opcode == op.GlslSSign:
        result = 1 if x > 0 else -1 if x < 0 else 0
    elif opcode == op.GlslSMin:
        result = min(x, y)
    elif opcode == op.GlslSMax:
        result = max(x, y)
    elif opcode == op.GlslFindSMsb:
        result = (~x if x < 0 else x).bit_length() - 1
    elif opcode == op.SatConvertSToU:
        result = min(max(x, 0), type.mask)
    else:
        return UNDEFINED
    return result & type.mask


def float_operation(opcode: int, type: Type, width: int, a: int, b: int) -> int:
    """An operation whose first operand is a float of `width` bits."""
    x = float_of(a, width)
    if opcode == op.FAdd or opcode == op.FMul or opcode == op.FSub or opcode == op.FDiv:
        y = float_of(b, width)
        if math.isnan(x) or math.isnan(y):
            # Any NaN would do. This choice commutes, and keeps x * 1 the same bits as x.
            return max(a if math.isnan(x) else 0, b if math.isnan(y) else 0)
        if opcode == op.FAdd:
            return bits_of(x + y, width)
        if opcode == op.FMul:
            return bits_of(x * y, width)
        return bits_of(x - y if opcode == op.FSub else divide(x, y), width)
    if op.FOrdEqual <= opcode <= op.FUnordGreaterThanEqual:
        return _compare_floats(opcode, x, float_of(b, width))
    if opcode == op.FConvert:
        return bits_of(x, type.width)
    if opcode == op.FNegate:
        return a ^ (1 << (width - 1))
    if opcode == op.ConvertFToU or opcode == op.ConvertFToS:
        if not math.isfinite(x):
            return UNDEFINED
        lowest = 0 if opcode == op.ConvertFToU else -(1 << (type.width - 1))
        return int(x) & type.mask if 0 <= int(x) - lowest <= type.mask else UNDEFINED
    if op.IsNan <= opcode <= op.Unordered:
        return 1 if _classify(opcode, width, a, b) else 0
    if opcode == op.FRem or opcode == op.FMod:
        return bits_of(evaluate_floats.remainder(x, float_of(b, width), opcode == op.FMod), width)
    if opcode == op.QuantizeToF16:
        half = float_of(bits_of(x, 16), 16)
        return bits_of(math.copysign(0.0, x) if math.fabs(half) < 0.00006103515625 else half, width)
    return _float_function(opcode, width, a, b, x)


def _compare_floats(opcode: int, x: float, y: float) -> int:
    if math.isnan(x) or math.isnan(y):
        # Each unordered comparison follows its ordered one.
        return opcode & 1
    opcode &= ~1
    if opcode == op.FOrdEqual:
        return 1 if x == y else 0
    if opcode == op.FOrdNotEqual:
        return 1 if x != y else 0
    if opcode == op.FOrdLessThan:
        return 1 if x < y else 0
    if opcode == op.FOrdGreaterThan:
        return 1 if x > y else 0
    if opcode == op.FOrdLessThanEqual:
        return 1 if x <= y else 0
    return 1 if x >= y else 0


def _classify(opcode: int, width: int, a: int, b: int) -> bool:
    x = float_of(a, width)
    if opcode == op.IsNan:
        return math.isnan(x)
    if opcode == op.IsInf:
        return math.isinf(x)
    if opcode == op.IsFinite:
        return math.isfinite(x)
    if opcode == op.IsNormal:
        digits = 23 if width == 32 else 10 if width == 16 else 52
        return math.isfinite(x) and magnitude_bits(a, width) >> digits != 0
    if opcode == op.SignBitSet:
        return a >> (width - 1) != 0
    is_unordered = math.isnan(x) or is_nan(b, width)
    if opcode == op.LessOrGreater:
        return not is_unordered and x != float_of(b, width)
    return is_unordered == (opcode == op.Unordered)


def _float_function(opcode: int, width: int, a: int, b: int, x: float) -> int:
    if opcode == op.GlslFAbs:
        return magnitude_bits(a, width)
    if opcode == op.GlslFMin or opcode == op.GlslNMin:
        return _extreme(False, width, a, b)
    if opcode == op.GlslFMax or opcode == op.GlslNMax:
        return _extreme(True, width, a, b)
    if op.GlslRadians <= opcode <= op.GlslInverseSqrt:
        y = float_of(b, width) if opcode == op.GlslPow or opcode == op.GlslAtan2 else 0.0
        result = evaluate_floats.function_of(opcode, x, y)
    elif op.GlslRound <= opcode <= op.GlslTrunc or opcode == op.GlslFloor or opcode == op.GlslCeil:
        result = evaluate_floats.whole(opcode, x)
    elif opcode == op.GlslFract:
        result = x - evaluate_floats.whole(op.GlslFloor, x)
    elif opcode == op.GlslFSign:
        result = 1.0 if x > 0.0 else -1.0 if x < 0.0 else x
    elif opcode == op.GlslStep:
        result = 0.0 if float_of(b, width) < x else 1.0
    elif opcode == op.GlslLdexp:
        result = evaluate_floats.scaled(x, signed_of(b, 32))
    else:
        return UNDEFINED
    return bits_of(result, width)


def _extreme(greatest: bool, width: int, a: int, b: int) -> int:
    """A number wins over a NaN, as FMin and FMax allow and NMin and NMax demand. -0 is less than +0."""
    x, y = float_of(a, width), float_of(b, width)
    if math.isnan(x):
        return max(a, b) if math.isnan(y) else b
    if math.isnan(y):
        return a
    is_less = x < y or (x == y and a > b)
    return b if is_less == greatest else a


def ternary_operation(opcode: int, type: Type, a: int, b: int, c: int) -> int:
    width = type.width
    if opcode == op.BitFieldUExtract or opcode == op.BitFieldSExtract:
        if b + c > width:
            return UNDEFINED
        field = (a >> b) & ((1 << c) - 1)
        return signed_of(field, c) & type.mask if c and opcode == op.BitFieldSExtract else field
    if opcode == op.GlslUClamp:
        return UNDEFINED if b > c else min(max(a, b), c)
    if opcode == op.GlslSClamp:
        low, high = signed_of(b, width), signed_of(c, width)
        return UNDEFINED if low > high else min(max(signed_of(a, width), low), high) & type.mask
    x, y, z = float_of(a, width), float_of(b, width), float_of(c, width)
    if opcode == op.GlslFma or opcode == op.FmaKHR:
        return bits_of(fused_multiply_add(x, y, z, width), width)
    if opcode == op.GlslFClamp or opcode == op.GlslNClamp:
        return UNDEFINED if y > z else _extreme(False, width, _extreme(True, width, a, b), c)
    if opcode == op.GlslFMix:
        return bits_of(evaluate_floats.mix(x, y, z, width), width)
    return UNDEFINED if x >= y else bits_of(evaluate_floats.smooth_step(x, y, z, width), width)


def insert_field(type: Type, base: int, field: int, offset: int, count: int) -> int:
    if offset + count > type.width:
        return UNDEFINED
    mask = ((1 << count) - 1) << offset
    return (base & ~mask) | ((field << offset) & mask)


def two_results(opcode: int, type: Type, other: Type, a: int, b: int) -> tuple[int, int]:
    """One lane of an operation that gives a struct of `type` and `other`."""
    width = type.width
    if opcode == op.GlslModfStruct or opcode == op.GlslFrexpStruct:
        x = float_of(a, width)
        if opcode == op.GlslModfStruct:
            fraction, whole = math.modf(x)
            return bits_of(fraction, width), bits_of(whole, width)
        if not math.isfinite(x):
            return UNDEFINED, UNDEFINED
        fraction, exponent = math.frexp(x)
        return bits_of(fraction, width), exponent & other.mask
    if opcode == op.ISubBorrow:
        return (a - b) & type.mask, 1 if a < b else 0
    if opcode == op.SMulExtended:
        wide = signed_of(a, width) * signed_of(b, width)
    else:
        wide = a + b if opcode == op.IAddCarry else a * b
    return wide & type.mask, (wide >> width) & type.mask
