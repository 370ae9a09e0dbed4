"""Standard input and output, catching errors, and running more Gluon."""

from __future__ import annotations

import sys

from spirula.gluon.errors import CompileError, LimitError, RunError, Source
from spirula.gluon.runtime.calls import UNIT
from spirula.gluon.runtime.library import Primitives

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TextIO

    from spirula.gluon.runtime.machine import Machine

PRIMITIVES = Primitives()


def _write(stream: TextIO, text: bytes) -> Any:
    try:
        stream.write(text.decode())
    except UnicodeEncodeError as error:
        raise RunError(f"the output's encoding, {error.encoding}, lacks {error.object[error.start]!r}") from None
    return UNIT


@PRIMITIVES.stateful
def print_(machine: Machine, text: bytes) -> Any:
    return _write(machine.stdout or sys.stdout, text)


@PRIMITIVES.stateful
def println(machine: Machine, text: bytes) -> Any:
    return _write(machine.stdout or sys.stdout, text + b"\n")


@PRIMITIVES.stateful
def flush_stdout(machine: Machine) -> Any:
    (machine.stdout or sys.stdout).flush()
    return UNIT


@PRIMITIVES.stateful
def eprint(machine: Machine, text: bytes) -> Any:
    flush_stdout(machine)
    return _write(machine.stderr or sys.stderr, text)


@PRIMITIVES.stateful
def eprintln(machine: Machine, text: bytes) -> Any:
    return eprint(machine, text + b"\n")


def _read(machine: Machine, whole_line: bool) -> bytes:
    flush_stdout(machine)
    try:
        return (sys.stdin.readline() if whole_line else sys.stdin.read(1)).encode()
    except UnicodeError:
        raise RunError("the input is not UTF-8 text") from None


def _read_char(machine: Machine) -> int:
    if letter := _read(machine, False):
        return ord(letter.decode())
    raise RunError("there is no more input")


PRIMITIVES.needs("input", read_char=_read_char, read_line=lambda machine: _read(machine, True))


@PRIMITIVES.add
def catch(action: Any, handler: Any) -> Any:
    try:
        return action(UNIT)
    except LimitError:
        raise
    except RunError as error:
        message = error.message
    return handler(message.encode(errors="replace"))(UNIT)


@PRIMITIVES.add
def throw(message: bytes) -> None:
    raise RunError(message.decode())


def _compile(machine: Machine, source: Source) -> Any:
    try:
        return machine.loader.compile(source, perform=True, stored=False)
    except CompileError as error:
        raise RunError(str(error)) from None


@PRIMITIVES.stateful
def run_expr(machine: Machine, text: bytes) -> Any:
    from spirula.gluon.runtime.display import display

    unit = _compile(machine, Source("<top>", text.decode()))
    value = machine.guard.run(lambda _: machine.value(unit, keep=False), None)
    return ("", "value", "typ"), display(value, unit.type).encode(), str(unit.type).encode()


@PRIMITIVES.stateful
def load_script(machine: Machine, name: bytes, text: bytes) -> bytes:
    module = name.decode()
    if not machine.loader.is_free(module):
        raise RunError(f"a script cannot replace the module `{module}`")
    unit = _compile(machine, Source(module, text.decode()))
    machine.guard.run(machine.value, unit)
    machine.loader.define(unit, by_script=True)
    return b"Loaded " + name
