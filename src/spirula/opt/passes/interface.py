"""Trims what an entry point declares to what it uses."""

from __future__ import annotations

from spirula.ir import generated_opcodes as op
from spirula.ir.editor import all_nodes, users_of
from spirula.ir.generated_enums import Decoration, ExecutionModel, StorageClass
from spirula.ir.module import EntryPoint, Module
from spirula.ir.nodes import Function, Node
from spirula.opt.aliases import is_chain
from spirula.opt.unused import globals_used_by


def variables_used_by(module: Module, entry: EntryPoint) -> set[Node]:
    used: set[Node] = {entry.function}
    pending: list[Node] = [entry.function]
    for node in pending:
        fresh = (globals_used_by(node) if isinstance(node, Function) else set(node.args)) - used
        used |= fresh
        pending += [one for one in fresh if one.op == op.Function or one.op == op.Variable]
    return used.intersection(module.variables())


def prune_interfaces(module: Module) -> None:
    for entry in module.entry_points:
        used = variables_used_by(module, entry)
        entry.interface = [variable for variable in entry.interface if variable in used]


def trim_inputs(module: Module) -> None:
    """Only a vertex shader's inputs are not matched against an earlier stage's outputs."""
    if any(entry.model != ExecutionModel.Vertex for entry in module.entry_points):
        return
    users = users_of(all_nodes(module))
    for variable in module.variables():
        array, uses = variable.type.element, users.get(variable, [])
        if (
            variable.type.storage != StorageClass.Input
            or array.op != op.TypeArray
            or variable.decoration(Decoration.BuiltIn)
        ):
            continue
        if all(is_chain(use) and len(use.args) > 1 and use.args[1].bits >= 0 for use in uses):
            count = 1 + max((use.args[1].bits for use in uses), default=0)
            if count < array.count:
                variable.type = module.pointer(
                    StorageClass.Input, module.array(array.element, count, array.decorations)
                )
