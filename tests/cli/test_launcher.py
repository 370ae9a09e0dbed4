"""The installed commands, which leave without Python's own clean-up."""

import os
import subprocess
import sys

import pytest

from tests.support import ROOT


def launch(folder, *arguments, command="spirula", flags=()):
    line = [sys.executable, *flags, ROOT / "scripts" / "launchers" / command, *arguments]
    settings = os.environ | {"PYTHONUNBUFFERED": ""}
    return subprocess.run(line, cwd=folder, env=settings, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize(("ending", "status"), [('io.print ""', 0), ('io.throw "late"', 1)])
def test_unfinished_lines_and_the_exit_code_get_out(tmp_path, ending, status):
    (tmp_path / "a.glu").write_text(f'let io @ {{ ? }} = import! std.io\nseq io.eprint "e"\nseq io.print "o"\n{ending}')
    # The second run finds the program in the cache.
    for result in (launch(tmp_path, "run", "a.glu"), launch(tmp_path, "run", "a.glu")):
        assert (result.returncode, result.stdout, result.stderr[:1]) == (status, "o", "e")


def test_spirula_opt(tmp_path):
    result = launch(tmp_path, "-O", ROOT / "examples" / "weighted_sum.spvasm", "-o", "out.spv", command="spirula-opt")
    assert (result.returncode, (tmp_path / "out.spv").read_bytes()[:4]) == (0, b"\x03\x02\x23\x07")


@pytest.mark.parametrize(
    ("source", "output"), [("(import! std.io).println (show (1 + 2))", "3"), ("[Some (1, 0.5)]", "[Some (1, 0.5)]")]
)
def test_a_cached_program_loads_little(tmp_path, source, output):
    (tmp_path / "a.glu").write_text(source)
    launch(tmp_path, "run", "a.glu")
    result = launch(tmp_path, "run", "a.glu", flags=["-X", "importtime"])
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.rpartition("| site\n")[2].splitlines()}
    assert result.stdout == f"{output}\n" and "spirula.gluon.runtime.machine" in loaded
    assert not loaded & {"importlib", "math", "re", "typing", "spirula.gluon.check", "spirula.gluon.runtime.hot"}
