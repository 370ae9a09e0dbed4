"""Gives damaged input to the optimizer. Each must give a module or a message; a valid one, a valid module.

python scripts/fuzz_spirv.py SECONDS [--kind binary|assembly|flags] [--keep FOLDER] [--seed N]
"""

import argparse
import faulthandler
import random
import resource
import sys
import time
import traceback
from collections import Counter
from functools import cache
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import spirula
from spirula.cli.opt import parse
from spirula.driver.flags import SWITCHES
from spirula.driver.optimize import Plan
from spirula.driver.source import spirv_bytes
from spirula.errors import InternalError
from spirula.spirv.disassemble import Style, disassemble
from tests import corpus
from tests.pass_checks import FLAGS
from tests.spirv.damage import damaged, damaged_words

STYLE = Style(comment=True, nested_indent=True, reorder_blocks=True, handle_unknown_opcodes=True)
WITH_VALUES = """--specialize=0=1,1=2.5 --struct-packing=UBO:std140 --target-env=vulkan1.3 --max-id-bound=4194303
    --loop-peeling-threshold=10 --scalar-replacement=4 --reduce-load-size=0.5 -j2 -o --""".split()
ARGUMENTS = [*FLAGS, *(name for name in SWITCHES if name != "--verify"), *WITH_VALUES * 4]


@cache
def words_of(data):
    return [word for word in disassemble(data).replace("\n", "\n ").split(" ") if word]


def case(kind, data, seed):
    choose = random.Random(seed)
    flags = [choose.choice(["-O", "-Os", choose.choice(FLAGS)])]
    if kind == "flags":
        flags = choose.choices(ARGUMENTS, k=choose.randint(1, 4))
        return data, damaged_words(flags, seed) if seed % 3 else flags
    return damaged(data, seed) if kind == "binary" else " ".join(damaged_words(words_of(data), seed)).encode(), flags


def fault_of(kind, data, flags):
    """What went wrong, or else whether the input was "refused" or "accepted"."""
    try:
        if kind == "binary":
            disassemble(data, STYLE)
    except spirula.Error:
        pass
    try:
        result = Plan(parse(flags)[0]).run(data, lambda message: None)
    except InternalError as error:
        frames = traceback.extract_tb(error.__cause__.__traceback__) if error.__cause__ else []
        return f"{error.message[:150]} {frames[-1].name if frames else ''}"
    except spirula.Error:
        return "refused"
    errors = corpus.validation_errors(result) if flags in (["-O"], ["-Os"]) else ""
    is_fault = errors and not corpus.validation_errors(spirv_bytes(data))
    return f"invalid: {errors}" if is_fault else "accepted"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=float)
    parser.add_argument("--kind", choices=["binary", "assembly", "flags"], default="binary")
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
    samples = [data for sample in corpus.samples() if len(data := sample.data) < 16_000]
    outcomes, seed, deadline = Counter(), options.seed, time.monotonic() + options.seconds
    while time.monotonic() < deadline:
        seed += 1
        data, flags = case(options.kind, random.Random(-seed - 1).choice(samples), seed)
        faulthandler.dump_traceback_later(30, exit=True)
        try:
            outcome = fault_of(options.kind, data, flags)
        except Exception:
            outcome = traceback.format_exc(limit=-1)
        outcomes[outcome] += 1
        if outcome not in ("refused", "accepted") and outcomes[outcome] == 1:
            print(f"seed {seed}, {str(flags)[:200]}: {outcome}", flush=True)
            if options.keep:
                (options.keep / f"{seed}.spv").write_bytes(data)
    fine = outcomes["refused"] + outcomes["accepted"]
    print(f"{outcomes['refused']} refused, {outcomes['accepted']} accepted, {outcomes.total() - fine} faults")
    return int(fine < outcomes.total())


if __name__ == "__main__":
    sys.exit(main())
