"""One VM's running state: its modules' globals, what it may do, and where its output goes."""

from __future__ import annotations

import gc
import sys

from spirula.errors import Error
from spirula.gluon.errors import Denied
from spirula.gluon.runtime import calls, library, support
from spirula.gluon.runtime.guard import DEFAULT_STACK, Guard, with_room

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any, TextIO

    from spirula.gluon.loader import Loader
    from spirula.gluon.unit import Unit

ABILITIES = ("files", "processes", "environment", "network", "input")
# Calls and rounds after which a numeric function is worth the 0.1 s that it takes to start LLVM.
HOT = 200_000
# Gluon's values and the compiler's hardly ever form cycles, so frequent collections would find nothing.
_COLLECTION_THRESHOLD = 200_000
_LARGE = 1 << 16


class Machine:
    def __init__(self, loader: Loader, abilities: Iterable[str], guard: Guard | None = None) -> None:
        self.loader = loader
        self.abilities: set[str] = set()
        self.grant(abilities)
        self.guard = guard or Guard(None, DEFAULT_STACK, None)
        self.stdout: TextIO | None = None
        self.stderr: TextIO | None = None
        self.arguments = sys.argv
        self.hot: int | None = HOT
        self.namespaces: dict[str, dict[str, Any]] = {}
        self.builtins = dict(support.BUILTINS)
        if self.guard.memory_limit is not None:
            self.builtins["concat"] = self._concat

    def grant(self, abilities: Iterable[str]) -> None:
        for ability in abilities:
            if ability not in ABILITIES:
                raise Error(f"unknown ability {ability!r}; the abilities are {', '.join(ABILITIES)}")
            self.abilities.add(ability)

    def require(self, ability: str, what: str) -> None:
        if ability not in self.abilities:
            raise Denied(f"`{what}` needs the ability {ability!r}, which this VM has not been granted")

    def _concat(self, left: Any, right: Any) -> Any:
        # Doubling outruns any watchdog.
        if len(left) + len(right) > _LARGE:
            self.guard.reserve((len(left) + len(right)) * (1 if isinstance(left, bytes) else 8))
        return left + right

    def run(self, action: Callable[[], Any]) -> Any:
        """Do something that may take long: compiling, or running a whole module."""
        before = gc.get_threshold()
        if not 0 < before[0] < _COLLECTION_THRESHOLD:
            return self.guard.run(with_room, action)
        try:
            gc.set_threshold(_COLLECTION_THRESHOLD)
            return self.guard.run(with_room, action)
        finally:
            gc.set_threshold(*before)

    def value(self, unit: Unit, keep: bool = True) -> Any:
        """The module's value. It runs once, unless it is not to be kept."""
        value = self.namespace(unit)[f"g{unit.result}"]
        if not keep:
            del self.namespaces[unit.key]
        return calls.curry(unit.arity)(value) if unit.arity > 1 else value

    def namespace(self, unit: Unit) -> dict[str, Any]:
        if unit.key not in self.namespaces:
            for _, key, _ in unit.imports:
                # The built-in modules have no effects, so they run only if something of theirs is linked.
                if not self.loader.is_standard(key):
                    self.namespace(self.loader.by_key(key))
            namespace: dict[str, Any] = {"__builtins__": self.builtins, calls.MARK: unit.sites}
            for (source, index), name in unit.links.items():
                if source != "counter":
                    namespace[name] = self._link(unit, namespace, source, index)
            exec(unit.code, namespace)
            self.namespaces[unit.key] = namespace
        return self.namespaces[unit.key]

    def _link(self, unit: Unit, namespace: dict[str, Any], source: str, index: int) -> Any:
        if index < 0:
            return library.bind(source, self)
        if source == "curry":
            return calls.curry(index)
        if source not in ("native", "inner"):
            return self.global_value(source, index)
        from spirula.gluon.runtime.hot import HotFunction

        return HotFunction(self, unit, namespace, index, source == "inner")

    def global_value(self, home: str, index: int) -> Any:
        return self.namespace(self.loader.by_key(home))[f"g{index}"]
