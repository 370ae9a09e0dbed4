"""What the compiler and a failing program say."""

import random

import pytest

from spirula.gluon import VM, CompileError, RunError, compiler_pipeline
from tests.gluon import cases


def errors(source):
    with pytest.raises(CompileError) as caught:
        VM().typecheck("main.glu", source)
    return caught.value


def test_a_mismatch_shows_the_place_and_both_types():
    assert str(errors('let f x : Array Int -> Int = 0\nlet a = ["é"]\nf a')) == (
        "main.glu:3:3: mismatched types\n"
        " 3 | f a\n"
        "   |   ^\n"
        "  expected: Array Int\n"
        "     found: Array String\n"
        "  `String` is not `Int`"
    )


def test_several_errors_come_in_one_run():
    found = errors('let a = (1 +)\nlet b : Int = ""\nlet c = lenght\nlet d = "\\q"\na + b + c').diagnostics
    assert sorted(error.line for error in found) == [1, 2, 3, 4]


def test_an_ambiguous_implicit_lists_its_candidates():
    message = str(errors('let loud : Show Int = { show = \\_ -> "!" }\nshow 1'))
    assert "candidate: loud : Show Int" in message
    assert "candidate: std.int.show : Show Int" in message


@pytest.mark.parametrize(
    ("source", "note"),
    [
        ("let length = 1\nlenght", "did you mean `length`?"),
        ("let n = 3\nn-1", "put a space after it"),
        ("let f x : a -> String = show x\nf", "add `[Show a] ->`"),
        ("import! missing", "cannot find the module `missing`"),
        ("let a : { x : Int, y : Int } = { x = 1 }\na", "the field `y` is missing"),
    ],
)
def test_notes(source, note):
    error = errors(source)
    assert note in str(error)
    assert len(error.diagnostics) == 1


@pytest.mark.parametrize(
    ("subject", "arms", "missing"),
    [
        ("Some 1", ["Some _"], "None"),
        ("Some (Some 1)", ["None", "Some None"], "Some (Some _)"),
        ("(True, False)", ["(True, _)", "(_, True)"], "(False, False)"),
        ("{ a = Some 1, b = 2 }", ["{ a = None }", "{ a = Some 1 }"], "{ a = Some _ }"),
        ("1", ["1", "2"], "_"),
        ("Some True", ["Some True", "Some False", "None"], None),
        ("Number 1", ["Number _"], None),
    ],
)
def test_missing_cases(subject, arms, missing):
    source = f"type E a = | Number : Int -> E Int | Text : String -> E String\nmatch {subject} with\n"
    warnings = compiler_pipeline.compile(source + "".join(f"| {arm} -> 1\n" for arm in arms)).warnings
    assert [warning.message for warning in warnings] == [f"no pattern here matches `{missing}`"] * bool(missing)


def test_a_stack_trace_names_functions_even_if_inlined():
    source = """let inner x : Int -> Int = 10 / x
let outer x : Int -> Int =
    1 + inner x
let total n : Int -> Int = if n < 0 then 0 else outer n + total (n - 1)
total 1"""
    with pytest.raises(RunError) as caught:
        VM().run_expr("main.glu", source)
    assert str(caught.value).splitlines() == [
        "main.glu:1: Arithmetic overflow",
        "  in inner at main.glu:1",
        "  in outer at main.glu:3",
        "  in total at main.glu:4",
        "  in the top level at main.glu:5",
    ]


def test_damaged_programs_give_errors_and_never_crash():
    rng = random.Random(0)
    programs = [text for name, text in cases.programs().items() if not name.startswith("library")]
    vm = VM(time_limit=5)
    rejected = 0
    for _ in range(300):
        words = rng.choice(programs).split(" ")
        at = rng.randrange(len(words) // 2, len(words))
        words[at : at + rng.randrange(2)] = rng.sample(rng.choice(programs).split(" ") + words, rng.randrange(2))
        try:
            compiler_pipeline.compile(" ".join(words), vm)
        except CompileError as error:
            rejected += error.line >= 1
    assert rejected > 100
