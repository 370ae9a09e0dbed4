"""Python's side of the border."""

import enum
import io
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple, TypedDict, TypeVar

import numpy as np
import pytest
from numpy.typing import NDArray

from spirula import Error
from spirula.gluon import IO, VM, CompileError, MarshalError, Opaque, RunError, StackOverflow, Variant

T = TypeVar("T")


@dataclass
class Point:
    x: float
    y: float


class Color(enum.Enum):
    RED = 1
    GREEN = 2


class Account:
    balance = 0


def middle(a: Point, b: Point) -> Point:
    return Point((a.x + b.x) / 2, (a.y + b.y) / 2)


def other(color: Color) -> Color:
    return Color.GREEN if color is Color.RED else Color.RED


def deposit(account: Account, amount: int) -> IO[int]:
    account.balance += amount
    return account.balance


def first(items: list[T]) -> T | None:
    return items[0] if items else None


def apply_twice(function: Callable[[int], int], value: int) -> int:
    return function(function(value))


def normalized(values: NDArray[np.float64]) -> NDArray[np.float64]:
    return values / values.sum()


def lying() -> int:
    return "one"


def failing(reason: str) -> IO[None]:
    raise KeyError(reason)


@pytest.fixture
def vm():
    vm = VM(run_io=True)
    members = [Point, Color, Account, middle, other, deposit, first, apply_twice, normalized, lying, failing]
    vm.add_module("host", members)
    return vm


def run(vm, source):
    return vm.run_expr("test", f"let host @ {{ Point, Color, Account }} = import! host\n{source}").value


def identity(type, **options):
    header = "let { List } = import! std.list\nlet { Result } = import! std.result\n"
    return VM(**options).run_expr("id", f"{header}let id x : ({type}) -> _ = x\nid").value


@pytest.mark.parametrize(
    ("type", "value"),
    [
        ("Int", -(1 << 63)),
        ("Float", 0.5),
        ("String", "å😀"),
        ("Char", "å"),
        ("Byte", 255),
        ("Bool", True),
        ("()", None),
        ("Array (Int, String)", [(1, "a")]),
        ("{ a : Option Int, b : Option Int }", {"a": None, "b": 1}),
        ("Option (Option Int)", Variant("Some", None)),
        ("Result String Int", Variant("Err", "no")),
        ("List Int", list(range(100_000))),
        ("a", object()),
        ("{ x : Int | r }", {"x": 1, "other": object()}),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_round_trip(type, value):
    assert identity(type)(value) == value


@pytest.mark.parametrize(
    ("type", "value"),
    [
        ("Int", 1 << 63),
        ("Int", True),
        ("Int", 1.0),
        ("Float", "1"),
        ("String", b"a"),
        ("String", "\ud800"),
        ("Char", "ab"),
        ("Byte", 256),
        ("Bool", 1),
        ("Array Int", "12"),
        ("Array Int", np.zeros(2)),
        ("Array Int", np.zeros((2, 2), int)),
        ("(Int, Int)", (1, 2, 3)),
        ("{ a : Int }", {"b": 1}),
        ("{ a : Int }", {"a": "x"}),
        ("Result String Int", Variant("Ok", 1, 2)),
        ("Int -> Int", 3),
    ],
)
def test_wrong_values_are_refused(type, value):
    with pytest.raises(MarshalError):
        identity(type)(value)


def test_numpy_both_ways():
    result = identity("Array Float", numpy=True)(np.arange(3, dtype="f4"))
    assert (result.dtype, result.tolist()) == (np.float64, [0.0, 1.0, 2.0])


def test_state_is_kept_between_calls(tmp_path):
    vm = VM()
    (tmp_path / "shapes.glu").write_bytes(
        b"\xef\xbb\xbflet area w h : Int -> Int -> Int = w * h\r\n{ area, unit = { side = 1 } }"
    )
    vm.load_file(tmp_path / "shapes.glu")
    vm.load_script("app.main", "let { area } = import! shapes\n{ square = \\n -> area n n }")
    assert vm.get_global("app.main.square")(7) == 49
    assert vm.get_global("shapes.area")(2)(3) == 6
    assert vm.get_global("shapes").unit.side == 1
    assert str(vm.typecheck("t", "(import! shapes).area")) == "Int -> Int -> Int"
    with pytest.raises(CompileError, match="no field `volume`"):
        vm.get_global("shapes.volume")
    with pytest.raises(CompileError, match="mismatched"):
        vm.get_global("shapes.area", "Int -> Int")
    with pytest.raises(Error):
        VM().get_global("shapes.area")


def test_a_module_can_be_replaced():
    vm = VM()
    for number in (1, 2):
        vm.load_script("setting", f"{number}")
        vm.load_script("user", "(import! setting) * 10")
        assert vm.get_global("user") == number * 10


def test_mutable_state_and_opaque_values():
    vm = VM(run_io=True)
    vm.load_script("counter", "(import! std.reference).ref 0")
    bump = (
        "let { modify, load } = import! std.reference\nlet { ? } = import! std.io\n"
        "\\r -> flat_map (\\_ -> load r) (modify r (\\n -> n + 1))"
    )
    function, counter = vm.run_expr("bump", bump, "_ -> IO Int").value, vm.get_global("counter")
    assert isinstance(counter, Opaque)
    assert [function(counter), function(counter)] == [1, 2]
    with pytest.raises(MarshalError):
        function(vm.run_expr("other", '(import! std.reference).ref ""').value)


def test_an_overloaded_global_takes_a_type():
    vm = VM()
    assert vm.get_global("std.num.(+)", "Float -> Float -> Float")(1.5, 1) == 2.5
    vm.load_script("m", "{ show }")
    with pytest.raises(MarshalError, match="implicit"):
        vm.get_global("m").show(1)


def test_host_functions_and_classes(vm):
    assert run(vm, "host.middle { x = 0.0, y = 2.0 } { x = 1.0, y = 0.0 }") == Point(0.5, 1.0)
    assert run(vm, "host.other RED") is Color.GREEN
    assert run(vm, '(host.first ["a"], host.first [{ n = 1 }], host.first [1.0] == None)') == ("a", {"n": 1}, False)
    assert run(vm, "host.apply_twice (\\n -> n * 3) 2") == 18
    assert run(vm, "host.normalized [1.0, 3.0]") == [0.25, 0.75]
    with pytest.raises(CompileError):
        run(vm, "host.other 1")


def test_opaque_objects_and_actions(vm):
    account = Account()
    pay = run(
        vm,
        "let { ? } = import! std.io\n\\a ->\n    let unused = host.deposit a 100\n"
        "    host.deposit a 1\n    host.deposit a 2",
    )
    assert (pay(account), account.balance) == (3, 3)
    with pytest.raises(MarshalError):
        pay(Point(0, 0))


def test_the_hosts_faults_are_errors(vm):
    with pytest.raises(MarshalError, match="result of `lying`"):
        run(vm, "host.lying ()")
    with pytest.raises(RunError) as caught:
        run(vm, 'host.failing "key"')
    assert isinstance(caught.value.__cause__, KeyError)
    assert (
        run(vm, 'let io = import! std.io\nio.catch (io.functor.map (\\_ -> "") (host.failing "key")) io.wrap')
        == "KeyError: 'key'"
    )


def test_recursion_through_the_host_has_a_limit(vm):
    with pytest.raises(StackOverflow):
        run(vm, "let f n : Int -> Int = host.apply_twice f n\nf 0")
    assert run(vm, "1") == 1


@pytest.mark.parametrize("members", [{"f": lambda x: x}, {"Upper": middle}, {"let": 1}, {"table": {}}])
def test_what_has_no_gluon_type_is_refused(members):
    with pytest.raises(MarshalError, match="cannot expose"):
        VM().add_module("bad", members)


def test_named_tuples_and_typed_dictionaries_are_records():
    class Size(NamedTuple):
        width: int
        height: int

    class Summary(TypedDict):
        area: int

    def summarize(size: Size) -> Summary:
        return {"area": size.width * size.height}

    vm = VM()
    vm.add_module("host", [summarize])
    assert vm.run_expr("script", "((import! host).summarize { width = 2, height = 3 }).area").value == 6


def test_source_that_is_not_unicode_is_refused():
    with pytest.raises(Error, match="script:1:2: not UTF-8"):
        VM().run_expr("script", '"\ud800"')


def test_a_module_may_be_a_function_of_several_parameters():
    vm = VM()
    assert vm.run_expr("script", "\\a b -> a #Int- b").value(5, 3) == 2
    assert vm.get_global("std.cmp.max", "Int -> Int -> Int")(1, 2) == 2
    for _ in range(2):
        vm.load_script("subtract", "let subtract a b : Int -> Int -> Int = a - b\nsubtract")
        assert vm.get_global("subtract")(5)(3) == vm.run_expr("script", "(import! subtract) 5 3").value == 2


@pytest.mark.parametrize("native", [False, True])
def test_a_pure_function_may_go_deeper_than_pythons_limit(native):
    source = "let depth n : Int -> Int = if n == 0 then 0 else 1 + depth (n - 1)\ndepth"
    depth, limit = VM(native=native, stack_limit=50_000).run_expr("depth", source).value, sys.getrecursionlimit()
    assert [depth(count) for count in (3, 40_000, 3)] == [3, 40_000, 3]
    with pytest.raises(StackOverflow):
        depth(-1)
    assert sys.getrecursionlimit() == limit


def test_a_deep_function_with_effects_runs_once():
    output = io.StringIO()
    source = """let depth n : Int -> Int = if n == 0 then 0 else 1 + depth (n - 1)
let traced n =
    let _ = (import! std.debug).trace n
    depth n
traced"""
    assert VM(stdout=output).run_expr("traced", source).value(3000) == 3000
    assert output.getvalue() == "3000\n"


def test_threads_leave_the_recursion_limit_as_they_found_it():
    source = "let depth n : Int -> Int = if n == 0 then 0 else 1 + depth (n - 1)\ndepth"
    functions = [VM(native=False).run_expr("depth", source).value for _ in range(4)]
    limit, interval = sys.getrecursionlimit(), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            totals = list(pool.map(lambda depth: sum(depth(1500) for _ in range(60)), functions))
    finally:
        sys.setswitchinterval(interval)
    assert (totals, sys.getrecursionlimit()) == ([90_000] * 4, limit)


@pytest.mark.parametrize(
    ("type", "value", "field"), [("{ a : Int, b : Int }", {"a": 1, "b": ""}, "b"), ("(Int, Int)", (1, ""), "_1")]
)
def test_a_wrong_field_is_named(type, value, field):
    with pytest.raises(MarshalError, match=f"in the field `{field}`: expected Int"):
        identity(type)(value)
