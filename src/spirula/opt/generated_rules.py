"""The rules of rules.py as code. Made by scripts/generate_rules.py."""

from __future__ import annotations

from spirula.hints import TYPE_CHECKING
from spirula.ir import generated_opcodes as op
from spirula.ir.evaluate_scalars import is_number
from spirula.ir.floats import bits_of
from spirula.ir.nodes import Node, Type
from spirula.opt import options
from spirula.opt.bits import alignment, highest, is_natural, is_power_of_two, log2, ones, possible
from spirula.opt.float_constants import float_sum, has_exact_reciprocal, is_float, negated, product, reciprocal

if TYPE_CHECKING:
    from spirula.opt.builder import Builder


def apply_rules(builder: Builder, opcode: int, type: Type, args: list[Node], allowed: int) -> Node | None:
    if opcode < op.IEqual:
        if opcode < op.SDiv:
            if opcode < op.FAdd:
                if opcode < op.SNegate:
                    if opcode == op.UConvert:
                        return _UConvert(builder, type, args, allowed)
                    if opcode == op.SConvert:
                        return _SConvert(builder, type, args, allowed)
                    if opcode == op.FConvert:
                        return _FConvert(builder, type, args, allowed)
                    return None
                if opcode == op.SNegate:
                    return _SNegate(builder, type, args, allowed)
                if opcode == op.FNegate:
                    return _FNegate(builder, type, args, allowed)
                if opcode == op.IAdd:
                    return _IAdd(builder, type, args, allowed)
                return None
            if opcode < op.IMul:
                if opcode == op.FAdd:
                    return _FAdd(builder, type, args, allowed)
                if opcode == op.ISub:
                    return _ISub(builder, type, args, allowed)
                if opcode == op.FSub:
                    return _FSub(builder, type, args, allowed)
                return None
            if opcode == op.IMul:
                return _IMul(builder, type, args, allowed)
            if opcode == op.FMul:
                return _FMul(builder, type, args, allowed)
            if opcode == op.UDiv:
                return _UDiv(builder, type, args, allowed)
            return None
        if opcode < op.MatrixTimesScalar:
            if opcode < op.SRem:
                if opcode == op.SDiv:
                    return _SDiv(builder, type, args, allowed)
                if opcode == op.FDiv:
                    return _FDiv(builder, type, args, allowed)
                if opcode == op.UMod:
                    return _UMod(builder, type, args, allowed)
                return None
            if opcode == op.SRem:
                return _SRem(builder, type, args, allowed)
            if opcode == op.SMod:
                return _SMod(builder, type, args, allowed)
            if opcode == op.VectorTimesScalar:
                return _VectorTimesScalar(builder, type, args, allowed)
            return None
        if opcode < op.LogicalOr:
            if opcode == op.MatrixTimesScalar:
                return _MatrixTimesScalar(builder, type, args, allowed)
            if opcode == op.LogicalEqual:
                return _LogicalEqual(builder, type, args, allowed)
            if opcode == op.LogicalNotEqual:
                return _LogicalNotEqual(builder, type, args, allowed)
            return None
        if opcode < op.LogicalNot:
            if opcode == op.LogicalOr:
                return _LogicalOr(builder, type, args, allowed)
            if opcode == op.LogicalAnd:
                return _LogicalAnd(builder, type, args, allowed)
            return None
        if opcode == op.LogicalNot:
            return _LogicalNot(builder, type, args, allowed)
        if opcode == op.Select:
            return _Select(builder, type, args, allowed)
        return None
    if opcode < op.Not:
        if opcode < op.ShiftRightLogical:
            if opcode < op.SLessThan:
                if opcode == op.IEqual:
                    return _IEqual(builder, type, args, allowed)
                if opcode == op.INotEqual:
                    return _INotEqual(builder, type, args, allowed)
                if opcode == op.ULessThan:
                    return _ULessThan(builder, type, args, allowed)
                return None
            if opcode == op.SLessThan:
                return _SLessThan(builder, type, args, allowed)
            if opcode == op.ULessThanEqual:
                return _ULessThanEqual(builder, type, args, allowed)
            if opcode == op.SLessThanEqual:
                return _SLessThanEqual(builder, type, args, allowed)
            return None
        if opcode < op.BitwiseOr:
            if opcode == op.ShiftRightLogical:
                return _ShiftRightLogical(builder, type, args, allowed)
            if opcode == op.ShiftRightArithmetic:
                return _ShiftRightArithmetic(builder, type, args, allowed)
            if opcode == op.ShiftLeftLogical:
                return _ShiftLeftLogical(builder, type, args, allowed)
            return None
        if opcode == op.BitwiseOr:
            return _BitwiseOr(builder, type, args, allowed)
        if opcode == op.BitwiseXor:
            return _BitwiseXor(builder, type, args, allowed)
        if opcode == op.BitwiseAnd:
            return _BitwiseAnd(builder, type, args, allowed)
        return None
    if opcode < op.GlslUMin:
        if opcode < op.GlslSAbs:
            if opcode == op.Not:
                return _Not(builder, type, args, allowed)
            if opcode == op.BitReverse:
                return _BitReverse(builder, type, args, allowed)
            if opcode == op.GlslFAbs:
                return _GlslFAbs(builder, type, args, allowed)
            return None
        if opcode == op.GlslSAbs:
            return _GlslSAbs(builder, type, args, allowed)
        if opcode == op.GlslFloor:
            return _GlslFloor(builder, type, args, allowed)
        if opcode == op.GlslFMin:
            return _GlslFMin(builder, type, args, allowed)
        return None
    if opcode < op.GlslUMax:
        if opcode == op.GlslUMin:
            return _GlslUMin(builder, type, args, allowed)
        if opcode == op.GlslSMin:
            return _GlslSMin(builder, type, args, allowed)
        if opcode == op.GlslFMax:
            return _GlslFMax(builder, type, args, allowed)
        return None
    if opcode < op.GlslFMix:
        if opcode == op.GlslUMax:
            return _GlslUMax(builder, type, args, allowed)
        if opcode == op.GlslSMax:
            return _GlslSMax(builder, type, args, allowed)
        return None
    if opcode == op.GlslFMix:
        return _GlslFMix(builder, type, args, allowed)
    if opcode == op.GlslFma:
        return _GlslFma(builder, type, args, allowed)
    return None


def _IAdd(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # IAdd(x, 0) -> x
    if second.bits == 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first, type)
    # IAdd(IAdd(x, c), d) -> IAdd(x, c + d)
    if first.op == op.IAdd and builder.is_plain(first) and first.args[1].bits >= 0 and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.IAdd, type, [first.args[0], builder.module.constant(type, first.args[1].bits + second.bits)])
    # IAdd(ISub(c, x), d) -> ISub(c + d, x)
    if first.op == op.ISub and builder.is_plain(first) and first.args[0].bits >= 0 and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.ISub, type, [builder.module.constant(type, first.args[0].bits + second.bits), first.args[1]])
    # IAdd(ISub(x, y), y) -> x
    if first.op == op.ISub and builder.is_plain(first) and second is first.args[1] and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first.args[0], type)
    if second.op == op.ISub and builder.is_plain(second) and second.args[1] is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(second.args[0], type)
    # IAdd(x, SNegate(y)) -> ISub(x, y)
    if second.op == op.SNegate and builder.is_plain(second) and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.ISub, type, [first, second.args[0]])
    if first.op == op.SNegate and builder.is_plain(first) and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.ISub, type, [second, first.args[0]])
    # IAdd(IMul(UDiv(x, y), y), UMod(x, y)) -> x
    if first.op == op.IMul and builder.is_plain(first) and first.args[0].op == op.UDiv and builder.is_plain(first.args[0]) and first.args[1] is first.args[0].args[1] and second.op == op.UMod and builder.is_plain(second) and second.args[0] is first.args[0].args[0] and second.args[1] is first.args[0].args[1] and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first.args[0].args[0], type)
    if first.op == op.IMul and builder.is_plain(first) and first.args[1].op == op.UDiv and builder.is_plain(first.args[1]) and first.args[1].args[1] is first.args[0] and second.op == op.UMod and builder.is_plain(second) and second.args[0] is first.args[1].args[0] and second.args[1] is first.args[0] and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first.args[1].args[0], type)
    if first.op == op.UMod and builder.is_plain(first) and second.op == op.IMul and builder.is_plain(second) and second.args[0].op == op.UDiv and builder.is_plain(second.args[0]) and second.args[0].args[0] is first.args[0] and second.args[0].args[1] is first.args[1] and second.args[1] is first.args[1] and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first.args[0], type)
    if first.op == op.UMod and builder.is_plain(first) and second.op == op.IMul and builder.is_plain(second) and second.args[0] is first.args[1] and second.args[1].op == op.UDiv and builder.is_plain(second.args[1]) and second.args[1].args[0] is first.args[0] and second.args[1].args[1] is first.args[1] and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first.args[0], type)
    # IAdd(IMul(x, c), IMul(x, d)) -> IMul(x, c + d)
    if first.op == op.IMul and builder.is_plain(first) and first.args[1].bits >= 0 and second.op == op.IMul and builder.is_plain(second) and second.args[0] is first.args[0] and second.args[1].bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.IMul, type, [first.args[0], builder.module.constant(type, first.args[1].bits + second.args[1].bits)])
    if first.op == op.IMul and builder.is_plain(first) and first.args[1].bits >= 0 and second.op == op.IMul and builder.is_plain(second) and second.args[0] is first.args[0] and second.args[1].bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.IMul, type, [first.args[0], builder.module.constant(type, second.args[1].bits + first.args[1].bits)])
    # IAdd(IMul(x, c), x) -> IMul(x, c + 1)
    if first.op == op.IMul and builder.is_plain(first) and first.args[1].bits >= 0 and second is first.args[0] and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.IMul, type, [first.args[0], builder.module.constant(type, first.args[1].bits + 1)])
    if second.op == op.IMul and builder.is_plain(second) and second.args[0] is first and second.args[1].bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.IMul, type, [first, builder.module.constant(type, second.args[1].bits + 1)])
    # IAdd(IAdd(x, c), IAdd(y, d)) -> IAdd(IAdd(x, y), c + d)
    if first.op == op.IAdd and builder.is_plain(first) and first.args[1].bits >= 0 and second.op == op.IAdd and builder.is_plain(second) and second.args[1].bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.IAdd, type, [builder.derive(op.IAdd, type, [first.args[0], second.args[0]]), builder.module.constant(type, first.args[1].bits + second.args[1].bits)])
    if first.op == op.IAdd and builder.is_plain(first) and first.args[1].bits >= 0 and second.op == op.IAdd and builder.is_plain(second) and second.args[1].bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.IAdd, type, [builder.derive(op.IAdd, type, [second.args[0], first.args[0]]), builder.module.constant(type, second.args[1].bits + first.args[1].bits)])
    # IAdd(IAdd(x, c), y) -> IAdd(IAdd(x, y), c)
    if first.op == op.IAdd and builder.is_plain(first) and first.args[1].bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (builder.is_sole_use(first)):
        return builder.derive(op.IAdd, type, [builder.derive(op.IAdd, type, [first.args[0], second]), builder.module.constant(type, first.args[1].bits)])
    if second.op == op.IAdd and builder.is_plain(second) and second.args[1].bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (builder.is_sole_use(second)):
        return builder.derive(op.IAdd, type, [builder.derive(op.IAdd, type, [second.args[0], first]), builder.module.constant(type, second.args[1].bits)])
    return None


def _ISub(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # ISub(x, x) -> 0
    if second is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.module.constant(type, 0)
    # ISub(x, c) -> IAdd(x, -c)
    if second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.IAdd, type, [first, builder.module.constant(type, -second.bits)])
    # ISub(0, x) -> SNegate(x)
    if first.bits == 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.SNegate, type, [second])
    # ISub(IAdd(x, y), y) -> x
    if first.op == op.IAdd and builder.is_plain(first) and second is first.args[1] and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first.args[0], type)
    if first.op == op.IAdd and builder.is_plain(first) and second is first.args[0] and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first.args[1], type)
    # ISub(x, IAdd(x, y)) -> SNegate(y)
    if second.op == op.IAdd and builder.is_plain(second) and second.args[0] is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.SNegate, type, [second.args[1]])
    if second.op == op.IAdd and builder.is_plain(second) and second.args[1] is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.SNegate, type, [second.args[0]])
    # ISub(x, ISub(x, y)) -> y
    if second.op == op.ISub and builder.is_plain(second) and second.args[0] is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(second.args[1], type)
    # ISub(ISub(x, y), x) -> SNegate(y)
    if first.op == op.ISub and builder.is_plain(first) and second is first.args[0] and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.SNegate, type, [first.args[1]])
    # ISub(IAdd(x, y), IAdd(x, z)) -> ISub(y, z)
    if first.op == op.IAdd and builder.is_plain(first) and second.op == op.IAdd and builder.is_plain(second) and second.args[0] is first.args[0] and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.ISub, type, [first.args[1], second.args[1]])
    if first.op == op.IAdd and builder.is_plain(first) and second.op == op.IAdd and builder.is_plain(second) and second.args[1] is first.args[0] and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.ISub, type, [first.args[1], second.args[0]])
    if first.op == op.IAdd and builder.is_plain(first) and second.op == op.IAdd and builder.is_plain(second) and second.args[0] is first.args[1] and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.ISub, type, [first.args[0], second.args[1]])
    if first.op == op.IAdd and builder.is_plain(first) and second.op == op.IAdd and builder.is_plain(second) and second.args[1] is first.args[1] and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.ISub, type, [first.args[0], second.args[0]])
    # ISub(c, IAdd(x, d)) -> ISub(c - d, x)
    if first.bits >= 0 and second.op == op.IAdd and builder.is_plain(second) and second.args[1].bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.ISub, type, [builder.module.constant(type, first.bits - second.args[1].bits), second.args[0]])
    # ISub(c, ISub(d, x)) -> IAdd(x, c - d)
    if first.bits >= 0 and second.op == op.ISub and builder.is_plain(second) and second.args[0].bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.IAdd, type, [second.args[1], builder.module.constant(type, first.bits - second.args[0].bits)])
    # ISub(x, SNegate(y)) -> IAdd(x, y)
    if second.op == op.SNegate and builder.is_plain(second) and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.IAdd, type, [first, second.args[0]])
    # ISub(x, IMul(ShiftRightLogical(x, c), d)) -> BitwiseAnd(x, d - 1)
    if second.op == op.IMul and builder.is_plain(second) and second.args[0].op == op.ShiftRightLogical and builder.is_plain(second.args[0]) and second.args[0].args[0] is first and second.args[0].args[1].bits >= 0 and second.args[1].bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (second.args[0].args[1].bits < first.type.width and second.args[1].bits == 1 << second.args[0].args[1].bits):
        return builder.derive(op.BitwiseAnd, type, [first, builder.module.constant(type, second.args[1].bits - 1)])
    return None


def _SNegate(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    # SNegate(SNegate(x)) -> x
    if first.op == op.SNegate and builder.is_plain(first) and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first.args[0], type)
    # SNegate(ISub(x, y)) -> ISub(y, x)
    if first.op == op.ISub and builder.is_plain(first) and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.ISub, type, [first.args[1], first.args[0]])
    # SNegate(IMul(x, c)) -> IMul(x, -c)
    if first.op == op.IMul and builder.is_plain(first) and first.args[1].bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.IMul, type, [first.args[0], builder.module.constant(type, -first.args[1].bits)])
    # SNegate(IAdd(x, c)) -> ISub(-c, x)
    if first.op == op.IAdd and builder.is_plain(first) and first.args[1].bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.ISub, type, [builder.module.constant(type, -first.args[1].bits), first.args[0]])
    return None


def _IMul(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # IMul(x, 0) -> 0
    if second.bits == 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.module.constant(type, 0)
    # IMul(x, 1) -> x
    if second.bits == 1 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first, type)
    # IMul(x, -1) -> SNegate(x)
    if second.bits == second.type.mask and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.SNegate, type, [first])
    # IMul(IMul(x, c), d) -> IMul(x, c * d)
    if first.op == op.IMul and builder.is_plain(first) and first.args[1].bits >= 0 and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.IMul, type, [first.args[0], builder.module.constant(type, first.args[1].bits * second.bits)])
    # IMul(ShiftLeftLogical(x, c), d) -> IMul(x, d << c)
    if first.op == op.ShiftLeftLogical and builder.is_plain(first) and first.args[1].bits >= 0 and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (first.args[1].bits < first.type.width):
        return builder.derive(op.IMul, type, [first.args[0], builder.module.constant(type, second.bits << first.args[1].bits)])
    # IMul(SNegate(x), c) -> IMul(x, -c)
    if first.op == op.SNegate and builder.is_plain(first) and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.IMul, type, [first.args[0], builder.module.constant(type, -second.bits)])
    # IMul(IAdd(x, c), d) -> IAdd(IMul(x, d), c * d)
    if first.op == op.IAdd and builder.is_plain(first) and first.args[1].bits >= 0 and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (builder.is_sole_use(first)):
        return builder.derive(op.IAdd, type, [builder.derive(op.IMul, type, [first.args[0], builder.module.constant(type, second.bits)]), builder.module.constant(type, first.args[1].bits * second.bits)])
    # IMul(ShiftRightLogical(x, c), d) -> BitwiseAnd(x, -d)
    if first.op == op.ShiftRightLogical and builder.is_plain(first) and first.args[1].bits >= 0 and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (first.args[1].bits < first.type.width and second.bits == 1 << first.args[1].bits):
        return builder.derive(op.BitwiseAnd, type, [first.args[0], builder.module.constant(type, -second.bits)])
    # IMul(c, x) -> ShiftLeftLogical(x, log2(c))
    if first.bits >= 0 and allowed & (options.SHIFTS) == options.SHIFTS and (is_power_of_two(first.bits) and first.bits > 1):
        return builder.derive(op.ShiftLeftLogical, type, [second, builder.module.constant(type, log2(first.bits))])
    if second.bits >= 0 and allowed & (options.SHIFTS) == options.SHIFTS and (is_power_of_two(second.bits) and second.bits > 1):
        return builder.derive(op.ShiftLeftLogical, type, [first, builder.module.constant(type, log2(second.bits))])
    return None


def _UDiv(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # UDiv(x, c) -> ShiftRightLogical(x, log2(c))
    if second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (is_power_of_two(second.bits)):
        return builder.derive(op.ShiftRightLogical, type, [first, builder.module.constant(type, log2(second.bits))])
    # UDiv(IMul(x, c), d) -> IMul(x, c // d)
    if first.op == op.IMul and builder.is_plain(first) and first.args[1].bits >= 0 and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (second.bits > 0 and first.args[1].bits % second.bits == 0 and highest(first.args[0]) * first.args[1].bits <= first.type.mask):
        return builder.derive(op.IMul, type, [first.args[0], builder.module.constant(type, first.args[1].bits // second.bits)])
    # UDiv(UDiv(x, c), d) -> UDiv(x, c * d)
    if first.op == op.UDiv and builder.is_plain(first) and first.args[1].bits >= 0 and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (0 < first.args[1].bits * second.bits <= first.type.mask):
        return builder.derive(op.UDiv, type, [builder.cast(first.args[0], type), builder.module.constant(type, first.args[1].bits * second.bits)])
    return None


def _UMod(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # UMod(x, c) -> BitwiseAnd(x, c - 1)
    if second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (is_power_of_two(second.bits)):
        return builder.derive(op.BitwiseAnd, type, [first, builder.module.constant(type, second.bits - 1)])
    # UMod(x, c) -> x
    if second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (highest(first) < second.bits):
        return builder.cast(first, type)
    # UMod(UMod(x, y), y) -> UMod(x, y)
    if first.op == op.UMod and builder.is_plain(first) and second is first.args[1] and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.UMod, type, [builder.cast(first.args[0], type), builder.cast(first.args[1], type)])
    return None


def _SDiv(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # SDiv(x, 1) -> x
    if second.bits == 1 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first, type)
    # SDiv(x, c) -> ShiftRightLogical(x, log2(c))
    if second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (is_natural(first) and is_power_of_two(second.bits) and second.bits <= first.type.mask >> 1):
        return builder.derive(op.ShiftRightLogical, type, [first, builder.module.constant(type, log2(second.bits))])
    return None


def _SMod(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # SMod(x, c) -> BitwiseAnd(x, c - 1)
    if second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (is_natural(first) and is_power_of_two(second.bits) and second.bits <= first.type.mask >> 1):
        return builder.derive(op.BitwiseAnd, type, [first, builder.module.constant(type, second.bits - 1)])
    return None


def _SRem(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # SRem(x, c) -> BitwiseAnd(x, c - 1)
    if second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (is_natural(first) and is_power_of_two(second.bits) and second.bits <= first.type.mask >> 1):
        return builder.derive(op.BitwiseAnd, type, [first, builder.module.constant(type, second.bits - 1)])
    return None


def _GlslUMin(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # GlslUMin(x, x) -> x
    if second is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first, type)
    # GlslUMin(x, y) -> x
    if allowed & (options.ALGEBRA) == options.ALGEBRA and (highest(first) <= ones(second)):
        return builder.cast(first, type)
    if allowed & (options.ALGEBRA) == options.ALGEBRA and (highest(second) <= ones(first)):
        return builder.cast(second, type)
    return None


def _GlslUMax(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # GlslUMax(x, x) -> x
    if second is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first, type)
    # GlslUMax(x, y) -> y
    if allowed & (options.ALGEBRA) == options.ALGEBRA and (highest(first) <= ones(second)):
        return builder.cast(second, type)
    if allowed & (options.ALGEBRA) == options.ALGEBRA and (highest(second) <= ones(first)):
        return builder.cast(first, type)
    return None


def _GlslSMin(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # GlslSMin(x, x) -> x
    if second is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first, type)
    return None


def _GlslSMax(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # GlslSMax(x, x) -> x
    if second is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first, type)
    return None


def _GlslSAbs(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    # GlslSAbs(x) -> x
    if allowed & (options.ALGEBRA) == options.ALGEBRA and (is_natural(first)):
        return builder.cast(first, type)
    return None


def _BitwiseAnd(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # BitwiseAnd(x, x) -> x
    if second is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first, type)
    # BitwiseAnd(x, 0) -> 0
    if second.bits == 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.module.constant(type, 0)
    # BitwiseAnd(x, c) -> x
    if second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (possible(first) & ~second.bits == 0):
        return builder.cast(first, type)
    # BitwiseAnd(BitwiseAnd(x, c), d) -> BitwiseAnd(x, c & d)
    if first.op == op.BitwiseAnd and builder.is_plain(first) and first.args[1].bits >= 0 and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.BitwiseAnd, type, [first.args[0], builder.module.constant(type, first.args[1].bits & second.bits)])
    # BitwiseAnd(BitwiseOr(x, y), c) -> BitwiseAnd(x, c)
    if first.op == op.BitwiseOr and builder.is_plain(first) and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (possible(first.args[1]) & second.bits == 0):
        return builder.derive(op.BitwiseAnd, type, [first.args[0], builder.module.constant(type, second.bits)])
    if first.op == op.BitwiseOr and builder.is_plain(first) and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (possible(first.args[0]) & second.bits == 0):
        return builder.derive(op.BitwiseAnd, type, [first.args[1], builder.module.constant(type, second.bits)])
    # BitwiseAnd(BitwiseXor(x, y), c) -> BitwiseAnd(x, c)
    if first.op == op.BitwiseXor and builder.is_plain(first) and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (possible(first.args[1]) & second.bits == 0):
        return builder.derive(op.BitwiseAnd, type, [first.args[0], builder.module.constant(type, second.bits)])
    if first.op == op.BitwiseXor and builder.is_plain(first) and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (possible(first.args[0]) & second.bits == 0):
        return builder.derive(op.BitwiseAnd, type, [first.args[1], builder.module.constant(type, second.bits)])
    # BitwiseAnd(IAdd(x, y), c) -> BitwiseAnd(x, c)
    if first.op == op.IAdd and builder.is_plain(first) and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (second.bits < alignment(first.args[1])):
        return builder.derive(op.BitwiseAnd, type, [first.args[0], builder.module.constant(type, second.bits)])
    if first.op == op.IAdd and builder.is_plain(first) and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (second.bits < alignment(first.args[0])):
        return builder.derive(op.BitwiseAnd, type, [first.args[1], builder.module.constant(type, second.bits)])
    # BitwiseAnd(x, Not(x)) -> 0
    if second.op == op.Not and builder.is_plain(second) and second.args[0] is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.module.constant(type, 0)
    if first.op == op.Not and builder.is_plain(first) and second is first.args[0] and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.module.constant(type, 0)
    # BitwiseAnd(x, BitwiseOr(x, y)) -> x
    if second.op == op.BitwiseOr and builder.is_plain(second) and second.args[0] is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first, type)
    if second.op == op.BitwiseOr and builder.is_plain(second) and second.args[1] is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first, type)
    if first.op == op.BitwiseOr and builder.is_plain(first) and second is first.args[0] and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first.args[0], type)
    if first.op == op.BitwiseOr and builder.is_plain(first) and second is first.args[1] and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first.args[1], type)
    return None


def _BitwiseOr(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # BitwiseOr(x, x) -> x
    if second is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first, type)
    # BitwiseOr(x, -1) -> -1
    if second.bits == second.type.mask and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.module.constant(type, -1)
    # BitwiseOr(x, c) -> x
    if second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (second.bits & ~ones(first) == 0):
        return builder.cast(first, type)
    # BitwiseOr(BitwiseOr(x, c), d) -> BitwiseOr(x, c | d)
    if first.op == op.BitwiseOr and builder.is_plain(first) and first.args[1].bits >= 0 and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.BitwiseOr, type, [first.args[0], builder.module.constant(type, first.args[1].bits | second.bits)])
    # BitwiseOr(BitwiseAnd(x, c), BitwiseAnd(x, d)) -> BitwiseAnd(x, c | d)
    if first.op == op.BitwiseAnd and builder.is_plain(first) and first.args[1].bits >= 0 and second.op == op.BitwiseAnd and builder.is_plain(second) and second.args[0] is first.args[0] and second.args[1].bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.BitwiseAnd, type, [first.args[0], builder.module.constant(type, first.args[1].bits | second.args[1].bits)])
    if first.op == op.BitwiseAnd and builder.is_plain(first) and first.args[1].bits >= 0 and second.op == op.BitwiseAnd and builder.is_plain(second) and second.args[0] is first.args[0] and second.args[1].bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.BitwiseAnd, type, [first.args[0], builder.module.constant(type, second.args[1].bits | first.args[1].bits)])
    # BitwiseOr(x, BitwiseAnd(x, y)) -> x
    if second.op == op.BitwiseAnd and builder.is_plain(second) and second.args[0] is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first, type)
    if second.op == op.BitwiseAnd and builder.is_plain(second) and second.args[1] is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first, type)
    if first.op == op.BitwiseAnd and builder.is_plain(first) and second is first.args[0] and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first.args[0], type)
    if first.op == op.BitwiseAnd and builder.is_plain(first) and second is first.args[1] and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first.args[1], type)
    return None


def _BitwiseXor(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # BitwiseXor(x, x) -> 0
    if second is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.module.constant(type, 0)
    # BitwiseXor(x, 0) -> x
    if second.bits == 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first, type)
    # BitwiseXor(x, -1) -> Not(x)
    if second.bits == second.type.mask and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.Not, type, [first])
    # BitwiseXor(BitwiseXor(x, c), d) -> BitwiseXor(x, c ^ d)
    if first.op == op.BitwiseXor and builder.is_plain(first) and first.args[1].bits >= 0 and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.BitwiseXor, type, [first.args[0], builder.module.constant(type, first.args[1].bits ^ second.bits)])
    # BitwiseXor(BitwiseXor(x, y), y) -> x
    if first.op == op.BitwiseXor and builder.is_plain(first) and second is first.args[1] and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first.args[0], type)
    if first.op == op.BitwiseXor and builder.is_plain(first) and second is first.args[0] and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first.args[1], type)
    if second.op == op.BitwiseXor and builder.is_plain(second) and second.args[1] is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(second.args[0], type)
    if second.op == op.BitwiseXor and builder.is_plain(second) and second.args[0] is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(second.args[1], type)
    return None


def _Not(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    # Not(Not(x)) -> x
    if first.op == op.Not and builder.is_plain(first) and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first.args[0], type)
    return None


def _BitReverse(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    # BitReverse(BitReverse(x)) -> x
    if first.op == op.BitReverse and builder.is_plain(first) and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first.args[0], type)
    return None


def _ShiftLeftLogical(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # ShiftLeftLogical(x, 0) -> x
    if second.bits == 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first, type)
    # ShiftLeftLogical(0, x) -> 0
    if first.bits == 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.module.constant(type, 0)
    # ShiftLeftLogical(ShiftLeftLogical(x, c), d) -> ShiftLeftLogical(x, c + d)
    if first.op == op.ShiftLeftLogical and builder.is_plain(first) and first.args[1].bits >= 0 and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (first.args[1].bits + second.bits < first.type.width):
        return builder.derive(op.ShiftLeftLogical, type, [first.args[0], builder.module.constant(type, first.args[1].bits + second.bits)])
    # ShiftLeftLogical(ShiftRightLogical(x, c), d) -> BitwiseAnd(x, mask << c)
    if first.op == op.ShiftRightLogical and builder.is_plain(first) and first.args[1].bits >= 0 and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (first.args[1].bits == second.bits and first.args[1].bits < first.type.width):
        return builder.derive(op.BitwiseAnd, type, [first.args[0], builder.module.constant(type, first.type.mask << first.args[1].bits)])
    # ShiftLeftLogical(IMul(x, c), d) -> IMul(x, c << d)
    if first.op == op.IMul and builder.is_plain(first) and first.args[1].bits >= 0 and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (second.bits < first.type.width):
        return builder.derive(op.IMul, type, [first.args[0], builder.module.constant(type, first.args[1].bits << second.bits)])
    return None


def _ShiftRightLogical(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # ShiftRightLogical(x, 0) -> x
    if second.bits == 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first, type)
    # ShiftRightLogical(0, x) -> 0
    if first.bits == 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.module.constant(type, 0)
    # ShiftRightLogical(ShiftRightLogical(x, c), d) -> ShiftRightLogical(x, c + d)
    if first.op == op.ShiftRightLogical and builder.is_plain(first) and first.args[1].bits >= 0 and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (first.args[1].bits + second.bits < first.type.width):
        return builder.derive(op.ShiftRightLogical, type, [first.args[0], builder.module.constant(type, first.args[1].bits + second.bits)])
    # ShiftRightLogical(ShiftLeftLogical(x, c), d) -> BitwiseAnd(x, mask >> c)
    if first.op == op.ShiftLeftLogical and builder.is_plain(first) and first.args[1].bits >= 0 and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (first.args[1].bits == second.bits and first.args[1].bits < first.type.width):
        return builder.derive(op.BitwiseAnd, type, [first.args[0], builder.module.constant(type, first.type.mask >> first.args[1].bits)])
    # ShiftRightLogical(IMul(x, c), d) -> BitwiseAnd(x, mask >> d)
    if first.op == op.IMul and builder.is_plain(first) and first.args[1].bits >= 0 and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (second.bits < first.type.width and first.args[1].bits == 1 << second.bits):
        return builder.derive(op.BitwiseAnd, type, [first.args[0], builder.module.constant(type, first.type.mask >> second.bits)])
    # ShiftRightLogical(IMul(x, c), d) -> IMul(x, c >> d)
    if first.op == op.IMul and builder.is_plain(first) and first.args[1].bits >= 0 and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (second.bits < first.type.width and first.args[1].bits % (1 << second.bits) == 0 and highest(first.args[0]) * first.args[1].bits <= first.type.mask):
        return builder.derive(op.IMul, type, [first.args[0], builder.module.constant(type, first.args[1].bits >> second.bits)])
    # ShiftRightLogical(BitwiseAnd(x, c), d) -> ShiftRightLogical(x, d)
    if first.op == op.BitwiseAnd and builder.is_plain(first) and first.args[1].bits >= 0 and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (second.bits < first.type.width and (possible(first.args[0]) & ~first.args[1].bits) >> second.bits == 0):
        return builder.derive(op.ShiftRightLogical, type, [first.args[0], builder.module.constant(type, second.bits)])
    # ShiftRightLogical(BitwiseOr(x, y), c) -> ShiftRightLogical(x, c)
    if first.op == op.BitwiseOr and builder.is_plain(first) and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (second.bits < first.type.width and possible(first.args[1]) >> second.bits == 0):
        return builder.derive(op.ShiftRightLogical, type, [first.args[0], builder.module.constant(type, second.bits)])
    if first.op == op.BitwiseOr and builder.is_plain(first) and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (second.bits < first.type.width and possible(first.args[0]) >> second.bits == 0):
        return builder.derive(op.ShiftRightLogical, type, [first.args[1], builder.module.constant(type, second.bits)])
    # ShiftRightLogical(IAdd(x, y), c) -> ShiftRightLogical(x, c)
    if first.op == op.IAdd and builder.is_plain(first) and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (second.bits < first.type.width and possible(first.args[1]) >> second.bits == 0 and possible(first.args[0]) & possible(first.args[1]) == 0):
        return builder.derive(op.ShiftRightLogical, type, [first.args[0], builder.module.constant(type, second.bits)])
    if first.op == op.IAdd and builder.is_plain(first) and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA and (second.bits < first.type.width and possible(first.args[0]) >> second.bits == 0 and possible(first.args[1]) & possible(first.args[0]) == 0):
        return builder.derive(op.ShiftRightLogical, type, [first.args[1], builder.module.constant(type, second.bits)])
    return None


def _ShiftRightArithmetic(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # ShiftRightArithmetic(x, 0) -> x
    if second.bits == 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first, type)
    # ShiftRightArithmetic(x, y) -> ShiftRightLogical(x, y)
    if allowed & (options.ALGEBRA) == options.ALGEBRA and (is_natural(first)):
        return builder.derive(op.ShiftRightLogical, type, [first, second])
    return None


def _UConvert(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    # UConvert(UConvert(x)) -> x
    if first.op == op.UConvert and builder.is_plain(first) and allowed & (options.ALGEBRA) == options.ALGEBRA and (first.args[0].type.width == type.width and highest(first.args[0]) <= first.type.mask):
        return builder.cast(first.args[0], type)
    # UConvert(UConvert(x)) -> UConvert(x)
    if first.op == op.UConvert and builder.is_plain(first) and allowed & (options.ALGEBRA) == options.ALGEBRA and (first.args[0].type.width != type.width and highest(first.args[0]) <= first.type.mask):
        return builder.derive(op.UConvert, type, [first.args[0]])
    # UConvert(SConvert(x)) -> x
    if first.op == op.SConvert and builder.is_plain(first) and allowed & (options.ALGEBRA) == options.ALGEBRA and (first.args[0].type.width == type.width and type.width < first.type.width):
        return builder.cast(first.args[0], type)
    return None


def _SConvert(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    # SConvert(SConvert(x)) -> x
    if first.op == op.SConvert and builder.is_plain(first) and allowed & (options.ALGEBRA) == options.ALGEBRA and (first.args[0].type.width == type.width and type.width < first.type.width):
        return builder.cast(first.args[0], type)
    # SConvert(SConvert(x)) -> SConvert(x)
    if first.op == op.SConvert and builder.is_plain(first) and allowed & (options.ALGEBRA) == options.ALGEBRA and (first.args[0].type.width != type.width and first.args[0].type.width < first.type.width):
        return builder.derive(op.SConvert, type, [first.args[0]])
    # SConvert(UConvert(x)) -> x
    if first.op == op.UConvert and builder.is_plain(first) and allowed & (options.ALGEBRA) == options.ALGEBRA and (first.args[0].type.width == type.width and type.width < first.type.width):
        return builder.cast(first.args[0], type)
    return None


def _FConvert(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    # FConvert(FConvert(x)) -> x
    if first.op == op.FConvert and builder.is_plain(first) and allowed & (options.ALGEBRA | options.PLAIN_FLOATS) == options.ALGEBRA | options.PLAIN_FLOATS and (first.args[0].type is type and type.width < first.type.width and is_number(type)):
        return builder.cast(first.args[0], type)
    # FConvert(FConvert(x)) -> FConvert(x)
    if first.op == op.FConvert and builder.is_plain(first) and allowed & (options.ALGEBRA | options.PLAIN_FLOATS) == options.ALGEBRA | options.PLAIN_FLOATS and (first.args[0].type.width < first.type.width < type.width and is_number(first.args[0].type)):
        return builder.derive(op.FConvert, type, [first.args[0]])
    return None


def _IEqual(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # IEqual(x, x) -> True
    if second is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.module.constant(type, 1)
    # IEqual(x, y) -> False
    if allowed & (options.ALGEBRA) == options.ALGEBRA and (ones(first) & ~possible(second) != 0 or highest(first) < ones(second)):
        return builder.module.constant(type, 0)
    if allowed & (options.ALGEBRA) == options.ALGEBRA and (ones(second) & ~possible(first) != 0 or highest(second) < ones(first)):
        return builder.module.constant(type, 0)
    # IEqual(IAdd(x, c), d) -> IEqual(x, d - c)
    if first.op == op.IAdd and builder.is_plain(first) and first.args[1].bits >= 0 and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.IEqual, type, [first.args[0], builder.module.constant(first.type, second.bits - first.args[1].bits)])
    # IEqual(ISub(x, y), 0) -> IEqual(x, y)
    if first.op == op.ISub and builder.is_plain(first) and second.bits == 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.IEqual, type, [first.args[0], first.args[1]])
    # IEqual(Select(x, c, d), c) -> x
    if first.op == op.Select and builder.is_plain(first) and first.args[1].bits >= 0 and first.args[2].bits >= 0 and second.bits == first.args[1].bits and allowed & (options.ALGEBRA) == options.ALGEBRA and (first.args[1].bits != first.args[2].bits and first.args[0].type is type):
        return builder.cast(first.args[0], type)
    # IEqual(Select(x, c, d), d) -> LogicalNot(x)
    if first.op == op.Select and builder.is_plain(first) and first.args[1].bits >= 0 and first.args[2].bits >= 0 and second.bits == first.args[2].bits and allowed & (options.ALGEBRA) == options.ALGEBRA and (first.args[1].bits != first.args[2].bits and first.args[0].type is type):
        return builder.derive(op.LogicalNot, type, [first.args[0]])
    return None


def _INotEqual(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # INotEqual(x, x) -> False
    if second is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.module.constant(type, 0)
    # INotEqual(x, y) -> True
    if allowed & (options.ALGEBRA) == options.ALGEBRA and (ones(first) & ~possible(second) != 0 or highest(first) < ones(second)):
        return builder.module.constant(type, 1)
    if allowed & (options.ALGEBRA) == options.ALGEBRA and (ones(second) & ~possible(first) != 0 or highest(second) < ones(first)):
        return builder.module.constant(type, 1)
    # INotEqual(IAdd(x, c), d) -> INotEqual(x, d - c)
    if first.op == op.IAdd and builder.is_plain(first) and first.args[1].bits >= 0 and second.bits >= 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.INotEqual, type, [first.args[0], builder.module.constant(first.type, second.bits - first.args[1].bits)])
    # INotEqual(ISub(x, y), 0) -> INotEqual(x, y)
    if first.op == op.ISub and builder.is_plain(first) and second.bits == 0 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.INotEqual, type, [first.args[0], first.args[1]])
    # INotEqual(Select(x, c, d), d) -> x
    if first.op == op.Select and builder.is_plain(first) and first.args[1].bits >= 0 and first.args[2].bits >= 0 and second.bits == first.args[2].bits and allowed & (options.ALGEBRA) == options.ALGEBRA and (first.args[1].bits != first.args[2].bits and first.args[0].type is type):
        return builder.cast(first.args[0], type)
    # INotEqual(Select(x, c, d), c) -> LogicalNot(x)
    if first.op == op.Select and builder.is_plain(first) and first.args[1].bits >= 0 and first.args[2].bits >= 0 and second.bits == first.args[1].bits and allowed & (options.ALGEBRA) == options.ALGEBRA and (first.args[1].bits != first.args[2].bits and first.args[0].type is type):
        return builder.derive(op.LogicalNot, type, [first.args[0]])
    return None


def _ULessThan(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # ULessThan(x, x) -> False
    if second is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.module.constant(type, 0)
    # ULessThan(x, y) -> True
    if allowed & (options.ALGEBRA) == options.ALGEBRA and (highest(first) < ones(second)):
        return builder.module.constant(type, 1)
    # ULessThan(x, y) -> False
    if allowed & (options.ALGEBRA) == options.ALGEBRA and (ones(first) >= highest(second)):
        return builder.module.constant(type, 0)
    return None


def _ULessThanEqual(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # ULessThanEqual(x, x) -> True
    if second is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.module.constant(type, 1)
    # ULessThanEqual(x, y) -> True
    if allowed & (options.ALGEBRA) == options.ALGEBRA and (highest(first) <= ones(second)):
        return builder.module.constant(type, 1)
    # ULessThanEqual(x, y) -> False
    if allowed & (options.ALGEBRA) == options.ALGEBRA and (ones(first) > highest(second)):
        return builder.module.constant(type, 0)
    return None


def _SLessThan(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # SLessThan(x, x) -> False
    if second is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.module.constant(type, 0)
    # SLessThan(x, y) -> True
    if allowed & (options.ALGEBRA) == options.ALGEBRA and (is_natural(second) and highest(first) < ones(second)):
        return builder.module.constant(type, 1)
    # SLessThan(x, y) -> False
    if allowed & (options.ALGEBRA) == options.ALGEBRA and (is_natural(first) and ones(first) >= highest(second)):
        return builder.module.constant(type, 0)
    return None


def _SLessThanEqual(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # SLessThanEqual(x, x) -> True
    if second is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.module.constant(type, 1)
    # SLessThanEqual(x, y) -> True
    if allowed & (options.ALGEBRA) == options.ALGEBRA and (is_natural(second) and highest(first) <= ones(second)):
        return builder.module.constant(type, 1)
    # SLessThanEqual(x, y) -> False
    if allowed & (options.ALGEBRA) == options.ALGEBRA and (is_natural(first) and ones(first) > highest(second)):
        return builder.module.constant(type, 0)
    return None


def _LogicalAnd(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # LogicalAnd(x, True) -> x
    if second.bits == 1 and second.type.width == 1 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first, type)
    # LogicalAnd(x, False) -> False
    if second.bits == 0 and second.type.width == 1 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.module.constant(type, 0)
    # LogicalAnd(x, x) -> x
    if second is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first, type)
    # LogicalAnd(x, LogicalNot(x)) -> False
    if second.op == op.LogicalNot and builder.is_plain(second) and second.args[0] is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.module.constant(type, 0)
    if first.op == op.LogicalNot and builder.is_plain(first) and second is first.args[0] and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.module.constant(type, 0)
    return None


def _LogicalOr(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # LogicalOr(x, True) -> True
    if second.bits == 1 and second.type.width == 1 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.module.constant(type, 1)
    # LogicalOr(x, False) -> x
    if second.bits == 0 and second.type.width == 1 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first, type)
    # LogicalOr(x, x) -> x
    if second is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first, type)
    # LogicalOr(x, LogicalNot(x)) -> True
    if second.op == op.LogicalNot and builder.is_plain(second) and second.args[0] is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.module.constant(type, 1)
    if first.op == op.LogicalNot and builder.is_plain(first) and second is first.args[0] and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.module.constant(type, 1)
    # LogicalOr(LogicalAnd(LogicalNot(x), y), x) -> LogicalOr(x, y)
    if first.op == op.LogicalAnd and builder.is_plain(first) and first.args[0].op == op.LogicalNot and builder.is_plain(first.args[0]) and second is first.args[0].args[0] and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.LogicalOr, type, [first.args[0].args[0], first.args[1]])
    if first.op == op.LogicalAnd and builder.is_plain(first) and first.args[1].op == op.LogicalNot and builder.is_plain(first.args[1]) and second is first.args[1].args[0] and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.LogicalOr, type, [first.args[1].args[0], first.args[0]])
    if second.op == op.LogicalAnd and builder.is_plain(second) and second.args[0].op == op.LogicalNot and builder.is_plain(second.args[0]) and second.args[0].args[0] is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.LogicalOr, type, [first, second.args[1]])
    if second.op == op.LogicalAnd and builder.is_plain(second) and second.args[1].op == op.LogicalNot and builder.is_plain(second.args[1]) and second.args[1].args[0] is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.LogicalOr, type, [first, second.args[0]])
    return None


def _LogicalEqual(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # LogicalEqual(x, True) -> x
    if second.bits == 1 and second.type.width == 1 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first, type)
    # LogicalEqual(x, False) -> LogicalNot(x)
    if second.bits == 0 and second.type.width == 1 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.LogicalNot, type, [first])
    # LogicalEqual(x, x) -> True
    if second is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.module.constant(type, 1)
    return None


def _LogicalNotEqual(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # LogicalNotEqual(x, False) -> x
    if second.bits == 0 and second.type.width == 1 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first, type)
    # LogicalNotEqual(x, True) -> LogicalNot(x)
    if second.bits == 1 and second.type.width == 1 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.LogicalNot, type, [first])
    # LogicalNotEqual(x, x) -> False
    if second is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.module.constant(type, 0)
    return None


def _LogicalNot(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    # LogicalNot(LogicalNot(x)) -> x
    if first.op == op.LogicalNot and builder.is_plain(first) and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(first.args[0], type)
    # LogicalNot(IEqual(x, y)) -> INotEqual(x, y)
    if first.op == op.IEqual and builder.is_plain(first) and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.INotEqual, type, [first.args[0], first.args[1]])
    if first.op == op.IEqual and builder.is_plain(first) and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.INotEqual, type, [first.args[1], first.args[0]])
    # LogicalNot(INotEqual(x, y)) -> IEqual(x, y)
    if first.op == op.INotEqual and builder.is_plain(first) and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.IEqual, type, [first.args[0], first.args[1]])
    if first.op == op.INotEqual and builder.is_plain(first) and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.IEqual, type, [first.args[1], first.args[0]])
    # LogicalNot(ULessThan(x, y)) -> ULessThanEqual(y, x)
    if first.op == op.ULessThan and builder.is_plain(first) and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.ULessThanEqual, type, [first.args[1], first.args[0]])
    # LogicalNot(ULessThanEqual(x, y)) -> ULessThan(y, x)
    if first.op == op.ULessThanEqual and builder.is_plain(first) and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.ULessThan, type, [first.args[1], first.args[0]])
    # LogicalNot(SLessThan(x, y)) -> SLessThanEqual(y, x)
    if first.op == op.SLessThan and builder.is_plain(first) and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.SLessThanEqual, type, [first.args[1], first.args[0]])
    # LogicalNot(SLessThanEqual(x, y)) -> SLessThan(y, x)
    if first.op == op.SLessThanEqual and builder.is_plain(first) and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.SLessThan, type, [first.args[1], first.args[0]])
    # LogicalNot(FOrdEqual(x, y)) -> FUnordNotEqual(x, y)
    if first.op == op.FOrdEqual and builder.is_plain(first) and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.FUnordNotEqual, type, [first.args[0], first.args[1]])
    if first.op == op.FOrdEqual and builder.is_plain(first) and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.FUnordNotEqual, type, [first.args[1], first.args[0]])
    # LogicalNot(FUnordNotEqual(x, y)) -> FOrdEqual(x, y)
    if first.op == op.FUnordNotEqual and builder.is_plain(first) and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.FOrdEqual, type, [first.args[0], first.args[1]])
    if first.op == op.FUnordNotEqual and builder.is_plain(first) and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.FOrdEqual, type, [first.args[1], first.args[0]])
    return None


def _Select(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    third = args[2]
    # Select(True, x, y) -> x
    if first.bits == 1 and first.type.width == 1 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(second, type)
    # Select(False, x, y) -> y
    if first.bits == 0 and first.type.width == 1 and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(third, type)
    # Select(x, y, y) -> y
    if third is second and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.cast(second, type)
    # Select(LogicalNot(x), y, z) -> Select(x, z, y)
    if first.op == op.LogicalNot and builder.is_plain(first) and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.Select, type, [first.args[0], builder.cast(third, type), builder.cast(second, type)])
    # Select(x, Select(x, y, z), w) -> Select(x, y, w)
    if second.op == op.Select and builder.is_plain(second) and second.args[0] is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.Select, type, [first, builder.cast(second.args[1], type), builder.cast(third, type)])
    # Select(x, y, Select(x, z, w)) -> Select(x, y, w)
    if third.op == op.Select and builder.is_plain(third) and third.args[0] is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.Select, type, [first, builder.cast(second, type), builder.cast(third.args[2], type)])
    # Select(x, y, False) -> LogicalAnd(x, y)
    if third.bits == 0 and third.type.width == 1 and allowed & (options.ALGEBRA) == options.ALGEBRA and (first.type is type):
        return builder.derive(op.LogicalAnd, type, [first, second])
    # Select(x, y, x) -> LogicalAnd(x, y)
    if third is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.LogicalAnd, type, [first, second])
    # Select(x, True, y) -> LogicalOr(x, y)
    if second.bits == 1 and second.type.width == 1 and allowed & (options.ALGEBRA) == options.ALGEBRA and (first.type is type):
        return builder.derive(op.LogicalOr, type, [first, third])
    # Select(x, x, y) -> LogicalOr(x, y)
    if second is first and allowed & (options.ALGEBRA) == options.ALGEBRA:
        return builder.derive(op.LogicalOr, type, [first, third])
    # Select(x, False, True) -> LogicalNot(x)
    if second.bits == 0 and second.type.width == 1 and third.bits == 1 and third.type.width == 1 and allowed & (options.ALGEBRA) == options.ALGEBRA and (first.type is type):
        return builder.derive(op.LogicalNot, type, [first])
    return None


def _FNegate(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    # FNegate(FNegate(x)) -> x
    if first.op == op.FNegate and builder.is_plain(first) and allowed & (options.ALGEBRA | options.PLAIN_FLOATS) == options.ALGEBRA | options.PLAIN_FLOATS:
        return builder.cast(first.args[0], type)
    # FNegate(FSub(x, y)) -> FSub(y, x)
    if first.op == op.FSub and builder.is_plain(first) and allowed & (options.ALGEBRA | options.PLAIN_FLOATS | options.NO_SIGNED_ZEROS) == options.ALGEBRA | options.PLAIN_FLOATS | options.NO_SIGNED_ZEROS:
        return builder.derive(op.FSub, type, [first.args[1], first.args[0]])
    return None


def _FAdd(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # FAdd(x, -0.0) -> x
    if is_float(second, -0.0) and allowed & (options.ALGEBRA | options.PLAIN_FLOATS) == options.ALGEBRA | options.PLAIN_FLOATS:
        return builder.cast(first, type)
    # FAdd(x, FNegate(y)) -> FSub(x, y)
    if second.op == op.FNegate and builder.is_plain(second) and allowed & (options.ALGEBRA | options.PLAIN_FLOATS) == options.ALGEBRA | options.PLAIN_FLOATS:
        return builder.derive(op.FSub, type, [first, second.args[0]])
    if first.op == op.FNegate and builder.is_plain(first) and allowed & (options.ALGEBRA | options.PLAIN_FLOATS) == options.ALGEBRA | options.PLAIN_FLOATS:
        return builder.derive(op.FSub, type, [second, first.args[0]])
    # FAdd(x, 0.0) -> x
    if is_float(second, 0.0) and allowed & (options.ALGEBRA | options.PLAIN_FLOATS | options.NO_SIGNED_ZEROS) == options.ALGEBRA | options.PLAIN_FLOATS | options.NO_SIGNED_ZEROS:
        return builder.cast(first, type)
    # FAdd(FAdd(x, c), d) -> FAdd(x, float_sum(c, d, type))
    if first.op == op.FAdd and builder.is_plain(first) and first.args[1].bits >= 0 and second.bits >= 0 and allowed & (options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE) == options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE and (float_sum(first.args[1].bits, second.bits, type) >= 0):
        return builder.derive(op.FAdd, type, [first.args[0], builder.module.constant(type, float_sum(first.args[1].bits, second.bits, type))])
    # FAdd(FSub(x, y), y) -> x
    if first.op == op.FSub and builder.is_plain(first) and second is first.args[1] and allowed & (options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE | options.NO_NANS | options.NO_INFINITIES | options.NO_SIGNED_ZEROS) == options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE | options.NO_NANS | options.NO_INFINITIES | options.NO_SIGNED_ZEROS:
        return builder.cast(first.args[0], type)
    if second.op == op.FSub and builder.is_plain(second) and second.args[1] is first and allowed & (options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE | options.NO_NANS | options.NO_INFINITIES | options.NO_SIGNED_ZEROS) == options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE | options.NO_NANS | options.NO_INFINITIES | options.NO_SIGNED_ZEROS:
        return builder.cast(second.args[0], type)
    # FAdd(FMul(x, y), FMul(x, z)) -> FMul(x, FAdd(y, z))
    if first.op == op.FMul and builder.is_plain(first) and second.op == op.FMul and builder.is_plain(second) and second.args[0] is first.args[0] and allowed & (options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE | options.NO_SIGNED_ZEROS) == options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE | options.NO_SIGNED_ZEROS:
        return builder.derive(op.FMul, type, [first.args[0], builder.derive(op.FAdd, type, [first.args[1], second.args[1]])])
    if first.op == op.FMul and builder.is_plain(first) and second.op == op.FMul and builder.is_plain(second) and second.args[1] is first.args[0] and allowed & (options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE | options.NO_SIGNED_ZEROS) == options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE | options.NO_SIGNED_ZEROS:
        return builder.derive(op.FMul, type, [first.args[0], builder.derive(op.FAdd, type, [first.args[1], second.args[0]])])
    if first.op == op.FMul and builder.is_plain(first) and second.op == op.FMul and builder.is_plain(second) and second.args[0] is first.args[1] and allowed & (options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE | options.NO_SIGNED_ZEROS) == options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE | options.NO_SIGNED_ZEROS:
        return builder.derive(op.FMul, type, [first.args[1], builder.derive(op.FAdd, type, [first.args[0], second.args[1]])])
    if first.op == op.FMul and builder.is_plain(first) and second.op == op.FMul and builder.is_plain(second) and second.args[1] is first.args[1] and allowed & (options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE | options.NO_SIGNED_ZEROS) == options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE | options.NO_SIGNED_ZEROS:
        return builder.derive(op.FMul, type, [first.args[1], builder.derive(op.FAdd, type, [first.args[0], second.args[0]])])
    if first.op == op.FMul and builder.is_plain(first) and second.op == op.FMul and builder.is_plain(second) and second.args[0] is first.args[0] and allowed & (options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE | options.NO_SIGNED_ZEROS) == options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE | options.NO_SIGNED_ZEROS:
        return builder.derive(op.FMul, type, [first.args[0], builder.derive(op.FAdd, type, [second.args[1], first.args[1]])])
    if first.op == op.FMul and builder.is_plain(first) and second.op == op.FMul and builder.is_plain(second) and second.args[0] is first.args[1] and allowed & (options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE | options.NO_SIGNED_ZEROS) == options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE | options.NO_SIGNED_ZEROS:
        return builder.derive(op.FMul, type, [first.args[1], builder.derive(op.FAdd, type, [second.args[1], first.args[0]])])
    if first.op == op.FMul and builder.is_plain(first) and second.op == op.FMul and builder.is_plain(second) and second.args[1] is first.args[0] and allowed & (options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE | options.NO_SIGNED_ZEROS) == options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE | options.NO_SIGNED_ZEROS:
        return builder.derive(op.FMul, type, [first.args[0], builder.derive(op.FAdd, type, [second.args[0], first.args[1]])])
    if first.op == op.FMul and builder.is_plain(first) and second.op == op.FMul and builder.is_plain(second) and second.args[1] is first.args[1] and allowed & (options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE | options.NO_SIGNED_ZEROS) == options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE | options.NO_SIGNED_ZEROS:
        return builder.derive(op.FMul, type, [first.args[1], builder.derive(op.FAdd, type, [second.args[0], first.args[0]])])
    return None


def _FSub(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # FSub(x, 0.0) -> x
    if is_float(second, 0.0) and allowed & (options.ALGEBRA | options.PLAIN_FLOATS) == options.ALGEBRA | options.PLAIN_FLOATS:
        return builder.cast(first, type)
    # FSub(x, FNegate(y)) -> FAdd(x, y)
    if second.op == op.FNegate and builder.is_plain(second) and allowed & (options.ALGEBRA | options.PLAIN_FLOATS) == options.ALGEBRA | options.PLAIN_FLOATS:
        return builder.derive(op.FAdd, type, [first, second.args[0]])
    # FSub(0.0, x) -> FNegate(x)
    if is_float(first, 0.0) and allowed & (options.ALGEBRA | options.PLAIN_FLOATS | options.NO_SIGNED_ZEROS) == options.ALGEBRA | options.PLAIN_FLOATS | options.NO_SIGNED_ZEROS:
        return builder.derive(op.FNegate, type, [second])
    # FSub(x, x) -> 0.0
    if second is first and allowed & (options.ALGEBRA | options.PLAIN_FLOATS | options.NO_NANS | options.NO_INFINITIES) == options.ALGEBRA | options.PLAIN_FLOATS | options.NO_NANS | options.NO_INFINITIES:
        return builder.module.constant(type, bits_of(0.0, type.width))
    # FSub(FAdd(x, y), y) -> x
    if first.op == op.FAdd and builder.is_plain(first) and second is first.args[1] and allowed & (options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE | options.NO_NANS | options.NO_INFINITIES | options.NO_SIGNED_ZEROS) == options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE | options.NO_NANS | options.NO_INFINITIES | options.NO_SIGNED_ZEROS:
        return builder.cast(first.args[0], type)
    if first.op == op.FAdd and builder.is_plain(first) and second is first.args[0] and allowed & (options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE | options.NO_NANS | options.NO_INFINITIES | options.NO_SIGNED_ZEROS) == options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE | options.NO_NANS | options.NO_INFINITIES | options.NO_SIGNED_ZEROS:
        return builder.cast(first.args[1], type)
    return None


def _FMul(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # FMul(x, 1.0) -> x
    if is_float(second, 1.0) and allowed & (options.ALGEBRA | options.PLAIN_FLOATS) == options.ALGEBRA | options.PLAIN_FLOATS:
        return builder.cast(first, type)
    # FMul(x, -1.0) -> FNegate(x)
    if is_float(second, -1.0) and allowed & (options.ALGEBRA | options.PLAIN_FLOATS) == options.ALGEBRA | options.PLAIN_FLOATS:
        return builder.derive(op.FNegate, type, [first])
    # FMul(FNegate(x), FNegate(y)) -> FMul(x, y)
    if first.op == op.FNegate and builder.is_plain(first) and second.op == op.FNegate and builder.is_plain(second) and allowed & (options.ALGEBRA | options.PLAIN_FLOATS) == options.ALGEBRA | options.PLAIN_FLOATS:
        return builder.derive(op.FMul, type, [first.args[0], second.args[0]])
    if first.op == op.FNegate and builder.is_plain(first) and second.op == op.FNegate and builder.is_plain(second) and allowed & (options.ALGEBRA | options.PLAIN_FLOATS) == options.ALGEBRA | options.PLAIN_FLOATS:
        return builder.derive(op.FMul, type, [second.args[0], first.args[0]])
    # FMul(FNegate(x), c) -> FMul(x, negated(c, type))
    if first.op == op.FNegate and builder.is_plain(first) and second.bits >= 0 and allowed & (options.ALGEBRA | options.PLAIN_FLOATS) == options.ALGEBRA | options.PLAIN_FLOATS:
        return builder.derive(op.FMul, type, [first.args[0], builder.module.constant(type, negated(second.bits, type))])
    # FMul(x, 0.0) -> 0.0
    if is_float(second, 0.0) and allowed & (options.ALGEBRA | options.PLAIN_FLOATS | options.NO_NANS | options.NO_INFINITIES | options.NO_SIGNED_ZEROS) == options.ALGEBRA | options.PLAIN_FLOATS | options.NO_NANS | options.NO_INFINITIES | options.NO_SIGNED_ZEROS:
        return builder.module.constant(type, bits_of(0.0, type.width))
    # FMul(FMul(x, c), d) -> FMul(x, product(c, d, type))
    if first.op == op.FMul and builder.is_plain(first) and first.args[1].bits >= 0 and second.bits >= 0 and allowed & (options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE) == options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE and (product(first.args[1].bits, second.bits, type) >= 0):
        return builder.derive(op.FMul, type, [first.args[0], builder.module.constant(type, product(first.args[1].bits, second.bits, type))])
    return None


def _FDiv(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # FDiv(x, 1.0) -> x
    if is_float(second, 1.0) and allowed & (options.ALGEBRA | options.PLAIN_FLOATS) == options.ALGEBRA | options.PLAIN_FLOATS:
        return builder.cast(first, type)
    # FDiv(x, c) -> FMul(x, reciprocal(c, type))
    if second.bits >= 0 and allowed & (options.ALGEBRA | options.PLAIN_FLOATS) == options.ALGEBRA | options.PLAIN_FLOATS and (has_exact_reciprocal(second.bits, type)):
        return builder.derive(op.FMul, type, [first, builder.module.constant(type, reciprocal(second.bits, type))])
    # FDiv(x, x) -> 1.0
    if second is first and allowed & (options.ALGEBRA | options.PLAIN_FLOATS | options.NO_NANS | options.NO_INFINITIES) == options.ALGEBRA | options.PLAIN_FLOATS | options.NO_NANS | options.NO_INFINITIES:
        return builder.module.constant(type, bits_of(1.0, type.width))
    # FDiv(0.0, x) -> 0.0
    if is_float(first, 0.0) and allowed & (options.ALGEBRA | options.PLAIN_FLOATS | options.NO_NANS | options.NO_SIGNED_ZEROS) == options.ALGEBRA | options.PLAIN_FLOATS | options.NO_NANS | options.NO_SIGNED_ZEROS:
        return builder.module.constant(type, bits_of(0.0, type.width))
    # FDiv(x, c) -> FMul(x, reciprocal(c, type))
    if second.bits >= 0 and allowed & (options.ALGEBRA | options.PLAIN_FLOATS | options.RECIPROCALS) == options.ALGEBRA | options.PLAIN_FLOATS | options.RECIPROCALS and (reciprocal(second.bits, type) >= 0):
        return builder.derive(op.FMul, type, [first, builder.module.constant(type, reciprocal(second.bits, type))])
    # FDiv(FMul(x, y), y) -> x
    if first.op == op.FMul and builder.is_plain(first) and second is first.args[1] and allowed & (options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE | options.NO_NANS | options.NO_INFINITIES) == options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE | options.NO_NANS | options.NO_INFINITIES:
        return builder.cast(first.args[0], type)
    if first.op == op.FMul and builder.is_plain(first) and second is first.args[0] and allowed & (options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE | options.NO_NANS | options.NO_INFINITIES) == options.ALGEBRA | options.PLAIN_FLOATS | options.REASSOCIATE | options.NO_NANS | options.NO_INFINITIES:
        return builder.cast(first.args[1], type)
    return None


def _VectorTimesScalar(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # VectorTimesScalar(x, 1.0) -> x
    if is_float(second, 1.0) and allowed & (options.ALGEBRA | options.PLAIN_FLOATS) == options.ALGEBRA | options.PLAIN_FLOATS:
        return builder.cast(first, type)
    return None


def _MatrixTimesScalar(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # MatrixTimesScalar(x, 1.0) -> x
    if is_float(second, 1.0) and allowed & (options.ALGEBRA | options.PLAIN_FLOATS) == options.ALGEBRA | options.PLAIN_FLOATS:
        return builder.cast(first, type)
    return None


def _GlslFAbs(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    # GlslFAbs(FNegate(x)) -> GlslFAbs(x)
    if first.op == op.FNegate and builder.is_plain(first) and allowed & (options.ALGEBRA | options.PLAIN_FLOATS) == options.ALGEBRA | options.PLAIN_FLOATS:
        return builder.derive(op.GlslFAbs, type, [first.args[0]])
    # GlslFAbs(GlslFAbs(x)) -> GlslFAbs(x)
    if first.op == op.GlslFAbs and builder.is_plain(first) and allowed & (options.ALGEBRA | options.PLAIN_FLOATS) == options.ALGEBRA | options.PLAIN_FLOATS:
        return builder.derive(op.GlslFAbs, type, [first.args[0]])
    return None


def _GlslFMin(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # GlslFMin(x, x) -> x
    if second is first and allowed & (options.ALGEBRA | options.PLAIN_FLOATS) == options.ALGEBRA | options.PLAIN_FLOATS:
        return builder.cast(first, type)
    return None


def _GlslFMax(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    # GlslFMax(x, x) -> x
    if second is first and allowed & (options.ALGEBRA | options.PLAIN_FLOATS) == options.ALGEBRA | options.PLAIN_FLOATS:
        return builder.cast(first, type)
    return None


def _GlslFloor(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    # GlslFloor(GlslFloor(x)) -> GlslFloor(x)
    if first.op == op.GlslFloor and builder.is_plain(first) and allowed & (options.ALGEBRA | options.PLAIN_FLOATS) == options.ALGEBRA | options.PLAIN_FLOATS:
        return builder.derive(op.GlslFloor, type, [first.args[0]])
    return None


def _GlslFma(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    third = args[2]
    # GlslFma(x, y, 0.0) -> FMul(x, y)
    if is_float(third, 0.0) and allowed & (options.ALGEBRA | options.PLAIN_FLOATS | options.NO_SIGNED_ZEROS) == options.ALGEBRA | options.PLAIN_FLOATS | options.NO_SIGNED_ZEROS:
        return builder.derive(op.FMul, type, [first, second])
    return None


def _GlslFMix(builder: Builder, type: Type, args: list[Node], allowed: int) -> Node | None:
    first = args[0]
    second = args[1]
    third = args[2]
    # GlslFMix(x, y, 0.0) -> x
    if is_float(third, 0.0) and allowed & (options.ALGEBRA | options.PLAIN_FLOATS | options.NO_NANS | options.NO_INFINITIES | options.NO_SIGNED_ZEROS) == options.ALGEBRA | options.PLAIN_FLOATS | options.NO_NANS | options.NO_INFINITIES | options.NO_SIGNED_ZEROS:
        return builder.cast(first, type)
    # GlslFMix(x, y, 1.0) -> y
    if is_float(third, 1.0) and allowed & (options.ALGEBRA | options.PLAIN_FLOATS | options.NO_NANS | options.NO_INFINITIES | options.NO_SIGNED_ZEROS) == options.ALGEBRA | options.PLAIN_FLOATS | options.NO_NANS | options.NO_INFINITIES | options.NO_SIGNED_ZEROS:
        return builder.cast(second, type)
    return None
