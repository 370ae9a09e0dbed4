"""Runs random shaders as they are and after -O and -Os, on each device, and reports those that disagree.

python scripts/check_random_shaders.py 2000 --keep /tmp/failures
"""

import argparse
import os
import sys
import traceback
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from tests.random_shaders import disagreements, random_glsl

# Drivers keep some memory for each shader until the process ends.
SEEDS_PER_POOL = 200


def check(seed, recipes, devices):
    try:
        return disagreements(seed, recipes, devices)
    except Exception:
        return [traceback.format_exc(limit=-3)]


def outcomes(job, seeds, workers):
    """The problems of each seed, in order. A driver that crashes takes the pool with it, so that starts again."""
    done = 0
    while done < len(seeds):
        try:
            with ProcessPoolExecutor(workers) as pool:
                for problems in pool.map(job, seeds[done : done + SEEDS_PER_POOL]):
                    done += 1
                    yield problems
        except BrokenProcessPool:
            with ProcessPoolExecutor(1) as pool:
                alone = pool.submit(job, seeds[done])
            done += 1
            yield ["the process crashed"] if alone.exception() else alone.result()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("count", type=int)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--devices", default="interpreter,vulkan", help="the first is the reference")
    parser.add_argument("--recipes", default="-O,-Os", help="flags of `spirula opt`, such as --recipes='-O,--ccp -Os'")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="where to write the GLSL of each failure")
    parser.add_argument("-j", type=int, default=os.cpu_count())
    options = parser.parse_args()
    seeds = range(options.first, options.first + options.count)
    recipes = [recipe for recipe in options.recipes.split(",") if recipe]
    job, failures = partial(check, recipes=recipes, devices=options.devices.split(",")), 0
    for seed, problems in zip(seeds, outcomes(job, seeds, options.j), strict=True):
        if problems:
            failures += 1
            print(f"seed {seed}: {'; '.join(problems)}", flush=True)
            if options.keep:
                options.keep.mkdir(parents=True, exist_ok=True)
                (options.keep / f"{seed}.comp").write_text(random_glsl(seed))
    print(f"{options.count - failures} of {options.count} shaders agree")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
