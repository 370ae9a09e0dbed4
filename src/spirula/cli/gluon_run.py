"""`spirula run FILE.glu`. A cached program starts without loading the compiler, or even argparse."""

import sys

from spirula.cli import gluon_options
from spirula.gluon.runtime.machine import Machine


def main(arguments: list[str]) -> int:
    paths = arguments[: arguments.index("--")] if "--" in arguments else arguments
    no_std = False
    if any(argument.startswith("-") for argument in paths):
        parser = gluon_options.parser("run", "Run Gluon programs. What follows `--` is for `std.env.args`.")
        parser.add_argument("files", nargs="+", metavar="FILE.glu")
        options = parser.parse_args(paths)
        paths, no_std = options.files, options.no_std
    machine = gluon_options.new_machine(no_std)
    machine.arguments = ["spirula", *arguments]
    for path in paths:
        try:
            _run(machine, path)
        finally:
            sys.stdout.flush()
    return 0


def _run(machine: Machine, path: str) -> None:
    unit = gluon_options.compile_file(machine, path)
    value = machine.run(lambda: machine.value(unit))
    machine.loader.define(unit)
    if unit.outcome == "plain":
        print(value)
    elif unit.outcome != "silent":
        from spirula.gluon.runtime.display import display

        print(machine.run(lambda: display(value, None if unit.outcome == "evident" else unit.type)))
