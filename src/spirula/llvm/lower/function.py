"""One call of an LLVM function, as blocks of the kernel.

Every call is inlined as it is met, because only then does each pointer lead back to the object that it is in.
"""

from __future__ import annotations

from spirula import llvm
from spirula.errors import Error
from spirula.ir import generated_opcodes as op
from spirula.ir.dominators import reverse_postorder
from spirula.ir.flow import Block, Edge
from spirula.ir.generated_enums import MemoryAccess, StorageClass
from spirula.ir.nodes import Location, Node
from spirula.llvm.lower import builtins
from spirula.llvm.lower.builtins import atomics, work_items
from spirula.llvm.lower.context import Context
from spirula.llvm.lower.instructions import compute
from spirula.llvm.lower.integers import integer, resize
from spirula.llvm.lower.positions import positions_of, source_name
from spirula.llvm.lower.shapes import Scalars, nodes_of, pointer_from
from spirula.llvm.lower.variables import size_of_object
from spirula.qptr import operations as q
from spirula.qptr.terms import Term

MAX_CALL_DEPTH = 200
MAX_OPERATIONS = 1_000_000
# A larger local is one object for all calls of its function, which never overlap. A smaller one may become values.
_LARGE_LOCAL_BYTES = 256


class Outline:
    """What holds for every call of a function: its blocks, each after its dominators, and its plain locals."""

    def __init__(self, function: llvm.Function) -> None:
        numbers = {block: number for number, block in enumerate(function.blocks)}
        successors = [[numbers[target] for target in _successors(block)] for block in function.blocks]
        self.order = [function.blocks[number] for number in reverse_postorder(successors, 0)]
        self.plain_locals = _plain_locals(function)
        self.incoming: dict[tuple[llvm.Block, llvm.Block], dict[llvm.Phi, llvm.Value]] = {}
        for block in self.order:
            for phi in _phis(block):
                for value, source in phi.incoming:
                    self.incoming.setdefault((source, block), {})[phi] = value


def _successors(block: llvm.Block) -> list[llvm.Block]:
    """Nothing unwinds."""
    last = block.terminator
    return [last.normal] if isinstance(last, llvm.Invoke) else last.successors


def _phis(block: llvm.Block) -> list[llvm.Phi]:
    return [instruction for instruction in block.instructions if isinstance(instruction, llvm.Phi)]


def _plain_locals(function: llvm.Function) -> set[llvm.Value]:
    """The scalars and vectors that are only loaded and stored whole: most locals, in unoptimized code."""
    types: dict[llvm.Value, llvm.Type | None] = {
        one: None for one in function.blocks[0].instructions if isinstance(one, llvm.Alloca) and one.count is None
    }
    for instruction in function.instructions() if types else ():
        others: list[llvm.Value] = []
        if isinstance(instruction, (llvm.Load, llvm.Store)):
            moved = instruction.value if isinstance(instruction, llvm.Store) else instruction
            if types.get(instruction.pointer, moved.type) is None:
                types[instruction.pointer] = moved.type
            others = [moved] if types.get(instruction.pointer) == moved.type else [moved, instruction.pointer]
        elif not (isinstance(instruction, llvm.Call) and str(instruction.callee.name).startswith("llvm.lifetime.")):
            others = instruction.operands
        for other in others:
            types.pop(other, None)
    return set(types)


class Body:
    """`caller` is the body whose current instruction is this call."""

    def __init__(self, context: Context, function: llvm.Function, caller: Body | None) -> None:
        self.context, self.emitter, self.shapes = context, context.emitter, context.shapes
        self.function, self.caller = function, caller
        self.depth: int = caller.depth + 1 if caller else 0
        self.outlines: dict[llvm.Function, Outline] = caller.outlines if caller else {}
        if function not in self.outlines:
            self.outlines[function] = Outline(function)
        self.outline = self.outlines[function]
        self.values: dict[llvm.Value, Scalars] = {}
        self.locals: dict[llvm.Value, list[Node]] = {}
        self.blocks: dict[llvm.Block, Block] = {}
        self.returns: list[tuple[Block, Scalars]] = []
        self.instruction: llvm.Instruction | None = None

    def run(self, arguments: list[Scalars]) -> Scalars:
        """Go on from the open block, and leave open the block in which the call has returned."""
        emitter = self.emitter
        self.values.update(zip(self.function.parameters, arguments, strict=False))
        self.blocks[self.outline.order[0]] = emitter.block
        try:
            for source in self.outline.order:
                emitter.enter(self.block_for(source))
                for instruction in source.instructions:
                    self.instruction = instruction
                    # What makes no node counts too, or calls of empty functions could go on for ever.
                    emitter.count += 1
                    if emitter.count > MAX_OPERATIONS:
                        raise Error(f"with its calls inlined, the kernel has more than {MAX_OPERATIONS:,} operations")
                    if self.context.shared.settings.keeps_lines:
                        self.keep_line()
                    self.lower(instruction, source)
        except Error as error:
            raise (error if error.line or error.place else self.located(error.message)) from None
        if len(self.returns) == 1:
            emitter.enter(self.returns[0][0])
            return self.returns[0][1]
        after = emitter.add_block()
        for block, value in self.returns:
            emitter.enter(block)
            emitter.jump_to(after, value)
        emitter.enter(after)
        return self.shapes.make(self.function.returns, lambda type: emitter.parameter(after, type))

    def position(self) -> llvm.DebugLocation | None:
        own = next(positions_of(self.instruction), None) if self.instruction else None
        return own or (self.caller.position() if self.caller else None)

    def located(self, message: str) -> Error:
        position = self.position() or self.function.debug_location
        if position is not None:
            return Error(message, position.file, position.line, position.column or None)
        line = self.context.shared.lines.of(self.function, self.instruction)
        return Error(message, line=line, place=f"in '{source_name(self.function)}'")

    def keep_line(self) -> None:
        position, module = self.position(), self.context.module
        if position is not None:
            line = module.declare(op.Line, module.void, [module.string(position.file)], (position.line, 0))
            if self.emitter.location is None or self.emitter.location.line is not line:
                self.emitter.location = Location(line)

    def block_for(self, source: llvm.Block) -> Block:
        if source not in self.blocks:
            block = self.blocks[source] = self.emitter.add_block()
            for phi in _phis(source):
                self.values[phi] = self.shapes.make(phi.type, lambda type: self.emitter.parameter(block, type))
        return self.blocks[source]

    def evaluate(self, value: llvm.Value) -> Scalars:
        known = self.values.get(value)
        if known is not None:
            return known
        if isinstance(value, llvm.Integer):
            self.shapes.scalar(value.type)
            return [integer(self.emitter, value.width, value.value)]
        if isinstance(value, llvm.Float):
            return [Term(self.emitter, self.context.module.constant(self.shapes.scalar(value.type), value.bits))]
        if isinstance(value, llvm.KeywordConstant):
            # Zero serves for `undef` and `poison` too, and so `freeze` has nothing to do.
            return self.shapes.zero(value.type)
        if isinstance(value, llvm.GlobalReference):
            if isinstance(value.target, llvm.Alias):
                return self.evaluate(resolved(value))
            return [self.context.variables.address_of(value.target)]
        if isinstance(value, llvm.Aggregate):
            return [scalar for element in value.elements for scalar in self.evaluate(element)]
        if isinstance(value, llvm.Splat):
            return self.evaluate(value.element) * len(self.shapes.leaves(value.type))
        if isinstance(value, llvm.Bytes):
            return [integer(self.emitter, 8, byte) for byte in value.data]
        if isinstance(value, llvm.ConstantExpression):
            return compute(value.operation, self.evaluate, self.shapes)
        if isinstance(value, llvm.BlockAddress) and isinstance(value.function.target, llvm.Function):
            return [pointer_from(self.emitter.uint(value.function.target.blocks.index(value.block) + 1))]
        if isinstance(value, llvm.Instruction):
            raise Error(f"%{value.name} is used where its definition does not dominate")
        raise Error(f"this constant is not supported: {value!r}")

    def lower(self, instruction: llvm.Instruction, source: llvm.Block) -> None:
        if isinstance(instruction, (llvm.Load, llvm.Store)):
            self.values[instruction] = self.access(instruction)
        elif isinstance(instruction, llvm.Call):
            self.values[instruction] = self.call(instruction)
        elif isinstance(instruction, llvm.Terminator):
            self.terminate(instruction, source)
        elif isinstance(instruction, llvm.Alloca):
            self.allocate(instruction)
        elif isinstance(instruction, (llvm.AtomicRMW, llvm.CmpXchg, llvm.Fence)):
            self.values[instruction] = self.atomic(instruction)
        elif not isinstance(instruction, llvm.Phi):
            self.values[instruction] = compute(instruction, self.evaluate, self.shapes)

    def allocate(self, alloca: llvm.Alloca) -> None:
        if alloca in self.outline.plain_locals:
            return
        count = 1 if alloca.count is None else self.evaluate(alloca.count)[0].node.bits
        if count < 0:
            raise Error("an array whose length is not a constant is not supported")
        size = size_of_object(self.shapes.layout, alloca.allocated_type, count)
        known = self.context.large_locals if size > _LARGE_LOCAL_BYTES else {}
        if alloca not in known:
            with self.emitter.in_prologue():
                known[alloca] = q.local_variable(self.emitter, size)
        self.values[alloca] = [known[alloca]]

    def access(self, access: llvm.Load | llvm.Store) -> Scalars:
        stored = self.evaluate(access.value) if isinstance(access, llvm.Store) else None
        type = access.value.type if isinstance(access, llvm.Store) else access.type
        if access.pointer in self.outline.plain_locals:
            return self.access_plain(access.pointer, type, stored)
        pointer = self.evaluate(access.pointer)[0]
        if access.ordering:
            return atomics.access(self.context, pointer, type, stored, access.ordering != "monotonic")
        alignment = access.alignment or self.shapes.layout.alignment_of(type)
        operands = (MemoryAccess.Volatile,) if "volatile" in access.flags else ()
        self.context.needs_coherence |= bool(operands)
        if stored is None:
            return self.shapes.load(pointer, type, alignment, operands)
        self.shapes.store(pointer, stored, type, alignment, operands)
        return []

    def access_plain(self, local: llvm.Value, type: llvm.Type, stored: Scalars | None) -> Scalars:
        """It has a variable for each scalar, which the optimizer turns into values before pointers are analysed."""
        emitter, module = self.emitter, self.context.module
        if local not in self.locals:
            self.locals[local] = [
                self.context.function.add_variable(module.pointer(StorageClass.Function, zero.type), zero)
                for zero in nodes_of(self.shapes.zero(type))
            ]
        variables = iter(self.locals[local])
        if stored is None:
            return self.shapes.make(type, lambda scalar: emitter.emit(op.Load, scalar, [next(variables)]).node)
        for variable, node in zip(variables, nodes_of(stored), strict=True):
            emitter.emit(op.Store, module.void, [variable, node])
        return []

    def atomic(self, instruction: llvm.AtomicRMW | llvm.CmpXchg | llvm.Fence) -> Scalars:
        if isinstance(instruction, llvm.Fence):
            return work_items.fence(self.context)
        pointer, is_ordered = self.evaluate(instruction.pointer)[0], instruction.ordering != "monotonic"
        cell = atomics.Cell(self.context, pointer, is_ordered)
        if isinstance(instruction, llvm.AtomicRMW):
            return [cell.update(instruction.operation, self.evaluate(instruction.value)[0])]
        return cell.compare_exchange(self.evaluate(instruction.expected)[0], self.evaluate(instruction.replacement)[0])

    def call(self, call: llvm.Call | llvm.Invoke) -> Scalars:
        target = resolved(call.callee)
        callee = target.target if isinstance(target, llvm.GlobalReference) else None
        if isinstance(target, llvm.InlineAssembly):
            if target.assembly.strip() or call.type != llvm.VOID:
                raise Error("inline assembly is not supported")
            return []
        if not isinstance(callee, llvm.Function):
            raise Error("calls through function pointers are not supported")
        name = str(callee.name)
        if name.startswith(builtins.IGNORED):
            return self.shapes.zero(call.type) if call.type != llvm.TOKEN else []
        if cause := builtins.trap_cause(callee):
            self.context.trap(self.located(cause))
            return self.shapes.zero(call.type)
        # Metadata, such as the rounding mode of a constrained operation, has no value.
        arguments = [self.evaluate(one) for one in call.arguments if not isinstance(one, llvm.MetadataOperand)]
        if name.startswith("llvm.") and call.details.function_type != callee.value_type:
            raise Error(f"the call does not match the declaration of '{name}'")
        if callee.is_declaration:
            return builtins.call(self.context, name, call, arguments)
        return self.inline(callee, call, arguments)

    def inline(self, callee: llvm.Function, call: llvm.Call | llvm.Invoke, arguments: list[Scalars]) -> Scalars:
        body: Body | None = self
        while body is not None:
            if body.function is callee:
                raise Error(f"recursion is not supported: '{source_name(callee)}' calls itself")
            body = body.caller
        if self.depth >= MAX_CALL_DEPTH:
            raise Error(f"calls are nested more than {MAX_CALL_DEPTH} deep")
        if callee.variadic:
            raise Error("functions with a variable number of arguments are not supported")
        given, wanted = [one.type for one in (call, *call.arguments)], [one.type for one in callee.parameters]
        if self.scalar_types(given) != self.scalar_types([callee.returns, *wanted]):
            raise Error(f"the call does not match the definition of '{source_name(callee)}'")
        for index, parameter in enumerate(callee.parameters):
            by_value = llvm.find_attribute(parameter.attributes, "byval")
            if by_value is not None and isinstance(by_value.value, llvm.Type):
                size = size_of_object(self.shapes.layout, by_value.value)
                with self.emitter.in_prologue():
                    copy = q.local_variable(self.emitter, size)
                alignment = self.shapes.layout.alignment_of(by_value.value)
                q.copy(copy, arguments[index][0], self.emitter.uint(size), alignment, size, False)
                arguments[index] = [copy]
        return Body(self.context, callee, self).run(arguments)

    def scalar_types(self, types: list[llvm.Type]) -> list[list[object]]:
        return [[self.shapes.scalar(leaf) for leaf in self.shapes.leaves(type)] for type in types]

    def edge(self, source: llvm.Block, target: llvm.Block) -> Edge:
        block, values = self.block_for(target), self.outline.incoming.get((source, target), {})
        edge = Edge(block, [node for value in values.values() for node in nodes_of(self.evaluate(value))])
        if len(edge.values) != len(block.parameters) or target is self.outline.order[0]:
            raise Error(f"the block %{target.name} does not expect this branch")
        return edge

    def terminate(self, last: llvm.Terminator, source: llvm.Block) -> None:
        emitter = self.emitter
        if isinstance(last, llvm.Br):
            emitter.end(op.Branch, [], [self.edge(source, last.target)])
        elif isinstance(last, llvm.CondBr):
            edges = [self.edge(source, last.if_true), self.edge(source, last.if_false)]
            emitter.end(op.BranchConditional, [self.evaluate(last.condition)[0].node], edges)
        elif isinstance(last, llvm.Ret):
            value = [] if last.value is None else self.evaluate(last.value)
            self.returns.append((emitter.block, value))
        elif isinstance(last, llvm.Switch):
            self.switch(last, source)
        elif isinstance(last, llvm.IndirectBr) and last.targets:
            # The address of a block is its number.
            number = q.compare(self.evaluate(last.address)[0], Term(emitter, emitter.module.null(emitter.pointer)))
            targets = list(dict.fromkeys(last.targets))
            emitter.end(op.Switch, [number.node], [self.edge(source, target) for target in targets])
            emitter.block.cases = [self.function.blocks.index(target) + 1 for target in targets[1:]]
        elif isinstance(last, llvm.Invoke):
            self.values[last] = self.call(last)
            emitter.end(op.Branch, [], [self.edge(source, last.normal)])
        elif not isinstance(last, llvm.Unreachable):
            raise Error(f"the instruction '{last.opcode}' is not supported")

    def switch(self, switch: llvm.Switch, source: llvm.Block) -> None:
        """Drivers are sure to take only a 32-bit selector. A wider one is turned into the number of its case."""
        value = self.evaluate(switch.value)[0]
        cases = [self.evaluate(case)[0] for case, _ in switch.cases]
        numbers = [case.bits if isinstance(case, llvm.Integer) else 0 for case, _ in switch.cases]
        selector = resize(value, 32)
        if value.width > 32 and max(numbers, default=0) < 1 << 31:
            selector = selector.where((value >> 32).differs(0), 1 << 31)
        elif value.width > 32:
            selector, numbers = self.emitter.uint(len(cases)), list(range(len(cases)))
            for number, case in enumerate(cases):
                selector = selector.where(value.equals(case), number)
        edges = {target: self.edge(source, target) for target in switch.successors}
        targets = [switch.default] + [target for _, target in switch.cases]
        self.emitter.end(op.Switch, [selector.node], [Edge(edges[one].target, edges[one].values) for one in targets])
        self.emitter.block.cases = numbers


def resolved(value: llvm.Value) -> llvm.Value:
    """What aliases and casts of a global stand for."""
    for _ in range(MAX_CALL_DEPTH):
        if isinstance(value, llvm.GlobalReference) and isinstance(value.target, llvm.Alias):
            value = value.target.aliasee
        elif isinstance(value, llvm.ConstantExpression) and isinstance(value.operation, llvm.BitCast):
            value = value.operation.value
        else:
            return value
    raise Error("an alias names itself")
