"""What is known of a value before it runs, and Gluon's values as the flat numbers that such a shape needs.

A shape is a scalar's kind, a constant string, `("array", element)` or `("data", cases)`. Each case is a tag and
the shapes of its parts; with several cases, the first number says which one it is. An array is the offset and the
length of a run of 64-bit words, one for each number of each element. Shapes are plain data, so they can be cached.
"""

from __future__ import annotations

import struct

from spirula.gluon.native import Misfit, Unlowerable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    Shape = Any

MAX_DEPTH = 12
MAX_NUMBERS = 2000
# For each kind: its class in Python, and how it fills a word.
KINDS = {
    "int": (int, "q"),
    "float": (float, "d"),
    "bool": (bool, "?7x"),
    "f32": (float, "f4x"),
    "i32": (int, "i4x"),
    "u32": (int, "I4x"),
}
_KIND_OF = {int: "int", float: "float", bool: "bool"}


def join(left: Shape, right: Shape) -> Shape:
    """The least shape that holds both. None is the shape of what never has a value."""
    if left == right or right is None or left is None:
        return right if left is None else left
    if isinstance(left, str) and isinstance(right, str) and KINDS[left][0] is KINDS[right][0]:
        # Both have one Gluon type, and only the narrow kind tells which.
        return left if left.endswith("32") else right
    if not (isinstance(left, tuple) and isinstance(right, tuple) and left[0] == right[0]):
        raise Unlowerable("choose between strings" if isinstance(left, bytes) else "hold values of several types")
    if left[0] == "array":
        return "array", join(left[1], right[1])
    cases = dict(left[1])
    for tag, parts in right[1]:
        if len(cases.get(tag, parts)) != len(parts):
            raise Unlowerable("hold values of several types")
        cases[tag] = tuple([join(*pair) for pair in zip(cases.get(tag, parts), parts, strict=True)])
    return "data", tuple(cases.items())


def kinds(shape: Shape, depth: int = 0) -> list[str]:
    """The kind of each of the shape's numbers."""
    if not isinstance(shape, tuple):
        return [shape] if isinstance(shape, str) else []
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


def record(parts: list[Shape]) -> Shape:
    """Several values side by side."""
    return "data", (("parts", tuple(parts)),)


def is_tagged(value: tuple[Any, ...]) -> bool:
    """Whether a tuple is a record or a variant, rather than an array."""
    return bool(value) and (isinstance(value[0], str) or (isinstance(value[0], tuple) and value[0][:1] == ("",)))


def shape_of(value: Any, depth: int = 0) -> Shape:
    if type(value) in _KIND_OF:
        return _KIND_OF[type(value)]
    if type(value) is not tuple or depth > MAX_DEPTH:
        what = "a string" if isinstance(value, bytes) else "a function" if callable(value) else "recursive or opaque"
        raise Unlowerable(f"take a value from outside that is {what}")
    if is_tagged(value):
        return "data", ((value[0], tuple([shape_of(part, depth + 1) for part in value[1:]])),)
    element = None
    for item in value[:1] if value and type(value[0]) in _KIND_OF else value:
        element = join(element, shape_of(item, depth + 1))
    return "array", element


def packer(shape: Shape) -> struct.Struct:
    return struct.Struct("<" + "".join([KINDS[kind][1] for kind in kinds(shape)]))


class Heap:
    """The words of the arrays that are handed to machine code. An array that is already there is not copied again."""

    def __init__(self, image: bytes = b"") -> None:
        self.data = bytearray(image)
        self.placed: dict[tuple[int, Shape], tuple[Any, int]] = {}

    def flatten(self, value: Any, shape: Shape, numbers: list[Any]) -> list[Any]:
        if isinstance(shape, str):
            if type(value) is not KINDS[shape][0]:
                raise Misfit
            numbers.append(value)
        elif type(value) is not tuple or not isinstance(shape, tuple) or is_tagged(value) != (shape[0] == "data"):
            raise Misfit
        elif shape[0] == "array":
            numbers += self.place(value, shape[1]), len(value)
        else:
            tags = [tag for tag, parts in shape[1]]
            if value[0] not in tags:
                raise Misfit
            numbers += [tags.index(value[0])] * (len(tags) > 1)
            for tag, parts in shape[1]:
                if tag != value[0]:
                    numbers += [0] * len(kinds(record(parts)))
                elif len(parts) != len(value) - 1:
                    raise Misfit
                else:
                    for item, part in zip(value[1:], parts, strict=True):
                        self.flatten(item, part, numbers)
        return numbers

    def place(self, array: tuple[Any, ...], element: Shape) -> int:
        key = id(array), element
        if key not in self.placed:
            pack = packer(element).pack
            if element in ("int", "float") and array and type(array[0]) is KINDS[element][0]:
                words = struct.pack(f"<{len(array)}{KINDS[element][1]}", *array)
            else:
                words = b"".join([pack(*self.flatten(item, element, [])) for item in array])
            self.placed[key] = array, len(self.data) // 8
            self.data += words
        return self.placed[key][1]


def rebuild(shape: Shape, numbers: Iterator[Any], memory: Any) -> Any:
    """The Gluon value that the numbers stand for. `memory` holds the words of its arrays."""
    if not isinstance(shape, tuple):
        return next(numbers) if isinstance(shape, str) else shape
    if shape[0] == "array":
        offset, length = next(numbers), next(numbers)
        if shape[1] in ("int", "float"):
            return struct.unpack_from(f"<{length}{KINDS[shape[1]][1]}", memory, 8 * offset)
        layout = packer(shape[1])
        rows = [layout.unpack_from(memory, 8 * offset + at * layout.size) for at in range(length)]
        return tuple([rebuild(shape[1], iter(row), memory) for row in rows])
    chosen = next(numbers) if len(shape[1]) > 1 else 0
    # The numbers of the other cases are zeros, which rebuild harmlessly.
    return [(tag, *[rebuild(part, numbers, memory) for part in parts]) for tag, parts in shape[1]][chosen]
