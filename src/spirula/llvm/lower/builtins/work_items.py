"""Ids, sizes, barriers and fences. C and Rust call these by OpenCL's names."""

from __future__ import annotations

from collections.abc import Callable

from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import BuiltIn, MemorySemantics, Scope
from spirula.llvm.lower.builtins.calls import Call
from spirula.llvm.lower.context import DIMENSIONS, Context
from spirula.llvm.lower.integers import resize
from spirula.llvm.lower.shapes import Scalars
from spirula.qptr.terms import Term

LOCAL_FENCE, GLOBAL_FENCE = 1, 2
_ALL_FENCES = LOCAL_FENCE | GLOBAL_FENCE
# OpenCL's memory_scope_work_group.
_WORKGROUP_SCOPE = 1
Component = Callable[[Context, int], Term]


def _input(built_in: int) -> Component:
    return lambda context, axis: context.input(built_in).part(axis)


def _local_size(context: Context, axis: int) -> Term:
    return context.group[axis]


def _global_size(context: Context, axis: int) -> Term:
    return context.input(BuiltIn.NumWorkgroups).part(axis) * context.group[axis]


def _along_axis(component: Component, beyond: int) -> Callable[[Call], Scalars]:
    def lower(call: Call) -> Scalars:
        axis, value = resize(call.arguments[0][0], 32), call.emitter.uint(beyond)
        for candidate in range(3):
            if axis.node.bits in (candidate, -1):
                value = value.where(axis.equals(candidate), component(call.context, candidate))
        return call.result(value)

    return lower


def local_index(context: Context) -> Term:
    return context.input(BuiltIn.LocalInvocationIndex)


def member_count(context: Context) -> Term:
    return context.group[0] * context.group[1] * context.group[2]


def _global_index(call: Call) -> Scalars:
    context = call.context
    ids = context.input(BuiltIn.GlobalInvocationId)
    return call.result((ids.part(2) * _global_size(context, 1) + ids.part(1)) * _global_size(context, 0) + ids.part(0))


def ordering(context: Context, fences: int = _ALL_FENCES, order: int = MemorySemantics.AcquireRelease) -> Term:
    context.needs_coherence |= bool(fences & GLOBAL_FENCE)
    memories = MemorySemantics.WorkgroupMemory if fences & LOCAL_FENCE else 0
    memories |= MemorySemantics.UniformMemory if fences & GLOBAL_FENCE else 0
    return context.emitter.uint(order | memories if memories else 0)


def barrier(context: Context, fences: int = _ALL_FENCES, scope: int = Scope.Workgroup) -> Scalars:
    context.has_barrier = True
    module = context.module
    operands = [module.uint(Scope.Workgroup), module.uint(scope), ordering(context, fences).node]
    context.emitter.emit(op.ControlBarrier, module.void, operands)
    return []


def fence(context: Context, fences: int = _ALL_FENCES) -> Scalars:
    if fences & _ALL_FENCES:
        scope = context.module.uint(Scope.Device if fences & GLOBAL_FENCE else Scope.Workgroup)
        context.emitter.emit(op.MemoryBarrier, context.module.void, [scope, ordering(context, fences).node])
    return []


def _fences(call: Call) -> int:
    """Flags that are not constant have every bit set."""
    return call.arguments[0][0].node.bits if call.arguments else _ALL_FENCES


def _barrier(call: Call) -> Scalars:
    is_wider = len(call.arguments) > 1 and call.arguments[1][0].node.bits != _WORKGROUP_SCOPE
    return barrier(call.context, _fences(call), Scope.Device if is_wider else Scope.Workgroup)


WHOLE: dict[str, Callable[[Call], Scalars]] = {
    "get_global_id": _along_axis(_input(BuiltIn.GlobalInvocationId), 0),
    "get_local_id": _along_axis(_input(BuiltIn.LocalInvocationId), 0),
    "get_group_id": _along_axis(_input(BuiltIn.WorkgroupId), 0),
    "get_num_groups": _along_axis(_input(BuiltIn.NumWorkgroups), 1),
    "get_global_size": _along_axis(_global_size, 1),
    **dict.fromkeys(("get_local_size", "get_enqueued_local_size"), _along_axis(_local_size, 1)),
    "get_global_offset": lambda call: call.result(call.emitter.uint(0)),
    "get_global_linear_id": _global_index,
    "get_local_linear_id": lambda call: call.result(local_index(call.context)),
    "get_work_dim": lambda call: call.result(Term(call.emitter, call.context.shared.fact(DIMENSIONS, 3))),
    **dict.fromkeys(("barrier", "work_group_barrier"), _barrier),
    **dict.fromkeys(
        ("mem_fence", "read_mem_fence", "write_mem_fence", "atomic_work_item_fence"),
        lambda call: fence(call.context, _fences(call)),
    ),
}
