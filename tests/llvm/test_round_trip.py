"""What compilers write is read, typed and printed back."""

import os

import pytest

from spirula import Error, llvm
from spirula.llvm.bitcode import bitcode_to_text
from tests.llvm.oracle import SOURCES, assert_round_trip, assert_types_agree, run
from tests.support import need_corpus

# Typed and opaque pointers. Any versions with `clang-N`, `opt-N` and `llvm-as-N` on the path may be named.
VERSIONS = os.environ.get("SPIRULA_LLVM_VERSIONS", "14 22").split()
BUILDS = [
    ("features.c", "-O0 -g"),
    ("features.c", "-O3 -g -ffast-math -mavx512f -fno-discard-value-names"),
    ("features.cpp", "-O0 -g"),
    ("features.cpp", "-O2 -g"),
    ("funclets.cpp", "-O1 --target=x86_64-windows-msvc"),
]


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize(("source", "flags"), BUILDS)
def test_clang_output(version, source, flags):
    target = "--target=x86_64-linux-gnu"
    text = run(f"clang-{version}", target, *flags.split(), "-S", "-emit-llvm", "-o", "-", SOURCES / source)
    assert_types_agree(assert_round_trip(text, version), version)


@pytest.mark.parametrize("level", ["0", "2"])
def test_rustc_output(level):
    text = run("rustc", "--crate-type=lib", "-g", f"-Copt-level={level}", "--emit=llvm-ir=-", SOURCES / "features.rs")
    assert_types_agree(assert_round_trip(text, 22), 22)


def test_text_that_is_written_by_hand():
    module = assert_round_trip((SOURCES / "by_hand.ll").read_bytes(), 22)
    assert module["llvm.umax"].is_implicit and module["numbers"].returns == llvm.I32
    assert_types_agree(module, 22)


def bitcode_files():
    every = sorted(need_corpus("llvm").glob("*.bc"))
    sample = (
        every
        if os.environ.get("SPIRULA_WHOLE_CORPUS")
        else every[::8] + [path for path in every if "as-of" in path.name]
    )
    return [path for path in dict.fromkeys(sample) if path.name != "auto_upgrade_intrinsics.bc"]


@pytest.mark.parametrize("path", bitcode_files(), ids=lambda path: path.name)
def test_corpus(path):
    assert_types_agree(assert_round_trip(bitcode_to_text(path.read_bytes()), 22), 22)


def test_bitcode_that_ends_llvm_is_an_error():
    with pytest.raises(Error, match=r"auto_upgrade_intrinsics\.bc: damaged or invalid bitcode"):
        llvm.read(need_corpus("llvm") / "auto_upgrade_intrinsics.bc")


@pytest.mark.parametrize("name", ["alias_of_ifunc.ll", "wide_integer_constant.ll", "fill_array_by_pointer_walk.ll"])
def test_reported_cases(name):
    text = (need_corpus("reports/llvm") / name).read_bytes()
    assert_types_agree(assert_round_trip(text, 22), 22)
    assert len(llvm.parse(run("llvm-as-22", text=text)).symbols()) == len(llvm.parse(text).symbols())
