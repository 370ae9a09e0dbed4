"""The checker, with spirv-val as the oracle for types."""

import os
import random

import pytest

from spirula import Error
from spirula.ir import generated_opcodes as op
from spirula.ir.check import check_module
from spirula.ir.check_types import NO_RULE, RULES
from spirula.ir.module import Module
from spirula.ir.nodes import MAX_NESTING, Construct, Exit, Function, Node
from spirula.spirv import flat
from spirula.spirv.assemble import assemble
from spirula.spirv.lower import lower
from tests import corpus

STEP = int(os.environ.get("SPIRULA_CORPUS_STEP", "8"))
SHADER = """OpCapability Shader OpCapability Int64 %glsl = OpExtInstImport "GLSL.std.450"
    OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 1 1 1
    %file = OpString "a.comp" %void = OpTypeVoid %signature = OpTypeFunction %void %bool = OpTypeBool
    %uint = OpTypeInt 32 0 %int = OpTypeInt 32 1 %long = OpTypeInt 64 0 %float = OpTypeFloat 32
    %vec2 = OpTypeVector %float 2 %vec3 = OpTypeVector %float 3 %mat = OpTypeMatrix %vec2 3
    %pair = OpTypeStruct %uint %float %to_pair = OpTypePointer Function %pair %to_uint = OpTypePointer Function %uint
    %to_private = OpTypePointer Private %uint %to_pointer = OpTypePointer Function %to_uint
    %b = OpConstantTrue %bool %u = OpConstant %uint 0 %two = OpConstant %uint 2 %i = OpConstant %int 1
    %l = OpConstant %long 1 %f = OpConstant %float 1 %v2 = OpConstantNull %vec2 %v3 = OpConstantNull %vec3
    %m = OpConstantNull %mat %private = OpVariable %to_private Private {declarations}
    %main = OpFunction %void None %signature %entry = OpLabel %p = OpVariable %to_pair Function
    OpLine %file 12 1 {body} OpReturn OpFunctionEnd"""


def binary(body="", declarations=""):
    return assemble(SHADER.format(body=body, declarations=declarations), 0x10300)


def fault(module, relaxed=False):
    try:
        check_module(module, relaxed)
    except Error as error:
        return str(error)
    return ""


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("IAdd %uint %u %i", "IAdd %uint %u %l"),
        ("IAdd %uint %u %u", "IAdd %uint %u %uint"),
        ("UDiv %uint %u %two", "UDiv %int %i %i"),
        ("FMul %vec2 %v2 %v2", "FMul %vec2 %v2 %f"),
        ("ShiftLeftLogical %long %l %u", "ShiftLeftLogical %long %u %u"),
        ("ULessThan %bool %u %i", "ULessThan %uint %u %i"),
        ("FOrdEqual %bool %f %f", "FOrdEqual %bool %v2 %v2"),
        ("LogicalNot %bool %b", "LogicalNot %bool %u"),
        ("Select %float %b %f %f", "Select %float %b %f %u"),
        ("UConvert %long %u", "UConvert %uint %i"),
        ("ConvertFToS %int %f", "ConvertFToS %int %v2"),
        ("Bitcast %long %v2", "Bitcast %long %v3"),
        ("BitFieldUExtract %uint %u %i %u", "BitFieldUExtract %uint %u %f %u"),
        ("CompositeExtract %float %m 2 1", "CompositeExtract %float %m 1 2"),
        ("CompositeInsert %vec2 %f %v2 1", "CompositeInsert %vec2 %u %v2 1"),
        ("CompositeConstruct %vec3 %v2 %f", "CompositeConstruct %vec3 %v2 %v2"),
        ("VectorShuffle %vec2 %v2 %v3 4 0xFFFFFFFF", "VectorShuffle %vec2 %v2 %v3 5 0"),
        ("MatrixTimesVector %vec2 %m %v3", "MatrixTimesVector %vec2 %m %v2"),
        ("VectorTimesMatrix %vec3 %v2 %m", "VectorTimesMatrix %vec2 %v3 %m"),
        ("Dot %float %v3 %v3", "Dot %float %v3 %v2"),
        ("Load %pair %p", "Load %uint %p"),
        ("AccessChain %to_uint %p %u", "AccessChain %to_uint %p %two"),
        ("AccessChain %to_uint %p %u", "AccessChain %to_uint %p %i"),
        ("ExtInst %float %glsl Length %v3", "ExtInst %vec3 %glsl Length %v3"),
        ("ExtInst %uint %glsl PackHalf2x16 %v2", "ExtInst %uint %glsl PackHalf2x16 %v3"),
        ("ExtInst %float %glsl Ldexp %f %i", "ExtInst %float %glsl Ldexp %f %f"),
        ("CopyObject %uint %u", "FunctionCall %void %main %u"),
    ],
)
def test_operations(right, wrong):
    good, bad = binary(f"%x = Op{right}"), binary(f"%x = Op{wrong}")
    assert not corpus.validation_errors(good) and corpus.validation_errors(bad)
    assert fault(lower(good)) == ""
    assert fault(lower(bad)).startswith("function 'main', a.comp:12, ")


@pytest.mark.parametrize(
    "wrong",
    [
        "TypeInt 24 0",
        "TypeVector %pair 2",
        "TypeVector %float 5",
        "TypeMatrix %float 2",
        "TypeArray %uint %u",
        "TypeArray %uint %f",
        "TypeStruct %void",
        "ConstantComposite %vec2 %f %u",
        "ConstantComposite %pair %u",
        "SpecConstantOp %uint IAdd %u %f",
        "Variable %to_private Private %f",
        "Variable %to_uint Function",
    ],
)
def test_declarations(wrong):
    data = binary(declarations=f"%x = Op{wrong}")
    assert corpus.validation_errors(data)
    assert fault(lower(data)).startswith(wrong.split()[0])


def test_the_message_gives_the_types():
    assert fault(lower(binary("OpStore %private %f"))) == (
        "function 'main', a.comp:12, Store: its first operand must be a pointer to the type of its second "
        "(operands: ptr<Private, u32>, f32)"
    )


@pytest.mark.parametrize("body", ["%x = OpVariable %to_pointer Function", "%x = OpAccessChain %to_private %p %u"])
def test_relaxed_allows_what_legalization_removes(body):
    assert fault(lower(binary(body)))
    assert not fault(lower(binary(body)), relaxed=True)


@pytest.mark.parametrize("folder", corpus.FOLDERS)
def test_valid_modules_pass_and_keep_no_copy(folder):
    for sample in corpus.samples(folder, every=STEP):
        module = lower(sample.data)
        assert fault(module) == "", sample
        assert all(node.copy is None for function in module.functions for node in function.nodes())


def mutants(sample, generator, count):
    """Each has one operand or result type of a checked instruction swapped for that of another."""
    module = flat.decode(sample.data)
    checked = [one for one in module.instructions if RULES[one.op] != NO_RULE and one.type_id and one.ids]
    values = [one.result for one in module.instructions if one.op in (op.Constant, op.ConstantComposite)]
    for _ in range(count if checked and values else 0):
        victim = generator.choice(checked)
        before = victim.type_id, victim.operands.copy()
        if generator.random() < 0.4:
            victim.type_id = generator.choice(checked).type_id
        else:
            victim.operands[generator.choice(victim.ids)] = generator.choice(values)
        yield victim.op, flat.encode(module)
        victim.type_id, victim.operands = before


def test_it_agrees_with_spirv_val_on_changed_modules():
    generator, invalid, caught = random.Random(4), 0, 0
    for sample in corpus.samples("asm", "glsl", "opencl", every=STEP):
        for opcode, data in mutants(sample, generator, 4):
            try:
                cause = fault(lower(data))
            except Error as error:
                cause = str(error)
            is_invalid = bool(corpus.validation_errors(data))
            assert is_invalid or not cause, (str(sample), opcode)
            invalid += is_invalid
            caught += bool(cause)
    assert caught > 0.9 * invalid > 0


class Built:
    """A function with one loop, which counts, and an `if` in its body."""

    def __init__(self):
        self.module = module = Module()
        self.function = Function(module.integer())
        module.functions.append(self.function)
        self.loop = self.function.body.append(Construct(op.Loop, module.void, [module.uint(0)]))
        self.body, self.continuing = self.loop.add_region(), self.loop.add_region()
        counter = self.body.add_parameter(module.integer())
        self.branch = self.body.append(Construct(op.If, module.void, [module.true]))
        self.then, self.otherwise = self.branch.add_region(), self.branch.add_region()
        self.inner = self.then.append(Node(op.IAdd, counter.type, [counter, counter]))
        self.then.end_with(module.jump(self.loop.end, [self.inner]))
        self.otherwise.end_with(module.jump(self.branch.end, []))
        self.late = self.body.append(Node(op.IMul, counter.type, [counter, counter]))
        self.body.end_with(module.jump(self.continuing, []))
        self.continuing.end_with(module.jump(self.body, [counter]))
        self.function.body.end_with(Exit(op.Return, module.void, [self.loop.add_result(counter.type)]))


def set_operand(node, value):
    node.args[0] = value


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda built: None, ""),
        (lambda built: set_operand(built.late, built.inner), "not defined on every path"),
        (lambda built: set_operand(built.inner, built.late), "not defined on every path"),
        (lambda built: set_operand(built.late, built.late), "not defined on every path"),
        (lambda built: set_operand(built.continuing.exit, built.late), "not defined on every path"),
        (lambda built: set_operand(built.late, built.loop.end.parameters[0]), "not defined on every path"),
        (lambda built: set_operand(built.late, Node(op.IAdd, built.late.type, [])), "stands in no function"),
        (lambda built: set_operand(built.loop, built.module.true), "differs in type"),
        (lambda built: set_operand(built.branch, built.module.uint(1)), "one boolean"),
        (lambda built: set_operand(built.function.body.exit, built.module.true), "the function's type"),
        (lambda built: built.body.append(built.late), "defined twice"),
        (lambda built: built.otherwise.nodes.append(built.inner), "its `region`"),
        (lambda built: built.late.args.pop(), "wrong number of operands"),
        (lambda built: built.then.exit.args.clear(), "gives 0 values to 1 parameters"),
        (lambda built: built.branch.regions.pop(), "two regions"),
        (lambda built: built.body.end_with(built.module.jump(built.body, [built.late])), "cannot reach"),
        (lambda built: built.body.end_with(built.module.jump(built.branch.end, [])), "cannot reach"),
        (lambda built: built.continuing.end_with(built.module.jump(built.continuing, [])), "cannot reach"),
        (lambda built: built.then.end_with(built.module.jump(built.otherwise, [])), "cannot reach"),
    ],
)
def test_invariants(damage, cause):
    built = Built()
    damage(built)
    found = fault(built.module)
    assert cause in found and bool(cause) == bool(found)


@pytest.mark.parametrize("depth", [MAX_NESTING, MAX_NESTING + 1])
def test_nesting_has_a_limit(depth):
    module = Module()
    module.functions.append(Function(module.void))
    region = module.functions[0].body
    for _ in range(depth):
        scope = region.append(Construct(op.Scope, module.void, []))
        region.end_with(module.unreachable())
        region = scope.add_region()
    region.end_with(module.unreachable())
    assert ("nested more than" in fault(module)) == (depth > MAX_NESTING)


def test_an_execution_mode_needs_an_entry_point():
    module = lower(binary())
    module.entry_points = []
    assert "it must name an entry point" in fault(module)


def test_a_debug_line_needs_its_numbers():
    text = SHADER.format(body="%at = OpExtInst %void %set !103 %file", declarations="")
    imports = (
        'OpExtension "SPV_KHR_non_semantic_info" %set = OpExtInstImport "NonSemantic.Shader.DebugInfo.100" %glsl ='
    )
    with pytest.raises(Error, match="an operand is missing"):
        lower(assemble(text.replace("%glsl =", imports), 0x10300))


def test_a_string_decoration_needs_a_string():
    text = """OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450
        OpDecorateString %float !1 "A" %float = OpTypeFloat 32"""
    with pytest.raises(Error, match="takes no string"):
        lower(assemble(text))
