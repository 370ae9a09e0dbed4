"""Documentation and attributes, which follow a value through names, records and imports."""

from __future__ import annotations


class Metadata:
    """`definition` identifies the binding that the value first had. `module` describes a record's fields."""

    __slots__ = ("args", "attributes", "comment", "definition", "module")

    def __init__(self, definition: str) -> None:
        self.definition = definition
        self.comment: str | None = None
        self.attributes: dict[str, tuple[str, ...]] = {}
        self.args: tuple[str, ...] = ()
        self.module: dict[str, Metadata] = {}

    def field(self, name: str) -> Metadata:
        return self.module.get(name) or Metadata(f"{self.definition}.{name}")

    def copy(self) -> Metadata:
        other = Metadata(self.definition)
        other.comment, other.args, other.module = self.comment, self.args, self.module
        other.attributes = dict(self.attributes)
        return other

    def __repr__(self) -> str:
        return f"Metadata(comment={self.comment!r}, attributes={self.attributes}, fields={list(self.module)})"
