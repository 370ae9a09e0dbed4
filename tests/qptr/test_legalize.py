"""`--legalize-pointers` on SPIR-V that Vulkan refuses. Each case starts with the words 10 to 17 in a buffer."""

from collections import defaultdict

import numpy as np
import pytest

import spirula
from spirula.ir.generated_enums import Capability
from tests.corpus import validation_errors
from tests.run.shaders import need_device

TEMPLATE = """
OpCapability Shader
{capabilities}
OpMemoryModel {addressing} GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %words ArrayStride 4
OpDecorate %Block Block
OpMemberDecorate %Block 0 Offset 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
{decorations}
%void = OpTypeVoid
%action = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%uint2 = OpTypeVector %uint 2
%c0 = OpConstant %uint 0
%c1 = OpConstant %uint 1
%c2 = OpConstant %uint 2
%c3 = OpConstant %uint 3
%c4 = OpConstant %uint 4
%c10 = OpConstant %uint 10
%minus1 = OpConstant %uint 0xffffffff
%one = OpConstant %float 1
%words = OpTypeRuntimeArray %uint
%four = OpTypeArray %uint %c4
%Block = OpTypeStruct %words
%to_block = OpTypePointer StorageBuffer %Block
%to_word = OpTypePointer StorageBuffer %uint
%to_own = OpTypePointer Function %uint
%to_four = OpTypePointer Function %four
%buffer = OpVariable %to_block StorageBuffer
{declarations}
%main = OpFunction %void None %action
%entry = OpLabel
%array = OpVariable %to_four Function
%scalar = OpVariable %to_own Function %c3
{variables}
%p0 = OpAccessChain %to_word %buffer %c0 %c0
%p1 = OpAccessChain %to_word %buffer %c0 %c1
%ten = OpLoad %uint %p0
%zero = OpISub %uint %ten %c10
%yes = OpIEqual %bool %ten %c10
%filled = OpCompositeConstruct %four %c1 %c2 %c3 %c4
OpStore %array %filled
%a0 = OpAccessChain %to_own %array %zero
{body}
OpReturn
OpFunctionEnd
{functions}
"""


def case(body, expected, declarations="", variables="", addressing="Logical", **others):
    parts = defaultdict(str, body=body, declarations=declarations, variables=variables, addressing=addressing, **others)
    text = TEMPLATE.format_map(parts)
    return text.replace(";", "\n"), expected


CASES = {
    "a float in a buffer of words": case(
        "%f = OpBitcast %to_float %p1; OpStore %f %one",
        {1: 0x3F800000},
        "%to_float = OpTypePointer StorageBuffer %float",
    ),
    "a byte of a local": case(
        "%b = OpBitcast %to_byte %a0; %at = OpPtrAccessChain %to_byte %b %c10; OpStore %at %seven;"
        "%whole = OpLoad %four %array; %v = OpCompositeExtract %uint %whole 2; OpStore %p0 %v",
        {0: 0x070003},
        "%byte = OpTypeInt 8 0; %to_byte = OpTypePointer Function %byte; %seven = OpConstant %byte 7",
        capabilities="OpCapability Int8",
    ),
    "a word that straddles two": case(
        "%h = OpBitcast %to_half %p0; %at = OpPtrAccessChain %to_half %h %c1; %w = OpBitcast %to_word %at;"
        "%v = OpLoad %uint %w; OpStore %p0 %v",
        {0: 11 << 16},
        "%half = OpTypeInt 16 0; %to_half = OpTypePointer StorageBuffer %half",
        capabilities="OpCapability Int16",
    ),
    "a step back": case(
        "%a3 = OpAccessChain %to_own %array %c3; %at = OpInBoundsPtrAccessChain %to_own %a3 %minus1;"
        "%v = OpLoad %uint %at; OpStore %p0 %v",
        {0: 3},
        capabilities="OpCapability Addresses",
    ),
    "a vector over an array": case(
        "%c = OpBitcast %to_pair %a0; %at = OpPtrAccessChain %to_pair %c %c1; %v = OpLoad %uint2 %at;"
        "%out = OpBitcast %to_shared_pair %p1; OpStore %out %v",
        {1: 3, 2: 4},
        "%to_pair = OpTypePointer Function %uint2; %to_shared_pair = OpTypePointer StorageBuffer %uint2",
    ),
    "a choice of locals": case(
        "%p = OpSelect %to_own %yes %scalar %a0; OpStore %p %c10; %v = OpLoad %uint %scalar; OpStore %p1 %v", {1: 10}
    ),
    "a walk round a loop": case(
        "%end = OpPtrAccessChain %to_word %p0 %c4; OpBranch %loop; %loop = OpLabel;"
        "%p = OpPhi %to_word %p0 %entry %next %loop; %q = OpPhi %to_own %a0 %entry %onward %loop;"
        "%v = OpLoad %uint %q; OpStore %p %v; %next = OpPtrAccessChain %to_word %p %c1;"
        "%onward = OpPtrAccessChain %to_own %q %c1; %done = OpPtrEqual %bool %next %end;"
        "OpLoopMerge %after %loop None; OpBranchConditional %done %after %loop; %after = OpLabel",
        {0: 1, 1: 2, 2: 3, 3: 4},
        capabilities="OpCapability VariablePointers",
    ),
    "a distance": case("%d = OpPtrDiff %uint %p0 %p1; OpStore %p0 %d", {0: 0xFFFFFFFF}),
    "a pointer in a variable": case(
        "OpStore %holder %p1; %p = OpLoad %to_word %holder; OpStore %p %c4",
        {1: 4},
        "%to_holder = OpTypePointer Function %to_word",
        "%holder = OpVariable %to_holder Function",
    ),
    "pointers in a private struct": case(
        "%pair = OpCompositeConstruct %Pair %scalar %a0; %span = OpCompositeConstruct %Span %c1 %pair;"
        "OpStore %kept %span; %slot = OpAccessChain %to_slot %kept %c1 %zero; %p = OpLoad %to_own %slot;"
        "%v = OpLoad %uint %p; OpStore %p0 %v",
        {0: 3},
        "%Pair = OpTypeArray %to_own %c2; %Span = OpTypeStruct %uint %Pair; %to_span = OpTypePointer Private %Span;"
        "%to_slot = OpTypePointer Private %to_own; %kept = OpVariable %to_span Private",
    ),
    "a pointer passed and returned": case(
        "%p = OpFunctionCall %to_word %next %p1; OpStore %p %c4",
        {2: 4},
        "%stepping = OpTypeFunction %to_word %to_word",
        functions="%next = OpFunction %to_word DontInline %stepping; %x = OpFunctionParameter %to_word; %l = OpLabel;"
        "%y = OpPtrAccessChain %to_word %x %c1; OpReturnValue %y; OpFunctionEnd",
    ),
    "a part of a local passed": case(
        "%nothing = OpFunctionCall %void %set %a0; %v = OpLoad %uint %a0; OpStore %p1 %v",
        {1: 10},
        "%setting = OpTypeFunction %void %to_own",
        functions="%set = OpFunction %void None %setting; %x = OpFunctionParameter %to_own; %l = OpLabel;"
        "OpStore %x %c10; OpReturn; OpFunctionEnd",
    ),
    "a copy of a run-time length": case(
        "%n = OpISub %uint %ten %c1; OpCopyMemorySized %p1 %array %n",
        {1: 1, 2: 2, 3: 3},
        capabilities="OpCapability Addresses",
    ),
    "a generic pointer": case(
        "%g = OpPtrCastToGeneric %generic %shared; %h = OpPtrCastToGeneric %generic %scalar;"
        "%p = OpSelect %generic %yes %g %h; OpStore %p %c4; %v = OpLoad %uint %shared; OpStore %p0 %v",
        {0: 4},
        "%generic = OpTypePointer Generic %uint; %to_shared = OpTypePointer Workgroup %uint;"
        "%shared = OpVariable %to_shared Workgroup",
        capabilities="OpCapability Addresses; OpCapability GenericPointer",
    ),
    "arithmetic on an address": case(
        "%n = OpConvertPtrToU %uint %p1; %m = OpIAdd %uint %n %c4; %p = OpConvertUToPtr %to_word %m; OpStore %p %c1",
        {2: 1},
        capabilities="OpCapability Addresses",
        addressing="Physical32",
    ),
    "a choice among an array of buffers": case(
        "%q = OpAccessChain %to_word %several %zero %c0 %c2; %p = OpSelect %to_word %yes %q %p1; OpStore %p %c4",
        {2: 4},
        "%Blocks = OpTypeArray %Block %c1; %to_blocks = OpTypePointer StorageBuffer %Blocks;"
        "%several = OpVariable %to_blocks StorageBuffer",
        decorations="OpDecorate %several DescriptorSet 0; OpDecorate %several Binding 0",
    ),
    "null": case(
        "%p = OpSelect %to_word %yes %null %p1; %is = OpPtrEqual %bool %p %null; %v = OpSelect %uint %is %c1 %c2;"
        "OpStore %p0 %v",
        {0: 1},
        "%null = OpConstantNull %to_word",
    ),
    "an atomic through a choice": case(
        "%p = OpSelect %to_word %yes %p1 %p0; %old = OpAtomicIAdd %uint %p %c1 %c0 %c4",
        {1: 15},
        capabilities="OpCapability VariablePointersStorageBuffer",
    ),
}


@pytest.mark.parametrize("device", ["interpreter", "vulkan"])
@pytest.mark.parametrize("name", CASES)
def test_it_becomes_valid_and_does_what_it_says(name, device):
    text, changed = CASES[name]
    legal = spirula.optimize(text, "--legalize-pointers")
    assert validation_errors(legal, "vulkan1.2") == ""
    assert Capability.VariablePointers not in spirula.load(legal).capabilities
    words = np.arange(10, 18, dtype=np.uint32)
    spirula.kernel(legal)(words, size=1, device=need_device(device))
    assert words.tolist() == [changed.get(index, 10 + index) for index in range(8)]


def test_what_must_keep_its_type_is_refused_by_name():
    declarations = "%to_output = OpTypePointer Output %uint; %to_float = OpTypePointer Output %float;"
    declarations += "%colour = OpVariable %to_output Output"
    text, _ = case("%f = OpBitcast %to_float %colour; OpStore %f %one", {}, declarations)
    with pytest.raises(spirula.Error, match="Output memory must keep its type"):
        spirula.optimize(text, "--legalize-pointers")


def test_opencl_flavour_is_refused_with_the_way_to_build_it():
    text = "OpCapability Addresses\nOpCapability Linkage\nOpCapability Kernel\nOpMemoryModel Physical64 OpenCL"
    with pytest.raises(spirula.Error, match=r"OpenCL's flavour.*spirula build"):
        spirula.optimize(text, "--legalize-pointers")
