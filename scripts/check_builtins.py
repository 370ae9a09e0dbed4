"""Checks every OpenCL built-in against NumPy, for every type and vector width.

python -m scripts.check_builtins [--device vulkan] [--widths 1 4] [--count 2400] [FAMILY...]
"""

import argparse
import sys

from tests.building.builtin_cases import FAMILIES
from tests.building.builtin_checks import WIDTHS, failures

# Drivers take long over a kernel with more lanes of calls than this.
LANES_PER_KERNEL = 64


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", default=list(FAMILIES))
    parser.add_argument("--device", default="vulkan")
    parser.add_argument("--widths", type=int, nargs="+", default=WIDTHS)
    parser.add_argument("--count", type=int, default=2400)
    options, wrong = parser.parse_args(), 0
    for family in options.families:
        (make, types), total = FAMILIES[family], 0
        for type in types:
            for width in options.widths:
                cases = make(type, width)
                step = LANES_PER_KERNEL // width if family == "math" else len(cases) + 1
                for start in range(0, len(cases), step):
                    for line in failures(cases[start : start + step], type, width, options.device, options.count):
                        print(line)
                        wrong += 1
                total += len(cases)
        print(f"{family}: {total} overloads", flush=True)
    print(f"{wrong} wrong")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
