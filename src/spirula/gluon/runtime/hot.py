"""Deciding when a numeric function becomes machine code.

Each such function counts its calls and rounds, and comes here when its allowance is used up. Once it is warm,
it looks in the disk cache. LLVM is loaded only once it is hot, when the time lost to that is soon won back.
"""

from __future__ import annotations

from itertools import repeat
from sys import _getframe

from spirula.gluon.native import Misfit, Unlowerable
from spirula.gluon.runtime.calls import MARK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from spirula.gluon.native.jit import Native
    from spirula.gluon.runtime.machine import Machine
    from spirula.gluon.unit import Unit

# Work is counted in rounds of a small function.
WARM = 5000
_FIRST_ROUNDS = 300
_MAX_COMPILATIONS = 6


class HotFunction:
    """One that `is_inner` goes through a list or a tree once, which is quicker than handing that to machine code.

    It only counts for the loops that call it.
    """

    def __init__(self, machine: Machine, unit: Unit, namespace: dict[str, Any], index: int, is_inner: bool) -> None:
        self.machine = machine
        self.unit = unit
        self.namespace = namespace
        self.index = index
        self.is_inner = is_inner
        self.native: Native | None = None
        self.has_looked = self.is_chosen = False
        self.work = self.compilations = 0
        # The work at which it is compiled.
        self.goal = machine.hot or 0
        self.allow(None if machine.hot is None else min(_FIRST_ROUNDS, machine.hot))

    def allow(self, rounds: int | None) -> None:
        """Let the bytecode run this long, or with None for good."""
        self.is_given_up, self.allowed = rounds is None, rounds or 0
        self.namespace[self.unit.links["counter", self.index]] = (
            repeat(False) if rounds is None else repeat(False, rounds)
        )

    def global_value(self, home: str, index: int) -> Any:
        """Its own module may still be running, and so lack globals that the function has not used yet."""
        if home != self.unit.key:
            return self.machine.global_value(home, index)
        if f"g{index}" not in self.namespace:
            raise Unlowerable("use a recursive value")
        return self.namespace[f"g{index}"]

    def __call__(self, arguments: tuple[Any, ...], weight: int, copies: bool) -> Any:
        """The function's result, or None if the bytecode should go on.

        `weight` is the work of one round. If the function `copies` arrays, their lengths count too.
        """
        if self.native is None:
            longest = max([len(one) for one in arguments if type(one) is tuple], default=0) if copies else 0
            if self._defers(_getframe(1), weight + longest // 64):
                return None
        self.machine.guard.deepen()
        try:
            native = self.native or self._compile(arguments, None)
            while native is not None:
                try:
                    return self._run(native, arguments)
                except Misfit:
                    native = self._compile(arguments, native)
        except (Unlowerable, RecursionError):
            self.native = None
            self.allow(None)
        return None

    def _run(self, native: Native, arguments: tuple[Any, ...]) -> Any:
        # Taken out while it runs, since a signal handler could call the function again.
        self.native = None
        try:
            result = native.call(arguments)
        finally:
            self.native = native
        if result is None or (native.is_losing() and self.machine.hot):
            native.give_up()
            self.native = None
            self.allow(None)
        return result

    def _defers(self, frame: Any, weight: int) -> bool:
        """Whether the bytecode goes on, as when a loop further out should be compiled with this function inside it."""
        outermost, done = self, self.allowed * weight
        for one in self._callers(frame):
            one.work += done
            if not (one.is_inner or one.is_chosen or one.is_given_up or one.native):
                outermost = one
        missing = (outermost.goal if outermost.has_looked else min(WARM, outermost.goal)) - outermost.work
        if outermost.is_inner:
            self.allow(self.work // weight + 1)
        elif missing > 0:
            # Other loops may add to the work meanwhile, and the weight may grow.
            self.allow(min(self.work, missing, outermost.goal // 8) // weight + 1)
        elif outermost is self:
            return False
        else:
            outermost.is_chosen = True
            outermost.allow(0)
            self.allow(WARM // weight)
        return True

    def _callers(self, frame: Any) -> list[HotFunction]:
        """This function and those that it runs inside, outermost last."""
        found, last = {self: None}, None
        for _ in range(self.work + WARM):
            if frame.f_code is not last:
                last = frame.f_code
                if MARK not in frame.f_globals and last.co_name not in ("<listcomp>", "generate"):
                    break
                for name in last.co_names:
                    if isinstance(other := frame.f_globals.get(name), HotFunction):
                        found.pop(other, None)
                        found[other] = None
            frame = frame.f_back
        return list(found)

    def _compile(self, arguments: tuple[Any, ...], earlier: Native | None) -> Native | None:
        """`earlier` is code that did not fit these arguments."""
        from spirula.gluon.native import jit

        if self.compilations > _MAX_COMPILATIONS:
            raise Unlowerable
        name = jit.entry_name(self, arguments, earlier)
        native = jit.cached(self, name)
        if native is None and earlier is None:
            if self.work >= self.goal and jit.is_too_early(self, arguments):
                self.goal = 2 * self.work + WARM
            if self.work < self.goal:
                self.has_looked, self.is_chosen = True, False
                return None
        native = native or jit.compiled(self, name, arguments, earlier)
        self.compilations += 1
        return native
