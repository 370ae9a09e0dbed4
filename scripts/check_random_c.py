"""Runs random C programs on the host and, compiled at each level, on a device, and reports those that disagree.

python -m scripts.check_random_c 500 [--first SEED] [--devices vulkan,interpreter] [--levels=-O0,-O2]
"""

import argparse
import sys

import spirula
from tests.building.random_c import Writer, disagreements


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("count", type=int, help="0 prints the first program")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--devices", default="vulkan")
    parser.add_argument("--levels", default="-O0,-O2")
    options, failures = parser.parse_args(), 0
    if not options.count:
        print(Writer(options.first).program())
        return 0
    for seed in range(options.first, options.first + options.count):
        try:
            problems = disagreements(seed, options.levels.split(","), options.devices.split(","))
        except spirula.Error as error:
            problems = [str(error)]
        if problems:
            failures += 1
            print(f"seed {seed}: {'; '.join(problems)}", flush=True)
    print(f"{options.count - failures} of {options.count} programs agree")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
