"""`lower`, `analyze` and `lift`, and the attributes between them."""

import pytest

import spirula
from spirula import qptr
from spirula.ir import op, print_module
from spirula.ir.editor import all_nodes
from spirula.ir.generated_enums import StorageClass
from spirula.run.verify import verify
from tests.corpus import samples, validation_errors
from tests.run.shaders import shader
from tests.support import spirula_command

SOURCE = """
layout(binding = 0, row_major) buffer Data { uint count; mat3x4 matrices[2]; vec4 rest[]; } data;
layout(binding = 1, r32ui) uniform uimage2D picture;
void main() {
    uint i = atomicAdd(data.count, 1) & 1;
    data.rest[data.rest.length() - 1] = data.matrices[i][2] + data.matrices[1 - i] * vec3(data.matrices[0][i][3]);
    imageAtomicAdd(picture, ivec2(0), i);
}"""


def test_a_shader_goes_through_all_three():
    module = spirula.load(before := shader(SOURCE))
    qptr.lower(module)
    nodes = all_nodes(module)
    assert not [node for node in nodes if node.type.is_pointer()]
    (texel,) = [node for node in nodes if node.op == op.ImageTexelPointer]
    assert texel.type is qptr.pointer_type(module)
    assert qptr.FromSpvPtrOutput(StorageClass.Image, module.integer()) in module.attributes[texel]
    atomic = next(node for node in nodes if node.op == op.AtomicIAdd)
    assert qptr.attributes_of(module, atomic, qptr.QPtrAttr) == [qptr.QPtrAttr.ToSpvPtrInput(0, module.integer())]
    qptr.analyze(module)
    data = next(node for node in module.globals if node.name == "data")
    (usage,) = qptr.attributes_of(module, data, qptr.Usage)
    assert {(access.kind, access.offset) for access in usage.usage} >= {("atomic", 0), ("read", 24), ("write", 144)}
    assert str(usage) in print_module(module)
    qptr.lift(module)
    assert validation_errors(after := spirula.dump(module), "vulkan1.3") == ""
    assert verify(before, after).outcome == "same"


def test_attributes_compare_hash_and_sort():
    word = spirula.ir.Module().integer()
    ordered = [
        qptr.ToSpvPtrInput(2, word),
        qptr.ToSpvPtrInput(10, word),
        qptr.FromSpvPtrOutput(4, word),
        qptr.Usage(()),
    ]
    assert sorted(reversed(ordered)) == ordered
    assert len({*ordered, qptr.ToSpvPtrInput(input_idx=2, pointee=word), qptr.Usage(usage=())}) == 4


def test_show_prints_the_attributes(tmp_path):
    (path := tmp_path / "in.spv").write_bytes(shader(SOURCE))
    shown = spirula_command("show", "--qptr", path).stdout
    assert all(part in shown for part in ("ToSpvPtrInput(0, u32)", "FromSpvPtrOutput(Image, u32)", "Usage(atomic u32"))


@pytest.mark.parametrize("folder", ["ggml", "asm", "glsl", "glsl_debug"])
def test_the_corpus_stays_valid(folder):
    """scripts/check_pointers.py takes every shader, and verifies it too."""
    for sample in samples(folder, every=8):
        assert validation_errors(spirula.optimize(sample.data, "--legalize-pointers"), sample.environment) == "", sample
