"""LLVM IR as a source: what only optimizers and other targets make."""

import random
import subprocess

import numpy as np
import pytest

import spirula
from spirula.driver.compilers import INCLUDE
from tests.run.shaders import on_every_device
from tests.support import need_tool


def signed(value, width):
    return value - (value >> width - 1 << width)


def toward_zero(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def integer_operations(w):
    """Each instruction on %a, %b and the shift %s, and its value for unsigned a and b and signed x and y."""
    t, low, high = f"i{w}", -(1 << w - 1), (1 << w - 1) - 1

    def call(name, *more):
        return f"call {t} @llvm.{name}.{t}({', '.join([f'{t} %a', *more])})"

    b = f"{t} %b"
    return {
        **{
            f"{name} {t} %a, %b": f"a {symbol} b"
            for name, symbol in zip("add sub mul xor udiv urem".split(), "+ - * ^ // %".split(), strict=True)
        },
        f"sdiv {t} %a, %b": "toward_zero(x, y)",
        f"srem {t} %a, %b": "x - toward_zero(x, y) * y",
        f"shl {t} %a, %s": "a << s",
        f"lshr {t} %a, %s": "a >> s",
        f"ashr {t} %a, %s": "x >> s",
        call("smax", b): "max(x, y)",
        call("umin", b): "min(a, b)",
        call("abs", "i1 false"): "abs(x)",
        call("ctpop"): "a.bit_count()",
        call("ctlz", "i1 false"): f"{w} - a.bit_length()",
        call("cttz", "i1 false"): f"(a & -a).bit_length() - 1 if a else {w}",
        call("bitreverse"): f"int(format(a, '0{w}b')[::-1], 2)",
        call("fshl", b, b): f"(a << {w} | b) << b % {w} >> {w}",
        call("fshr", b, b): f"(a << {w} | b) >> b % {w}",
        call("sadd.sat", b): f"min(max(x + y, {low}), {high})",
        call("usub.sat", b): "max(a - b, 0)",
        call("sshl.sat", f"{t} %s"): f"min(max(x << s, {low}), {high})",
        f"call {t} @llvm.scmp.{t}.{t}({t} %a, {b})": "(x > y) - (x < y)",
        f"sext i1 %overflows to {t}": f"-(not {low} <= x * y <= {high})",
        f"call {t} @llvm.fptosi.sat.{t}.f32(float %near)": f"min(max(int(nearest_float(x)), {low}), {high})",
    }


def nearest_float(x):
    dropped = max(abs(x).bit_length() - 24, 0)
    kept, rest = divmod(x, 1 << dropped)
    return kept + (2 * rest + kept % 2 > 1 << dropped) << dropped


@pytest.mark.parametrize("device", ["vulkan"])
@pytest.mark.parametrize("width", [3, 8, 24, 33, 64, 72, 128])
def test_integers_of_any_width(load, device, width):
    t, operations = f"i{width}", integer_operations(width)
    lines = [
        f"%r{at} = {operation}\n%p{at} = getelementptr i128, ptr %row, i64 {at}\nstore {t} %r{at}, ptr %p{at}"
        for at, operation in enumerate(operations)
    ]
    kernel = load(
        ".ll",
        f"""declare i64 @get_global_id(i32)
        define void @k(ptr %in, ptr %out) {{
            %id = call i64 @get_global_id(i32 0)
            %pair = getelementptr [2 x i128], ptr %in, i64 %id
            %second = getelementptr i128, ptr %pair, i64 1
            %row = getelementptr [{len(lines)} x i128], ptr %out, i64 %id
            %a = load {t}, ptr %pair
            %b = load {t}, ptr %second
            %s = urem {t} %b, {width}
            %near = sitofp {t} %a to float
            %product = call {{{t}, i1}} @llvm.smul.with.overflow.{t}({t} %a, {t} %b)
            %overflows = extractvalue {{{t}, i1}} %product, 1
            {chr(10).join(lines)}
            ret void
        }}""",
    )
    generator, mask = random.Random(width), (1 << width) - 1
    numbers = [
        generator.choice([1, -1]) * generator.getrandbits(generator.randint(1, width)) & mask for _ in range(128)
    ]
    pairs = [(a, b if 0 < b < mask else 2) for a, b in zip(numbers[::2], numbers[1::2], strict=True)]
    given, out = (
        b"".join(one.to_bytes(16, "little") for pair in pairs for one in pair),
        np.zeros((64, len(lines), 16), "u1"),
    )
    kernel(given, out, size=64, device=device)
    for (a, b), row in zip(pairs, out, strict=True):
        names = globals() | dict(a=a, b=b, x=signed(a, width), y=signed(b, width), s=b % width)
        found = {operation: int.from_bytes(cell, "little") for operation, cell in zip(operations, row, strict=True)}
        assert found == {operation: eval(formula, names) & mask for operation, formula in operations.items()}, (a, b)


@on_every_device
def test_a_loop_with_two_ways_in_and_a_wide_switch(load, device):
    kernel = load(
        ".ll",
        """define void @k(ptr %out, i64 %key) {
        entry:
            switch i64 %key, label %done [ i64 4294967297, label %even
                                           i64 1, label %odd ]
        even:
            %e = phi ptr [ %out, %entry ], [ %o.next, %odd ]
            store i16 2, ptr %e
            %e.next = getelementptr i16, ptr %e, i64 1
            br label %odd
        odd:
            %o = phi ptr [ %out, %entry ], [ %e.next, %even ]
            store i16 1, ptr %o
            %o.next = getelementptr i16, ptr %o, i64 1
            %end = getelementptr i8, ptr %out, i64 8
            %more = icmp ult ptr %o.next, %end
            br i1 %more, label %even, label %done
        done:
            ret void
        }""",
    )
    for key, expected in ((2**32 + 1, [2, 1, 2, 1, 0]), (1, [1, 2, 1, 2, 1]), (2**33 + 1, [0] * 5)):
        out = np.zeros(5, np.int16)
        kernel(out, key, size=1, device=device)
        assert out.tolist() == expected


@on_every_device
@pytest.mark.parametrize("clang", ["clang-14", "clang-22"])
@pytest.mark.parametrize("form", [".ll", ".bc"])
def test_code_that_was_vectorized_for_another_target(source, device, clang, form):
    path = source(
        ".c",
        """void k(const unsigned char *restrict bytes, int *restrict out, const float *x, int n) {
            int sum = 0, largest = 0;
            for (int i = 0; i < n; i++) { sum += bytes[i] * bytes[n - 1 - i]; }
            for (int i = 0; i < n; i++) { if (bytes[i] > largest) largest = bytes[i]; }
            for (int i = 0; i < n; i++) if (x[i] > 3) out[2 + i] = x[bytes[i] % 8];
            out[0] = sum; out[1] = largest;
        }""",
    )
    flags = ["--target=x86_64-linux-gnu", "-march=skylake-avx512", "-O3", "-emit-llvm", "-S" if form == ".ll" else "-c"]
    subprocess.run([need_tool(clang), *flags, "-I", INCLUDE, path, "-o", path.with_suffix(form)], check=True)
    data, x, out = (
        np.random.default_rng(0).integers(0, 256, 75, np.uint8),
        np.arange(75, dtype="f4") % 7,
        np.zeros(77, "i4"),
    )
    spirula.kernel(path.with_suffix(form))(data, out, x, 75, size=1, device=device)
    assert out.tolist() == [data.astype(int) @ data[::-1], data.max(), *np.where(x > 3, x[data % 8], 0)]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("call void @k(ptr %p)", "recursion"),
        ("call void %p()", "function pointers"),
        ('call void asm "nop", ""()', "inline assembly"),
        ("%x = load fp128, ptr %p", "the type fp128"),
        ("%x = atomicrmw add ptr %p, i8 1 monotonic", "32 and 64 bits"),
        ("%x = alloca [1000000000 x i32]\n store i8 0, ptr %x\n store ptr %x, ptr %p", "past the limit"),
        ("%x = call i32 @sinf(ptr %p)", "does not have the types of the built-in 'sinf'"),
        ("%x = call i32 @llvm.umin.i32(i32 1, i64 2)", "does not match the declaration"),
    ],
)
def test_an_error_names_the_line_of_the_text(source, line, cause):
    declared = "declare i32 @sinf(ptr) declare i32 @llvm.umin.i32(i32, i32)"
    text = f"{declared}\ndefine void @k(ptr %p) {{\n  ; a comment\n  store i8 1, ptr %p\n{line}\nret void\n}}"
    with pytest.raises(spirula.Error, match=rf"kernel\.ll:5: in 'k': .*{cause}"):
        spirula.build(source(".ll", text))


def test_calls_that_double_at_every_level_are_refused(source):
    levels = [
        f"define internal void @f{n}() {{\n{f'call void @f{n + 1}(){chr(10)}' * 2}ret void\n}}" for n in range(60)
    ]
    text = "\n".join(
        [*levels, "define internal void @f60() { ret void }", "define void @k() { call void @f0()\nret void }"]
    )
    with pytest.raises(spirula.Error, match="with its calls inlined, the kernel has more than"):
        spirula.build(source(".ll", text))


@on_every_device
def test_position_independent_tables(load, source, device):
    text = """void k(int *a) {
        const char *name = "none";
        switch (a[0]) { case 0: name = "zero"; break; case 1: name = "one"; break; case 2: name = "two"; break; }
        a[0] = name[a[1]];
    }"""
    command = [need_tool("clang-22"), *"--target=x86_64-linux -fPIC -O2 -S -emit-llvm -o -".split(), source(".c", text)]
    compiled = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "llvm.load.relative" in compiled
    kernel, rows = load(".ll", compiled), np.array([[0, 3], [1, 2], [2, 1], [3, 0]], np.int32)
    for row in rows:
        kernel(row, size=1, device=device)
    assert bytes(rows[:, 0].tolist()) == b"oewn"
