"""What `spirula verify` says about the corpus, what it catches, and how our output runs on a Vulkan device.

python -m benchmarks.verify [ggml] [corpus] [mutations] [peer]

The first two run by default. `corpus` verifies -O on every module, in processor seconds. `mutations` changes one opcode
of each of 300 random shaders, and `peer` verifies what spirv-opt makes of them.
"""

import multiprocessing
import os
import statistics
import subprocess
import sys
import time
from collections import Counter

import spirula
from spirula.run.verify import verify
from tests import corpus
from tests.ggml_cases import CASES, ggml_shader
from tests.mutations import is_caught, shows_on_vulkan
from tests.random_shaders import random_shader, run_random, same_results
from tests.support import need_tool

SHADERS = 300
GGML_SCALE = 256


def spirv_opt(data):
    return subprocess.run([need_tool("spirv-opt"), "-O", "-", "-o", "-"], input=data, capture_output=True).stdout


def corpus_table():
    print(
        "| Folder | Modules | Same | Could not check | Differs | Code run | Median s | Longest s |\n|-|-|-|-|-|-|-|-|"
    )
    everything = []
    for folder in ("ggml", "glsl", "asm", "all"):
        rows = []
        for sample in corpus.samples(folder) if folder != "all" else ():
            after = spirula.optimize(sample.data, "-O")
            start = time.process_time()
            rows.append((verify(sample.data, after), time.process_time() - start))
        everything += rows
        verdicts, seconds = zip(*(rows or everything), strict=True)
        counts = Counter(verdict.outcome for verdict in verdicts)
        covered = statistics.mean(verdict.coverage for verdict in verdicts)
        print(
            f"| {folder} | {len(verdicts)} | {counts['same']} ({counts['same'] / len(verdicts):.1%}) "
            f"| {counts['unchecked']} | {counts['differs']} | {covered:.0%} "
            f"| {statistics.median(seconds):.2f} | {max(seconds):.1f} |"
        )


def mutations_table():
    results, start_worker = {}, multiprocessing.get_context("spawn").Pool
    worker = start_worker(1)
    for seed in range(SHADERS):
        try:
            shows = worker.apply_async(shows_on_vulkan, [seed]).get(timeout=10)
        except multiprocessing.TimeoutError:
            # The change made a loop endless.
            worker.terminate()
            shows, worker = True, start_worker(1)
        results[seed] = (shows, is_caught(seed))
    worker.terminate()
    counts = Counter(results.values())
    print("| One opcode changed | `verify` reports it | It does not |\n|-|-|-|")
    for shows, title in ((True, "Shows on lavapipe"), (False, "Does not show")):
        print(f"| {title} | {counts[shows, True]} | {counts[shows, False]} |")
    print("\nMissed seeds:", [seed for seed, result in results.items() if result == (True, False)])


def peer_table():
    """spirv-opt uses fast-math by default. The Vulkan device judges whether its output is correct."""
    counts = Counter()
    for seed in range(SHADERS):
        before = random_shader(seed)
        after = spirv_opt(before)
        kernels = [spirula.kernel(before), spirula.kernel(after)]
        is_correct = all(same_results(*(run_random(one, "vulkan", at) for one in kernels)) for at in range(5))
        counts[is_correct, verify(before, after, fast_math=True).outcome] += 1
    print("| spirv-opt -O | Same | Could not check | Differs |\n|-|-|-|-|")
    for is_correct, title in ((True, "Agrees on lavapipe"), (False, "Disagrees")):
        print(f"| {title} |", " | ".join(str(counts[is_correct, one]) for one in ("same", "unchecked", "differs")), "|")


def timed(kernel, call, is_first=False):
    """A GPU's own seconds. On lavapipe, the processor seconds of the call, which other programs do not disturb."""
    start = time.process_time()
    kernel(**call)
    runner = kernel.prepare("vulkan", call["constants"])[1]
    if runner.adapter.kind == "cpu":
        return time.process_time() - start
    return kernel.seconds + is_first * runner.creation_seconds


def ggml_table():
    """lavapipe compiles at the first dispatch, so creation includes one on a small input."""
    os.environ["MESA_SHADER_CACHE_DISABLE"] = "true"
    print("| Shader | Run ms: ours | spirv-opt | Ratio | Creation ms: ours | spirv-opt |\n|-|-|-|-|-|-|")
    ratios, totals = [], [0.0, 0.0]
    for name, make in CASES.items():
        data, case = ggml_shader(name), make(GGML_SCALE)
        kernels = [spirula.kernel(spirula.optimize(data, "-O")), spirula.kernel(spirv_opt(data))]
        # The device is opened once for each set of features, which neither side should pay for.
        spirula.kernel(data).prepare("vulkan", case.constants)
        creation = [timed(kernel, make(1).call(kernel, "vulkan"), is_first=True) for kernel in kernels]
        best = [float("inf")] * 2
        for turn in range(15):
            for side, kernel in enumerate(kernels):
                best[side] = min(best[side], timed(kernel, call := case.call(kernel, "vulkan")))
                if turn == 0:
                    case.check(call)
        ratios.append(best[0] / best[1])
        totals = [total + one for total, one in zip(totals, creation, strict=True)]
        print(
            f"| {name} | {1e3 * best[0]:.2f} | {1e3 * best[1]:.2f} | {ratios[-1]:.2f} "
            f"| {1e3 * creation[0]:.0f} | {1e3 * creation[1]:.0f} |"
        )
    mean = statistics.geometric_mean(ratios)
    print(f"| Geometric mean, and sums | | | {mean:.2f} | {1e3 * totals[0]:.0f} | {1e3 * totals[1]:.0f} |")


TABLES = {"ggml": ggml_table, "corpus": corpus_table, "mutations": mutations_table, "peer": peer_table}


def main():
    for name in sys.argv[1:] or ("ggml", "corpus"):
        TABLES[name]()
        print(flush=True)


if __name__ == "__main__":
    main()
