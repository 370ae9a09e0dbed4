"""Damaged binaries, assembly and flags. Each must give a module or a message; a valid one, a valid module."""

import contextlib
import random
from functools import cache

import spirula
from spirula.cli.opt import parse
from spirula.driver.flags import SWITCHES
from spirula.driver.optimize import Plan
from spirula.driver.source import spirv_bytes
from spirula.errors import InternalError
from spirula.spirv.disassemble import Style, disassemble
from tests import corpus
from tests.pass_checks import FLAGS
from tests.spirv.damage import damaged, damaged_words

STYLE = Style(comment=True, nested_indent=True, reorder_blocks=True, handle_unknown_opcodes=True)
WITH_VALUES = """--specialize=0=1,1=2.5 --struct-packing=UBO:std140 --target-env=vulkan1.3 --max-id-bound=4194303
    --loop-peeling-threshold=10 --scalar-replacement=4 --reduce-load-size=0.5 -j2 -o --""".split()
ARGUMENTS = [*FLAGS, *(name for name in SWITCHES if name != "--verify"), *WITH_VALUES * 4]


@cache
def words_of(data):
    return [word for word in disassemble(data).replace("\n", "\n ").split(" ") if word]


def outcome(kind, data, flags):
    if kind == "binary":
        with contextlib.suppress(spirula.Error):
            disassemble(data, STYLE)
    try:
        result = Plan(parse(flags)[0]).run(data, lambda message: None)
    except InternalError:
        raise
    except spirula.Error:
        return "refused"
    errors = corpus.validation_errors(result) if flags in (["-O"], ["-Os"]) else ""
    assert not errors or corpus.validation_errors(spirv_bytes(data)), errors
    return "accepted"


def cases(kind):
    samples = [data for sample in corpus.samples() if len(data := sample.data) < 16_000]

    def case(seed):
        data, choose = random.Random(-seed - 1).choice(samples), random.Random(seed)
        flags = [choose.choice(["-O", "-Os", choose.choice(FLAGS)])]
        if kind == "flags":
            flags = choose.choices(ARGUMENTS, k=choose.randint(1, 4))
            flags = damaged_words(flags, seed) if seed % 3 else flags
        elif kind == "binary":
            data = damaged(data, seed)
        else:
            data = " ".join(damaged_words(words_of(data), seed)).encode()
        return data, lambda: outcome(kind, data, flags)

    return case
