"""Optimizes damaged copies of the corpus. Each must give a module or a message; a valid one, a valid module.

python scripts/fuzz_spirv.py SECONDS [--keep FOLDER] [--seed N]
"""

import argparse
import faulthandler
import random
import resource
import sys
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

import spirula
from spirula.errors import InternalError
from tests import corpus
from tests.pass_checks import FLAGS
from tests.spirv.damage import damaged


def fault_of(data, flag):
    """What went wrong, or else whether the input was "refused" or "accepted"."""
    try:
        result = spirula.optimize(data, flag)
    except InternalError as error:
        frames = traceback.extract_tb(error.__cause__.__traceback__) if error.__cause__ else []
        return f"{error.message[:150]} {frames[-1].name if frames else ''}"
    except spirula.Error:
        return "refused"
    errors = corpus.validation_errors(result) if flag in ("-O", "-Os") else ""
    return f"invalid: {errors}" if errors and not corpus.validation_errors(data) else "accepted"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=float)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
    warnings.simplefilter("ignore")
    samples = [data for sample in corpus.samples() if len(data := sample.data) < 16_000]
    outcomes, seed, deadline = Counter(), options.seed, time.monotonic() + options.seconds
    while time.monotonic() < deadline:
        seed += 1
        choose = random.Random(seed)
        data, flag = damaged(choose.choice(samples), seed), choose.choice(["-O", "-Os", choose.choice(FLAGS)])
        faulthandler.dump_traceback_later(30, exit=True)
        outcome = fault_of(data, flag)
        outcomes[outcome] += 1
        if outcome not in ("refused", "accepted") and outcomes[outcome] == 1:
            print(f"seed {seed}, {flag}: {outcome}", flush=True)
            if options.keep:
                (options.keep / f"{seed}.spv").write_bytes(data)
    fine = outcomes["refused"] + outcomes["accepted"]
    print(f"{outcomes['refused']} refused, {outcomes['accepted']} accepted, {outcomes.total() - fine} faults")
    return int(fine < outcomes.total())


if __name__ == "__main__":
    sys.exit(main())
