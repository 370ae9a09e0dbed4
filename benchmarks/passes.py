"""Each flag alone on the ggml shaders, and shader permutations, beside spirv-opt.

Usage: python -m benchmarks.passes [FLAG... | permutations]
"""

import itertools
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import spirula
from benchmarks.measuring import ROUNDS, SPIRULA, run, table
from tests import corpus
from tests.pass_checks import FLAGS

PERMUTATIONS = 100
# spirv-opt has no flag for these.
OUR_OWN = ("--null", "--propagate-line-info", "--eliminate-redundant-line-info")


def cpu_time(commands):
    """Failures count too: a few passes refuse some of the shaders, in both tools."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    for command in commands:
        subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def each_flag(flags, scratch):
    paths = [sample.path for sample in corpus.samples("ggml")]
    starts = cpu_time(["spirv-opt", "--version"] for _ in paths)
    times = {}
    for flag in flags:
        ours = cpu_time([[SPIRULA, "opt", flag, "-j", "1", *paths, "--out-dir", scratch]])
        theirs = cpu_time(["spirv-opt", flag, path, "-o", scratch / "out"] for path in paths)
        times[flag] = (ours, theirs)
    unchecked = cpu_time(["spirv-opt", "--skip-validation", path, "-o", scratch / "out"] for path in paths)
    rows = [
        [f"`{flag}`", f"{ours:.2f} s", f"{theirs:.2f} s", f"{theirs / ours:.1f}", f"{(theirs - starts) / ours:.1f}"]
        for flag, (ours, theirs) in sorted(times.items(), key=lambda item: item[1][1] / item[1][0])
    ]
    header = ["Flag", "spirula, one batch", "spirv-opt", "Times as fast", "The same, less spirv-opt's starts"]
    table(f"Each flag alone on the {len(paths)} ggml shaders, CPU time, the smallest lead first", header, *rows)
    print(f"\nBoth check their input. With no pass and `--skip-validation`, spirv-opt takes {unchecked:.2f} s.")


def our_permutations(path, choices):
    start = time.process_time()
    shader = spirula.Specializer(path)
    results = {shader.specialize(values) for values in choices}
    assert len(results) == PERMUTATIONS
    return time.process_time() - start


def their_permutations(path, choices, scratch):
    seconds = 0
    for values in choices:
        defaults = " ".join(f"{key}:{value}" for key, value in values.items())
        flags = (f"--set-spec-const-default-value={defaults}", "--freeze-spec-const", "--fold-spec-const-op-composite")
        seconds += run("spirv-opt", *flags, "-O", path, "-o", scratch / "out").cpu
    return seconds


def permutations(scratch):
    path = max((sample.path for sample in corpus.samples("ggml")), key=lambda path: path.stat().st_size)
    # spirv-opt can only freeze every constant, so each permutation gives them all.
    fixed = {0: 128, 5: 0, 6: 8, 7: 1, 8: 32, 9: 0, 10: 0, 11: 0, 12: 0, 13: 0, 14: 2, 15: 2}
    heads = range(32, 192, 32)
    # The rows and columns of a tile, and the sizes of the two heads.
    choices = [fixed | dict(enumerate(sizes, 1)) for sizes in itertools.product((4, 8), (32, 64), heads, heads)]
    rounds = [(our_permutations(path, choices), their_permutations(path, choices, scratch)) for _ in range(ROUNDS)]
    ours, theirs = map(min, zip(*rounds, strict=True))
    table(
        f"{PERMUTATIONS} specializations of {path.name}, best of {ROUNDS}",
        ["", "CPU time", "Times as fast"],
        ["spirv-opt: set the defaults, freeze, fold, -O", f"{theirs:.2f} s", "1"],
        ["spirula.Specializer", f"{ours:.2f} s", f"{theirs / ours:.1f}"],
    )


def main():
    chosen = sys.argv[1:] or [*(flag for flag in FLAGS if flag not in OUR_OWN), "permutations"]
    with tempfile.TemporaryDirectory() as scratch:
        if chosen != ["permutations"]:
            each_flag([flag for flag in chosen if flag != "permutations"], Path(scratch))
        if "permutations" in chosen:
            permutations(Path(scratch))


if __name__ == "__main__":
    main()
