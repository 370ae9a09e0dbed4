"""Works out the structure of a graph that declares none: its loops, and where each join belongs.

A loop is a strongly connected component. One with several entries is irreducible, and gets a single header that
dispatches on a new parameter, so no code is copied. A block that several edges reach, or that follows a loop, is a
join: it comes after a construct that wraps the end of its dominator, or that loop.
"""

from __future__ import annotations

from spirula.errors import Error
from spirula.ir import generated_opcodes as op
from spirula.ir.dominators import immediate_dominators, reverse_postorder
from spirula.ir.flow import Block, Edge
from spirula.ir.module import Module
from spirula.ir.nodes import MAX_NESTING, Node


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
    _assign_joins(blocks, innermost, outer)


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
    selector = Node(op.Parameter, module.integer(), [])
    header = Block(Node(op.Switch, module.void, [selector]))
    header.add_parameter(selector)
    header.cases = list(range(1, len(entries)))
    offsets: dict[Block, tuple[int, int]] = {}
    for number, entry in enumerate(entries):
        offsets[entry] = (number, len(header.parameters))
        passed = [header.add_parameter(Node(op.Parameter, phi.type, [])) for phi in entry.parameters]
        header.edges.append(Edge(entry, passed))
    for source in sources:
        for edge in source.edges:
            if edge.target in offsets:
                number, offset = offsets[edge.target]
                values = [module.undefined(parameter.type) for parameter in header.parameters]
                values[0] = module.uint(number)
                values[offset : offset + len(edge.values)] = edge.values
                edge.target, edge.values = header, values
    return header


def _assign_joins(blocks: list[Block], innermost: dict[Block, Block], outer: dict[Block, Block | None]) -> None:
    successors = _successors(blocks)
    order = reverse_postorder(successors, 0)
    dominators = immediate_dominators(successors, 0)
    rank = {blocks[vertex]: position for position, vertex in enumerate(order)}
    arrivals = [0] * len(blocks)
    for block in rank:
        block.weight = 1
        for target, _ in {(edge.target, tuple(edge.values)) for edge in block.edges}:
            arrivals[target.index] += rank[target] > rank[block]
    for vertex in reversed(order[1:]):
        blocks[dominators[vertex]].weight += blocks[vertex].weight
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
    for block in rank:
        if block.joins_around_loop:
            block.loop_merge = block.joins_around_loop.pop(0)
        if block.joins and block.terminator.op != op.Branch:
            block.selection_merge = block.joins.pop(0)
