"""The interpreter's memory. Every variable is an object of its own, addressed in bytes.

A pointer is an integer: an object's number, then OFFSET_BITS of offset.
"""

from __future__ import annotations

from typing import Final, final

from spirula.ir import generated_opcodes as op
from spirula.ir.evaluate import Value, parts_of
from spirula.ir.evaluate_scalars import UNDEFINED
from spirula.ir.nodes import Type
from spirula.spirv.layout import Layout, Layouts

OFFSET_BITS: Final = 48
OFFSET_MASK: Final = (1 << OFFSET_BITS) - 1
# The buffers of a descriptor array lie this far apart in one object.
DESCRIPTOR_BITS: Final = 34
DESCRIPTOR_MASK: Final = (1 << DESCRIPTOR_BITS) - 1
UNBOUNDED: Final = 1 << 65

BYTE: Final = Layouts().of(Type(op.TypeInt, [], (8, 0)))
_EMPTY: Final = 0
_MIXED: Final = -1


class Memory:
    """Memory that holds nothing defined. Callers check the bounds."""

    def __init__(self, name: str, size: int) -> None:
        self.name = name
        self.size = size

    def end(self, offset: int) -> int:
        """Where the part that holds this offset ends."""
        return self.size

    def length(self, offset: int, stride: int) -> int:
        """The length of the run-time array that starts here."""
        return max(self.end(offset) - offset, 0) // stride

    def load(self, offset: int, scalar: Layout) -> int:
        return UNDEFINED

    def store(self, offset: int, scalar: Layout, bits: int) -> None:
        return

    def read(self, offset: int, layout: Layout) -> Value:
        if layout.is_scalar:
            return self.load(offset, layout)
        return tuple([self.read(offset + layout.offset(at), layout.part(at)) for at in range(layout.count)])

    def write(self, offset: int, layout: Layout, value: Value) -> None:
        if isinstance(value, int):
            self.store(offset, layout, value)
        else:
            for index, part in enumerate(value):
                self.write(offset + layout.offset(index), layout.part(index), part)

    def load_bytes(self, offset: int, size: int) -> int:
        bits = 0
        for index in range(size):
            byte = self.load(offset + index, BYTE)
            if byte == UNDEFINED:
                return UNDEFINED
            bits |= byte << (8 * index)
        return bits


@final
class Buffers(Memory):
    """The caller's own bytes: one buffer, or those of a descriptor array. An undefined value is stored as 0."""

    def __init__(self, name: str, views: list[memoryview]) -> None:
        super().__init__(name, 0)
        self.views = views

    def end(self, offset: int) -> int:
        index = offset >> DESCRIPTOR_BITS
        return (index << DESCRIPTOR_BITS) + len(self.views[index]) if index < len(self.views) else 0

    def load(self, offset: int, scalar: Layout) -> int:
        start = offset & DESCRIPTOR_MASK
        return int.from_bytes(self.views[offset >> DESCRIPTOR_BITS][start : start + scalar.size], "little")

    def store(self, offset: int, scalar: Layout, bits: int) -> None:
        start = offset & DESCRIPTOR_MASK
        data = max(bits, 0).to_bytes(scalar.size, "little")
        self.views[offset >> DESCRIPTOR_BITS][start : start + scalar.size] = data


@final
class Constant(Memory):
    """A value seen as memory, so that storing a large table costs nothing until it is read."""

    def __init__(self, layout: Layout, value: Value) -> None:
        super().__init__("", layout.size)
        self.layout = layout
        self.value = value

    def load(self, offset: int, scalar: Layout) -> int:
        layout, value, rest = self.layout, self.value, offset
        while not isinstance(value, int):
            index = rest // layout.stride if layout.stride else len([at for at in layout.offsets if at <= rest]) - 1
            if not 0 <= index < layout.count:
                return UNDEFINED
            layout, value, rest = layout.part(index), parts_of(value)[index], rest - layout.offset(index)
        if rest == 0 and layout.size == scalar.size:
            return value
        if scalar.size > 1:
            return self.load_bytes(offset, scalar.size)
        return UNDEFINED if value == UNDEFINED or rest >= layout.size else (value >> (8 * rest)) & 255


class Cells(Memory):
    """The scalars that were stored, over whatever lay `under` them."""

    def __init__(self, name: str, size: int, under: Memory | None = None) -> None:
        super().__init__(name, size)
        self.under = under
        # By offset, a scalar's bits and then four bits for its size. No two overlap.
        self.cells: dict[int, int] = {}
        # The size of every cell, as long as they all have one and are aligned to it.
        self.grain = _EMPTY

    def initial(self, offset: int, scalar: Layout) -> int:
        return UNDEFINED if self.under is None else self.under.load(offset, scalar)

    def load(self, offset: int, scalar: Layout) -> int:
        cell = self.cells.get(offset, 0)
        if cell & 15 == scalar.size:
            return cell >> 4
        starts = self._overlapping(offset, scalar.size)
        if not starts:
            return self.initial(offset, scalar)
        if scalar.size > 1:
            return self.load_bytes(offset, scalar.size)
        bits = self.cells[starts[0]] >> 4
        return UNDEFINED if bits == UNDEFINED else (bits >> (8 * (offset - starts[0]))) & 255

    def store(self, offset: int, scalar: Layout, bits: int) -> None:
        size = scalar.size
        if self.cells.get(offset, 0) & 15 != size:
            for start in self._overlapping(offset, size):
                self._cut_out(start, offset, offset + size)
            is_regular = offset % size == 0 and (self.grain == size or self.grain == _EMPTY)
            self.grain = size if is_regular else _MIXED
        self.cells[offset] = bits << 4 | size

    def _overlapping(self, offset: int, size: int) -> list[int]:
        """The cells that meet these bytes, given that none matches them exactly."""
        if self.grain == _EMPTY or (self.grain == size and offset % size == 0):
            return []
        starts = range(offset - 7, offset + size)
        return [start for start in starts if start + (self.cells.get(start, 0) & 15) > max(offset, start)]

    def _cut_out(self, start: int, first: int, end: int) -> None:
        cell = self.cells.pop(start)
        for index in range(cell & 15):
            if not first <= start + index < end:
                byte = UNDEFINED if cell < 0 else (cell >> (4 + 8 * index)) & 255
                self.cells[start + index] = byte << 4 | 1
