"""The atomic operations."""

from spirula.ir import generated_opcodes as op

# The operation that each atomic applies to the old value and its operand.
ATOMIC_UPDATES = {
    op.AtomicIIncrement: op.IAdd,
    op.AtomicIDecrement: op.ISub,
    op.AtomicIAdd: op.IAdd,
    op.AtomicISub: op.ISub,
    op.AtomicSMin: op.GlslSMin,
    op.AtomicUMin: op.GlslUMin,
    op.AtomicSMax: op.GlslSMax,
    op.AtomicUMax: op.GlslUMax,
    op.AtomicAnd: op.BitwiseAnd,
    op.AtomicOr: op.BitwiseOr,
    op.AtomicXor: op.BitwiseXor,
    op.AtomicFAddEXT: op.FAdd,
    op.AtomicFMinEXT: op.GlslNMin,
    op.AtomicFMaxEXT: op.GlslNMax,
}
COMPARE_EXCHANGES = frozenset((op.AtomicCompareExchange, op.AtomicCompareExchangeWeak))
ATOMICS = frozenset((*ATOMIC_UPDATES, *COMPARE_EXCHANGES, op.AtomicLoad, op.AtomicStore, op.AtomicExchange))
