"""How Gluon's values look in Python where no class of the host stands for them."""

from typing import Any

from spirula.gluon.check.types import Type


class Record(dict[str, Any]):
    """A dictionary whose fields can also be read as attributes."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None


class Variant:
    """A constructor and its arguments: `Variant("Ok", 1)`."""

    __slots__ = ("arguments", "name")
    __match_args__ = ("name", "arguments")

    def __init__(self, name: str, *arguments: Any) -> None:
        self.name = name
        self.arguments = arguments

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Variant) and (self.name, self.arguments) == (other.name, other.arguments)

    def __hash__(self) -> int:
        return hash((self.name, self.arguments))

    def __repr__(self) -> str:
        return f"Variant({', '.join(map(repr, (self.name, *self.arguments)))})"


class Opaque:
    """A Gluon value with no Python form. It can be passed back wherever its type is expected."""

    __slots__ = ("_value", "type")

    def __init__(self, value: Any, type: Type) -> None:
        self._value = value
        self.type = type

    def __repr__(self) -> str:
        return f"<Gluon value of type {self.type}>"


class Foreign:
    """A Python object inside Gluon. The box cannot be called or indexed, so no script can reach the object."""

    __slots__ = ("value",)

    def __init__(self, value: Any) -> None:
        self.value = value
