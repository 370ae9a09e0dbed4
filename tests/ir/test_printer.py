"""The IR's text form."""

import pytest

from spirula.ir.printer import module_lines, print_module
from spirula.spirv.assemble import assemble
from spirula.spirv.lower import lower
from tests import corpus

COUNTING = """OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 8 1 1 OpName %main "main" OpName %i "i" OpName %total "<b>\ntotal"
    OpDecorate %limit SpecId 3 %void = OpTypeVoid %signature = OpTypeFunction %void %bool = OpTypeBool
    %int = OpTypeInt 32 1 %float = OpTypeFloat 32 %pointer = OpTypePointer Private %float
    %start = OpConstant %int -1 %one = OpConstant %int 1 %tenth = OpConstant %float 0.1
    %limit = OpSpecConstant %int 4 %total = OpVariable %pointer Private
    %main = OpFunction %void None %signature %entry = OpLabel OpBranch %head
    %head = OpLabel %i = OpPhi %int %start %entry %next %latch %more = OpSLessThan %bool %i %limit
    OpLoopMerge %end %latch Unroll OpBranchConditional %more %latch %end
    %latch = OpLabel OpStore %total %tenth Volatile %next = OpIAdd %int %i %one OpBranch %head
    %end = OpLabel OpReturn OpFunctionEnd"""


@pytest.mark.parametrize(
    "line",
    [
        "mode @main LocalSize 8 1 1",
        "@1: i32 = SpecConstant 4 [SpecId 3]",
        "@_b__total: ptr<Private, f32> = Variable",
        "function @main() -> void {",
        "  loop ^1 (%i: i32 = -1) [Unroll] {",
        "    %1: bool = SLessThan %i, @1",
        "    Store @_b__total, 0.1, Volatile",
        "    repeat ^1(%2)",
    ],
)
def test_text(line):
    assert line in print_module(lower(assemble(COUNTING))).splitlines()


@pytest.mark.parametrize("folder", corpus.FOLDERS)
def test_every_use_has_one_definition_with_its_text(folder):
    for sample in corpus.samples(folder, every=10):
        tokens = [token for line in module_lines(lower(sample.data)) for token in line.tokens]
        definitions = [token for token in tokens if token.kind == "definition"]
        texts = {token.target: token.text for token in definitions}
        assert len(texts) == len(definitions), sample
        assert all(texts.get(token.target) == token.text for token in tokens if token.kind == "use"), sample
