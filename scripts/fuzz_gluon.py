"""Checks, runs and formats damaged copies of our Gluon programs. Each must give a result or a message.

python scripts/fuzz_gluon.py SECONDS [--keep FOLDER] [--seed N]
"""

import argparse
import faulthandler
import sys
import time
import traceback
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

from tests.gluon import cases, damage  # noqa: E402


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=float, help="of processor time")
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    library = [path.read_text(encoding="utf-8") for path in sorted((ROOT / "src/spirula/gluon/std").rglob("*.glu"))]
    programs = [*cases.programs().values(), *[text for text in library if "prim" not in text]]
    verdicts, faults, seed = Counter(), Counter(), options.seed
    while time.process_time() < options.seconds:
        seed += 1
        text = damage.damaged(programs, seed)
        faulthandler.dump_traceback_later(60, exit=True)
        try:
            verdicts[damage.check(text)] += 1
        except Exception as error:
            last = traceback.extract_tb(error.__traceback__)[-1]
            fault = f"{type(error).__name__} in {last.name}, line {last.lineno}"
            faults[fault] += 1
            if faults[fault] <= 3:
                print(f"seed {seed}: {fault}: {str(error)[:150]}", flush=True)
                if options.keep:
                    (options.keep / f"{seed}.glu").write_text(text, encoding="utf-8", newline="")
    print(*[f"{count} {verdict}," for verdict, count in verdicts.items()], f"{faults.total()} faults")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
