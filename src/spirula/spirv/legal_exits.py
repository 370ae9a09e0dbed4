"""Rewrites the exits that SPIR-V's structured control flow cannot express. The rest are left as they are.

SPIR-V lets a block leave for the end of its own construct, for the end of the innermost loop or of a switch inside
that loop, and for that loop's continue target. Any other exit first leaves what it may, with a flag that a test
after that construct passes on. OpenCL's flavour has no such rules, but a loop gets one back edge there too.
"""

from __future__ import annotations

from spirula.hints import final
from spirula.ir import generated_opcodes as op
from spirula.ir.control_edits import add_jump, reroute, splice
from spirula.ir.module import Module
from spirula.ir.nodes import Construct, Exit, Function, Label, Region


def is_bare(construct: Construct) -> bool:
    """Whether this `If` only chooses between two jumps, one of them outward: a branch with no construct of its own."""
    if construct.op != op.If:
        return False
    first, second = construct.regions[0], construct.regions[1]
    if first.nodes or second.nodes:
        return False
    one, other = first.exit.target, second.exit.target
    return one is not None and other is not None and one is not other


def _is_straight(scope: Construct) -> bool:
    """Whether this `Scope` reaches its end only by running off it, so that it needs no construct."""
    exits = scope.end.exits
    return scope.op == op.Scope and (not exits or (len(exits) == 1 and exits[0] is scope.regions[0].exit))


def legalize_exits(module: Module, function: Function) -> None:
    """Needs, and keeps, the `exits` of every label."""
    Legalizer(module).walk(function.body, None, None)


@final
class Legalizer:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.is_structured = module.is_shader()
        # For each construct, the exits that stop at its end on their way further out, by their real target.
        self.detours: dict[Construct, dict[Label, list[Exit]]] = {}

    def walk(self, region: Region, loop: Construct | None, breakable: Construct | None) -> None:
        index = 0
        while index < len(region.nodes):
            node = region.nodes[index]
            index += 1
            if not isinstance(node, Construct):
                continue
            if is_bare(node):
                for arm in node.regions:
                    if arm.exit.target is not node.end:
                        self.judge(arm.exit, region, loop, breakable)
                continue
            if _is_straight(node):
                # SPIR-V will not see it, so neither may the judging of the exits inside it.
                splice(node, region, index - 1)
                index -= 1
                continue
            if node.op == op.Loop and not _is_legal_continuing(node):
                self.fold_continuing(node)
            for inner in node.regions:
                self.walk(inner, node if node.op == op.Loop else loop, breakable if node.op == op.If else node)
            if node in self.detours:
                for target, exits in self.detours.pop(node).items():
                    reroute(self.module, node, region, index, target, exits)
        self.judge(region.exit, region, loop, breakable)

    def judge(self, exit: Exit, region: Region, loop: Construct | None, breakable: Construct | None) -> None:
        target = exit.target
        if target is None or target.owner is region.owner or target.owner is loop or not self.is_structured:
            return
        if breakable is not None and target is breakable.end:
            return
        stop = region.owner
        assert stop is not None
        # Leave as much as one branch can.
        around: Construct | None = stop
        while around is not None and around is not target.owner:
            if around is breakable or around is loop:
                stop = around
            assert around.region is not None
            around = None if around is loop else around.region.owner
        self.detours.setdefault(stop, {}).setdefault(target, []).append(exit)

    def fold_continuing(self, loop: Construct) -> None:
        """Move the continuing part to the end of the body, where any control flow is allowed."""
        body, continuing = loop.regions
        scope = Construct(op.Scope, self.module.void, [])
        inner = scope.add_region()
        _move(body, inner)
        body.append(scope)
        scope.end.parameters, scope.end.exits = continuing.parameters, continuing.exits
        for result in scope.end.parameters:
            result.region = body
        for exit in scope.end.exits:
            exit.target = scope.end
        _move(continuing, body)
        continuing.parameters, continuing.exits, body.exits = [], body.exits, []
        for exit in continuing.exits:
            exit.target = continuing
        continuing.end_with(
            add_jump(self.module, body, [continuing.add_parameter(one.type) for one in body.parameters])
        )


def _move(source: Region, destination: Region) -> None:
    destination.adopt(source.nodes, len(destination.nodes))
    destination.end_with(source.exit)
    source.nodes = []


def _is_legal_continuing(loop: Construct) -> bool:
    """Whether one last branch is the only way out of the continuing part."""
    body, continuing = loop.regions
    if not continuing.exits:
        return True
    last = continuing.nodes[-1] if continuing.nodes else None
    ways_out = [continuing.exit]
    if isinstance(last, Construct) and is_bare(last) and not last.end.parameters:
        ways_out = [arm.exit for arm in last.regions if arm.exit.target is not last.end]
        ways_out += [continuing.exit] if len(ways_out) == 1 else []
    else:
        last = None
    targets = [exit.target for exit in ways_out]
    if targets != [body] and targets != [body, loop.end] and targets != [loop.end, body]:
        return False
    inside = [node for node in continuing.nodes if isinstance(node, Construct) and node is not last]
    known = set(inside)
    for construct in inside:
        for region in construct.regions:
            target = region.exit.target
            if target is None or target.owner not in known:
                return False
            nested = [node for node in region.nodes if isinstance(node, Construct)]
            inside.extend(nested)
            known.update(nested)
    return True
