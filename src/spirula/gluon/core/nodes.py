"""Core: an untyped lambda calculus in which every implicit argument, pattern and field offset is explicit.

The simplifier's output also keeps these rules, on which the back ends rely:

- Every operand is an `Atom`, and every `Lambda` is bound to a variable.
- A call of a variable that is defined as a lambda has exactly that lambda's arguments. Any other has one.
- Only a lambda may mention a variable before its binding, and that variable is `recursive` or global.
"""

from __future__ import annotations

from collections.abc import Iterator

# A function's name, its file, the line, and the start and end in the text.
Frame = tuple[str, str, int, int, int]
# Where an operation was written, followed by the calls through which it was inlined.
Site = tuple[Frame, ...]
# A constructor's name; a record's shape, which is "" and then its field names; or None for an array.
Tag = str | tuple[str, ...] | None


class Expr:
    __slots__ = ()

    def operands(self) -> list[Expr]:
        return []

    def __repr__(self) -> str:
        from spirula.gluon.core.printer import show_core

        return show_core(self)


class Var(Expr):
    """A global has a `home`, the key of its module, and an `index` among that module's globals."""

    __slots__ = ("definition", "home", "implicit", "index", "name", "recursive", "uses")

    def __init__(self, name: str = "", implicit: bool = False) -> None:
        self.name = name
        self.implicit = implicit
        self.uses = 0
        self.definition: Expr | None = None
        self.recursive = False
        self.home: str | None = None
        self.index = -1


class Const(Expr):
    """A number, a string, a Bool, or a constructor or record with nothing in it."""

    __slots__ = ("value",)

    def __init__(self, value: object) -> None:
        self.value = value


Atom = Var | Const


class Lambda(Expr):
    """`name` is empty unless it is a function of its own in a stack trace. `size` is 0 until it is simplified."""

    __slots__ = ("body", "free", "name", "parameters", "size")

    def __init__(self, parameters: list[Var], body: Expr, name: str = "") -> None:
        self.parameters = parameters
        self.body = body
        self.name = name
        self.size = 0
        self.free: list[Var] = []

    def operands(self) -> list[Expr]:
        return [self.body]


class Call(Expr):
    __slots__ = ("arguments", "function", "site")

    def __init__(self, function: Expr, arguments: list[Expr], site: Site) -> None:
        self.function = function
        self.arguments = arguments
        self.site = site

    def operands(self) -> list[Expr]:
        return [self.function, *self.arguments]


class Primitive(Expr):
    """An operator such as `Int+`, or `module.function` of the run-time library."""

    __slots__ = ("arguments", "name", "site")

    def __init__(self, name: str, arguments: list[Expr], site: Site) -> None:
        self.name = name
        self.arguments = arguments
        self.site = site

    def operands(self) -> list[Expr]:
        return self.arguments


class Make(Expr):
    """At run time a tuple: the tag, if there is one, and then the arguments."""

    __slots__ = ("arguments", "tag")

    def __init__(self, tag: Tag, arguments: list[Expr]) -> None:
        self.tag = tag
        self.arguments = arguments

    def operands(self) -> list[Expr]:
        return self.arguments


class Field(Expr):
    """`key` counts from 1, or is a name where the record's layout is not known."""

    __slots__ = ("key", "record")

    def __init__(self, record: Expr, key: int | str) -> None:
        self.record = record
        self.key = key

    def operands(self) -> list[Expr]:
        return [self.record]


class Switch(Expr):
    """Chooses by the subject's value, or with `by_tag` by its constructor. On a Bool, the one case is True."""

    __slots__ = ("by_tag", "cases", "default", "subject")

    def __init__(self, subject: Expr, cases: dict[object, Expr], default: Expr, by_tag: bool) -> None:
        self.subject = subject
        self.cases = cases
        self.default = default
        self.by_tag = by_tag

    def operands(self) -> list[Expr]:
        return [self.subject, *self.cases.values(), self.default]


class Block(Expr):
    __slots__ = ("bindings", "result")

    def __init__(self, bindings: list[tuple[Var, Expr]], result: Expr) -> None:
        self.bindings = bindings
        self.result = result

    def operands(self) -> list[Expr]:
        return [*[value for _, value in self.bindings], self.result]


UNIT = Const((("",),))
TRUE, FALSE = Const(True), Const(False)


def make(tag: Tag, arguments: list[Expr]) -> Expr:
    return Make(tag, arguments) if arguments else Const(() if tag is None else (tag,))


def block(bindings: list[tuple[Var, Expr]], result: Expr) -> Expr:
    return Block(bindings, result) if bindings else result


def branch(condition: Expr, then: Expr, otherwise: Expr) -> Switch:
    return Switch(condition, {True: then}, otherwise, False)


def is_branch(switch: Switch) -> bool:
    return next(iter(switch.cases)) is True


def known_function(expr: Expr) -> Lambda | None:
    return expr.definition if isinstance(expr, Var) and isinstance(expr.definition, Lambda) else None


def walk(expr: Expr, into_lambdas: bool = True) -> Iterator[Expr]:
    pending = [expr]
    while pending:
        current = pending.pop()
        yield current
        if into_lambdas or not isinstance(current, Lambda):
            pending += current.operands()


def tails(expr: Expr) -> Iterator[Expr]:
    """The expressions that can give this one its value."""
    pending = [expr]
    while pending:
        current = pending.pop()
        if isinstance(current, Block):
            pending.append(current.result)
        elif isinstance(current, Switch):
            pending += [*current.cases.values(), current.default]
        else:
            yield current


def loops(variable: Var, function: Lambda) -> bool:
    """Whether the function calls itself in tail position."""
    return any(isinstance(tail, Call) and tail.function is variable for tail in tails(function.body))
