"""Gluon programs in Spirula and in the real `gluon`, with the same programs in Lua 5.4 and Python beside them.

    python benchmarks/gluon.py [PROGRAM...]

Every time is a whole process's wall clock, the least of several runs. All must print the same.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

PROGRAMS = Path(__file__).parent / "gluon_programs"
NUMERIC = ("fibonacci", "mandelbrot", "nbody", "sieve")
SPIRULA = [shutil.which("spirula"), "run"]
PLAIN_PYTHON = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONUNBUFFERED": ""}
ONE_LINERS = ["1 + 2", "(import! std.io).println (show (1 + 2))"]


def measure(command, folder, runs, cache):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        # An installed package has its bytecode compiled, even where Python is told not to write any.
        environment = os.environ | {"SPIRULA_CACHE_DIR": cache, "PYTHONPYCACHEPREFIX": cache, **PLAIN_PYTHON}
        output = subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True).stdout
        times.append(time.perf_counter() - start)
    return min(times), output


def programs(names, cache):
    print("| Program | `gluon` | Spirula | Ratio | Spirula, first run | Lua 5.4 | Python |\n" + "|---" * 7 + "|")
    for name in names:
        first = measure([*SPIRULA, f"{name}.glu"], PROGRAMS, 1, cache)
        ours = measure([*SPIRULA, f"{name}.glu"], PROGRAMS, 5, cache)
        real = measure(["gluon", f"{name}.glu"], PROGRAMS, 2, cache)
        lua = measure(["lua5.4", f"{name}.lua"], PROGRAMS, 3, cache)
        python = measure([sys.executable, "-P", f"{name}.py"], PROGRAMS, 3, cache)
        results = real, ours, first, lua, python
        if len({output for _, output in results}) > 1:
            sys.exit(f"{name}: the outputs differ: {results}")
        cells = [f"{seconds:.3f} s" for seconds, _ in results]
        cells.insert(2, f"{real[0] / ours[0]:.1f}")
        print(f"| {name}{' (numeric)' * (name in NUMERIC)} | {' | '.join(cells)} |", flush=True)


def start_up(folder, cache):
    print("\n| One line | `gluon` | Spirula | Spirula, first run | `python -c pass` |\n" + "|---" * 5 + "|")
    for line in ONE_LINERS:
        Path(folder, "line.glu").write_text(line)
        first = measure([*SPIRULA, "line.glu"], folder, 1, cache)
        commands = ["gluon", "line.glu"], [*SPIRULA, "line.glu"], [sys.executable, "-c", "pass"]
        real, ours, python = (measure(command, folder, 40, cache) for command in commands)
        print(f"| `{line}` | {' | '.join(f'{one[0] * 1000:.1f} ms' for one in (real, ours, first, python))} |")


def calls():
    from spirula.gluon import VM

    source = "let add a b : Int -> Int -> Int = a + b\n{ add }"
    print("\n| Call from Python | Time |\n|---|---|")
    for label, vm in (("`add(1, 2)`", VM()), ("the same, with limits", VM(time_limit=1, memory_limit=1 << 28))):
        vm.load_script("small", source)
        best = min(timeit.repeat("add(1, 2)", globals={"add": vm.get_global("small.add")}, number=2000, repeat=5))
        print(f"| {label} | {best / 2000 * 1e6:.2f} µs |")


def main():
    names = sys.argv[1:] or sorted(path.stem for path in PROGRAMS.glob("*.glu"))
    with tempfile.TemporaryDirectory() as folder:
        # "First run" is of the program: `std` is compiled once for each installation.
        imports = {
            line for path in PROGRAMS.glob("*.glu") for line in path.read_text().split() if line.startswith("std.")
        }
        Path(folder, "warm.glu").write_text("".join(f"let _ = import! {name}\n" for name in imports) + "()")
        measure([*SPIRULA, "warm.glu"], folder, 1, folder)
        programs(names, folder)
        start_up(folder, folder)
    calls()


if __name__ == "__main__":
    main()
