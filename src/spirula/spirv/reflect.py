"""What a module shows to the program that uses it: entry points, resources, constants, inputs and outputs."""

from __future__ import annotations

from dataclasses import dataclass

from spirula.errors import Error
from spirula.ir import generated_opcodes as op
from spirula.ir.editor import all_declarations
from spirula.ir.evaluate_scalars import is_number, signed_of
from spirula.ir.floats import float_of
from spirula.ir.generated_enums import BuiltIn, Decoration, Dim, StorageClass
from spirula.ir.grammar import enumerant_name, name_of
from spirula.ir.module import EntryPoint, Module
from spirula.ir.nodes import Function, Node, Type
from spirula.spirv.layout import Layout, Layouts
from spirula.spirv.specialization import (
    SCALAR_CONSTANTS,
    Specialization,
    default_bits,
    literal_of,
    workgroup_size_of,
)

CHAINS = (op.AccessChain, op.InBoundsAccessChain, op.PtrAccessChain, op.InBoundsPtrAccessChain)
UNTYPED_CHAINS = (
    op.UntypedAccessChainKHR,
    op.UntypedInBoundsAccessChainKHR,
    op.UntypedPtrAccessChainKHR,
    op.UntypedInBoundsPtrAccessChainKHR,
)
STEPPING_CHAINS = (*CHAINS[2:], *UNTYPED_CHAINS[2:])
DEBUG = (op.DebugDeclare, op.DebugValue, op.DebugDefinition)
STORAGE_BUFFER = "storage buffer"
UNIFORM_BUFFER = "uniform buffer"
_ONLY_READING = (
    *CHAINS,
    *UNTYPED_CHAINS,
    op.CopyObject,
    op.Load,
    op.AtomicLoad,
    op.ArrayLength,
    op.UntypedArrayLengthKHR,
    op.CooperativeMatrixLoadKHR,
    op.CooperativeMatrixLoadNV,
    op.CooperativeMatrixLoadTensorNV,
)
_ARRAYS = (op.TypeArray, op.TypeRuntimeArray)


@dataclass(frozen=True)
class Resource:
    """A variable that is bound by a descriptor, or the push constants. Several may share a binding."""

    variable: Node
    kind: str
    set: int
    binding: int
    # The number of descriptors: 1 unless the variable is an array of them, 0 if its length is left open.
    count: int
    layout: Layout
    is_used: bool
    is_written: bool

    @property
    def names(self) -> list[str]:
        """The variable's name, its block's, and that of a buffer's only member."""
        block = self.layout.type
        members = list(block.member_names.values()) if block.count == 1 else []
        names = [self.variable.name, *members, block.name]
        return [name for name in names if name]


@dataclass(frozen=True)
class Constant:
    id: int
    name: str
    type: Type
    default: int


@dataclass(frozen=True)
class Varying:
    """An input or output of a stage. `place` is its location or built-in, in words."""

    variable: Node
    place: str
    type: Type


@dataclass(frozen=True)
class Interface:
    """The interface of one entry point. It lists every resource and constant of the module."""

    entry: EntryPoint
    workgroup_size: list[int]
    # The specialization constant that gives each of the three sizes, if one does.
    workgroup_ids: list[int | None]
    resources: list[Resource]
    push_constants: Resource | None
    constants: list[Constant]
    inputs: list[Varying]
    outputs: list[Varying]

    @property
    def stage(self) -> str:
        return enumerant_name("ExecutionModel", self.entry.model)


def find_entry(module: Module, name: str | None) -> EntryPoint:
    found = [entry for entry in module.entry_points if name in (None, entry.name)]
    if len(found) == 1:
        return found[0]
    if not module.entry_points:
        raise Error("the module has no entry point")
    names = ", ".join(entry.name for entry in module.entry_points)
    problem = "name one entry point" if found else f"there is no entry point '{name}'"
    raise Error(f"{problem}; the module has {names}")


def reachable_functions(function: Function) -> list[Function]:
    found = {function: None}
    pending = [function]
    for caller in pending:
        for node in caller.nodes():
            for argument in node.args:
                if isinstance(argument, Function) and argument not in found and node.op not in DEBUG:
                    found[argument] = None
                    pending.append(argument)
    return pending


def pointee_of(variable: Node) -> Type:
    if variable.op == op.UntypedVariableKHR and variable.args:
        return variable.args[0].type
    return variable.type.element


def descriptor_count(type: Type) -> int:
    return type.count * descriptor_count(type.element) if type.op in _ARRAYS else 1


def _innermost(type: Type) -> Type:
    return _innermost(type.element) if type.op in _ARRAYS else type


def base_of(pointer: Node) -> Node:
    """The variable, or other source of pointers, from which this pointer is derived."""
    while pointer.op in CHAINS or pointer.op in UNTYPED_CHAINS or pointer.op == op.CopyObject:
        pointer = pointer.args[pointer.op in UNTYPED_CHAINS]
    return pointer


def variable_uses(function: Function) -> dict[Node, bool]:
    """The global variables that a function and its callees use, and whether each may be written."""
    uses: dict[Node, bool] = {}
    for callee in reachable_functions(function):
        for node in callee.nodes():
            for index, argument in enumerate(node.args):
                if argument.type.storage < 0 or argument.type is argument or node.op in DEBUG:
                    continue
                base = base_of(argument)
                if base.region is None and base.op in (op.Variable, op.UntypedVariableKHR):
                    is_read = node.op in _ONLY_READING or (node.op == op.CopyMemory and index == 1)
                    uses[base] = uses.get(base, False) or not is_read
    return uses


def reflect(module: Module, entry: EntryPoint, specialization: Specialization | None = None) -> Interface:
    specialization = specialization or Specialization(module, {})
    layouts, uses = Layouts(), variable_uses(entry.function)
    resources = [
        _resource(variable, specialization, layouts, uses)
        for variable in module.variables()
        if variable.decoration(Decoration.Binding) or variable.type.storage == StorageClass.PushConstant
    ]
    pushed = [resource for resource in resources if resource.binding < 0]
    if len(module.entry_points) > 1 or any(resource.is_used for resource in pushed):
        pushed = [resource for resource in pushed if resource.is_used]
    constants = [
        Constant(number, node.name or "", node.type, default_bits(node))
        for node in all_declarations(module)
        if node.op in SCALAR_CONSTANTS and (number := literal_of(node, Decoration.SpecId)) is not None
    ]
    sizes = workgroup_size_of(module, entry) or []

    def varyings(storage: int) -> list[Varying]:
        variables = [one for one in dict.fromkeys([*entry.interface, *uses]) if one.type.storage == storage]
        return [Varying(one, place_of(one), specialization.type(pointee_of(one))) for one in variables]

    return Interface(
        entry,
        [specialization.integer(size) for size in sizes],
        [literal_of(size, Decoration.SpecId) for size in sizes],
        sorted((one for one in resources if one.binding >= 0), key=lambda one: (one.set, one.binding)),
        pushed[0] if pushed else None,
        sorted(constants, key=lambda constant: constant.id),
        varyings(StorageClass.Input),
        varyings(StorageClass.Output),
    )


def _resource(variable: Node, specialization: Specialization, layouts: Layouts, uses: dict[Node, bool]) -> Resource:
    declared = specialization.type(pointee_of(variable))
    type, count = _innermost(declared), descriptor_count(declared)
    kind = _kind(variable.type.storage, type)
    binding = literal_of(variable, Decoration.Binding)
    return Resource(
        variable,
        kind,
        literal_of(variable, Decoration.DescriptorSet) or 0,
        -1 if binding is None else binding,
        count,
        layouts.of(type),
        variable in uses,
        kind == STORAGE_BUFFER and uses.get(variable, False),
    )


def _kind(storage: int, type: Type) -> str:
    if storage == StorageClass.StorageBuffer or type.decoration(Decoration.BufferBlock):
        return STORAGE_BUFFER
    if storage == StorageClass.Uniform:
        return UNIFORM_BUFFER
    if storage == StorageClass.PushConstant:
        return "push constants"
    if type.op == op.TypeImage:
        dimensions, sampled = type.literals[0], type.literals[4]
        if dimensions == Dim.SubpassData:
            return "input attachment"
        if dimensions == Dim.Buffer:
            return "storage texel buffer" if sampled == 2 else "uniform texel buffer"
        return "storage image" if sampled == 2 else "sampled image"
    kinds = {
        op.TypeSampler: "sampler",
        op.TypeSampledImage: "combined image sampler",
        op.TypeAccelerationStructureKHR: "acceleration structure",
    }
    return kinds.get(type.op, "other")


def place_of(variable: Node) -> str:
    """What connects a variable to the world outside the shader. It is the same in an optimized module."""
    storage = variable.type.storage
    if (binding := literal_of(variable, Decoration.Binding)) is not None:
        return f"set {literal_of(variable, Decoration.DescriptorSet) or 0} binding {binding}"
    block = _innermost(pointee_of(variable))
    words = [enumerant_name("StorageClass", storage)]
    for node, member in ((variable, -1), (block, 0)):
        if (builtin := literal_of(node, Decoration.BuiltIn, member)) is not None:
            return f"{words[0]} {enumerant_name('BuiltIn', builtin)}{' block' * (node is block)}"
        for kind in (Decoration.Location, Decoration.Component, Decoration.Index):
            if (number := literal_of(node, kind, member)) is not None:
                words.append(f"{enumerant_name('Decoration', kind).lower()} {number}")
        if len(words) > 1:
            break
    return " ".join(words + ["patch"] * bool(variable.decoration(Decoration.Patch)))


def builtin_of(variable: Node) -> int:
    builtin = literal_of(variable, Decoration.BuiltIn)
    return -1 if builtin is None else builtin


def is_compute_builtin(variable: Node) -> bool:
    builtin = builtin_of(variable)
    return (
        BuiltIn.NumWorkgroups <= builtin <= BuiltIn.SubgroupLocalInvocationId
        or BuiltIn.SubgroupEqMask <= builtin <= BuiltIn.SubgroupLtMask
    )


def type_name(type: Type) -> str:
    if type.op == op.TypeBool:
        return "bool"
    if type.op in (op.TypeInt, op.TypeFloat):
        return f"{'f' if type.op == op.TypeFloat else 'i' if type.signed else 'u'}{type.width}"
    if type.op in (op.TypeVector, op.TypeMatrix):
        return f"{type_name(type.element)}x{type.count}"
    if type.op in _ARRAYS:
        return f"{type_name(type.element)}[{type.count or ''}]"
    return "pointer" if type.is_pointer() else name_of(type.op).removeprefix("Type").lower()


def number_of(type: Type, bits: int) -> bool | int | float:
    """The Python number that a scalar's bits stand for."""
    if type.op == op.TypeBool:
        return bool(bits)
    if type.op == op.TypeFloat and is_number(type):
        return float_of(bits, type.width)
    return signed_of(bits, type.width) if type.signed else bits


def describe(interface: Interface) -> dict[str, object]:
    """The interface as JSON's types."""
    pushed = interface.push_constants
    return {
        "name": interface.entry.name,
        "stage": interface.stage,
        "workgroup_size": interface.workgroup_size or None,
        "workgroup_size_ids": interface.workgroup_ids or None,
        "resources": [
            {
                "set": resource.set,
                "binding": resource.binding,
                "name": (resource.names or [""])[0],
                "kind": resource.kind,
                "count": resource.count,
                "used": resource.is_used,
                "written": resource.is_written,
                **_describe_layout(resource.layout),
            }
            for resource in interface.resources
        ],
        "push_constants": _describe_layout(pushed.layout) if pushed else None,
        "specialization_constants": [
            {"id": one.id, "name": one.name, "type": type_name(one.type), "default": _json_number(one)}
            for one in interface.constants
        ],
        "inputs": [_describe_varying(varying) for varying in interface.inputs],
        "outputs": [_describe_varying(varying) for varying in interface.outputs],
    }


def _json_number(constant: Constant) -> bool | int | float | str:
    number = number_of(constant.type, constant.default)
    return number if number - number == 0 else str(number)


def _describe_varying(varying: Varying) -> dict[str, object]:
    place = varying.place.partition(" ")[2]
    return {"place": place, "name": varying.variable.name or "", "type": type_name(varying.type)}


def _describe_layout(layout: Layout) -> dict[str, object]:
    described: dict[str, object] = {"type": type_name(layout.type), "size": layout.size}
    if layout.type.op in _ARRAYS:
        described["stride"] = layout.stride
    while layout.type.op in _ARRAYS:
        layout = layout.element
    if layout.type.op == op.TypeMatrix:
        described["matrix_stride"] = max(layout.stride, layout.element.stride)
        described["row_major"] = layout.element.stride > layout.stride
    if layout.members:
        described["members"] = [
            {"name": layout.type.member_names.get(index, ""), "offset": layout.offsets[index]}
            | _describe_layout(member)
            for index, member in enumerate(layout.members)
        ]
    return described
