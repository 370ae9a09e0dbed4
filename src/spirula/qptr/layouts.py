"""From byte offsets back to the indices of an access chain."""

from __future__ import annotations

from math import gcd
from typing import NamedTuple

from spirula.ir import generated_opcodes as op
from spirula.ir.nodes import Type
from spirula.qptr.attributes import Access, Step
from spirula.qptr.operations import HANDLE_STRIDE, UNBOUNDED, UNKNOWN_LENGTH
from spirula.spirv.layout import Layout, Layouts, sequence_layout


class Index(NamedTuple):
    """One index of a chain: `constant`, plus the index of each listed step times its factor."""

    constant: int
    terms: tuple[tuple[int, int], ...] = ()


def new_layouts() -> Layouts:
    return Layouts(UNKNOWN_LENGTH)


def layout_of(layouts: Layouts, access: Access) -> Layout:
    if access.is_row_major and access.type.op == op.TypeVector:
        return sequence_layout(access.type, layouts.of(access.type.element), access.matrix_stride)
    return layouts.of(access.type, access.matrix_stride, access.is_row_major)


def parts_of(layouts: Layouts, access: Access) -> list[Access]:
    """An access to a composite, as one to each of its parts."""
    layout, parts = layout_of(layouts, access), []
    for index in range(layout.count):
        part = inner = layout.part(index)
        while inner.type.op == op.TypeArray:
            inner = inner.element
        is_row_major = is_transposed(inner) or is_transposed(layout)
        stride = max(inner.stride, inner.element.stride) if is_row_major or inner.type.op == op.TypeMatrix else 0
        parts.append(
            moved(access, layout.offset(index), part.type)._replace(matrix_stride=stride, is_row_major=is_row_major)
        )
    return parts


def moved(access: Access, distance: int, type: Type) -> Access:
    return Access(access.kind, type, access.offset + distance, access.steps, gcd(access.alignment, distance))


def modulus_of(steps: tuple[Step, ...]) -> int:
    """What the steps' sum is a multiple of; 0 if there are none."""
    return gcd(*[step.stride for step in steps if step.stride != HANDLE_STRIDE])


def alignment_of(access: Access) -> int:
    """The largest power of two, up to 16, that divides the address. A promise that cannot hold is ignored."""
    modulus = modulus_of(access.steps)
    proven = gcd(modulus, access.offset, 16)
    return proven if access.offset % gcd(modulus, access.alignment) else max(proven, min(access.alignment, 16))


def is_transposed(layout: Layout) -> bool:
    return layout.type.op == op.TypeMatrix and layout.element.stride > layout.stride


def find_chain(layout: Layout, access: Access, wanted: Layout | Type) -> list[Index] | None:
    """The chain that reaches exactly `wanted`, whatever values the steps' indices have."""
    steps = [(place, step) for place, step in enumerate(access.steps) if step != (0, UNBOUNDED)]
    return _descend(layout, access.offset, steps, wanted, True)


def _is_match(layout: Layout, wanted: Layout | Type) -> bool:
    if isinstance(wanted, Type):
        return layout.type is wanted
    return (layout.type, layout.stride, layout.element.stride) == (wanted.type, wanted.stride, wanted.element.stride)


def _descend(
    layout: Layout, offset: int, steps: list[tuple[int, Step]], wanted: Layout | Type, is_whole: bool
) -> list[Index] | None:
    """`is_whole` says that the layout is all of the object, so that an index which leaves it leaves the object."""
    if not offset and not steps and _is_match(layout, wanted):
        return []
    if layout.type.op == op.TypeStruct:
        is_whole = is_whole and layout.offsets == [0]
        for position, (start, member) in enumerate(zip(layout.offsets, layout.members, strict=True)):
            if is_whole or start <= offset < start + max(member.size, 1):
                rest = _descend(member, offset - start, steps, wanted, is_whole)
                if rest is not None:
                    return [Index(position), *rest]
        return None
    if layout.is_scalar:
        return None
    stride, count = layout.stride, layout.count or UNKNOWN_LENGTH
    if stride == HANDLE_STRIDE:
        position, taken = 0, [pair for pair in steps if pair[1].stride == stride]
    else:
        is_whole = is_whole and stride > 0 and not is_transposed(layout)
        position = (offset % layout.element.stride if is_transposed(layout) else offset) // max(stride, 1)
        if is_whole:
            taken = [pair for pair in steps if pair[1].stride % stride == 0]
        else:
            taken = [pair for pair in steps if pair[1] == (stride, count) and not position][:1]
        if not taken and not is_whole and not 0 <= position < count:
            return None
    left = [pair for pair in steps if pair not in taken]
    rest = _descend(layout.element, offset - position * stride, left, wanted, stride == HANDLE_STRIDE)
    terms = tuple([(place, step.stride // stride if stride else 1) for place, step in taken])
    return None if rest is None else [Index(position, terms), *rest]
