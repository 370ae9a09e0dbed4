"""A world that records what a shader does, and makes up what the interpreter does not model."""

from __future__ import annotations

import zlib
from typing import Final, final

from spirula.ir import generated_opcodes as op
from spirula.ir.effects import EFFECTS, READS, WRITES
from spirula.ir.evaluate import Value, filled, parts_of, scalars_of
from spirula.ir.evaluate_scalars import UNDEFINED
from spirula.ir.floats import infinity_bits, magnitude_bits
from spirula.ir.generated_enums import StorageClass
from spirula.ir.nodes import Node, Type
from spirula.run.faults import Fault, fault_at
from spirula.run.interpreter.invocation import Invocation, World
from spirula.run.interpreter.memory import BYTE, DESCRIPTOR_BITS, OFFSET_BITS, UNBOUNDED, Cells, Memory
from spirula.run.interpreter.steps import OPAQUE, Step
from spirula.run.verify.inputs import ORDINARY, SMALL, Draws, Generated, Literals
from spirula.spirv.layout import Layout

_MAX_POINTEE_BYTES: Final = 4096
# Recording an effect takes about as long as this many steps.
_EFFECT_STEPS: Final = 80
_NO_LITERALS: Final = Literals([], [])
_EMITTING: Final = (op.EmitVertex, op.EmitStreamVertex)
_DISCARDING: Final = (op.Kill, op.TerminateInvocation, op.DemoteToHelperInvocation)
_NEVER_CLOBBERED: Final = (
    StorageClass.StorageBuffer,
    StorageClass.Uniform,
    StorageClass.UniformConstant,
    StorageClass.PhysicalStorageBuffer,
    StorageClass.Input,
)


@final
class Write:
    """The last value stored in a place: when, counted in effects, it was first and last stored there."""

    def __init__(self, scalar: Layout, bits: int, time: int) -> None:
        self.scalar = scalar
        self.bits = bits
        self.first = time
        self.last = time


@final
class Recorded(Cells):
    """Memory that the outside can see."""

    def __init__(self, name: str, world: World, source: Generated | None, layout: Layout | None) -> None:
        super().__init__(name, UNBOUNDED, source)
        self.world = world
        self.source = source
        self.layout = layout
        self.writes: dict[int, Write] = {}

    def length(self, offset: int, stride: int) -> int:
        return 1 if self.source is None else self.source.array_length

    def store(self, offset: int, scalar: Layout, bits: int) -> None:
        super().store(offset, scalar, bits)
        old = self.writes.get(offset)
        if old is not None and old.bits == bits:
            old.last = self.world.clock
        else:
            self.writes[offset] = Write(scalar, bits, self.world.clock)

    def take(self, name: str) -> Recorded:
        """Move the contents to a new object, and leave this one undefined."""
        taken = Recorded(name, self.world, None, self.layout)
        taken.cells, taken.grain, taken.writes = self.cells, self.grain, self.writes
        self.cells, self.writes = {}, {}
        return taken


@final
class Effect:
    """An entry of the trace: an operation, and the scalars of its operands with their types."""

    def __init__(self, node: Node, bits: list[int], types: list[Type]) -> None:
        self.node = node
        self.bits = bits
        self.types = types


def _scalar_types(type: Type, value: Value, found: list[Type]) -> None:
    if isinstance(value, int):
        found.append(type)
    else:
        for index, part in enumerate(value):
            _scalar_types(type.member(index), part, found)


@final
class Observer(World):
    """Unless `is_strict`, it goes on after a fault, and keeps the first. `jitter` seeds changes of rounding."""

    def __init__(self, draws: Draws, is_strict: bool, jitter: int = 0) -> None:
        super().__init__()
        # Made-up results have the styles of these draws.
        self.draws = draws
        self.is_strict = is_strict
        self.first_fault: Fault | None = None
        self.watches_accesses = is_strict
        self.has_race = False
        # For each place and number of barriers passed: who used it, and what they stored or else None.
        self._accesses: dict[tuple[Memory, int, int], set[tuple[int, Value | None]]] = {}
        self.memories: dict[str, Recorded] = {}
        self.outputs: list[Recorded] = []
        # By local index.
        self.traces: dict[int, list[Effect]] = {}
        # The object that made-up pointers point into.
        self.texels = 0
        self._opaque_effects: dict[int, int] = {}
        self._jitter = Draws(jitter, SMALL, ORDINARY, _NO_LITERALS)

    def fault(self, invocation: Invocation, step: Step, message: str) -> None:
        if self.first_fault is None:
            self.first_fault = fault_at(step.node, f"{message}, in invocation {invocation.name}")
        if self.is_strict:
            raise self.first_fault

    def doubt(self, invocation: Invocation, step: Step, message: str) -> None:
        if self.is_strict:
            self.fault(invocation, step, message)

    def access(self, invocation: Invocation, memory: Memory, offset: int, stored: Value | None) -> None:
        """Loads do not race with loads, nor stores with stores of the same value."""
        earlier = self._accesses.setdefault((memory, offset, invocation.barriers_passed), set())
        if not self.has_race and (invocation.local, stored) not in earlier:
            self.has_race = any(local != invocation.local and other != stored for local, other in earlier)
            earlier.add((invocation.local, stored))

    def note(self, invocation: Invocation, step: Step) -> None:
        self.traces.setdefault(invocation.local, []).append(self._effect(invocation, step))
        invocation.clock += 1
        self.clock = invocation.clock
        if step.opcode in _EMITTING or step.opcode in _DISCARDING:
            for output in self.outputs:
                taken = output.take(f"{output.name} at effect {self.clock}")
                if step.opcode in _EMITTING:
                    self.memories[taken.name] = taken

    def stop(self, invocation: Invocation, step: Step) -> None:
        self.note(invocation, step)

    def _effect(self, invocation: Invocation, step: Step) -> Effect:
        """Object numbers differ between modules, so a pointer stands as its place and what it points at."""
        effect = Effect(step.node, [], [])
        invocation.steps_run += _EFFECT_STEPS
        for index, value in enumerate(invocation.operands(step)):
            type = step.types[index]
            if type.is_pointer() and isinstance(value, int) and not isinstance(step.node.args[index], Type):
                is_physical = type.storage == StorageClass.PhysicalStorageBuffer
                memory, offset = invocation.memory_of(value, is_physical), invocation.offset_of(value, is_physical)
                if isinstance(memory, Recorded) or type.storage == StorageClass.Workgroup:
                    name = memory.name if isinstance(memory, Recorded) else ""
                    effect.bits += [zlib.crc32(name.encode("utf-8", "replace")), UNDEFINED if value < 0 else offset]
                    effect.types += [type, type]
                if step.kind != OPAQUE or not _is_plain(step.layouts[index]):
                    continue
                type, value = step.layouts[index].type, memory.read(offset, step.layouts[index])
            effect.bits += scalars_of(value)
            _scalar_types(type, value, effect.types)
        return effect

    def opaque(self, invocation: Invocation, step: Step) -> Value:
        """A fixed function of the operands. For an effect, whose operands the trace has, one of its number."""
        effects, count = EFFECTS[step.opcode], self._opaque_effects.get(invocation.local, 0)
        if effects & WRITES and (step.opcode != op.ExtInst or step.type.op == op.TypeVoid):
            self.note(invocation, step)
            self._opaque_effects[invocation.local] = count + 1
            draws = self.draws.derived(hash((invocation.local, count)))
            self._clobber(invocation, step, draws)
        else:
            bits = self._effect(invocation, step).bits
            if UNDEFINED in bits:
                return filled(step.type, UNDEFINED)
            state = count if effects & READS and step.opcode != op.ExtInst else 0
            draws = self.draws.derived(hash((step.opcode, step.node.literals, state, tuple(bits))))
        if step.type.is_pointer() and step.type.storage != StorageClass.PhysicalStorageBuffer:
            return self.texels << OFFSET_BITS | draws.below(1 << 13) << DESCRIPTOR_BITS
        return draws.value(step.type)

    def _clobber(self, invocation: Invocation, step: Step, draws: Draws) -> None:
        for index, layout in enumerate(step.layouts):
            if _is_plain(layout) and step.types[index].storage not in _NEVER_CLOBBERED:
                pointer = invocation.scalar(step.operands[index])
                memory: Memory = invocation.memory_of(pointer, False)
                memory.write(invocation.offset_of(pointer, False), layout, draws.value(layout.type))

    def noise(self, step: Step, value: Value) -> Value:
        if not isinstance(value, int):
            return tuple([self.noise(step, part) for part in parts_of(value)])
        width = step.type.width
        magnitude = magnitude_bits(value, width)
        if value == UNDEFINED or magnitude >= infinity_bits(width) - 4:
            return value
        if magnitude < 4:
            return value ^ self._jitter.below(2) << (width - 1)
        return value + self._jitter.below(7) - 3


def _is_plain(pointee: Layout) -> bool:
    return pointee is not BYTE and 0 < pointee.size <= _MAX_POINTEE_BYTES
