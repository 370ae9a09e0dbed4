"""`spirula test`."""

from spirula.cli import gluon_options
from spirula.gluon.tools.testing import run_tests


def main(arguments: list[str]) -> int:
    parser = gluon_options.parser("test", "Run the tests that Gluon files evaluate to.")
    parser.add_argument("paths", nargs="+", metavar="PATH", help="files or folders")
    parser.add_argument("-k", "--filter", default="", metavar="TEXT", help="only tests whose names contain this")
    options = parser.parse_args(arguments)
    machine = gluon_options.new_machine(options.no_std)
    results: list[bool] = []

    def test(path: str) -> bool:
        for name, failures in run_tests(machine, gluon_options.compile_file(machine, path), options.filter):
            print(f"{'FAIL' if failures else 'ok  '} {path}: {name}")
            for failure in failures:
                print("    " + failure.replace("\n", "\n    "))
            results.append(not failures)
        return True

    status = gluon_options.for_each(options.paths, test)
    print(f"{sum(results)} passed, {results.count(False)} failed{', and some files could not run' * status}")
    return status or int(not all(results))
