"""The parser's view of the tokens, which is where the layout rule lives.

No tokens are inserted. A construct sets `limit` to its column, and tokens at or left of that column are
hidden from everything inside it: they read as "offside" until the construct that owns the column takes them.
"""

from collections.abc import Callable
from typing import NoReturn, TypeVar

from spirula.gluon.errors import CompileError, Diagnostic, Source
from spirula.gluon.syntax import tree
from spirula.gluon.syntax.lexer import Lexer, Token

MAX_NESTING = 2000

_Item = TypeVar("_Item")


class Cursor:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.lexer = Lexer(source)
        self.errors = self.lexer.errors
        self.tokens = self.lexer.tokens
        self.index = 0
        self.token = self.tokens[0]
        self.last_end = 0
        self.limit = 0
        # The token that starts a line of a block sits on the limit, yet is visible.
        self.opener: Token | None = None
        self.depth = 0

    @property
    def kind(self) -> str:
        token = self.token
        return token.kind if token.column > self.limit or token is self.opener else "offside"

    def peek(self, distance: int) -> Token:
        return self.tokens[min(self.index + distance, len(self.tokens) - 1)]

    def advance(self) -> Token:
        token = self.token
        self.last_end = token.end
        self.index += 1
        self.token = self.tokens[self.index]
        return token

    def accept(self, kind: str) -> bool:
        if self.kind != kind:
            return False
        self.advance()
        return True

    def expect(self, kind: str, description: str = "") -> Token:
        if self.kind != kind:
            self.unexpected(description or f"`{kind}`")
        return self.advance()

    def fail(self, place: Token | tree.Node, message: str, *notes: str) -> NoReturn:
        raise CompileError([Diagnostic(self.source, place.start, place.end, message, *notes)])

    def unexpected(self, wanted: str, *notes: str) -> NoReturn:
        token = self.token
        if token.kind == "end":
            self.fail(token, f"expected {wanted}, found the end of the file")
        text = self.source.text[token.start : token.end].partition("\n")[0][:40]
        if self.kind == "offside" and not notes:
            notes = (f"to continue what comes before, indent it past column {self.limit}",)
        self.fail(token, f"expected {wanted}, found `{text}`", *notes)

    def nest(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            self.fail(self.token, f"nested more than {MAX_NESTING} levels deep")

    def bracketed(self, inside: Callable[[], _Item], closer: str) -> _Item:
        """Read from the opening bracket past the closing one. Brackets suspend the layout rule."""
        opening = self.advance()
        limit, self.limit = self.limit, 0
        self.nest()
        result = inside()
        if self.token.kind == "end":
            self.fail(opening, f"this `{opening.kind}` is never closed")
        self.expect(closer)
        self.depth -= 1
        self.limit = limit
        return result

    def separated(self, item: Callable[[], _Item], *closers: str) -> list[_Item]:
        items = []
        while self.kind not in closers and self.token.kind != "end":
            items.append(item())
            if not self.accept(","):
                break
        return items

    def at_name(self) -> bool:
        kind = self.kind
        return kind == "name" or (kind == "(" and self.peek(1).kind == "operator" and self.peek(2).kind == ")")

    def name(self) -> str:
        """A name, or an operator in parentheses."""
        if not self.at_name():
            self.unexpected("a name")
        token = self.advance()
        if token.kind == "(":
            token = self.advance()
            self.advance()
        name: str = token.value
        return name

    def header(self) -> tree.Header | None:
        start = self.token.start
        lines = []
        attributes = []
        while self.token.kind in ("doc", "#["):
            if self.token.kind == "doc":
                lines.append(self.advance().value)
            else:
                begin = self.token.start
                name, arguments = self.bracketed(self._attribute, "]")
                attributes.append(tree.Attribute(begin, self.last_end, name, arguments))
        if not lines and not attributes:
            return None
        self.opener = self.token
        return tree.Header(start, self.last_end, "\n".join(lines) if lines else None, attributes)

    def _attribute(self) -> tuple[str, tuple[str, ...]]:
        name = self.expect("name", "the name of an attribute").value
        if self.kind != "(":
            return name, ()
        start = self.advance().end
        depth = 1
        while depth and self.token.kind != "end":
            depth += {"(": 1, ")": -1}.get(self.advance().kind, 0)
        words = self.source.text[start : self.last_end - 1].split(",")
        return name, tuple(word.strip() for word in words if word.strip())
