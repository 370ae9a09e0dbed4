"""Damaged input gives a module or an error. SPIRULA_DAMAGED_FILES sets how many files of each kind are tried."""

import os
import random
import re

import pytest

from spirula import Error, llvm
from tests.llvm.oracle import SOURCES, run

COUNT = int(os.environ.get("SPIRULA_DAMAGED_FILES", "0"))


def compiled(version, *flags):
    target = "--target=x86_64-linux-gnu"
    return run(f"clang-{version}", target, "-O1", "-emit-llvm", *flags, "-o", "-", SOURCES / "features.c")


def damaged(data, generator):
    for _ in range(generator.randint(1, 3)):
        at, other = generator.randrange(len(data) + 1), generator.randrange(len(data) + 1)
        data = generator.choice(
            [
                data[:at] + generator.randbytes(1) + data[at + 1 :],
                data[:at] + data[other : other + 1] + data[at + 1 :],
                data[:at] + data[at + generator.randrange(12) :],
                data[:at] + data[other : other + generator.randrange(30)] + data[at:],
            ]
        )
    return data[: generator.randrange(len(data))] if generator.random() < 0.05 else data


def with_swapped_word(data, generator):
    words = re.split(rb"([ ,()\n])", data)
    words[generator.randrange(len(words) // 2) * 2] = generator.choice(words[::2])
    return b"".join(words)


def test_damaged_text():
    generator, errors = random.Random(5), 0
    texts = [compiled(14, "-S"), compiled(22, "-S"), compiled(22, "-S", "-g")]
    for _ in range(COUNT or 200):
        try:
            str(llvm.parse(generator.choice([damaged, with_swapped_word])(generator.choice(texts), generator)))
        except Error as error:
            assert error.line >= 1 and error.column >= 1
            errors += 1
    assert errors > 50


def test_damaged_bitcode():
    generator, errors = random.Random(5), 0
    data = compiled(22, "-c", "-g")
    for _ in range(COUNT or 10):
        broken = bytearray(data)
        broken[generator.randrange(4, len(data))] ^= 1 << generator.randrange(8)
        try:
            str(llvm.parse(damaged(data, generator) if generator.random() < 0.3 else bytes(broken)))
        except Error:
            errors += 1
    assert errors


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
