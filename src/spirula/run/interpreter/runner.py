"""The interpreter as a device."""

from __future__ import annotations

import itertools
import math
import time

from spirula.ir.generated_enums import StorageClass
from spirula.ir.nodes import Node
from spirula.run.faults import Trap
from spirula.run.interpreter.invocation import World
from spirula.run.interpreter.memory import OFFSET_BITS, Buffers, Memory
from spirula.run.interpreter.program import Program, Variable
from spirula.run.interpreter.workgroup import Scheduler, Workgroup, make_invocations
from spirula.run.operations import SUBGROUP_SIZE
from spirula.run.plan import Array, Launch, Plan


def _bytes_of(array: Array) -> memoryview:
    return array.reshape(-1).view("u1").data


class InterpreterRunner:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.program = Program(plan.entry, plan.specialization)

    def run(self, launch: Launch) -> float:
        start = time.perf_counter()
        plan, program, world = self.plan, self.program, World()
        arrays = iter(launch.buffers)
        bound: dict[Node, Memory] = {}
        for slot in plan.slots:
            memory = Buffers(slot.name, [_bytes_of(next(arrays)) for _ in range(slot.count)])
            bound.update({resource.variable: memory for resource in slot.resources})
        pushed, addressed = launch.push_constants, []
        for number, (offset, array) in enumerate(launch.addressed, len(program.variables) + 1):
            pushed[offset : offset + 8] = (number << OFFSET_BITS).to_bytes(8, "little")
            addressed.append(Buffers(f"the array at push constant offset {offset}", [_bytes_of(array)]))
        push_constants = Buffers("the push constants", [memoryview(pushed)])

        def memory_for(variable: Variable, local: int) -> Memory | None:
            is_pushed = variable.node.type.storage == StorageClass.PushConstant
            return push_constants if is_pushed else bound.get(variable.node)

        subgroup_size, locals = plan.subgroup_size or SUBGROUP_SIZE, list(range(math.prod(plan.group)))
        for z, y, x in itertools.product(*map(range, reversed(launch.groups))):
            workgroup = Workgroup((x, y, z), launch.groups, plan.group, subgroup_size)
            invocations = make_invocations(program, world, workgroup, locals, memory_for)
            for invocation in invocations if addressed else ():
                invocation.objects.extend(addressed)
            Scheduler(subgroup_size).run(invocations)
        if world.trap:
            raise Trap(world.trap[1], world.trap[0])
        return time.perf_counter() - start
