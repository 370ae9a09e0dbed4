"""Passes that tidy a module's encoding. They work on the flat instruction list, so they do nothing else.

Each changes the module in place, in time linear in its size. The module must have passed `flat.check_ids`.
"""

from __future__ import annotations

from spirula.hints import Callable, Final
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import BuiltIn, Decoration, ExecutionMode, LinkageType
from spirula.ir.grammar import name_of
from spirula.spirv import flat
from spirula.spirv.flat import FlatModule, Instruction
from spirula.spirv.lower import lower
from spirula.spirv.operands import NewerThanGrammar

FlatPass = Callable[[FlatModule], None]

DECORATING: Final = (
    op.Decorate,
    op.MemberDecorate,
    op.DecorateId,
    op.DecorateString,
    op.MemberDecorateString,
    op.MemberDecorateIdEXT,
)
_FOR_MEMBER: Final = {
    op.Decorate: op.MemberDecorate,
    op.DecorateId: op.MemberDecorateIdEXT,
    op.DecorateString: op.MemberDecorateString,
}
# Those that have no identity: equal operands make them one value.
_PLAIN_CONSTANTS: Final = (
    op.ConstantTrue,
    op.ConstantFalse,
    op.Constant,
    op.ConstantComposite,
    op.ConstantSampler,
    op.ConstantNull,
    op.ConstantCompositeReplicateEXT,
    op.SpecConstantComposite,
    op.SpecConstantCompositeReplicateEXT,
    op.SpecConstantOp,
)
_EXPORTED: Final = (LinkageType.Export, LinkageType.LinkOnceODR)
_SPECIALIZABLE: Final = (op.SpecConstantTrue, op.SpecConstantFalse, op.SpecConstant)


def run_flat(data: bytes, passes: list[FlatPass]) -> bytes:
    """Like `lower`, it raises `NewerThanGrammar` for a module that must be left as it is."""
    try:
        module = flat.decode(data)
    except flat.UnknownGrammar as error:
        # The IR's reader tells a new instruction from a damaged one.
        lower(data)
        raise NewerThanGrammar(error.message, place=error.place) from None
    flat.check_ids(module)
    for run in passes:
        run(module)
    return flat.encode(module)


def _describes(instruction: Instruction) -> bool:
    """Whether it only names or decorates its first operand, which is no use of that."""
    return instruction.op == op.Name or instruction.op == op.MemberName or instruction.op in DECORATING


def remove_ids(module: FlatModule, gone: set[int]) -> None:
    """Remove the definitions of these ids, and their names and decorations."""
    if not gone:
        return
    kept: list[Instruction] = []
    for instruction in module.instructions:
        operands = instruction.operands
        if instruction.result in gone or (_describes(instruction) and operands[0] in gone):
            continue
        if instruction.op == op.GroupDecorate or instruction.op == op.GroupMemberDecorate:
            step = 1 if instruction.op == op.GroupDecorate else 2
            starts = [index for index in instruction.ids[1:] if operands[index] not in gone]
            instruction.operands = operands[:1] + [operands[at + part] for at in starts for part in range(step)]
            instruction.ids = instruction.ids[: len(starts) + 1]
        kept.append(instruction)
    module.instructions = kept


def replace_uses(instruction: Instruction, replacements: dict[int, int]) -> None:
    operands = instruction.operands
    instruction.type_id = replacements.get(instruction.type_id, instruction.type_id)
    for index in instruction.ids:
        operands[index] = replacements.get(operands[index], operands[index])


def _merge_ids(module: FlatModule, replacements: dict[int, int]) -> None:
    if replacements:
        remove_ids(module, set(replacements))
        for instruction in module.instructions:
            replace_uses(instruction, replacements)


def declarations(module: FlatModule) -> list[Instruction]:
    """Everything before the first function."""
    for position, instruction in enumerate(module.instructions):
        if instruction.op == op.Function:
            return module.instructions[:position]
    return module.instructions


def _decorations_by_target(module: FlatModule) -> dict[int, set[tuple[int, ...]]]:
    """Each as its opcode and operands, without the target. A group counts as one decoration."""
    found: dict[int, set[tuple[int, ...]]] = {}
    for instruction in declarations(module):
        opcode, operands = instruction.op, instruction.operands
        if opcode in DECORATING:
            found.setdefault(operands[0], set()).add((opcode, *operands[1:]))
        elif opcode == op.GroupDecorate or opcode == op.GroupMemberDecorate:
            for index in instruction.ids[1:]:
                member = operands[index + 1] if opcode == op.GroupMemberDecorate else 0
                found.setdefault(operands[index], set()).add((opcode, operands[0], member))
    return found


def flatten_decorations(module: FlatModule) -> None:
    """Decoration groups become plain decorations of each of their targets."""
    groups: dict[int, list[Instruction]] = {group.result: [] for group in module.having(op.DecorationGroup)}
    for instruction in declarations(module):
        if instruction.op in _FOR_MEMBER and instruction.operands[0] in groups:
            groups[instruction.operands[0]].append(instruction)
    flattened: list[Instruction] = []
    for instruction in module.instructions:
        if instruction.op != op.GroupDecorate and instruction.op != op.GroupMemberDecorate:
            flattened.append(instruction)
            continue
        is_member = instruction.op == op.GroupMemberDecorate
        for index in instruction.ids[1:]:
            target = instruction.operands[index : index + 1 + is_member]
            for shared in groups.get(instruction.operands[0], []):
                opcode = _FOR_MEMBER[shared.op] if is_member else shared.op
                ids = [0] + [position + is_member for position in shared.ids[1:]]
                flattened.append(Instruction(opcode, 0, 0, target + shared.operands[1:], ids))
    module.instructions = flattened
    if groups:
        remove_ids(module, set(groups))
        # A target may have had the same decoration from two groups, which is valid only while it is hidden.
        _remove_repeats(module, DECORATING)


def _remove_repeats(module: FlatModule, opcodes: tuple[int, ...]) -> None:
    seen: set[tuple[int, ...]] = set()
    kept: list[Instruction] = []
    for instruction in module.instructions:
        if instruction.op in opcodes:
            key = (instruction.op, *instruction.operands)
            if key in seen:
                continue
            seen.add(key)
        kept.append(instruction)
    module.instructions = kept


def unify_constants(module: FlatModule) -> None:
    """Equal constants share one id. One that is decorated or can be specialized keeps its own."""
    decorated = _decorations_by_target(module)
    first_ids: dict[tuple[int, ...], int] = {}
    replacements: dict[int, int] = {}
    for instruction in declarations(module):
        if instruction.op in _PLAIN_CONSTANTS and instruction.result not in decorated:
            replace_uses(instruction, replacements)
            key = (instruction.op, instruction.type_id, *instruction.operands)
            if first_ids.setdefault(key, instruction.result) != instruction.result:
                replacements[instruction.result] = first_ids[key]
    _merge_ids(module, replacements)


def remove_duplicates(module: FlatModule) -> None:
    """Merge repeated capabilities, extensions, imports, types and decorations."""
    # Types that are defined before a forward pointer turn out equal only once that has been merged.
    while _merge_equal_types(module):
        pass
    _remove_repeats(module, (*DECORATING, op.Capability, op.Extension, op.TypeForwardPointer))
    kept: list[Instruction] = []
    type_ids: dict[int, int] = {}
    for instruction in module.instructions:
        opcode, operands = instruction.op, instruction.operands
        if opcode == op.TypeForwardPointer and operands[0] in type_ids:
            continue
        if opcode == op.CopyLogical and type_ids.get(operands[0]) == instruction.type_id:
            # OpCopyLogical is valid only between different types.
            instruction.op = op.CopyObject
        type_ids[instruction.result] = instruction.type_id
        kept.append(instruction)
    module.instructions = kept


def _merge_equal_types(module: FlatModule) -> bool:
    """Returns whether a pointer that was declared forward was merged."""
    decorations = _decorations_by_target(module)
    first_ids: dict[object, int] = {}
    replacements: dict[int, int] = {}
    # An array's length counts by its value, although the constants themselves stay apart.
    equal_constants: dict[int, int] = {}
    for instruction in declarations(module):
        opcode, result = instruction.op, instruction.result
        is_type = result and not instruction.type_id and name_of(opcode).startswith("Type")
        if is_type or opcode == op.ExtInstImport or opcode == op.Constant:
            replace_uses(instruction, replacements)
            operands = instruction.operands.copy()
            for index in instruction.ids:
                operands[index] = equal_constants.get(operands[index], operands[index])
            key = (opcode, instruction.type_id, tuple(operands), frozenset(decorations.get(result, ())))
            if first_ids.setdefault(key, result) != result:
                (equal_constants if opcode == op.Constant else replacements)[result] = first_ids[key]
    is_forward = any([forward.operands[0] in replacements for forward in module.having(op.TypeForwardPointer)])
    _merge_ids(module, replacements)
    return is_forward


def eliminate_dead_constants(module: FlatModule) -> None:
    """Remove the constants that nothing uses, specialization constants too."""
    sizes = _decorated(module, Decoration.BuiltIn, (BuiltIn.WorkgroupSize,))
    is_redundant = len(sizes) == 1 and _repeats_local_size(module, sizes[0])
    _remove_unused(module, _PLAIN_CONSTANTS + _SPECIALIZABLE, [] if is_redundant else sizes)


def _repeats_local_size(module: FlatModule, built_in: int) -> bool:
    """The WorkgroupSize constant overrides every entry point's own size even if no instruction uses it."""
    values = {constant.result: constant.operands[0] for constant in module.having(op.Constant)}
    parts = [one.operands for one in module.having(op.ConstantComposite) if one.result == built_in]
    size = [values.get(part, -1) for part in parts[0]] if parts else []
    agreeing: set[int] = set()
    for mode in module.having(op.ExecutionMode) + module.having(op.ExecutionModeId):
        kind, given = mode.operands[1], mode.operands[2:]
        if kind == ExecutionMode.LocalSizeId:
            given = [values.get(part, -2) for part in given]
        if kind in (ExecutionMode.LocalSize, ExecutionMode.LocalSizeId) and given == size:
            agreeing.add(mode.operands[0])
    return all([entry.operands[1] in agreeing for entry in module.having(op.EntryPoint)])


def eliminate_dead_variables(module: FlatModule) -> None:
    """Remove the global variables that nothing uses, no entry point lists and the module does not export."""
    _remove_unused(module, (op.Variable, op.UntypedVariableKHR), [])


def _remove_unused(module: FlatModule, opcodes: tuple[int, ...], roots: list[int]) -> None:
    uses = [0] * module.bound
    for root in roots + _decorated(module, Decoration.LinkageAttributes, _EXPORTED):
        uses[root] = 1
    # The ids that the decorations of each id name.
    named: dict[int, list[int]] = {}
    for instruction in module.instructions:
        if instruction.op != op.GroupDecorate and instruction.op != op.GroupMemberDecorate:
            is_description = _describes(instruction)
            for index in instruction.ids:
                if index or not is_description:
                    uses[instruction.operands[index]] += 1
                if index and is_description:
                    named.setdefault(instruction.operands[0], []).append(instruction.operands[index])
    gone: set[int] = set()
    # Declarations use only earlier ones, so one sweep backwards finds whole chains.
    for instruction in declarations(module)[::-1]:
        if instruction.op in opcodes and not uses[instruction.result]:
            gone.add(instruction.result)
            for index in instruction.ids:
                uses[instruction.operands[index]] -= 1
            for used in named.get(instruction.result, []):
                uses[used] -= 1
    remove_ids(module, gone)


def _decorated(module: FlatModule, kind: int, last_operands: tuple[int, ...]) -> list[int]:
    """The ids with this decoration, directly or through a group, where it ends in one of these words."""
    found = {
        decoration.operands[0]
        for decoration in module.having(op.Decorate)
        if decoration.operands[1] == kind and decoration.operands[-1] in last_operands
    }
    for application in module.having(op.GroupDecorate):
        if application.operands[0] in found:
            found.update(application.operands[1:])
    return list(found)
