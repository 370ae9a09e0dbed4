"""Kernels in plain C and in Rust."""

import math

import numpy as np
import pytest

import spirula
from spirula.ir import op
from spirula.ir.editor import all_nodes
from tests.building.random_c import disagreements
from tests.run.shaders import on_every_device
from tests.support import need_tool

at_both_levels = pytest.mark.parametrize("level", ["-O0", "-O2"])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("device", ["vulkan"])
def test_a_random_program_agrees_with_the_host(seed, device):
    assert disagreements(seed, devices=(device, "interpreter")) == []


@on_every_device
@pytest.mark.parametrize("clang", ["clang-14", "clang-22"])
@at_both_levels
def test_c_has_its_library_and_workgroups(load, monkeypatch, device, clang, level):
    monkeypatch.setenv("SPIRULA_CLANG", need_tool(clang))
    kernel = load(
        ".c",
        """#include <math.h>
        #include <spirula.h>
        #include <stdatomic.h>
        #include <stdbool.h>
        #include <stdlib.h>
        #include <string.h>
        void k(double *out, atomic_int *count, const char *text, bool flag) {
            WORKGROUP int tile[4];
            int me = get_local_id(0), exponent;
            tile[me] = -me;
            barrier();
            double values[] = {pow(*out + 2, 0.3) + cosf(me), frexp(me + 39, &exponent), fmodf(7, me), lround(me * .5)};
            barrier();
            out[me] = values[me] + abs(tile[3 - me]) + strlen(text + me) * flag + exponent + isnan(*values);
            atomic_fetch_add(count, me);
        }""",
        level,
    )
    out, count = np.zeros(4), np.zeros(1, np.int32)
    kernel(out, count, b"four\0", True, size=4, device=device)
    assert out.tolist() == pytest.approx([2**0.3 + 1 + 13, 0.625 + 11, 1 + 9, 2 + 7], 1e-15) and count[0] == 6
    with pytest.raises(spirula.Error, match="'out' holds float64, not float32"):
        kernel(out.astype("f4"), count, b"\0" * 5, True, size=4, device=device)


@on_every_device
def test_a_failed_assertion_names_its_line(load, device):
    kernel = load(".c", "#include <assert.h>\nvoid k(int *a) {\nassert(a[0]);\na[2] = 1;\nassert(a[1]);\n}")
    kernel(np.ones(3, np.int32), size=1, device=device)
    for line, values in ((3, [0, 1, 0]), (5, [1, 0, 0])):
        with pytest.raises(spirula.Error, match=rf"kernel\.c:{line}:1: the kernel stopped: an assertion failed"):
            kernel(np.array(values, np.int32), size=1, device=device)


@on_every_device
@at_both_levels
def test_a_threaded_interpreter_with_static_state(load, device, level):
    kernel = load(
        ".c",
        """static int stack[4], *top = stack;
        void k(const char *code, int *result) {
            static void *const steps[] = {&&stop, &&push, &&add, &&multiply};
            goto *steps[*code++];
            push: *top++ = *code++; goto *steps[*code++];
            add: top--; top[-1] += *top; goto *steps[*code++];
            multiply: top--; top[-1] *= *top; goto *steps[*code++];
            stop: *result = top[-1];
        }""",
        level,
    )
    result = np.zeros(1, np.int32)
    kernel(bytes([1, 5, 1, 6, 1, 7, 3, 2, 0]), result, size=1, device=device)
    assert result[0] == 47


@on_every_device
def test_complex_numbers_and_large_tables(load, device):
    table = ",".join(str(index * 7 % 251) for index in range(70_000))
    text = f"const unsigned char table[] = {{{table}}};"
    kernel = load(".c", text + "void k(_Complex float *z, int at) { z[0] = z[0] * z[1] / z[2] + table[at]; }")
    z = np.array([1 + 2j, 3 - 1j, 1e30j], np.complex64)
    kernel(z, 69_999, size=1, device=device)
    assert (z[0].real, z[0].imag) == (69_999 * 7 % 251, pytest.approx(-5e-30, abs=1e-36))


def test_tables_are_in_a_built_shader_and_beside_a_loaded_one(load):
    text = f"""#include <assert.h>
    const char bytes[70001] = {{[70000] = 5}};
    const long longs[] = {{{",".join(map(str, range(100)))}}};
    void k(long *a) {{ assert(a[0]); a[0] = bytes[a[0]] + (a[1] ? longs : a)[a[1]]; }}"""
    loaded = load(".c", text)
    built = spirula.kernel(spirula.build(loaded.path))
    assert (len(loaded.interface.resources) > 2, len(built.interface.resources)) == (True, 1)
    for kernel in (loaded, built):
        kernel(a := np.array([70000, 30]), size=1, device="interpreter")
        assert a[0] == 35


def test_the_entry_is_chosen_by_name(source):
    path = source(".c", "void one(int *a) { *a = 1; }\nvoid two(int *a) { *a = 2; }\nint three(void) { return 3; }")
    value = np.zeros(1, np.int32)
    spirula.kernel(path, "two")(value, size=1, device="interpreter")
    assert value[0] == 2
    for entry, cause in (
        (None, "the file has one, two"),
        ("four", "no kernel 'four'"),
        ("three", ":3: .*return nothing"),
    ):
        with pytest.raises(spirula.Error, match=cause):
            spirula.build(path, entry)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("int (*f[])(int) = {up, down}; *a = f[*a](1);", "function pointers"),
        ("int *b = malloc(*a); b[a[1]] = 1; *a = b[a[2]];", "cannot allocate"),
        ("int *b = __builtin_alloca(*a); b[a[1]] = 1; *a = b[a[2]];", "length is not a constant"),
        ('printf("hello\\n");', "printf"),
    ],
)
def test_what_c_cannot_do_is_refused_with_its_line(source, body, cause):
    text = "#include <stdio.h>\n#include <stdlib.h>\nint up(int x) { return x + 1; } int down(int x) { return x - 1; }"
    with pytest.raises(spirula.Error, match=rf"kernel\.c:5:\d+: .*{cause}"):
        spirula.build(source(".c", f"{text}\nvoid k(int *a) {{\n{body}\n}}"))


RUST = """#![no_std]
use core::sync::atomic::{AtomicU32, Ordering};
use spirula::Math;

#[derive(Clone, Copy)]
enum Shape { Dot, Line(u8), Box { sides: [u16; 2] } }

fn area(shape: &Shape) -> u32 {
    match *shape { Shape::Dot => 0, Shape::Line(n) => n.into(), Shape::Box { sides: [a, b] } => a as u32 * b as u32 }
}

#[no_mangle]
pub unsafe fn k(numbers: &[u32], out: *mut u64, total: &AtomicU32, scale: f32) {
    let me = spirula::local_id(0);
    let tile = spirula::workgroup!([u32; 4]);
    if me == 0 { *tile = [1, 2, 3, 4]; }
    spirula::barrier();
    if me == 0 { total.fetch_add(100, Ordering::SeqCst); }
    let mut own = [0; 6];
    own.copy_from_slice(&numbers[me..me + 6]);
    own.reverse();
    own.swap(me, 5);
    let shapes = [Shape::Dot, Shape::Line(own[0] as u8), Shape::Box { sides: [own[5] as u16, 3] }];
    let wide = (own[1] as u128) << 100 | 12345;
    let out = core::slice::from_raw_parts_mut(out.add(6 * me), 6);
    out[0] = shapes.iter().skip(me % 2).map(area).sum::<u32>().into();
    out[1] = (wide / (own[2] as u128 + 7) >> 50) as u64;
    out[2] = own.iter().zip(numbers.iter().rev()).filter_map(|(a, b)| a.checked_sub(*b)).max().map_or(99, u64::from);
    out[3] = (scale.powf(me as f32) * -scale).abs() as u8 as u64;
    out[4] = u32::from_be_bytes(own[3].to_le_bytes()).leading_zeros().into();
    out[5] = (*tile)[3 - me].into();
    total.fetch_max(1, Ordering::Relaxed);
}
"""


@on_every_device
@at_both_levels
def test_ordinary_rust_runs(load, device, level):
    numbers, out, total = np.arange(10, 19, dtype=np.uint32), np.zeros((4, 6), np.uint64), np.ones(1, np.uint32)
    load(".rs", RUST, level)(numbers, out, total, 7.1, size=4, device=device)
    for me, row in enumerate(out.tolist()):
        own = list(range(15 + me, 9 + me, -1))
        own[me], own[5] = own[5], own[me]
        gaps = [a - b for a, b in zip(own, range(18, 0, -1), strict=False) if a >= b]
        quotient = (own[1] << 100 | 12345) // (own[2] + 7) >> 50
        power = min(math.floor(7.1 ** (me + 1)), 255)
        assert row == [own[0] + 3 * own[5], quotient, max(gaps, default=99), power, 8 - own[3].bit_length(), 4 - me]
    assert total[0] == 101


@on_every_device
def test_a_panic_names_its_line(load, device):
    kernel = load(".rs", "#[no_mangle] pub fn k(a: &mut [i32]) {\nlet b = a[1];\na[0] = 7 / b;\n}")
    for values, cause in (([1], ":2:9: .*out of bounds"), ([1, 0], ":3:8: .*division by zero")):
        with pytest.raises(spirula.Error, match=cause):
            kernel(np.array(values, np.int32), size=1, device=device)
    with pytest.raises(spirula.Error, match="'a' holds int32, not float32"):
        kernel(np.ones(2, np.float32), size=1, device=device)


def test_a_barrier_is_not_copied_into_branches(source):
    text = """#[no_mangle] pub unsafe fn k(a: *mut u32) {
        let is_first = spirula::local_id(0) == 0;
        if is_first { *a = 1; }
        spirula::barrier();
        if is_first { *a.add(1) = 2; }
    }"""
    nodes = all_nodes(spirula.load(spirula.build(source(".rs", text))))
    assert [node.region.owner for node in nodes if node.op == op.ControlBarrier] == [None]


def test_the_panic_handler_is_no_kernel(source):
    text = "#![no_std]\n#[panic_handler] fn stop(_: &core::panic::PanicInfo) -> ! { loop {} }"
    with pytest.raises(spirula.Error, match=r"no kernel.*no_mangle"):
        spirula.build(source(".rs", text))


def test_a_rust_error_has_its_place(source):
    with pytest.raises(spirula.Error, match=r"kernel\.rs:2:6: cannot find value `b`"):
        spirula.build(source(".rs", "#[no_mangle] pub fn k(a: &mut i32) {\n*a = b; }"))


@pytest.mark.parametrize("device", ["vulkan", "cpu"])
@at_both_levels
def test_high_bits_of_a_product_of_small_numbers_keep_its_sign(load, device, level):
    """LLVM 22 gets these wrong for x86, in lavapipe too."""
    factors = {
        "(short)X": lambda x: x.astype("i2"),
        "X >> 48": lambda x: x >> 48,
        "(X & 255) - 128": lambda x: (x & 255) - 128,
        "X < -3000 ? -3000 : X > 3000 ? 3000 : X": lambda x: x.clip(-3000, 3000),
        "(int)X >> 15": lambda x: x.astype("i4") >> 15,
        "__builtin_popcountl(X) - 32": lambda x: np.unpackbits(x.view("u1")).reshape(-1, 64).sum(1, "i8") - 32,
        "X": lambda x: x,
    }
    rows = [(factor, shift) for factor in factors for shift in (17, 32, 41)]
    lines = [
        f"out[{row}][i] = (unsigned long)((long)({factor.replace('X', 'a[i]')}) * ({factor.replace('X', 'b[i]')}))"
        f" >> {shift};"
        for row, (factor, shift) in enumerate(rows)
    ]
    head = "#include <spirula.h>\nvoid k(long *a, long *b, short out[][64]) { int i = get_global_id(0);"
    (a, b), out = np.random.default_rng(0).integers(-(2**63), 2**63, (2, 64)), np.zeros((len(rows), 64), "i2")
    load(".c", head + "".join(lines) + "}", level)(a, b, out, size=64, device=device)
    for found, (factor, shift) in zip(out, rows, strict=True):
        product = factors[factor](a).astype("i8") * factors[factor](b)
        assert found.tolist() == (product >> shift).astype("i2").tolist(), factor


@at_both_levels
def test_c_has_strings_and_characters(load, level):
    kernel = load(
        ".c",
        """#include <ctype.h>
        #include <inttypes.h>
        #include <string.h>
        void k(const char *text, char *copy, int32_t *out) {
            strncpy(copy + 12, text + 7, 4);
            for (char *at = strcat(strcpy(copy, text), "!"); *at; at++) *at = isdigit(*at) ? '#' : toupper(*at);
            int32_t found[] = {strchr(text, 'l') - text, strrchr(text, 'l') - text, strstr(text, "lo") - text,
                !strstr(text, "low"), !memchr(text, '2', 6), strcmp(text, "help") < 0, !strncmp(text, "help", 3)};
            memcpy(out, found, sizeof found);
        }""",
        level,
    )
    copy, out = np.full(17, ord("?"), np.uint8), np.zeros(7, np.int32)
    kernel(b"hello 42\0", copy, out, size=1, device="interpreter")
    assert (copy.tobytes(), out.tolist()) == (b"HELLO ##!\0??2\0\0\0?", [2, 3, 3, 1, 1, 1, 1])


@pytest.mark.parametrize("handler", ["", "#[panic_handler] fn stop(_: &core::panic::PanicInfo) -> ! { loop {} }"])
def test_rust_is_linked_with_the_rest_of_core(load, handler):
    text = """#[no_mangle] pub fn k(bytes: &[u8], out: &mut [u32]) {
        let text = core::str::from_utf8(bytes).unwrap();
        out[0] = text.chars().count() as u32;
        out[1] = text.find('e').unwrap_or(99) as u32;
    }"""
    kernel, out = load(".rs", f"#![no_std]\n{text}\n{handler}"), np.zeros(2, np.uint32)
    kernel("größer".encode(), out, size=1, device="interpreter")
    assert out.tolist() == [6, 6]
    with pytest.raises(spirula.Error, match=r"kernel\.rs:3:\d+: the kernel stopped"):
        kernel(b"\xff", out, size=1, device="interpreter")


def test_a_struct_of_bit_fields_is_given_as_bytes(load):
    kernel = load(".c", "struct Bits { int low : 3, high : 5; }; void k(int *out, struct Bits b) { *out = b.high; }")
    kernel(out := np.zeros(1, np.int32), bytes([9 << 3 | 1, 0, 0, 0]), size=1, device="interpreter")
    assert out[0] == 9
