"""The error and gamma functions, within OpenCL's accuracy."""

from __future__ import annotations

import math

from spirula.llvm.lower.builtins import floats
from spirula.llvm.lower.builtins.calls import Lanewise, through_floats
from spirula.llvm.lower.builtins.circular import sincos_of_half_turns
from spirula.llvm.lower.builtins.exponential import exp, exp_of_pair, log, log_as_pair
from spirula.llvm.lower.builtins.pairs import Exact, Pair, exact_product, exact_sum, polynomial
from spirula.qptr.terms import Term

_LOG_OF_ROOT_OF_TWO_PI = Exact(918938533204672741780329736405617639861, 10**39)
# Stirling's series: each Bernoulli number B(2k), over 2k (2k - 1).
_STIRLING = [1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188, -691 / 360360, 1 / 156, -3617 / 122400]


def _erf_below_one(x: Term) -> Term:
    powers = range(11 if x.width == 32 else 19)
    return x * polynomial(x * x, [2 / math.sqrt(math.pi) * (-1) ** n / math.factorial(n) / (2 * n + 1) for n in powers])


def _erfc_above_one(x: Term) -> Term:
    """The trapezoidal rule, whose error is about exp(-(pi / step) ** 2) once the pole is taken into account."""
    x, (step, count) = floats.clamped(x, 1, 28), (0.75, 5) if x.width == 32 else (0.5, 12)
    square = exact_product(x, x)
    total = x.like(0)
    for node in [number * step for number in range(count, -1, -1)]:
        total += math.exp(-node * node) * (1 if node else 0.5) / (square.high + node * node)
    pole = x.like(0).where(x.below(math.pi / step), 2 / (1 - exp(x * (2 * math.pi / step))))
    return exp_of_pair(-square) * (x * total * (2 * step / math.pi)) + pole


def _erf(x: Term) -> Term:
    return floats.copy_sign(1 - _erfc_above_one(abs(x)), x).where(abs(x).below(1), _erf_below_one(x))


def _erfc(x: Term) -> Term:
    tail = _erfc_above_one(abs(x))
    return tail.where(x.below(0), 2 - tail).where(abs(x).below(1), 1 - _erf_below_one(x))


def _log_gamma(x: Term) -> tuple[Pair, Term]:
    """log |gamma(x)|, and a number with the sign of gamma(x), which is zero at a pole. `x` is of moderate size.

    Stirling's series gives gamma(|x| + 1), after a shift for a small x. The rest is a division, or a reflection.
    """
    size, shift = abs(x), 6 if x.width == 32 else 10
    is_small, product = size.below(shift), Pair(x.like(1))
    for addend in range(1, shift):
        product *= exact_sum(size, x.like(addend))
    product = Pair(x.like(1)).where(is_small, product)
    z = exact_sum(size, x.like(1).where(is_small, shift))
    inverse = 1 / z.high
    series = inverse * polynomial(inverse * inverse, _STIRLING[: 4 if x.width == 32 else 8])
    logarithm = (z - 0.5) * (log_as_pair(z.high) + z.low * inverse) - z + _LOG_OF_ROOT_OF_TWO_PI + series
    logarithm -= log_as_pair(product.high) + product.low / product.high
    is_reflected = x.below(0)
    divisor = x.where(is_reflected, sincos_of_half_turns(x)[0] * (1 / math.pi))
    return logarithm.where(is_reflected, -logarithm) - log_as_pair(abs(divisor)), divisor


def _tgamma(x: Term) -> Term:
    logarithm, sign = _log_gamma(floats.clamped(x, -(2.0**60), 200))
    result = floats.copy_sign(exp_of_pair(logarithm), sign).where(sign.equals(0) | x.is_nan(), math.nan)
    return result.where(abs(x).below(2.0**-60), 1 / x)


def _lgamma_with_sign(x: Term) -> tuple[Term, Term]:
    logarithm, sign = _log_gamma(floats.clamped(x, -(2.0**60), 2.0**60))
    result = logarithm.high.where(x.above(2.0**60), x * (log(x) - 1)).where(x.equals(1) | x.equals(2), 0)
    signs = x.emitter.uint(0).where(sign.above(0), 1).where(sign.below(0), -1)
    return result.where(sign.equals(0), math.inf).where(x.is_nan(), x), signs


LANEWISE: dict[str, Lanewise] = through_floats(
    {
        "erf": _erf,
        "erfc": _erfc,
        "tgamma": _tgamma,
        "lgamma": lambda x: _lgamma_with_sign(x)[0],
        "lgamma_r": _lgamma_with_sign,
    }
)
