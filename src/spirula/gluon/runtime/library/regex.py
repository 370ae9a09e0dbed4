"""Regular expressions by RE2. Python's own can take exponential time, during which no limit could stop it."""

import re
from typing import Any

import re2

from spirula.gluon.runtime.calls import NONE
from spirula.gluon.runtime.library import Primitives, option

PRIMITIVES = Primitives()
# RE2 keeps these classes to ASCII, and Gluon does not.
_CLASSES = {b"d": rb"\p{Nd}", b"w": rb"\p{L}\p{M}\p{Nd}\p{Nl}\p{Pc}", b"s": rb"\t-\r\x{85}\p{Z}"}
_PIECE = re.compile(rb"(?s)\\.|\[:\^?[a-z]+:\]|\[\^?\]?|.")
_REASONS = {
    "unexpected )": "unopened group",
    "missing )": "unclosed group",
    "missing ]": "unclosed character class",
    "no argument for repetition operator": "repetition operator missing expression",
    "invalid escape sequence": "unrecognized escape sequence",
}


def _translate(pattern: bytes) -> tuple[bytes, dict[str, int]]:
    """The pattern for RE2, and where its brackets fail to pair up."""
    pieces = []
    places: dict[str, int] = {}
    groups = []
    in_class = False
    for match in _PIECE.finditer(pattern):
        piece = match[0]
        members = _CLASSES.get(piece[1:].lower()) if piece[:1] == b"\\" else None
        if members and piece.islower():
            piece = members if in_class else b"[" + members + b"]"
        elif members and not in_class:
            piece = b"[^" + members + b"]"
        elif in_class:
            in_class = piece != b"]"
        elif piece[:1] == b"[":
            in_class, places["missing ]"] = True, match.start()
        elif piece == b"(":
            groups.append(match.start())
        elif piece == b")" and (not groups or groups.pop() < 0):
            places.setdefault("unexpected )", match.start())
        pieces.append(piece)
    return b"".join(pieces), places | {"missing )": groups[-1] if groups else 0}


@PRIMITIVES.add
def new(pattern: bytes) -> Any:
    options = re2.Options()
    options.log_errors = False
    translated, places = _translate(pattern)
    try:
        return "Ok", re2.compile(translated, options)
    except re2.error as error:
        reason, _, fragment = error.args[0].decode(errors="replace").partition(": ")
    column = len(pattern[: places.get(reason, max(0, pattern.find(fragment.encode())))].decode(errors="ignore"))
    text = f"regex parse error:\n    {pattern.decode()}\n    {' ' * column}^\nerror: {_REASONS.get(reason, reason)}"
    return "Err", text.encode()


def _group(text: bytes, start: int, end: int) -> Any:
    return NONE if start < 0 else ("Some", (("", "start", "end", "text"), start, end, text[start:end]))


@PRIMITIVES.add
def find(regex: Any, text: bytes) -> Any:
    match = regex.search(text)
    return _group(text, *match.span()) if match else NONE


@PRIMITIVES.add
def captures(regex: Any, text: bytes) -> Any:
    match = regex.search(text)
    return option(tuple([_group(text, *match.span(index)) for index in range(regex.groups + 1)]) if match else None)


PRIMITIVES.update(is_match=lambda regex, text: regex.search(text) is not None, error_to_string=bytes)
