"""Moves what GLSL450's memory model says with decorations onto the accesses, as Vulkan's model wants it."""

from __future__ import annotations

from spirula.hints import Final
from spirula.ir import generated_opcodes as op
from spirula.ir.editor import Editor, all_nodes, edit
from spirula.ir.generated_enums import (
    AddressingModel,
    BuiltIn,
    Capability,
    Decoration,
    ExecutionModel,
    ImageOperands,
    MemoryAccess,
    MemoryModel,
    MemorySemantics,
    Scope,
    StorageClass,
)
from spirula.ir.grammar import name_of
from spirula.ir.module import VERSION_1_3, Module
from spirula.ir.nodes import Function, Node, Type
from spirula.opt.aliases import CHANGING_WITH_RAYS, innermost_element, is_chain, root_of
from spirula.spirv.specialization import literal_of

_QUALIFIERS: Final = {Decoration.Coherent, Decoration.Volatile}
_VERSION_1_5: Final = 0x10500
_VERSION_1_6: Final = 0x10600
_CALLING_STAGES: Final = (
    ExecutionModel.RayGenerationKHR,
    ExecutionModel.ClosestHitKHR,
    ExecutionModel.MissKHR,
    ExecutionModel.IntersectionKHR,
    ExecutionModel.CallableKHR,
)


class Qualifiers:
    """Whether what a pointer or image reaches is Coherent or Volatile. A parameter is, if any argument is."""

    def __init__(self, nodes: list[Node]) -> None:
        self.arguments: dict[Node, list[Node]] = {}
        for call in nodes:
            if call.op == op.FunctionCall and isinstance(call.args[0], Function):
                for parameter, argument in zip(call.args[0].body.parameters, call.args[1:], strict=True):
                    self.arguments.setdefault(parameter, []).append(argument)

    def of(self, pointer: Node) -> set[int]:
        found = _within(pointer.type.element)
        pending, seen = [pointer], {pointer}
        for node in pending:
            found |= {one.kind for one in node.decorations}
            type = node.args[0].type.element if is_chain(node) else node.type
            for index in node.args[1:] if is_chain(node) else []:
                found |= {one.kind for one in type.decorations if one.member == index.bits}
                type = type.member(index.bits)
            sources = [arg for arg in node.args if arg.type.is_pointer() or arg.type.is_handle()]
            if node.op == op.Load and not node.type.is_handle():
                sources = []
            pending += [one for one in sources + self.arguments.get(node, []) if one not in seen]
            seen.update(pending)
        return found & _QUALIFIERS


def _within(type: Type) -> set[int]:
    struct = innermost_element(type)
    if struct.op != op.TypeStruct:
        return set()
    return {one.kind for one in struct.decorations}.union(*(_within(member.type) for member in set(struct.args)))


def upgrade_memory_model(module: Module) -> None:
    if module.memory_model != MemoryModel.GLSL450 or module.addressing_model != AddressingModel.Logical:
        return
    module.version = max(module.version, VERSION_1_3)
    module.memory_model = MemoryModel.Vulkan
    module.require(Capability.VulkanMemoryModel, "SPV_KHR_vulkan_memory_model" if module.version < _VERSION_1_5 else "")
    for node, editor in edit(module):
        _separate_accesses(node, editor)
    nodes = all_nodes(module)
    qualifiers = Qualifiers(nodes)
    orders_outputs = any(entry.model == ExecutionModel.TessellationControl for entry in module.entry_points)
    for node in nodes:
        if node.op == op.Load or node.op == op.Store:
            _qualify_access(module, node, qualifiers.of(node.args[0]))
        elif node.op in (op.ImageRead, op.ImageSparseRead, op.ImageWrite):
            _qualify_texel(module, node, qualifiers.of(node.args[0]))
        elif node.op == op.ControlBarrier:
            _upgrade_order(module, node, 1, 1, MemorySemantics.OutputMemory if orders_outputs else 0)
        elif node.op == op.MemoryBarrier:
            _upgrade_order(module, node, 0, 1, 0)
        elif op.AtomicLoad <= node.op and name_of(node.op).startswith("Atomic"):
            added = MemorySemantics.Volatile if Decoration.Volatile in qualifiers.of(node.args[0]) else 0
            _upgrade_order(module, node, 1, 2 if "Compare" in name_of(node.op) else 1, added)
    parameters = [
        parameter for function in module.functions for parameter in function.body.parameters + function.variables
    ]
    for node in module.globals + parameters + nodes:
        if node.decorations:
            node.decorations = tuple(one for one in node.decorations if one.kind not in _QUALIFIERS)


def _separate_accesses(node: Node, editor: Editor) -> None:
    """Spell out the loads and stores that other operations hide, so that they can be qualified."""
    module = editor.module
    if node.op == op.CopyMemory and not node.literals:
        value = editor.before(op.Load, node.args[1].type.element, node.args[1])
        node.op, node.args = op.Store, [node.args[0], value]
    elif node.op == op.GlslModf or node.op == op.GlslFrexp:
        second = node.args[1].type.element
        pair = editor.before(node.op + 1, Type(op.TypeStruct, [node.type, second]), node.args[0])
        editor.before(
            op.Store, module.void, node.args[1], editor.before(op.CompositeExtract, second, pair, literals=(1,))
        )
        editor.replace(editor.before(op.CompositeExtract, node.type, pair, literals=(0,)))


def _add_flags(node: Node, flags: int, scope: Node | None) -> None:
    if flags:
        node.literals = ((node.literals or (0,))[0] | flags, *node.literals[1:])
        node.args += [] if scope is None else [scope]


def _qualify_access(module: Module, node: Node, qualifiers: set[int]) -> None:
    storage = node.args[0].type.storage
    if storage == StorageClass.UniformConstant:
        return
    _add_flags(node, MemoryAccess.Volatile if Decoration.Volatile in qualifiers else 0, None)
    is_buffer = storage in (StorageClass.Uniform, StorageClass.StorageBuffer, StorageClass.PhysicalStorageBuffer)
    if storage == StorageClass.Workgroup or (is_buffer and Decoration.Coherent in qualifiers):
        flag = MemoryAccess.MakePointerVisible if node.op == op.Load else MemoryAccess.MakePointerAvailable
        _add_flags(
            node,
            flag | MemoryAccess.NonPrivatePointer,
            module.uint(Scope.QueueFamily if is_buffer else Scope.Workgroup),
        )


def _qualify_texel(module: Module, node: Node, qualifiers: set[int]) -> None:
    _add_flags(node, ImageOperands.VolatileTexel if Decoration.Volatile in qualifiers else 0, None)
    if Decoration.Coherent in qualifiers:
        flag = ImageOperands.MakeTexelAvailable if node.op == op.ImageWrite else ImageOperands.MakeTexelVisible
        _add_flags(node, flag | ImageOperands.NonPrivateTexel, module.uint(Scope.QueueFamily))


def _upgrade_order(module: Module, node: Node, scope: int, count: int, added: int) -> None:
    """`scope` is the place of the memory scope, which `count` masks of semantics follow."""
    if node.args[scope].bits == Scope.Device:
        node.args[scope] = module.uint(Scope.QueueFamily)
    for place in range(scope + 1, scope + 1 + count):
        semantics = node.args[place].bits
        if semantics < 0:
            continue
        is_unordered = added == MemorySemantics.OutputMemory and not semantics & 0x1E
        if semantics & MemorySemantics.SequentiallyConsistent or is_unordered:
            order = {op.AtomicLoad: MemorySemantics.Acquire, op.AtomicStore: MemorySemantics.Release}
            semantics = semantics & ~0x1E | order.get(node.op, MemorySemantics.AcquireRelease)
        if is_unordered:
            node.args[scope] = module.uint(Scope.Workgroup)
        node.args[place] = module.uint(semantics | added)


def spread_volatile(module: Module) -> None:
    changing: set[Node] = set()
    for entry in module.entry_points:
        built_ins: list[int] = list(CHANGING_WITH_RAYS) if entry.model in _CALLING_STAGES else []
        built_ins += [BuiltIn.RayTmaxKHR] if entry.model == ExecutionModel.IntersectionKHR else []
        built_ins += [BuiltIn.HelperInvocation] if module.version >= _VERSION_1_6 else []
        changing.update(one for one in entry.interface if literal_of(one, Decoration.BuiltIn) in built_ins)
    if module.memory_model != MemoryModel.Vulkan:
        for variable in changing:
            variable.decorate(Decoration.Volatile)
        return
    for node in all_nodes(module) if changing else []:
        if node.op == op.Load and root_of(node.args[0]) in changing:
            _add_flags(node, MemoryAccess.Volatile, None)
