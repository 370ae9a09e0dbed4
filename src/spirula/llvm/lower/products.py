"""64-bit products of small numbers become 32-bit ones.

That is faster, and avoids a fault in lavapipe: for x86, LLVM 22 turns 16 bits of such a product, from bit 17 or
higher, into the upper half of a 16-bit product shifted right, which loses the sign. It does so if it sees that each
factor fits 16 bits, by rules like these.
"""

from __future__ import annotations

from spirula.ir import generated_opcodes as op
from spirula.ir.editor import edit
from spirula.ir.evaluate_scalars import signed_of
from spirula.ir.module import Module
from spirula.ir.nodes import Construct, Function, Node
from spirula.qptr.places import passed_values

Range = tuple[int, int]

# LLVM looks six operations back, after simplifications of its own.
_MAX_DEPTH = 10
_CHOOSING = (op.Parameter, op.GlslUMin, op.GlslUMax, op.BitwiseAnd, op.BitwiseOr, op.BitwiseXor)
_IS_BELOW = {op.SLessThan: True, op.SLessThanEqual: True, op.SGreaterThan: False, op.SGreaterThanEqual: False}
_COUNTING = (op.BitCount, op.GlslFindUMsb, op.GlslFindILsb)


def narrow_products(module: Module, function: Function) -> None:
    nodes, word = function.nodes(), module.integer()
    if not any(node.op == op.IMul and node.type.width == 64 for node in nodes):
        return
    ranges = _Ranges(nodes)
    for node, editor in edit(module, function):
        if node.op == op.IMul and node.type.width == 64:
            if all(_bits(ranges.of(one)) <= 32 for one in (node, *node.args)):
                factors = [
                    module.constant(word, arg.bits) if arg.bits >= 0 else editor.before(op.UConvert, word, arg)
                    for arg in node.args
                ]
                node.op, node.args = op.SConvert, [editor.before(op.IMul, word, *factors)]


def _bits(*ranges: Range) -> int:
    """How many hold all these numbers, the sign's included."""
    return max([max(end, ~end).bit_length() for range in ranges for end in range]) + 1


def _of_bits(bits: int) -> Range:
    return -(1 << bits - 1), (1 << bits - 1) - 1


def _spanning(ends: list[int]) -> Range:
    return min(ends), max(ends)


class _Ranges:
    """The least and the greatest value of integers, read as signed."""

    def __init__(self, nodes: list[Node]) -> None:
        self.known: dict[tuple[Node, int], Range] = {}
        self.incoming: dict[Node, list[Node]] = {}
        for node in nodes:
            if node.op == op.Exit or isinstance(node, Construct):
                start, parameters = passed_values(node)
                for value, parameter in zip(node.args[start:], parameters, strict=True):
                    self.incoming.setdefault(parameter, []).append(value)

    def of(self, node: Node, depth: int = 0) -> Range:
        width = node.type.width
        if node.bits >= 0:
            return (signed_of(node.bits, width),) * 2
        if (node, depth) not in self.known:
            args, found = self.incoming.get(node, node.args), None
            if depth < _MAX_DEPTH and node.op == op.Select:
                found = self._chosen(node, {}, depth)
            elif depth < _MAX_DEPTH and args and all(arg.type.op == op.TypeInt for arg in args):
                found = _deduce(node, [self.of(arg, depth + 1) for arg in args])
            self.known[node, depth] = found if found and _bits(found) <= width else _of_bits(width)
        return self.known[node, depth]

    def _chosen(self, node: Node, assumed: dict[Node, Range], depth: int) -> Range:
        """Each arm of a choice knows how a comparison came out, which is how `?:` clamps."""
        if node.op != op.Select or node in assumed or depth >= _MAX_DEPTH:
            return assumed.get(node) or self.of(node, depth)
        test = node.args[0]
        ends: list[int] = []
        for arm, holds in zip(node.args[1:], (True, False), strict=True):
            narrowed = dict(assumed)
            if test.op in _IS_BELOW:
                lesser, greater = test.args if _IS_BELOW[test.op] == holds else test.args[::-1]
                (low, top), (bottom, high) = (assumed.get(one) or self.of(one, depth + 1) for one in (lesser, greater))
                narrowed |= {lesser: (low, min(top, high)), greater: (max(bottom, low), high)}
            ends += self._chosen(arm, narrowed, depth + 1)
        return _spanning(ends)


def _deduce(node: Node, ranges: list[Range]) -> Range | None:
    """The range if nothing overflows."""
    opcode, (low, high), (other_low, other_high) = node.op, ranges[0], ranges[-1]
    if opcode in (op.BitwiseAnd, op.GlslUMin) and max(low, other_low) >= 0:
        return 0, min([top for bottom, top in ranges if bottom >= 0])
    if opcode in _CHOOSING:
        bottom, top = _of_bits(_bits(*ranges))
        return (bottom if min(ranges)[0] < 0 else 0), top
    if opcode in (op.GlslSMin, op.GlslSMax):
        choose = min if opcode == op.GlslSMin else max
        return choose(low, other_low), choose(high, other_high)
    if opcode in _COUNTING:
        return -1, 64
    if opcode == op.SConvert or (opcode == op.UConvert and (low >= 0 or node.type.width < node.args[0].type.width)):
        return low, high
    if opcode == op.UConvert:
        return 0, node.args[0].type.mask
    if opcode in (op.SNegate, op.Not, op.GlslSAbs, op.SDiv):
        return min(low, ~high), max(high, -low)
    if opcode == op.IAdd:
        return low + other_low, high + other_high
    if opcode == op.ISub:
        return low - other_high, high - other_low
    if opcode == op.IMul:
        return _spanning([one * other for one in ranges[0] for other in ranges[1]])
    if opcode == op.UMod and other_low >= 0:
        return 0, other_high
    if opcode == op.ShiftLeftLogical and 0 <= other_low <= other_high < 64:
        return _spanning([one << other for one in ranges[0] for other in ranges[1]])
    shift = min(max(other_low, 0), 64)
    if opcode == op.ShiftRightArithmetic:
        return min(low >> shift, 0), max(high >> shift, 0)
    top = high if low >= 0 else node.type.mask
    if opcode == op.ShiftRightLogical:
        return 0, top >> shift
    return (0, top // max(other_low, 1)) if opcode == op.UDiv else None
