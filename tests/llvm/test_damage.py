"""Damaged input gives a module or an error. scripts/fuzz tries many more files."""

import random

import pytest

from spirula import Error, llvm
from tests.llvm.damage import compiled, damaged_bitcode, damaged_text, is_accepted


def test_damaged_text():
    generator = random.Random(5)
    texts = [compiled(14, "-S"), compiled(22, "-S"), compiled(22, "-S", "-g")]
    assert 10 < sum(is_accepted(damaged_text(generator.choice(texts), generator)) for _ in range(200)) < 150


def test_damaged_bitcode():
    generator, data = random.Random(5), compiled(22, "-c", "-g")
    assert sum(is_accepted(damaged_bitcode(data, generator)) for _ in range(10)) < 10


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
    ],
    ids=range(9),
)
def test_messages(text, message):
    with pytest.raises(Error) as caught:
        llvm.parse(text)
    assert str(caught.value).endswith(message)
