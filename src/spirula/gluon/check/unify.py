"""Making two types equal, instantiating and generalizing."""

from spirula.gluon.check import types
from spirula.gluon.check.types import (
    Applied,
    End,
    Forall,
    Function,
    Meta,
    Named,
    Rigid,
    Row,
    Type,
    Unknown,
    Variable,
    resolve,
    spine,
)

# Two aliases that keep meeting inside their own expansions are recursive.
_MAX_REPEATS = 8


class Mismatch(Exception):
    """The innermost pair of types that differ, and a reason where the pair does not say it all."""

    def __init__(self, expected: Type, found: Type, reason: str = "") -> None:
        self.expected = expected
        self.found = found
        self.reason = reason


class Unifier:
    def __init__(self) -> None:
        self.level = 0
        # Every unknown that was given a target, in order, so that a failed attempt can be undone.
        self.trail: list[Unknown] = []
        # While a GADT pattern is matched, rigid variables may be bound too.
        self.refining = False
        self._expanding: list[tuple[Type, Type]] = []
        self._equal: set[tuple[Type, Type]] = set()

    def fresh(self) -> Meta:
        return Meta(self.level)

    def instantiate(self, type: Type) -> Type:
        while isinstance(type := _quantified(type), Forall):
            fresh: dict[Type, Type] = {variable: Meta(self.level, variable.name) for variable in type.variables}
            type = types.substitute(type.body, fresh)
        return type

    def skolemize(self, type: Type) -> Type:
        while isinstance(type := _quantified(type), Forall):
            fresh: dict[Type, Type] = {variable: Rigid(self.level, variable.name) for variable in type.variables}
            type = types.substitute(type.body, fresh)
        return type

    def generalize(self, type: Type, sort: type[Unknown] = Unknown) -> Type:
        """Quantify the unknowns that were made in deeper scopes."""
        unknowns = [part for part in types.nodes(type) if isinstance(part, sort) and part.level > self.level]
        if not unknowns:
            return type
        variables = [Variable(unknown.name if isinstance(unknown, Rigid) else "") for unknown in unknowns]
        return types.forall(tuple(variables), types.substitute(type, dict(zip(unknowns, variables, strict=True))))

    def undo(self, mark: int) -> None:
        while len(self.trail) > mark:
            self.trail.pop().target = None

    def attempt(self, expected: Type, found: Type) -> Mismatch | None:
        """Make `found` fit where `expected` is wanted. On a mismatch, what was bound so far stays bound."""
        level = self.level
        try:
            self._unify(expected, found)
        except Mismatch as mismatch:
            self.level = level
            return mismatch
        finally:
            self._equal.clear()
        return None

    def fits(self, expected: Type, found: Type) -> bool:
        """Whether `attempt` would succeed. Nothing stays bound."""
        mark = len(self.trail)
        mismatch = self.attempt(expected, found)
        self.undo(mark)
        return mismatch is None

    def _unify(self, expected: Type, found: Type) -> None:
        expected, found = resolve(expected), resolve(found)
        if expected is found:
            return
        if isinstance(expected, Forall) and not isinstance(found, Meta):
            self.level += 1
            self._unify(self.skolemize(expected), found)
            self.level -= 1
        elif isinstance(found, Forall):
            self._unify(expected, self.instantiate(found))
        elif isinstance(found, Meta):
            self._bind(found, expected)
        elif isinstance(expected, Meta):
            self._bind(expected, found)
        elif isinstance(expected, Function) and isinstance(found, Function):
            self._unify(found.argument, expected.argument)
            self._unify(expected.result, found.result)
        elif isinstance(expected, Row) and isinstance(found, Row):
            if (expected, found) not in self._equal:
                self._rows(types.flatten(expected), types.flatten(found))
                self._equal.add((expected, found))
        elif not (isinstance(expected, End) and isinstance(found, End)):
            self._applications(expected, found)

    def _bind(self, unknown: Unknown, type: Type) -> None:
        for part in types.nodes(type):
            if part is unknown:
                body = types.expand_once(type)
                if body is None:
                    raise Mismatch(unknown, type, "a type cannot contain itself")
                return self._unify(unknown, body)
            if isinstance(part, Unknown) and part.level > unknown.level and isinstance(unknown, Meta):
                if isinstance(part, Rigid):
                    raise Mismatch(unknown, type, f"the type variable `{part.name}` would leave its scope")
                part.level = unknown.level
        unknown.target = type
        self.trail.append(unknown)

    def _applications(self, expected: Type, found: Type) -> None:
        left, left_arguments = spine(expected)
        right, right_arguments = spine(found)
        shared = min(len(left_arguments), len(right_arguments))
        same_length = len(left_arguments) == len(right_arguments)
        flexible = (isinstance(left, Meta) and len(left_arguments) == shared) or (
            isinstance(right, Meta) and len(right_arguments) == shared
        )
        both_rows = isinstance(left, Row) and isinstance(right, Row)
        if shared and (flexible or (same_length and (left is right or both_rows))):
            mark = len(self.trail)
            try:
                self._unify(types.apply(left, left_arguments[:-shared]), types.apply(right, right_arguments[:-shared]))
                for pair in zip(left_arguments[-shared:], right_arguments[-shared:], strict=True):
                    self._unify(pair[0], pair[1])
                return
            except Mismatch:
                # `m a` may still fit what the alias on the other side stands for.
                if not flexible or not (_is_alias(left) or _is_alias(right)):
                    raise
                self.undo(mark)
        if self.refining and (isinstance(expected, Rigid) or isinstance(found, Rigid)):
            rigid = max((side for side in (expected, found) if isinstance(side, Rigid)), key=lambda it: it.level)
            self._bind(rigid, found if rigid is expected else expected)
        else:
            self._aliases(expected, found)

    def _aliases(self, expected: Type, found: Type) -> None:
        left, right = spine(expected)[0], spine(found)[0]
        if not (_is_alias(left) or _is_alias(right)):
            raise Mismatch(expected, found)
        if self._expanding.count((left, right)) > _MAX_REPEATS:
            raise Mismatch(expected, found, "these are different recursive types")
        # One alias may be defined by the other, and then their arguments should meet.
        expand_left = _is_alias(left) and not _leads_to(right, left)
        body = types.expand_once(expected if expand_left else found)
        self._expanding.append((left, right))
        try:
            if body is None:
                self.level += 1
                argument = (Rigid(self.level, "x"),)
                self._unify(types.apply(expected, argument), types.apply(found, argument))
                self.level -= 1
            elif expand_left:
                self._unify(body, found)
            else:
                self._unify(expected, body)
        except Mismatch as mismatch:
            if body is None or body is mismatch.expected or body is mismatch.found:
                raise Mismatch(expected, found, mismatch.reason if body else "") from None
            raise
        finally:
            self._expanding.pop()

    def _rows(self, expected: Row, found: Row) -> None:
        if expected.sort != found.sort and "row" not in (expected.sort, found.sort):
            raise Mismatch(expected, found)
        noun = {"variant": "constructor", "effect": "effect"}.get(expected.sort, "field")
        lacking = {name: field for name, field in expected.fields.items() if name not in found.fields}
        extra = {name: field for name, field in found.fields.items() if name not in expected.fields}
        lacking_types = {name: named for name, named in expected.types.items() if name not in found.types}
        if (lacking or lacking_types) and not isinstance(found.tail, (Meta, Row)):
            raise Mismatch(expected, found, f"the {noun} `{next(iter(lacking or lacking_types))}` is missing")
        if extra and not isinstance(expected.tail, (Meta, Row)):
            raise Mismatch(expected, found, f"the {noun} `{next(iter(extra))}` is not expected")
        if isinstance(expected.tail, End) and isinstance(found.tail, End):
            if expected.sort != "effect" and list(expected.fields) != list(found.fields):
                raise Mismatch(expected, found, f"the {noun}s are in another order")
        elif _is_bool(expected) or _is_bool(found):
            raise Mismatch(expected, found, "an open variant cannot be a Bool")
        if expected.tail is found.tail and (lacking or extra):
            raise Mismatch(expected, found, f"the {noun} `{next(iter(lacking or extra))}` is on one side only")
        if (lacking or lacking_types) and extra:
            rest = self.fresh()
            self._unify(expected.tail, Row("row", extra, rest))
            self._unify(Row("row", lacking, rest, lacking_types), found.tail)
        elif extra:
            # Gluon forgets a signature's effect row once a handler has taken one of several effects from it.
            forgets = found.sort == "effect" and isinstance(found.tail, Rigid) and expected.fields
            self._unify(expected.tail, Row("row", extra, self.fresh() if forgets else found.tail, found.types))
        elif lacking or lacking_types:
            self._unify(Row("row", lacking, expected.tail, lacking_types), found.tail)
        else:
            self._unify(expected.tail, found.tail)
        for name, field in expected.fields.items():
            if name in found.fields:
                self._unify(field, found.fields[name])
        for name, named in expected.types.items():
            self._unify(named, found.types.get(name, named))


def _quantified(type: Type) -> Type:
    """The type, with an alias opened if it stands for a `forall`."""
    type = resolve(type)
    head = type.head if isinstance(type, Applied) else type
    if isinstance(head, Named) and isinstance(head.body, Forall):
        return types.expand_once(type) or type
    return type


def _is_alias(head: Type) -> bool:
    return isinstance(head, Named) and head.body is not None


def _leads_to(head: Type, target: Type) -> bool:
    while isinstance(head, Named) and head.body is not None:
        head = spine(head.body)[0]
        if head is target:
            return True
    return False


def _is_bool(row: Row) -> bool:
    return isinstance(row.tail, End) and row.tail.order == ("False", "True")
