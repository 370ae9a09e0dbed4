"""Each operation gives on the native back end and on Vulkan what it gives in the interpreter."""

import numpy as np
import pytest

from tests.run.shaders import glsl_kernel, need_device

COUNT = 40
INTEGER_FORMS = """a + b; a - b; a * b; -a; ~a; a / (b & T(63) | T(1)); (a & T(127)) % (b & T(15) | T(1)); a / T(7);
    a >> (b & T(7)); a << (b & T(7)); min(a, b); max(a, b); clamp(a, T(3), T(90)); T(a < b); T(a >= b);
    T(float(a >> 2 & T(31))); T(double(a) > 5.0); T(int8_t(a)); T(uint16_t(a)); T(int64_t(a) >> 3)"""
WORD_FORMS = """bitCount(a); findMSB(a); findMSB(int(a)); findLSB(a); bitfieldReverse(a); abs(int(a)); sign(int(a));
    bitfieldExtract(a, int(b & 15u), int(b >> 28)); bitfieldExtract(int(a), int(b & 15u), int(b >> 28));
    bitfieldExtract(a, 0, 32); bitfieldInsert(a, b, int(b & 15u), int(b >> 28)); a / max(b >> (a & 31u), 1u);
    int(a) / int(b >> 20 | 2u); a % max(b >> (a & 31u), 1u); (uaddCarry(a, b, c), c); (usubBorrow(a, b, c), c);
    (umulExtended(a, b, c, a), c); (imulExtended(int(a), int(b), s, t), s); pack32(unpack8(a).wzyx);
    pack32(unpack16(a).yx); unpack32(pack64(uvec2(a, b)) * 3ul).y; dotPacked4x8EXT(int(a), int(b));
    dotPacked4x8AccSatEXT(a, b, ~0u - 40000u); dotEXT(unpack8(int(a)), unpack8(b)); packUnorm4x8(unpackUnorm4x8(a));
    packSnorm4x8(unpackSnorm4x8(a)); packUnorm2x16(unpackUnorm2x16(a)); packSnorm2x16(unpackSnorm2x16(a));
    packHalf2x16(unpackHalf2x16(a & 0xBFFFBFFFu | 0x20002000u)); uvec4(a, b, 3, 4)[b & 3u]"""
FLOAT_FORMS = """a + b; a - b; a * b; a / b; -a; abs(a); sign(a); floor(a); ceil(a); trunc(a); roundEven(a); fract(a);
    sqrt(abs(a)); inversesqrt(abs(a)); mod(a, T(2)); min(a, b); max(a, b); clamp(a, T(-1), T(2)); mix(a, b, T(0.25));
    step(a, b); smoothstep(T(-2), T(3), a); fma(a, b, a); T(a < b); T(isnan(a)); T(isinf(a)); T(int(a));
    T(float16_t(a)); T(float(a)); ldexp(a, int(b)); frexp(a, s); (frexp(a, s), T(s)); modf(a, c); (modf(a, c), c);
    dot(u, v); length(u); distance(u, v); normalize(u).y; cross(u, v).z; reflect(u, v).x; faceforward(u, v, u).x;
    refract(normalize(u), normalize(v), T(0.5)).y; (m * u).x; (u * m).y; (m * m)[1].z; transpose(m)[0].z;
    determinant(m); inverse(m)[2].x; outerProduct(u, v)[1].z; (m * a)[2].y"""
SUBGROUP_FORMS = """subgroupAdd(a); subgroupMul(a); subgroupMin(int(a)); subgroupMax(a); subgroupAnd(a); subgroupOr(a);
    subgroupXor(a); subgroupInclusiveAdd(a); subgroupExclusiveMin(a); subgroupExclusiveMax(int(a)); subgroupElect();
    subgroupClusteredAdd(a, 4); subgroupMax(float(a >> 9)); subgroupAdd(uvec2(a, b)).y; subgroupAll(a > 9u << 24);
    subgroupAny(a < 9u << 24); subgroupAllEqual(a >> 31); subgroupBallot(a > b).x; subgroupBroadcastFirst(a);
    subgroupBallotBitCount(subgroupBallot(a > b)); subgroupBallotExclusiveBitCount(subgroupBallot(a > b));
    subgroupBallotInclusiveBitCount(subgroupBallot(a > b)); subgroupBallotFindLSB(subgroupBallot(true));
    subgroupBallotFindMSB(subgroupBallot(true)); subgroupBallotBitExtract(uvec4(a), b & 7u); gl_SubgroupLtMask.x;
    gl_SubgroupGeMask.x; gl_SubgroupGtMask.x; gl_SubgroupID + 16u * gl_NumSubgroups + 256u * gl_SubgroupSize"""
SHUFFLE_FORMS = """subgroupShuffle(a, b & 7u); subgroupShuffleXor(a, 5u); subgroupBroadcast(a, 3);
    subgroupShuffleUp(a, 2u) * uint(gl_SubgroupInvocationID > 1u); subgroupQuadBroadcast(a, 2);
    subgroupQuadSwapDiagonal(a);
    subgroupShuffleDown(a, 2u) * uint(gl_SubgroupInvocationID < 6u); subgroupInverseBallot(uvec4(0x5Au))"""


def compare(type, dtype, forms, inputs, setup="", condition="true", tolerance=0.0):
    forms = [form.strip() for form in forms.split(";")]
    lines = [f"a = x[2 * i]; y[{len(forms)} * i + {index}] = T({form});" for index, form in enumerate(forms)]
    kernel = glsl_kernel(f"""#define T {type}
        layout(local_size_x = {COUNT}) in;
        layout(binding = 0) buffer X {{ T x[]; }};
        layout(binding = 1) buffer Y {{ T y[]; }};
        void main() {{
            uint i = gl_GlobalInvocationID.x; T a = x[2 * i], b = x[2 * i + 1], c; int s, t; {setup}
            if ({condition}) {{ {" ".join(lines)} }}
        }}""")
    results = {}
    for device in ("interpreter", "cpu", "vulkan"):
        results[device] = np.zeros((COUNT, len(forms)), dtype)
        kernel(inputs, results[device], size=COUNT, device=need_device(device), subgroup=8)
        for index, form in enumerate(forms):
            found, expected = results[device][:, index], results["interpreter"][:, index]
            # The native back end takes the same steps as the interpreter, except for these two functions.
            if tolerance and (device == "vulkan" or form.startswith(("fma", "inversesqrt"))):
                # A driver may round a conversion either way.
                allowed = max(tolerance, 1e-3) if form.startswith("T(float") else tolerance
                np.testing.assert_allclose(found, expected, allowed, allowed, err_msg=f"{form} on {device}")
            else:
                np.testing.assert_array_equal(found, expected, f"{form} on {device}")


def random_bits(dtype):
    return np.random.default_rng(1).integers(0, 256, 2 * COUNT * np.dtype(dtype).itemsize, "u1").view(dtype)


@pytest.mark.parametrize("name", [f"{sign}int{width}" for sign in ("", "u") for width in (8, 16, 32, 64)])
def test_integers(name):
    compare(f"{name}_t", name, INTEGER_FORMS, random_bits(name))


def test_words():
    compare("uint", "u4", WORD_FORMS, random_bits("u4"))


@pytest.mark.parametrize("width, tolerance", [(16, 3e-2), (32, 1e-5), (64, 1e-12)])
def test_floats(width, tolerance):
    vector = f"f{width}vec3"
    setup = f"{vector} u = {vector}(a, b, 1), v = {vector}(b, 2, a);"
    setup += f"f{width}mat3 m = f{width}mat3(9, a, b, b, 9, 1, a, 2, 9);"
    inputs = np.random.default_rng(2).uniform(-4, 4, 2 * COUNT).astype(f"float{width}")
    compare(f"float{width}_t", inputs.dtype, FLOAT_FORMS, inputs, setup, tolerance=tolerance)


def test_subgroups_with_idle_lanes():
    compare("uint", "u4", SUBGROUP_FORMS, random_bits("u4"), condition="(b & 12u) != 0u")


def test_shuffles():
    compare("uint", "u4", SHUFFLE_FORMS, random_bits("u4"))
