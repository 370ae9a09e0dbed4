"""What is known of a value before it runs.

A shape is a scalar's kind, a constant string, `("array", element)`, `("data", cases)` or `("box", type, cells)`.

- Each case is a tag and the shapes of its parts. With several cases, the first number says which one it is.
- An array is the offset and the length of a run of 64-bit words, one for each number of each element.
- A box is a value of a recursive type. Its one number holds the offset of its parts, and in the low bits the place of
  their layout among the cells. `cells` pairs each tag that it may have with that place.
- A string that is not constant is a "text": its place in a table, which is enough to pass it on and to test equality.

Shapes are plain data, so they can be cached.
"""

from __future__ import annotations

import struct

from spirula.gluon.native import Unlowerable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from typing import Any

    Shape = Any

MAX_DEPTH = 12
MAX_NUMBERS = 2000
CELL_BITS = 8
# The most cells that one call may be given.
MAX_CELLS = 500_000
# For each kind: its class in Python, and how it fills a word.
KINDS = {
    "int": (int, "q"),
    "float": (float, "d"),
    "bool": (bool, "?7x"),
    "text": (bytes, "q"),
    "f32": (float, "f4x"),
    "i32": (int, "i4x"),
    "u32": (int, "I4x"),
}
KIND_OF = {int: "int", float: "float", bool: "bool", bytes: "text"}


def join(left: Shape, right: Shape) -> Shape:
    """The least shape that holds both. None is the shape of what never has a value."""
    if left == right or right is None or left is None:
        return right if left is None else left
    left, right = ("text" if isinstance(one, bytes) else one for one in (left, right))
    if isinstance(left, str) and isinstance(right, str) and KINDS[left][0] is KINDS[right][0]:
        # Both have one Gluon type, and only the narrow kind tells which.
        return left if left.endswith("32") else right
    several = Unlowerable("hold values of several types")
    if not (isinstance(left, tuple) and isinstance(right, tuple) and left[:-1] == right[:-1]):
        raise several
    if left[0] == "array":
        return "array", join(left[1], right[1])
    if left[0] == "box":
        cells = sorted({*left[2], *right[2]})
        if len(dict(cells)) < len(cells):
            raise several
        return "box", left[1], tuple(cells)
    cases = dict(left[1])
    for tag, parts in right[1]:
        if len(cases.get(tag, parts)) != len(parts):
            raise several
        cases[tag] = tuple([join(*pair) for pair in zip(cases.get(tag, parts), parts, strict=True)])
    if len(cases) > 1 and any(tag[0] == "" for tag in cases):
        raise several
    return "data", tuple(cases.items())


def kinds(shape: Shape, depth: int = 0) -> list[str]:
    """The kind of each of the shape's numbers."""
    if not isinstance(shape, tuple):
        return [shape] if isinstance(shape, str) else []
    if shape[0] == "box":
        return ["int"]
    if shape[0] == "array":
        kinds(shape[1], depth + 1)
        return ["int", "int"]
    found = ["u32"] if len(shape[1]) > 1 else []
    for _, parts in shape[1]:
        for part in parts if depth <= MAX_DEPTH else ():
            found += kinds(part, depth + 1)
    if depth > MAX_DEPTH or len(found) > MAX_NUMBERS:
        raise Unlowerable("hold data that is recursive, or this large")
    return found


def packer(shape: Shape) -> struct.Struct:
    return struct.Struct("<" + "".join([KINDS[kind][1] for kind in kinds(shape)]))


def record(parts: list[Shape], tag: Any = "parts") -> Shape:
    """Several values side by side."""
    return "data", ((tag, tuple(parts)),)


def walk(shape: Shape) -> Iterator[Any]:
    """The arrays, boxes and data in a shape, without looking into boxes."""
    if isinstance(shape, tuple):
        yield shape
        if shape[0] == "array":
            yield from walk(shape[1])
        elif shape[0] == "data":
            for _, parts in shape[1]:
                for part in parts:
                    yield from walk(part)


def has_boxes(shape: Shape) -> bool:
    return any(part[0] == "box" for part in walk(shape))


def erased(shape: Shape) -> Shape:
    """Two shapes lay a value out in the same way if this is the same for both."""
    if not isinstance(shape, tuple) or shape[0] == "box":
        return "int" if isinstance(shape, tuple) else shape
    if shape[0] == "array":
        return "array", erased(shape[1])
    return [(tag, [erased(part) for part in parts]) for tag, parts in shape[1]]


def is_tagged(value: tuple[Any, ...]) -> bool:
    """Whether a tuple is a record or a variant, rather than an array."""
    return bool(value) and (isinstance(value[0], str) or (isinstance(value[0], tuple) and value[0][:1] == ("",)))


class Layouts(list["Shape"]):
    """Records that are widened to hold all that is like them. Core has no types, so this is what stands for one."""

    has_changed = False

    def fit(self, tag: Any, parts: list[Shape]) -> int:
        """The place of the first layout with this tag that can be made to hold the parts."""
        shape = record(parts, tag)
        for place, layout in enumerate(self):
            if layout[1][0][0] == tag:
                try:
                    self[place] = join(layout, shape)
                except Unlowerable:
                    continue
                self.has_changed |= self[place] != layout
                return place
        if len(self) >> CELL_BITS:
            raise Unlowerable("hold data that is recursive, or this large")
        self.append(shape)
        return len(self) - 1


class Survey:
    """Finds the shapes of values. `recursive` names the type of each constructor of a recursive type.

    With no `cells` it does not look into boxes, and gives only their types.
    """

    def __init__(self, recursive: Mapping[str, str], cells: Layouts | None = None, limit: int = MAX_CELLS) -> None:
        self.recursive = recursive
        self.cells = cells
        self.limit = limit
        self._seen: dict[int, Shape] = {}
        self._boxes: dict[Any, Shape] = {}

    def box(self, tag: str, parts: list[Shape]) -> Shape:
        assert self.cells is not None
        key = tag, *parts
        if key not in self._boxes:
            self._boxes[key] = "box", self.recursive[tag], ((tag, self.cells.fit(tag, parts)),)
        return self._boxes[key]

    def shape_of(self, value: Any, depth: int = 0) -> Shape:
        if type(value) in KIND_OF:
            return KIND_OF[type(value)]
        if type(value) is not tuple or depth > MAX_DEPTH:
            what = "a function" if callable(value) else "recursive or opaque"
            raise Unlowerable(f"take a value from outside that is {what}")
        if not is_tagged(value):
            element = None
            for item in value[:1] if value and type(value[0]) in KIND_OF else value:
                element = join(element, self.shape_of(item, depth + 1))
            return "array", element
        if value[0] not in self.recursive:
            return record([self.shape_of(part, depth + 1) for part in value[1:]], value[0])
        if self.cells is None:
            return "box", self.recursive[value[0]], ()
        if id(value) not in self._seen:
            self.limit -= 1
            if self.limit < 0:
                raise Unlowerable("take this much data")
            self._seen[id(value)] = self.box(value[0], [self.shape_of(part) for part in value[1:]])
        return self._seen[id(value)]
