"""Gives damaged input to one of our parsers, under caps on memory and time, and reports each kind of fault once.

python -m scripts.fuzz KIND SECONDS [--seed N] [--keep FOLDER]
"""

import argparse
import faulthandler
import importlib
import os
import re
import resource
import signal
import sys
import traceback
from collections import Counter
from pathlib import Path

TARGETS = {
    "binary": "spirv",
    "assembly": "spirv",
    "flags": "spirv",
    "llvm": "llvm",
    "bitcode": "llvm",
    "build": "build",
    "gluon": "gluon",
}
MEMORY_CAP = 4 << 30
SECONDS_CAP = 60


def describe(error):
    """Without numbers, so that faults of one kind read the same."""
    frame = traceback.extract_tb((error.__cause__ or error).__traceback__)[-1]
    message = re.sub(r"[0-9]+", "N", str(error))[:150]
    return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}: {message}"


def processor_time():
    return sum(os.times()[:4])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kind", choices=TARGETS)
    parser.add_argument("seconds", type=float, help="of processor time")
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--keep", type=Path, help="a folder for the inputs that show a fault")
    options = parser.parse_args()
    case = importlib.import_module(f"scripts.fuzz.{TARGETS[options.kind]}").cases(options.kind)
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP, MEMORY_CAP))
    # A hang prints where it is, and ends the run.
    faulthandler.enable()
    faulthandler.register(signal.SIGALRM, chain=True)
    outcomes, faults, seed = Counter(), Counter(), options.seed
    deadline = processor_time() + options.seconds
    while processor_time() < deadline:
        data, trial = case(seed)
        signal.alarm(SECONDS_CAP)
        try:
            outcomes[trial()] += 1
        except Exception as error:
            faults[fault := describe(error)] += 1
            if faults[fault] == 1:
                print(f"seed {seed}: {fault}", flush=True)
                if options.keep:
                    (options.keep / f"{seed}.{options.kind}").write_bytes(data)
        seed += 1
    print(*[f"{count} {outcome}," for outcome, count in outcomes.items()], f"{faults.total()} faults")
    return int(bool(faults))


sys.exit(main())
