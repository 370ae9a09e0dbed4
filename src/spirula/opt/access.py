"""Loads and stores during a sweep: of cells, which are values, and of memory, where earlier values are forwarded.

The state of each memory is kept like the value of a cell. It is the newest `Store`, whose `note` is the state
before it, or a blank node for contents that are unknown.
"""

from __future__ import annotations

from spirula.hints import Final, final
from spirula.ir import debug
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import Capability, StorageClass
from spirula.ir.generated_enums import Decoration as Kind
from spirula.ir.nodes import Decoration, Function, Node, Region
from spirula.opt import options
from spirula.opt.aliases import (
    CONSTANT,
    LOCAL,
    MEMORY_COUNT,
    UNSTABLE,
    Aliases,
    are_disjoint,
    innermost_element,
    is_chain,
    is_plain_access,
)
from spirula.opt.builder import Builder, is_visible, without_sign_change
from spirula.opt.cells import Cell, Trail

# How many stores a load looks back past, which keeps it constant time.
_MAX_STORES_PASSED: Final = 32
_MAX_UNSEEN_STORES: Final = 8


@final
class Access:
    def __init__(self, builder: Builder, aliases: Aliases, function: Function) -> None:
        self.builder = builder
        self.module = builder.module
        self.aliases = aliases
        self.function = function
        self.trail = Trail()
        self.memories = [Cell(self.module.void, function, None, index) for index in range(MEMORY_COUNT)]
        for memory in self.memories:
            memory.value = self.unknown_state()
        # The latest load of each pointer, by the state of its memory.
        self.loads: dict[Node, dict[Node, Node]] = {}
        # The latest stores that nothing can have seen yet. Control flow clears the list.
        self.unseen: list[Node] = []
        # What each cell that keeps its variable was last given, and where. Control flow clears this too.
        self.stored: dict[Cell, tuple[Node, Region]] = {}
        # With 64-bit indexing, an index's signedness decides how it is extended.
        self.has_wide_indices = Capability.Shader64BitIndexingEXT in self.module.capabilities

    def unknown_state(self) -> Node:
        return Node(op.Nop, self.module.void, [])

    def begin(self, root: Cell, initializer: Node | None, is_inlined: bool) -> None:
        """Start the life of a variable."""
        origin = root.origin
        self.allocate(root)
        root.stand_for(root)
        origin.copy = root.variable
        if initializer is None:
            return
        if root.variable is not None and not is_inlined:
            root.variable.args = [initializer]
        else:
            self.write(root, initializer)

    def allocate(self, cell: Cell) -> None:
        cell.value = cell.variable = cell.logged_in = None
        if cell.in_memory or cell.is_backed:
            cell.variable = self.copy_variable(cell.origin) if cell.parent is None else self.part_variable(cell)
        elif cell.is_split:
            for part in cell.parts.values():
                self.allocate(part)

    def copy_variable(self, old: Node) -> Node:
        variable = self.function.add_variable(old.type)
        variable.op, variable.name, variable.decorations = old.op, old.name, old.decorations
        if old.op == op.UntypedVariableKHR:
            variable.args = list(old.args)
        return variable

    def part_variable(self, cell: Cell) -> Node:
        variable = self.function.add_variable(self.module.pointer(StorageClass.Function, cell.type))
        if innermost_element(cell.type).storage == StorageClass.PhysicalStorageBuffer:
            variable.decorate(Kind.AliasedPointer)
        elif cell.origin.decoration(Kind.RelaxedPrecision) is not None:
            variable.decorate(Kind.RelaxedPrecision)
        return variable

    def value_of(self, cell: Cell) -> Node:
        return cell.value or self.module.undefined(cell.type)

    def read(self, cell: Cell) -> Node:
        value = cell.value
        if value is not None:
            return value
        if cell.variable is not None:
            stored = self.stored.get(cell)
            if stored is not None and stored[1] is self.builder.region:
                return stored[0]
            return self.load(cell.variable, (), ())
        if cell.is_view and cell.parent is not None:
            return self.builder.extract(self.read(cell.parent), cell.index)
        if cell.is_split:
            parts = [self.read(cell.parts[index]) for index in range(cell.type.count)]
            return self.builder.derive(op.CompositeConstruct, cell.type, parts)
        return self.module.undefined(cell.type)

    def write(self, cell: Cell, value: Node) -> None:
        builder = self.builder
        if cell.variable is not None:
            self.store(cell.variable, value, ())
            if cell.is_backed and builder.abilities & options.FORWARD_LOCAL:
                self.stored[cell] = (value, builder.region)
        elif cell.is_view and cell.parent is not None:
            whole = self.read(cell.parent)
            self.write(cell.parent, builder.make(op.CompositeInsert, whole.type, [value, whole], (cell.index,), ()))
        elif cell.is_split:
            for index in range(cell.type.count):
                self.write(cell.parts[index], builder.extract(value, index))
        else:
            self.trail.store(cell, value, builder.region)

    def assign(self, cell: Cell, value: Node) -> None:
        """A store by the program, which a debugger is told of."""
        self.write(cell, value)
        declaration = cell.root().declaration
        if declaration is not None and cell.root().variable is None:
            indices: list[Node] = []
            while cell.parent is not None:
                indices.insert(0, self.module.uint(cell.index))
                cell = cell.parent
            args = [declaration.args[0], declaration.args[1], value, declaration.args[3]]
            self.builder.emit(op.DebugValue, declaration.type, args + indices, (debug.VALUE,))

    def leaves(self, cell: Cell, found: dict[Cell, None]) -> None:
        """Add the cells that hold the value of this one, if that value is still wanted."""
        while cell.is_view and cell.parent is not None:
            cell = cell.parent
        if cell.variable is None:
            if cell.is_split:
                for part in cell.parts.values():
                    self.leaves(part, found)
            elif cell.home is not None and cell.home.is_open:
                found[cell] = None

    def chain(self, old: Node, args: list[Node]) -> Node:
        """An access chain whose base is in memory."""
        builder, opcode, base = self.builder, old.op, args[0]
        if builder.abilities & options.COMBINE_CHAINS and is_chain(base) and not base.decorations:
            args = base.args + args[1:]
            opcode = opcode if base.op == opcode else op.AccessChain
        if len(args) == 1 and args[0].type is old.type and not old.decorations:
            return args[0]
        if builder.abilities & options.ALGEBRA and builder.abilities & options.NUMBER:
            # One spelling for each index, so that equal chains are seen to be.
            for place in range(1, len(args)):
                index = args[place]
                if index.type.width != 32:
                    continue
                if index.bits < 0:
                    args[place] = index if self.has_wide_indices else without_sign_change(index)
                elif index.type.signed and index.bits < 1 << 31:
                    args[place] = self.module.uint(index.bits)
        return builder.number(opcode, old.type, args, (), old.decorations)

    def is_forwarded(self, memory: int) -> bool:
        return self.builder.abilities & (options.FORWARD_LOCAL if memory == LOCAL else options.FORWARD_SHARED) != 0

    def load(self, pointer: Node, literals: tuple[int, ...], decorations: tuple[Decoration, ...]) -> Node:
        builder, type = self.builder, pointer.type.element
        memory = self.aliases.memory_of(pointer)
        if memory == CONSTANT:
            return builder.number(op.Load, type, [pointer], literals, decorations)
        state = self.memories[memory].value if memory != UNSTABLE and self.is_forwarded(memory) else None
        passed, loads = 0, self.loads.get(pointer)
        while state is not None:
            known = None if loads is None else loads.get(state)
            if known is not None and is_visible(known) and known.decorations == decorations:
                return known
            if state.op != op.Store or passed == _MAX_STORES_PASSED:
                break
            if state.args[0] is pointer and is_visible(state.args[1]) and state.args[1].type is type:
                return state.args[1]
            earlier = state.note
            if not isinstance(earlier, Node) or not are_disjoint(state.args[0], pointer):
                break
            state = earlier
            passed += 1
        node = builder.emit(op.Load, type, [pointer], literals)
        node.decorations = decorations
        if self.unseen:
            self.unseen = [store for store in self.unseen if self.is_apart(store.args[0], pointer, memory)]
        if state is not None:
            node.note = state
            if loads is None:
                loads = self.loads[pointer] = {}
            loads[state] = node
        return node

    def store(self, pointer: Node, value: Node, literals: tuple[int, ...]) -> None:
        builder = self.builder
        memory = self.aliases.memory_of(pointer)
        if memory < MEMORY_COUNT and self.is_forwarded(memory):
            state = self.memories[memory].value
            if value.op == op.Undef or (value.op == op.Load and value.args[0] is pointer and value.note is state):
                return
            for hidden in self.unseen:
                if hidden.args[0] is pointer and hidden.region is builder.region:
                    builder.remove(hidden)
        node = builder.emit(op.Store, self.module.void, [pointer, value], literals)
        if memory < MEMORY_COUNT and not self.aliases.has_generic and is_plain_access(node):
            cell = self.memories[memory]
            node.note = cell.value
            self.trail.write(cell, node, builder.region)
            self.unseen.append(node)
            if len(self.unseen) > _MAX_UNSEEN_STORES:
                del self.unseen[0]
        else:
            self.clobber(self.aliases.written_by(node))

    def is_apart(self, stored: Node, loaded: Node, memory: int) -> bool:
        if memory == UNSTABLE or self.aliases.has_generic:
            return False
        return self.aliases.memory_of(stored) != memory or are_disjoint(stored, loaded)

    def clobber(self, memories: int) -> None:
        self.unseen.clear()
        for index in range(MEMORY_COUNT):
            if memories >> index & 1:
                self.trail.write(self.memories[index], self.unknown_state(), self.builder.region)
