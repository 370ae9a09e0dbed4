"""Moves access chains, and loads of memory that never changes, into the one branch that uses them."""

from __future__ import annotations

from spirula.ir import generated_opcodes as op
from spirula.ir.editor import enclosing, users_of
from spirula.ir.module import Module
from spirula.ir.nodes import Node, Region
from spirula.opt.aliases import CONSTANT, Aliases, is_chain


def sink_code(module: Module) -> None:
    aliases = Aliases(module)
    for function in module.functions:
        regions = function.regions()
        if len(regions) == 1:
            continue
        nodes = function.nodes()
        users = users_of(nodes)
        arrived: dict[Region, list[Node]] = {}
        # Users first, so that a chain follows its load.
        for node in reversed(nodes):
            if is_chain(node) or (
                node.op == op.Load and not node.literals and aliases.memory_of(node.args[0]) == CONSTANT
            ):
                region = _innermost_branch(node, users.get(node, []))
                if region is not None:
                    node.region = region
                    arrived.setdefault(region, []).append(node)
        for region in regions:
            region.nodes = arrived.get(region, [])[::-1] + [node for node in region.nodes if node.region is region]


def _innermost_branch(node: Node, users: list[Node]) -> Region | None:
    """The deepest region below the node's own that holds every user, and is in no further loop."""
    if not users or any(user.region is node.region for user in users):
        return None
    skipped = len(enclosing(node))
    found = None
    for step in zip(*(enclosing(user)[::-1][skipped:] for user in users), strict=False):
        if len(set(step)) > 1 or step[0].owner is None or step[0].owner.op == op.Loop:
            break
        found = step[0]
    return found
