"""Metadata, debug locations and attributes: what describes values without being one."""

from __future__ import annotations

from typing import Any, ClassVar, NamedTuple, final

from spirula.llvm.spelling import quote
from spirula.llvm.types import Type


@final
class Symbol:
    """A bare word in metadata, such as `DW_TAG_member`, or several flags joined by ` | `."""

    __match_args__: ClassVar = ("text",)

    def __init__(self, text: str) -> None:
        self.text = text

    def __repr__(self) -> str:
        return self.text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Symbol) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self.text)


class UnreadText:
    """Metadata that the reader has only checked. Its owner has this as `unread`, and a place in it as `unread_at`."""

    def fill(self, owner: object) -> None:
        """Read the owner's part, and set its `unread` to None."""
        raise NotImplementedError


@final
class MetadataNode:
    """A tuple (`kind` is ""), or a specialized node such as `DILocation`. Nodes may form cycles.

    Each of `elements` and `fields` is a node, a string, an int, a bool, a `Symbol`, a value, a list of those, or None.
    """

    __match_args__: ClassVar = ("kind", "elements", "fields")

    def __init__(
        self,
        kind: str = "",
        elements: tuple[Any, ...] = (),
        fields: dict[str, Any] | None = None,
        distinct: bool = False,
    ) -> None:
        self._kind = kind
        self._elements = elements
        self._fields: dict[str, Any] = {} if fields is None else fields
        self._distinct = distinct
        self.unread: UnreadText | None = None
        self.unread_at = 0

    def hold(self, kind: str, elements: tuple[Any, ...], fields: dict[str, Any], distinct: bool) -> None:
        self._kind, self._elements, self._fields, self._distinct = kind, elements, fields, distinct
        self.unread = None

    def _filled(self) -> MetadataNode:
        unread = self.unread
        if unread is not None:
            unread.fill(self)
        return self

    @property
    def kind(self) -> str:
        return self._filled()._kind

    @kind.setter
    def kind(self, kind: str) -> None:
        self._filled()._kind = kind

    @property
    def elements(self) -> tuple[Any, ...]:
        return self._filled()._elements

    @elements.setter
    def elements(self, elements: tuple[Any, ...]) -> None:
        self._filled()._elements = elements

    @property
    def fields(self) -> dict[str, Any]:
        return self._filled()._fields

    @fields.setter
    def fields(self, fields: dict[str, Any]) -> None:
        self._filled()._fields = fields

    @property
    def distinct(self) -> bool:
        return self._filled()._distinct

    @distinct.setter
    def distinct(self, distinct: bool) -> None:
        self._filled()._distinct = distinct

    def __reduce__(self) -> tuple[object, ...]:
        return MetadataNode, (self.kind, (), None, self.distinct), {"_elements": self.elements, "_fields": self.fields}

    def __repr__(self) -> str:
        return f"<!{self.kind} {', '.join(self.fields) or len(self.elements)}>"


class DebugLocation(NamedTuple):
    file: str
    directory: str
    line: int
    column: int | None


def _field(node: object, name: str, expected: type) -> Any:
    value = node.fields.get(name) if isinstance(node, MetadataNode) else None
    return value if isinstance(value, expected) else None


def location_of(node: MetadataNode | None) -> DebugLocation | None:
    """The place that a `DILocation`, `DISubprogram` or `DIGlobalVariableExpression` names."""
    node = _field(node, "var", MetadataNode) or node
    if node is None:
        return None
    file = _field(node, "file", MetadataNode) or _field(_field(node, "scope", MetadataNode), "file", MetadataNode)
    name, directory = _field(file, "filename", str) or "", _field(file, "directory", str) or ""
    return DebugLocation(name, directory, _field(node, "line", int) or 0, _field(node, "column", int))


@final
class DebugRecord:
    """A line such as `#dbg_value(...)`, whose `kind` is "dbg_value". Its arguments are metadata."""

    __match_args__: ClassVar = ("kind", "arguments")

    def __init__(self, kind: str, arguments: tuple[Any, ...]) -> None:
        self.kind = kind
        # All of them, or those before the unread ones, which hold no values.
        self.read_arguments = arguments
        self.unread: UnreadText | None = None
        self.unread_at = 0

    @property
    def arguments(self) -> tuple[Any, ...]:
        unread = self.unread
        if unread is not None:
            unread.fill(self)
        return self.read_arguments

    @arguments.setter
    def arguments(self, arguments: tuple[Any, ...]) -> None:
        self.read_arguments = arguments
        self.unread = None


@final
class Attribute:
    """`nounwind`, `align 8` (an int), `byval(T)` (a type), `memory(read)` (the text inside), or `"key"="value"`.

    Immutable.
    """

    __match_args__: ClassVar = ("name", "value")

    def __init__(self, name: str, value: int | str | Type | None = None, is_string: bool = False) -> None:
        self.name = name
        self.value = value
        self.is_string = is_string

    def __repr__(self) -> str:
        if self.is_string:
            return quote(self.name) + ("" if self.value is None else "=" + quote(str(self.value)))
        if self.value is None:
            return self.name
        return f"align {self.value}" if self.name == "align" else f"{self.name}({self.value})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Attribute) and repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(self.name)


def find_attribute(attributes: tuple[Attribute, ...], name: str) -> Attribute | None:
    for attribute in attributes:
        if attribute.name == name:
            return attribute
    return None
