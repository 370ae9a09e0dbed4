"""A value as Gluon text, going by its type."""

from __future__ import annotations

from spirula.gluon.check import types
from spirula.gluon.runtime.library import base

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ESCAPES = {ord("\\"): "\\\\", ord('"'): '\\"', ord("\n"): "\\n", ord("\r"): "\\r", ord("\t"): "\\t"}


def display(root: Any, root_type: types.Type) -> str:
    pieces: list[str] = []
    # Recursive values, which are the only lists, that are being shown.
    inside: set[int] = set()

    def sequence(opening: str, items: list[tuple[str, Any, types.Type]], closing: str, nested: bool = False) -> None:
        pieces.append(opening)
        for index, (label, item, type) in enumerate(items):
            pieces.append(" " if nested else f"{', ' * bool(index)}{label}")
            show(item, type, nested)
        pieces.append(closing)

    def show(value: Any, type: types.Type, nested: bool) -> None:
        type = types.structure(type)
        head, arguments = types.spine(type)
        if head is types.ARRAY:
            sequence("[", [("", item, arguments[0]) for item in value], "]")
        elif not isinstance(type, types.Row) or isinstance(value, bool):
            pieces.append(_plain(value, head))
        elif id(value) in inside:
            pieces.append("...")
        else:
            inside.update([id(value)] if isinstance(value, list) else [])
            if type.sort == "record":
                record(value, type)
            else:
                variant(value, type, nested)
            inside.discard(id(value))

    def record(value: Any, row: types.Row) -> None:
        names = value[0][1:]
        is_tuple = len(names) != 1 and all(name == f"_{index}" for index, name in enumerate(names))
        labels = [
            "" if is_tuple else f"{name if name[0].isalpha() or name[0] == '_' else f'({name})'} = " for name in names
        ]
        items = [
            (label, item, row.fields.get(name, types.SELF))
            for label, name, item in zip(labels, names, value[1:], strict=True)
        ]
        sequence("(" if is_tuple else "{ ", items, ")" if is_tuple else " }")

    def variant(value: Any, row: types.Row, nested: bool) -> None:
        arrows = types.signature(row.fields.get(value[0], types.SELF))[0]
        known = [arrow.argument for arrow in arrows] or [types.SELF] * (len(value) - 1)
        items = [("", item, type) for item, type in zip(value[1:], known, strict=True)]
        wrapped = nested and bool(items)
        sequence("(" * wrapped + value[0], items, ")" * wrapped, True)

    show(root, root_type, False)
    return "".join(pieces)


def _plain(value: Any, head: types.Type) -> str:
    if head is types.CHAR:
        return base.show_char(value).decode()
    if isinstance(value, float):
        text = base.show_float(value).decode()
        return f"{text}.0" if text.lstrip("-").isdigit() else text
    if isinstance(value, bytes) and head is types.STRING:
        return f'"{value.decode().translate(_ESCAPES)}"'
    if isinstance(value, int):
        return f"{value}b" if head is types.BYTE else str(value)
    if isinstance(head, types.Named) and head is not types.SELF:
        return "<function>" if head is types.ARROW else f"<{head.name}>"
    return base.debug_show(value).decode()
