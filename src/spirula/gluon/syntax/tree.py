"""The syntax tree. Later stages fill in the fields that have defaults."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeVar, dataclass_transform

_Class = TypeVar("_Class")


@dataclass_transform(eq_default=False)
def node(cls: type[_Class]) -> type[_Class]:
    return dataclass(eq=False, repr=False)(cls)


class Symbol:
    """One binding of a name. Two bindings of the same name have different symbols."""

    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name


@node
class Node:
    """`start` and `end` are offsets into the source text."""

    start: int
    end: int

    def children(self) -> Iterator[Node]:
        for value in vars(self).values():
            if isinstance(value, Node):
                yield value
            elif isinstance(value, list):
                yield from value

    def walk(self) -> Iterator[Node]:
        """This node and all below it, parents first."""
        pending: list[Node] = [self]
        while pending:
            current = pending.pop()
            yield current
            pending.extend(reversed(list(current.children())))


@node
class Attribute(Node):
    name: str
    arguments: tuple[str, ...]


@node
class Header(Node):
    """The documentation and attributes in front of a binding or field."""

    comment: str | None
    attributes: list[Attribute]


class TypeSyntax(Node):
    pass


@node
class TypeName(TypeSyntax):
    """A named type, a variable, `_` or `->`."""

    name: str


@node
class TypeProjection(TypeSyntax):
    root: Name
    path: tuple[str, ...]


@node
class TypeApply(TypeSyntax):
    head: TypeSyntax
    arguments: list[TypeSyntax]


@node
class FunctionType(TypeSyntax):
    argument: TypeSyntax
    result: TypeSyntax
    implicit: bool


@node
class ForallType(TypeSyntax):
    variables: tuple[str, ...]
    body: TypeSyntax


@node
class TupleType(TypeSyntax):
    """With one item, only parentheses."""

    items: list[TypeSyntax]


@node
class TypeParameter(Node):
    """Kinds are written like types."""

    name: str
    kind: TypeSyntax | None


@node
class FieldType(Node):
    """`x : T`, or the type field `T` or `T a = U`."""

    header: Header | None
    name: str
    parameters: list[TypeParameter]
    type: TypeSyntax | None


@node
class RowType(TypeSyntax):
    fields: list[FieldType]
    tail: TypeSyntax | None
    effect: bool


@node
class ConstructorType(Node):
    """Either `C A B`, or `C : signature`."""

    name: str
    arguments: list[TypeSyntax]
    signature: TypeSyntax | None


@node
class VariantType(TypeSyntax):
    constructors: list[ConstructorType]
    tail: TypeSyntax | None


class Pattern(Node):
    pass


@node
class Binder(Pattern):
    """A name being bound. `implicit` marks the parameter `?name`."""

    symbol: Symbol
    implicit: bool = False


@node
class ConstructorPattern(Pattern):
    name: str
    arguments: list[Pattern]


@node
class LiteralPattern(Pattern):
    literal: Literal


@node
class TuplePattern(Pattern):
    items: list[Pattern]


@node
class AsPattern(Pattern):
    binder: Binder
    pattern: Pattern


@node
class FieldPattern(Node):
    """A type field has no pattern."""

    name: str
    pattern: Pattern | None


@node
class RecordPattern(Pattern):
    """`implicits` stands for the whole record when the pattern ends in `?`."""

    fields: list[FieldPattern]
    implicits: Binder | None


class Expression(Node):
    pass


@node
class Name(Expression):
    """A variable, an operator or a constructor. Only variables and operators get a symbol."""

    name: str
    symbol: Symbol | None = None


@node
class Literal(Expression):
    """`kind` names the type. A String is UTF-8 bytes, and a Char its code point."""

    kind: str
    value: int | float | bytes


@node
class Project(Expression):
    record: Expression
    name: str


@node
class Tuple(Expression):
    """With one item, only parentheses."""

    items: list[Expression]


@node
class Array(Expression):
    items: list[Expression]


@node
class Field(Node):
    """A type field has no value."""

    header: Header | None
    name: str
    value: Expression | None


@node
class Record(Expression):
    fields: list[Field]
    base: Expression | None


@node
class Apply(Expression):
    function: Expression
    implicits: list[Expression]
    arguments: list[Expression]


@node
class Macro(Expression):
    """`module` is the name that `import!` resolved to. `generated` marks one that the compiler wrote."""

    name: str
    arguments: list[Expression]
    module: str = ""
    generated: bool = False


@node
class Infix(Expression):
    """Operands and operators as written. `reparse_infix` leaves one operator in each."""

    operands: list[Expression]
    operators: list[Name]


@node
class Lambda(Expression):
    parameters: list[Binder]
    body: Expression


@node
class If(Expression):
    condition: Expression
    then: Expression
    otherwise: Expression


@node
class Arm(Node):
    pattern: Pattern
    body: Expression


@node
class Match(Expression):
    subject: Expression
    arms: list[Arm]


class Invalid(Expression):
    """Stands for text that an error has been reported about."""


class Statement(Node):
    pass


@node
class Binding(Node):
    header: Header | None
    pattern: Pattern
    parameters: list[Binder]
    annotation: TypeSyntax | None
    value: Expression


@node
class Let(Statement):
    bindings: list[Binding]
    recursive: bool
    # Brings back a line of a REPL session, whose types may be defined again.
    from_session: bool = False


@node
class TypeBinding(Node):
    header: Header | None
    name: str
    parameters: list[TypeParameter]
    body: TypeSyntax


@node
class TypeGroup(Statement):
    bindings: list[TypeBinding]
    recursive: bool


@node
class Do(Statement):
    """`keyword` is "do", "seq", or empty for a bare expression."""

    keyword: str
    pattern: Pattern | None
    annotation: TypeSyntax | None
    value: Expression
    flat_map: Name


@node
class Block(Expression):
    """Flat, so that no stage recurses on the length of a file."""

    statements: list[Statement]
    result: Expression


def is_upper(name: str) -> bool:
    """Whether the name is that of a type or constructor."""
    return name[0].isupper()


def is_operator(name: str) -> bool:
    return not (name[0].isalpha() or name[0] == "_")


def last_expression(expression: Expression) -> Expression:
    """What gives the value, inside any parentheses and after any statements."""
    while isinstance(expression := unwrap(expression), Block):
        expression = expression.result
    return expression


def unwrap(expression: Expression) -> Expression:
    """The expression inside any parentheses."""
    while isinstance(expression, Tuple) and len(expression.items) == 1:
        expression = expression.items[0]
    return expression


def binders(pattern: Pattern) -> list[Binder]:
    return [item for item in pattern.walk() if isinstance(item, Binder)]
