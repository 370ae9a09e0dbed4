"""The one evaluator of pure operations, shared by the constant folder and the interpreter.

A value is the raw bits of a scalar, or a tuple of values. It sees no decorations: a caller must leave alone a
node with FPRoundingMode or SaturatedConversion, and mind the module's denormal and rounding modes.
"""

from __future__ import annotations

import math

from spirula.errors import Error
from spirula.hints import Final, TypeAlias
from spirula.ir import evaluate_floats
from spirula.ir import generated_opcodes as op
from spirula.ir.evaluate_scalars import (
    UNDEFINED,
    evaluate_scalar,
    insert_field,
    is_number,
    signed_of,
    ternary_operation,
    two_results,
)
from spirula.ir.floats import bits_of, float_of, rounded
from spirula.ir.module import Module
from spirula.ir.nodes import Node, Type

__all__ = ["UNDEFINED", "Value", "constant_of", "evaluate", "evaluate_scalar", "is_exact", "value_of"]

Value: TypeAlias = "int | tuple[Value, ...]"
MAX_ARRAY_LENGTH: Final = 1 << 26

# The most scalars that a null or replicated constant is spelled out into.
MAX_SCALARS: Final = 1 << 16

# How an operation is evaluated.
NOT_MODELLED: Final = 0
LANES: Final = 1
COMPOSITE: Final = 2
TWO_RESULTS: Final = 3
REPACKING: Final = 4
INTEGER_DOT: Final = 5
LINEAR_ALGEBRA: Final = 6

# Each row is a family, whether it is exact, and its opcodes; "A-B" is a range.
_ROWS: Final = (
    (
        LANES,
        True,
        """ConvertFToU-QuantizeToF16 SatConvertSToU SatConvertUToS SNegate-SMod VectorTimesScalar
        MatrixTimesScalar IsNan-LogicalNot IEqual-FUnordGreaterThanEqual ShiftRightLogical-BitCount FmaKHR
        GlslRoundEven-GlslFract GlslSqrt GlslFMin-GlslSClamp GlslStep GlslLdexp GlslFindILsb-GlslFindUMsb
        GlslNMin-GlslNClamp""",
    ),
    (
        LANES,
        False,
        "FRem FMod GlslRound GlslRadians-GlslLog2 GlslInverseSqrt GlslFMix GlslSmoothStep GlslFma",
    ),
    (
        COMPOSITE,
        True,
        "VectorExtractDynamic-Transpose Any All Select CopyLogical CompositeConstructReplicateEXT ExpectKHR",
    ),
    (TWO_RESULTS, True, "IAddCarry-SMulExtended GlslModfStruct GlslFrexpStruct"),
    (REPACKING, True, "Bitcast GlslPackHalf2x16 GlslPackDouble2x32 GlslUnpackHalf2x16 GlslUnpackDouble2x32"),
    (
        REPACKING,
        False,
        """GlslPackSnorm4x8-GlslPackUnorm2x16 GlslUnpackSnorm2x16 GlslUnpackUnorm2x16 GlslUnpackSnorm4x8
        GlslUnpackUnorm4x8""",
    ),
    (INTEGER_DOT, True, "SDot-SUDotAccSat"),
    (LINEAR_ALGEBRA, True, "OuterProduct"),
    (
        LINEAR_ALGEBRA,
        False,
        "VectorTimesMatrix-MatrixTimesMatrix Dot GlslDeterminant GlslMatrixInverse GlslLength-GlslRefract",
    ),
)


def _tables() -> tuple[list[int], list[bool]]:
    families, exact = [NOT_MODELLED] * op.COUNT, [False] * op.COUNT
    for family, is_row_exact, names in _ROWS:
        for name in names.split():
            first, _, last = name.partition("-")
            for opcode in range(getattr(op, first), getattr(op, last or first) + 1):
                families[opcode], exact[opcode] = family, is_row_exact
    return families, exact


_TABLES: Final = _tables()
FAMILIES: Final = _TABLES[0]
_EXACT: Final = _TABLES[1]


def is_exact(opcode: int) -> bool:
    """Whether every device gives, or may be given, the one correctly rounded result."""
    return _EXACT[opcode]


def evaluate(
    opcode: int, type: Type, operand_types: list[Type], operands: list[Value], literals: tuple[int, ...]
) -> Value | None:
    """None if the operation or a type is not modelled, or any part of the result is undefined."""
    if not is_modelled(opcode, type, operand_types):
        return None
    value = evaluate_partly(opcode, type, operand_types, operands, literals)
    return value if is_defined(value) else None


class LengthError(Error):
    """An array has no value that can be held."""


def is_modelled(opcode: int, type: Type, operand_types: list[Type]) -> bool:
    family = FAMILIES[opcode]
    if family == COMPOSITE:
        return _has_known_parts(type) and all([_has_known_parts(operand) for operand in operand_types])
    if family == NOT_MODELLED or not all([is_number(operand) for operand in operand_types]):
        return False
    return family == TWO_RESULTS or is_number(type)


def _has_known_parts(type: Type) -> bool:
    return type.element is type or type.count != 0 or type.is_pointer() or type.is_handle()


def evaluate_partly(
    opcode: int, type: Type, operand_types: list[Type], operands: list[Value], literals: tuple[int, ...]
) -> Value:
    """A modelled operation, where any scalar of the operands and of the result may be UNDEFINED."""
    family = FAMILIES[opcode]
    if family == LANES:
        if opcode == op.VectorTimesScalar or opcode == op.MatrixTimesScalar:
            opcode = op.FMul
        return _lanewise(opcode, type, operand_types, operands)
    if family == COMPOSITE:
        return composite_operation(opcode, type, operands, literals)
    if family == TWO_RESULTS:
        return _pair(opcode, type, operands)
    if family == REPACKING:
        return _repack(opcode, type, operand_types[0], scalars_of(operands[0]))
    if not all([is_defined(operand) for operand in operands]):
        return filled(type, UNDEFINED)
    if family == INTEGER_DOT:
        return _integer_dot(opcode, type, operand_types[0], operands)
    return _linear_algebra(opcode, type, operand_types, operands)


def is_defined(value: Value) -> bool:
    if isinstance(value, int):
        return value != UNDEFINED
    for part in value:
        if not is_defined(part):
            return False
    return True


def scalars_of(value: Value) -> list[int]:
    if isinstance(value, int):
        return [value]
    found: list[int] = []
    for part in value:
        if isinstance(part, int):
            found.append(part)
        else:
            found.extend(scalars_of(part))
    return found


def parts_of(value: Value) -> tuple[Value, ...]:
    assert not isinstance(value, int)
    return value


def filled(type: Type, bits: int) -> Value:
    """The value with `bits` in every scalar. Equal parts are shared, so a large array is cheap."""
    if type.op == op.TypeStruct:
        return tuple([filled(member.type, bits) for member in type.args])
    if type.count > MAX_ARRAY_LENGTH:
        raise LengthError(f"an array of {type.count:,} elements is too long to hold; the limit is {MAX_ARRAY_LENGTH:,}")
    return (filled(type.element, bits),) * type.count if type.count else bits


def _lane(value: Value, index: int) -> Value:
    """A scalar stands for every lane. An index into a cooperative matrix may turn out to be past its end."""
    return value if isinstance(value, int) else value[index] if index < len(value) else UNDEFINED


def _lanewise(opcode: int, type: Type, operand_types: list[Type], operands: list[Value]) -> Value:
    if type.count:
        lanes: list[Value] = []
        for index in range(type.count):
            parts = [_lane(operand, index) for operand in operands]
            lanes.append(_lanewise(opcode, type.element, operand_types, parts))
        return tuple(lanes)
    a, b = operands[0], operands[-1]
    assert isinstance(a, int) and isinstance(b, int)
    if len(operands) > 2:
        bits = scalars_of(tuple(operands))
        if UNDEFINED in bits:
            return UNDEFINED
        if opcode == op.BitFieldInsert:
            return insert_field(type, a, bits[1], bits[2], b)
        return ternary_operation(opcode, type, a, bits[1], b)
    if a == UNDEFINED or b == UNDEFINED:
        return despite_undefined(opcode, type, max(a, b))
    if opcode == op.GlslLdexp:
        b = max(-5000, min(signed_of(b, operand_types[1].width), 5000)) & 0xFFFFFFFF
    return evaluate_scalar(opcode, type, operand_types[0], a, b)


def despite_undefined(opcode: int, type: Type, other: int) -> int:
    """The result of a two-operand operation when one operand is `other` and the other is undefined."""
    if other == 0 and (opcode == op.LogicalAnd or opcode == op.BitwiseAnd or opcode == op.IMul):
        return 0
    if other == type.mask and (opcode == op.LogicalOr or opcode == op.BitwiseOr):
        return other
    return UNDEFINED


def composite_operation(opcode: int, type: Type, operands: list[Value], literals: tuple[int, ...]) -> Value:
    """The operations that only move parts about."""
    if opcode == op.CompositeConstruct:
        return tuple(scalars_of(tuple(operands))) if type.op == op.TypeVector else tuple(operands)
    first = operands[0]
    if opcode == op.CompositeExtract:
        for index in literals:
            first = _lane(first, index)
        return first
    if opcode == op.CompositeInsert:
        return _inserted(operands[1], literals, first)
    if opcode == op.Select:
        return _select(first, operands[1], operands[2])
    if opcode == op.VectorShuffle:
        lanes = parts_of(first) + parts_of(operands[1])
        return tuple([lanes[index] if index < len(lanes) else UNDEFINED for index in literals])
    if opcode == op.VectorExtractDynamic or opcode == op.VectorInsertDynamic:
        place = scalars_of(operands[-1])[0]
        if not 0 <= place < len(parts_of(first)):
            return filled(type, UNDEFINED)
        return _lane(first, place) if len(operands) == 2 else _inserted(first, (place,), operands[1])
    if opcode == op.Transpose:
        return tuple([tuple([_lane(column, row) for column in parts_of(first)]) for row in range(type.count)])
    if opcode == op.Any or opcode == op.All:
        deciding = 1 if opcode == op.Any else 0
        bits = scalars_of(first)
        return deciding if deciding in bits else UNDEFINED if UNDEFINED in bits else 1 - deciding
    if opcode == op.CompositeConstructReplicateEXT:
        return (first,) * type.count
    return first


def _inserted(whole: Value, path: tuple[int, ...], part: Value) -> Value:
    if not path:
        return part
    parts = list(parts_of(whole))
    if path[0] < len(parts):
        parts[path[0]] = _inserted(parts[path[0]], path[1:], part)
    return tuple(parts)


def _select(condition: Value, chosen: Value, other: Value) -> Value:
    if isinstance(condition, int):
        if condition != UNDEFINED:
            return chosen if condition else other
        if isinstance(chosen, int):
            return chosen if chosen == other else UNDEFINED
    lanes = range(len(parts_of(chosen)))
    return tuple([_select(_lane(condition, lane), _lane(chosen, lane), _lane(other, lane)) for lane in lanes])


def _shaped(type: Type, bits: list[int]) -> Value:
    return tuple(bits) if type.count else bits[0]


def _pair(opcode: int, type: Type, operands: list[Value]) -> Value:
    firsts: list[int] = []
    seconds: list[int] = []
    for a, b in zip(scalars_of(operands[0]), scalars_of(operands[-1]), strict=True):
        first, second = UNDEFINED, UNDEFINED
        if a != UNDEFINED and b != UNDEFINED:
            first, second = two_results(opcode, type.member(0), type.member(1), a, b)
        firsts.append(first)
        seconds.append(second)
    return (_shaped(type.member(0), firsts), _shaped(type.member(1), seconds))


def _regrouped(fields: list[int], old_width: int, new_width: int) -> list[int]:
    """The same bits, first field lowest, cut into fields of another width."""
    joined = undefined = 0
    for index, field in enumerate(fields):
        if field == UNDEFINED:
            undefined |= ((1 << old_width) - 1) << (index * old_width)
        else:
            joined |= field << (index * old_width)
    mask = (1 << new_width) - 1
    starts = range(0, len(fields) * old_width, new_width)
    return [UNDEFINED if (undefined >> start) & mask else (joined >> start) & mask for start in starts]


def _repack(opcode: int, type: Type, operand_type: Type, fields: list[int]) -> Value:
    if opcode == op.Bitcast or opcode == op.GlslPackDouble2x32 or opcode == op.GlslUnpackDouble2x32:
        return _shaped(type, _regrouped(fields, operand_type.width, type.width))
    if UNDEFINED in fields:
        return filled(type, UNDEFINED)
    if opcode <= op.GlslPackHalf2x16:
        width = 32 // len(fields)
        return _regrouped([_packed(opcode, float_of(field, 32), width) for field in fields], width, 32)[0]
    width = 32 // type.count
    return tuple([bits_of(_unpacked(opcode, field, width), 32) for field in _regrouped(fields, 32, width)])


def _packed(opcode: int, x: float, width: int) -> int:
    if opcode == op.GlslPackHalf2x16:
        return bits_of(x, 16)
    if math.isnan(x):
        return UNDEFINED
    mask = (1 << width) - 1
    if opcode == op.GlslPackSnorm4x8 or opcode == op.GlslPackSnorm2x16:
        return round(rounded(min(max(x, -1.0), 1.0) * (mask >> 1), 32)) & mask
    return round(rounded(min(max(x, 0.0), 1.0) * mask, 32))


def _unpacked(opcode: int, field: int, width: int) -> float:
    if opcode == op.GlslUnpackHalf2x16:
        return float_of(field, 16)
    mask = (1 << width) - 1
    if opcode == op.GlslUnpackSnorm4x8 or opcode == op.GlslUnpackSnorm2x16:
        return max(signed_of(field, width) / (mask >> 1), -1.0)
    return field / mask


def _integer_dot(opcode: int, type: Type, operand_type: Type, operands: list[Value]) -> int:
    left, right, width = scalars_of(operands[0]), scalars_of(operands[1]), operand_type.width
    if not operand_type.count:
        left, right, width = _regrouped(left, 32, 8), _regrouped(right, 32, 8), 8
    is_signed = opcode != op.UDot and opcode != op.UDotAccSat
    is_right_signed = opcode == op.SDot or opcode == op.SDotAccSat
    total = 0
    for a, b in zip(left, right, strict=True):
        total += (signed_of(a, width) if is_signed else a) * (signed_of(b, width) if is_right_signed else b)
    if len(operands) == 3:
        lowest = -(1 << (type.width - 1)) if is_signed else 0
        if not 0 <= total - lowest <= type.mask:
            return UNDEFINED
        start = scalars_of(operands[2])[0]
        total += signed_of(start, type.width) if is_signed else start
        total = min(max(total, lowest), lowest + type.mask)
    return total & type.mask


def _columns(type: Type, value: Value) -> list[list[float]]:
    columns = parts_of(value) if type.op == op.TypeMatrix else (value,)
    return [[float_of(bits, type.width) for bits in scalars_of(column)] for column in columns]


def _linear_algebra(opcode: int, type: Type, operand_types: list[Type], operands: list[Value]) -> Value:
    width = type.width
    matrices = [_columns(operand_types[index], operand) for index, operand in enumerate(operands)]
    left, right = matrices[0], matrices[-1]
    if opcode == op.GlslDeterminant:
        result = [[evaluate_floats.determinant(left, width)]]
    elif opcode == op.GlslMatrixInverse:
        result = evaluate_floats.inverse(left, width)
    elif opcode >= op.GlslLength:
        result = [evaluate_floats.geometric(opcode, [matrix[0] for matrix in matrices], width)]
    elif opcode == op.Dot or opcode == op.VectorTimesMatrix:
        result = [[evaluate_floats.dot(left[0], column, width) for column in right]]
    elif opcode == op.OuterProduct:
        result = evaluate_floats.product(left, evaluate_floats.transposed(right), width)
    else:
        result = evaluate_floats.product(left, right, width)
    if type.op == op.TypeMatrix:
        return tuple([tuple([bits_of(x, width) for x in column]) for column in result])
    return _shaped(type, [bits_of(x, width) for x in result[0]])


def _scalar_count(type: Type) -> int:
    """More than MAX_SCALARS if the type holds anything but numbers."""
    if type.op == op.TypeStruct:
        total = 0
        for member in type.args:
            total += _scalar_count(member.type)
            if total > MAX_SCALARS:
                break
        return total
    if type.count:
        return type.count * _scalar_count(type.element)
    return 1 if type.width else MAX_SCALARS + 1


def value_of(constant: Node) -> Value | None:
    """None if the node is not known now, or is not made of numbers alone."""
    opcode, type = constant.op, constant.type
    if opcode == op.Constant:
        return constant.bits
    if opcode == op.ConstantNull:
        return filled(type, 0) if _scalar_count(type) <= MAX_SCALARS else None
    if (opcode != op.ConstantComposite and opcode != op.ConstantCompositeReplicateEXT) or not type.count:
        return None
    parts: list[Value] = []
    for argument in constant.args:
        part = value_of(argument)
        if part is None:
            return None
        parts.append(part)
    if opcode == op.ConstantComposite:
        return tuple(parts)
    return tuple(parts) * type.count if _scalar_count(type) <= MAX_SCALARS else None


def constant_of(module: Module, type: Type, value: Value) -> Node:
    if isinstance(value, int):
        return module.constant(type, value)
    parts = [constant_of(module, type.member(index), part) for index, part in enumerate(value)]
    return module.composite(type, parts)
