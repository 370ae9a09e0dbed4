"""`spirula link`."""

from spirula.cli.arguments import Parser
from spirula.cli.streams import write_output
from spirula.driver.modules import link


def main(arguments: list[str]) -> int:
    parser = Parser("link", "Merge modules, bind imports to exports, and drop what no entry point reaches.")
    parser.add_argument("inputs", nargs="+", metavar="IN", help="SPIR-V binaries or assembly")
    parser.add_argument("-o", dest="output", default="out.spv", help="a file, or - (default: out.spv)")
    parser.add_argument("--create-library", action="store_true", help="keep the exports")
    parser.add_argument("--allow-partial-linkage", action="store_true", help="let imports stay unbound")
    options = parser.parse_intermixed_args(arguments)
    linked = link(*options.inputs, library=options.create_library, partial=options.allow_partial_linkage)
    write_output(options.output, linked)
    return 0
