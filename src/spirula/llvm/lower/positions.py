"""Where in the user's source an instruction came from."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from spirula import llvm
from spirula.llvm.metadata import location_of

# Rust's own library, and the header and module that come with Spirula.
_LIBRARIES = ("/rustc/", "/rustlib/src/", os.path.join("spirula", "driver", "include", ""))


def positions_of(instruction: llvm.Instruction) -> Iterator[llvm.DebugLocation]:
    """Its own line, then those of the calls that LLVM inlined it at. Lines of libraries are left out."""
    node = instruction.metadata.get("dbg")
    seen = set()
    while isinstance(node, llvm.MetadataNode) and node not in seen:
        seen.add(node)
        position = location_of(node)
        if position and position.line and not _is_library(os.path.join(position.directory, position.file)):
            yield position
        node = node.fields.get("inlinedAt")


def _is_library(path: str) -> bool:
    return any(part in path for part in _LIBRARIES)


def plain_name(symbol: str) -> str:
    """The function's own name in a symbol that C++, OpenCL C or Rust mangled."""
    match, names = re.match(r"_ZL?(N?)", symbol), [symbol]
    rest = symbol[match.end() :] if match else ""
    while match and (length := re.match(r"\d{1,4}", rest)) and (match[1] or len(names) == 1):
        name, rest = rest[length.end() :][: int(length[0])], rest[length.end() + int(length[0]) :]
        if not re.fullmatch(r"h[0-9a-f]{16}", name):
            names.append(name)
    return names[-1]


def source_name(function: llvm.Function) -> str:
    return plain_name(str(function.name)).removeprefix("__clang_ocl_kern_imp_")


def line_in_text(text: str, function: llvm.Function, instruction: llvm.Instruction | None) -> int | None:
    """The line of the LLVM text itself, for input without debug information. It is laid out as LLVM prints it."""
    lines = text.split("\n")
    marks = (f"@{function.name}(", f'@"{function.name}"(')
    starts = [at for at, line in enumerate(lines) if line.startswith("define") and any(one in line for one in marks)]
    if not starts or instruction is None:
        return starts[0] + 1 if starts else None
    earlier = function.instructions().index(instruction)
    in_list = False
    for number, line in enumerate(lines[starts[0] + 1 :], starts[0] + 2):
        words = line.partition(";")[0].split()
        if words and not in_list and not words[0].endswith(":") and not words[0].startswith(("#", "to")):
            if not earlier:
                return number
            earlier -= 1
        if words:
            in_list = words[-1] == "[" or (in_list and not words[0].startswith("]"))
    return None
