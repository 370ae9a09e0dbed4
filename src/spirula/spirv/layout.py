"""Where the parts of a value lie in memory: as its decorations say, or else as OpenCL C would put them."""

from __future__ import annotations

from spirula.hints import Final, final
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import Decoration
from spirula.ir.nodes import WHOLE, Type

# Pointers, and handles such as images.
OPAQUE_BYTES: Final = 8


@final
class Layout:
    """A struct has `members` and `offsets`. Any other composite has an `element` and a `stride`.

    `count` is 0 for a scalar and for a run-time array, which adds nothing to `size`.
    """

    def __init__(self, type: Type, size: int, alignment: int) -> None:
        self.type = type
        self.size = size
        self.alignment = alignment
        self.count = type.count
        self.is_scalar = False
        self.element: Layout = self
        self.stride = 0
        self.members: list[Layout] = []
        self.offsets: list[int] = []

    def part(self, index: int) -> Layout:
        return self.members[index] if self.members else self.element

    def offset(self, index: int) -> int:
        return self.offsets[index] if self.members else index * self.stride


def _stated(type: Type, kind: int, member: int, otherwise: int) -> int:
    decoration = type.decoration(kind, member)
    return otherwise if decoration is None else decoration.literals[0]


def _aligned(offset: int, alignment: int) -> int:
    return (offset + alignment - 1) // alignment * alignment


def sequence_layout(type: Type, element: Layout, stride: int) -> Layout:
    size = stride * (type.count - 1) + element.size if type.count else 0
    layout = Layout(type, size, element.alignment)
    layout.element = element
    layout.stride = stride
    return layout


@final
class Layouts:
    """An array whose length is not known now takes up the room of `unknown_length` elements."""

    def __init__(self, unknown_length: int = 0) -> None:
        self._unknown_length = unknown_length
        self._known: dict[tuple[Type, int, bool], Layout] = {}

    def of(self, type: Type, matrix_stride: int = 0, is_row_major: bool = False) -> Layout:
        """A matrix takes its stride and order from the struct member that holds it."""
        key = (type, matrix_stride, is_row_major)
        found = self._known.get(key)
        if found is None:
            found = self._known[key] = self._make(type, matrix_stride, is_row_major)
        return found

    def step(self, pointer: Type, pointee: Layout) -> int:
        """The distance from what a pointer points at to its neighbour."""
        return _stated(pointer, Decoration.ArrayStride, WHOLE, _aligned(pointee.size, pointee.alignment))

    def _make(self, type: Type, matrix_stride: int, is_row_major: bool) -> Layout:
        if type.op == op.TypeStruct:
            return self._struct(type)
        if type.op == op.TypeVector:
            lane = self.of(type.element)
            layout = sequence_layout(type, lane, lane.size)
            layout.alignment = lane.size << (type.count - 1).bit_length()
            return layout
        if type.op == op.TypeMatrix and matrix_stride:
            lane = self.of(type.scalar)
            if is_row_major:
                return sequence_layout(type, sequence_layout(type.element, lane, matrix_stride), lane.size)
            return sequence_layout(type, self.of(type.element), matrix_stride)
        if type.op == op.TypeMatrix or type.op == op.TypeArray or type.op == op.TypeRuntimeArray:
            element = self.of(type.element, matrix_stride, is_row_major)
            layout = sequence_layout(type, element, self.step(type, element))
            layout.size = layout.size or layout.stride * self._unknown_length
            return layout
        size = (type.width + 7) // 8 if type.width else OPAQUE_BYTES
        layout = Layout(type, size, size)
        layout.is_scalar = True
        return layout

    def _struct(self, type: Type) -> Layout:
        layout = Layout(type, 0, 1)
        is_packed = type.decoration(Decoration.CPacked) is not None
        end = 0
        for index, member in enumerate(type.args):
            is_row_major = type.decoration(Decoration.RowMajor, index) is not None
            part = self.of(member.type, _stated(type, Decoration.MatrixStride, index, 0), is_row_major)
            alignment = 1 if is_packed else part.alignment
            offset = _stated(type, Decoration.Offset, index, _aligned(end, alignment))
            end = offset + _aligned(part.size, part.alignment)
            layout.members.append(part)
            layout.offsets.append(offset)
            layout.size = max(layout.size, offset + part.size)
            layout.alignment = max(layout.alignment, alignment)
        return layout
