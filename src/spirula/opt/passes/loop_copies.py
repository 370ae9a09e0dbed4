"""Passes that copy a loop's body: unswitching and partial unrolling."""

from __future__ import annotations

from spirula.hints import Final
from spirula.ir import generated_opcodes as op
from spirula.ir.editor import Cloner, enclosing, nodes_in
from spirula.ir.effects import EFFECTS, GUARDED
from spirula.ir.generated_enums import Decoration, LoopControl, StorageClass
from spirula.ir.module import Module
from spirula.ir.nodes import Construct, Function, Node, Region
from spirula.opt import options
from spirula.opt.aliases import CONSTANT, Aliases
from spirula.opt.engine import Engine
from spirula.opt.options import Options
from spirula.opt.survey import MAX_FUNCTION_SIZE
from spirula.opt.trips import count_trips

# Each unswitched test doubles its loop, so a function may grow by only this many nodes.
_UNSWITCHING_BUDGET: Final = 5000


def loops_of(function: Function) -> list[Construct]:
    """Outer loops come first."""
    return [node for node in function.nodes() if node.op == op.Loop and isinstance(node, Construct)]


def wrap(module: Module, loop: Construct, opcode: int, args: list[Node]) -> Construct:
    """Put an empty construct in the loop's place, which gives the loop's results."""
    region = loop.region
    assert region is not None
    wrapper = Construct(opcode, module.void, args)
    wrapper.region, wrapper.end.parameters = region, loop.end.parameters
    region.nodes[region.nodes.index(loop)] = wrapper
    return wrapper


def finish_with(module: Module, region: Region, loop: Node) -> None:
    """End a region of a wrapper with the results of the loop in it."""
    assert region.owner is not None and isinstance(loop, Construct)
    region.end_with(module.jump(region.owner.end, list(loop.end.parameters)))


def unswitch_loops(module: Module, settings: Options) -> None:
    engine = Engine(module, settings)
    for function in module.functions:
        room = _UNSWITCHING_BUDGET
        while room > 0:
            uniform, spent = _uniform_values(function, engine.aliases), 0
            done: set[Node] = set()
            for loop in loops_of(function):
                inside = nodes_in(loop) if loop not in done and spent < room else []
                outside = {None, *enclosing(loop)}
                for test in inside:
                    if test.op in (op.If, op.Switch) and isinstance(test, Construct) and len(test.regions) > 1:
                        selector = test.args[0]
                        is_uniform = selector in uniform or (selector.region is None and not selector.is_constant())
                        if is_uniform and selector.region in outside and len(inside) * len(test.regions) <= room:
                            _unswitch(module, loop, test)
                            done.update(inside)
                            spent += len(inside) * len(test.regions)
                            break
            if not spent:
                break
            room -= spent
            engine.sweep(function, options.BRANCHES)


def _uniform_values(function: Function, aliases: Aliases) -> set[Node]:
    """Those that are the same in every invocation, so that branching on them splits no subgroup."""
    uniform: set[Node] = set()
    for node in function.nodes():
        if EFFECTS[node.op] <= GUARDED or node.op == op.Load:
            is_uniform = all(arg.region is None or arg in uniform for arg in node.args)
            if node.op == op.Load:
                pointer = node.args[0]
                is_uniform &= aliases.memory_of(pointer) == CONSTANT and pointer.type.storage != StorageClass.Input
            elif op.GlslInterpolateAtCentroid <= node.op <= op.GlslInterpolateAtOffset:
                is_uniform = False
            if is_uniform or node.decoration(Decoration.Uniform) is not None:
                uniform.add(node)
    return uniform


def _unswitch(module: Module, loop: Construct, test: Construct) -> None:
    selector = test.args[0]
    wrapper = wrap(module, loop, test.op, [selector])
    listed = {case for region in test.regions for case in region.cases}
    unlisted = min(set(range(len(listed) + 1)) - listed)
    for place, arm in enumerate(test.regions):
        region, cloner = wrapper.add_region(), Cloner()
        region.cases, region.is_default = list(arm.cases), arm.is_default
        value = 1 - place if test.op == op.If else arm.cases[0] if arm.cases else unlisted
        finish_with(module, region, cloner.node(loop, region))
        cloner.values[test].args[0] = module.constant(selector.type, value)


def unroll_partly(module: Module, factor: str) -> None:
    engine, count = Engine(module, Options()), int(factor)
    for function in module.functions:
        hinted = [loop for loop in loops_of(function) if loop.literals[0] & LoopControl.Unroll and count > 1]
        innermost = [loop for loop in hinted if not any(node.op == op.Loop for node in nodes_in(loop))]
        if not innermost:
            continue
        room = MAX_FUNCTION_SIZE - engine.survey(function, 0).size
        for loop in innermost:
            room -= count * len(nodes_in(loop))
            if room >= 0:
                _repeat(module, loop, count)
        engine.sweep(function, options.BRANCHES)


def _repeat(module: Module, loop: Construct, count: int) -> None:
    """Every copy keeps the loop's test, unless the trips are known to divide evenly."""
    trips = count_trips(loop, 1 << 16)
    is_even = trips is not None and trips.is_first and (trips.entries - 1) % count == 0
    old_body, old_continuing = loop.regions
    loop.regions, loop.literals = [], (LoopControl.DontUnroll,)
    body, continuing = loop.add_region(), loop.add_region()
    values = [body.add_parameter(parameter.type) for parameter in old_body.parameters]
    for number in range(count):
        cloner = Cloner()
        cloner.values.update(zip(old_body.parameters, values, strict=True))
        for region, target in ((old_body, old_continuing), (old_continuing, old_body)):
            scope = Construct(op.Scope, module.void, [])
            body.append(scope)
            values = [scope.add_result(parameter.type) for parameter in target.parameters]
            cloner.labels[target] = scope.end
            cloner.contents(region, scope.add_region())
            cloner.values.update(zip(target.parameters, values, strict=True))
        if trips is not None and is_even and number:
            cloner.values[trips.test].args = [module.constant(module.boolean, 1 - trips.leaves_on)]
    body.end_with(module.jump(continuing, list(values)))
    continuing.end_with(module.jump(body, [continuing.add_parameter(value.type) for value in values]))
