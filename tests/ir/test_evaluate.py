"""The evaluator, against NumPy and exact fractions. tests/run checks it against lavapipe as well."""

import random
from fractions import Fraction

import numpy as np
import pytest

from spirula.ir import generated_opcodes as op
from spirula.ir.evaluate import UNDEFINED, constant_of, evaluate, evaluate_partly, is_exact, value_of
from spirula.ir.floats import bits_of, float_of, is_nan
from spirula.ir.module import Module

MODULE = Module()
BOOL, U32, F32 = MODULE.boolean, MODULE.integer(), MODULE.floating()


def samples(width, count=150):
    generator = random.Random(width)
    edges = [0, 1, 2, width - 1, (1 << width) - 1, 1 << (width - 1), (1 << (width - 1)) - 1]
    if width > 8:
        edges += [bits_of(x, width) for x in (1.0, -1.0, 0.5, 2.5, -3.5, np.inf, -np.inf, np.nan)]
    pairs = [(a, b) for a in edges for b in edges]
    return pairs + [(generator.getrandbits(width), generator.getrandbits(width)) for _ in range(count)]


def view(bits, kind, width):
    return np.array(bits, f"u{width // 8}").view(f"{kind}{width // 8}")


def raw(value):
    value = np.asarray(value)
    return int(value.view(f"u{value.itemsize}"))


NUMPY = {
    "u": {
        op.IAdd: np.add,
        op.ISub: np.subtract,
        op.IMul: np.multiply,
        op.BitwiseXor: np.bitwise_xor,
        op.GlslUMin: np.minimum,
        op.ULessThan: np.less,
        op.UGreaterThanEqual: np.greater_equal,
    },
    "i": {op.GlslSMax: np.maximum, op.SLessThanEqual: np.less_equal, op.SGreaterThan: np.greater},
    "f": {
        op.FAdd: np.add,
        op.FSub: np.subtract,
        op.FMul: np.multiply,
        op.FDiv: np.divide,
        op.FRem: np.fmod,
        op.FOrdLessThan: np.less,
        op.FUnordNotEqual: np.not_equal,
        op.GlslFloor: lambda x, _: np.floor(x),
        op.GlslRoundEven: lambda x, _: np.rint(x),
        op.GlslSqrt: lambda x, _: np.sqrt(x),
    },
}


@pytest.mark.parametrize("kind, width", [(k, w) for k in "uif" for w in (8, 16, 32, 64) if (k, w) != ("f", 8)])
def test_scalars_match_numpy(kind, width):
    type = MODULE.floating(width) if kind == "f" else MODULE.integer(width)
    for opcode, function in NUMPY[kind].items():
        for a, b in samples(width):
            with np.errstate(all="ignore"):
                expected = function(view(a, kind, width), view(b, kind, width))
            found = evaluate(opcode, BOOL if expected.dtype == bool else type, [type, type], [a, b], ())
            assert is_nan(found, width) if np.isnan(expected) else found == raw(expected), (opcode, a, b)


@pytest.mark.parametrize("width", [16, 32, 64])
def test_fma_and_integer_conversion_round_once(width):
    generator, type = random.Random(1), MODULE.floating(width)
    for _ in range(300):
        x, y = (float_of(bits_of(generator.uniform(1, 2), width), width) for _ in range(2))
        z = float_of(bits_of(generator.choice([-x * y, generator.random()]), width), width)
        bits = evaluate(op.FmaKHR, type, [type] * 3, [bits_of(v, width) for v in (x, y, z)], ())
        errors = [
            abs(Fraction(float_of(near, width)) - Fraction(x) * Fraction(y) - Fraction(z))
            for near in (bits, bits + 1, max(bits - 1, 0))
        ]
        assert errors[0] == min(errors)
    just_over_a_tie = (1 << 60) + (1 << 36) + 1
    bits = evaluate(op.ConvertUToF, F32, [MODULE.integer(64)], [just_over_a_tie], ())
    assert float_of(bits, 32) == (1 << 60) + (1 << 37)


@pytest.mark.parametrize(
    "opcode, operands",
    [
        (op.UDiv, [1, 0]),
        (op.SDiv, [1 << 31, 0xFFFFFFFF]),
        (op.ShiftLeftLogical, [1, 32]),
        (op.BitFieldUExtract, [1, 30, 3]),
        (op.GlslUClamp, [1, 3, 2]),
        (op.DPdx, [1]),
    ],
)
def test_undefined_and_unmodelled_give_none(opcode, operands):
    assert evaluate(opcode, U32, [U32] * len(operands), operands, ()) is None


def test_conversions_and_encodings():
    assert evaluate(op.ConvertFToS, U32, [F32], [bits_of(-(2.0**31), 32)], ()) == 1 << 31
    assert evaluate(op.ConvertFToS, U32, [F32], [bits_of(2.0**31, 32)], ()) is None
    assert evaluate(op.ConvertFToU, U32, [F32], [bits_of(-1.0, 32)], ()) is None
    brain_float = MODULE.type(op.TypeFloat, [], (16, 0))
    assert evaluate(op.FAdd, brain_float, [brain_float] * 2, [1, 1], ()) is None
    bytes4 = MODULE.vector(MODULE.integer(8), 4)
    assert evaluate(op.Bitcast, bytes4, [U32], [0x04030201], ()) == (1, 2, 3, 4)
    assert evaluate(op.SDot, U32, [U32, U32], [0xFF000002, 0x03000004], (0,)) == 5
    assert is_exact(op.FDiv) and not is_exact(op.GlslSin) and not is_exact(op.Dot)


def test_matrices_match_numpy():
    matrix = MODULE.type(op.TypeMatrix, [MODULE.vector(MODULE.floating(64), 3)], (3,))
    left, right = np.random.default_rng(0).normal(size=(2, 3, 3))

    def run(opcode, type, *operands):
        values = [tuple(map(tuple, operand.T.copy().view("u8").tolist())) for operand in operands]
        return np.array(evaluate(opcode, type, [matrix] * len(values), values, ()), "u8").view("f8").T

    assert np.allclose(run(op.MatrixTimesMatrix, matrix, left, right), left @ right)
    assert np.allclose(run(op.GlslMatrixInverse, matrix, left), np.linalg.inv(left))
    assert np.allclose(run(op.GlslDeterminant, matrix.scalar, left), np.linalg.det(left))


def test_undefined_lanes_stay_in_their_place():
    pair = MODULE.vector(U32, 2)
    assert evaluate_partly(op.IAdd, pair, [pair, pair], [(1, UNDEFINED), (2, 3)], ()) == (3, UNDEFINED)
    assert evaluate_partly(op.LogicalAnd, BOOL, [BOOL, BOOL], [0, UNDEFINED], ()) == 0


def test_constants_round_trip():
    type = MODULE.array(MODULE.vector(U32, 2), 2)
    assert value_of(constant_of(MODULE, type, ((1, 2), (3, 3)))) == ((1, 2), (3, 3))
    assert value_of(MODULE.null(type)) == ((0, 0), (0, 0))
    assert value_of(MODULE.null(MODULE.array(type, 1 << 30))) is None
