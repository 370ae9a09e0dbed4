"""Gluon without what only POSIX has, and with Windows' paths."""

import ntpath
import subprocess
import sys
from types import SimpleNamespace

import pytest

from spirula.gluon import VM, Variant, loader
from spirula.gluon.runtime.library import files
from tests.support import spirula_command

WITHOUT_POSIX = """
import os, sys
for name in "fork register_at_fork uname sched_getaffinity getuid killpg environb".split():
    if hasattr(os, name):
        delattr(os, name)
sys.modules.update(dict.fromkeys("fcntl grp pwd resource termios".split()))
from spirula.gluon import VM, OutOfTime

vm = VM(run_io=True, time_limit=60)
vm.load_script("m", "let f n t : Int -> Int -> Int = if n == 0 then t else f (n - 1) (t + 1)\\nf")
print(vm.get_global("m")(3_000_000, 0))
assert "spirula.gluon.native.linking" in sys.modules
vm.run_expr("io", '(import! std.io).println (import! std.env).consts.family')
vm.machine.guard.time_limit = 0.1
try:
    vm.get_global("m")(-1, 0)
except OutOfTime:
    print("stopped")
"""


def test_bytecode_machine_code_and_limits_need_no_posix_module():
    result = subprocess.run([sys.executable, "-c", WITHOUT_POSIX], capture_output=True, text=True, timeout=100)
    assert (result.stdout.split()[::2], result.stderr) == (["3000000", "stopped"], "")


@pytest.fixture
def windows_paths(monkeypatch):
    system = SimpleNamespace(name="nt", sep="\\", path=ntpath)
    monkeypatch.setattr(files, "os", system)
    return system


def test_windows_paths_have_drives_and_two_separators(windows_paths):
    source = "let { components, parent, is_absolute } = import! std.path\n(components, parent, is_absolute)"
    components, parent, is_absolute = VM().run_expr("path", source).value
    assert components("C:\\a/..") == [
        Variant("Prefix"),
        Variant("RootDir"),
        Variant("Normal", "a"),
        Variant("ParentDir"),
    ]
    assert [parent(text) for text in ("C:\\a\\b", "C:\\a", "C:\\", "C:")] == ["C:\\a", "C:\\", None, None]
    assert [is_absolute(text) for text in ("C:\\a", "\\a", "C:a")] == [True, False, False]


@pytest.mark.parametrize(("name", "is_found"), [("a.b", True), ("C:b", False), ("/b", False), ("a\\b", False)])
def test_a_module_name_cannot_be_a_windows_path(name, is_found, monkeypatch):
    every_file = SimpleNamespace(join=ntpath.join, basename=ntpath.basename, isfile=lambda _: True)
    monkeypatch.setattr(loader, "os", SimpleNamespace(path=every_file))
    assert bool(loader._in_folder("scripts", name)) == is_found


@pytest.mark.parametrize("mebibytes, expected", [(1000, (0, "")), (300, (1, "error: the program ran out of memory\n"))])
def test_compiling_under_a_cap_on_address_space(mebibytes, expected, tmp_path, monkeypatch):
    resource = pytest.importorskip("resource")
    monkeypatch.setenv("SPIRULA_CACHE_DIR", str(tmp_path))
    (tmp_path / "main.glu").write_text("let { ? } = import! std.effect in 1 + 2")
    cap = (mebibytes << 20, mebibytes << 20)
    result = spirula_command(
        "run", tmp_path / "main.glu", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, cap)
    )
    assert (result.returncode, result.stderr) == expected
