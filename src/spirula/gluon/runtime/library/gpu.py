"""32-bit numbers. Each is a Python number that the narrow type can hold."""

import operator
import struct
from collections.abc import Callable
from math import copysign, inf

from spirula.gluon.runtime.library import Primitives, floats
from spirula.gluon.runtime.support import divide, divide_floats, overflow

PRIMITIVES = Primitives()
_SINGLE = struct.Struct("<f")
_WORD = 0xFFFFFFFF


@PRIMITIVES.add
def f32(value: float) -> float:
    try:
        return _SINGLE.unpack(_SINGLE.pack(value))[0]  # type: ignore[no-any-return]
    except OverflowError:
        return copysign(inf, value)


@PRIMITIVES.add
def i32(value: int) -> int:
    return value if -(1 << 31) <= value < 1 << 31 else overflow()


@PRIMITIVES.add
def u32(value: int) -> int:
    return value & _WORD


def _narrowed(kind: str, **operations: Callable[..., float]) -> None:
    """Rounding a double's result gives the correctly rounded single for `+ - * /` and `sqrt`."""
    narrow = PRIMITIVES[kind]
    for name, operation in operations.items():
        PRIMITIVES[f"{kind}_{name}"] = lambda *operands, operation=operation: narrow(operation(*operands))


_RING = {"add": operator.add, "sub": operator.sub, "mul": operator.mul}
_DIVISION = {"div": divide, "rem": lambda left, right: left - right * divide(left, right)}
_narrowed(
    "f32",
    **_RING,
    div=divide_floats,
    **{name: floats.PRIMITIVES[name] for name in "sqrt abs floor sin cos exp ln".split()},
)
_narrowed("i32", **_RING, **_DIVISION)
_narrowed("u32", **_RING, **_DIVISION, bitand=operator.and_, bitor=operator.or_, bitxor=operator.xor)
_narrowed("u32", shl=lambda value, count: value << count % 32, logical_shr=lambda value, count: value >> count % 32)
PRIMITIVES.update(
    to_float=float,
    i32_to_int=int,
    u32_to_int=int,
    i32_to_u32=u32,
    u32_to_i32=lambda value: value - (value >> 31 << 32),
    i32_to_f32=f32,
    u32_to_f32=f32,
    truncate=int,
)
