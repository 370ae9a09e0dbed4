"""JSON text to and from `std.json.Value`."""

import json
import math
import re
from decimal import Decimal
from itertools import accumulate
from json.encoder import encode_basestring
from typing import Any

from spirula.gluon.runtime.library import Primitives

PRIMITIVES = Primitives()
MAX_DEPTH = 128
_MAX_CHAIN = 16
_TIP = ("Tip",)
_NOT_BRACKETS = re.compile(rb'(?s)"[^"\\]*(?:\\.[^"\\]*)*"?|[^\[\]{}"]+')
_REASONS = {
    "Expecting value": "expected value",
    "Expecting ':' delimiter": "expected `:`",
    "Expecting ',' delimiter": "expected `,` or a closing bracket",
    "Expecting property name enclosed in double quotes": "key must be a string",
}


def _refuse(word: str) -> None:
    raise ValueError(f"expected value, found {word}")


_decoder = json.JSONDecoder(parse_constant=_refuse)


def _tree(items: list[tuple[bytes, Any]]) -> Any:
    """Maps are compared and shown by their shape. Small ones get Gluon's, a chain; large ones are balanced."""
    middle = len(items) // 2 if len(items) > _MAX_CHAIN else 0
    return ("Bin", *items[middle], _tree(items[:middle]), _tree(items[middle + 1 :])) if items else _TIP


def _value(data: Any) -> Any:
    kind = type(data)
    if kind is str:
        return "String", data.encode()
    if kind is int and -(1 << 63) <= data < 1 << 63:
        return "Int", data
    if kind is dict:
        return "Object", _tree(sorted([(key.encode(), _value(item)) for key, item in data.items()]))
    if kind is list:
        return "Array", tuple([_value(item) for item in data])
    if data is None or kind is bool:
        return ("Null",) if data is None else ("Bool", data)
    if math.isinf(data):
        raise OverflowError
    return "Float", float(data)


@PRIMITIVES.add
def deserialize(data: bytes) -> Any:
    """Reads the first value in the text."""
    # Python's decoder recurses on the C stack.
    if data.count(b"[") + data.count(b"{") > MAX_DEPTH:
        depths = accumulate([1 if bracket in b"[{" else -1 for bracket in _NOT_BRACKETS.sub(b"", data)])
        if max(depths, default=0) > MAX_DEPTH:
            return "Err", b"recursion limit exceeded"
    text = data.decode()
    try:
        return "Ok", _value(_decoder.raw_decode(text, len(text) - len(text.lstrip(" \t\r\n")))[0])
    except json.JSONDecodeError as error:
        message = _complaint(text, error)
    except OverflowError:
        message = "number out of range"
    except UnicodeEncodeError:
        message = "lone surrogate in a string"
    except ValueError as error:
        message = str(error)
    return "Err", message.encode()


def _complaint(text: str, error: json.JSONDecodeError) -> str:
    """In Gluon's words. The column counts bytes, up to and including the faulty one."""
    before, rest = text[: error.pos].rstrip(), text[error.pos :]
    reason, end = _REASONS.get(error.msg, error.msg.removesuffix(" at")), error.pos + 1
    if error.msg.startswith("Unterminated string"):
        reason, end = "EOF while parsing a string", len(text)
    elif any(word.startswith(rest) for word in ("null", "true", "false")):
        reason, end = "EOF while parsing a value", len(text)
    elif "trailing comma" in error.msg or (before.endswith(",") and rest[0] in "]}"):
        reason, end = "trailing comma", len(text) - len(rest.lstrip(", \t\r\n")) + 1
    lines = text[:end].split("\n")
    return f"{reason} at line {len(lines)} column {len(lines[-1].encode())}"


def _number(value: float) -> str:
    text = repr(value) if math.isfinite(value) else "null"
    digits, _, exponent = text.partition("e")
    if int(exponent or 0) == -5:
        return format(Decimal(text), "f")
    return f"{digits}e{int(exponent):+d}" if exponent else text


def _entries(tree: Any, found: list[tuple[bytes, Any]]) -> list[tuple[bytes, Any]]:
    while len(tree) > 1:
        _entries(tree[3], found).append((tree[1], tree[2]))
        tree = tree[4]
    return found


def _write(value: Any, newline: str) -> str:
    """`newline` holds the current indentation, or is empty for compact text."""
    tag = value[0]
    if tag == "String":
        return encode_basestring(value[1].decode())
    if tag == "Int":
        return str(value[1])
    inner = newline and newline + "  "
    if tag == "Object":
        colon = ": " if newline else ":"
        parts = [encode_basestring(key.decode()) + colon + _write(item, inner) for key, item in _entries(value[1], [])]
        return f"{{{inner}{(',' + inner).join(parts)}{newline}}}" if parts else "{}"
    if tag == "Array":
        parts = [_write(item, inner) for item in value[1]]
        return f"[{inner}{(',' + inner).join(parts)}{newline}]" if parts else "[]"
    return "null" if tag == "Null" else _number(value[1]) if tag == "Float" else "true" if value[1] else "false"


PRIMITIVES.update(
    serialize=lambda value: ("Ok", _write(value, "").encode()),
    serialize_pretty=lambda value: ("Ok", _write(value, "\n").encode()),
)
