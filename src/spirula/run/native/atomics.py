"""Atomic operations, lane by lane. Memory that is one thread's own, as a workgroup's is, needs no locks."""

from __future__ import annotations

from spirula.ir import generated_opcodes as op
from spirula.ir.atomics import ATOMIC_UPDATES, COMPARE_EXCHANGES
from spirula.run.native.access import Access, offset_address
from spirula.run.native.arithmetic import OPERATIONS
from spirula.run.native.code import WIDTHS, Code, Lanes, Slot
from spirula.run.native.shapes import VARYING
from spirula.run.native.subgroups import reduced, scanned

_INSTRUCTIONS = {
    op.IAdd: "add",
    op.ISub: "sub",
    op.GlslSMin: "min",
    op.GlslUMin: "umin",
    op.GlslSMax: "max",
    op.GlslUMax: "umax",
    op.BitwiseAnd: "and",
    op.BitwiseOr: "or",
    op.BitwiseXor: "xor",
    op.FAdd: "fadd",
    op.GlslNMin: "fmin",
    op.GlslNMax: "fmax",
}
_SELDOM_CHANGING = (op.GlslSMin, op.GlslUMin, op.GlslSMax, op.GlslUMax, op.BitwiseAnd, op.BitwiseOr)


def _one(opcode: int, address: Lanes, operands: list[Lanes], type: str, is_own: bool) -> Lanes:
    """The operation of one lane. It gives the old value."""
    code, update = address.code, ATOMIC_UPDATES.get(opcode)
    if is_own:
        old = code.apply(type, "load {result}, {0}, align 1", address)
        if opcode in COMPARE_EXCHANGES:
            operands = [old.equals(operands[1]).select(operands[0], old)]
        if operands:
            new = OPERATIONS[update](old, operands[0]) if update else operands[0]
            code.line(f"store {code.typed(new, False)}, {code.typed(address, False)}, align 1")
        return old
    if opcode != op.AtomicLoad and opcode not in COMPARE_EXCHANGES and update not in _SELDOM_CHANGING:
        return _locked(opcode, address, operands, type)
    seen = code.apply(type, f"load atomic {type}, {{0}} acquire, align {WIDTHS[type] // 8}", address)
    if opcode == op.AtomicLoad:
        return seen
    # An operation that would change nothing needs no lock.
    changes = OPERATIONS[update](seen, operands[0]).compare("ne", seen) if update else seen.equals(operands[1])
    result = Slot(code, type, code.uniform)
    for is_changed in code.either(changes, is_likely=False):
        result.store(_locked(opcode, address, operands, type) if is_changed else seen)
    return result.load()


def _locked(opcode: int, address: Lanes, operands: list[Lanes], type: str) -> Lanes:
    code, update = address.code, ATOMIC_UPDATES.get(opcode)
    if opcode in COMPARE_EXCHANGES:
        place, replacement, expected = (code.typed(one, False) for one in (address, *operands))
        pair = code.let(f"cmpxchg {place}, {expected}, {replacement} acq_rel acquire")
        return code.define(type, code.uniform, f"extractvalue {{{type}, i1}} {pair}, 0")
    return code.apply(
        type, f"atomicrmw {_INSTRUCTIONS[update] if update else 'xchg'} {{0}}, {{1}} acq_rel", address, operands[0]
    )


def _in_memory(code: Code, value: Lanes) -> Lanes:
    address = code.stack(code.type_text(value.type))
    code.line(f"store {code.typed(value)}, ptr {address}")
    return Lanes(code, address, "ptr", code.uniform)


def _combined(opcode: int, value: Lanes, mask: Lanes) -> Lanes:
    """One operand that has the effect of all the lanes' operands."""
    code, update = value.code, op.IAdd if opcode == op.ISub else opcode
    if update in (op.IAdd, op.BitwiseXor):
        return reduced(update, mask.select(value, 0), code.width)
    active = code.lane(value, code.ballot(mask).call("cttz", flag=True) & code.width - 1)
    return reduced(update, mask.select(value, active), code.width)


def atomic(opcode: int, access: Access, operands: list[Lanes], is_own: bool, is_used: bool) -> Lanes:
    """`operands` are the value, and then the one to compare with."""
    code, type, size = access.code, access.type, access.bytes
    # A locked access that straddles two cache lines can be fatal, so the offset is aligned.
    offset = access.offset & -size
    fits, addresses = access.fits(offset, size), access.address(offset)
    if addresses.is_uniform and opcode == op.AtomicLoad:
        return _one(opcode, fits.select(addresses, access.sink()), [], type, is_own).frozen()
    update = ATOMIC_UPDATES.get(opcode)
    if addresses.is_uniform and update and not operands[0].is_float and (update in (op.IAdd, op.ISub) or not is_used):
        total = _combined(update, operands[0], access.mask)
        first = _one(opcode, fits.select(addresses, access.sink()), [total], type, is_own)
        if not is_used:
            return first
        steps = access.mask.select(operands[0], 0)
        return OPERATIONS[update](first.frozen(), scanned(op.IAdd, steps, steps.like(0)) - steps)
    mask, results = access.mask & fits, _in_memory(code, code.constant(type, 0))
    inputs = [(one, None if one.is_uniform else _in_memory(code, one)) for one in (addresses, *operands)]
    for has_lanes in code.either(code.any(mask)):
        if has_lanes:
            with code.for_each_lane(mask) as lane:
                address, *own = [
                    code.apply(one.type, "load {result}, {0}", offset_address(array, lane * (one.width // 8)))
                    if array
                    else one
                    for one, array in inputs
                ]
                old = code.typed(_one(opcode, address, own, type, is_own), False)
                code.line(f"store {old}, {code.typed(offset_address(results, lane * size), False)}")
    return code.define(type, VARYING, f"load {code.type_text(type)}, ptr {results.text}")
