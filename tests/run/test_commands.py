"""`spirula run`, `reflect` and `verify`."""

import json
import os

import numpy as np
import pytest

from spirula.cli.main import main
from tests.run.shaders import shader
from tests.run.test_kernel import SAXPY
from tests.support import spirula_command


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "k.spv").write_bytes(shader(SAXPY))
    np.save("x.npy", np.arange(3, dtype="f4"))
    return tmp_path


def test_run_prints_or_saves_what_changed(folder, capsys):
    assert main("run k.spv x.npy float32[3] a=2 n=3 --size 3 --constant 1=0.5 --device interpreter".split()) == 0
    assert capsys.readouterr().out == "float32[3]: [0.5 2.5 4.5]\n"
    assert main("run k.spv --binding 0=x.npy --binding 0.1=x.npy:y.npy --push 0=1 n=3 --groups 3".split()) == 0
    assert np.load("y.npy").tolist() == [0, 2, 4] and np.load("x.npy").tolist() == [0, 1, 2]


@pytest.mark.parametrize(
    "command, message",
    [
        ("run k.spv k.spv.npy --size 1", "k.spv.npy: cannot read"),
        ("run k.spv bad.npy --size 1", "bad.npy: not a .npy file"),
        ("run k.spv x.npy fluid[3] --size 1", "not a type and a shape"),
        ("run k.spv x.npy x.npy a=two --size 1", "'two' is not a number"),
        ("run k.spv x.npy x.npy 1 3", "k.spv: give either size"),
        ("run k.spv --entry other --size 1", "there is no entry point 'other'"),
        ("reflect bad.npy", "bad.npy"),
        ("verify k.spv bad.npy", "bad.npy"),
    ],
)
def test_bad_input_is_explained(folder, capsys, command, message):
    (folder / "bad.npy").write_bytes((folder / "x.npy").read_bytes()[:40])
    assert main(command.split()) == 1
    assert message in capsys.readouterr().err


def test_without_a_vulkan_driver(folder):
    environment = {**os.environ, "VK_DRIVER_FILES": str(folder / "none.json")}
    command = "run k.spv x.npy x.npy 1 3 --size 3".split()
    assert spirula_command(*command, env=environment).stdout == "x.npy: [0. 2. 4.]\n"
    result = spirula_command(*command, "--device=vulkan", env=environment)
    assert result.returncode == 1 and "Vulkan loader" in result.stderr


def test_reflect(folder, capsys):
    assert main(["reflect", "k.spv", "--json"]) == 0
    (entry,) = json.loads(capsys.readouterr().out)["entry_points"]
    assert [(one["binding"], one["name"], one["written"]) for one in entry["resources"]] == [
        (0, "x", False),
        (1, "y", True),
    ]
    assert entry["push_constants"]["members"][1] == {"name": "n", "offset": 4, "type": "u32", "size": 4}
    assert entry["workgroup_size_ids"] == [0, None, None]
    assert main(["reflect", "k.spv"]) == 0
    assert "constant 1 BIAS f32 default 0.0" in " ".join(capsys.readouterr().out.split())


def test_verify_exit_codes(folder):
    (folder / "wrong.spv").write_bytes(shader(SAXPY.replace("i < n", "i <= n")))
    (folder / "idle.spv").write_bytes(shader("void main() {}"))
    pairs = [("k.spv", "k.spv"), ("k.spv", "wrong.spv"), ("idle.spv", "idle.spv")]
    assert [main(["verify", *pair]) for pair in pairs] == [0, 1, 2]


def test_opt_names_the_step_that_changes_results_and_writes_nothing(folder, capsys):
    changing = ["--set-spec-const-default-value=1:2.5", "--freeze-spec-const"]
    assert main(["opt", "--verify", "--ssa-rewrite", *changing, "-O", "k.spv", "-o", "out.spv"]) == 1
    assert "the first step at fault is step 2, --set-spec-const-default-value" in capsys.readouterr().err
    assert not (folder / "out.spv").exists()
    assert main(["opt", "--verify", "-O", "k.spv", "-o", "out.spv"]) == 0 and (folder / "out.spv").exists()
