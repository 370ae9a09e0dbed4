"""Repairs what HLSL front ends leave for the optimizer to make legal."""

from __future__ import annotations

from spirula.ir import generated_opcodes as op
from spirula.ir.editor import edit, remove_if_unused
from spirula.ir.generated_enums import StorageClass
from spirula.ir.module import Module
from spirula.ir.nodes import Exit, Node
from spirula.opt import options
from spirula.opt.aliases import is_chain
from spirula.opt.engine import ALL_CALLS
from spirula.opt.options import Options
from spirula.opt.recipes import simplify
from spirula.opt.unused import remove_unused_globals


def legalize_hlsl(module: Module, settings: Options) -> None:
    """Resources in locals vanish once calls are inlined, locals are values, and hinted loops are unrolled."""
    fix_storage_classes(module)
    simplify(module, settings, ALL_CALLS, options.UNROLL_HINTED)
    fix_storage_classes(module)
    fix_interpolants(module)
    remove_unused_globals(module, settings)


def fix_storage_classes(module: Module) -> None:
    for function in module.functions:
        is_settled = False
        while not is_settled:
            is_settled = True
            for node in function.nodes():
                for pointer, source in _derived_pointers(node):
                    if (
                        source.type.is_pointer()
                        and source.op != op.Undef
                        and pointer.type.storage != source.type.storage
                    ):
                        if pointer.type.storage in (StorageClass.Function, StorageClass.Private) or pointer is node:
                            pointer.type = module.pointer(source.type.storage, pointer.type.element)
                            is_settled = False


def _derived_pointers(node: Node) -> list[tuple[Node, Node]]:
    """The pointers that the node gives a value to, each with the one that it comes from."""
    if isinstance(node, Exit) and node.target is not None:
        pairs = zip(node.target.parameters, node.args, strict=True)
        return [
            (one, value)
            for one, value in pairs
            if one.type.is_pointer() and value.type.storage != StorageClass.Function
        ]
    if not node.type.is_pointer():
        return []
    if is_chain(node) or node.op in (op.CopyObject, op.PtrAccessChain):
        return [(node, node.args[0])]
    return [(node, node.args[1])] if node.op == op.Select else []


def fix_interpolants(module: Module) -> None:
    loads: set[Node] = set()
    for node, editor in edit(module):
        if op.GlslInterpolateAtCentroid <= node.op <= op.GlslInterpolateAtOffset:
            value = node.args[0]
            path = value.literals if value.op == op.CompositeExtract else ()
            value = value.args[0] if path else value
            if value.op == op.Load:
                loads.update((value, node.args[0]))
                pointer = value.args[0]
                if path:
                    type = module.pointer(pointer.type.storage, node.type)
                    pointer = editor.before(op.AccessChain, type, pointer, *map(module.uint, path))
                node.args[0] = pointer
    remove_if_unused(module, loads)


def pass_chains_by_variable(module: Module) -> None:
    """The argument is copied in before the call and back after it, as HLSL passes `inout`."""
    for node, editor in edit(module):
        for place, chain in enumerate(node.args if node.op == op.FunctionCall else []):
            if is_chain(chain) and chain.type.storage == StorageClass.Function:
                variable = node.args[place] = editor.function.add_variable(chain.type)
                editor.before(op.Store, module.void, variable, editor.before(op.Load, chain.type.element, chain))
                editor.after(op.Store, module.void, chain, editor.after(op.Load, chain.type.element, variable))
