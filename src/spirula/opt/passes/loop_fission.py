"""Splits one loop into two, and joins two into one, where no iteration can tell the difference."""

from __future__ import annotations

from spirula.hints import Final
from spirula.ir import generated_opcodes as op
from spirula.ir.editor import Cloner
from spirula.ir.effects import EFFECTS, GUARDED
from spirula.ir.module import Module
from spirula.ir.nodes import Construct, Function, Node
from spirula.opt import options
from spirula.opt.aliases import CONSTANT, UNSTABLE, Aliases, are_disjoint, is_chain, is_plain_access, root_of
from spirula.opt.engine import Engine
from spirula.opt.options import Options
from spirula.opt.passes.loop_copies import loops_of
from spirula.opt.trips import count_trips, values_by_trip

_MAX_TRIPS: Final = 1 << 12
# Dependences are tested pair by pair.
_MAX_ACCESSES: Final = 256


class StraightLoop:
    """A counted loop whose body is values, its test, then values, loads and stores."""

    def __init__(self, loop: Construct, test: Construct, entries: int, leaves_on: int) -> None:
        self.loop = loop
        self.body = loop.regions[0]
        self.test = test
        self.entries = entries
        self.leaving = test.regions[1 - leaves_on].exit
        place = self.body.nodes.index(test)
        self.head, self.tail = self.body.nodes[:place], self.body.nodes[place + 1 :]
        self.accesses = [node for node in self.tail if node.op == op.Load or node.op == op.Store]

    def pressure(self) -> int:
        """The most values that are live at once."""
        live = {arg for node in self.body.nodes for arg in node.args if arg.region not in (None, self.body)}
        live.update(arg for arg in self.body.exit.args if arg.region is not None)
        most = len(live)
        for node in reversed(self.body.nodes):
            live.discard(node)
            live.update(arg for arg in node.args if arg.region is not None)
            most = max(most, len(live))
        return most


def _straight_loops(engine: Engine, function: Function) -> list[StraightLoop]:
    if not any(loop.args for loop in loops_of(function)):
        return []
    engine.sweep(function, options.RESHAPE)
    engine.survey(function, 0)
    found = []
    for loop in loops_of(function):
        body, continuing = loop.regions
        if continuing.nodes or body.exit.target is not continuing or continuing.exit.args != continuing.parameters:
            continue
        trips = count_trips(loop, _MAX_TRIPS) if sum(isinstance(node, Construct) for node in body.nodes) == 1 else None
        if trips is None or not trips.is_first or any(arm.nodes for arm in trips.test.regions):
            continue
        one = StraightLoop(loop, trips.test, trips.entries, trips.leaves_on)
        accesses = set(one.accesses)
        is_pure = all(EFFECTS[node.op] <= GUARDED for node in one.head + one.tail if node not in accesses)
        is_plain = all(
            is_plain_access(node) and engine.aliases.memory_of(node.args[0]) != UNSTABLE for node in accesses
        )
        if is_pure and is_plain and len(accesses) <= _MAX_ACCESSES:
            found.append(one)
    return found


def _conflict(aliases: Aliases, one: Node, other: Node) -> bool:
    """Whether the order of two accesses, in any two iterations, may matter."""
    memory = aliases.memory_of(one.args[0])
    if op.Store not in (one.op, other.op) or memory == CONSTANT:
        return False
    if memory != aliases.memory_of(other.args[0]):
        return aliases.has_generic
    return not are_disjoint(root_of(one.args[0]), root_of(other.args[0]))


def _accesses_behind(loop: StraightLoop, values: list[Node]) -> set[Node]:
    carried = dict(zip(loop.body.parameters, loop.body.exit.args, strict=True))
    seen, pending = set(values), list(values)
    for node in pending:
        fresh = {arg for arg in ([carried[node]] if node in carried else node.args) if arg.region is loop.body} - seen
        seen |= fresh
        pending += fresh
    return seen.intersection(loop.accesses)


def split_loops(module: Module, limit: str) -> None:
    engine = Engine(module, Options())
    for function in module.functions:
        crowded = [loop for loop in _straight_loops(engine, function) if loop.pressure() > int(limit)]
        if [loop for loop in crowded if _split(engine.aliases, loop)]:
            engine.clean(function)


def _split(aliases: Aliases, loop: StraightLoop) -> bool:
    """A copy in front takes the first half of the groups of stores that depend on nothing else in the loop."""
    stores = [node for node in loop.accesses if node.op == op.Store]
    groups: list[set[Node]] = []
    for group in [_accesses_behind(loop, [store]) for store in stores] + [_accesses_behind(loop, loop.leaving.args)]:
        tied = [old for old in groups if any(a is b or _conflict(aliases, a, b) for a in old for b in group)]
        groups = [old for old in groups if old not in tied] + [group.union(*tied)]
    # The last group is the one that the loop's results depend on, which stays.
    movable = groups[:-1]
    moved = {node for group in movable[: max(len(movable) // 2, 1)] for node in group if node.op == op.Store}
    region = loop.loop.region
    if not moved or region is None or (len(moved) == len(stores) and not groups[-1]):
        return False
    cloner = Cloner()
    cloner.node(loop.loop, region)
    copy = region.nodes.pop()
    region.nodes.insert(region.nodes.index(loop.loop), copy)
    assert isinstance(copy, Construct)
    staying = {cloner.values[store] for store in stores if store not in moved}
    copy.regions[0].nodes = [node for node in copy.regions[0].nodes if node not in staying]
    loop.body.nodes = [node for node in loop.body.nodes if node not in moved]
    return True


def fuse_loops(module: Module, limit: str) -> None:
    engine = Engine(module, Options())
    for function in module.functions:
        loops = _straight_loops(engine, function)
        counters = {loop: _counters(loop) for loop in loops[:_MAX_ACCESSES]}
        first = None
        for second in counters:
            if (
                first
                and first.pressure() + second.pressure() <= int(limit)
                and _can_fuse(engine.aliases, first, second, counters)
            ):
                _fuse(first, second)
                counters[first].update(counters[second])
            else:
                first = second


def _counters(loop: StraightLoop) -> dict[Node, tuple[int, ...]]:
    """The parameters that have a known and different value in each trip."""
    series = {one: tuple(values_by_trip(loop.loop, one, loop.entries)) for one in loop.body.parameters}
    return {one: values for one, values in series.items() if min(values) >= 0 and len(set(values)) == len(values)}


def _can_fuse(
    aliases: Aliases,
    first: StraightLoop,
    second: StraightLoop,
    counters: dict[StraightLoop, dict[Node, tuple[int, ...]]],
) -> bool:
    region = first.loop.region
    if region is None or second.loop.region is not region or first.entries != second.entries:
        return False
    between = region.nodes[region.nodes.index(first.loop) + 1 : region.nodes.index(second.loop)]
    users = [*between, second.loop, *second.body.nodes, second.body.exit, second.leaving]
    results = set(first.loop.end.parameters)
    if any(EFFECTS[node.op] > GUARDED for node in between) or any(
        arg in results for node in users for arg in node.args
    ):
        return False

    def place(loop: StraightLoop, access: Node) -> object:
        """Equal for two accesses that meet only in the same trip."""
        pointer = access.args[0]
        if not is_chain(pointer) or not any(index in counters[loop] for index in pointer.args[1:]):
            return access
        return [counters[loop].get(arg, arg) for arg in pointer.args]

    pairs = [(one, other) for one in first.accesses for other in second.accesses]
    return all(not _conflict(aliases, one, other) or place(first, one) == place(second, other) for one, other in pairs)


def _fuse(first: StraightLoop, second: StraightLoop) -> None:
    loop, body, region = first.loop, first.body, first.loop.region
    assert region is not None
    region.nodes.remove(loop)
    region.nodes[region.nodes.index(second.loop)] = loop
    for parameter in second.body.parameters:
        parameter.region = body
        loop.regions[1].exit.args.append(loop.regions[1].add_parameter(parameter.type))
    body.parameters += second.body.parameters
    loop.args += second.loop.args
    loop.end.parameters += second.loop.end.parameters
    first.leaving.args += second.leaving.args
    body.exit.args += second.body.exit.args
    first.head += second.head
    first.tail += second.tail
    first.accesses += second.accesses
    body.nodes = []
    body.adopt([*first.head, first.test, *first.tail], 0)
