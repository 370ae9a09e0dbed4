"""An emitter that builds a graph of blocks, for the structurizer."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from spirula.ir import generated_opcodes as op
from spirula.ir.flow import Block, Edge
from spirula.ir.module import Module
from spirula.ir.nodes import Node, Type
from spirula.qptr.terms import Emitter, Term


class BlockEmitter(Emitter):
    def __init__(self, module: Module) -> None:
        super().__init__(module)
        self.blocks: list[Block] = []
        self.block = self.add_block()
        self.jump_to(self.add_block(), [])
        self.enter(self.blocks[-1])

    def add_block(self) -> Block:
        self.blocks.append(Block(self.module.unreachable()))
        return self.blocks[-1]

    def reached_blocks(self) -> list[Block]:
        found = {self.blocks[0]}
        pending = self.blocks[:1]
        while pending:
            targets = [edge.target for edge in pending.pop().edges if edge.target not in found]
            found.update(targets)
            pending += targets
        return [block for block in self.blocks if block in found]

    def enter(self, block: Block) -> None:
        self.block, self.nodes = block, block.nodes

    @contextmanager
    def in_prologue(self) -> Iterator[None]:
        """What is made here runs before all else. It must not branch."""
        block = self.block
        self.enter(self.blocks[0])
        yield
        self.enter(block)

    def end(self, opcode: int, args: list[Node], edges: list[Edge]) -> None:
        self.block.terminator, self.block.edges = Node(opcode, self.module.void, args), edges
        self.block.terminator.location = self.location

    def jump_to(self, target: Block, values: list[Term]) -> None:
        self.end(op.Branch, [], [Edge(target, [node for value in values for node in value.nodes()])])

    def parameter(self, block: Block, type: Type) -> Node:
        return block.add_parameter(Node(op.Parameter, type, []))

    def _arrive(self, block: Block, like: list[Term]) -> list[Term]:
        self.enter(block)
        return [Term(self, self.parameter(block, value.type), value.is_signed) for value in like]

    def _fork(self, condition: Term) -> tuple[Block, Block]:
        arms = self.add_block(), self.add_block()
        self.end(op.BranchConditional, [condition.node], [Edge(arm, []) for arm in arms])
        return arms

    def when(self, condition: Term, then: Callable[[], list[Term]], otherwise: Callable[[], list[Term]]) -> list[Term]:
        join = self.add_block()
        values: list[Term] = []
        for block, arm in zip(self._fork(condition), (then, otherwise), strict=True):
            self.enter(block)
            values = arm()
            self.jump_to(join, values)
        return self._arrive(join, values)

    def repeat(
        self, first: list[Term], goes_on: Callable[[list[Term]], Term], step: Callable[[list[Term]], list[Term]]
    ) -> list[Term]:
        header = self.add_block()
        self.jump_to(header, first)
        values = self._arrive(header, first)
        body, after = self._fork(goes_on(values))
        self.enter(body)
        self.jump_to(header, step(values))
        self.enter(after)
        return values
