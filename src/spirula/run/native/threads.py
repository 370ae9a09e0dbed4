"""Spreads a job's tasks over the cores, without the GIL.

The workers never run Python. After a job they watch for the next one for a moment, and then sleep on a lock. The
caller works too, and now and then takes the GIL to let Python handle signals. All that the machine code needs of
the operating system, it gets from CPython's portable C API.
"""

from __future__ import annotations

import ctypes
import os
import platform
from functools import cache

from spirula.errors import Error
from spirula.run.native import job
from spirula.run.native.machine import Library

MAX_THREADS = 1024
# About a tenth of a millisecond.
_SPINS = 4000

# The pool's fields: its current job, that job's number, and the number of workers that are looking at it.
_POOL = f"""
%pool = type {{ptr, i64, [48 x i8], i64, [56 x i8], i64, ptr, i64, [{MAX_THREADS} x {{ptr, i64}}]}}
@pool = internal global %pool zeroinitializer, align 64
"""
_FIELDS = {
    name: f"ptr getelementptr (%pool, ptr @pool, i32 0, i32 {index})"
    for name, index in {"job": 0, "serial": 1, "busy": 3, "is_taken": 5, "nap": 6, "workers": 7, "sleepers": 8}.items()
}

_RUNTIME = """
declare ptr @PyEval_SaveThread()
declare void @PyEval_RestoreThread(ptr)
declare i32 @PyErr_CheckSignals()
declare ptr @PyMem_RawCalloc(i64, i64)
declare void @PyMem_RawFree(ptr)
declare ptr @PyThread_allocate_lock()
declare i32 @PyThread_acquire_lock(ptr, i32)
declare i32 @PyThread_acquire_lock_timed(ptr, i64, i32)
declare void @PyThread_release_lock(ptr)
declare i64 @PyThread_start_new_thread(ptr, ptr)

define internal i64 @field(ptr %job, i64 %index) alwaysinline {{
  %address = getelementptr i64, ptr %job, i64 %index
  %value = load atomic i64, ptr %address monotonic, align 8
  ret i64 %value
}}

define internal void @cancel(ptr %job, i64 %reason) {{
  %address = getelementptr i64, ptr %job, i64 {IS_CANCELLED}
  atomicrmw or ptr %address, i64 %reason seq_cst
  ret void
}}

define internal void @wake() {{
start:
  %count = load i64, {workers}
  br label %test
test:
  %index = phi i64 [0, %start], [%next, %onward]
  %has_more = icmp ult i64 %index, %count
  br i1 %has_more, label %look, label %end
look:
  %sleeper = getelementptr {{ptr, i64}}, {sleepers}, i64 %index
  %flag = getelementptr i64, ptr %sleeper, i64 1
  %was_asleep = atomicrmw xchg ptr %flag, i64 0 seq_cst
  %must_wake = icmp ne i64 %was_asleep, 0
  br i1 %must_wake, label %release, label %onward
release:
  %lock = load ptr, ptr %sleeper
  call void @PyThread_release_lock(ptr %lock)
  br label %onward
onward:
  %next = add i64 %index, 1
  br label %test
end:
  ret void
}}

define internal zeroext i1 @poll(ptr %job, i1 zeroext %is_caller) {{
start:
  %before = call i64 @field(ptr %job, i64 {IS_CANCELLED})
  %is_running = icmp eq i64 %before, 0
  %must_check = and i1 %is_caller, %is_running
  br i1 %must_check, label %check, label %end
check:
  call void @wake()
  %state_field = getelementptr i64, ptr %job, i64 {THREAD_STATE}
  %state = load ptr, ptr %state_field
  call void @PyEval_RestoreThread(ptr %state)
  %status = call i32 @PyErr_CheckSignals()
  call ptr @PyEval_SaveThread()
  %has_raised = icmp ne i32 %status, 0
  %reason = select i1 %has_raised, i64 {IS_INTERRUPTED}, i64 0
  call void @cancel(ptr %job, i64 %reason)
  br label %end
end:
  %after = call i64 @field(ptr %job, i64 {IS_CANCELLED})
  %must_stop = icmp ne i64 %after, 0
  ret i1 %must_stop
}}

define internal void @work(ptr %job, i1 %is_caller) {{
start:
  %function = load ptr, ptr %job
  %tasks = call i64 @field(ptr %job, i64 {TASKS})
  %chunk = call i64 @field(ptr %job, i64 {CHUNK})
  %bytes = call i64 @field(ptr %job, i64 {SCRATCH_BYTES})
  %padded = add i64 %bytes, {CACHE_LINE}
  %memory = call ptr @PyMem_RawCalloc(i64 %padded, i64 1)
  %past = getelementptr i8, ptr %memory, i64 {CACHE_LINE}
  %scratch = call ptr @llvm.ptrmask(ptr %past, i64 -{CACHE_LINE})
  %counter = getelementptr i64, ptr %job, i64 {NEXT_TASK}
  %has_failed = icmp eq ptr %memory, null
  br i1 %has_failed, label %fail, label %take
fail:
  call void @cancel(ptr %job, i64 {IS_OUT_OF_MEMORY})
  ret void
take:
  %first = atomicrmw add ptr %counter, i64 %chunk monotonic
  %cancelled = call i64 @field(ptr %job, i64 {IS_CANCELLED})
  %is_running = icmp eq i64 %cancelled, 0
  %has_tasks = icmp ult i64 %first, %tasks
  %goes_on = and i1 %is_running, %has_tasks
  br i1 %goes_on, label %run, label %end
run:
  %left = sub i64 %tasks, %first
  %count = call i64 @llvm.umin(i64 %left, i64 %chunk)
  call void %function(ptr %job, ptr %scratch, i64 %first, i64 %count, i1 zeroext %is_caller)
  br label %take
end:
  call void %function(ptr %job, ptr %scratch, i64 0, i64 0, i1 zeroext %is_caller)
  call void @PyMem_RawFree(ptr %memory)
  ret void
}}

define internal void @worker(ptr %sleeper) {{
start:
  %lock = load ptr, ptr %sleeper
  %flag = getelementptr i64, ptr %sleeper, i64 1
  br label %watch
watch:
  %seen = phi i64 [0, %start], [%seen, %idle], [%seen, %sleep], [%serial, %leave]
  %spins = phi i64 [0, %start], [%more_spins, %idle], [0, %sleep], [0, %leave]
  %serial = load atomic i64, {serial} seq_cst, align 8
  %is_new = icmp ne i64 %serial, %seen
  br i1 %is_new, label %join, label %idle
idle:
  {pause}
  %more_spins = add i64 %spins, 1
  %is_tired = icmp ugt i64 %spins, {spins}
  br i1 %is_tired, label %sleep, label %watch
sleep:
  store atomic i64 1, ptr %flag seq_cst, align 8
  call i32 @PyThread_acquire_lock(ptr %lock, i32 1)
  br label %watch
join:
  ; The caller takes its job away and then waits until nobody is busy, so a job that is seen here stays valid.
  atomicrmw add {busy}, i64 1 seq_cst
  %job = load atomic ptr, {job} seq_cst, align 8
  %is_gone = icmp eq ptr %job, null
  br i1 %is_gone, label %leave, label %help
help:
  call void @work(ptr %job, i1 false)
  br label %leave
leave:
  atomicrmw sub {busy}, i64 1 seq_cst
  br label %watch
}}

define internal ptr @held_lock() {{
  %lock = call ptr @PyThread_allocate_lock()
  call i32 @PyThread_acquire_lock(ptr %lock, i32 1)
  ret ptr %lock
}}

define internal void @hire(i64 %wanted) {{
start:
  %count = load i64, {workers}
  %needs_more = icmp ult i64 %count, %wanted
  br i1 %needs_more, label %one, label %end
one:
  %sleeper = getelementptr {{ptr, i64}}, {sleepers}, i64 %count
  %lock = call ptr @held_lock()
  store ptr %lock, ptr %sleeper
  %nap = call ptr @held_lock()
  store ptr %nap, {nap}
  call i64 @PyThread_start_new_thread(ptr @worker, ptr %sleeper)
  %next = add i64 %count, 1
  store i64 %next, {workers}
  call void @hire(i64 %wanted)
  br label %end
end:
  ret void
}}

define void @launch(ptr %job, i64 %helpers) {{
start:
  %poll_field = getelementptr i64, ptr %job, i64 {POLL}
  store ptr @poll, ptr %poll_field
  %state = call ptr @PyEval_SaveThread()
  %state_field = getelementptr i64, ptr %job, i64 {THREAD_STATE}
  store ptr %state, ptr %state_field
  %is_solo = icmp eq i64 %helpers, 0
  br i1 %is_solo, label %alone, label %ask
ask:
  %was_taken = atomicrmw xchg {is_taken}, i64 1 acquire
  %is_free = icmp eq i64 %was_taken, 0
  br i1 %is_free, label %share, label %alone
alone:
  call void @work(ptr %job, i1 true)
  br label %end
share:
  call void @hire(i64 %helpers)
  store atomic ptr %job, {job} seq_cst, align 8
  atomicrmw add {serial}, i64 1 seq_cst
  %long = call i64 @field(ptr %job, i64 {IS_LONG})
  %is_long = icmp ne i64 %long, 0
  br i1 %is_long, label %rouse, label %own
rouse:
  call void @wake()
  br label %own
own:
  call void @work(ptr %job, i1 true)
  store atomic ptr null, {job} seq_cst, align 8
  br label %wait
wait:
  %spins = phi i64 [0, %own], [%more_spins, %idle], [%more_spins, %doze]
  %busy = load atomic i64, {busy} seq_cst, align 8
  %is_quiet = icmp eq i64 %busy, 0
  br i1 %is_quiet, label %release, label %idle
idle:
  {pause}
  %more_spins = add i64 %spins, 1
  %is_tired = icmp ugt i64 %spins, {long_spins}
  br i1 %is_tired, label %doze, label %wait
doze:
  %nap = load ptr, {nap}
  call i32 @PyThread_acquire_lock_timed(ptr %nap, i64 100, i32 0)
  call zeroext i1 @poll(ptr %job, i1 zeroext true)
  br label %wait
release:
  store atomic i64 0, {is_taken} release, align 8
  br label %end
end:
  call void @PyEval_RestoreThread(ptr %state)
  ret void
}}
"""


def _runtime_text() -> tuple[str, tuple[int, ...]]:
    is_x86 = platform.machine().lower() in ("x86_64", "amd64")
    pause = "call void @llvm.x86.sse2.pause()" if is_x86 else "fence seq_cst"
    return _POOL + _RUNTIME.format(**vars(job), **_FIELDS, pause=pause, spins=_SPINS, long_spins=10 * _SPINS), ()


def thread_count() -> int:
    """`SPIRULA_THREADS`, or the cores that this process may use."""
    chosen = os.environ.get("SPIRULA_THREADS")
    if chosen and not (chosen.isdecimal() and 1 <= int(chosen) <= MAX_THREADS):
        raise Error(f"SPIRULA_THREADS is '{chosen}', not a number from 1 to {MAX_THREADS}")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return int(chosen) if chosen else min(cores, MAX_THREADS)


class Pool:
    """`launch(job, helpers)` holds the GIL only around its work, and raises what a signal handler raised."""

    def __init__(self) -> None:
        self.threads = thread_count()
        library = Library(["runtime"], "launch", _runtime_text)
        # The workers run this code until the process ends.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(library))
        self.launch = ctypes.PYFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64)(library.address)


@cache
def pool() -> Pool:
    return Pool()


if hasattr(os, "register_at_fork"):
    # A child has none of its parent's workers.
    os.register_at_fork(after_in_child=pool.cache_clear)
