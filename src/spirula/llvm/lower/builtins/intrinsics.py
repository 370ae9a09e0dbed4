"""LLVM's intrinsics, and the helpers of clang's run-time library, that OpenCL C has no function for."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial, reduce

from spirula import llvm
from spirula.llvm.lower.builtins import floats, integers
from spirula.llvm.lower.builtins.calls import Call, Lanewise, apply_to_lanes
from spirula.llvm.lower.builtins.conversions import convert
from spirula.llvm.lower.integers import resize
from spirula.llvm.lower.shapes import Scalars, pointer_from
from spirula.qptr import operations as q
from spirula.qptr.terms import Term

Binary = Callable[[Term, Term], Term]


def _shift_saturating(value: Term, amount: Term) -> Term:
    shifted = value << amount
    return shifted.where((shifted >> amount).differs(value), integers.limit_on_side_of(value))


def _three_way(left: Term, right: Term) -> Term:
    return left.emitter.uint(0).where(left.above(right), 1).where(left.below(right), -1)


def _extreme(left: Term, right: Term, is_largest: bool) -> Term:
    """A NaN wins, and -0 is below +0."""
    bits = left.bits() & right.bits() if is_largest else left.bits() | right.bits()
    chosen = left.where(left.below(right) if is_largest else left.above(right), right)
    return chosen.where(left.equals(right), bits.viewed_as(left.type)).where(right.is_nan(), right)


def _is_of_class(value: Term, mask: Term) -> Term:
    """The bits stand for: two NaNs; negative infinity, normal, denormal and zero; the positive ones, reversed."""
    size, format = floats.magnitude_bits(value), floats.format_of(value)
    kind = mask.like(6).where(size.differs(0), 7).where(size.at_least(1 << format.digits), 8)
    kind = kind.where(size.equals(format.infinity), 9)
    kind = kind.where(floats.has_sign(value), 11 - kind).where(size.above(format.infinity), 0)
    kind = kind.where(size.at_least(format.infinity | 1 << format.digits - 1), 1)
    return (mask >> kind & 1).differs(0)


def _with_sign(call: Call, function: Lanewise, is_signed: bool) -> Scalars:
    call.is_signed = is_signed
    return apply_to_lanes(call, function)


def _reduce(call: Call, function: Binary, is_signed: bool = False) -> Scalars:
    return [reduce(function, [lane.signed(is_signed) for argument in call.arguments for lane in argument])]


def _to_integers(call: Call, is_signed: bool = True, rounded: Callable[[Term], Term] = lambda x: x) -> Scalars:
    like = call.shapes.zero(call.type)[0].signed(is_signed)
    return [convert(rounded(lane), like, is_saturating=True) for lane in call.arguments[0]]


def _masked_pointer(call: Call) -> Scalars:
    pointer, mask = call.scalars()
    address = call.shapes.address(pointer)
    return [pointer_from(address & resize(mask.signed(), address.width))]


def _object_size(call: Call) -> Scalars:
    """Always "not known"."""
    return [call.shapes.zero(call.type)[0].like(-1).where(call.arguments[1][0], 0)]


def _complex_product(a: Term, b: Term, c: Term, d: Term) -> Scalars:
    return [a * c - b * d, a * d + b * c]


def _complex_quotient(a: Term, b: Term, c: Term, d: Term) -> Scalars:
    """The divisor is scaled first, so that its square does not overflow."""
    shift = -floats.frexp(abs(c).maximum(abs(d)))[1]
    c, d = floats.ldexp(c, shift), floats.ldexp(d, shift)
    return [floats.ldexp(part / (c * c + d * d), shift) for part in _complex_product(a, b, c, -d)]


def _complex(call: Call, function: Callable[..., Scalars]) -> Scalars:
    """Some targets give the result through a first pointer."""
    parts = function(*call.scalars()[-4:])
    if call.type != llvm.VOID:
        return parts
    for index, part in enumerate(parts):
        q.store(q.offset(call.arguments[0][0], index * part.width // 8), part, part.width // 8)
    return []


_BY_SIGN: dict[str, Lanewise] = {
    "min": lambda left, right: left.minimum(right),
    "max": lambda left, right: left.maximum(right),
    "cmp": _three_way,
    "add.sat": integers.add_saturating,
    "sub.sat": integers.subtract_saturating,
    "shl.sat": _shift_saturating,
    "add.with.overflow": integers.add_overflows,
    "sub.with.overflow": integers.subtract_overflows,
    "mul.with.overflow": integers.multiply_overflows,
}
_REDUCTIONS: dict[str, Binary] = {
    **dict.fromkeys(("add", "fadd"), operator.add),
    **dict.fromkeys(("mul", "fmul"), operator.mul),
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    **dict.fromkeys(("smin", "umin", "fmin"), lambda left, right: left.minimum(right)),
    **dict.fromkeys(("smax", "umax", "fmax"), lambda left, right: left.maximum(right)),
    "fminimum": partial(_extreme, is_largest=False),
    "fmaximum": partial(_extreme, is_largest=True),
}
_UNCHANGED = "expect expect.with.probability annotation ptr.annotation launder.invariant.group strip.invariant.group"
_UNCHANGED += " threadlocal.address arithmetic.fence canonicalize ssa.copy"

LANEWISE: dict[str, Lanewise] = {
    "llvm.minimum": _REDUCTIONS["fminimum"],
    "llvm.maximum": _REDUCTIONS["fmaximum"],
    "llvm.is.fpclass": _is_of_class,
}
WHOLE: dict[str, Callable[[Call], Scalars]] = {
    **{
        f"llvm.{sign}{name}": partial(_with_sign, function=function, is_signed=sign == "s")
        for name, function in _BY_SIGN.items()
        for sign in "su"
    },
    **{
        f"llvm.vector.reduce.{name}": partial(_reduce, function=function, is_signed=name[0] == "s")
        for name, function in _REDUCTIONS.items()
    },
    **{f"llvm.{name}": lambda call: call.arguments[0] for name in _UNCHANGED.split()},
    "llvm.fptosi.sat": _to_integers,
    "llvm.fptoui.sat": partial(_to_integers, is_signed=False),
    **dict.fromkeys(("lround", "llround"), partial(_to_integers, rounded=floats.round_away)),
    **dict.fromkeys(("lrint", "llrint"), partial(_to_integers, rounded=floats.round_even)),
    "llvm.vector.reverse": lambda call: call.arguments[0][::-1],
    **dict.fromkeys(("__mulsc3", "__muldc3"), partial(_complex, function=_complex_product)),
    **dict.fromkeys(("__divsc3", "__divdc3"), partial(_complex, function=_complex_quotient)),
    "llvm.ptrmask": _masked_pointer,
    "llvm.objectsize": _object_size,
}
