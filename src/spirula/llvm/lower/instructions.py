"""The instructions that only compute: arithmetic, comparisons, casts, vectors and addresses."""

from __future__ import annotations

import operator
from collections.abc import Callable

from spirula import llvm
from spirula.errors import Error
from spirula.ir import generated_opcodes as op
from spirula.llvm.lower.builtins import conversions, floats, vectors
from spirula.llvm.lower.integers import resize
from spirula.llvm.lower.shapes import Scalars, Shapes, pointer_from, step
from spirula.qptr import operations as q
from spirula.qptr.terms import Term

Evaluate = Callable[[llvm.Value], Scalars]
Binary = Callable[[Term, Term], Term]

BINARY: dict[str, Binary] = {
    **dict.fromkeys(("add", "fadd"), operator.add),
    **dict.fromkeys(("sub", "fsub"), operator.sub),
    **dict.fromkeys(("mul", "fmul"), operator.mul),
    **dict.fromkeys(("udiv", "sdiv", "fdiv"), operator.truediv),
    **dict.fromkeys(("urem", "srem"), operator.mod),
    **dict.fromkeys(("lshr", "ashr"), operator.rshift),
    "shl": operator.lshift,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "frem": floats.fmod,
}
_SIGNED = ("sdiv", "srem", "ashr")
_COMPARISONS: dict[str, Binary] = {
    "eq": Term.equals,
    "ne": Term.differs,
    "lt": Term.below,
    "le": Term.at_most,
    "gt": Term.above,
    "ge": Term.at_least,
}
# Each unordered comparison's opcode follows its ordered one's.
_ORDERED = {
    "eq": op.FOrdEqual,
    "ne": op.FOrdNotEqual,
    "lt": op.FOrdLessThan,
    "le": op.FOrdLessThanEqual,
    "gt": op.FOrdGreaterThan,
    "ge": op.FOrdGreaterThanEqual,
}


def compute(instruction: llvm.Instruction, evaluate: Evaluate, shapes: Shapes) -> Scalars:
    if isinstance(instruction, llvm.BinaryOperation):
        shapes.emitter.may_contract = "contract" in instruction.flags or "fast" in instruction.flags
        pairs = zip(evaluate(instruction.left), evaluate(instruction.right), strict=True)
        result = [_binary(instruction.opcode, left, right) for left, right in pairs]
        shapes.emitter.may_contract = False
        return result
    if isinstance(instruction, llvm.GetElementPtr):
        return [_address(instruction, evaluate, shapes, lane) for lane in range(len(shapes.leaves(instruction.type)))]
    if isinstance(instruction, llvm.Cast):
        return _cast(instruction, evaluate(instruction.value), shapes)
    if isinstance(instruction, llvm.Comparison):
        compare = _compare_floats if isinstance(instruction, llvm.FCmp) else _compare
        pairs = zip(evaluate(instruction.left), evaluate(instruction.right), strict=True)
        return [compare(instruction.predicate, left, right) for left, right in pairs]
    if isinstance(instruction, llvm.Select):
        tests, chosen = evaluate(instruction.condition), evaluate(instruction.if_true)
        others = evaluate(instruction.if_false)
        return [other.where(tests[lane % len(tests)], chosen[lane]) for lane, other in enumerate(others)]
    if isinstance(instruction, llvm.UnaryOperation):
        value = evaluate(instruction.value)
        return [-lane for lane in value] if isinstance(instruction, llvm.FNeg) else value
    return _rearrange(instruction, evaluate, shapes)


def _rearrange(instruction: llvm.Instruction, evaluate: Evaluate, shapes: Shapes) -> Scalars:
    if isinstance(instruction, llvm.ExtractElement):
        return [vectors.pick(evaluate(instruction.vector), evaluate(instruction.index)[0])]
    if isinstance(instruction, llvm.InsertElement):
        index, element = resize(evaluate(instruction.index)[0], 32), evaluate(instruction.element)[0]
        return [old.where(index.equals(lane), element) for lane, old in enumerate(evaluate(instruction.vector))]
    if isinstance(instruction, llvm.ShuffleVector):
        lanes = evaluate(instruction.left) + evaluate(instruction.right)
        return [vectors.pick(lanes, index) for index in evaluate(instruction.mask)]
    if isinstance(instruction, llvm.ExtractValue):
        return evaluate(instruction.aggregate)[shapes.span(instruction.aggregate.type, instruction.indices)]
    if isinstance(instruction, llvm.InsertValue):
        value = list(evaluate(instruction.aggregate))
        value[shapes.span(instruction.type, instruction.indices)] = evaluate(instruction.element)
        return value
    if isinstance(instruction, llvm.VAArg):
        raise Error("functions with a variable number of arguments are not supported")
    raise Error(f"the instruction '{instruction.opcode}' is not supported")


def _binary(name: str, left: Term, right: Term) -> Term:
    if name in _SIGNED:
        left, right = left.signed(), right.signed()
    if left.width == 1 and name not in ("and", "or", "xor"):
        return resize(_binary(name, resize(left, 32), resize(right, 32)), 1)
    return BINARY[name](left, right).signed(False)


def _is_extended(value: Term) -> bool:
    return value.width == 64 and value.node.op in (op.UConvert, op.SConvert, op.Constant)


def _high_word(value: Term) -> Term:
    if value.node.op == op.SConvert:
        return value.resized(32).signed() >> 31
    return value.emitter.uint(max(value.node.bits, 0) >> 32)


def _compare(predicate: str, left: Term, right: Term) -> Term:
    is_signed, compare = predicate[0] == "s", _COMPARISONS[predicate[-2:]]
    if q.is_pointer(left.node):
        left, right, is_signed = q.compare(left, right), left.emitter.uint(0), True
    elif left.width == 1:
        left, right = resize(left.signed(is_signed), 32), resize(right.signed(is_signed), 32)
    elif _is_extended(left) and _is_extended(right):
        # Work-item ids are words, which LLVM does not know. Comparing them as such spares most kernels Int64.
        highs = _high_word(left).signed(is_signed), _high_word(right)
        by_lows = compare(left.resized(32), right.resized(32))
        return by_lows.where(highs[0].differs(highs[1]), compare(*highs)).signed(False)
    return compare(left.signed(is_signed), right).signed(False)


def _compare_floats(predicate: str, left: Term, right: Term) -> Term:
    if predicate in ("true", "false"):
        return left.emitter.constant(left.emitter.module.boolean, predicate == "true")
    if predicate in ("ord", "uno"):
        is_unordered = left.is_nan() | right.is_nan()
        return is_unordered if predicate == "uno" else ~is_unordered
    return left.test(_ORDERED[predicate[1:]] + (predicate[0] == "u"), right)


def _cast(cast: llvm.Cast, value: Scalars, shapes: Shapes) -> Scalars:
    name = cast.opcode
    if name in ("bitcast", "addrspacecast"):
        return shapes.reinterpret(value, cast.type)
    if name == "inttoptr":
        return [pointer_from(resize(lane, shapes.layout.pointer().bits)) for lane in value]
    if name in ("ptrtoint", "ptrtoaddr"):
        value = [shapes.address(lane) for lane in value]
    like = shapes.zero(cast.type)[0]
    is_signed = name in ("sext", "sitofp", "fptosi")
    return [conversions.convert(lane.signed(is_signed), like.signed(is_signed)).signed(False) for lane in value]


def _address(address: llvm.GetElementPtr, evaluate: Evaluate, shapes: Shapes, lane: int) -> Term:
    bases = evaluate(address.pointer)
    pointer = bases[lane % len(bases)]
    distance, terms = shapes.layout.offset_terms(address)
    for index, stride in terms:
        indices = evaluate(index)
        pointer = step(pointer, indices[lane % len(indices)], stride)
    return q.offset(pointer, distance)
