"""What the real `gluon` cannot vouch for: scale, the differences on purpose, and what it wrongly refuses."""

import io
import tracemalloc

import pytest

from spirula.gluon import VM, CompileError, RunError, StackOverflow

IO = "let io @ { ? } = import! std.io\nlet { wrap } = import! std.applicative\n"
TAIL_CALLS = {
    "self": "let go n : Int -> Bool = if n == 0 then True else go (n - 1)\ngo COUNT",
    "mutual": (
        "rec\nlet even n : Int -> Bool = if n == 0 then True else odd (n - 1)\n"
        "let odd n : Int -> Bool = if n == 0 then False else even (n - 1)\nin even COUNT"
    ),
    "mutual, through an array": (
        "let { index } = import! std.array\nrec\nlet even n : Int -> Bool = n == 0 || index [odd] 0 (n - 1)\n"
        "let odd n : Int -> Bool = n /= 0 && even (n - 1)\nin even COUNT"
    ),
    "through IO": IO
    + "let go n : Int -> IO Bool = if n == 0 then wrap True else flat_map (\\m -> go m) (wrap (n - 1))\ngo COUNT",
    "unknown": (
        "type Step = | Step (Step -> Int -> Bool)\nlet call s n =\n    match s with\n    | Step f -> f s n\n"
        "call (Step (\\s n -> n == 0 || call s (n - 1))) COUNT"
    ),
}


def value(source, **options):
    return VM(run_io=True, **options).run_expr("test", source).value


@pytest.mark.parametrize("kind", TAIL_CALLS)
def test_ten_million_tail_calls_fit_in_a_small_stack(kind):
    count = 1_000_000 if kind in ("unknown", "mutual, through an array") else 10_000_000
    assert value(TAIL_CALLS[kind].replace("COUNT", str(count)), stack_limit=100, native=False) is True


def test_tail_calls_hold_no_memory():
    vm = VM(native=False)
    vm.load_script("m", TAIL_CALLS["mutual, through an array"].replace("even COUNT", "even"))
    even = vm.get_global("m")
    tracemalloc.start()
    try:
        assert even(100_000)
        assert tracemalloc.get_traced_memory()[1] < 500_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("native", [False, True])
def test_deep_recursion(native):
    assert (
        value("let depth n : Int -> Int = if n == 0 then 0 else 1 + depth (n - 1)\ndepth 100000", native=native)
        == 100000
    )


def test_deep_recursion_through_primitives_and_closures():
    source = """
let { lazy, force } = import! std.lazy
let { map } = import! std.functor
let array = import! std.array
let five a b c d f : Int -> Int -> Int -> Int -> (Int -> Int) -> Int = f a
let steps = [five]
let depth n : Int -> Int =
    if n == 0 then 0
    else force (lazy (\\_ -> array.index (map (\\m -> array.index steps 0 m 0 0 0 depth) [n - 1]) 0)) + 1
depth 100000"""
    assert value(source) == 100000


def test_runaway_recursion_is_an_error():
    with pytest.raises(StackOverflow) as caught:
        value("let forever n : Int -> Int = 1 + forever n\nforever 0")
    assert caught.value.trace[0] == ("forever", "test", 1)


LONG = {
    "lets": ("let x0 = 0\n" + "".join(f"let x{n + 1} = x{n} + 1\n" for n in range(10_000)) + "x10000", 10_000),
    "functions": (
        "let f0 x : Int -> Int = x\n" + "".join(f"let f{n + 1} x = f{n} x + 1\n" for n in range(2000)) + "f2000 0",
        2000,
    ),
    "actions": (IO + "do x = wrap 0\n" + "do x = wrap (x + 1)\n" * 2000 + "io.catch (wrap x) (\\_ -> wrap 0)", 2000),
    "options": ("let step = [Some]\n" + "do x = (import! std.array).index step 0 1\n" * 1200 + "Some x", 1),
    "operands": ("let f x : Int -> Int = " + " + ".join(["x"] * 3000) + "\nf 1", 3000),
    "arms": (
        "let f n =\n    match n with\n"
        + "".join(f"    | {n} -> {-n}\n" for n in range(2000))
        + "(import! std.functor).map f [1999]",
        [-1999],
    ),
    "parentheses": ("(" * 1500 + "1" + ")" * 1500, 1),
}


@pytest.mark.parametrize("kind", LONG)
def test_long_programs(kind):
    source, expected = LONG[kind]
    assert value(source) == expected


def test_nesting_has_a_limit():
    with pytest.raises(CompileError, match="nested more than"):
        value("[" * 100_000)


def test_types_have_a_limit():
    source = "let f0 x = (x, x)\n" + "".join(f"let f{n + 1} x = f{n} (f{n} x)\n" for n in range(30)) + "1"
    with pytest.raises(CompileError, match="parts"):
        value(source)


def test_a_match_with_an_exponential_tree():
    size = 24
    rows = [["True" if column in (row, row + size // 2) else "_" for column in range(size)] for row in range(size // 2)]
    arms = "".join(f"    | ({', '.join(row)}) -> {number}\n" for number, row in enumerate(rows))
    subject = ", ".join(f"n == {column % 12}" for column in range(size))
    source = f"let f n =\n    match ({subject}) with\n{arms}    | _ -> -1\n(import! std.functor).map f [0, 7, 11, 12]"
    assert value(source) == [0, 7, 11, -1]


def test_comparisons_with_nan_follow_ieee():
    source = """
let { nan } = import! std.float
let all a b : [Ord a] -> a -> a -> _ = [a < b, a <= b, a == b, a >= b, a > b, not (a /= b)]
let direct a b : Float -> Float -> _ = [a < b, a <= b, a == b, a >= b, a > b, not (a /= b)]
let orders = [(import! std.float).ord]
let unknown a b = all ?((import! std.array).index orders 0) a b
[unknown nan 1.0, unknown 1.0 nan, direct nan 1.0, direct 1.0 nan, direct nan nan]"""
    assert value(source) == [[False] * 6] * 5


def test_a_reordered_literal_reads_the_right_fields():
    assert value(
        'type R = { x : Int, y : String }\nlet rs : Array R = [{ y = "a", x = 1 }]\n'
        "(import! std.functor).map (\\r -> r.x) rs"
    ) == [1]


ACCEPTED = {
    "cyclic records": (
        "type Ring = { value : Int, next : Ring }\nrec\nlet a : Ring = { value = 1, next = b }\n"
        "let b : Ring = { value = 2, next = a }\nin [a.next.value, a.next.next.value]",
        [2, 1],
    ),
    "variables in a tuple type": ("let first p : (a, b) -> a = p._0\nfirst (1, 2)", 1),
    "a polymorphic part of a tuple": ("let (a, b) = (1, None)\na", 1),
    "a line after `else`": ("let r : Option Int =\n    if True then Some 1 else None\n    Some 2\nr", 2),
    "open variants merge": (
        "type A r = | A .. r\ntype B r = | B Int .. r\nlet f x =\n    match x with\n    | A -> 1\n    | B n -> n\n"
        "    | _ -> 0\nf A + f (B 5)",
        6,
    ),
    "a type that is found later": ("(\\x ->\n    let y = x * x\n    y + 0.5) 2.0", 4.5),
    "a wide character": ("'ß'", "ß"),
}


@pytest.mark.parametrize("name", ACCEPTED)
def test_programs_that_the_real_gluon_refuses(name):
    source, expected = ACCEPTED[name]
    assert value(source) == expected


def test_a_value_needed_too_early_is_an_error():
    with pytest.raises(CompileError, match="used before it is built"):
        value("rec let x = { a = x.b, b = 1 }\nin 1")
    with pytest.raises(RunError, match="before it was built"):
        value("let call f : (() -> Int) -> Int = f ()\nrec let x : { a : Int } = { a = call (\\_ -> x.a) }\nin x.a")
    with pytest.raises(RunError, match="<<loop>>"):
        value(
            "let { lazy, force, Lazy } = import! std.lazy\n"
            "rec let l : { it : Lazy Int } = { it = lazy (\\_ -> force l.it) }\nin force l.it"
        )


def test_trace_prints_even_if_its_result_is_unused():
    output = io.StringIO()
    value("let _ = (import! std.debug).trace { a = Some [1.5] }\n()", stdout=output)
    assert output.getvalue() == "{ a = Some [1.5] }\n"
