"""Loads, stores and typed pointers, in whatever variables an object was given."""

from __future__ import annotations

from spirula.errors import Error
from spirula.ir import generated_opcodes as op
from spirula.ir.atomics import ATOMIC_UPDATES
from spirula.ir.generated_enums import MemoryAccess, Scope, StorageClass
from spirula.ir.nodes import Decoration, Node, Type
from spirula.qptr.attributes import Access, Step
from spirula.qptr.layouts import Index, modulus_of, moved, parts_of
from spirula.qptr.operations import HANDLE_STRIDE
from spirula.qptr.storage import Storage, View
from spirula.qptr.terms import Emitter, Term, join_bits, split_bits


def as_word(index: Term) -> Term:
    return index.signed().to(index.emitter.word).signed(False)


def distance(emitter: Emitter, offset: int, steps: tuple[Step, ...], indices: tuple[Term, ...], unit: int) -> Term:
    """The offset plus the steps, in a unit that divides them all."""
    total = emitter.uint(0)
    for step, index in zip(steps, indices, strict=True):
        if step.stride != HANDLE_STRIDE:
            total += as_word(index) * (step.stride // unit)
    return total + offset // unit


class Cursor:
    """An object, the indices of a pointer's steps in it, and what the source said of the pointer and the access."""

    def __init__(
        self, emitter: Emitter, storage: Storage, indices: tuple[Term, ...], decorations: tuple[Decoration, ...] = ()
    ) -> None:
        self.emitter, self.storage, self.indices, self.decorations = emitter, storage, indices, decorations
        self.operands: tuple[int, ...] = ()
        self.scopes: tuple[Node, ...] = ()

    def pointer(self, access: Access) -> Node:
        """A pointer to exactly the type of the access."""
        chain, typed = self.storage.chain(access), self.storage.typed
        if chain is not None and typed is not None:
            return self._chain(typed, [self._index(index) for index in chain], access.type)
        view = self.storage.words.get(access.type.width // 8)
        if view is None or view.word is not access.type:
            raise Error(f"no typed pointer serves this: {access}")
        return self._word_pointer(view, access)

    def _index(self, index: Index) -> Term:
        if not index.constant and len(index.terms) == 1 and index.terms[0][1] == 1:
            return self.indices[index.terms[0][0]]
        total = self.emitter.uint(0)
        for place, factor in index.terms:
            total += as_word(self.indices[place]) * factor
        return total + index.constant

    def _chain(self, view: View, indices: list[Term], pointee: Type) -> Node:
        if not indices:
            return view.variable
        type = self.emitter.module.pointer(view.variable.type.storage, pointee)
        chain = self.emitter.emit(op.AccessChain, type, [view.variable] + [index.node for index in indices]).node
        chain.decorations = self.decorations
        return chain

    def _bytes(self, access: Access) -> Term:
        return distance(self.emitter, access.offset, access.steps, self.indices, 1)

    def _word_pointer(self, view: View, access: Access) -> Node:
        assert view.word is not None
        grain = view.word.width // 8
        if modulus_of(access.steps) % grain:
            indices = [self._bytes(access) >> grain.bit_length() - 1]
        else:
            indices = [distance(self.emitter, access.offset, access.steps, self.indices, grain)]
        if self.storage.is_buffer:
            has_handle = bool(access.steps) and access.steps[0].stride == HANDLE_STRIDE
            handle = [self.indices[0] if has_handle else self.emitter.uint(0)] if self.storage.has_handles() else []
            indices = [*handle, self.emitter.uint(0), *indices]
        return self._chain(view, indices, view.word)

    def _shift(self, access: Access, word: Term) -> Term:
        """How far up in its word a piece lies, in bits."""
        grain = word.width // 8
        if modulus_of(access.steps) % grain:
            return ((self._bytes(access) & grain - 1) << 3).to(word.type)
        return word.like(8 * (access.offset % grain))

    def _load(self, pointer: Node) -> Term:
        return self.emitter.emit(op.Load, pointer.type.element, [pointer, *self.scopes], self.operands)

    def _store(self, pointer: Node, value: Term) -> None:
        self.emitter.emit(op.Store, self.emitter.module.void, [pointer, value.node, *self.scopes], self.operands)

    def _pieces(self, access: Access) -> tuple[View, list[Access]]:
        size, words = self.storage.piece_size(access), self.storage.words
        piece = self.emitter.module.integer(8 * size)
        starts = range(0, self.storage.layouts.of(access.type).size, size)
        return words.get(size) or words[max(words)], [moved(access, start, piece) for start in starts]

    def _drop_alignment(self) -> None:
        """What was promised of the whole does not hold for each part."""
        if self.operands and self.operands[0] & MemoryAccess.Aligned:
            self.operands = (self.operands[0] & ~MemoryAccess.Aligned, *self.operands[2:])

    def load(self, access: Access) -> Term:
        if self.storage.chain(access) is not None:
            return self._load(self.pointer(access))
        self._drop_alignment()
        if not self.storage.layouts.of(access.type).is_scalar:
            parts = [self.load(part).node for part in parts_of(self.storage.layouts, access)]
            return self.emitter.emit(op.CompositeConstruct, access.type, parts)
        view, pieces = self._pieces(access)
        values = []
        for piece in pieces:
            word = self._load(self._word_pointer(view, piece))
            if word.width != piece.type.width:
                word = (word.bits() >> self._shift(piece, word.bits())).to(piece.type)
            values.append(word)
        whole = values[0] if len(values) == 1 else join_bits(values)
        return whole.differs(0) if access.type.width == 1 else whole.viewed_as(access.type)

    def store(self, access: Access, value: Term) -> None:
        if self.storage.chain(access) is not None:
            self._store(self.pointer(access), value)
            return
        self._drop_alignment()
        if not self.storage.layouts.of(access.type).is_scalar:
            for index, part in enumerate(parts_of(self.storage.layouts, access)):
                self.store(part, value.part(index))
            return
        view, pieces = self._pieces(access)
        value = value.resized(8) if value.width == 1 else value
        values = [value] if len(pieces) == 1 else split_bits(value, pieces[0].type.width)
        for piece, bits in zip(pieces, values, strict=True):
            pointer = self._word_pointer(view, piece)
            if bits.width == pointer.type.element.width:
                self._store(pointer, bits.viewed_as(pointer.type.element))
            else:
                self._patch(pointer, piece, bits)

    def update(self, access: Access, atomic: Node) -> list[Term]:
        """An atomic operation on memory that no other invocation sees, where Vulkan allows none."""
        operands = [Term(self.emitter, arg) for arg in atomic.args]
        if atomic.op == op.AtomicStore:
            self.store(access, operands[-1])
            return []
        old = self.load(access)
        if atomic.op in (op.AtomicCompareExchange, op.AtomicCompareExchangeWeak):
            self.store(access, old.where(old.equals(operands[-1]), operands[-2]))
        elif atomic.op == op.AtomicExchange:
            self.store(access, operands[-1])
        elif atomic.op != op.AtomicLoad:
            self.store(access, old.apply(ATOMIC_UPDATES[atomic.op], operands[3] if operands[3:] else 1))
        return [old]

    def _patch(self, pointer: Node, piece: Access, value: Term) -> None:
        emitter, word = self.emitter, pointer.type.element
        wide = value.bits().resized(word.width)
        shift = self._shift(piece, wide)
        kept, added = ~(wide.like(piece.type.mask) << shift), wide << shift
        if pointer.type.storage == StorageClass.Workgroup:
            # A neighbour may be writing the rest of the word.
            for opcode, operand in ((op.AtomicAnd, kept), (op.AtomicOr, added)):
                scope, relaxed = emitter.uint(Scope.Workgroup).node, emitter.uint(0).node
                emitter.emit(opcode, word, [pointer, scope, relaxed, operand.viewed_as(word).node])
        else:
            self._store(pointer, (self._load(pointer).bits() & kept | added).viewed_as(word))
