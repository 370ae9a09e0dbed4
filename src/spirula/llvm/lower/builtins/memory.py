"""Vector loads and stores, copies of every kind, and asking which memory a pointer is in."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from math import gcd

from spirula import llvm
from spirula.ir import generated_opcodes as op
from spirula.ir.nodes import Node
from spirula.llvm.lower.builtins import work_items
from spirula.llvm.lower.builtins.calls import Call
from spirula.llvm.lower.builtins.conversions import float_from_half_bits, narrowed_bits, rounding_in
from spirula.llvm.lower.integers import resize
from spirula.llvm.lower.shapes import Scalars, step
from spirula.llvm.lower.variables import GLOBAL, LOCAL
from spirula.qptr import operations as q
from spirula.qptr.terms import Term


def _lane_pointers(call: Call, size: int) -> list[Term]:
    """`vloada_half3` steps over four halves; every other function steps over what it moves."""
    count = re.search(r"\d+", call.name)
    lanes = int(count[0]) if count else 1
    index, pointer = call.scalars()[-2:]
    start = step(pointer, index, size * (4 if lanes == 3 and "a_half" in call.name else lanes))
    return [q.offset(start, lane * size) for lane in range(lanes)]


def _load(call: Call) -> Scalars:
    type = call.shapes.zero(call.type)[0].type
    return [q.load(pointer, type, type.width // 8) for pointer in _lane_pointers(call, type.width // 8)]


def _load_halves(call: Call) -> Scalars:
    bits = call.context.module.integer(16)
    return [float_from_half_bits(q.load(pointer, bits, 2)) for pointer in _lane_pointers(call, 2)]


def _store_lanes(call: Call, lanes: Scalars) -> Scalars:
    size = lanes[0].width // 8
    for pointer, lane in zip(_lane_pointers(call, size), lanes, strict=True):
        q.store(pointer, lane, size)
    return []


def _store_halves(call: Call) -> Scalars:
    return _store_lanes(call, [narrowed_bits(lane, 16, rounding_in(call.name)) for lane in call.arguments[0]])


def _masked_lanes(call: Call, pointers: Scalars, like: Scalars) -> list[Term]:
    """One pointer stands for consecutive lanes. Pointers themselves are moved as addresses."""
    size = like[0].width // 8 or call.shapes.layout.pointer().bits // 8
    return pointers if len(pointers) == len(like) else [q.offset(pointers[0], size * at) for at in range(len(like))]


def _load_masked(call: Call) -> Scalars:
    pointers, *_, mask, others = call.arguments
    type = call.shapes.leaves(call.type)[0]

    def load(pointer: Term, is_on: Term, other: Term) -> Term:
        return call.emitter.when(is_on, lambda: call.shapes.load(pointer, type, 1), lambda: [other])[0]

    return list(map(load, _masked_lanes(call, pointers, others), mask, others))


def _store_masked(call: Call) -> Scalars:
    values, pointers, *_, mask = call.arguments
    type = call.shapes.leaves(call.source.arguments[0].type)[0]

    def store(pointer: Term, value: Term) -> Scalars:
        call.shapes.store(pointer, [value], type, 1)
        return []

    for pointer, is_on, value in zip(_masked_lanes(call, pointers, values), mask, values, strict=True):
        call.emitter.when(is_on, partial(store, pointer, value), list)
    return []


def _factor_of(number: Node, depth: int = 0) -> int:
    """A power of two, up to 16, that divides the number."""
    if number.bits >= 0:
        return gcd(number.bits, 16)
    parts = [_factor_of(arg, depth + 1) for arg in number.args] if depth < 4 else []
    if parts and number.op == op.ShiftLeftLogical and number.args[1].bits >= 0:
        return min(parts[0] << min(number.args[1].bits, 4), 16)
    if parts and number.op in (op.IAdd, op.ISub, op.UConvert, op.SConvert):
        return min(parts)
    if parts and number.op in (op.IMul, op.BitwiseAnd):
        return min(parts[0] * parts[1], 16) if number.op == op.IMul else max(parts)
    return 1


def _alignment(call: Call, pointer_count: int) -> int:
    attributes = [*call.source.details.argument_attributes, (), ()][:pointer_count]
    stated = [llvm.find_attribute(one, "align") for one in attributes]
    return min([one.value if one and isinstance(one.value, int) else 1 for one in stated])


def _copy(call: Call) -> Scalars:
    target, source, length = call.scalars()[:3]
    q.copy(target, source, resize(length, 32), _alignment(call, 2), _factor_of(length.node), "move" in call.name)
    return [] if call.type == llvm.VOID else [target]


def _fill(call: Call) -> Scalars:
    target, byte, length = call.scalars()[:3]
    q.fill(target, resize(byte, 32), resize(length, 32), _alignment(call, 1), _factor_of(length.node))
    return [] if call.type == llvm.VOID else [target]


def _load_relative(call: Call) -> Scalars:
    table, offset = call.scalars()
    return [q.from_address(q.load(step(table, offset, 1), call.emitter.word, 4))]


def _byte_at(pointer: Term, index: Term) -> Term:
    return q.load(step(pointer, index, 1), pointer.emitter.module.integer(8), 1).resized(32)


def _compare(call: Call) -> Scalars:
    left, right, length = call.scalars()
    zero, length = call.emitter.uint(0), resize(length, 32)
    return call.emitter.repeat(
        [zero, zero],
        lambda state: state[0].equals(0) & state[1].below(length),
        lambda state: [_byte_at(left, state[1]) - _byte_at(right, state[1]), state[1] + 1],
    )[:1]


def _string_length(call: Call) -> Scalars:
    (text,), first = call.scalars(), [call.emitter.uint(0)]
    return call.result(
        call.emitter.repeat(first, lambda at: _byte_at(text, at[0]).differs(0), lambda at: [at[0] + 1])[0]
    )


def _group_copy(call: Call) -> Scalars:
    """The invocations share out the elements at once, so waiting is only a barrier."""
    target, source, count, *stride, event = call.scalars()
    context, size, one = call.context, call.element_size, call.emitter.uint(1)
    type = call.source.arguments[0].type
    gap = resize(stride[0], 32) if stride else one
    gaps = (one, gap) if isinstance(type, llvm.PointerType) and type.address_space == LOCAL else (gap, one)
    count, members = resize(count, 32), work_items.member_count(context)

    def move(state: list[Term]) -> list[Term]:
        ends = step(target, state[0] * gaps[0], size), step(source, state[0] * gaps[1], size)
        q.copy(*ends, call.emitter.uint(size), size, size, False)
        return [state[0] + members]

    call.emitter.repeat([work_items.local_index(context)], lambda state: state[0].below(count), move)
    return [event]


def _is_in(call: Call, address_space: int) -> Term:
    context = call.context
    variables = [one for one in context.shared.source.globals if one.address_space == address_space and one.initializer]
    objects = context.buffers if address_space == GLOBAL else context.local_arrays
    found = Term(call.emitter, context.module.false)
    for start in objects + [context.variables.address_of(variable) for variable in variables]:
        found |= ((q.to_address(call.arguments[0][0], 64) - q.to_address(start, 64)) >> 32).equals(0)
    return found


def _cast_if(call: Call, is_right: Term) -> Scalars:
    return [call.shapes.zero(call.type)[0].where(is_right, call.arguments[0][0])]


def _fence_for(call: Call) -> Scalars:
    return [call.emitter.uint(work_items.GLOBAL_FENCE).where(_is_in(call, LOCAL), work_items.LOCAL_FENCE)]


WHOLE: dict[str, Callable[[Call], Scalars]] = {
    "vload": _load,
    "vload_half": _load_halves,
    "vstore": lambda call: _store_lanes(call, call.arguments[0]),
    "vstore_half": _store_halves,
    **dict.fromkeys(("memcpy", "memcpy.inline", "memmove"), _copy),
    **dict.fromkeys(("memset", "memset.inline"), _fill),
    **dict.fromkeys(("masked.load", "masked.gather"), _load_masked),
    **dict.fromkeys(("masked.store", "masked.scatter"), _store_masked),
    "llvm.load.relative": _load_relative,
    "memcmp": _compare,
    "strlen": _string_length,
    **dict.fromkeys(("async_work_group_copy", "async_work_group_strided_copy"), _group_copy),
    "wait_group_events": lambda call: work_items.barrier(call.context),
    "prefetch": lambda call: [],
    "__to_global": lambda call: _cast_if(call, _is_in(call, GLOBAL)),
    "__to_local": lambda call: _cast_if(call, _is_in(call, LOCAL)),
    "__to_private": lambda call: _cast_if(call, ~(_is_in(call, GLOBAL) | _is_in(call, LOCAL))),
    "get_fence": _fence_for,
}
