"""Integers of the widths that Vulkan lacks, and moving bits between scalars of any widths."""

from __future__ import annotations

from spirula.ir import generated_opcodes as op
from spirula.ir.nodes import Node, Type
from spirula.qptr.terms import Emitter, Term

NATIVE_WIDTHS = (1, 8, 16, 32, 64)
_LIMB = 64
_BITWISE = (op.BitwiseAnd, op.BitwiseOr, op.BitwiseXor)
_SHIFTS = (op.ShiftLeftLogical, op.ShiftRightLogical, op.ShiftRightArithmetic)
# For each ordering: whether it is `below` with the operands swapped, and whether it is the opposite of that.
_ORDERINGS = {
    opcode: (is_swapped, is_negated)
    for opcodes, is_swapped, is_negated in (
        ((op.ULessThan, op.SLessThan), False, False),
        ((op.UGreaterThan, op.SGreaterThan), True, False),
        ((op.UGreaterThanEqual, op.SGreaterThanEqual), False, True),
        ((op.ULessThanEqual, op.SLessThanEqual), True, True),
    )
    for opcode in opcodes
}


def limb_widths(width: int) -> list[int]:
    if width in NATIVE_WIDTHS:
        return [width]
    return [32] if width < 32 else [_LIMB] * -(-width // _LIMB)


def integer(emitter: Emitter, width: int, value: int) -> Term:
    module = emitter.module
    if width in NATIVE_WIDTHS:
        return emitter.constant(module.boolean if width == 1 else module.integer(width), value)
    types = [module.integer(limb) for limb in limb_widths(width)]
    return _cut([emitter.constant(type, value >> _LIMB * index) for index, type in enumerate(types)], width)


def resize(value: Term, width: int) -> Term:
    """An integer or a bool, cut or extended as its signedness says."""
    if value.width == width:
        return value
    if width == 1:
        return (resize(value, 32) & 1).differs(0)
    if value.width == 1:
        return integer(value.emitter, width, 0).where(value, -1 if value.is_signed else 1).signed(value.is_signed)
    widths = limb_widths(width)
    limbs = value.extended() if isinstance(value, OddInteger) else [value]
    limbs = [limb.resized(widths[0]) for limb in limbs[: len(widths)]]
    if len(limbs) < len(widths):
        limbs += [limbs[-1] >> _LIMB - 1 if value.is_signed else limbs[-1].like(0)] * (len(widths) - len(limbs))
    return (limbs[0] if width in NATIVE_WIDTHS else _cut(limbs, width)).signed(value.is_signed)


def regroup(pieces: list[Term], widths: list[int]) -> list[Term]:
    """The bits of numbers, laid end to end from the lowest, as integers of other widths. Missing bits are zeros."""
    sources = [piece.bits() if piece.is_float else piece.signed(False) for piece in pieces]
    results: list[Term] = []
    index = used = 0
    for width in widths:
        whole, filled = integer(pieces[0].emitter, width, 0), 0
        while filled < width and index < len(sources):
            source = sources[index]
            part = resize(source >> used if used else source, width)
            whole = whole | part << filled if filled else part
            taken = min(source.width - used, width - filled)
            filled, used = filled + taken, used + taken
            if used == source.width:
                index, used = index + 1, 0
        results.append(whole)
    return results


def high_product(left: Term, right: Term) -> Term:
    """The upper half of the full product."""
    if left.width not in (32, 64):
        wide = max(2 * left.width, 32)
        return resize(resize(left, wide) * resize(right.signed(left.is_signed), wide) >> left.width, left.width)
    if left.width == 64 and left.is_signed:
        # Lavapipe's own signed one is longer, and can be wrong for small factors.
        return (high_product(left.signed(False), right) - (left >> 63 & right) - (right.signed() >> 63 & left)).signed()
    pair = left.emitter.module.type(op.TypeStruct, [left.type, left.type])
    opcode = op.SMulExtended if left.is_signed else op.UMulExtended
    return left.emitter.emit(opcode, pair, [left.node, right.node]).part(1).signed(left.is_signed)


def _cut(limbs: list[Term], width: int) -> OddInteger:
    top = (width - 1) % _LIMB + 1
    return OddInteger([*limbs[:-1], limbs[-1] & (1 << top) - 1], width)


class OddInteger(Term):
    """Its limbs are native integers, lowest first. The bits above its width are zero."""

    def __init__(self, limbs: list[Term], width: int, is_signed: bool = False) -> None:
        super().__init__(limbs[0].emitter, limbs[0].node, is_signed)
        self.limbs = [limb.signed(False) for limb in limbs]
        self.width = width

    def nodes(self) -> list[Node]:
        return [limb.node for limb in self.limbs]

    def signed(self, is_signed: bool = True) -> OddInteger:
        return OddInteger(self.limbs, self.width, is_signed)

    def like(self, value: Term | int | float) -> OddInteger:
        term = value if isinstance(value, Term) else integer(self.emitter, self.width, int(value))
        assert isinstance(term, OddInteger)
        return term.signed(self.is_signed)

    def bits(self) -> Term:
        return self.signed(False)

    def extended(self) -> list[Term]:
        """The limbs, with the top one filled up as the signedness says."""
        if not self.is_signed:
            return self.limbs
        spare = -self.width % self.limbs[-1].width
        return [*self.limbs[:-1], (self.limbs[-1] << spare).signed() >> spare]

    def where(self, condition: Term, instead: Term | int | float) -> OddInteger:
        limbs = [mine.where(condition, other) for mine, other in zip(self.limbs, self.like(instead).limbs, strict=True)]
        return OddInteger(limbs, self.width, self.is_signed)

    def __invert__(self) -> Term:
        return self ^ -1

    def __abs__(self) -> Term:
        return self.where(self.signed().below(0), -self)

    def minimum(self, other: Term | int | float) -> Term:
        return self.where(self.above(other), other)

    def maximum(self, other: Term | int | float) -> Term:
        return self.where(self.below(other), other)

    def binary(self, opcode: int, other: Term | int | float, type: Type) -> Term:
        right = self.like(other)
        if type is self.emitter.module.boolean:
            return self._compare(opcode, right)
        if opcode in _BITWISE:
            limbs = [one.binary(opcode, two, one.type) for one, two in zip(self.limbs, right.limbs, strict=True)]
            return OddInteger(limbs, self.width, self.is_signed)
        if len(self.limbs) == 1:
            if opcode in (op.SDiv, op.ShiftRightArithmetic):
                limbs = [self.extended()[0].binary(opcode, right.extended()[0], type)]
            else:
                limbs = [self.limbs[0].binary(opcode, right.limbs[0], type)]
        elif opcode in _SHIFTS:
            limbs = self._shifted(opcode == op.ShiftLeftLogical, right.limbs[0])
        elif opcode == op.IMul:
            limbs = _product(self.limbs, right.limbs)
        elif opcode in (op.IAdd, op.ISub):
            limbs = _sum(self.limbs, right.limbs, opcode == op.ISub)
        elif opcode == op.SDiv:
            quotient = abs(self).signed(False) / abs(right)
            return quotient.where((self ^ right).below(0), -quotient).signed()
        else:
            return self._divided(right)[opcode == op.UMod]
        return _cut(limbs, self.width).signed(self.is_signed)

    def _compare(self, opcode: int, other: OddInteger) -> Term:
        if opcode not in _ORDERINGS:
            difference = self.limbs[0].like(0)
            for one, two in zip(self.limbs, other.limbs, strict=True):
                difference |= one ^ two
            return difference.test(opcode, 0)
        is_swapped, is_negated = _ORDERINGS[opcode]
        left, right = (other, self) if is_swapped else (self, other)
        pairs = list(zip(left.extended(), right.extended(), strict=True))
        is_below = pairs[0][0].below(pairs[0][1])
        for one, two in pairs[1:]:
            is_below = is_below.where(one.differs(two), one.below(two))
        return ~is_below if is_negated else is_below

    def _shifted(self, is_left: bool, amount: Term) -> list[Term]:
        """By whole limbs, one bit of the amount at a time, and then by the rest."""
        limbs = self.limbs if is_left else self.extended()
        fill = (limbs[-1] >> _LIMB - 1).signed(False) if self.is_signed and not is_left else amount.like(0)
        # In this order, bits move towards the front.
        limbs = [limb.signed(False) for limb in (limbs[::-1] if is_left else limbs)]
        for power in range((len(limbs) - 1).bit_length()):
            is_taken, moved = (amount & _LIMB << power).differs(0), limbs[1 << power :] + [fill] * (1 << power)
            limbs = [limb.where(is_taken, other) for limb, other in zip(limbs, moved, strict=True)]
        rest = amount & _LIMB - 1
        pairs = zip(limbs, [*limbs[1:], fill], strict=True)
        if is_left:
            return [limb << rest | lower >> 1 >> _LIMB - 1 - rest for limb, lower in pairs][::-1]
        return [limb >> rest | higher << 1 << _LIMB - 1 - rest for limb, higher in pairs]

    def _divided(self, divisor: Term) -> tuple[Term, Term]:
        """The unsigned quotient and remainder, a bit at a time. The quotient moves in as the dividend moves out."""
        count = len(self.limbs)

        def unpacked(values: list[Term]) -> tuple[Term, Term]:
            return OddInteger(values[1 : 1 + count], self.width), OddInteger(values[1 + count :], self.width)

        def step(values: list[Term]) -> list[Term]:
            quotient, rest = unpacked(values)
            grown = rest << 1 | quotient >> self.width - 1
            fits = rest.signed().below(0) | grown.at_least(divisor)
            results = (quotient << 1 | resize(fits, self.width), grown.where(fits, grown - divisor))
            return [values[0] - 1] + [limb for result in results for limb in self.like(result).limbs]

        first = [self.emitter.uint(self.width), *self.limbs, *self.like(0).limbs]
        return unpacked(self.emitter.repeat(first, lambda values: values[0].differs(0), step))


def _sum(left: list[Term], right: list[Term], is_difference: bool) -> list[Term]:
    carry, limbs = left[0].like(int(is_difference)), []
    for one, two in zip(left, right, strict=True):
        partial = one + (two ^ -1 if is_difference else two)
        limbs.append(partial + carry)
        carry = (partial.below(one) | limbs[-1].below(partial)).to(one.type)
    return limbs


def _product(left: list[Term], right: list[Term]) -> list[Term]:
    zero, count = left[0].like(0), len(left)
    total = [zero] * count
    for place, one in enumerate(left):
        if one.node is not zero.node:
            lows = [one * two for two in right[: count - place]]
            highs = [two if two.node is zero.node else high_product(one, two) for two in right[: count - place - 1]]
            total[place:] = _sum(_sum(total[place:], lows, False), [zero, *highs], False)
    return total
