"""The algebraic rules, as data. `scripts/generate_rules.py` turns them into `generated_rules.py`.

In a pattern, x, y, z and w are any values, and c and d are constants, or vectors of one constant. The builder puts
a constant operand of a commutative operation second and turns "greater" into "less"; the generator tries both
orders otherwise. In a result or a condition, c and d are unsigned bits, `width` and `mask` describe the type of
the pattern's first operand, and the functions of `bits.py` tell what is known of a value.

Rules fire as each node is built, so none may make code worse. The first that matches wins. Each is tested by
evaluating both sides.
"""

from typing import NamedTuple


class Rule(NamedTuple):
    pattern: str
    result: str
    when: str = ""
    needs: str = "ALGEBRA"


def exact(pattern: str, result: str, when: str = "") -> Rule:
    return Rule(pattern, result, when, "ALGEBRA | PLAIN_FLOATS")


def loose(pattern: str, result: str, needs: str, when: str = "") -> Rule:
    return Rule(pattern, result, when, f"ALGEBRA | PLAIN_FLOATS | {needs}")


ARITHMETIC = [
    Rule("IAdd(x, 0)", "x"),
    Rule("IAdd(IAdd(x, c), d)", "IAdd(x, c + d)"),
    Rule("IAdd(ISub(c, x), d)", "ISub(c + d, x)"),
    Rule("IAdd(ISub(x, y), y)", "x"),
    Rule("IAdd(x, SNegate(y))", "ISub(x, y)"),
    Rule("IAdd(IMul(UDiv(x, y), y), UMod(x, y))", "x"),
    Rule("IAdd(IMul(x, c), IMul(x, d))", "IMul(x, c + d)"),
    Rule("IAdd(IMul(x, c), x)", "IMul(x, c + 1)"),
    # Constants move outward, so that the copies of an unrolled loop share what is left.
    Rule("IAdd(IAdd(x, c), IAdd(y, d))", "IAdd(IAdd(x, y), c + d)"),
    Rule("IAdd(IAdd(x, c), y)", "IAdd(IAdd(x, y), c)", "is_sole_use(IAdd(x, c))"),
    Rule("ISub(x, x)", "0"),
    Rule("ISub(x, c)", "IAdd(x, -c)"),
    Rule("ISub(0, x)", "SNegate(x)"),
    Rule("ISub(IAdd(x, y), y)", "x"),
    Rule("ISub(x, IAdd(x, y))", "SNegate(y)"),
    Rule("ISub(x, ISub(x, y))", "y"),
    Rule("ISub(ISub(x, y), x)", "SNegate(y)"),
    Rule("ISub(IAdd(x, y), IAdd(x, z))", "ISub(y, z)"),
    Rule("ISub(c, IAdd(x, d))", "ISub(c - d, x)"),
    Rule("ISub(c, ISub(d, x))", "IAdd(x, c - d)"),
    Rule("ISub(x, SNegate(y))", "IAdd(x, y)"),
    Rule("ISub(x, IMul(ShiftRightLogical(x, c), d))", "BitwiseAnd(x, d - 1)", "c < width and d == 1 << c"),
    Rule("SNegate(SNegate(x))", "x"),
    Rule("SNegate(ISub(x, y))", "ISub(y, x)"),
    Rule("SNegate(IMul(x, c))", "IMul(x, -c)"),
    Rule("SNegate(IAdd(x, c))", "ISub(-c, x)"),
    Rule("IMul(x, 0)", "0"),
    Rule("IMul(x, 1)", "x"),
    Rule("IMul(x, -1)", "SNegate(x)"),
    Rule("IMul(IMul(x, c), d)", "IMul(x, c * d)"),
    Rule("IMul(ShiftLeftLogical(x, c), d)", "IMul(x, d << c)", "c < width"),
    Rule("IMul(SNegate(x), c)", "IMul(x, -c)"),
    Rule("IMul(IAdd(x, c), d)", "IAdd(IMul(x, d), c * d)", "is_sole_use(IAdd(x, c))"),
    Rule("IMul(ShiftRightLogical(x, c), d)", "BitwiseAnd(x, -d)", "c < width and d == 1 << c"),
    Rule("IMul(c, x)", "ShiftLeftLogical(x, log2(c))", "is_power_of_two(c) and c > 1", "SHIFTS"),
    Rule("UDiv(x, c)", "ShiftRightLogical(x, log2(c))", "is_power_of_two(c)"),
    Rule("UDiv(IMul(x, c), d)", "IMul(x, c // d)", "d > 0 and c % d == 0 and highest(x) * c <= mask"),
    Rule("UDiv(UDiv(x, c), d)", "UDiv(x, c * d)", "0 < c * d <= mask"),
    Rule("UMod(x, c)", "BitwiseAnd(x, c - 1)", "is_power_of_two(c)"),
    Rule("UMod(x, c)", "x", "highest(x) < c"),
    Rule("UMod(UMod(x, y), y)", "UMod(x, y)"),
    Rule("SDiv(x, 1)", "x"),
    Rule("SDiv(x, c)", "ShiftRightLogical(x, log2(c))", "is_natural(x) and is_power_of_two(c) and c <= mask >> 1"),
    Rule("SMod(x, c)", "BitwiseAnd(x, c - 1)", "is_natural(x) and is_power_of_two(c) and c <= mask >> 1"),
    Rule("SRem(x, c)", "BitwiseAnd(x, c - 1)", "is_natural(x) and is_power_of_two(c) and c <= mask >> 1"),
    Rule("GlslUMin(x, x)", "x"),
    Rule("GlslUMax(x, x)", "x"),
    Rule("GlslSMin(x, x)", "x"),
    Rule("GlslSMax(x, x)", "x"),
    Rule("GlslUMin(x, y)", "x", "highest(x) <= ones(y)"),
    Rule("GlslUMax(x, y)", "y", "highest(x) <= ones(y)"),
    Rule("GlslSAbs(x)", "x", "is_natural(x)"),
]

BITS = [
    Rule("BitwiseAnd(x, x)", "x"),
    Rule("BitwiseAnd(x, 0)", "0"),
    Rule("BitwiseAnd(x, c)", "x", "possible(x) & ~c == 0"),
    Rule("BitwiseAnd(BitwiseAnd(x, c), d)", "BitwiseAnd(x, c & d)"),
    Rule("BitwiseAnd(BitwiseOr(x, y), c)", "BitwiseAnd(x, c)", "possible(y) & c == 0"),
    Rule("BitwiseAnd(BitwiseXor(x, y), c)", "BitwiseAnd(x, c)", "possible(y) & c == 0"),
    # Carries run upward only.
    Rule("BitwiseAnd(IAdd(x, y), c)", "BitwiseAnd(x, c)", "c < alignment(y)"),
    Rule("BitwiseAnd(x, Not(x))", "0"),
    Rule("BitwiseAnd(x, BitwiseOr(x, y))", "x"),
    Rule("BitwiseOr(x, x)", "x"),
    Rule("BitwiseOr(x, -1)", "-1"),
    Rule("BitwiseOr(x, c)", "x", "c & ~ones(x) == 0"),
    Rule("BitwiseOr(BitwiseOr(x, c), d)", "BitwiseOr(x, c | d)"),
    Rule("BitwiseOr(BitwiseAnd(x, c), BitwiseAnd(x, d))", "BitwiseAnd(x, c | d)"),
    Rule("BitwiseOr(x, BitwiseAnd(x, y))", "x"),
    Rule("BitwiseXor(x, x)", "0"),
    Rule("BitwiseXor(x, 0)", "x"),
    Rule("BitwiseXor(x, -1)", "Not(x)"),
    Rule("BitwiseXor(BitwiseXor(x, c), d)", "BitwiseXor(x, c ^ d)"),
    Rule("BitwiseXor(BitwiseXor(x, y), y)", "x"),
    Rule("Not(Not(x))", "x"),
    Rule("BitReverse(BitReverse(x))", "x"),
    Rule("ShiftLeftLogical(x, 0)", "x"),
    Rule("ShiftLeftLogical(0, x)", "0"),
    Rule("ShiftLeftLogical(ShiftLeftLogical(x, c), d)", "ShiftLeftLogical(x, c + d)", "c + d < width"),
    Rule("ShiftLeftLogical(ShiftRightLogical(x, c), d)", "BitwiseAnd(x, mask << c)", "c == d and c < width"),
    Rule("ShiftLeftLogical(IMul(x, c), d)", "IMul(x, c << d)", "d < width"),
    Rule("ShiftRightLogical(x, 0)", "x"),
    Rule("ShiftRightLogical(0, x)", "0"),
    Rule("ShiftRightLogical(ShiftRightLogical(x, c), d)", "ShiftRightLogical(x, c + d)", "c + d < width"),
    Rule("ShiftRightLogical(ShiftLeftLogical(x, c), d)", "BitwiseAnd(x, mask >> c)", "c == d and c < width"),
    Rule("ShiftRightLogical(IMul(x, c), d)", "BitwiseAnd(x, mask >> d)", "d < width and c == 1 << d"),
    Rule("ShiftRightLogical(IMul(x, c), d)", "IMul(x, c >> d)", "d < width and c % (1 << d) == 0 and highest(x) * c <= mask"),
    Rule("ShiftRightLogical(BitwiseAnd(x, c), d)", "ShiftRightLogical(x, d)", "d < width and (possible(x) & ~c) >> d == 0"),
    Rule("ShiftRightLogical(BitwiseOr(x, y), c)", "ShiftRightLogical(x, c)", "c < width and possible(y) >> c == 0"),
    Rule(
        "ShiftRightLogical(IAdd(x, y), c)",
        "ShiftRightLogical(x, c)",
        "c < width and possible(y) >> c == 0 and possible(x) & possible(y) == 0",
    ),
    Rule("ShiftRightArithmetic(x, 0)", "x"),
    Rule("ShiftRightArithmetic(x, y)", "ShiftRightLogical(x, y)", "is_natural(x)"),
]  # fmt: skip

CONVERSIONS = [
    Rule("UConvert(UConvert(x))", "x", "x.type.width == type.width and highest(x) <= mask"),
    Rule("UConvert(UConvert(x))", "UConvert(x)", "x.type.width != type.width and highest(x) <= mask"),
    Rule("SConvert(SConvert(x))", "x", "x.type.width == type.width and type.width < width"),
    Rule("SConvert(SConvert(x))", "SConvert(x)", "x.type.width != type.width and x.type.width < width"),
    Rule("UConvert(SConvert(x))", "x", "x.type.width == type.width and type.width < width"),
    Rule("SConvert(UConvert(x))", "x", "x.type.width == type.width and type.width < width"),
    # Widening is exact, so narrowing back gives the same number.
    exact("FConvert(FConvert(x))", "x", "x.type is type and type.width < width and is_number(type)"),
    exact("FConvert(FConvert(x))", "FConvert(x)", "x.type.width < width < type.width and is_number(x.type)"),
]

COMPARISONS = [
    Rule("IEqual(x, x)", "True"),
    Rule("IEqual(x, y)", "False", "ones(x) & ~possible(y) != 0 or highest(x) < ones(y)"),
    Rule("IEqual(IAdd(x, c), d)", "IEqual(x, d - c)"),
    Rule("IEqual(ISub(x, y), 0)", "IEqual(x, y)"),
    Rule("IEqual(Select(x, c, d), c)", "x", "c != d and x.type is type"),
    Rule("IEqual(Select(x, c, d), d)", "LogicalNot(x)", "c != d and x.type is type"),
    Rule("INotEqual(x, x)", "False"),
    Rule("INotEqual(x, y)", "True", "ones(x) & ~possible(y) != 0 or highest(x) < ones(y)"),
    Rule("INotEqual(IAdd(x, c), d)", "INotEqual(x, d - c)"),
    Rule("INotEqual(ISub(x, y), 0)", "INotEqual(x, y)"),
    Rule("INotEqual(Select(x, c, d), d)", "x", "c != d and x.type is type"),
    Rule("INotEqual(Select(x, c, d), c)", "LogicalNot(x)", "c != d and x.type is type"),
    Rule("ULessThan(x, x)", "False"),
    Rule("ULessThan(x, y)", "True", "highest(x) < ones(y)"),
    Rule("ULessThan(x, y)", "False", "ones(x) >= highest(y)"),
    Rule("ULessThanEqual(x, x)", "True"),
    Rule("ULessThanEqual(x, y)", "True", "highest(x) <= ones(y)"),
    Rule("ULessThanEqual(x, y)", "False", "ones(x) > highest(y)"),
    Rule("SLessThan(x, x)", "False"),
    Rule("SLessThan(x, y)", "True", "is_natural(y) and highest(x) < ones(y)"),
    Rule("SLessThan(x, y)", "False", "is_natural(x) and ones(x) >= highest(y)"),
    Rule("SLessThanEqual(x, x)", "True"),
    Rule("SLessThanEqual(x, y)", "True", "is_natural(y) and highest(x) <= ones(y)"),
    Rule("SLessThanEqual(x, y)", "False", "is_natural(x) and ones(x) > highest(y)"),
]

LOGIC = [
    Rule("LogicalAnd(x, True)", "x"),
    Rule("LogicalAnd(x, False)", "False"),
    Rule("LogicalAnd(x, x)", "x"),
    Rule("LogicalAnd(x, LogicalNot(x))", "False"),
    Rule("LogicalOr(x, True)", "True"),
    Rule("LogicalOr(x, False)", "x"),
    Rule("LogicalOr(x, x)", "x"),
    Rule("LogicalOr(x, LogicalNot(x))", "True"),
    Rule("LogicalOr(LogicalAnd(LogicalNot(x), y), x)", "LogicalOr(x, y)"),
    Rule("LogicalEqual(x, True)", "x"),
    Rule("LogicalEqual(x, False)", "LogicalNot(x)"),
    Rule("LogicalEqual(x, x)", "True"),
    Rule("LogicalNotEqual(x, False)", "x"),
    Rule("LogicalNotEqual(x, True)", "LogicalNot(x)"),
    Rule("LogicalNotEqual(x, x)", "False"),
    Rule("LogicalNot(LogicalNot(x))", "x"),
    Rule("LogicalNot(IEqual(x, y))", "INotEqual(x, y)"),
    Rule("LogicalNot(INotEqual(x, y))", "IEqual(x, y)"),
    Rule("LogicalNot(ULessThan(x, y))", "ULessThanEqual(y, x)"),
    Rule("LogicalNot(ULessThanEqual(x, y))", "ULessThan(y, x)"),
    Rule("LogicalNot(SLessThan(x, y))", "SLessThanEqual(y, x)"),
    Rule("LogicalNot(SLessThanEqual(x, y))", "SLessThan(y, x)"),
    # Devices need not honour the unordered comparisons other than "not equal", so no rule makes one.
    Rule("LogicalNot(FOrdEqual(x, y))", "FUnordNotEqual(x, y)"),
    Rule("LogicalNot(FUnordNotEqual(x, y))", "FOrdEqual(x, y)"),
    Rule("Select(True, x, y)", "x"),
    Rule("Select(False, x, y)", "y"),
    Rule("Select(x, y, y)", "y"),
    Rule("Select(LogicalNot(x), y, z)", "Select(x, z, y)"),
    Rule("Select(x, Select(x, y, z), w)", "Select(x, y, w)"),
    Rule("Select(x, y, Select(x, z, w))", "Select(x, y, w)"),
    Rule("Select(x, y, False)", "LogicalAnd(x, y)", "x.type is type"),
    Rule("Select(x, y, x)", "LogicalAnd(x, y)"),
    Rule("Select(x, True, y)", "LogicalOr(x, y)", "x.type is type"),
    Rule("Select(x, x, y)", "LogicalOr(x, y)"),
    Rule("Select(x, False, True)", "LogicalNot(x)", "x.type is type"),
]

FLOATS = [
    exact("FNegate(FNegate(x))", "x"),
    # -0.0 + 0.0 is +0.0, so only the negative zero is a true identity.
    exact("FAdd(x, -0.0)", "x"),
    exact("FAdd(x, FNegate(y))", "FSub(x, y)"),
    exact("FSub(x, 0.0)", "x"),
    exact("FSub(x, FNegate(y))", "FAdd(x, y)"),
    exact("FMul(x, 1.0)", "x"),
    exact("FMul(x, -1.0)", "FNegate(x)"),
    exact("FMul(FNegate(x), FNegate(y))", "FMul(x, y)"),
    exact("FMul(FNegate(x), c)", "FMul(x, negated(c, type))"),
    exact("FDiv(x, 1.0)", "x"),
    exact("FDiv(x, c)", "FMul(x, reciprocal(c, type))", "has_exact_reciprocal(c, type)"),
    exact("VectorTimesScalar(x, 1.0)", "x"),
    exact("MatrixTimesScalar(x, 1.0)", "x"),
    exact("GlslFAbs(FNegate(x))", "GlslFAbs(x)"),
    exact("GlslFAbs(GlslFAbs(x))", "GlslFAbs(x)"),
    exact("GlslFMin(x, x)", "x"),
    exact("GlslFMax(x, x)", "x"),
    exact("GlslFloor(GlslFloor(x))", "GlslFloor(x)"),
    loose("FAdd(x, 0.0)", "x", "NO_SIGNED_ZEROS"),
    loose("FSub(0.0, x)", "FNegate(x)", "NO_SIGNED_ZEROS"),
    loose("FNegate(FSub(x, y))", "FSub(y, x)", "NO_SIGNED_ZEROS"),
    loose("FSub(x, x)", "0.0", "NO_NANS | NO_INFINITIES"),
    loose("FDiv(x, x)", "1.0", "NO_NANS | NO_INFINITIES"),
    loose("FMul(x, 0.0)", "0.0", "NO_NANS | NO_INFINITIES | NO_SIGNED_ZEROS"),
    loose("FDiv(0.0, x)", "0.0", "NO_NANS | NO_SIGNED_ZEROS"),
    loose("FDiv(x, c)", "FMul(x, reciprocal(c, type))", "RECIPROCALS", "reciprocal(c, type) >= 0"),
    loose("GlslFma(x, y, 0.0)", "FMul(x, y)", "NO_SIGNED_ZEROS"),
    loose("GlslFMix(x, y, 0.0)", "x", "NO_NANS | NO_INFINITIES | NO_SIGNED_ZEROS"),
    loose("GlslFMix(x, y, 1.0)", "y", "NO_NANS | NO_INFINITIES | NO_SIGNED_ZEROS"),
    loose("FAdd(FAdd(x, c), d)", "FAdd(x, float_sum(c, d, type))", "REASSOCIATE", "float_sum(c, d, type) >= 0"),
    loose("FMul(FMul(x, c), d)", "FMul(x, product(c, d, type))", "REASSOCIATE", "product(c, d, type) >= 0"),
    loose("FAdd(FSub(x, y), y)", "x", "REASSOCIATE | NO_NANS | NO_INFINITIES | NO_SIGNED_ZEROS"),
    loose("FSub(FAdd(x, y), y)", "x", "REASSOCIATE | NO_NANS | NO_INFINITIES | NO_SIGNED_ZEROS"),
    loose("FDiv(FMul(x, y), y)", "x", "REASSOCIATE | NO_NANS | NO_INFINITIES"),
    loose("FAdd(FMul(x, y), FMul(x, z))", "FMul(x, FAdd(y, z))", "REASSOCIATE | NO_SIGNED_ZEROS"),
]

RULES = ARITHMETIC + BITS + CONVERSIONS + COMPARISONS + LOGIC + FLOATS
