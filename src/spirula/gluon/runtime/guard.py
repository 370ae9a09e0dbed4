"""Running a program under its limits, and turning every way it can fail into a Gluon error.

Compiled code has no checks of its own. The stack limit is Python's recursion limit. Time, memory and interrupts
are watched from another thread, which raises `_Stop` in the running one.
"""

from __future__ import annotations

import os
from _thread import RLock, allocate_lock, get_ident, start_new_thread
from time import monotonic, sleep

from spirula.gluon.errors import Interrupted, LimitError, OutOfMemory, OutOfTime, RunError, StackOverflow
from spirula.gluon.runtime.calls import MARK, TAIL_FRAMES
from spirula.recursion import extend, restore

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import TracebackType
    from typing import Any

DEFAULT_STACK = 1_000_000
# Each crossing between Python and Gluon, and each coroutine inside another, takes some of the C stack.
MAX_CROSSINGS = 200
_POLL_SECONDS = 0.002
_IDLE_POLLS = 100
_REPEAT_SECONDS = 0.5
_TRACE_FRAMES = 20

_process = object()


def _after_fork() -> None:
    """No watchdog survives a fork."""
    global _process
    _process = object()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


class _Stop(BaseException):
    pass


class Guard:
    def __init__(self, seconds: float | None, stack: int, memory: int | None) -> None:
        self.time_limit = seconds
        self.stack_limit = stack
        self.memory_limit = memory
        # A word that machine code polls.
        self.flag = bytearray(8)
        self.reason: LimitError | None = None
        # The host's own functions are never interrupted.
        self.in_host = False
        self.crossings = 0
        self._thread = 0
        self._is_deep = False
        # Counts the runs, so that what the watchdog finds about one is never held against the next.
        self._serial = 0
        self._turn = RLock()
        self._firing = allocate_lock()
        # The `_process` in which the watchdog runs, if it does.
        self._watched: object = None

    def run(self, function: Callable[[Any], Any], argument: Any, is_pure: bool = False) -> Any:
        """Every call from Python comes through here, so the way in is written out in one piece.

        Moving the recursion limit costs as much as a small call. So a pure function, which can be begun again, is
        first tried under the host's.
        """
        with self._turn:
            if self._thread:
                return self._run_nested(function, argument)
            try:
                self._serial += 1
                self.reason = None
                if not is_pure:
                    self._is_deep = True
                    extend(self, TAIL_FRAMES + self.stack_limit)
                self._thread = get_ident()
                if (self.time_limit or self.memory_limit) and self._watched is not _process:
                    self._start_watching()
                try:
                    result = function(argument)
                except RecursionError:
                    if self._is_deep:
                        raise
                    self.deepen()
                    result = function(argument)
                self._thread = 0
                if self._is_deep or self.reason is not None:
                    self._leave()
                return result
            except BaseException as error:
                while True:
                    try:
                        self._leave()
                        break
                    except _Stop:
                        continue
                failure = self.explain(error)
        raise failure

    def deepen(self) -> None:
        """Allow the full depth of calls for the rest of the run, which from here on cannot be begun again."""
        if self._thread and not self._is_deep:
            self._is_deep = True
            extend(self, TAIL_FRAMES + self.stack_limit)

    def _run_nested(self, function: Callable[[Any], Any], argument: Any) -> Any:
        in_host = self.in_host
        try:
            self.deepen()
            self.cross(1)
            self.in_host = False
            self.check()
            return function(argument)
        except BaseException as error:
            failure = self.explain(error)
        finally:
            self.in_host = in_host
            self.crossings -= 1
        raise failure

    def cross(self, step: int) -> None:
        self.crossings += step
        if self.crossings > MAX_CROSSINGS:
            raise StackOverflow(f"more than {MAX_CROSSINGS} host calls or threads inside each other")

    def check(self) -> None:
        """Stop here if a limit was reached while the program could not be interrupted."""
        if self.reason is not None:
            raise _Stop

    def _leave(self) -> None:
        """`_Stop` may arrive in the middle, so this can be done again."""
        self._thread = 0
        if self.reason is not None:
            with self._firing:
                _raise_in(get_ident(), None)
            self.flag[0], self.crossings, self.in_host = 0, 0, False
        restore(self)
        self._is_deep = False

    def interrupt(self) -> None:
        reason = Interrupted("the program was interrupted")
        # With no call between the test and the assignment, the run cannot end there.
        if self._thread and self.reason is None:
            self.reason = reason
            if self._watched is not _process:
                self._start_watching()

    def _start_watching(self) -> None:
        self._watched = _process
        start_new_thread(self._watch, ())

    def _watch(self) -> None:
        """Stays a while after a run, since starting a thread costs a hundred small calls."""
        serial = baseline = idle = 0
        started, fired = 0.0, -_REPEAT_SECONDS
        while idle < _IDLE_POLLS or self._thread:
            idle = 0 if self._thread or serial != self._serial else idle + 1
            if serial != self._serial:
                serial, started, fired = self._serial, monotonic(), -_REPEAT_SECONDS
                baseline = _resident_bytes() if self.memory_limit else 0
            seconds = monotonic() - started
            reason = (self.reason or self._exceeded(seconds, baseline)) if self._thread else None
            with self._firing:
                if reason is not None and serial == self._serial and self._thread:
                    self.reason, self.flag[0] = reason, 1
                    # Python drops an exception that lands in a finalizer, so it is sent again until the run ends.
                    if not self.in_host and seconds - fired >= _REPEAT_SECONDS:
                        fired = seconds
                        _raise_in(self._thread, _Stop)
            sleep(_POLL_SECONDS)
        self._watched = None

    def _exceeded(self, seconds: float, baseline: int) -> LimitError | None:
        if self.time_limit and seconds > self.time_limit:
            return OutOfTime(f"the program ran past its time limit of {self.time_limit:g} s")
        return self.out_of_memory() if self.memory_limit and _resident_bytes() - baseline > self.memory_limit else None

    def out_of_memory(self) -> OutOfMemory:
        limit = "" if self.memory_limit is None else f": its limit is {self.memory_limit:,} bytes"
        return OutOfMemory(f"the program ran out of memory{limit}")

    def reserve(self, size: int) -> None:
        """Refuse a single allocation that could not fit, before it is made."""
        if self.memory_limit is not None and size > self.memory_limit:
            raise self.out_of_memory()

    def explain(self, error: BaseException) -> BaseException:
        """The error as users should see it, with Gluon's frames in place of Python's."""
        failure: RunError
        if isinstance(error, RunError):
            failure = error
        elif isinstance(error, _Stop) and self.reason is not None:
            failure = self.reason
        elif isinstance(error, RecursionError):
            failure = StackOverflow(f"the stack overflowed its limit of {self.stack_limit:,} calls")
        elif isinstance(error, MemoryError):
            failure = self.out_of_memory()
        elif isinstance(error, (NameError, IndexError)) and _has_compiled_code(error.__traceback__):
            failure = RunError("a recursive value was used before it was built")
        elif isinstance(error, (TypeError, AttributeError)) and _has_compiled_code(error.__traceback__):
            # As in Gluon itself, a reference made outside IO can be polymorphic, and so hide a value's type.
            failure = RunError(f"a value does not have the type that it was given ({error})")
        else:
            return error
        _add_trace(failure, error.__traceback__)
        error.__traceback__ = failure.__context__ = None
        return failure


def _has_compiled_code(traceback: TracebackType | None) -> bool:
    while traceback and MARK not in traceback.tb_frame.f_globals:
        traceback = traceback.tb_next
    return traceback is not None


def _add_trace(error: RunError, traceback: TracebackType | None) -> None:
    entries = []
    while traceback:
        entries.append(traceback)
        traceback = traceback.tb_next
    while entries and len(error.trace) < _TRACE_FRAMES:
        entry = entries.pop()
        sites = entry.tb_frame.f_globals.get(MARK)
        for function, path, line, _, _ in sites[entry.tb_lineno - 1] if sites else ():
            if error.trace[-1:] != [(function, path, line)]:
                error.trace.append((function, path, line))
            elif len(entries) > _TRACE_FRAMES:
                error.hidden_frames += 1 + len(entries) - _TRACE_FRAMES
                del entries[_TRACE_FRAMES:]
    error.hidden_frames += len(entries)
    if error.path is None and error.trace:
        from spirula.gluon.errors import STD_PATH

        _, error.path, error.line = next(
            (one for one in error.trace if not one[1].startswith(STD_PATH)), error.trace[0]
        )


def _raise_in(thread: int, kind: type[BaseException] | None) -> None:
    """With None, take back an exception that has not arrived yet."""
    import ctypes

    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), ctypes.py_object(kind) if kind else None)


def _resident_bytes() -> int:
    from spirula.gluon.runtime.resident import resident_bytes

    return resident_bytes()


def _call(function: Callable[[], Any]) -> Any:
    return function()


# CPython keeps frames in 16 KiB chunks that it maps and unmaps as the stack crosses their ends, which can make a
# loop at such an end a hundred times slower. A huge frame gets a chunk twice its size; the rest is untouched room.
_call.__code__ = _call.__code__.replace(co_stacksize=1 << 22)
with_room = _call
