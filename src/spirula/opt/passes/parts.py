"""Passes that follow which parts of a composite are read."""

from __future__ import annotations

from spirula.hints import Final
from spirula.ir import generated_opcodes as op
from spirula.ir.editor import all_nodes, edit, remove_if_unused, users_of
from spirula.ir.effects import EFFECTS, PURE
from spirula.ir.evaluate import FAMILIES, LANES
from spirula.ir.module import Module
from spirula.ir.nodes import Construct, Exit, Function, Node
from spirula.opt.aliases import CONSTANT, Aliases

_ALL: Final = -1


def remove_dead_inserts(module: Module) -> None:
    for function in module.functions:
        if any(node.op == op.CompositeInsert for node in function.nodes()):
            _remove_unread(module, function, False)


def remove_dead_lanes(module: Module) -> None:
    for function in module.functions:
        _remove_unread(module, function, True)


def _remove_unread(module: Module, function: Function, is_about_lanes: bool) -> None:
    read = _parts_read(function)
    orphans: set[Node] = set()
    for node, editor in edit(module, function):
        wanted = read.get(node, 0)
        if not node.type.count or (is_about_lanes and node.type.op != op.TypeVector):
            continue
        if node.op == op.CompositeInsert and not wanted >> node.literals[0] & 1:
            editor.replace(node.args[1])
        elif not is_about_lanes or EFFECTS[node.op] != PURE or node.type.width < 32:
            continue
        elif not wanted:
            editor.replace(module.undefined(node.type))
        elif node.op == op.CompositeConstruct:
            for place, (part, lanes) in enumerate(_shares(node, wanted)):
                if not lanes:
                    orphans.add(part)
                    node.args[place] = module.undefined(part.type)
    remove_if_unused(module, {node for node in orphans if EFFECTS[node.op] == PURE})


def _parts_read(function: Function) -> dict[Node, int]:
    """For each composite, a bit for each of its top-level parts that something reads."""
    sources: dict[Node, list[Node]] = {}
    pending: list[tuple[Node, int]] = []
    for node in function.nodes():
        parameters: list[Node] = []
        if isinstance(node, Exit) and node.target is not None:
            parameters = node.target.parameters
        elif isinstance(node, Construct) and node.op == op.Loop:
            parameters = node.regions[0].parameters
        elif node.op == op.CompositeExtract:
            pending.append((node.args[0], 1 << node.literals[0]))
        elif not _passes_parts(node):
            pending += [(arg, _ALL) for arg in node.args if arg.type.count]
        for parameter, value in zip(parameters, node.args, strict=False):
            sources.setdefault(parameter, []).append(value)
    read: dict[Node, int] = {}
    while pending:
        node, wanted = pending.pop()
        wanted &= ~read.get(node, 0)
        if wanted and node.type.count and node.region is not None:
            read[node] = read.get(node, 0) | wanted
            pending += [(value, wanted) for value in sources.get(node, [])]
            pending += _shares(node, wanted) if _passes_parts(node) else []
    return read


def _passes_parts(node: Node) -> bool:
    if node.op == op.CompositeInsert:
        return node.type.count > 0
    is_lanewise = FAMILIES[node.op] == LANES and EFFECTS[node.op] == PURE
    return node.type.op == op.TypeVector and (is_lanewise or node.op in (op.VectorShuffle, op.CompositeConstruct))


def _shares(node: Node, wanted: int) -> list[tuple[Node, int]]:
    """What reading these parts of the node reads of each operand."""
    if node.op == op.CompositeInsert:
        bit = 1 << node.literals[0]
        return [
            (node.args[0], _ALL if wanted & bit else 0),
            (node.args[1], wanted if node.literals[1:] else wanted & ~bit),
        ]
    if node.op == op.VectorShuffle:
        wanted = sum(
            {1 << lane for place, lane in enumerate(node.literals) if wanted >> place & 1 and lane != 0xFFFFFFFF}
        )
    elif node.op != op.CompositeConstruct:
        return [(arg, wanted) for arg in node.args]
    shares = []
    for arg in node.args:
        count = max(arg.type.count, 1)
        shares.append((arg, wanted & ((1 << count) - 1)))
        wanted >>= count
    return shares


def reduce_loads(module: Module, ratio: str = "0.9") -> None:
    aliases, nodes = Aliases(module), all_nodes(module)
    loads = [node for node in nodes if node.op == op.Load and node.type.op in (op.TypeStruct, op.TypeArray)]
    users = users_of(nodes) if loads else {}
    reduced = set()
    for load in loads:
        uses = users.get(load, [])
        if uses and all(use.op == op.CompositeExtract for use in uses) and aliases.memory_of(load.args[0]) == CONSTANT:
            if not load.literals and len({use.literals[0] for use in uses}) < float(ratio) * (
                load.type.count or 1 << 32
            ):
                reduced.add(load)
    for node, editor in edit(module) if reduced else ():
        if node in reduced:
            editor.remove()
        elif node.op == op.CompositeExtract and node.args[0] in reduced:
            whole = node.args[0].args[0]
            type = module.pointer(whole.type.storage, node.type)
            pointer = editor.before(op.AccessChain, type, whole, *map(module.uint, node.literals))
            node.op, node.args, node.literals = op.Load, [pointer], ()
