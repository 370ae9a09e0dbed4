"""`spirula as`, with the options of spirv-as."""

from spirula import __version__, files
from spirula.cli.arguments import Parser
from spirula.cli.streams import STANDARD, input_name, read_input, write_output
from spirula.errors import Error
from spirula.spirv.assemble import assemble
from spirula.spirv.binary import is_binary
from spirula.spirv.environments import version_of


def main(arguments: list[str]) -> int:
    parser = Parser("as", "Turn SPIR-V assembly into a binary.")
    parser.add_argument("input", nargs="?", default=STANDARD, help="a file, or - for standard input")
    parser.add_argument("-o", dest="output", default="out.spv", help="a file, or - (default: out.spv)")
    parser.add_argument(
        "--target-env",
        metavar="ENV",
        help="sets the version, as in spv1.3 or vulkan1.2 (default: the `; Version:` comment, else spv1.6)",
    )
    parser.add_argument("--preserve-numeric-ids", action="store_true", help="%%7 gets the id 7")
    parser.add_argument("--version", action="version", version=f"spirula {__version__}")
    options = parser.parse_args(arguments)
    version = None if options.target_env is None else version_of(options.target_env)
    try:
        data = read_input(options.input)
        if is_binary(data):
            raise Error("this is a SPIR-V binary already; `spirula dis` turns it into assembly")
        result = assemble(files.decode_text(data), version, options.preserve_numeric_ids)
    except Error as error:
        raise error.in_file(input_name(options.input)) from None
    write_output(options.output, result)
    return 0
