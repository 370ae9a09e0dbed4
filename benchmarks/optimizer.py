"""`spirula opt` beside spirv-opt: speed, size, growth and start-up.

Usage: python -m benchmarks.optimizer [speed] [size] [growth] [start]

It needs the compiled build, the peers and ../shared/corpus. Run it on a quiet machine.
"""

import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from benchmarks.measuring import ROUNDS, SPIRULA, best, run, table
from spirula.ir import generated_opcodes as op
from spirula.spirv import flat
from spirula.spirv.assemble import assemble
from tests import corpus
from tests.pass_checks import peer_result

START_ROUNDS = 40
CALLS = """#version 450
layout(binding = 0) buffer Data {{ uint words[]; }};
uint step(uint x, uint k) {{ uint y = x * 5u + words[k]; if (y < k) return y + 3u; words[k + 1u] = y; return y ^ k; }}
void main() {{ uint x = words[0];
{calls}words[1] = x; }}
"""
# Any of these passes changes this module, unless the extension makes it opt out.
OPTING_OUT = ("--eliminate-dead-code-aggressive", "--eliminate-local-single-store")
PROBE = """OpCapability Shader OpExtension "{}" OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 1 1 1
    %void = OpTypeVoid %signature = OpTypeFunction %void %int = OpTypeInt 32 1 %one = OpConstant %int 1
    %pointer = OpTypePointer Function %int %main = OpFunction %void None %signature %entry = OpLabel
    %local = OpVariable %pointer Function OpStore %local %one %value = OpLoad %int %local OpReturn OpFunctionEnd"""


class Size(NamedTuple):
    bytes: int
    instructions: int
    calls: int
    loops: int
    aggregate_loads: int


def speed(scratch):
    paths = [sample.path for sample in corpus.samples("ggml")]
    ours, theirs = [], []
    for _ in range(ROUNDS):
        ours.append(run(SPIRULA, "opt", "-O", "-j", "1", *paths, "--out-dir", scratch / "speed").cpu)
        total = sum(run("spirv-opt", "-O", "--skip-validation", path, "-o", scratch / "out").cpu for path in paths)
        theirs.append(total - sum(run("spirv-opt", "--version").cpu for _ in paths))
    table(
        f"Speed: -O on the {len(paths)} ggml shaders, best of {ROUNDS}",
        ["", "CPU time", "Times as fast"],
        ["spirv-opt --skip-validation, less its process starts", f"{min(theirs):.2f} s", "1"],
        ["spirula opt -j 1, the whole process", f"{min(ours):.2f} s", f"{min(theirs) / min(ours):.2f}"],
    )


def size_of(data):
    module = flat.decode(data)
    aggregates = {one.result for one in module.instructions if one.op in (op.TypeStruct, op.TypeArray)}
    instructions, is_inside = 0, False
    for instruction in module.instructions:
        is_inside = instruction.op == op.Label or (is_inside and instruction.op != op.FunctionEnd)
        instructions += is_inside
    calls, loops = len(module.having(op.FunctionCall)), len(module.having(op.LoopMerge))
    loads = sum(load.type_id in aggregates for load in module.having(op.Load))
    return Size(len(data), instructions, calls, loops, loads)


def compare(folder, flag, scratch):
    """Our size and the peer's for each module, leaving out those that the peer fails on."""
    samples, results = corpus.samples(folder), scratch / f"{folder}{flag}"
    run(SPIRULA, "opt", flag, *(sample.path for sample in samples), "--out-dir", results)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        theirs = list(pool.map(lambda sample: peer_result(sample.data, [flag]), samples))
    return {
        sample: (size_of((results / sample.path.name).read_bytes()), size_of(data))
        for sample, data in zip(samples, theirs, strict=True)
        if data is not None
    }


def opted_out(samples):
    """The modules with an extension that makes spirv-opt skip passes, as found by trying each extension."""
    extensions = {one: {line.text() for line in flat.decode(one.data).having(op.Extension)} for one in samples}
    probes = {name: assemble(PROBE.format(name)) for name in set().union(*extensions.values())}
    skipping = {name for name, data in probes.items() if any(peer_result(data, [flag]) == data for flag in OPTING_OUT)}
    return [sample for sample in samples if extensions[sample] & skipping]


def totals(pairs, field):
    ours, theirs = (sum(getattr(pair[side], field) for pair in pairs) for side in (0, 1))
    return f"{ours:,} / {theirs:,}" + (f" = {ours / theirs:.3f}" if theirs else "")


def size(scratch):
    results = {(folder, flag): compare(folder, flag, scratch) for folder in corpus.FOLDERS for flag in ("-O", "-Os")}
    ggml = results["ggml", "-O"]
    apart = opted_out(list(ggml))
    usual = [pair for sample, pair in ggml.items() if sample not in apart]
    groups = {
        "Same number of loops (the measure)": [(a, b) for a, b in usual if a.loops == b.loops],
        "Fewer loops than spirv-opt": [(a, b) for a, b in usual if a.loops < b.loops],
        "More loops than spirv-opt": [(a, b) for a, b in usual if a.loops > b.loops],
        "spirv-opt skips passes": [ggml[sample] for sample in apart],
    }
    rows = [
        [
            name,
            len(pairs),
            f"{statistics.geometric_mean(a.instructions / b.instructions for a, b in pairs):.3f}" if pairs else "",
            sum(a.calls > b.calls or a.loops > b.loops for a, b in pairs),
            totals(pairs, "aggregate_loads"),
        ]
        for name, pairs in groups.items()
    ]
    header = ["Body instructions, geometric mean", "With a call or loop that it removes", "Array and struct loads"]
    table("Size: -O on ggml, ours / spirv-opt's", ["", "Files", *header], *rows)
    print(f"\nspirv-opt skips passes on: {', '.join(sample.path.stem for sample in apart)}.")
    rows = [
        [
            folder,
            len(results[folder, "-O"]),
            totals(results[folder, "-O"].values(), "instructions"),
            totals(results[folder, "-O"].values(), "bytes"),
            totals(results[folder, "-Os"].values(), "bytes"),
        ]
        for folder in corpus.FOLDERS
    ]
    table("Size: totals, ours / spirv-opt's", ["", "Files", "-O body instructions", "-O bytes", "-Os bytes"], *rows)


def growth(scratch):
    rows, times = [], {}
    for count in (1, 300, 3000):
        source, module = scratch / "calls.comp", scratch / "calls.spv"
        source.write_text(CALLS.format(calls="".join(f"x = step(x, {7 * k + 1}u);\n" for k in range(count))))
        run("glslang", "-V", source, "-o", module)
        arguments = ("-O", module, "-o", scratch / "out")
        usages = [best(SPIRULA, "opt", *arguments), run("spirv-opt", "--skip-validation", *arguments)]
        times[count] = usages[0].cpu
        cells = [f"{usage.cpu:.3f} s, {usage.megabytes:.0f} MB" for usage in usages]
        rows.append([f"{count:,}", *cells])
    table("Growth: -O on calls in a row to a helper with an early return", ["Calls", "spirula", "spirv-opt"], *rows)
    net = (times[3000] - times[1]) / (times[300] - times[1])
    print(f"\n3,000 calls take {times[3000] / times[300]:.1f} times as long as 300; {net:.1f} without start-up.")


def start(scratch):
    smallest = min(corpus.samples("ggml"), key=lambda sample: len(sample.data)).path
    arguments = ("-O", smallest, "-o", scratch / "out")
    commands = {
        "python -c pass": (sys.executable, "-c", "pass"),
        "spirula opt": (SPIRULA, "opt", *arguments),
        "spirv-opt": ("spirv-opt", *arguments),
    }
    rounds = [[run(*command).wall for command in commands.values()] for _ in range(START_ROUNDS)]
    medians = [1000 * statistics.median(column) for column in zip(*rounds, strict=True)]
    rows = [[name, f"{median:.1f} ms"] for name, median in zip(commands, medians, strict=True)]
    rows.append(["spirula opt less python", f"{medians[1] - medians[0]:.1f} ms"])
    table(f"Start-up: -O on {smallest.name}, median of {START_ROUNDS}", ["", "Wall time"], *rows)


def main():
    # Growth goes first: a child's peak memory is never reported below this process's own.
    parts = {part.__name__: part for part in (growth, start, speed, size)}
    if not set(sys.argv[1:]) <= set(parts):
        sys.exit(__doc__)
    build = "pure Python" if flat.__file__.endswith(".py") else "compiled"
    peer = subprocess.run(["spirv-opt", "--version"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    print(f"Python {sys.version.split()[0]}, {build}; {' '.join(peer.stdout.split()[:2])}; {os.cpu_count()} cores.")
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or parts:
            parts[name](Path(scratch))


if __name__ == "__main__":
    main()
