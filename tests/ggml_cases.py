"""Calls of real ggml shaders, each with NumPy's answer. `scale` multiplies the number of rows."""

from dataclasses import dataclass, field

import numpy as np

from tests.support import need_corpus


@dataclass
class Case:
    arrays: dict
    output: int
    expected: np.ndarray
    groups: object
    # Push constants that are not listed are 0.
    push: dict
    constants: dict = field(default_factory=dict)

    def call(self, kernel, device):
        """The call's keyword arguments, with a fresh output array."""
        arrays = {**self.arrays, self.output: self.arrays[self.output].copy()}
        block = kernel.interface.push_constants.layout
        push = {index: self.push.get(block.type.member_names[index], 0) for index in range(block.count)}
        return {"bindings": arrays, "push": push, "constants": self.constants, "groups": self.groups, "device": device}

    def check(self, call):
        found = call["bindings"][self.output].astype("f8").ravel()
        tolerance = 2e-3 * np.abs(self.expected).max()
        np.testing.assert_allclose(found, self.expected.ravel(), rtol=2e-3, atol=tolerance)


def normal(*shape, dtype="f4"):
    return np.random.default_rng(sum(shape) + len(shape)).normal(size=shape).astype(dtype)


def blocks(count, *fields):
    """Random quantized blocks. Their half-float scales are small."""
    dtype = np.dtype(list(fields))
    array = np.random.default_rng(count).integers(0, 256, count * dtype.itemsize, "u1").view(dtype)
    for index, (name, kind, *_) in enumerate(fields):
        if kind == "f2":
            array[name] = normal(count + index)[:count] / 16
    return array


def column(array):
    return array.astype("f8")[:, None]


def matrix_product(scale):
    m, n, k = 64 * min(scale, 8), 64 * -(-scale // 8), 32 * min(scale, 16)
    a, b = normal(m, k), normal(n, k, 1)[..., 0]
    push = {"M": m, "N": n, "K": k, "stride_a": k, "stride_b": k, "stride_d": m, "k_split": k, "num_batches": 1}
    push |= dict.fromkeys(["ne02", "ne12", "broadcast2", "broadcast3"], 1)
    arrays = {0: a, 1: b, 2: np.zeros((n, m), "f4")}
    return Case(arrays, 2, b.astype("f8") @ a.T, (m // 64, n // 64), push, {0: 128})


def matrix_vector(raw, matrix, dtype="f4", **more):
    rows, columns = matrix.shape
    vector, unused = normal(columns, dtype=dtype), np.zeros(4, "f4")
    push = {"ncols": columns, "stride_a": columns, "stride_b": columns, "stride_d": rows, **more}
    push |= dict.fromkeys(["ne02", "ne12", "broadcast2", "broadcast3"], 1)
    arrays = {0: raw, 1: vector, 2: np.zeros(rows, "f4"), 3: unused, 4: unused, 5: np.zeros(1, "i4")}
    return Case(arrays, 2, matrix @ vector.astype("f8"), rows // 2, push, {0: 32, 1: 2})


def half_matrix_vector(scale):
    matrix = normal(16 * scale, 1024, dtype="f2")
    return matrix_vector(matrix, matrix.astype("f8"), "f2")


def q8_0_matrix_vector(scale):
    raw = blocks(16 * scale * 32, ("d", "f2"), ("qs", "i1", 32))
    return matrix_vector(raw, (column(raw["d"]) * raw["qs"]).reshape(-1, 1024), nei0=1, ne11=1)


def q6_k_matrix_vector(scale):
    raw = blocks(16 * scale * 4, ("ql", "u1", (2, 1, 64)), ("qh", "u1", (2, 1, 32)), ("scales", "i1", 16), ("d", "f2"))
    low = (raw["ql"] >> np.array([[0], [4]]) & 15).reshape(-1, 256)
    high = (raw["qh"] >> np.array([[0], [2], [4], [6]]) & 3).reshape(-1, 256)
    matrix = column(raw["d"]) * raw["scales"].repeat(16, axis=1) * ((low | high << 4) - 32)
    return matrix_vector(raw, matrix.reshape(-1, 1024))


def softmax_backward(scale):
    gradient, y = normal(4 * scale, 1000), np.abs(normal(4 * scale, 1000, 1)[..., 0]) / 800
    expected = 0.5 * (gradient - (gradient * y).sum(1, keepdims=True)) * y
    push = {"KX": 1000, "KY": 4 * scale, "param1": 0.5}
    return Case({0: gradient, 1: y, 2: np.zeros_like(y)}, 2, expected, 4 * scale, push, {0: 32})


def softmax_push(rows, columns):
    return {
        "KX": columns,
        "ne00": columns,
        "ne01": rows,
        "ne02": 1,
        "ne12": 1,
        "ne13": 1,
        "nrows_x": rows,
        "scale": 2.0,
    }


def softmax_maxima(scale):
    """The first of the three passes of a long softmax: the maximum of each part of a row."""
    x, unused = normal(2 * scale, 1024), np.zeros(4, "u1")
    arrays = {0: x, 1: unused, 2: unused, 4: np.zeros((2 * scale, 2), "f4")}
    expected = 2 * x.reshape(-1, 2, 512).max(2)
    return Case(arrays, 4, expected, (2, 2 * scale), softmax_push(*x.shape), {0: 128})


def softmax_division(scale):
    """The last pass: it divides the exponentials by the sum of their parts' sums."""
    x = normal(2 * scale, 1024)
    powers = np.exp(x - x.max(1, keepdims=True))
    parts = powers.reshape(-1, 2, 512)
    arrays = {2: np.zeros(4, "u1"), 3: powers, 4: x.reshape(parts.shape).max(2), 5: parts.sum(2)}
    return Case(arrays, 3, powers / powers.sum(1, keepdims=True), (2, 2 * scale), softmax_push(*x.shape), {0: 128})


def row_norm(scale, function):
    x = normal(scale, 2000) + 1
    push = {"ne": x.size, "KX": 2000, "KY": scale, "param1": 1e-5}
    for side in "01":
        sizes, strides = (2000, scale, 1, 1), (1, 2000, x.size, x.size)
        push |= {f"ne{side}{axis}": sizes[axis] for axis in range(4)}
        push |= {f"nb{side}{axis}": strides[axis] for axis in range(4)}
    return Case({0: x, 1: np.zeros_like(x)}, 1, function(x.astype("f8")), scale, push)


def standardized(x):
    return (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5)


def rms_norm_backward(scale):
    gradient, x = normal(scale, 2000), normal(scale, 2000, 1)[..., 0]
    mean_square = (x * x).mean(1, keepdims=True) + 1e-5
    expected = (gradient - x * (x * gradient).mean(1, keepdims=True) / mean_square) / np.sqrt(mean_square)
    return Case({0: gradient, 1: x, 2: np.zeros_like(x)}, 2, expected, scale, {"KX": 2000, "param1": 1e-5})


def dequantized(raw, expected):
    arrays = {0: raw, 1: np.zeros(expected.size, "f2")}
    return Case(arrays, 1, expected, len(raw) // 128, {"nel": expected.size})


def nibbles(raw):
    return np.concatenate([raw["qs"] & 15, raw["qs"] >> 4], axis=1).astype(int)


def q4_0(scale):
    raw = blocks(128 * scale, ("d", "f2"), ("qs", "u1", 16))
    return dequantized(raw, column(raw["d"]) * (nibbles(raw) - 8))


def q4_1(scale):
    raw = blocks(128 * scale, ("d", "f2"), ("m", "f2"), ("qs", "u1", 16))
    return dequantized(raw, column(raw["d"]) * nibbles(raw) + column(raw["m"]))


def iq4_nl(scale):
    levels = np.array([-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113])
    raw = blocks(128 * scale, ("d", "f2"), ("qs", "u1", 16))
    return dequantized(raw, column(raw["d"]) * levels[nibbles(raw)])


CASES = {
    "matmul_f32_f32_fp32": matrix_product,
    "mul_mat_vec_f16_f16_f32": half_matrix_vector,
    "mul_mat_vec_id_q8_0_f32_f32": q8_0_matrix_vector,
    "mul_mat_vec_q6_k_f32_f32": q6_k_matrix_vector,
    "soft_max_back_f32": softmax_backward,
    "soft_max_large1_f32_f16": softmax_maxima,
    "soft_max_large3_f32_f16": softmax_division,
    "norm_f32": lambda scale: row_norm(scale, standardized),
    "group_norm_f32": lambda scale: row_norm(scale, standardized),
    "l2_norm_f32": lambda scale: row_norm(scale, lambda x: x / np.linalg.norm(x, axis=1, keepdims=True)),
    "rms_norm_back_f32": rms_norm_backward,
    "dequant_q4_0": q4_0,
    "dequant_q4_1": q4_1,
    "dequant_iq4_nl": iq4_nl,
}


def ggml_shader(name):
    return (need_corpus("spirv/ggml") / f"{name}.spv").read_bytes()
