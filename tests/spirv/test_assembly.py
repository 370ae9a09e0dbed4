"""The assembler and disassembler, against spirv-as and spirv-dis."""

import os
import random
import re
import subprocess

import pytest

from spirula import Error
from spirula.driver.source import spirv_bytes
from spirula.spirv import binary, flat
from spirula.spirv.assemble import assemble
from spirula.spirv.disassemble import Style, disassemble, from_hex_stream
from spirula.spirv.environments import version_of
from tests import corpus
from tests.support import need_corpus, need_tool

# SPIRULA_CORPUS_STEP=1 takes every module.
STEP = int(os.environ.get("SPIRULA_CORPUS_STEP", "12"))
STYLES = {
    "": Style(),
    "--raw-id --comment --offsets": Style(raw_id=True, comment=True, offsets=True),
    "--no-header --no-indent --reorder-blocks": Style(header=False, indent=False, reorder_blocks=True),
    "--nested-indent": Style(nested_indent=True),
}
HEAD = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n"


def peer(tool, data, *flags):
    result = subprocess.run([need_tool(tool), *flags, "-", "-o", "-"], input=data, capture_output=True)
    return result.stdout if result.returncode == 0 else None


def assembled_or_none(text):
    try:
        return assemble(text)
    except Error:
        return None


@pytest.mark.parametrize("folder", corpus.FOLDERS)
def test_corpus_gives_the_text_and_bytes_of_the_peers(folder):
    for sample in corpus.samples(folder, every=STEP):
        for flags, style in STYLES.items():
            expected = peer("spirv-dis", sample.data, *flags.split()).decode()
            # Unstructured flow has no one right depth, and an OpLine between blocks makes the peer lose count.
            is_unclear = folder.startswith("opencl") or re.search(r"OpBranch .*\n *OpLine", expected)
            if not (style.nested_indent and is_unclear):
                assert disassemble(sample.data, style) == expected, f"{sample} {flags}"
        text = disassemble(sample.data)
        assert assemble(text) == peer("spirv-as", text.encode()), sample


def test_handwritten_assembly_gives_the_bytes_of_the_peer():
    for path in sorted(need_corpus("spirv/asm").rglob("*.spvasm"))[:: max(STEP // 4, 1)]:
        environment = path.parent.name
        expected = peer("spirv-as", path.read_bytes(), "--target-env", environment, "--preserve-numeric-ids")
        assert assemble(path.read_text(), version_of(environment), True) == expected, path


@pytest.mark.parametrize("folder", corpus.FOLDERS)
def test_a_version_is_found_for_assembly_without_one(folder):
    for sample in corpus.samples(folder, every=STEP):
        result = spirv_bytes(disassemble(sample.data, Style(header=False)).encode())
        assert not corpus.validation_errors(result), sample
        assert flat.decode(result).version <= flat.decode(sample.data).version, sample


def test_the_version_comment_counts_unless_it_is_too_low():
    def version(text):
        return flat.decode(spirv_bytes(text.encode())).version

    assert version(HEAD) == 0x10000
    assert version(f"; SPIR-V\n; Version: 1.5\n{HEAD}") == 0x10500
    assert version(f"; Version: 1.0\nOpCapability GroupNonUniform\n{HEAD}") == 0x10300


LITERALS = """0 1 -1 +1 010 08 0x80 0xff -0x80 0x80000000 0xffffffffffffffff 127 128 -128 -129 256 0.1 -0.3 1. .5
    65504 65536 1e39 3.4028235e38 1e-7 1e-46 1e-320 1e400 0x1p+128 -0x1.8p+128 0x1p129 0x1p-149 0x1p-150
    0x1.fffffffp0 0x.8p1 0x1.8 inf 1f 16777217.0000000001""".split()
NUMBER_TYPES = ["Int 8 1", "Int 32 0", "Int 64 1", "Float 16", "Float 16 BFloat16KHR", "Float 32", "Float 64"]


@pytest.mark.parametrize("type", NUMBER_TYPES)
def test_literals_are_read_or_refused_as_by_the_peer(type):
    for literal in LITERALS:
        text = f"%type = OpType{type}\n%value = OpConstant %type {literal}"
        assert assembled_or_none(text) == peer("spirv-as", text.encode()), literal


@pytest.mark.parametrize("type", ["16", "16 BFloat16KHR", "32", "64", "8 Float8E4M3EXT", "8 Float8E5M2EXT"])
def test_every_float_survives_a_round_trip(type):
    width, generator = int(type.split()[0]), random.Random(1)
    text = f"%type = OpTypeFloat {type}\n"
    for index in range(500):
        bits = generator.getrandbits(width) >> generator.choice([0, 0, width // 3])
        text += f"%c{index} = OpConstant %type !{bits & 0xFFFFFFFF} {f'!{bits >> 32}' * (width > 32)}\n"
    data = assemble(text)
    assert disassemble(data) == peer("spirv-dis", data).decode()
    assert assemble(disassemble(data)) == data


@pytest.mark.parametrize("type", ["6 Float6E2M3EXT", "6 Float6E3M2EXT", "4 Float4E2M1EXT", "8 MXInt8EXT"])
def test_every_microscaling_constant_survives_a_round_trip(type):
    constants = "".join(f"%c{bits} = OpConstant %type !{bits}\n" for bits in range(1 << int(type[0])))
    data = assemble(f"%type = OpTypeFloat {type}\n{constants}")
    assert assemble(disassemble(data)) == data


def test_instructions_later_than_the_released_grammar():
    text = """OpCapability CooperativeMatrixDecodeVectorNV OpDecorate %1 IntrinsicSAMSUNG 2
        OpExecutionModeId %1 OpacityMicromapIdKHR %2 %3 = OpBitcastExtractEXT %1 %2 %2
        %4 = OpImageGatherQCOM %1 %2 %2 %2 %2 Lod %2 %5 = OpCooperativeMatrixGetCoordinateEXT %1 %2 %2
        %6 = OpPredicatedLoadINTEL %1 %2 %2 %2 Aligned 2 OpPredicatedStoreINTEL %1 %2 %2
        %7 = OpCooperativeMatrixLoadTensorNV %1 %2 %2 %2 None DecodeVectorFunc %2
        %8 = OpCooperativeMatrixConvertNV %1 %2 OpLoopMerge %1 %2 MultipleWaitQueuesQCOM 2"""
    data = assemble(text, 0x10600)
    assert data == peer("spirv-as", text.encode())
    assert disassemble(data) == peer("spirv-dis", data).decode()


@pytest.mark.parametrize(
    "text",
    [
        "OpUnknown(21, 4) %int 32 1",
        'OpCapability !5 "a" 1.5 -2 %a',
        "%a = OpConstant !1 5",
        "%a = OpTypeVoid\n!5",
        '!262187 %1 %2 "abc" !327739 %1 %3 6 %2',
        'OpName %a "x\\"\\n;é\n" ; comment\nOpNop',
        "OpStore %a %b Aligned|Volatile 4",
        '%a = OpExtInstImport "NonSemantic.New" %b = OpExtInst %t %a 12 %c',
        "%l = OpTypeInt 64 1 %s = OpUndef %l OpSwitch %s %d -5 %a 0x100000000 %b",
        "OpDecorate %a FPMaxErrorDecorationINTEL 1.5",
        "%a = OpSDotKHR %t %b %c",
    ],
)
def test_odd_syntax(text):
    assert assemble(text) == peer("spirv-as", text.encode())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("OpNop\n  OpCapabilty Shader", "2:3: unknown instruction 'OpCapabilty'; did you mean 'OpCapability'"),
        ("OpCapability Shadr", "1:14: unknown Capability 'Shadr'"),
        ("OpMemoryModel Logical\nOpNop", "1:15: OpMemoryModel needs another operand"),
        ("OpNop 5", "1:7: OpNop takes no more operands"),
        ('OpName %a "never', "1:11: this string never ends"),
        ("OpTypeVoid", "1:1: OpTypeVoid needs a result"),
        ("%a = OpTypeVoid\n%a = OpTypeBool", "2:1: %a is defined twice"),
        ("%a = OpConstant %b 1", "1:20: OpConstant's type must be a number"),
        ("%a =", "1:5: expected an instruction, found the end of the file"),
        ("; Version: 1.0\n%a = OpCopyLogical %b %c", "2:6: OpCopyLogical needs SPIR-V 1.4"),
        (f'OpName %a "{"x" * 270_000}"', "1:1: an instruction may have at most 65535 words"),
    ],
    ids=range(11),
)
def test_errors_give_the_place_and_cause(text, message):
    with pytest.raises(Error) as caught:
        assemble(text)
    assert str(caught.value).startswith(message)


def test_a_file_as_people_save_it():
    saved = b"\xef\xbb\xbf" + HEAD.rstrip().replace("\n", "\r\n").encode()
    assert spirv_bytes(saved) == spirv_bytes(HEAD.encode())
    with pytest.raises(Error, match=r"a\.spvasm:1:1: not UTF-8"):
        spirv_bytes(HEAD.encode("utf-16"), "a.spvasm")


@pytest.mark.parametrize("data", [b"", b"; nothing\n", b"\x7fELF\2\1\1\0\0\0"])
def test_what_is_no_module_is_refused(data):
    with pytest.raises(Error, match=r"a\.spv: .*not SPIR-V"):
        spirv_bytes(data, "a.spv")


def test_either_byte_order_and_hex_dumps():
    little = assemble(HEAD + 'OpName %a "name"')
    words, _ = binary.decode_words(little)
    big = binary.encode_words(words, True)
    assert big[:4] == b"\x07\x23\x02\x03"
    assert disassemble(big) == disassemble(little)
    assert flat.encode(flat.decode(big)) == big
    assert from_hex_stream(", ".join(f"0x{word:08x}" for word in words).encode()) == little
    assert from_hex_stream(little.hex(" ").encode()) == little
    assert from_hex_stream(HEAD.encode()) is None


def test_unknown_opcodes_fail_unless_asked_for():
    data = assemble("OpUnknown(7777, 3) 5 6")
    with pytest.raises(Error, match="word 5: unknown opcode 7777"):
        disassemble(data)
    assert assemble(disassemble(data, Style(handle_unknown_opcodes=True))) == data


def test_damage_gives_a_message_and_nothing_else():
    generator, refused = random.Random(2), 0
    style = Style(comment=True, nested_indent=True, reorder_blocks=True, handle_unknown_opcodes=True)
    for sample in corpus.samples("asm", every=6):
        words, _ = binary.decode_words(sample.data)
        tokens = disassemble(sample.data).split(" ")
        for _ in range(8):
            damaged, edited = words.copy(), tokens.copy()
            damaged[generator.randrange(len(words))] ^= 1 << generator.choice([0, 1, 2, 4, 16, 17, 31])
            edited[generator.randrange(len(tokens))] = generator.choice([*filter(None, tokens), "!1", '"'])
            for run in (
                lambda: disassemble(binary.encode_words(damaged), style),  # noqa: B023
                lambda: spirv_bytes(" ".join(edited).encode()),  # noqa: B023
            ):
                try:
                    run()
                except Error:
                    refused += 1
    assert refused > 100
