"""Typed logical pointers become untyped ones. Physical pointers are legal as they are, and stay."""

from __future__ import annotations

from spirula.errors import Error
from spirula.ir import debug
from spirula.ir import generated_opcodes as op
from spirula.ir.editor import all_nodes
from spirula.ir.generated_enums import AddressingModel, Capability, FunctionControl, MemoryAccess, StorageClass
from spirula.ir.generated_enums import Decoration as Kind
from spirula.ir.module import Module
from spirula.ir.nodes import Construct, Function, Node, Type
from spirula.opt import options
from spirula.opt.calls import CallGraph, remove_dead_functions
from spirula.opt.engine import ALL_CALLS, Engine
from spirula.qptr import operations as q
from spirula.qptr.attributes import (
    Declared,
    FromSpvPtrOutput,
    Handles,
    Shape,
    ToSpvPtrInput,
    TypedInterface,
    UntypedData,
    attach,
)
from spirula.qptr.layouts import new_layouts
from spirula.qptr.terms import Emitter, Term

_CHAINS = (op.AccessChain, op.InBoundsAccessChain)
_STEPPING_CHAINS = (op.PtrAccessChain, op.InBoundsPtrAccessChain)
_CASTS = (op.Bitcast, op.PtrCastToGeneric, op.GenericCastToPtr, op.GenericCastToPtrExplicit)
_BUFFERS = (StorageClass.Uniform, StorageClass.StorageBuffer)
_DATA = (StorageClass.Function, StorageClass.Private, StorageClass.Workgroup, StorageClass.PushConstant)
_ARRAYS = (op.TypeArray, op.TypeRuntimeArray)
_POINTER_CAPABILITIES = (
    Capability.Addresses,
    Capability.GenericPointer,
    Capability.VariablePointers,
    Capability.VariablePointersStorageBuffer,
)
# What Vulkan's base rules let a whole variable be passed from.
_PASSABLE = (StorageClass.Function, StorageClass.Private, StorageClass.Workgroup)


def lower(module: Module) -> None:
    """Make every logical pointer a qptr. If any is cast, stepped, chosen or stored, calls are inlined first."""
    if Capability.Kernel in module.capabilities and module.addressing_model != AddressingModel.Logical:
        raise Error(
            "this is OpenCL's flavour of SPIR-V, whose parameters and built-ins Vulkan lacks too; give `spirula build`"
            " the source, or the LLVM IR that `llvm-spirv -r` makes of this file"
        )
    nodes = all_nodes(module)
    has_loose = any(_is_loose(node) for node in nodes)
    has_casts = any(node.op in (*_CASTS, op.ConvertUToPtr) and _is_logical(node.type) for node in nodes)
    if has_loose:
        inline_calls(module)
    lowering = _Lowering(module, has_casts)
    lowering.run()
    if has_loose:
        module.globals = [node for node in module.globals if not lowering.mentions_pointer(node.type)]
        _drop_pointer_capabilities(module)


def _drop_pointer_capabilities(module: Module) -> None:
    """An exported function's parameters, and the pointers of SPV_KHR_untyped_pointers, may still need them."""
    parameters = [one for function in module.functions for one in function.body.parameters if q.is_pointer(one)]
    if not parameters and Capability.UntypedPointersKHR not in module.capabilities and module.is_shader():
        module.capabilities = [one for one in module.capabilities if one not in _POINTER_CAPABILITIES]
        module.require(Capability.Shader)
        if module.addressing_model in (AddressingModel.Physical32, AddressingModel.Physical64):
            module.addressing_model = AddressingModel.Logical


def inline_calls(module: Module) -> None:
    """Bring each pointer into the function that owns its object, and out of the variables that merely hold it."""
    for function in module.functions:
        function.literals = (function.literals[0] & ~FunctionControl.DontInline,)
    abilities = options.PROMOTE | options.SPLIT | options.FOLD | options.BRANCHES
    Engine(module, options.Options()).sweep_all(CallGraph(module), abilities, ALL_CALLS, False)
    remove_dead_functions(module)


def _is_logical(type: Type) -> bool:
    return type.op == op.TypePointer and type.storage != StorageClass.PhysicalStorageBuffer


def _is_loose(node: Node) -> bool:
    """Whether the node makes a pointer, or uses one as a value, in a way that Vulkan's base rules forbid."""
    if _is_logical(node.type):
        return node.op not in (*_CHAINS, op.CopyObject, op.ImageTexelPointer)
    if node.op == op.Store:
        return _is_logical(node.args[1].type)
    if node.op == op.FunctionCall:
        passed = [arg for arg in node.args[1:] if _is_logical(arg.type)]
        passed = [arg for arg in passed if arg.type.storage != StorageClass.UniformConstant]
        return any(arg.op not in (op.Variable, op.Parameter) or arg.type.storage not in _PASSABLE for arg in passed)
    is_use_as_value = node.op in (
        op.Exit,
        op.CompositeConstruct,
        op.CompositeInsert,
        op.ConvertPtrToU,
        op.CopyMemorySized,
    )
    is_use_as_value = is_use_as_value or op.PtrEqual <= node.op <= op.PtrDiff or isinstance(node, Construct)
    return is_use_as_value and any(_is_logical(arg.type) for arg in node.args)


class _Lowering:
    def __init__(self, module: Module, has_casts: bool) -> None:
        self.module = module
        self.has_casts = has_casts
        self.emitter = Emitter(module)
        self.layouts = new_layouts()
        # The type that each pointer had, and the stride and order of the matrices that it points at or into.
        self.typed: dict[Node, Type] = {}
        self.matrices: dict[Node, tuple[int, bool]] = {}
        self.stored_types: dict[Type, Type] = {}

    def run(self) -> None:
        for variable in self.module.globals:
            if variable.op == op.Variable:
                self.variable(variable, op.QPtrGlobalVariable)
        for function in self.module.functions:
            self.function(function)

    def stored(self, type: Type) -> Type:
        """The type with an address in place of each logical pointer."""
        if _is_logical(type):
            return self.module.integer(64)
        if type.op not in (op.TypeStruct, op.TypeArray):
            return type
        if type not in self.stored_types:
            args = [self.stored(arg) if isinstance(arg, Type) else arg for arg in type.args]
            self.stored_types[type] = type if args == type.args else self.module.type(type.op, args)
        return self.stored_types[type]

    def mentions_pointer(self, type: Type) -> bool:
        parts = type.args if type.op == op.TypeFunction else [type]
        return any(self.stored(part.type) is not part for part in parts)

    def shape(self, storage: int, pointee: Type) -> Shape:
        if storage in _DATA:
            return UntypedData(self.layouts.of(pointee).size)
        if storage in _BUFFERS or storage == StorageClass.UniformConstant:
            return Handles(storage in _BUFFERS, pointee.count if pointee.op in _ARRAYS else None)
        return TypedInterface(pointee)

    def variable(self, variable: Node, opcode: int) -> None:
        pointer = variable.type
        contents = self.stored(pointer.element)
        if contents is not pointer.element:
            if variable.args and variable.args[0].op != op.ConstantNull:
                raise Error(
                    f"the variable '{variable.name or '?'}' starts as a pointer; store that in the function instead"
                )
            variable.args = [self.module.null(contents)]
        declared = pointer if contents is pointer.element else self.module.pointer(pointer.storage, contents)
        shape = self.shape(pointer.storage, contents)
        attach(self.module, variable, Declared(pointer.storage, shape, declared))
        self.retype(variable)
        variable.op, variable.literals = opcode, ()

    def retype(self, node: Node) -> None:
        if _is_logical(node.type):
            self.typed[node], node.type = node.type, self.emitter.pointer
        else:
            node.type = self.stored(node.type)

    def keep_typed(self, node: Node) -> None:
        """The node stays as it is, so it gives a pointer of its own type."""
        pointer = node.type
        self.retype(node)
        if node in self.typed:
            attach(self.module, node, FromSpvPtrOutput(pointer.storage, pointer.element))
            attach(self.module, node, Declared(pointer.storage, TypedInterface(pointer.element), pointer))

    def function(self, function: Function) -> None:
        for variable in function.variables:
            if variable.op == op.Variable:
                self.variable(variable, op.QPtrLocalVariable)
        for parameter in function.body.parameters:
            self.keep_typed(parameter)
        regions = function.regions()
        for region in regions[1:]:
            for parameter in region.parameters + (region.owner.end.parameters if region.owner else []):
                self.retype(parameter)
        for region in regions:
            nodes, region.nodes = region.nodes, []
            self.emitter.move_to(region)
            for node in nodes:
                self.emitter.location = node.location
                self.node(node)
                self.emitter.place(node)
            self.node(region.exit)

    def type_of(self, pointer: Node) -> Type:
        return self.typed.get(pointer, pointer.type)

    def node(self, node: Node) -> None:
        types = [self.type_of(arg) for arg in node.args]
        has_pointers = False
        for index, arg in enumerate(node.args):
            if not isinstance(arg, (Type, Function)):
                if (
                    arg.op in (op.ConstantNull, op.Undef)
                    and arg.region is None
                    and self.stored(arg.type) is not arg.type
                ):
                    node.args[index] = self.module.null(
                        self.emitter.pointer if _is_logical(arg.type) else self.stored(arg.type)
                    )
                has_pointers = has_pointers or q.is_pointer(node.args[index])
        if node.op in (op.Exit, op.Select, op.CopyObject) or isinstance(node, Construct):
            self.retype(node)
            if node.op == op.CopyObject and node.args[0] in self.matrices:
                self.matrices[node] = self.matrices[node.args[0]]
        elif not (has_pointers or _is_logical(node.type)) or not self.modelled(node, types):
            for index, arg in enumerate(node.args):
                is_named_only = debug.is_marker(node.op) and arg.op in (op.QPtrLocalVariable, op.QPtrGlobalVariable)
                if q.is_pointer(arg) and not is_named_only:
                    attach(self.module, node, ToSpvPtrInput(index, types[index].element))
            self.keep_typed(node)

    def become(self, node: Node, value: Term) -> None:
        """Turn the node into a copy of a value, or into the node that was just made for it."""
        made = value.node
        self.retype(node)
        if self.emitter.nodes[-1:] == [made] and made not in node.args:
            self.emitter.nodes.pop()
            node.op, node.args, node.literals = made.op, made.args, made.literals
        else:
            node.op, node.args, node.literals = op.CopyObject, [made], ()

    def modelled(self, node: Node, types: list[Type]) -> bool:
        """Rewrite the node, unless qptr has no operation for it."""
        emitter, opcode = self.emitter, node.op
        args = [Term(emitter, arg) for arg in node.args]
        on_pointer = bool(args) and q.is_pointer(node.args[0])
        if opcode in (op.CompositeConstruct, op.CompositeInsert):
            node.args = [self.as_stored(arg).node for arg in args]
            self.retype(node)
        elif opcode == op.CompositeExtract:
            self.become(node, q.from_address(emitter.emit(opcode, self.stored(node.type), node.args, node.literals)))
        elif opcode == op.Undef:
            self.become(node, Term(emitter, self.module.null(emitter.pointer)))
        elif not on_pointer:
            if opcode not in (op.Bitcast, op.ConvertUToPtr) or types[0].op != op.TypeInt:
                return False
            self.become(node, q.from_address(args[0]))
        elif opcode in _CHAINS or opcode in _STEPPING_CHAINS:
            return self.chain(node, args[0], args[1:], types[0])
        elif opcode in _CASTS and _is_logical(node.type):
            self.become(node, args[0])
        elif opcode in (op.Bitcast, op.ConvertPtrToU) and node.type.op == op.TypeInt:
            self.become(node, q.to_address(args[0], 64 if node.type.width > 32 else 32).to(node.type))
        elif opcode == op.Load:
            loaded = self.access(op.QPtrLoad, self.stored(node.type), node.args, node.literals, self.stored(node.type))
            self.become(node, q.from_address(loaded) if _is_logical(node.type) else loaded)
        elif opcode == op.Store:
            value = self.as_stored(args[1])
            self.become(
                node,
                self.access(
                    op.QPtrStore, node.type, [node.args[0], value.node, *node.args[2:]], node.literals, value.type
                ),
            )
        elif opcode == op.CopyMemory and q.is_pointer(node.args[1]) and len(args) == 2:
            type = self.stored(types[1].element)
            operands = (MemoryAccess.Volatile,) if any(word & MemoryAccess.Volatile for word in node.literals) else ()
            value = self.access(op.QPtrLoad, type, node.args[1:], operands, type)
            self.become(node, self.access(op.QPtrStore, node.type, [node.args[0], value.node], operands, type))
        elif opcode == op.CopyMemorySized and q.is_pointer(node.args[1]):
            q.copy(args[0], args[1], args[2].to(emitter.word), 1, 1, False)
            self.become(node, Term(emitter, emitter.nodes[-1]))
        elif opcode == op.ArrayLength:
            block = self.layouts.of(types[0].element)
            node.op, node.literals = op.QPtrBufferDynamicLength, (block.offsets[-1], block.members[-1].stride)
            attach(self.module, node, ToSpvPtrInput(0, types[0].element))
        elif opcode == op.PtrDiff:
            stride = self.layouts.step(types[0], self.layouts.of(types[0].element))
            self.become(node, (q.compare(args[0], args[1]) / stride).to(node.type))
        elif opcode in (op.PtrEqual, op.PtrNotEqual):
            self.become(node, q.compare(args[0], args[1]).test(op.IEqual if opcode == op.PtrEqual else op.INotEqual, 0))
        else:
            return False
        return True

    def as_stored(self, value: Term) -> Term:
        return q.to_address(value, 64) if q.is_pointer(value.node) else value

    def access(self, opcode: int, result: Type, args: list[Node], operands: tuple[int, ...], type: Type) -> Term:
        stride, is_row_major = self.matrices.get(args[0], (0, False))
        alignment = 1 if self.has_casts else max(type.width // 8, 1)
        if operands and operands[0] & MemoryAccess.Aligned:
            alignment = operands[1]
        return self.emitter.emit(opcode, result, args, (alignment, stride, int(is_row_major), *operands))

    def chain(self, node: Node, pointer: Term, indices: list[Term], base: Type) -> bool:
        emitter = self.emitter
        stride, is_row_major = self.matrices.get(pointer.node, (0, False))
        layout = self.layouts.of(self.stored(base.element), stride, is_row_major)
        if is_row_major and layout.type.op == op.TypeVector:
            layout = self.layouts.of(self.module.type(op.TypeMatrix, [layout.type], (2,)), stride, True).element
        is_stepping = node.op in _STEPPING_CHAINS
        inner = layout
        for index in indices[is_stepping:]:
            if inner.is_scalar:
                # A cooperative matrix or the like, whose parts have no offsets.
                return False
            inner = inner.part(max(index.node.bits, 0))
        if is_stepping:
            pointer = q.dynamic_offset(pointer, indices.pop(0), self.layouts.step(base, layout))
        is_root = pointer.node.op == op.QPtrGlobalVariable
        if is_root and indices and isinstance(shape := self.shape(base.storage, base.element), Handles):
            if shape.count is not None:
                pointer = emitter.emit(op.QPtrHandleArrayIndex, pointer.type, [pointer.node, indices.pop(0).node])
                layout = layout.element
            if shape.is_buffer:
                pointer = emitter.emit(op.QPtrBufferData, pointer.type, [pointer.node])
        distance = 0
        for index in indices:
            position, count = index.node.bits, layout.count or q.UNKNOWN_LENGTH
            if layout.members:
                matrix_stride = layout.type.decoration(Kind.MatrixStride, position)
                stride = matrix_stride.literals[0] if matrix_stride else 0
                is_row_major = bool(stride and layout.type.decoration(Kind.RowMajor, position))
            if index.node.op == op.Constant and position < count and (layout.members or layout.stride):
                distance += layout.offset(position)
            else:
                pointer = q.dynamic_offset(pointer, index, layout.stride, count)
            layout = layout.part(position)
        self.become(node, q.offset(pointer, distance))
        if stride:
            self.matrices[node] = (stride, is_row_major)
        return True
