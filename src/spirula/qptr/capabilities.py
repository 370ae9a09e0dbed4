"""The capabilities that scalars of other widths than 32 need."""

from spirula.ir import generated_opcodes as op
from spirula.ir.atomics import ATOMICS
from spirula.ir.generated_enums import Capability, StorageClass
from spirula.ir.module import VERSION_1_3, Module
from spirula.ir.nodes import Type

VERSION_1_5 = 0x10500
ARITHMETIC = {
    (op.TypeInt, 8): Capability.Int8,
    (op.TypeInt, 16): Capability.Int16,
    (op.TypeInt, 64): Capability.Int64,
    (op.TypeFloat, 16): Capability.Float16,
    (op.TypeFloat, 64): Capability.Float64,
}
STORAGE = {
    (StorageClass.StorageBuffer, 8): Capability.StorageBuffer8BitAccess,
    (StorageClass.StorageBuffer, 16): Capability.StorageBuffer16BitAccess,
    (StorageClass.Uniform, 8): Capability.UniformAndStorageBuffer8BitAccess,
    (StorageClass.Uniform, 16): Capability.UniformAndStorageBuffer16BitAccess,
    (StorageClass.PushConstant, 8): Capability.StoragePushConstant8,
    (StorageClass.PushConstant, 16): Capability.StoragePushConstant16,
}


def declare_widths(module: Module) -> list[Type]:
    """Add the capabilities that the module's types need, and give its scalar types."""
    pending = [(node.type, -1) for node in module.globals]
    for function in module.functions:
        types = {variable.type: None for variable in function.variables}
        for node in function.nodes():
            types[node.type] = None
            for arg in node.args:
                types[arg.type] = None
            if (
                node.op in ATOMICS
                and node.args[0].type.element.width == 64
                and node.args[0].type.element.op == op.TypeInt
            ):
                module.require(Capability.Int64Atomics)
        pending += [(type, -1) for type in types]
    seen = dict.fromkeys(pending)
    while pending:
        type, storage = pending.pop()
        for part in type.args:
            inner = (part.type, type.storage if type.is_pointer() else storage)
            if inner not in seen:
                seen[inner] = None
                pending.append(inner)
        _declare(module, type, storage)
    return list({type: None for type, _ in seen if type.op in (op.TypeInt, op.TypeFloat)})


def _declare(module: Module, type: Type, storage: int) -> None:
    # A float with an encoding has a capability of its own.
    if (type.op, type.width) in ARITHMETIC and not (type.op == op.TypeFloat and type.literals[1:]):
        module.require(ARITHMETIC[type.op, type.width])
    if type.op in (op.TypeInt, op.TypeFloat) and (storage, type.width) in STORAGE:
        is_core = module.version >= (VERSION_1_5 if type.width == 8 else VERSION_1_3)
        module.require(STORAGE[storage, type.width], "" if is_core else f"SPV_KHR_{type.width}bit_storage")
