"""Subgroup operations, on the invocations that reach one together."""

from __future__ import annotations

from spirula.ir import generated_opcodes as op
from spirula.ir.evaluate import UNDEFINED, Value, evaluate_partly, filled, is_defined, scalars_of
from spirula.ir.generated_enums import GroupOperation
from spirula.ir.nodes import Type
from spirula.run.faults import Unsupported
from spirula.run.interpreter.steps import Step
from spirula.run.operations import REDUCTIONS, UNSCOPED, identity_of


def ballot_of(mask: int) -> Value:
    return tuple(mask >> shift & 0xFFFFFFFF for shift in range(0, 128, 32))


def subgroup_results(step: Step, operands: dict[int, list[Value]], size: int) -> dict[int, Value]:
    """The result for each active lane, given its operands."""
    opcode = UNSCOPED.get(step.opcode, step.opcode)
    if opcode == op.ControlBarrier:
        return {}
    if opcode == op.GroupNonUniformElect:
        return {lane: int(lane == min(operands)) for lane in operands}
    first = int(step.opcode not in UNSCOPED)
    values = {lane: operands[lane][first] for lane in sorted(operands)}
    extras = {lane: scalars_of(tuple(operands[lane][first + 1 :])) for lane in values}
    if opcode in REDUCTIONS:
        cluster = extras[min(extras)] or [size]
        return _reduce(REDUCTIONS[opcode], step.type, step.node.literals[0], values, cluster[0])
    if opcode <= op.GroupNonUniformAllEqual or opcode == op.GroupNonUniformBallot:
        return dict.fromkeys(values, _vote(opcode, step.type, step.types[first], values))
    undefined = filled(step.type, UNDEFINED)
    results = {}
    for lane, value in values.items():
        if UNDEFINED in extras[lane]:
            results[lane] = undefined
        elif op.GroupNonUniformInverseBallot <= opcode <= op.GroupNonUniformBallotFindMSB:
            results[lane] = _query_ballot(step, value, (extras[lane] or [lane])[0], size)
        elif opcode == op.GroupNonUniformBroadcastFirst:
            results[lane] = values[min(values)]
        else:
            results[lane] = values.get(_source_lane(opcode, lane, extras[lane], size), undefined)
    return results


def _reduce(opcode: int, type: Type, kind: int, values: dict[int, Value], cluster: int) -> dict[int, Value]:
    if kind > GroupOperation.ClusteredReduce or cluster < 1:
        raise Unsupported("the interpreter cannot run partitioned subgroup operations")
    results, totals = {}, dict[int, Value]()
    for lane, value in values.items():
        earlier = totals.get(lane // cluster)
        if earlier is not None:
            value = evaluate_partly(opcode, type, [type, type], [earlier, value], ())
        totals[lane // cluster] = results[lane] = value
        if kind == GroupOperation.ExclusiveScan:
            results[lane] = filled(type, identity_of(opcode, type)) if earlier is None else earlier
    if kind in (GroupOperation.InclusiveScan, GroupOperation.ExclusiveScan):
        return results
    return {lane: totals[lane // cluster] for lane in values}


def _vote(opcode: int, type: Type, operand_type: Type, values: dict[int, Value]) -> Value:
    votes = tuple(values.values())
    if not is_defined(votes):
        return filled(type, UNDEFINED)
    if opcode == op.GroupNonUniformBallot:
        return ballot_of(sum(1 << lane for lane, vote in values.items() if vote))
    if opcode != op.GroupNonUniformAllEqual:
        return int(all(votes) if opcode == op.GroupNonUniformAll else any(votes))
    equal, types = op.FOrdEqual if operand_type.scalar.op == op.TypeFloat else op.IEqual, [operand_type.scalar] * 2
    pairs = [pair for vote in votes for pair in zip(scalars_of(vote), scalars_of(votes[0]), strict=True)]
    return int(all(evaluate_partly(equal, type, types, list(pair), ()) for pair in pairs))


def _query_ballot(step: Step, ballot: Value, lane: int, size: int) -> int:
    words = scalars_of(ballot)[: (size + 31) // 32]
    if UNDEFINED in words:
        return UNDEFINED
    mask = sum(word << 32 * index for index, word in enumerate(words)) & (1 << size) - 1
    if step.opcode == op.GroupNonUniformBallotBitCount:
        counted = {GroupOperation.InclusiveScan: lane + 1, GroupOperation.ExclusiveScan: lane}
        return (mask & (1 << counted.get(step.node.literals[0], size)) - 1).bit_count()
    if step.opcode == op.GroupNonUniformBallotFindLSB:
        return (mask & -mask).bit_length() - 1
    if step.opcode == op.GroupNonUniformBallotFindMSB:
        return mask.bit_length() - 1
    return mask >> lane & 1 if lane < size else UNDEFINED


def _source_lane(opcode: int, lane: int, extras: list[int], size: int) -> int:
    number = extras[0]
    if opcode == op.GroupNonUniformRotateKHR:
        within = (extras[1] if len(extras) > 1 else size) - 1
        return (lane + number & within) + (lane & ~within)
    sources = {
        op.GroupNonUniformShuffleXor: lane ^ number,
        op.GroupNonUniformShuffleUp: lane - number,
        op.GroupNonUniformShuffleDown: lane + number,
        op.GroupNonUniformQuadBroadcast: (lane & ~3) + number if number < 4 else -1,
        op.GroupNonUniformQuadSwap: lane ^ (number + 1),
    }
    return sources.get(opcode, number)
