"""Turns each use of a resource that a variable index picks into a switch with a constant index in each case."""

from __future__ import annotations

from spirula.ir import debug
from spirula.ir import generated_opcodes as op
from spirula.ir.editor import Cloner, Editor, edit, remove_if_unused
from spirula.ir.module import Module
from spirula.ir.nodes import Construct, Exit, Node
from spirula.opt.aliases import is_chain
from spirula.opt.passes.bindings import resources

_DERIVING = (op.AccessChain, op.InBoundsAccessChain, op.CopyObject, op.ImageTexelPointer, op.SampledImage, op.Image)


def switch_on_descriptor_indices(module: Module) -> None:
    arrays = {one for one in resources(module) if one.type.element.op == op.TypeArray and one.type.element.count}
    # One use may combine several such resources; each round settles one of them.
    while arrays and _switch_once(module, arrays):
        pass


def _switch_once(module: Module, arrays: set[Node]) -> bool:
    # For each pointer or handle that depends on a variable index: the nodes that make it, the indexing one first.
    recipes: dict[Node, list[Node]] = {}
    is_changed = False
    for node, editor in edit(module):
        recipe = list(dict.fromkeys(step for arg in node.args for step in recipes.get(arg, [])))
        if is_chain(node) and node.args[0] in arrays and len(node.args) > 1 and node.args[1].bits < 0:
            recipes[node] = [node]
        elif not recipe or isinstance(node, Construct | Exit) or debug.is_marker(node.op):
            continue
        elif node.op in _DERIVING or (node.op == op.Load and node.type.is_handle()):
            recipes[node] = [*recipe, node]
        elif not node.type.is_pointer() and not node.type.is_handle():
            _switch(editor, [*recipe, node])
            is_changed = True
    remove_if_unused(module, set(recipes))
    return is_changed


def _switch(editor: Editor, recipe: list[Node]) -> None:
    module, chain, use = editor.module, recipe[0], recipe[-1]
    index, count = chain.args[1], chain.args[0].type.element.count
    has_result = use.type is not module.void
    switch = Construct(op.Switch, module.void, [index])
    editor.insert(switch)
    for number in range(count):
        region, cloner = switch.add_region(), Cloner()
        # An index out of bounds is undefined behaviour, so the last case may take it.
        region.cases, region.is_default = [number], number == count - 1
        copies = [cloner.node(step, region) for step in recipe]
        copies[0].args[1] = module.constant(index.type, number)
        region.end_with(module.jump(switch.end, copies[-1:] if has_result else []))
    editor.replace(switch.add_result(use.type) if has_result else switch)
