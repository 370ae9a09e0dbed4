"""The interpreter's settings while a module is being compiled. Safe to enter from several threads."""

import gc
from _thread import allocate_lock

from spirula import recursion
from spirula.ir.nodes import MAX_NESTING

# Uncompiled, a walk takes up to this many frames for each level of nesting.
_FRAMES = 12 * MAX_NESTING


class _Workspace:
    """Pauses the cycle collector, which would otherwise walk the growing IR again and again, and doubles the time."""

    def __init__(self) -> None:
        self.lock = allocate_lock()
        self.users = 0
        self.was_collecting = False

    def __enter__(self) -> None:
        with self.lock:
            if not self.users:
                self.was_collecting = gc.isenabled()
                gc.disable()
                recursion.extend(self, _FRAMES)
            self.users += 1

    def __exit__(self, *_: object) -> None:
        with self.lock:
            self.users -= 1
            if not self.users:
                recursion.restore(self)
                if self.was_collecting:
                    gc.enable()


WORKSPACE = _Workspace()
