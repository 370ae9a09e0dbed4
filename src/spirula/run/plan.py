"""What a device is given: a plan, which it prepares once, and then a launch for each call."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol, TypeAlias

from numpy.typing import NDArray

from spirula.errors import Error
from spirula.ir.generated_enums import ExecutionModel
from spirula.ir.module import EntryPoint, Module
from spirula.run.faults import Unsupported
from spirula.run.loading import load
from spirula.spirv.reflect import STORAGE_BUFFER, UNIFORM_BUFFER, Interface, Resource, reflect
from spirula.spirv.specialization import Specialization

Array: TypeAlias = NDArray[Any]
# SPIR-V, or a function that builds the IR anew each time.
ModuleSource: TypeAlias = bytes | Callable[[], Module]

MAX_WORKGROUP_SIZE = 1 << 16


@dataclass(frozen=True)
class Slot:
    """A binding, with every variable that is declared at it."""

    set: int
    binding: int
    resources: list[Resource]

    @cached_property
    def count(self) -> int:
        return max(resource.count for resource in self.resources)

    @cached_property
    def is_written(self) -> bool:
        return any(resource.is_written for resource in self.resources)

    @property
    def name(self) -> str:
        names = [name for resource in self.resources for name in resource.names]
        place = f"set {self.set} binding {self.binding}" if self.set else f"binding {self.binding}"
        return f"'{names[0]}' ({place})" if names else place


def slots_of(resources: list[Resource]) -> list[Slot]:
    slots: dict[tuple[int, int], Slot] = {}
    for resource in resources:
        place = (resource.set, resource.binding)
        slots.setdefault(place, Slot(*place, [])).resources.append(resource)
    return list(slots.values())


class Plan:
    """An entry point with all that a device compiles in. `slots` are the bindings that it uses."""

    def __init__(
        self, source: ModuleSource, module: Module, entry: EntryPoint, constants: dict[int, int], subgroup: int | None
    ) -> None:
        self.source = source
        self.data = source if isinstance(source, bytes) else None
        self.module = module
        self.entry = entry
        self.subgroup_size = subgroup
        self.specialization = Specialization(module, constants)
        self.interface: Interface = reflect(module, entry, self.specialization)
        self.group = tuple(self.interface.workgroup_size)
        self.slots = slots_of([resource for resource in self.interface.resources if resource.is_used])
        pushed = self.interface.push_constants
        self.push_bytes = -(-pushed.layout.size // 4) * 4 if pushed else 0
        if entry.model != ExecutionModel.GLCompute:
            raise Error(f"only Vulkan compute shaders can be run, and this is a {self.interface.stage} entry point")
        if len(self.group) != 3 or min(self.group) < 1 or math.prod(self.group) > MAX_WORKGROUP_SIZE:
            raise Error(f"the workgroup size {self.group} is not between 1 and {MAX_WORKGROUP_SIZE} invocations")
        if subgroup not in (None, 1, 2, 4, 8, 16, 32, 64, 128):
            raise Error(f"the subgroup size is {subgroup}, which is not a power of two up to 128")
        for slot in self.slots:
            for resource in slot.resources:
                if resource.kind not in (STORAGE_BUFFER, UNIFORM_BUFFER):
                    raise Unsupported(f"{slot.name} is of the kind '{resource.kind}'; only buffers can be bound")
                if resource.count == 0:
                    raise Unsupported(f"{slot.name} is an array of buffers with no length")

    def fresh_module(self) -> Module:
        """A copy that a device may change."""
        return module_from(self.source)


def module_from(source: ModuleSource) -> Module:
    return load(source) if isinstance(source, bytes) else source()


class Launch(NamedTuple):
    """Every array is contiguous. Those of slots that are written, and those in `addressed`, are writable."""

    # For each slot, `count` arrays.
    buffers: list[Array]
    push_constants: bytearray
    # Arrays whose addresses the device must put into the push constants, at these offsets.
    addressed: list[tuple[int, Array]]
    groups: tuple[int, int, int]


class Runner(Protocol):
    def run(self, launch: Launch) -> float:
        """Returns how many seconds the kernel alone took."""
