"""Emits the nodes that are not control flow, for the lanes of the current mask."""

from __future__ import annotations

from spirula.ir import generated_opcodes as op
from spirula.ir.atomics import ATOMICS, COMPARE_EXCHANGES
from spirula.ir.evaluate import Value, filled
from spirula.ir.generated_enums import Scope, StorageClass
from spirula.ir.nodes import Node, Type
from spirula.run.native.access import Access
from spirula.run.native.atomics import atomic
from spirula.run.native.code import Code, Lanes
from spirula.run.native.composites import picked, pure_operation, regrouped
from spirula.run.native.kernel_facts import Facts
from spirula.run.native.memory import MAX_SCALARS_MOVED, PRIVATE, Memory
from spirula.run.native.positions import Positions
from spirula.run.native.subgroups import subgroup_operation
from spirula.run.native.values import Held, leaf, leaves, llvm_type, parts, refusal, shaped
from spirula.run.operations import IDLE, SUBGROUP_OPERATIONS, is_descriptor_array
from spirula.spirv.layout import Layout
from spirula.spirv.reflect import CHAINS, STEPPING_CHAINS, UNTYPED_CHAINS, builtin_of, descriptor_count

_COOPERATIVE = (op.TypeCooperativeMatrixKHR, op.TypeCooperativeMatrixNV)


class Instructions:
    def __init__(self, code: Code, facts: Facts) -> None:
        self.code, self.facts = code, facts
        self.memory = Memory(code, facts)
        with code.in_prologue():
            self.positions = Positions(code, facts)
        self.mask = self.positions.mask
        self.values: dict[Node, Held] = {}
        self._pointees: dict[Node, Layout] = {}

    def value(self, node: Node) -> Held:
        if node not in self.values:
            self.values[node] = self._declared(node)
        return self.values[node]

    def _declared(self, node: Node) -> Held:
        """An input is held as its value, and not as a pointer."""
        if node.op not in (op.Variable, op.UntypedVariableKHR):
            return self.constant(node.type, self.facts.specialization.value(node))
        if node.type.storage != StorageClass.Input:
            return self.memory.pointer_to(node)
        with self.code.in_prologue():
            value = self.positions.builtin(builtin_of(node))
        if value is None:
            raise refusal(node, f"the input '{node.name}'")
        return value

    def constant(self, type: Type, value: Value) -> Held:
        if type.op in _COOPERATIVE or type.count > MAX_SCALARS_MOVED:
            raise refusal(type, "a cooperative matrix, or so large a value")
        if type.is_pointer():
            return self.memory.pointer(0, 0)
        if isinstance(value, int):
            return self.code.constant(llvm_type(type), max(value, 0))
        return tuple(self.constant(type.member(index), part) for index, part in enumerate(value))

    def zero(self, type: Type) -> Held:
        return self.constant(type, filled(self.facts.type(type), 0))

    def initialize(self) -> None:
        """The first gang runs first, so it alone clears the workgroup's memory."""
        for variable in self.facts.variables:
            if variable.op == op.Variable and variable.args and variable not in self.facts.tables:
                if variable.type.storage not in PRIVATE:
                    for is_first in self.code.either(self.positions.gang.equals(0), False):
                        if is_first:
                            self.memory.clear(variable)
                elif variable.args[0].op == op.ConstantNull:
                    self.memory.clear(variable)
                else:
                    self._store(variable, self.value(variable.args[0]), variable.args[0].type)

    def _pointee(self, pointer: Node, otherwise: Type | None = None) -> Layout:
        type = otherwise if otherwise and pointer.type.op != op.TypePointer else None
        if type or pointer not in self._pointees:
            return self.facts.layouts.of(self.facts.type(type or pointer.type.element))
        return self._pointees[pointer]

    def _load(self, pointer: Node, type: Type) -> Held:
        if pointer.type.storage == StorageClass.Input:
            return self.value(pointer)
        return self.memory.load(pointer, self.value(pointer), self._pointee(pointer, type), self.mask)

    def _store(self, pointer: Node, value: Held, type: Type) -> None:
        self.memory.store(pointer, self.value(pointer), self._pointee(pointer, type), value, self.mask)

    def emit(self, node: Node) -> None:
        opcode, args = node.op, node.args
        if opcode == op.Store:
            if args[0] not in self.facts.tables:
                self._store(args[0], self.value(args[1]), args[1].type)
        elif opcode == op.CopyMemory:
            type = args[args[0].type.op != op.TypePointer].type.element
            self._store(args[0], self._load(args[1], type), type)
        elif opcode in (op.ControlBarrier, op.MemoryBarrier):
            if args[-2].bits not in (Scope.Workgroup, Scope.Subgroup, Scope.Invocation):
                self.code.line("fence acq_rel")
        elif opcode not in IDLE and not (opcode == op.ExtInst and node.type.op == op.TypeVoid):
            if node.type.op in _COOPERATIVE:
                raise refusal(node)
            self.values[node] = self._result(node)

    def _result(self, node: Node) -> Held:
        opcode, args, type = node.op, node.args, self.facts.type(node.type)
        if opcode == op.Load:
            return self._load(args[0], type)
        if opcode in CHAINS or opcode in UNTYPED_CHAINS:
            return self._chain(node)
        if opcode in (op.ArrayLength, op.UntypedArrayLengthKHR):
            block = self._pointee(args[-1], args[0].type)
            number, offset = leaves(self.value(args[-1]))
            rest = self.memory.area(args[-1], number).size.call("usub.sat", offset + block.offsets[-1])
            return (rest / block.members[-1].stride).resized(llvm_type(type))
        if opcode in ATOMICS:
            return self._atomic(node)
        if opcode == op.Undef:
            return self.zero(type)
        if opcode in (op.FunctionCall, op.ExtInst) or any(argument.type is argument for argument in args):
            raise refusal(node)
        operands = [self.value(argument) for argument in args]
        if opcode in SUBGROUP_OPERATIONS:
            return subgroup_operation(node, operands, self.mask)
        if opcode in (op.GlslModf, op.GlslFrexp):
            pair = Type(op.TypeStruct, [type, args[1].type.element])
            first, second = parts(pure_operation(Node(opcode + 1, pair, []), pair, operands[:1]))
            self._store(args[1], second, pair.member(1))
            return first
        if op.PtrEqual <= opcode <= op.PtrDiff:
            difference = self.memory.address_of(operands[0]) - self.memory.address_of(operands[1])
            if opcode != op.PtrDiff:
                return difference.compare("eq" if opcode == op.PtrEqual else "ne", 0)
            step = self.facts.layouts.step(args[0].type, self._pointee(args[0]))
            return self.code.binary("sdiv", difference, step or 1).resized(llvm_type(type))
        if opcode in (op.Bitcast, op.ConvertUToPtr, op.ConvertPtrToU) and (
            type.is_pointer() or args[0].type.is_pointer()
        ):
            return self._cast_pointer(node, operands[0])
        if opcode == op.CopyObject and args[0] in self._pointees:
            self._pointees[node] = self._pointees[args[0]]
        return pure_operation(node, type, operands)

    def _cast_pointer(self, node: Node, value: Held) -> Held:
        if not node.type.is_pointer():
            address, type = self.memory.address_of(value), llvm_type(node.type)
            return shaped(node.type, regrouped([address], type) if node.type.count else [address.resized(type)])
        if node.args[0].type.is_pointer():
            return value
        return self.memory.pointer_at(regrouped(leaves(value), "i64")[0] if isinstance(value, tuple) else value)

    def _chain(self, node: Node) -> Held:
        is_untyped = node.op in UNTYPED_CHAINS
        base, *indices = node.args[is_untyped:]
        if base.type.storage == StorageClass.Input:
            return picked(parts(self.value(base)), leaf(self.value(indices[0]))) if indices else self.value(base)
        layout = self._pointee(base, node.args[0].type)
        number, offset = leaves(self.value(base))
        for position, index in enumerate(indices):
            value = leaf(self.value(index))
            if position == 0 and node.op in STEPPING_CHAINS:
                offset += value.resized(offset.type, True) * self.facts.layouts.step(base.type, layout)
            elif layout.members:
                offset, layout = offset + layout.offset(index.bits), layout.part(index.bits)
            elif is_descriptor_array(base.type.storage, layout):
                value, step = value.resized("i32"), descriptor_count(layout.element.type)
                number, layout = (value < layout.count).select(number + value * step, 0), layout.element
            else:
                offset, layout = offset + value.resized(offset.type, True) * layout.stride, layout.element
        self._pointees[node] = layout
        return number, offset

    def _atomic(self, node: Node) -> Lanes:
        pointer, stored = node.args[0], node.args[-1].type if node.op == op.AtomicStore else node.type
        if stored.count or self.memory.is_private(pointer):
            raise refusal(node, "an atomic on a vector or on private memory")
        type, (number, offset) = llvm_type(stored), leaves(self.value(pointer))
        operands = [leaf(self.value(one)) for one in node.args[4 if node.op in COMPARE_EXCHANGES else 3 :]]
        if node.op in (op.AtomicIIncrement, op.AtomicIDecrement):
            operands = [self.code.constant(type, 1)]
        tally = self.memory.tally(pointer, number)
        area = tally or self.memory.area(pointer, number, node.op != op.AtomicLoad)
        is_own = tally is not None or pointer.type.storage == StorageClass.Workgroup
        return atomic(node.op, Access(area, offset, type, 1, self.mask), operands, is_own, node in self.facts.used)
