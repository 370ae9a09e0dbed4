"""A control-flow graph: what a front end hands to the structurizer."""

from __future__ import annotations

from spirula.hints import final
from spirula.ir import generated_opcodes as op
from spirula.ir.nodes import Label, Node


@final
class Edge:
    """A jump, with a value for each parameter of its target."""

    def __init__(self, target: Block, values: list[Node]) -> None:
        self.target = target
        self.values = values

    def is_like(self, other: Edge) -> bool:
        return self.target is other.target and self.values == other.values


@final
class Block:
    """A basic block. Its phis are `Parameter` nodes, and its nodes may use any value that dominates them.

    `terminator` is one of:
    - `Branch`, with one edge;
    - `BranchConditional`, with the condition as its argument, and the true and the false edge;
    - `Switch`, with the selector as its argument, the default edge, then an edge for each of `cases`;
    - an `Exit` that leaves the function.
    """

    def __init__(self, terminator: Node) -> None:
        self.parameters: list[Node] = []
        self.nodes: list[Node] = []
        self.terminator = terminator
        self.edges: list[Edge] = []
        self.cases: list[int] = []
        # The structure that the source declared, if it did. The structurizer works it out otherwise.
        self.selection_merge: Block | None = None
        self.selection_control = 0
        self.loop_merge: Block | None = None
        self.loop_continue: Block | None = None
        self.loop_control: tuple[int, ...] = (0,)
        # The rest is the structurizer's.
        self.is_loop = False
        self.joins_around_loop: list[Block] = []
        self.joins: list[Block] = []
        self.label: Label | None = None
        self.is_placed = False
        self.index = -1
        self.weight = 0

    def add_parameter(self, parameter: Node) -> Node:
        assert parameter.op == op.Parameter
        self.parameters.append(parameter)
        return parameter
