"""Where in the user's source an instruction came from."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from spirula import llvm
from spirula.llvm.metadata import location_of

# Rust's own library, and the header and module that come with Spirula.
_LIBRARIES = ("/rustc/", "/rustlib/src/", os.path.join("spirula", "driver", "include", ""))
# What starts a line that is no instruction of its own.
_CONTINUATIONS = ("#", "to", "cleanup", "catch", "filter")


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
    if symbol.startswith("_R"):
        # Rust's newer scheme ends in the length of the name and the name, unless that has generic arguments.
        ends = [one[2] for one in re.finditer(r"(?=(\d{1,4})_?([A-Za-z_]\w*)$)", symbol) if int(one[1]) == len(one[2])]
        return str(ends[-1]) if ends else symbol
    match, names = re.match(r"_ZL?(N?)", symbol), [symbol]
    rest = symbol[match.end() :] if match else ""
    while match and (length := re.match(r"\d{1,4}", rest)) and (match[1] or len(names) == 1):
        name, rest = rest[length.end() :][: int(length[0])], rest[length.end() + int(length[0]) :]
        if not re.fullmatch(r"h[0-9a-f]{16}", name):
            names.append(name)
    return names[-1]


def source_name(function: llvm.Function) -> str:
    return plain_name(str(function.name)).removeprefix("__clang_ocl_kern_imp_")


class TextLines:
    """Lines of the LLVM text itself, for input without debug information. It is laid out as LLVM prints it."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._starts: dict[str, int] | None = None
        self._lines: list[str] = []
        self._known: dict[object, int] = {}

    def of(self, function: llvm.Function, instruction: llvm.Instruction | None) -> int | None:
        if self._starts is None:
            self._lines = self._text.split("\n")
            names = [re.match(r'\s*define [^@]*@"?(.*?)"?\(', line) for line in self._lines]
            self._starts = {name[1]: number for number, name in enumerate(names, 1) if name}
        if function not in self._known and str(function.name) in self._starts:
            start = self._known[function] = self._starts[str(function.name)]
            self._known.update(zip(function.instructions(), self._instruction_lines(start), strict=False))
        return self._known.get(instruction) or self._known.get(function)

    def _instruction_lines(self, start: int) -> Iterator[int]:
        in_list = False
        for index in range(start, len(self._lines)):
            words = self._lines[index].partition(";")[0].split()
            if words and not in_list and not words[0].endswith(":") and not words[0].startswith(_CONTINUATIONS):
                yield index + 1
            if words and words[0] == "switch":
                in_list = True
            in_list = in_list and not any(word.startswith("]") or word.endswith("]") for word in words)
