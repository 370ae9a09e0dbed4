"""Running a tree of `std.test` cases."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from spirula.errors import Error
from spirula.gluon.check import types
from spirula.gluon.errors import Interrupted, RunError
from spirula.gluon.runtime.calls import UNIT
from spirula.gluon.runtime.machine import Machine
from spirula.gluon.unit import Unit


def run_tests(machine: Machine, unit: Unit, wanted: str = "") -> Iterator[tuple[str, list[str]]]:
    """Each test's name and what failed in it. The module is a `TestCase`, or the body of a single test."""
    row = types.structure(unit.type)
    constructors = list(row.fields) if isinstance(row, types.Row) else []
    if constructors not in (["Test", "Group"], ["Pure", "Impure"]):
        raise Error(f"this is not a test: its type is {unit.type}, not a TestCase of std.test")
    root = machine.run(lambda: machine.value(unit))
    pending: list[tuple[str, Any]] = [
        ("", root if "Test" in constructors else ("Test", unit.name.encode(), lambda _: root))
    ]
    while pending:
        prefix, (kind, label, content) = pending.pop()
        name = prefix + label.decode()
        if kind == "Group":
            pending += [(f"{name}/", case) for case in reversed(content)]
        elif wanted in name:
            failures: list[str] = []
            try:
                machine.run(partial(_perform, content, failures))
            except Interrupted:
                raise
            except RunError as error:
                failures.append(str(error))
            yield name, failures


def _perform(test: Any, failures: list[str]) -> None:
    """Handle the two effects that a test may have: failed assertions, and IO."""
    step = test(UNIT)
    while step[0] == "Impure":
        _, request, resume = step
        result = UNIT
        if request[0] == "Lift":
            result = request[1](UNIT)
        elif request[0] == "Tell":
            messages = request[1]
            while messages[0] == "Cons":
                _, message, messages = messages
                failures.append(message.decode())
        else:
            raise RunError(f"the test has an effect that nothing handles: {request[0]}")
        step = resume(result)
