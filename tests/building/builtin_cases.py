"""OpenCL's built-ins by family: a call of each, its value by NumPy, and the error that the specification allows."""

import math
from fractions import Fraction

import numpy as np
from numpy.ma import masked_where

from tests.building.builtin_checks import DTYPES, FLOATS, INTEGERS, Case

PI = np.longdouble("3.14159265358979323846264338327950288")


def _long(values):
    return values.astype(np.longdouble)


def _big(values):
    return values.astype(object)


def _each(function, *arrays):
    return np.vectorize(function, [object])(*[one.astype(object) for one in arrays])


def _integer_like(type, prefix=""):
    return prefix + {1: "char", 2: "short", 4: "int", 8: "long"}[DTYPES[type].itemsize]


def _sinpi(x):
    whole = np.rint(x)
    return np.where(x == whole, x * 0, np.sin((x - whole) * PI) * (1 - 2 * abs(np.fmod(whole, 2))))


def _cospi(x):
    return _sinpi(0.5 - abs(np.fmod(x, 2) - 2 * np.rint(np.fmod(x, 2) / 2))) + 0


def _from_math(function, on_overflow=lambda x: math.inf, on_pole=lambda x: math.nan):
    def one(x):
        try:
            return function(x)
        except OverflowError:
            return on_overflow(x)
        except ValueError:
            return on_pole(x)

    return lambda x: _long(_each(one, x.astype("f8")))


def _powr(x, y):
    is_open = (x < 0) | (y == 0) & ((x == 0) | ~np.isfinite(x)) | (x == 1) & ~np.isfinite(y)
    return np.where(is_open, np.nan, abs(x) ** y)


def _rootn(x, n):
    size = np.where((n == 0) | (x < 0) & (n % 2 == 0), np.nan, abs(x) ** (1 / _long(n)))
    return np.where(n % 2, np.copysign(size, x), size)


def _rounded(value, type, mode="rte"):
    """An exact number as the nearest float, or the next one in a direction."""
    limits, size = np.finfo(DTYPES[type]), abs(Fraction(value))
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    unit = Fraction(2) ** (max(exponent - (size < Fraction(2) ** exponent), limits.minexp) - limits.nmant)
    is_outward = mode == ("rtn" if value < 0 else "rtp")
    size = (round if mode == "rte" else math.ceil if is_outward else math.floor)(size / unit) * unit
    if size > float(limits.max):
        size = math.inf if mode == "rte" or is_outward else limits.max
    return -float(size) if value < 0 else float(size)


def _fma(x, y, z, type):
    if not (math.isfinite(x) and math.isfinite(y)):
        return x * y + z
    if not math.isfinite(z):
        return z
    exact = Fraction(x) * Fraction(y) + Fraction(z)
    return _rounded(exact, type) if exact else x * y + z


def _remainder(x, y):
    return math.remainder(x, y) if math.isfinite(x) and y else math.nan


def _quotient(a, b):
    is_defined = np.isfinite(a) & np.isfinite(b) & (b != 0)
    whole = _each(lambda x, y: round(Fraction(x) / Fraction(y)), np.where(is_defined, a, 0), np.where(is_defined, b, 1))
    return masked_where(~is_defined, abs(whole) % 128 * np.sign(whole))


def math_cases(type, width):
    gamma = _from_math(
        math.gamma, lambda x: math.copysign(math.inf, x), lambda x: math.nan if x else math.copysign(math.inf, x)
    )
    unary = {
        "acos": (np.arccos, 4), "acosh": (np.arccosh, 4), "acospi": (lambda x: np.arccos(x) / PI, 5),
        "asin": (np.arcsin, 4), "asinh": (np.arcsinh, 4), "asinpi": (lambda x: np.arcsin(x) / PI, 5),
        "atan": (np.arctan, 5), "atanh": (np.arctanh, 5), "atanpi": (lambda x: np.arctan(x) / PI, 5),
        "cbrt": (np.cbrt, 2), "cos": (np.cos, 4), "cosh": (np.cosh, 4), "cospi": (_cospi, 4),
        "erf": (_from_math(math.erf), 16), "erfc": (_from_math(math.erfc), 16), "exp": (np.exp, 3),
        "exp2": (np.exp2, 3), "exp10": (lambda x: 10**x, 3), "expm1": (np.expm1, 3), "log": (np.log, 3),
        "log2": (np.log2, 3), "log10": (np.log10, 3), "log1p": (np.log1p, 2), "rsqrt": (lambda x: 1 / np.sqrt(x), 2),
        "sin": (np.sin, 4), "sinh": (np.sinh, 4), "sinpi": (_sinpi, 4),
        "tan": (np.tan, 5), "tanh": (np.tanh, 5), "tanpi": (lambda x: _sinpi(x) / _cospi(x), 6), "tgamma": (gamma, 16),
    }  # fmt: skip
    binary = {
        "atan2": (np.arctan2, 6), "atan2pi": (lambda y, x: np.arctan2(y, x) / PI, 6), "hypot": (np.hypot, 4),
        "pow": (np.power, 16), "powr": (_powr, 16),
    }  # fmt: skip

    def limit(ulps):
        return min(ulps, 1) if type == "half" else ulps

    cases = [Case(f"{name}(a)", type, lambda a, f=f: f(_long(a)), limit(ulps)) for name, (f, ulps) in unary.items()]
    cases += [
        Case(f"{name}(a, b)", type, lambda a, b, f=f: f(_long(a), _long(b)), limit(ulps))
        for name, (f, ulps) in binary.items()
    ]
    log_gamma = _from_math(math.lgamma, on_pole=lambda x: math.inf)
    return cases + [
        Case("sqrt(a)", type, lambda a: np.sqrt(a), 0 if type == "double" else 3),
        Case("pown(a, n)", type, lambda a, n: _long(a) ** _long(n), limit(16)),
        Case("rootn(a, n)", type, lambda a, n: _rootn(_long(a), n), limit(16)),
        Case("sincos(a, &w)", type, lambda a: np.sin(_long(a)), limit(4)),
        Case("sincos(a, &w), w", type, lambda a: np.cos(_long(a)), limit(4)),
        # OpenCL sets no limit for lgamma.
        Case("lgamma(a)", type, lambda a: log_gamma(a), 16, scale=lambda a: np.ones(a.shape)),
        Case(
            "lgamma_r(a, &k), k",
            "int",
            lambda a: masked_where(~(abs(gamma(a)) > 0) | (a == 0), np.where(gamma(a) < 0, -1, 1)),
        ),
    ]


def exact_math_cases(type, width):
    def exponent(a):
        return np.frexp(a)[1].astype("i8")

    def fraction(a):
        below_one = np.nextafter(DTYPES[type].type(1), 0)
        return np.where(np.isinf(a) | (a == 0), np.copysign(0, a), np.minimum(a - np.floor(a), below_one))

    def by_magnitude(a, b, sign, tie):
        return np.where(sign * abs(a) > sign * abs(b), a, np.where(sign * abs(b) > sign * abs(a), b, tie(a, b)))

    def ilogb(a):
        return np.where(a == 0, -(2**31), np.where(np.isfinite(a), exponent(a) - 1, 2**31 - 1))

    plain = {"fabs": np.abs, "ceil": np.ceil, "floor": np.floor, "rint": np.rint, "trunc": np.trunc}
    return [Case(f"{name}(a)", type, lambda a, f=f: f(a)) for name, f in plain.items()] + [
        Case("round(a)", type, lambda a: np.copysign(np.floor(abs(a)) + (abs(a) % 1 >= 0.5), a)),
        Case("copysign(a, b)", type, lambda a, b: np.copysign(a, b)),
        Case("fdim(a, b)", type, lambda a, b: np.where(a <= b, 0, a - b)),
        Case(
            "fma(a, b, c)", type, lambda a, b, c: _each(lambda x, y, z: _fma(x, y, z, type), a, b, c), has_any_zero=True
        ),
        Case(
            "fma(a, b, -(a * b))",
            type,
            lambda a, b: masked_where(
                abs(_long(a) * b) < np.finfo(a.dtype).tiny, _each(lambda x, y, z: _fma(x, y, z, type), a, b, -(a * b))
            ),
            has_any_zero=True,
        ),
        Case(
            "mad(a, b, c)",
            type,
            lambda a, b, c: masked_where(~np.isfinite(a * b + c), _long(a) * b + c),
            2,
            lambda a, b: np.maximum(abs(a * b), 2**-14),
        ),
        Case("fmax(a, b)", type, lambda a, b: np.fmax(a, b), has_any_zero=True),
        Case("fmin(a, s)", type, lambda a, s: np.fmin(a, s), has_any_zero=True),
        Case("maxmag(a, b)", type, lambda a, b: by_magnitude(a, b, 1, np.fmax), has_any_zero=True),
        Case("minmag(a, b)", type, lambda a, b: by_magnitude(a, b, -1, np.fmin), has_any_zero=True),
        Case("fmod(a, b)", type, lambda a, b: np.fmod(a, b)),
        Case(
            "remainder(a, b)",
            type,
            lambda a, b: masked_where(
                abs(b) < 2 * np.finfo(b.dtype).tiny / np.finfo(b.dtype).eps, _each(_remainder, a, b)
            ),
        ),
        Case(
            "remquo(a, b, &k), k",
            "int",
            lambda a, b: masked_where(abs(b) < 2 * np.finfo(b.dtype).tiny / np.finfo(b.dtype).eps, _quotient(a, b)),
        ),
        Case("fract(a, &w)", type, fraction),
        Case("fract(a, &w), w", type, lambda a: np.floor(a)),
        Case("modf(a, &w)", type, lambda a: np.modf(a)[0]),
        Case("modf(a, &w), w", type, lambda a: np.modf(a)[1]),
        Case("frexp(a, &k)", type, lambda a: np.frexp(a)[0]),
        Case("frexp(a, &k), k", "int", lambda a: np.where(np.isfinite(a), exponent(a), 0)),
        Case("ilogb(a)", "int", ilogb),
        Case("logb(a)", type, lambda a: np.where(a == 0, -np.inf, np.where(np.isfinite(a), exponent(a) - 1, abs(a)))),
        Case("ldexp(a, n)", type, lambda a, n: np.ldexp(a, n)),
        Case("nextafter(a, b)", type, lambda a, b: np.nextafter(a, b), has_any_zero=True),
        Case(f"nan(as_{_integer_like(type, 'u')}#(a))", type, lambda a: a * np.nan),
    ]


def fast_math_cases(type, width):
    """`half_` functions may be 8,192 ulps off. `native_` ones have no limit, and get the same on a modest range."""

    def modest(x):
        return np.fmin(abs(_long(x)), 1) + 0.25

    unary = {"cos": np.cos, "sin": np.sin, "tan": np.tan, "exp": np.exp, "exp2": np.exp2, "exp10": lambda x: 10**x}
    unary |= {"log": np.log, "log2": np.log2, "log10": np.log10, "recip": np.reciprocal, "sqrt": np.sqrt}
    unary |= {"rsqrt": lambda x: x**-0.5}
    x, y, cases = "fmin(fabs(a), 1) + 0.25f", "fmin(fabs(b), 1) + 0.25f", []
    for prefix in ("half", "native"):
        cases += [
            Case(f"{prefix}_{name}({x})", type, lambda a, f=f: f(modest(a)), 8192, lambda a: modest(a))
            for name, f in unary.items()
        ]
        for name, f in (("divide", np.divide), ("powr", np.power)):
            cases.append(Case(f"{prefix}_{name}({x}, {y})", type, lambda a, b, f=f: f(modest(a), modest(b)), 8192))
    return cases


def common_cases(type, width):
    def defined(value, *inputs):
        return masked_where(~np.all([abs(one + 0 * value) < 200 for one in inputs], 0), value)

    def smoothstep(a, b, c):
        share = np.clip((_long(c) - a) / (_long(b) - a), 0, 1)
        return masked_where(~(b - a > 0.01), defined(share * share * (3 - 2 * share), a, b, c))

    return [
        Case(
            "clamp(a, fmin(s, t), fmax(s, t))",
            type,
            lambda a, s, t: np.fmin(np.fmax(a, np.fmin(s, t)), np.fmax(s, t)),
            has_any_zero=True,
        ),
        Case("degrees(a)", type, lambda a: _long(a) * 180 / PI, 2),
        Case("radians(a)", type, lambda a: _long(a) * PI / 180, 2),
        Case("max(a, b)", type, lambda a, b: defined(np.maximum(a, b), a, b), has_any_zero=True),
        Case("min(a, s)", type, lambda a, s: defined(np.minimum(a, s), a, s), has_any_zero=True),
        Case(
            "mix(a, b, s)",
            type,
            lambda a, b, s: masked_where(~(abs(s + 0 * a) <= 1), defined(a + (_long(b) - a) * s, a, b)),
            4,
            lambda a, b: abs(a) + abs(b) + 2**-14,
        ),
        Case("step(a, b)", type, lambda a, b: np.where(b < a, 0.0, 1.0)),
        Case("smoothstep(a, b, c)", type, smoothstep, 8, lambda a: np.ones(a.shape)),
        Case("sign(a)", type, lambda a: np.where(a == 0, a, np.nan_to_num(np.sign(a)))),
    ]


def geometric_cases(type, width):
    if width > 4:
        return []

    def length(a):
        return np.sqrt((_long(a) ** 2).sum(1))

    def finite(value, *inputs, limit=np.inf):
        is_open = ~np.all([(abs(one) < limit).all(1) for one in inputs], 0)
        return masked_where(is_open if value.ndim == 1 else is_open[:, None].repeat(width, 1), value)

    def unit(a):
        return np.where(length(a)[:, None] == 0, a, a / length(a)[:, None])

    def products(a, b):
        return abs(_long(a)).max(1) * abs(b).max(1) + 2**-14

    def cross(a, b):
        return finite(np.pad(np.cross(_long(a[:, :3]), b[:, :3]), ((0, 0), (0, width - 3))), a, b, limit=100)

    def ordinary(value, a):
        return masked_where(
            ~((abs(value * 0 + (length(a) if value.ndim == 1 else length(a)[:, None])) - 50) ** 2 < 2499), value
        )

    cases = [
        Case("dot(a, b)", type, lambda a, b: finite((_long(a) * b).sum(1), a, b, limit=100), 4 * width, products, True),
        Case("length(a)", type, lambda a: finite(length(a), a), 2.75 + width / 2, is_scalar=True),
        Case(
            "distance(a, b)",
            type,
            lambda a, b: finite(length(_long(a) - b), a, b, limit=1e30),
            2.5 + 2 * width,
            is_scalar=True,
        ),
        Case("normalize(a)", type, lambda a: finite(unit(a), a), 2 + width, lambda a: np.full(a.shape, 2.0**-40)),
    ]
    if width > 2:
        cases.append(Case("cross(a, b)", type, cross, 6, lambda a, b: products(a, b).repeat(width)))
    if type == "float":
        cases += [
            Case("fast_length(a)", type, lambda a: ordinary(length(a), a), 8192, is_scalar=True),
            Case("fast_distance(a, b)", type, lambda a, b: ordinary(length(a - b), a - b), 8192, is_scalar=True),
            Case("fast_normalize(a)", type, lambda a: ordinary(unit(a), a), 8192, lambda a: np.full(a.shape, 2.0**-40)),
        ]
    return cases


def _bits(values):
    return values.view(f"i{values.itemsize}")


def relational_cases(type, width):
    mask = _integer_like(type)
    cases = [
        Case(f"as_{mask}#(bitselect(a, b, c))", mask, lambda a, b, c: _bits(a) & ~_bits(c) | _bits(b) & _bits(c)),
        Case(
            f"select(a, b, as_{mask}#(c))",
            type,
            lambda a, b, c: np.where(_bits(c) < 0 if width > 1 else _bits(c), b, a),
        ),
    ]
    if type in INTEGERS:
        reductions = {"any": np.any, "all": np.all}.items() if type[0] != "u" else ()
        return cases + [Case(f"{name}(a)", "int", lambda a, f=f: f(a < 0, 1), is_scalar=True) for name, f in reductions]
    tests = {
        "isequal(a, b)": np.equal, "isnotequal(a, b)": np.not_equal, "isgreater(a, b)": np.greater,
        "isgreaterequal(a, b)": np.greater_equal, "isless(a, b)": np.less, "islessequal(a, b)": np.less_equal,
        "islessgreater(a, b)": lambda a, b: (a < b) | (a > b), "isordered(a, b)": lambda a, b: (a == a) & (b == b),
        "isunordered(a, b)": lambda a, b: (a != a) | (b != b), "isfinite(a)": lambda a, b: np.isfinite(a),
        "isinf(a)": lambda a, b: np.isinf(a), "isnan(a)": lambda a, b: a != a, "signbit(a)": lambda a, b: np.signbit(a),
        "isnormal(a)": lambda a, b: np.isfinite(a) & (abs(a) >= np.finfo(a.dtype).tiny),
    }  # fmt: skip
    result, true = ("int", 1) if width == 1 else (mask, -1)
    return cases + [Case(call, result, lambda a, b, f=f: f(a, b) * true) for call, f in tests.items()]


def integer_cases(type, width):
    limits, unsigned = np.iinfo(DTYPES[type]), "u" + type.removeprefix("u")
    bits = limits.bits

    def wrapped(values):
        return (values - limits.min) % 2**bits + limits.min

    def saturated(values):
        return np.clip(values, limits.min, limits.max)

    def counted(function):
        return lambda a: _each(lambda x: function(x % 2**bits), a)

    def rotated(a, b):
        moved = _big(a) % 2**bits << _big(b) % bits
        return wrapped(moved | moved >> bits)

    cases = [
        Case("abs(a)", unsigned, lambda a: abs(_big(a))),
        Case("abs_diff(a, b)", unsigned, lambda a, b: abs(_big(a) - _big(b))),
        Case("add_sat(a, b)", type, lambda a, b: saturated(_big(a) + _big(b))),
        Case("sub_sat(a, b)", type, lambda a, b: saturated(_big(a) - _big(b))),
        Case("mad_sat(a, b, c)", type, lambda a, b, c: saturated(_big(a) * _big(b) + _big(c))),
        Case("hadd(a, b)", type, lambda a, b: _big(a) + _big(b) >> 1),
        Case("rhadd(a, b)", type, lambda a, b: _big(a) + _big(b) + 1 >> 1),
        Case("max(a, b)", type, lambda a, b: np.maximum(a, b)),
        Case("min(a, s)", type, lambda a, s: np.minimum(a, s)),
        Case("clamp(a, min(b, c), max(b, c))", type, lambda a, b, c: np.clip(a, np.minimum(b, c), np.maximum(b, c))),
        Case("clz(a)", type, counted(lambda x: bits - x.bit_length())),
        Case("ctz(a)", type, counted(lambda x: (x & -x).bit_length() - 1 if x else bits)),
        Case("popcount(a)", type, counted(int.bit_count)),
        Case("mul_hi(a, b)", type, lambda a, b: _big(a) * _big(b) >> bits),
        Case("mad_hi(a, b, c)", type, lambda a, b, c: wrapped((_big(a) * _big(b) >> bits) + _big(c))),
        Case("rotate(a, b)", type, rotated),
    ]
    if bits < 64:
        wider = list(INTEGERS)[list(INTEGERS).index(type) + 2]
        cases.append(Case(f"upsample(a, as_{unsigned}#(b))", wider, lambda a, b: _big(a) << bits | _big(b) % 2**bits))
    if bits == 32:
        cases.append(Case("mul24(a >> 8, b >> 8)", type, lambda a, b: (a >> 8) * (b >> 8)))
        cases.append(Case("mad24(a >> 8, b >> 8, c)", type, lambda a, b, c: (a >> 8) * (b >> 8) + c))
    return cases


def _converted(a, target, mode, is_saturating):
    if target in FLOATS:
        return _each(lambda x: _rounded(x, target, mode or "rte") if x and math.isfinite(x) else x, a)
    limits, is_float = np.iinfo(DTYPES[target]), a.dtype.kind == "f"
    if is_float:
        whole = {"rte": np.rint, "rtp": np.ceil, "rtn": np.floor}.get(mode, np.trunc)(a.astype("f8"))
        whole = _each(int, np.nan_to_num(whole, posinf=1e30, neginf=-1e30))
    else:
        whole = _big(a)
    inside = np.clip(whole, limits.min, limits.max)
    if is_saturating:
        return inside
    return masked_where(is_float & ((inside != whole) | (a != a)), (whole - limits.min) % 2**limits.bits + limits.min)


def conversion_cases(type, width):
    return [
        Case(
            f"convert_{target}#{'_sat' * saturates}{mode and '_'}{mode}(a)",
            target,
            lambda a, key=(target, mode, saturates): _converted(a, *key),
        )
        for target in DTYPES
        for saturates in ((False, True) if target in INTEGERS else (False,))
        for mode in (("", "rte", "rtz", "rtp", "rtn") if target in FLOATS or type in FLOATS else ("", "rtp"))
    ]


def half_storage_cases(type, width):
    """Halves go out to private memory and come back, as bits and as floats."""
    memory, cases = "ushort h[64] __attribute__((aligned(32)));", []
    for aligned in ("", "a") if width > 1 else ("",):
        start = 4 if aligned and width == 3 else width
        bits = f"vload{width}(0, h + {start})" if width > 1 else "h[1]"
        for mode in ("", "rte", "rtz", "rtp", "rtn"):
            store = f"{memory} vstore{aligned}_half#{mode and '_'}{mode}(a, 1, (half *)h);"
            cases.append(
                Case(f"{{{store} as_half#({bits});}}", "half", lambda a, mode=mode: _converted(a, "half", mode, False))
            )
        store = f"vstore{width}(convert_ushort#(n), 0, h + {start})" if width > 1 else "h[1] = n"
        cases.append(
            Case(
                f"{{{memory} {store}; vload{aligned}_half#(1, (half *)h);}}",
                "float",
                lambda n: n.astype("u2").view("f2"),
            )
        )
    return cases


def shuffle_cases(type, width):
    if width in (1, 3):
        return []
    mask = f"as_{_integer_like(type, 'u')}#(c)"

    def picked(lanes, c):
        return np.take_along_axis(lanes, _bits(c).astype("i8") % lanes.shape[1], 1)

    return [
        Case(f"shuffle(a, {mask})", type, lambda a, c: picked(a, c)),
        Case(f"shuffle2(a, b, {mask})", type, lambda a, b, c: picked(np.hstack([a, b]), c)),
        Case(f"shuffle(({type}2)(s, t), {mask})", type, lambda s, t, c: picked(np.hstack([s, t]), c)),
    ]


# Each family's cases, and the types that it takes.
FAMILIES = {
    "math": (math_cases, FLOATS),
    "exact math": (exact_math_cases, FLOATS),
    "fast math": (fast_math_cases, ["float"]),
    "common": (common_cases, FLOATS),
    "geometric": (geometric_cases, FLOATS),
    "relational": (relational_cases, DTYPES),
    "integer": (integer_cases, INTEGERS),
    "conversion": (conversion_cases, DTYPES),
    "half storage": (half_storage_cases, ["float", "double"]),
    "shuffle": (shuffle_cases, DTYPES),
}
