"""Fields, types, layouts, editing and analyses."""

import copy
import gc
import math
import pickle
import random
import re
import struct
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from spirula import Error, llvm
from spirula.llvm import analyses, bitcode, floats, reader
from tests.llvm.oracle import run
from tests.support import spirula_command

WALK = """
%pair = type { i8, [3 x double] }
@table = addrspace(3) global %pair zeroinitializer
@middle = global ptr addrspace(3) getelementptr (%pair, ptr addrspace(3) @table, i32 1, i32 1, i32 2)
define i32 @walk(i32 %n, <2 x i64> %lanes, ptr %next) !dbg !3 {
entry:
  %many = getelementptr %pair, ptr addrspace(3) @table, <2 x i64> %lanes, i32 1
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %step, %tail ]
  %odd = icmp samesign ult i32 %i, %n
  br i1 %odd, label %"the \\22call\\22", label %tail
"the \\22call\\22":
  call void %next()
  br label %tail
tail:
  %step = add nuw i32 %i, 1, !dbg !4
  %done = icmp eq i32 %step, 9
  br i1 %done, label %out, label %head
out:
  ret i32 %step
}
declare void @maybe()
declare void @never(i8)
!2 = !DIFile(filename: "w\\C3\\A4lk.c", directory: "src")
!3 = distinct !DISubprogram(name: "walk", file: !2, line: 4)
!4 = !DILocation(line: 7, column: 3, scope: !3)
"""


def test_fields_match_and_operands_are_their_definitions():
    module = llvm.parse(WALK)
    match module["walk"].blocks[3].instructions[0]:
        case llvm.Add(llvm.Phi(_, [_, (again, llvm.Block("tail"))]), llvm.Integer(llvm.IntegerType(32), 1)) as step:
            assert again is step and step.flags == ("nuw",)
            assert step.debug_location == ("wälk.c", "src", 7, 3)
        case other:
            pytest.fail(repr(other))


def test_all_spellings_of_a_name_are_one():
    long = "a" * 17
    text = f"""define i8 @f(i8 %"x", i8 %"7", i8 %{long}b, i8 %b{long}) {{
      %7 = add i8 %x, %"\\37"  br label %"-1"
    -1: %"y z" = add i8 %7, %"{long}b"  br label %end
    "end": ret i8 %"y\\20z" }}"""
    function = llvm.parse(text)["f"]
    first, _, second, _, last = function.instructions()
    assert first.operands + second.operands == [*function.parameters[:2], first, function.parameters[2]]
    assert last.value is second and [block.name for block in function.blocks[1:]] == ["-1", "end"]


def test_escapes_in_strings():
    assert llvm.parse(r'@x = global [8 x i8] c"\41\\41\n\fF\"')["x"].initializer.data == b"A\\41\\n\xff\\"


def test_metadata_can_be_edited_and_copied_before_its_first_use():
    def step_of(module):
        return module["walk"].blocks[3].instructions[0]

    module = llvm.parse(WALK)
    step_of(module).metadata["dbg"].distinct = True
    module["walk"].attached("dbg").fields["file"].fields = {"filename": "other.c"}
    assert "distinct !DILocation(line: 7, column: 3, scope: !0)" in str(module)
    assert step_of(copy.deepcopy(module)).debug_location == ("other.c", "", 7, 3)
    step_of(module := llvm.parse(WALK)).metadata = {}
    assert "DILocation" not in str(module)
    node = pickle.loads(pickle.dumps(step_of(llvm.parse(WALK)).metadata["dbg"]))
    assert (node.kind, node.fields["scope"].fields["name"], node.fields["scope"].distinct) == (
        "DILocation",
        "walk",
        True,
    )


def test_debug_records_follow_a_replaced_value():
    module = llvm.parse("define void @f(i8 %a, i8 %b) {\n#dbg_value(i8 %a, !0, !DIExpression())\nret void }\n!0 = !{}")
    module["f"].replace_uses({module["f"].parameters[0]: module["f"].parameters[1]})
    assert "#dbg_value(i8 %b, !0, !DIExpression())" in str(module)


def test_threads_see_the_same_metadata():
    text = "".join(f"!{number} = !DILocation(line: {number}, scope: !{number + 1})\n" for number in range(5000))
    module = llvm.parse(text + "!5000 = !{}\n!start = !{!0}")

    def chain(_):
        nodes = list(module.named_metadata["start"])
        while nodes[-1].kind:
            nodes.append(nodes[-1].fields["scope"])
        return nodes

    with ThreadPoolExecutor(4) as threads:
        first, *others = threads.map(chain, range(4))
    assert others == [first] * 3 and [node.fields["line"] for node in first[:-1]] == list(range(5000))


def test_one_child_decodes_many_files_and_is_replaced_when_it_ends():
    data = run("llvm-as-22", text=b"%s = type { i8 }\n@x = global %s zeroinitializer")
    first = str(llvm.parse(data))
    child = bitcode._idle[-1].child
    assert str(llvm.parse(data)) == first and bitcode._idle[-1].child is child
    child.kill()
    assert str(llvm.parse(data)) == first
    with ThreadPoolExecutor(3) as threads:
        assert set(map(str, threads.map(llvm.parse, [data] * 20))) == {first}


def test_types_that_the_crate_gets_wrong():
    module = llvm.parse(WALK)
    walk = module["walk"]
    assert str(module.type_of(walk.instructions()[0])) == "<2 x ptr addrspace(3)>"
    assert str(module.type_of(walk)) == "i32 (i32, <2 x i64>, ptr)"
    assert str(walk.reference.get_type(module.types)) == "ptr"
    assert str(module["table"].get_type(module.types)) == "ptr addrspace(3)"
    assert module["table"].initializer.type is module.types.named["pair"]
    assert module.data_layout.offset_of(module["middle"].initializer.operation) == 32 + 8 + 16


def test_typed_pointers_stay_typed_unless_one_is_opaque():
    text = "define void @f() {\n%a = alloca [2 x i8]\n%b = getelementptr [2 x i8], [2 x i8]* %a, i8 0, i8 1\nret void}"
    assert [str(one.type) for one in llvm.parse(text)["f"].instructions()] == ["[2 x i8]*", "i8*", "void"]
    assert str(llvm.parse(text + "\n@p = global ptr null")["f"].instructions()[1].type) == "ptr"


@pytest.mark.parametrize(("width", "value"), [(128, 2**100 + 7), (96, -(2**70)), (30000, -(3**18000))], ids=[1, 2, 3])
def test_integers_keep_every_bit(width, value):
    module = llvm.Module()
    module.globals.append(
        llvm.GlobalVariable("x", llvm.IntegerType(width), llvm.Integer(llvm.IntegerType(width), value))
    )
    constant = llvm.parse(run("opt-22", "-S", text=str(module).encode()))["x"].initializer
    assert constant.value == value and constant.bits == value % 2**width


@pytest.mark.parametrize(
    ("text", "bits"),
    [
        ("float 0x7FF0000020000000", 0x7F800001),
        ("float f0x7F800001", 0x7F800001),
        ("float -0x1.8p3", 0xC1400000),
        ("float 0.1", 0x3DCCCCCD),
        ("half +inf", 0x7C00),
        ("half +qnan", 0x7E00),
        ("bfloat -snan(0x1)", 0xFF81),
        ("double +nan(0x1)", 0x7FF8000000000001),
        ("x86_fp80 1.5", 0x3FFFC000000000000000),
        ("fp128 0xL00000000000000013FFF000000000000", 0x3FFF << 112 | 1),
        ("fp128 0.1", 0x3FFB999999999999999999999999999A),
    ],
)
def test_floats_keep_every_bit(text, bits):
    module = llvm.parse(f"@x = global {text}")
    assert module["x"].initializer.bits == bits == copy.deepcopy(module)["x"].initializer.bits


def test_rounding_agrees_with_the_hardware():
    generator = random.Random(1)
    for _ in range(2000):
        value = math.ldexp(generator.uniform(-1, 1), generator.randint(-27, 15))
        bits = floats.bits_of("half", value)
        assert bits.to_bytes(2, "little") == struct.pack("<e", value)
        assert floats.value_of("half", bits) == struct.unpack("<e", struct.pack("<e", value))[0]


@pytest.mark.parametrize("layout", ["", "e-p:32:32-i64:64-v96:128-f80:32-a:16", "E-p3:16:16-i128:128-f64:32:64-v16:32"])
def test_sizes_agree_with_llvm(layout):
    generator = random.Random(layout)

    def some_type(depth):
        leaves = "i1,i24,i64,i65,half,double,x86_fp80,ptr,ptr addrspace(3),<3 x i32>,<2 x i8>,<9 x i1>".split(",")
        if not depth or generator.random() < 0.3:
            return generator.choice(leaves)
        parts = ", ".join(some_type(depth - 1) for _ in range(generator.randrange(4)))
        return generator.choice([f"[3 x {some_type(depth - 1)}]", f"{{ {parts} }}", f"<{{ {parts} }}>"])

    text = f'target datalayout = "{layout}"\n' + "".join(
        f"@{n} = global i32 ptrtoint (ptr getelementptr ({{ i8, {some_type(3)} }}, ptr null, i32 1, i32 1) to i32)\n"
        for n in range(80)
    )
    module = llvm.parse(text)
    ours = [module.data_layout.offset_of(one.initializer.operation.value.operation) for one in module.globals]
    folded = run("opt-22", "-S", "-passes=globalopt", text=text.replace("@", "@g").encode()).decode()
    assert ours == [int(number) for number in re.findall(r"global i32 (\d+)", folded)]


def test_a_module_that_is_built_and_edited_runs():
    module = llvm.Module()
    x = llvm.Parameter(llvm.I32, "x")
    square, main = llvm.Function("square", [x], llvm.I32), llvm.Function("main", [], llvm.I32)
    module.functions += [square, main]
    block = square.add_block()
    block.append(llvm.Ret(block.append(llvm.Mul(x, x), "x")))
    six = llvm.Integer(llvm.I32, 6)
    block = main.add_block()
    block.append(llvm.Ret(block.append(llvm.Call(square.reference, [six]))))
    main.replace_uses({six: llvm.Integer(llvm.I32, 7)})
    assert b"ret i32 49" in run("opt-22", "-S", "-O2", text=str(module).encode())


def test_analyses():
    module = llvm.parse(WALK)
    entry, head, call, tail, out = module["walk"].blocks
    graph = analyses.ControlFlowGraph(module["walk"])
    assert graph.predecessors[head] == [entry, tail]
    assert graph.dominators.parent == {entry: None, head: entry, call: head, tail: head, out: tail}
    assert graph.dominators.dominates(head, out) and not graph.dominators.dominates(call, tail)
    assert graph.post_dominators.parent == {entry: head, head: tail, call: tail, tail: out, out: None}
    assert graph.control_dependence == {entry: [], head: [tail], call: [head], tail: [tail], out: []}
    assert [user.opcode for user in analyses.uses(module)[tail.instructions[0]]] == ["phi", "icmp", "ret"]
    assert analyses.CallGraph(module).callees[module["walk"]] == [module["maybe"]]
    other = llvm.parse("define void @maybe() { br label %1\n1: br label %1 }")
    assert analyses.CallGraph(module, other).callers[other["maybe"]] == [module["walk"]]
    first, endless = other["maybe"].blocks
    assert analyses.ControlFlowGraph(other["maybe"]).post_dominators.parent == {first: endless, endless: None}


def test_show(tmp_path):
    path = tmp_path / "wälk.ll"
    path.write_bytes(b"\xef\xbb\xbf" + WALK.replace("\n", "\r\n").strip().encode())
    assert "@walk: i32 (i32, <2 x i64>, ptr)  wälk.c:4" in spirula_command("show", path).stdout
    drawn = spirula_command("show", path, "--cfg", "walk").stdout
    assert "1 -> 2 [label=T]" in drawn and r"\"the \\22call\\22\":\l" in drawn
    assert "0 -> 1;" in spirula_command("show", path, "--call-graph").stdout
    missing = spirula_command("show", path, "--cfg", "maybe")
    assert missing.returncode == 1 and "no function 'maybe' is defined" in missing.stderr


def test_numbers_that_old_text_leaves_out_stay_out():
    text = "define i32 @f(i32) {\n  br label %2\n\n; <label>:2:\n  ret i32 %0\n}\n"
    assert str(llvm.parse(text)) == text
    numbered = text.replace("(i32)", "(i32 %0)").replace("; <label>:", "")
    assert str(llvm.parse(numbered)) == numbered


def test_large_modules_that_are_dropped_get_collected(monkeypatch):
    monkeypatch.setattr(reader, "_LARGE_BYTES", 0)
    monkeypatch.setattr(reader, "_collect_at", 0)
    monkeypatch.setattr(reader, "_SPARE_BLOCKS", -sys.getallocatedblocks() + 20_000)
    text = "".join(f"define void @f{number}() {{\n  call void @f{number}()\n  ret void\n}}\n" for number in range(500))
    gc.collect()
    before = sys.getallocatedblocks()
    kept = llvm.parse(text)
    each = sys.getallocatedblocks() - before
    for _ in range(40):
        llvm.parse(text)
    assert sys.getallocatedblocks() - before < 10 * each and len(kept.functions) == 500
    assert gc.isenabled() and not gc.get_freeze_count()


def test_a_character_outside_ascii_is_named():
    with pytest.raises(Error, match=r"1:3: unexpected character '\\xa0'"):
        llvm.parse(bytearray("@a\N{NO-BREAK SPACE}= global i8 0".encode()))
