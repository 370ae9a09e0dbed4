"""OpenCL C: its arguments, work-items, atomics, copies and address spaces."""

import numpy as np
import pytest

import spirula
from tests.run.shaders import on_every_device

at_both_levels = pytest.mark.parametrize("level", ["-O0", "-O2"])


@on_every_device
def test_work_items_know_their_places(load, device):
    names = "global_id local_id group_id num_groups global_size local_size global_offset".split()
    stores = "".join(f"*o++ = get_{name}(axis);" for name in names)
    kernel = load(
        ".cl",
        f"""kernel void places(global uint *out, uint axis) {{
            global uint *o = out + 9 * get_global_linear_id();
            {stores} *o++ = get_local_linear_id(); *o = get_work_dim();
        }}""",
    )
    for axis, size, group in ((0, 4, 2), (1, 6, 3), (2, 1, 1), (3, 1, 1)):
        out = np.zeros((6, 4, 9), np.uint32)
        kernel(out, axis, size=(4, 6), group=(2, 3), device=device)
        for y, x in np.ndindex(6, 4):
            at = (x, y, 0, 0)[axis]
            assert out[y, x].tolist() == [
                at,
                at % group,
                at // group,
                size // group,
                size,
                group,
                0,
                y % 3 * 2 + x % 2,
                2,
            ]


@on_every_device
@at_both_levels
@pytest.mark.parametrize("extra", [1, 40])
def test_values_of_every_kind_arrive(load, device, level, extra):
    """With 40 extra floats they no longer fit in the push constants."""
    kernel = load(
        ".cl",
        f"""#pragma OPENCL EXTENSION cl_khr_fp16 : enable
        typedef struct {{ char tag; double weight; float extra[{extra}]; short2 pair; }} Settings;
        kernel void values(char a, global double *out, float3 b, half c, ulong d, Settings s, int8 e, int pick) {{
            s.extra[0] += 1;
            vstore8((double8)(a, b.z, c, d, s.tag + s.weight, s.extra[pick], s.pair.y, e.s7), 0, out);
        }}""",
        level,
    )
    out, settings = np.zeros(8), (2, 0.5, [7] * extra, (0, -9))
    kernel(-3, out, (1, 2, 3), 0.25, 2**40, settings, list(range(8)), pick=0, size=1, device=device)
    assert out.tolist() == [-3, 3, 0.25, 2**40, 2.5, 8, -9, 7]


def test_arrays_are_checked_against_the_parameters(load):
    kernel = load(
        ".cl",
        """typedef float real; typedef struct { int a; float b; } Pair;
        kernel void copy(global real *to, global const real *from, global Pair *pairs, global float4 *quads, int n) {
            *to = *from; pairs->a = n; quads->y = 1;
        }""",
    )
    floats, pairs = np.zeros(4, np.float32), np.zeros(1, [("a", "i4"), ("b", "f4")])
    kernel(floats, floats, pairs, np.zeros(2), 5, size=1, device="interpreter")
    assert pairs["a"] == 5
    for arguments, cause in (
        ((floats.view("i4"), floats, pairs, floats, 1), "'to' holds float32, not int32"),
        ((floats.view("u1"), floats, pairs, floats, 1), "'to' holds float32, not uint8"),
        ((floats, np.zeros(4), pairs, floats, 1), "'from' holds float32, not float64"),
        ((floats, floats, pairs, floats, 1.5), "'n' takes i32, not float"),
        ((floats, floats, pairs, floats), r"takes 5 arguments \(to, from, pairs, quads, n\), not 4"),
        ((floats, 3, pairs, floats, 1), "'from' takes an array, not int"),
    ):
        with pytest.raises(spirula.Error, match=cause):
            kernel(*arguments, size=1, device="interpreter")


@on_every_device
def test_one_array_may_be_given_twice(load, device):
    kernel = load(".cl", "kernel void k(global const int *a, global int *b) { b[0] = a[0] + 1; b[1] = a[0]; }")
    both = np.array([5, 0], np.int32)
    kernel(both, both, size=1, device=device)
    assert both.tolist() == [6, 6]


@on_every_device
@at_both_levels
def test_local_arrays_take_their_lengths_from_the_call(load, device, level):
    kernel = load(
        ".cl",
        """typedef struct { uchar key; ushort count; float value; } Entry;
        kernel void reverse(global float *out, local Entry *entries, local uchar *bytes) {
            uint me = get_local_id(0), other = get_local_size(0) - 1 - me;
            entries[me] = (Entry){me, 2 * me, 0.5f * me};
            bytes[me] = me;
            barrier(CLK_LOCAL_MEM_FENCE);
            Entry e = entries[other];
            out[me] = e.key + e.count + e.value + (((local uint *)bytes)[me / 4] >> 24);
        }""",
        level,
    )
    out, ids = np.zeros(12, np.float32), np.arange(12)
    kernel(out, 12, np.empty(3, np.uint32), size=12, device=device)
    assert out.tolist() == (3.5 * ids[::-1] + (ids | 3)).tolist()


@on_every_device
@pytest.mark.parametrize("space", ["global", "local"])
@pytest.mark.parametrize("type", ["int", "uint", "long", "ulong"])
def test_atomics_of_both_generations(load, device, space, type):
    old = "atom" if "long" in type else "atomic"
    calls = [f"{old}_{name}(p + {at}, v)" for at, name in enumerate("add sub min max and or xor".split())]
    calls += [f"atomic_fetch_{name}(a + {at}, v)" for at, name in enumerate("add sub min max and or xor".split(), 7)]
    kernel = load(
        ".cl",
        f"""#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
        #pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
        kernel void atomics(global {type} *cells, global {type} *values) {{
            local {type} shared[20];
            uint me = get_local_id(0);
            shared[me] = cells[me];
            barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
            {space} {type} *p = {"cells" if space == "global" else "shared"};
            {type} v = values[me], seen;
            {space} atomic_{type} *a = ({space} atomic_{type} *)p;
            {";".join(calls)}; {old}_inc(p + 14); {old}_dec(p + 15);
            {old}_add(p + 16, {old}_xchg(p + 16, 0) + v);
            do seen = atomic_load(a + 17); while ({old}_cmpxchg(p + 17, seen, seen + v) != seen);
            while (!atomic_compare_exchange_weak(a + 18, &seen, seen + v));
            atomic_store_explicit(a + 19, 7, memory_order_relaxed, memory_scope_work_group);
            barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
            cells[me] = p[me];
        }}""",
    )
    dtype = np.dtype(("u" if type[0] == "u" else "i") + ("8" if "long" in type else "4"))
    cells, values = np.full(20, 5, dtype), np.random.default_rng(1).integers(-99, 99, 20).astype(dtype)
    kernel(cells, values, size=20, device=device)
    functions = [np.add, np.subtract, np.minimum, np.maximum, np.bitwise_and, np.bitwise_or, np.bitwise_xor]
    totals = [function.reduce(values, dtype=dtype, initial=5) for function in functions]
    assert (
        cells.tolist()
        == np.array([*totals, *totals, 25, np.int8(-15).astype(dtype), *totals[:1] * 3, 7], dtype).tolist()
    )


@on_every_device
def test_floats_are_exchanged_and_added_atomically(load, device):
    kernel = load(
        ".cl",
        """kernel void add(global float *sum, global atomic_flag *flag, global int *winners) {
            union { uint bits; float value; } old, new;
            do { old.value = *sum; new.value = old.value + 0.5f; }
            while (atomic_cmpxchg((volatile global uint *)sum, old.bits, new.bits) != old.bits);
            atomic_xchg(sum + 1, 2.5f);
            if (!atomic_flag_test_and_set(flag)) atomic_inc(winners);
        }""",
    )
    total, winners = np.zeros(2, np.float32), np.zeros(1, np.int32)
    kernel(total, np.zeros(1, np.int32), winners, size=64, group=16, device=device)
    assert (total.tolist(), winners[0]) == ([32, 2.5], 1)


@on_every_device
@pytest.mark.parametrize(("type", "size"), [("uchar", 1), ("short3", 8), ("float", 4), ("double2", 16), ("int16", 64)])
def test_a_group_copies_together(load, device, type, size):
    kernel = load(
        ".cl",
        f"""kernel void copy(global {type} *from, global {type} *to) {{
            local {type} tile[20];
            prefetch(from, 10);
            event_t event = async_work_group_copy(tile, from, 10, 0);
            event = async_work_group_strided_copy(tile + 10, from + 10, 10, 3, event);
            wait_group_events(1, &event);
            event = async_work_group_strided_copy(to, tile, 20, 2, 0);
            wait_group_events(1, &event);
        }}""",
    )
    source, target = np.random.default_rng(2).integers(1, 99, (40, size), np.uint8), np.zeros((40, size), np.uint8)
    view = {"float": "f4"}.get(type, "u1")
    kernel(source.view(view), target.view(view), size=(3, 2), device=device)
    assert np.array_equal(target[::2], source[[*range(10), *range(10, 40, 3)]]) and not target[1::2].any()


@on_every_device
@at_both_levels
def test_a_generic_pointer_knows_its_memory(load, device, level):
    kernel = load(
        ".cl",
        """kernel void which(global int *out) {
            local int shared[3];
            int own = 0, me = get_global_id(0), *choices[] = {out + 3, shared + 2, &own}, *p = choices[me];
            *p = 100;
            out[me] = *p + !!to_global(p) + 2 * !!to_local(p) + 4 * !!to_private(p);
        }""",
        level,
    )
    out = np.zeros(4, np.int32)
    kernel(out, size=3, device=device)
    assert out.tolist() == [101, 102, 104, 100]


@on_every_device
@at_both_levels
def test_tables_may_hold_pointers(load, device, level):
    kernel = load(
        ".cl",
        """constant char first[] = "one", second[] = "three";
        constant struct { constant char *text; short factor; } words[] = {{first, 2}, {second + 1, -3}};
        kernel void lengths(global int *out) {
            int me = get_global_id(0);
            for (constant char *c = words[me].text; *c; c++) out[me] += words[me].factor;
        }""",
        level,
    )
    out = np.zeros(2, np.int32)
    kernel(out, size=2, device=device)
    assert out.tolist() == [6, -12]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("out[0] = twice(out[1]);", r":2:\d+: recursion is not supported: 'twice' calls itself"),
        ('printf("%d", *out);', r":4:\d+: printf"),
        ("out[0] = elsewhere();", r":4:\d+: the function 'elsewhere' is neither defined"),
        ("out[0] = **(global int *global *)out;", "a pointer that the host made cannot be followed"),
        ("*out = counter++;", ":1: invocations cannot share the variable 'counter'"),
        ("out[0] = missing;", r":4:\d+: use of undeclared identifier 'missing'"),
    ],
)
def test_what_cannot_work_is_refused_with_its_line(source, line, cause):
    text = f"""global int counter; int elsewhere(void);
        int twice(int n) {{ return n < 2 ? n : twice(n - 1) * twice(n - 2); }}
        kernel void k(global int *out) {{
            {line}
        }}"""
    with pytest.raises(spirula.Error, match=cause) as caught:
        spirula.build(path := source(".cl", text))
    assert caught.value.path == str(path)


@on_every_device
@pytest.mark.parametrize("constants", [{}, {"fused_fma_32": 0}])
def test_fma_rounds_once_whether_or_not_the_device_does(load, device, constants):
    numbers = np.array([1 + 2**-20, 1 + 2**-20, -1], np.float32)
    kernel = load(".cl", "kernel void k(global float *a) { *a = fma(a[0], a[1], a[2]); }")
    kernel(numbers, size=1, device=device, constants=constants)
    assert numbers[0] == 2**-19 + 2**-40


def test_images_are_refused(source):
    with pytest.raises(spirula.Error, match=r"kernel\.cl:2: images.* 'picture' is one"):
        spirula.build(source(".cl", "\nkernel void k(read_only image2d_t picture) {}"))


@on_every_device
@pytest.mark.parametrize(("type", "dtype"), [("int", "i4"), ("ulong", "u8"), ("float", "f4")])
@pytest.mark.parametrize("attribute", ["", "__attribute__((reqd_work_group_size(5, 2, 1)))"])
def test_a_workgroup_reduces_and_scans(load, device, type, dtype, attribute):
    calls = "reduce_add(v) reduce_min(v) scan_inclusive_max(v) scan_exclusive_add(v) scan_exclusive_min(v)"
    calls += " broadcast(v,3,1) any(v>90) all(v>90)"
    stores = "".join(f"out[10 * {row} + me] = work_group_{call};" for row, call in enumerate(calls.split()))
    start = f"int me = get_local_linear_id(); {type} v = out[me];"
    text = f"{attribute} kernel void k(global {type} *out) {{ {start} {stores} }}"
    values = np.array([7, -3, 12, 99, 0, 5, -8, 1, 4, 2]).astype(dtype)
    out = np.tile(values, (8, 1))
    load(".cl", text)(out, size=(5, 2), group=(5, 2), device=device)
    largest = np.inf if type == "float" else np.iinfo(dtype).max
    expected = [values.sum(), values.min(), np.maximum.accumulate(values), values.cumsum() - values]
    expected += [np.array([largest, *np.minimum.accumulate(values)[:-1]], dtype), values[8], 1, 0]
    assert out.tolist() == [np.broadcast_to(row, 10).tolist() for row in expected]


@on_every_device
def test_subgroups_share_out_a_workgroup(load, device):
    kernel = load(
        ".cl",
        """#ifdef cl_intel_subgroups
        #error only what is supported is announced
        #endif
        kernel void k(global int *out) {
            int me = get_local_id(0), lane = get_sub_group_local_id();
            out[3 + me] = sub_group_scan_exclusive_add(1) - lane + me - sub_group_broadcast(me, 0) - lane;
            int sum = sub_group_reduce_add(me), size = get_sub_group_size();
            if (!lane) { atomic_add(out, sum); atomic_add(out + 1, size); }
            sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
            atomic_or(out + 2, sub_group_any(get_sub_group_id() >= get_num_sub_groups()));
        }""",
    )
    out = np.zeros(3 + 70, np.int32)
    kernel(out, size=70, device=device)
    assert out.tolist() == [sum(range(70)), 70] + [0] * 71


def test_the_top_of_a_wide_product_of_shorts_is_kept(load):
    """LLVM 22 drops it when it makes vector code for x86."""
    text = """kernel void k(global ulong *a, global short *b, global short *out) {
        int i = get_global_id(0);
        ulong x = mul_hi(a[i], 753613096615ul) >> 31, y = b[i];
        out[i] = x * y >> 41 | mul_hi(x, y) << 23;
    }"""
    generator, out = np.random.default_rng(0), np.zeros(64, np.int16)
    longs, shorts = generator.integers(1 << 60, 1 << 63, 64, np.uint64), generator.integers(-30000, 30000, 64, np.int16)
    load(".cl", text)(longs, shorts, out, size=64, device="cpu")
    assert out.tolist() == (shorts >> 15).tolist()


@at_both_levels
def test_what_drivers_let_pass_is_accepted(load, level):
    text = """inline __attribute__((noinline)) int twice(int x) { return x * (__OPENCL_VERSION__ / 100); }
    kernel void k(global int *a) { global int2 *pairs = a; a[0] = twice(pairs[0].y); }"""
    load(".cl", text, level)(a := np.array([0, 4], np.int32), size=1, device="interpreter")
    assert a[0] == 8


def test_a_pointer_that_is_only_tested_cannot_be_null(load):
    kernel = load(".cl", "kernel void k(global int *out, global int *bias) { *out = bias ? 1 : 2; }")
    with pytest.raises(spirula.Error, match="'bias' cannot be None"):
        kernel(np.zeros(1, np.int32), None, size=1)


@pytest.mark.parametrize("device", ["vulkan"])
def test_the_chosen_workgroup_grows_for_a_large_size(load, device):
    kernel = load(".cl", "kernel void k(global int *out) { if (get_global_id(0) == (1 << 24) - 1) *out = 1; }")
    kernel(out := np.zeros(1, np.int32), size=1 << 24, device=device)
    assert out[0] == 1


@pytest.mark.parametrize("device", ["vulkan", "cpu"])
@pytest.mark.parametrize("type", ["int", "long"])
def test_the_high_product_of_shorts_is_their_sign(load, device, type):
    call = f"mul_hi(({type})a[i], ({type})a[i + 64])"
    kernel = load(".cl", f"kernel void k(global short *a) {{ int i = get_global_id(0); a[i] = {call}; }}")
    a = np.random.default_rng(0).integers(-30000, 30000, (2, 64), np.int16)
    expected = a.prod(0) >> 63
    kernel(a, size=64, device=device)
    assert a[0].tolist() == expected.tolist()
