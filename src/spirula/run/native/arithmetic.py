"""The operations that work on one scalar at a time. Where SPIR-V leaves a result undefined, it is some number."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

from spirula.ir import generated_opcodes as op
from spirula.run.native.code import Lanes
from spirula.run.native.elementary import FUNCTIONS, elementary

_INSTRUCTIONS = {
    "add": (op.IAdd,),
    "sub": (op.ISub,),
    "mul": (op.IMul,),
    "fadd": (op.FAdd,),
    "fsub": (op.FSub,),
    "fmul": (op.FMul, op.VectorTimesScalar, op.MatrixTimesScalar),
    "fdiv": (op.FDiv,),
    "and": (op.BitwiseAnd, op.LogicalAnd),
    "or": (op.BitwiseOr, op.LogicalOr),
    "xor": (op.BitwiseXor, op.LogicalNotEqual),
}
_PREDICATES = {
    **dict(enumerate("eq ne ugt sgt uge sge ult slt ule sle".split(), op.IEqual)),
    **dict(enumerate("oeq ueq one une olt ult ogt ugt ole ule oge uge".split(), op.FOrdEqual)),
    op.LogicalEqual: "eq",
    op.LessOrGreater: "one",
    op.Ordered: "ord",
    op.Unordered: "uno",
}
_INTRINSICS = {
    op.GlslRound: "roundeven",
    op.GlslRoundEven: "roundeven",
    op.GlslTrunc: "trunc",
    op.GlslFloor: "floor",
    op.GlslCeil: "ceil",
    op.GlslFAbs: "fabs",
    op.GlslSqrt: "sqrt",
    op.GlslFMin: "minnum",
    op.GlslNMin: "minnum",
    op.GlslFMax: "maxnum",
    op.GlslNMax: "maxnum",
    op.GlslUMin: "umin",
    op.GlslSMin: "smin",
    op.GlslUMax: "umax",
    op.GlslSMax: "smax",
    op.GlslFma: "fmuladd",
    op.FmaKHR: "fma",
    op.BitReverse: "bitreverse",
}


def _divide(name: str, a: Lanes, b: Lanes) -> Lanes:
    """Never traps. Processors have no vector division of integers, but doubles divide 32 bits exactly."""
    code, is_signed = a.code, name[0] == "s"
    if b.bits and not (is_signed and b.bits == (1 << b.width) - 1):
        return code.binary(name, a, b)
    is_unsafe = b.equals(0) | (b.equals(-1) & a.equals(1 << a.width - 1)) if is_signed else b.equals(0)
    b = is_unsafe.select(b.like(1), b)
    if a.width == 64 or (a.is_uniform and b.is_uniform):
        return code.binary(name, a, b)
    x, y = (one.cast(f"{name[0]}itofp", "double" if a.width == 32 else "float") for one in (a, b))
    quotient = (x / y).cast(f"fpto{name[0]}i", a.type)
    return quotient if name.endswith("div") else a - quotient * b


def _signed_modulo(a: Lanes, b: Lanes) -> Lanes:
    rest = _divide("srem", a, b)
    return (rest.compare("ne", 0) & (rest ^ b).compare("slt", 0)).select(rest + b, rest)


def _remainder(rounding: str, x: Lanes, y: Lanes) -> Lanes:
    if x.type == "double":
        rest = elementary("fmod", [x, y])
        is_opposed = (rest < 0.0) & (y > 0.0) | (rest > 0.0) & (y < 0.0)
        return is_opposed.select(rest + y, rest) if rounding == "floor" else rest
    wide_x, wide_y = x.cast("fpext", "double"), y.cast("fpext", "double")
    return convert_float(wide_x - (wide_x / wide_y).call(rounding) * wide_y, x.type)


def _shift(name: str, a: Lanes, count: Lanes) -> Lanes:
    amount = count.resized(a.type) & a.width - 1 if count.bits is None else count.bits % a.width
    return a.code.binary(name, a, amount)


def _low_bits(like: Lanes, count: Lanes) -> Lanes:
    return (count < like.width).select(_shift("shl", like.like(1), count) - 1, -1)


def _signed_field(a: Lanes, offset: Lanes, count: Lanes) -> Lanes:
    spare = a.width - count.resized("i32")
    field = _shift("ashr", _shift("shl", a, spare - offset.resized("i32")), spare)
    return count.equals(0).select(a.like(0), field)


def _insert_field(a: Lanes, field: Lanes, offset: Lanes, count: Lanes) -> Lanes:
    mask = _shift("shl", _low_bits(a, count), offset)
    return a & ~mask | _shift("shl", field, offset) & mask


def highest_bit(a: Lanes) -> Lanes:
    return a.width - 1 - a.call("ctlz", flag=True)


def _smooth_step(low: Lanes, high: Lanes, x: Lanes) -> Lanes:
    share = ((x - low) / (high - low)).call("maxnum", 0.0).call("minnum", 1.0)
    return share * share * (3.0 - share * 2.0)


def _quantized(x: Lanes) -> Lanes:
    half = x.cast("fptrunc", "half").cast("fpext", x.type)
    return (half.call("fabs") < 2.0**-14).select(x.like(0.0).call("copysign", x), half)


def _ldexp(x: Lanes, exponent: Lanes) -> Lanes:
    """In three steps of a double, each of which is within its range."""
    exponent = exponent.resized("i64", True).call("smax", -2200).call("smin", 2200)
    third, wide = x.code.binary("sdiv", exponent, 3), x.cast("fpext", "double")
    for part in (third, third, exponent - third * 2):
        wide = wide * ((part + 1023) << 52).cast("bitcast", "double")
    return convert_float(wide, x.type)


def convert_float(x: Lanes, type: str) -> Lanes:
    if (x.type, type) == ("double", "half"):
        # No instruction does this. Rounding to odd on the way keeps the second rounding right.
        single = x.cast("fptrunc", "float")
        back = single.cast("fpext", "double")
        toward_zero = single.as_integer() - (back.call("fabs") > x.call("fabs")).cast("zext", "i32")
        x = (toward_zero | back.compare("one", x).cast("zext", "i32")).cast("bitcast", "float")
    return x.cast("fpext" if type == "double" or x.type == "half" else "fptrunc", type)


def _to_float(name: str, a: Lanes, type: str) -> Lanes:
    return a.cast(name, "float").cast("fptrunc", type) if type == "half" else a.cast(name, type)


def _call(name: str, a: Lanes, *others: Lanes) -> Lanes:
    return a.call(name, *others)


def _binary(name: str, a: Lanes, b: Lanes) -> Lanes:
    return a.code.binary(name, a, b)


def _compare(predicate: str, a: Lanes, b: Lanes) -> Lanes:
    return a.compare(predicate, b)


def _elementary(name: str, *operands: Lanes) -> Lanes:
    return elementary(name, list(operands))


# Each takes its operands' lanes.
OPERATIONS: dict[int, Callable[..., Lanes]] = {
    **{opcode: partial(_binary, name) for name, opcodes in _INSTRUCTIONS.items() for opcode in opcodes},
    **{opcode: partial(_compare, predicate) for opcode, predicate in _PREDICATES.items()},
    **{opcode: partial(_call, name) for opcode, name in _INTRINSICS.items()},
    **{getattr(op, f"Glsl{name.capitalize()}"): partial(_elementary, name) for name in FUNCTIONS},
    op.UDiv: partial(_divide, "udiv"),
    op.SDiv: partial(_divide, "sdiv"),
    op.UMod: partial(_divide, "urem"),
    op.SRem: partial(_divide, "srem"),
    op.SMod: _signed_modulo,
    op.FRem: partial(_remainder, "trunc"),
    op.FMod: partial(_remainder, "floor"),
    op.ShiftLeftLogical: partial(_shift, "shl"),
    op.ShiftRightLogical: partial(_shift, "lshr"),
    op.ShiftRightArithmetic: partial(_shift, "ashr"),
    op.SNegate: lambda a: -a,
    op.FNegate: lambda x: -x,
    op.Not: lambda a: ~a,
    op.LogicalNot: lambda a: ~a,
    op.Select: Lanes.select,
    op.BitFieldUExtract: lambda a, offset, count: _shift("lshr", a, offset) & _low_bits(a, count),
    op.BitFieldSExtract: _signed_field,
    op.BitFieldInsert: _insert_field,
    op.IsNan: lambda x: x.compare("uno", x),
    op.IsInf: lambda x: x.call("fabs").equals(math.inf),
    op.IsFinite: lambda x: x.call("fabs") < math.inf,
    op.SignBitSet: lambda x: x.as_integer().compare("slt", 0),
    op.QuantizeToF16: _quantized,
    op.GlslSAbs: lambda a: a.call("abs", flag=True),
    op.GlslSSign: lambda a: a.call("smin", 1).call("smax", -1),
    op.GlslFSign: lambda x: x.compare("one", 0.0).select(x.like(1.0).call("copysign", x), x),
    op.GlslFract: lambda x: x - x.call("floor"),
    op.GlslRadians: lambda x: x * (math.pi / 180),
    op.GlslDegrees: lambda x: x * (180 / math.pi),
    op.GlslInverseSqrt: lambda x: 1.0 / x.call("sqrt"),
    op.GlslFClamp: lambda x, low, high: x.call("maxnum", low).call("minnum", high),
    op.GlslNClamp: lambda x, low, high: x.call("maxnum", low).call("minnum", high),
    op.GlslUClamp: lambda a, low, high: a.call("umax", low).call("umin", high),
    op.GlslSClamp: lambda a, low, high: a.call("smax", low).call("smin", high),
    op.GlslFMix: lambda x, y, share: x * (1.0 - share) + y * share,
    op.GlslStep: lambda edge, x: (x < edge).select(x.like(0.0), 1.0),
    op.GlslSmoothStep: _smooth_step,
    op.GlslLdexp: _ldexp,
    op.GlslFindILsb: lambda a: a.equals(0).select(a.like(-1), a.call("cttz", flag=True)),
    op.GlslFindUMsb: highest_bit,
    op.GlslFindSMsb: lambda a: highest_bit(a ^ a.code.binary("ashr", a, a.width - 1)),
}

# Each takes its operand's lanes and the result's type.
CONVERSIONS: dict[int, Callable[[Lanes, str], Lanes]] = {
    op.UConvert: Lanes.resized,
    op.SConvert: lambda a, type: a.resized(type, True),
    op.FConvert: convert_float,
    op.ConvertUToF: partial(_to_float, "uitofp"),
    op.ConvertSToF: partial(_to_float, "sitofp"),
    op.ConvertFToU: lambda x, type: x.cast("fptoui", type).frozen(),
    op.ConvertFToS: lambda x, type: x.cast("fptosi", type).frozen(),
    op.BitCount: lambda a, type: a.call("ctpop").resized(type),
}
