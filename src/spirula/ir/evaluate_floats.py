"""The float functions of GLSL.std.450, and the matrix operations, on Python floats.

Outside its domain a function gives what C's does. Operations of several steps round after each one.
"""

from __future__ import annotations

import math

from spirula.hints import Callable, Final
from spirula.ir import generated_opcodes as op
from spirula.ir.floats import divide, rounded


def whole(opcode: int, x: float) -> float:
    """Rounding to a whole number, which keeps the sign of a zero."""
    if not math.fabs(x) < 4503599627370496.0:
        return x
    if opcode == op.GlslFloor:
        result = math.floor(x)
    elif opcode == op.GlslCeil:
        result = math.ceil(x)
    elif opcode == op.GlslTrunc:
        result = int(x)
    else:
        result = round(x)
    return math.copysign(float(result), x)


def function_of(opcode: int, x: float, y: float) -> float:
    """One of the functions from Radians to InverseSqrt."""
    try:
        return _function_in_range(opcode, x, y)
    except OverflowError:
        is_odd = opcode == op.GlslSinh or (opcode == op.GlslPow and y % 2.0 == 1.0)
        return math.copysign(math.inf, x) if is_odd else math.inf
    except ValueError:
        if opcode == op.GlslAtanh and math.fabs(x) == 1.0:
            return math.copysign(math.inf, x)
        if x == 0.0 and opcode == op.GlslPow:
            return math.copysign(math.inf, x) if y % 2.0 == 1.0 else math.inf
        if x == 0.0 and (opcode == op.GlslLog or opcode == op.GlslLog2):
            return -math.inf
        return math.nan


def _function_in_range(opcode: int, x: float, y: float) -> float:
    if opcode == op.GlslSqrt:
        return math.sqrt(x)
    if opcode == op.GlslInverseSqrt:
        return divide(1.0, math.sqrt(x))
    if opcode == op.GlslExp:
        return math.exp(x)
    if opcode == op.GlslPow:
        return math.pow(x, y)
    if opcode == op.GlslAtan2:
        return math.atan2(x, y)
    return _ONE_OPERAND[opcode](x)


_ONE_OPERAND: Final[dict[int, Callable[[float], float]]] = {
    op.GlslRadians: math.radians,
    op.GlslDegrees: math.degrees,
    op.GlslSin: math.sin,
    op.GlslCos: math.cos,
    op.GlslTan: math.tan,
    op.GlslAsin: math.asin,
    op.GlslAcos: math.acos,
    op.GlslAtan: math.atan,
    op.GlslSinh: math.sinh,
    op.GlslCosh: math.cosh,
    op.GlslTanh: math.tanh,
    op.GlslAsinh: math.asinh,
    op.GlslAcosh: math.acosh,
    op.GlslAtanh: math.atanh,
    op.GlslLog: math.log,
    op.GlslExp2: math.exp2,
    op.GlslLog2: math.log2,
}


def remainder(x: float, y: float, takes_sign_of_divisor: bool) -> float:
    if math.isinf(x) or y == 0.0:
        return math.nan
    result = math.fmod(x, y)
    if not takes_sign_of_divisor:
        return result
    if result == 0.0:
        return 0.0
    return result + y if (result < 0.0) != (y < 0.0) else result


def scaled(x: float, exponent: int) -> float:
    try:
        return math.ldexp(x, max(-5000, min(exponent, 5000)))
    except OverflowError:
        return math.copysign(math.inf, x)


def mix(x: float, y: float, share: float, width: int) -> float:
    return rounded(x * rounded(1.0 - share, width), width) + rounded(y * share, width)


def smooth_step(low: float, high: float, x: float, width: int) -> float:
    share = rounded(divide(rounded(x - low, width), rounded(high - low, width)), width)
    share = min(max(share, 0.0), 1.0)
    return rounded(share * share, width) * rounded(3.0 - 2.0 * share, width)


def dot(x: list[float], y: list[float], width: int) -> float:
    total = -0.0
    for index in range(len(x)):
        total = rounded(total + rounded(x[index] * y[index], width), width)
    return total


def _length(x: list[float], width: int) -> float:
    return math.fabs(x[0]) if len(x) == 1 else rounded(math.sqrt(dot(x, x, width)), width)


def geometric(opcode: int, vectors: list[list[float]], width: int) -> list[float]:
    """One of the functions from Length to Refract. A scalar is a list of one."""
    x = vectors[0]
    lanes = range(len(x))
    if opcode == op.GlslLength:
        return [_length(x, width)]
    if opcode == op.GlslNormalize:
        length = _length(x, width)
        return [divide(part, length) for part in x]
    y = vectors[1]
    if opcode == op.GlslDistance:
        return [_length([rounded(x[lane] - y[lane], width) for lane in lanes], width)]
    if opcode == op.GlslCross:
        return [dot([x[lane - 2], -y[lane - 2]], [y[lane - 1], x[lane - 1]], width) for lane in lanes]
    if opcode == op.GlslFaceForward:
        return x if dot(vectors[2], y, width) < 0.0 else [-part for part in x]
    cosine = dot(y, x, width)
    if opcode == op.GlslReflect:
        return [x[lane] - rounded(2.0 * cosine * y[lane], width) for lane in lanes]
    ratio = vectors[2][0]
    sine_squared = rounded(1.0 - rounded(cosine * cosine, width), width)
    square = rounded(1.0 - rounded(rounded(ratio * ratio, width) * sine_squared, width), width)
    if square < 0.0:
        return [0.0] * len(x)
    scale = rounded(rounded(ratio * cosine, width) + rounded(math.sqrt(square), width), width)
    return [dot([ratio, -scale], [x[lane], y[lane]], width) for lane in lanes]


def transposed(columns: list[list[float]]) -> list[list[float]]:
    return [[column[row] for column in columns] for row in range(len(columns[0]))]


def product(left: list[list[float]], right: list[list[float]], width: int) -> list[list[float]]:
    rows = transposed(left)
    return [[dot(row, column, width) for row in rows] for column in right]


def _cofactor(columns: list[list[float]], column: int, row: int, width: int) -> float:
    others = columns[:column] + columns[column + 1 :]
    minor = determinant([other[:row] + other[row + 1 :] for other in others], width)
    return -minor if (column + row) & 1 else minor


def determinant(columns: list[list[float]], width: int) -> float:
    if len(columns) == 1:
        return columns[0][0]
    return dot(columns[0], [_cofactor(columns, 0, row, width) for row in range(len(columns))], width)


def inverse(columns: list[list[float]], width: int) -> list[list[float]]:
    scale = determinant(columns, width)
    size = range(len(columns))
    return [[divide(_cofactor(columns, row, column, width), scale) for row in size] for column in size]
