"""Upstream's tests, `std` and examples, used in place.

The `gluon` crate's source is found through SPIRULA_GLUON_CRATE, or where `cargo` unpacks it.
"""

import os
from pathlib import Path

import pytest

from spirula.gluon import VM
from spirula.gluon.check import types
from spirula.gluon.check.printer import TypePrinter
from tests.support import missing, need_corpus, spirula_command


@pytest.fixture(scope="module")
def crate():
    home = Path(os.environ.get("CARGO_HOME", Path.home() / ".cargo"))
    found = os.environ.get("SPIRULA_GLUON_CRATE") or max(home.glob("registry/src/*/gluon-0.18.*"), default=None)
    return Path(found or missing("the source of the crate gluon 0.18")).resolve()


@pytest.mark.parametrize("own_std", [True, False])
def test_the_corpus_passes(own_std, request):
    options = [] if own_std else ["--no-std"]
    environment = os.environ | ({} if own_std else {"GLUON_PATH": str(request.getfixturevalue("crate"))})
    result = spirula_command("test", *options, "tests/pass", cwd=need_corpus("gluon"), env=environment)
    assert (result.returncode, result.stdout.splitlines()[-1]) == (0, "136 passed, 0 failed"), result.stderr


def test_the_reports():
    paths = sorted(need_corpus("reports/gluon").glob("*.glu"))
    assert paths
    for path in paths:
        expected = path.read_text(encoding="utf-8").splitlines()[0].removeprefix("// expect: ")
        result = spirula_command("run", path)
        if expected == "type error":
            assert result.returncode == 1 and "^" in result.stderr, path
        else:
            assert (result.returncode, result.stdout) == (0, expected + "\n"), path


@pytest.mark.parametrize("options", [[], ["--no-std"]])
def test_upstreams_files_check_and_its_interpreter_passes(crate, options):
    assert spirula_command("check", *options, *["std"] * len(options), "examples", cwd=crate).returncode == 0
    assert spirula_command("test", *options, "tests/pass/lisp.glu", cwd=crate).returncode == 0


def exports(vm, name):
    """Each export as text. Primitive types live in other modules here, so only their names count."""

    def text(show, item):
        return show(TypePrinter(canonical=True), item).replace("std.types.Bool", "Bool")

    row = types.structure(vm.typecheck("exports", f"import! {name}"))
    values = [(label, text(TypePrinter.show, field)) for label, field in row.fields.items()]
    return values, {label: text(TypePrinter.declaration, named) for label, named in row.types.items()}


def test_our_std_exports_the_same_names_and_types(crate):
    ours, theirs = VM(), VM(use_std=False, import_paths=[crate])
    names = [".".join(path.relative_to(crate).with_suffix("").parts) for path in sorted((crate / "std").rglob("*.glu"))]
    assert len(names) >= 74
    assert {name: exports(ours, name) for name in names} == {name: exports(theirs, name) for name in names}
