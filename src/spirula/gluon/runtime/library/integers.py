"""Int and Byte, which differ only in width and sign."""

from __future__ import annotations

from spirula.gluon.errors import RunError
from spirula.gluon.runtime.library import FAILED, Primitives, option, pair
from spirula.gluon.runtime.support import overflow

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_DIGITS = b"0123456789abcdefghijklmnopqrstuvwxyz"


def remainder_by_zero(left: int, euclidean: bool) -> RunError:
    return RunError(f"attempted to calculate {'euclidean ' * euclidean}remainder of {left} divided by 0")


def _quotient(left: int, right: int) -> int:
    return overflow() if right == 0 else left // right if (left < 0) == (right < 0) else -(-left // right)


def _remainder(left: int, right: int) -> int:
    if right == 0:
        raise remainder_by_zero(left, False)
    return left - right * _quotient(left, right)


def _euclidean(left: int, right: int) -> int:
    if right == 0:
        raise remainder_by_zero(left, True)
    return left % abs(right)


def _table(bits: int, signed: bool) -> Primitives:
    mask = (1 << bits) - 1
    low = -(1 << bits - 1) if signed else 0
    high = low + mask
    table = Primitives()

    def wrap(value: int) -> int:
        return (value - low & mask) + low

    def rotate(value: int, count: int) -> int:
        return wrap((value & mask) << count % bits | (value & mask) >> bits - count % bits)

    def swap(value: int) -> int:
        return wrap(int.from_bytes((value & mask).to_bytes(bits // 8, "little"), "big"))

    def parse(text: bytes, radix: int = 10) -> tuple[Any, ...]:
        if radix == 10 and text.isdigit() and len(text) < 19:
            return ("Ok", value) if (value := int(text)) <= high else FAILED
        if not 2 <= radix <= len(_DIGITS):
            raise RunError(f"the radix {radix} is not between 2 and {len(_DIGITS)}")
        negative = signed and text.startswith(b"-")
        digits = text[1:] if negative or text.startswith(b"+") else text
        if not digits or digits.lower().strip(_DIGITS[:radix]) or len(digits := digits.lstrip(b"0")) > bits:
            return FAILED
        value = int(digits or b"0", radix) * (-1 if negative else 1)
        return ("Ok", value) if low <= value <= high else FAILED

    def add_variants(name: str, exact: Callable[..., int]) -> None:
        def overflowing(*operands: int) -> tuple[Any, ...]:
            value = exact(*operands)
            return pair(wrap(value), wrap(value) != value or (name.startswith("rem") and operands == (low, -1)))

        table[f"wrapping_{name}"] = lambda *operands: wrap(exact(*operands))
        table[f"saturating_{name}"] = lambda *operands: max(low, min(high, exact(*operands)))
        table[f"checked_{name}"] = lambda left, right: option(
            exact(left, right) if right and (left, right) != (low, -1) else None
        )
        table[f"overflowing_{name}"] = overflowing

    exact_operations: dict[str, Callable[..., int]] = {
        "add": int.__add__,
        "sub": int.__sub__,
        "mul": int.__mul__,
        "div": _quotient,
        "rem": _remainder,
        "rem_euclid": _euclidean,
        "abs": abs,
        "negate": int.__neg__,
    }
    for name, exact in exact_operations.items():
        add_variants(name, exact)
    table.update(
        min_value=low,
        max_value=high,
        shl=lambda value, count: wrap(value << count % bits),
        shr=lambda value, count: value >> count % bits,
        logical_shr=lambda value, count: wrap((value & mask) >> count % bits),
        bitxor=int.__xor__,
        bitand=int.__and__,
        bitor=int.__or__,
        count_ones=lambda value: (value & mask).bit_count(),
        count_zeros=lambda value: bits - (value & mask).bit_count(),
        leading_zeros=lambda value: bits - (value & mask).bit_length(),
        trailing_zeros=lambda value: (value & -value).bit_length() - 1 if value else bits,
        rotate_left=rotate,
        rotate_right=lambda value, count: rotate(value, -count),
        **dict.fromkeys(("swap_bytes", "from_be", "to_be"), swap),
        **dict.fromkeys(("from_le", "to_le"), int),
        pow=lambda value, power: wrap(pow(value, power & 0xFFFFFFFF, mask + 1)),
        abs=lambda value: wrap(abs(value)),
        rem=_remainder,
        rem_euclid=_euclidean,
        signum=lambda value: (value > 0) - (value < 0),
        is_positive=lambda value: value > 0,
        is_negative=lambda value: value < 0,
        from_int=wrap,
        from_float=lambda value: int(max(low, min(high, value))) if value == value else 0,
        from_str_radix=parse,
        parse=parse,
    )
    return table


INTS, BYTES = _table(64, True), _table(8, False)
