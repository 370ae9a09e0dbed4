"""`spirula build`, and the interface of what it writes."""

import os
import re

import numpy as np
import pytest

import spirula
from spirula.spirv.reflect import find_entry, reflect
from tests.corpus import validation_errors
from tests.run.shaders import on_every_device
from tests.support import need_corpus, spirula_command

TWO_KERNELS = """#include "factor.h"
kernel void scale(int offset, global int *data, local int *scratch, constant int *more, float2 unused) {
    *scratch = data[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    data[get_global_id(0)] = *scratch * FACTOR + offset + EXTRA + *more;
}
kernel void clear(global float *data, float value) { data[get_global_id(0)] = value; }
"""


@pytest.fixture
def built(tmp_path):
    (folder := tmp_path / "héaders").mkdir()
    (folder / "factor.h").write_text("#define FACTOR 3\n#warning take care")
    (path := tmp_path / "två kernels.cl").write_bytes(TWO_KERNELS.replace("\n", "\r\n").encode("utf-8-sig"))
    result = spirula_command("build", "-I", folder, path, "-DEXTRA=100", "-o", output := tmp_path / "out.spv")
    assert result.returncode == 0 and "take care" in result.stderr, result.stderr
    return output.read_bytes()


def test_the_bindings_are_those_of_clspv(built):
    assert validation_errors(built, "vulkan1.1") == ""
    module = spirula.load(built)
    assert [entry.name for entry in module.entry_points] == ["scale", "clear"]
    interface = reflect(module, find_entry(module, "scale"))
    assert [(one.set, one.binding, one.names[0]) for one in interface.resources if one.is_used] == [
        (0, 0, "data"),
        (0, 1, "more"),
    ]
    assert interface.push_constants.layout.offsets == [0, 8]
    assert interface.workgroup_ids == [0, 1, 2] and interface.constants[3].name == "scratch_length"


@on_every_device
def test_each_entry_point_of_the_result_runs(built, device):
    numbers, floats = np.arange(4, dtype=np.int32), np.zeros(4, np.float32)
    spirula.kernel(built, "scale")(numbers, np.ones(1, np.int32), 10, (0, 0), size=4, device=device)
    spirula.kernel(built, "clear")(floats, 2.5, size=4, device=device)
    assert (numbers.tolist(), floats.tolist()) == ([111, 114, 117, 120], [2.5] * 4)


def test_plain_kernels_need_no_optional_feature(source):
    text = """kernel void k(global float *y, global const float *x, float a, int n) {
        size_t i = get_global_id(0);
        if (i < n) y[i] += sin(a) * x[2 * i + 1];
    }"""
    capabilities = spirula.load(spirula.build(source(".cl", text))).capabilities
    assert capabilities == [spirula.ir.enums.Capability.Shader, spirula.ir.enums.Capability.SignedZeroInfNanPreserve]


@pytest.mark.parametrize(
    ("name", "text", "flags", "cause"),
    [
        ("missing.cl", None, [], "missing.cl: cannot read"),
        ("a.txt", "", [], "ends in one of .cl .c .rs .ll .bc"),
        ("a.cl", "", [], "a.cl: the file has no kernel"),
        ("a.cl", "kernel void k() {}", ["--entry", "j"], "no kernel 'j'; the file has k"),
        ("a.cl", "kernel void k(global int *a) { int *p = a; }", ["-cl-std=CL1.2"], "a.cl:1:37: .*address space"),
        ("a.cl", "kernel void k() {}", ["--no-such-flag"], "clang.* failed: .*--no-such-flag"),
        ("a.ll", "define", [], "a.ll:1:"),
        ("a.ll", "", ["-DX"], "-DX does not apply"),
    ],
)
def test_a_failure_leaves_the_output_alone(tmp_path, name, text, flags, cause):
    if text is not None:
        (tmp_path / name).write_text(text)
    (output := tmp_path / "out.spv").write_bytes(b"old")
    result = spirula_command("build", name, *flags, "-o", output, cwd=tmp_path)
    assert result.returncode == 1 and re.match(f"error: .*{cause}", result.stderr), result.stderr
    assert output.read_bytes() == b"old"


@pytest.mark.parametrize(("name", "tool"), [("a.cl", "clang"), ("a.rs", "rustc")])
def test_a_missing_compiler_is_named(tmp_path, name, tool):
    (tmp_path / name).write_text("")
    environment = {key: value for key, value in os.environ.items() if key not in ("RUSTC", "SPIRULA_CLANG")}
    result = spirula_command("build", name, "-o", "out.spv", cwd=tmp_path, env=environment | {"PATH": str(tmp_path)})
    assert result.returncode == 1 and f"needs {tool}; install it" in result.stderr


def test_the_corpus_is_valid_for_vulkan():
    refused = []
    for path in sorted(need_corpus("opencl").glob("*.cl")):
        try:
            assert validation_errors(spirula.build(path), "vulkan1.2") == "", path.name
        except spirula.Error as error:
            refused.append(f"{path.name}: {error.message}")
    assert refused == ["kernel.cl: the function 'bar' is neither defined in this file nor one of the built-ins"]


@pytest.mark.parametrize("device", ["interpreter", "vulkan"])
@pytest.mark.parametrize(
    ("name", "arguments", "place", "expected"),
    [
        ("byte_offset_load.cl", [np.arange(32, dtype="u4"), np.zeros(4, "u4"), 8], 1, [5, 21, 37, 53]),
        ("fill_array_by_pointer_walk.ll", [np.zeros(1, "f4"), 3], 0, [4.5]),
        ("loop_becomes_memcpy.cl", [np.arange(8, dtype="i4"), np.zeros(4, "i4"), 2], 1, [7, 5, 3, 1]),
        ("pointer_in_struct.cl", [np.arange(1, 5, dtype="i4")], 0, [3, 6, 9, 12]),
        ("table_or_buffer.cl", [np.arange(100, 500, 100, dtype="u4"), np.zeros(4, "u4")], 1, [2, 200, 5, 400]),
    ],
)
def test_the_reports_give_their_results(device, name, arguments, place, expected):
    arguments = [one.copy() if isinstance(one, np.ndarray) else one for one in arguments]
    spirula.kernel(need_corpus("reports/llvm") / name)(*arguments, size=len(expected), device=device)
    assert arguments[place].tolist() == expected
