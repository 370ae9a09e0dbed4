"""RelaxedPrecision: marking it, and turning it into 16-bit arithmetic."""

from __future__ import annotations

from spirula.hints import Final
from spirula.ir import generated_opcodes as op
from spirula.ir.editor import Editor, all_nodes, edit, remove_if_unused
from spirula.ir.floats import bits_of, float_of
from spirula.ir.generated_enums import Capability
from spirula.ir.generated_enums import Decoration as Kind
from spirula.ir.module import Module
from spirula.ir.nodes import Decoration, Node, Type


def _opcodes(spelling: str) -> frozenset[int]:
    ranges = [name.partition("-") for name in spelling.split()]
    return frozenset(
        one for first, _, last in ranges for one in range(getattr(op, first), getattr(op, last or first) + 1)
    )


# These have a 16-bit form, and every float operand has the width of the result.
_ARITHMETIC: Final = _opcodes(
    """VectorExtractDynamic-Transpose ConvertSToF ConvertUToF FNegate FAdd FSub FMul FDiv FRem-Dot Select
    GlslRound-GlslMatrixInverse GlslFMin-GlslSmoothStep GlslFma GlslLdexp GlslLength-GlslRefract GlslNMin-GlslNClamp"""
)
_COMPARISONS: Final = _opcodes("FOrdEqual-FUnordGreaterThanEqual")
_RELAXABLE: Final = _ARITHMETIC | _opcodes(
    """Load FConvert DPdx-FwidthCoarse ImageSampleImplicitLod-ImageRead
    GlslInterpolateAtCentroid-GlslInterpolateAtOffset"""
)


def _is_single(type: Type) -> bool:
    return type.width == 32 and type.scalar.op == op.TypeFloat


def relax_float_operations(module: Module) -> None:
    relaxed = (Decoration(Kind.RelaxedPrecision),)
    results = [
        parameter
        for function in module.functions
        for region in function.regions()
        if region.owner is not None
        for parameter in region.parameters + region.owner.end.parameters
    ]
    for node in all_nodes(module) + results:
        if node.op in _COMPARISONS:
            is_wanted = _is_single(node.args[0].type)
        else:
            is_wanted = (node.op in _RELAXABLE or node.op == op.Parameter) and _is_single(node.type)
        if is_wanted and node.decoration(Kind.RelaxedPrecision) is None:
            node.decorations += relaxed


def convert_relaxed_to_half(module: Module) -> None:
    """Each result is widened again; where the next operation is narrow too, it takes the narrow value."""
    halves: dict[Node, Node] = {}
    conversions: set[Node] = set()
    for node, editor in edit(module):
        if not node.decorations or node.decoration(Kind.RelaxedPrecision) is None:
            continue
        is_comparison = node.op in _COMPARISONS and _is_single(node.args[0].type)
        if not is_comparison and not (node.op in _ARITHMETIC and _is_single(node.type)):
            continue
        if any(not arg.type.width for arg in node.args):
            continue
        module.require(Capability.Float16)
        first = len(editor.earlier)
        args = [halves.get(arg) or (_resized(editor, arg, 16) if _is_single(arg.type) else arg) for arg in node.args]
        narrow = editor.before(node.op, _with_width(module, node.type, 16), *args, literals=node.literals)
        narrow.name, narrow.decorations = node.name, node.decorations
        narrow.undecorate(Kind.RelaxedPrecision)
        wide = narrow if is_comparison else _resized(editor, narrow, 32)
        halves[wide] = narrow
        conversions.update(one for one in editor.earlier[first:] if one is not narrow)
        editor.replace(wide)
    remove_if_unused(module, conversions)


def _with_width(module: Module, type: Type, width: int) -> Type:
    if type.scalar.op != op.TypeFloat:
        return type
    if type.op == op.TypeMatrix:
        return module.type(op.TypeMatrix, [_with_width(module, type.element, width)], type.literals)
    return module.shaped_like(type, module.floating(width))


def _resized(editor: Editor, value: Node, width: int) -> Node:
    type = _with_width(editor.module, value.type, width)
    if value.bits >= 0:
        return editor.module.constant(type, bits_of(float_of(value.bits, value.type.width), width))
    if type.op != op.TypeMatrix:
        return editor.before(op.FConvert, type, value)
    columns = [
        editor.before(op.CompositeExtract, value.type.element, value, literals=(at,)) for at in range(type.count)
    ]
    return editor.before(op.CompositeConstruct, type, *[_resized(editor, column, width) for column in columns])
