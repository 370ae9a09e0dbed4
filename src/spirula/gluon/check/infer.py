"""Bidirectional type inference for expressions and statements."""

import re
from collections.abc import Callable
from dataclasses import replace

from spirula.gluon.check import casts, recursion, types
from spirula.gluon.check.patterns import Patterns
from spirula.gluon.check.scope import FAULTY, Hole
from spirula.gluon.check.types import End, Forall, Function, Meta, Rigid, Row, Type, resolve
from spirula.gluon.errors import CompileError, Diagnostic, Source
from spirula.gluon.expand.metadata import Metadata
from spirula.gluon.syntax import tree

MAX_TYPE_PARTS = 200_000
PRIMITIVE_OPERATOR = re.compile(r"#(?:(Int|Byte|Float)[-+*/]|(Int|Byte|Float|Char)(?:<|==))")


class Checker(Patterns):
    def __init__(
        self, source: Source, metadata: dict[tree.Symbol, Metadata], type_of_module: Callable[[str], Type]
    ) -> None:
        super().__init__(source, metadata)
        self.type_of_module = type_of_module
        # An expression whose implicit arguments are not to be found.
        self.as_declared: tree.Expression | None = None

    def module(self, expression: tree.Expression) -> Type:
        self.level += 1
        type = self.infer(expression, None)
        self.solve(0)
        self.level -= 1
        return types.substitute(self.generalize(type), {})

    def infer(self, expression: tree.Expression, expected: Type | None) -> Type:
        """The expression's type, which is `expected` if that is given. Otherwise it may be a `forall`."""
        if expected is None:
            return self._infer(expression, None)
        if isinstance(resolve(expected), Forall) and isinstance(declared := self._known_type(expression), Meta):
            # A parameter with no type of its own takes the polymorphic one that is asked of it.
            self.require(expression, expected, declared)
        outer, mark = self.scope, len(self.pending)
        self.level += 1
        wanted = self.skolemize(expected)
        polymorphic = wanted is not resolve(expected)
        self.level -= not polymorphic
        if _is_implicit(wanted) and not self._binds_implicits(expression):
            parameters = self.found.abstractions[expression] = []
            while isinstance(wanted, Function) and wanted.implicit:
                parameters.append(self._unnamed_parameter(wanted.argument))
                wanted = self.skolemize(wanted.result)
        self._infer(expression, wanted)
        if polymorphic:
            self.solve(mark)
            self.level -= 1
        self.scope = outer
        return expected

    def _binds_implicits(self, expression: tree.Expression) -> bool:
        """Whether the expression takes implicit parameters itself, and so needs none wrapped around it."""
        if isinstance(tree.unwrap(expression), tree.Lambda):
            return True
        type = self._known_type(expression)
        return type is not None and _is_implicit(types.structure(type))

    def _known_type(self, expression: tree.Expression) -> Type | None:
        """The type of a name or of a field of one, which takes no inference."""
        expression = tree.unwrap(expression)
        type = None
        if isinstance(expression, tree.Name) and expression.symbol:
            type = self.found.symbols.get(expression.symbol)
        elif isinstance(expression, tree.Project) and (record := self._known_type(expression.record)):
            row = types.structure(record)
            type = row.fields.get(expression.name) if isinstance(row, Row) else None
        return type and resolve(type)

    def _unnamed_parameter(self, type: Type) -> tree.Symbol:
        symbol = tree.Symbol("implicit")
        self.bind(symbol, type)
        self.found.implicit_parameters.add(symbol)
        return symbol

    def _infer(self, expression: tree.Expression, expected: Type | None) -> Type:
        match expression:
            case tree.Tuple(items=[inner]):
                return self._infer(inner, expected)
            case tree.Lambda():
                return self._function(expression, expression.parameters, expression.body, expected)
            case tree.Block():
                return self._block(expression, expected)
            case tree.If():
                self.infer(expression.condition, types.BOOL)
                type = self.infer(expression.then, expected or self.fresh())
                self.infer(expression.otherwise, type)
                first, second = _written_order(expression.then), _written_order(expression.otherwise)
                if first != second and sorted(first) == sorted(second):
                    self.report(expression.otherwise, "the fields are in another order than after `then`")
                return type
            case tree.Match():
                return self._match(expression, expected or self.fresh())
            case tree.Record():
                type = self._record(expression, expected)
            case tree.Tuple():
                row = types.expand(expected) if expected else None
                known = row.fields if isinstance(row, Row) else {}
                items = [
                    self.infer(item, known.get(f"_{at}") or self.fresh()) for at, item in enumerate(expression.items)
                ]
                type = types.tuple_of(items)
            case tree.Array():
                head, arguments = types.spine(types.expand(expected or types.UNIT))
                element = arguments[0] if head is types.ARRAY else self.fresh()
                for item in expression.items:
                    self.infer(item, element)
                type = types.Applied(types.ARRAY, (element,))
            case tree.Macro(name="primitive!"):
                type = self.found.types[expression] = expected or self.report(expression, "this needs a type")
            case _:
                type = self._as_declared(expression)
                if not (expected and _is_implicit(expected)) and expression is not self.as_declared:
                    type = self._with_implicits(expression, type)
        if expected:
            self.require(expression, expected, type)
        return expected or type

    def _with_implicits(self, expression: tree.Expression, type: Type) -> Type:
        while isinstance(type := self.instantiate(type), Function) and type.implicit:
            self.found.holes.setdefault(expression, []).append(self.hole(type.argument, expression))
            type = type.result
        return type

    def _as_declared(self, expression: tree.Expression) -> Type:
        """The type with its quantifiers and implicit arguments still there."""
        match expression:
            case tree.Name():
                return self._name(expression)
            case tree.Literal():
                return types.GLOBAL_TYPES[expression.kind]
            case tree.Apply():
                return self._call(expression, expression.function, expression.implicits, expression.arguments)
            case tree.Infix():
                return self._call(expression, expression.operators[0], [], expression.operands)
            case tree.Project():
                record = self.found.types[expression] = self.instantiate(self.infer(expression.record, None))
                place = tree.Node(expression.end - len(expression.name), expression.end)
                return self.field_type(place, record, expression.name)
            case tree.Tuple(items=[inner]):
                return self._as_declared(inner)
            case tree.Macro(name="import!"):
                return self.type_of_module(expression.module) if expression.module else FAULTY
            case tree.Macro():
                return casts.check_macro(self, expression)
            case tree.Invalid():
                return FAULTY
        return self._infer(expression, None)

    def _name(self, name: tree.Name) -> Type:
        if name.symbol:
            return self.found.symbols.get(name.symbol, FAULTY)
        if name.name in self.scope.constructors:
            self.found.constructors[name] = self.scope.constructors[name.name]
            return self.found.constructors[name].type
        if tree.is_upper(name.name):
            return self.undefined(name, "undefined constructor", name.name, self.scope.constructors)
        return self.undefined(name, "undefined name", name.name, (symbol.name for symbol in self.found.symbols))

    def _call(
        self,
        call: tree.Expression,
        callee: tree.Expression,
        implicits: list[tree.Expression],
        arguments: list[tree.Expression],
    ) -> Type:
        builtin = _operator_type(callee) if isinstance(call, tree.Infix) else None
        type = whole = builtin or self._as_declared(callee)
        given: list[tree.Expression | Hole] = []
        self.found.arguments[call] = given
        for argument in implicits:
            type = self.instantiate(type)
            arrow = types.expand(type)
            if isinstance(arrow, Function) and arrow.implicit:
                self.infer(argument, arrow.argument)
                type = arrow.result
            elif whole is not FAULTY:
                type = whole = self.report(argument, f"`{whole}` takes no implicit argument here")
            given.append(argument)
        for argument in arguments:
            while isinstance(arrow := types.expand(self.instantiate(type)), Function) and arrow.implicit:
                given.append(self.hole(arrow.argument, callee))
                type = arrow.result
            if not isinstance(arrow, Function):
                found, arrow = arrow, Function(self.fresh(), self.fresh())
                if self.attempt(arrow, found):
                    problem = (
                        "this is one argument too many" if argument is not arguments[0] else "this is not a function"
                    )
                    place = argument if argument is not arguments[0] else callee
                    self.report(place, problem, f"what is called has the type {whole}", *_minus_note(argument))
            self.infer(argument, arrow.argument)
            given.append(argument)
            type = arrow.result
            if self._definition(callee).startswith("std.prim.discriminant_value#"):
                self.found.discriminants[call] = arrow.argument
        return type

    def _definition(self, expression: tree.Expression) -> str:
        name = expression.record if isinstance(expression, tree.Project) else expression
        metadata = self.metadata.get(name.symbol) if isinstance(name, tree.Name) and name.symbol else None
        if metadata and isinstance(expression, tree.Project):
            metadata = metadata.field(expression.name)
        return metadata.definition if metadata else ""

    def _function(
        self, owner: tree.Node, parameters: list[tree.Binder], body: tree.Expression, expected: Type | None
    ) -> Type:
        outer = self.scope
        symbols = self.found.parameters[owner] = []
        remaining = whole = expected or self.fresh()
        for parameter in parameters:
            arrow = types.expand(self.skolemize(remaining))
            while isinstance(arrow, Function) and arrow.implicit and not parameter.implicit:
                symbols.append(self._unnamed_parameter(arrow.argument))
                arrow = types.expand(self.skolemize(arrow.result))
            if not isinstance(arrow, Function):
                wanted, arrow = arrow, Function(self.fresh(), self.fresh(), parameter.implicit)
                self.require(parameter, wanted, arrow)
            elif parameter.implicit and not arrow.implicit:
                self.report(parameter, "this parameter is not implicit in the function's type")
            if parameter.implicit:
                self.found.implicit_parameters.add(parameter.symbol)
            self.bind(parameter.symbol, arrow.argument)
            symbols.append(parameter.symbol)
            remaining = arrow.result
        self.infer(body, remaining)
        self.scope = outer
        return whole

    def _match(self, match: tree.Match, result: Type) -> Type:
        subject = self.instantiate(self.infer(match.subject, None))
        outer = self.scope
        matched: set[str] = set()
        for arm in match.arms:
            self.level += 1
            mark, holes = len(self.trail), len(self.pending)
            bound: list[tuple[tree.Binder, Type]] = []
            is_name = isinstance(arm.pattern, tree.Binder)
            self.check_pattern(arm.pattern, self.without(subject, matched) if is_name else subject, bound)
            refined = [unknown for unknown in self.trail[mark:] if isinstance(unknown, Rigid)]
            self.bind_all(bound)
            self.infer(arm.body, result)
            if refined:
                self.solve(holes)
            for rigid in refined:
                rigid.target = None
            self.level -= 1
            self.scope = outer
            if isinstance(arm.pattern, tree.ConstructorPattern):
                matched.add(arm.pattern.name)
        if any(name in outer.constructors and outer.constructors[name].refines for name in matched):
            self.found.impossible[match] = self.impossible_constructors(subject)
        return result

    def _record(self, record: tree.Record, expected: Type | None) -> Type:
        wanted = types.expand(expected) if expected else None
        wanted = types.flatten(wanted) if isinstance(wanted, Row) and wanted.sort == "record" else None
        fields: dict[str, Type] = {}
        named = {}
        for field in record.fields:
            if field.name in fields or field.name in named:
                self.report(field, f"the field `{field.name}` appears twice")
            if field.value is None and field.name in self.scope.named:
                named[field.name] = self.scope.named[field.name]
            elif field.value is None:
                self.undefined(field, "undefined type", field.name, self.scope.named)
            elif wanted and field.name in wanted.fields:
                fields[field.name] = self.infer(field.value, wanted.fields[field.name])
            else:
                fields[field.name] = self._field(field.value)
        if record.base:
            type = self.found.bases[record] = self.instantiate(self.infer(record.base, None))
            base = types.structure(type)
            if isinstance(base, Row) and base.sort == "record":
                self.found.inherited[record] = [name for name in base.fields if name not in fields]
                added = {name: field for name, field in fields.items() if name not in base.fields}
                fields = added | base.fields | fields
                named = base.types | named
            elif not isinstance(base, Meta):
                self.report(record.base, f"only a record can follow `..`, and this is a `{type}`")
        elif wanted and isinstance(wanted.tail, End) and wanted.fields.keys() == fields.keys():
            fields = {name: fields[name] for name in wanted.fields}
        result = self.found.types[record] = types.closed("record", fields, named)
        return result

    def _field(self, value: tree.Expression) -> Type:
        """Fields are as polymorphic as bindings, which is what lets records serve as modules."""
        if isinstance(value, (tree.Name, tree.Project, tree.Literal)):
            return self._as_declared(value)
        mark = len(self.pending)
        self.level += 1
        type = self.infer(value, None)
        self.keep_monomorphic(mark)
        self.level -= 1
        return self.generalize(type)

    def _block(self, block: tree.Block, expected: Type | None) -> Type:
        outer = self.scope
        whole = None
        for statement in block.statements:
            if isinstance(statement, tree.Let):
                self._let(statement)
            elif isinstance(statement, tree.TypeGroup):
                self.declare(statement)
            elif isinstance(statement, tree.Do):
                result = expected or self.fresh()
                whole, expected = whole or result, self._do(statement, result)
        type = self.infer(block.result, expected)
        self.found.scope, self.scope = self.scope, outer
        return whole or type

    def _do(self, statement: tree.Do, result: Type) -> Type:
        """Returns the type that the rest of the block must have."""
        item, rest, action = self.fresh(), self.fresh(), self.fresh()
        flat_map = self._with_implicits(statement.flat_map, self._name(statement.flat_map))
        self.require(statement.flat_map, types.function([Function(item, rest), action], result), flat_map)
        if statement.annotation:
            self.require(statement.annotation, self.of_kind(statement.annotation, types.TYPE), item)
        errors = len(self.errors)
        self.infer(statement.value, action)
        if len(self.errors) > errors and not statement.keyword and self.errors[-1].message == "mismatched types":
            self.errors[-1].notes += ("a line in the middle of a block is a monadic action, as after `seq`",)
        if statement.pattern:
            bound: list[tuple[tree.Binder, Type]] = []
            self.check_pattern(statement.pattern, item, bound)
            self.bind_all(bound)
        return rest

    def _let(self, group: tree.Let) -> None:
        outer, mark = self.scope, len(self.pending)
        self.level += 1
        declared = []
        for binding in group.bindings:
            type = self.signature(binding.annotation) if binding.annotation else None
            if group.recursive or binding.parameters:
                type = type or self.fresh()
            declared.append((binding, type, self.scope.variables))
            self.scope = outer
        for binding, type, _ in declared:
            if type and (group.recursive or binding.parameters):
                self._bind_recursively(binding.pattern, type)
        inner = self.scope
        results = []
        for binding, type, variables in declared:
            self.scope = inner if variables is inner.variables else replace(inner, variables=variables)
            if binding.parameters:
                type = self._function(binding, binding.parameters, binding.value, type)
            else:
                type = self.infer(binding.value, type)
            results.append((binding.pattern, type))
        self.scope = outer
        bound: list[tuple[tree.Binder, Type]] = []
        for pattern, type in results:
            self.check_pattern(pattern, type, bound)
        self.solve(mark)
        self.level -= 1
        self.bind_all([(binder, self._generalize_binding(binder, type)) for binder, type in bound])
        if group.from_session:
            self.scope = replace(self.scope, declared=frozenset())
        if group.recursive:
            for place, message in recursion.faults(group):
                self.report(place, message)

    def _bind_recursively(self, pattern: tree.Pattern, type: Type) -> None:
        """Inside its own definition, a binding is polymorphic only in what its signature says."""
        if not isinstance(pattern, tree.Binder):
            self.report(pattern, "a recursive binding needs a plain name")
            return
        self.level -= 1
        self.bind(pattern.symbol, self.generalize(type, Rigid))
        self.level += 1

    def _generalize_binding(self, binder: tree.Binder, type: Type) -> Type:
        if len(types.nodes(type)) > MAX_TYPE_PARTS:
            message = f"this type has more than {MAX_TYPE_PARTS:,} parts"
            raise CompileError([*self.errors, Diagnostic(self.source, binder.start, binder.end, message)])
        return self.generalize(type)


def _is_implicit(type: Type) -> bool:
    type = resolve(type)
    return isinstance(type, Function) and type.implicit


def _written_order(expression: tree.Expression) -> list[str]:
    """The fields of a record literal, or none."""
    last = tree.last_expression(expression)
    return [one.name for one in last.fields if one.value] if isinstance(last, tree.Record) and not last.base else []


def _operator_type(operator: tree.Expression) -> Type | None:
    """The type of an operator that is built into the language."""
    assert isinstance(operator, tree.Name)
    if operator.name in ("&&", "||"):
        return types.function([types.BOOL, types.BOOL], types.BOOL)
    match = PRIMITIVE_OPERATOR.fullmatch(operator.name)
    if match is None:
        return None
    operand = types.GLOBAL_TYPES[match[1] or match[2]]
    return types.function([operand, operand], operand if match[1] else types.BOOL)


def _minus_note(argument: tree.Expression) -> list[str]:
    if isinstance(argument, tree.Literal) and not isinstance(argument.value, bytes) and argument.value < 0:
        return ["a `-` next to a digit is part of the number; to subtract, put a space after it"]
    return []
