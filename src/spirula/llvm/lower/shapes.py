"""An LLVM value is a flat list of scalars here, whatever its type. This makes, loads, stores and reinterprets them."""

from __future__ import annotations

from collections.abc import Callable
from math import gcd

from spirula import llvm
from spirula.errors import Error
from spirula.ir import generated_opcodes as op
from spirula.ir.evaluate_scalars import signed_of
from spirula.ir.nodes import Node, Type
from spirula.llvm.lower.integers import NATIVE_WIDTHS, OddInteger, limb_widths, regroup, resize
from spirula.qptr import operations as q
from spirula.qptr.terms import Emitter, Term

Scalars = list[Term]

MAX_SCALARS = 1 << 16
MAX_INTEGER_WIDTH = 1024
_OPAQUE = (llvm.PointerType, llvm.TargetType)


def nodes_of(value: Scalars) -> list[Node]:
    return [node for scalar in value for node in scalar.nodes()]


def parts_of(type: llvm.Type) -> list[llvm.Type]:
    if isinstance(type, llvm.StructType):
        return type.members
    assert isinstance(type, (llvm.ArrayType, llvm.VectorType))
    return [type.element] * type.count


def pointer_from(address: Term) -> Term:
    emitter, node = address.emitter, address.node
    if node.op == op.QPtrToAddress:
        return Term(emitter, node.args[0])
    if node.op == op.Constant and node.bits < 1 << 16:
        return q.offset(Term(emitter, emitter.module.null(emitter.pointer)), node.bits)
    return q.from_address(address)


def step(pointer: Term, index: Term, stride: int) -> Term:
    """LLVM often counts in bytes. A factor of the index moves to the stride, where the analysis sees it."""
    index = resize(index.signed(), 32)
    while index.node.op in (op.IMul, op.ShiftLeftLogical) and index.node.args[1].op == op.Constant:
        bits = index.node.args[1].bits
        factor = bits if index.node.op == op.IMul else 1 << min(bits, 32)
        if not 0 < stride * factor < 1 << 16:
            break
        index, stride = Term(index.emitter, index.node.args[0]), stride * factor
    if index.node.op == op.Constant:
        return q.offset(pointer, stride * signed_of(index.node.bits, 32))
    return q.dynamic_offset(pointer, index, stride) if stride else pointer


class Shapes:
    def __init__(self, emitter: Emitter, layout: llvm.DataLayout) -> None:
        self.emitter, self.module, self.layout = emitter, emitter.module, layout
        self._leaves: dict[str, list[llvm.Type]] = {llvm.VOID.spelling: []}
        self._scalars: dict[str, Type] = {}

    def leaves(self, type: llvm.Type) -> list[llvm.Type]:
        found = self._leaves.get(type.spelling)
        if found is None:
            if isinstance(type, (llvm.StructType, llvm.ArrayType, llvm.VectorType)):
                if self.layout.size_of(type) > MAX_SCALARS:
                    raise Error(f"a value of the type {type} is larger than the limit of {MAX_SCALARS:,} bytes")
                found = [leaf for part in parts_of(type) for leaf in self.leaves(part)]
            else:
                found = [type]
            self._leaves[type.spelling] = found
        return found

    def span(self, type: llvm.Type, indices: list[int]) -> slice:
        """Where a part of an aggregate lies among its scalars."""
        start = 0
        for index in indices:
            parts = parts_of(type)
            start, type = start + sum(len(self.leaves(part)) for part in parts[:index]), parts[index]
        return slice(start, start + len(self.leaves(type)))

    def scalar(self, type: llvm.Type) -> Type:
        """The type of a scalar, or of each of its limbs."""
        if type.spelling not in self._scalars:
            if isinstance(type, _OPAQUE):
                found = self.emitter.pointer
            elif type.spelling in ("half", "float", "double"):
                found = self.module.floating(self.layout.size_in_bits(type))
            elif isinstance(type, (llvm.IntegerType, llvm.ByteType)) and type.width <= MAX_INTEGER_WIDTH:
                found = self.module.boolean if type.width == 1 else self.module.integer(limb_widths(type.width)[0])
            else:
                raise Error(f"the type {type} is not supported")
            self._scalars[type.spelling] = found
        return self._scalars[type.spelling]

    def make(self, type: llvm.Type, node_for: Callable[[Type], Node]) -> Scalars:
        value: Scalars = []
        for leaf in self.leaves(type):
            scalar = self.scalar(leaf)
            if isinstance(leaf, (llvm.IntegerType, llvm.ByteType)) and leaf.width not in NATIVE_WIDTHS:
                limbs = [Term(self.emitter, node_for(scalar)) for _ in limb_widths(leaf.width)]
                value.append(OddInteger(limbs, leaf.width))
            else:
                value.append(Term(self.emitter, node_for(scalar)))
        return value

    def zero(self, type: llvm.Type) -> Scalars:
        return self.make(type, self.module.null)

    def address(self, pointer: Term, address_space: int = 0) -> Term:
        return q.to_address(pointer, 64 if self.layout.pointer(address_space).bits > 32 else 32)

    def reinterpret(self, value: Scalars, type: llvm.Type) -> Scalars:
        """The bits of scalars as a scalar or a vector."""
        leaves = self.leaves(type)
        if q.is_pointer(value[0].node):
            if isinstance(leaves[0], _OPAQUE):
                return value
            value = [self.address(pointer) for pointer in value]
        pieces = regroup(value, [self.layout.size_in_bits(leaf) for leaf in leaves])
        if isinstance(leaves[0], _OPAQUE):
            return [pointer_from(piece) for piece in pieces]
        return [piece.viewed_as(self.scalar(leaves[0])) for piece in pieces]

    def _offsets(self, type: llvm.StructType | llvm.ArrayType) -> list[int]:
        if isinstance(type, llvm.StructType):
            return self.layout.struct(type).offsets
        return [index * self.layout.size_of(type.element) for index in range(type.count)]

    def _pieces(self, type: llvm.Type, alignment: int) -> tuple[list[Type], bool]:
        """The types in which a scalar or a vector is moved, and whether they merely hold its bits."""
        leaves = self.leaves(type)
        lane, width = self.scalar(leaves[0]), self.layout.size_in_bits(leaves[0])
        if lane is self.emitter.pointer:
            return [self.module.integer(width)] * len(leaves), True
        if lane.width == width != 1:
            count = gcd(len(leaves), 4, max(8 * alignment // width, 1))
            return [self.module.vector(lane, count) if count > 1 else lane] * (len(leaves) // count), False
        size = self.layout.store_size(type)
        widths = [32] * (size // 4) + [8 * piece for piece in (2, 1) if size & piece]
        return [self.module.integer(width) for width in widths], True

    def load(self, pointer: Term, type: llvm.Type, alignment: int, operands: tuple[int, ...] = ()) -> Scalars:
        value: Scalars = []
        if isinstance(type, (llvm.StructType, llvm.ArrayType)):
            for part, start in zip(parts_of(type) if self.leaves(type) else (), self._offsets(type), strict=False):
                value += self.load(q.offset(pointer, start), part, gcd(alignment, start), operands)
            return value
        pieces, are_bits = self._pieces(type, alignment)
        start = 0
        for piece in pieces:
            loaded = q.load(q.offset(pointer, start), piece, gcd(alignment, start), operands)
            value += [loaded.part(lane) for lane in range(piece.count)] or [loaded]
            start += piece.width // 8 * max(piece.count, 1)
        return self.reinterpret(value, type) if are_bits else value

    def store(
        self, pointer: Term, value: Scalars, type: llvm.Type, alignment: int, operands: tuple[int, ...] = ()
    ) -> None:
        if isinstance(type, (llvm.StructType, llvm.ArrayType)):
            for part, start in zip(parts_of(type), self._offsets(type), strict=True):
                count = len(self.leaves(part))
                self.store(q.offset(pointer, start), value[:count], part, gcd(alignment, start), operands)
                value = value[count:]
            return
        pieces, are_bits = self._pieces(type, alignment)
        if q.is_pointer(value[0].node):
            value = [resize(self.address(one), pieces[0].width) for one in value]
        elif are_bits:
            value = regroup(value, [piece.width for piece in pieces])
        start = 0
        for piece in pieces:
            lanes, value = value[: max(piece.count, 1)], value[max(piece.count, 1) :]
            stored = self.emitter.emit(op.CompositeConstruct, piece, nodes_of(lanes)) if piece.count else lanes[0]
            q.store(q.offset(pointer, start), stored, gcd(alignment, start), operands)
            start += piece.width // 8 * len(lanes)
