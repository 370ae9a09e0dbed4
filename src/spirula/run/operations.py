"""What the interpreter and the native back end both need to know about operations."""

from __future__ import annotations

from spirula.ir import generated_opcodes as op
from spirula.ir.floats import bits_of, infinity_bits
from spirula.ir.generated_enums import Decoration, FPRoundingMode, StorageClass
from spirula.ir.nodes import Node, Type
from spirula.opt.aliases import innermost_element
from spirula.spirv.layout import Layout
from spirula.spirv.reflect import DEBUG
from spirula.spirv.specialization import literal_of

# That of the interpreter and the native back end, unless the caller asks for another.
SUBGROUP_SIZE = 32

IDLE = frozenset((*DEBUG, op.Nop, op.LifetimeStart, op.LifetimeStop, op.AssumeTrueKHR, op.ClPrefetch))
POINTER_CASTS = frozenset((op.PtrCastToGeneric, op.GenericCastToPtr, op.GenericCastToPtrExplicit))

# The operation that each subgroup reduction or scan applies.
REDUCTIONS = {
    op.GroupNonUniformIAdd: op.IAdd,
    op.GroupNonUniformFAdd: op.FAdd,
    op.GroupNonUniformIMul: op.IMul,
    op.GroupNonUniformFMul: op.FMul,
    op.GroupNonUniformSMin: op.GlslSMin,
    op.GroupNonUniformUMin: op.GlslUMin,
    op.GroupNonUniformFMin: op.GlslNMin,
    op.GroupNonUniformSMax: op.GlslSMax,
    op.GroupNonUniformUMax: op.GlslUMax,
    op.GroupNonUniformFMax: op.GlslNMax,
    op.GroupNonUniformBitwiseAnd: op.BitwiseAnd,
    op.GroupNonUniformBitwiseOr: op.BitwiseOr,
    op.GroupNonUniformBitwiseXor: op.BitwiseXor,
    op.GroupNonUniformLogicalAnd: op.LogicalAnd,
    op.GroupNonUniformLogicalOr: op.LogicalOr,
    op.GroupNonUniformLogicalXor: op.LogicalNotEqual,
}
# The older operations, which have no scope operand.
UNSCOPED = {
    op.SubgroupBallotKHR: op.GroupNonUniformBallot,
    op.SubgroupFirstInvocationKHR: op.GroupNonUniformBroadcastFirst,
    op.SubgroupAllKHR: op.GroupNonUniformAll,
    op.SubgroupAnyKHR: op.GroupNonUniformAny,
    op.SubgroupAllEqualKHR: op.GroupNonUniformAllEqual,
    op.SubgroupReadInvocationKHR: op.GroupNonUniformBroadcast,
}
SUBGROUP_OPERATIONS = frozenset(
    (*range(op.GroupNonUniformElect, op.GroupNonUniformQuadSwap + 1), op.GroupNonUniformRotateKHR, *UNSCOPED)
)


def identity_of(opcode: int, type: Type) -> int:
    """The bits of the value that one of the REDUCTIONS starts from."""
    if opcode in (op.GlslNMin, op.GlslNMax):
        return infinity_bits(type.width) | (opcode == op.GlslNMax) << (type.width - 1)
    if opcode == op.FMul:
        return bits_of(1.0, type.width)
    identities = {
        op.IMul: 1,
        op.LogicalAnd: 1,
        op.GlslSMin: type.mask >> 1,
        op.GlslUMin: type.mask,
        op.GlslSMax: (type.mask >> 1) + 1,
        op.BitwiseAnd: type.mask,
    }
    return identities.get(opcode, 0)


def is_descriptor_array(storage: int, layout: Layout) -> bool:
    """Whether each element of an array in this storage class is a buffer of its own."""
    element = innermost_element(layout.type)
    is_block = element.decoration(Decoration.Block) or element.decoration(Decoration.BufferBlock)
    is_array = element is not layout.type
    return bool(is_array and is_block) and storage in (StorageClass.StorageBuffer, StorageClass.Uniform)


def has_own_rounding(node: Node) -> bool:
    """Whether a decoration makes a conversion round or saturate in a way that the evaluator does not."""
    usual = FPRoundingMode.RTZ if node.op in (op.ConvertFToS, op.ConvertFToU) else FPRoundingMode.RTE
    is_saturated = node.decoration(Decoration.SaturatedConversion) is not None
    return is_saturated or literal_of(node, Decoration.FPRoundingMode) not in (None, usual)
