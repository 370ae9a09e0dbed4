"""The values of a module's constants, and its types, once the specialization constants are chosen."""

from __future__ import annotations

from spirula.ir import generated_opcodes as op
from spirula.ir.evaluate import (
    MAX_ARRAY_LENGTH,
    UNDEFINED,
    LengthError,
    Value,
    evaluate_partly,
    filled,
    is_modelled,
    scalars_of,
)
from spirula.ir.generated_enums import BuiltIn, Decoration, ExecutionMode
from spirula.ir.module import EntryPoint, Module
from spirula.ir.nodes import Node, Type

# How many elements of a cooperative matrix one invocation holds is the device's choice. This is ours.
COOPERATIVE_LENGTH = 4

SCALAR_CONSTANTS = (op.SpecConstant, op.SpecConstantTrue, op.SpecConstantFalse)
_COMPOSITES = (op.ConstantComposite, op.SpecConstantComposite)
_REPLICATED = (op.ConstantCompositeReplicateEXT, op.SpecConstantCompositeReplicateEXT)
_COOPERATIVE = (op.TypeCooperativeMatrixKHR, op.TypeCooperativeMatrixNV)
_LENGTHS = (op.CooperativeMatrixLengthKHR, op.CooperativeMatrixLengthNV)
_MADE_OF_OTHERS = (*_COMPOSITES, *_REPLICATED, op.SpecConstantOp)


def literal_of(node: Node, kind: int, member: int = -1) -> int | None:
    """The first operand of a decoration."""
    decoration = node.decoration(kind, member)
    return decoration.literals[0] if decoration and decoration.literals else None


def default_bits(constant: Node) -> int:
    if constant.op != op.SpecConstant:
        return int(constant.op == op.SpecConstantTrue)
    return sum(word << 32 * index for index, word in enumerate(constant.literals)) & constant.type.mask


def workgroup_size_of(module: Module, entry: EntryPoint) -> list[Node] | None:
    """The three constants that give an entry point's workgroup size, if it has one."""
    for node in module.globals:
        if node.op in _COMPOSITES and literal_of(node, Decoration.BuiltIn) == BuiltIn.WorkgroupSize:
            return node.args
    for mode in module.modes:
        if mode.args[0] is entry.function and mode.literals[0] == ExecutionMode.LocalSize:
            return [module.uint(size) for size in mode.literals[1:]]
        if mode.args[0] is entry.function and mode.literals[0] == ExecutionMode.LocalSizeId:
            return mode.args[1:]
    return None


class Specialization:
    """`chosen` has the bits of specialization constants by id. The others keep their defaults."""

    def __init__(self, module: Module, chosen: dict[int, int]) -> None:
        self.module = module
        self.chosen = chosen
        self._values: dict[Node, Value] = {}
        self._types: dict[Type, Type] = {}

    def value(self, constant: Node) -> Value:
        """The value of a module-level node. What cannot be known is UNDEFINED."""
        if constant.op == op.Constant:
            return constant.bits
        # Expressions form chains of any length, so this does not recurse.
        pending = [constant]
        while constant not in self._values:
            node = pending[-1]
            operands = node.args if node.op in _MADE_OF_OTHERS else []
            missing = [one for one in operands if one.op != op.Constant and one not in self._values]
            if missing:
                pending += missing
            else:
                self._values[pending.pop()] = self._evaluate(node, [self.value(one) for one in operands])
        return self._values[constant]

    def integer(self, constant: Node) -> int:
        return scalars_of(self.value(constant))[0]

    def _evaluate(self, node: Node, operands: list[Value]) -> Value:
        if isinstance(node, Type):
            return UNDEFINED
        type = self.type(node.type)
        if node.op in SCALAR_CONSTANTS:
            number = literal_of(node, Decoration.SpecId)
            return self.chosen[number] & type.mask if number in self.chosen else default_bits(node)
        if node.op in _REPLICATED or (node.op in _COMPOSITES and node.type.op in _COOPERATIVE):
            return tuple(operands) * type.count
        if node.op in _COMPOSITES:
            return tuple(operands)
        if node.op == op.SpecConstantOp:
            opcode, types = node.literals[0], [self.type(argument.type) for argument in node.args]
            if opcode in _LENGTHS:
                return COOPERATIVE_LENGTH
            if is_modelled(opcode, type, types):
                return evaluate_partly(opcode, type, types, operands, node.literals[1:])
        return filled(type, 0 if node.op == op.ConstantNull else UNDEFINED)

    def type(self, type: Type) -> Type:
        """The same type with every length known. Cooperative matrices and vectors become vectors."""
        found = self._types.get(type)
        if found is None:
            found = self._types[type] = self._with_lengths(type)
        return found

    def _with_lengths(self, type: Type) -> Type:
        if type.op in _COOPERATIVE:
            return self.module.vector(type.element, COOPERATIVE_LENGTH)
        if type.op == op.TypeVectorIdEXT:
            return self.module.vector(type.element, self._length(type))
        args: list[Node]
        if type.op == op.TypeArray:
            args = [self.type(type.element), type.args[1] if type.count else self.module.uint(self._length(type))]
        elif type.op in (op.TypeStruct, op.TypeRuntimeArray):
            args = [self.type(member.type) for member in type.args]
        else:
            return type
        if args == type.args:
            return type
        known = Type(type.op, args, type.literals)
        known.decorations, known.name, known.member_names = type.decorations, type.name, type.member_names
        return known

    def _length(self, type: Type) -> int:
        # Real shaders let an array that they do not use shrink to nothing, and drivers accept that.
        length = self.integer(type.args[1]) or 1
        if not 0 < length <= MAX_ARRAY_LENGTH:
            shown = "an undefined length" if length == UNDEFINED else f"the length {length}"
            raise LengthError(f"the specialization constants give an array {shown}; it must be 1 to {MAX_ARRAY_LENGTH}")
        return length
