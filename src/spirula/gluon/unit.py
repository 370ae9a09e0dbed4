"""A compiled module, and its form in the disk cache."""

from __future__ import annotations

import marshal
import os
from _thread import allocate_lock, stack_size, start_new_thread
from time import sleep

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any

    from spirula.gluon.check.types import Named, Type
    from spirula.gluon.core.nodes import Site, Var
    from spirula.gluon.expand.metadata import Metadata

_STORED = (
    "name",
    "key",
    "digest",
    "imports",
    "links",
    "code",
    "sites",
    "result",
    "arity",
    "constructors",
    "warnings",
    "outcome",
    "pickles",
)
# Windows allows less than 256 MiB.
_DEEP_STACK_BYTES = (255 if os.name == "nt" else 512) << 20
# The stack size of new threads is the whole process's.
_STACK_SIZE_LOCK = allocate_lock()


class Unit:
    """Running it takes only the plain fields. What importers need is unpickled when it is first asked for.

    `key` stands for the source and all that it imports, so other modules may refer to its globals by number.
    """

    name: str
    key: str
    digest: str
    # Each import's name and key, and whether the compiler wrote it.
    imports: list[tuple[str, str, bool]]
    links: dict[tuple[str, int], str]
    code: CodeType
    sites: list[Site]
    result: int
    # The number of parameters that the result takes at once, where it is a function of this module.
    arity = 1
    # For each constructor that it or its imports declare, its type's name if that type is recursive, or else "".
    constructors: dict[str, str]
    warnings: list[str]
    # "silent" (IO or unit), "plain" (Int or Bool), "evident" (shown without its type, which spares unpickling that)
    # or "other".
    outcome: str
    pickles: dict[str, bytes]

    def __init__(self, by_key: Callable[[str], Unit]) -> None:
        self.by_key = by_key
        # Whether it has an entry in the disk cache, and so will be seen again.
        self.is_stored = False
        self.parts: dict[str, Any] = {}
        self.constructors = {}

    @property
    def recursive(self) -> dict[str, str]:
        """At run time a constructor is only a name, so this is a guess where two types share one."""
        return {tag: type for tag, type in self.constructors.items() if type}

    @property
    def type(self) -> Type:
        return self._part("types")[0]  # type: ignore[no-any-return]

    @property
    def declared(self) -> list[Named]:
        return self._part("types")[1]  # type: ignore[no-any-return]

    @property
    def metadata(self) -> Metadata:
        return self._part("metadata")  # type: ignore[no-any-return]

    @property
    def globals(self) -> list[Var]:
        """In order of index, and then the local functions that may become machine code."""
        return self._part("globals")  # type: ignore[no-any-return]

    def _part(self, name: str) -> Any:
        if name not in self.parts:
            from _pickle import Unpickler
            from io import BytesIO

            from spirula.gluon.check.types import BUILTINS

            by_key = self.by_key

            class Reader(Unpickler):
                def persistent_load(self, place: tuple[str, int]) -> Any:
                    if name == "globals":
                        return by_key(place[0]).globals[place[1]]
                    return (by_key(place[0]).declared if place[0] else BUILTINS)[place[1]]

            self.parts[name] = Reader(BytesIO(self.pickles[name])).load()
        return self.parts[name]

    def _pickle(self, part: object) -> bytes:
        from _pickle import Pickler
        from io import BytesIO

        own = self.key

        class Writer(Pickler):
            def persistent_id(self, item: Any) -> tuple[str, int] | None:
                """Other modules' types and globals are stored as references."""
                home = getattr(item, "home", None)
                return (home, item.index) if isinstance(home, str) and home != own else None

        stream = BytesIO()
        Writer(stream, -1).dump(part)
        return stream.getvalue()

    def dumps(self) -> bytes | None:
        """None if the code is nested too deeply for Python to store."""
        self.pickles = on_deep_stack(lambda: {name: self._pickle(part) for name, part in self.parts.items()})
        try:
            return marshal.dumps([getattr(self, field) for field in _STORED])
        except ValueError:
            return None

    def loads(self, data: bytes) -> Unit:
        vars(self).update(zip(_STORED, marshal.loads(data), strict=True))
        return self


def on_deep_stack(action: Callable[[], Any]) -> Any:
    """Python's compiler and pickler recurse in C, as deeply as a program nests."""
    outcome: list[Any] = []
    finished = allocate_lock()

    def work() -> None:
        try:
            outcome[:] = action(), None
        except BaseException as error:
            outcome[:] = None, error
        finished.release()

    finished.acquire()
    _start_deep_thread(work)
    finished.acquire()
    if outcome[1] is not None:
        raise outcome[1]
    return outcome[0]


def _start_deep_thread(work: Callable[[], None]) -> None:
    """Under a cap on address space there may be no room until the threads that have just finished are gone."""
    for _ in range(100):
        with _STACK_SIZE_LOCK:
            size = stack_size(_DEEP_STACK_BYTES)
            try:
                start_new_thread(work, ())
                return
            except RuntimeError:
                pass
            finally:
                stack_size(size)
        sleep(0.01)
    raise MemoryError(f"no room for a stack of {_DEEP_STACK_BYTES >> 20} MiB")
