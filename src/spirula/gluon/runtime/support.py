"""All the names that compiled code can see, besides its own and the primitives that it links to."""

from __future__ import annotations

from _operator import add

from spirula.gluon.errors import RunError
from spirula.gluon.runtime import calls

OVERFLOW = "Arithmetic overflow"


def overflow() -> int:
    raise RunError(OVERFLOW)


def divide(left: int, right: int) -> int:
    if right == 0 or (right == -1 and left == -(1 << 63)):
        return overflow()
    return left // right if (left < 0) == (right < 0) else -(-left // right)


def divide_floats(left: float, right: float) -> float:
    if right:
        return left / right
    from math import copysign, inf, nan

    return nan if left == 0 or left != left else copysign(inf, left) * copysign(1.0, right)


BUILTINS = {
    "bounced": calls.bounced,
    "concat": add,
    "divide": divide,
    "divide_floats": divide_floats,
    "len": len,
    "next": next,
    "overflow": overflow,
    "ticks": calls.ticks,
}
