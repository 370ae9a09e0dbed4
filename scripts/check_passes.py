"""Runs each flag alone, or random sequences of flags, over the corpus, and reports invalid or differing results.

python scripts/check_passes.py [--sequences 500 | --postconditions] [--every 10] [--no-verify]
    [--folder ggml] [-- FLAG...]
"""

import argparse
import random
import sys
import traceback
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from tests import corpus
from tests.pass_checks import FLAGS, faults, random_sequence, unmet_postconditions
from tests.postconditions import BREACHES


def check(job):
    try:
        return faults(*job) if job[1] else unmet_postconditions(job[0])
    except Exception:
        return [f"{job[0]}: {traceback.format_exc(limit=-4)}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flags", nargs="*", default=FLAGS)
    parser.add_argument("--sequences", type=int, default=0)
    parser.add_argument("--postconditions", action="store_true")
    parser.add_argument("--every", type=int, default=1)
    parser.add_argument("--folder", action="append", default=[])
    parser.add_argument("--no-verify", action="store_true")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    samples = corpus.samples(*options.folder, every=options.every)
    jobs = [(sample, [[flag] for flag in options.flags], not options.no_verify) for sample in samples]
    if options.sequences:
        seeds = range(options.sequences)
        jobs = [(random.Random(seed).choice(samples), [random_sequence(seed)], not options.no_verify) for seed in seeds]
    if options.postconditions:
        jobs = [(sample, []) for sample in samples]
    count = 0
    with ProcessPoolExecutor(options.jobs) as pool:
        for found in pool.map(check, jobs):
            count += len(found)
            print(*(f"{line}\n" for line in found), sep="", end="", flush=True)
    print(f"{count} faults in {sum(len(job[1] or BREACHES) for job in jobs)} runs")
    return int(count > 0)


if __name__ == "__main__":
    sys.exit(main())
