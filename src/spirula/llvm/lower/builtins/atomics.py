"""Atomic operations, as LLVM's instructions and as OpenCL's functions of both generations."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from spirula import llvm
from spirula.errors import Error
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import MemorySemantics, Scope
from spirula.ir.nodes import Type
from spirula.llvm.lower.builtins.calls import Call
from spirula.llvm.lower.builtins.work_items import ordering
from spirula.llvm.lower.context import Context
from spirula.llvm.lower.shapes import Scalars
from spirula.qptr import operations as q
from spirula.qptr.terms import Term

_OPCODES = {
    "xchg": op.AtomicExchange,
    "add": op.AtomicIAdd,
    "sub": op.AtomicISub,
    "and": op.AtomicAnd,
    "or": op.AtomicOr,
    "xor": op.AtomicXor,
    "max": op.AtomicSMax,
    "min": op.AtomicSMin,
    "umax": op.AtomicUMax,
    "umin": op.AtomicUMin,
}
# These have no instruction that every device has, so they compare and exchange until they get through.
_RETRIED: dict[str, Callable[[Term, Term], Term]] = {
    "nand": lambda old, value: ~(old & value),
    "fadd": lambda old, value: old + value,
    "fsub": lambda old, value: old - value,
    "fmax": lambda old, value: old.maximum(value),
    "fmin": lambda old, value: old.minimum(value),
    "uinc_wrap": lambda old, value: (old + 1).where(old.at_least(value), 0),
    "udec_wrap": lambda old, value: (old - 1).where(old.equals(0) | old.above(value), value),
    "usub_cond": lambda old, value: old.where(old.at_least(value), old - value),
    "usub_sat": lambda old, value: old - old.minimum(value),
}


class Cell:
    """Memory that is accessed atomically. It holds an integer, whatever the program takes its bits for."""

    def __init__(self, context: Context, pointer: Term, is_ordered: bool) -> None:
        self.context, self.pointer, self.is_ordered = context, pointer, is_ordered

    def _emit(self, opcode: int, type: Type, orders: list[int], values: list[Term]) -> Term:
        context, module = self.context, self.context.module
        if type.width not in (32, 64):
            raise Error("atomic operations are supported on numbers of 32 and 64 bits only")
        semantics = [ordering(context, order=order).node if self.is_ordered else module.uint(0) for order in orders]
        operands = [self.pointer.node, module.uint(Scope.Device), *semantics, *[one.bits().node for one in values]]
        if opcode == op.AtomicStore:
            return context.emitter.emit(opcode, module.void, operands)
        return context.emitter.emit(opcode, module.integer(type.width), operands).viewed_as(type)

    def load(self, type: Type) -> Term:
        return self._emit(op.AtomicLoad, type, [MemorySemantics.Acquire], [])

    def store(self, value: Term) -> None:
        self._emit(op.AtomicStore, value.type, [MemorySemantics.Release], [value])

    def compare_exchange(self, expected: Term, replacement: Term) -> Scalars:
        """The old value, and whether it was replaced."""
        orders = [MemorySemantics.AcquireRelease, MemorySemantics.Acquire]
        old = self._emit(op.AtomicCompareExchange, expected.type, orders, [replacement, expected])
        return [old, old.bits().equals(expected.bits())]

    def update(self, operation: str, value: Term) -> Term:
        """The old value. The operation has LLVM's name."""
        if operation in _OPCODES:
            return self._emit(_OPCODES[operation], value.type, [MemorySemantics.AcquireRelease], [value])
        if operation not in _RETRIED:
            raise Error(f"the atomic operation '{operation}' is not supported")
        emitter = self.context.emitter
        return emitter.repeat(
            [self.load(value.type), Term(emitter, emitter.module.false)],
            lambda state: ~state[1],
            lambda state: self.compare_exchange(state[0], _RETRIED[operation](state[0], value)),
        )[0]


def access(context: Context, pointer: Term, type: llvm.Type, stored: Scalars | None, is_ordered: bool) -> Scalars:
    cell = Cell(context, pointer, is_ordered)
    if stored is None:
        return [cell.load(context.shapes.scalar(type))]
    cell.store(stored[0])
    return []


def _cell(call: Call, value_count: int) -> Cell:
    """OpenCL 1's functions are relaxed. Later ones are ordered, unless the argument after the values is 0."""
    order = call.arguments[1 + value_count :][:1]
    is_old = call.name in _OLD_NAMES
    return Cell(call.context, call.arguments[0][0], order[0][0].node.bits != 0 if order else not is_old)


def _update(call: Call, operation: str) -> Scalars:
    value = call.arguments[1][0]
    if value.is_float and operation != "xchg":
        operation = f"f{operation}"
    elif operation in ("min", "max") and not call.is_signed:
        operation = f"u{operation}"
    return [_cell(call, 1).update(operation, value)]


def _count(call: Call, operation: str) -> Scalars:
    return [_cell(call, 0).update(operation, call.shapes.zero(call.type)[0].like(1))]


def _store(call: Call) -> Scalars:
    _cell(call, 1).store(call.arguments[1][0])
    return []


def _clear_flag(call: Call) -> Scalars:
    _cell(call, 0).store(call.emitter.uint(0))
    return []


def _compare_exchange(call: Call) -> Scalars:
    _, expected, replacement = call.scalars()[:3]
    size = replacement.width // 8
    old, is_done = _cell(call, 2).compare_exchange(q.load(expected, replacement.type, size), replacement)

    def report() -> list[Term]:
        q.store(expected, old, size)
        return []

    call.emitter.when(is_done, list, report)
    return call.result(is_done)


_OLD: dict[str, Callable[[Call], Scalars]] = {
    **{name: partial(_update, operation=name) for name in "add sub xchg min max and or xor".split()},
    "inc": partial(_count, operation="add"),
    "dec": partial(_count, operation="sub"),
    "cmpxchg": lambda call: _cell(call, 2).compare_exchange(*call.scalars()[1:])[:1],
}
_NEW: dict[str, Callable[[Call], Scalars]] = {
    **{f"fetch_{name}": partial(_update, operation=name) for name in "add sub min max and nand or xor".split()},
    "exchange": partial(_update, operation="xchg"),
    "load": lambda call: [_cell(call, 0).load(call.shapes.scalar(call.type))],
    **dict.fromkeys(("store", "init"), _store),
    **dict.fromkeys(("compare_exchange_strong", "compare_exchange_weak"), _compare_exchange),
    "flag_test_and_set": lambda call: call.result(_cell(call, 0).update("xchg", call.emitter.uint(1)).differs(0)),
    "flag_clear": _clear_flag,
}
_OLD_NAMES = {f"{prefix}_{name}": lower for prefix in ("atomic", "atom") for name, lower in _OLD.items()}
WHOLE = _OLD_NAMES | {f"atomic_{name}{suffix}": lower for suffix in ("", "_explicit") for name, lower in _NEW.items()}
# Older versions of clang leave C's atomics to a library.
WHOLE |= {f"__atomic_{name.removesuffix('_strong')}_{size}": lower for size in (4, 8) for name, lower in _NEW.items()}
