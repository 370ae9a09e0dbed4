"""Patterns to decision trees. The paths on which no arm matches give the warning about missing cases."""

from collections.abc import Callable
from dataclasses import dataclass

from spirula.gluon.check import types
from spirula.gluon.check.scope import Elaboration
from spirula.gluon.check.types import Constructor, Type
from spirula.gluon.core import nodes
from spirula.gluon.core.nodes import Expr, Field, Switch, Var
from spirula.gluon.syntax import tree

# The steps from the subject to a part of it: each is a field's name, or a number, and its key in `Field`.
_Path = tuple[tuple[str, int | str], ...]
_Test = tree.ConstructorPattern | tree.LiteralPattern
_Bindings = list[tuple[Var, Expr]]


class _TooLarge(Exception):
    pass


@dataclass
class _Row:
    """What an arm has still to test, and where its variables are."""

    tests: dict[_Path, _Test]
    variables: dict[tree.Symbol, _Path]
    arm: int


def field_key(record: Type, name: str) -> int | str:
    order = types.layout(record)
    return order.index(name) + 1 if order and name in order else name


class Matcher:
    """`leaf` gives the code of an arm from its number and its variables' values."""

    def __init__(
        self,
        text: str,
        found: Elaboration,
        subject: Var,
        leaf: Callable[[int, dict[tree.Symbol, Expr]], Expr],
        impossible: set[str],
    ) -> None:
        self.text = text
        self.found = found
        self.subject = subject
        self.leaf = leaf
        self.impossible = impossible
        self.budget = 0
        # A pattern that no arm matches.
        self.missing: str | None = None

    def compile(self, patterns: list[tree.Pattern], fail: Callable[[], Expr]) -> Expr:
        rows = [self._extend(_Row({}, {}, arm), (), pattern) for arm, pattern in enumerate(patterns)]
        return self._within_budget(rows, fail)

    def _within_budget(self, rows: list[_Row], fail: Callable[[], Expr]) -> Expr:
        """A tree can be exponential. One that grows too much becomes two, tried one after the other."""
        self.budget = 100 + 20 * sum(len(list(test.walk())) for row in rows for test in row.tests.values())
        self.budget += len(rows)
        try:
            return self._tree(rows, {(): self.subject}, {}, fail)
        except _TooLarge:
            retry, half = Var("retry"), len(rows) // 2
            second = nodes.Lambda([Var()], self._within_budget(rows[half:], fail))
            first = self._within_budget(rows[:half], lambda: nodes.Call(retry, [nodes.UNIT], ()))
            self.missing = None
            return nodes.Block([(retry, second)], first)

    def _extend(self, row: _Row, path: _Path, pattern: tree.Pattern) -> _Row:
        match pattern:
            case tree.Binder():
                row.variables[pattern.symbol] = path
            case tree.AsPattern():
                row.variables[pattern.binder.symbol] = path
                self._extend(row, path, pattern.pattern)
            case tree.TuplePattern():
                for index, item in enumerate(pattern.items):
                    self._extend(row, (*path, (f"_{index}", index + 1)), item)
            case tree.RecordPattern():
                for field in pattern.fields:
                    if field.pattern:
                        key = field_key(self.found.types[pattern], field.name)
                        self._extend(row, (*path, (field.name, key)), field.pattern)
                if pattern.implicits:
                    row.variables[pattern.implicits.symbol] = path
            case tree.ConstructorPattern() | tree.LiteralPattern():
                row.tests[path] = pattern
        return row

    def _access(self, path: _Path, known: dict[_Path, Var], bindings: _Bindings) -> Var:
        if path not in known:
            record = self._access(path[:-1], known, bindings)
            known[path] = Var()
            bindings.append((known[path], Field(record, path[-1][1])))
        return known[path]

    def _tree(
        self, rows: list[_Row], known: dict[_Path, Var], facts: dict[_Path, tuple[str, int]], fail: Callable[[], Expr]
    ) -> Expr:
        """`facts` holds, for each part that was tested, a constructor that leads here and its arity."""
        self.budget -= 1
        if self.budget < 0:
            raise _TooLarge
        if not rows:
            self.missing = self.missing or _describe((), facts)
            return fail()
        known = dict(known)
        bindings: _Bindings = []
        if not rows[0].tests:
            values: dict[tree.Symbol, Expr] = {
                symbol: self._access(path, known, bindings) for symbol, path in rows[0].variables.items()
            }
            return nodes.block(bindings, self.leaf(rows[0].arm, values))
        path, first = next(iter(rows[0].tests.items()))
        subject = self._access(path, known, bindings)
        constructor = self.found.constructors.get(first)
        groups, others = self._split(rows, path)
        cases = {}
        examples = {_key(row.tests[path]): row.tests[path] for row in rows if path in row.tests}
        for key, group in groups.items():
            test = examples[key]
            if isinstance(test, tree.ConstructorPattern):
                fact = test.name, len(test.arguments)
            else:
                fact = self.text[test.start : test.end], 0
            cases[key] = self._tree(group, known, facts | {path: fact}, fail)
        absent = self._absent(constructor, groups, path)
        default = self._tree(others, known, facts | {path: absent}, fail) if absent else cases.popitem()[1]
        if not cases:
            return nodes.block(bindings, default)
        if constructor and constructor.is_bool:
            ((key, case),) = cases.items()
            return nodes.block(
                bindings, nodes.branch(subject, *((case, default) if key == "True" else (default, case)))
            )
        return nodes.block(bindings, Switch(subject, cases, default, constructor is not None))

    def _split(self, rows: list[_Row], path: _Path) -> tuple[dict[object, list[_Row]], list[_Row]]:
        """The rows that stay possible for each value tested at `path`, and for any other value."""
        groups: dict[object, list[_Row]] = {}
        others = []
        for row in rows:
            test = row.tests.get(path)
            if test is None:
                others.append(row)
                for group in groups.values():
                    group.append(row)
                continue
            rest = _Row({at: one for at, one in row.tests.items() if at != path}, dict(row.variables), row.arm)
            for index, argument in enumerate(test.arguments if isinstance(test, tree.ConstructorPattern) else ()):
                self._extend(rest, (*path, (str(index), index + 1)), argument)
            groups.setdefault(_key(test), list(others)).append(rest)
        return groups, others

    def _absent(
        self, constructor: Constructor | None, tested: dict[object, list[_Row]], path: _Path
    ) -> tuple[str, int] | None:
        """A case that no row tests for, if there is one."""
        if constructor:
            for name, arity in constructor.siblings.items():
                if name not in tested and (path or name not in self.impossible):
                    return name, arity
        return ("_", 0) if constructor is None or constructor.is_open else None


def _key(test: _Test) -> object:
    return test.name if isinstance(test, tree.ConstructorPattern) else test.literal.value


def _describe(path: _Path, facts: dict[_Path, tuple[str, int]]) -> str:
    if path in facts:
        name, arity = facts[path]
        arguments = [_describe((*path, (str(index), index + 1)), facts) for index in range(arity)]
        bare = [text if " " not in text or text[0] in '({"' else f"({text})" for text in arguments]
        return " ".join([name, *bare])
    steps = dict.fromkeys(known[len(path)] for known in facts if known[: len(path)] == path)
    fields = {step[0]: _describe((*path, step), facts) for step in steps}
    if not fields:
        return "_"
    if all(name[0] == "_" and name[1:].isdigit() for name in fields):
        count = max(2, 1 + max(int(name[1:]) for name in fields))
        return f"({', '.join(fields.get(f'_{index}', '_') for index in range(count))})"
    return "{ " + ", ".join(f"{name} = {text}" for name, text in fields.items()) + " }"
