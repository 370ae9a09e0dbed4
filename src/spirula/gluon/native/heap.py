"""Gluon's values as the flat numbers that their shapes need, and back."""

from __future__ import annotations

import struct

from spirula.gluon.native import Misfit, Unlowerable, shapes
from spirula.gluon.native.shapes import CELL_BITS, KINDS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence
    from typing import Any

    from spirula.gluon.native.shapes import Shape

_CELL_MASK = (1 << CELL_BITS) - 1
# A cell with records, variants or strings in it takes as long to cross as this many plain ones.
_MIXED_COST = 4


class _Cell:
    """Where each part is a number or a box, the parts are the words, once the boxes at `links` are exchanged."""

    def __init__(self, layout: Shape) -> None:
        ((self.tag, self.parts),) = layout[1]
        self.packer = shapes.packer(layout)
        self.links = [(at, part) for at, part in enumerate(self.parts) if type(part) is tuple and part[0] == "box"]
        self.classes = [str, *[number_class(part) or tuple for part in self.parts]]
        self.is_plain = self.classes.count(tuple) == len(self.links)


def number_class(shape: Shape) -> type | None:
    """The class of the shape's values, if they cross as they are."""
    return KINDS[shape][0] if isinstance(shape, str) and shape != "text" else None


class Heap:
    """The words of the arrays and boxes that are handed to machine code. What is already there is not copied again.

    `allowance` is how many more cells may cross, in either direction. A limit can stop the program after any call, so
    the tables name only what is already in place.
    """

    def __init__(self, image: bytes = b"", texts: Sequence[bytes] = (), cells: Sequence[Shape] = ()) -> None:
        self.data = bytearray(image)
        self.texts = list(texts)
        self.allowance = shapes.MAX_CELLS
        self._text_places = {text: place for place, text in enumerate(texts)}
        self._cells = [_Cell(layout) for layout in cells]
        self._arrays: dict[tuple[int, Shape], tuple[Any, int]] = {}
        # A value's number by its identity and cell, and the value by its number.
        self._boxes: dict[int, int] = {}
        self._boxed: dict[int, Any] = {}

    def text(self, value: bytes) -> int:
        if value not in self._text_places:
            self.texts.append(value)
            self._text_places[value] = len(self.texts) - 1
        return self._text_places[value]

    def flatten(self, value: Any, shape: Shape, numbers: list[Any]) -> list[Any]:
        if type(shape) is str:
            if value.__class__ is not KINDS[shape][0]:
                raise Misfit
            numbers.append(self.text(value) if isinstance(value, bytes) else value)
        elif type(shape) is not tuple:
            if value != shape:
                raise Misfit
        elif type(value) is not tuple:
            raise Misfit
        elif shape[0] == "box":
            numbers.append(self._box(value, shape[2]))
        elif shapes.is_tagged(value) != (shape[0] == "data"):
            raise Misfit
        elif shape[0] == "array":
            numbers += self.place(value, shape[1]), len(value)
        else:
            tags = [tag for tag, parts in shape[1]]
            if value[0] not in tags:
                raise Misfit
            numbers += [tags.index(value[0])] * (len(tags) > 1)
            for tag, parts in shape[1]:
                if tag == value[0]:
                    self._flatten_parts(value, parts, numbers)
                elif parts:
                    numbers += [0] * len(shapes.kinds(shapes.record(parts)))
        return numbers

    def _flatten_parts(self, value: tuple[Any, ...], parts: tuple[Shape, ...], numbers: list[Any]) -> list[Any]:
        if len(parts) != len(value) - 1:
            raise Misfit
        for at, part in enumerate(parts, 1):
            self.flatten(value[at], part, numbers)
        return numbers

    def _box(self, value: tuple[Any, ...], cells: tuple[tuple[str, int], ...]) -> int:
        place = None
        for tag, one in cells:
            if value and tag == value[0]:
                place = one
        if place is None:
            raise Misfit
        number = self._boxes.get(key := id(value) << CELL_BITS | place)
        if number is None:
            cell = self._count(place)
            if cell.is_plain and list(map(type, value)) == cell.classes:
                _, *numbers = value
                for at, part in cell.links:
                    numbers[at] = self._box(numbers[at], part[2])
            else:
                numbers = self._flatten_parts(value, cell.parts, [])
            number = len(self.data) // 8 << CELL_BITS | place
            # Even a constructor with no parts takes a word, so that its number is its own.
            self.data += cell.packer.pack(*numbers) or bytes(8)
            self._boxed[number], self._boxes[key] = value, number
        return number

    def _unbox(self, number: int, memory: Any, made: dict[int, Any]) -> Any:
        value = made.get(number) or self._boxed.get(number)
        if value is None:
            cell = self._count(number & _CELL_MASK)
            parts = [*cell.packer.unpack_from(memory, 8 * (number >> CELL_BITS))]
            if cell.is_plain:
                for at, _ in cell.links:
                    parts[at] = self._unbox(parts[at], memory, made)
            else:
                numbers = iter(parts)
                parts = [self.rebuild(part, numbers, memory, made) for part in cell.parts]
            value = made[number] = cell.tag, *parts
        return value

    def _count(self, place: int) -> _Cell:
        cell = self._cells[place]
        self.allowance -= 1 if cell.is_plain else _MIXED_COST
        if self.allowance < 0:
            raise Unlowerable("take or give this much data")
        return cell

    def place(self, array: tuple[Any, ...], element: Shape) -> int:
        key = id(array), element
        if key not in self._arrays:
            if element in ("int", "float", "bool") and array and type(array[0]) is KINDS[element][0]:
                words = struct.pack(f"<{len(array)}{'d' if element == 'float' else 'q'}", *array)
            else:
                pack = shapes.packer(element).pack
                words = b"".join([pack(*self.flatten(item, element, [])) for item in array])
            self._arrays[key] = array, len(self.data) // 8
            self.data += words
        return self._arrays[key][1]

    def rebuild(self, shape: Shape, numbers: Iterator[Any], memory: Any, made: dict[int, Any]) -> Any:
        """The Gluon value that the numbers stand for. `memory` holds its words, and `made` the boxes made so far."""
        if type(shape) is not tuple:
            return self.texts[next(numbers)] if shape == "text" else next(numbers) if type(shape) is str else shape
        if shape[0] == "box":
            return self._unbox(next(numbers), memory, made)
        if shape[0] == "array":
            offset, length = next(numbers), next(numbers)
            if shape[1] in ("int", "float", "bool"):
                items = struct.unpack_from(f"<{length}{'d' if shape[1] == 'float' else 'q'}", memory, 8 * offset)
                return tuple(map(bool, items)) if shape[1] == "bool" else items
            layout = shapes.packer(shape[1])
            rows = [layout.unpack_from(memory, 8 * offset + at * layout.size) for at in range(length)]
            return tuple([self.rebuild(shape[1], iter(row), memory, made) for row in rows])
        chosen = next(numbers) if len(shape[1]) > 1 else 0
        for at, (tag, parts) in enumerate(shape[1]):
            if at == chosen:
                value = tag, *[self.rebuild(part, numbers, memory, made) for part in parts]
            elif parts:
                for _ in shapes.kinds(shapes.record(parts)):
                    next(numbers)
        return value
