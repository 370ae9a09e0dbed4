"""What the Gluon commands share: finding files, and a machine with every ability."""

from __future__ import annotations

import io
import os
import sys

from spirula import files
from spirula.errors import Error
from spirula.gluon.errors import Source
from spirula.gluon.loader import Loader, module_name, search_path
from spirula.gluon.runtime.machine import ABILITIES, Machine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from spirula.cli.arguments import Parser
    from spirula.gluon.unit import Unit


def parser(command: str, description: str) -> Parser:
    from spirula.cli.arguments import Parser

    result = Parser(command, description)
    result.add_argument("--no-std", action="store_true", help="take std from . and GLUON_PATH")
    return result


def new_machine(no_std: bool) -> Machine:
    """Gluon's text is UTF-8, whatever the locale."""
    for stream in (sys.stdin, sys.stdout):
        if isinstance(stream, io.TextIOWrapper) and stream.encoding.lower() != "utf-8":
            stream.reconfigure(encoding="utf-8", errors="surrogateescape")
    return Machine(Loader(search_path(), use_std=not no_std, run_io=True), ABILITIES)


def sources(paths: list[str]) -> list[str]:
    """The files, with each folder replaced by the .glu files below it."""
    found = []
    for path in paths:
        if not os.path.isdir(path):
            found.append(path)
            continue
        inside = [os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names]
        below = sorted(name for name in inside if name.endswith(".glu"))
        if not below:
            raise Error("there are no .glu files in this folder", path)
        found += below
    return found


def compile_file(machine: Machine, path: str, perform: bool = True, root: str = "") -> Unit:
    """Compile a program, and print its warnings."""
    source = Source(module_name(path, root), files.read_text(path), path)
    unit: Unit = machine.run(lambda: machine.loader.compile(source, perform))
    for warning in unit.warnings:
        print(f"warning: {warning}\n", file=sys.stderr)
    return unit


def for_each(paths: list[str], action: Callable[[str], bool]) -> int:
    """Go through all the files even if some fail. Returns the exit code."""
    failed = False
    for path in sources(paths):
        try:
            failed |= not action(path)
        except Error as error:
            sys.stdout.flush()
            print(f"error: {error.in_file(path)}\n", file=sys.stderr)
            failed = True
    return int(failed)
