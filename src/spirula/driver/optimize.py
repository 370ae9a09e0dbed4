"""Runs a list of passes over a module. What comes in and what goes out are both checked."""

from __future__ import annotations

import sys
from time import perf_counter

from spirula.driver.flags import Flag, Flags, Step, describe_flags, is_flat
from spirula.driver.source import spirv_bytes
from spirula.driver.workspace import WORKSPACE
from spirula.errors import FAULTS, Error, InternalError, internal_fault
from spirula.hints import Any, Callable, Iterable
from spirula.ir.check import check_module
from spirula.ir.module import Module
from spirula.ir.release import release_functions
from spirula.opt.table import WITH_SETTINGS, Pass
from spirula.spirv.binary import version_text
from spirula.spirv.lift import lift
from spirula.spirv.lower import lower
from spirula.spirv.operands import NewerThanGrammar

__all__ = ["Plan", "describe_flags", "optimize"]

Report = Callable[[str], None]


def optimize(data: bytes | str, *flags: Flag) -> bytes:
    """Apply the flags of `spirula opt`, members of `Passes`, and functions that edit a `Module`, in order.

    `data` is a binary or assembly. Warnings become Python warnings, and other reports go to standard error.
    """
    return Plan(flags).run(data.encode() if isinstance(data, str) else bytes(data), report_to_python)


def report_to_python(message: str) -> None:
    if message.startswith("warning: "):
        import warnings

        warnings.warn(message.removeprefix("warning: "), stacklevel=4)
    else:
        print(message, file=sys.stderr)


class Stage:
    """A module as bytes, as IR, or as both; each is made from the other when it is asked for."""

    def __init__(self, data: bytes, is_relaxed: bool, module: Module | None = None) -> None:
        self.is_relaxed = is_relaxed
        self._data: bytes | None = data
        self._module = module
        # Who answers for the IR if it is ill-formed.
        self.last_step: Step | None = None

    def module(self) -> Module:
        if self._module is None:
            self._module = lower(self.data())
            check_module(self._module, self.is_relaxed)
        return self._module

    def data(self) -> bytes:
        if self._data is None:
            self.check()
            self._data = lift(self.module())
        return self._data

    def check(self) -> None:
        step = self.last_step
        try:
            check_module(self.module(), self.is_relaxed)
        except Error as error:
            if step is None or step.own is not None:
                raise Error(f"{step.label if step else 'a pass'} left the module ill-formed: {error}") from None
            raise InternalError(f"internal fault: {step.label} left the module ill-formed: {error}") from None

    def edit(self, step: Step) -> Module:
        module, self._data, self.last_step = self.module(), None, step
        return module

    def release(self) -> None:
        if self._module is not None:
            release_functions(self._module, self._module.functions)

    def replace(self, data: bytes) -> None:
        self._data, self._module = data, None


class Plan:
    """Flags that have been checked, and can be run on any number of modules."""

    def __init__(self, flags: Iterable[Flag]) -> None:
        self.flags = tuple(flags)
        self.parsed = Flags(self.flags)
        self.steps = self.parsed.steps

    def run(self, data: bytes, report: Report, module: Module | None = None) -> bytes:
        """`report` gets each warning, and whatever else the switches ask for. `module` is `data`, read and checked."""
        switches = self.parsed.switches
        data = spirv_bytes(data)
        try:
            result = self.apply(data, self.steps, report, module)
        except NewerThanGrammar as error:
            report(f"warning: {error}; the module is left unchanged")
            return data
        except FAULTS as error:
            if any(step.own is not None for step in self.steps):
                raise
            raise internal_fault(error) from error
        if "--stats" in switches or "--verify" in switches:
            from spirula.driver import reports

            if "--verify" in switches:
                reports.verify_steps(self, data, result, report)
            if "--stats" in switches:
                report(reports.statistics(data, result))
        return result

    def apply(
        self, data: bytes, steps: list[Step], report: Report | None = None, module: Module | None = None
    ) -> bytes:
        switches = self.parsed.switches if report else {}
        with WORKSPACE:
            times = [("", perf_counter())]
            stage = Stage(data, self.parsed.is_relaxed, module)
            version = stage.module().version
            if version > self.parsed.newest_version:
                raise Error(f"SPIR-V {version_text(version)} is too new for {self.parsed.switches['--target-env']}")
            times.append(("read and check", perf_counter()))
            for step in steps:
                if report and "--print-all" in switches:
                    report(_listing(f"before pass {step.label}", stage))
                self.take(step, stage)
                if step.own is not None or "--validate-after-all" in switches:
                    stage.check()
                times.append((step.label, perf_counter()))
            result = stage.data()
            times.append(("check and write", perf_counter()))
            if report and "--print-all" in switches:
                report(_listing("after last pass", stage))
            # A user's pass may have kept the module.
            if all(step.own is None for step in steps):
                stage.release()
        if report and "--time-report" in switches:
            rows = [f"{1000 * (now - times[at][1]):10.3f} ms  {label}" for at, (label, now) in enumerate(times[1:])]
            report("\n".join(rows))
        return result

    def take(self, step: Step, stage: Stage) -> None:
        row = step.row
        if step.own is not None:
            step.own(stage.edit(step))
        elif row is not None and is_flat(step):
            if row.home:
                from spirula.opt.encoding import run_flat

                stage.replace(run_flat(stage.data(), [_function_of(row)]))
        elif row is not None:
            arguments: list[object] = [self.parsed.settings] if row.kind == WITH_SETTINGS else []
            arguments += [row.abilities] if row.home.endswith(":sweep_with") else []
            arguments += [] if step.value is None else [step.value]
            _function_of(row)(stage.edit(step), *arguments)


def _function_of(row: Pass) -> Any:
    module, _, name = row.home.partition(":")
    return getattr(
        __import__(module if module.startswith("spirula.") else f"spirula.opt.{module}", fromlist=[name]), name
    )


def _listing(when: str, stage: Stage) -> str:
    from spirula.spirv.disassemble import disassemble

    return f"; IR {when}\n{disassemble(stage.data())}"
