"""The grammar of types."""

from spirula.gluon.syntax import tree
from spirula.gluon.syntax.cursor import Cursor

_ATOM_STARTS = ("name", "(", "{", "[")


class TypeParser(Cursor):
    def type(self) -> tree.TypeSyntax:
        self.nest()
        result = self._type()
        self.depth -= 1
        return result

    def _type(self) -> tree.TypeSyntax:
        start = self.token.start
        if self.accept("forall"):
            variables = []
            while self.kind == "name":
                variables.append(self.advance().value)
            self.expect(".")
            body = self.type()
            return tree.ForallType(start, body.end, tuple(variables), body)
        implicit = self.kind == "[" and not self._at_effect()
        if implicit:
            argument = self.bracketed(self.type, "]")
            self.expect("->")
        else:
            argument = self._type_atom()
            arguments = self._type_atoms()
            if arguments:
                argument = tree.TypeApply(start, self.last_end, argument, arguments)
            if not self.accept("->"):
                return argument
        result = self.type()
        return tree.FunctionType(start, result.end, argument, result, implicit)

    def _at_effect(self) -> bool:
        return self.peek(1).kind == "|" or self.peek(1).value == "||"

    def _type_atoms(self) -> list[tree.TypeSyntax]:
        atoms = []
        while self.kind in _ATOM_STARTS:
            atoms.append(self._type_atom())
        return atoms

    def _type_atom(self) -> tree.TypeSyntax:
        start, kind = self.token.start, self.kind
        result: tree.TypeSyntax
        if kind == "name":
            root = self.advance()
            path = []
            while self.kind == "." and self.peek(1).kind == "name":
                self.advance()
                path.append(self.advance().value)
            if path:
                return tree.TypeProjection(start, self.last_end, tree.Name(start, root.end, root.value), (*path,))
            return tree.TypeName(start, root.end, root.value)
        if kind == "(":
            result = self.bracketed(self._parenthesized, ")")
        elif kind == "{":
            result = self.bracketed(self._record, "}")
        elif kind == "[":
            result = self.bracketed(self._effect, "]")
        else:
            self.unexpected("a type")
        result.start, result.end = start, self.last_end
        return result

    def _parenthesized(self) -> tree.TypeSyntax:
        if self.accept("->"):
            return tree.TypeName(0, 0, "->")
        if self.kind in ("|", ".."):
            return tree.TupleType(0, 0, [self._variant()])
        return tree.TupleType(0, 0, self.separated(self.type, ")"))

    def _record(self) -> tree.TypeSyntax:
        fields = self.separated(self._field, "}", "|")
        return tree.RowType(0, 0, fields, self.type() if self.accept("|") else None, False)

    def _effect(self) -> tree.TypeSyntax:
        if self.token.value == "||":
            self.advance()
            return tree.RowType(0, 0, [], None, True)
        self.expect("|")
        fields = self.separated(self._field, "|")
        self.expect("|")
        tail = None
        if self.kind != "]":
            tail = self.type()
            self.expect("|")
        return tree.RowType(0, 0, fields, tail, True)

    def _field(self) -> tree.FieldType:
        start = self.token.start
        header = self.header()
        name = self.name()
        parameters = []
        if tree.is_upper(name):
            parameters = self.type_parameters()
            body = self.type_body() if self.accept("=") else None
        else:
            self.expect(":")
            body = self.type()
        return tree.FieldType(start, self.last_end, header, name, parameters, body)

    def type_parameters(self) -> list[tree.TypeParameter]:
        def with_kind() -> tuple[str, tree.TypeSyntax | None]:
            name = self.name()
            self.expect(":")
            return name, self.type()

        parameters = []
        while self.kind in ("name", "("):
            start = self.token.start
            name, kind = (self.name(), None) if self.kind == "name" else self.bracketed(with_kind, ")")
            parameters.append(tree.TypeParameter(start, self.last_end, name, kind))
        return parameters

    def type_body(self) -> tree.TypeSyntax:
        return self._variant() if self.kind in ("|", "..") else self.type()

    def _variant(self) -> tree.TypeSyntax:
        start = self.token.start
        constructors = []
        while self.kind == "|":
            begin = self.advance().start
            name = self.expect("name", "a constructor")
            if not tree.is_upper(name.value):
                self.fail(name, "a constructor starts with an upper-case letter")
            signature = self.type() if self.accept(":") else None
            arguments = [] if signature else self._type_atoms()
            constructors.append(tree.ConstructorType(begin, self.last_end, name.value, arguments, signature))
        tail = self._type_atom() if self.accept("..") else None
        return tree.VariantType(start, self.last_end, constructors, tail)
