"""The primitives behind `std`. `group.name` is the entry `name` in the `PRIMITIVES` of the module `group`.

An IO primitive takes its arguments and acts at once; the compiler wraps it in the action. None may call Gluon
code through C (`map`, `sorted`, `f(*arguments)`), because deep recursion must not use the C stack.
"""

from __future__ import annotations

from spirula.gluon.errors import RunError
from spirula.gluon.runtime.calls import NONE, UNIT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from spirula.gluon.runtime.machine import Machine

    _Function = TypeVar("_Function", bound=Callable[..., Any])

FAILED = ("Err", UNIT)
# Groups that share a module. Each has a table named after it.
_MODULES = {
    **dict.fromkeys(("ints", "bytes"), "integers"),
    **dict.fromkeys(("chars", "strings"), "text"),
    **dict.fromkeys(("arrays", "cells", "intrinsic"), "base"),
}
# Primitives that the compiler knows under another name.
_SAME_AS = {
    **dict.fromkeys(("strings.len", "arrays.len"), "length"),
    **dict.fromkeys(("strings.append", "arrays.append"), "concat"),
    **dict.fromkeys(("chars.to_int", "ints.from_byte", "intrinsic.to_action", "intrinsic.from_action"), "cast"),
    **dict.fromkeys(("base.string_compare", "intrinsic.compare"), "compare"),
    "base.string_eq": "equal",
}


class Primitives(dict[str, "Any"]):
    """A group's table. A trailing `_` in a function's name is dropped."""

    def add(self, function: _Function) -> _Function:
        self[function.__name__.removesuffix("_")] = function
        return function

    def stateful(self, function: _Function) -> _Function:
        """Adds a function whose first argument is the machine."""
        self[function.__name__.removesuffix("_")] = _Bound(function, None)
        return function

    def needs(self, ability: str, **functions: Callable[..., Any]) -> None:
        """Adds functions that reach outside. A failure of the system becomes a Gluon error."""
        for name, function in functions.items():
            self[name] = _Bound(function, ability)


class _Bound:
    def __init__(self, function: Callable[..., Any], ability: str | None) -> None:
        self.function = function
        self.ability = ability


def canonical(name: str) -> str:
    return _SAME_AS.get(name, name)


def find(name: str) -> Any:
    group, _, member = name.partition(".")
    module = __import__(f"{__name__}.{_MODULES.get(group, group)}", fromlist=["PRIMITIVES"])
    return getattr(module, group.upper() if group in _MODULES else "PRIMITIVES")[member]


def bind(name: str, machine: Machine) -> Any:
    entry = find(name)
    if not isinstance(entry, _Bound):
        return entry
    function, ability = entry.function, entry.ability
    if ability is None:
        return function.__get__(machine)

    def checked(*arguments: Any) -> Any:
        machine.require(ability, name.partition(".")[2])
        try:
            result = function(machine, *arguments)
        except OSError as error:
            raise RunError(f"{error.strerror} (os error {error.errno})" if error.errno else str(error)) from None
        except ValueError as error:
            raise RunError(str(error)) from None
        return UNIT if result is None else result

    return checked


def option(value: Any) -> tuple[Any, ...]:
    return NONE if value is None else ("Some", value)


def pair(first: Any, second: Any) -> tuple[Any, ...]:
    return (("", "_0", "_1"), first, second)


def text_of(data: bytes) -> bytes:
    """Bytes from outside as a String, which is always UTF-8."""
    return data if data.isascii() else data.decode(errors="replace").encode()
