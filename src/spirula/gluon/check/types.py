"""Types. Kinds are types too, built from `TYPE`, `ROW` and `Function`."""

from __future__ import annotations


class Type:
    __slots__ = ()

    def __str__(self) -> str:
        from spirula.gluon.check.printer import show_type

        return show_type(self)

    __repr__ = __str__


class Unknown(Type):
    """A variable of the inference. `level` counts the scopes around it, so deeper ones can be generalized."""

    __slots__ = ("level", "name", "target")

    def __init__(self, level: int, name: str = "") -> None:
        self.level = level
        self.name = name
        self.target: Type | None = None


class Meta(Unknown):
    """Stands for a type that is not known yet."""

    __slots__ = ()


class Rigid(Unknown):
    """A signature's or an existential's variable. It has a target only inside an arm that refines it."""

    __slots__ = ()


class Variable(Type):
    """Bound by a `Forall` or by a `Named` type's parameters."""

    __slots__ = ("name",)

    def __init__(self, name: str) -> None:
        self.name = name


class Named(Type):
    """An alias, or with no `body` an opaque type. `home` is its module's key, and `index` its place there."""

    __slots__ = ("body", "home", "implicit", "index", "kind", "module", "name", "parameters")

    def __init__(self, name: str, module: str = "", index: int = -1) -> None:
        self.name = name
        self.module = module
        self.home = ""
        self.index = index
        self.kind: Type = self
        self.parameters: tuple[Variable, ...] = ()
        self.body: Type | None = None
        self.implicit = False


class Applied(Type):
    __slots__ = ("arguments", "head")

    def __init__(self, head: Type, arguments: tuple[Type, ...]) -> None:
        self.head = head
        self.arguments = arguments


class Function(Type):
    __slots__ = ("argument", "implicit", "result")

    def __init__(self, argument: Type, result: Type, implicit: bool = False) -> None:
        self.argument = argument
        self.result = result
        self.implicit = implicit


class Forall(Type):
    __slots__ = ("body", "variables")

    def __init__(self, variables: tuple[Variable, ...], body: Type) -> None:
        self.variables = variables
        self.body = body


class Row(Type):
    """A "record", "variant" or "effect", or the "row" that continues one.

    A variant's fields are its constructors' signatures, which end in `SELF` unless they name their result.
    """

    __slots__ = ("fields", "sort", "tail", "types")

    def __init__(self, sort: str, fields: dict[str, Type], tail: Type, types: dict[str, Named] | None = None) -> None:
        self.sort = sort
        self.fields = fields
        self.tail = tail
        self.types = types or {}


class End(Type):
    """Closes a row. It holds the order of all the fields, so that an open row that meets it learns the layout."""

    __slots__ = ("order",)

    def __init__(self, order: tuple[str, ...]) -> None:
        self.order = order


class Constructor:
    """`siblings` gives the arity of every constructor of the same type."""

    __slots__ = ("is_open", "name", "refines", "siblings", "type")

    def __init__(self, name: str, type: Type, siblings: dict[str, int], is_open: bool, refines: bool) -> None:
        self.name = name
        self.type = type
        self.siblings = siblings
        self.is_open = is_open
        self.refines = refines

    @property
    def arity(self) -> int:
        return self.siblings[self.name]

    @property
    def is_bool(self) -> bool:
        return not self.is_open and list(self.siblings.items()) == [("False", 0), ("True", 0)]


BUILTINS: list[Named] = []


def _builtin(name: str, arity: int = 0) -> Named:
    named = Named(name, "", len(BUILTINS))
    BUILTINS.append(named)
    named.kind = BUILTINS[0]
    for _ in range(arity):
        named.kind = Function(BUILTINS[0], named.kind)
    return named


def closed(sort: str, fields: dict[str, Type], types: dict[str, Named] | None = None) -> Row:
    return Row(sort, fields, End(tuple(fields)), types)


def tuple_of(items: list[Type]) -> Row:
    return closed("record", {f"_{index}": item for index, item in enumerate(items)})


TYPE, ROW, SELF = _builtin("Type"), _builtin("Row"), _builtin("Self")
INT, BYTE, FLOAT, STRING, CHAR = map(_builtin, ("Int", "Byte", "Float", "String", "Char"))
ARRAY, IO, ARROW = _builtin("Array", 1), _builtin("IO", 1), _builtin("->", 2)
BOOL = _builtin("Bool")
BOOL.body = closed("variant", {"False": SELF, "True": SELF})
UNIT = tuple_of([])
# Their values can be shown without knowing the type.
SELF_EVIDENT = (INT, FLOAT, STRING, ARRAY, ARROW, SELF)
# Always in scope. `IO` and `Bool` come from the prelude.
GLOBAL_TYPES = {named.name: named for named in (INT, BYTE, FLOAT, STRING, CHAR, ARRAY, ARROW)}


def resolve(type: Type) -> Type:
    """Follow what inference has found, down to the outermost constructor."""
    while isinstance(type, Unknown) and type.target is not None:
        type = type.target
    if isinstance(type, Applied) and isinstance(type.head, Unknown) and type.head.target is not None:
        return apply(type.head, type.arguments)
    return type


def apply(head: Type, arguments: tuple[Type, ...]) -> Type:
    head = resolve(head)
    if isinstance(head, Applied):
        arguments = head.arguments + arguments
        head = head.head
    if head is ARROW and len(arguments) == 2:
        return Function(*arguments)
    return Applied(head, arguments) if arguments else head


def spine(type: Type) -> tuple[Type, tuple[Type, ...]]:
    type = resolve(type)
    if isinstance(type, Applied):
        return type.head, type.arguments
    if isinstance(type, Function):
        return ARROW, (type.argument, type.result)
    return type, ()


def function(arguments: list[Type], result: Type) -> Type:
    for argument in reversed(arguments):
        result = Function(argument, result)
    return result


def signature(type: Type) -> tuple[list[Function], Type]:
    """The arrows of a type and its result, ignoring quantifiers."""
    arrows = []
    while isinstance(type := resolve(type), (Forall, Function)):
        if isinstance(type, Function):
            arrows.append(type)
        type = type.body if isinstance(type, Forall) else type.result
    return arrows, type


def forall(variables: tuple[Variable, ...], body: Type) -> Type:
    if not variables:
        return body
    return Forall(variables + body.variables, body.body) if isinstance(body, Forall) else Forall(variables, body)


def expand_once(type: Type) -> Type | None:
    """The body of the alias at the head of the type, if there is one with all its arguments."""
    head, arguments = spine(type)
    if not isinstance(head, Named) or head.body is None or len(arguments) < len(head.parameters):
        return None
    count = len(head.parameters)
    body = substitute(head.body, dict(zip(head.parameters, arguments, strict=False))) if count else head.body
    return apply(body, arguments[count:])


def expand(type: Type) -> Type:
    while (body := expand_once(type)) is not None:
        type = body
    return resolve(type)


def structure(type: Type) -> Type:
    """What the type is at run time: no aliases or quantifiers outside, and a row in one piece."""
    while isinstance(type := expand(type), Forall):
        type = type.body
    return flatten(type) if isinstance(type, Row) else type


def flatten(row: Row) -> Row:
    """The row with its continuations joined. A closed one has its fields in the order of their layout."""
    tail = resolve(row.tail)
    if tail is row.tail and not isinstance(tail, Row):
        return row
    fields, types = dict(row.fields), dict(row.types)
    while isinstance(tail, Row):
        if not fields.keys().isdisjoint(tail.fields):
            # An effect may occur twice; the inner one waits in the tail.
            return Row(row.sort, fields, tail, types)
        fields |= tail.fields
        types |= tail.types
        tail = resolve(tail.tail)
    if isinstance(tail, End):
        if fields.keys() == set(tail.order):
            fields = {name: fields[name] for name in tail.order}
    return Row(row.sort, fields, tail, types)


def layout(type: Type) -> tuple[str, ...] | None:
    """The order in which a record of this type stores its fields, when that is certain."""
    row = structure(type)
    if isinstance(row, Row) and isinstance(row.tail, End) and tuple(row.fields) == row.tail.order:
        return row.tail.order
    return None


def parts(type: Type) -> tuple[Type, ...]:
    if isinstance(type, Applied):
        return (type.head, *type.arguments)
    if isinstance(type, Function):
        return type.argument, type.result
    if isinstance(type, Forall):
        return (type.body,)
    if isinstance(type, Row):
        return (*type.fields.values(), type.tail)
    return ()


def nodes(type: Type) -> list[Type]:
    """Every distinct part of the type, left to right. Linear even where parts are shared."""
    seen: dict[Type, None] = {}
    pending = [type]
    while pending:
        current = resolve(pending.pop())
        if current not in seen:
            seen[current] = None
            pending += reversed(parts(current))
    return list(seen)


def substitute(type: Type, replacements: dict[Type, Type]) -> Type:
    """A copy without solved unknowns. `replacements` also remembers what is done, to keep parts shared."""
    type = resolve(type)
    result = replacements.get(type)
    if result is not None:
        return result
    if isinstance(type, Function):
        argument = substitute(type.argument, replacements)
        result = Function(argument, substitute(type.result, replacements), type.implicit)
    elif isinstance(type, Applied):
        arguments = tuple([substitute(argument, replacements) for argument in type.arguments])
        result = apply(substitute(type.head, replacements), arguments)
    elif isinstance(type, Forall):
        # The same quantifier can turn up inside itself once an alias is expanded.
        shadows = any(variable in replacements for variable in type.variables)
        inner = replacements
        if shadows:
            outer = [key for key in replacements if isinstance(key, (Variable, Unknown))]
            inner = {key: replacements[key] for key in outer if key not in type.variables}
        result = Forall(type.variables, substitute(type.body, inner))
    elif isinstance(type, Row):
        fields = {name: substitute(field, replacements) for name, field in type.fields.items()}
        result = flatten(Row(type.sort, fields, substitute(type.tail, replacements), type.types))
    else:
        return type
    replacements[type] = result
    return result


def constructors(named: Named) -> list[Constructor]:
    """The constructors that come into scope with a type."""
    while isinstance(head := spine(named.body or named)[0], Named) and head.body is not None:
        named = head
    row = named.body
    if not isinstance(row, Row) or row.sort != "variant":
        return []
    siblings = {name: len(signature(field)[0]) for name, field in row.fields.items()}
    own = apply(named, named.parameters)
    return [
        Constructor(
            name,
            forall(named.parameters, substitute(field, {SELF: own})),
            siblings,
            not isinstance(row.tail, End),
            signature(field)[1] is not SELF,
        )
        for name, field in row.fields.items()
    ]


def io_result(type: Type) -> Type | None:
    """The `a` of `IO a`."""
    head, arguments = spine(structure(type))
    return arguments[0] if head is IO else None
