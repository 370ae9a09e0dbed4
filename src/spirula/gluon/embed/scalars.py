"""Numbers, text and unit across the border: each is checked on its way into Gluon."""

import operator
import reprlib
import sys
from collections.abc import Callable
from typing import Any

from spirula.gluon.check import types
from spirula.gluon.check.types import Type
from spirula.gluon.errors import MarshalError
from spirula.gluon.runtime import library
from spirula.gluon.runtime.calls import UNIT

Converter = Callable[[Any], Any]


def same(value: Any) -> Any:
    return value


def mismatch(value: object, type: object, detail: str = "") -> MarshalError:
    return MarshalError(f"expected {type}, found {reprlib.repr(value)}{detail and ': '}{detail}")


def in_field(name: str, error: MarshalError) -> MarshalError:
    return MarshalError(f"in the field `{name}`: {error.message}")


def _integer(type: object, low: int, high: int) -> Converter:
    def convert(value: Any) -> int:
        if value.__class__ is not int:
            if isinstance(value, bool) or not hasattr(value, "__index__") or getattr(value, "shape", ()) != ():
                raise mismatch(value, type)
            value = int(operator.index(value))
        if low <= value <= high:
            return value  # type: ignore[no-any-return]
        raise MarshalError(f"expected {type}, found a number outside {low} to {high}")

    return convert


_int = _integer(types.INT, -(1 << 63), (1 << 63) - 1)


def _float(value: Any) -> float:
    if value.__class__ is float:
        return value
    if isinstance(value, float) or _numpy_kind(value) == "f":
        return float(value)
    try:
        return float(_int(value))
    except MarshalError:
        raise mismatch(value, types.FLOAT) from None


def _numpy_kind(value: Any) -> str:
    numpy = sys.modules.get("numpy")
    return value.dtype.kind if numpy and isinstance(value, numpy.generic) else ""


def _string(value: Any) -> bytes:
    try:
        return str.encode(value)
    except (TypeError, UnicodeEncodeError):
        raise mismatch(value, types.STRING) from None


def _char(value: Any) -> int:
    if not isinstance(value, str) or len(value) != 1 or 0xD800 <= ord(value) < 0xE000:
        raise mismatch(value, types.CHAR)
    return ord(value)


def to_bool(value: Any) -> bool:
    if not isinstance(value, bool) and _numpy_kind(value) != "b":
        raise mismatch(value, types.BOOL)
    return bool(value)


def to_unit(value: Any) -> Any:
    if value is not None and not (isinstance(value, tuple) and not value):
        raise mismatch(value, "()")
    return UNIT


SCALARS: dict[Type, tuple[Converter, Converter]] = {
    types.INT: (same, _int),
    types.BYTE: (same, _integer(types.BYTE, 0, 255)),
    types.FLOAT: (same, _float),
    types.STRING: (bytes.decode, _string),
    types.CHAR: (chr, _char),
}

# The common case of a converter, as an expression over the value and the converter.
SHORTCUTS: dict[Converter, str] = {
    same: "{0}",
    _float: "{0} if {0}.__class__ is float else {1}({0})",
    _int: "{0} if {0}.__class__ is int and {0} < 0x3FFFFFFF and {0} > -0x3FFFFFFF else {1}({0})",
}

NARROW: dict[str, Converter] = {
    "F32": lambda value: library.find("gpu.f32")(_float(value)),
    "I32": _integer("I32", -(1 << 31), (1 << 31) - 1),
    "U32": _integer("U32", 0, (1 << 32) - 1),
}
