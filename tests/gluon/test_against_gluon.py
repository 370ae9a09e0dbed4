"""Our own programs, well and ill typed, must fare as they did in the real `gluon`."""

import io
import shutil

import pytest

from spirula.gluon import VM, CompileError, RunError
from spirula.gluon.runtime.machine import ABILITIES
from tests.gluon import cases, record

PROGRAMS = cases.programs()
RECORDED = cases.recorded()


def spirula(text):
    output = io.StringIO()
    try:
        VM(allow=ABILITIES, stdout=output, run_io=True, time_limit=60).run_expr("main", text)
    except CompileError:
        return "rejected", output.getvalue()
    except RunError:
        return "fails", output.getvalue()
    return "runs", output.getvalue()


@pytest.mark.parametrize("name", PROGRAMS)
def test_same_verdict_and_output(name, tmp_path, monkeypatch):
    fingerprint, *expected = RECORDED[name]
    assert fingerprint == cases.fingerprint(PROGRAMS[name]), "run `python -m tests.gluon.record`"
    monkeypatch.chdir(tmp_path)
    assert list(spirula(PROGRAMS[name])) == expected
    if shutil.which("gluon"):
        assert list(record.real_gluon(PROGRAMS[name])) == expected


def test_there_are_enough_of_each_kind():
    verdicts = [verdict for _, verdict, _ in RECORDED.values()]
    assert len(verdicts) >= 300
    assert min(verdicts.count("runs"), verdicts.count("rejected")) >= 100
