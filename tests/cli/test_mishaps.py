"""Ctrl-C, a full disk, a closed pipe, runs side by side and input past a limit: no traceback, and nothing lost."""

import os
import resource
import signal
import struct
import subprocess
import sys
import time

import pytest

import spirula
from spirula.files import MAX_INPUT_BYTES
from spirula.spirv.lower import MAX_TYPE_NESTING
from tests.opt.shaders import shader
from tests.support import ROOT, spirula_command

EXAMPLE = ROOT / "examples" / "weighted_sum.spvasm"
WRITERS = [["opt", "-O"], ["as"], ["dis"], ["show"], ["link"]]


def start(*arguments, **options):
    command = [sys.executable, "-m", "spirula", *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options)


def copies(folder, count):
    folder.mkdir()
    for number in range(count):
        (folder / f"{number}.spvasm").write_bytes(EXAMPLE.read_bytes())
    return folder


def contents(folder):
    return {path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_leaves_only_whole_files(jobs, tmp_path):
    results, count = tmp_path / "out", 2000
    process = start("opt", "-O", copies(tmp_path / "in", count), "--out-dir", results, "-j", jobs, process_group=0)
    while process.poll() is None and not (results.exists() and any(results.glob("*.spv"))):
        time.sleep(0.005)
    os.killpg(process.pid, signal.SIGINT)
    assert (process.communicate(timeout=60)[1], process.returncode) == ("", 130)
    assert contents(results) == {spirula.optimize(EXAMPLE.read_bytes(), "-O")}
    assert len(list(results.iterdir())) < count


@pytest.mark.parametrize("command", WRITERS, ids=" ".join)
def test_a_full_disk_keeps_the_old_output(command, tmp_path, monkeypatch):
    # Under the limit, Python would cache bytecode that is cut short.
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    output = tmp_path / "out"
    output.write_text("old")
    result = spirula_command(
        *command, EXAMPLE, "-o", output, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
    )
    assert (result.returncode, result.stderr) == (1, f"error: {output}: cannot write: File too large\n")
    assert contents(tmp_path) == {b"old"}


@pytest.mark.parametrize("command", [*([*one, "-o", "-"] for one in WRITERS), ["reflect"]], ids=" ".join)
def test_a_closed_pipe_is_silent(command):
    reading, writing = os.pipe()
    os.close(reading)
    process = start(*command, EXAMPLE, stdout=writing)
    os.close(writing)
    assert (process.communicate(timeout=60)[1], process.returncode) == ("", 1)


def test_two_runs_share_an_output_folder(tmp_path):
    sources, results = copies(tmp_path / "in", 60), tmp_path / "out"
    processes = [start("opt", "-O", sources, "--out-dir", results, "-j", 1) for _ in range(2)]
    assert [(process.communicate(timeout=120)[1], process.returncode) for process in processes] == [("", 0)] * 2
    assert (len(list(results.iterdir())), len(contents(results))) == (60, 1)


@pytest.mark.parametrize("command", [["opt", "-O"], ["opt", "--compact-ids"], ["show"], ["link"]], ids=" ".join)
def test_an_id_bound_of_four_billion_allocates_nothing(command, tmp_path):
    data, path = spirula.optimize(EXAMPLE.read_bytes()), tmp_path / "huge.spv"
    path.write_bytes(data[:12] + struct.pack("<I", 4_000_000_000) + data[16:])
    cap = (1 << 30, 1 << 30)
    result = spirula_command(*command, path, "-o", "-", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, cap))
    assert result.returncode == 1 and str(path) in result.stderr and "bound" in result.stderr


def test_a_file_past_the_limit_is_not_read(tmp_path):
    with (tmp_path / "huge.spv").open("wb") as file:
        file.truncate(MAX_INPUT_BYTES + 1)
    result = spirula_command("opt", "-O", tmp_path / "huge.spv", "-o", "-")
    assert result.returncode == 1 and "larger than the limit" in result.stderr


def test_types_nested_past_the_limit():
    nested = "".join(f"%t{at + 1} = OpTypeStruct %t{at} " for at in range(MAX_TYPE_NESTING + 1))
    with pytest.raises(spirula.Error, match="types are nested more than"):
        spirula.optimize(shader(f"%t0 = OpTypeStruct %uint {nested} ;; OpReturn"), "-O")
