"""Runs flags over modules, with spirv-val, spirv-opt and `verify` as judges. Shared by tests and scripts."""

import random
import subprocess
import warnings
from functools import cache

import spirula
from spirula.opt.table import PASSES
from spirula.run.verify import verify
from tests.corpus import validation_errors
from tests.postconditions import BREACHES, breaches
from tests.support import need_tool

VALUES = {
    "--loop-unroll-partial": "2",
    "--loop-fission": "2",
    "--loop-fusion": "100",
    "--set-spec-const-default-value": "0:1",
    "--convert-to-sampled-image": "0:0 0:1",
    "--switch-descriptorset": "0:3",
    "--modify-maximal-reconvergence": "add",
}
# These need a value that depends on the module, or have a sweep of their own.
PARTICULAR = ("--specialize", "--struct-packing", "--legalize-pointers")
FLAGS = [
    f"{row.flag}={VALUES[row.flag]}" if row.flag in VALUES else row.flag for row in PASSES if row.flag not in PARTICULAR
]
# These are meant to change an interface, a precision, or what happens out of bounds.
CHANGING = """--freeze-spec-const --convert-relaxed-to-half --replace-invalid-opcode --graphics-robust-access
    --descriptor-scalar-replacement --descriptor-array-scalar-replacement --descriptor-composite-scalar-replacement
    --amd-ext-to-khr --set-spec-const-default-value --remove-unused-interface-variables --legalize-multidim-array
    --eliminate-dead-input-components --convert-to-sampled-image --split-combined-image-sampler --switch-descriptorset
    --resolve-binding-conflicts --modify-maximal-reconvergence --upgrade-memory-model --strip-nonsemantic
    --strip-reflect""".split()
KEEPING = [flag for flag in FLAGS if flag.partition("=")[0] not in CHANGING]


def peer_result(data, flags):
    """What spirv-opt writes; None if it fails."""
    command = [need_tool("spirv-opt"), "--skip-validation", *flags, "-", "-o", "-"]
    try:
        result = subprocess.run(command, input=data, capture_output=True, timeout=60)
    except subprocess.TimeoutExpired:
        return None
    # Its warnings come first on standard output.
    return result.stdout[result.stdout.find(data[:4]) :] if result.returncode == 0 else None


def random_sequence(seed):
    choose = random.Random(seed)
    return choose.choices(KEEPING if seed % 4 else FLAGS, k=choose.randint(2, 8))


def faults(sample, sequences, is_verifying=True):
    """A line for each sequence whose result is invalid where spirv-opt's is valid, or behaves differently."""
    data = sample.data
    # Many passes give the same bytes.
    errors = cache(lambda result: validation_errors(result, sample.environment))
    verdict = cache(lambda result: verify(data, result))
    found = []
    for flags in sequences:
        try:
            with warnings.catch_warnings(action="error"):
                result = spirula.optimize(data, *flags)
            problem = errors(result)
        except spirula.Error as error:
            result, problem = None, str(error)
        if problem:
            theirs = peer_result(data, flags)
            problem = problem if "internal fault" in problem or (theirs and not errors(theirs)) else ""
        elif is_verifying and result != data and all(flag in KEEPING for flag in flags):
            problem = str(verdict(result)) if verdict(result).outcome == "differs" else ""
        if problem:
            found.append(f"{sample} {' '.join(flags)}: {problem}")
    return found


def unmet_postconditions(sample):
    """A line for each pass whose postcondition holds of spirv-opt's result and not of ours."""
    found = []
    for flags in BREACHES:
        try:
            left = breaches(flags, spirula.optimize(sample.data, *flags.split()))
        except spirula.Error as error:
            left = error
        theirs = peer_result(sample.data, flags.split()) if left else None
        if theirs and not breaches(flags, theirs) and not validation_errors(theirs, sample.environment):
            found.append(f"{sample} {flags}: {left} left")
    return found
