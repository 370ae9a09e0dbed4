"""Runs many calls of OpenCL's built-ins in one kernel, and compares each with what NumPy says."""

import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

import spirula

WIDTHS = (1, 2, 3, 4, 8, 16)
INTEGERS = dict(char="i1", uchar="u1", short="i2", ushort="u2", int="i4", uint="u4", long="i8", ulong="u8")
FLOATS = dict(half="f2", float="f4", double="f8")
DTYPES = {name: np.dtype(code) for name, code in (INTEGERS | FLOATS).items()}


@dataclass
class Case:
    """`call` uses the vectors a, b and c, the ints n, and the scalar s. `#` stands for the width.

    `expected` gets those that it names, with a row for each invocation, and may mask what OpenCL leaves open.
    """

    call: str
    result: str
    expected: Callable
    ulps: float = 0
    # An error is measured against at least this size, for functions that are specified absolutely.
    scale: Callable | None = None
    is_scalar: bool = False
    has_any_zero: bool = False


def random_values(type, count, generator):
    """Edge cases, numbers of every size, denormals, and numbers of ordinary sizes, in a random order."""
    dtype = DTYPES[type]
    anything = np.frombuffer(generator.bytes(count * dtype.itemsize), dtype)
    if type in INTEGERS:
        limits = np.iinfo(dtype)
        edges = np.array([0, 1, 2, limits.min, limits.min + 1, limits.max, limits.max - 1, limits.max // 2], dtype)
        kinds = [
            anything,
            anything >> generator.integers(0, limits.bits, count).astype(dtype),
            generator.choice(edges, count),
        ]
    else:
        limits = np.finfo(dtype)
        edges = [0, 0.5, 1, 1.5, 2, 2.5, 3, np.inf, np.nan, limits.max, limits.tiny, np.pi, np.pi / 2, 127.5, 2.0**15]
        edges = generator.choice(edges, count) * generator.choice([-1, 1], count)
        kinds = [
            anything,
            edges,
            1 + generator.normal(0, 0.01, count),
            generator.normal(0, 1, count) * 2.0 ** generator.integers(-20, 66, count),
        ]
        kinds.append(generator.normal(0, 1, count) * limits.tiny * 0.5 ** generator.integers(0, limits.nmant, count))
        kinds += [generator.uniform(-size, size, count) for size in (1, 1, 4, 30, 200)]
    with np.errstate(all="ignore"):
        values = np.choose(generator.integers(0, len(kinds), count), [kind.astype(dtype) for kind in kinds])
        return np.where(values == values, values, dtype.type("nan")) if type in FLOATS else values


def _source(cases, type, width, rows):
    def load(name):
        return f"{name}[i]" if width == 1 else f"vload{width}(i, {name})"

    lines = [
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable",
        f"kernel void check(global {type} *x, global {type} *y, global {type} *z, global int *m, global ulong *out) {{",
        f"size_t i = get_global_id(0); {type} s = z[i * {width}], t = y[i * {width}]; int# n = {load('m')}, k;",
        f"{type}# a = {load('x')}, b = {load('y')}, c = {load('z')}, w;",
    ]
    for number, case in enumerate(cases):
        row = f"((global {case.result} *)(out + {number * rows * width}))"
        is_one = width == 1 or case.is_scalar
        lines.append(f"{row}[i] = ({case.call});" if is_one else f"vstore{width}(({case.call}), i, {row});")
    return (
        "\n".join([*lines, "}"]).replace("#pragma", "@").replace("#", str(width) * (width > 1)).replace("@", "#pragma")
    )


def _given(function, inputs):
    code = function.__code__
    return function(*[inputs[name] for name in code.co_varnames[: code.co_argcount - len(function.__defaults__ or ())]])


def _errors(case, actual, inputs, may_flush):
    """In units of the last place; infinite where the kind of number is wrong."""
    expected = _given(case.expected, inputs)
    is_open, expected = np.ma.getmaskarray(expected).ravel(), np.ma.getdata(expected).ravel()
    if case.result in INTEGERS:
        return np.where(is_open | (actual.astype(object) == expected.astype(object)), 0, np.inf), expected
    limits, expected = np.finfo(actual.dtype), expected.astype(np.longdouble)
    nearest = expected.astype(actual.dtype)
    size = np.maximum(abs(expected), _given(case.scale, inputs).ravel() if case.scale else 0)
    unit = np.ldexp(np.longdouble(limits.eps), np.frexp(np.clip(size, limits.tiny, limits.max))[1] - 1)
    errors = np.nan_to_num(abs(actual - (expected if case.ulps else nearest)) / unit, nan=np.inf)
    may_flush = may_flush and case.result != "half"
    is_flushed = (abs(expected) < limits.tiny) & ((actual == 0) | (expected == 0) & (abs(actual) < limits.tiny))
    errors[is_open | is_flushed & may_flush | (actual == nearest) | (np.isnan(actual) & np.isnan(expected))] = 0
    if not case.has_any_zero and not case.scale:
        errors[~is_open & (expected == 0) & (np.signbit(actual) != np.signbit(expected))] = np.inf
    return errors, expected


def _readings(numbers, may_flush):
    """OpenCL lets a device that flushes denormals take each such argument for a zero of either sign."""
    if not may_flush:
        return [numbers]
    is_denormal = (abs(numbers) < np.finfo(numbers.dtype).tiny) & (numbers != 0)
    return [numbers] + [np.where(is_denormal, zero, numbers) for zero in (0.0, -0.0)]


def failures(cases, type, width, device="vulkan", count=2400):
    """A line for each case that is wrong on any of about `count` numbers."""
    generator, rows = np.random.default_rng(width), max(count // width, 1)
    a, b, c = (random_values(type, rows * width, generator).reshape(rows, width) for _ in range(3))
    n = (
        (random_values("int", a.size, generator) >> generator.choice([0, 24, 28, 29], a.size))
        .astype("i4")
        .reshape(a.shape)
    )
    out = np.zeros((len(cases), rows * width), "u8")
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "check.cl")).write_text(_source(cases, type, width, rows))
        kernel = spirula.kernel(path)
    emulated = {one.id: 0 for one in kernel.interface.constants if one.name.startswith("fused_fma")}
    kernel(a, b, c, n, out, size=rows, device=device, constants=emulated)
    may_flush, found = device == "vulkan" and type in ("float", "double"), []
    readings = product(*[_readings(numbers, may_flush) for numbers in (a, b, c)])
    inputs, *others = [dict(a=a, b=b, c=c, n=n, s=c[:, :1], t=b[:, :1]) for a, b, c in readings]
    for case, row in zip(cases, out, strict=True):
        actual = row.view(DTYPES[case.result])[: rows if case.is_scalar else a.size]
        with np.errstate(all="ignore"):
            errors, expected = _errors(case, actual, inputs, device == "vulkan")
            for other in others:
                if errors.max() > case.ulps:
                    errors = np.minimum(errors, _errors(case, actual, other, True)[0])
        if errors[worst := errors.argmax()] > case.ulps:
            given = [(one if case.is_scalar else one.ravel())[worst].tolist() for one in (a, b, c, n)]
            found.append(
                f"{case.call} for {type} x {width}: {(errors > case.ulps).sum()} wrong; {given} gives {actual[worst]},"
                f" not {expected[worst]} ({errors[worst]:.3g} ulps)"
            )
    return found
