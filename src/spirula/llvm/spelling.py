"""How LLVM spells names and strings. Both are bytes to LLVM: those that are not UTF-8 become lone surrogates here."""

import re
from typing import Final

_PLAIN_NAME: Final = re.compile(r"[-a-zA-Z$._][-a-zA-Z$._0-9]*")
_BACKSLASH: Final = re.compile(rb"\\(?:\\|(?![0-9a-fA-F]{2}))")
_ESCAPES: Final = {byte: f"\\{byte:02X}" for byte in range(256) if not 32 <= byte < 127 or byte in b'"\\'}


def unescape(raw: bytes) -> bytes:
    if b"\\" not in raw:
        return raw
    # Once a backslash that stands for itself is `\5C`, every escape is one of Python's without its x.
    return _BACKSLASH.sub(rb"\\5C", raw).replace(b"\\", b"\\x").decode("unicode_escape").encode("latin-1")


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def quote(text: str | bytes) -> str:
    data = text.encode("utf-8", "surrogateescape") if isinstance(text, str) else text
    return '"' + data.decode("latin-1").translate(_ESCAPES) + '"'


def spell_name(name: str | int) -> str:
    """A name or number as it follows `%`, `@` or `$`."""
    return str(name) if isinstance(name, int) or _PLAIN_NAME.fullmatch(name) else quote(name)


def spell_metadata_name(name: str) -> str:
    """A name as it follows `!`, where quotes are not allowed."""
    if _PLAIN_NAME.fullmatch(name):
        return name
    return "".join([f"\\{byte:02X}" for byte in name.encode("utf-8", "surrogateescape")])
