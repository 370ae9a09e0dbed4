"""Builds damaged LLVM IR of the examples. Each file must give a message, or a module that is valid for Vulkan.

python -m scripts.fuzz_build SECONDS [--seed N] [--keep FOLDER]
"""

import argparse
import faulthandler
import random
import re
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

from spirula.driver.build import from_llvm
from spirula.driver.compilers import compile_to_llvm
from spirula.errors import Error, InternalError
from tests.corpus import validation_errors
from tests.llvm.damage import damaged_text
from tests.support import ROOT


def outcome_of(data):
    try:
        problem = validation_errors(from_llvm(data, None, text=data.decode("latin-1"))[0], "vulkan1.2")
    except InternalError as error:
        problem = str(error)
    except Error:
        return "refused"
    if not problem:
        return "accepted"
    is_valid = subprocess.run(["llvm-as-22", "-disable-output"], input=data, capture_output=True).returncode == 0
    return f"{'fault' if is_valid else 'ill-formed input'}: {re.sub(r'[0-9]+', 'N', problem)[:150]}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=float, help="of processor time")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path)
    options = parser.parse_args()
    paths = [path for path in sorted((ROOT / "examples").iterdir()) if path.suffix in (".cl", ".c", ".rs")]
    samples = [compile_to_llvm(str(path), [level], False)[0] for path in paths for level in ("-O1", "-O2")]
    outcomes, seed = Counter(), options.seed
    while time.process_time() < options.seconds:
        seed += 1
        choose = random.Random(seed)
        data = damaged_text(choose.choice(samples), choose)
        faulthandler.dump_traceback_later(120, exit=True)
        outcomes[outcome := outcome_of(data)] += 1
        if outcome not in ("refused", "accepted") and outcomes[outcome] == 1:
            print(f"seed {seed}: {outcome}", flush=True)
            if options.keep:
                (options.keep / f"{seed}.ll").write_bytes(data)
    fine = outcomes["refused"] + outcomes["accepted"]
    print(f"{outcomes['refused']} refused, {outcomes['accepted']} accepted, {outcomes.total() - fine} faults")
    return int(fine < outcomes.total())


if __name__ == "__main__":
    sys.exit(main())
