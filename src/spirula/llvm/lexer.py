"""The tokens of LLVM's text, one at a time. Nothing is kept of those behind."""

from __future__ import annotations

from typing import Final

from spirula.errors import Error
from spirula.llvm.spelling import decode, unescape
from spirula.llvm.types import MAX_NESTING

# The kind of a punctuation mark, and of a token that starts with a sigil, is that character.
END: Final = 0
WORD: Final = 1
NUMBER: Final = 2
BANG: Final = 33
STRING: Final = 34
HASH: Final = 35
COMDAT: Final = 36
LOCAL: Final = 37
OPEN: Final = 40
CLOSE: Final = 41
STAR: Final = 42
COMMA: Final = 44
LABEL: Final = 58
OPEN_ANGLE: Final = 60
EQUALS: Final = 61
CLOSE_ANGLE: Final = 62
GLOBAL: Final = 64
OPEN_SQUARE: Final = 91
CLOSE_SQUARE: Final = 93
CARET: Final = 94
OPEN_BRACE: Final = 123
BAR: Final = 124
CLOSE_BRACE: Final = 125
MAX_DIGITS: Final = 20_000


_IN_NAME: Final = bytes([code < 128 and (chr(code).isalnum() or chr(code) in "_\\.-$+") for code in range(256)])


class Lexer:
    """`text` is the token as written, with its sigil, quotes or colon, so that no other kind can equal a keyword."""

    def __init__(self, data: bytes) -> None:
        # A zero ends every scan, which saves comparing with the length.
        self.data = data + b"\n\0"
        # The same offsets as `data`.
        self.source = self.data.decode("latin-1")
        self.kind = END
        self.text = ""
        self.start = 0
        self.end = 0
        self.depth = 0

    def advance(self) -> None:
        data = self.data
        position = self.end
        code = data[position]
        while True:
            if code == 32 or code == 10 or code == 9 or code == 13:
                position += 1
            elif code == 59:
                position = self.source.find("\n", position)
            elif code == 47 and data[position + 1] == 42:
                position = self._find("*/", position, "comment") + 2
            else:
                break
            code = data[position]
        start = self.start = position
        position += 1
        kind = code
        if _IN_NAME[code] and code != COMDAT:
            kind = WORD if code >= 65 or code == 46 else NUMBER
        elif code > 127:
            found = ascii(decode(data[start : start + 4])[0])
            raise self.error(f"unexpected character {found}; only strings, quoted names and comments may hold it")
        elif code > LOCAL and code != GLOBAL and code != CARET:
            self.kind = code
            self.text = ""
            self.end = position
            return
        elif code < BANG:
            if start != len(data) - 1:
                raise self.error(f"unexpected byte {code:#04x}")
            self.kind = END
            self.text = ""
            self.end = start
            return
        if code == STRING:
            position = self._find('"', start, "string") + 1
        elif data[position] == STRING and kind >= HASH:
            position = self._find('"', position, "name") + 1
        else:
            while _IN_NAME[data[position]]:
                position += 1
        if data[position] == LABEL:
            kind = LABEL
            position += 1
        self.kind = kind
        self.text = self.source[start:position]
        self.end = position

    def seek(self, position: int) -> None:
        """Go to the token that starts here."""
        self.end = position
        self.advance()

    def _find(self, closer: str, opened: int, what: str) -> int:
        found = self.source.find(closer, opened + 1)
        if found < 0:
            raise self.error_at(opened, f"this {what} never ends")
        return found

    def error_at(self, position: int, message: str) -> Error:
        position = min(position, len(self.data) - 2)
        line_start = self.source.rfind("\n", 0, position) + 1
        column = len(decode(self.data[line_start:position])) + 1
        return Error(message, None, self.source.count("\n", 0, position) + 1, column)

    def error(self, message: str) -> Error:
        return self.error_at(self.start, message)

    def expected(self, what: str) -> Error:
        found = ascii(self.source[self.start : min(self.end, self.start + 40)])
        return self.error(f"expected {what}, found {'the end of the file' if self.kind == END else found}")

    def enter(self) -> None:
        """Go one level deeper. The caller takes one off `depth` afterwards."""
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise self.error(f"nested deeper than the limit of {MAX_NESTING}")

    def accept(self, kind: int) -> bool:
        if self.kind != kind:
            return False
        self.advance()
        return True

    def expect(self, kind: int) -> None:
        if self.kind != kind:
            raise self.expected(f"'{chr(kind)}'")
        self.advance()

    def accept_word(self, word: str) -> bool:
        if self.text != word:
            return False
        self.advance()
        return True

    def expect_word(self, word: str) -> None:
        if not self.accept_word(word):
            raise self.expected(f"'{word}'")

    def more(self, closer: int, first: bool) -> bool:
        """Whether a list has another item. Takes the comma before it, or else the closer."""
        if self.accept(closer):
            return False
        if not first and not self.accept(COMMA):
            raise self.expected(f"',' or '{chr(closer)}'")
        return True

    def take(self) -> str:
        text = self.text
        self.advance()
        return text

    def word(self, what: str) -> str:
        if self.kind != WORD:
            raise self.expected(what)
        return self.take()

    def one_of(self, words: frozenset[str], what: str) -> str:
        if self.text not in words:
            raise self.expected(what)
        return self.take()

    def digits(self, start: int) -> int:
        """The short decimal number from here to the token's end, or else -1."""
        value = 0 if 0 < self.end - start < 18 else -1
        while start < self.end and value >= 0:
            digit = self.data[start] - 48
            value = value * 10 + digit if 0 <= digit <= 9 else -1
            start += 1
        return value

    def integer(self) -> int:
        value = self.digits(self.start)
        if value < 0:
            value = self._unusual_integer(self.text)
        self.advance()
        return value

    def _unusual_integer(self, text: str) -> int:
        if text.removeprefix("-").isdecimal():
            if len(text) < 600:
                return int(text)
            if len(text) > MAX_DIGITS:
                raise self.error(f"longer than the limit of {MAX_DIGITS} digits; write it as u0x...")
            # `int` refuses long strings.
            from decimal import Decimal

            return int(Decimal(text))
        if text[:3] in ("u0x", "s0x") and text[3:] and not text[3:].strip("0123456789abcdefABCDEF"):
            value = int(text[3:], 16)
            return value - (1 << value.bit_length()) if text[0] == "s" and value else value
        raise self.expected("an integer")

    def count(self) -> int:
        start = self.start
        value = self.integer()
        if value < 0 or value >> 32 >> 32:
            raise self.error_at(start, "expected an unsigned integer of at most 64 bits")
        return value

    def string_bytes(self) -> bytes:
        if self.kind != STRING:
            raise self.expected("a string")
        data = unescape(self.data[self.start + 1 : self.end - 1])
        self.advance()
        return data

    def string(self) -> str:
        return decode(self.string_bytes())

    def group_text(self) -> str:
        """What stands between a pair of parentheses, as written."""
        start, opened = self.end, 0
        while True:
            if self.kind == END or (not opened and self.kind != OPEN):
                raise self.expected("')'" if opened else "'('")
            opened += (self.kind == OPEN) - (self.kind == CLOSE)
            end = self.start
            self.advance()
            if not opened:
                return decode(self.data[start:end])


def unquote(text: str) -> str:
    return decode(unescape(text.strip('"').encode("latin-1")))


def name_of(text: str) -> str | int:
    """The name or number of a token with a sigil."""
    name = text[1:]
    if name.isdecimal() and len(name) < 20:
        return int(name)
    return unquote(name) if name.startswith('"') or "\\" in name else name


def key_of(text: str) -> str:
    """One spelling for all the ways to write a name."""
    if not text.endswith('"'):
        return text
    name = unquote(text[1:])
    return text[0] + (f'"{name}"' if name.isdecimal() or name.endswith('"') else name)
