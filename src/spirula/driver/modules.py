"""The public calls that deal in modules: reading, writing, linking and specializing."""

from __future__ import annotations

import os
from collections.abc import Mapping

from spirula import files
from spirula.driver.flags import Flag
from spirula.driver.optimize import Plan, report_to_python
from spirula.driver.source import spirv_bytes
from spirula.driver.workspace import WORKSPACE
from spirula.errors import Error
from spirula.ir.check import check_module
from spirula.ir.module import Module
from spirula.ir.template import Template
from spirula.spirv.lift import lift
from spirula.spirv.lower import lower
from spirula.spirv.operands import NewerThanGrammar

Source = bytes | str | os.PathLike[str]


def _data_of(source: Source) -> tuple[bytes, str | None]:
    if isinstance(source, str | os.PathLike):
        return files.read_bytes(source), os.fspath(source)
    return bytes(source), None


def load(source: Source, relaxed: bool = False) -> Module:
    """Read and check a binary or assembly, as bytes or a path. `relaxed` accepts HLSL that is not yet legal."""
    data, path = _data_of(source)
    try:
        with WORKSPACE:
            module = lower(spirv_bytes(data))
            check_module(module, relaxed)
    except Error as error:
        error.path = error.path or path
        raise
    return module


def dump(module: Module) -> bytes:
    """Check a module and give its binary."""
    with WORKSPACE:
        check_module(module)
        return lift(module)


def link(*sources: Source, library: bool = False, partial: bool = False) -> bytes:
    """Merge modules and bind imports to exports. A `library` keeps its exports; `partial` lets imports stay unbound."""
    from spirula.opt import link as linker

    if not sources:
        raise Error("there is nothing to link")
    modules: dict[str, Module] = {}
    for number, source in enumerate(sources, 1):
        name = os.fspath(source) if isinstance(source, str | os.PathLike) else f"module {number}"
        modules[name if name not in modules else f"{name} (module {number})"] = load(source)
    with WORKSPACE:
        return dump(linker.link(modules, library, partial))


class Specializer:
    """A shader that is read and optimized once, and then specialized any number of times.

    `flags` are applied to it first, and their switches hold for each specialization.
    """

    def __init__(self, source: Source, *flags: Flag) -> None:
        data, self._path = _data_of(source)
        plan = Plan(flags)
        self._switches = [f"{name}={value}" if value else name for name, value in plan.parsed.switches.items()]
        self._data = self._run(Plan([*flags, "-O", "--preserve-spec-constants"]), data)
        # Each call takes one for itself, and returns it only if all went well.
        self._templates: list[Template] = []

    def __getstate__(self) -> dict[str, object]:
        return self.__dict__ | {"_templates": []}

    def specialize(self, values: Mapping[int | str, bool | int | float] | None = None, **named: float) -> bytes:
        """Freeze these constants, each given by its id or name, and optimize. The others stay specializable."""
        chosen = ",".join(f"{key}={value}" for key, value in [*(values or {}).items(), *named.items()])
        plan = Plan([f"--specialize={chosen}" if chosen else "-O", *self._switches])
        try:
            template = self._templates.pop()
        except IndexError:
            try:
                template = Template(load(self._data, plan.parsed.is_relaxed))
            except NewerThanGrammar:
                return self._run(plan, self._data)
        result = self._run(plan, self._data, template.module)
        template.restore()
        self._templates.append(template)
        return result

    def _run(self, plan: Plan, data: bytes, module: Module | None = None) -> bytes:
        try:
            return plan.run(data, report_to_python, module)
        except Error as error:
            error.path = error.path or self._path
            raise
