"""Module-level variables that only one function uses. A Private one can become a local, and then be promoted."""

from __future__ import annotations

from spirula.ir import debug
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import Decoration as Kind
from spirula.ir.generated_enums import StorageClass
from spirula.ir.module import Module
from spirula.ir.nodes import Construct, Function, Node, Region, Type
from spirula.opt.aliases import is_chain
from spirula.opt.calls import CallGraph, forget, is_exported


def own_variables(module: Module) -> dict[Node, list[Node]]:
    """For each function, the Private and Workgroup variables that nothing else can read."""
    owners: dict[Node, Node | None] = {}
    for node in module.globals:
        storage = node.type.storage
        if node.op == op.Variable and (storage == StorageClass.Private or storage == StorageClass.Workgroup):
            if not is_exported(node) and node.type.element.decoration(Kind.Block) is None:
                owners[node] = module.functions[0] if len(module.functions) == 1 else None
    shared = _named_by_declarations(module) if owners else set()
    for function in module.functions if owners and len(module.functions) > 1 else []:
        for node in function.nodes() + function.variables:
            for arg in node.args:
                if arg.op == op.Variable and arg in owners:
                    if owners[arg] not in (None, function):
                        shared.add(arg)
                    owners[arg] = function
    found: dict[Node, list[Node]] = {}
    for variable, owner in owners.items():
        if owner is not None and variable not in shared:
            found.setdefault(owner, []).append(variable)
    return found


def _named_by_declarations(module: Module) -> set[Node]:
    nodes = [node for node in module.globals + module.trailer if node.args and not isinstance(node, Type)]
    return {arg for node in nodes for arg in node.args if arg.op == op.Variable and not debug.is_description(node)}


def localize_privates(module: Module, graph: CallGraph | None = None) -> dict[Node, list[Node]]:
    """The function must run at most once, as a local does not keep its value from one call to the next.

    Gives `own_variables`, less those that moved.
    """
    owned = own_variables(module)
    moved: set[Node] = set()
    once = _running_once(module, graph or CallGraph(module)) if owned else set()
    for function in module.functions:
        privates = [one for one in owned.get(function, []) if one.type.storage == StorageClass.Private]
        if privates and function in once:
            moved.update(_localize(module, function, privates))
            owned[function] = [variable for variable in owned[function] if variable not in moved]
    if moved:
        module.globals = [node for node in module.globals if node not in moved]
        for entry in module.entry_points:
            entry.interface = [variable for variable in entry.interface if variable not in moved]
        forget(module, moved)
    return owned


def _localize(module: Module, function: Function, variables: list[Node]) -> list[Node]:
    roots = {variable: variable for variable in variables}
    refused: set[Node] = set()
    for node in function.nodes() + function.variables:
        for place, arg in enumerate(node.args):
            if arg.type.storage == StorageClass.Private and arg in roots:
                if not _is_retypable(node, place):
                    refused.add(roots[arg])
                elif is_chain(node):
                    roots[node] = roots[arg]
    for pointer, variable in roots.items():
        if variable not in refused:
            pointer.type = module.pointer(StorageClass.Function, pointer.type.element)
    moved = [variable for variable in variables if variable not in refused]
    for variable in moved:
        variable.region, variable.literals = function.body, (StorageClass.Function,)
    function.variables.extend(moved)
    return moved


def _is_retypable(node: Node, place: int) -> bool:
    """Whether the operation takes a pointer of any storage class here."""
    if node.op == op.CopyMemory or node.op == op.GlslModf or node.op == op.GlslFrexp:
        return True
    return place == 0 and (node.op in (op.Load, op.Store, op.ImageTexelPointer) or is_chain(node))


def _running_once(module: Module, graph: CallGraph) -> set[Node]:
    once: set[Node] = {entry.function for entry in module.entry_points if entry.function not in graph.call_counts}
    for function in reversed(graph.order):
        if function in once and graph.callees[function]:
            for callee, (places, runs) in _calls_in(function.body).items():
                if runs == 1 and places == graph.call_counts[callee] and callee not in graph.kept:
                    once.add(callee)
    return once


def _calls_in(region: Region) -> dict[Node, tuple[int, int]]:
    """For each callee, how many calls there are, and how many of them one pass may run: more than one in a loop."""
    found: dict[Node, tuple[int, int]] = {}
    for node in region.nodes:
        if node.op == op.FunctionCall:
            _add_calls(found, {node.args[0]: (1, 1)}, False)
        elif isinstance(node, Construct):
            inside: dict[Node, tuple[int, int]] = {}
            for inner in node.regions:
                _add_calls(inside, _calls_in(inner), node.op == op.If)
            if node.op == op.Loop:
                inside = {callee: (places, 2) for callee, (places, _) in inside.items()}
            _add_calls(found, inside, False)
    return found


def _add_calls(found: dict[Node, tuple[int, int]], more: dict[Node, tuple[int, int]], is_alternative: bool) -> None:
    for callee, (places, runs) in more.items():
        old_places, old_runs = found.get(callee, (0, 0))
        found[callee] = (old_places + places, max(old_runs, runs) if is_alternative else old_runs + runs)
