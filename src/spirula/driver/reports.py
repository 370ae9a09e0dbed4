"""What `--stats` and `--verify` say about a run."""

from __future__ import annotations

from collections import Counter

from spirula.errors import Error
from spirula.hints import TYPE_CHECKING, Callable
from spirula.ir import generated_opcodes as op
from spirula.ir.grammar import name_of
from spirula.spirv.binary import HEADER_WORDS, decode_words

if TYPE_CHECKING:
    from spirula.driver.optimize import Plan

_MOST_OPCODES_SHOWN = 10


def count_instructions(data: bytes) -> tuple[Counter[int], Counter[int]]:
    """By opcode: those outside functions, and those inside."""
    words, _ = decode_words(data)
    outside: Counter[int] = Counter()
    inside: Counter[int] = Counter()
    counter, at = outside, HEADER_WORDS
    while at < len(words):
        opcode = words[at] & 0xFFFF
        counter = inside if opcode == op.Function else counter
        counter[opcode] += 1
        counter = outside if opcode == op.FunctionEnd else counter
        at += words[at] >> 16
    return outside, inside


def statistics(before: bytes, after: bytes) -> str:
    (old_outside, old), (new_outside, new) = count_instructions(before), count_instructions(after)
    rows = [
        ("bytes", len(before), len(after)),
        ("declarations", old_outside.total(), new_outside.total()),
        ("instructions in functions", old.total(), new.total()),
    ]
    kinds = {"functions": op.Function, "calls": op.FunctionCall, "blocks": op.Label, "loops": op.LoopMerge}
    rows += [(label, old[opcode], new[opcode]) for label, opcode in kinds.items()]
    changed = [opcode for opcode in old | new if old[opcode] != new[opcode] and opcode not in kinds.values()]
    changed.sort(key=lambda opcode: -abs(old[opcode] - new[opcode]))
    rows += [(f"Op{name_of(opcode)}", old[opcode], new[opcode]) for opcode in changed[:_MOST_OPCODES_SHOWN]]
    lines = [f"{'':26}{'before':>10}{'after':>10}{'change':>9}"]
    for label, was, now in rows:
        lines.append(f"{label:26}{was:10,}{now:10,}{f'{now / was - 1:+.0%}' if was else '':>9}")
    return "\n".join(lines)


def verify_steps(plan: Plan, before: bytes, after: bytes, report: Callable[[str], None]) -> None:
    """Raises if the result behaves differently, naming the first step after which it does."""
    from spirula.run.verify import verify

    fast_math = plan.parsed.settings.fast_math
    verdict = verify(before, after, fast_math)
    if verdict.outcome != "differs":
        report(f"verify: {verdict}" if verdict.outcome == "same" else f"warning: verify: {verdict}")
        return
    culprit = len(plan.steps)
    for count in range(1, len(plan.steps)):
        earlier = verify(before, plan.apply(before, plan.steps[:count]), fast_math)
        if earlier.outcome == "differs":
            culprit, verdict = count, earlier
            break
    raise Error(
        f"the result differs; the first step at fault is step {culprit}, {plan.steps[culprit - 1].label}\n{verdict}"
    )
