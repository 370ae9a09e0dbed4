"""Renumbering descriptor sets and bindings, and what the passes over resources share."""

from __future__ import annotations

from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import Decoration
from spirula.ir.module import Module
from spirula.ir.nodes import Node, Type
from spirula.opt.aliases import innermost_element
from spirula.opt.calls import forget
from spirula.opt.passes.interface import variables_used_by
from spirula.spirv.specialization import literal_of


def resources(module: Module) -> dict[Node, tuple[int, int]]:
    """Each variable that has a descriptor set and a binding, with those."""
    places = {
        one: (literal_of(one, Decoration.DescriptorSet), literal_of(one, Decoration.Binding))
        for one in module.variables()
    }
    return {
        one: (number, binding)
        for one, (number, binding) in places.items()
        if number is not None and binding is not None
    }


def add_like(module: Module, old: Node, contents: Type, name: str | None) -> Node:
    """A variable with the storage class and decorations of `old`."""
    variable = module.add_variable(module.pointer(old.type.storage, contents))
    variable.name, variable.decorations = name, old.decorations
    return variable


def drop_variables(module: Module, gone: set[Node]) -> None:
    module.globals = [node for node in module.globals if node not in gone]
    for entry in module.entry_points:
        entry.interface = [variable for variable in entry.interface if variable not in gone]
    forget(module, gone)


def switch_set(module: Module, text: str) -> None:
    old, new = map(int, text.split(":"))
    for variable in module.variables():
        if literal_of(variable, Decoration.DescriptorSet) == old:
            variable.decorate(Decoration.DescriptorSet, (new,))


def resolve_conflicts(module: Module) -> None:
    """A sampler moves past the resource that it clashes with, and pushes later bindings along as far as it must."""
    is_settled = False
    while not is_settled:
        is_settled = True
        for entry in module.entry_points:
            used = variables_used_by(module, entry)
            places = {variable: place for variable, place in resources(module).items() if variable in used}
            is_sampler = {one: innermost_element(one.type.element).op == op.TypeSampler for one in places}
            previous, previous_place, binding = None, (-1, -1), -1
            order = {one: (place, is_sampler[one]) for one, place in places.items()}
            for variable in sorted(order, key=order.__getitem__):
                place = places[variable]
                # Other resources that share a binding are views of one buffer, and stay together.
                if place != previous_place or (
                    is_sampler[variable] and previous is not None and not is_sampler[previous]
                ):
                    binding = max(place[1], binding + 1 if place[0] == previous_place[0] else 0)
                if binding != place[1]:
                    variable.decorate(Decoration.Binding, (binding,))
                    is_settled = False
                previous, previous_place = variable, place
