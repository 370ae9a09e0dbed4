"""Clamps each index of an access chain into the bounds of what it indexes."""

from __future__ import annotations

from spirula.errors import Error
from spirula.ir import generated_opcodes as op
from spirula.ir.editor import Editor, edit
from spirula.ir.generated_enums import AddressingModel, Capability
from spirula.ir.grammar import enumerant_name
from spirula.ir.module import Module
from spirula.ir.nodes import Node, Type
from spirula.opt.aliases import is_chain

_UNBOUNDED = (Capability.VariablePointers, Capability.VariablePointersStorageBuffer, Capability.RuntimeDescriptorArray)


def clamp_indices(module: Module) -> None:
    causes = [f"the capability {enumerant_name('Capability', one)}" for one in _UNBOUNDED if one in module.capabilities]
    causes += ["physical addresses"] if module.addressing_model != AddressingModel.Logical else []
    if causes:
        raise Error(f"--graphics-robust-access cannot know the bounds in a module with {causes[0]}")
    for node, editor in edit(module):
        if is_chain(node):
            type = node.args[0].type.element
            for place in range(1, len(node.args)):
                index = node.args[place]
                if type.op != op.TypeStruct and not (0 <= index.bits < type.count):
                    node.args[place] = _clamped(editor, node, place, type)
                type = type.member(index.bits)


def _clamped(editor: Editor, chain: Node, place: int, indexed: Type) -> Node:
    module, index = editor.module, chain.args[place]
    if index.bits >= 0 and indexed.count:
        return module.constant(index.type, 0 if index.bits > index.type.mask >> 1 else indexed.count - 1)
    if index.type.width < 32:
        index = editor.before(op.SConvert, module.integer(), index)
    type = index.type
    zero = module.constant(type, 0)
    if indexed.count:
        return editor.before(
            op.GlslSClamp, type, index, zero, module.constant(type, min(indexed.count - 1, type.mask >> 1))
        )
    if indexed.op == op.TypeRuntimeArray:
        length = _run_time_length(editor, chain.args[0], chain.args[1:place])
    elif indexed.op == op.TypeArray or indexed.op == op.TypeVectorIdEXT:
        length = indexed.args[1]
    else:
        length = editor.before(op.CooperativeMatrixLengthKHR, module.integer(), indexed)
    if length.type.width != type.width:
        length = editor.before(op.UConvert, module.integer(type.width), length)
    last = editor.before(op.ISub, type, length, module.constant(type, 1))
    # The array may be empty, and a clamp to an empty range is undefined.
    return editor.before(op.GlslSMax, type, editor.before(op.GlslSMin, type, index, last), zero)


def _run_time_length(editor: Editor, base: Node, indices: list[Node]) -> Node:
    """Of the array that these indices reach, which is the last member of a struct."""
    while not indices and (is_chain(base) or base.op == op.CopyObject):
        base, indices = base.args[0], base.args[1:]
    if not indices:
        raise Error("--graphics-robust-access cannot find the buffer of a run-time array")
    struct = base.type.element
    for index in indices[:-1]:
        struct = struct.member(index.bits)
    if len(indices) > 1:
        base = editor.before(op.AccessChain, editor.module.pointer(base.type.storage, struct), base, *indices[:-1])
    return editor.before(op.ArrayLength, editor.module.integer(), base, literals=(indices[-1].bits,))
