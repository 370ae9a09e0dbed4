"""The native back end as a device."""

from __future__ import annotations

import ctypes
import struct
import time

from spirula.run.faults import Trap, Unsupported
from spirula.run.native import job
from spirula.run.native.machine import Library, vector_lanes
from spirula.run.native.threads import pool
from spirula.run.plan import Array, Launch, Plan

# A buffer this large needs 64-bit offsets, which are slower.
WIDE_BYTES = (1 << 31) - 4096
# Waking a thread takes about this long, so a shorter job is not worth it.
_WAKING_SECONDS = 20e-6
_CHUNKS_PER_THREAD = 16
_LEAST_CHUNK_SECONDS = 2e-6


class _Compiled:
    def __init__(self, plan: Plan, variant: job.Variant) -> None:
        self.plan, self.variant = plan, variant
        settings = repr((plan.entry.name, sorted(plan.specialization.chosen.items()), plan.subgroup_size, variant))
        if plan.data is None:
            emitted = self._emit()
            self.library = Library([repr(emitted)], job.ENTRY, lambda: emitted)
        else:
            self.library = Library([plan.data, settings], job.ENTRY, self._emit)
        self.width, self.axis, self.gangs, self.scratch_bytes, self.is_turned, tallied = self.library.numbers
        self.tallied = [number for number in range(tallied.bit_length()) if tallied >> number & 1]

    def _emit(self) -> tuple[str, tuple[int, ...]]:
        from spirula.run.native.kernel_facts import Facts
        from spirula.run.native.program import emit_module

        try:
            return emit_module(Facts(self.plan, vector_lanes(), self.variant), self.variant.may_turn)
        except RecursionError:
            raise Unsupported("the kernel is nested too deeply for the native back end") from None

    def extents(self, groups: tuple[int, int, int]) -> tuple[int, ...]:
        """The grid of tasks."""
        if not self.width:
            return groups
        group = self.plan.group
        sizes = [groups[0] * group[0], groups[1] * group[1], groups[2] * group[2]]
        return (-(-sizes.pop(self.axis) // self.width), sizes[0] // self.gangs, sizes[1])


def _can_tally(spans: list[tuple[int, int]], number: int) -> bool:
    """`spans` has each buffer's address and size."""
    start, size = spans[number]
    return size <= job.TALLY_BYTES and sum(at < start + size and start < at + length for at, length in spans) <= 1


class NativeRunner:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._usual = _Compiled(plan, job.Variant())
        self._compiled = {job.Variant(): self._usual}
        self._first_addressed = job.FIRST_BOUND_BUFFER + sum(slot.count for slot in plan.slots)
        self._written = [slot.is_written for slot in plan.slots for _ in range(slot.count)]
        self._push_start = job.push_start(plan)
        self._record = ctypes.c_uint64 * ((self._push_start + plan.push_bytes) // 8 + 2)
        self._seconds_per_task = _WAKING_SECONDS

    def run(self, launch: Launch) -> float:
        record = self._record()
        pushed = launch.push_constants
        for number, (offset, _) in enumerate(launch.addressed, self._first_addressed):
            pushed[offset : offset + 8] = (number << job.ADDRESS_BITS).to_bytes(8, "little")
        struct.pack_into(f"{self.plan.push_bytes}s", record, self._push_start, pushed)
        table = [0, 0, 0, ctypes.addressof(record) + self._push_start, self.plan.push_bytes, 0]
        copies: list[tuple[Array, Array, bool]] = []
        for index, array in enumerate(launch.buffers + [array for _, array in launch.addressed]):
            address, is_written = array.ctypes.data, index >= len(self._written) or self._written[index]
            if address % 4:
                copies.append((array, array.copy(), is_written))
                address = copies[-1][1].ctypes.data
            table += (address, array.nbytes, array.nbytes * is_written)
        record[job.BUFFERS : job.BUFFERS + len(table)] = [*table]
        seconds = self._start(self._suited_to(table, launch.groups), record, launch.groups)
        for array, copy, is_written in copies:
            if is_written:
                array[...] = copy
        if record[job.IS_CANCELLED]:
            raise MemoryError
        if (trap := record[job.TRAP]) != job.NO_TRAP:
            raise Trap(trap & (1 << job.TRAP_CODE_BITS) - 1, trap >> job.TRAP_CODE_BITS)
        return seconds

    def _suited_to(self, table: list[int], groups: tuple[int, int, int]) -> _Compiled:
        usual, sizes = self._usual, table[1 :: job.BUFFER_FIELDS]
        is_wide = max(sizes) >= WIDE_BYTES
        if not (is_wide or usual.is_turned or usual.tallied):
            return usual
        spans = list(zip(table[:: job.BUFFER_FIELDS], sizes, strict=True))
        may_turn = not usual.is_turned or groups[1] * self.plan.group[1] >= vector_lanes()
        variant = job.Variant(is_wide, may_turn, all(_can_tally(spans, number) for number in usual.tallied))
        if variant not in self._compiled:
            self._compiled[variant] = _Compiled(self.plan, variant)
        return self._compiled[variant]

    def _start(self, compiled: _Compiled, record: ctypes.Array[ctypes.c_uint64], groups: tuple[int, int, int]) -> float:
        """The last launch's speed decides how the tasks are shared out. A wrong guess is mended at the first poll."""
        workers, extents = pool(), compiled.extents(groups)
        tasks = extents[0] * extents[1] * extents[2]
        least = min(int(_LEAST_CHUNK_SECONDS / self._seconds_per_task), tasks // workers.threads)
        chunk = max(tasks // (_CHUNKS_PER_THREAD * workers.threads), least, 1)
        is_long = tasks * self._seconds_per_task > _WAKING_SECONDS
        record[: job.GROUPS + 3] = [
            compiled.library.address,
            tasks,
            chunk,
            compiled.scratch_bytes,
            is_long,
            0,
            *extents,
            *groups,
        ]
        record[job.TRAP] = job.NO_TRAP
        start = time.perf_counter()
        workers.launch(record, min(workers.threads, tasks) - 1)
        seconds = time.perf_counter() - start
        self._seconds_per_task = seconds / tasks + 1e-12
        return seconds
