"""Turning a call's Python values into buffers, push constants and specialization constants."""

from __future__ import annotations

import numbers
import operator
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from spirula.errors import Error
from spirula.ir import generated_opcodes as op
from spirula.ir.evaluate_scalars import is_number
from spirula.ir.floats import bits_of
from spirula.ir.nodes import Type
from spirula.run.plan import Array, Slot, slots_of
from spirula.spirv.layout import Layout, Layouts
from spirula.spirv.reflect import Interface, type_name


@dataclass(frozen=True)
class Parameter:
    """Something that a caller can give. A place that the module lacks is skipped.

    `number` is a binding of `set`, an offset in the push constants, or a specialization constant's id.
    `layout` is that of a value. For a buffer it may be None, and lets a dict stand for an array.
    `dtypes` are the scalar types that a buffer may hold, such as "f4" or "i2"; if empty, it may hold any.
    Bytes pass for any of them, unless the source declared the type and so `takes_bytes` is False.
    """

    names: tuple[str, ...]
    place: Literal["binding", "push", "constant"]
    number: int
    layout: Layout | None = None
    dtypes: frozenset[str] = frozenset()
    set: int = 0
    takes_bytes: bool = True

    def __str__(self) -> str:
        place = {"binding": "binding", "push": "the push constant at offset", "constant": "constant"}[self.place]
        return f"'{self.names[0]}'" if self.names else f"{place} {self.number}"


def parameters_of(interface: Interface) -> list[Parameter]:
    """The bindings, the members of the push constants and the specialization constants, each in order."""
    parameters = [_buffer_parameter(slot) for slot in slots_of(interface.resources)]
    if interface.push_constants:
        block = interface.push_constants.layout
        for index, member in enumerate(block.members):
            names = _some(block.type.member_names.get(index))
            parameters.append(Parameter(names, "push", block.offsets[index], member))
    for constant in interface.constants:
        parameters.append(Parameter(_some(constant.name), "constant", constant.id, Layouts().of(constant.type)))
    return parameters


def _some(name: str | None) -> tuple[str, ...]:
    return (name,) if name else ()


def _buffer_parameter(slot: Slot) -> Parameter:
    names = tuple(name for resource in slot.resources for name in resource.names)
    held = [_scalar_types(resource.layout) for resource in slot.resources]
    is_plain = all(len(types) == 1 and "" not in types for types in held)
    dtypes = frozenset[str]().union(*held) if is_plain else frozenset()
    return Parameter(names, "binding", slot.binding, slot.resources[0].layout, dtypes, slot.set)


def _scalar_types(layout: Layout) -> set[str]:
    if layout.is_scalar:
        kind = "f" if layout.type.op == op.TypeFloat else "i"
        return {f"{kind}{layout.size}" if is_number(layout.type) else ""}
    return {type for part in layout.members or [layout.element] for type in _scalar_types(part)}


def scalar_bits(type: Type, value: Any, what: object) -> int:
    """Python's numbers take the parameter's type. One that would change its value is refused."""
    if type.op == op.TypeFloat:
        if isinstance(value, float | numbers.Real) and is_number(type):
            try:
                return bits_of(float(value), type.width)
            except OverflowError:
                raise Error(f"{what} takes {type_name(type)}, and this number does not fit") from None
    elif isinstance(value, int | np.integer | np.bool_):
        # Shaders often declare as unsigned what they use as signed, and the reverse.
        width = type.width or 64
        if -(1 << width - 1) * (width > 1) <= int(value) < 1 << width:
            return int(value) & (1 << width) - 1
        raise Error(f"{what} takes {type_name(type)}, and {value} does not fit")
    raise Error(f"{what} takes {type_name(type)}, not {value.__class__.__name__}")


def pack(
    layout: Layout, value: Any, data: bytearray, offset: int, what: object, addressed: list[tuple[int, Array]] | None
) -> None:
    """Write a value at `offset`. An array given for a 64-bit integer or a pointer goes to `addressed` instead."""
    if layout.is_scalar:
        if isinstance(value, np.ndarray):
            if value.ndim and addressed is not None and layout.size == 8 and layout.type.op != op.TypeFloat:
                addressed.append((offset, value))
                return
            value = value if value.ndim else value[()]
        data[offset : offset + layout.size] = scalar_bits(layout.type, value, what).to_bytes(layout.size, "little")
        return
    if isinstance(value, bytes) and len(value) == layout.size:
        data[offset : offset + layout.size] = value
        return
    if layout.members and isinstance(value, np.ndarray | np.void) and value.dtype.names and value.size == 1:
        value = value.item()
    if layout.members and isinstance(value, Mapping):
        names = [layout.type.member_names.get(index, index) for index in range(layout.count)]
        if set(value) != set(names):
            raise Error(f"{what} takes the members {', '.join(map(str, names))}")
        value = [value[name] for name in names]
    if not isinstance(value, list | tuple | np.ndarray) or np.ndim(value[:0]) == 0 or len(value) != layout.count:
        raise Error(f"{what} takes a sequence of {layout.count} for {type_name(layout.type)}")
    for index, part in enumerate(value):
        pack(layout.part(index), part, data, offset + layout.offset(index), what, addressed)


def array_of(parameter: Parameter, value: Any, is_written: bool) -> Array:
    """The caller's own memory as an array, or a new array for a block that is given as a dict."""
    if not isinstance(value, np.ndarray):
        if isinstance(value, Mapping) and parameter.layout and not is_written:
            data = bytearray(-(-parameter.layout.size // 16) * 16)
            pack(parameter.layout, value, data, 0, parameter, None)
            return np.frombuffer(data, "u1")
        try:
            value = np.asarray(memoryview(value))
        except (TypeError, ValueError):
            raise Error(f"{parameter} takes an array, not {type(value).__name__}") from None
    dtype = value.dtype
    if dtype.hasobject or not dtype.isnative:
        raise Error(f"{parameter} takes numbers in the machine's byte order, not {dtype}")
    if parameter.dtypes and dtype.kind != "V" and not (dtype.char == "B" and parameter.takes_bytes):
        held = (
            f"f{dtype.itemsize // 2}" if dtype.kind == "c" else f"{'f' if dtype.kind == 'f' else 'i'}{dtype.itemsize}"
        )
        if held not in parameter.dtypes:
            wanted = " or ".join(sorted(str(np.dtype(one)) for one in parameter.dtypes))
            advice = "; convert it, or view it as uint8 to pass raw bytes" if parameter.takes_bytes else ""
            raise Error(f"{parameter} holds {wanted}, not {dtype}{advice}")
    if is_written and not value.flags.writeable:
        raise Error(f"the kernel writes to {parameter}, but the array is read-only")
    return value  # type: ignore[no-any-return]


def three(name: str, value: Any, least: int) -> tuple[int, int, int]:
    """A size in up to three dimensions."""
    try:
        sizes = [operator.index(one) for one in (value if isinstance(value, tuple | list) else (value,))]
    except TypeError:
        sizes = []
    if not 1 <= len(sizes) <= 3 or min(sizes) < least or max(sizes) >> 32:
        raise Error(f"{name} takes one to three whole numbers from {least} to 2^32 - 1, not {value!r}")
    sizes += (1, 1)
    return sizes[0], sizes[1], sizes[2]
