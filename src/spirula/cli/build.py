"""`spirula build`."""

import sys

from spirula.cli.streams import write_output
from spirula.driver.build import BUILDERS, build
from spirula.errors import Error

_HELP = f"""usage: spirula build SOURCE [--entry NAME] [FLAGS] -o OUT.spv

Compile kernels to Vulkan SPIR-V.

  SOURCE        a file that ends in {" ".join(BUILDERS)}
  --entry NAME  the one kernel to compile (default: all)
  -o OUT.spv    a file, or - for standard output
  FLAGS         for clang or rustc, such as -D, -I, -O0, -g and -cl-std"""
# The flags whose value may be the next word, and what joins the two into one.
_WITH_VALUE = dict.fromkeys("-D -U -I -include -isystem -iquote -idirafter -C -L".split(), "")
_WITH_VALUE |= dict.fromkeys("-o --entry --cfg --edition --extern".split(), "=")


def _misuse(cause: str) -> Error:
    return Error(f"{cause}; see `spirula build --help`")


def main(arguments: list[str]) -> int:
    """Most flags are not ours, and loading argparse would hold the compiler up, so this reads them itself."""
    own: dict[str, str] = {}
    sources: list[str] = []
    flags: list[str] = []
    words = iter(arguments)
    for word in words:
        if word in ("-h", "--help"):
            print(_HELP)
            return 0
        if word in _WITH_VALUE:
            if not (value := next(words, "")):
                raise _misuse(f"{word} needs a value")
            word += _WITH_VALUE[word] + value
        name, _, value = word.partition("=")
        if name in ("-o", "--entry"):
            own[name] = value
        else:
            (flags if word.startswith("-") and word != "-" else sources).append(word)
    if len(sources) != 1:
        raise _misuse(f"give one source file, not {len(sources)}")
    if not own.get("-o"):
        raise _misuse("name the output with -o")
    write_output(own["-o"], build(sources[0], own.get("--entry"), flags, lambda text: print(text, file=sys.stderr)))
    return 0
