"""Vector math functions, within OpenCL's accuracy, which is stricter than Vulkan's.

Each reduces its argument to a small range and sums a Taylor series there. Singles that would lose digits on the
way are computed in doubles. Doubles themselves, and the sines of huge numbers, come from the C library.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction

from spirula.ir.floats import rounded
from spirula.run.native.code import Code, Lanes, Operand, Slot
from spirula.run.native.shapes import VARYING, of_function

_PI = Fraction("3.141592653589793238462643383279502884197")
_LN2 = Fraction("0.693147180559945309417232121458176568075")
# Up to here, three numbers of each type hold enough of pi.
_LARGEST_REDUCED = {"float": 1e5, "double": 1e13}


def _fma(x: Lanes, y: Operand, z: Operand) -> Lanes:
    return x.call("fma", y, z)


def _series(x: Lanes, coefficients: list[float]) -> Lanes:
    total = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = total.call("fmuladd", x, coefficient)
    return total


def _minus_multiple(x: Lanes, count: Lanes, constant: Fraction, parts: int) -> Lanes:
    for _ in range(parts):
        part = rounded(float(constant), x.width)
        x, constant = _fma(count, -part, x), constant - Fraction(part)
    return x


def _digits(x: Lanes) -> tuple[int, int]:
    """The number of fraction bits, and the exponent's bias."""
    return (23, 127) if x.width == 32 else (52, 1023)


def _nearest(x: Lanes) -> tuple[Lanes, Lanes]:
    """The nearest whole number to a small float, as a float and as an integer."""
    magic = x.like(1.5 * 2.0 ** _digits(x)[0])
    shifted = x + magic
    return shifted - magic, shifted.as_integer() - magic.as_integer()


def _power_of_two(like: Lanes, exponent: Lanes) -> Lanes:
    digits, bias = _digits(like)
    return ((exponent + bias) << digits).cast("bitcast", like.type)


def _clamped(x: Lanes, limit: float) -> Lanes:
    """A NaN stays."""
    x = (x > limit).select(x.like(limit), x)
    return (x < -limit).select(x.like(-limit), x)


def _scaled(x: Lanes, exponent: Lanes) -> Lanes:
    """In two steps, so that the result can overflow or be denormal."""
    half = x.code.binary("ashr", exponent, 1)
    return x * _power_of_two(x, half) * _power_of_two(x, exponent - half)


def _small_expm1(x: Lanes) -> Lanes:
    terms = range(2, 8 if x.width == 32 else 12)
    return _series(x, [1 / math.factorial(term) for term in terms]).call("fmuladd", x * x, x)


def _exp_parts(x: Lanes, limit: float) -> tuple[Lanes, Lanes]:
    """exp(x) is (1 + the first) * 2 ** the second."""
    x = _clamped(x, limit)
    count, exponent = _nearest(x * float(1 / _LN2))
    return _small_expm1(_minus_multiple(x, count, _LN2, 2)), exponent


def _exp(x: Lanes) -> Lanes:
    fraction, exponent = _exp_parts(x, 110.0)
    return _scaled(fraction + 1.0, exponent)


def _exp2(x: Lanes) -> Lanes:
    x = _clamped(x, 160.0)
    count, exponent = _nearest(x)
    return _scaled(_small_expm1((x - count) * float(_LN2)) + 1.0, exponent)


def _expm1(x: Lanes, limit: float) -> Lanes:
    fraction, exponent = _exp_parts(x, limit)
    scale = _power_of_two(x, exponent)
    return fraction.call("fmuladd", scale, scale - 1.0)


def _log_parts(x: Lanes) -> tuple[Lanes, Lanes]:
    """log(x) is the first + the second * log(2)."""
    digits, bias = _digits(x)
    is_tiny = x < 2.0 ** (1 - bias)
    bits = is_tiny.select(x * 2.0**digits, x).as_integer()
    exponent = x.code.binary("ashr", bits - x.like(math.sqrt(0.5)).as_integer(), digits)
    excess = (bits - (exponent << digits)).cast("bitcast", x.type) - 1.0
    ratio = excess / (excess + 2.0)
    square = ratio * ratio
    tail = _series(square, [2 / odd for odd in range(3, 11 if x.width == 32 else 17, 2)]) * square
    logarithm = _fma(ratio, tail - excess, excess)
    count = is_tiny.select(exponent - digits, exponent).resized("i32").cast("sitofp", x.type)
    unusual = x.equals(0.0).select(x.like(-math.inf), (x < 0.0).select(x.like(math.nan), x))
    return ((x > 0.0) & (x < math.inf)).select(logarithm, unusual), count


def _log(x: Lanes) -> Lanes:
    logarithm, count = _log_parts(x)
    high = rounded(float(_LN2), x.width)
    return _fma(count, high, _fma(count, float(_LN2 - Fraction(high)), logarithm))


def _log2(x: Lanes) -> Lanes:
    logarithm, count = _log_parts(x)
    return _fma(logarithm, float(1 / _LN2), count)


def _log1p(x: Lanes) -> Lanes:
    """Of a double that stands for a single."""
    return (x.call("fabs") < 2.0**-20).select(x - x * x * 0.5, _log(x + 1.0))


def _sine_near_zero(x: Lanes) -> Lanes:
    square = x * x
    terms = [(-1) ** index / math.factorial(2 * index + 1) for index in range(1, 7)]
    return (_series(square, terms) * square).call("fmuladd", x, x)


def _reduced_wave(x: Lanes, is_cosine: bool, type: str) -> Lanes:
    """Multiples of pi are taken away in `type`."""
    size = x.call("fabs").cast("fpext", type)
    count, halves = _nearest(size * float(1 / _PI) + 0.5 if is_cosine else size * float(1 / _PI))
    value = _sine_near_zero(_minus_multiple(size, count - 0.5 if is_cosine else count, _PI, 3).cast("fptrunc", x.type))
    sign = halves.resized("i32") << 31
    return (value.as_integer() ^ (sign if is_cosine else sign ^ x.as_integer() & 1 << 31)).cast("bitcast", x.type)


def _wave(x: Lanes, is_cosine: bool) -> Lanes:
    code, size, result = x.code, x.call("fabs"), Slot(x.code, x.type, x.shape)
    for is_small in code.either(~code.any(size > _LARGEST_REDUCED["float"])):
        if is_small:
            result.store(_reduced_wave(x, is_cosine, "float"))
            continue
        for is_moderate in code.either(~code.any(size > _LARGEST_REDUCED["double"])):
            name = "cos" if is_cosine else "sin"
            result.store(_reduced_wave(x, is_cosine, "double") if is_moderate else _from_library(name, [x]))
    return result.load()


def _atan2(y: Lanes, x: Lanes) -> Lanes:
    rise, run = y.call("fabs"), x.call("fabs")
    is_steep = rise > run
    ratio = is_steep.select(run, rise) / is_steep.select(rise, run)
    ratio = rise.equals(run).select(rise.equals(0.0).select(rise, 1.0), ratio)
    is_far = ratio > math.tan(math.pi / 8)
    ratio = is_far.select((ratio - 1.0) / (ratio + 1.0), ratio)
    square = ratio * ratio
    angle = _fma(_series(square, [(-1) ** index / (2 * index + 1) for index in range(1, 10)]) * square, ratio, ratio)
    angle = is_far.select(angle + math.pi / 4, angle)
    angle = is_steep.select(math.pi / 2 - angle, angle)
    return x.as_integer().compare("slt", 0).select(math.pi - angle, angle).call("copysign", y)


def _other_side(x: Lanes) -> Lanes:
    return ((1.0 - x) * (x + 1.0)).call("sqrt")


def _tanh(x: Lanes) -> Lanes:
    grown = _expm1(x.call("fabs") * 2.0, 20.0)
    return (grown / (grown + 2.0)).call("copysign", x)


def _pow(x: Lanes, y: Lanes) -> Lanes:
    """With C's special cases."""
    size = x.call("fabs")
    result = (y.equals(0.0) | size.equals(1.0)).select(x.like(1.0), _exp2(_log2(size) * y))
    is_whole = y.call("trunc").equals(y)
    is_odd = is_whole & ~(y * 0.5).call("trunc").equals(y * 0.5)
    result = is_odd.select(result.call("copysign", x), result)
    return ((x < 0.0) & (x > -math.inf) & ~is_whole).select(x.like(math.nan), result)


def _sinh(x: Lanes) -> Lanes:
    grown = _expm1(x, 100.0)
    return (x.call("fabs") < 1.0).select((grown + grown / (grown + 1.0)) * 0.5, (_exp(x) - _exp(-x)) * 0.5)


def _asinh(x: Lanes) -> Lanes:
    size = x.call("fabs")
    return (size < 2.0**-14).select(x, _log(size + (x * x + 1.0).call("sqrt")).call("copysign", x))


_IN_SINGLES: dict[str, Callable[..., Lanes]] = {
    "exp": _exp,
    "exp2": _exp2,
    "log": _log,
    "log2": _log2,
    "sin": lambda x: _wave(x, False),
    "cos": lambda x: _wave(x, True),
    "tan": lambda x: _wave(x, False) / _wave(x, True),
    "atan": lambda x: _atan2(x, x.like(1.0)),
    "atan2": _atan2,
    "asin": lambda x: _atan2(x, _other_side(x)),
    "acos": lambda x: _atan2(_other_side(x), x),
    "tanh": _tanh,
}
_IN_DOUBLES: dict[str, Callable[..., Lanes]] = {
    "pow": _pow,
    "sinh": _sinh,
    "cosh": lambda x: (_exp(x) + _exp(-x)) * 0.5,
    "asinh": _asinh,
    "acosh": lambda x: (x < 1.0).select(x.like(math.nan), _log(x + (x * x - 1.0).call("sqrt"))),
    "atanh": lambda x: (_log1p(x) - _log1p(-x)) * 0.5,
}
FUNCTIONS = (*_IN_SINGLES, *_IN_DOUBLES)


def _from_library(name: str, operands: list[Lanes]) -> Lanes:
    code, type = operands[0].code, operands[0].type
    code.functions[name] = f"declare double @{name}({', '.join(['double'] * len(operands))}) nounwind memory(none)"
    form = f"call double @{name}({', '.join(f'{{{index}}}' for index in range(len(operands)))})"
    doubles = [operand.cast("fpext", "double") for operand in operands]
    if not operands[0].is_vector:
        return code.apply("double", form, *doubles).cast("fptrunc", type)
    result = Slot(code, "double", VARYING)
    result.store(doubles[0])
    with code.for_each_lane(code.true) as lane:
        value = code.apply("double", form, *[code.lane(double, lane) for double in doubles])
        result.store(code.lane_numbers("i64").equals(lane).select(value, result.load()))
    return result.load().cast("fptrunc", type)


def _write_function(name: str, symbol: str, caller: Code, type: str, count: int, is_vector: bool) -> None:
    code, declared = Code(caller.width, caller.functions), list[str]()
    operands = [code.parameter(type, is_vector, declared) for _ in range(count)]
    if type == "double":
        result = _from_library(name, operands)
    elif name in _IN_SINGLES:
        result = _IN_SINGLES[name](*[operand.cast("fpext", "float") for operand in operands])
    else:
        result = _IN_DOUBLES[name](*[operand.cast("fpext", "double") for operand in operands])
        result = result.cast("fptrunc", "float")
    code.line(f"ret {code.typed(result.cast('fptrunc', type), is_vector)}")
    header = f"{code.type_text(type, is_vector)} @{symbol}({', '.join(declared)}) nounwind memory(none) inlinehint"
    code.finish(symbol, header)


def elementary(name: str, operands: list[Lanes]) -> Lanes:
    """`name` is one of FUNCTIONS, or for doubles any function of C's."""
    code, type = operands[0].code, operands[0].type
    is_vector = of_function([operand.shape for operand in operands]).block < code.width
    symbol = f"{name}.{type}.{'lanes' if is_vector else 'one'}"
    if symbol not in code.functions:
        _write_function(name, symbol, code, type, len(operands), is_vector)
    arguments = ", ".join(f"{{{index}}}" for index in range(len(operands)))
    return code.apply(type, f"call {{result}} @{symbol}({arguments})", *operands)
