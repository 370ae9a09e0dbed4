"""Damaged LLVM text and bitcode. Each must give a module that can be printed and analysed, or a message."""

import random

from tests.llvm.damage import compiled, damaged_bitcode, damaged_text, is_accepted
from tests.llvm.oracle import SOURCES


def cases(kind):
    form, damage = ("-c", damaged_bitcode) if kind == "bitcode" else ("-S", damaged_text)
    samples = [compiled(version, form, flag) for version in (14, 22) for flag in ("-g0", "-g")]
    if kind != "bitcode":
        samples += [path.read_bytes() for path in sorted(SOURCES.glob("*.ll"))]

    def case(seed):
        choose = random.Random(seed)
        data = damage(choose.choice(samples), choose)
        return data, lambda: "accepted" if is_accepted(data) else "refused"

    return case
