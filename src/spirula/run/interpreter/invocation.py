"""One invocation: its registers and private memory, and the loop that runs its steps."""

from __future__ import annotations

from typing import Final, final

from spirula.ir import generated_opcodes as op
from spirula.ir.atomics import ATOMIC_UPDATES
from spirula.ir.evaluate import Value, despite_undefined, evaluate_partly, evaluate_scalar, filled
from spirula.ir.evaluate_scalars import UNDEFINED, float_operation, integer_operation, signed_of
from spirula.ir.generated_enums import StorageClass
from spirula.ir.grammar import name_of
from spirula.run.faults import Unsupported, fault_at, source_of
from spirula.run.interpreter import steps as kinds
from spirula.run.interpreter.memory import (
    BYTE,
    DESCRIPTOR_BITS,
    DESCRIPTOR_MASK,
    OFFSET_BITS,
    OFFSET_MASK,
    Cells,
    Constant,
    Memory,
)
from spirula.run.interpreter.program import Program
from spirula.run.interpreter.steps import NO_LIMIT, Step

# Why `Invocation.run` returned.
PAUSED: Final = 0
AT_BARRIER: Final = 1
AT_SUBGROUP: Final = 2
FINISHED: Final = 3

_ADDRESS_MASK: Final = (1 << 64) - 1
_NOWHERE: Final = Memory("a null pointer", 0)


class World:
    """What lies outside the shader. This one is for real runs: it forgives nothing and makes nothing up."""

    def __init__(self) -> None:
        # The memory of all buffer addresses. Without it, an address is a pointer like any other.
        self.physical: Memory | None = None
        # How many effects the running invocation has had.
        self.clock = 0
        self.trap: tuple[int, int] | None = None
        self.watches_accesses = False

    def access(self, invocation: Invocation, memory: Memory, offset: int, stored: Value | None) -> None:
        """A plain load or store, if it `watches_accesses`."""

    def fault(self, invocation: Invocation, step: Step, message: str) -> None:
        """If this returns, a load gives an undefined value, a store does nothing, and a condition is false."""
        raise fault_at(step.node, f"{message}, in invocation {invocation.name}")

    def doubt(self, invocation: Invocation, step: Step, message: str) -> None:
        """Undefined behaviour that does no harm to the run."""

    def note(self, invocation: Invocation, step: Step) -> None:
        """An effect whose order matters."""

    def stop(self, invocation: Invocation, step: Step) -> None:
        if step.opcode != op.Trap:
            self.opaque(invocation, step)
        elif self.trap is None or invocation.index < self.trap[0]:
            self.trap = (invocation.index, step.node.literals[0])

    def opaque(self, invocation: Invocation, step: Step) -> Value:
        path, line = source_of(step.node)
        raise Unsupported(f"the interpreter cannot run {name_of(step.opcode)} here", path, line)

    def noise(self, step: Step, value: Value) -> Value:
        return value


@final
class Invocation:
    """`objects` has the memory that it shares or is given. It makes its private objects when it needs them."""

    def __init__(self, program: Program, world: World, objects: list[Memory | None], local: int) -> None:
        self.program = program
        self.world = world
        self.objects = objects
        self.registers = program.registers.copy()
        # Its index in the workgroup and in the dispatch, and its global id.
        self.local = local
        self.index = local
        self.name = ""
        self.state = PAUSED
        self.next = program.start
        self.callers: list[int] = []
        self.steps_run = 0
        self.clock = 0
        self.barriers_passed = 0
        # Why a pointer is invalid. Such a pointer is the complement of an index into this.
        self.flaws = ["an undefined pointer or index"]
        objects[0] = _NOWHERE

    def run(self, allowance: int) -> None:
        """Run until it must wait for others or ends, or for `allowance` steps."""
        steps, registers, at = self.program.steps, self.registers, self.next
        self.world.clock = self.clock
        self.state = PAUSED
        left = allowance
        while left > 0:
            step = steps[at]
            left -= step.cost
            step.has_run = True
            at += 1
            kind = step.kind
            if kind == kinds.MOVE:
                registers[step.result] = registers[step.a]
            elif kind <= kinds.FLOAT:
                a, b = registers[step.a], registers[step.b]
                assert isinstance(a, int) and isinstance(b, int)
                if a == UNDEFINED or b == UNDEFINED:
                    registers[step.result] = despite_undefined(step.opcode, step.type, max(a, b))
                elif kind == kinds.INTEGER:
                    registers[step.result] = integer_operation(step.opcode, step.type, step.offset, a, b)
                else:
                    registers[step.result] = float_operation(step.opcode, step.type, step.offset, a, b)
            elif kind == kinds.JUMP:
                if step.operands:
                    self._pass_values(step)
                at = step.offset
            elif kind == kinds.BRANCH:
                if self._condition(step) == 0:
                    at = step.offset
            elif kind == kinds.CHAIN:
                registers[step.result] = self._chain(step)
            elif kind == kinds.LOAD:
                registers[step.result] = self._load(step)
            elif kind == kinds.STORE:
                pointer = self.scalar(step.a)
                memory = self.locate(step, pointer, step.layout.size, step.is_physical)
                memory.write(self.offset_of(pointer, step.is_physical), step.layout, registers[step.b])
                if self.world.watches_accesses:
                    self.world.access(self, memory, self.offset_of(pointer, step.is_physical), registers[step.b])
            elif kind == kinds.EVALUATE:
                operands = self.operands(step)
                value = evaluate_partly(step.opcode, step.type, step.types, operands, step.node.literals)
                registers[step.result] = value
            elif kind == kinds.COUNT:
                registers[step.result] = self.scalar(step.result) + 1
            else:
                at = self._run_rare(step, at)
                if self.state != PAUSED:
                    break
        self.next = at
        self.steps_run += allowance - left

    def _run_rare(self, step: Step, at: int) -> int:
        kind, registers = step.kind, self.registers
        if kind == kinds.CALL:
            if len(self.callers) > len(self.program.steps):
                raise fault_at(step.node, "the function calls itself, which SPIR-V forbids")
            self._pass_values(step)
            self.callers.append(at)
            return step.offset
        if kind == kinds.RETURN:
            if not self.callers:
                if step.operands:
                    self.world.note(self, step)
                self.state = FINISHED
                return at
            at = self.callers.pop()
            registers[self.program.steps[at - 1].result] = registers[step.a]
        elif kind == kinds.ENTER:
            for number in step.numbers:
                self.objects[number] = None
        elif kind == kinds.SWITCH:
            assert step.cases is not None
            return step.cases.get(self._condition(step), step.offset)
        elif kind == kinds.ASSIGN:
            name = self.program.variables[step.offset - 1].name
            self.objects[step.offset] = Cells(name, step.layout.size, Constant(step.layout, registers[step.b]))
        elif kind <= kinds.DIFFERENCE:
            registers[step.result] = self._memory_operation(step)
        elif kind == kinds.NOISE:
            registers[step.result] = self.world.noise(step, registers[step.a])
        elif kind == kinds.OPAQUE:
            registers[step.result] = self.world.opaque(self, step)
        elif kind == kinds.STOP:
            if step.opcode == op.Unreachable:
                self.world.fault(self, step, "reached OpUnreachable")
            else:
                self.world.stop(self, step)
            self.state = FINISHED
        else:
            if kind == kinds.NOTE or step.opcode == op.ControlBarrier:
                self.world.note(self, step)
            self.barriers_passed += step.opcode == op.ControlBarrier
            self.state = AT_BARRIER if kind == kinds.BARRIER else AT_SUBGROUP if kind == kinds.SUBGROUP else PAUSED
        return at

    def scalar(self, register: int) -> int:
        value = self.registers[register]
        assert isinstance(value, int)
        return value

    def operands(self, step: Step) -> list[Value]:
        registers = self.registers
        return [registers[register] for register in step.operands]

    def waiting_step(self) -> Step:
        return self.program.steps[self.next - 1]

    def position(self) -> list[int]:
        """How far it has come. Invocations that run a step together have equal positions there."""
        position: list[int] = []
        for at in self.callers + [self.next]:
            loops = self.program.steps[at - 1].loops
            for index in range(0, len(loops), 2):
                position += [loops[index], self.scalar(loops[index + 1])]
            position.append(at - 1)
        return position

    def _pass_values(self, step: Step) -> None:
        for index, value in enumerate(self.operands(step)):
            self.registers[step.numbers[index]] = value

    def _condition(self, step: Step) -> int:
        condition = self.scalar(step.a)
        if condition != UNDEFINED:
            return condition
        self.world.fault(self, step, "a branch depends on an undefined value")
        return 0

    def _chain(self, step: Step) -> int:
        pointer = self.scalar(step.a)
        if pointer < 0:
            return pointer
        for index in step.indices:
            number = self.scalar(index.register)
            if number == UNDEFINED:
                return UNDEFINED
            number = signed_of(number, index.width)
            limit = index.limit
            if limit == NO_LIMIT or (limit == 0 and step.is_physical):
                pointer = (pointer + number * index.stride) & _ADDRESS_MASK
            elif 0 <= number < limit or (limit == 0 and number >= 0 and _fits(number, index.stride)):
                pointer += number * index.stride
            else:
                self.flaws.append(f"index {number} is out of bounds" + (f" for length {limit}" if limit else ""))
                return -len(self.flaws)
        return (pointer + step.offset) & _ADDRESS_MASK if step.is_physical else pointer + step.offset

    def offset_of(self, pointer: int, is_physical: bool) -> int:
        return pointer if is_physical and self.world.physical is not None else pointer & OFFSET_MASK

    def memory_of(self, pointer: int, is_physical: bool) -> Memory:
        physical = self.world.physical
        if is_physical and physical is not None and pointer >= 0:
            return physical
        number = pointer >> OFFSET_BITS
        # Only the objects after the variables have addresses.
        if not (len(self.program.variables) + 1 if is_physical else 0) <= number < len(self.objects):
            return _NOWHERE
        memory = self.objects[number]
        if memory is None:
            variable = self.program.variables[number - 1]
            memory = self.objects[number] = Cells(variable.name, variable.layout.size)
        return memory

    def locate(self, step: Step, pointer: int, size: int, is_physical: bool) -> Memory:
        """The memory that holds these bytes. After a forgiven fault, it is one that holds nothing."""
        memory, offset = self.memory_of(pointer, is_physical), self.offset_of(pointer, is_physical)
        if offset + size <= memory.end(offset):
            return memory
        if pointer < 0:
            problem = self.flaws[~pointer] if ~pointer < len(self.flaws) else self.flaws[0]
        elif memory is _NOWHERE:
            problem = f"the address {pointer:#x} is out of bounds of every buffer"
        else:
            start, length = offset & DESCRIPTOR_MASK, memory.end(offset) & DESCRIPTOR_MASK
            problem = f"bytes {start} to {start + size - 1} are out of bounds of {memory.name}, which has {length}"
        self.world.fault(self, step, f"{name_of(step.opcode)}: {problem}")
        return _NOWHERE

    def _load(self, step: Step) -> Value:
        pointer, layout = self.scalar(step.a), step.layout
        if pointer == UNDEFINED:
            if layout.type.is_handle():
                self.world.doubt(self, step, "an undefined index picks a resource")
            # Its index may be undefined only in a lane whose value nothing uses.
            return filled(layout.type, UNDEFINED)
        memory = self.locate(step, pointer, layout.size, step.is_physical)
        offset = self.offset_of(pointer, step.is_physical)
        if self.world.watches_accesses:
            self.world.access(self, memory, offset, None)
        return memory.read(offset, layout)

    def _memory_operation(self, step: Step) -> int:
        pointer = self.scalar(step.a)
        if step.kind == kinds.ATOMIC:
            return self._atomic(step, pointer)
        if step.kind == kinds.COPY_BYTES:
            self._copy_bytes(step, pointer, self.scalar(step.operands[1]), max(self.scalar(step.operands[2]), 0))
        elif pointer >= 0 and step.kind == kinds.LENGTH:
            start = (pointer & OFFSET_MASK) + step.offset
            return self.memory_of(pointer, False).length(start, step.layout.stride) & step.type.mask
        elif pointer >= 0 and self.scalar(step.b) >= 0:
            return (pointer - self.scalar(step.b)) // step.offset & step.type.mask
        return UNDEFINED

    def _copy_bytes(self, step: Step, target: int, source: int, size: int) -> None:
        to_physical = step.types[0].storage == StorageClass.PhysicalStorageBuffer
        from_physical = step.types[1].storage == StorageClass.PhysicalStorageBuffer
        writing, reading = self.locate(step, target, size, to_physical), self.locate(step, source, size, from_physical)
        if writing is _NOWHERE or (size > 1 << 16 and self.world.physical is not None):
            self.world.fault(self, step, f"cannot copy {size} bytes")
            return
        target, source = self.offset_of(target, to_physical), self.offset_of(source, from_physical)
        for index in range(size):
            writing.store(target + index, BYTE, reading.load(source + index, BYTE))

    def _atomic(self, step: Step, pointer: int) -> int:
        opcode, layout = step.opcode, step.layout
        self.world.note(self, step)
        memory = self.locate(step, pointer, layout.size, step.is_physical)
        offset = self.offset_of(pointer, step.is_physical)
        if not layout.is_scalar:
            raise Unsupported("the interpreter cannot run atomics on vectors")
        old = memory.load(offset, layout)
        new = 1 if opcode == op.AtomicIIncrement or opcode == op.AtomicIDecrement else self.scalar(step.b)
        if opcode == op.AtomicCompareExchange or opcode == op.AtomicCompareExchangeWeak:
            if old == UNDEFINED or new == UNDEFINED:
                memory.store(offset, layout, UNDEFINED)
            elif old == new:
                memory.store(offset, layout, self.scalar(step.operands[4]))
        elif opcode == op.AtomicStore or opcode == op.AtomicExchange:
            memory.store(offset, layout, new)
        elif opcode != op.AtomicLoad:
            if old != UNDEFINED and new != UNDEFINED:
                new = evaluate_scalar(ATOMIC_UPDATES[opcode], layout.type, layout.type, old, new)
            memory.store(offset, layout, UNDEFINED if old == UNDEFINED else new)
        return old


def _fits(index: int, stride: int) -> bool:
    """Whether an index into a run-time array stays inside one buffer's share of the addresses."""
    return index < 1 << 13 if stride >> DESCRIPTOR_BITS else index * stride < 1 << (DESCRIPTOR_BITS - 1)
