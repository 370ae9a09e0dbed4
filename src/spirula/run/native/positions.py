"""The built-in variables that tell each lane where it is."""

from __future__ import annotations

import math

from spirula.ir.generated_enums import BuiltIn
from spirula.run.native import job
from spirula.run.native.code import Code, Lanes
from spirula.run.native.kernel_facts import Facts
from spirula.run.native.subgroups import ballot_words
from spirula.run.native.values import Held


class Positions:
    """The gang's function has the task's place in the grid as %x, %y and %z, and its own number as %gang.

    `mask` has the lanes that are invocations at all.
    """

    def __init__(self, code: Code, facts: Facts) -> None:
        self.code, self.facts = code, facts
        size, width, lane = facts.group, code.width, code.lane_numbers()
        *task, self.gang = (Lanes(code, name, "i32", code.uniform) for name in ("%x", "%y", "%z", "%gang"))
        self.counts = [self._field(job.GROUPS + axis) for axis in range(3)]
        if facts.cooperates:
            self.index = lane + self.gang * width if facts.gangs > 1 else lane
            self.group_id = task
            self.local_id = [self._digit(self.index, axis) for axis in range(3)]
            self.global_id = [task[axis] * size[axis] + self.local_id[axis] for axis in range(3)]
            self.mask = self.index < math.prod(size) if math.prod(size) % width else code.true
            return
        axis = facts.axis
        if facts.gangs > 1:
            task[1] = task[1] * facts.gangs + self.gang
        self.global_id = [*task[1 : axis + 1], lane + task[0] * width, *task[axis + 1 :]]
        self.group_id = [self.global_id[axis] / size[axis] for axis in range(3)]
        self.local_id = [self.global_id[axis] % size[axis] if size[axis] > 1 else code.integer(0) for axis in range(3)]
        self.index = self.local_id[0] + (self.local_id[1] + self.local_id[2] * size[1]) * size[0]
        self.mask = self.global_id[axis] < self.counts[axis] * size[axis] if size[axis] % width else code.true

    def _field(self, number: int) -> Lanes:
        address = self.code.let(f"getelementptr i64, ptr %job, i64 {number}")
        return self.code.define("i64", self.code.uniform, f"load i64, ptr {address}, !invariant.load !{{}}").resized(
            "i32"
        )

    def _digit(self, index: Lanes, axis: int) -> Lanes:
        size = self.facts.group
        if size[axis] == 1:
            return self.code.integer(0)
        above = index / math.prod(size[:axis])
        return above % size[axis] if math.prod(size[axis + 1 :]) > 1 else above

    def global_index(self) -> Lanes:
        x, y, z = (one.resized("i64") for one in self.global_id)
        width, height = ((self.counts[axis] * self.facts.group[axis]).resized("i64") for axis in (0, 1))
        return x + (y + z * height) * width

    def builtin(self, builtin: int) -> Held | None:
        code = self.code
        if BuiltIn.SubgroupEqMask <= builtin <= BuiltIn.SubgroupLtMask:
            own = code.constant("i64", 1) << code.lane_numbers("i64")
            masks = (own, -own, -own - own, own + own - 1, own - 1)
            return ballot_words(masks[builtin - BuiltIn.SubgroupEqMask] & (1 << code.width) - 1)
        values: dict[int, Held] = {
            BuiltIn.GlobalInvocationId: tuple(self.global_id),
            BuiltIn.LocalInvocationId: tuple(self.local_id),
            BuiltIn.LocalInvocationIndex: self.index,
            BuiltIn.WorkgroupId: tuple(self.group_id),
            BuiltIn.NumWorkgroups: tuple(self.counts),
            BuiltIn.WorkgroupSize: tuple(map(code.integer, self.facts.group)),
            BuiltIn.SubgroupSize: code.integer(code.width),
            BuiltIn.NumSubgroups: code.integer(self.facts.gangs),
            BuiltIn.SubgroupId: self.gang,
            BuiltIn.SubgroupLocalInvocationId: code.lane_numbers(),
        }
        return values.get(builtin)
