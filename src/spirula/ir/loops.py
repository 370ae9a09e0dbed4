"""Works out the structure of a graph that declares none: its loops, and where each join belongs.

A loop is a strongly connected component. One with several entries is irreducible, and gets a single header that
dispatches on a new parameter, so no code is copied. A block that several edges reach, or that follows a loop, is a
join: it comes after a construct that wraps the end of its dominator, or that loop. Many joins of one
dominator, as after a large switch, would nest as many constructs, so they are reached through dispatchers too.
"""

from __future__ import annotations

from spirula.errors import Error
from spirula.hints import Final
from spirula.ir import generated_opcodes as op
from spirula.ir.dominators import immediate_dominators, reverse_postorder
from spirula.ir.effects import CONVERGENT, EFFECTS, WRITES
from spirula.ir.flow import Block, Edge
from spirula.ir.module import Module
from spirula.ir.nodes import MAX_NESTING, Node, Type

_MAX_JOINS: Final = 6


def infer_structure(module: Module, blocks: list[Block]) -> None:
    """Replace whatever structure the blocks declare. May add blocks. Costs their number times the loop depth."""
    for block in blocks:
        block.selection_merge = block.loop_merge = block.loop_continue = None
        block.is_loop = False
        block.joins, block.joins_around_loop = [], []
    if any(edge.target is blocks[0] for block in blocks for edge in block.edges):
        entry = Block(Node(op.Branch, module.void, []))
        entry.edges = [Edge(blocks[0], [])]
        blocks.insert(0, entry)
    # The header of the innermost loop around each block, and of the loop around each loop.
    innermost: dict[Block, Block] = {}
    outer: dict[Block, Block | None] = {}
    pending = [(blocks[0], list(blocks), 0)]
    while pending:
        root, members, depth = pending.pop()
        if depth > MAX_NESTING:
            raise Error(f"loops are nested more than {MAX_NESTING} deep")
        for component, entries, sources in _cycles(root, members):
            header = entries[0]
            if len(entries) > 1:
                header = _dispatcher(module, entries, sources)
                blocks.append(header)
                component.append(header)
            header.is_loop = True
            outer[header] = root if depth else None
            for block in component:
                innermost[block] = header
            pending.append((header, component, depth + 1))
    if not _assign_joins(module, blocks, innermost, outer):
        infer_structure(module, blocks)


def _successors(members: list[Block]) -> list[list[int]]:
    """Numbers the members, and gives the edges among them."""
    for index, block in enumerate(members):
        block.index = index
    return [
        [
            edge.target.index
            for edge in block.edges
            if 0 <= edge.target.index < len(members) and members[edge.target.index] is edge.target
        ]
        for block in members
    ]


def _cycles(root: Block, members: list[Block]) -> list[tuple[list[Block], list[Block], list[Block]]]:
    """The components that remain without the edges back to `root`: blocks, entries, and the entries' predecessors."""
    successors = _successors(members)
    order = reverse_postorder(successors, root.index)
    predecessors: list[list[int]] = [[] for _ in members]
    for vertex in order:
        for target in successors[vertex]:
            if target != root.index:
                predecessors[target].append(vertex)
    leader = [-1] * len(members)
    found: list[tuple[list[Block], list[Block], list[Block]]] = []
    for first in order:
        if leader[first] >= 0:
            continue
        leader[first] = first
        component = [first]
        for vertex in component:
            for source in predecessors[vertex]:
                if leader[source] < 0:
                    leader[source] = first
                    component.append(source)
        if len(component) > 1 or first in predecessors[first]:
            entries = [one for one in component if any(leader[source] != first for source in predecessors[one])]
            sources = [members[source] for one in entries for source in predecessors[one]]
            found.append(([members[one] for one in component], [members[one] for one in entries], sources))
    return found


def _dispatcher(module: Module, entries: list[Block], sources: list[Block]) -> Block:
    """A block through which every edge to one of `entries` now goes."""
    slots = _Slots(module, entries)
    header = slots.switch_to(entries)
    for source in sources:
        for edge in source.edges:
            if edge.target in slots.numbers:
                slots.redirect(edge, header)
    return header


class _Slots:
    """A dispatcher's parameters: the number of the real target, and room for the values of any one target."""

    def __init__(self, module: Module, targets: list[Block]) -> None:
        self.module = module
        self.numbers = {target: number for number, target in enumerate(targets)}
        self.types = [module.integer()]
        self.places: dict[Block, list[int]] = {}
        known: dict[tuple[Type, int], int] = {}
        for target in targets:
            counts: dict[Type, int] = {}
            self.places[target] = []
            for phi in target.parameters:
                counts[phi.type] = counts.get(phi.type, 0) + 1
                self.places[target].append(known.setdefault((phi.type, counts[phi.type]), len(self.types)))
                if len(known) == len(self.types):
                    self.types.append(phi.type)

    def switch_to(self, targets: list[Block], onward: Block | None = None) -> Block:
        """Any other number goes to the dispatcher `onward`, or else to the first target."""
        parameters = [Node(op.Parameter, type, []) for type in self.types]
        block = Block(Node(op.Switch, self.module.void, parameters[:1]))
        block.parameters = parameters
        block.edges = [] if onward is None else [Edge(onward, list(parameters))]
        block.edges += [Edge(target, [parameters[place] for place in self.places[target]]) for target in targets]
        block.cases = [self.numbers[edge.target] for edge in block.edges[1:]]
        return block

    def redirect(self, edge: Edge, dispatcher: Block) -> None:
        values = [self.module.undefined(type) for type in self.types]
        values[0] = self.module.uint(self.numbers[edge.target])
        for index, place in enumerate(self.places[edge.target]):
            values[place] = edge.values[index]
        edge.target, edge.values = dispatcher, values


def _flatten_joins(module: Module, top: Block, arriving: dict[Block, list[tuple[Block, Edge]]]) -> list[Block]:
    """A dispatcher for each level of `top`'s joins, where a join lies below every other that leads to it.

    `arriving` has the forward edges to each, with the child of `top` in the dominator tree that they come from.
    """
    levels: dict[Block, int] = {}
    groups: list[list[Block]] = []
    for join in top.joins:
        levels[join] = 1 + max([levels.get(source, 0) for source, _ in arriving[join]])
        if levels[join] > len(groups):
            groups.append([])
        groups[levels[join] - 1].append(join)
    slots = _Slots(module, top.joins)
    dispatchers = [slots.switch_to(groups.pop())]
    while groups:
        dispatchers.append(slots.switch_to(groups.pop(), dispatchers[-1]))
    for join in top.joins:
        for source, edge in arriving[join]:
            if edge.target is join:
                slots.redirect(edge, dispatchers[-1 - levels.get(source, 0)])
    return dispatchers


def _is_convergent(block: Block) -> bool:
    for node in block.nodes:
        if node.op in (op.ControlBarrier, op.FunctionCall) or EFFECTS[node.op] & (CONVERGENT | WRITES) == CONVERGENT:
            return True
    return False


def _assign_joins(
    module: Module, blocks: list[Block], innermost: dict[Block, Block], outer: dict[Block, Block | None]
) -> bool:
    """False if it had to add dispatchers, so that the structure must be worked out again."""
    successors = _successors(blocks)
    order = reverse_postorder(successors, 0)
    dominators = immediate_dominators(successors, 0)
    rank = {blocks[vertex]: position for position, vertex in enumerate(order)}
    arrivals = [0] * len(blocks)
    for block in rank:
        block.weight = 1
        for target, _ in {(edge.target, tuple(edge.values)) for edge in block.edges}:
            arrivals[target.index] += rank[target] > rank[block]
    # Whether a block, or one that it dominates, needs the invocations to have met again.
    converges = [_is_convergent(block) for block in blocks]
    for vertex in reversed(order[1:]):
        blocks[dominators[vertex]].weight += blocks[vertex].weight
        converges[dominators[vertex]] |= converges[vertex]
    for vertex in order[1:]:
        block, dominator = blocks[vertex], blocks[dominators[vertex]]
        own_loop = outer[block] if block.is_loop else innermost.get(block)
        # Invocations must meet again before what follows a loop, which may hold a barrier. A dead end may stay inside.
        is_dead_end = arrivals[vertex] == 1 and not block.edges and block.terminator.op != op.Return
        left: Block | None = None
        loop = innermost.get(dominator)
        while loop is not None and loop is not own_loop and not is_dead_end:
            left, loop = loop, outer[loop]
        if left is not None:
            left.joins_around_loop.append(block)
        elif arrivals[vertex] > 1:
            dominator.joins.append(block)
    crowded = [block for block in rank if len(block.joins) > _MAX_JOINS]
    if crowded:
        arriving: dict[Block, list[tuple[Block, Edge]]] = {join: [] for top in crowded for join in top.joins}
        for block in rank:
            for edge in block.edges:
                if edge.target in arriving and rank[edge.target] > rank[block]:
                    source, root = block.index, dominators[edge.target.index]
                    while source != root and dominators[source] != root:
                        source = dominators[source]
                    arriving[edge.target].append((blocks[source], edge))
        for top in crowded:
            blocks.extend(_flatten_joins(module, top, arriving))
        return False
    for block in rank:
        if block.joins_around_loop:
            # Each join costs a flag in all the others, so side exits stay inside the loop where they can.
            main = max(reversed(block.joins_around_loop), key=lambda join: join.weight)
            block.joins_around_loop = [
                join
                for join in block.joins_around_loop
                if join is main or arrivals[join.index] > 1 or converges[join.index]
            ]
            block.loop_merge = block.joins_around_loop.pop(0)
        if block.joins and block.terminator.op != op.Branch:
            block.selection_merge = block.joins.pop(0)
    return True
