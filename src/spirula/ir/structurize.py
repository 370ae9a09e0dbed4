"""Turns a control-flow graph into regions.

One walk places each block once. It follows the structure that the source declared where there is one that holds,
and otherwise the one that `loops.py` works out. Block parameters become aliases (`copy`) of the values that reach
them; `visibility.py` then resolves those, and passes on the values that are used outside their regions.
"""

from __future__ import annotations

from spirula.errors import Error
from spirula.hints import final
from spirula.ir import generated_opcodes as op
from spirula.ir.flow import Block, Edge
from spirula.ir.loops import infer_structure
from spirula.ir.module import Module
from spirula.ir.nodes import MAX_NESTING, Construct, Exit, Function, Label, Node, Region
from spirula.ir.visibility import close_regions


class Unstructured(Exception):
    """The declared structure does not describe the graph."""


def structurize(module: Module, function: Function, blocks: list[Block], is_declared: bool = False) -> None:
    """Make `blocks`, of which the first is the entry, the body of `function`. This uses the blocks up."""
    if not is_declared or not _follows_declared(module, function, blocks):
        infer_structure(module, blocks)
        _place_all(module, function, blocks)
    # The graph has cycles, and would keep its nodes from being freed.
    for block in blocks:
        block.nodes, block.edges, block.parameters = [], [], []
        block.loop_continue = None


def _follows_declared(module: Module, function: Function, blocks: list[Block]) -> bool:
    for block in blocks:
        block.is_loop = block.loop_merge is not None
    try:
        _place_all(module, function, blocks)
    except Unstructured:
        return False
    return True


def _place_all(module: Module, function: Function, blocks: list[Block]) -> None:
    nowhere = Region(None)
    for block in blocks:
        block.label = None
        block.is_placed = False
        for node in block.nodes:
            node.region = nowhere
            node.mark = 0
        for node in block.parameters:
            node.region = nowhere
            node.mark = 0
            node.copy = None
    function.body.nodes = []
    Placer(module).fill(function.body, Edge(blocks[0], []), 0)
    close_regions(function)


@final
class Placer:
    """While a construct is being filled, the blocks that it may exit to carry their `label`."""

    def __init__(self, module: Module) -> None:
        self.module = module

    def fill(self, region: Region, first: Edge | None, depth: int) -> None:
        """Follow the edge, and all that comes after it, until the region ends."""
        if depth > MAX_NESTING:
            raise Error(f"control flow is nested more than {MAX_NESTING} deep")
        edge = first
        while edge is not None:
            block = edge.target
            if block.label is not None:
                self.leave(region, block.label, edge.values)
                return
            if block.is_placed:
                raise Unstructured()
            block.is_placed = True
            if block.is_loop:
                edge = self.scoped(region, block, edge, len(block.joins_around_loop), depth)
            else:
                edge = self.contents(region, block, edge.values, depth)

    def leave(self, region: Region, label: Label, values: list[Node]) -> None:
        exit = self.module.jump(label, list(values))
        label.exits.append(exit)
        region.end_with(exit)

    def contents(self, region: Region, block: Block, values: list[Node], depth: int) -> Edge | None:
        """Place the block itself. Gives the edge to go on with, or None if that ended the region."""
        for index, parameter in enumerate(block.parameters):
            parameter.copy = values[index]
        for node in block.nodes:
            node.region = region
        region.nodes.extend(block.nodes)
        return self.scoped(region, block, None, len(block.joins), depth)

    def scoped(self, region: Region, block: Block, entry: Edge | None, count: int, depth: int) -> Edge | None:
        """Place the block's loop (given its `entry`) or its terminator, in a scope for each of `count` joins."""
        if count == 0:
            return self.branch(region, block, depth) if entry is None else self.loop(region, entry, depth)
        if depth + count > MAX_NESTING:
            raise Error(f"control flow is nested more than {MAX_NESTING} deep")
        join = (block.joins if entry is None else block.joins_around_loop)[count - 1]
        scope = self.begin(region, op.Scope, [], block)
        outer = self.bind(join, scope.end, region)
        inside = scope.add_region()
        self.fill(inside, self.scoped(inside, block, entry, count - 1, depth + 1), depth + 1)
        return self.finish(region, scope, join, outer)

    def begin(self, region: Region, opcode: int, args: list[Node], block: Block) -> Construct:
        construct = Construct(opcode, self.module.void, list(args))
        construct.location = block.terminator.location
        region.append(construct)
        return construct

    def bind(self, block: Block | None, label: Label, visible_in: Region) -> Label | None:
        """Make jumps to the block exit to the label. Gives the label that it had."""
        if block is None:
            return None
        for phi in block.parameters:
            parameter = Node(op.Parameter, phi.type, [])
            parameter.region = visible_in
            parameter.name = phi.name
            parameter.decorations = phi.decorations
            label.parameters.append(parameter)
        outer = block.label
        block.label = label
        return outer

    def finish(self, region: Region, construct: Construct, join: Block | None, outer: Label | None) -> Edge | None:
        if join is not None:
            join.label = outer
            if construct.end.exits:
                return Edge(join, construct.end.parameters)
        construct.end.parameters = []
        region.end_with(self.module.unreachable())
        return None

    def loop(self, region: Region, entry: Edge, depth: int) -> Edge | None:
        header = entry.target
        latch = header.loop_continue or header
        loop = self.begin(region, op.Loop, entry.values, header)
        loop.literals = header.loop_control
        body, continuing = loop.add_region(), loop.add_region()
        self.bind(header, body, body)
        header.label = None
        after = self.bind(header.loop_merge, loop.end, region)
        outer = self.bind(latch, continuing, continuing)
        self.fill(body, self.contents(body, header, body.parameters, depth + 1), depth + 1)
        latch.label = outer
        header.label = body
        if continuing.exits:
            self.fill(continuing, Edge(latch, continuing.parameters), depth + 1)
        else:
            continuing.parameters = []
            continuing.end_with(self.module.unreachable())
        header.label = None
        return self.finish(region, loop, header.loop_merge, after)

    def branch(self, region: Region, block: Block, depth: int) -> Edge | None:
        terminator, edges = block.terminator, block.edges
        if isinstance(terminator, Exit):
            region.end_with(terminator)
            return None
        join = block.selection_merge
        if terminator.op == op.Branch or (join is None and all(edge.is_like(edges[0]) for edge in edges)):
            return edges[0]
        construct = self.begin(region, op.Switch if terminator.op == op.Switch else op.If, terminator.args, block)
        construct.literals = (block.selection_control, *terminator.literals)
        outer = self.bind(join, construct.end, region)
        if construct.op == op.Switch:
            self.cases(construct, block, depth + 1)
            return self.finish(region, construct, join, outer)
        # With nowhere to meet, the longer side goes on after the construct: a ladder of tests stays flat.
        onward: Edge | None = None
        for edge in edges:
            is_longer = onward is None or edge.target.weight >= onward.target.weight
            if join is None and edge.target.label is None and is_longer:
                onward = edge
        for edge in edges:
            if edge is onward:
                self.leave(construct.add_region(), construct.end, [])
            else:
                self.fill(construct.add_region(), edge, depth + 1)
        return onward or self.finish(region, construct, join, outer)

    def cases(self, switch: Construct, block: Block, depth: int) -> None:
        by_edge: dict[tuple[Block, tuple[Node, ...]], Region] = {}
        entries: dict[Region, Edge] = {}
        for index, edge in enumerate(block.edges):
            key = (edge.target, tuple(edge.values))
            if key not in by_edge:
                by_edge[key] = Region(switch)
                entries[by_edge[key]] = edge
            if index == 0:
                by_edge[key].is_default = True
            else:
                by_edge[key].cases.append(block.cases[index - 1])
        own = {region for region, edge in entries.items() if edge.target.label is None}
        for region, edge in entries.items():
            if region in own and self.bind(edge.target, region, region) is not None:
                raise Unstructured()
        for region, edge in entries.items():
            if region in own:
                edge.target.label = None
                self.fill(region, Edge(edge.target, region.parameters), depth)
                edge.target.label = region
            else:
                self.fill(region, edge, depth)
        switch.regions = _in_fall_through_order(switch, list(entries))
        for region in switch.regions:
            edge = entries[region]
            if region in own:
                edge.target.label = None
            if region.exits:
                switch.args.extend(edge.values)
            else:
                for index, parameter in enumerate(region.parameters):
                    parameter.copy = edge.values[index]
                region.parameters = []


def _in_fall_through_order(switch: Construct, regions: list[Region]) -> list[Region]:
    following: dict[Region, Region] = {}
    for region in regions:
        sources = {_case_around(switch, exit) for exit in region.exits}
        if len(sources) > 1 or any(source in following for source in sources):
            raise Unstructured()
        for source in sources:
            following[source] = region
    ordered: list[Region] = []
    for region in regions:
        if not region.exits:
            ordered.append(region)
            while ordered[-1] in following:
                ordered.append(following[ordered[-1]])
    if len(ordered) != len(regions):
        raise Unstructured()
    return ordered


def _case_around(switch: Construct, exit: Exit) -> Region:
    region = exit.region
    while region is not None and region.owner is not switch:
        region = region.parent()
    assert region is not None
    return region
