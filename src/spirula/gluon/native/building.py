"""A function of a Gluon file as SPIR-V, for `spirula build`."""

import os
import sys
from collections.abc import Callable

from spirula.errors import Error
from spirula.gluon.check import types
from spirula.gluon.loader import search_path
from spirula.gluon.vm import VM


def build_shader(path: str, entry: str | None, report: Callable[[str], None] | None) -> bytes:
    """`entry` is a field of the file's value. With none, the value itself is the function."""
    vm = VM(import_paths=[os.path.dirname(path) or ".", *search_path()], stdout=sys.stderr)
    vm.load_file(path, "main")
    unit = vm.loader.load("main")
    for warning in unit.warnings:
        if report:
            report(f"warning: {warning}")
    row = types.structure(unit.type)
    if isinstance(row, types.Row):
        names = [name for name, field in row.fields.items() if isinstance(types.structure(field), types.Function)]
        if entry is None and len(names) == 1:
            entry = names[0]
        if entry is None or entry.partition(".")[0] not in row.fields:
            problem = "name the function to compile with --entry" if entry is None else f"`{entry}` is not exported"
            raise Error(f"{problem}; the file exports {', '.join(names) or 'no function'}")
    elif entry is not None:
        raise Error(f"`{entry}` is not exported: the file's value is not a record, such as `{{ {entry} }}`")
    return vm.kernel(f"main.{entry}" if entry else "main").spirv
