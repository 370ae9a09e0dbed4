"""A value as Gluon text."""

from __future__ import annotations

from spirula.gluon.runtime.library import base

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from spirula.gluon.check.types import Type

_ESCAPES = {ord("\\"): "\\\\", ord('"'): '\\"', ord("\n"): "\\n", ord("\r"): "\\r", ord("\t"): "\\t"}


def display(root: Any, root_type: Type | None) -> str:
    """The type is needed only to tell a Char, a Byte or an opaque value."""
    pieces: list[str] = []
    # Recursive values, which are the only lists, that are being shown.
    inside: set[int] = set()

    def show(value: Any, type: Type | None, nested: bool) -> None:
        known = _from_type(value, type) if type else []
        if isinstance(known, str) or not isinstance(value, (tuple, list)):
            pieces.append(known if isinstance(known, str) else _plain(value))
            return
        if id(value) in inside:
            pieces.append("...")
            return
        inside.update([id(value)] if isinstance(value, list) else [])
        opening, labels, closing = _punctuation(value, nested)
        is_variant = bool(value) and isinstance(value[0], str)
        pieces.append(opening)
        for at, (label, item) in enumerate(zip(labels, value[len(value) - len(labels) :], strict=True)):
            pieces.append(" " if is_variant else f"{', ' * bool(at)}{label}")
            show(item, known[at] if at < len(known) else None, is_variant)
        pieces.append(closing)
        inside.discard(id(value))

    show(root, root_type, False)
    return "".join(pieces)


def _punctuation(value: Any, nested: bool) -> tuple[str, list[str], str]:
    """What comes before the parts, before each, and after them."""
    tag = value[0] if value else None
    if isinstance(tag, str):
        wrapped = nested and len(value) > 1
        return "(" * wrapped + tag, [""] * (len(value) - 1), ")" * wrapped
    if not isinstance(tag, tuple) or tag[:1] != ("",):
        return "[", [""] * len(value), "]"
    names = tag[1:]
    if len(names) != 1 and all(name == f"_{at}" for at, name in enumerate(names)):
        return "(", [""] * len(names), ")"
    return "{ ", [f"{name} = " if name[0].isalpha() or name[0] == "_" else f"({name}) = " for name in names], " }"


def _from_type(value: Any, type: Type) -> str | list[Type | None]:
    """The value's text if that depends on its type, or else the types of its parts, as far as they are known."""
    from spirula.gluon.check import types

    type = types.structure(type)
    head, arguments = types.spine(type)
    if head is types.CHAR:
        return base.show_char(value).decode()
    if head is types.BYTE:
        return f"{value}b"
    if head is types.ARRAY:
        return [arguments[0]] * len(value)
    if isinstance(type, types.Row) and not isinstance(value, bool):
        if type.sort == "record":
            return [type.fields.get(name) for name in value[0][1:]]
        return [arrow.argument for arrow in types.signature(type.fields.get(value[0], types.SELF))[0]]
    if isinstance(head, types.Named) and head not in types.SELF_EVIDENT and not isinstance(value, (int, float)):
        return f"<{head.name}>"
    return []


def _plain(value: Any) -> str:
    if isinstance(value, float):
        text = base.show_float(value).decode()
        return f"{text}.0" if text.lstrip("-").isdigit() else text
    if isinstance(value, bytes):
        return f'"{value.decode().translate(_ESCAPES)}"'
    return str(value) if isinstance(value, int) else base.debug_show(value).decode()
