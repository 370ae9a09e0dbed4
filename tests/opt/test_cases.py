"""Each pass's postcondition, and what `-O` must and must not do. Results are validated, and run."""

import pytest

import spirula
from spirula.ir import print_module
from spirula.opt.table import FLAT, PASSES
from spirula.run.verify import verify
from tests.corpus import validation_errors
from tests.opt.cases import load_cases
from tests.opt.shaders import count
from tests.pass_checks import CHANGING, PARTICULAR

PASS_CASES = load_cases("passes.test")
CASES = PASS_CASES + load_cases("recipes.test")


def rewritten(data, *flags):
    """Any pass on the IR renumbers ids and may reorder declarations, which is no change."""
    text = print_module(spirula.load(spirula.optimize(data, *flags, lambda module: None)))
    declarations, _, functions = text.partition("\nfunction")
    return sorted(declarations.split("\n")), functions


@pytest.mark.parametrize("case", CASES, ids=str)
def test_postcondition(case):
    before = case.changed.build()
    after = spirula.optimize(before, *case.flags)
    assert case.changed.counts
    for pattern, *expected in case.changed.counts:
        found = [count(pattern, before), count(pattern, after)]
        assert all(one > 0 if want == "*" else one == int(want) for one, want in zip(found, expected, strict=True)), (
            f"{pattern}: {found[0]} -> {found[1]}"
        )
    assert not validation_errors(after)
    name = case.flags[0].partition("=")[0]
    if name not in (*CHANGING, *PARTICULAR) and not validation_errors(before):
        verdict = verify(before, after, "--fast-math" in case.flags)
        assert verdict.outcome != "differs", str(verdict)


@pytest.mark.parametrize("case", [case for case in CASES if case.alone], ids=str)
def test_leaves_alone(case):
    data = case.alone.build()
    assert rewritten(data, *case.flags) == rewritten(data)


def test_every_pass_has_a_case_that_it_changes_and_one_that_it_leaves():
    """The flat passes and --legalize-pointers have their own tests. --specialize refuses what it cannot change."""
    changing = [case for case in PASS_CASES if any(before != after for _, before, after in case.changed.counts)]
    covered = {case.flags[0].partition("=")[0] for case in changing if case.alone}
    assert covered | {"--specialize", "--legalize-pointers"} == {row.flag for row in PASSES if row.kind != FLAT}
