"""Gives buffers the untyped pointers of SPV_KHR_untyped_pointers."""

from __future__ import annotations

from spirula.ir import generated_opcodes as op
from spirula.ir.atomics import ATOMICS
from spirula.ir.editor import all_nodes, users_of
from spirula.ir.generated_enums import Capability, StorageClass
from spirula.ir.module import Module
from spirula.ir.nodes import Node, Type
from spirula.opt.aliases import innermost_element, is_chain

_BUFFERS = (StorageClass.Uniform, StorageClass.StorageBuffer, StorageClass.PushConstant)
_ACCESSES = ATOMICS | {op.Load, op.Store}
# Each of these takes the type that its pointer had as a first operand.
_UNTYPED = {
    op.Variable: op.UntypedVariableKHR,
    op.AccessChain: op.UntypedAccessChainKHR,
    op.InBoundsAccessChain: op.UntypedInBoundsAccessChainKHR,
    op.ArrayLength: op.UntypedArrayLengthKHR,
}


def convert_to_untyped(module: Module) -> None:
    users = users_of(all_nodes(module))
    for variable in module.variables():
        if (
            variable.op == op.Variable
            and variable.type.storage in _BUFFERS
            and not _holds_matrix(variable.type.element)
        ):
            untyped = module.type(op.TypeUntypedPointerKHR, [], (variable.type.storage,))
            # Last first, so that each still sees the type of its base.
            for node in reversed(_derived_from(variable, users)):
                base = node.args[0] if node.args else node
                node.op, node.args = _UNTYPED[node.op], [base.type.element, *node.args]
                node.type = untyped if node.type.is_pointer() else node.type
                module.require(Capability.UntypedPointersKHR, "SPV_KHR_untyped_pointers")


def _holds_matrix(type: Type) -> bool:
    """A matrix takes its layout from the struct around it, which an untyped pointer to it does not name."""
    type = innermost_element(type)
    if type.op == op.TypeStruct:
        return any(_holds_matrix(member.type) for member in type.args)
    return type.op == op.TypeMatrix


def _derived_from(variable: Node, users: dict[Node, list[Node]]) -> list[Node]:
    """The variable, its access chains and its array lengths; nothing if a pointer goes where its type matters."""
    found = [variable]
    for pointer in found:
        for use in users.get(pointer, []) if pointer.type.is_pointer() else []:
            if is_chain(use) or use.op == op.ArrayLength:
                found.append(use)
            elif use.op not in _ACCESSES or pointer in use.args[1:]:
                return []
    return [] if variable.args else found
