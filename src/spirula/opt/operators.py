"""Algebraic properties of operations, as tables indexed by opcode."""

from __future__ import annotations

from spirula.hints import Final
from spirula.ir import generated_opcodes as op


def _flags(names: str) -> list[bool]:
    table = [False] * op.COUNT
    for name in names.split():
        table[getattr(op, name)] = True
    return table


def _mirrors() -> list[int]:
    table = [0] * op.COUNT
    for kind in ("U", "S", "FOrd", "FUnord"):
        for ending in ("Than", "ThanEqual"):
            table[getattr(op, f"{kind}Greater{ending}")] = getattr(op, f"{kind}Less{ending}")
    return table


COMMUTATIVE: Final = _flags(
    """IAdd IMul FAdd FMul BitwiseAnd BitwiseOr BitwiseXor IEqual INotEqual LogicalAnd LogicalOr LogicalEqual
    LogicalNotEqual FOrdEqual FUnordEqual FOrdNotEqual FUnordNotEqual GlslUMin GlslUMax GlslSMin GlslSMax"""
)

# The operation that gives the same result with its operands swapped, for each "greater" comparison.
MIRRORED: Final = _mirrors()

# The opcode alone says how the operands are read, and their types may have either signedness.
ANY_SIGNEDNESS: Final = _flags(
    """IAdd ISub IMul SNegate SDiv SRem SMod Not BitwiseAnd BitwiseOr BitwiseXor ShiftLeftLogical ShiftRightLogical
    ShiftRightArithmetic IEqual INotEqual ULessThan ULessThanEqual SLessThan SLessThanEqual UConvert SConvert
    ConvertUToF ConvertSToF"""
)

# The result's type may have either signedness too.
ANY_RESULT_SIGNEDNESS: Final = _flags(
    """IAdd ISub IMul SNegate SDiv SRem SMod Not BitwiseAnd BitwiseOr BitwiseXor ShiftLeftLogical ShiftRightLogical
    ShiftRightArithmetic SConvert ConvertFToS"""
)

# The operands must have the very type of the result.
SAME_TYPED: Final = _flags("UDiv UMod Select")
