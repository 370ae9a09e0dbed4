"""Bytecode, machine code and kernels agree. SPIRULA_GLUON_FUNCTIONS sets how many random functions are tried."""

import math
import os
import platform
import subprocess
import sys

import numpy as np
import pytest

from spirula import Error
from spirula.gluon import VM, CompileError, MarshalError, OutOfTime, RunError, Variant
from spirula.gluon.native import linking
from spirula.gluon.runtime.hot import HotFunction
from tests.gluon import random_functions, random_structures
from tests.support import need_tool, spirula_command

COUNT = int(os.environ.get("SPIRULA_GLUON_FUNCTIONS", "40"))
DEVICES = os.environ.get("SPIRULA_GLUON_DEVICES", "cpu vulkan").split()


def eager(**options):
    """A VM that compiles each numeric function at its first call."""
    vm = VM(**options)
    vm.machine.hot = 0
    return vm


def compiled(vm):
    hooks = [value for namespace in vm.machine.namespaces.values() for value in namespace.values()]
    return [hook for hook in hooks if isinstance(hook, HotFunction) and hook.compilations]


def kernel(source, name="f", **options):
    vm = VM(**options)
    vm.load_script("m", source)
    return vm.kernel(f"m.{name}")


@pytest.fixture(params=DEVICES)
def device(request):
    if request.param == "vulkan":
        need_tool("spirv-val")
    return request.param


def outcome(function, *arguments):
    try:
        result = function(*arguments)
    except RunError as error:
        return error.message
    return int(result["whole"]), repr(float(result["real"]))


@pytest.mark.parametrize("seed", range(COUNT))
def test_random_function(seed):
    need_tool("spirv-val")
    plain, native = VM(native=False), eager()
    for vm in (plain, native):
        vm.load_script("m", random_functions.function(seed))
    inputs = random_functions.inputs(seed)
    expected = [outcome(plain.get_global("m.f"), *one) for one in inputs]

    looped = native.get_global("m.looped")
    for one, wanted in zip(inputs, expected, strict=True):
        assert outcome(looped, 1, *one) == wanted, one
        assert compiled(native)
        for hook in compiled(native):
            hook.allow(0)

    mapped = plain.kernel("m.f")
    subprocess.run(["spirv-val", "--target-env", "vulkan1.1", "-"], input=mapped.spirv, check=True)
    good = [one for one, wanted in zip(inputs, expected, strict=True) if not isinstance(wanted, str)]
    for device in DEVICES:
        results = mapped(*[np.array(column) for column in zip(*good, strict=True)], device=device) if good else []
        assert mapped.retried == 0
        assert [outcome(lambda same: same, row) for row in results] == [
            one for one in expected if not isinstance(one, str)
        ]
        for one, wanted in zip(inputs, expected, strict=True):
            if isinstance(wanted, str):
                assert outcome(lambda *given: mapped(*given, device=device), *one) == wanted, (device, one)  # noqa: B023


@pytest.mark.parametrize("seed", range(COUNT // 5))
def test_random_structures(seed):
    def outcomes(vm):
        vm.load_script("m", random_structures.program(seed))
        function = vm.get_global("m")
        for arguments in [(0, 0, ""), (3, 1, "a"), (40, 8, "å"), (12_000, 2, "b")]:
            try:
                yield function(*arguments)
            except RunError as error:
                yield error.message

    native = eager()
    assert list(outcomes(native)) == list(outcomes(VM(native=False)))
    assert compiled(native)


LISTS = """let list @ { List, ? } = import! std.list
let { foldl } = import! std.foldable
let upto n : Int -> List Int = if n == 0 then Nil else Cons n (upto (n - 1))
"""
HOT_PROGRAMS = {
    "lists that are garbage many times over": (
        LISTS + "let f n xs : Int -> List Int -> List Int =\n"
        "    if n == 0 then xs else f (n - 1) (list.functor.map (\\x -> x + 1) xs)\nf 400000 (upto 3)",
        [400003, 400002, 400001],
    ),
    "more garbage than the heap holds": (
        LISTS + "let f n t : Int -> Int -> Int = if n == 0 then t else f (n - 1) (foldl (+) t (upto 1000))\nf 40000 0",
        40000 * 500500,
    ),
    "a tree whose parts are shared": (
        "type Tree = | Leaf | Fork Tree Tree\n"
        "let depth tree =\n    match tree with\n    | Leaf -> 0\n    | Fork left _ -> 1 + depth left\n"
        "let f tree : Tree -> Tree = if depth tree >= 200 then tree else f (Fork tree tree)\ndepth (f (f (f Leaf)))",
        200,
    ),
    "lists of two types": (
        LISTS + "let size xs : List a -> Int = foldl (\\t _ -> t + 1) 0 xs\n"
        "let f n xs : Int -> List a -> Int = if n == 0 then 0 else size xs + f (n - 1) xs\n"
        "f 2 (upto 3) + f 10 (Cons 0.5 Nil) + f 100 (Cons (upto 2) Nil)",
        116,
    ),
    "records with strings": (
        "type Pet = { name : String, age : Int }\nlet f n pet : Int -> Pet -> Pet =\n"
        "    if n == 0 then pet\n"
        '    else f (n - 1) { name = if pet.name == "a" then "b" else pet.name, age = pet.age + 1 }\n'
        '[f 2 { name = "a", age = 0 }, f 3 { name = "å", age = 0 }]',
        [{"name": "b", "age": 2}, {"name": "å", "age": 3}],
    ),
    "recursion": ("let f n : Int -> Int = if n < 2 then n else f (n - 1) + f (n - 2)\nf 20", 6765),
    "mutual recursion": (
        "rec\nlet a n : Int -> Int = if n == 0 then 0 else 1 + b (n - 1)\n"
        "let b n : Int -> Int = if n == 0 then 0 else 2 + a (n - 1)\nin a 101",
        151,
    ),
    "captured values": (
        "let f k : Int -> Int =\n"
        "    let go i t = if i == k then t else go (i + 1) (t + i * k)\n    go 0 0\nf 10 + f 100",
        495450,
    ),
    "an option as state": (
        "let f n best : Int -> Option Int -> Option Int = if n == 0 then best else f (n - 1) (Some n)\nf 5 None",
        1,
    ),
    "arrays that are garbage many times over": (
        "let { map } = import! std.functor\n"
        "let f n xs : Int -> Array Int -> Array Int = if n == 0 then xs else f (n - 1) (map (\\x -> x + 1) xs)\n"
        "f 300000 [1, 2, 3]",
        [300001, 300002, 300003],
    ),
    "recursion too deep for the machine's stack": (
        "let f n : Int -> Int = if n == 0 then 0 else 1 + f (n - 1)\nf 300000",
        300000,
    ),
    "a loop in the state monad": (
        "let { State, modify, execState, ? } = import! std.state\n"
        "let f n : Int -> State Int () =\n"
        "    if n == 0 then modify negate else flat_map (\\_ -> f (n - 1)) (modify ((+) n))\n"
        "execState (f 100) 0",
        -5050,
    ),
    "the C library": (
        "let { sin, powf } = import! std.float\n"
        "let f n x : Int -> Float -> Float = if n == 0 then x else f (n - 1) (powf 2.0 (sin x))\nf 2 1.0",
        2.0 ** math.sin(2.0 ** math.sin(1.0)),
    ),
}


@pytest.mark.parametrize("name", HOT_PROGRAMS)
def test_hot_function(name):
    source, expected = HOT_PROGRAMS[name]
    vm = eager()
    vm.load_script("m", source)
    assert vm.get_global("m") == expected
    assert compiled(vm) and (any(hook.native for hook in compiled(vm)) or "too deep" in name)


def test_code_also_loads_through_llvm(monkeypatch):
    monkeypatch.setattr(linking, "_load_elf", lambda _: None)
    test_hot_function("the C library")


def test_an_error_in_machine_code_has_its_place():
    with pytest.raises(RunError, match="Arithmetic overflow") as caught:
        eager().run_expr("m", "let grow n : Int -> Int =\n    grow (n * 3)\ngrow 1")
    assert caught.value.trace[0] == ("grow", "m", 2)


def test_only_a_long_run_loads_llvm_and_only_once(tmp_path):
    program = tmp_path / "count.glu"
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}

    def loads_llvm(rounds):
        program.write_text(f"let f n t : Int -> Int -> Int = if n == 0 then t else f (n - 1) (t + n)\nf {rounds} 0")
        result = spirula_command("run", program, env=environment)
        assert result.stdout == f"{rounds * (rounds + 1) // 2}\n"
        return "llvmlite" in result.stderr

    assert not loads_llvm(50_000)
    assert loads_llvm(1_000_000_000)
    assert not loads_llvm(1_000_000_000) or (sys.platform, platform.machine()) != ("linux", "x86_64")


def test_short_nested_loops_and_single_passes_stay_bytecode():
    nested = (
        "let inner n t : Int -> Int -> Int = if n == 0 then t else inner (n - 1) (t + n)\n"
        "let outer n t : Int -> Int -> Int = if n == 0 then t else outer (n - 1) (inner 100 t)\nouter 500 0"
    )
    for source, expected in [(nested, 500 * 5050), (LISTS + "foldl (+) 0 (upto 300000)", 150000 * 300001)]:
        vm = VM()
        vm.load_script("m", source)
        assert (vm.get_global("m"), compiled(vm)) == (expected, [])


def test_machine_code_that_loses_time_is_given_up():
    vm = VM()
    vm.load_script("m", "let f xs : Array Float -> Float = (import! std.array).foldable.foldl (+) 0.0 xs\nf")
    total = vm.get_global("m")
    assert all(total([1.0, 2.0, count]) == 3 + count for count in range(70_000))
    assert [hook.is_given_up for hook in compiled(vm)] == [True]


def test_cached_code_reads_a_global_list_afresh():
    source = (
        LISTS
        + """let xs = upto (import! host).k
let f n : Int -> Int = if n == 0 then 0 else foldl (+) (f (n - 1)) xs
f 2"""
    )
    for k in (2, 100):
        vm = eager()
        vm.add_module("host", {"k": k})
        vm.load_script("m", source)
        assert vm.get_global("m") == k * (k + 1)
        assert compiled(vm)


def test_cached_code_notices_a_changed_global():
    source = "let { k } = import! host\nlet f n t : Int -> Int -> Int = if n == 0 then t else f (n - 1) (t + k)\nf 3 0"
    for k in (1, 2):
        vm = eager()
        vm.add_module("host", {"k": k})
        vm.load_script("m", source)
        assert vm.get_global("m") == 3 * k
        assert compiled(vm)


def test_kernel_arguments_and_results(device):
    source = """
let array = import! std.array
let f point weights scale : { x : Int, y : Float } -> Array Float -> Option Float -> (Bool, Option Float) =
    (point.x > 0, (import! std.option).functor.map (\\s -> s * point.y * array.index weights point.x) scale)
{ f }"""
    points = np.array([[(0, 1.0), (1, 2.0)]], [("x", "i4"), ("y", "f8")])
    flags, values = kernel(source)(points, np.array([10.0, 100.0]), [None, 0.5], device=device)
    assert (flags.tolist(), values.tolist()) == ([[False, True]], [[None, 100.0]])


def test_kernel_broadcasts_and_spans_launches(device):
    rows, columns = np.arange(300)[:, None], np.arange(100)
    result = kernel("let f a b c : Int -> Int -> Int -> Int = a * b + c\n{ f }")(rows, columns, 7, device=device)
    assert np.array_equal(result, rows * columns + 7)


def test_the_lowest_failing_element_is_reported(device):
    with pytest.raises(RunError, match="element 2: Arithmetic overflow"):
        kernel("let f a : Int -> Int = 10 / a\n{ f }")(np.array([1, 2, 0, 5, 0]), device=device)


def test_long_loops_are_finished_and_endless_ones_stopped(device):
    source = "let f n t : Int -> Int -> Int = if n == 0 then t else f (n - 1) (if t < 0 then t else t + 1)\n{ f }"
    assert kernel(source)(np.array([5, 70_000, 3_000_000]), 0, device=device).tolist() == [5, 70_000, 3_000_000]
    with pytest.raises(OutOfTime):
        kernel(source, time_limit=1)(np.array([-1]), -1, device=device)


@pytest.mark.parametrize("name", "exp exp2 ln log2 log10 sin cos tan atan acos sinh cosh tanh".split())
def test_kernel_functions_are_close_to_the_bytecode(name, device):
    vm = VM()
    values = np.concatenate([np.random.default_rng(0).normal(0, scale, 50) for scale in (1e-5, 0.5, 30)] + [[0, 1e9]])
    expected = [vm.get_global(f"std.float.{name}")(value) for value in values.tolist()[::3]]
    np.testing.assert_allclose(vm.kernel(f"std.float.{name}")(values[::3], device=device), expected, rtol=1e-14)


NARROW = """
let gpu @ { F32, U32, I32, f32, u32, i32, vec3, ? } = import! std.gpu
let half = f32 0.5
let f x seed : F32 -> U32 -> { light : F32, hash : U32, step : I32 } =
    let normal = gpu.cross (vec3 x half (f32 1.0)) (gpu.splat (x * x))
    {
        light = if x < half then gpu.dot normal normal else half,
        hash = gpu.bitxor (seed * u32 2654435761) (gpu.shr seed (u32 15)),
        step = gpu.f32_to_i32 (x * f32 100.0) / i32 3,
    }
{ f }"""


def test_narrow_numbers_match_and_need_no_64_bit_types(device):
    vm = VM()
    vm.load_script("m", NARROW)
    x, seeds = np.linspace(-2, 2, 41, dtype="f4"), np.arange(41, dtype="u4") * 100_000_000
    mapped = vm.kernel("m.f")
    expected = [tuple(vm.get_global("m.f")(*pair).values()) for pair in zip(x, seeds, strict=True)]
    assert mapped(x, seeds, device=device).tolist() == expected
    assert (
        "64"
        not in subprocess.run([need_tool("spirv-dis"), "--raw-id", "-"], input=mapped.spirv, capture_output=True)
        .stdout.decode()
        .split("OpMemoryModel")[0]
        .split("OpCapability", 1)[1]
    )


def test_a_polymorphic_function_takes_a_type(device):
    vm = VM()
    vm.load_script("m", "let double x : [Num a] -> a -> a = x + x\n{ double }")
    assert vm.kernel("m.double", "Float -> Float")([1.5], device=device).tolist() == [3.0]
    with pytest.raises(Error):
        vm.kernel("m.double", "String -> String")


@pytest.mark.parametrize(
    ("body", "reason", "column"),
    [
        ("if n < 1 then 0 else 1 + f (n - 1)", "recurse", 30),
        ('if (if n < 1 then "a" else "b") == "a" then 1 else 2', "choose between strings", 14),
        ("1 + (import! std.string).len (show n)", "call `show_int`", 35),
    ],
)
def test_what_cannot_be_lowered_is_pointed_at(body, reason, column):
    with pytest.raises(CompileError, match=reason) as caught:
        kernel(f"let f n : Int -> Int =\n    {body}\n{{ f }}")
    assert (caught.value.line, caught.value.column) == (2, column)


@pytest.mark.parametrize("arguments", [([1.5],), ([1 << 63],), (["a"],), (1, 2), (Variant("A"),)])
def test_kernel_arguments_are_checked(arguments):
    with pytest.raises(MarshalError):
        kernel("let f a : Int -> Int = a\n{ f }")(*arguments)


def test_an_array_of_fixed_length_is_a_last_axis(device):
    source = """
let slowly n total : Int -> Int -> Int = if n == 0 then total else slowly (n - 1) (total + 1)
let f n : Int -> Array Int = if n > 1 then (import! std.functor).map (\\x -> x * slowly n 0) [1, 2] else [0, n]
{ f }"""
    mapped = kernel(source, time_limit=60)
    assert (mapped([1, 2, 5000], device=device).tolist(), mapped.retried) == ([[0, 1], [2, 4], [5000, 10000]], 1)
    with pytest.raises(Error, match="length is fixed"):
        kernel("let f n : Int -> Array Int = if n > 1 then [n] else [n, n]\n{ f }")


EDGES = {
    "int": [0, 1, -1, 7, -3, 1 << 32, -(1 << 31), (1 << 63) - 1, -(1 << 63)],
    "byte": [0, 1, 9, 16, 200, 255],
    "float": [0.0, -0.0, 0.1, -7.5, 2.5, 1e18, 1e-5, math.inf, math.nan],
}
WRITTEN_IN_GLUON = {
    "int": "overflowing_add overflowing_sub overflowing_mul saturating_add saturating_sub saturating_mul checked_rem",
    "byte": "shl shr wrapping_add wrapping_sub wrapping_mul saturating_add saturating_sub saturating_mul",
    "float": "rem rem_euclid",
}


@pytest.mark.parametrize("module", WRITTEN_IN_GLUON)
def test_primitives_without_instructions_are_exact(module, device):
    calls = ", ".join(f"m.{name} a b" for name in WRITTEN_IN_GLUON[module].split())
    vm = VM()
    vm.load_script("m", f"let m = import! std.{module}\nlet f a b = Some ({calls})\n{{ f }}")
    pairs = [(left, right) for left in EDGES[module] for right in EDGES[module]]
    found = vm.kernel("m.f")(*map(np.array, zip(*pairs, strict=True)), device=device)
    assert list(map(repr, found)) == [repr(vm.get_global("m.f")(*pair)) for pair in pairs]


def test_mutual_tail_calls_are_a_loop(device):
    source = """rec
let even n : Int -> Bool = if n == 0 then True else odd (n - 1)
let odd n : Int -> Bool = if n == 0 then False else even (n - 1)
in { f = even }"""
    assert kernel(source)([0, 7, 100], device=device).tolist() == [True, False, True]


def test_an_error_may_have_a_computed_message(device):
    source = """let f n : Int -> Int =
    if n < 0 then error ("below 0: " ++ show n) else if n == 0 then 7 else f (n - 2)
{ f }"""
    vm = eager()
    vm.load_script("m", source)
    assert vm.get_global("m.f")(4) == vm.kernel("m.f")([4], device=device)[0] == 7 and compiled(vm)
    for function in (vm.get_global("m.f"), lambda n: vm.kernel("m.f")([n], device=device)):
        with pytest.raises(RunError, match="below 0: -1"):
            function(5)


def test_division_with_a_constant_zero(device):
    source = "let f x : Float -> _ = (x / 0.0, 0.0 / x, x / (import! std.float).round 0.1)\n{ f }"
    found = kernel(source)([-2.0, 0.0], device=device)
    assert repr([part.tolist() for part in found]) == "[[-inf, nan], [-0.0, nan], [-inf, nan]]"
