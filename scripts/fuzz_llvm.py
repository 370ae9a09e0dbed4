"""Reads damaged LLVM IR. Each file must give a module that can be printed and analysed, or a message.

python scripts/fuzz_llvm.py SECONDS [--bitcode] [--keep FOLDER] [--seed N] [FILE...]
"""

import argparse
import faulthandler
import random
import resource
import signal
import sys
import time
import traceback
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from tests.llvm.damage import compiled, damaged_bitcode, damaged_text, is_accepted
from tests.llvm.oracle import SOURCES


def outcome_of(data):
    try:
        return "accepted" if is_accepted(data) else "refused"
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"


def own_samples(is_bitcode):
    built = [compiled(version, "-c" if is_bitcode else "-S", flag) for version in (14, 22) for flag in ("-g0", "-g")]
    return built if is_bitcode else built + [path.read_bytes() for path in sorted(SOURCES.glob("*.ll"))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=float, help="of processor time")
    parser.add_argument("files", nargs="*", type=Path, help="more inputs to damage")
    parser.add_argument("--bitcode", action="store_true")
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_intermixed_args()
    samples = own_samples(options.bitcode) + [path.read_bytes() for path in options.files]
    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
    faulthandler.register(signal.SIGALRM, chain=True)
    outcomes, seed = Counter(), options.seed
    while time.process_time() + resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime < options.seconds:
        seed += 1
        choose = random.Random(seed)
        data = (damaged_bitcode if options.bitcode else damaged_text)(choose.choice(samples), choose)
        signal.alarm(120)
        outcome = outcome_of(data)
        outcomes[outcome] += 1
        if outcome not in ("refused", "accepted") and outcomes[outcome] == 1:
            print(f"seed {seed}: {outcome}", flush=True)
            if options.keep:
                (options.keep / f"{seed}.{'bc' if options.bitcode else 'll'}").write_bytes(data)
    fine = outcomes["refused"] + outcomes["accepted"]
    print(f"{outcomes['refused']} refused, {outcomes['accepted']} accepted, {outcomes.total() - fine} faults")
    return int(fine < outcomes.total())


if __name__ == "__main__":
    sys.exit(main())
