"""Each stage gives its own value, from text or from any earlier stage."""

import io

import pytest

from spirula.gluon import VM, CompileError, ExecuteValue
from spirula.gluon import compiler_pipeline as pipeline
from spirula.gluon.syntax import tree

SOURCE = "/// The answer.\nlet answer = 2 + 5 * 8\n{ answer }"
STAGES = {
    pipeline.expand_macro: pipeline.MacroValue,
    pipeline.rename: pipeline.Renamed,
    pipeline.extract_metadata: pipeline.WithMetadata,
    pipeline.reparse_infix: pipeline.InfixReparsed,
    pipeline.typecheck: pipeline.TypecheckValue,
    pipeline.compile: pipeline.CompileValue,
    pipeline.run_expr: ExecuteValue,
}


def test_every_stage_takes_every_earlier_result():
    stages = list(STAGES)
    for index, stage in enumerate(stages):
        assert type(stage(SOURCE)) is STAGES[stage]
        for earlier in stages[:index]:
            assert type(stage(earlier(SOURCE))) is STAGES[stage]


def test_the_last_value():
    result = pipeline.run_expr(pipeline.rename(SOURCE, name="deep"))
    assert (result.id, str(result.typ), result.value) == ("deep", "{ answer : Int }", {"answer": 42})
    assert result.metadata.module["answer"].comment == "The answer."
    assert isinstance(result.expr, tree.Block)


def test_stages_do_their_own_work_only():
    def chains(value):
        return [len(node.operators) for node in value.expr.walk() if isinstance(node, tree.Infix)]

    assert chains(pipeline.extract_metadata(SOURCE)) == [2]
    assert chains(pipeline.reparse_infix(SOURCE)) == [1, 1]
    assert pipeline.expand_macro(SOURCE).expr.result.fields[0].value.symbol is None
    assert pipeline.rename(SOURCE).expr.result.fields[0].value.symbol.name == "answer"


def test_known_instances_become_single_operations():
    core = repr(pipeline.compile("\\x y -> x + y < 10").core_expr)
    assert [line.split("#")[1].split("(")[0] for line in core.splitlines() if "#" in line] == ["Int+", "less"]


def test_a_failed_stage_carries_what_it_salvaged():
    with pytest.raises(CompileError) as caught:
        pipeline.typecheck('let bad = 1 + ""\nlet worse = (,\n{ good = 1.5 }')
    assert type(caught.value.salvaged) is pipeline.TypecheckValue
    assert str(caught.value.salvaged.typ) == "{ good : Float }"
    with pytest.raises(CompileError):
        pipeline.run_expr(caught.value.salvaged)


def test_an_expected_type():
    assert pipeline.run_expr("\\x -> x + x", expected="Float -> Float").value(0.25) == 0.5
    with pytest.raises(CompileError, match="mismatched"):
        pipeline.typecheck(pipeline.rename("1"), expected="String")


def test_run_io_and_load_script():
    vm = VM(stdout=io.StringIO())
    action = pipeline.run_expr('(import! std.io).println "hi"', vm)
    assert (str(action.typ), vm.machine.stdout.getvalue()) == ("IO ()", "")
    assert (str(pipeline.run_io(action).typ), vm.machine.stdout.getvalue()) == ("()", "hi\n")
    pipeline.load_script(pipeline.typecheck(SOURCE, vm, "deep.thought"))
    assert vm.run_expr("use", "(import! deep.thought).answer").value == 42
