"""Analyses of a function or module. Each is a picture of the moment it was made: make it again after an edit."""

from __future__ import annotations

from functools import cached_property

from spirula.ir.dominators import UNREACHED, immediate_dominators, reverse_postorder
from spirula.llvm.constants import Aggregate, BlockAddress, ConstantExpression, SignedPointer, Splat, WrappedGlobal
from spirula.llvm.instructions import AddrSpaceCast, BitCast, Call
from spirula.llvm.module import Alias, Function, Module
from spirula.llvm.terminators import CallBr, Invoke
from spirula.llvm.types import Type
from spirula.llvm.values import Block, Global, GlobalReference, InlineAssembly, Instruction, Value


class DominatorTree:
    """Of dominators or post-dominators. `parent` has no entry for a block outside the tree, and None for a root."""

    def __init__(self, blocks: list[Block], successors: list[list[int]], root: int) -> None:
        parents = immediate_dominators(successors, root)
        self.parent: dict[Block, Block | None] = {}
        self.children: dict[Block, list[Block]] = {block: [] for block in blocks}
        for index, block in enumerate(blocks):
            if parents[index] != UNREACHED:
                parent = self.parent[block] = (
                    None if parents[index] == root and root in (index, len(blocks)) else blocks[parents[index]]
                )
                if parent is not None:
                    self.children[parent].append(block)
        # A block dominates those whose visits lie within its own.
        self._entered: dict[Block, int] = {}
        self._left: dict[Block, int] = {}
        stack = [block for block, parent in self.parent.items() if parent is None]
        while stack:
            if stack[-1] in self._entered:
                self._left[stack.pop()] = len(self._entered)
            else:
                self._entered[stack[-1]] = len(self._entered)
                stack += self.children[stack[-1]]

    def dominates(self, first: Block, second: Block) -> bool:
        """A block dominates itself. False if either is outside the tree."""
        return (
            first in self.parent
            and second in self.parent
            and self._entered[first] <= self._entered[second] < self._left[first]
        )


class ControlFlowGraph:
    """The edges between a function's blocks, each once, and what follows from them."""

    def __init__(self, function: Function) -> None:
        self.blocks = list(function.blocks)
        self.successors = {block: list(dict.fromkeys(block.terminator.successors)) for block in self.blocks}
        self.predecessors: dict[Block, list[Block]] = {block: [] for block in self.blocks}
        for block, targets in self.successors.items():
            for target in targets:
                self.predecessors[target].append(block)

    def _numbered(self, edges: dict[Block, list[Block]]) -> list[list[int]]:
        numbers = {block: number for number, block in enumerate(self.blocks)}
        return [[numbers[target] for target in edges[block]] for block in self.blocks]

    @cached_property
    def reverse_postorder(self) -> list[Block]:
        """The blocks that the entry reaches."""
        return (
            [self.blocks[index] for index in reverse_postorder(self._numbered(self.successors), 0)]
            if self.blocks
            else []
        )

    @cached_property
    def dominators(self) -> DominatorTree:
        return DominatorTree(self.blocks, self._numbered(self.successors) or [[]], 0)

    @cached_property
    def post_dominators(self) -> DominatorTree:
        """Each block with no successor is a root. So is the last block of each loop that never ends."""
        edges = self._numbered(self.predecessors)
        numbers = {block: number for number, block in enumerate(self.blocks)}
        exits = [block for block in self.blocks if not self.successors[block]]
        roots: list[int] = []
        reached: set[int] = set()
        for block in exits + self.reverse_postorder[::-1] + self.blocks:
            if numbers[block] not in reached:
                roots.append(numbers[block])
                pending = [numbers[block]]
                while pending:
                    if (index := pending.pop()) not in reached:
                        reached.add(index)
                        pending += edges[index]
        return DominatorTree(self.blocks, edges + [roots], len(edges))

    @cached_property
    def control_dependence(self) -> dict[Block, list[Block]]:
        """For each block, the blocks whose terminators directly decide whether it runs."""
        parent = self.post_dominators.parent
        found: dict[Block, list[Block]] = {block: [] for block in self.blocks}
        for block, targets in self.successors.items():
            for target in targets if len(targets) > 1 else ():
                runner: Block | None = target
                while runner is not None and runner is not parent[block] and block not in found[runner][-1:]:
                    found[runner].append(block)
                    runner = parent[runner]
        return found


def constant_parts(value: Value) -> list[Value]:
    """The constants that a constant is directly made of."""
    match value:
        case ConstantExpression(operation):
            return operation.operands
        case Aggregate(_, parts) | SignedPointer(parts):
            return parts
        case Splat(_, part) | WrappedGlobal(_, part) | BlockAddress(part):
            return [part]
    return []


def uses(scope: Function | Module) -> dict[Value, list[Instruction]]:
    """The instructions that use each value, once for each use. A use inside a constant counts."""
    found: dict[Value, list[Instruction]] = {}
    for function in scope.functions if isinstance(scope, Module) else [scope]:
        for instruction in function.instructions():
            operands = instruction.operands
            for operand in operands:
                found.setdefault(operand, []).append(instruction)
                operands += constant_parts(operand)
    return found


def named_callee(callee: Value) -> Function | None:
    """The function that a callee names, through casts and aliases."""
    seen: set[Global] = set()
    while True:
        match callee:
            case ConstantExpression(BitCast(inner) | AddrSpaceCast(inner)) | WrappedGlobal(_, inner):
                callee = inner
            case GlobalReference(Alias() as alias) if alias not in seen:
                seen.add(alias)
                callee = alias.aliasee
            case GlobalReference(Function() as function):
                return function
            case _:
                return None


class CallGraph:
    """Who may call whom. An indirect call may reach any function of its type; inline assembly reaches none.

    With several modules, a declaration stands for the definition of the same name in another.
    """

    def __init__(self, *modules: Module) -> None:
        every = [function for module in modules for function in module.functions]
        linked = {
            function.name: function
            for function in every
            if function.blocks and function.linkage not in ("private", "internal")
        }
        meant = {
            function: function if function.blocks else linked.setdefault(function.name, function) for function in every
        }
        self.functions = list(dict.fromkeys(meant.values()))
        self.functions_by_type: dict[Type, list[Function]] = {}
        for function in self.functions:
            self.functions_by_type.setdefault(function.value_type, []).append(function)
        self.callees: dict[Function, list[Function]] = {}
        self.callers: dict[Function, list[Function]] = {function: [] for function in self.functions}
        for function in self.functions:
            callees: list[Function] = []
            indirect: dict[Type, None] = {}
            for call in function.instructions():
                if isinstance(call, (Call, Invoke, CallBr)) and not isinstance(call.callee, InlineAssembly):
                    if named := named_callee(call.callee):
                        callees.append(meant[named])
                    else:
                        indirect[call.details.function_type] = None
            callees += [callee for type in indirect for callee in self.functions_by_type.get(type, [])]
            self.callees[function] = list(dict.fromkeys(callees))
            for callee in self.callees[function]:
                self.callers[callee].append(function)
