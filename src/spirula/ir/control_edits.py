"""Edits to control flow. They need, and keep, the `exits` of every label: see `Function.gather_exits`."""

from __future__ import annotations

from spirula.ir import generated_opcodes as op
from spirula.ir.module import Module
from spirula.ir.nodes import Construct, Exit, Label, Node, Region


def add_jump(module: Module, target: Label, values: list[Node]) -> Exit:
    exit = module.jump(target, values)
    target.exits.append(exit)
    return exit


def as_copies(parameters: list[Node], values: list[Node]) -> list[Node]:
    """Turn parameters into plain copies of the only values that they can have."""
    for index, parameter in enumerate(parameters):
        parameter.op, parameter.args = op.CopyObject, [values[index]]
    return parameters


def splice(scope: Construct, region: Region, index: int) -> None:
    """Put the contents of the `Scope` at `index` in its place. Only its own exit, if any, may go to its end."""
    inner = scope.regions[0]
    nodes = inner.nodes
    if scope.end.exits:
        nodes.extend(as_copies(scope.end.parameters, inner.exit.args))
        del region.nodes[index]
    else:
        del region.nodes[index:]
        region.end_with(inner.exit)
    region.adopt(nodes, index)


def reroute(module: Module, stop: Construct, region: Region, index: int, target: Label, exits: list[Exit]) -> None:
    """Send `exits` to the end of `stop`, which stands before `index`, and on to `target` from there.

    Where other paths reach that end and go elsewhere, a flag tells them apart.
    """
    end = stop.end
    others, padding = end.exits, [module.undefined(result.type) for result in end.parameters]
    is_last = index == len(region.nodes)
    is_shared = is_last and region.exit.target is target
    places = {result: place for place, result in enumerate(end.parameters)}
    values = [stop.add_result(parameter.type) for parameter in target.parameters]
    for other in others:
        if is_shared:
            other.args.extend([other.args[places[arg]] if arg in places else arg for arg in region.exit.args])
        else:
            other.args.extend([module.undefined(value.type) for value in values])
    rerouted = set(exits)
    target.exits = [exit for exit in target.exits if exit not in rerouted]
    for exit in exits:
        exit.target, exit.args = end, padding + exit.args
    end.exits = others + exits
    if is_shared:
        region.exit.args = values
    elif is_last and not others and region.exit.target is None:
        region.end_with(add_jump(module, target, values))
    else:
        for exit in end.exits:
            exit.args.append(module.true if exit in rerouted else module.false)
        test = Construct(op.If, module.void, [stop.add_result(module.boolean)])
        test.add_region().end_with(add_jump(module, target, values))
        test.add_region().end_with(add_jump(module, test.end, []))
        region.insert(index, test)
