"""The checker's rules for types, constants and variables. Each gives the cause of a fault, or ""."""

from __future__ import annotations

from spirula.ir import generated_opcodes as op
from spirula.ir.check_types import (
    DECLARATION,
    NO_RULE,
    RULES,
    TYPES_FROM_PARTS,
    operation_fault,
    parts_fault,
)
from spirula.ir.generated_enums import AddressingModel, Capability, StorageClass
from spirula.ir.grammar import signature_of
from spirula.ir.module import Module
from spirula.ir.nodes import WHOLE, Node, Type


def declaration_fault(module: Module, node: Node, relaxed: bool) -> str:
    opcode = node.op
    for decoration in node.decorations:
        if decoration.member != WHOLE and (opcode != op.TypeStruct or decoration.member >= len(node.args)):
            return f"it has no member {decoration.member} to decorate"
    if isinstance(node, Type):
        return _type_fault(module, node)
    type = node.type
    if opcode == op.Constant:
        if not type.width or type.scalar is not type:
            return "its type must be a scalar"
        return "" if 0 <= node.bits <= type.mask else "its value does not fit its type"
    if opcode == op.SpecConstant:
        return "" if type.op == op.TypeInt or type.op == op.TypeFloat else "its type must be a number"
    if opcode == op.SpecConstantTrue or opcode == op.SpecConstantFalse:
        return "" if type.op == op.TypeBool else "its type must be boolean"
    if opcode == op.ConstantComposite or opcode == op.SpecConstantComposite:
        return _constants_fault(node) or parts_fault(node, False)
    if opcode == op.ConstantNull or opcode == op.Undef:
        return "it cannot be void or a function" if not _holds_data(type) else ""
    if opcode == op.SpecConstantOp:
        return _expression_fault(node)
    if opcode == op.Variable or opcode == op.UntypedVariableKHR:
        if type.storage == StorageClass.Function:
            return "the storage class Function is for variables in functions"
        return variable_fault(module, node, relaxed)
    if opcode == op.Function:
        return "the module does not list this function"
    rule = RULES[opcode]
    return "" if rule == NO_RULE or rule == DECLARATION else "it is used but stands in no function"


def variable_fault(module: Module, variable: Node, relaxed: bool) -> str:
    pointer = variable.type
    if not pointer.is_pointer() or not variable.literals or variable.literals[0] != pointer.storage:
        return "its type must be a pointer of its own storage class"
    if variable.op == op.UntypedVariableKHR:
        return ""
    held = pointer.element
    if pointer.op != op.TypePointer or held.op == op.TypeFunction:
        return "its type must be a pointer to data"
    if variable.args and (isinstance(variable.args[0], Type) or variable.args[0].type is not held):
        return "its initializer must be a value of the type that it holds"
    if held.op == op.TypePointer and held.storage != StorageClass.PhysicalStorageBuffer and not relaxed:
        if not _has_pointer_values(module):
            return "a variable may hold a pointer only before HLSL legalization, or with variable pointers"
    return ""


def _has_pointer_values(module: Module) -> bool:
    return (
        module.addressing_model == AddressingModel.Physical32
        or module.addressing_model == AddressingModel.Physical64
        or Capability.Addresses in module.capabilities
        or Capability.VariablePointers in module.capabilities
        or Capability.VariablePointersStorageBuffer in module.capabilities
    )


def _holds_data(type: Node) -> bool:
    return isinstance(type, Type) and type.op != op.TypeVoid and type.op != op.TypeFunction


def _type_fault(module: Module, type: Type) -> str:
    opcode, width, count = type.op, type.width, type.count
    capabilities = module.capabilities
    if opcode == op.TypeInt:
        is_usual = width == 32 or width == 64 or width == 16 or width == 8
        is_allowed = (
            Capability.Int4TypeINTEL in capabilities or Capability.ArbitraryPrecisionIntegersALTERA in capabilities
        )
        if not (is_usual or (is_allowed and width)) or type.literals[1] > 1:
            return "an integer has 8, 16, 32 or 64 bits, and a signedness of 0 or 1"
    elif opcode == op.TypeFloat:
        if not (width == 32 or width == 64 or width == 16 or (len(type.literals) > 1 and 0 < width < 16)):
            return "a float has 16, 32 or 64 bits, or an encoding of its own"
    elif opcode == op.TypeVector:
        component = type.args[0]
        if not (op.TypeBool <= component.op <= op.TypeFloat or component.op == op.TypePointer):
            return "a vector's component must be a scalar type"
        may_be_long = Capability.LongVectorEXT in capabilities or Capability.VectorAnyINTEL in capabilities
        if not (2 <= count <= 4 or count == 8 or count == 16 or (may_be_long and count)):
            return "a vector has 2, 3, 4, 8 or 16 components"
    elif opcode == op.TypeMatrix:
        if type.args[0].op != op.TypeVector or type.scalar.op != op.TypeFloat or not 2 <= count <= 4:
            return "a matrix has 2, 3 or 4 columns, which are vectors of floats"
    elif opcode == op.TypeStruct:
        for member in type.args:
            if not _holds_data(member):
                return "each member must be a type that holds data"
        for index in type.member_names:
            if index >= count:
                return f"it has no member {index} to name"
    elif opcode == op.TypePointer or opcode == op.TypeImage:
        if not isinstance(type.args[0], Type):
            return "its operand must be a type"
    elif opcode == op.TypeSampledImage:
        if type.args[0].op != op.TypeImage:
            return "its operand must be an image type"
    elif opcode == op.TypeArray or opcode == op.TypeRuntimeArray or opcode in TYPES_FROM_PARTS:
        if not _holds_data(type.args[0]):
            return "its element must be a type that holds data"
        for size in type.args[1:]:
            if not _is_constant(size) or (size.type.op != op.TypeInt and opcode == op.TypeArray):
                return "its size must be an integer constant"
        if opcode == op.TypeArray and type.args[1].is_constant():
            length = type.args[1]
            if count == 0 or (length.type.signed and count >> (length.type.width - 1)):
                return "its length must be at least 1"
    return ""


def _is_constant(node: Node) -> bool:
    """Whether it can be part of a constant or a specialization constant."""
    opcode = node.op
    return not isinstance(node, Type) and not (
        opcode == op.Variable or opcode == op.Function or opcode == op.String or opcode == op.ExtInstImport
    )


def _constants_fault(node: Node) -> str:
    for part in node.args:
        # An OpenCL table may hold the addresses of other globals.
        if not _is_constant(part) and part.op != op.Variable:
            return "its operands must be constants"
    return ""


def _expression_fault(node: Node) -> str:
    """A specialization constant's expression has the rule of the operation that it names."""
    opcode = node.literals[0]
    signature = signature_of(opcode) if opcode < op.GLSL_BASE else None
    if signature is None:
        return "it names no operation"
    rule = RULES[opcode]
    # Front ends are loose with the pointer types here, and spirv-val lets them be.
    if rule == NO_RULE or node.type.is_pointer():
        return ""
    if signature.only_ids and not signature.least <= len(node.args) <= signature.most:
        return "it has the wrong number of operands"
    operation = Node(opcode, node.type, node.args, node.literals[1:])
    return _constants_fault(node) or operation_fault(rule, operation, False)
