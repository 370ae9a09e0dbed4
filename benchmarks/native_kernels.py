"""The kernels of benchmarks/native.py. Each body is written once, in what GLSL and OpenCL C have in common."""

from dataclasses import dataclass

import numpy as np

GLSL = """#version 450
#define GLOBAL(axis) gl_GlobalInvocationID[axis]
#define LOCAL(axis) gl_LocalInvocationID[axis]
#define GROUP(axis) gl_WorkGroupID[axis]
#define FLOAT(x) float(x)
#define BARRIER barrier()
#define atomic_add(place, value) atomicAdd(place, value)
#define AT(place) place
#define rsqrt inversesqrt
#define float4 vec4
"""
OPENCL = """#define GLOBAL(axis) (uint)get_global_id(axis)
#define LOCAL(axis) (uint)get_local_id(axis)
#define GROUP(axis) (uint)get_group_id(axis)
#define FLOAT(x) (float)(x)
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define AT(place) &place
"""


@dataclass
class Program:
    """`inputs` takes one of `sizes`, and gives the arrays, the output last, and the number of invocations."""

    buffers: str
    group: tuple
    body: str
    sizes: tuple
    inputs: object
    shared: str = ""

    def glsl(self):
        sizes = ", ".join(f"local_size_{axis} = {size}" for axis, size in zip("xy", self.group, strict=False))
        lines = [GLSL, f"layout({sizes}) in;", "layout(push_constant) uniform Pushed { uint n; };"]
        for index, buffer in enumerate(self.buffers.split(", ")):
            lines.append(f"layout(binding = {index}) buffer Buffer{index} {{ {buffer}[]; }};")
        return "\n".join([*lines, f"shared {self.shared};" * bool(self.shared), f"void main() {{ {self.body} }}"])

    def opencl(self):
        buffers = ", ".join("global " + buffer.replace(" ", " *") for buffer in self.buffers.split(", "))
        shared = f"local {self.shared};" * bool(self.shared)
        return f"{OPENCL}\nkernel void main_kernel({buffers}, uint n) {{ {shared} {self.body} }}"


def floats(*shape):
    return np.random.default_rng(shape).uniform(-1, 1, shape).astype("f4")


def words(count, limit=1 << 32):
    return np.random.default_rng(count).integers(0, limit, count, "u4")


def sparse_matrix(rows):
    """Compressed rows of 0 to 31 entries each."""
    starts = np.cumsum([0, *words(rows, 32)]).astype("u4")
    return [starts, words(starts[-1], rows), floats(starts[-1])]


PROGRAMS = {
    "saxpy": Program(
        "float x, float y",
        (256,),
        "uint i = GLOBAL(0); if (i < n) y[i] += 2.5f * x[i];",
        (1 << 14, 1 << 23),
        lambda n: ([floats(n), floats(n)], (n,)),
    ),
    "stencil": Program(
        "float x, float y",
        (16, 16),
        """uint column = GLOBAL(0), row = GLOBAL(1), i = row * n + column;
        if (column == 0u || row == 0u || column == n - 1u || row == n - 1u) return;
        y[i] = 0.2f * (x[i] + x[i - 1u] + x[i + 1u] + x[i - n] + x[i + n]);""",
        (128, 2048),
        lambda n: ([floats(n, n), floats(n, n)], (n, n)),
    ),
    "transpose": Program(
        "float x, float y",
        (16, 16),
        """uint column = LOCAL(0), row = LOCAL(1);
        tile[row][column] = x[GLOBAL(1) * n + GLOBAL(0)];
        BARRIER;
        y[(GROUP(0) * 16u + row) * n + GROUP(1) * 16u + column] = tile[column][row];""",
        (128, 2048),
        lambda n: ([floats(n, n), floats(n, n)], (n, n)),
        "float tile[16][17]",
    ),
    "sparse matrix product": Program(
        "uint starts, uint columns, float values, float x, float y",
        (64,),
        """uint row = GLOBAL(0);
        float sum = 0.0f;
        for (uint at = starts[row]; at < starts[row + 1u]; at++) sum += values[at] * x[columns[at]];
        y[row] = sum;""",
        (1 << 10, 1 << 17),
        lambda n: (sparse_matrix(n) + [floats(n), floats(n)], (n,)),
    ),
    "reduction": Program(
        "float x, float sums",
        (256,),
        """uint i = LOCAL(0);
        part[i] = x[GLOBAL(0)];
        for (uint gap = 128u; gap > 0u; gap >>= 1) { BARRIER; if (i < gap) part[i] += part[i + gap]; }
        if (i == 0u) sums[GROUP(0)] = part[0];""",
        (1 << 14, 1 << 22),
        lambda n: ([floats(n), floats(n // 256)], (n,)),
        "float part[256]",
    ),
    "scan": Program(
        "uint x, uint y",
        (256,),
        """uint i = LOCAL(0);
        part[i] = x[GLOBAL(0)];
        for (uint gap = 1u; gap < 256u; gap *= 2u) {
            BARRIER; uint other = i >= gap ? part[i - gap] : 0u;
            BARRIER; part[i] += other;
        }
        y[GLOBAL(0)] = part[i];""",
        (1 << 14, 1 << 22),
        lambda n: ([words(n), words(n)], (n,)),
        "uint part[256]",
    ),
    "histogram": Program(
        "uint x, uint bins",
        (256,),
        """uint i = LOCAL(0);
        counts[i] = 0u;
        BARRIER;
        for (uint k = 0u; k < 16u; k++) atomic_add(AT(counts[x[(GROUP(0) * 16u + k) * 256u + i] & 255u]), 1u);
        BARRIER;
        atomic_add(AT(bins[i]), counts[i]);""",
        (1 << 14, 1 << 22),
        lambda n: ([words(n), words(256, 1)], (n // 16,)),
        "uint counts[256]",
    ),
    "tiled matrix product": Program(
        "float a, float b, float c",
        (16, 16),
        """uint x = LOCAL(0), y = LOCAL(1); float sum = 0.0f;
        for (uint start = 0u; start < n; start += 16u) {
            left[y][x] = a[GLOBAL(1) * n + start + x];
            right[y][x] = b[(start + y) * n + GLOBAL(0)];
            BARRIER;
            for (uint k = 0u; k < 16u; k++) sum += left[y][k] * right[k][x];
            BARRIER;
        }
        c[GLOBAL(1) * n + GLOBAL(0)] = sum;""",
        (64, 512),
        lambda n: ([floats(n, n), floats(n, n, 1), floats(n, n)], (n, n)),
        "float left[16][16], right[16][16]",
    ),
    "Mandelbrot": Program(
        "float trips",
        (8, 8),
        """float cx = FLOAT(GLOBAL(0)) / FLOAT(n) * 3.0f - 2.0f, cy = FLOAT(GLOBAL(1)) / FLOAT(n) * 3.0f - 1.5f;
        float x = 0.0f, y = 0.0f; uint i = 0u;
        for (; i < 256u && x * x + y * y < 4.0f; i++) {
            float next = x * x - y * y + cx; y = 2.0f * x * y + cy; x = next;
        }
        trips[GLOBAL(1) * n + GLOBAL(0)] = FLOAT(i);""",
        (64, 1024),
        lambda n: ([floats(n, n)], (n, n)),
    ),
    "n-body": Program(
        "float4 bodies, float4 forces",
        (64,),
        """float4 own = bodies[GLOBAL(0)], force = own * 0.0f;
        for (uint j = 0u; j < n; j++) {
            float4 gap = bodies[j] - own;
            float near = rsqrt(gap.x * gap.x + gap.y * gap.y + gap.z * gap.z + 0.01f);
            force += gap * (bodies[j].w * near * near * near);
        }
        forces[GLOBAL(0)] = force;""",
        (256, 4096),
        lambda n: ([floats(n, 4), floats(n, 4)], (n,)),
    ),
    "exp and sin": Program(
        "float x, float y",
        (256,),
        "float a = x[GLOBAL(0)]; y[GLOBAL(0)] = exp(-a * a) * sin(10.0f * a);",
        (1 << 14, 1 << 22),
        lambda n: ([floats(n), floats(n)], (n,)),
    ),
    "hashing": Program(
        "uint x, uint y",
        (256,),
        """uint h = x[GLOBAL(0)];
        for (uint turn = 0u; turn < 32u; turn++) { h = (h ^ h >> 16) * 0x7feb352du; h = (h << 13 | h >> 19) + turn; }
        y[GLOBAL(0)] = h;""",
        (1 << 12, 1 << 21),
        lambda n: ([words(n), words(n)], (n,)),
    ),
}
COMPUTE_BOUND = ("tiled matrix product", "Mandelbrot", "n-body", "hashing")
# With the scales of tests/ggml_cases.py.
GGML = {"mul_mat_vec_q6_k_f32_f32": (4, 256), "matmul_f32_f32_fp32": (2, 32), "dequant_q4_0": (4, 1024)}
