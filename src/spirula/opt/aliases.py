"""Which memory a pointer reaches, and whether two pointers can overlap.

Two buffer variables may be the same memory unless one is `Restrict`: programs bind one buffer twice without saying
`Aliased`, so `NonWritable` does not make a buffer constant either.
"""

from __future__ import annotations

from spirula.hints import Final, final
from spirula.ir import generated_opcodes as op
from spirula.ir.effects import EFFECTS, WRITES
from spirula.ir.generated_enums import BuiltIn, Capability, MemoryAccess, StorageClass
from spirula.ir.generated_enums import Decoration as Kind
from spirula.ir.module import Module
from spirula.ir.nodes import Node, Type

# Memories. A write to one leaves the others alone.
LOCAL: Final = 0  # Function and Private: no other invocation sees it.
WORKGROUP: Final = 1
BUFFER: Final = 2
OTHER: Final = 3  # Outputs, payloads and the like.
MEMORY_COUNT: Final = 4
CONSTANT: Final = 4
UNSTABLE: Final = 5  # Volatile or coherent: each access stays, and may touch any memory.

ALL_MEMORIES: Final = (1 << MEMORY_COUNT) - 1
SHARED_MEMORIES: Final = ALL_MEMORIES & ~(1 << LOCAL)

_HARMLESS_ACCESS: Final = MemoryAccess.Aligned | MemoryAccess.Nontemporal | MemoryAccess.NonPrivatePointer
_CHANGING_BUILT_INS: Final = (BuiltIn.HelperInvocation, BuiltIn.RayTmaxKHR)
CHANGING_WITH_RAYS: Final = (
    BuiltIn.SMIDNV,
    BuiltIn.WarpIDNV,
    BuiltIn.SubgroupSize,
    BuiltIn.SubgroupLocalInvocationId,
    BuiltIn.SubgroupEqMask,
    BuiltIn.SubgroupGeMask,
    BuiltIn.SubgroupGtMask,
    BuiltIn.SubgroupLeMask,
    BuiltIn.SubgroupLtMask,
)


def is_chain(node: Node) -> bool:
    return node.op == op.AccessChain or node.op == op.InBoundsAccessChain


def root_of(pointer: Node) -> Node:
    while pointer.op == op.AccessChain or pointer.op == op.InBoundsAccessChain or pointer.op == op.CopyObject:
        pointer = pointer.args[0]
    return pointer


def is_plain_access(node: Node) -> bool:
    """Whether a load's or store's memory operands allow it to be merged or dropped."""
    return not node.literals or node.literals[0] & ~_HARMLESS_ACCESS == 0


def innermost_element(type: Type) -> Type:
    while type.op == op.TypeArray or type.op == op.TypeRuntimeArray:
        type = type.element
    return type


@final
class Aliases:
    def __init__(self, module: Module) -> None:
        self.has_rays = (
            Capability.RayTracingKHR in module.capabilities or Capability.RayTracingNV in module.capabilities
        )
        self.has_generic = Capability.GenericPointer in module.capabilities
        self.unstable_types: set[Node] = set()
        self.memories: dict[Node, int] = {}
        # A pointer of unknown origin may be any variable of its storage class.
        self.unstable_storage: set[int] = set()
        for node in module.globals:
            if isinstance(node, Type):
                if _is_marked_unstable(node) or any(part in self.unstable_types for part in node.args):
                    if not node.is_pointer():
                        self.unstable_types.add(node)
                    elif node.storage == StorageClass.PhysicalStorageBuffer:
                        self.unstable_storage.add(node.storage)
            elif node.type.is_pointer() and self.memory_of(node) == UNSTABLE:
                self.unstable_storage.add(node.type.storage)
        if self.unstable_types:
            # An untyped pointer may point at any of them.
            self.unstable_storage.update(
                [one.type.storage for one in module.globals if one.op == op.TypeUntypedPointerKHR]
            )

    def is_volatile(self, pointer: Node) -> bool:
        """Whether even an unused load must stay. Memory that merely changes by itself, as a ray's does, is not."""
        if self.memory_of(pointer) != UNSTABLE:
            return False
        root = root_of(pointer)
        return root.op != op.Variable or self.is_marked(root)

    def is_marked(self, variable: Node) -> bool:
        contents = (
            variable.args[0].type if variable.op == op.UntypedVariableKHR and variable.args else variable.type.element
        )
        return _is_marked_unstable(variable) or innermost_element(contents) in self.unstable_types

    def memory_of(self, pointer: Node) -> int:
        root = root_of(pointer)
        if root.region is not None:
            storage = root.type.storage
            if root.decorations and _is_marked_unstable(root):
                return UNSTABLE
            if storage == StorageClass.Function:
                return LOCAL
            is_unstable = storage in self.unstable_storage or root.type.element in self.unstable_types
            return UNSTABLE if is_unstable else _memory_of_storage(storage)
        memory = self.memories.get(root)
        if memory is None:
            memory = self.memories[root] = self.memory_of_variable(root)
        return memory

    def memory_of_variable(self, variable: Node) -> int:
        storage, contents = variable.type.storage, innermost_element(variable.type.element)
        built_in = variable.decoration(Kind.BuiltIn)
        if built_in is not None:
            which = built_in.literals[0]
            if which in _CHANGING_BUILT_INS or (self.has_rays and which in CHANGING_WITH_RAYS):
                return UNSTABLE
        # On an image, Coherent and Volatile describe the texels, not the handle.
        if storage != StorageClass.UniformConstant and self.is_marked(variable):
            return UNSTABLE
        if storage == StorageClass.Uniform and contents.decoration(Kind.Block) is not None:
            return CONSTANT
        return _memory_of_storage(storage)

    def written_by(self, node: Node) -> int:
        """The set of memories that a node other than a call may change, or see others' changes in."""
        if not EFFECTS[node.op] & WRITES or op.DebugDeclare <= node.op <= op.DebugDefinition:
            return 0 if node.op != op.Load or is_plain_access(node) else SHARED_MEMORIES
        if node.op == op.Store and is_plain_access(node):
            memory = self.memory_of(node.args[0])
            if memory < MEMORY_COUNT and not self.has_generic:
                return 1 << memory
        for arg in node.args:
            storage = arg.type.storage
            if storage == StorageClass.Function or storage == StorageClass.Private or arg.op == op.Function:
                return ALL_MEMORIES
        return ALL_MEMORIES if self.has_generic else SHARED_MEMORIES


def _is_marked_unstable(node: Node) -> bool:
    for decoration in node.decorations:
        if decoration.kind == Kind.Volatile or decoration.kind == Kind.Coherent:
            return True
    return False


def _memory_of_storage(storage: int) -> int:
    if storage == StorageClass.Function or storage == StorageClass.Private:
        return LOCAL
    if storage == StorageClass.Workgroup:
        return WORKGROUP
    if storage == StorageClass.UniformConstant or storage == StorageClass.Input or storage == StorageClass.PushConstant:
        return CONSTANT
    if storage == StorageClass.Uniform or storage == StorageClass.StorageBuffer:
        return BUFFER
    if storage == StorageClass.PhysicalStorageBuffer or storage == StorageClass.CrossWorkgroup:
        return BUFFER
    return OTHER if storage == StorageClass.Output else UNSTABLE


def are_disjoint(one: Node, other: Node) -> bool:
    """Whether two pointers into one memory surely share no byte."""
    root, other_root = root_of(one), root_of(other)
    if root is not other_root:
        if root.op != op.Variable or other_root.op != op.Variable:
            return False
        if root.decoration(Kind.Restrict) is not None or other_root.decoration(Kind.Restrict) is not None:
            return True
        storage = root.type.storage
        if storage == StorageClass.Workgroup:
            return root.type.element.decoration(Kind.Block) is None
        return _memory_of_storage(storage) != BUFFER
    if not is_chain(one) or not is_chain(other) or one.args[0] is not other.args[0]:
        return False
    base = one.args[0]
    first = 1
    if base is root and _memory_of_storage(base.type.storage) == BUFFER and base.type.element.op != op.TypeStruct:
        # Two descriptors of an array may be one buffer.
        if len(one.args) < 2 or len(other.args) < 2 or one.args[1] is not other.args[1]:
            return False
        first = 2
    for place in range(first, min(len(one.args), len(other.args))):
        if _always_differ(one.args[place], other.args[place]):
            return True
    return False


def _always_differ(one: Node, other: Node) -> bool:
    if one.type.width != other.type.width:
        return False
    if one.bits >= 0 and other.bits >= 0:
        return one.bits != other.bits
    offset = other_offset = 0
    if one.op == op.IAdd and one.args[1].bits >= 0:
        one, offset = one.args[0], one.args[1].bits
    if other.op == op.IAdd and other.args[1].bits >= 0:
        other, other_offset = other.args[0], other.args[1].bits
    # A large difference could vanish when the device scales the index into a 32-bit offset.
    distance = (offset - other_offset) & one.type.mask
    return one is other and 0 < min(distance, one.type.mask + 1 - distance) < 1 << 16
