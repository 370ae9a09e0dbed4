"""`spirula opt`, with the command line of spirv-opt.

A build starts it once for each shader, so it does without argparse and imports only what a run uses.
"""

import sys

from spirula import __version__, files
from spirula.cli.streams import STANDARD, input_name, read_input, write_output
from spirula.driver.optimize import Plan, describe_flags
from spirula.errors import Error
from spirula.opt.table import TAKES_NEXT_ARGUMENT

USAGE = """usage: spirula opt [FLAGS] [IN] -o OUT
       spirula opt [FLAGS] IN... --out-dir DIR [-j N | --scheduler ADDRESS]

Optimize SPIR-V modules, given as binaries or assembly. Passes run in the order of their flags.

  IN                   a file; - or none is standard input. With --out-dir, files and folders
  -o OUT               the file to write; - is standard output
  --out-dir DIR        write each result there, under its name in its input folder
  -j N, --jobs N       run N processes (default: one for each core)
  --scheduler ADDRESS  run on the workers of a Dask scheduler
  -Oconfig=FILE        read flags from a file, where a line that starts with # is a comment;
                       they come before those of the command line
  -h, --help           print this text
  --version            print the version
"""

CONFIG = "-Oconfig="
# The options that are about files and jobs. Each has a value; every other flag is the plan's.
OWN_OPTIONS = {"-o": "-o", "--out-dir": "--out-dir", "-j": "-j", "--jobs": "-j", "--scheduler": "--scheduler"}


def main(arguments: list[str]) -> int:
    if not arguments:
        print(USAGE, file=sys.stderr)
        return 1
    flags, inputs, options = parse(arguments)
    if "-h" in flags or "--help" in flags:
        print(f"{USAGE}\n{describe_flags()}")
        return 0
    if "--version" in flags:
        # Where spirv-opt prints its own.
        print(f"spirula {__version__}", file=sys.stderr)
        return 0
    plan = Plan(flags)
    if "--out-dir" in options:
        from spirula.cli.opt_batch import run_batch

        return run_batch(plan, inputs, options)
    if len(inputs) > 1:
        raise Error(f"more than one input ({inputs[0]}, {inputs[1]}); use --out-dir DIR for several")
    if "-o" not in options:
        raise Error("no output; give -o FILE, -o - for standard output, or --out-dir DIR")
    if "--scheduler" in options:
        raise Error("--scheduler is for a batch; use it with --out-dir DIR")
    source = inputs[0] if inputs else STANDARD
    try:
        result = plan.run(read_input(source), lambda message: print(message, file=sys.stderr))
    except Error as error:
        raise error.in_file(input_name(source)) from None
    write_output(options["-o"], result)
    return 0


def parse(arguments: list[str]) -> tuple[list[str], list[str], dict[str, str]]:
    """The plan's flags, the inputs, and the values of this command's own options."""
    flags: list[str] = []
    inputs: list[str] = []
    options: dict[str, str] = {}
    configured: list[str] = []
    remaining = iter(arguments)
    for argument in remaining:
        if argument.startswith("-j") and argument[2:].isdigit():
            argument = f"-j={argument[2:]}"
        name, has_value, value = argument.partition("=")
        if not has_value and (name in OWN_OPTIONS or name in TAKES_NEXT_ARGUMENT or f"{name}=" == CONFIG):
            value = next(remaining, "")
            argument = f"{name}={value}"
            if not value:
                raise Error(f"{name} needs a value")
        if argument == "--":
            inputs += remaining
        elif argument == STANDARD or not argument.startswith("-"):
            inputs.append(argument)
        elif argument.startswith(CONFIG):
            configured += read_config(value)
        elif name not in OWN_OPTIONS:
            flags.append(argument)
        elif not value or options.setdefault(OWN_OPTIONS[name], value) != value:
            raise Error(f"{name} takes exactly one value")
    if not configured:
        return flags, inputs, options
    first_flags, first_inputs, defaults = parse(configured)
    return first_flags + flags, first_inputs + inputs, defaults | options


def read_config(path: str) -> list[str]:
    words: list[str] = []
    for number, line in enumerate(files.read_text(path).split("\n"), 1):
        if not line.lstrip().startswith("#"):
            if "-Oconfig" in line:
                raise Error("-Oconfig may not stand in a file of flags", path, number)
            words += line.split()
    return words
