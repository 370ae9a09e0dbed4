"""Text to tokens. Comments are kept aside for the formatter."""

import re
from typing import Any

from spirula.gluon.errors import CompileError, Diagnostic, Source

KEYWORDS = frozenset("rec let in type do seq if then else match with forall".split())
RESERVED_OPERATORS = frozenset("@ . .. : = | ->".split())
OPERATOR_CHARACTERS = r"!#$%&*+\-./<=>?@\\^|~:"
NAME = r"[A-Za-z_][A-Za-z0-9_']*!?"
LITERALS = frozenset(("Int", "Byte", "Float", "String", "Char"))

_TOKEN = re.compile(
    rf"""(?P<space>\s+)
    |(?P<comment>//[^\n]*|/\*.*?\*/|\A\#![^\n]*)
    |(?P<raw>r(?P<hashes>\#*)"(?P<content>.*?)"(?P=hashes))
    |(?P<String>"[^"\\]*(?:\\.[^"\\]*)*")
    |(?P<unclosed>/\*|r\#*"|")
    |(?P<name>{NAME})
    |(?P<number>-?[0-9]+(?:\.[0-9]*)?[A-Za-z0-9_]*)
    |(?P<Char>'(?:[^'\\]|\\.)')
    |(?P<punctuation>\#\[|[()\[\]{{}},\\?])
    |(?P<operator>\#[A-Za-z]+[{OPERATOR_CHARACTERS}]+|[{OPERATOR_CHARACTERS}]+)
    |(?P<stray>.)""",
    re.VERBOSE | re.DOTALL,
)
_NUMBER = re.compile(r"(?P<Int>-?[0-9]+)|(?P<hex>-?0x[0-9a-fA-F]+)|(?P<Byte>-?[0-9]+b)|(?P<Float>-?[0-9]+\.[0-9]*)")
_ESCAPES = {"'": "'", '"': '"', "\\": "\\", "/": "/", "n": "\n", "r": "\r", "t": "\t"}


class Token:
    """`kind` is the text of a keyword or of punctuation, a literal's type, "name", "operator", "doc" or "end".

    `column` counts bytes, as the layout rule does.
    """

    __slots__ = ("column", "end", "kind", "line", "start", "value")

    def __init__(self, kind: str, value: Any, start: int, end: int, line: int, column: int) -> None:
        self.kind = kind
        self.value = value
        self.start = start
        self.end = end
        self.line = line
        self.column = column


class Lexer:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.tokens: list[Token] = []
        self.comments: list[Token] = []
        self.errors: list[Diagnostic] = []
        # The module's own documentation, from its `//!` lines.
        self.documentation: list[str] = []
        self._scan()

    def _scan(self) -> None:
        text = self.source.text
        if "\n" not in text and (at := text.rstrip().find("\r")) >= 0:
            raise CompileError([Diagnostic(self.source, at, at + 1, "lines end in CR; save the file with LF or CRLF")])
        line = column = 1
        for match in _TOKEN.finditer(text):
            word = match[0]
            if match.lastgroup != "space":
                kind, value = self._classify(match)
                token = Token(kind, value, match.start(), match.end(), line, column)
                (self.comments if kind == "comment" else self.tokens).append(token)
            if "\n" in word:
                line += word.count("\n")
                column, word = 1, word[word.rindex("\n") + 1 :]
            column += len(word) if word.isascii() else len(word.encode())
        end = self.tokens[-1].end if self.tokens else 0
        self.tokens.append(Token("end", "", end, end, line + 1, 0))

    def _classify(self, match: re.Match[str]) -> tuple[str, object]:
        group, word = match.lastgroup, match[0]
        if group == "name":
            return (word if word in KEYWORDS else "name"), word
        if group == "punctuation":
            return word, word
        if group == "operator":
            return (word if word in RESERVED_OPERATORS else "operator"), word
        if group == "number":
            return self._number(match)
        if group == "comment":
            return self._comment(word)
        if group == "raw":
            return "String", match["content"].encode()
        if group == "String":
            return "String", self._unescape(match).encode()
        if group == "Char":
            return "Char", ord(self._unescape(match))
        if group == "unclosed":
            message = f"this {'comment' if word == '/*' else 'string'} is never closed"
        elif word == "'":
            message = "a character literal holds exactly one character"
        else:
            message = f"unexpected character {word!r}"
        self._report(match, message)
        raise CompileError(self.errors)

    def _comment(self, word: str) -> tuple[str, object]:
        if word.startswith("///"):
            return "doc", word[3:].removeprefix(" ").rstrip()
        if word.startswith("/**") and word != "/**/":
            return "doc", word[3:-2].strip()
        if word.startswith("//!"):
            self.documentation.append(word[3:].removeprefix(" ").rstrip())
        return "comment", word.rstrip()

    def _number(self, match: re.Match[str]) -> tuple[str, object]:
        word = match[0]
        number = _NUMBER.fullmatch(word)
        if number is None:
            self._report(match, f"`{word}` is not a number: write 12, 0xff, 7b or 1.5")
            return "Int", 0
        if number.lastgroup == "Float":
            return "Float", float(word)
        kind, low, high = ("Byte", 0, 255) if number.lastgroup == "Byte" else ("Int", -(1 << 63), (1 << 63) - 1)
        if len(word) > 100:
            value = high + 1
        else:
            value = int(word, 16) if number.lastgroup == "hex" else int(word.removesuffix("b"))
        if not low <= value <= high:
            self._report(match, f"this number does not fit in the type {kind}")
            value = 0
        return kind, value

    def _unescape(self, match: re.Match[str]) -> str:
        def replace(escape: re.Match[str]) -> str:
            if escape[1] not in _ESCAPES:
                start = match.start() + 1 + escape.start()
                known = " ".join("\\" + letter for letter in _ESCAPES)
                self.errors.append(Diagnostic(self.source, start, start + 2, f"unknown escape; use {known}"))
            return _ESCAPES.get(escape[1], escape[1])

        body = match[0][1:-1]
        return re.sub(r"(?s)\\(.)", replace, body) if "\\" in body else body

    def _report(self, match: re.Match[str], message: str) -> None:
        self.errors.append(Diagnostic(self.source, match.start(), match.end(), message))
