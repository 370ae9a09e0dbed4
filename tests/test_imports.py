"""Imports run one way, as docs/architecture.md says."""

import ast
import subprocess
import sys

import pytest

from tests.support import ROOT

SOURCE = ROOT / "src" / "spirula"
# Each layer may import those before it.
LAYERS = [
    "hints",
    "errors",
    "files",
    "cache",
    "recursion",
    "ir",
    "spirv",
    "opt",
    "qptr",
    "llvm",
    "run",
    "gluon",
    "driver",
    "cli",
]
HEAVY = ("typing", "numpy", "llvmlite", "vulkan", "rich", "argparse", "dataclasses", "spirula.gluon", "spirula.run")


def imports_of(path):
    """Those inside functions too."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def layers_imported_by(path):
    names = [name.split(".") for name in imports_of(path)]
    return {name[1] for name in names if name[0] == "spirula" and name[1:] != ["__version__"]}


def test_every_part_is_a_layer():
    assert {path.stem for path in SOURCE.glob("[a-z]*") if path.is_dir() or path.suffix == ".py"} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_those_below(layer):
    allowed = set(LAYERS[: LAYERS.index(layer) + 1])
    paths = [*SOURCE.glob(f"{layer}.py"), *SOURCE.glob(f"{layer}/**/*.py")]
    assert [(path.name, name) for path in paths for name in layers_imported_by(path) - allowed] == []


def test_the_llvm_model_needs_no_compiler():
    imported = {name for path in SOURCE.glob("llvm/*.py") for name in imports_of(path) if name.startswith("spirula.")}
    allowed = ("spirula.errors", "spirula.files", "spirula.llvm", "spirula.ir.dominators")
    assert [name for name in imported if not name.startswith(allowed)] == []


def test_optimizing_loads_nothing_heavy(tmp_path):
    arguments = ["opt", "-O", str(ROOT / "examples" / "weighted_sum.spvasm"), "-o", str(tmp_path / "out.spv")]
    program = "import sys; before = set(sys.modules); from spirula.cli.main import main\n"
    program += f"assert main({arguments!r}) == 0; print(*set(sys.modules) - before)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "spirula.opt.sweep" in loaded
    assert [name for name in HEAVY if name in loaded] == []
