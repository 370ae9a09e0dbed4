"""Emits a gang's control flow.

A construct in which all lanes go the same way is made of ordinary branches. A divergent one runs each of its
regions in turn, under a mask, and an exit only adds its lanes to the mask of its target. At a barrier the function
returns a number, with which it is called again once the workgroup's other gangs have come as far.

What diverges, and the shapes of the labels' parameters, are found by emitting: each pass starts from what the
last one learned, until one learns nothing.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from spirula.ir import generated_opcodes as op
from spirula.ir.effects import EFFECTS, PURE
from spirula.ir.nodes import Construct, Exit, Label, Node, Region
from spirula.run.native import job
from spirula.run.native.code import Code, Lanes, Slot
from spirula.run.native.instructions import Instructions
from spirula.run.native.kernel_facts import USUAL_TRIPS, Facts
from spirula.run.native.shapes import VARYING, Shape, joined
from spirula.run.native.values import leaf, leaves, rebuilt, refusal

FINISHED, CANCELLED = -1, -2
# An arm of so few pure nodes runs without first asking whether any lane takes it.
_CHEAP_NODES = 8
_MAX_UNPOLLED_TRIPS = 1024


@dataclass
class Lessons:
    divergent: set[Construct] = field(default_factory=set)
    # The constructs that some lanes leave for an outer label while others stay.
    losing_lanes: set[Construct] = field(default_factory=set)
    shapes: dict[Node, list[Shape]] = field(default_factory=dict)
    passes: int = 0
    are_new: bool = False


@dataclass
class Target:
    """A label's block, and the slots through which it gets its lanes and its parameters' scalars."""

    block: str
    mask: Slot
    slots: dict[Node, list[Slot]]


@dataclass
class Open:
    """A construct that is being emitted."""

    node: Construct
    is_divergent: bool
    # The mask throughout it, if that cannot change.
    steady_mask: Lanes | None
    # In a divergent one, where the lanes that wait go on when the current ones have all left.
    next_block: str = ""


class Control:
    def __init__(self, code: Code, facts: Facts, lessons: Lessons) -> None:
        self.code, self.facts, self.lessons = code, facts, lessons
        self.body = Instructions(code, facts)
        self.open: list[Open] = []
        self.targets: dict[Label, Target] = {}
        self.barriers = 0
        # How many nodes have been emitted since the innermost loop began, as a measure of time.
        self.work = 0

    def emit_function(self) -> None:
        code = self.code
        code.start("resume0")
        self.body.initialize()
        self._region(self.facts.function.body)
        for label, result in (("finished", FINISHED), ("cancelled", CANCELLED)):
            code.start(label)
            code.line(f"ret i32 {result}")
        cases = " ".join(f"i32 {number}, label %resume{number}" for number in range(1, self.barriers + 1))
        code.prologue.append(f"switch i32 %state, label %resume0 [{cases}]")

    def _region(self, region: Region) -> None:
        code = self.code
        for node in region.nodes:
            self.work += 1
            code.frequency = USUAL_TRIPS ** self.facts.loop_depths[region]
            if isinstance(node, Construct):
                self._construct(node)
                continue
            self.body.emit(node)
            if self.facts.has_barriers and self.facts.is_barrier(node):
                self.barriers += 1
                code.line(f"ret i32 {self.barriers}")
                code.start(f"resume{self.barriers}")
                code.epoch += 1
        self._exit(region.exit)

    def _learn(self, known: set[Construct], construct: Construct) -> None:
        self.lessons.are_new |= construct not in known
        known.add(construct)

    def _when_gone(self) -> str:
        return next((one.next_block for one in reversed(self.open) if one.is_divergent), "finished")

    def _exit(self, exit: Exit) -> None:
        if exit.op == op.Trap:
            self._trap(exit)
        elif exit.op not in (op.Exit, op.Return, op.Unreachable):
            raise refusal(exit)
        owner, has_left_others = None, False
        for one in reversed(self.open):
            if exit.target and one.node is exit.target.owner:
                owner = one
                break
            has_left_others |= one.is_divergent
            if has_left_others:
                self._learn(self.lessons.losing_lanes, one.node)
        if exit.target is None or owner is None:
            self.code.jump(self._when_gone())
            return
        if has_left_others:
            self._learn(self.lessons.divergent, owner.node)
        self._give(exit.target, exit.args, self.body.mask, owner)
        self.code.jump(self._when_gone() if owner.is_divergent else self.targets[exit.target].block)

    def _trap(self, exit: Exit) -> None:
        if exit.literals[0] >> job.TRAP_CODE_BITS:
            raise refusal(exit, "so large an error code")
        records = self.body.positions.global_index() << job.TRAP_CODE_BITS | exit.literals[0]
        lowest = self.code.reduced("umin", self.body.mask.select(records, job.NO_TRAP))
        address = self.code.let(f"getelementptr i64, ptr %job, i64 {job.TRAP}")
        self.code.line(f"atomicrmw umin ptr {address}, {self.code.typed(lowest, False)} monotonic")

    def _is_blended(self, label: Label, index: int, owner: Open) -> bool:
        """Whether lanes can bring different nodes to a parameter, or one node from different trips of a loop."""
        if not owner.is_divergent:
            return False
        nodes = {exit.args[index] for exit in self.facts.exits.get(label, [])}
        if owner.node.op == op.Switch and isinstance(label, Region):
            nodes.add(owner.node.args[owner.node.first_value_index(label) + index])
        depths = self.facts.loop_depths
        return len(nodes) > 1 or any(depths[node.region] > depths[label] for node in nodes)

    def _give(self, label: Label, arguments: list[Node], mask: Lanes, owner: Open, is_first: bool = False) -> None:
        """Hand lanes and their values to a label."""
        target = self.targets[label]
        if not owner.steady_mask:
            target.mask.store(target.mask.load() | mask if owner.is_divergent and not is_first else mask)
        for index, (parameter, argument) in enumerate(zip(label.parameters, arguments, strict=True)):
            values, is_blended = leaves(self.body.value(argument)), self._is_blended(label, index, owner)
            self._learn_shapes(parameter, [VARYING if is_blended else value.shape for value in values])
            for slot, value in zip(target.slots[parameter], values, strict=True):
                slot.store(mask.select(value, slot.load()) if is_blended and not is_first else value)

    def _learn_shapes(self, parameter: Node, shapes: list[Shape]) -> None:
        old = self.lessons.shapes.get(parameter)
        new = shapes if old is None else list(map(joined, old, shapes))
        if new != old:
            # A value that loses one trailing zero on each trip would otherwise take a pass for each.
            is_late = self.lessons.passes > 3 and old is not None
            self.lessons.shapes[parameter] = [shape._replace(zeros=0) if is_late else shape for shape in new]
            self.lessons.are_new = True

    def _open_label(self, label: Label, waits: bool) -> None:
        code, slots = self.code, {}
        for parameter in label.parameters:
            zeros = leaves(self.body.zero(parameter.type))
            shapes = self.lessons.shapes.get(parameter, [code.uniform] * len(zeros))
            slots[parameter] = [Slot(code, zero.type, shape, waits) for zero, shape in zip(zeros, shapes, strict=True)]
            for slot, zero in zip(slots[parameter], zeros, strict=True):
                slot.store(zero)
        self.targets[label] = Target(code.name("label"), Slot(code, "i1", VARYING, waits), slots)
        self.targets[label].mask.store(code.constant("i1", 0))

    def _take_parameters(self, label: Label) -> None:
        for parameter, slots in self.targets[label].slots.items():
            # What this pass has just learned counts at once, so that a chain of labels needs no pass for each.
            shapes = self.lessons.shapes.get(parameter, [slot.shape for slot in slots])
            values = [slot.load(shape) for slot, shape in zip(slots, shapes, strict=True)]
            self.body.values[parameter] = rebuilt(self.body.zero(parameter.type), iter(values))

    def _construct(self, node: Construct) -> None:
        code, lessons, mask = self.code, self.lessons, self.body.mask
        selector = leaf(self.body.value(node.args[0])) if node.op in (op.If, op.Switch) else None
        if selector and not selector.is_uniform:
            lessons.divergent.add(node)
        is_divergent = node in lessons.divergent
        current = Open(node, is_divergent, None if is_divergent or node in lessons.losing_lanes else mask)
        for label in (*node.regions, node.end):
            self._open_label(label, node in self.facts.waiting)
        self._enter(current, selector)
        self.open.append(current)
        work, self.work = self.work, 0
        for index, region in enumerate(node.regions):
            self._inner_region(current, index, region)
        self.open.pop()
        self.work = work + self.work * (_short_trips(node) or 1)
        code.start(self.targets[node.end].block)
        self.body.mask = mask
        if node in lessons.losing_lanes:
            self.body.mask = self.targets[node.end].mask.load()
            if is_divergent:
                self._skip_if_empty(self._when_gone())
        self._take_parameters(node.end)

    def _enter(self, current: Open, selector: Lanes | None) -> None:
        node, code, mask = current.node, self.code, self.body.mask
        blocks = [self.targets[region].block for region in node.regions]
        for region in node.regions if selector else node.regions[:1]:
            start = node.first_value_index(region)
            lanes = mask & _takes(node, region, selector) if selector and current.is_divergent else mask
            self._give(region, node.args[start : start + len(region.parameters)], lanes, current, is_first=True)
        if selector is None or current.is_divergent:
            code.jump(blocks[0])
        elif node.op == op.If:
            code.branch(selector, blocks[0], blocks[1])
        else:
            targets = list(zip(node.regions, blocks, strict=True))
            cases = " ".join(f"{selector.type} {case}, label %{block}" for one, block in targets for case in one.cases)
            default = next(block for region, block in targets if region.is_default)
            code.line(f"switch {code.typed(selector, False)}, label %{default} [{cases}]")
        code.epoch += node.op == op.Loop and node in self.facts.waiting

    def _inner_region(self, current: Open, index: int, region: Region) -> None:
        node, target, end = current.node, self.targets[region], self.targets[current.node.end].block
        is_loop = node.op == op.Loop
        following = node.regions[(index + 1) % 2 :] if is_loop else node.regions[index + 1 :]
        current.next_block = self.targets[following[0]].block if following else end
        self.code.start(target.block)
        self.body.mask = current.steady_mask or target.mask.load()
        if current.is_divergent:
            target.mask.store(self.code.constant("i1", 0))
            if is_loop or not _is_cheap(region):
                self._skip_if_empty(end if is_loop else current.next_block)
        self._take_parameters(region)
        if is_loop and index == 1 and not _short_trips(node):
            self._poll(self.work + len(region.nodes) + 1)
        self._region(region)

    def _skip_if_empty(self, block: str) -> None:
        onward = self.code.name("lanes")
        self.code.branch(self.code.any(self.body.mask), onward, block)
        self.code.start(onward)

    def _poll(self, work: int) -> None:
        onward = self.code.name("onward")
        must_stop = self.code.let(f"call i1 @spend(ptr %job, ptr %fuel, i1 %is_caller, i64 {work})")
        self.code.line(f"br i1 {must_stop}, label %cancelled, label %{onward}")
        self.code.start(onward)


def _takes(node: Construct, region: Region, selector: Lanes) -> Lanes:
    """The lanes that an `If` or a `Switch` sends to a region."""
    if node.op == op.If:
        return selector if region is node.regions[0] else ~selector
    others = [case for other in node.regions if other is not region for case in other.cases]
    matches = selector.code.constant("i1", 0)
    for case in others if region.is_default else region.cases:
        matches |= selector.equals(case)
    return ~matches if region.is_default else matches


def _is_cheap(region: Region) -> bool:
    is_pure = all(EFFECTS[node.op] == PURE and not op.GlslRadians <= node.op <= op.GlslLog2 for node in region.nodes)
    return is_pure and len(region.nodes) <= _CHEAP_NODES and region.exit.op != op.Trap


def _short_trips(loop: Construct) -> int:
    """The trips of a small loop `for (i = a; i < b; i += c)` with constant bounds, or else 0."""
    if loop.op != op.Loop:
        return 0
    body, continuing = loop.regions
    test = next((node for node in body.nodes if isinstance(node, Construct)), None)
    if test is None or test.op != op.If or continuing.exit.target is not body:
        return 0
    condition, leaving = test.args[0], test.regions[1]
    if condition.op not in (op.ULessThan, op.SLessThan) or leaving.nodes or leaving.exit.target is not loop.end:
        return 0
    counter, bound = condition.args
    if counter not in body.parameters or any(isinstance(node, Construct) for node in continuing.nodes):
        return 0
    index = body.parameters.index(counter)
    step = continuing.exit.args[index]
    is_counted = step.op == op.IAdd and step.args[0] is counter and 0 < step.args[1].bits < 1 << 16
    if not is_counted or counter.type.width < 32 or not 0 <= loop.args[index].bits <= bound.bits < 1 << 30:
        return 0
    trips = (bound.bits - loop.args[index].bits) // step.args[1].bits + 1
    is_innermost = not any(node.op == op.Loop for node in _nodes_within(body))
    return trips if trips <= _MAX_UNPOLLED_TRIPS and is_innermost else 0


def _nodes_within(region: Region) -> list[Node]:
    nodes = list(region.nodes)
    for node in nodes:
        if isinstance(node, Construct):
            nodes += [inner for part in node.regions for inner in part.nodes]
    return nodes
