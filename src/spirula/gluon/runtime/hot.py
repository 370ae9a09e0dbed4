"""Deciding when a numeric function becomes machine code.

Each such function counts its calls and rounds, and comes here when its allowance is used up. The first, short one
only looks in the disk cache. LLVM is loaded after the second, when the time lost to it is already half won back.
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

WARM = 5000
_MAX_COMPILATIONS = 4
# The rounds that machine code may lose to the cost of its calls before it is given up.
_MAX_LOSS = 20_000
_FRAMES_SEARCHED = 50


class HotFunction:
    def __init__(self, machine: Machine, unit: Unit, namespace: dict[str, Any], index: int) -> None:
        self.machine = machine
        self.unit = unit
        self.namespace = namespace
        self.index = index
        self.native: Native | None = None
        self.is_hot = machine.hot == 0
        self.is_chosen = False
        self.compilations = 0
        self.allow(None if machine.hot is None else min(WARM, machine.hot))

    def allow(self, rounds: int | None) -> None:
        """Let the bytecode run this long, or with None for good."""
        self.is_given_up = rounds is None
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

    def __call__(self, arguments: tuple[Any, ...]) -> Any:
        """The function's result, or None if the bytecode should go on."""
        if self.native is not None:
            try:
                return self._run(self.native, arguments)
            except Misfit:
                self.compilations += 1
        elif self._defers():
            return None
        self.machine.guard.deepen()
        from spirula.gluon.native import shapes

        try:
            self.native = self._compile(shapes.record([shapes.shape_of(one) for one in arguments]))
            return self.native and self._run(self.native, arguments)
        except (Unlowerable, Misfit):
            self.allow(None)
            return None

    def _run(self, native: Native, arguments: tuple[Any, ...]) -> Any:
        # Taken out while it runs, since a signal handler could call the function again.
        self.native = None
        try:
            result = native.call(arguments)
        finally:
            self.native = native
        if result is None or (native.gain < -_MAX_LOSS - native.copied and self.machine.hot):
            self.allow(None)
        return result

    def _defers(self) -> bool:
        """Whether a numeric loop further out should be compiled instead, with this function inside it."""
        frame: Any = _getframe(2)
        outermost = self
        for _ in range(_FRAMES_SEARCHED):
            if (
                MARK not in frame.f_globals
                and frame.f_code.co_name != "<listcomp>"
                and frame.f_code.co_name != "generate"
            ):
                break
            for name in frame.f_code.co_names:
                other = frame.f_globals.get(name)
                if isinstance(other, HotFunction) and not (other.is_chosen or other.is_given_up or other.native):
                    outermost = other
            frame = frame.f_back
        if outermost is self:
            return False
        outermost.is_chosen = True
        outermost.is_hot |= self.is_hot
        outermost.allow(0)
        self.allow(WARM)
        return True

    def _compile(self, inputs: Any) -> Native | None:
        from spirula.gluon.native import jit, shapes

        if self.compilations > _MAX_COMPILATIONS:
            raise Unlowerable
        if self.native is not None:
            try:
                inputs = shapes.join(self.native.inputs, inputs)
            except Unlowerable:
                self.compilations += 1
        shapes.kinds(inputs)
        native = jit.cached(self, inputs)
        if native or self.is_hot or self.native:
            return native or jit.compiled(self, inputs)
        self.is_hot, self.is_chosen = True, False
        self.allow(self.machine.hot)
        return None
