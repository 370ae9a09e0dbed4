"""`spirula build`."""

import sys

from spirula.cli.arguments import Parser
from spirula.cli.streams import write_output
from spirula.driver.build import BUILDERS, build

_OWN = ("-o", "--entry", "-h", "--help")
# The compilers' flags whose value may be the next word, and what joins the two into one.
_WITH_VALUE = {
    "-D": "",
    "-U": "",
    "-I": "",
    "-include": "",
    "-C": "",
    "-L": "",
    "--cfg": "=",
    "--edition": "=",
    "--extern": "=",
}


def main(arguments: list[str]) -> int:
    about = "Compile kernels to Vulkan SPIR-V. Other flags, such as -D, -I, -O0, -g and -cl-std, go to clang or rustc."
    parser = Parser("build", about)
    parser.add_argument("source", help=f"a file that ends in {' '.join(BUILDERS)}")
    parser.add_argument("--entry", metavar="NAME", help="the one kernel to compile (default: all)")
    parser.add_argument("-o", dest="output", required=True, metavar="OUT.spv", help="a file, or - for standard output")
    own: list[str] = []
    flags: list[str] = []
    words = iter(arguments)
    for word in words:
        if word in _WITH_VALUE:
            flags.append(word + _WITH_VALUE[word] + (next(words, "") or parser.error(f"{word} needs a value")))
        else:
            is_own = word == "-" or not word.startswith("-") or word.partition("=")[0] in _OWN
            (own if is_own else flags).append(word)
    options = parser.parse_args(own)
    write_output(options.output, build(options.source, options.entry, flags, lambda text: print(text, file=sys.stderr)))
    return 0
