"""A String is UTF-8 bytes, and a Char is its code point."""

from __future__ import annotations

from spirula.gluon.errors import RunError
from spirula.gluon.runtime.calls import NONE, UNIT
from spirula.gluon.runtime.library import FAILED, Primitives, option

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from spirula.gluon.runtime.machine import Machine

STRINGS, CHARS = Primitives(), Primitives()
# Unicode's White_Space, which is not quite what Python strips.
_SPACES = "\t\n\v\f\r \x85\xa0\u1680\u2028\u2029\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B)))
_SPACE_CODES = frozenset(map(ord, _SPACES))


@STRINGS.add
def is_char_boundary(text: bytes | bytearray, index: int) -> bool:
    return 0 <= index <= len(text) and (index == len(text) or text[index] & 0xC0 != 0x80)


def _off_boundary(text: bytes | bytearray, *indices: int) -> RunError:
    shown = text[:256].decode(errors="ignore")
    return RunError(f"index {' and/or '.join(map(str, indices))} in `{shown}` does not lie on a character boundary")


@STRINGS.add
def slice_(text: bytes | bytearray, start: int, end: int) -> bytes | bytearray:
    if 0 <= start <= end <= len(text) and start < len(text) and text[start] < 128 and text[end - 1] < 128:
        return text[start:end]
    if start > end or not (is_char_boundary(text, start) and is_char_boundary(text, end)):
        raise _off_boundary(text, start, end)
    return text[start:end]


@STRINGS.add
def split_at(text: bytes, index: int) -> tuple[Any, ...]:
    if not is_char_boundary(text, index):
        raise _off_boundary(text, index)
    return ("", "_0", "_1"), text[:index], text[index:]


@STRINGS.add
def char_at(text: bytes, index: int) -> int:
    if index == len(text) or not is_char_boundary(text, index):
        raise _off_boundary(text, index)
    return ord(text[index : index + 4].decode(errors="ignore")[0])


@STRINGS.add
def trim_start_matches(text: bytes, prefix: bytes) -> bytes:
    start = 0
    while prefix and text.startswith(prefix, start):
        start += len(prefix)
    return text[start:]


@STRINGS.stateful
def as_bytes(machine: Machine, text: bytes) -> tuple[int, ...]:
    machine.guard.reserve(8 * len(text))
    return tuple(text)


@STRINGS.add
def from_utf8(data: tuple[int, ...]) -> tuple[Any, ...]:
    try:
        return "Ok", bytes(data).decode().encode()
    except UnicodeDecodeError:
        return FAILED


@STRINGS.add
def push_str(buffer: bytearray, text: bytes) -> Any:
    buffer += text
    return UNIT


@STRINGS.add
def pop(buffer: bytearray) -> tuple[Any, ...]:
    last = buffer[-4:].decode(errors="ignore")[-1:]
    del buffer[len(buffer) - len(last.encode()) :]
    return option(ord(last) if last else None)


STRINGS.update(
    is_empty=lambda text: not text,
    contains=lambda text, part: part in text,
    starts_with=bytes.startswith,
    ends_with=bytes.endswith,
    find=lambda text, part: NONE if (index := text.find(part)) < 0 else ("Some", index),
    rfind=lambda text, part: NONE if (index := text.rfind(part)) < 0 else ("Some", index),
    trim=lambda text: text.strip() if text.isascii() else text.decode().strip(_SPACES).encode(),
    trim_start=lambda text: text.lstrip() if text.isascii() else text.decode().lstrip(_SPACES).encode(),
    trim_end=lambda text: text.rstrip() if text.isascii() else text.decode().rstrip(_SPACES).encode(),
    trim_end_matches=lambda text, suffix: trim_start_matches(text[::-1], suffix[::-1])[::-1],
    append_char=lambda text, code: text + chr(code).encode(),
    from_char=lambda code: chr(code).encode(),
    new_buffer=lambda _: bytearray(),
    buffer_len=len,
    buffer_slice=lambda buffer, start, end: bytes(slice_(buffer, start, end)),
)


def _digit(code: int, radix: int) -> int | None:
    if not 2 <= radix <= 36:
        raise RunError(f"the radix {radix} is not between 2 and 36")
    value = code - 48 if 48 <= code <= 57 else (code | 32) - 87 if 97 <= code | 32 <= 122 else radix
    return value if value < radix else None


def _category(code: int) -> str:
    from unicodedata import category

    return category(chr(code))


@CHARS.add
def is_alphabetic(code: int) -> bool:
    """Letters, and the marks and letter-like numbers that Unicode counts with them, as far as Python knows."""
    letter = chr(code)
    return letter.isalpha() or (
        code > 127 and (letter.isupper() or letter.islower() or _category(code) in ("Nl", "Mc"))
    )


@CHARS.add
def is_numeric(code: int) -> bool:
    return 48 <= code <= 57 or (code > 127 and _category(code)[0] == "N")


CHARS.update(
    from_int=lambda code: ("Some", code) if 0 <= code < 0xD800 or 0xE000 <= code < 0x110000 else NONE,
    is_digit=lambda code, radix: 48 <= code <= 57 if radix == 10 else _digit(code, radix) is not None,
    to_digit=lambda code, radix: NONE if (value := _digit(code, radix)) is None else ("Some", value),
    len_utf8=lambda code: len(chr(code).encode()),
    len_utf16=lambda code: 1 + (code > 0xFFFF),
    is_lowercase=lambda code: chr(code).islower(),
    is_uppercase=lambda code: chr(code).isupper(),
    is_whitespace=_SPACE_CODES.__contains__,
    is_alphanumeric=lambda code: chr(code).isalnum() if code < 128 else is_alphabetic(code) or is_numeric(code),
    is_control=lambda code: code < 32 or 127 <= code < 160,
)
