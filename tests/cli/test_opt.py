"""The command line of `spirula opt`, on one module."""

import subprocess
import sys

import pytest

import spirula
from spirula.cli.opt import parse
from spirula.driver.source import spirv_bytes
from tests.support import ROOT, spirula_command

EXAMPLE = ROOT / "examples" / "weighted_sum.spvasm"
MODULE = spirv_bytes(EXAMPLE.read_bytes())


def test_files_pipes_and_python_agree(tmp_path):
    expected = spirula.optimize(MODULE, "-O")
    assert len(expected) < len(MODULE)
    assert spirula_command("opt", "-O", EXAMPLE, "-o", tmp_path / "out.spv").returncode == 0
    assert (tmp_path / "out.spv").read_bytes() == expected
    for source in ([], ["-"]):
        assert spirula_command("opt", "-O", *source, "-o", "-", input=MODULE, text=False).stdout == expected


def test_no_pass_copies():
    assert spirula_command("opt", "-o", "-", input=MODULE, text=False).stdout == MODULE


def test_values_after_a_space_and_odd_names():
    arguments = ["--loop-unroll-partial", "2", "-j4", "-o", "-O", "a=b.spv", "--", "-c.spv"]
    assert parse(arguments) == (["--loop-unroll-partial=2"], ["a=b.spv", "-c.spv"], {"-j": "4", "-o": "-O"})


def test_a_file_of_flags_comes_first(tmp_path):
    config = tmp_path / "flags"
    config.write_bytes(b"\xef\xbb\xbf# --comment\r\n--ccp --loop-fission 3 \r\n\r\n--merge-return")
    flags, inputs, _ = parse(["--strip-debug", f"-Oconfig={config}", "in.spv"])
    assert (flags, inputs) == (["--ccp", "--loop-fission=3", "--merge-return", "--strip-debug"], ["in.spv"])
    config.write_text(f"--ccp\n-Oconfig={config}")
    with pytest.raises(spirula.Error, match="flags:2: -Oconfig may not stand in a file"):
        parse([f"-Oconfig={config}"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-O in.spv", "no output"),
        ("-O in.spv -o", "-o needs a value"),
        ("a.spv b.spv -o out.spv", "more than one input"),
        ("in.spv -o a -o b", "-o takes exactly one value"),
        ("missing.spv -o out.spv", "missing.spv: cannot read"),
        ("--strip-debg in.spv -o out.spv", "--strip-debug"),
        ("in.spv -o out.spv --out-dir out", "either -o or --out-dir"),
        ("--out-dir out", "needs files or folders"),
        ("in.spv --out-dir out -j many", "-j takes a number"),
        ("in.spv --out-dir out -j 0", "at least 1"),
    ],
)
def test_a_bad_command_line(arguments, message, tmp_path):
    result = spirula_command("opt", *arguments.split(), cwd=tmp_path)
    assert result.returncode == 1 and result.stderr.startswith("error: ") and message in result.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("length", [0, 3, 18, 20, 401, 800, len(MODULE) - 4])
def test_a_cut_off_file_is_named_and_the_output_kept(length, tmp_path):
    source, output = tmp_path / "cut.spv", tmp_path / "out.spv"
    source.write_bytes(MODULE[:length])
    output.write_text("old")
    result = spirula_command("opt", "-O", source, "-o", output)
    assert result.returncode == 1 and result.stderr.startswith(f"error: {source}")
    assert output.read_text() == "old"


def test_help_and_version():
    help = spirula_command("opt", "-h")
    assert help.returncode == 0 and "--out-dir" in help.stdout and "--strip-debug" in help.stdout
    assert spirula_command("opt", "--version").stderr == f"spirula {spirula.__version__}\n"


def test_one_shader_loads_nothing_heavy(tmp_path):
    (tmp_path / "in.spv").write_bytes(MODULE)
    program = """import sys; from spirula.cli.main import main
assert main(["opt", "-O", "in.spv", "-o", "out.spv"]) == 0; print(*sys.modules)"""
    result = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True, check=True)
    heavy = """argparse concurrent dataclasses llvmlite numpy rich vulkan spirula.gluon spirula.run
        spirula.spirv.assemble spirula.driver.batch""".split()
    assert not set(heavy) & set(result.stdout.split())
