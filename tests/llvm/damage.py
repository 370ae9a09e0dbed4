"""Damaged LLVM IR, and everything that a user may do with what is read from it."""

import re

from spirula import Error, llvm
from spirula.llvm import analyses, views
from spirula.llvm.reader import BITCODE_MAGIC
from tests.llvm.oracle import SOURCES, run

_SEPARATORS = re.compile(rb"([ ,()\n])")
ODD_WORDS = b"""-1 0 18446744073709551616 i1 i16777216 void label metadata token ptr {} [] <> ! !0 !{} %0 @0 #0 ^0 ""
    ... * null poison zeroinitializer 0x 1.0e9999 \\ blockaddress splat c"" %"" @"" !"" addrspace(1) opaque""".split()


def compiled(version, *flags, source="features.c"):
    target = "--target=x86_64-linux-gnu"
    return run(f"clang-{version}", target, "-O1", "-emit-llvm", *flags, "-o", "-", SOURCES / source)


def with_damaged_bytes(data, generator):
    for _ in range(generator.randint(1, 3)):
        at, other = generator.randrange(len(data) + 1), generator.randrange(len(data) + 1)
        data = generator.choice(
            [
                data[:at] + generator.randbytes(1) + data[at + 1 :],
                data[:at] + data[other : other + 1] + data[at + 1 :],
                data[:at] + data[at + generator.randrange(12) :],
                data[:at] + data[other : other + generator.randrange(30)] + data[at:],
            ]
        )
    return data[: generator.randrange(len(data))] if generator.random() < 0.05 else data


def with_swapped_word(data, generator):
    words = _SEPARATORS.split(data)
    words[generator.randrange(len(words) + 1 >> 1) * 2] = generator.choice(generator.choice([words[::2], ODD_WORDS]))
    return b"".join(words)


def with_moved_line(data, generator):
    lines = data.split(b"\n")
    lines[generator.randrange(len(lines))] = generator.choice([b"", *generator.choices(lines, k=2)])
    return b"\n".join(lines)


def damaged_text(data, generator):
    return generator.choice([with_damaged_bytes, with_swapped_word, with_swapped_word, with_moved_line])(
        data, generator
    )


def damaged_bitcode(data, generator):
    if generator.random() < 0.3:
        return data[:4] + with_damaged_bytes(data[4:], generator)
    broken = bytearray(data)
    broken[generator.randrange(4, len(data))] ^= 1 << generator.randrange(8)
    return bytes(broken)


def is_accepted(data):
    """Raises if reading or using the module fails with anything but an Error, or text is refused without a place."""
    try:
        module = llvm.parse(data)
    except Error as error:
        assert data.startswith(BITCODE_MAGIC) or (error.line >= 1 and error.column >= 1)
        return False
    str(module), views.summarize(module), views.call_graph_dot(module), analyses.uses(module)
    for function in module.functions:
        graph = analyses.ControlFlowGraph(function)
        assert len(graph.dominators.parent) <= len(graph.control_dependence) == len(function.blocks)
        for instruction in function.instructions():
            try:
                module.data_layout.size_of(instruction.type)
                if isinstance(instruction, llvm.GetElementPtr):
                    module.data_layout.offset_of(instruction)
            except Error:
                continue
    return True
