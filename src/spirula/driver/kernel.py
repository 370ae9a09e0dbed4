"""`spirula.kernel`: a compute kernel that is called like a function, on NumPy arrays."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from spirula import files
from spirula.driver.source import spirv_bytes
from spirula.driver.workspace import WORKSPACE
from spirula.errors import Error
from spirula.run.arguments import Parameter, array_of, pack, parameters_of, scalar_bits, three
from spirula.run.devices import runner_for
from spirula.run.plan import Array, Launch, ModuleSource, Plan, Runner, module_from
from spirula.spirv.reflect import find_entry, reflect

# For each suffix of a file that is not SPIR-V, the module whose `load_kernel(path, entry, flags)` gives its Kernel.
FRONT_ENDS = dict.fromkeys((".cl", ".c", ".rs", ".ll", ".bc"), "spirula.driver.source_kernel")

MAX_PREPARED = 64
FITTED_GROUP_SIZE, MAX_FITTED_GROUP_SIZE = 256, 1024
# Along one axis, all that some Vulkan devices allow.
USUAL_GROUP_COUNT = 65535


@dataclass(frozen=True)
class Source:
    """A Vulkan compute shader, as SPIR-V or in the IR."""

    module: ModuleSource
    entry: str | None = None
    # What positional arguments stand for, in order. By default the module's own interface says.
    parameters: list[Parameter] | None = None
    # OpenCL's rule: exactly `size` invocations run, so the workgroup size must divide it, and by default does.
    has_exact_size: bool = False


def kernel(path: str | os.PathLike[str] | bytes, entry: str | None = None, flags: Iterable[str] = ()) -> Kernel:
    """Load a kernel from a file, or from the bytes of a SPIR-V module. `flags` are those of `spirula build`."""
    name = None if isinstance(path, bytes) else os.fspath(path)
    try:
        if name is not None and (front_end := FRONT_ENDS.get(os.path.splitext(name)[1])):
            loaded: Kernel = import_module(front_end).load_kernel(name, entry, list(flags))
            return loaded
        if flags:
            raise Error("SPIR-V takes no compiler flags")
        data = path if isinstance(path, bytes) else files.read_bytes(path)
        return Kernel(Source(spirv_bytes(data, name), entry), name)
    except Error as error:
        raise (error.in_file(name) if name else error) from None


class Kernel:
    """`seconds` is how long the last call's kernel ran, without compiling, checking or copying."""

    def __init__(self, source: Source, path: str | None = None) -> None:
        self.source, self.path = source, path
        self.module = module_from(source.module)
        self.interface = reflect(self.module, find_entry(self.module, source.entry))
        own = parameters_of(self.interface)
        self.parameters = own if source.parameters is None else source.parameters + _at("constant", own)
        self.seconds = 0.0
        self._buffers = {(one.set, one.number): one for one in _at("binding", own + self.parameters)}
        self._pushed = _at("push", self.parameters)
        self._push_bytes = max(
            [one.number + one.layout.size for one in _at("push", own + self._pushed) if one.layout], default=0
        )
        self._needs_push = bool(self.interface.push_constants and self.interface.push_constants.is_used)
        self._matches: dict[object, list[Parameter]] = {}
        self._prepared: dict[object, tuple[Plan, Runner]] = {}

    def __call__(
        self,
        /,
        *arguments: Any,
        size: Any = None,
        group: Any = None,
        device: str = "auto",
        groups: Any = None,
        subgroup: int | None = None,
        bindings: Mapping[Any, Any] | None = None,
        push: Mapping[Any, Any] | bytes | None = None,
        constants: Mapping[Any, Any] | None = None,
        **named: Any,
    ) -> None:
        """Run `size` invocations, or `groups` workgroups. Arrays are changed in place. See docs/kernels.md."""
        try:
            given = list(zip(self._match(arguments, named), (*arguments, *named.values()), strict=True))
            raw = push if isinstance(push, bytes) else None
            for place, values in (
                ("binding", bindings),
                ("push", None if raw is not None else push),
                ("constant", constants),
            ):
                if values is not None:
                    given += self._look_up(place, values)
            if (size is None) == (groups is None):
                raise Error("give either size, the number of invocations, or groups, the number of workgroups")
            extent = three("size", size, 0) if groups is None else three("groups", groups, 0)
            chosen = {
                one.number: scalar_bits(one.layout.type, value, one)
                for one, value in given
                if one.place == "constant" and one.layout
            }
            if group is not None or (self.source.has_exact_size and groups is None):
                self._choose_group(group, extent, chosen)
            plan, runner = self.prepare(device, chosen, subgroup)
            self._run(plan, runner, given, raw, extent if size is None else self._count_groups(extent, plan.group))
        except Error as error:
            raise (error.in_file(self.path) if self.path else error) from None

    def prepare(self, device: str, chosen: dict[int, int], subgroup: int | None = None) -> tuple[Plan, Runner]:
        """Compile for a device, with the bits of specialization constants by id, unless that is done already."""
        key = (device, subgroup, *chosen.items())
        found = self._prepared.get(key)
        if found is None:
            with WORKSPACE:
                plan = Plan(self.source.module, self.module, self.interface.entry, chosen, subgroup)
                found = (plan, runner_for(plan, device))
            if len(self._prepared) >= MAX_PREPARED:
                self._prepared.clear()
            self._prepared[key] = found
        return found

    def _match(self, arguments: tuple[Any, ...], named: dict[str, Any]) -> list[Parameter]:
        key = (*map(type, arguments), *named)
        found = self._matches.get(key)
        if found is None:
            by_name = [self._named(name, self.parameters) for name in named]
            found = self._positional(arguments, by_name) + by_name
            # Whether a list is of buffers or of numbers does not show in its type.
            if list not in key:
                self._matches[key] = found
        return found

    def _positional(self, arguments: tuple[Any, ...], taken: list[Parameter]) -> list[Parameter]:
        if self.source.parameters is not None:
            free = self.source.parameters
            if len(arguments) > len(free):
                raise Error(f"the kernel takes {len(free)} arguments, not {len(arguments)}")
            return free[: len(arguments)]
        are_buffers = [_is_buffer(argument) for argument in arguments]
        buffers = _at("binding", self.parameters)
        if buffers and buffers[-1].set == 0 and sum(are_buffers) == buffers[-1].number + 1:
            # An optimizer drops unused bindings, and the same call should still work.
            buffers = [self._buffers.get((0, at), Parameter((), "binding", at)) for at in range(sum(are_buffers))]
        buffers, pushed = ([one for one in some if one not in taken] for some in (buffers, self._pushed))
        found = []
        for number, is_buffer in enumerate(are_buffers, 1):
            free = buffers if is_buffer and buffers else pushed
            if not free:
                raise Error(f"no {'binding' if is_buffer else 'push constant'} is left for argument {number}")
            found.append(free.pop(0))
        return found

    def _named(self, name: str, among: list[Parameter]) -> Parameter:
        found = [parameter for parameter in among if name in parameter.names]
        if len({(one.place, one.set, one.number) for one in found}) > 1:
            raise Error(f"'{name}' names several things; give it in bindings, push or constants, or by number")
        if not found:
            known = ", ".join(parameter.names[0] for parameter in among if parameter.names) or "no names"
            raise Error(f"the kernel has nothing called '{name}'; it has {known}")
        return found[0]

    def _look_up(self, place: str, values: object) -> list[tuple[Parameter, Any]]:
        """A binding or a constant that the module lacks is skipped, as Vulkan skips it."""
        if not isinstance(values, Mapping):
            raise Error(f"{place} values take a dict, not {type(values).__name__}")
        among, found = _at(place, self.parameters), []
        for key, value in values.items():
            if isinstance(key, str):
                found.append((self._named(key, among), value))
            elif place != "push":
                found += [(one, value) for one in among if (one.set, one.number) in (key, (0, key))][:1]
            elif key in range(len(among)):
                found.append((among[key], value))
            else:
                raise Error(f"there is no push constant {key}; the kernel has {len(among)}")
        return found

    def _choose_group(self, group: Any, extent: tuple[int, int, int], chosen: dict[int, int]) -> None:
        sizes = None if group is None else three("group", group, 1)
        room = FITTED_GROUP_SIZE if extent[0] <= FITTED_GROUP_SIZE * USUAL_GROUP_COUNT else MAX_FITTED_GROUP_SIZE
        for axis, number in enumerate(self.interface.workgroup_ids):
            if number is not None and sizes:
                chosen[number] = sizes[axis]
            elif number is not None:
                chosen.setdefault(number, next(size for size in range(room, 0, -1) if extent[axis] % size == 0))
                room = max(room // chosen[number], 1)
            elif sizes and sizes[axis] != self.interface.workgroup_size[axis]:
                raise Error(f"the workgroup size is fixed at {tuple(self.interface.workgroup_size)}, not {sizes}")

    def _count_groups(self, size: tuple[int, int, int], group: tuple[int, ...]) -> tuple[int, int, int]:
        if self.source.has_exact_size and (size[0] % group[0] or size[1] % group[1] or size[2] % group[2]):
            raise Error(f"the workgroup size {group} does not divide the size {size}")
        return -(-size[0] // group[0]), -(-size[1] // group[1]), -(-size[2] // group[2])

    def _run(
        self,
        plan: Plan,
        runner: Runner,
        given: list[tuple[Parameter, Any]],
        raw: bytes | None,
        groups: tuple[int, int, int],
    ) -> None:
        values = {(one.place, one.set, one.number): value for one, value in given}
        if len(values) < len(given):
            places = [(one.place, one.set, one.number) for one, _ in given]
            raise Error(f"{given[max(range(len(given)), key=lambda at: places.count(places[at]))][0]} is given twice")
        launch = Launch([], bytearray(raw or self._push_bytes), [], groups)
        # Arrays that a device cannot use as they are, each with its stand-in.
        copies: list[tuple[Array, Array]] = []
        for slot in plan.slots:
            parameter = self._buffers[slot.set, slot.binding]
            value = values.get(("binding", slot.set, slot.binding))
            if value is None:
                raise Error(f"no array is given for {slot.name}")
            several = value if isinstance(value, list) and _is_buffer(value) else [value]
            if len(several) != slot.count:
                if len(several) > slot.count:
                    raise Error(f"{slot.name} takes up to {slot.count} arrays, not {len(several)}")
                several = several + [np.empty(0, "u1")] * (slot.count - len(several))
            for one in several:
                array = array_of(parameter, one, slot.is_written)
                if not array.flags.c_contiguous:
                    array = _stand_in(array, copies if slot.is_written else [])
                launch.buffers.append(array)
        self._pack_push_constants(values, launch, raw)
        for index, (offset, array) in enumerate(launch.addressed):
            array_of(Parameter((), "push", offset), array, is_written=False)
            if not (array.flags.c_contiguous and array.flags.writeable):
                launch.addressed[index] = (offset, _stand_in(array, copies))
        self.seconds = runner.run(launch) if all(groups) else 0.0
        for array, copy in copies:
            if array.flags.writeable:
                array[...] = copy
            elif array.tobytes() != copy.tobytes():
                raise Error("the kernel wrote through the address of a read-only array, which is left as it was")

    def _pack_push_constants(self, values: dict[Any, Any], launch: Launch, raw: bytes | None) -> None:
        if raw is not None and len(raw) < self._push_bytes:
            raise Error(f"the push constants take {self._push_bytes} bytes, not {len(raw)}")
        for parameter in self._pushed:
            value = values.get(("push", 0, parameter.number))
            if value is not None and parameter.layout:
                pack(parameter.layout, value, launch.push_constants, parameter.number, parameter, launch.addressed)
            elif raw is None and self._needs_push:
                missing = [str(one) for one in self._pushed if values.get(("push", 0, one.number)) is None]
                raise Error(f"no value is given for {', '.join(missing)}")


def _at(place: str, parameters: Iterable[Parameter]) -> list[Parameter]:
    return [parameter for parameter in parameters if parameter.place == place]


def _is_buffer(value: object) -> bool:
    if isinstance(value, list):
        return bool(value) and isinstance(value[0], np.ndarray)
    return not isinstance(value, int | float | tuple | np.generic)


def _stand_in(array: Array, copies: list[tuple[Array, Array]]) -> Array:
    for original, copy in copies:
        if original is array:
            return copy
    copies.append((array, array.copy(order="C")))
    return copies[-1][1]
