"""Gluon's numeric primitives as IR, with the same checks as in the bytecode."""

from collections.abc import Callable

from spirula.gluon.native import Unlowerable, shapes
from spirula.gluon.native.code import Array, Code, Data, Outcome, Value
from spirula.gluon.runtime import library
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import Decoration
from spirula.ir.nodes import Node, Type

_SIGNS = {"add": "+", "sub": "-", "mul": "*", "div": "/"}
_WRAPPING = {"+": op.IAdd, "-": op.ISub, "*": op.IMul, "/": op.UDiv, "rem": op.UMod}
_BITWISE = {"bitand": op.BitwiseAnd, "bitor": op.BitwiseOr, "bitxor": op.BitwiseXor}
_SHIFTS = {"shl": op.ShiftLeftLogical, "arithmetic_shr": op.ShiftRightArithmetic, "logical_shr": op.ShiftRightLogical}
_EXACT = {
    "+": op.FAdd,
    "-": op.FSub,
    "*": op.FMul,
    "/": op.FDiv,
    "sqrt": op.GlslSqrt,
    "abs": op.GlslFAbs,
    "floor": op.GlslFloor,
    "ceil": op.GlslCeil,
    "trunc": op.GlslTrunc,
}
# Each has the name of the C library's function. Vulkan has them only for 32 bits.
TRANSCENDENTAL = {
    "sin": (op.GlslSin, "sin"),
    "cos": (op.GlslCos, "cos"),
    "tan": (op.GlslTan, "tan"),
    "acos": (op.GlslAcos, "acos"),
    "atan": (op.GlslAtan, "atan"),
    "atan2": (op.GlslAtan2, "atan2"),
    "sinh": (op.GlslSinh, "sinh"),
    "cosh": (op.GlslCosh, "cosh"),
    "tanh": (op.GlslTanh, "tanh"),
    "exp": (op.GlslExp, "exp"),
    "exp2": (op.GlslExp2, "exp2"),
    "ln": (op.GlslLog, "log"),
    "log2": (op.GlslLog2, "log2"),
    "powf": (op.GlslPow, "pow"),
}
# For integers with a sign, without one, and for floats.
_COMPARISONS = {
    "less": (op.SLessThan, op.ULessThan, op.FOrdLessThan),
    "less_equal": (op.SLessThanEqual, op.ULessThanEqual, op.FOrdLessThanEqual),
    "equal": (op.IEqual, op.IEqual, op.FOrdEqual),
}
# The kind of the operand, the instruction if a change of width is not all, and the kind of the result.
_CONVERSIONS = {
    "floats.from_int": ("int", op.ConvertSToF, "float"),
    "floats.is_nan": ("float", op.IsNan, "bool"),
    "intrinsic.to_bits": ("float", op.Bitcast, "int"),
    "intrinsic.from_bits": ("int", op.Bitcast, "float"),
    "intrinsic.truncate": ("float", op.ConvertFToS, "int"),
    "gpu.f32": ("float", None, "f32"),
    "gpu.to_float": ("f32", None, "float"),
    "gpu.u32": ("int", None, "u32"),
    "gpu.i32_to_int": ("i32", None, "int"),
    "gpu.u32_to_int": ("u32", None, "int"),
    "gpu.i32_to_u32": ("i32", None, "u32"),
    "gpu.u32_to_i32": ("u32", None, "i32"),
    "gpu.i32_to_f32": ("i32", op.ConvertSToF, "f32"),
    "gpu.u32_to_f32": ("u32", op.ConvertUToF, "f32"),
    "gpu.truncate": ("f32", op.ConvertFToS, "i32"),
}
_GROUPS = {"Int": "int", "ints.": "int", "Byte": "byte", "Float": "float", "floats.": "float"}


class Missing(Exception):
    """The primitive has no instructions of its own."""


def operate(code: Code, name: str, operands: list[Value], has_libm: bool) -> Outcome:
    if name in _COMPARISONS:
        return compare(code, name, *operands)
    if name in _CONVERSIONS:
        source, opcode, target = _CONVERSIONS[name]
        if name.startswith("gpu.") and isinstance(operands[0], (int, float)):
            # A literal must not make a 32-bit kernel need 64-bit numbers.
            return code.scalar(library.find(name)(operands[0]), target)
        value = code.scalar(operands[0], source)
        return code.scalar(value, target) if opcode is None else code.add(opcode, code.types[target], value)
    if name in _OTHERS:
        return _OTHERS[name](code, *operands)
    if name.startswith("gpu."):
        kind, _, action = name[4:].partition("_")
    else:
        prefix = next((prefix for prefix in _GROUPS if name.startswith(prefix)), "")
        kind, action = _GROUPS.get(prefix, ""), name[len(prefix) :]
    action = _SIGNS.get(action, action)
    if kind in ("float", "f32") and (action in _EXACT or (action in TRANSCENDENTAL and (has_libm or kind == "f32"))):
        opcode = _EXACT.get(action) or TRANSCENDENTAL[action][0]
        numbers = [code.scalar(operand, kind) for operand in operands]
        result = code.add(opcode, code.types[kind], *(map(code.for_division, numbers) if action == "/" else numbers))
        if action in _SIGNS.values():
            result.decorate(Decoration.NoContraction)
        return result
    if kind in ("int", "byte", "i32", "u32") and len(operands) == 2 and not isinstance(operands[0], bytes):
        left, right = (code.scalar(operand, kind.replace("byte", "int")) for operand in operands)
        return _integer(code, kind, action, left, right)
    raise Missing


def compare(code: Code, name: str, left: Value, right: Value) -> Node:
    kind = shapes.join(code.shape(left), code.shape(right))
    kind = "text" if isinstance(kind, bytes) else kind
    if not isinstance(kind, str) or (kind == "text" and name != "equal"):
        raise Unlowerable("work on strings")
    opcode = _COMPARISONS[name][2 if kind in ("float", "f32") else kind == "u32"]
    return code.test(opcode, code.scalar(left, kind), right)


def _integer(code: Code, kind: str, action: str, left: Node, right: Node) -> Node:
    if action in _BITWISE:
        return code.binary(_BITWISE[action], left, right)
    if action in _SHIFTS:
        return code.binary(_SHIFTS[action], left, code.binary(op.BitwiseAnd, right, left.type.width - 1))
    if action in ("wrapping_add", "wrapping_sub", "wrapping_mul"):
        return code.binary(_WRAPPING[_SIGNS[action[-3:]]], left, right)
    if action not in _WRAPPING and action != "rem_euclid":
        raise Missing
    if action in ("/", "rem", "rem_euclid"):
        by_zero = "overflow" if action == "/" or kind != "int" else action
        code.fail_if(code.test(op.IEqual, right, 0), by_zero, left if by_zero == action else 0)
        return code.binary(_WRAPPING[action], left, right) if kind == "u32" else _divide(code, action, left, right)
    result = code.binary(_WRAPPING[action], left, right)
    if kind == "byte":
        code.fail_if(code.test(op.UGreaterThan, result, 255), "overflow")
    elif kind != "u32":
        code.fail_if(_overflowed(code, action, left, right, result), "overflow")
    return result


def _overflowed(code: Code, action: str, left: Node, right: Node, result: Node) -> Node:
    if action == "*":
        halves = code.add(op.SMulExtended, Type(op.TypeStruct, [left.type, left.type]), left, right)
        high = code.add(op.CompositeExtract, left.type, halves)
        high.literals = (1,)
        return code.test(op.INotEqual, high, code.binary(op.ShiftRightArithmetic, result, left.type.width - 1))
    # The result must lie on the side of `left` that the sign of `right` points to.
    moved = code.test(op.SLessThan if action == "+" else op.SGreaterThan, result, left)
    return code.test(op.LogicalNotEqual, moved, code.test(op.SLessThan, right, 0))


def _divide(code: Code, action: str, left: Node, right: Node) -> Node:
    """Vulkan leaves the remainder of negative numbers undefined, so it comes from the quotient."""
    kind = code.kinds[left.type]
    by_minus_one = code.test(op.IEqual, right, -1)
    if action == "/":
        is_lowest = code.test(op.IEqual, left, -(1 << left.type.width - 1))
        code.fail_if(code.binary(op.LogicalAnd, by_minus_one, is_lowest), "overflow")
        return code.binary(op.SDiv, left, right)
    divisor = code.select(by_minus_one, 1, right, kind)
    remainder = code.binary(op.ISub, left, code.binary(op.IMul, code.binary(op.SDiv, left, divisor), divisor))
    if action == "rem":
        return remainder
    lower, higher = (code.binary(opcode, remainder, divisor) for opcode in (op.ISub, op.IAdd))
    shifted = code.select(code.test(op.SLessThan, divisor, 0), lower, higher, kind)
    return code.select(code.test(op.SLessThan, remainder, 0), shifted, remainder, kind)


def _three_way(code: Code, left: Value, right: Value) -> Value:
    unless_less = code.select(compare(code, "equal", left, right), 1, 2, "u32")
    return Data({"LT": [], "EQ": [], "GT": []}, code.select(compare(code, "less", left, right), 0, unless_less, "u32"))


def _narrow(code: Code, value: Value) -> Outcome:
    if isinstance(value, int):
        return code.scalar(value, "i32") if -(1 << 31) <= value < 1 << 31 else code.fail("overflow")
    narrow = code.scalar(value, "i32")
    code.fail_if(code.test(op.INotEqual, code.scalar(value, "int"), narrow), "overflow")
    return narrow


def _array(value: Value) -> Array:
    if not isinstance(value, Array):
        raise Unlowerable("work on strings")
    return value


def _index(code: Code, array: Value, index: Value) -> Outcome:
    at = code.scalar(index, "int")
    if _array(array).element is None:
        return code.fail("index", at)
    code.fail_if(code.test(op.UGreaterThanEqual, at, _array(array).length), "index", at)
    return code.element(_array(array), at)


def _slice(code: Code, whole: Value, start: Value, end: Value) -> Value:
    array, first, last = _array(whole), code.scalar(start, "int"), code.scalar(end, "int")
    # The message needs all three numbers, so the bytecode writes it.
    code.fail_if(code.test(op.UGreaterThan, first, last), "retry")
    code.fail_if(code.test(op.UGreaterThan, last, array.length), "retry")
    skipped = code.binary(op.IMul, first, len(shapes.kinds(array.element)))
    return Array(code.binary(op.IAdd, array.offset, skipped), code.binary(op.ISub, last, first), array.element)


def _append(code: Code, left: Value, right: Value) -> Value:
    first, second = _array(left), _array(right)
    result = code.new_array(
        code.binary(op.IAdd, first.length, second.length), shapes.join(first.element, second.element)
    )
    code.copy_into(result, 0, first)
    code.copy_into(result, first.length, second)
    return result


def _error(code: Code, message: Value) -> Outcome:
    return code.fail("error", message=message) if isinstance(message, bytes) else code.fail("retry")


_OTHERS: dict[str, Callable[..., Outcome]] = {
    "not": lambda code, value: code.add(op.LogicalNot, code.module.boolean, code.scalar(value, "bool")),
    "compare": _three_way,
    "length": lambda _, array: _array(array).length,
    "concat": _append,
    "arrays.index": _index,
    "arrays.slice": _slice,
    "base.error": _error,
    "gpu.i32": _narrow,
    "intrinsic.retry": lambda code, _: code.fail("retry"),
}
