"""The order and depth of a function's blocks, for the disassembler's `--reorder-blocks` and `--nested-indent`."""

from dataclasses import dataclass, field

from spirula.ir import generated_opcodes as op
from spirula.ir.dominators import reverse_postorder
from spirula.spirv.flat import Instruction


@dataclass
class Block:
    """`instructions` are positions in the module. `successors` are labels, each with how much deeper it lies."""

    instructions: list[int] = field(default_factory=list)
    successors: list[tuple[int, int]] = field(default_factory=list)
    depth: int | None = None


def arrange(instructions: list[Instruction], reorder: bool) -> list[tuple[int, int]]:
    """The position and depth of each instruction, in the order in which to print them."""
    arranged: list[tuple[int, int]] = []
    blocks: dict[int, Block] = {}
    for position, instruction in enumerate(instructions):
        if instruction.op == op.FunctionEnd:
            arranged += _arrange_function(instructions, blocks, reorder)
            blocks = {}
        elif instruction.op == op.Label and instruction.is_known:
            block = blocks[instruction.result] = Block()
        if blocks:
            block.instructions.append(position)
            _add_successors(block, instruction)
        else:
            arranged.append((position, 0))
    return arranged + _arrange_function(instructions, blocks, reorder)


def _add_successors(block: Block, instruction: Instruction) -> None:
    """Successors are listed in the order of the source: arms, then the continuing part, then the merge."""
    if not instruction.is_known:
        return
    if instruction.op == op.SelectionMerge:
        block.successors = [(instruction.operands[0], 0)]
    elif instruction.op == op.LoopMerge:
        block.successors = [(instruction.operands[1], 1), (instruction.operands[0], 0)]
    elif instruction.op == op.Branch:
        block.successors.insert(0, (instruction.operands[0], 2 if block.successors else 0))
    elif instruction.op in (op.BranchConditional, op.Switch):
        block.successors[:0] = [(instruction.operands[index], 2) for index in instruction.ids[1:]]


def _arrange_function(
    instructions: list[Instruction], by_label: dict[int, Block], reorder: bool
) -> list[tuple[int, int]]:
    blocks = list(by_label.values())
    numbers = {label: number for number, label in enumerate(by_label)}
    edges = [[numbers[label] for label, _ in block.successors if label in numbers] for block in blocks]
    order = reverse_postorder(edges, 0) if blocks else []
    for number in order:
        block = blocks[number]
        block.depth = block.depth or 0
        for label, deeper in reversed(block.successors):
            if label in by_label and by_label[label].depth is None:
                by_label[label].depth = block.depth + deeper
    if reorder:
        blocks = [blocks[number] for number in order] + [block for block in blocks if block.depth is None]
    return [
        (position, (block.depth or 0) + (instructions[position].op != op.Label))
        for block in blocks
        for position in block.instructions
    ]
