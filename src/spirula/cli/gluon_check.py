"""`spirula check`."""

from spirula.cli import gluon_options


def main(arguments: list[str]) -> int:
    parser = gluon_options.parser("check", "Type-check Gluon files and what they import, running nothing.")
    parser.add_argument("paths", nargs="+", metavar="PATH", help="files or folders")
    parser.add_argument("--types", action="store_true", help="print each file's type")
    options = parser.parse_args(arguments)
    machine = gluon_options.new_machine(options.no_std)

    def check(path: str) -> bool:
        unit = gluon_options.compile_file(machine, path, perform=False)
        if options.types:
            print(f"{path} : {machine.run(lambda: str(unit.type))}")
        return True

    return gluon_options.for_each(options.paths, check)
