"""A checked tree to Core."""

from collections.abc import Callable

from spirula.gluon.check import types
from spirula.gluon.check.scope import Elaboration, Hole
from spirula.gluon.check.types import Constructor, Row, Type
from spirula.gluon.core import nodes
from spirula.gluon.core.matching import Matcher, field_key
from spirula.gluon.core.nodes import Call, Const, Expr, Field, Lambda, Primitive, Site, Var
from spirula.gluon.errors import Diagnostic, Source
from spirula.gluon.runtime import library
from spirula.gluon.syntax import tree

_Bindings = list[tuple[Var, Expr]]


class Lowering:
    def __init__(self, source: Source, found: Elaboration, value_of_module: Callable[[str], Expr]) -> None:
        self.source = source
        self.found = found
        self.value_of_module = value_of_module
        self.variables: dict[tree.Symbol, Var] = {}
        self.mentioned: set[tree.Symbol] = set()
        self.function = "the top level"
        self.warnings: list[Diagnostic] = []

    def _site(self, place: tree.Node) -> Site:
        return ((self.function, self.source.path, self.source.position(place.start)[0], place.start, place.end),)

    def _variable(self, symbol: tree.Symbol) -> Var:
        if symbol not in self.variables:
            self.variables[symbol] = Var(symbol.name, symbol in self.found.implicit_parameters)
        return self.variables[symbol]

    def _use(self, symbol: tree.Symbol) -> Var:
        self.mentioned.add(symbol)
        return self._variable(symbol)

    def lower(self, expression: tree.Expression, name: str = "") -> Expr:
        """`name` is what to call the expression if it is a function."""
        result = self._bare(expression, name)
        if expression in self.found.holes:
            holes = [self._hole(hole) for hole in self.found.holes[expression]]
            result = Call(result, holes, self._site(expression))
        if expression in self.found.abstractions:
            result = self._lambda(self.found.abstractions[expression], result, name)
        return result

    def _hole(self, hole: Hole) -> Expr:
        assert hole.candidate
        value: Expr = self._use(hole.candidate.symbol)
        for name, record in hole.candidate.path:
            value = Field(value, field_key(record, name))
        arguments = [self._hole(argument) for argument in hole.arguments]
        return Call(value, arguments, self._site(hole.place)) if arguments else value

    def _lambda(self, symbols: list[tree.Symbol], body: Expr, name: str) -> Lambda:
        parameters = [self._variable(symbol) for symbol in symbols]
        if isinstance(body, Lambda) and (parameters[-1].implicit or body.parameters[0].implicit):
            return Lambda(parameters + body.parameters, body.body, name)
        return Lambda(parameters, body, name)

    def _function(self, owner: tree.Node, body: tree.Expression, name: str) -> Lambda:
        outer, self.function = self.function, name or self.function
        function = self._lambda(self.found.parameters[owner], self.lower(body), name)
        self.function = outer
        return function

    def _bare(self, expression: tree.Expression, name: str) -> Expr:
        match expression:
            case tree.Name():
                if expression.symbol:
                    return self._use(expression.symbol)
                return _constructor(self.found.constructors[expression])
            case tree.Literal():
                return Const(expression.value)
            case tree.Apply():
                return self._call(expression, expression.function)
            case tree.Infix():
                return self._infix(expression)
            case tree.Project():
                return Field(self.lower(expression.record), field_key(self.found.types[expression], expression.name))
            case tree.Tuple(items=[inner]):
                return self.lower(inner, name)
            case tree.Tuple():
                shape = ("", *[f"_{index}" for index in range(len(expression.items))])
                return nodes.make(shape, [self.lower(item) for item in expression.items])
            case tree.Array():
                return nodes.make(None, [self.lower(item) for item in expression.items])
            case tree.Record():
                return self._record(expression)
            case tree.Lambda():
                return self._function(expression, expression.body, name)
            case tree.If():
                condition, then = self.lower(expression.condition), self.lower(expression.then)
                return nodes.branch(condition, then, self.lower(expression.otherwise))
            case tree.Match():
                return self._match(expression)
            case tree.Block():
                return self._block(expression)
            case tree.Macro(name="import!"):
                return self.value_of_module(expression.module)
            case tree.Macro(name="primitive!", arguments=[tree.Name() as module]):
                return _primitive(f"{module.name}.", self.found.types[expression], self._site(expression))
        assert isinstance(expression, tree.Macro)
        return self.lower(expression.arguments[-1])

    def _call(self, call: tree.Expression, callee: tree.Expression) -> Expr:
        function = self.lower(callee)
        given = self.found.arguments[call]
        arguments = [self._hole(one) if isinstance(one, Hole) else self.lower(one) for one in given]
        if call in self.found.discriminants:
            return _discriminant(self.found.discriminants[call], arguments[0])
        return Call(function, arguments, self._site(callee if isinstance(call, tree.Infix) else call))

    def _infix(self, infix: tree.Infix) -> Expr:
        operator = infix.operators[0].name
        if infix.operators[0].symbol and operator not in ("&&", "||"):
            return self._call(infix, infix.operators[0])
        left, right = self.lower(infix.operands[0]), self.lower(infix.operands[1])
        if operator == "&&":
            return nodes.branch(left, right, nodes.FALSE)
        if operator == "||":
            return nodes.branch(left, nodes.TRUE, right)
        name = "less" if operator.endswith("<") else "equal" if operator.endswith("==") else operator[1:]
        return Primitive(name, [left, right], self._site(infix.operators[0]))

    def _record(self, record: tree.Record) -> Expr:
        """Fields are evaluated as written, and stored in the order of the record's type."""
        bindings: _Bindings = []
        values: dict[str, Expr] = {}
        for field in record.fields:
            if field.value:
                values[field.name] = variable = Var(field.name)
                bindings.append((variable, self.lower(field.value, field.name)))
        if record.base:
            base = Var("base")
            bindings.append((base, self.lower(record.base)))
            for name in self.found.inherited.get(record, ()):
                values[name] = Field(base, field_key(self.found.bases[record], name))
        order = types.layout(self.found.types[record]) or ()
        return nodes.block(bindings, nodes.make(("", *order), [values[name] for name in order]))

    def _decide(
        self,
        place: tree.Node,
        subject: Var,
        patterns: list[tree.Pattern],
        leaf: Callable[[int, dict[tree.Symbol, Expr]], Expr],
    ) -> Expr:
        matcher = Matcher(self.source.text, self.found, subject, leaf, self.found.impossible.get(place, set()))
        site = self._site(place)
        result = matcher.compile(patterns, lambda: Primitive("base.error", [Const(b"Unmatched pattern")], site))
        if matcher.missing:
            message = f"no pattern here matches `{matcher.missing}`"
            self.warnings.append(Diagnostic(self.source, place.start, place.end, message))
        return result

    def _match(self, match: tree.Match) -> Expr:
        """Each arm is a function, since several paths may reach it. Most are inlined again."""
        subject = Var("subject")
        bindings: _Bindings = [(subject, self.lower(match.subject))]
        symbols = [[binder.symbol for binder in tree.binders(arm.pattern)] for arm in match.arms]
        for arm, bound in zip(match.arms, symbols, strict=True):
            parameters = [self._variable(symbol) for symbol in bound] or [Var()]
            bindings.append((Var("arm"), Lambda(parameters, self.lower(arm.body))))

        def leaf(arm: int, values: dict[tree.Symbol, Expr]) -> Expr:
            return Call(bindings[arm + 1][0], [values[symbol] for symbol in symbols[arm]] or [nodes.UNIT], ())

        return nodes.Block(bindings, self._decide(match, subject, [arm.pattern for arm in match.arms], leaf))

    def _destructure(self, pattern: tree.Pattern, value: Expr, bindings: _Bindings) -> None:
        if isinstance(pattern, tree.Binder):
            bindings.append((self._variable(pattern.symbol), value))
            return
        subject, parts = Var("subject"), Var("parts")
        symbols = [binder.symbol for binder in tree.binders(pattern)]
        gathered = self._decide(
            pattern, subject, [pattern], lambda _, values: nodes.make("", [values[symbol] for symbol in symbols])
        )
        bindings += [(subject, value), (parts, gathered)]
        bindings += [(self._variable(symbol), Field(parts, at + 1)) for at, symbol in enumerate(symbols)]

    def _block(self, block: tree.Block) -> Expr:
        bindings: _Bindings = []
        # The block up to each `do`, whose function the rest of the block becomes.
        opened = []
        for statement in block.statements:
            if isinstance(statement, tree.Let):
                self._let(statement, bindings)
            elif isinstance(statement, tree.Do):
                item = Var()
                opened.append((bindings, statement, self.lower(statement.value), item))
                bindings = []
                if statement.pattern:
                    self._destructure(statement.pattern, item, bindings)
        result = nodes.block(bindings, self.lower(block.result))
        for bindings, statement, action, item in reversed(opened):
            call = Call(self.lower(statement.flat_map), [Lambda([item], result), action], self._site(statement))
            result = nodes.block(bindings, call)
        return result

    def _value(self, binding: tree.Binding) -> Expr:
        name = binding.pattern.symbol.name if isinstance(binding.pattern, tree.Binder) else ""
        if binding.parameters:
            return self._function(binding, binding.value, name)
        return self.lower(binding.value, name)

    def _let(self, group: tree.Let, bindings: _Bindings) -> None:
        values = [(binding, self._value(binding)) for binding in group.bindings]
        symbols = [binding.pattern.symbol for binding in group.bindings if isinstance(binding.pattern, tree.Binder)]
        if self.mentioned.isdisjoint(symbols):
            for binding, value in values:
                self._destructure(binding.pattern, value, bindings)
            return
        members = [(self._variable(symbol), value) for symbol, (_, value) in zip(symbols, values, strict=True)]
        members.sort(key=lambda member: not isinstance(member[1], Lambda))
        # A value that is stored before it is built starts out empty, and is filled in place.
        unbuilt = {variable for variable, value in members if not isinstance(value, Lambda)}
        early: set[Expr] = set()
        for variable, value in members:
            early.update(unbuilt.intersection(nodes.walk(value, into_lambdas=False)))
            unbuilt.discard(variable)
        site = self._site(group)
        bindings += [(variable, Primitive("base.empty", [], site)) for variable, _ in members if variable in early]
        for variable, value in members:
            variable.recursive = variable not in early
            bindings.append(
                (variable, value) if variable.recursive else (Var(), Primitive("base.fill", [variable, value], site))
            )


def _constructor(constructor: Constructor) -> Expr:
    if constructor.is_bool:
        return Const(constructor.name == "True")
    parameters = [Var() for _ in range(constructor.arity)]
    value = nodes.make(constructor.name, list(parameters))
    return Lambda(parameters, value) if parameters else value


def _discriminant(type: Type, value: Expr) -> Expr:
    """Values carry their constructor's name, so its number has to come from the type."""
    row = types.structure(type)
    names = list(row.fields) if isinstance(row, Row) and row.sort == "variant" else []
    if len(names) < 2 or names == ["False", "True"]:
        return Primitive("base.discriminant_value", [value if len(names) != 1 else nodes.UNIT], ())
    return nodes.Switch(value, {name: Const(at) for at, name in enumerate(names[1:], 1)}, Const(0), True)


def _primitive(name: str, type: Type, site: Site) -> Expr:
    """The run-time library's `name`, taking as many arguments as its type shows."""
    arrows, result = types.signature(type)
    if name.endswith(".") or (isinstance(result, Row) and not arrows):
        assert isinstance(result, Row)
        prefix = name if name.endswith(".") else f"{name}_"
        values = [_primitive(prefix + field, result.fields[field], site) for field in result.fields]
        return nodes.make(("", *result.fields), values)
    parameters = [Var() for _ in arrows]
    name = library.canonical(name)
    body: Expr = parameters[0] if name == "cast" else Primitive(name, list(parameters), site)
    if types.io_result(result) and name != "cast":
        body = Lambda([Var("world")], body)
    elif not arrows:
        return Const(library.find(name))
    return Lambda(parameters, body) if parameters else body
