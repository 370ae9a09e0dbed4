"""Functions across the lanes of vectors: geometry, tests of all lanes, selections and shuffles."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from functools import partial, reduce

from spirula.llvm.lower.builtins import floats
from spirula.llvm.lower.builtins.calls import Call, Lanewise, through_floats
from spirula.llvm.lower.integers import resize
from spirula.llvm.lower.shapes import Scalars
from spirula.qptr.terms import Term


def pick(lanes: Scalars, index: Term) -> Term:
    index = resize(index, 32)
    if index.node.bits >= 0:
        return lanes[index.node.bits % len(lanes)]
    value = lanes[0]
    for number, lane in enumerate(lanes[1:], 1):
        value = value.where(index.equals(number), lane)
    return value


def _shuffle(call: Call) -> Scalars:
    *vectors, mask = call.arguments
    lanes = [lane for vector in vectors for lane in vector]
    return [pick(lanes, resize(index, 32) & len(lanes) - 1) for index in mask]


def _select(call: Call) -> Scalars:
    """A scalar is tested against zero, and a lane by its top bit."""
    tests = [mask.differs(0) if len(call.arguments[2]) == 1 else floats.has_sign(mask) for mask in call.arguments[2]]
    return [no.where(test, yes) for no, yes, test in zip(*call.arguments[:2], tests, strict=True)]


def _select_bits(no: Term, yes: Term, mask: Term) -> Term:
    return (no.bits() ^ (no.bits() ^ yes.bits()) & mask.bits()).viewed_as(no.type)


def _across(call: Call, combine: Callable[[Term, Term], Term]) -> Scalars:
    return call.result(floats.has_sign(reduce(combine, call.arguments[0])))


def _dot(left: Scalars, right: Scalars) -> Term:
    left[0].emitter.may_contract = True
    total: Term = reduce(operator.add, [one * other for one, other in zip(left, right, strict=True)])
    left[0].emitter.may_contract = False
    return total


def _cross(left: Scalars, right: Scalars) -> Scalars:
    lanes = [left[one] * right[other] - left[other] * right[one] for one, other in ((1, 2), (2, 0), (0, 1))]
    return [*lanes, lanes[0].like(0)][: len(left)]


def _rescaled(vector: Scalars) -> tuple[Scalars, Term]:
    """The vector at a size whose squares neither overflow nor vanish, and the factor that restores it."""
    one, bias = vector[0].like(1), floats.format_of(vector[0]).bias
    if one.emitter.may_approximate:
        return vector, one
    largest = reduce(lambda size, other: size.maximum(other), [abs(lane) for lane in vector])
    is_large, is_small, far = (
        largest.above(2.0 ** (bias // 3)),
        largest.below(2.0 ** -(bias // 3)),
        2.0 ** (bias * 3 // 4),
    )
    factor = one.where(is_large, 1 / far).where(is_small, far)
    return [lane * factor for lane in vector], one.where(is_large, far).where(is_small, 1 / far)


def _length(vector: Scalars) -> Scalars:
    vector, factor = _rescaled(vector)
    return [floats.square_root(_dot(vector, vector)) * factor]


def _hypot(x: Term, y: Term) -> Term:
    return _length([x, y])[0].where(floats.is_infinite(x) | floats.is_infinite(y), math.inf)


def _normalize(vector: Scalars) -> Scalars:
    """Zero stays. Beside an infinite lane, the finite ones count for nothing."""
    if not vector[0].emitter.may_approximate:
        is_endless = reduce(operator.or_, map(floats.is_infinite, vector))
        limits = [(lane * 0).where(floats.is_infinite(lane), floats.copy_sign(lane.like(1), lane)) for lane in vector]
        vector = _rescaled([lane.where(is_endless, limit) for lane, limit in zip(vector, limits, strict=True)])[0]
    square = _dot(vector, vector)
    factor = 1 / floats.square_root(square.where(square.equals(0), 1))
    return [lane * factor for lane in vector]


def _geometric(call: Call, function: Callable[..., Scalars]) -> Scalars:
    """Halves are computed as floats."""
    width = call.arguments[0][0].width
    call.emitter.may_approximate = call.is_approximate or call.name.startswith("fast_")
    result = function(*[[lane.resized(max(width, 32)) for lane in vector] for vector in call.arguments])
    call.emitter.may_approximate = False
    return [lane.resized(width) for lane in result]


_GEOMETRIC: dict[str, Callable[..., Scalars]] = {
    "dot": lambda left, right: [_dot(left, right)],
    "cross": _cross,
    "length": _length,
    "distance": lambda left, right: _length(list(map(operator.sub, left, right))),
    "normalize": _normalize,
}
_GEOMETRIC |= {f"fast_{name}": _GEOMETRIC[name] for name in ("length", "distance", "normalize")}
LANEWISE: dict[str, Lanewise] = {"bitselect": _select_bits, **through_floats({"hypot": _hypot})}
WHOLE: dict[str, Callable[[Call], Scalars]] = {
    **{name: partial(_geometric, function=function) for name, function in _GEOMETRIC.items()},
    **dict.fromkeys(("shuffle", "shuffle2"), _shuffle),
    "select": _select,
    "any": partial(_across, combine=operator.or_),
    "all": partial(_across, combine=operator.and_),
}
