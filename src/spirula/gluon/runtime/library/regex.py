"""Regular expressions by RE2. Python's own can take exponential time, during which no limit could stop it."""

import re
from typing import Any

import re2

from spirula.gluon.runtime.calls import NONE
from spirula.gluon.runtime.library import Primitives

PRIMITIVES = Primitives()
_ANYWHERE = re2._Anchor.UNANCHORED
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


class _Regex:
    """Holds the call inside `re2`'s `search`, which takes four times as long. It gives spans, with -1 for none."""

    def __init__(self, pattern: bytes, options: Any) -> None:
        self.groups = re2.compile(pattern, options)._regexp.Match
        # Without groups, RE2 needs only its fastest machine.
        options.never_capture = True
        self.whole = re2.compile(pattern, options)._regexp.Match


@PRIMITIVES.add
def new(pattern: bytes) -> Any:
    options = re2.Options()
    options.log_errors = False
    translated, places = _translate(pattern)
    try:
        return "Ok", _Regex(translated, options)
    except re2.error as error:
        reason, _, fragment = error.args[0].decode(errors="replace").partition(": ")
    column = len(pattern[: places.get(reason, max(0, pattern.find(fragment.encode())))].decode(errors="ignore"))
    text = f"regex parse error:\n    {pattern.decode()}\n    {' ' * column}^\nerror: {_REASONS.get(reason, reason)}"
    return "Err", text.encode()


def _group(text: bytes, start: int, end: int) -> Any:
    return NONE if start < 0 else ("Some", (("", "start", "end", "text"), start, end, text[start:end]))


@PRIMITIVES.add
def is_match(regex: _Regex, text: bytes) -> Any:
    return regex.whole(_ANYWHERE, text, 0, len(text))[0][0] >= 0


@PRIMITIVES.add
def find(regex: _Regex, text: bytes) -> Any:
    return _group(text, *regex.whole(_ANYWHERE, text, 0, len(text))[0])


@PRIMITIVES.add
def captures(regex: _Regex, text: bytes) -> Any:
    spans = regex.groups(_ANYWHERE, text, 0, len(text))
    return NONE if spans[0][0] < 0 else ("Some", tuple([_group(text, start, end) for start, end in spans]))


PRIMITIVES.update(error_to_string=bytes)
