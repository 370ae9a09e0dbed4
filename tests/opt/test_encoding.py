"""The passes on the flat instruction list: what each must do, and what it must leave alone."""

import os
import random
import zlib

import pytest

from spirula import Error, optimize
from spirula.ir import generated_opcodes as op
from spirula.opt import encoding, encoding_capabilities, encoding_debug, encoding_ids
from spirula.spirv import binary, flat
from spirula.spirv.assemble import assemble
from spirula.spirv.disassemble import Style, disassemble
from spirula.spirv.operands import NewerThanGrammar
from tests import corpus

STEP = int(os.environ.get("SPIRULA_CORPUS_STEP", "40"))
PASSES = [
    encoding.eliminate_dead_constants,
    encoding.eliminate_dead_variables,
    encoding.flatten_decorations,
    encoding.remove_duplicates,
    encoding.unify_constants,
    encoding_capabilities.trim_capabilities,
    encoding_debug.eliminate_redundant_line_info,
    encoding_debug.fix_extended_opcodes,
    encoding_debug.propagate_line_info,
    encoding_debug.strip_debug,
    encoding_debug.strip_nonsemantic,
    encoding_ids.canonicalize_ids,
    encoding_ids.compact_ids,
]
SHADER = """OpCapability Shader {head} OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main "main" {interface}
    OpExecutionMode %main LocalSize 1 1 1 {notes}
    %void = OpTypeVoid %signature = OpTypeFunction %void %uint = OpTypeInt 32 0 {declarations}
    %main = OpFunction %void None %signature %entry = OpLabel {body} OpReturn OpFunctionEnd"""
NON_SEMANTIC = 'OpExtension "SPV_KHR_non_semantic_info" %set = OpExtInstImport "NonSemantic.{}"'


def shader(head="", notes="", declarations="", body="", interface=""):
    return SHADER.format(head=head, notes=notes, declarations=declarations, body=body, interface=interface)


def apply(run, text):
    """The valid result. Its text is reassembled, so that it equals a module that was written that way."""
    result = encoding.run_flat(assemble(text, 0x10400), [run])
    assert not corpus.validation_errors(result)
    return assemble(disassemble(result), 0x10400)


def assert_becomes(run, before, after):
    assert assemble(before) != assemble(after)
    assert disassemble(apply(run, before)) == disassemble(assemble(after, 0x10400))


def assert_leaves(run, text):
    data = assemble(text, 0x10400)
    assert not corpus.validation_errors(data)
    assert encoding.run_flat(data, [run]) == data


def test_compact_ids():
    text = shader(declarations="%900 = OpConstant %uint 900")
    assert encoding.run_flat(assemble(text, None, True), [encoding_ids.compact_ids]) == assemble(text)
    assert_leaves(encoding_ids.compact_ids, text)


def test_canonical_ids_follow_content_and_not_numbers():
    def canonical(text, preserve=False):
        return encoding.run_flat(assemble(text, None, preserve), [encoding_ids.canonicalize_ids])

    def constants(data):
        return {one.operands[0]: one.result for one in flat.decode(data).having(op.Constant)}

    text = shader(declarations="%900 = OpConstant %uint 7")
    longer = shader(declarations="%a = OpConstant %uint 3 %b = OpConstant %uint 7")
    assert canonical(text) == canonical(text, True)
    assert constants(canonical(text))[7] == constants(canonical(longer))[7]
    assert encoding.run_flat(canonical(text), [encoding_ids.canonicalize_ids]) == canonical(text)


def test_canonical_ids_compress_better():
    modules = [sample.data for sample in corpus.samples("ggml") if len(sample.data) < 8000][:30]
    renumbered = [encoding.run_flat(data, [encoding_ids.canonicalize_ids]) for data in modules]
    assert len(zlib.compress(b"".join(renumbered))) < len(zlib.compress(b"".join(modules)))


def test_strip_debug():
    notes = '%file = OpString "a.comp" OpSource GLSL 450 %file OpName %main "main" OpModuleProcessed "x"'
    before = shader(
        NON_SEMANTIC.format("Shader.DebugInfo.100"),
        notes,
        "%source = OpExtInst %void %set DebugSource %file",
        "OpLine %file 1 1",
    )
    assert_becomes(encoding_debug.strip_debug, before, shader('OpExtension "SPV_KHR_non_semantic_info"'))
    printing = "%print = OpExtInst %void %set DebugPrintf %format"
    kept = shader(NON_SEMANTIC.format("DebugPrintf"), '%format = OpString "x"', "", printing)
    assert_leaves(encoding_debug.strip_debug, kept)


def test_strip_nonsemantic():
    variable = "%pointer = OpTypePointer Input %uint %input = OpVariable %pointer Input"
    head = 'OpExtension "SPV_GOOGLE_hlsl_functionality1" ' + NON_SEMANTIC.format("Anything")
    notes = 'OpName %main "main" OpName %note "note" OpDecorateString %input UserSemantic "COLOR"'
    before = shader(head, notes, variable, "%note = OpExtInst %void %set 1")
    after = shader("", 'OpName %main "main"', variable)
    assert_becomes(encoding_debug.strip_nonsemantic, before, after)
    assert_leaves(encoding_debug.strip_nonsemantic, after)


def test_flatten_decorations():
    types = "%pair = OpTypeStruct %uint %uint %one = OpConstant %uint 1"
    body = "%sum = OpIAdd %uint %one %one"
    notes = """OpName %group "group" OpDecorate %group RelaxedPrecision %group = OpDecorationGroup
        OpGroupDecorate %group %sum %sum OpGroupMemberDecorate %group %pair 1"""
    after = shader("", "OpDecorate %sum RelaxedPrecision OpMemberDecorate %pair 1 RelaxedPrecision", types, body)
    assert_becomes(encoding.flatten_decorations, shader("", notes, types, body), after)
    assert_leaves(encoding.flatten_decorations, after)


def test_unify_constants():
    first = "%pair = OpTypeVector %uint 2 %a = OpConstant %uint 1 %aa = OpConstantComposite %pair %a %a "
    second = "%b = OpConstant %uint 1 %bb = OpConstantComposite %pair %b %a"
    before = shader("", 'OpName %b "b"', first + second, "%sum = OpIAdd %pair %aa %bb")
    assert_becomes(encoding.unify_constants, before, shader("", "", first, "%sum = OpIAdd %pair %aa %aa"))
    apart = "%a = OpSpecConstant %uint 1 %b = OpSpecConstant %uint 1 %c = OpConstant %uint 1 %d = OpConstant %uint 1"
    assert_leaves(encoding.unify_constants, shader("", "OpDecorate %d RelaxedPrecision", apart))


def test_remove_duplicates():
    head = 'OpCapability Shader %x = OpExtInstImport "GLSL.std.450" %y = OpExtInstImport "GLSL.std.450"'
    body = "%value = OpUndef %a %copy = OpCopyLogical %b %value"
    assert_becomes(
        encoding.remove_duplicates,
        shader(
            head, "OpDecorate %value RelaxedPrecision " * 2, "%a = OpTypeStruct %uint %b = OpTypeStruct %uint", body
        ),
        shader(
            '%x = OpExtInstImport "GLSL.std.450"',
            "OpDecorate %value RelaxedPrecision",
            "%a = OpTypeStruct %uint",
            "%value = OpUndef %a %copy = OpCopyObject %a %value",
        ),
    )
    apart = shader("", "OpMemberDecorate %a 0 Offset 4", "%a = OpTypeStruct %uint %b = OpTypeStruct %uint")
    assert_leaves(encoding.remove_duplicates, apart)


def test_eliminate_dead_constants():
    def sized(width):
        return f"""%size = OpTypeVector %uint 3 %one = OpConstant %uint 1 %width = OpConstant %uint {width}
            %all = OpConstantComposite %size %width %one %one"""

    built_in = "OpDecorate %all BuiltIn WorkgroupSize"
    before = shader("", f"{built_in} OpDecorate %spec SpecId 1", sized(1) + " %spec = OpSpecConstant %uint 2")
    assert_becomes(encoding.eliminate_dead_constants, before, shader(declarations="%size = OpTypeVector %uint 3"))
    assert_leaves(encoding.eliminate_dead_constants, shader("", built_in, sized(64)))


def test_eliminate_dead_variables():
    pointer = "%pointer = OpTypePointer Private %uint "
    variables = pointer + "%a = OpVariable %pointer Private %b = OpVariable %pointer Private"
    before = shader("", 'OpName %a "a" OpDecorate %b RelaxedPrecision', variables)
    assert_becomes(encoding.eliminate_dead_variables, before, shader(declarations=pointer))
    counted = shader("", "OpDecorateId %b CounterBuffer %a", variables)
    assert "OpVariable" not in disassemble(apply(encoding.eliminate_dead_variables, counted))
    exported = 'OpDecorate %b LinkageAttributes "b" Export'
    assert_leaves(encoding.eliminate_dead_variables, shader("OpCapability Linkage", exported, variables, "", "%a"))


def test_trim_capabilities():
    head = """OpCapability Int64 OpCapability Float64 OpCapability ShaderClockKHR
        OpCapability GroupNonUniformVote OpExtension "SPV_KHR_shader_clock" """
    types = "%double = OpTypeFloat 64"
    trimmed = shader("OpCapability Float64", "", types)
    assert_becomes(encoding_capabilities.trim_capabilities, shader(head, "", types), trimmed)
    # The first is all that allows the type, and the second all that declares GroupNonUniform.
    needed = shader(
        "OpCapability StorageBuffer16BitAccess OpCapability GroupNonUniformVote",
        "",
        "%half = OpTypeFloat 16 %bool = OpTypeBool %subgroup = OpConstant %uint 3",
        "%first = OpGroupNonUniformElect %bool %subgroup",
    )
    assert_leaves(encoding_capabilities.trim_capabilities, needed)


def test_trimming_keeps_what_implies_shader():
    text = "OpCapability MinLod OpCapability Linkage OpMemoryModel Logical GLSL450"
    assert not corpus.validation_errors(optimize(assemble(text), "--trim-capabilities"))


def test_fix_extended_opcodes():
    extension, head = 'OpExtension "SPV_KHR_relaxed_extended_instruction" ', NON_SEMANTIC.format("Anything")
    pair = "%a = {} %void %set 1 %b %b = {} %void %set 1 %a"
    wrong = shader(head, "", pair.format("OpExtInst", "OpExtInstWithForwardRefsKHR"))
    right = shader(extension + head, "", pair.format("OpExtInstWithForwardRefsKHR", "OpExtInst"))
    assert_becomes(encoding_debug.fix_extended_opcodes, wrong, right)
    assert_leaves(encoding_debug.fix_extended_opcodes, right)


def test_line_information_is_spread_and_gathered():
    def lines(repeated, extra=""):
        body = f"""{extra} OpLine %file 7 1 %a = OpUndef %uint {repeated} OpSelectionMerge %end None
            OpSwitch %a %end %end = OpLabel OpLine %file 7 1 %b = OpUndef %uint OpNoLine"""
        return shader("", '%file = OpString "a.comp"', "", body)

    sparse, full = lines(""), lines("OpLine %file 7 1")
    assert_becomes(encoding_debug.propagate_line_info, sparse, full)
    assert_leaves(encoding_debug.propagate_line_info, full)
    assert_becomes(encoding_debug.eliminate_redundant_line_info, full, sparse)
    assert_becomes(encoding_debug.eliminate_redundant_line_info, lines("", "OpNoLine OpLine %file 3 1"), sparse)
    assert_leaves(encoding_debug.eliminate_redundant_line_info, sparse)


@pytest.mark.parametrize("run", PASSES, ids=lambda run: run.__name__)
def test_the_corpus_stays_valid_and_a_second_run_changes_nothing(run):
    for sample in corpus.samples(every=STEP):
        result = encoding.run_flat(sample.data, [run])
        if result != sample.data:
            assert not corpus.validation_errors(result, sample.environment), sample
            assert encoding.run_flat(result, [run]) == result, sample


def test_a_new_instruction_is_told_from_a_damaged_one():
    with pytest.raises(NewerThanGrammar):
        encoding.run_flat(assemble(shader(body="OpUnknown(7777, 1)")), PASSES)
    with pytest.raises(Error, match="unknown opcode 9") as caught:
        encoding.run_flat(assemble(shader(body="OpUnknown(9, 1)")), PASSES)
    assert not isinstance(caught.value, NewerThanGrammar)


def test_damage_gives_a_message_and_nothing_else():
    generator, refused = random.Random(3), 0
    for sample in corpus.samples("asm", every=4):
        for _ in range(10):
            words, _ = binary.decode_words(sample.data)
            words[generator.randrange(5, len(words))] ^= 1 << generator.choice([0, 1, 2, 3, 16])
            try:
                result = encoding.run_flat(binary.encode_words(words), generator.sample(PASSES, len(PASSES)))
                assert disassemble(result, Style(raw_id=True))
            except Error:
                refused += 1
    assert refused > 100
