"""The native back end's own promises: accuracy, safety, its cache and its threads."""

import os
import random
import signal
import threading

import numpy as np
import pytest

import spirula
from spirula.run.native import runner, shapes
from spirula.run.native.shapes import Pattern, Shape
from tests.random_shaders import disagreements
from tests.run import random_accesses
from tests.run.shaders import glsl_kernel, shader
from tests.support import need_corpus, need_tool, spirula_command

# OpenCL's limits, in units in the last place.
ULPS = {"exp": 3, "exp2": 3, "log": 3, "log2": 3, "sin": 4, "cos": 4, "tan": 5, "asin": 4, "acos": 4, "atan": 5}
ULPS |= {"sinh": 4, "cosh": 4, "tanh": 5, "asinh": 4, "acosh": 4, "atanh": 5, "pow": 16, "atan2": 6}
SPECIAL = np.array([0, -0.0, 1, -1, 2, -3, 0.5, np.inf, -np.inf, np.nan, 1e-45, 3e38, 88.7, -103, np.pi], "f4")
STORE = """layout(local_size_x = 32) in; layout(binding = 0) buffer X { uint x[]; };
void main() { x[gl_GlobalInvocationID.x] += 7u; }"""


@pytest.mark.parametrize("name", ULPS)
def test_math_is_within_opencl_accuracy(name):
    generator, count = np.random.default_rng(0), 1 << 16
    is_binary = name in ("pow", "atan2")
    call = name.replace("atan2", "atan") + ("(a[i], b[i])" if is_binary else "(a[i])")
    near_zeros = np.arange(1, count + 1) * (np.pi / 2)
    parts = [generator.integers(0, 1 << 32, count, "u4").view("f4"), near_zeros, near_zeros * 997]
    parts += [generator.uniform(-limit, limit, count) for limit in (1, 4, 100, 99_000, 1e7, 9e12)]
    with np.errstate(all="ignore"):
        a = np.concatenate([*parts, SPECIAL.repeat(len(SPECIAL))]).astype("f4")
        b = np.concatenate([generator.uniform(-9, 9, len(a) - len(SPECIAL) ** 2), np.tile(SPECIAL, len(SPECIAL))])
        b = b.astype("f4")
        function = getattr(np, "power" if name == "pow" else "arc" + name[1:] if name[0] == "a" else name)
        exact = function(*[one.astype("f8") for one in (a, b)[: 1 + is_binary]])
        nearest, found = exact.astype("f4"), np.zeros_like(a)
        glsl_kernel(f"""layout(local_size_x = 64) in; layout(binding = 0) buffer A {{ float a[]; }};
            layout(binding = 1) buffer B {{ float b[]; }}; layout(binding = 2) buffer C {{ float c[]; }};
            void main() {{ uint i = gl_GlobalInvocationID.x; c[i] = {call}; }}
            """)(a, b, found, size=len(a), device="cpu")
        is_finite = np.isfinite(nearest)
        errors = np.abs(found - exact)[is_finite] / np.spacing(np.abs(nearest[is_finite]))
    assert errors.max() <= ULPS[name], a[is_finite][errors.argmax()]
    np.testing.assert_array_equal(found[~is_finite], nearest[~is_finite])


@pytest.mark.parametrize("seed", range(12))
def test_random_shaders_agree_with_the_interpreter(seed):
    assert not disagreements(5000 + seed, recipes=(), devices=("interpreter", "cpu"))


@pytest.mark.parametrize("seed", range(20))
def test_random_accesses_agree_with_the_interpreter(seed):
    assert random_accesses.agrees(seed)


@pytest.mark.parametrize("is_wide", [False, True])
@pytest.mark.parametrize("type", ["uint8_t", "uint16_t", "uint", "uvec4"])
def test_stray_accesses_touch_nothing_else(type, is_wide, monkeypatch):
    monkeypatch.setattr(runner, "WIDE_BYTES", 0 if is_wide else runner.WIDE_BYTES)
    kernel = glsl_kernel(f"""layout(local_size_x = 64) in;
        layout(binding = 0) buffer X {{ {type} x[]; }};
        layout(binding = 1) buffer Y {{ uint y[]; }};
        layout(push_constant) uniform Pushed {{ uint start; uint step; }};
        shared uint board[4];
        void main() {{
            uint i = gl_GlobalInvocationID.x, at = start + i * step, own[3] = uint[](i, i, i);
            x[start] += x[i + start]; x[at] += x[3 * i + start] + {type}(1); x[i + start] += x[at];
            x[i * 2] += x[i / 4]; own[at] = 1; board[at] = 1; barrier();
            atomicAdd(y[at], own[start] + board[at] + i / step + uint(int(start) / -int(step)) + start % step);
        }}""")
    memory = np.full(3000, 0x55, "u1")
    for start in (0, 5, 33, 1 << 20, 1 << 31, (1 << 32) - 3):
        for step in (0, 1, 9, 0x40000001, 0xFFFFFFFF):
            for length in (0, 3, 130):
                memory[1000:1130] = 0
                kernel(memory[1000 : 1000 + length], memory[2000:2010], start, step, size=128, device="cpu")
                assert 0x55 not in memory[1000:1002]
    assert np.all(np.delete(memory, np.r_[1000:1130, 2000:2010]) == 0x55)


def test_a_forged_address_cannot_write_to_a_read_only_array():
    kernel = glsl_kernel("""layout(local_size_x = 16) in; layout(buffer_reference) buffer Cell { uint value; };
        layout(binding = 0) readonly buffer X { uint x[]; };
        void main() { Cell(uint64_t(gl_LocalInvocationIndex) << 48).value = x[0] + 1u; }""")
    x = np.frombuffer(bytes(16), "u4")
    kernel(x, size=16, device="cpu")
    assert not x.any()
    with pytest.raises(spirula.Error, match="out of bounds of every buffer"):
        kernel(x, size=16, device="interpreter")


@pytest.mark.parametrize("groups", [1, 8])
def test_a_signal_stops_an_endless_kernel(groups):
    kernel = glsl_kernel("""layout(local_size_x = 64) in; layout(binding = 0) buffer X { uint x[]; };
        void main() { uint a = x[gl_LocalInvocationIndex]; while (a != 0u) a += x[a & 7u] - 1u; x[9] = a + 1u; }""")
    kernel(np.zeros(64, "u4"), groups=groups, device="cpu")
    # The timer's thread can only run because the kernel has let go of the GIL.
    threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        kernel(np.ones(64, "u4"), groups=groups, device="cpu")
    x = np.zeros(64, "u4")
    kernel(x, groups=1, device="cpu")
    assert x[9] == 1


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_calls_from_several_threads_and_after_a_fork():
    kernel, arrays = glsl_kernel(STORE), np.zeros((4, 1 << 16), "u4")

    def repeat(array):
        for _ in range(50):
            kernel(array, size=len(array), device="cpu")

    threads = [threading.Thread(target=repeat, args=[array]) for array in arrays]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert np.all(arrays == 350)
    if (child := os.fork()) == 0:
        try:
            repeat(arrays[0])
        finally:
            os._exit(int(np.any(arrays[0] != 700)))
    assert os.waitpid(child, 0)[1] == 0


def test_the_cache_is_used_and_rebuilt_when_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("SPIRULA_CACHE_DIR", str(tmp_path))
    data, x, emitted = shader(STORE), np.zeros(32, "u4"), []
    emit = runner._Compiled._emit
    monkeypatch.setattr(runner._Compiled, "_emit", lambda self: emitted.append(1) or emit(self))
    for is_damaged, expected in ((False, 1), (False, 1), (True, 2), (False, 2)):
        for entry in tmp_path.glob("native/*") if is_damaged else ():
            entry.write_bytes(entry.read_bytes()[:-40] + bytes(40 * [1]))
        spirula.kernel(data)(x, size=32, device="cpu")
        assert len(emitted) == expected
    assert np.all(x == 28)


@pytest.mark.skipif(os.uname().machine != "x86_64", reason="the processor names are x86's")
@pytest.mark.parametrize("processor", ["x86-64-v2", "x86-64-v3"])
def test_older_processors(tmp_path, processor):
    (tmp_path / "k.spv").write_bytes(
        shader(STORE.replace("7u", "uint(exp(float(x[31 - gl_LocalInvocationIndex] & 0u) + 2.0))"))
    )
    environment = {**os.environ, "SPIRULA_CPU": processor}
    result = spirula_command("run", tmp_path / "k.spv", "uint32[3]", "--size=32", "--device=cpu", env=environment)
    assert result.stdout == "uint32[3]: [7 7 7]\n", result.stderr


def test_shapes_and_patterns_hold_for_the_values_that_they_describe():
    generator, width, mask = random.Random(0), 16, 0xFFFFFFFF
    operations = {
        "add": lambda a, b: a + b,
        "sub": lambda a, b: a - b,
        "mul": lambda a, b: a * b,
        "or": lambda a, b: a | b,
        "xor": lambda a, b: a ^ b,
        "and": lambda a, b: a & b,
        "shl": lambda a, b: a << b % 32,
        "lshr": lambda a, b: a >> b % 32,
        "udiv": lambda a, b: a // (b or 1),
        "urem": lambda a, b: a % (b or 1),
    }

    def check(shape, lanes):
        for lane, value in enumerate(lanes):
            first = lanes[lane - lane % shape.block]
            assert value == first + shape.stride * (lane % shape.block) & mask and first % (1 << shape.zeros) == 0

    for _ in range(3000):
        start = generator.choice([0, 16, 48, 5, mask - 15, mask - 2, 1 << 31])
        zeros, numbers = min(shapes.trailing_zeros(start), 32), tuple(range(width))
        known = [(Shape(width, 1, zeros), Pattern(numbers, zeros), [start + lane & mask for lane in numbers])]
        for _ in range(4):
            name = generator.choice(list(operations))
            constant = generator.choice([None, None, 1, 2, 3, 4, 7, 8, 12, 16, 24, 31])
            (a, first, left), (b, second, right) = generator.choice(known), generator.choice(known)
            if constant is not None:
                zeros = shapes.trailing_zeros(constant)
                b, second, right = Shape(width, 0, zeros), Pattern((0,) * width, zeros), [constant] * width
            lanes = [operations[name](x, y) & mask for x, y in zip(left, right, strict=True)]
            pattern = first and second and shapes.pattern_of_binary(name, first, second, constant, 32)
            known.append((shapes.of_binary(name, a, b, constant, 32), pattern, lanes))
            check(known[-1][0], lanes)
            check(shapes.of_less_than(a, b), [int(x < y) for x, y in zip(left, right, strict=True)])
            if pattern:
                bases = [value - step & mask for value, step in zip(lanes, pattern.steps, strict=True)]
                check(Shape(width, 0, pattern.zeros), bases)


@pytest.mark.parametrize("bins", [1, 7, 5000])
def test_counting_into_a_buffer(bins):
    kernel = glsl_kernel("""layout(local_size_x = 64) in; layout(binding = 0) buffer X { uint x[]; };
        layout(binding = 1) buffer Counts { uint counts[]; }; layout(binding = 2) buffer Total { int total; };
        void main() { uint a = x[gl_GlobalInvocationID.x]; atomicAdd(counts[a], a); if (a > 2u) atomicAdd(total, -1); }
        """)
    x = np.random.default_rng(0).integers(0, bins + 2, 1 << 16, "u4")
    counts, total = np.ones(bins + 1, "u4"), np.zeros(1, "i4")
    for _ in range(2):
        kernel(x, counts[:-1], total, size=len(x), device="cpu")
    assert counts.tolist() == [*(1 + 2 * np.bincount(x, x)[:bins]), 1] and total[0] == -2 * np.sum(x > 2)


def test_a_count_shows_at_once_through_another_binding():
    kernel = glsl_kernel("""layout(local_size_x = 8) in; layout(binding = 0) coherent buffer X { uint x[]; };
        layout(binding = 1) coherent buffer Y { uint y[]; };
        void main() { uint i = gl_GlobalInvocationID.x; atomicAdd(x[i], 3u); y[i] *= 2u; }""")
    x = np.ones(8, "u4")
    kernel(x, x, size=8, device="cpu")
    assert np.all(x == 8)


def test_each_lane_gets_its_own_range_from_a_counter():
    kernel = glsl_kernel("""layout(local_size_x = 48) in; layout(binding = 0) buffer X { uint x[]; };
        layout(binding = 1) buffer Counter { uint next; };
        void main() { uint i = gl_GlobalInvocationID.x; if (x[i] != 0u) x[i] = atomicAdd(next, x[i]); }""")
    lengths = np.random.default_rng(0).integers(0, 4, 48 * 999, "u4")
    starts, counter = lengths.copy(), np.full(1, 5, "u4")
    kernel(starts, counter, size=len(starts), device="cpu")
    ends = np.sort((starts + lengths)[lengths > 0])
    assert [*np.sort(starts[lengths > 0]), counter[0]] == [5, *ends]


@pytest.mark.parametrize("size", [(4, 2, 1), (12, 34, 3), (100, 70, 1)])
@pytest.mark.parametrize("index", ["at.x * n + at.y", "at.y * n + at.x"])
def test_rows_and_columns_in_either_order(size, index):
    kernel = glsl_kernel(f"""layout(local_size_x = 4, local_size_y = 2) in;
        layout(binding = 0) buffer X {{ uint x[]; }};
        layout(binding = 1) buffer Y {{ uint y[]; }}; layout(push_constant) uniform Pushed {{ uint n; }};
        void main() {{
            uvec3 at = gl_GlobalInvocationID;
            y[at.z * n * n + at.x * n + at.y] += x[{index}] + 1000u * gl_LocalInvocationIndex + gl_WorkGroupID.y;
        }}""")
    x, y = np.arange(128 * 128, dtype="u4").reshape(128, 128), np.zeros((3, 128, 128), "u4")
    kernel(x, y, 128, size=size, device="cpu")
    row, column = np.ogrid[:128, :128]
    expected = (x if index.startswith("at.x") else x.T) + 1000 * (row % 4 + column % 2 * 4) + column // 2
    inside = (np.arange(3)[:, None, None] < size[2]) & (row < size[0]) & (column < size[1])
    np.testing.assert_array_equal(y, expected * inside)


@pytest.mark.parametrize(("first", "width"), [("starts[row]", 1), ("row", 8)])
def test_only_invocations_that_walk_their_own_lists_run_one_at_a_time(first, width):
    kernel = glsl_kernel(f"""layout(local_size_x = 4) in; layout(binding = 0) buffer S {{ uint starts[]; }};
        layout(binding = 1) buffer X {{ uint x[]; }}; layout(binding = 2) buffer Y {{ uint y[]; }};
        void main() {{
            uint row = gl_GlobalInvocationID.x, sum = 0, own[3] = uint[](row, 1, 2);
            for (uint at = {first}, end = starts[row + 1]; at < end; at++) sum += at * x[x[at]];
            own[sum % 3] = 7;
            atomicAdd(y[row / 2], sum + own[0]);
        }}""")
    starts, x, y = np.arange(21, dtype="u4") ** 2, np.arange(300, dtype="u4") * 7 % 350, np.zeros(10, "u4")
    kernel(starts, x, y, size=20, device="cpu")
    terms = np.pad(x, (0, 100))[np.pad(x, (0, 100))] * np.arange(400)
    sums = np.array([terms[starts[row] if width == 1 else row : starts[row + 1]].sum() for row in range(20)])
    assert y.tolist() == (sums + np.where(sums % 3, np.arange(20), 7)).reshape(10, 2).sum(1).tolist()
    assert min(kernel.prepare("cpu", {})[1]._usual.width, 8) == width


REPORTS = {
    "byte_offset_load.cl": (lambda: [np.arange(32, dtype="u4").view("u1"), np.zeros(4, "u4"), 8], 1, [5, 21, 37, 53]),
    "fill_array_by_pointer_walk.ll": (lambda: [np.zeros(1, "f4"), 3], 0, [4.5]),
    "loop_becomes_memcpy.cl": (lambda: [np.arange(8, dtype="i4"), np.zeros(4, "i4"), 2], 1, [7, 5, 3, 1]),
    "pointer_in_struct.cl": (lambda: [np.arange(1, 5, dtype="i4")], 0, [3, 6, 9, 12]),
    "table_or_buffer.cl": (lambda: [np.arange(100, 500, 100, "u4"), np.zeros(4, "u4")], 1, [2, 200, 5, 400]),
}


@pytest.mark.parametrize("device", ["interpreter", "cpu"])
@pytest.mark.parametrize("name", REPORTS)
def test_reported_kernels(name, device):
    need_tool("clang-22")
    make, output, expected = REPORTS[name]
    flags, arguments = ["-cl-std=CL2.0"] * (name == "pointer_in_struct.cl"), make()
    spirula.kernel(need_corpus("reports/llvm") / name, flags=flags)(*arguments, size=len(expected), device=device)
    assert arguments[output].tolist() == expected


@pytest.mark.parametrize("type", ["int", "uint", "uint64_t"])
def test_atomics_give_the_old_values_in_the_order_of_the_lanes(type):
    calls = [f"atomic{name}(x[{{}}], a)" for name in ("Min", "Max", "And", "Or", "Xor", "Add", "Exchange")]
    calls.append(f"atomicCompSwap(x[{{}}], a & {type}(1), a)")
    stores = [
        f"y[i * 16u + {2 * number + spread}u] = {call.format(f'{4 * number + spread}u + i % {1 + 2 * spread}u')};"
        for number, call in enumerate(calls)
        for spread in (0, 1)
    ]
    kernel = glsl_kernel(f"""layout(local_size_x = 8) in; layout(binding = 0) buffer X {{ {type} x[]; }};
        layout(binding = 1) buffer Y {{ {type} y[]; }};
        void main() {{ uint i = gl_GlobalInvocationID.x; {type} a = y[i * 16u]; {" ".join(stores)} }}""")
    dtype, results = "i8" if "64" in type else "i4", []
    for device in ("interpreter", "cpu"):
        x, y = np.arange(32, dtype=dtype) % 2, np.random.default_rng(0).integers(-9, 9, 128, dtype)
        kernel(x, y, size=8, device=device)
        results.append([*x, *y])
    assert results[0] == results[1]
