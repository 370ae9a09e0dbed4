"""What the parts of the checker share: the scope, what has been found out, and the reporting of errors."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from spirula.gluon.check import types
from spirula.gluon.check.printer import TypePrinter
from spirula.gluon.check.types import Constructor, Named, Type
from spirula.gluon.check.unify import Unifier
from spirula.gluon.errors import MAX_SHOWN, Diagnostic, Source
from spirula.gluon.expand.metadata import Metadata
from spirula.gluon.syntax import tree

# The type of what an error has been reported about. It fits everywhere, so that one fault is one message.
_ANYTHING = types.Variable("a")
FAULTY = types.Forall((_ANYTHING,), _ANYTHING)


@dataclass(eq=False)
class Candidate:
    """A value that may fill an implicit argument: a binding, or a field of one.

    Each step of `path` is a field and the type of the record that holds it.
    """

    symbol: tree.Symbol
    path: tuple[tuple[str, Type], ...]
    type: Type
    result: Type
    definition: str


@dataclass(eq=False)
class Scope:
    """Never changed once made, so a hole can keep the one it was made in."""

    named: dict[str, Named]
    constructors: dict[str, Constructor] = field(default_factory=dict)
    # Type variables, each with its kind.
    variables: dict[str, tuple[Type, Type]] = field(default_factory=dict)
    # Oldest first, under the type that they are an instance of.
    candidates: dict[Type | None, tuple[Candidate, ...]] = field(default_factory=dict)
    # The type names that may not be declared again.
    declared: frozenset[str] = frozenset()

    def with_type(self, name: str, named: Named) -> Scope:
        found = {constructor.name: constructor for constructor in types.constructors(named)}
        return replace(self, named=self.named | {name: named}, constructors=self.constructors | found)


@dataclass(eq=False)
class Hole:
    """An implicit argument. Once solved, it is `candidate` applied to `arguments`."""

    type: Type
    scope: Scope
    place: tree.Node
    candidate: Candidate | None = None
    arguments: list[Hole] = field(default_factory=list)


@dataclass(eq=False)
class Elaboration:
    """What checking adds to the tree, and lowering needs."""

    symbols: dict[tree.Symbol, Type] = field(default_factory=dict)
    # The record type that a projection, literal or pattern works on; the type of a primitive.
    types: dict[tree.Node, Type] = field(default_factory=dict)
    # The type of the record after `..`, and the fields that are copied from it.
    bases: dict[tree.Node, Type] = field(default_factory=dict)
    inherited: dict[tree.Node, list[str]] = field(default_factory=dict)
    constructors: dict[tree.Node, Constructor] = field(default_factory=dict)
    # The implicit arguments to apply an expression to.
    holes: dict[tree.Node, list[Hole]] = field(default_factory=dict)
    # The implicit parameters to wrap around an expression, outside its holes.
    abstractions: dict[tree.Node, list[tree.Symbol]] = field(default_factory=dict)
    # All the arguments of a call, and all the parameters of a function, implicit ones included.
    arguments: dict[tree.Node, list[tree.Expression | Hole]] = field(default_factory=dict)
    parameters: dict[tree.Node, list[tree.Symbol]] = field(default_factory=dict)
    implicit_parameters: set[tree.Symbol] = field(default_factory=set)
    # The constructors that a match's subject cannot be, going by its type.
    impossible: dict[tree.Node, set[str]] = field(default_factory=dict)
    # The argument's type in each direct call of `std.prim.discriminant_value`.
    discriminants: dict[tree.Node, Type] = field(default_factory=dict)
    declared: list[Named] = field(default_factory=list)
    # In force at the module's last expression.
    scope: Scope = field(default_factory=lambda: Scope({}))


class Context(Unifier):
    def __init__(self, source: Source, metadata: dict[tree.Symbol, Metadata]) -> None:
        super().__init__()
        self.source = source
        self.metadata = metadata
        self.errors: list[Diagnostic] = []
        # Whether this or an earlier stage has reported something, which may have left types unknown.
        self.is_faulty = False
        self.found = Elaboration()
        self.scope = Scope(types.GLOBAL_TYPES)
        if source.builtin:
            self.scope = self.scope.with_type("IO", types.IO).with_type("Bool", types.BOOL)
        self.pending: list[Hole] = []

    def report(self, place: tree.Node, message: str, *notes: str) -> Type:
        self.errors.append(Diagnostic(self.source, place.start, place.end, message, *notes))
        self.is_faulty = True
        return FAULTY

    def undefined(self, place: tree.Node, what: str, name: str, known: Iterable[str]) -> Type:
        from difflib import get_close_matches

        similar = get_close_matches(name, list(known)[-2000:], 1) if len(self.errors) < MAX_SHOWN else []
        return self.report(place, f"{what} `{name}`", *[f"did you mean `{word}`?" for word in similar])

    def require(self, place: tree.Node, expected: Type, found: Type, what: str = "type") -> bool:
        mismatch = self.attempt(expected, found)
        if mismatch is None:
            return True
        printer = TypePrinter(budget=400)
        outer = printer.show(expected), printer.show(found)
        inner = printer.show(mismatch.expected), printer.show(mismatch.found)
        notes = [f"expected: {outer[0]}", f"   found: {outer[1]}"]
        if mismatch.reason:
            notes.append(mismatch.reason)
        elif inner[0] == inner[1]:
            notes.append(f"there are two different types named `{inner[0]}`")
        elif set(inner) != set(outer):
            notes.append(f"`{inner[1]}` is not `{inner[0]}`")
        self.report(place, f"mismatched {what}s", *notes)
        return False

    def metadata_of(self, symbol: tree.Symbol) -> Metadata:
        return self.metadata.get(symbol) or Metadata(f"{symbol.name}#{id(symbol)}")
