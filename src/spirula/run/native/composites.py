"""The pure operations that work on several scalars at once."""

from __future__ import annotations

import operator
from functools import reduce

from spirula.ir import generated_opcodes as op
from spirula.ir.evaluate import COMPOSITE, FAMILIES, INTEGER_DOT, LINEAR_ALGEBRA, REPACKING, TWO_RESULTS
from spirula.ir.nodes import Node, Type
from spirula.run.native.arithmetic import CONVERSIONS, OPERATIONS, convert_float
from spirula.run.native.code import WIDTHS, Lanes
from spirula.run.native.values import Held, lanewise, leaf, leaves, llvm_type, parts, refusal, shaped
from spirula.run.operations import has_own_rounding

Matrix = list[list[Lanes]]


def pure_operation(node: Node, type: Type, operands: list[Held]) -> Held:
    opcode, family = node.op, FAMILIES[node.op]
    if opcode in OPERATIONS:
        return lanewise(OPERATIONS[opcode], *operands)
    if opcode in CONVERSIONS:
        if node.decorations and has_own_rounding(node):
            raise refusal(node, "a conversion with its own rounding mode")
        return lanewise(lambda one: CONVERSIONS[opcode](one, llvm_type(type)), operands[0])
    if family == COMPOSITE or opcode == op.FreezeKHR:
        return _rearranged(node, type, operands)
    if family == TWO_RESULTS:
        lanes = zip(leaves(operands[0]), leaves(operands[-1]), strict=True)
        pairs = [_two_results(opcode, a, b, llvm_type(type.member(1))) for a, b in lanes]
        return tuple(shaped(type.member(0), list(side)) for side in zip(*pairs, strict=True))
    if family == REPACKING:
        return shaped(type, _repacked(opcode, type, leaves(operands[0])))
    if family == INTEGER_DOT:
        return _integer_dot(opcode, llvm_type(type), operands)
    if family == LINEAR_ALGEBRA:
        columns = _linear_algebra(opcode, [_columns(operand) for operand in operands])
        return tuple(map(tuple, columns)) if type.op == op.TypeMatrix else shaped(type, columns[0])
    raise refusal(node)


def picked(choices: tuple[Held, ...], index: Lanes) -> Held:
    if index.bits is not None:
        return choices[index.bits % len(choices)]
    result = choices[0]
    for number, choice in enumerate(choices[1:], 1):
        result = lanewise(Lanes.select, index.equals(number), choice, result)
    return result


def _inserted(whole: Held, path: tuple[int, ...], part: Held) -> Held:
    if not path:
        return part
    old, index = parts(whole), path[0]
    return (*old[:index], _inserted(old[index], path[1:], part), *old[index + 1 :])


def _rearranged(node: Node, type: Type, operands: list[Held]) -> Held:
    first = operands[0]
    match node.op:
        case op.CompositeConstruct:
            return tuple(leaves(tuple(operands)) if type.op == op.TypeVector else operands)
        case op.CompositeConstructReplicateEXT:
            return (first,) * type.count
        case op.CompositeExtract:
            return reduce(lambda whole, index: parts(whole)[index], node.literals, first)
        case op.CompositeInsert:
            return _inserted(operands[1], node.literals, first)
        case op.VectorShuffle:
            lanes = parts(first) + parts(operands[1])
            return tuple(lanes[index % len(lanes)] for index in node.literals)
        case op.VectorExtractDynamic:
            return picked(parts(first), leaf(operands[1]))
        case op.VectorInsertDynamic:
            new, index = leaf(operands[1]), leaf(operands[2])
            return tuple(index.equals(number).select(new, old) for number, old in enumerate(leaves(first)))
        case op.Transpose:
            return tuple(map(tuple, _transposed(_columns(first))))
        case op.Any | op.All:
            return reduce(operator.or_ if node.op == op.Any else operator.and_, leaves(first))
    return first


def _two_results(opcode: int, a: Lanes, b: Lanes, second_type: str) -> tuple[Lanes, Lanes]:
    if opcode == op.IAddCarry:
        return a + b, (a + b < a).cast("zext", a.type)
    if opcode == op.ISubBorrow:
        return a - b, (a < b).cast("zext", a.type)
    if opcode == op.GlslModfStruct:
        whole = a.call("trunc")
        return whole.equals(a).select(a.like(0.0), a - whole).call("copysign", a), whole
    if opcode == op.GlslFrexpStruct:
        wide = a.cast("fpext", "double")
        is_tiny = wide.call("fabs") < 2.0**-1000
        bits = is_tiny.select(wide * 2.0**100, wide).as_integer()
        exponent = (bits >> 52 & 0x7FF) - is_tiny.select(bits.like(1122), 1022)
        fraction = convert_float((bits & ~(0x7FF << 52) | 1022 << 52).cast("bitcast", "double"), a.type)
        is_zero = a.equals(0.0)
        return is_zero.select(a, fraction), is_zero.select(bits.like(0), exponent).resized(second_type)
    is_signed = opcode == op.SMulExtended
    if a.width < 64:
        wide = a.resized(f"i{2 * a.width}", is_signed) * b.resized(f"i{2 * a.width}", is_signed)
        return a * b, (wide >> a.width).resized(a.type)
    (a_low, a_high), (b_low, b_high) = ((one & 0xFFFFFFFF, one >> 32) for one in (a, b))
    middle = a_high * b_low + (a_low * b_low >> 32)
    high = a_high * b_high + (middle >> 32) + (a_low * b_high + (middle & 0xFFFFFFFF) >> 32)
    return a * b, high - (a >> 63) * b - (b >> 63) * a if is_signed else high


def regrouped(fields: list[Lanes], type: str) -> list[Lanes]:
    """The same bits, first field lowest, as values of another type."""
    old, new = fields[0].width, WIDTHS[type]
    if old == new:
        return [field.cast("bitcast", type) for field in fields]
    integers, word = [field.as_integer() for field in fields], f"i{new}"
    if old > new:
        integers = [(field >> shift).resized(word) for field in integers for shift in range(0, old, new)]
    else:
        shifted = [field.resized(word) << index * old % new for index, field in enumerate(integers)]
        integers = [reduce(operator.or_, shifted[at : at + new // old]) for at in range(0, len(fields), new // old)]
    return [integer.cast("bitcast", type) for integer in integers]


def _repacked(opcode: int, type: Type, fields: list[Lanes]) -> list[Lanes]:
    if opcode in (op.Bitcast, op.GlslPackDouble2x32, op.GlslUnpackDouble2x32):
        return regrouped(fields, llvm_type(type))
    if opcode == op.GlslPackHalf2x16:
        return regrouped([field.cast("fptrunc", "half") for field in fields], "i32")
    if opcode == op.GlslUnpackHalf2x16:
        return [field.cast("fpext", "float") for field in regrouped(fields, "half")]
    is_signed = opcode in (op.GlslPackSnorm4x8, op.GlslPackSnorm2x16, op.GlslUnpackSnorm4x8, op.GlslUnpackSnorm2x16)
    width = 32 // (type.count or len(fields))
    scale, least = (1 << width - is_signed) - 1, -float(is_signed)
    if type.count:
        numbers = [field.cast("sitofp" if is_signed else "uitofp", "float") for field in regrouped(fields, f"i{width}")]
        return [(number / scale).call("maxnum", least) for number in numbers]
    scaled = [(field.call("maxnum", least).call("minnum", 1.0) * scale).call("roundeven") for field in fields]
    return regrouped([number.cast("fptosi", "i32").frozen().resized(f"i{width}") for number in scaled], "i32")


def _integer_dot(opcode: int, type: str, operands: list[Held]) -> Lanes:
    signs = (opcode not in (op.UDot, op.UDotAccSat), opcode in (op.SDot, op.SDotAccSat))
    sides = [regrouped([side], "i8") if isinstance(side, Lanes) else leaves(side) for side in operands[:2]]
    total = _dot(*[[one.resized(type, sign) for one in side] for side, sign in zip(sides, signs, strict=True)])
    return total.call("sadd.sat" if signs[0] else "uadd.sat", leaf(operands[2])) if operands[2:] else total


def _columns(value: Held) -> Matrix:
    is_matrix = isinstance(value, tuple) and isinstance(value[0], tuple)
    return [leaves(column) for column in parts(value)] if is_matrix else [leaves(value)]


def _transposed(columns: Matrix) -> Matrix:
    return [list(row) for row in zip(*columns, strict=True)]


def _dot(x: list[Lanes], y: list[Lanes]) -> Lanes:
    return reduce(Lanes.__add__, map(Lanes.__mul__, x, y))


def _length(x: list[Lanes]) -> Lanes:
    return x[0].call("fabs") if len(x) == 1 else _dot(x, x).call("sqrt")


def _cofactor(columns: Matrix, column: int, row: int) -> Lanes:
    minor = _determinant([other[:row] + other[row + 1 :] for other in columns[:column] + columns[column + 1 :]])
    return -minor if (column + row) % 2 else minor


def _determinant(columns: Matrix) -> Lanes:
    rows = range(len(columns))
    return _dot(columns[0], [_cofactor(columns, 0, row) for row in rows]) if columns[1:] else columns[0][0]


def _linear_algebra(opcode: int, operands: list[Matrix]) -> Matrix:
    """The steps are the evaluator's, so the results are too."""
    left, right = operands[0], operands[-1]
    match opcode:
        case op.Dot | op.VectorTimesMatrix:
            return [[_dot(left[0], column) for column in right]]
        case op.OuterProduct:
            return [[x * y for x in left[0]] for y in right[0]]
        case op.MatrixTimesVector | op.MatrixTimesMatrix:
            return [[_dot(row, column) for row in _transposed(left)] for column in right]
        case op.GlslDeterminant:
            return [[_determinant(left)]]
        case op.GlslMatrixInverse:
            scale, size = _determinant(left), range(len(left))
            return [[_cofactor(left, row, column) / scale for row in size] for column in size]
    return [_geometric(opcode, left[0], operands[1 % len(operands)][0], right[0])]


def _geometric(opcode: int, x: list[Lanes], y: list[Lanes], last: list[Lanes]) -> list[Lanes]:
    pairs = list(zip(x, y, strict=True))
    match opcode:
        case op.GlslLength:
            return [_length(x)]
        case op.GlslDistance:
            return [_length([a - b for a, b in pairs])]
        case op.GlslNormalize:
            return [a / _length(x) for a in x]
        case op.GlslCross:
            return [x[lane - 2] * y[lane - 1] - y[lane - 2] * x[lane - 1] for lane in range(3)]
        case op.GlslFaceForward:
            return [(_dot(last, y) < 0.0).select(a, -a) for a in x]
        case op.GlslReflect:
            return [a - _dot(y, x) * 2.0 * b for a, b in pairs]
    cosine, ratio = _dot(y, x), convert_float(last[0], x[0].type)
    square = 1.0 - ratio * ratio * (1.0 - cosine * cosine)
    scale = ratio * cosine + square.call("sqrt")
    return [(square < 0.0).select(a.like(0.0), ratio * a - scale * b) for a, b in pairs]
