"""The optimizer changes no result, and removes the closures that it is meant to."""

import pytest

from spirula.gluon import compiler_pipeline as pipeline
from spirula.gluon.core import nodes
from spirula.gluon.core.simplify import Simplifier
from tests.gluon import damage, random_programs


@pytest.mark.parametrize("seed", range(30))
def test_inlining_and_copying_change_no_output(seed, monkeypatch):
    program = random_programs.program(seed)
    optimized = damage.verdict(program)
    for decision in ("_may_copy", "_worth_inlining"):
        monkeypatch.setattr(Simplifier, decision, lambda *_: False)
    assert optimized[0] == "runs" and optimized == damage.verdict(program)


def unknown_calls(source):
    """How many calls that the module's own top level can reach go to a function that is not known."""
    top = pipeline.compile(source).core_expr
    pending, count = [value for _, value in top.bindings if not isinstance(value, nodes.Lambda)], 0
    for expression in pending:
        for call in [part for part in nodes.walk(expression) if isinstance(part, nodes.Call)]:
            function = nodes.known_function(call.function)
            count += function is None
            pending += [function] * (function is not None and function not in pending)
    return count


@pytest.mark.parametrize(
    "source",
    [
        "let fold f n total = if n == 0 then total else fold f (n - 1) (f total n)\nfold (\\a b -> a * b) 5 1",
        "let { State, get, put, execState, ? } = import! std.state\nlet count n : Int -> State Int () =\n"
        "    do total = get\n    if n == 0 then put total else flat_map (\\_ -> count (n - 1)) (put (total + n))\n"
        "execState (count 5) 0",
    ],
)
def test_closures_are_removed(source, monkeypatch):
    assert unknown_calls(source) == 0
    monkeypatch.setattr(Simplifier, "_may_copy", lambda *_: False)
    assert unknown_calls(source) > 0
