"""The types of patterns and of field accesses."""

from dataclasses import replace

from spirula.gluon.check import types
from spirula.gluon.check.implicits import Implicits
from spirula.gluon.check.scope import FAULTY
from spirula.gluon.check.types import Constructor, End, Forall, Function, Meta, Rigid, Row, Type, resolve
from spirula.gluon.syntax import tree


class Patterns(Implicits):
    def field_type(self, place: tree.Node, record: Type, name: str) -> Type:
        """The type of a field. A record whose fields are not all known yet learns that it has this one."""
        row = types.expand(record)
        if isinstance(row, Row) and row.sort == "record":
            row = types.flatten(row)
            if name in row.fields:
                return row.fields[name]
            if not isinstance(row.tail, Meta):
                return self.undefined(place, "this record has no field", name, row.fields)
        elif not isinstance(types.spine(row)[0], Meta):
            return self.report(place, f"`{record}` is not a record, so it has no field `{name}`")
        field = self.fresh()
        self.require(place, Row("record", {name: field}, self.fresh()), record)
        return field

    def check_pattern(self, pattern: tree.Pattern, type: Type, bound: list[tuple[tree.Binder, Type]]) -> None:
        """Collect the pattern's binders in `bound`. Types and constructors come into scope at once."""
        match pattern:
            case tree.Binder():
                bound.append((pattern, type))
            case tree.AsPattern():
                bound.append((pattern.binder, type))
                self.check_pattern(pattern.pattern, type, bound)
            case tree.LiteralPattern():
                self.require(pattern, self.instantiate(type), types.GLOBAL_TYPES[pattern.literal.kind])
            case tree.TuplePattern():
                items: list[Type] = [self.fresh() for _ in pattern.items]
                self.found.types[pattern] = types.tuple_of(items)
                self.require(pattern, self.instantiate(type), self.found.types[pattern])
                for item, item_type in zip(pattern.items, items, strict=True):
                    self.check_pattern(item, item_type, bound)
            case tree.RecordPattern():
                self._record_pattern(pattern, self.instantiate(type), bound)
            case tree.ConstructorPattern():
                arguments = self._constructor_pattern(pattern, self.instantiate(type))
                for index, argument in enumerate(pattern.arguments):
                    self.check_pattern(argument, arguments[index] if index < len(arguments) else FAULTY, bound)

    def bind_all(self, bound: list[tuple[tree.Binder, Type]]) -> None:
        for binder, type in bound:
            self.bind(binder.symbol, type)
            if binder.symbol.name.startswith("?"):
                self.offer_fields(binder.symbol, (), type, self.metadata_of(binder.symbol))

    def _record_pattern(self, pattern: tree.RecordPattern, type: Type, bound: list[tuple[tree.Binder, Type]]) -> None:
        self.found.types[pattern] = type
        seen = set()
        for field in pattern.fields:
            if field.name in seen:
                self.report(field, f"the field `{field.name}` appears twice")
            seen.add(field.name)
            if field.pattern:
                self.check_pattern(field.pattern, self.field_type(field, type, field.name), bound)
                continue
            row = types.structure(type)
            exported = row.types if isinstance(row, Row) else {}
            if field.name in exported:
                scope = self.scope.with_type(field.name, exported[field.name])
                self.scope = replace(scope, declared=scope.declared | {field.name})
            elif not (self.is_faulty and isinstance(row, Meta)):
                self.undefined(field, "this record has no type", field.name, exported)
        if not pattern.fields:
            self.require(pattern, Row("record", {}, self.fresh()), type)
        if pattern.implicits:
            bound.append((pattern.implicits, type))

    def _constructor_pattern(self, pattern: tree.ConstructorPattern, type: Type) -> list[Type]:
        constructor = self.scope.constructors.get(pattern.name)
        if constructor is None:
            self.undefined(pattern, "undefined constructor", pattern.name, self.scope.constructors)
            return []
        self.found.constructors[pattern] = constructor
        if len(pattern.arguments) != constructor.arity:
            counts = f"takes {constructor.arity} arguments, but the pattern has {len(pattern.arguments)}"
            self.report(pattern, f"`{pattern.name}` {counts}")
        variables, arguments, result = self._open_constructor(constructor)
        mark = len(self.trail)
        self.refining = constructor.refines
        self.require(pattern, type, result)
        self.refining = False
        # What the subject's type does not determine is existential.
        refinements = [unknown for unknown in self.trail[mark:] if isinstance(unknown, Rigid)]
        hidden = {part for rigid in refinements for part in types.nodes(rigid)}
        visible = set(types.nodes(result))
        for variable in variables:
            if variable.target is None and (variable in hidden or variable not in visible):
                variable.target = Rigid(self.level, variable.name)
        return arguments

    def _open_constructor(self, constructor: Constructor) -> tuple[list[Meta], list[Type], Type]:
        type = constructor.type
        variables = []
        arguments: list[Type] = []
        while isinstance(type, Forall) or len(arguments) < constructor.arity:
            if isinstance(type, Function):
                arguments.append(type.argument)
                type = type.result
            else:
                assert isinstance(type, Forall)
                fresh = [Meta(self.level, variable.name) for variable in type.variables]
                variables += fresh
                type = types.substitute(type.body, dict(zip(type.variables, fresh, strict=True)))
        return variables, arguments, type

    def without(self, type: Type, matched: set[str]) -> Type:
        """What is left of an open variant once these constructors are ruled out."""
        row = types.structure(type)
        if not matched or not isinstance(row, Row) or isinstance(row.tail, End):
            return type
        # Gluon forgets which signature's row the rest belongs to, and effect handlers are written to rely on it.
        tail = self.fresh() if isinstance(row.tail, Rigid) else row.tail
        return Row("variant", {name: field for name, field in row.fields.items() if name not in matched}, tail)

    def impossible_constructors(self, type: Type) -> set[str]:
        """The constructors of a GADT that cannot make a value of this type."""
        head = types.spine(resolve(type))[0]
        candidates = types.constructors(head) if isinstance(head, types.Named) else []
        self.refining = True
        names = {one.name for one in candidates if one.refines and not self.fits(type, self._open_constructor(one)[2])}
        self.refining = False
        return names
