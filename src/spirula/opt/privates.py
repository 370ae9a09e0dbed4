"""Turns a Private variable that one function uses into a local of that function, which can then be promoted."""

from __future__ import annotations

from spirula.ir import debug
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import StorageClass
from spirula.ir.module import Module
from spirula.ir.nodes import Function, Node, Region
from spirula.opt.aliases import is_chain
from spirula.opt.calls import CallGraph, forget, is_exported


def localize_privates(module: Module, graph: CallGraph | None = None) -> None:
    """The function must run at most once, as a local does not keep its value from one call to the next."""
    owners: dict[Node, Function | None] = {
        node: None for node in module.globals if node.op == op.Variable and node.type.storage == StorageClass.Private
    }
    if not owners:
        return
    refused = {variable for variable in owners if is_exported(variable)}
    for node in module.globals + module.trailer:
        refused.update([] if debug.is_description(node) else node.args)
    once = _running_once(module, graph or CallGraph(module))
    chains: list[tuple[Node, Node]] = []
    for function in module.functions:
        roots: dict[Node, Node] = {}
        for node in function.nodes():
            for place, arg in enumerate(node.args):
                if arg.type.storage != StorageClass.Private:
                    continue
                variable = roots.get(arg, arg)
                if variable not in owners:
                    continue
                if function not in once or owners[variable] not in (None, function) or not _is_retypable(node, place):
                    refused.add(variable)
                owners[variable] = function
                if is_chain(node):
                    roots[node] = variable
                    chains.append((node, variable))
    moved: set[Node] = set()
    for variable, owner in owners.items():
        if owner is not None and variable not in refused:
            moved.add(variable)
            variable.region, variable.literals = owner.body, (StorageClass.Function,)
            owner.variables.append(variable)
            chains.append((variable, variable))
    for pointer, variable in chains:
        if variable in moved:
            pointer.type = module.pointer(StorageClass.Function, pointer.type.element)
    module.globals = [node for node in module.globals if node not in moved]
    for entry in module.entry_points:
        entry.interface = [variable for variable in entry.interface if variable not in moved]
    forget(module, moved)


def _is_retypable(node: Node, place: int) -> bool:
    """Whether the operation takes a pointer of any storage class here."""
    if node.op == op.CopyMemory or node.op == op.GlslModf or node.op == op.GlslFrexp:
        return True
    return place == 0 and (node.op == op.Load or node.op == op.Store or is_chain(node))


def _running_once(module: Module, graph: CallGraph) -> set[Node]:
    once: set[Node] = {entry.function for entry in module.entry_points if entry.function not in graph.call_counts}
    for function in reversed(graph.order):
        if function in once and graph.callees[function]:
            for node in function.nodes():
                if node.op == op.FunctionCall and graph.call_counts[node.args[0]] == 1:
                    if node.args[0] not in graph.kept and not _is_in_loop(node.region):
                        once.add(node.args[0])
    return once


def _is_in_loop(region: Region | None) -> bool:
    while region is not None and region.owner is not None:
        if region.owner.op == op.Loop:
            return True
        region = region.parent()
    return False
