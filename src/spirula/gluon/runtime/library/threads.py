"""Coroutines and channels. Values are immutable, so a channel passes them on without copying."""

import time
from collections import deque
from typing import Any

from greenlet import getcurrent, greenlet

from spirula.gluon.errors import RunError
from spirula.gluon.runtime.calls import UNIT
from spirula.gluon.runtime.library import FAILED, Primitives, pair
from spirula.gluon.runtime.machine import Machine

PRIMITIVES = Primitives()
_DONE = ("Ok", UNIT)
_NAP_SECONDS = 0.01


class Thread(greenlet):
    def __init__(self, action: Any) -> None:
        super().__init__()
        self.action = action
        self.result = None
        self.is_running = False
        self.is_interrupted = False

    def run(self) -> None:
        self.result = self.action(UNIT)

    def step(self, machine: Machine) -> None:
        """Run until the next `yield`, or the end."""
        if self.is_interrupted or self.is_running:
            raise RunError("Thread was interrupted" if self.is_interrupted else "the thread is already running")
        try:
            machine.guard.cross(1)
            self.parent, self.is_running = getcurrent(), True
            self.switch()
        except ValueError:
            raise RunError("this thread belongs to another thread of the host") from None
        finally:
            self.is_running = False
            machine.guard.crossings -= 1


@PRIMITIVES.stateful
def resume(machine: Machine, thread: Thread) -> Any:
    if thread.dead or thread.action is None:
        return "Err", b"Attempted to resume a dead thread"
    thread.step(machine)
    return _DONE


@PRIMITIVES.add
def yield_(_: Any) -> Any:
    thread = getcurrent()
    if isinstance(thread, Thread) and thread.parent is not None:
        thread.parent.switch()
    return UNIT


@PRIMITIVES.add
def spawn_on(thread: Thread, action: Any) -> Any:
    """The action runs when its result is first asked for."""
    results: list[Any] = []

    def wait(_: Any) -> Any:
        if thread.is_interrupted:
            raise RunError("Thread was interrupted")
        if not results:
            results.append(action(UNIT))
        return results[0]

    return wait


@PRIMITIVES.add
def interrupt(thread: Thread) -> Any:
    thread.is_interrupted = True
    return UNIT


@PRIMITIVES.add
def sleep(milliseconds: int) -> Any:
    """In naps, since the limits cannot stop a sleeping thread."""
    end = time.monotonic() + milliseconds / 1000
    while (left := end - time.monotonic()) > 0:
        time.sleep(min(left, _NAP_SECONDS))
    return UNIT


@PRIMITIVES.stateful
def join(machine: Machine, first: Any, second: Any) -> Any:
    threads = Thread(first), Thread(second)
    while waiting := [thread for thread in threads if not thread.dead]:
        for thread in waiting:
            thread.step(machine)
    return pair(threads[0].result, threads[1].result)


@PRIMITIVES.add
def channel(_: Any) -> Any:
    queue: deque[Any] = deque()
    return ("", "sender", "receiver"), queue, queue


@PRIMITIVES.add
def send(queue: deque[Any], value: Any) -> Any:
    queue.append(value)
    return _DONE


PRIMITIVES.update(
    spawn=Thread,
    new_thread=lambda _: Thread(None),
    recv=lambda queue: ("Ok", queue.popleft()) if queue else FAILED,
)
