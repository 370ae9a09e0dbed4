"""`spirula dis`, with the options of spirv-dis."""

import argparse
import os
import sys

from spirula import __version__
from spirula.cli.arguments import Parser
from spirula.cli.streams import STANDARD, input_name, read_input, write_output
from spirula.driver.source import spirv_bytes
from spirula.errors import Error
from spirula.spirv.disassemble import Style, disassemble, from_hex_stream

SWITCHES = {
    "--raw-id": "numbers in place of friendly names",
    "--nested-indent": "indent blocks by how deep they lie in structured control flow",
    "--reorder-blocks": "print blocks in the order of structured control flow",
    "--offsets": "show each instruction's offset in bytes",
    "--comment": "add headings, and each id's decorations",
    "--handle-unknown-opcodes": "print what the grammar lacks as OpUnknown, in place of failing",
}


def main(arguments: list[str]) -> int:
    parser = Parser("dis", "Turn a SPIR-V binary, or a hex dump of one, into assembly.")
    parser.add_argument("input", nargs="?", default=STANDARD, help="a file, or - for standard input")
    parser.add_argument("-o", dest="output", default=STANDARD, help="a file (default: standard output)")
    parser.add_argument("--color", action=argparse.BooleanOptionalAction, help="default: on a terminal")
    parser.add_argument("--no-indent", dest="indent", action="store_false", help="do not line up opcodes")
    parser.add_argument("--no-header", dest="header", action="store_false", help="leave out the header")
    for switch, summary in SWITCHES.items():
        parser.add_argument(switch, action="store_true", help=summary)
    parser.add_argument("--version", action="version", version=f"spirula {__version__}")
    options = vars(parser.parse_args(arguments))
    source, output = options.pop("input"), options.pop("output")
    if options["color"] is None:
        options["color"] = output == STANDARD and sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    try:
        data = read_input(source)
        text = disassemble(from_hex_stream(data) or spirv_bytes(data), Style(**options))
    except Error as error:
        raise error.in_file(input_name(source)) from None
    write_output(output, text)
    return 0
