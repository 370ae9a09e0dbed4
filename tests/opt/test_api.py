"""The optimizer from Python: flags, passes of the user's, specializing, linking and the page."""

import gc
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest

import spirula
from spirula.ir import edit, op
from spirula.spirv.binary import decode_words, encode_words
from tests.corpus import validation_errors
from tests.opt.shaders import count, shader
from tests.support import ROOT, spirula_command

EXAMPLE = (ROOT / "examples" / "weighted_sum.spvasm").read_text()
PERMUTED = """layout(constant_id = 0) const uint TRIPS = 1u; layout(constant_id = 1) const bool DOUBLES = false;
    layout(constant_id = 2) const float SCALE = 1.0;
    void main() { [[unroll]] for (uint i = 0u; i < TRIPS; ++i) w[i] += DOUBLES ? 2u : 1u; f[0] *= SCALE; }"""
LINKABLE = """OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450 {head}
    OpDecorate %twice LinkageAttributes "twice" {linkage} %void = OpTypeVoid %uint = OpTypeInt 32 {signed}
    %box = OpTypeStruct %uint %unary = OpTypeFunction %uint %box {declarations}
    %twice = OpFunction %uint None %unary %x = OpFunctionParameter %box {rest} OpFunctionEnd"""
USER = LINKABLE.format(
    head="""OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 1 1 1 OpDecorate %data DescriptorSet 0
        OpDecorate %data Binding 0 OpDecorate %block BufferBlock OpMemberDecorate %block 0 Offset 0""",
    linkage="Import",
    signed=0,
    declarations="""%signature = OpTypeFunction %void %block = OpTypeStruct %uint %zero = OpConstant %uint 0
        %whole = OpTypePointer Uniform %block %part = OpTypePointer Uniform %uint %data = OpVariable %whole Uniform""",
    rest="""OpFunctionEnd %main = OpFunction %void None %signature %entry = OpLabel
        %at = OpAccessChain %part %data %zero
        %old = OpLoad %uint %at %boxed = OpCompositeConstruct %box %old %new = OpFunctionCall %uint %twice %boxed
        OpStore %at %new OpReturn""",
).encode()


def library(signed=0):
    body = """%start = OpLabel %y = OpCompositeExtract %uint %x 0 %sum = OpIAdd %uint %y %y OpReturnValue %sum
        OpFunctionEnd %spare = OpFunction %uint None %unary %z = OpFunctionParameter %box
        %first = OpLabel OpUnreachable"""
    head = 'OpDecorate %spare LinkageAttributes "spare" Export'
    return LINKABLE.format(head=head, linkage="Export", signed=signed, declarations="", rest=body).encode()


def run(data, *values):
    array = numpy.array(values, numpy.uint32)
    spirula.kernel(data)(array, size=1, device="interpreter")
    return array[0]


def test_passes_by_name():
    passes = list(spirula.Passes)
    assert (len(passes), passes[0].name, passes[-1].name) == (54, "NULL", "AMD_EXT_TO_KHR")
    data = spirula.optimize(EXAMPLE)
    assert spirula.optimize(data, spirula.Passes.NULL) == data
    assert spirula.optimize(data, spirula.Passes.STRIP_DEBUG_INFO) == spirula.optimize(data, "--strip-debug") != data


@pytest.mark.parametrize(
    ("flag", "message"),
    [
        ("--strip-debg", "nearest known one is --strip-debug"),
        ("-O3", "nearest known one is -O$"),
        ("--loop-fusion", "needs a value"),
        ("--loop-fusion=0", "is no value"),
        ("--ccp=1", "takes no value"),
        ("--max-id-bound=7", "at least 4194303"),
        ("--target-env=vulkan1.0", "1.3 is too new"),
        ("--specialize=7=1", "no specialization constant 7; the module has none"),
    ],
)
def test_a_bad_flag(flag, message):
    with pytest.raises(spirula.Error, match=message):
        spirula.optimize(EXAMPLE, flag)


def test_a_newer_opcode_leaves_the_module_alone():
    words, _ = decode_words(spirula.optimize(EXAMPLE))
    words.insert(words.index(2 << 16 | op.Label) + 2, 1 << 16 | 7777)
    with pytest.warns(UserWarning, match="unknown opcode 7777; the module is left unchanged"):
        assert spirula.optimize(encode_words(words), "-O") == encode_words(words)


def test_a_pass_of_the_users_in_a_recipe():
    def add_one(module):
        for node, editor in edit(module):
            if node.op == op.Store:
                node.args[1] = editor.before(op.IAdd, node.args[1].type, node.args[1], module.uint(1))

    assert run(spirula.optimize(EXAMPLE, "-O", add_one, "-O"), *range(5, 69)) == 61
    module = spirula.load(spirula.optimize(EXAMPLE, "-O"))
    add_one(module)
    assert run(spirula.dump(module), *range(5, 69)) == 61


def test_a_pass_that_breaks_the_module_is_named():
    def careless(module):
        del module.functions[0].body.nodes[0]

    with pytest.raises(spirula.Error, match="careless left the module ill-formed"):
        spirula.optimize(EXAMPLE, "-O", careless, "-O")


def test_verify_names_the_first_step_at_fault():
    def miscompile(module):
        for node, _ in edit(module):
            node.op = op.IAdd if node.op == op.IMul else node.op

    with pytest.raises(spirula.Error, match="step 2, miscompile"):
        spirula.optimize(EXAMPLE, "-O", miscompile, "--strip-debug", "--verify")


def test_the_instrumenting_example(tmp_path):
    result = subprocess.run([sys.executable, ROOT / "examples" / "count_stores.py"], capture_output=True, text=True)
    assert result.stdout == "64 stores\n", result.stderr


def test_reports_go_to_standard_error(tmp_path):
    source = ROOT / "examples" / "weighted_sum.spvasm"
    flags = ("--print-all", "--time-report", "--stats", "--validate-after-all", "--verify")
    result = spirula_command("opt", "-O", *flags, source, "-o", tmp_path / "out.spv")
    assert (result.returncode, result.stdout) == (0, "")
    for expected in ("; IR before pass -O", "; IR after last pass", r"ms  -O", r"calls +\d+ +0 +-100%", "verify: same"):
        assert re.search(expected, result.stderr)


def test_threads_leave_the_interpreter_as_it_was():
    limit = sys.getrecursionlimit()
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: spirula.optimize(EXAMPLE, "-O"), range(40)))) == 1
    assert gc.isenabled() and sys.getrecursionlimit() == limit


def test_a_module_is_specialized_many_times():
    specializer = spirula.Specializer(shader(PERMUTED))
    for trips in (2, 5):
        result = specializer.specialize({0: trips}, DOUBLES=True)
        assert not validation_errors(result)
        assert [count(name, result) for name in ("OpLoopMerge", "SpecId", "OpIAdd %uint %\\d+ %uint_2")] == [
            0,
            1,
            trips,
        ]
    assert count("OpFMul", specializer.specialize(SCALE=1.0)) == 0
    with pytest.raises(spirula.Error, match=r"0 \(TRIPS\): -1 does not fit"):
        specializer.specialize(TRIPS=-1)
    expected = [specializer.specialize(TRIPS=trips) for trips in range(1, 30)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda trips: specializer.specialize(TRIPS=trips), range(1, 30))) == expected


def test_linking_binds_imports_and_drops_the_rest(tmp_path):
    for name, data in {"user.spvasm": USER, "library.spvasm": library()}.items():
        (tmp_path / name).write_bytes(data)
    assert spirula_command("link", "user.spvasm", "library.spvasm", "-o", "out.spv", cwd=tmp_path).returncode == 0
    linked = (tmp_path / "out.spv").read_bytes()
    assert not validation_errors(linked, "vulkan1.1")
    assert (count("OpFunction ", linked), run(linked, 21)) == (2, 42)
    assert count("Export", spirula.link(USER, library(), library=True)) == 2
    assert count("Import", spirula.link(USER, partial=True)) == 1


@pytest.mark.parametrize(
    ("modules", "message"),
    [
        ([USER], "module 1: 'twice' is imported, but no module exports it"),
        ([USER, library(1)], "module 1: 'twice' has the types"),
        ([library(), library()], "module 2: the export 'spare' is also in module 1"),
    ],
)
def test_what_cannot_be_linked(modules, message):
    with pytest.raises(spirula.Error, match=message):
        spirula.link(*modules)


def test_the_page_links_uses_and_keeps_names_as_text(tmp_path):
    source = tmp_path / "<b>.spvasm"
    source.write_text(EXAMPLE.replace('"main"', '"<script>alert(1)</script>"'))
    page = spirula_command("show", "--html", "--ssa-rewrite", "-O", source).stdout
    assert page.count("<section>") == 4 and 'class="new"' in page and "gone" in page.partition("<main>")[2]
    assert "<script" not in page and "<b>" not in page and "&lt;script&gt;" in page
    assert "http" not in page
    links = set(re.findall(r'href="#([^"]+)"', page))
    assert links and links <= set(re.findall(r' id="([^"]+)"', page))
