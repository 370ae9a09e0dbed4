"""The tokens of LLVM's text, one at a time."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from spirula.errors import Error
from spirula.llvm.metadata import Attribute
from spirula.llvm.spelling import decode, spell_name, unescape
from spirula.llvm.types import MAX_NESTING, FunctionType, Type
from spirula.llvm.values import Value

if TYPE_CHECKING:
    # A machine word once compiled, and else an int.
    from mypy_extensions import i64

# The kind of a punctuation mark, and of a token that starts with a sigil, is that character.
END: Final = 0
WORD: Final = 1
NUMBER: Final = 2
# Such as `!12`.
NODE: Final = 3
# Such as `entry:`.
LABEL: Final = 4
BANG: Final = 33
STRING: Final = 34
HASH: Final = 35
COMDAT: Final = 36
LOCAL: Final = 37
OPEN: Final = 40
CLOSE: Final = 41
STAR: Final = 42
COMMA: Final = 44
MINUS: Final = 45
SLASH: Final = 47
COLON: Final = 58
SEMICOLON: Final = 59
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

NEWLINE: Final = 10
SPACE: Final = 32
IN_NAME: Final = bytes([code < 128 and (chr(code).isalnum() or chr(code) in "_\\.-$+") for code in range(256)])
# This many digits, or characters of seven bits in two halves, fit in a machine word.
SHORT: Final = 18
_EIGHT_CHARACTERS: Final = (1 << 56) - 1
_RECENT_TOKENS: Final = 4093


@final
class Token:
    """One for all the places where a word or name is written. It holds its meanings, which saves looking them up.

    Only a word or a number has a `text`, so that no other kind can equal a keyword.
    """

    def __init__(self, kind: i64, text: str, name: str | int) -> None:
        self.kind = kind
        self.text = text
        # What stands after the sigil or before the colon.
        self.name = name
        # The characters of a short token.
        self.first_half: i64 = 0
        self.second_half: i64 = 0
        self.type: Type | None = None
        # A global's address, or a value of the function being read.
        self.value: Value | None = None
        # How the function of this name was last called.
        self.signature: FunctionType | None = None
        self.attribute: Attribute | None = None
        # For `x:`, the token `%x`.
        self.local: Token | None = None

    def __str__(self) -> str:
        return self.text or chr(self.kind) + spell_name(self.name)


_BLANK: Final = Token(END, "", "")


class Lexer:
    """Punctuation, strings, `NODE`s and short unsigned numbers have a blank `token`. The last two set `number`."""

    def __init__(self, data: bytes) -> None:
        # A newline ends every scan, which saves comparing with the length.
        self.data = data if data.endswith(b"\n") else data + b"\n"
        self.kind: i64 = END
        self.token = _BLANK
        self.number: i64 = 0
        self.start: i64 = 0
        self.end: i64 = 0
        self.depth: i64 = 0
        self.tokens: dict[bytes, Token] = {}
        # Finds most tokens without making and hashing their text.
        self.recent = [_BLANK] * _RECENT_TOKENS

    @property
    def text(self) -> str:
        return self.token.text

    def written(self) -> str:
        return self.text or decode(self.data[self.start : self.end])

    def advance(self) -> None:
        data = self.data
        start = self.end
        code: i64 = data[start]
        if code == SPACE:
            start += 1
            code = data[start]
        if code <= SPACE or code == SEMICOLON or code == SLASH:
            start = self._skip_space(start)
            code = data[start]
        self.start = start
        if IN_NAME[code] or BANG <= code <= LOCAL or code == GLOBAL or code == CARET:
            if not (48 <= code <= 57 or code == BANG) or not self._short_number(start, code == BANG):
                self._name(start, code)
            return
        self.token = _BLANK
        if LOCAL < code < 128:
            self.kind = code
            self.end = start + 1
        elif code == NEWLINE:
            self.kind = END
            self.end = start
        elif code < BANG:
            raise self.error(f"unexpected byte {code:#04x}")
        else:
            found = ascii(decode(data[start : start + 4])[0])
            raise self.error(f"unexpected character {found}; only strings, quoted names and comments may hold it")

    def _skip_space(self, position: i64) -> i64:
        """Where the next token starts, or else the last newline."""
        data = self.data
        last: i64 = len(data) - 1
        while position < last:
            code: i64 = data[position]
            if code == SPACE or code == NEWLINE or code == 9 or code == 13:
                position += 1
            elif code == SEMICOLON:
                position = find_byte(data, NEWLINE, position)
            elif code == SLASH and data[position + 1] == STAR:
                position = self._closer(data.find(b"*/", position + 1), position, "comment") + 2
            else:
                break
        return position

    def _short_number(self, start: i64, is_node: bool) -> bool:
        data = self.data
        position = start = start + 1 if is_node else start
        number: i64 = 0
        code: i64 = data[position]
        while 48 <= code <= 57 and position - start < SHORT:
            number = number * 10 + code - 48
            position += 1
            code = data[position]
        if position == start or IN_NAME[code] or code == COLON:
            return False
        self.kind = NODE if is_node else NUMBER
        self.token = _BLANK
        self.number = number
        self.end = position
        return True

    def _name(self, start: i64, sigil: i64) -> None:
        data = self.data
        position = start + 1
        code: i64 = data[position]
        first = sigil
        second: i64 = 0
        if sigil == STRING or (code == STRING and (HASH <= sigil <= LOCAL or sigil == GLOBAL or sigil == CARET)):
            quote = start if sigil == STRING else position
            what = "string" if sigil == STRING else "name"
            position = self._closer(find_byte(data, STRING, quote + 1), quote, what) + 1
            if sigil == STRING and data[position] != COLON:
                self.kind, self.token, self.end = STRING, _BLANK, position
                return
            is_short = False
        else:
            names = IN_NAME
            while names[code] and position - start < SHORT:
                first, second = second, (first & _EIGHT_CHARACTERS) << 7 | code
                position += 1
                code = data[position]
            is_short = position - start < SHORT
            if not is_short:
                position = word_end(data, position)
        if data[position] == COLON:
            first, second = second, (first & _EIGHT_CHARACTERS) << 7 | COLON
            position += 1
        if is_short:
            slot = (first % 1_000_003 * 1021 ^ second) % _RECENT_TOKENS
            token = self.recent[slot]
            if token.first_half != first or token.second_half != second:
                token = self.recent[slot] = self.token_of(data[start:position])
                token.first_half, token.second_half = first, second
        else:
            token = self.token_of(data[start:position])
        self.kind = token.kind
        self.token = token
        self.end = position

    def token_of(self, written: bytes) -> Token:
        token = self.tokens.get(written)
        if token is not None:
            return token
        kind: i64 = written[0]
        text = decode(written)
        if written[-1] == COLON:
            token = Token(LABEL, "", text[:-1])
        elif IN_NAME[kind] and kind != COMDAT:
            token = Token(WORD if kind >= 65 or kind == 46 else NUMBER, text, "")
        elif kind == BANG and text[1:2].isdecimal():
            raise self.error(f"expected the number of a node, found {text[:40]!a}")
        else:
            token = Token(kind, "", _name_of(text))
            if len(written) > 1 and written[1] <= 57 and isinstance(token.name, str):
                # All the ways to write a name share a token.
                token = self.tokens.setdefault(str(token).encode(), token)
        if token.kind != NUMBER:
            self.tokens[written] = token
        return token

    def seek(self, position: i64) -> None:
        """Go to the token that starts here."""
        self.end = position
        self.advance()

    def _closer(self, found: i64, opened: i64, what: str) -> i64:
        if found < 0:
            raise self.error_at(opened, f"this {what} never ends")
        return found

    def error_at(self, position: int, message: str) -> Error:
        line_start = self.data.rfind(NEWLINE, 0, position) + 1
        column = len(decode(self.data[line_start:position])) + 1
        return Error(message, None, self.data.count(NEWLINE, 0, position) + 1, column)

    def error(self, message: str) -> Error:
        return self.error_at(self.start, message)

    def expected(self, what: str) -> Error:
        found = ascii(self.data[self.start : min(self.end, self.start + 40)].decode("latin-1"))
        return self.error(f"expected {what}, found {'the end of the file' if self.kind == END else found}")

    def enter(self) -> None:
        """Go one level deeper. The caller takes one off `depth` afterwards."""
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise self.error(f"nested deeper than the limit of {MAX_NESTING}")

    def accept(self, kind: i64) -> bool:
        if self.kind != kind:
            return False
        self.advance()
        return True

    def expect(self, kind: i64) -> None:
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

    def more(self, closer: i64, first: bool) -> bool:
        """Whether a list has another item. Takes the comma before it, or else the closer."""
        if self.accept(closer):
            return False
        if not first and not self.accept(COMMA):
            raise self.expected(f"',' or '{chr(closer)}'")
        return True

    def take_token(self) -> Token:
        token = self.token
        self.advance()
        return token

    def take_name(self) -> str:
        return str(self.take_token().name)

    def take(self) -> str:
        return self.take_token().text

    def word(self, what: str) -> str:
        if self.kind != WORD:
            raise self.expected(what)
        return self.take()

    def one_of(self, words: frozenset[str], what: str) -> str:
        if self.text not in words:
            raise self.expected(what)
        return self.take()

    def integer(self) -> int:
        value: int = self.number
        if self.kind != NUMBER or self.token is not _BLANK:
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


def find_byte(data: bytes, byte: i64, position: i64) -> i64:
    """As `data.find`, whose call costs as much as looking at 200 bytes."""
    length: i64 = len(data)
    while position < length and data[position] != byte:
        position += 1
    return position if position < length else -1


def word_end(data: bytes, position: i64) -> i64:
    names = IN_NAME
    while names[data[position]]:
        position += 1
    return position


def _name_of(text: str) -> str | int:
    """The name or number of a token with a sigil."""
    name = text[1:]
    if name.isdecimal() and len(name) < 20:
        return int(name)
    if name.startswith('"') or "\\" in name:
        return decode(unescape(name.strip('"').encode("utf-8", "surrogateescape")))
    return name
