"""The grammar of expressions, statements and patterns."""

from collections.abc import Callable
from typing import TypeVar

from spirula.gluon.errors import CompileError, Source
from spirula.gluon.syntax import tree
from spirula.gluon.syntax.cursor import MAX_NESTING
from spirula.gluon.syntax.lexer import LITERALS, Token
from spirula.gluon.syntax.type_parser import TypeParser

_Item = TypeVar("_Item")

_ATOM_STARTS = LITERALS | {"name", "(", "[", "{"}
_STATEMENT_STARTS = frozenset(("let", "type", "rec", "do", "seq", "doc", "#["))
_CLOSERS = frozenset((",", ")", "]", "}", "else", "in", "end"))


class Parser(TypeParser):
    """Reads a whole source. Errors are left in `errors`, with `tree.Invalid` where the text was skipped.

    With `open_ended`, the text may stop after a binding, as a line in the REPL does.
    """

    def __init__(self, source: Source, open_ended: bool = False) -> None:
        super().__init__(source)
        self.open_ended = open_ended
        self.margin = self.token.column
        # No block may start left of `floor`. A lambda's body answers only to bindings and arms.
        self.floor = self.lambda_floor = 0

    def module(self) -> tree.Expression:
        try:
            result = self._lines(self.token.column)
            if self.token.kind != "end":
                self.unexpected("the end of the file")
        except CompileError as error:
            self.errors += error.diagnostics
            return tree.Invalid(0, len(self.source.text))
        return result

    def bracketed(self, inside: Callable[[], _Item], closer: str) -> _Item:
        floors = self.floor, self.lambda_floor
        self.floor = self.lambda_floor = 0
        result = super().bracketed(inside, closer)
        self.floor, self.lambda_floor = floors
        return result

    def _check_indentation(self, floor: int) -> None:
        if self.token.column < floor and self.token.kind not in _CLOSERS:
            self.fail(self.token, "this line is indented too little", f"what encloses it starts in column {floor}")

    def _block(self, floor: int) -> tree.Expression:
        if self.token.column <= self.margin:
            self.opener = None
            self.limit = self.margin
            self.unexpected("an expression")
        self._check_indentation(floor)
        return self._lines(self.token.column)

    def _lines(self, column: int) -> tree.Expression:
        """Statements that start in one column, and the expression that ends them."""
        saved = self.limit, self.floor
        self.nest()
        start = self.token.start
        statements: list[tree.Statement] = []
        while True:
            self.limit, self.floor, self.opener = column - 1, column, self.token
            if self.token.kind in _STATEMENT_STARTS:
                statements.append(self._statement(column))
                if self.open_ended and self.token.kind == "end" and self.depth == 1:
                    result: tree.Expression = tree.Tuple(self.last_end, self.last_end, [])
                    break
                continue
            self.limit = column
            result = self.expression()
            if self.token.column != column or self.token.kind in _CLOSERS:
                break
            statements.append(self._do(result.start, "", None, None, result))
        self.depth -= 1
        self.limit, self.floor = saved
        return tree.Block(start, result.end, statements, result) if statements else result

    def _statement(self, block_column: int) -> tree.Statement:
        start = self.token.start
        header = self.header()
        keyword = self.token
        statement: tree.Statement
        if keyword.kind == "rec":
            statement = self._recursive_group(start, header)
        elif keyword.kind == "let":
            statement = tree.Let(start, 0, [self._binding(header, keyword.column)], False)
        elif keyword.kind == "type":
            statement = tree.TypeGroup(start, 0, [self._type_binding(header, keyword.column)], False)
        elif header:
            self.unexpected("`let`, `type` or `rec` after a doc comment or attribute")
        elif keyword.kind == "seq":
            self.limit = self.advance().column
            statement = self._do(start, "seq", None, None, self.expression())
        else:
            self.limit = self.advance().column
            pattern = self._pattern()
            annotation = self.type() if self.accept(":") else None
            statement = self._do(start, "do", pattern, annotation, self._value(keyword.column))
        statement.end = self.last_end
        if self.token.kind == "in":
            self.advance()
        elif self.token.column not in (keyword.column, block_column) or self.token.kind in _CLOSERS:
            if not (self.open_ended and self.token.kind == "end"):
                note = f"it goes on a new line in column {keyword.column}, or after `in`"
                self.unexpected(f"the expression that follows this `{keyword.kind}`", note)
        return statement

    def _do(
        self,
        start: int,
        keyword: str,
        pattern: tree.Pattern | None,
        annotation: tree.TypeSyntax | None,
        value: tree.Expression,
    ) -> tree.Do:
        flat_map = tree.Name(start, start + len(keyword) if keyword else value.end, "flat_map")
        return tree.Do(start, value.end, keyword, pattern, annotation, value, flat_map)

    def _recursive_group(self, start: int, header: tree.Header | None) -> tree.Statement:
        keyword = self.advance()
        values: list[tree.Binding] = []
        types: list[tree.TypeBinding] = []
        wanted = self._next_keyword()
        if wanted not in ("let", "type"):
            self.unexpected("`let` or `type` after `rec`")
        while self._next_keyword() == wanted and (self.token.column >= keyword.column or not (values or types)):
            header = self.header() or header
            column = keyword.column if self.token.line == keyword.line else self.token.column
            if wanted == "let":
                values.append(self._binding(header, column))
            else:
                types.append(self._type_binding(header, column))
            header = None
        return tree.Let(start, 0, values, True) if values else tree.TypeGroup(start, 0, types, True)

    def _next_keyword(self) -> str:
        """The kind of the first token after any doc comments and attributes."""
        state = self.index, self.token, self.last_end
        self.header()
        kind = self.token.kind
        self.index, self.token, self.last_end = state
        return kind

    def _binding(self, header: tree.Header | None, column: int) -> tree.Binding:
        start = self.advance().start
        self.limit = column
        pattern = self._pattern_atom()
        if isinstance(pattern, tree.ConstructorPattern):
            self.fail(pattern, f"`let` cannot match the constructor `{pattern.name}`; use `match`")
        parameters = self._parameters() if isinstance(pattern, tree.Binder) else []
        annotation = self.type() if self.accept(":") else None
        value = self._value(column)
        return tree.Binding(start, value.end, header, pattern, parameters, annotation, value)

    def _value(self, column: int) -> tree.Expression:
        """What follows `=`. After an error in it, reading resumes at the next statement."""
        equals = self.expect("=")
        saved = self.limit, self.floor, self.lambda_floor, self.depth
        first = self.index
        self.lambda_floor = column
        try:
            value = self._block(column)
        except CompileError as error:
            resume = self._next_statement(max(first, self.index), column)
            if resume is None or self.depth > MAX_NESTING:
                raise
            self.errors += error.diagnostics
            self.index, self.token = resume, self.tokens[resume]
            value = tree.Invalid(equals.end, self.token.start)
        self.limit, self.floor, self.lambda_floor, self.depth = saved
        return value

    def _next_statement(self, index: int, column: int) -> int | None:
        while self.tokens[index].column > column:
            index += 1
        token = self.tokens[index]
        return index if token.column == column and token.kind not in _CLOSERS else None

    def _parameters(self) -> list[tree.Binder]:
        parameters = []
        while self.at_name() or self.kind == "?":
            implicit = self.accept("?")
            binder = self._binder()
            binder.implicit = implicit
            parameters.append(binder)
        return parameters

    def _binder(self) -> tree.Binder:
        start = self.token.start
        name = self.name()
        return tree.Binder(start, self.last_end, tree.Symbol(name))

    def _type_binding(self, header: tree.Header | None, column: int) -> tree.TypeBinding:
        start = self.advance().start
        self.limit = column
        name = self.expect("name", "the name of a type")
        if not tree.is_upper(name.value):
            self.fail(name, "the name of a type starts with an upper-case letter")
        parameters = self.type_parameters()
        self.expect("=")
        body = self.type_body()
        return tree.TypeBinding(start, body.end, header, name.value, parameters, body)

    def expression(self) -> tree.Expression:
        kind = self.kind
        if kind in _STATEMENT_STARTS:
            return self._lines(self.token.column)
        if kind == "if":
            return self._if()
        if kind == "match":
            return self._match()
        operands = [self._operand()]
        operators = []
        while self.kind == "operator" and not isinstance(operands[-1], tree.Lambda):
            token = self.advance()
            operators.append(tree.Name(token.start, token.end, token.value))
            operands.append(self._operand())
        return tree.Infix(operands[0].start, self.last_end, operands, operators) if operators else operands[0]

    def _if(self) -> tree.Expression:
        self.nest()
        start = self.advance().start
        limit, self.limit = self.limit, 0
        condition = self.expression()
        self.expect("then")
        then = self._block(self.floor)
        keyword = self.expect("else")
        self.limit = limit
        chained = self.token.kind == "if" and self.token.line == keyword.line
        otherwise = self._if() if chained else self._block(self.floor)
        self.depth -= 1
        return tree.If(start, otherwise.end, condition, then, otherwise)

    def _match(self) -> tree.Expression:
        keyword = self.advance()
        saved = self.limit, self.lambda_floor
        self.limit = keyword.column
        subject = self.expression()
        self.expect("with")
        self._check_indentation(self.floor)
        column = self.limit = self.lambda_floor = self.token.column
        arms: list[tree.Arm] = []
        while not arms or (self.token.kind == "|" and self.token.column >= column):
            if arms and self.token.line == self.peek(-1).line:
                self.fail(self.token, "each arm of a `match` starts on a line of its own")
            self.opener = self.token
            start = self.expect("|").start
            pattern = self._pattern()
            self.expect("->")
            body = self._block(column)
            arms.append(tree.Arm(start, body.end, pattern, body))
        self.limit, self.lambda_floor = saved
        return tree.Match(keyword.start, self.last_end, subject, arms)

    def _operand(self) -> tree.Expression:
        start = self.token.start
        if self.accept("\\"):
            parameters = self._parameters()
            if not parameters:
                self.unexpected("a parameter")
            self.expect("->")
            body = self._block(self.lambda_floor)
            return tree.Lambda(start, body.end, parameters, body)
        function = self._atom()
        implicits, arguments = [], []
        while self.accept("?"):
            implicits.append(self._atom())
        while self.kind in _ATOM_STARTS:
            arguments.append(self._atom())
        if isinstance(function, tree.Name) and function.name.endswith("!") and function.name[0].isalpha():
            return tree.Macro(start, self.last_end, function.name, implicits + arguments)
        if implicits or arguments:
            return tree.Apply(start, self.last_end, function, implicits, arguments)
        return function

    def _atom(self) -> tree.Expression:
        start, kind = self.token.start, self.kind
        result: tree.Expression
        if self.at_name():
            result = tree.Name(start, 0, self.name())
        elif kind in LITERALS:
            result = _literal(self.advance())
        elif kind == "(":
            result = tree.Tuple(start, 0, self.bracketed(lambda: self.separated(self.expression, ")"), ")"))
        elif kind == "[":
            result = tree.Array(start, 0, self.bracketed(lambda: self.separated(self.expression, "]"), "]"))
        elif kind == "{":
            result = tree.Record(start, 0, *self.bracketed(self._fields, "}"))
        elif kind in ("if", "match", "let"):
            self.unexpected("an operand", f"put this `{kind}` in parentheses")
        else:
            self.unexpected("an expression")
        result.end = self.last_end
        while self.accept("."):
            name = self.name()
            result = tree.Project(start, self.last_end, result, name)
        return result

    def _fields(self) -> tuple[list[tree.Field], tree.Expression | None]:
        fields = self.separated(self._record_field, "}", "..")
        return fields, self.expression() if self.accept("..") else None

    def _record_field(self) -> tree.Field:
        start = self.token.start
        header = self.header()
        begin = self.token.start
        name = self.name()
        value: tree.Expression | None = None
        if not tree.is_upper(name):
            end = self.last_end
            value = self.expression() if self.accept("=") else tree.Name(begin, end, name)
        return tree.Field(start, self.last_end, header, name, value)

    def _pattern(self) -> tree.Pattern:
        if self.kind != "name" or not tree.is_upper(self.token.value):
            return self._pattern_atom()
        name = self.advance()
        arguments = []
        while self.kind in _ATOM_STARTS:
            arguments.append(self._pattern_atom())
        return tree.ConstructorPattern(name.start, self.last_end, name.value, arguments)

    def _pattern_atom(self) -> tree.Pattern:
        token, kind = self.token, self.kind
        if kind == "name" and tree.is_upper(token.value):
            return tree.ConstructorPattern(token.start, token.end, self.advance().value, [])
        if self.at_name():
            binder = self._binder()
            if not self.accept("@"):
                return binder
            inner = self._pattern_atom()
            return tree.AsPattern(token.start, inner.end, binder, inner)
        if kind in LITERALS:
            return tree.LiteralPattern(token.start, token.end, _literal(self.advance()))
        if kind == "(":
            items = self.bracketed(lambda: self.separated(self._pattern, ")"), ")")
            return items[0] if len(items) == 1 else tree.TuplePattern(token.start, self.last_end, items)
        if kind != "{":
            self.unexpected("a pattern")
        fields, implicits = self.bracketed(self._field_patterns, "}")
        return tree.RecordPattern(token.start, self.last_end, fields, implicits)

    def _field_patterns(self) -> tuple[list[tree.FieldPattern], tree.Binder | None]:
        fields = self.separated(self._field_pattern, "}", "?")
        mark = self.token
        return fields, tree.Binder(mark.start, mark.end, tree.Symbol("?")) if self.accept("?") else None

    def _field_pattern(self) -> tree.FieldPattern:
        binder = self._binder()
        name = binder.symbol.name
        pattern = None if tree.is_upper(name) else self._pattern() if self.accept("=") else binder
        return tree.FieldPattern(binder.start, self.last_end, name, pattern)


def _literal(token: Token) -> tree.Literal:
    return tree.Literal(token.start, token.end, token.kind, token.value)
