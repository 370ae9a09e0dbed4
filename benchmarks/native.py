"""The native back end beside lavapipe and PoCL, with as many threads for each. PoCL needs `pip install pyopencl`.

    python -m benchmarks.native [KERNEL...]

Each time is the least of many runs, taken in turns. "Alone" is from the dispatch to its end, as each runtime
reports it; "call" is the whole call from Python, with NumPy arrays in and out. All must give the same answer.
"""

import math
import multiprocessing
import os
import statistics
import sys
import tempfile
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from functools import cache, lru_cache, partial
from pathlib import Path

import numpy as np

import spirula
from benchmarks.native_kernels import COMPUTE_BOUND, GGML, PROGRAMS
from spirula.run.native.threads import pool
from tests.ggml_cases import CASES, ggml_shader
from tests.random_shaders import compile_glsl

ROUNDS, SECONDS_PER_TURN = 5, 0.03


def take_turn(run):
    """The least seconds of the kernel alone, which `run` gives, and of the whole call."""
    best, end = (math.inf, math.inf), time.perf_counter() + SECONDS_PER_TURN
    while (start := time.perf_counter()) < end:
        best = tuple(map(min, best, (run(), time.perf_counter() - start)))
    return best


def spirula_turn(kernel, *arguments, **options):
    """Calls the kernel once, and gives the function that times it."""

    def run():
        kernel(*arguments, **options)
        return kernel.seconds

    run()
    return partial(take_turn, run)


@lru_cache(1)
def pocl_run(name, n):
    import pyopencl as cl

    program, (arrays, size) = PROGRAMS[name], PROGRAMS[name].inputs(n)
    platform = next(one for one in cl.get_platforms() if "Portable" in one.name)
    context = cl.Context(platform.get_devices())
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    kernel = cl.Kernel(cl.Program(context, program.opencl()).build(), "main_kernel")

    def run():
        buffers = [cl.Buffer(context, cl.mem_flags.USE_HOST_PTR, hostbuf=array) for array in arrays]
        event = kernel(queue, size, program.group, *buffers, np.uint32(n))
        event.wait()
        return 1e-9 * (event.profile.end - event.profile.start)

    run()
    return run, arrays[-1].copy()


def pocl_answer(name, n):
    return pocl_run(name, n)[1]


def pocl_turn(name, n):
    return take_turn(pocl_run(name, n)[0])


@cache
def pocl_process():
    """PoCL's copy of LLVM and lavapipe's cannot share a process."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


def from_opencl(program):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "kernel.cl")).write_text(program.opencl())
        return spirula.kernel(path)


def own_runs(name, n):
    """Ours and lavapipe run the GLSL. Ours runs the OpenCL C as well, beside PoCL."""
    program, turns = PROGRAMS[name], {"PoCL": lambda: pocl_process().submit(pocl_turn, name, n).result()}
    kernel = spirula.kernel(compile_glsl(program.glsl()))
    expected = pocl_process().submit(pocl_answer, name, n).result()
    for title, one, device in (
        ("ours", kernel, "cpu"),
        ("lavapipe", kernel, "vulkan:llvmpipe"),
        ("ours, OpenCL", from_opencl(program), "cpu"),
    ):
        arrays, size = program.inputs(n)
        turns[title] = spirula_turn(one, *arrays, n, size=size, group=program.group, device=device)
        # Rounding moves a few of Mandelbrot's points.
        assert np.isclose(arrays[-1], expected, rtol=1e-3, atol=1e-3 * abs(expected).max()).mean() > 0.99, title
    return turns


def ggml_runs(name, scale):
    kernel, case, runs = spirula.kernel(ggml_shader(name)), CASES[name](scale), {}
    for title, device in (("ours", "cpu"), ("lavapipe", "vulkan:llvmpipe")):
        runs[title] = spirula_turn(kernel, **(call := case.call(kernel, device)))
        case.check(call)
    return runs


def least_times(turns):
    rounds = [{title: turn() for title, turn in turns.items()} for _ in range(ROUNDS)]
    return {title: [min(one[title][kind] for one in rounds) for kind in (0, 1)] for title in turns}


def speed_table(names):
    print(
        "| Kernel | Size | Alone, µs | Call, µs | x lavapipe: alone | call | x PoCL: alone | call |\n" + "|-" * 8 + "|"
    )
    columns = [[], [], [], []]
    for name in names:
        for title, size in zip(("small", "large"), GGML.get(name) or PROGRAMS[name].sizes, strict=True):
            best = least_times(ggml_runs(name, size) if name in GGML else own_runs(name, size))
            pairs = [(ours, peer) for ours, peer in (("ours", "lavapipe"), ("ours, OpenCL", "PoCL")) if peer in best]
            ratios = [best[peer][kind] / best[ours][kind] for ours, peer in pairs for kind in (0, 1)]
            for column, ratio in zip(columns, ratios, strict=False):
                column.append(ratio)
            cells = [f"{1e6 * one:,.0f}" for one in best["ours"]] + [f"{ratio:.1f}" for ratio in ratios] + ["", ""]
            print(f"| {name} | {title} | {' | '.join(cells[:6])} |", flush=True)
    for title, summary in (("Geometric mean", statistics.geometric_mean), ("Least", min)):
        print(f"| {title} | | | | {' | '.join(f'{summary(column):.1f}' for column in columns if column)} |")


def with_threads(count, turn):
    pool().threads = count
    return turn()


def thread_table(names):
    threads = pool().threads
    print(f"\n| Kernel | Speed on {threads} threads ÷ on 1 |\n|-|-|")
    for name in names:
        program, n = PROGRAMS[name], PROGRAMS[name].sizes[1]
        arrays, size = program.inputs(n)
        turn = spirula_turn(spirula.kernel(compile_glsl(program.glsl())), *arrays, n, size=size, device="cpu")
        best = least_times({count: partial(with_threads, count, turn) for count in (1, threads)})
        print(f"| {name} | {best[1][0] / best[threads][0]:.2f} |")


def main():
    os.environ["LP_NUM_THREADS"] = os.environ["POCL_CPU_MAX_CU_COUNT"] = str(pool().threads)
    names = sys.argv[1:] or [*PROGRAMS, *GGML]
    speed_table(names)
    thread_table([name for name in COMPUTE_BOUND if name in names])
    kernel, x = spirula.kernel(compile_glsl(PROGRAMS["saxpy"].glsl())), np.zeros(16, "f4")
    seconds = min(timeit.repeat(lambda: kernel(x, x, 16, size=16, device="cpu"), number=1000, repeat=5)) / 1000
    print(f"\nA repeated call on 16 floats takes {1e6 * seconds:.1f} µs.")


if __name__ == "__main__":
    main()
