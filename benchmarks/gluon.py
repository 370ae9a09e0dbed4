"""Gluon programs in Spirula and in the real `gluon`, with the same programs in Lua 5.4 and Python beside them.

    python -m benchmarks.gluon [PROGRAM...]

`gluon` is the release build that `cargo install gluon_repl` makes. Every time is a whole process's wall clock, the
least of several runs, and all the versions of a program must print the same. Spirula's first run of a program has
`std` in the cache but not the program, so it compiles that to bytecode and, if it is numeric, to machine code.
Run it where Spirula is installed, not editable: an editable copy looks at each of its files at every start.
"""

import os
import subprocess
import sys
import tempfile
import time
import timeit
from pathlib import Path

from benchmarks.measuring import SPIRULA, table

PROGRAMS = Path(__file__).parent / "gluon_programs"
NUMERIC = ("fibonacci", "mandelbrot", "nbody", "sieve")
ONE_LINERS = ["1 + 2", "(import! std.io).println (show (1 + 2))"]
SMALL_FUNCTIONS = r"""
let add a b : Int -> Int -> Int = a + b
let greet name : String -> String = "Hello, " ++ name
let area box : { width : Float, height : Float } -> Float = box.width * box.height
let factorial n : Int -> Int = if n < 2 then 1 else n * factorial (n - 1)
let { Result } = import! std.result
let divide a b : Int -> Int -> Result String Int = if b == 0 then Err "zero" else Ok (a / b)
let swap pair : (Int, Int) -> (Int, Int) = (pair._1, pair._0)
{ add, greet, area, factorial, divide, swap }
"""
CALLS = [
    "add(1, 2)",
    "greet('you')",
    "area({'width': 1.0, 'height': 2.0})",
    "swap((1, 2))",
    "divide(6, 3)",
    "factorial(3)",
]


def measure(command, folder, runs, cache):
    """The least time, and the output."""
    # An installed package has its bytecode compiled, even where Python is told not to write any.
    settings = {"SPIRULA_CACHE_DIR": cache, "PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
    environment = os.environ | settings | {"PYTHONUNBUFFERED": ""}
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        output = subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True).stdout
        times.append(time.perf_counter() - start)
    return min(times), output


def warm_up(folder):
    """Fill the cache with what an installation compiles only once: Spirula's own modules, and `std`."""
    words = {word for path in PROGRAMS.glob("*.glu") for word in path.read_text().split()}
    imports = "".join(f"let _ = import! {word}\n" for word in words if word.startswith("std."))
    loop = "let count n : Int -> Int = if n == 0 then 0 else count (n - 1)\ncount 1000000"
    Path(folder, "warm.glu").write_text(imports + loop)
    measure([SPIRULA, "run", "warm.glu"], folder, 1, folder)


def program_row(name, cache):
    first = measure([SPIRULA, "run", f"{name}.glu"], PROGRAMS, 1, cache)
    ours = measure([SPIRULA, "run", f"{name}.glu"], PROGRAMS, 5, cache)
    real = measure(["gluon", f"{name}.glu"], PROGRAMS, 2, cache)
    lua = measure(["lua5.4", f"{name}.lua"], PROGRAMS, 3, cache)
    python = measure([sys.executable, "-P", f"{name}.py"], PROGRAMS, 3, cache)
    results = real, ours, first, lua, python
    if len({output for _, output in results}) > 1:
        sys.exit(f"{name}: the outputs differ: {results}")
    times = [f"{seconds:.3f} s" for seconds, _ in results]
    return name + " (numeric)" * (name in NUMERIC), *times[:2], f"{real[0] / ours[0]:.1f}", *times[2:]


def start_up_row(line, folder):
    """The three take turns, so that a change in the machine's load falls on all."""
    Path(folder, "line.glu").write_text(line)
    commands = ["gluon", "line.glu"], [SPIRULA, "run", "line.glu"], [sys.executable, "-c", "pass"]
    first = measure(commands[1], folder, 1, folder)[0]
    rounds = [[measure(command, folder, 1, folder)[0] for command in commands] for _ in range(40)]
    real, ours, python = map(min, zip(*rounds, strict=True))
    return f"`{line}`", *[f"{seconds * 1000:.1f} ms" for seconds in (real, ours, first, python)]


def call_row(call):
    from spirula.gluon import VM

    name, cells = call.partition("(")[0], []
    for vm in (VM(), VM(time_limit=10, memory_limit=1 << 28)):
        vm.load_script("small", SMALL_FUNCTIONS)
        best = min(timeit.repeat(call, globals={name: vm.get_global(f"small.{name}")}, number=1000, repeat=20))
        cells.append(f"{best * 1000:.2f} µs")
    return f"`{call}`", *cells


def main():
    names = sys.argv[1:] or sorted(path.stem for path in PROGRAMS.glob("*.glu"))
    with tempfile.TemporaryDirectory() as folder:
        warm_up(folder)
        header = "Program", "`gluon`", "Spirula", "Ratio", "Spirula, first run", "Lua 5.4", "Python"
        table("Gluon programs", header, *[program_row(name, folder) for name in names])
        header = "Program", "`gluon`", "Spirula", "Spirula, first run", "`python -c pass`"
        table("One line with the prelude", header, *[start_up_row(line, folder) for line in ONE_LINERS])
    table("A call from Python", ("Call", "No limits", "Time and memory limits"), *map(call_row, CALLS))


if __name__ == "__main__":
    main()
