"""Damaged input gives a module or an error. scripts/fuzz tries many more files."""

import random
import re

import pytest

from spirula import Error, llvm
from spirula.llvm import bitcode
from tests.llvm.damage import compiled, damaged_bitcode, damaged_text, is_accepted
from tests.llvm.oracle import run

METADATA = """define void @f(i8 %x) {
  #dbg_value(i8 %x, !1, !DIExpression(DW_OP_constu, 3), !0)
  ret void, !dbg !0, !other !2 }
!0 = distinct !DILocation(line: 4, column: 2, scope: !1, isImplicitCode: true)
!1 = !DISubrange(name: "a", lowerBound: -1, flags: DIFlagA | DIFlagB, scope: null, by: !DIExpression())
!2 = !{!0, !"text", null, !{}}"""


def test_damaged_text():
    generator = random.Random(5)
    texts = [compiled(14, "-S"), compiled(22, "-S"), compiled(22, "-S", "-g")]
    assert 10 < sum(is_accepted(damaged_text(generator.choice(texts), generator)) for _ in range(200)) < 150


def test_skimming_metadata_changes_no_result():
    def outcome(text):
        try:
            return str(llvm.parse(text))
        except Error as error:
            return error.line

    generator = random.Random(6)
    lines = METADATA.encode().split(b"\n")
    for _ in range(600):
        at = generator.randrange(1, len(lines))
        damaged = [*lines[:at], damaged_text(lines[at], generator), *lines[at + 1 :]]
        # Skimming gives up at a tab.
        spaced = [re.sub(rb"(=|,) (?=[!d])", rb"\1\t", line) for line in damaged]
        if all(line.count(b'"') % 2 == 0 and not re.search(rb'"[^"]*\t[^"]*"', line) for line in spaced):
            assert outcome(b"\n".join(damaged)) == outcome(b"\n".join(spaced))


def test_damaged_bitcode():
    generator, data = random.Random(5), compiled(22, "-c", "-g")
    assert sum(is_accepted(damaged_bitcode(data, generator)) for _ in range(10)) < 10


def test_newer_bitcode_is_named():
    data = compiled(22, "-c")
    rust = run("rustc", "-", "--crate-type=lib", "--emit=llvm-bc=-", text=b"")
    assert f"LLVM version: {bitcode._producer_version(rust)}.".encode() in run("rustc", "-vV")
    wrapped = run("llvm-as-14", text=b'target triple = "arm64-apple-macos"')
    assert not wrapped.startswith(b"BC") and bitcode._producer_version(wrapped) == 14
    # The first digit of the version, at six bits a character, goes from 2 to 9.
    newer = (int.from_bytes(data, "little") + (7 << 134 + 4 * 6)).to_bytes(len(data), "little")
    with pytest.raises(Error, match=r"^this bitcode is from LLVM 92, which is newer than llvmlite's"):
        llvm.parse(newer)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("define i8 @f() {\n  ret i8 %x\n}", "2:10: %x is not defined"),
        ("define void @f() {\n  br label %x\n}", "2:12: the label %x is not defined"),
        ("define i8 @f(i16 %x) {\n  ret i8 %x\n}", "2:10: this value has the type i16, but i8 is expected"),
        ('@"é" = global ptr @y', "1:19: @y is not defined"),
        ("@x = global i8 0\n@x = global i8 1", "2:1: @x is defined twice"),
        ('@x = global [1 x i8] c"a', "1:23: this string never ends"),
        ("@x = global " + "[1 x " * 9000, "nested deeper than the limit of 200"),
        ("!0 = " + "!{" * 9000, "nested deeper than the limit of 200"),
        ("@x = global i8 " + "trunc (i8 " * 9000, "nested deeper than the limit of 200"),
        ('; !7\n!0 = !{!"!7", !1, !7}\n!1 = !{!5}', "2:19: !7 is not defined"),
        ("define void @f() {\n  ret void, !dbg !4000000000\n}", "2:18: !4000000000 is not defined"),
        ("define void @f() {\n  #dbg_value(i8 0, !3, !DIExpression())\n  ret void\n}", "2:20: !3 is not defined"),
        ("!0 = !{}\n!0 = !{}", "2:1: !0 is defined twice"),
        ("!0 = !DILocation(line: 1, 2)", "1:27: expected the name of a field, found '2'"),
        ("!0 = !DILocation(line: 1x)", "1:24: expected an integer, found '1x'"),
        ("attributes #0 = { i32 }", "1:19: expected an attribute, found 'i32'"),
        ("define void @f(ptr %p) {\n  store void null, ptr %p\n}", "2:14: a value cannot have the type void"),
    ],
    ids=range(17),
)
def test_messages(text, message):
    with pytest.raises(Error) as caught:
        llvm.parse(text)
    assert str(caught.value).endswith(message)
