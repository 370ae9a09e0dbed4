"""`spirula show`: a module's IR as text."""

import sys

from spirula.cli.arguments import Parser
from spirula.cli.streams import STANDARD, input_name, read_input, write_output
from spirula.driver.source import spirv_bytes
from spirula.errors import Error
from spirula.ir.check import check_module
from spirula.ir.printer import print_module
from spirula.spirv.lower import lower


def main(arguments: list[str]) -> int:
    parser = Parser("show", "Print a module's IR. Any other flag is one of `spirula opt`, and is applied first.")
    parser.add_argument("input", help="a SPIR-V binary or assembly, or - for standard input")
    parser.add_argument("-o", dest="output", default=STANDARD, help="a file (default: standard output)")
    options, flags = parser.parse_known_args(arguments)
    try:
        data = spirv_bytes(read_input(options.input))
        if flags:
            from spirula.driver.optimize import Plan

            data = Plan(flags).run(data, lambda message: print(message, file=sys.stderr))
        module = lower(data)
        check_module(module, relaxed=True)
    except Error as error:
        raise error.in_file(input_name(options.input)) from None
    write_output(options.output, print_module(module))
    return 0
