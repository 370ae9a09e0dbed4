"""`spirula fmt`."""

import sys

from spirula import files
from spirula.cli import gluon_options
from spirula.cli.arguments import Parser
from spirula.gluon.errors import Source
from spirula.gluon.tools.format import format_source


def main(arguments: list[str]) -> int:
    parser = Parser("fmt", "Format Gluon files in place, or standard input to standard output.")
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files or folders")
    parser.add_argument("--check", action="store_true", help="change nothing; list what would change, and exit 1")
    options = parser.parse_args(arguments)
    machine = gluon_options.new_machine(False)

    def formatted(data: bytes, path: str) -> bytes:
        text: str = machine.run(lambda: format_source(Source(path, files.decode_text(data, path))))
        return text.encode()

    def rewrite(path: str) -> bool:
        before = files.read_bytes(path)
        after = formatted(before, path)
        if after != before and options.check:
            print(path)
            return False
        if after != before:
            files.write_bytes(path, after)
        return True

    if options.paths:
        return gluon_options.for_each(options.paths, rewrite)
    before = sys.stdin.buffer.read(files.MAX_INPUT_BYTES)
    after = formatted(before, "<stdin>")
    sys.stdout.buffer.write(b"" if options.check else after)
    return int(options.check and after != before)
