"""`spirula doc`."""

import os

from spirula import files
from spirula.cli import gluon_options
from spirula.errors import Error
from spirula.gluon.loader import standard_modules
from spirula.gluon.tools import document
from spirula.gluon.unit import Unit


def main(arguments: list[str]) -> int:
    parser = gluon_options.parser("doc", "Write a web page for each module, and an index. Nothing is run.")
    parser.add_argument("input", metavar="IN", help="a file, a folder, or `std` for the built-in library")
    parser.add_argument("output", metavar="OUT", help="the folder to write")
    options = parser.parse_args(arguments)
    machine = gluon_options.new_machine(options.no_std)
    units: list[Unit] = []
    if options.input == "std" and not os.path.exists("std"):
        units = machine.run(lambda: [machine.loader.load(name) for name in standard_modules()])
    else:
        folder = options.input if os.path.isdir(options.input) else os.path.dirname(options.input)
        machine.loader.paths.append(folder or ".")
        for path in gluon_options.sources([options.input]):
            units.append(gluon_options.compile_file(machine, path, perform=False, root=folder))
    pages = machine.run(lambda: {document.page_name(unit.name): document.module_page(unit) for unit in units})
    try:
        os.makedirs(options.output, exist_ok=True)
    except OSError as error:
        raise Error(f"cannot make this folder: {error.strerror}", options.output) from None
    for name, page in (pages | {"index.html": document.index_page(units)}).items():
        files.write_bytes(os.path.join(options.output, name), page.encode(errors="replace"))
    return 0
