"""The whole LLVM module of a kernel: the gang's function, and the loops over gangs and tasks that call it."""

from __future__ import annotations

import os
from typing import NamedTuple

from spirula.ir import generated_opcodes as op
from spirula.run.native import job
from spirula.run.native.code import Code
from spirula.run.native.control import CANCELLED, FINISHED, Control, Lessons
from spirula.run.native.kernel_facts import Facts
from spirula.run.native.values import leaves

# About how many nodes a thread runs between two polls.
FUEL = 1 << 24


class Sizes(NamedTuple):
    """What a launch must know about the code. `width` is 0 if a task is a workgroup."""

    width: int
    axis: int
    gangs: int
    scratch_bytes: int
    # What it took from its variant: whether it turned, and a bit for each buffer that it tallies.
    is_turned: int
    tallied: int


_GANG = """i32 @gang(ptr %job, ptr noalias %shared, ptr noalias %frame, ptr noalias %fuel, i1 %is_caller,
i32 %x, i32 %y, i32 %z, i32 %gang, i32 %state) alwaysinline nounwind"""

_SPEND = f"""define internal i1 @spend(ptr %job, ptr %fuel, i1 %is_caller, i64 %work) alwaysinline nounwind {{
  %old = load i64, ptr %fuel
  %new = sub i64 %old, %work
  store i64 %new, ptr %fuel
  %has_more = icmp sgt i64 %new, 0
  br i1 %has_more, label %more, label %poll, !prof !{{!"branch_weights", i32 100000, i32 1}}
more:
  ret i1 false
poll:
  store i64 {FUEL}, ptr %fuel
  %field = getelementptr i64, ptr %job, i64 {job.POLL}
  %function = load ptr, ptr %field
  %must_stop = call zeroext i1 %function(ptr %job, i1 zeroext %is_caller)
      cold nounwind memory(inaccessiblemem: readwrite)
  ret i1 %must_stop
}}"""

_FLUSH = """define internal void @flush(ptr %job, ptr %shared, i64 %tally_start, i64 %field) nounwind {
start:
  %tally = getelementptr i8, ptr %shared, i64 %tally_start
  %address_field = getelementptr i64, ptr %job, i64 %field
  %size_field = getelementptr i64, ptr %address_field, i64 2
  %buffer = load ptr, ptr %address_field
  %size = load i64, ptr %size_field
  %words = lshr i64 %size, 2
  br label %test
test:
  %index = phi i64 [0, %start], [%next, %look], [%next, %add]
  %has_more = icmp ult i64 %index, %words
  br i1 %has_more, label %look, label %end
look:
  %next = add i64 %index, 1
  %own = getelementptr i32, ptr %tally, i64 %index
  %count = load i32, ptr %own
  %is_zero = icmp eq i32 %count, 0
  br i1 %is_zero, label %test, label %add
add:
  %total = getelementptr i32, ptr %buffer, i64 %index
  atomicrmw add ptr %total, i32 %count monotonic
  br label %test
end:
  ret void
}"""

# A thread's scratch memory has its fuel, each gang's state, the workgroup's memory, its tallies and each gang's frame.
_TASKS = """define void @{entry}(ptr dereferenceable({job_bytes}) %job, ptr noalias align 64 %scratch, i64 %first,
    i64 %count, i1 zeroext %is_caller) nounwind {probe} {{
start:
  %fuel = alloca i64
  %old_fuel = load i64, ptr %scratch
  %fuel_now = add i64 %old_fuel, {fuel}
  store i64 %fuel_now, ptr %fuel
  %states = getelementptr i8, ptr %scratch, i64 8
  %shared = getelementptr i8, ptr %scratch, i64 {shared_start}
  %frames = getelementptr i8, ptr %scratch, i64 {frames_start}
  %width_field = getelementptr i64, ptr %job, i64 {extents}
  %height_field = getelementptr i64, ptr %width_field, i64 1
  %width = load i64, ptr %width_field
  %height = load i64, ptr %height_field
  %first_x = urem i64 %first, %width
  %first_row = udiv i64 %first, %width
  %is_empty = icmp eq i64 %count, 0
  br i1 %is_empty, label %leave, label %row
leave:
  {flushes}
  ret void
row:
  %row_number = phi i64 [%first_row, %start], [%next_row, %row_done]
  %from = phi i64 [%first_x, %start], [%next_from, %row_done]
  %left = phi i64 [%count, %start], [%still_left, %row_done]
  %wide_y = urem i64 %row_number, %height
  %wide_z = udiv i64 %row_number, %height
  %y = trunc i64 %wide_y to i32
  %z = trunc i64 %wide_z to i32
  %room = sub i64 %width, %from
  %most = call i64 @llvm.umin(i64 %left, i64 {batch})
  %taken = call i64 @llvm.umin(i64 %room, i64 %most)
  %to = add i64 %from, %taken
  br label %task
task:
  %wide_x = phi i64 [%from, %row], [%next_x, %task_done]
  %x = trunc i64 %wide_x to i32
  br label %phase
phase:
  %is_first = phi i1 [true, %task], [false, %phase_done]
  br label %gang
gang:
  %number = phi i32 [0, %phase], [%next_number, %gang_done]
  %all_so_far = phi i32 [{finished}, %phase], [%all, %gang_done]
  %state_field = getelementptr i32, ptr %states, i32 %number
  %saved = load i32, ptr %state_field
  %is_start = or i1 %is_first, {never_waits}
  %state = select i1 %is_start, i32 0, i32 %saved
  %is_over = icmp eq i32 %state, {finished}
  br i1 %is_over, label %gang_done, label %call
call:
  %frame = getelementptr [{frame_step} x i8], ptr %frames, i32 %number
  %result = call i32 @gang(ptr %job, ptr %shared, ptr %frame, ptr %fuel, i1 %is_caller, i32 %x, i32 %y, i32 %z,
      i32 %number, i32 %state)
  {save_state}
  %is_cancelled = icmp eq i32 %result, {cancelled}
  br i1 %is_cancelled, label %end, label %gang_done
gang_done:
  %now = phi i32 [{finished}, %gang], [%result, %call]
  %all = and i32 %all_so_far, %now
  %next_number = add nuw nsw i32 %number, 1
  %has_gangs = icmp ult i32 %next_number, {gangs}
  br i1 %has_gangs, label %gang, label %phase_done, !llvm.loop !0
phase_done:
  %are_over = icmp eq i32 %all, {finished}
  %is_done = or i1 %are_over, {never_waits}
  br i1 %is_done, label %task_done, label %phase
task_done:
  %next_x = add nuw i64 %wide_x, 1
  %has_tasks = icmp ult i64 %next_x, %to
  br i1 %has_tasks, label %task, label %batch_done, !llvm.loop !2
batch_done:
  %work = mul i64 %taken, {work}
  %must_stop = call i1 @spend(ptr %job, ptr %fuel, i1 %is_caller, i64 %work)
  %still_left = sub i64 %left, %taken
  %is_last = icmp eq i64 %still_left, 0
  %is_end = or i1 %is_last, %must_stop
  br i1 %is_end, label %end, label %row_done
row_done:
  %is_wrapped = icmp eq i64 %to, %width
  %carry = zext i1 %is_wrapped to i64
  %next_row = add i64 %row_number, %carry
  %next_from = select i1 %is_wrapped, i64 0, i64 %to
  br label %row
end:
  %fuel_left = load i64, ptr %fuel
  %new_fuel = sub i64 %fuel_left, {fuel}
  store i64 %new_fuel, ptr %scratch
  ret void
}}
!0 = distinct !{{!0, !1}}
!1 = !{{!"llvm.loop.unroll.disable"}}
!2 = distinct !{{!2, !1}}"""


def _aligned(size: int) -> int:
    return -(-size // job.CACHE_LINE) * job.CACHE_LINE


def _emit_gang(facts: Facts) -> Control:
    lessons = Lessons(are_new=True)
    while lessons.are_new:
        lessons.are_new, lessons.passes = False, lessons.passes + 1
        control = Control(Code(facts.width, {}), facts, lessons)
        control.emit_function()
    return control


def _emit_best_gang(facts: Facts, may_turn: bool) -> Control:
    """Invocations that do not cooperate may be ganged in any way, so a first try shows which is better."""
    control = _emit_gang(facts)
    if facts.cooperates:
        return control
    if may_turn and facts.axis == 0 and control.code.far_accesses:
        facts.axis = 1
        turned = _emit_gang(facts)
        if turned.code.near_accesses and 2 * turned.code.far_accesses < control.code.far_accesses:
            control = turned
        else:
            facts.axis = 0
    has_divergent_loop = any(node.op == op.Loop for node in control.lessons.divergent)
    values = control.body.values
    varying = {node for node in values if node.op == op.Load and any(one.is_vector for one in leaves(values[node]))}
    return _emit_gang(facts) if facts.narrow(has_divergent_loop, control.code.far_accesses > 0, varying) else control


def _flushes(facts: Facts, start: int) -> str:
    fields = [job.BUFFERS + number * job.BUFFER_FIELDS for number in facts.tallies]
    return "\n".join(
        f"call void @flush(ptr %job, ptr %shared, i64 {start + index * job.TALLY_BYTES}, i64 {field})"
        for index, field in enumerate(fields)
    )


def emit_module(facts: Facts, may_turn: bool) -> tuple[str, Sizes]:
    first_axis = facts.axis
    control = _emit_best_gang(facts, may_turn)
    code, shared_bytes = control.code, control.body.memory.shared_bytes
    code.finish("gang", _GANG)
    shared_start = _aligned(8 + 4 * facts.gangs)
    frames_start = shared_start + _aligned(shared_bytes + len(facts.tallies) * job.TALLY_BYTES)
    frame_bytes = _aligned(code.frame_bytes)
    # Without barriers the gangs run one after another, and share one frame.
    frame_step = frame_bytes * facts.has_barriers
    work = (control.work + 1) * facts.gangs
    tasks = _TASKS.format(
        entry=job.ENTRY,
        # Windows always probes, and would take the attribute for the name of a routine.
        probe="" if os.name == "nt" else '"probe-stack"="inline-asm"',
        job_bytes=facts.push_start + facts.push_bytes,
        flushes=_flushes(facts, shared_bytes),
        fuel=FUEL,
        shared_start=shared_start,
        frames_start=frames_start,
        frame_step=frame_step,
        extents=job.EXTENTS,
        batch=FUEL // work + 1,
        work=work,
        gangs=facts.gangs,
        never_waits=str(not facts.has_barriers).lower(),
        save_state="store i32 %result, ptr %state_field" * facts.has_barriers,
        finished=FINISHED,
        cancelled=CANCELLED,
    )
    scratch_bytes = frames_start + frame_step * (facts.gangs - 1) + frame_bytes + 4
    width, tallied = 0 if facts.cooperates else facts.width, sum(1 << number for number in facts.tallies)
    sizes = Sizes(width, facts.axis, facts.gangs, scratch_bytes, int(facts.axis != first_axis), tallied)
    return "\n".join([*code.functions.values(), _SPEND, _FLUSH, tasks]), sizes
