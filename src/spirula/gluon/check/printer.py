"""Types as Gluon text."""

from spirula.gluon.check import types
from spirula.gluon.check.types import (
    Applied,
    End,
    Forall,
    Function,
    Meta,
    Named,
    Row,
    Type,
    Unknown,
    Variable,
)

_TOP, _ARGUMENT, _ATOM = range(3)


def show_name(name: str) -> str:
    return name if name[0].isalpha() or name[0] == "_" else f"({name})"


class TypePrinter:
    """Variables keep their names across calls, so that two types in a message can be compared.

    A `canonical` text is the same for types that differ only in the names and order of their variables.
    """

    def __init__(self, canonical: bool = False, budget: int = 5000) -> None:
        self.canonical = canonical
        self.names: dict[Type, str] = {}
        # Shared parts can make the text exponentially long, so it is cut after this many.
        self.budget = budget

    def show(self, type: Type, place: int = _TOP) -> str:
        self.budget -= 1
        if self.budget < 0:
            return "..."
        type = types.resolve(type)
        if isinstance(type, (Variable, Unknown)):
            return self._variable(type)
        if isinstance(type, Named):
            return f"{type.module}.{type.name}" if self.canonical and type.module else show_name(type.name)
        if isinstance(type, Row):
            return self._row(types.flatten(type), place)
        if isinstance(type, Applied):
            text = " ".join([self.show(part, _ATOM) for part in types.parts(type)])
            return f"({text})" if place == _ATOM else text
        if isinstance(type, Function):
            argument = f"[{self.show(type.argument)}]" if type.implicit else self.show(type.argument, _ARGUMENT)
            text = f"{argument} -> {self.show(type.result)}"
        elif isinstance(type, Forall):
            text = self._forall(type)
        else:
            return "()"
        return text if place == _TOP else f"({text})"

    def declaration(self, named: Named) -> str:
        """`T a = ...`, as after `type`."""
        head = " ".join([named.name, *map(self._variable, named.parameters)])
        return head if named.body is None else f"{head} = {self.show(named.body)}"

    def _forall(self, type: Forall) -> str:
        outer = dict(self.names)
        variables = [part for part in types.nodes(type.body) if part in type.variables]
        names = " ".join([self.show(variable) for variable in variables])
        body = self.show(type.body)
        self.names = outer | {key: name for key, name in self.names.items() if isinstance(key, Unknown)}
        return f"forall {names} . {body}" if names else body

    def _variable(self, variable: Variable | Unknown) -> str:
        if variable not in self.names:
            taken = set(self.names.values())
            stem = "" if self.canonical or isinstance(variable, Meta) else variable.name
            choices = (f"{stem}{count or ''}" if stem else _letter(count) for count in range(len(taken) + 1))
            self.names[variable] = next(name for name in choices if name not in taken)
        return self.names[variable]

    def _row(self, row: Row, place: int) -> str:
        if row.sort == "variant":
            text = " ".join([self._constructor(name, field) for name, field in row.fields.items()])
            text = text if isinstance(row.tail, End) else f"{text} .. {self.show(row.tail, _ATOM)}".lstrip()
            return text if place == _TOP else f"({text})"
        names = list(row.fields)
        if row.sort == "record" and isinstance(row.tail, End) and not row.types and len(names) != 1:
            if names == [f"_{index}" for index in range(len(names))]:
                return f"({', '.join([self.show(field) for field in row.fields.values()])})"
        fields = [f"{show_name(name)} : {self.show(field)}" for name, field in row.fields.items()]
        text = ", ".join([*row.types, *fields])
        tail = "" if isinstance(row.tail, End) else f"| {self.show(row.tail)}"
        opening, closing = ("[|", "|]") if row.sort == "effect" else ("{", "}")
        return " ".join(part for part in (opening, text, tail, closing) if part)

    def _constructor(self, name: str, type: Type) -> str:
        arrows, result = types.signature(type)
        if result is not types.SELF:
            return f"| {name} : {self.show(type)}"
        return " ".join(["|", name, *[self.show(arrow.argument, _ATOM) for arrow in arrows]])


def _letter(count: int) -> str:
    return chr(ord("a") + count % 26) + (str(count // 26) if count >= 26 else "")


def show_type(type: Type) -> str:
    return TypePrinter().show(type)
