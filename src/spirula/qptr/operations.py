"""The operations on untyped pointers. docs/qptr.md has the table of their operands."""

from __future__ import annotations

from typing import Final

from spirula.ir import generated_opcodes as op
from spirula.ir.module import Module
from spirula.ir.nodes import Node, Type
from spirula.qptr.terms import Emitter, Term

# The bound of an index that may go anywhere in its object, backwards too.
UNBOUNDED: Final = 0
# What stands for the length of an array that has none yet.
UNKNOWN_LENGTH: Final = 1 << 32
# How far apart the handles of an array are taken to be: further than any buffer is long.
HANDLE_STRIDE: Final = 1 << 256


def pointer_type(module: Module) -> Type:
    return module.type(op.TypeQPtr, [])


def is_pointer(node: Node) -> bool:
    return node.type.op == op.TypeQPtr


def local_variable(emitter: Emitter, size: int) -> Term:
    return emitter.emit(op.QPtrLocalVariable, emitter.pointer, [], (size,))


def offset(pointer: Term, distance: int) -> Term:
    return pointer.emitter.emit(op.QPtrOffset, pointer.type, [pointer.node], (distance,)) if distance else pointer


def dynamic_offset(pointer: Term, index: Term, stride: int, bound: int = UNBOUNDED) -> Term:
    """`index` is signed. A `bound` promises that it picks an element of an array of that length."""
    return pointer.emitter.emit(op.QPtrDynamicOffset, pointer.type, [pointer.node, index.node], (stride, bound))


def load(pointer: Term, type: Type, alignment: int, operands: tuple[int, ...] = ()) -> Term:
    """The literals are the alignment, a matrix's stride, whether it is row-major, and SPIR-V's memory operands."""
    return pointer.emitter.emit(op.QPtrLoad, type, [pointer.node], (alignment, 0, 0) + operands)


def store(pointer: Term, value: Term, alignment: int, operands: tuple[int, ...] = ()) -> None:
    emitter = pointer.emitter
    emitter.emit(op.QPtrStore, emitter.module.void, [pointer.node, value.node], (alignment, 0, 0) + operands)


def copy(target: Term, source: Term, length: Term, alignment: int, factor: int, may_overlap: bool) -> None:
    """`length` is a 32-bit count of bytes, and a multiple of `factor`. Both pointers have the alignment."""
    nodes = [target.node, source.node, length.node]
    target.emitter.emit(op.QPtrCopy, target.emitter.module.void, nodes, (alignment, factor, int(may_overlap)))


def fill(target: Term, byte: Term, length: Term, alignment: int, factor: int) -> None:
    """`byte` is the low part of a 32-bit integer."""
    nodes = [target.node, byte.node, length.node]
    target.emitter.emit(op.QPtrFill, target.emitter.module.void, nodes, (alignment, factor))


def compare(left: Term, right: Term) -> Term:
    """The distance in bytes from `right` to `left`; between objects, some number other than 0."""
    return left.emitter.emit(op.QPtrCompare, left.emitter.word, [left.node, right.node]).signed()


def to_address(pointer: Term, width: int) -> Term:
    return pointer.emitter.emit(op.QPtrToAddress, pointer.emitter.module.integer(width), [pointer.node])


def from_address(address: Term) -> Term:
    return address.emitter.emit(op.QPtrFromAddress, address.emitter.pointer, [address.node])
