"""One walk over a function before it is swept: what becomes of its locals, and what each loop writes.

It leaves a `Cell` in the `note` of each pointer into a local, `LoopFacts` in that of each loop, and the callee's
`Summary` in that of each call to inline. A node's `mark` counts its uses, and a label's the exits that reach it from
deeper than the regions beside it.
"""

from __future__ import annotations

from spirula.hints import Final, final
from spirula.ir import generated_opcodes as op
from spirula.ir.effects import EFFECTS, WRITES
from spirula.ir.generated_enums import Decoration as Kind
from spirula.ir.generated_enums import StorageClass
from spirula.ir.nodes import MAX_NESTING, Construct, Exit, Function, Node, Region, Type
from spirula.opt import options
from spirula.opt.aliases import ALL_MEMORIES, LOCAL, Aliases, is_plain_access
from spirula.opt.cells import Cell

# Inlining and unrolling stop before a function has more nodes than this.
MAX_FUNCTION_SIZE: Final = 500_000
_MAX_LITERAL: Final = 0xFFFFFFFF


@final
class LoopFacts:
    def __init__(self) -> None:
        self.cells: dict[Cell, None] = {}
        self.memories = 0
        self.size = 0
        self.inner: list[Construct] = []
        # The exits to the loop's end and beyond, and to its continuing part.
        self.way_out_count = 0
        self.continues: list[Exit] = []
        self.repeats: list[Exit] = []


@final
class Summary:
    """What callers need to know. Size and depth include the callees that will be inlined."""

    def __init__(self) -> None:
        self.size = 0
        self.depth = 0
        self.memories = 0
        self.is_inlined = False
        self.roots: list[Cell] = []
        self.regions: list[Region] = []

    def release(self) -> None:
        """Keep only what calls that stay need."""
        for root in self.roots:
            root.release()
        self.roots, self.regions, self.is_inlined = [], [], False

    def fits_in(self, caller: Summary, depth: int) -> bool:
        is_within_limits = caller.size + self.size <= MAX_FUNCTION_SIZE and depth + self.depth < MAX_NESTING // 2
        return self.is_inlined and is_within_limits


@final
class Survey:
    def __init__(self, aliases: Aliases, summaries: dict[Node, Summary], abilities: int, split_limit: int) -> None:
        self.aliases = aliases
        self.summaries = summaries
        self.abilities = abilities
        self.split_limit = split_limit
        self.summary = Summary()
        self.body = Region(None)
        self.region = self.body
        self.loops: list[LoopFacts] = []
        self.loop_depths: list[int] = []

    def run(self, function: Function) -> Summary:
        self.body = self.region = function.body
        wanted = options.MEMORY | options.PROMOTE_STORED_ONCE | options.WHOLE_ACCESS
        for pointer in function.variables + function.body.parameters:
            pointer.note, pointer.mark = None, 0
            type = pointer.type
            if self.abilities & wanted and type.op == op.TypePointer and type.storage == StorageClass.Function:
                cell = pointer.note = Cell(type.element, pointer, None, 0)
                cell.in_memory = pointer.decoration(Kind.Volatile) is not None
                self.summary.roots.append(cell)
                if pointer.args:
                    self.access(cell, True)
        self.walk(function.body, 0)
        for root in self.summary.roots:
            if root.origin.op == op.Variable:
                self.settle(root)
        return self.summary

    def walk(self, region: Region, depth: int) -> None:
        summary = self.summary
        summary.depth = max(summary.depth, depth)
        summary.size += len(region.nodes)
        summary.regions.append(region)
        region.is_open, region.depth = True, depth
        self.region = region
        for node in region.nodes:
            opcode = node.op
            node.note, node.mark = None, 0
            for arg in node.args:
                if arg.region is not None:
                    arg.mark += 1
            if opcode == op.Load:
                cell = node.args[0].note
                if isinstance(cell, Cell) and is_plain_access(node):
                    self.access(cell, False)
                elif node.literals:
                    self.other(node)
            elif opcode == op.Store:
                cell = node.args[0].note
                if isinstance(cell, Cell) and is_plain_access(node):
                    self.access(cell, True)
                    self.pin_all(node.args, 1)
                else:
                    self.other(node)
            elif opcode == op.AccessChain or opcode == op.InBoundsAccessChain:
                cell = node.args[0].note
                if isinstance(cell, Cell):
                    self.chain(node, cell)
            elif isinstance(node, Construct):
                self.construct(node, depth)
                self.region = region
            elif opcode == op.FunctionCall:
                self.call(node, depth)
            else:
                self.other(node)
        self.exit(region.exit, region)
        region.is_open = False

    def construct(self, construct: Construct, depth: int) -> None:
        self.pin_all(construct.args, 0)
        for label in [construct.end, *construct.regions]:
            label.mark = 0
            for parameter in label.parameters:
                parameter.note, parameter.mark = None, 0
        facts = None
        if construct.op == op.Loop:
            facts = construct.note = LoopFacts()
            facts.size = -self.summary.size
            self.loops.append(facts)
            self.loop_depths.append(depth)
        for region in construct.regions:
            self.walk(region, depth + 1)
        if facts is not None:
            facts.size += self.summary.size
            self.loops.pop()
            self.loop_depths.pop()
            if self.loops:
                outer = self.loops[-1]
                outer.inner.append(construct)
                outer.cells.update(facts.cells)
                outer.memories |= facts.memories

    def exit(self, exit: Exit, region: Region) -> None:
        self.pin_all(exit.args, 0)
        for arg in exit.args:
            arg.mark += arg.region is not None
        target = exit.target
        owner = None if target is None else target.owner
        reached_depth = -1
        if target is not None and owner is not None and owner.region is not None:
            if owner is not region.owner:
                target.mark += 1
            reached_depth = owner.region.depth + (target is not owner.end)
            facts = owner.note
            if isinstance(facts, LoopFacts) and target is not owner.end:
                (facts.repeats if target is owner.regions[0] else facts.continues).append(exit)
        if exit.op != op.Unreachable:
            for index in range(len(self.loops)):
                if self.loop_depths[index] >= reached_depth:
                    self.loops[index].way_out_count += 1

    def other(self, node: Node) -> None:
        opcode = node.op
        if opcode == op.DebugDeclare:
            cell = node.args[2].note
            if isinstance(cell, Cell):
                cell.declaration = node
        elif opcode == op.CopyMemory and not node.literals and node.args[0].type.element is node.args[1].type.element:
            source, target = node.args[1].note, node.args[0].note
            if isinstance(source, Cell):
                self.access(source, False)
            if isinstance(target, Cell):
                self.access(target, True)
            self.clobber(ALL_MEMORIES)
        elif opcode == op.ImageTexelPointer:
            # It reaches no other part of the variable.
            cell = node.args[0].note
            if isinstance(cell, Cell):
                _keep_in_memory(cell)
        elif opcode != op.LifetimeStart and opcode != op.LifetimeStop and opcode != op.DebugValue:
            self.pin_all(node.args, 0)
            if EFFECTS[opcode] & WRITES or opcode == op.Load:
                self.clobber(self.aliases.written_by(node))

    def clobber(self, memories: int) -> None:
        self.summary.memories |= memories
        if self.loops:
            self.loops[-1].memories |= memories

    def pin_all(self, args: list[Node], first: int) -> None:
        """A pointer that goes anywhere else may reach all of its variable."""
        for index in range(first, len(args)):
            cell = args[index].note
            if isinstance(cell, Cell):
                cell.root().in_memory = True

    def chain(self, node: Node, cell: Cell) -> None:
        place = 1
        while place < len(node.args) and self.can_enter(cell, node.args[place].bits):
            cell = cell.part(node.args[place].bits)
            place += 1
        if place < len(node.args):
            _keep_in_memory(cell)
        else:
            node.note = cell

    def can_enter(self, cell: Cell, index: int) -> bool:
        if not 0 <= index < min(cell.type.count, _MAX_LITERAL):
            return False
        if self.abilities & (options.WHOLE_ACCESS | options.PROMOTE_STORED_ONCE):
            return True
        if cell.is_aggregate():
            cell.is_split = bool(self.abilities & options.SPLIT) and cell.type.count <= self.split_limit
            return cell.is_split
        return bool(self.abilities & options.SPLIT and self.abilities & options.PROMOTE)

    def access(self, cell: Cell, is_store: bool) -> None:
        is_defining = is_store
        while cell.is_view and cell.parent is not None:
            cell, is_defining = cell.parent, False
        if is_store:
            cell.store_count += 1
            self.clobber(1 << LOCAL)
            if self.loops:
                self.loops[-1].cells[cell] = None
        self.touch(cell, is_defining)

    def touch(self, cell: Cell, is_defining: bool) -> None:
        cell.is_used_whole = True
        home = cell.home
        if home is None:
            cell.home = self.region if is_defining else self.body
        elif not home.is_open:
            cell.home = self.body
        if cell.is_split:
            for part in cell.parts.values():
                self.touch(part, is_defining)

    def call(self, node: Node, depth: int) -> None:
        callee = node.args[0]
        summary = self.summaries.get(callee)
        self.clobber(ALL_MEMORIES if summary is None else summary.memories)
        own = self.summary
        if summary is None or not isinstance(callee, Function) or not summary.fits_in(own, depth):
            self.pin_all(node.args, 1)
            return
        node.note = summary
        own.size += summary.size
        own.depth = max(own.depth, depth + summary.depth + 1)
        for index, parameter in enumerate(callee.body.parameters):
            actual, formal = node.args[index + 1].note, parameter.note
            if node.args[index + 1].type is not parameter.type:
                # Before HLSL is legalized, a parameter may lie about the memory that it points into.
                self.clobber(ALL_MEMORIES)
            if isinstance(actual, Cell):
                if isinstance(formal, Cell) and formal.type is actual.type and not formal.in_memory:
                    self.graft(formal, actual)
                else:
                    actual.root().in_memory = True

    def graft(self, formal: Cell, actual: Cell) -> None:
        """Treat the caller's cell as the callee treats its parameter."""
        actual.in_memory |= formal.in_memory
        for index, part in formal.parts.items():
            if self.can_enter(actual, index):
                self.graft(part, actual.part(index))
        if formal.is_used_whole and not formal.is_view:
            self.access(actual, False)
        if formal.store_count:
            self.access(actual, True)

    def settle(self, cell: Cell) -> None:
        """Decide what is left open until every use has been seen."""
        if cell.in_memory:
            return
        if self.abilities & (options.SPLIT | options.PROMOTE) == options.SPLIT and cell.is_aggregate():
            # One that is only ever used whole is better left a value, unless splitting is all that was asked for.
            cell.is_split |= cell.type.count > 0 and _leaf_count(cell.type, self.split_limit) <= self.split_limit
        if cell.is_split:
            if cell.is_used_whole:
                for index in range(cell.type.count):
                    cell.part(index)
            for part in cell.parts.values():
                self.settle(part)
        elif self.abilities & options.WHOLE_ACCESS or self.abilities & options.MEMORY == options.FORWARD_LOCAL:
            cell.is_backed = True
        elif not self.abilities & options.PROMOTE:
            cell.in_memory = not (self.abilities & options.PROMOTE_STORED_ONCE and cell.store_count == 1)


def _keep_in_memory(cell: Cell) -> None:
    while cell.is_view and cell.parent is not None:
        cell = cell.parent
    cell.in_memory = True


def _leaf_count(type: Type, most: int) -> int:
    """How many variables splitting all the way would make, counted no further than just past `most`."""
    if type.op == op.TypeArray and type.count:
        return type.count * _leaf_count(type.element, most // type.count)
    if type.op != op.TypeStruct:
        return 1
    count = 0
    for member in type.args:
        count += _leaf_count(member.type, most - count) if count <= most else 0
    return max(count, 1)
