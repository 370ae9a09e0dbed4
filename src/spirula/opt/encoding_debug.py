"""Passes on debug and other non-semantic information, on the flat instruction list."""

from __future__ import annotations

from spirula.hints import Final
from spirula.ir import debug
from spirula.ir import generated_opcodes as op
from spirula.ir.check import TERMINATORS
from spirula.ir.generated_enums import Decoration
from spirula.ir.strings import words_of
from spirula.opt.encoding import DECORATING, remove_ids
from spirula.spirv.flat import FlatModule, Instruction

_DEBUG: Final = (
    op.SourceContinued,
    op.Source,
    op.SourceExtension,
    op.Name,
    op.MemberName,
    op.Line,
    op.NoLine,
    op.ModuleProcessed,
)
_REFLECTION: Final = (Decoration.CounterBuffer, Decoration.UserSemantic, Decoration.UserTypeGOOGLE)
_FORWARD_REFERENCES: Final = "SPV_KHR_relaxed_extended_instruction"
_ENDS_BLOCK: Final = frozenset(
    [op.Branch, op.BranchConditional, op.Switch, op.Return, op.ReturnValue, op.FunctionEnd, *TERMINATORS]
)


def strip_debug(module: FlatModule) -> None:
    """Remove names, source text, lines and debug instructions. A string stays if something else uses it."""
    _remove_sets(module, debug.SETS)
    module.instructions = [instruction for instruction in module.instructions if instruction.op not in _DEBUG]
    unused = {string.result for string in module.having(op.String)}
    if unused:
        for instruction in module.instructions:
            for index in instruction.ids:
                unused.discard(instruction.operands[index])
        remove_ids(module, unused)


def strip_nonsemantic(module: FlatModule) -> None:
    """Remove every non-semantic instruction, HLSL's reflection decorations, and the extensions for both."""
    _remove_sets(module, ("NonSemantic.",))
    module.instructions = [instruction for instruction in module.instructions if not _is_reflection(instruction)]
    unneeded = ["SPV_KHR_non_semantic_info", "SPV_GOOGLE_user_type", _FORWARD_REFERENCES]
    # Either extension also allows the instructions that decorate with a string.
    if not module.having(op.DecorateString) and not module.having(op.MemberDecorateString):
        unneeded += ["SPV_GOOGLE_decorate_string", "SPV_GOOGLE_hlsl_functionality1"]
    remove_extensions(module, unneeded)


def _is_reflection(instruction: Instruction) -> bool:
    opcode = instruction.op
    if opcode not in DECORATING:
        return False
    is_member = opcode in (op.MemberDecorate, op.MemberDecorateString, op.MemberDecorateIdEXT)
    return instruction.operands[2 if is_member else 1] in _REFLECTION


def _imports(module: FlatModule, prefixes: tuple[str, ...]) -> set[int]:
    return {imported.result for imported in module.having(op.ExtInstImport) if imported.text().startswith(prefixes)}


def _remove_sets(module: FlatModule, prefixes: tuple[str, ...]) -> None:
    """Remove these sets and their instructions, and the non-semantic instructions that refer to those."""
    gone = _imports(module, prefixes)
    if not gone:
        return
    removable = gone | _imports(module, ("NonSemantic.",))
    users: dict[int, list[int]] = {}
    for instruction in module.instructions:
        if instruction.is_extended() and instruction.operands[0] in removable:
            for index in instruction.ids:
                users.setdefault(instruction.operands[index], []).append(instruction.result)
    pending = list(gone)
    while pending:
        found = users.pop(pending.pop(), [])
        gone.update(found)
        pending += found
    remove_ids(module, gone)


def remove_extensions(module: FlatModule, names: list[str]) -> None:
    module.instructions = [
        instruction
        for instruction in module.instructions
        if instruction.op != op.Extension or instruction.text() not in names
    ]


def fix_extended_opcodes(module: FlatModule) -> None:
    """A non-semantic instruction is an OpExtInstWithForwardRefsKHR exactly if it refers forward."""
    sets = _imports(module, ("NonSemantic.",))
    defined = bytearray(module.bound)
    for instruction in module.instructions:
        if instruction.is_extended() and instruction.operands[0] in sets:
            is_backward = all([defined[instruction.operands[index]] for index in instruction.ids])
            instruction.op = op.ExtInst if is_backward else op.ExtInstWithForwardRefsKHR
        defined[instruction.result] = 1
    if not module.having(op.ExtInstWithForwardRefsKHR):
        remove_extensions(module, [_FORWARD_REFERENCES])
    elif _FORWARD_REFERENCES not in [extension.text() for extension in module.having(op.Extension)]:
        extension = Instruction(op.Extension, 0, 0, list(words_of(_FORWARD_REFERENCES)), [])
        module.instructions.insert(len(module.having(op.Capability)), extension)


def propagate_line_info(module: FlatModule) -> None:
    """Give each instruction that an OpLine covers an OpLine of its own, so that it can be moved alone."""
    result: list[Instruction] = []
    line: Instruction | None = None
    for instruction in module.instructions:
        opcode = instruction.op
        if opcode == op.Line or opcode == op.NoLine:
            line = instruction if opcode == op.Line else None
        elif line is not None and opcode not in (op.FunctionParameter, op.Label, op.FunctionEnd):
            # Nothing may stand between a merge instruction and its branch.
            if result[-1].op not in (op.Line, op.SelectionMerge, op.LoopMerge):
                result.append(Instruction(op.Line, 0, 0, line.operands.copy(), line.ids))
        if opcode in _ENDS_BLOCK:
            line = None
        result.append(instruction)
    module.instructions = result


def eliminate_redundant_line_info(module: FlatModule) -> None:
    """Remove each OpLine and OpNoLine that changes the line of no instruction."""
    result: list[Instruction] = []
    # The operands of the OpLine in force; none at the start of a block and after an OpNoLine.
    current: list[int] = []
    latest: Instruction | None = None
    for instruction in module.instructions:
        if instruction.op == op.Line or instruction.op == op.NoLine:
            latest = instruction
            continue
        if latest is not None and latest.operands != current:
            result.append(latest)
            current = latest.operands
        latest = None
        if instruction.op in _ENDS_BLOCK:
            current = []
        result.append(instruction)
    module.instructions = result
