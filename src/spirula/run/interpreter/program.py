"""Flattens an entry point into steps, in the order of the source.

SPIR-V has no recursion, so one set of registers serves all the functions of an invocation.
"""

from __future__ import annotations

from typing import Final, final

from spirula.ir import generated_opcodes as op
from spirula.ir.atomics import ATOMICS
from spirula.ir.evaluate import FAMILIES, LANES, LINEAR_ALGEBRA, Value, filled, is_modelled
from spirula.ir.evaluate_scalars import UNDEFINED, is_number
from spirula.ir.generated_enums import Decoration, MemoryAccess, Scope, StorageClass
from spirula.ir.module import EntryPoint, instruction_set_name
from spirula.ir.nodes import Construct, Exit, Function, Label, Node, Region, Type
from spirula.run.faults import Unsupported
from spirula.run.interpreter import steps as kinds
from spirula.run.interpreter.memory import BYTE, DESCRIPTOR_BITS, OFFSET_BITS
from spirula.run.interpreter.steps import NO_LIMIT, Index, Step
from spirula.run.operations import (
    IDLE,
    POINTER_CASTS,
    SUBGROUP_OPERATIONS,
    has_own_rounding,
    is_descriptor_array,
)
from spirula.spirv.layout import Layout, Layouts, sequence_layout
from spirula.spirv.reflect import CHAINS, STEPPING_CHAINS, UNTYPED_CHAINS, base_of, pointee_of
from spirula.spirv.specialization import COOPERATIVE_LENGTH, Specialization

_BUFFERS: Final = (StorageClass.StorageBuffer, StorageClass.Uniform, StorageClass.PhysicalStorageBuffer)
_BUFFER_COST: Final = 8
_AS_NUMBERS: Final = {
    op.PtrEqual: op.IEqual,
    op.PtrNotEqual: op.INotEqual,
    op.ConvertPtrToU: op.UConvert,
    op.ConvertUToPtr: op.UConvert,
    op.FreezeKHR: op.CopyObject,
}


@final
class Variable:
    def __init__(self, node: Node, number: int, layout: Layout) -> None:
        self.node = node
        self.number = number
        self.layout = layout
        self.name = f"'{node.name}'" if node.name else "a variable"


@final
class Program:
    """`registers` holds the constants. Object 0 is where null points; `variables` has the others in order."""

    def __init__(self, entry: EntryPoint, specialization: Specialization, is_noisy: bool = False) -> None:
        self.entry = entry
        self.specialization = specialization
        self.module = specialization.module
        self.is_noisy = is_noisy
        self.layouts = Layouts()
        self.steps: list[Step] = []
        self.registers: list[Value] = [UNDEFINED]
        self.variables: list[Variable] = []
        self._registers: dict[Node, int] = {}
        self._objects: dict[Node, Variable] = {}
        self._pointees: dict[Node, Layout] = {}
        self._volatile: set[Node] = set()
        self._places: dict[Label, int] = {}
        self._jumps: list[tuple[Step, Label]] = []
        self._switches: list[tuple[Step, Construct]] = []
        self._loops: list[int] = []
        self._in_registers: set[Node] = set()
        self._functions = [entry.function]
        self._known_functions = {entry.function}
        self.parameters = [self.register(parameter) for parameter in entry.function.body.parameters]
        for function in self._functions:
            self._function(function)
        self.start = len(self.steps)
        self._start()
        self._link()

    def take_coverage(self) -> set[int]:
        """The steps that have run since the last call."""
        reached = {index for index, step in enumerate(self.steps) if step.has_run}
        for index in reached:
            self.steps[index].has_run = False
        return reached

    def type(self, type: Type) -> Type:
        return self.specialization.type(type)

    def register(self, node: Node) -> int:
        found = self._registers.get(node, 0)
        if not found:
            found = self._registers[node] = self._constant(self._first_value(node))
        return found

    def _constant(self, value: Value) -> int:
        self.registers.append(value)
        return len(self.registers) - 1

    def _first_value(self, node: Node) -> Value:
        if (node.op == op.Variable or node.op == op.UntypedVariableKHR) and node not in self._in_registers:
            variable = Variable(node, len(self.variables) + 1, self._variable_layout(node))
            self.variables.append(variable)
            self._objects[node] = variable
            return variable.number << OFFSET_BITS
        if node.op == op.Constant:
            return node.bits
        if node.op == op.String:
            return hash(node.literals) & 0xFFFFFFFF
        if node.region is not None:
            return UNDEFINED
        if node.op == op.Function or node.op == op.ExtInstImport or isinstance(node, Type):
            return 0
        return self.specialization.value(node)

    def _variable_layout(self, variable: Node) -> Layout:
        layout = self.layouts.of(self.type(pointee_of(variable)))
        return _as_descriptors(variable.type.storage, layout)

    def pointee(self, pointer: Node) -> Layout:
        self.register(pointer)
        if pointer in self._objects:
            return self._objects[pointer].layout
        found = self._pointees.get(pointer)
        return self.layouts.of(self.type(pointer.type.element)) if found is None else found

    def _viewed_as(self, untyped: Node, type: Type) -> Layout:
        """Seen as what it was derived as, it keeps that layout: a matrix's strides, or the spread of descriptors."""
        known = self.pointee(untyped)
        return known if known.type is self.type(type) else self.layouts.of(self.type(type))

    def _emit(self, kind: int, node: Node, operands: list[Node]) -> Step:
        step = Step(kind, node, self.type(node.type))
        step.result = self.register(node) if node.type.op != op.TypeVoid and node.op != op.Function else 0
        if operands:
            step.operands = [self.register(operand) for operand in operands]
            step.a = step.operands[0]
            step.b = step.operands[-1]
        step.loops = self._loops
        self.steps.append(step)
        return step

    def _move(self, node: Node, source: int, target: int) -> None:
        step = self._emit(kinds.MOVE, node, [])
        step.a = source
        step.result = target

    def _start(self) -> None:
        """The first steps come last, when it is known which global variables are used."""
        for variable in self.module.variables():
            storage = variable.type.storage
            if storage == StorageClass.Output or (variable in self._objects and storage != StorageClass.Workgroup):
                self._initialize(variable)
        self._jumps.append((self._emit(kinds.JUMP, self.entry.function, []), self.entry.function.body))

    def _initialize(self, variable: Node) -> None:
        if len(variable.args) > (1 if variable.op == op.UntypedVariableKHR else 0):
            self._store(variable, variable, self.register(variable.args[-1]), variable.args[-1].type)

    def _link(self) -> None:
        for step, label in self._jumps:
            step.offset = self._places[label]
        for step, switch in self._switches:
            step.cases = {case: self._places[region] for region in switch.regions for case in region.cases}

    def _function(self, function: Function) -> None:
        self._places[function.body] = len(self.steps)
        self._enter(function)
        pending: list[Node | Label] = [function.body.exit]
        pending.extend(reversed(function.body.nodes))
        while pending:
            item = pending.pop()
            if isinstance(item, Label):
                self._label(item, pending)
            elif isinstance(item, Construct):
                self._construct(item)
                pending.append(item.end)
                pending.extend(reversed(item.regions))
            elif isinstance(item, Exit):
                self._exit(item)
            elif item.op not in IDLE:
                self._node(item)

    def _enter(self, function: Function) -> None:
        """A variable that is only loaded and stored whole lives in a register."""
        plain = {variable for variable in function.variables if variable.op == op.Variable}
        for node in function.nodes():
            if node.op != op.Load and node.op not in IDLE:
                for argument in node.args[1:] if node.op == op.Store else node.args:
                    plain.discard(argument)
        self._in_registers |= plain
        enter = self._emit(kinds.ENTER, function, [])
        enter.numbers = []
        for variable in function.variables:
            register = self.register(variable)
            if variable not in plain:
                enter.numbers.append(self._objects[variable].number)
            elif not variable.args:
                undefined = filled(self.type(variable.type.element), UNDEFINED)
                self._move(variable, self._constant(undefined), register)
            self._initialize(variable)

    def _label(self, label: Label, pending: list[Node | Label]) -> None:
        self._places[label] = len(self.steps)
        owner = label.owner
        if owner is not None and owner.op == op.Loop:
            if label is owner.end:
                self._loops = self._loops[:-2]
            elif label is owner.regions[0]:
                self._emit(kinds.COUNT, owner, []).result = self._loops[-1]
        if isinstance(label, Region):
            pending.append(label.exit)
            pending.extend(reversed(label.nodes))

    def _construct(self, node: Construct) -> None:
        if node.op == op.If:
            self._jumps.append((self._emit(kinds.BRANCH, node, node.args), node.regions[1]))
        elif node.op == op.Loop:
            counter = self._constant(0)
            self._loops = self._loops + [len(self.steps), counter]
            self._move(node, self._constant(0), counter)
            self._jump(node, node.regions[0], node.args)
        elif node.op == op.Switch:
            parameters = [parameter for region in node.regions for parameter in region.parameters]
            for index, parameter in enumerate(parameters):
                self._move(node, self.register(node.args[index + 1]), self.register(parameter))
            step = self._emit(kinds.SWITCH, node, node.args[:1])
            self._switches.append((step, node))
            self._jumps.extend([(step, region) for region in node.regions if region.is_default])

    def _jump(self, node: Node, target: Label, values: list[Node], kind: int = kinds.JUMP) -> None:
        step = self._emit(kind, node, values)
        step.numbers = [self.register(parameter) for parameter in target.parameters]
        self._jumps.append((step, target))

    def _exit(self, exit: Exit) -> None:
        if exit.target is not None:
            self._jump(exit, exit.target, exit.args)
        elif exit.op == op.Return:
            self._typed(kinds.RETURN, exit)
        else:
            self._typed(kinds.STOP, exit)

    def _node(self, node: Node) -> None:
        opcode, args = node.op, node.args
        if opcode == op.Load:
            self._load(node, args[0], self.register(node), node.type)
        elif opcode == op.Store:
            self._store(node, args[0], self.register(args[1]), args[1].type)
        elif opcode in CHAINS or opcode in UNTYPED_CHAINS:
            self._chain(node)
        elif opcode == op.FunctionCall:
            self._call(node)
        elif opcode in POINTER_CASTS or (opcode == op.CopyObject and node.type.is_pointer()):
            self._emit(kinds.MOVE, node, args)
            if opcode == op.CopyObject:
                self._pointees[node] = self.pointee(args[0])
        elif opcode == op.ControlBarrier:
            is_subgroup = self.specialization.integer(args[0]) == Scope.Subgroup
            self._typed(kinds.SUBGROUP if is_subgroup else kinds.BARRIER, node)
        elif opcode == op.MemoryBarrier:
            self._typed(kinds.NOTE, node)
        elif opcode in SUBGROUP_OPERATIONS:
            self._typed(kinds.SUBGROUP, node)
        elif opcode == op.CooperativeMatrixLengthKHR or opcode == op.CooperativeMatrixLengthNV:
            self._move(node, self._constant(COOPERATIVE_LENGTH), self.register(node))
        elif not self._memory_operation(node) and not self._pure(node):
            self._opaque(node)

    def _call(self, node: Node) -> None:
        callee = node.args[0]
        assert isinstance(callee, Function)
        if callee.is_import:
            self._opaque(node)
            return
        if callee not in self._known_functions:
            self._known_functions.add(callee)
            self._functions.append(callee)
        self._jump(node, callee.body, node.args[1:], kinds.CALL)

    def _typed(self, kind: int, node: Node) -> Step:
        step = self._emit(kind, node, node.args)
        step.types = [self.type(argument.type) for argument in node.args]
        return step

    def _opaque(self, node: Node) -> None:
        if node.op == op.ExtInst:
            name = instruction_set_name(node)
            if "Debug" in name and name != "NonSemantic.DebugPrintf":
                return
        step = self._typed(kinds.OPAQUE, node)
        step.layouts = [
            self.pointee(one) if one.type.op == op.TypePointer and one.type is not one else BYTE for one in node.args
        ]

    def _as_number(self, type: Type) -> Type:
        return self.module.integer(64) if type.is_pointer() else self.type(type)

    def _pure(self, node: Node) -> bool:
        opcode = _AS_NUMBERS.get(node.op, node.op)
        type, types = self._as_number(node.type), [self._as_number(argument.type) for argument in node.args]
        if not is_modelled(opcode, type, types) or (node.decorations and has_own_rounding(node)):
            return False
        if opcode == op.CompositeConstruct and type.op != node.type.op and len(types) == 1:
            opcode = op.CompositeConstructReplicateEXT
        kind = kinds.EVALUATE
        if FAMILIES[opcode] == LANES and not type.count and len(types) <= 2 and opcode != op.GlslLdexp:
            kind = kinds.FLOAT if types[0].op == op.TypeFloat else kinds.INTEGER
        elif opcode == op.Bitcast and not type.count and not types[0].count:
            kind = kinds.MOVE
        step = self._emit(kind, node, node.args)
        step.opcode, step.type, step.types, step.offset = opcode, type, types, types[0].width if types else 0
        if kind == kinds.EVALUATE:
            terms = sum([_scalar_count(one) for one in types]) if FAMILIES[opcode] == LINEAR_ALGEBRA else 3
            step.cost = 4 + _scalar_count(type) * terms
        is_rounded = FAMILIES[opcode] == LANES or FAMILIES[opcode] == LINEAR_ALGEBRA
        if self.is_noisy and is_rounded and type.scalar.op == op.TypeFloat and is_number(type):
            self._emit(kinds.NOISE, node, [node])
        return True

    def _access(self, kind: int, node: Node, pointer: Node, type: Type) -> Step:
        step = self._emit(kind, node, [pointer])
        is_typed = pointer.type.op == op.TypePointer
        step.layout = self.pointee(pointer) if is_typed else self._viewed_as(pointer, type)
        step.is_physical = pointer.type.storage == StorageClass.PhysicalStorageBuffer
        step.cost = max(step.layout.size // 4, 1) * (_BUFFER_COST if pointer.type.storage in _BUFFERS else 2)
        return step

    def _note_if_volatile(self, node: Node, pointer: Node) -> None:
        if pointer.type.storage in _BUFFERS and (
            pointer in self._volatile
            or base_of(pointer).decoration(Decoration.Volatile) is not None
            or (node.op != op.Variable and node.literals and node.literals[0] & MemoryAccess.Volatile)
        ):
            self._emit(kinds.NOTE, node, [])

    def _load(self, node: Node, pointer: Node, result: int, type: Type) -> None:
        if pointer in self._in_registers:
            self._move(node, self.register(pointer), result)
        else:
            self._note_if_volatile(node, pointer)
            self._access(kinds.LOAD, node, pointer, type).result = result

    def _store(self, node: Node, pointer: Node, value: int, type: Type) -> None:
        if pointer in self._in_registers:
            self._move(node, value, self.register(pointer))
            return
        self._note_if_volatile(node, pointer)
        step = self._access(kinds.STORE, node, pointer, type)
        step.b = value
        is_own = pointer.type.storage == StorageClass.Function or pointer.type.storage == StorageClass.Private
        if is_own and pointer.op == op.Variable and step.layout.type.op == op.TypeArray:
            step.kind, step.offset, step.cost = kinds.ASSIGN, self._objects[pointer].number, 4

    def _memory_operation(self, node: Node) -> bool:
        opcode, args = node.op, node.args
        if opcode in ATOMICS:
            step = self._typed(kinds.ATOMIC, node)
            step.layout = self.layouts.of(args[-1].type if opcode == op.AtomicStore else node.type)
            step.is_physical = args[0].type.storage == StorageClass.PhysicalStorageBuffer
        elif opcode == op.CopyMemory:
            type = args[0 if args[0].type.op == op.TypePointer else 1].type.element
            value = self._constant(UNDEFINED)
            self._load(node, args[1], value, type)
            self._store(node, args[0], value, type)
        elif opcode == op.CopyMemorySized:
            self._typed(kinds.COPY_BYTES, node)
        elif opcode == op.ArrayLength or opcode == op.UntypedArrayLengthKHR:
            block = self.pointee(args[0]) if opcode == op.ArrayLength else self.layouts.of(self.type(args[0].type))
            step = self._emit(kinds.LENGTH, node, args[-1:])
            step.offset, step.layout = block.offsets[-1], block.members[-1]
        elif opcode == op.PtrDiff:
            self._emit(kinds.DIFFERENCE, node, args).offset = self.layouts.step(args[0].type, self.pointee(args[0]))
        elif opcode == op.GlslModf or opcode == op.GlslFrexp:
            self._second_result_to_memory(node)
        elif opcode == op.ImageTexelPointer:
            # The texel belongs to the image, in whichever variable that is kept.
            image = Node(op.Load, args[0].type.element, args[:1])
            texel = Node(opcode, node.type, [image, *args[1:]])
            self._registers[texel] = self.register(node)
            self._load(node, args[0], self.register(image), image.type)
            self._opaque(texel)
        else:
            return False
        return True

    def _second_result_to_memory(self, node: Node) -> None:
        stored = node.args[1].type.element
        pair = Node(node.op + 1, Type(op.TypeStruct, [node.type, stored]), node.args[:1])
        first = Node(op.CompositeExtract, node.type, [pair], (0,))
        second = Node(op.CompositeExtract, stored, [pair], (1,))
        self._registers[first] = self.register(node)
        for part in (pair, first, second):
            self._pure(part)
        self._store(node, node.args[1], self.register(second), stored)

    def _chain(self, node: Node) -> None:
        is_untyped = node.op in UNTYPED_CHAINS
        base, indices = node.args[int(is_untyped)], node.args[int(is_untyped) + 1 :]
        layout = self._viewed_as(base, node.args[0].type) if is_untyped else self.pointee(base)
        step = self._emit(kinds.CHAIN, node, [base])
        step.is_physical = base.type.storage == StorageClass.PhysicalStorageBuffer
        step.indices = []
        is_volatile = base in self._volatile
        for position, index in enumerate(indices):
            if position == 0 and node.op in STEPPING_CHAINS:
                stride = self.layouts.step(base.type, layout)
                step.indices.append(Index(self.register(index), index.type.width, stride, NO_LIMIT))
            elif 0 <= index.bits < layout.count:
                if layout.members and layout.type.decoration(Decoration.Volatile, index.bits) is not None:
                    is_volatile = True
                step.offset += layout.offset(index.bits)
                layout = layout.part(index.bits)
            elif layout.stride:
                step.indices.append(Index(self.register(index), index.type.width, layout.stride, layout.count))
                layout = layout.element
            else:
                raise Unsupported("the interpreter cannot index this type")
        self._pointees[node] = layout
        if is_volatile:
            self._volatile.add(node)


def _scalar_count(type: Type) -> int:
    """Of a matrix. Other composites count their direct parts."""
    return type.count * type.element.count if type.op == op.TypeMatrix else max(type.count, 1)


def _as_descriptors(storage: int, layout: Layout) -> Layout:
    """Spread an array of buffers out, so that each has its own range of offsets."""
    if not is_descriptor_array(storage, layout):
        return layout
    element = _as_descriptors(storage, layout.element)
    stride = 1 << DESCRIPTOR_BITS if element is layout.element else element.stride * element.count
    return sequence_layout(layout.type, element, stride)
