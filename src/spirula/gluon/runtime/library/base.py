"""Errors, `show`, arrays, references and lazy values."""

from __future__ import annotations

from spirula.gluon.errors import RunError
from spirula.gluon.runtime.calls import UNIT
from spirula.gluon.runtime.library import Primitives, console, option

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from spirula.gluon.runtime.machine import Machine

PRIMITIVES, ARRAYS, CELLS, INTRINSIC = Primitives(), Primitives(), Primitives(), Primitives()
_ESCAPES = {"\n": "\\n", "\r": "\\r", "\t": "\\t", "\0": "\\0", "'": "\\'", "\\": "\\\\"}
_DEBUG_PARTS = 10_000


@PRIMITIVES.add
def error(message: bytes) -> None:
    raise RunError(message.decode())


@PRIMITIVES.add
def show_float(value: float) -> bytes:
    """The shortest digits that read back as the value, with no exponent."""
    text = repr(value)
    if "e" in text:
        from decimal import Decimal

        text = format(Decimal(text), "f")
    return text.removesuffix(".0").replace("nan", "NaN").encode()


@PRIMITIVES.add
def show_char(code: int) -> bytes:
    if 39 < code < 127 and code != 92:
        return b"'%c'" % code
    letter = chr(code)
    text = _ESCAPES.get(letter) or (letter if letter.isprintable() else f"\\u{{{code:x}}}")
    return f"'{text}'".encode()


@PRIMITIVES.add
def discriminant_value(value: Any) -> int:
    if isinstance(value, (tuple, list)) and value and isinstance(value[0], str):
        raise RunError("`discriminant_value` must be called directly, on a variant whose type is known")
    return int(value is True)


@PRIMITIVES.add
def debug_show(root: Any) -> bytes:
    """A value without its type, so a Char or Byte shows as a number."""
    budget = _DEBUG_PARTS

    def show(value: Any, nested: bool = False) -> str:
        nonlocal budget
        budget -= 1
        if budget < 0:
            return "..."
        if isinstance(value, bytes):
            return f'"{value.decode()}"'
        if not isinstance(value, tuple):
            return repr(value) if isinstance(value, (int, float)) else "<function>" if callable(value) else "<opaque>"
        if value and isinstance(value[0], str):
            text = " ".join([value[0], *[show(part, True) for part in value[1:]]])
            return f"({text})" if nested and value[1:] else text
        if value and isinstance(value[0], tuple) and value[0][:1] == ("",):
            fields = [f"{name} = {show(part)}" for name, part in zip(value[0][1:], value[1:], strict=True)]
            return f"{{ {', '.join(fields)} }}" if fields else "()"
        return f"[{', '.join([show(item) for item in value[:_DEBUG_PARTS]])}]"

    return show(root).encode()


@PRIMITIVES.add
def debug_tag(value: Any) -> Any:
    if isinstance(value, bool):
        return option(str(value).encode())
    return option(value[0].encode() if isinstance(value, tuple) and value and isinstance(value[0], str) else None)


@PRIMITIVES.add
def fill(placeholder: list[Any], value: Any) -> Any:
    placeholder += value
    return UNIT


PRIMITIVES.update(empty=list, show_int=lambda value: b"%d" % value, show_byte=lambda value: b"%d" % value)


def out_of_range(index: int) -> RunError:
    return RunError(f"Index {index} is out of range")


@ARRAYS.add
def index(array: tuple[Any, ...], at: int) -> Any:
    if not 0 <= at < len(array):
        raise out_of_range(at)
    return array[at]


@ARRAYS.add
def slice_(array: tuple[Any, ...], start: int, end: int) -> tuple[Any, ...]:
    if start > end:
        raise RunError(f"slice index starts at {start} but ends at {end}")
    if start < 0 or end > len(array):
        raise RunError(f"index {start if start < 0 else end} is out of range for array of length {len(array)}")
    return array[start:end]


@INTRINSIC.add
def to_array(pile: Any) -> tuple[Any, ...]:
    items = []
    while len(pile) > 1:
        _, item, pile = pile
        items.append(item)
    return tuple(items[::-1])


@INTRINSIC.add
def generate(count: int, item: Any) -> tuple[Any, ...]:
    return tuple([item(at) for at in range(count)])


@INTRINSIC.stateful
def join(machine: Machine, separator: bytes, texts: tuple[bytes, ...]) -> bytes:
    machine.guard.reserve(sum(map(len, texts)))
    return separator.join(texts)


@PRIMITIVES.stateful
def debug_trace(machine: Machine, value: Any) -> Any:
    return console.println(machine, debug_show(value))


def _only_native(_: object) -> None:
    raise RunError("this primitive exists only in machine code")


INTRINSIC.update(dict.fromkeys(("to_bits", "from_bits", "truncate", "retry"), _only_native))


def store(cell: list[Any], value: Any) -> Any:
    cell[0] = value
    return UNIT


CELLS["<-"] = store


class Lazy:
    """`thunk` is None once `value` is known."""

    __slots__ = ("thunk", "value")

    def __init__(self, thunk: Any) -> None:
        self.thunk = thunk
        self.value = None


def _loop(_: object) -> None:
    raise RunError("<<loop>>")


@CELLS.add
def force(lazy: Lazy) -> Any:
    thunk = lazy.thunk
    if thunk is not None:
        lazy.thunk = _loop
        try:
            lazy.value = thunk(UNIT)
            thunk = None
        finally:
            lazy.thunk = thunk
    return lazy.value


CELLS["lazy"] = Lazy
