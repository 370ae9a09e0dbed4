"""Counts a loop's trips by running the part of it that decides when it ends, and decides whether to unroll it."""

from __future__ import annotations

from spirula.hints import Final, final
from spirula.ir import generated_opcodes as op
from spirula.ir.evaluate import FAMILIES, LANES
from spirula.ir.evaluate_scalars import evaluate_scalar
from spirula.ir.generated_enums import LoopControl
from spirula.ir.nodes import Construct, Exit, Node, Region
from spirula.opt import options
from spirula.opt.survey import MAX_FUNCTION_SIZE, LoopFacts

UNKNOWN: Final = -1
# A loop's own blocks, branches, test and step, in instructions; three of them are nodes.
_OVERHEAD: Final = 11
_CONTROL_NODES: Final = 3
# How many instructions unrolling may add to a loop that does not ask for it.
GROWTH_BUDGET: Final = 8
_MAX_DEPTH: Final = 16


@final
class Trips:
    """The `If` that ends a loop, and the value of its condition that does. `is_first` if it opens the body."""

    def __init__(self, test: Construct, leaves_on: int, is_first: bool) -> None:
        self.test = test
        self.leaves_on = leaves_on
        self.is_first = is_first
        # How often the body starts, which includes a last start that only tests and leaves.
        self.entries = 0


@final
class Unrolling:
    def __init__(self, entries: int, size: int) -> None:
        self.entries = entries
        self.size = size


def plan_unrolling(loop: Construct, abilities: int, room: int) -> Unrolling | None:
    """`room` is how many nodes the function may still grow by."""
    facts = loop.note
    if not isinstance(facts, LoopFacts) or loop.literals[0] & LoopControl.DontUnroll:
        return None
    size = max(facts.size - _CONTROL_NODES, 1)
    budget = -1
    if abilities & (options.UNROLL_SMALL | options.UNROLL_SHRINKING):
        budget = size + _OVERHEAD + (GROWTH_BUDGET if abilities & options.UNROLL_SMALL else 0)
    # A hint is obeyed at any size if the result is straight code: no other way out or round, and no loop left inside.
    is_plain = facts.way_out_count == 1 and len(facts.continues) == 1
    if abilities & options.UNROLL_HINTED and loop.literals[0] & LoopControl.Unroll and is_plain:
        whole = size
        for inner in facts.inner:
            plan = plan_unrolling(inner, abilities, room)
            if plan is None:
                break
            whole += plan.size
        else:
            size, budget = whole, min(room, MAX_FUNCTION_SIZE)
    if budget < 0:
        return None
    trips = count_trips(loop, budget // size)
    return None if trips is None else Unrolling(trips.entries, (trips.entries - trips.is_first) * size)


def count_trips(loop: Construct, most: int) -> Trips | None:
    """The loop must have been surveyed. It may still leave early by another way."""
    facts = loop.note
    assert isinstance(facts, LoopFacts)
    for test in _tests(loop, facts):
        trips = Trips(test, 1 - _leaving_arm(test, loop), test is _first_construct(loop.regions[0]))
        counter = Counter(loop, facts)
        while trips.entries < most + trips.is_first:
            trips.entries += 1
            condition = counter.value(test.args[0], 0)
            if condition == trips.leaves_on:
                return trips
            if condition == UNKNOWN or not counter.advance():
                break
    return None


def values_by_trip(loop: Construct, node: Node, count: int) -> list[int]:
    """The bits of a value of the loop in each of its first trips, or UNKNOWN."""
    facts = loop.note
    assert isinstance(facts, LoopFacts)
    counter, values = Counter(loop, facts), [UNKNOWN] * count
    for trip in range(count):
        values[trip] = counter.value(node, 0)
        if values[trip] == UNKNOWN:
            break
        counter.advance()
    return values


def _first_construct(region: Region) -> Node | None:
    for node in region.nodes:
        if isinstance(node, Construct):
            return node
    return None


def _tests(loop: Construct, facts: LoopFacts) -> list[Construct]:
    """The first few `If`s that every trip passes, and that have an arm which ends the loop."""
    tests: list[Construct] = []
    for region, onward in ((loop.regions[0], facts.continues), (loop.regions[1], facts.repeats)):
        first = _first_construct(region)
        for node in region.nodes:
            if isinstance(node, Construct) and node.op == op.If and len(tests) < 3 and _leaving_arm(node, loop) >= 0:
                if node is first or all(_is_at_or_after(exit, node) for exit in onward):
                    tests.append(node)
    return tests


def _is_at_or_after(exit: Exit, test: Construct) -> bool:
    return exit.region is test.region or (exit.region is not None and exit.region.owner is test)


def _leaving_arm(test: Construct, loop: Construct) -> int:
    for index, arm in enumerate(test.regions):
        if arm.exit.target is loop.end and _first_construct(arm) is None:
            return index
    return UNKNOWN


@final
class Counter:
    def __init__(self, loop: Construct, facts: LoopFacts) -> None:
        self.loop = loop
        self.facts = facts
        self.values: dict[Node, int] = {}
        # The known parameters of the body in this trip, by place.
        self.current: dict[int, int] = {}
        self.begin({index: self.value(first, 0) for index, first in enumerate(loop.args)})

    def begin(self, parameters: dict[int, int]) -> None:
        self.current = {index: bits for index, bits in parameters.items() if bits != UNKNOWN}
        self.values = {self.loop.regions[0].parameters[index]: bits for index, bits in self.current.items()}

    def advance(self) -> bool:
        """Go on to the next trip. Gives whether anything changed."""
        previous = self.current
        self.begin({index: self.agreed(self.facts.repeats, index, 0) for index in previous})
        return self.current != previous

    def agreed(self, exits: list[Exit], index: int, depth: int) -> int:
        found = {self.value(exit.args[index], depth + 1) for exit in exits}
        return found.pop() if len(found) == 1 else UNKNOWN

    def value(self, node: Node, depth: int) -> int:
        """Regions that are open are being copied, so their values are known by their copies."""
        region = node.region
        if region is None or region.is_open:
            known = node.copy or node
            return known.bits if known.op == op.Constant else UNKNOWN
        bits = self.values.get(node)
        if bits is None:
            bits = self.values[node] = UNKNOWN if depth > _MAX_DEPTH else self.compute(node, region, depth)
        return bits

    def compute(self, node: Node, region: Region, depth: int) -> int:
        if node.op == op.Parameter and region is self.loop.regions[1] and node in region.parameters:
            return self.agreed(self.facts.continues, region.parameters.index(node), depth)
        is_integral = node.type.op == op.TypeInt or node.type.op == op.TypeBool
        is_scalar = FAMILIES[node.op] == LANES or node.op == op.Bitcast or node.op == op.CopyObject
        if not is_integral or not is_scalar or len(node.args) > 2 or node.args[0].type.op == op.TypeFloat:
            return UNKNOWN
        first = self.value(node.args[0], depth + 1)
        second = UNKNOWN if first == UNKNOWN else self.value(node.args[-1], depth + 1)
        return UNKNOWN if second == UNKNOWN else evaluate_scalar(node.op, node.type, node.args[0].type, first, second)
