"""Combines images with their samplers, and takes combined ones apart."""

from __future__ import annotations

from spirula.errors import Error
from spirula.ir import debug
from spirula.ir import generated_opcodes as op
from spirula.ir.editor import all_nodes, edit, remove_if_unused, users_of
from spirula.ir.generated_enums import Dim
from spirula.ir.module import Module
from spirula.ir.nodes import Node, Type
from spirula.opt.aliases import innermost_element, is_chain
from spirula.opt.passes.bindings import add_like, drop_variables, resources


def _can_be_sampled(image: Type) -> bool:
    """The "Sampled" operand is 2 for a storage image."""
    return image.literals[4] != 2 and image.literals[0] != Dim.Buffer


def combine_images(module: Module, text: str) -> None:
    wanted = {tuple(map(int, pair.split(":"))) for pair in text.split()}
    places = {variable: place for variable, place in resources(module).items() if place in wanted}
    images = {variable for variable in places if variable.type.element.op == op.TypeImage}
    samplers = {variable for variable in places if variable.type.element.op == op.TypeSampler}
    users = users_of(all_nodes(module)) if places else {}
    for sampler in samplers:
        if not any(places[image] == places[sampler] for image in images):
            raise Error("the sampler at {}:{} has no image there to be combined with".format(*places[sampler]))
    images = {
        image
        for image in images
        if _can_be_sampled(image.type.element) and all(use.op == op.Load for use in users.get(image, []))
    }
    for image in images:
        image.type = module.pointer(image.type.storage, module.type(op.TypeSampledImage, [image.type.element]))
    combined: dict[Node, Node] = {}
    for node, editor in edit(module) if images else ():
        if node.op == op.Load and node.args[0] in images:
            image = editor.after(op.Image, node.type, node)
            node.type, combined[image] = node.args[0].type.element, node
            editor.redirect(image)
        elif node.op == op.SampledImage and node.args[0] in combined and node.args[1].op == op.Load:
            both = combined[node.args[0]]
            if places.get(node.args[1].args[0]) == places[both.args[0]] and both.type is node.type:
                editor.replace(both)
    remove_if_unused(
        module, {*combined, *(load for one in samplers for load in users.get(one, []) if load.op == op.Load)}
    )
    users = users_of(all_nodes(module)) if samplers else {}
    drop_variables(module, {sampler for sampler in samplers if sampler not in users})


def _is_combined(type: Type) -> bool:
    return type.is_pointer() and innermost_element(type.element).op == op.TypeSampledImage


def _halves(module: Module, type: Type) -> list[Type]:
    """The type with the image, and with a sampler, in place of the combination."""
    if type.op == op.TypeSampledImage:
        return [type.element, module.type(op.TypeSampler, [])]
    return [module.type(type.op, [half, *type.args[1:]], type.literals) for half in _halves(module, type.element)]


def split_sampled_images(module: Module) -> None:
    pairs: dict[Node, list[Node]] = {}
    for variable in module.variables():
        if _is_combined(variable.type):
            names = [variable.name and f"{variable.name}_{half}" for half in ("image", "sampler")]
            types = _halves(module, variable.type.element)
            pairs[variable] = [add_like(module, variable, type, name) for type, name in zip(types, names, strict=True)]
    if not pairs:
        return
    variables = set(pairs)
    for function in module.functions:
        old, function.body.parameters = function.body.parameters, []
        for parameter in old:
            if _is_combined(parameter.type):
                pairs[parameter] = [function.body.add_parameter(type) for type in _halves(module, parameter.type)]
            else:
                function.body.parameters.append(parameter)
    for node, editor in edit(module):
        if not any(arg in pairs for arg in node.args):
            continue
        if node.op == op.FunctionCall:
            node.args = [half for arg in node.args for half in pairs.get(arg, [arg])]
        elif debug.is_marker(node.op):
            editor.remove()
        elif is_chain(node) or node.op in (op.CopyObject, op.Load, op.CompositeExtract):
            halves = []
            for type, source in zip(_halves(module, node.type), pairs[node.args[0]], strict=True):
                halves.append(editor.before(node.op, type, source, *node.args[1:], literals=node.literals))
                halves[-1].decorations = node.decorations
            if node.type.op == op.TypeSampledImage:
                node.op, node.args, node.literals = op.SampledImage, halves, ()
            else:
                pairs[node] = halves
                editor.remove()
        else:
            raise Error("--split-combined-image-sampler needs combined samplers to be only indexed, loaded and passed")
    drop_variables(module, variables)
