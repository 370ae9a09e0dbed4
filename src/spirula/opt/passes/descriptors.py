"""Reshapes arrays and structs of resources."""

from __future__ import annotations

import math

from spirula.ir import generated_opcodes as op
from spirula.ir.editor import Editor, all_nodes, edit, remove_if_unused, users_of
from spirula.ir.generated_enums import Decoration
from spirula.ir.module import Module
from spirula.ir.nodes import Node, Type
from spirula.opt.aliases import innermost_element, is_chain
from spirula.opt.passes.bindings import add_like, drop_variables, resources


def split_descriptors(module: Module) -> None:
    _split(module, (op.TypeArray, op.TypeStruct))


def split_descriptor_arrays(module: Module) -> None:
    _split(module, (op.TypeArray,))


def split_descriptor_structs(module: Module) -> None:
    _split(module, (op.TypeStruct,))


def is_collection(type: Type) -> bool:
    """Whether it is several resources, and not one buffer's block."""
    is_block = any(one.kind in (Decoration.Block, Decoration.BufferBlock) for one in type.decorations)
    return type.count > 0 and type.op in (op.TypeArray, op.TypeStruct) and not is_block


def _binding_count(type: Type) -> int:
    if not is_collection(type):
        return 1
    return _bindings_before(type, type.count)


def _bindings_before(type: Type, index: int) -> int:
    if type.op == op.TypeArray:
        return index * _binding_count(type.element)
    return sum(_binding_count(member.type) for member in type.args[:index])


def _split(module: Module, kinds: tuple[int, ...]) -> None:
    """One level a round. A variable with a dynamic index stays, and a part that nothing uses gets no variable."""
    while True:
        places = resources(module)
        wholes = {one for one in places if one.type.element.op in kinds and is_collection(one.type.element)}
        users = users_of(all_nodes(module)) if wholes else {}
        wholes = {one for one in wholes if all(_picks_part(use, one, users) for use in users.get(one, []))}
        if not wholes:
            return
        parts: dict[tuple[Node, int], Node] = {}
        for node, editor in edit(module):
            source = node.args[0] if node.args else node
            if node.op == op.Load and source in wholes:
                editor.remove()
            elif is_chain(node) and source in wholes:
                node.args[:2] = [_part(module, source, node.args[1].bits, places[source][1], parts)]
                if len(node.args) == 1:
                    editor.replace(node.args[0])
            elif node.op == op.CompositeExtract and source.op == op.Load and source.args[0] in wholes:
                part = _part(module, source.args[0], node.literals[0], places[source.args[0]][1], parts)
                node.args, node.literals = [editor.before(op.Load, part.type.element, part)], node.literals[1:]
                if not node.literals:
                    editor.replace(node.args[0])
        drop_variables(module, wholes)


def _picks_part(use: Node, whole: Node, users: dict[Node, list[Node]]) -> bool:
    if use.op == op.Load:
        return all(one.op == op.CompositeExtract for one in users.get(use, []))
    return is_chain(use) and len(use.args) > 1 and 0 <= use.args[1].bits < whole.type.element.count


def _part(module: Module, whole: Node, index: int, binding: int, parts: dict[tuple[Node, int], Node]) -> Node:
    if (whole, index) not in parts:
        type = whole.type.element
        suffix = f"[{index}]" if type.op == op.TypeArray else f".{type.member_names.get(index, index)}"
        part = parts[whole, index] = add_like(module, whole, type.member(index), whole.name and whole.name + suffix)
        part.decorate(Decoration.Binding, (binding + _bindings_before(type, index),))
    return parts[whole, index]


def flatten_descriptor_arrays(module: Module) -> None:
    shapes: dict[Node, list[int]] = {}
    for variable in resources(module):
        type, counts = variable.type.element, []
        while type.op == op.TypeArray:
            counts.append(type.count)
            type = type.element
        if len(counts) > 1 and all(counts):
            shapes[variable] = counts
    if not shapes:
        return
    partial: set[Node] = set()
    for node, _ in edit(module):
        if is_chain(node) and node.args[0] in partial:
            node.args[:1] = node.args[0].args
        if is_chain(node) and node.args[0] in shapes and len(node.args) <= len(shapes[node.args[0]]):
            partial.add(node)
    remove_if_unused(module, partial)
    users = users_of(all_nodes(module))
    shapes = {
        variable: counts
        for variable, counts in shapes.items()
        if all(is_chain(use) and use not in partial for use in users.get(variable, []))
    }
    for node, editor in edit(module):
        if is_chain(node) and node.args[0] in shapes:
            counts = shapes[node.args[0]]
            node.args[1 : len(counts) + 1] = [_flat_index(editor, node.args[1:], counts)]
    for variable, counts in shapes.items():
        element = innermost_element(variable.type.element)
        variable.type = module.pointer(variable.type.storage, module.array(element, math.prod(counts)))


def _flat_index(editor: Editor, indices: list[Node], counts: list[int]) -> Node:
    module = editor.module
    total = module.uint(0)
    for index, count in zip(indices, counts, strict=False):
        if index.type.width != 32:
            index = editor.before(op.SConvert, total.type, index)
        total = (
            module.uint(total.bits * count)
            if total.bits >= 0
            else editor.before(op.IMul, total.type, total, module.uint(count))
        )
        total = (
            module.uint(total.bits + index.bits)
            if min(total.bits, index.bits) >= 0
            else editor.before(op.IAdd, total.type, total, index)
        )
    return total
