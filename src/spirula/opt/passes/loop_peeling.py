"""Splits a counted loop in two at the trip where one of its branches changes sides."""

from __future__ import annotations

from itertools import groupby

from spirula.hints import Final
from spirula.ir import generated_opcodes as op
from spirula.ir.editor import Cloner, nodes_in
from spirula.ir.module import Module
from spirula.ir.nodes import Construct, Exit, Node
from spirula.opt import options
from spirula.opt.engine import Engine
from spirula.opt.options import Options
from spirula.opt.passes.loop_copies import finish_with, loops_of, wrap
from spirula.opt.trips import UNKNOWN, Trips, count_trips, values_by_trip

_MAX_TRIPS: Final = 1 << 12


def peel_loops(module: Module, settings: Options) -> None:
    engine = Engine(module, settings)
    for function in module.functions:
        loops = loops_of(function)
        if not loops:
            continue
        engine.survey(function, 0)
        room = settings.peeling_limit
        done: set[Node] = set()
        for loop in loops:
            inside = [] if loop in done else nodes_in(loop)
            branches = [node for node in inside if node.op == op.If]
            trips = count_trips(loop, _MAX_TRIPS) if len(branches) > 1 and len(inside) <= room else None
            if trips is not None and any(_peel(module, loop, trips, one) for one in branches if one is not trips.test):
                done.update(inside)
                room -= len(inside)
        if done:
            engine.sweep(function, options.BRANCHES)


def _peel(module: Module, loop: Construct, trips: Trips, branch: Node) -> bool:
    # A last entry that only tests and leaves does not reach a branch after the test.
    sides = values_by_trip(loop, branch.args[0], trips.entries - trips.is_first)
    runs = [(side, len(list(run))) for side, run in groupby(sides)]
    if len(runs) != 2 or UNKNOWN in sides:
        return False
    region = wrap(module, loop, op.Scope, []).add_region()
    assert region.owner is not None
    cloner = Cloner()
    first = cloner.node(loop, region)
    assert isinstance(first, Construct)
    cloner.values[branch].args = [module.constant(module.boolean, runs[0][0])]
    cloner.values[trips.test].args = [module.constant(module.boolean, 1 - trips.leaves_on)]
    for node in nodes_in(first):
        if isinstance(node, Exit) and node.target is first.end:
            node.target = region.owner.end
    _stop_after(module, first, runs[0][1])
    cloner = Cloner()
    second = cloner.node(loop, region)
    second.args = list(first.end.parameters)
    cloner.values[branch].args = [module.constant(module.boolean, runs[1][0])]
    finish_with(module, region, second)
    return True


def _stop_after(module: Module, loop: Construct, count: int) -> None:
    """Make the loop end after so many trips, with the values that the next would start with."""
    body = loop.regions[0]
    carried = list(body.parameters)
    loop.end.parameters = []
    for parameter in carried:
        loop.add_result(parameter.type)
    counter = body.add_parameter(module.integer())
    loop.args.append(module.uint(0))
    for node in nodes_in(loop):
        if isinstance(node, Exit) and node.target is body and node.region is not None:
            node.args.append(node.region.append(Node(op.IAdd, counter.type, [counter, module.uint(1)])))
    test = Construct(
        op.If, module.void, [body.insert(0, Node(op.IEqual, module.boolean, [counter, module.uint(count)]))]
    )
    test.add_region().end_with(module.jump(loop.end, carried))
    test.add_region().end_with(module.jump(test.end, []))
    body.insert(1, test)
