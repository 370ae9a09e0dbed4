"""The compiler one stage at a time.

Each stage takes source text or the result of any earlier stage, and runs whatever is still to do. `vm` and `name`
are for text; a result remembers its own. Results share one syntax tree, which later stages complete in place.
A stage that fails raises `CompileError`, whose `salvaged` is its result as far as it got (None from `compile` on).
"""

from __future__ import annotations

from dataclasses import dataclass, field
from types import CodeType
from typing import TYPE_CHECKING, Any, TypeVar

from spirula.gluon import stages
from spirula.gluon.check import types
from spirula.gluon.check.types import Type
from spirula.gluon.core.nodes import Expr
from spirula.gluon.errors import CompileError, Diagnostic, Source
from spirula.gluon.expand.metadata import Metadata
from spirula.gluon.syntax.tree import Expression, Symbol

if TYPE_CHECKING:
    from spirula.gluon.vm import VM

_Result = TypeVar("_Result", bound="_Staged")


@dataclass(frozen=True)
class _Staged:
    expr: Expression
    _job: stages.Job = field(repr=False, kw_only=True)
    _vm: VM = field(repr=False, kw_only=True)


@dataclass(frozen=True)
class MacroValue(_Staged):
    """Parsed, with the prelude and derived instances added and the imports compiled."""


@dataclass(frozen=True)
class Renamed(_Staged):
    """Each name has the `Symbol` of its binding."""


@dataclass(frozen=True)
class WithMetadata(_Staged):
    metadata_map: dict[Symbol, Metadata]
    metadata: Metadata


@dataclass(frozen=True)
class InfixReparsed(_Staged):
    metadata_map: dict[Symbol, Metadata]
    metadata: Metadata


@dataclass(frozen=True)
class TypecheckValue(_Staged):
    typ: Type
    metadata_map: dict[Symbol, Metadata]
    metadata: Metadata


@dataclass(frozen=True)
class CompileValue(_Staged):
    """`core_expr` is the optimized Core, and `module` its Python bytecode."""

    core_expr: Expr
    typ: Type
    metadata: Metadata
    module: CodeType
    warnings: list[Diagnostic]


@dataclass(frozen=True)
class ExecuteValue:
    """`id` is the module's name, and `value` the result in its Python form."""

    id: str
    expr: Expression
    typ: Type
    metadata: Metadata
    value: Any


Input = str | _Staged


def _advance(input: Input, vm: VM | None, name: str, goal: int, expected: str | None = None) -> tuple[stages.Job, VM]:
    if isinstance(input, _Staged):
        job, vm = input._job, input._vm
    else:
        from spirula.gluon.vm import VM

        vm = vm or VM()
        job = stages.Job(vm.loader, Source.of_string(name, input))
    if expected is not None and job.done:
        # The expected type is part of the tree, so the earlier stages run again.
        job = stages.Job(vm.loader, job.source)
    job.expected = job.expected or expected
    vm.machine.run(lambda: job.advance(goal))
    return job, vm


def _checked(job: stages.Job, result: _Result) -> _Result:
    if job.errors:
        raise CompileError(list(job.errors), result)
    return result


def expand_macro(input: Input, vm: VM | None = None, name: str = "<input>") -> MacroValue:
    job, vm = _advance(input, vm, name, stages.EXPANDED)
    return _checked(job, MacroValue(job.expression, _job=job, _vm=vm))


def rename(input: Input, vm: VM | None = None, name: str = "<input>") -> Renamed:
    job, vm = _advance(input, vm, name, stages.RENAMED)
    return _checked(job, Renamed(job.expression, _job=job, _vm=vm))


def extract_metadata(input: Input, vm: VM | None = None, name: str = "<input>") -> WithMetadata:
    job, vm = _advance(input, vm, name, stages.WITH_METADATA)
    return _checked(job, WithMetadata(job.expression, job.metadata_map, job.metadata, _job=job, _vm=vm))


def reparse_infix(input: Input, vm: VM | None = None, name: str = "<input>") -> InfixReparsed:
    job, vm = _advance(input, vm, name, stages.REPARSED)
    return _checked(job, InfixReparsed(job.expression, job.metadata_map, job.metadata, _job=job, _vm=vm))


def typecheck(input: Input, vm: VM | None = None, name: str = "<input>", expected: str | None = None) -> TypecheckValue:
    """`expected` is a type, in Gluon's syntax, that the expression must have."""
    job, vm = _advance(input, vm, name, stages.CHECKED, expected)
    return _checked(job, TypecheckValue(job.expression, job.type, job.metadata_map, job.metadata, _job=job, _vm=vm))


def compile(input: Input, vm: VM | None = None, name: str = "<input>", expected: str | None = None) -> CompileValue:
    job, vm = _advance(input, vm, name, stages.COMPILED, expected)
    if job.errors:
        raise CompileError(list(job.errors))
    return CompileValue(job.expression, job.core, job.type, job.metadata, job.unit.code, job.warnings, _job=job, _vm=vm)


def _execute(compiled: CompileValue, keep: bool) -> ExecuteValue:
    vm, unit = compiled._vm, compiled._job.unit
    value = vm.machine.run(lambda: vm.border.outward(compiled.typ)(vm.machine.value(unit, keep)))
    return ExecuteValue(unit.name, compiled.expr, compiled.typ, compiled.metadata, value)


def run_expr(input: Input, vm: VM | None = None, name: str = "<input>", expected: str | None = None) -> ExecuteValue:
    """An IO action is not run: its value is a Python function with no arguments. See `run_io`."""
    return _execute(compile(input, vm, name, expected), keep=False)


def load_script(input: Input, vm: VM | None = None, name: str = "<input>") -> ExecuteValue:
    """`run_expr`, after which `import!` and `VM.get_global` find the value under the module's name."""
    compiled = compile(input, vm, name)
    result = _execute(compiled, keep=True)
    loader, job = compiled._vm.loader, compiled._job
    loader.define(job.unit)
    loader.sources[job.source.path] = job.source
    return result


def run_io(input: Input | ExecuteValue, vm: VM | None = None, name: str = "<input>") -> ExecuteValue:
    """Runs a value of type `IO a`, giving one of type `a`. Any other is left as it is."""
    value = input if isinstance(input, ExecuteValue) else run_expr(input, vm, name)
    result = types.io_result(value.typ)
    return value if result is None else ExecuteValue(value.id, value.expr, result, value.metadata, value.value())
