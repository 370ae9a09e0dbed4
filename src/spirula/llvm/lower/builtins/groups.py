"""Votes, broadcasts, reductions and scans, over a workgroup or a subgroup."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import partial

from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import BuiltIn, Capability, GroupOperation, Scope, StorageClass
from spirula.llvm.lower.builtins import work_items
from spirula.llvm.lower.builtins.calls import Call
from spirula.llvm.lower.context import Context
from spirula.llvm.lower.integers import resize
from spirula.llvm.lower.shapes import Scalars
from spirula.qptr import operations as q
from spirula.qptr.attributes import UntypedData, global_variable
from spirula.qptr.terms import Term

_KINDS = {
    "reduce": GroupOperation.Reduce,
    "scan_inclusive": GroupOperation.InclusiveScan,
    "scan_exclusive": GroupOperation.ExclusiveScan,
}
# Each combination, and its opcodes over a subgroup: for floats, and for unsigned and signed integers.
_COMBINATIONS: dict[str, tuple[Callable[[Term, Term], Term], int, int, int]] = {
    "add": (operator.add, op.GroupNonUniformFAdd, op.GroupNonUniformIAdd, op.GroupNonUniformIAdd),
    "min": (Term.minimum, op.GroupNonUniformFMin, op.GroupNonUniformUMin, op.GroupNonUniformSMin),
    "max": (Term.maximum, op.GroupNonUniformFMax, op.GroupNonUniformUMax, op.GroupNonUniformSMax),
}
_SLOT_BYTES = 8


def _slot(context: Context, index: Term) -> Term:
    """Each member of the workgroup has one."""
    module = context.module
    if context.exchange is None:
        sizes = [size.node for size in context.group]
        shape = UntypedData(_SLOT_BYTES * math.prod([size.bits for size in sizes]))
        if context.shared.group:
            count = sizes[0]
            for size in sizes[1:]:
                count = module.declare(op.SpecConstantOp, count.type, [count, size], (op.IMul,))
            shape = UntypedData(_SLOT_BYTES, count)
        context.exchange = Term(context.emitter, global_variable(module, StorageClass.Workgroup, shape))
    return q.dynamic_offset(context.exchange, index, _SLOT_BYTES)


def _value_of(context: Context, member: Term, value: Term) -> Term:
    """What `value` is in another member of the workgroup."""
    q.store(_slot(context, work_items.local_index(context)), value, _SLOT_BYTES)
    work_items.barrier(context, work_items.LOCAL_FENCE)
    other = q.load(_slot(context, member), value.type, _SLOT_BYTES)
    work_items.barrier(context, work_items.LOCAL_FENCE)
    return other


def _over_workgroup(context: Context, value: Term, kind: int, name: str) -> Term:
    """An inclusive scan, whose reach doubles at each step."""
    me, members = work_items.local_index(context), work_items.member_count(context)

    def step(state: list[Term]) -> list[Term]:
        reach, total = state
        earlier = _value_of(context, me - reach.minimum(me), total)
        return [reach << 1, total.where(me.at_least(reach), _COMBINATIONS[name][0](total, earlier))]

    total = context.emitter.repeat([me.like(1), value], lambda state: state[0].below(members), step)[1]
    if kind == GroupOperation.InclusiveScan:
        return total
    if kind == GroupOperation.Reduce:
        return _value_of(context, members - 1, total)
    largest = math.inf if value.is_float else (1 << value.width - value.is_signed) - 1
    identity = {"add": 0, "min": largest, "max": -largest if value.is_float else largest + 1}[name]
    return _value_of(context, me - me.minimum(1), total).where(me.equals(0), identity)


def _over_subgroup(context: Context, value: Term, kind: int, name: str) -> Term:
    context.module.require(Capability.GroupNonUniformArithmetic)
    opcode = _COMBINATIONS[name][1:][0 if value.is_float else 1 + value.is_signed]
    return context.emitter.emit(opcode, value.type, [context.module.uint(Scope.Subgroup), value.node], (kind,))


Over = Callable[[Context, Term, int, str], Term]


def _combine(call: Call, over: Over, kind: int, name: str) -> Scalars:
    return [over(call.context, call.arguments[0][0].signed(call.is_signed), kind, name)]


def _vote(call: Call, over: Over, name: str) -> Scalars:
    return [over(call.context, resize(call.arguments[0][0].differs(0), 32), GroupOperation.Reduce, name)]


def _broadcast_in_workgroup(call: Call) -> Scalars:
    value, *ids = call.scalars()
    member = call.emitter.uint(0)
    for axis in reversed(range(len(ids))):
        member = member * call.context.group[axis] + resize(ids[axis], 32)
    return [_value_of(call.context, member, value)]


def _broadcast_in_subgroup(call: Call) -> Scalars:
    """Before SPIR-V 1.5 a broadcast needs a constant id, and a shuffle does not."""
    call.context.module.require(Capability.GroupNonUniformShuffle)
    scope, member = call.emitter.uint(Scope.Subgroup).node, call.arguments[1][0].node
    return [
        call.emitter.emit(op.GroupNonUniformShuffle, one.type, [scope, one.node, member]) for one in call.arguments[0]
    ]


def _subgroup_input(call: Call, built_in: int) -> Scalars:
    call.context.module.require(Capability.GroupNonUniform)
    return [call.context.input(built_in)]


def _subgroup_barrier(call: Call) -> Scalars:
    scopes = [call.emitter.uint(scope).node for scope in (Scope.Subgroup, Scope.Workgroup)]
    call.emitter.emit(op.ControlBarrier, call.context.module.void, [*scopes, work_items.ordering(call.context).node])
    return []


WHOLE: dict[str, Callable[[Call], Scalars]] = {
    "work_group_broadcast": _broadcast_in_workgroup,
    "sub_group_broadcast": _broadcast_in_subgroup,
    "sub_group_barrier": _subgroup_barrier,
    "get_sub_group_size": lambda call: [_over_subgroup(call.context, call.emitter.uint(1), _KINDS["reduce"], "add")],
    "get_max_sub_group_size": partial(_subgroup_input, built_in=BuiltIn.SubgroupSize),
    "get_num_sub_groups": partial(_subgroup_input, built_in=BuiltIn.NumSubgroups),
    "get_enqueued_num_sub_groups": partial(_subgroup_input, built_in=BuiltIn.NumSubgroups),
    "get_sub_group_id": partial(_subgroup_input, built_in=BuiltIn.SubgroupId),
    "get_sub_group_local_id": partial(_subgroup_input, built_in=BuiltIn.SubgroupLocalInvocationId),
}
for _prefix, _over in (("work_group", _over_workgroup), ("sub_group", _over_subgroup)):
    WHOLE[f"{_prefix}_any"] = partial(_vote, over=_over, name="max")
    WHOLE[f"{_prefix}_all"] = partial(_vote, over=_over, name="min")
    for _word, _kind in _KINDS.items():
        for _name in _COMBINATIONS:
            WHOLE[f"{_prefix}_{_word}_{_name}"] = partial(_combine, over=_over, kind=_kind, name=_name)
