"""Subgroup operations. A subgroup is one gang."""

from __future__ import annotations

from functools import partial, reduce

from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import GroupOperation
from spirula.ir.nodes import Node
from spirula.run.native.arithmetic import OPERATIONS, highest_bit
from spirula.run.native.code import Lanes
from spirula.run.native.composites import regrouped
from spirula.run.native.values import Held, lanewise, leaf, leaves, refusal
from spirula.run.operations import REDUCTIONS, UNSCOPED, identity_of


def ballot_words(bits: Lanes) -> Held:
    return (*regrouped([bits], "i32"), bits.code.integer(0), bits.code.integer(0))


def reduced(opcode: int, value: Lanes, cluster: int) -> Lanes:
    """Every lane gets the total of its cluster."""
    code, distance = value.code, 1
    while distance < cluster:
        value = OPERATIONS[opcode](value, code.shuffle(value, [lane ^ distance for lane in range(code.width)]))
        distance *= 2
    return code.lane(value, code.integer(0)) if cluster >= code.width else value


def _moved_up(value: Lanes, distance: int, filler: Lanes) -> Lanes:
    width = value.code.width
    return value.code.shuffle(value, [at - distance if at >= distance else width for at in range(width)], filler)


def scanned(opcode: int, value: Lanes, identity: Lanes) -> Lanes:
    """Every lane gets the total of itself and those below it."""
    for step in range(value.code.width.bit_length() - 1):
        value = OPERATIONS[opcode](_moved_up(value, 1 << step, identity), value)
    return value


def _reduce_or_scan(node: Node, mask: Lanes, cluster: int, value: Lanes) -> Lanes:
    code, opcode, kind = mask.code, REDUCTIONS[node.op], node.literals[0]
    identity = code.constant(value.type, identity_of(opcode, node.type))
    value = mask.select(value, identity)
    if kind in (GroupOperation.Reduce, GroupOperation.ClusteredReduce):
        return reduced(opcode, value, min(cluster, code.width))
    value = scanned(opcode, value, identity)
    return _moved_up(value, 1, identity) if kind == GroupOperation.ExclusiveScan else value


def _from_lanes(source: Lanes, value: Lanes) -> Lanes:
    code = value.code
    if source.is_uniform or value.is_uniform:
        return code.lane(value, source)
    values, sources = code.typed(value), code.typed(source)
    numbers = [code.let(f"extractelement {sources}, i32 {lane}") for lane in range(code.width)]
    return code.from_lanes([code.let(f"extractelement {values}, i32 {number}") for number in numbers], value.type)


def _source_lane(opcode: int, lane: Lanes, numbers: list[Lanes]) -> Lanes:
    number = numbers[0]
    match opcode:
        case op.GroupNonUniformShuffleXor:
            return lane ^ number
        case op.GroupNonUniformShuffleUp:
            return lane - number
        case op.GroupNonUniformShuffleDown:
            return lane + number
        case op.GroupNonUniformQuadBroadcast:
            return (lane & ~3) + number
        case op.GroupNonUniformQuadSwap:
            return lane ^ number + 1
        case op.GroupNonUniformRotateKHR:
            return (lane + number & numbers[1] - 1) + (lane & -numbers[1]) if numbers[1:] else lane + number
    return number


def _query_ballot(node: Node, ballot: Held, lane: Lanes) -> Lanes:
    code = lane.code
    bits, lane = regrouped(leaves(ballot)[:2], "i64")[0] & (1 << code.width) - 1, (lane & 63).resized("i64")
    if node.op == op.GroupNonUniformBallotBitCount:
        if node.literals[0] != GroupOperation.Reduce:
            bits &= (bits.like(2 if node.literals[0] == GroupOperation.InclusiveScan else 1) << lane) - 1
        result = bits.call("ctpop")
    elif node.op == op.GroupNonUniformBallotFindLSB:
        result = bits.call("cttz", flag=True)
    else:
        result = highest_bit(bits) if node.op == op.GroupNonUniformBallotFindMSB else bits >> lane
    return result.resized(f"i{node.type.width}")


def subgroup_operation(node: Node, operands: list[Held], mask: Lanes) -> Held:
    code, opcode = mask.code, UNSCOPED.get(node.op, node.op)
    lane, first = code.lane_numbers(), code.ballot(mask).call("cttz", flag=True).resized("i32")
    if opcode == op.GroupNonUniformElect:
        return lane.equals(first)
    value, *rest = operands if node.op in UNSCOPED else operands[1:]
    if opcode in REDUCTIONS:
        if node.literals[0] > GroupOperation.ClusteredReduce:
            raise refusal(node, "a partitioned subgroup operation")
        cluster = leaf(rest[0]).bits if rest else None
        return lanewise(partial(_reduce_or_scan, node, mask, cluster or code.width), value)
    numbers = [leaf(number).resized("i32") for number in rest]
    match opcode:
        case op.GroupNonUniformAll:
            return code.all(leaf(value) | ~mask)
        case op.GroupNonUniformAny:
            return code.any(leaf(value) & mask)
        case op.GroupNonUniformAllEqual:
            return code.all(reduce(Lanes.__and__, [one.equals(code.lane(one, first)) for one in leaves(value)]) | ~mask)
        case op.GroupNonUniformBallot:
            return ballot_words(code.ballot(leaf(value) & mask))
    if op.GroupNonUniformInverseBallot <= opcode <= op.GroupNonUniformBallotFindMSB:
        return _query_ballot(node, value, numbers[0] if numbers else lane)
    source = first if opcode == op.GroupNonUniformBroadcastFirst else _source_lane(opcode, lane, numbers)
    return lanewise(partial(_from_lanes, source & code.width - 1), value)
