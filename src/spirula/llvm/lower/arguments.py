"""A kernel's parameters become bindings, push constants and workgroup arrays, by clspv's conventions."""

from __future__ import annotations

from typing import NamedTuple

from spirula import llvm
from spirula.errors import Error
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import Decoration, StorageClass
from spirula.ir.nodes import Decoration as Decorated
from spirula.ir.nodes import Node, Type
from spirula.llvm.lower.context import Context
from spirula.llvm.lower.declared import Declaration, declarations_of, opencl_list
from spirula.llvm.lower.integers import NATIVE_WIDTHS, resize
from spirula.llvm.lower.shapes import Scalars, parts_of
from spirula.llvm.lower.variables import CONSTANT, LOCAL
from spirula.qptr import operations as q
from spirula.qptr.attributes import UntypedData, global_variable
from spirula.qptr.terms import Term
from spirula.spirv.layout import Layout, Layouts, sequence_layout

BUFFER, LOCAL_ARRAY, VALUE = "buffer", "local array", "value"
# What every Vulkan device allows. More values than the first go in a uniform buffer.
MAX_PUSHED_BYTES = 128
MAX_VALUE_BYTES = 16384
_OPAQUE_TYPES = ("image1d", "image2d", "image3d", "sampler_t", "queue_t", "clk_event_t", "reserve_id_t")


class Argument(NamedTuple):
    """`number` is a buffer's binding, the id of a local array's length, or a value's offset."""

    kind: str
    number: int
    declaration: Declaration
    layout: Layout | None = None


class Arguments:
    """`values` are what the kernel's function is called with."""

    def __init__(self, context: Context, function: llvm.Function) -> None:
        self.context, self.emitter, self.module = context, context.emitter, context.module
        self.layout = context.shapes.layout
        self.listed: list[Argument] = []
        # The binding of the values, if they are too large for push constants.
        self.value_binding: int | None = None
        self.value_bytes = 0
        # The buffers that nothing else can write to.
        self.exclusive: set[Node] = set()
        self.copies: list[Term] = []
        # The members of the block of values: the offset, type and name of each.
        self._members: list[tuple[int, Type, str]] = []
        self._block = Node(op.Variable, self.module.void, [])
        self._chains: list[Node] = []
        declarations = declarations_of(context.shared.source, function)
        _refuse_handles(function, declarations)
        self.values = [self._declare(*pair) for pair in zip(function.parameters, declarations, strict=True)]
        if self._members:
            self._declare_block()

    def _declare(self, parameter: llvm.Parameter, declaration: Declaration) -> Scalars:
        type, by_value = parameter.type, llvm.find_attribute(parameter.attributes, "byval")
        if by_value is not None:
            held = by_value.value or (type.pointee if isinstance(type, llvm.PointerType) else None)
            assert isinstance(held, llvm.Type)
            return [self._copied(held, declaration)]
        if not isinstance(type, llvm.PointerType):
            return self._value(type, declaration)
        if type.address_space == LOCAL:
            return [self._local_array(declaration)]
        self.listed.append(Argument(BUFFER, self.context.bindings, declaration))
        self.context.buffers.append(self.context.add_buffer(declaration.name))
        if type.address_space == CONSTANT or llvm.find_attribute(parameter.attributes, "noalias"):
            self.exclusive.add(self.context.buffers[-1].node)
        return self.context.buffers[-1:]

    def _local_array(self, declaration: Declaration) -> Term:
        shared = self.context.shared
        if not declaration.size and shared.settings.can_describe:
            raise Error(f"only debug information gives the size of what '{declaration.name}' points at")
        declaration = declaration._replace(size=declaration.size or 1)
        self.listed.append(Argument(LOCAL_ARRAY, shared.next_constant, declaration))
        shape = UntypedData(declaration.size, shared.specialization(f"{declaration.name}_length", 1))
        variable = global_variable(self.module, StorageClass.Workgroup, shape)
        variable.name = declaration.name
        self.context.local_arrays.append(Term(self.emitter, variable))
        return self.context.local_arrays[-1]

    def _reserve(self, type: llvm.Type, declaration: Declaration, unit: int) -> int:
        alignment = max(min(self.layout.alignment_of(type), 16), unit)
        offset = self.value_bytes + -self.value_bytes % alignment
        self.value_bytes = offset + -(-self.layout.size_of(type) // unit) * unit
        if self.value_bytes > MAX_VALUE_BYTES:
            raise Error(f"the kernel's values take more than {MAX_VALUE_BYTES:,} bytes; pass them in a buffer")
        self.listed.append(Argument(VALUE, offset, declaration, self._layout_of(type, declaration.is_signed)))
        return offset

    def _member(self, offset: int, type: Type, name: str) -> Term:
        """The chain gets its type once the size of the block has decided its storage class."""
        self._chains.append(
            self.emitter.emit(op.AccessChain, type, [self._block, self.module.uint(len(self._members))]).node
        )
        self._members.append((offset, type, name))
        return self.emitter.emit(op.Load, type, self._chains[-1:])

    def _value(self, type: llvm.Type, declaration: Declaration) -> Scalars:
        name = declaration.name
        if not isinstance(type, llvm.VectorType) and not _is_plain(type):
            return self.context.shapes.load(self._copied(type, declaration), type, 4)
        offset = self._reserve(type, declaration, 1)
        if not isinstance(type, llvm.VectorType):
            value = self._member(offset, self._layout_of(type).type, name)
            return [resize(value, 1) if type.spelling == "i1" else value]
        lane = self._layout_of(type.element)
        if 2 <= type.count <= 4:
            vector = self._member(offset, self.module.vector(lane.type, type.count), name)
            return [vector.part(index) for index in range(type.count)]
        return [self._member(offset + at * lane.size, lane.type, f"{name}_{at}") for at in range(type.count)]

    def _copied(self, type: llvm.Type, declaration: Declaration) -> Term:
        """A struct comes as words, which suits any packing, and the kernel may change its copy."""
        offset = self._reserve(type, declaration, 4)
        copy = q.local_variable(self.emitter, self.value_bytes - offset)
        for start in range(0, self.value_bytes - offset, 4):
            word = self._member(offset + start, self.emitter.word, f"{declaration.name}_{start // 4}")
            q.store(q.offset(copy, start), word, 4)
        self.copies.append(copy)
        return copy

    def _layout_of(self, type: llvm.Type, is_signed: bool = False) -> Layout:
        if isinstance(type, llvm.StructType):
            members = [self._layout_of(member) for member in parts_of(type)]
            layout = Layout(Type(op.TypeStruct, [member.type for member in members]), self.layout.size_of(type), 1)
            layout.members, layout.offsets = members, self.layout.struct(type).offsets
            return layout
        if isinstance(type, (llvm.ArrayType, llvm.VectorType)):
            element = self._layout_of(type.element, is_signed)
            return sequence_layout(
                self.module.array(element.type, type.count), element, self.layout.size_of(type.element)
            )
        if isinstance(type, llvm.FloatType):
            return Layouts().of(self.context.shapes.scalar(type))
        return Layouts().of(self.module.integer(8 * self.layout.store_size(type), is_signed))

    def _declare_block(self) -> None:
        module, variable = self.module, self._block
        storage = StorageClass.PushConstant if self.value_bytes <= MAX_PUSHED_BYTES else StorageClass.Uniform
        block = Type(op.TypeStruct, [type for _, type, _ in self._members])
        block.decorations = tuple([Decorated(Decoration.Offset, (one[0],), at) for at, one in enumerate(self._members)])
        block.decorate(Decoration.Block)
        block.member_names = {index: name for index, (_, _, name) in enumerate(self._members)}
        variable.type, variable.literals = module.pointer(storage, block), (storage,)
        module.globals.append(variable)
        for chain in self._chains:
            chain.type = module.pointer(storage, chain.type)
        if storage == StorageClass.Uniform:
            self.value_binding = self.context.bindings
            self.context.bind(variable, "values")


def _is_plain(type: llvm.Type) -> bool:
    return isinstance(type, llvm.FloatType) or (isinstance(type, llvm.IntegerType) and type.width in NATIVE_WIDTHS)


def _refuse_handles(function: llvm.Function, declarations: list[Declaration]) -> None:
    spellings = opencl_list(function, "kernel_arg_base_type") or [""] * len(declarations)
    for parameter, spelling, declaration in zip(function.parameters, spellings, declarations, strict=True):
        is_handle = isinstance(parameter.type, llvm.TargetType) or "%opencl." in parameter.type.spelling
        if is_handle or spelling.startswith(_OPAQUE_TYPES):
            raise Error(f"images, samplers, pipes and queues are not supported, and '{declaration.name}' is one")
