"""`spirula show`: a module's IR as text, or as a page with a column for each step."""

import sys

from spirula.cli.arguments import Parser
from spirula.cli.streams import STANDARD, input_name, read_input, write_output
from spirula.driver.modules import load
from spirula.driver.optimize import Plan
from spirula.driver.source import spirv_bytes
from spirula.driver.workspace import WORKSPACE
from spirula.errors import Error
from spirula.ir.printer import print_module


def main(arguments: list[str]) -> int:
    parser = Parser("show", "Print a module's IR. Any other flag is one of `spirula opt`, and is applied first.")
    parser.add_argument("input", help="a SPIR-V binary or assembly, or - for standard input")
    parser.add_argument("-o", dest="output", default=STANDARD, help="a file (default: standard output)")
    parser.add_argument("--html", action="store_true", help="write a page with the IR after each step, side by side")
    parser.add_argument("--qptr", action="store_true", help="show untyped pointers, and the usage of each object")
    # argparse would take -O... for a value of -o, or a flag's value for the input.
    is_own = [
        not one.startswith("-") or one in (STANDARD, "-o", "--html", "--qptr", "-h", "--help") for one in arguments
    ]
    options = parser.parse_args([one for one, own in zip(arguments, is_own, strict=True) if own])
    plan = Plan([one for one, own in zip(arguments, is_own, strict=True) if not own])
    try:
        data = spirv_bytes(read_input(options.input))
        if options.html:
            from spirula.driver.page import render_page, stages_of

            text = render_page(input_name(options.input), stages_of(plan, data))
        else:
            data = plan.run(data, lambda message: print(message, file=sys.stderr)) if plan.flags else data
            module = load(data, relaxed=True)
            if options.qptr:
                from spirula import qptr

                with WORKSPACE:
                    qptr.lower(module)
                    qptr.analyze(module)
            text = print_module(module)
    except Error as error:
        raise error.in_file(input_name(options.input)) from None
    write_output(options.output, text)
    return 0
