"""Passes that renumber ids, on the flat instruction list."""

from __future__ import annotations

from spirula.hints import Final
from spirula.ir import generated_opcodes as op
from spirula.spirv.binary import MAX_ID_BOUND
from spirula.spirv.flat import FlatModule, Instruction

# A prime below 2**31: products stay within the machine word of compiled code.
_MODULUS: Final = 0x7FFFFFFF
_MULTIPLIER: Final = 48271
# Modules of up to half this many ids all draw from one range, so that equal parts get equal ids.
_SMALLEST_RANGE: Final = 0xFFF0


def compact_ids(module: FlatModule) -> None:
    """Number the ids from 1 without gaps, in the order in which they first appear."""
    numbers = [0] * module.bound
    count = 0
    for instruction in module.instructions:
        operands = instruction.operands
        for old in [instruction.type_id, instruction.result] + [operands[index] for index in instruction.ids]:
            if old and not numbers[old]:
                count += 1
                numbers[old] = count
    _renumber(module, numbers)


def canonicalize_ids(module: FlatModule) -> None:
    """Make each id a hash of what it stands for, so that similar modules compress well together.

    A declaration's hash covers its name and operands. In a function it covers the instruction, the one before
    it and the function's name, so that an edit changes only the ids near it. No hash reads an old id.
    """
    hashes = [0] * module.bound
    for name in module.having(op.Name):
        hashes[name.operands[0]] = _hash_of(name, hashes, 0)
    definitions = [instruction for instruction in module.instructions if instruction.result]
    id_range = _SMALLEST_RANGE
    while id_range < 2 * len(definitions) and id_range < MAX_ID_BOUND - 1:
        id_range = min(4 * id_range, MAX_ID_BOUND - 1)
    numbers = [0] * module.bound
    taken = bytearray(id_range)
    # Where the search for a free id stopped for each hash, so that a thousand equal ones do not start over.
    resumes: dict[int, int] = {}
    function = previous = 0
    for instruction in definitions:
        own = _hash_of(instruction, hashes, hashes[instruction.result])
        if instruction.op == op.Function:
            function, previous = own, 0
        key = _mix(_mix(own, function), previous) if function else own
        hashes[instruction.result] = _mix(instruction.op, hashes[instruction.result]) if function else own
        previous = own
        state = resumes.get(key, key or 1)
        while taken[state % id_range]:
            state = state * _MULTIPLIER % _MODULUS
        resumes[key] = state
        taken[state % id_range] = 1
        numbers[instruction.result] = state % id_range + 1
    _renumber(module, numbers)


def _mix(state: int, word: int) -> int:
    return (state + word + 1) * _MULTIPLIER % _MODULUS


def _hash_of(instruction: Instruction, hashes: list[int], state: int) -> int:
    words = instruction.operands.copy()
    for index in instruction.ids:
        words[index] = hashes[words[index]]
    state = _mix(_mix(state, instruction.op), hashes[instruction.type_id])
    for word in words:
        state = _mix(state, word)
    return state


def _renumber(module: FlatModule, numbers: list[int]) -> None:
    for instruction in module.instructions:
        operands = instruction.operands
        instruction.type_id = numbers[instruction.type_id]
        instruction.result = numbers[instruction.result]
        for index in instruction.ids:
            operands[index] = numbers[operands[index]]
    module.bound = max(numbers) + 1
