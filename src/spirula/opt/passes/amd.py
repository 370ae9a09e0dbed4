"""Rewrites the operations of AMD's ballot, gcn and trinary extensions with portable ones."""

from __future__ import annotations

from functools import partial

from spirula.hints import Final
from spirula.ir import generated_opcodes as op
from spirula.ir.editor import Editor, edit
from spirula.ir.floats import bits_of
from spirula.ir.generated_enums import BuiltIn, Capability, Decoration, ExecutionModel, Scope, StorageClass
from spirula.ir.grammar import extended_signature, name_of
from spirula.ir.module import VERSION_1_3, Module, instruction_set_name
from spirula.ir.nodes import Node
from spirula.ir.strings import text_of
from spirula.spirv.specialization import literal_of

_SETS: Final = ("SPV_AMD_shader_ballot", "SPV_AMD_gcn_shader", "SPV_AMD_shader_trinary_minmax")


def replace_amd_operations(module: Module) -> None:
    imports = [node for node in module.globals if node.op == op.ExtInstImport and text_of(node.literals) in _SETS]
    if not imports and not any(name in module.extensions for name in _SETS):
        return
    for node, editor in edit(module):
        if op.GroupIAddNonUniformAMD <= node.op <= op.GroupSMaxNonUniformAMD:
            node.op = getattr(
                op, "GroupNonUniform" + name_of(node.op).removeprefix("Group").removesuffix("NonUniformAMD")
            )
            _require(module, Capability.GroupNonUniformArithmetic)
        elif node.op == op.ExtInst and instruction_set_name(node) in _SETS:
            signature = extended_signature(instruction_set_name(node), node.literals[0])
            assert signature is not None
            rewrite = _REWRITES.get(signature.name) or partial(_trinary, signature.name)
            editor.replace(rewrite(editor, node))
    module.extensions = [name for name in module.extensions if name not in _SETS]
    module.globals = [node for node in module.globals if node not in imports]
    # In a shader, only the ballot extension can have brought it.
    module.capabilities = [one for one in module.capabilities if one != Capability.Groups or not module.is_shader()]


def _require(module: Module, capability: int) -> None:
    module.require(capability)
    module.version = max(module.version, VERSION_1_3)


def _trinary(name: str, editor: Editor, node: Node) -> Node:
    """The name is F, U or S, then Min, Max or Mid."""
    x, y, z = node.args[1:]
    low, high = (partial(editor.before, getattr(op, f"Glsl{name[0]}{which}"), node.type) for which in ("Min", "Max"))
    if name[1:4] == "Mid":
        return editor.before(getattr(op, f"Glsl{name[0]}Clamp"), node.type, x, low(y, z), high(y, z))
    return low(low(x, y), z) if name[1:4] == "Min" else high(high(x, y), z)


def _built_in(editor: Editor, which: int, lanes: int) -> Node:
    module = editor.module
    known = [variable for variable in module.variables() if literal_of(variable, Decoration.BuiltIn) == which]
    if not known:
        type = module.vector(module.integer(), lanes) if lanes > 1 else module.integer()
        known = [module.add_variable(module.pointer(StorageClass.Input, type))]
        known[0].decorate(Decoration.BuiltIn, (which,))
        if any(entry.model == ExecutionModel.Fragment for entry in module.entry_points):
            known[0].decorate(Decoration.Flat)
    return editor.before(op.Load, known[0].type.element, known[0])


def _lane(editor: Editor) -> Node:
    _require(editor.module, Capability.GroupNonUniform)
    return _built_in(editor, BuiltIn.SubgroupLocalInvocationId, 1)


def _select(editor: Editor, condition: Node, chosen: Node, other: Node) -> Node:
    if chosen.type.count:
        lanes = editor.module.vector(condition.type, chosen.type.count)
        condition = editor.before(op.CompositeConstruct, lanes, *[condition] * lanes.count)
    return editor.before(op.Select, chosen.type, condition, chosen, other)


def _read_lane(editor: Editor, value: Node, lane: Node) -> Node:
    """An inactive lane gives zero."""
    module = editor.module
    _require(module, Capability.GroupNonUniformBallot)
    _require(module, Capability.GroupNonUniformShuffle)
    scope = module.uint(Scope.Subgroup)
    active = editor.before(op.GroupNonUniformBallot, module.vector(module.integer(), 4), scope, module.true)
    is_active = editor.before(op.GroupNonUniformBallotBitExtract, module.boolean, scope, active, lane)
    shuffled = editor.before(op.GroupNonUniformShuffle, value.type, scope, value, lane)
    return _select(editor, is_active, shuffled, module.null(value.type))


def _swizzle(editor: Editor, node: Node) -> Node:
    word, lane = editor.module.integer(), _lane(editor)
    in_quad = editor.before(op.BitwiseAnd, word, lane, editor.module.uint(3))
    offset = editor.before(op.VectorExtractDynamic, word, node.args[2], in_quad)
    source = editor.before(op.IAdd, word, editor.before(op.BitwiseXor, word, lane, in_quad), offset)
    return _read_lane(editor, node.args[1], source)


def _swizzle_masked(editor: Editor, node: Node) -> Node:
    word = editor.module.integer()
    masks = [editor.before(op.CompositeExtract, word, node.args[2], literals=(index,)) for index in range(3)]
    # The masks apply within each group of 32 lanes.
    masks[0] = editor.before(op.BitwiseOr, word, masks[0], editor.module.uint(~31))
    source = _lane(editor)
    for opcode, mask in zip((op.BitwiseAnd, op.BitwiseOr, op.BitwiseXor), masks, strict=True):
        source = editor.before(opcode, word, source, mask)
    return _read_lane(editor, node.args[1], source)


def _write_invocation(editor: Editor, node: Node) -> Node:
    is_target = editor.before(op.IEqual, editor.module.boolean, _lane(editor), node.args[3])
    return _select(editor, is_target, node.args[2], node.args[1])


def _count_lower_bits(editor: Editor, node: Node) -> Node:
    module, mask = editor.module, node.args[1]
    _require(module, Capability.GroupNonUniformBallot)
    word, pair = module.integer(), module.vector(module.integer(), 2)
    lower = _built_in(editor, BuiltIn.SubgroupLtMask, 4)
    if mask.type.width == 64:
        mask = editor.before(op.Bitcast, pair, mask)
    else:
        mask = editor.before(op.CompositeConstruct, pair, mask, module.uint(0))
    bits = editor.before(
        op.BitwiseAnd, pair, editor.before(op.VectorShuffle, pair, lower, lower, literals=(0, 1)), mask
    )
    counts = editor.before(op.BitCount, pair, bits)
    return editor.before(
        op.IAdd, node.type, *[editor.before(op.CompositeExtract, word, counts, literals=(at,)) for at in (0, 1)]
    )


def _time(editor: Editor, node: Node) -> Node:
    editor.module.require(Capability.ShaderClockKHR, "SPV_KHR_shader_clock")
    return editor.before(op.ReadClockKHR, node.type, editor.module.uint(Scope.Subgroup))


class _Cube:
    """The face that a direction points at, by Vulkan's table for cube maps. Ties go to z, then y."""

    def __init__(self, editor: Editor, direction: Node) -> None:
        self.editor = editor
        self.type, boolean = direction.type.element, editor.module.boolean
        self.axes = [editor.before(op.CompositeExtract, self.type, direction, literals=(axis,)) for axis in range(3)]
        self.sizes = [editor.before(op.GlslFAbs, self.type, value) for value in self.axes]
        self.is_negative = [editor.before(op.FOrdLessThan, boolean, value, self.number(0)) for value in self.axes]
        wider = editor.before(op.GlslFMax, self.type, self.sizes[0], self.sizes[1])
        self.is_z = editor.before(op.FOrdGreaterThanEqual, boolean, self.sizes[2], wider)
        self.is_y = editor.before(op.FOrdGreaterThanEqual, boolean, self.sizes[1], self.sizes[0])

    def number(self, value: float) -> Node:
        return self.editor.module.constant(self.type, bits_of(value, self.type.width))

    def by_face(self, *values: Node) -> Node:
        """The values are for +x, -x, +y, -y, +z and -z."""
        pick = partial(_select, self.editor)
        x, y, z = (pick(self.is_negative[axis], values[2 * axis + 1], values[2 * axis]) for axis in range(3))
        return pick(self.is_z, z, pick(self.is_y, y, x))


def _cube_face(editor: Editor, node: Node) -> Node:
    cube = _Cube(editor, node.args[1])
    return cube.by_face(*map(cube.number, range(6)))


def _cube_coordinates(editor: Editor, node: Node) -> Node:
    cube = _Cube(editor, node.args[1])
    x, _, z = cube.axes
    minus_x, minus_y, minus_z = (editor.before(op.FNegate, cube.type, value) for value in cube.axes)
    major = cube.by_face(*[size for size in cube.sizes for _ in range(2)])
    span = editor.before(op.FMul, cube.type, major, cube.number(2))
    across = cube.by_face(minus_z, z, x, x, x, minus_x), cube.by_face(minus_y, minus_y, z, minus_z, minus_y, minus_y)
    parts = [
        editor.before(op.FAdd, cube.type, editor.before(op.FDiv, cube.type, one, span), cube.number(0.5))
        for one in across
    ]
    return editor.before(op.CompositeConstruct, node.type, *parts)


_REWRITES: Final = {
    "SwizzleInvocationsAMD": _swizzle,
    "SwizzleInvocationsMaskedAMD": _swizzle_masked,
    "WriteInvocationAMD": _write_invocation,
    "MbcntAMD": _count_lower_bits,
    "TimeAMD": _time,
    "CubeFaceIndexAMD": _cube_face,
    "CubeFaceCoordAMD": _cube_coordinates,
}
