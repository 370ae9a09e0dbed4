"""Runs the invocations of a workgroup, one at a time, each until it must wait for others.

This module stays uncompiled, so that Python sees Ctrl-C between two slices of a long run.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

from spirula.ir import generated_opcodes as op
from spirula.ir.evaluate import Value
from spirula.ir.generated_enums import BuiltIn, Decoration, StorageClass
from spirula.run.interpreter.invocation import AT_BARRIER, AT_SUBGROUP, PAUSED, Invocation, World
from spirula.run.interpreter.memory import UNBOUNDED, Cells, Constant, Memory
from spirula.run.interpreter.program import Program, Variable
from spirula.run.interpreter.subgroups import ballot_of, subgroup_results
from spirula.spirv.reflect import builtin_of, is_compute_builtin

SLICE_STEPS = 20_000
# Waiting at a subgroup operation takes about as long as this many steps.
_MEETING_STEPS = 120


class OutOfSteps(Exception):
    pass


@dataclass(frozen=True)
class Workgroup:
    """One workgroup of a dispatch."""

    id: tuple[int, ...]
    counts: tuple[int, ...]
    size: tuple[int, ...]
    subgroup_size: int

    def local_id(self, local: int) -> tuple[int, ...]:
        return (local % self.size[0], local // self.size[0] % self.size[1], local // self.size[0] // self.size[1])

    def global_id(self, local: int) -> tuple[int, ...]:
        return tuple(self.id[axis] * self.size[axis] + at for axis, at in enumerate(self.local_id(local)))

    def global_size(self) -> tuple[int, ...]:
        return tuple(self.counts[axis] * self.size[axis] for axis in range(3))

    def global_index(self, local: int) -> int:
        (x, y, z), (width, height, _) = self.global_id(local), self.global_size()
        return x + width * (y + height * z)

    def builtin(self, builtin: int, local: int) -> Value:
        subgroup, lane = divmod(local, self.subgroup_size)
        match builtin:
            case BuiltIn.GlobalInvocationId:
                return self.global_id(local)
            case BuiltIn.LocalInvocationId:
                return self.local_id(local)
            case BuiltIn.LocalInvocationIndex:
                return local
            case BuiltIn.WorkgroupId:
                return self.id
            case BuiltIn.NumWorkgroups:
                return self.counts
            case BuiltIn.WorkgroupSize | BuiltIn.EnqueuedWorkgroupSize:
                return self.size
            case BuiltIn.GlobalSize:
                return self.global_size()
            case BuiltIn.GlobalOffset:
                return (0, 0, 0)
            case BuiltIn.GlobalLinearId:
                return self.global_index(local)
            case BuiltIn.WorkDim:
                return max([axis + 1 for axis, size in enumerate(self.global_size()) if size > 1], default=1)
            case BuiltIn.SubgroupSize | BuiltIn.SubgroupMaxSize:
                return self.subgroup_size
            case BuiltIn.NumSubgroups | BuiltIn.NumEnqueuedSubgroups:
                return -(-math.prod(self.size) // self.subgroup_size)
            case BuiltIn.SubgroupId:
                return subgroup
            case BuiltIn.SubgroupLocalInvocationId:
                return lane
        everyone, below = (1 << self.subgroup_size) - 1, (1 << lane) - 1
        masks = (below + 1, everyone - below, everyone - 2 * below - 1, 2 * below + 1, below)
        return ballot_of(masks[builtin - BuiltIn.SubgroupEqMask])


def make_invocations(
    program: Program,
    world: World,
    workgroup: Workgroup,
    locals: list[int],
    memory_for: Callable[[Variable, int], Memory | None],
    uninitialized: Memory | None = None,
) -> list[Invocation]:
    """`memory_for` gives the memory that is neither private nor the workgroup's, for a local index."""
    shared: list[Memory | None] = [None] * (len(program.variables) + 1)
    # Workgroup variables with an explicit layout all start at the same address.
    blocks = Cells("workgroup memory", UNBOUNDED, uninitialized)
    outside = []
    for variable in program.variables:
        storage = variable.node.type.storage
        if storage == StorageClass.Workgroup:
            is_block = variable.layout.type.decoration(Decoration.Block) or variable.node.op != op.Variable
            memory = blocks if is_block else Cells(variable.name, variable.layout.size, uninitialized)
            if variable.node.op == op.Variable and variable.node.args:
                memory.under = Constant(variable.layout, program.specialization.value(variable.node.args[0]))
            shared[variable.number] = memory
        elif storage not in (StorageClass.Function, StorageClass.Private):
            outside.append((variable, builtin_of(variable.node) if is_compute_builtin(variable.node) else -1))
    invocations = []
    for local in locals:
        objects = shared.copy()
        for variable, builtin in outside:
            if builtin < 0:
                objects[variable.number] = memory_for(variable, local)
            else:
                objects[variable.number] = Constant(variable.layout, workgroup.builtin(builtin, local))
        invocation = Invocation(program, world, objects, local)
        invocation.index, invocation.name = workgroup.global_index(local), str(workgroup.global_id(local))
        invocations.append(invocation)
    return invocations


class Scheduler:
    """Raises OutOfSteps after `limit` steps."""

    def __init__(self, subgroup_size: int, limit: float = math.inf) -> None:
        self.subgroup_size = subgroup_size
        self.limit = limit
        self.steps_run = 0
        self.has_met_in_subgroups = False

    def run(self, invocations: list[Invocation]) -> None:
        while invocations:
            subgroups: dict[int, list[Invocation]] = {}
            for invocation in invocations:
                subgroups.setdefault(invocation.local // self.subgroup_size, []).append(invocation)
            for members in subgroups.values():
                self._run_subgroup(members)
            invocations = [invocation for invocation in invocations if invocation.state == AT_BARRIER]

    def _run_subgroup(self, members: list[Invocation]) -> None:
        """Those that are furthest behind go first, so all that can meet at an operation do."""
        ready = members
        while True:
            for invocation in ready:
                self._advance(invocation)
            waiting = [(one.position(), one) for one in members if one.state == AT_SUBGROUP]
            if not waiting:
                return
            first = min(position for position, _ in waiting)
            ready = [one for position, one in waiting if position == first]
            step, size = ready[0].waiting_step(), self.subgroup_size
            results = subgroup_results(step, {one.local % size: one.operands(step) for one in ready}, size)
            for invocation in ready if results else ():
                invocation.registers[step.result] = results[invocation.local % size]
            self.has_met_in_subgroups |= len(members) > 1
            self.steps_run += _MEETING_STEPS * len(waiting)

    def _advance(self, invocation: Invocation) -> None:
        while True:
            before = invocation.steps_run
            invocation.run(SLICE_STEPS)
            self.steps_run += invocation.steps_run - before
            if self.steps_run > self.limit:
                raise OutOfSteps
            if invocation.state != PAUSED:
                return
