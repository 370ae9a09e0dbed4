"""Turns early exits into plain if/else, and joins nested tests. Each saves blocks that do no work."""

from __future__ import annotations

from spirula.hints import Final
from spirula.ir import generated_opcodes as op
from spirula.ir.control_edits import add_jump, as_copies, reroute, splice
from spirula.ir.effects import EFFECTS, PURE
from spirula.ir.generated_enums import SelectionControl
from spirula.ir.module import Module
from spirula.ir.nodes import Construct, Exit, Function, Label, Node, Region
from spirula.opt.builder import Builder, is_speculable

# With more exits than this, one construct around them all is smaller than an if/else for each.
MAX_UNNESTED_EXITS: Final = 4
# The most nodes that may run needlessly, to save a branch.
MAX_SPECULATED: Final = 6


def merge_returns(module: Module, function: Function) -> None:
    """Leave the function one `Return`, as the exit of its body."""
    body = function.body
    returns = [region.exit for region in function.gather_exits() if region.exit.op == op.Return]
    if all(exit is body.exit for exit in returns):
        return
    scope = Construct(op.Scope, module.void, [])
    inner = scope.add_region()
    # The function's definition must stay in its first block.
    inner.adopt([node for node in body.nodes if node.op != op.DebugDefinition], 0)
    inner.end_with(body.exit)
    body.nodes = [node for node in body.nodes if node.op == op.DebugDefinition]
    body.append(scope)
    results = [] if function.type is module.void else [scope.add_result(function.type)]
    body.end_with(Exit(op.Return, module.void, results))
    for exit in returns:
        exit.op, exit.target = op.Exit, scope.end
    scope.end.exits = returns
    if can_unnest(scope):
        unnest(module, inner, scope.end)
        splice(scope, body, len(body.nodes) - 1)


def regions_on_the_way(scope: Construct) -> list[Region]:
    """The regions between the scope and the exits to its end, with their siblings."""
    regions = list(scope.regions)
    for exit in scope.end.exits:
        region = exit.region
        while region is not None and region.owner is not None and region.owner is not scope:
            regions.extend(region.owner.regions)
            region = region.parent()
    return regions


def can_unnest(scope: Construct) -> bool:
    """Whether each early exit skips only code that can move into the one arm that goes on."""
    inner = scope.regions[0]
    if len(scope.end.exits) > MAX_UNNESTED_EXITS or (inner.exit.target is not scope.end and not _is_cut(inner)):
        return False
    for exit in scope.end.exits:
        region = exit.region
        while region is not None and region is not inner:
            construct, region = region.owner, region.parent()
            if construct is None or region is None or construct.op == op.Loop:
                return False
            is_last = region.nodes[-1] is construct and region.exit.target is scope.end
            if not is_last and construct.end.exits and _sole_arm(construct) is None:
                return False
            # Invocations in one case need not run together until the switch ends.
            if construct.op == op.Switch and _has_convergent_work(region.nodes[region.nodes.index(construct) + 1 :]):
                return False
    return True


def _has_convergent_work(nodes: list[Node]) -> bool:
    return any(node.op != op.Store and node.op != op.Load and EFFECTS[node.op] != PURE for node in nodes)


def _is_cut(region: Region) -> bool:
    return region.exit.op == op.Unreachable


def _sole_arm(construct: Construct) -> Region | None:
    """The region that runs off into the construct's end, if that is the only way there."""
    exits = construct.end.exits
    region = exits[0].region if len(exits) == 1 else None
    return region if region is not None and region.owner is construct else None


def unnest(module: Module, region: Region, target: Label) -> None:
    """Leave the region's own exit as the only one in it that goes to `target`."""
    holders = {_holder(exit, region) for exit in target.exits}
    for index, node in enumerate(region.nodes):
        if node in holders and isinstance(node, Construct):
            arm = _sole_arm(node)
            if arm is not None:
                arm.adopt(as_copies(node.end.parameters, arm.exit.args) + region.nodes[index + 1 :], len(arm.nodes))
                arm.end_with(region.exit)
                del region.nodes[index + 1 :]
                region.end_with(module.unreachable())
                node.end.parameters, node.end.exits = [], []
            exits = [exit for exit in target.exits if _holder(exit, region) is node]
            reroute(module, node, region, index + 1, target, exits)
            for inner in node.regions:
                unnest(module, inner, node.end)
            return


def _holder(exit: Exit, outer: Region) -> Construct | None:
    """The construct of `outer` that the exit is in."""
    region = exit.region
    while region is not None and region.parent() is not outer:
        region = region.parent()
    return None if region is None else region.owner


def is_speculable_run(nodes: list[Node], count: int) -> bool:
    """Whether the first `count` nodes are few and harmless enough to run where they were skipped."""
    cost = 0
    for index in range(count):
        node = nodes[index]
        cost += node.op != op.AccessChain and node.op != op.CompositeExtract and node.op != op.Bitcast
        if cost > MAX_SPECULATED or not is_speculable(node):
            return False
    return True


def _busy_arm(test: Construct) -> int:
    """The place of the arm that does something, if the other only goes to the end; otherwise -1."""
    for index in range(2):
        idle = test.regions[1 - index]
        if not idle.nodes and idle.exit.target is test.end:
            return index
    return -1


def join_tests(builder: Builder, outer: Construct) -> None:
    """Turn `if a: if b: X` into `if a and b: X`. The outer `If` is finished, but not yet in its region."""
    side = _busy_arm(outer)
    arm = outer.regions[side]
    inner = arm.nodes[-1] if side >= 0 and arm.nodes else None
    if not isinstance(inner, Construct) or inner.op != op.If or arm.exit.target is not outer.end:
        return
    inner_side = _busy_arm(inner)
    if inner_side < 0 or (outer.literals[0] | inner.literals[0]) & SelectionControl.DontFlatten:
        return
    work, idle = inner.regions[inner_side], inner.regions[1 - inner_side]
    if any(exit.region is not work and exit.region is not idle for exit in inner.end.exits):
        return
    results = inner.end.parameters
    for place, value in enumerate(arm.exit.args):
        if (idle.exit.args[results.index(value)] if value in results else value) is not outer.regions[
            1 - side
        ].exit.args[place]:
            return
    if inner in builder.moved_before or not is_speculable_run(arm.nodes, len(arm.nodes) - 1):
        return
    arm.nodes.pop()
    builder.abandon(outer)
    builder.absorb(arm)
    boolean = builder.module.boolean
    sides = [(outer.args[0], side), (inner.args[0], inner_side)]
    parts = [builder.derive(op.LogicalNot, boolean, [value]) if place else value for value, place in sides]
    outer.args, outer.literals = [builder.derive(op.LogicalAnd, boolean, parts)], outer.literals[:1]
    outer.regions = [work, outer.regions[1 - side]]
    work.owner = outer
    outer.end.exits.remove(arm.exit)
    if work.exit.target is inner.end:
        values = [work.exit.args[results.index(value)] if value in results else value for value in arm.exit.args]
        work.end_with(add_jump(builder.module, outer.end, values))
