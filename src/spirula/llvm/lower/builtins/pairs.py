"""Numbers with twice the digits of a float or a double, and polynomials.

No fused multiply-add is used, since Vulkan does not promise one.
"""

from __future__ import annotations

from typing import NamedTuple

from spirula.ir.floats import rounded
from spirula.qptr.terms import Term


class Exact(NamedTuple):
    """A constant with more digits than a double: `numerator / denominator`."""

    numerator: int
    denominator: int

    def __float__(self) -> float:
        return self.numerator / self.denominator

    def minus(self, part: float) -> Exact:
        numerator, denominator = part.as_integer_ratio()
        return Exact(self.numerator * denominator - numerator * self.denominator, self.denominator * denominator)

    def parts(self, width: int, count: int, spare_bits: int = 0) -> list[float]:
        """Floats that add up to it. Each but the last ends in `spare_bits` zeros, so that small multiples are exact."""
        part = rounded(float(self), width)
        if count == 1:
            return [part]
        if spare_bits:
            enlarged = rounded(part * ((1 << spare_bits) + 1), width)
            part = rounded(enlarged - rounded(enlarged - part, width), width)
        return [part, *self.minus(part).parts(width, count - 1, spare_bits)]


def polynomial(x: Term, coefficients: list[float]) -> Term:
    """The constant term comes first. It makes no difference to the accuracy whether a device fuses the steps."""
    x.emitter.may_contract = True
    total = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = total * x + coefficient
    x.emitter.may_contract = False
    return total


def _halves(x: Term) -> tuple[Term, Term]:
    """Two numbers that add up to x, and whose products are exact."""
    dropped = 12 if x.width == 32 else 27
    high = (x.bits() + (1 << dropped - 1) & -(1 << dropped)).viewed_as(x.type)
    return high, x - high


def exact_sum(left: Term, right: Term) -> Pair:
    total = left + right
    share = total - left
    return Pair(total, (left - (total - share)) + (right - share))


def ordered_sum(larger: Term, smaller: Term) -> Pair:
    total = larger + smaller
    return Pair(total, smaller - (total - larger))


def exact_product(left: Term, right: Term) -> Pair:
    product, (a, b), (c, d) = left * right, _halves(left), _halves(right)
    return Pair(product, a * c - product + a * d + b * c + b * d)


class Pair:
    """The sum of `high` and a much smaller `low`. Infinities turn into NaN."""

    def __init__(self, high: Term, low: Term | None = None) -> None:
        self.high = high
        self.low = high.like(0.0) if low is None else low

    def like(self, value: Pair | Term | Exact | float) -> Pair:
        if isinstance(value, Exact):
            return Pair(*[self.high.like(part) for part in value.parts(self.high.width, 2)])
        return value if isinstance(value, Pair) else Pair(self.high.like(value))

    def where(self, condition: Term, instead: Pair) -> Pair:
        return Pair(self.high.where(condition, instead.high), self.low.where(condition, instead.low))

    def __neg__(self) -> Pair:
        return Pair(-self.high, -self.low)

    def __add__(self, value: Pair | Term | Exact | float) -> Pair:
        other = self.like(value)
        total = exact_sum(self.high, other.high)
        return ordered_sum(total.high, total.low + (self.low + other.low))

    def __sub__(self, value: Pair | Term | float) -> Pair:
        return self + -self.like(value)

    def __mul__(self, value: Pair | Term | Exact | float) -> Pair:
        other = self.like(value)
        product = exact_product(self.high, other.high)
        return ordered_sum(product.high, product.low + (self.high * other.low + self.low * other.high))

    def __truediv__(self, value: Pair | Term | float) -> Pair:
        other = self.like(value)
        quotient = self.high / other.high
        back = exact_product(quotient, other.high)
        return ordered_sum(quotient, (self.high - back.high - back.low + self.low - quotient * other.low) / other.high)
