"""A Gluon function mapped over NumPy arrays."""

import struct
from collections.abc import Mapping
from typing import Any

import numpy as np

from spirula.errors import InternalError
from spirula.gluon.check import types
from spirula.gluon.embed.border import Border
from spirula.gluon.errors import LimitError, MarshalError, RunError
from spirula.gluon.native import shader, shapes
from spirula.gluon.native.code import RETRY, Shape
from spirula.gluon.native.heap import Heap
from spirula.gluon.unit import Unit
from spirula.run.devices import runner_for
from spirula.run.loading import load
from spirula.run.plan import Launch, Plan, Runner
from spirula.spirv.lift import lift

_DTYPES = {"int": "i8", "float": "f8", "bool": "u4", "f32": "f4", "i32": "i4", "u32": "u4"}
_RANGES: dict[types.Type, tuple[int, int]] = {types.BYTE: (0, 255), types.CHAR: (0, 0x10FFFF)}
# The rounds of loops that an element gets before the bytecode takes over. Mesa's CPU driver silently ends all loops
# after 65,535 rounds between the 8 or 16 elements that it runs together.
_FUEL = {"cpu": 1 << 20, "vulkan": 4000}
# Launches grow while they are this short, so that the limits and `interrupt` get their turn between them.
_LAUNCH_SECONDS = 0.02
_FIRST_LAUNCH, _LARGEST_LAUNCH = 1 << 10, 65535 * shader.GROUP
# Under a time limit, the most rounds that one launch may be able to take.
_LIMITED_ROUNDS = 1 << 28


class MapKernel:
    """Call it with an array, or one value for all, for each parameter. See docs/embedding.md.

    `retried` is how many elements of the last call were finished outside the kernel.
    """

    def __init__(self, border: Border, unit: Unit, name: str) -> None:
        self.border = border
        self.machine = border.machine
        self.name = name
        self.function = self.machine.value(unit)
        self.shader, self.parameters = shader.lower(self.machine, unit, name)
        self.result = self.shader.result
        self.parameter_types, self.result_type = shader.signature(unit.type)
        self.spirv = lift(self.shader.module)
        self.retried = 0
        module = load(self.spirv)
        self._plan = Plan(self.spirv, module, module.entry_points[0], {}, None)
        self._runners: dict[str, Runner] = {}

    def __call__(self, *arguments: Any, device: str = "cpu") -> Any:
        if len(arguments) != len(self.parameters):
            raise MarshalError(f"`{self.name}` takes {len(self.parameters)} arguments, not {len(arguments)}")
        return self.machine.run(lambda: self._map(arguments, device))

    def _map(self, arguments: tuple[Any, ...], device: str) -> Any:
        heap = Heap(bytes(self.shader.heap.data))
        groups = []
        for number, given in enumerate(zip(arguments, self.parameter_types, self.parameters, strict=True), 1):
            try:
                groups.append(self._columns(*given, heap))
            except MarshalError as error:
                raise MarshalError(f"in argument {number} of `{self.name}`: {error.message}") from None
        try:
            extent = np.broadcast_shapes(*[column.shape for group in groups for column in group])
        except ValueError as error:
            raise MarshalError(f"the arguments of `{self.name}` do not broadcast: {error}") from None
        count = int(np.prod(extent))
        kinds = shapes.kinds(self.result)
        self.machine.guard.reserve(8 * count * (len(kinds) + 1))
        uniform = [all(column.size == 1 for column in group) for group in groups]
        inputs = [
            [
                np.ascontiguousarray(column if single else np.broadcast_to(column, extent)).reshape(-1)
                for column in group
            ]
            for group, single in zip(groups, uniform, strict=True)
        ]
        outputs = [np.empty(count, _DTYPES[kind]) for kind in kinds]
        self.retried = 0
        if count:
            self._launch(inputs, uniform, outputs, count, heap, device)
        return self._value(self.result_type, self.result, iter([output.reshape(extent) for output in outputs]), extent)

    def _launch(
        self,
        inputs: list[list[Any]],
        uniform: list[bool],
        outputs: list[Any],
        count: int,
        heap: Heap,
        device: str,
    ) -> None:
        guard = self.machine.guard
        fuel = _FUEL["cpu" if device in ("cpu", "interpreter") else "vulkan"]
        largest = _LARGEST_LAUNCH
        if guard.time_limit is not None:
            fuel = min(fuel, _FUEL["vulkan"])
            largest = _LIMITED_ROUNDS // fuel
        uniform_bits = sum(single << at for at, single in enumerate(uniform))
        words = np.frombuffer(bytes(heap.data) or bytes(8), "i8")
        status = np.empty(min(count, largest), "u4")
        start, size = 0, _FIRST_LAUNCH
        while start < count:
            size = min(size, largest, count - start)
            part = slice(start, start + size)
            buffers = [
                one if single else one[part] for group, single in zip(inputs, uniform, strict=True) for one in group
            ]
            buffers += [*[output[part] for output in outputs], status[:size], words]
            launch = Launch(
                [buffers[slot.binding] for slot in self._plan.slots],
                bytearray(struct.pack("<3I", size, fuel, uniform_bits)),
                [],
                (-(-size // shader.GROUP), 1, 1),
            )
            # The runners hold devices and threads, so they are stopped between launches rather than inside one.
            seconds = self.border.shielded(self._run, launch, device)
            for at in np.flatnonzero(status[:size]).tolist():
                self._redo(start + at, int(status[at]), inputs, outputs, heap)
            start, size = start + size, size * 16 if seconds < _LAUNCH_SECONDS else size

    def _run(self, launch: Launch, device: str) -> float:
        if device not in self._runners:
            self._runners[device] = runner_for(self._plan, device)
        return self._runners[device].run(launch)

    def _redo(self, index: int, code: int, inputs: list[list[Any]], outputs: list[Any], heap: Heap) -> None:
        """Run an element that stopped as bytecode, which either finishes it or raises the same error in full."""
        value = self.function
        try:
            for shape, group in zip(self.parameters, inputs, strict=True):
                value = value(_rebuild(shape, [column[index % len(column)].item() for column in group], heap.data))
        except LimitError:
            raise
        except RunError as error:
            error.place = f"element {index}"
            raise
        if code != RETRY and not self.shader.is_approximate:
            raise InternalError(f"element {index} of `{self.name}` failed on the device, but not as bytecode")
        self.retried += 1
        if types.spine(types.structure(self.result_type))[0] is types.ARRAY:
            value = ("parts", *value)
        for output, number in zip(outputs, heap.flatten(value, self.result, []), strict=True):
            output[index] = number

    def _columns(self, value: Any, type: types.Type, shape: Shape, heap: Heap) -> list[Any]:
        """An array for each of the shape's numbers."""
        if isinstance(shape, str):
            return [_numbers(value, types.structure(type), shape)]
        row = types.structure(type)
        if isinstance(row, types.Row) and row.sort == "record":
            parts = _fields(value, list(row.fields), type)
            fields = zip(parts, row.fields.values(), shape[1][0][1], strict=True)
            return [column for field in fields for column in self._columns(*field, heap)]
        if shape[0] == "array" and shape[1] in ("int", "float") and isinstance(value, np.ndarray) and value.ndim == 1:
            offset = len(heap.data) // 8
            heap.data += _numbers(value, types.structure(types.spine(row)[1][0]), shape[1]).tobytes()
            return [np.array(offset, "i8"), np.array(len(value), "i8")]
        # An array is one value for all elements. Variants come one by one.
        several = shape[0] == "data" and isinstance(value, (list, np.ndarray))
        convert = self.border.inward(type)
        rows = [heap.flatten(convert(item), shape, []) for item in (np.ravel(_objects(value)) if several else [value])]
        extent = _objects(value).shape if several else ()
        kinds = enumerate(shapes.kinds(shape))
        return [np.array([row[at] for row in rows], _DTYPES[kind]).reshape(extent) for at, kind in kinds]

    def _value(self, type: types.Type, shape: Shape, columns: Any, extent: tuple[int, ...]) -> Any:
        """Numbers become an array, a record a structured array, a tuple a tuple, and a variant an array of objects.

        An Array adds a last axis.
        """
        row = types.structure(type)
        if isinstance(shape, str):
            return next(columns).astype(
                bool if shape == "bool" else "u1" if row is types.BYTE else _DTYPES[shape], copy=False
            )
        if not isinstance(row, types.Row):
            items = [self._value(types.spine(row)[1][0], part, columns, extent) for part in shape[1][0][1]]
            return np.stack(
                [_structured(None, list(one), extent) if isinstance(one, tuple) else one for one in items], -1
            )
        if row.sort == "variant":
            own = [next(columns).reshape(-1).tolist() for _ in shapes.kinds(shape)]
            convert, objects = self.border.outward(type), np.empty(extent, object)
            for at in range(objects.size):
                objects.flat[at] = convert(_rebuild(shape, [column[at] for column in own], b""))
            return objects
        parts = [
            self._value(*field, columns, extent) for field in zip(row.fields.values(), shape[1][0][1], strict=True)
        ]
        return (
            tuple(parts)
            if list(row.fields) == [f"_{at}" for at in range(len(parts))]
            else _structured(row, parts, extent)
        )


def _structured(row: Any, parts: list[Any], extent: tuple[int, ...]) -> Any:
    names = list(row.fields) if isinstance(row, types.Row) else [f"_{at}" for at in range(len(parts))]
    arrays = [_structured(None, list(part), extent) if isinstance(part, tuple) else part for part in parts]
    result = np.empty(extent, [(name, array.dtype) for name, array in zip(names, arrays, strict=True)])
    for name, array in zip(names, arrays, strict=True):
        result[name] = array
    return result


def _rebuild(shape: Shape, numbers: list[Any], memory: Any) -> Any:
    typed = [shapes.KINDS[kind][0](number) for kind, number in zip(shapes.kinds(shape), numbers, strict=True)]
    return Heap().rebuild(shape, iter(typed), memory, {})


def _objects(value: Any) -> Any:
    return value if isinstance(value, np.ndarray) else np.fromiter(value, object, len(value))


def _fields(value: Any, names: list[str], type: types.Type) -> list[Any]:
    if isinstance(value, tuple) and len(value) == len(names):
        return list(value)
    given = value if isinstance(value, Mapping) else getattr(getattr(value, "dtype", None), "names", None)
    if given is None and hasattr(value, "__dataclass_fields__"):
        given = value = {name: getattr(value, name) for name in value.__dataclass_fields__}
    if set(given or ()) != set(names) or (given is None and value is not None):
        raise MarshalError(f"expected a structured array, dict or tuple with the fields of {type}")
    return [value[name] for name in names]


def _numbers(value: Any, type: types.Type, kind: str) -> Any:
    """No integer may change, and none is taken from a float."""
    try:
        array = np.asarray(value)
    except ValueError as error:
        raise MarshalError(f"expected {type}: {error}") from None
    accepted = {bool: "b", int: "iu", float: "iuf"}[shapes.KINDS[kind][0]]
    if array.dtype.kind not in accepted and array.size:
        raise MarshalError(f"expected {'Bool' if kind == 'bool' else type}, found an array of {array.dtype}")
    if accepted == "iu" and array.size and (type in _RANGES or not np.can_cast(array.dtype, _DTYPES[kind])):
        low, high = _RANGES.get(type) or (np.iinfo(_DTYPES[kind]).min, np.iinfo(_DTYPES[kind]).max)
        is_surrogate = type is types.CHAR and ((array >= 0xD800) & (array < 0xE000)).any()
        if int(array.min()) < low or int(array.max()) > high or is_surrogate:
            raise MarshalError(f"expected {type}, found a number that is none")
    with np.errstate(over="ignore"):
        return array.astype(_DTYPES[kind], copy=False)
