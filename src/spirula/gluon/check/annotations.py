"""Written types to checked ones, with their kinds inferred on the way."""

from collections.abc import Mapping
from dataclasses import replace

from spirula.gluon.check import types
from spirula.gluon.check.scope import Context
from spirula.gluon.check.types import ROW, TYPE, End, Function, Meta, Named, Rigid, Row, Type, Variable
from spirula.gluon.syntax import tree

_EFFECTS_KIND = Function(TYPE, TYPE)
_EFFECT_KIND = Function(ROW, _EFFECTS_KIND)


class Annotations(Context):
    # Where the signature that is being read first has each of its variables outside a record.
    _first_seen: Mapping[str, int] = {}

    def signature(self, syntax: tree.TypeSyntax) -> Type:
        """The type of a binding. Its variables become rigid, and stay in scope for the binding's body."""
        names: list[str] = []
        while isinstance(syntax, tree.ForallType):
            names += syntax.variables
            syntax = syntax.body
        unbound = [use for use in self._unbound(syntax) if use.name not in names]
        names += [use.name for use in unbound]
        self._bring([(name, Rigid(self.level, name)) for name in dict.fromkeys(names)])
        self._first_seen = {use.name: use.start for use in reversed(unbound)}
        type = self.of_kind(syntax, TYPE)
        self._first_seen = {}
        return type

    def declare(self, group: tree.TypeGroup) -> None:
        """Bring a group of types, and their constructors, into scope."""
        members = []
        for binding in group.bindings:
            if binding.name in self.scope.declared:
                self.report(binding, f"the type `{binding.name}` is already defined in this module")
            named = self._new_type(binding.name, binding.parameters)
            attributes = [attribute.name for attribute in binding.header.attributes] if binding.header else []
            named.implicit = "implicit" in attributes
            members.append((binding, named, "primitive" in attributes and self.source.builtin))
            declared = self.scope.declared | {binding.name}
            self.scope = replace(self.scope, named=self.scope.named | {binding.name: named}, declared=declared)
        for binding, named, opaque in members:
            if not opaque:
                self._define(named, binding.body)
        for binding, named, _ in members:
            _default_kind(named)
            self.scope = self.scope.with_type(binding.name, named)

    def _new_type(self, name: str, parameters: list[tree.TypeParameter]) -> Named:
        named = Named(name, self.source.name, len(self.found.declared))
        self.found.declared.append(named)
        named.parameters = tuple(Variable(parameter.name) for parameter in parameters)
        named.kind = types.function([self._kind(parameter.kind) for parameter in parameters], self.fresh())
        return named

    def _define(self, named: Named, syntax: tree.TypeSyntax) -> None:
        outer, kind = self.scope, named.kind
        variables = dict(outer.variables)
        for parameter in named.parameters:
            assert isinstance(kind, Function)
            variables[parameter.name] = parameter, kind.argument
            kind = kind.result
        self.scope = replace(outer, variables=variables)
        body = self.of_kind(syntax, kind)
        self.scope = outer
        if isinstance(body, types.Forall) and isinstance(row := body.body, Row) and row.sort == "variant":
            fields = {name: types.forall(body.variables, field) for name, field in row.fields.items()}
            body = Row("variant", fields, row.tail)
        if isinstance(body, Row) and body.sort == "variant":
            for name, field in body.fields.items():
                if types.spine(types.signature(field)[1])[0] not in (types.SELF, named):
                    self.report(syntax, f"the constructor `{name}` must return its own type, `{named.name}`")
        named.body = body
        if _is_circular(named):
            named.body = self.report(syntax, f"the type `{named.name}` is defined as itself")

    def _kind(self, syntax: tree.TypeSyntax | None) -> Type:
        match syntax:
            case None | tree.TypeName(name="_"):
                return self.fresh()
            case tree.TypeName(name="Type" | "Row"):
                return TYPE if syntax.name == "Type" else ROW
            case tree.FunctionType(implicit=False):
                return Function(self._kind(syntax.argument), self._kind(syntax.result))
            case tree.TupleType(items=[inner]):
                return self._kind(inner)
        self.report(syntax, "a kind is `Type`, `Row`, `_` or an arrow between kinds")
        return self.fresh()

    def _bring(self, variables: list[tuple[str, Type]]) -> None:
        if variables:
            added = {name: (variable, self.fresh()) for name, variable in variables}
            self.scope = replace(self.scope, variables=self.scope.variables | added)

    def _unbound(self, syntax: tree.Node) -> list[tree.TypeName]:
        """The new variables of a type. One that is first seen in a record's field belongs to that field."""
        if isinstance(syntax, tree.TypeName):
            is_variable = syntax.name[0].islower() or (syntax.name[0] == "_" and syntax.name != "_")
            is_new = syntax.name not in self.scope.variables or syntax.start < self._first_seen.get(syntax.name, 0)
            return [syntax] if is_variable and is_new else []
        if isinstance(syntax, tree.RowType) and not syntax.effect:
            return self._unbound(syntax.tail) if syntax.tail else []
        bound = syntax.variables if isinstance(syntax, tree.ForallType) else ()
        return [use for child in syntax.children() for use in self._unbound(child) if use.name not in bound]

    def _quantified(self, names: list[str], syntax: tree.TypeSyntax) -> Type:
        outer, first_seen = self.scope, self._first_seen
        self._first_seen = {name: start for name, start in first_seen.items() if name not in names}
        variables = tuple([Variable(name) for name in dict.fromkeys(names)])
        self._bring([(variable.name, variable) for variable in variables])
        body = self.of_kind(syntax, TYPE)
        self.scope, self._first_seen = outer, first_seen
        return types.forall(variables, body)

    def of_kind(self, syntax: tree.TypeSyntax, expected: Type) -> Type:
        type, kind = self.convert(syntax)
        return type if self.require(syntax, expected, kind, "kind") else self.fresh()

    def convert(self, syntax: tree.TypeSyntax) -> tuple[Type, Type]:
        """The type and its kind."""
        match syntax:
            case tree.TypeName():
                return self._lookup(syntax)
            case tree.TypeProjection():
                return self._projection(syntax)
            case tree.TypeApply():
                head, kind = self.convert(syntax.head)
                arguments = []
                for argument in syntax.arguments:
                    arrow = Function(self.fresh(), self.fresh())
                    if self.attempt(arrow, kind):
                        self.report(argument, f"`{head}` does not take this many arguments")
                        return self.fresh(), self.fresh()
                    arguments.append(self.of_kind(argument, arrow.argument))
                    kind = arrow.result
                return types.apply(head, tuple(arguments)), kind
            case tree.FunctionType():
                given = self.of_kind(syntax.argument, TYPE)
                return Function(given, self.of_kind(syntax.result, TYPE), syntax.implicit), TYPE
            case tree.ForallType():
                return self._quantified(list(syntax.variables), syntax.body), TYPE
            case tree.TupleType(items=[inner]):
                return self.convert(inner)
            case tree.TupleType():
                return types.tuple_of([self.of_kind(item, TYPE) for item in syntax.items]), TYPE
            case tree.RowType():
                return self._row(syntax), _EFFECTS_KIND if syntax.effect else TYPE
        assert isinstance(syntax, tree.VariantType)
        return self._variant(syntax), TYPE

    def _lookup(self, syntax: tree.TypeName) -> tuple[Type, Type]:
        name = syntax.name
        if name in self.scope.variables:
            return self.scope.variables[name]
        if name in self.scope.named:
            return self.scope.named[name], self.scope.named[name].kind
        if tree.is_upper(name):
            self.undefined(syntax, "undefined type", name, self.scope.named)
        elif name != "_":
            self.undefined(syntax, "undefined type variable", name, self.scope.variables)
        return self.fresh(), self.fresh()

    def _projection(self, syntax: tree.TypeProjection) -> tuple[Type, Type]:
        root = syntax.root
        current = self.found.symbols.get(root.symbol) if root.symbol else self.scope.named.get(root.name)
        if current is None:
            self.undefined(root, "undefined name", root.name, [])
            return self.fresh(), self.fresh()
        for name in syntax.path:
            row = types.structure(current)
            members = {**row.fields, **row.types} if isinstance(row, Row) else {}
            if name not in members:
                self.undefined(syntax, "no such field:", name, members)
                return self.fresh(), self.fresh()
            current = members[name]
        return current, current.kind if isinstance(current, Named) else TYPE

    def _row(self, syntax: tree.RowType) -> Row:
        fields: dict[str, Type] = {}
        named: dict[str, Named] = {}
        for field in syntax.fields:
            if field.name in fields or field.name in named:
                self.report(field, f"the field `{field.name}` appears twice")
            elif field.type is None:
                found = self._lookup(tree.TypeName(field.start, field.end, field.name))[0]
                if isinstance(found, Named):
                    named[field.name] = found
            elif tree.is_upper(field.name):
                named[field.name] = self._new_type(field.name, field.parameters)
                self._define(named[field.name], field.type)
                _default_kind(named[field.name])
            elif syntax.effect:
                fields[field.name] = self.of_kind(field.type, _EFFECT_KIND)
            else:
                fields[field.name] = self._quantified([use.name for use in self._unbound(field.type)], field.type)
        tail = self.of_kind(syntax.tail, ROW) if syntax.tail else End(tuple(fields))
        return Row("effect" if syntax.effect else "record", fields, tail, named)

    def _variant(self, syntax: tree.VariantType) -> Row:
        fields: dict[str, Type] = {}
        for constructor in syntax.constructors:
            if constructor.name in fields:
                self.report(constructor, f"the constructor `{constructor.name}` appears twice")
            elif constructor.signature:
                names = [use.name for use in self._unbound(constructor.signature)]
                fields[constructor.name] = self._quantified(names, constructor.signature)
            else:
                arguments = [self.of_kind(argument, TYPE) for argument in constructor.arguments]
                fields[constructor.name] = types.function(arguments, types.SELF)
        return Row("variant", fields, self.of_kind(syntax.tail, ROW) if syntax.tail else End(tuple(fields)))


def _default_kind(named: Named) -> None:
    for part in types.nodes(named.kind):
        if isinstance(part, Meta):
            part.target = TYPE
    named.kind = types.substitute(named.kind, {})


def _is_circular(named: Named) -> bool:
    """Whether expanding the alias never reaches a constructor."""
    type: Type | None = types.apply(named, named.parameters)
    for _ in range(1000):
        while isinstance(type, types.Forall):
            type = type.body
        if type is None:
            return False
        type = types.expand_once(type)
    return True
