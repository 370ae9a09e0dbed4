"""memcpy, memmove and memset as loads and stores."""

from __future__ import annotations

from math import gcd

from spirula.ir import generated_opcodes as op
from spirula.ir.nodes import Function, Node
from spirula.qptr import operations as q
from spirula.qptr.layouts import modulus_of
from spirula.qptr.places import Pointers
from spirula.qptr.terms import Emitter, Term

# Longer runs become loops.
MAX_UNROLLED_PIECES = 32


def expand_copies(function: Function, pointers: Pointers) -> None:
    emitter = Emitter(pointers.module)
    for region in function.regions():
        nodes, region.nodes = region.nodes, []
        emitter.move_to(region)
        for node in nodes:
            if node.op == op.QPtrCopy or node.op == op.QPtrFill:
                emitter.location = node.location
                _Transfer(emitter, node, pointers).expand()
            else:
                region.nodes.append(node)


class _Transfer:
    def __init__(self, emitter: Emitter, node: Node, pointers: Pointers) -> None:
        self.emitter = emitter
        self.target, self.source, self.length = [Term(emitter, arg) for arg in node.args]
        self.is_fill = node.op == op.QPtrFill
        places = [pointers.place_of(arg) for arg in node.args if q.is_pointer(arg)]
        proven = gcd(*[gcd(modulus_of(place.steps), place.offset) for place in places], 4)
        self.alignment = max(proven, min(node.literals[0], 4))
        self.factor = node.literals[1]
        self.may_overlap = not self.is_fill and node.literals[2] != 0

    def expand(self) -> None:
        length = self.length.node.bits
        if length < 0:
            size = gcd(self.alignment, self.factor)
            self.loop(self.length >> size.bit_length() - 1, size)
            return
        size = self.alignment
        if length // size > MAX_UNROLLED_PIECES:
            size = gcd(size, length)
            self.loop(self.emitter.uint(length // size), size)
            return
        pieces = [(start, size) for start in range(0, length - size + 1, size)]
        pieces += [(start, 1) for start in range(length - length % size, length)]
        # Reading everything first makes overlap harmless.
        values = [
            self.read(self.source if self.is_fill else q.offset(self.source, start), size) for start, size in pieces
        ]
        for (start, size), value in zip(pieces, values, strict=True):
            q.store(q.offset(self.target, start), value, size)

    def read(self, source: Term, size: int) -> Term:
        if self.is_fill:
            return ((source & 255) * 0x01010101).resized(8 * size)
        return q.load(source, self.emitter.module.integer(8 * size), size)

    def loop(self, count: Term, size: int) -> None:
        is_backward = q.compare(self.target, self.source).above(0) if self.may_overlap else None

        def step(values: list[Term]) -> list[Term]:
            index = values[0] if is_backward is None else values[0].where(is_backward, count - values[0] - 1)
            value = self.read(self.source if self.is_fill else q.dynamic_offset(self.source, index, size), size)
            q.store(q.dynamic_offset(self.target, index, size), value, size)
            return [values[0] + 1]

        self.emitter.repeat([self.emitter.uint(0)], lambda values: values[0].below(count), step)
