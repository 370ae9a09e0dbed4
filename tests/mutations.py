"""Random shaders with one opcode changed, to measure what `verify` catches."""

import random
import struct

import spirula
from spirula.ir import generated_opcodes as op
from spirula.run.verify import verify
from tests.random_shaders import random_shader, run_random, same_results

# The members of a family take the same operands.
FAMILIES = [
    [op.IAdd, op.ISub, op.IMul, op.BitwiseAnd, op.BitwiseOr, op.BitwiseXor],
    [op.ShiftLeftLogical, op.ShiftRightLogical, op.ShiftRightArithmetic],
    [op.SDiv, op.SMod, op.SRem],
    [op.UDiv, op.UMod],
    [op.Not, op.SNegate],
    [op.FAdd, op.FSub, op.FMul],
    [*range(op.IEqual, op.SLessThanEqual + 1)],
    [*range(op.FOrdEqual, op.FUnordGreaterThanEqual + 1, 2)],
    [op.LogicalEqual, op.LogicalNotEqual, op.LogicalOr, op.LogicalAnd],
    [op.ConvertSToF, op.ConvertUToF],
    [op.AtomicIAdd, op.AtomicUMax, op.AtomicXor],
]
FAMILY_OF = {opcode: family for family in FAMILIES for opcode in family}
ORDINARY_INPUTS = 5


def mutated(data, seed):
    words, places, at = list(struct.unpack(f"<{len(data) // 4}I", data)), [], 5
    while at < len(words):
        if words[at] & 0xFFFF in FAMILY_OF:
            places.append(at)
        at += words[at] >> 16
    generator = random.Random(seed)
    at = generator.choice(places)
    old = words[at] & 0xFFFF
    words[at] += generator.choice([opcode for opcode in FAMILY_OF[old] if opcode != old]) - old
    return struct.pack(f"<{len(words)}I", *words)


def shows_on_vulkan(seed):
    before = random_shader(seed)
    kernels = [spirula.kernel(before), spirula.kernel(mutated(before, seed))]
    runs = ([run_random(kernel, "vulkan", inputs) for kernel in kernels] for inputs in range(ORDINARY_INPUTS))
    return not all(same_results(*results) for results in runs)


def is_caught(seed):
    before = random_shader(seed)
    return verify(before, mutated(before, seed)).outcome == "differs"
