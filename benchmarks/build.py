"""`spirula build` on the four examples: its time beside the compiler's, and its kernels beside the same in GLSL.

    python -m benchmarks.build

"Ours" is everything from LLVM text to SPIR-V in a process that has loaded Spirula, and "compiler" is the process
of clang or rustc that makes that text. "Command" is the whole of `spirula build`, start-up and compiler included.
A run time is lavapipe's, from the dispatch to its end. Each figure is the least of several, taken in turns.
"""

import hashlib
import os
import time
from pathlib import Path

import numpy as np

import spirula
from benchmarks.measuring import SPIRULA, run, table
from spirula.driver.compilers import compile_to_llvm
from spirula.driver.from_llvm import from_llvm
from tests.random_shaders import compile_glsl

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"
ROUNDS = 9
MATRIX_PRODUCT = """#version 450
#define TILE 16
layout(local_size_x = TILE, local_size_y = TILE) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };
layout(push_constant) uniform P { uint rows, inner, columns; };
shared float a_tile[TILE][TILE], b_tile[TILE][TILE];
void main() {
    uint x = gl_LocalInvocationID.x, y = gl_LocalInvocationID.y;
    uint column = gl_GlobalInvocationID.x, row = gl_GlobalInvocationID.y;
    float sum = 0;
    for (uint start = 0; start < inner; start += TILE) {
        a_tile[y][x] = row < rows && start + x < inner ? a[row * inner + start + x] : 0;
        b_tile[y][x] = start + y < inner && column < columns ? b[(start + y) * columns + column] : 0;
        barrier();
        for (uint k = 0; k < TILE; k++)
            sum += a_tile[y][k] * b_tile[k][x];
        barrier();
    }
    if (row < rows && column < columns)
        c[row * columns + column] = sum;
}"""
REDUCTION = """#version 450
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer V { float values[]; };
layout(binding = 1) writeonly buffer S { float sums[]; };
layout(push_constant) uniform P { uint count; };
shared float partial[256];
void main() {
    uint me = gl_LocalInvocationID.x, stride = gl_NumWorkGroups.x * 256;
    float sum = 0;
    for (uint at = gl_GlobalInvocationID.x; at < count; at += stride)
        sum += values[at];
    partial[me] = sum;
    for (uint reach = 128; reach > 0; reach /= 2) {
        barrier();
        if (me < reach)
            partial[me] += partial[me + reach];
    }
    if (me == 0)
        sums[gl_WorkGroupID.x] = partial[0];
}"""


def seconds_of(action):
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def least(*turns):
    return np.min([[turn() for turn in turns] for _ in range(ROUNDS)], 0) * 1000


def compile_row(name):
    path = str(EXAMPLES / name)
    text = compile_to_llvm(path, [], False)[0]
    compiler, ours, command = least(
        lambda: seconds_of(lambda: compile_to_llvm(path, [], False)),
        lambda: seconds_of(lambda: from_llvm(text, None)),
        lambda: run(SPIRULA, "build", path, "-o", os.devnull).wall,
    )
    return name, f"{compiler:.0f}", f"{ours:.1f}", f"{ours / compiler:.2f}", f"{command:.0f}"


def turn(source, check, *arguments, **options):
    kernel = spirula.kernel(source)

    def take():
        kernel(*arguments, **options, device="vulkan:llvmpipe")
        assert check()
        return kernel.seconds

    return take


def matrix_product_turns(generator, n):
    a, b, *products = generator.random((4, n, n), np.float32)
    expected, sources = a @ b, (EXAMPLES / "matrix_product.cl", compile_glsl(MATRIX_PRODUCT))
    return [
        turn(source, lambda c=c: np.allclose(c, expected, 1e-4), a, b, c, n, n, n, size=(n, n))
        for source, c in zip(sources, products, strict=True)
    ]


def reduction_turns(generator, n):
    values, sums = generator.random(n, np.float32), np.zeros((2, 256), np.float32)
    ours = (EXAMPLES / "reduction.cl", lambda: np.isclose(sums[0].sum(), values.sum()), values, sums[0], 256, n)
    peer = (compile_glsl(REDUCTION), lambda: np.isclose(sums[1].sum(), values.sum()), values, sums[1], n)
    return [turn(*arguments, size=256 * 256, group=256) for arguments in (ours, peer)]


def sha256_turns(generator, n):
    messages, digests = generator.integers(0, 256, (n, 200), np.uint8), np.zeros((n, 32), np.uint8)
    expected = hashlib.sha256(messages[-1]).digest()
    return [turn(EXAMPLES / "sha256.c", lambda: digests[-1].tobytes() == expected, messages, 200, digests, size=n)]


def ray_tracer_turns(generator, n):
    balls, pixels = generator.random((8, 8), np.float32), np.zeros((n, n, 4), np.uint8)
    return [turn(EXAMPLES / "ray_tracer.rs", lambda: pixels[..., 3].all(), balls, pixels, size=(n, n))]


def run_row(title, turns, n):
    ours, *peer = least(*turns(np.random.default_rng(0), n))
    return title.format(n), f"{ours:.1f}", *([f"{peer[0]:.1f}", f"{ours / peer[0]:.2f}"] if peer else ["", ""])


def main():
    names = ("matrix_product.cl", "reduction.cl", "sha256.c", "ray_tracer.rs")
    table("Compile time, ms", ["Example", "Compiler", "Ours", "Ours / compiler", "Command"], *map(compile_row, names))
    table(
        "Run time on lavapipe, ms",
        ["Example", "Built", "GLSL", "Built / GLSL"],
        *[run_row("Matrix product, {0} x {0}", matrix_product_turns, n) for n in (96, 384)],
        *[run_row("Reduction of {:,}", reduction_turns, n) for n in (1 << 17, 1 << 23)],
        run_row("SHA-256 of {:,} x 200 bytes", sha256_turns, 4096),
        run_row("Ray tracer, {0} x {0}", ray_tracer_turns, 512),
    )


if __name__ == "__main__":
    main()
