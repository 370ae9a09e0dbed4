"""`spirula.kernel` on every device: arguments, layouts, cooperation and errors."""

import numpy as np
import pytest

import spirula
from spirula.driver.kernel import Kernel, Source
from spirula.ir import generated_opcodes as op
from spirula.run.faults import Fault, Trap, Unsupported
from spirula.spirv.lower import lower
from tests.run.shaders import glsl_kernel, need_device, on_every_device, shader

SAXPY = """layout(local_size_x_id = 0) in;
layout(constant_id = 1) const float BIAS = 0.0;
layout(binding = 0) readonly buffer X { float x[]; };
layout(binding = 1) buffer Y { float y[]; };
layout(push_constant) uniform Pushed { float a; uint n; };
void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i < n) y[i] += a * x[i] + BIAS;
}"""


@pytest.fixture(scope="module")
def saxpy():
    return glsl_kernel(SAXPY)


@on_every_device
def test_arguments_go_by_position_name_or_number(saxpy, device):
    x, y = np.arange(100, dtype="f4"), np.zeros(100, "f4")
    saxpy(2, x, y, 100, size=100, group=64, device=device)
    saxpy(y=y, x=x, n=100, a=2.0, BIAS=1, size=100, group=64, device=device)
    saxpy(bindings={0: x, (0, 1): y, 7: x}, push={0: 2.0, "n": 100}, constants={0: 32, 1: 1}, groups=4, device=device)
    saxpy(x, y, push=np.float32(2).tobytes() + b"d\0\0\0", size=100, group=64, device=device)
    saxpy(x, y, 2, 100, size=0, device=device)
    assert np.array_equal(y, 8 * x + 2)


@on_every_device
def test_arrays_may_be_strided_shared_or_read_only(saxpy, device):
    y, x = np.ones(40, "f4"), np.frombuffer(np.arange(20, dtype="f4").tobytes(), "f4")
    saxpy(x, y[::2], 1.0, 20, size=20, device=device)
    saxpy(y, y, 1.0, 40, size=40, device=device)
    assert np.array_equal(y[::2], 2 * x + 2) and np.all(y[1::2] == 2)


@pytest.mark.parametrize(
    "arguments, options, message",
    [
        ("x y 1.0", {}, "no value is given for 'n'"),
        ("x 1.0 4", {}, "no array is given for 'y'"),
        ("x y 1.0 4.5", {}, "'n' takes u32, not float"),
        ("x y 1.0 2**32", {}, "does not fit"),
        ("x y 1.0 4 5", {}, "no push constant is left for argument 5"),
        ("x.astype('f8') y 1.0 4", {}, "'x' holds float32, not float64"),
        ("y x 1.0 4", {}, "writes to 'y', but the array is read-only"),
        ("x y 1.0 4", {"m": 1}, "nothing called 'm'"),
        ("x y 1.0 4", {"push": {"n": 1}}, "'n' is given twice"),
        ("x y 1.0 4", {"size": -1}, "size takes one to three whole numbers"),
        ("x y 1.0 4", {"groups": 1}, "give either size"),
        ("x y 1.0 4", {"device": "abacus"}, "unknown device 'abacus'"),
    ],
)
def test_bad_calls_are_explained(saxpy, arguments, options, message):
    names = {"x": np.frombuffer(bytes(16), "f4"), "y": np.zeros(4, "f4")}
    with pytest.raises(spirula.Error, match=message):
        saxpy(*[eval(text, names) for text in arguments.split()], **{"size": 4, "device": "interpreter", **options})


@on_every_device
def test_explicit_layouts(device):
    kernel = glsl_kernel("""layout(local_size_x = 3) in;
        layout(set = 1, binding = 2, std140) uniform Given { layout(row_major) mat3x2 m; float list[2]; } given;
        struct Item { vec3 place; float16_t weight; uint8_t tag; };
        layout(binding = 0, scalar) buffer Items { Item items[]; };
        void main() {
            uint i = gl_LocalInvocationIndex;
            items[i] = Item(vec3(given.m[i], given.list[i & 1u]), float16_t(items.length()), uint8_t(i + 7u));
        }""")
    items = np.zeros(4, np.dtype([("place", "f4", 3), ("weight", "f2"), ("tag", "u1")], align=True))
    kernel(items, given={"m": [[1, 2], [3, 4], [5, 6]], "list": [8, 9]}, size=3, device=device)
    assert items["place"].tolist() == [[1, 2, 8], [3, 4, 9], [5, 6, 8], [0, 0, 0]]
    assert items["weight"].tolist() == [4, 4, 4, 0] and items["tag"].tolist() == [7, 8, 9, 0]


@on_every_device
def test_buffer_addresses_and_descriptor_arrays(device):
    kernel = glsl_kernel("""layout(local_size_x = 8) in;
        layout(buffer_reference, buffer_reference_align = 4) buffer Cell { int value; };
        layout(push_constant) uniform Pushed { Cell target; uint64_t source; };
        layout(binding = 0) readonly buffer Part { int values[]; } parts[2];
        void main() {
            uint i = gl_GlobalInvocationID.x;
            target[i].value = Cell(source + 4ul * (7u - i)).value + parts[nonuniformEXT(i & 1u)].values[i];
        }""")
    target, source = np.zeros(8, "i4"), np.arange(8, dtype="i4")
    kernel([source * 10, source * 100], target, source, size=8, device=device)
    assert target.tolist() == [7, 106, 25, 304, 43, 502, 61, 700]


@on_every_device
@pytest.mark.parametrize("group", [(1, 1, 1), (8, 8, 1), (1, 16, 2), (5, 3, 2), (32, 2, 1)])
@pytest.mark.parametrize("barrier", ["", "barrier();"])
def test_built_ins(device, group, barrier):
    kernel = glsl_kernel(f"""layout(local_size_x_id = 0, local_size_y_id = 1, local_size_z_id = 2) in;
        layout(binding = 0) buffer Places {{ uvec4 places[]; }};
        void main() {{
            uvec3 at = gl_GlobalInvocationID, size = gl_NumWorkGroups * gl_WorkGroupSize; {barrier}
            places[at.x + size.x * (at.y + size.y * at.z)] =
                uvec4(gl_WorkGroupID * 100u + gl_LocalInvocationID, gl_LocalInvocationIndex);
        }}""")
    size = np.multiply(group, (3, 2, 2))
    places = np.zeros((*size[::-1], 4), "u4")
    kernel(places, size=tuple(size), group=group, device=device)
    ids, local = np.divmod(np.stack(np.indices(size[::-1])[::-1], -1), group)
    assert np.array_equal(places[..., :3], ids * 100 + local)
    assert np.array_equal(places[..., 3], local @ [1, group[0], group[0] * group[1]])


@on_every_device
def test_barriers_shared_memory_and_atomics(device):
    kernel = glsl_kernel("""layout(local_size_x = 96) in;
        layout(binding = 0) buffer Data { uint data[]; };
        layout(binding = 1) buffer Totals { uint tickets, largest, swaps, bins[4]; float weight; uint64_t wide; };
        shared uint scan[96], counts[4] = {};
        void main() {
            uint i = gl_LocalInvocationIndex, own = data[gl_GlobalInvocationID.x];
            scan[i] = own;
            atomicAdd(counts[own & 3u], 1u);
            for (uint step = 1u; step < 96u; step *= 2u) {
                barrier(); uint other = i >= step ? scan[i - step] : 0u;
                barrier(); scan[i] += other;
            }
            data[gl_GlobalInvocationID.x] = scan[i];
            if (i < 4u) atomicAdd(bins[i], counts[i]);
            atomicMax(largest, atomicAdd(tickets, 1u)); atomicAdd(weight, 0.5); atomicAdd(wide, 1ul << 32);
            uint seen = 0u, old;
            while ((old = atomicCompSwap(swaps, seen, seen + 2u)) != seen) seen = old;
        }""")
    data, totals = np.random.default_rng(0).integers(0, 99, (3, 96), "u4"), np.zeros(10, "u4")
    expected, bins = data.cumsum(1), np.bincount(data.ravel() & 3)
    kernel(data, totals, groups=3, device=device)
    assert np.array_equal(data, expected)
    assert totals.tolist() == [288, 287, 576, *bins, np.float32(144).view("u4"), 0, 288]


def test_the_interpreter_reports_the_line_of_an_access_out_of_bounds():
    kernel = glsl_kernel(SAXPY, "-g")
    with pytest.raises(Fault, match=r":8: Load: bytes 16 to 19 are out of bounds of 'x'.* invocation \(4, 0, 0\)"):
        kernel(np.zeros(4, "f4"), np.zeros(8, "f4"), 1.0, 8, size=8, device="interpreter")


def test_the_interpreter_tracks_undefined_values():
    source = "layout(binding = 0) buffer X { int x; }; void main() { int a[2]; a[0] = 1; if (a[x] > 0) x = 5; }"
    kernel, x = glsl_kernel(source), np.zeros(1, "i4")
    kernel(x, size=1, device="interpreter")
    assert x[0] == 5
    with pytest.raises(Fault, match="a branch depends on an undefined value"):
        kernel(np.ones(1, "i4"), size=1, device="interpreter")
    with pytest.raises(Fault, match="index 5 is out of bounds for length 2"):
        kernel(x, size=1, device="interpreter")


@pytest.mark.parametrize("device", ["interpreter", "cpu"])
def test_a_trap_reports_the_lowest_invocation(device):
    data = shader("""layout(local_size_x = 64) in; layout(binding = 0) buffer X { int x[]; }; shared int s[64];
        void main() {
            uint i = gl_GlobalInvocationID.x;
            if (x[i] < 0) return;
            s[i % 64u] = x[i]; barrier(); x[i] = s[i % 64u] + 1;
        }""")

    def build():
        module = lower(data)
        early = next(one.exit for one in module.functions[0].regions() if one.owner and one.exit.op == op.Return)
        early.op, early.literals = op.Trap, (9,)
        return module

    x = np.zeros(256, "i4")
    x[[200, 77, 90]] = -1
    with pytest.raises(Trap) as raised:
        Kernel(Source(build))(x, size=256, device=device)
    assert (raised.value.code, raised.value.invocation, x.sum()) == (9, 77, 250)


def test_staging_buffers_as_on_a_discrete_gpu(saxpy):
    x, y = np.arange(50, dtype="f4"), np.ones(50, "f4")
    saxpy.prepare(need_device("vulkan:0"), {})[1].is_staged = True
    saxpy(x, y, 3.0, 50, size=50, device="vulkan:0")
    assert np.array_equal(y, 3 * x + 1)


def test_what_a_vulkan_device_lacks_is_named(saxpy, monkeypatch):
    need_device("vulkan")
    from spirula.run.vulkan import device, features

    arguments = (np.zeros(4, "f4"), np.zeros(4, "f4"), 1.0, 4)
    with pytest.raises(Unsupported, match="there is no Vulkan device 'abacus'; 0 is"):
        saxpy(*arguments, size=4, device="vulkan:abacus")
    with pytest.raises(Unsupported, match=r"the workgroup size is 8192, and .* allows"):
        saxpy(*arguments, size=4, group=8192, device="vulkan")
    for adapter in device.adapters():
        monkeypatch.setattr(adapter, "_devices", {})
    monkeypatch.setitem(features.STRUCTURES, "Features2", (0, "", "shaderTimeTravel=Float64"))
    kernel = glsl_kernel("layout(binding = 0) buffer X { double x; }; void main() { x = 1.0; }")
    with pytest.raises(Unsupported, match="lacks shaderTimeTravel, which Float64 needs"):
        kernel(np.zeros(1), size=1, device="vulkan")


def test_auto_prefers_a_gpu_that_can_run_the_launch(monkeypatch):
    need_device("vulkan")
    from spirula.run.vulkan.device import adapters

    monkeypatch.setattr(adapters()[0], "kind", "integrated")
    kernel, x = glsl_kernel(SAXPY), np.ones(8, "f4")
    kernel(x, x, 1.0, 8, size=8)
    chooser = kernel.prepare("auto", {})[1]
    assert chooser.processor is None
    kernel(x, x, 0.0, 0, groups=(1, 1 << 17))
    assert chooser.processor is not None and np.all(x == 2)
