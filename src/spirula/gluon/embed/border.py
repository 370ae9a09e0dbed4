"""Values across the border, checked against their Gluon types.

Each type gets its two converters once. They are plain Python closures, so that deep values need no C stack.
"""

import dataclasses
import enum
import operator
import sys
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from spirula.errors import Error
from spirula.gluon.check import types
from spirula.gluon.check.types import End, Function, Named, Row, Type
from spirula.gluon.check.unify import Unifier
from spirula.gluon.embed import unrolled
from spirula.gluon.embed.scalars import NARROW, SCALARS, Converter, in_field, mismatch, same, to_bool, to_unit
from spirula.gluon.embed.values import Foreign, Opaque, Record, Variant
from spirula.gluon.errors import MarshalError, RunError
from spirula.gluon.runtime.calls import BOUNDED, NONE, PURE, UNIT, curry, uncurried
from spirula.gluon.runtime.machine import Machine

_DTYPES = {types.INT: "int64", types.FLOAT: "float64", types.BYTE: "uint8", types.BOOL: "bool"}
# The most parts that a type may have for its values to cross unwatched.
_SMALL_TYPE = 64
_EAGER_ALIASES = 3
_MAX_UNROLLED = 64


class Border:
    def __init__(self, machine: Machine, numpy: bool) -> None:
        self.machine = machine
        self.numpy = numpy
        # The host's dataclasses, enums and opaque classes.
        self.classes: dict[Type, Any] = {}
        self._made: dict[tuple[Type, ...], tuple[Converter, Converter]] = {}
        # The aliases inside each other whose converters are being made.
        self._depth = 0

    def outward(self, type: Type) -> Converter:
        return self._converters(type)[0]

    def inward(self, type: Type) -> Converter:
        return self._converters(type)[1]

    def _converters(self, type: Type) -> tuple[Converter, Converter]:
        while isinstance(type := types.resolve(type), types.Forall):
            type = type.body
        head, arguments = types.spine(type)
        if head in SCALARS:
            return SCALARS[head]
        if isinstance(head, Named) and head.module == "std.gpu.prim":
            return same, NARROW[head.name]
        if head is types.BOOL:
            return same, to_bool
        if not isinstance(head, Named) or head is types.ARROW or head.body is None:
            return self._make(type)
        key = (head, *arguments)
        if known := self._made.get(key):
            return known
        if len(self._made) > 10_000:
            self._made.clear()
        # An alias may be recursive, so inside itself or several others its converters wait for the first value.
        made: list[Converter] = []

        def delayed(direction: int) -> Converter:
            def convert(value: Any) -> Any:
                if not made:
                    made.extend(self._make(type))
                return made[direction](value)

            return convert

        converters = self._made[key] = delayed(0), delayed(1)
        if self._depth < _EAGER_ALIASES:
            self._depth += 1
            try:
                converters = self._made[key] = self._make(type)
            finally:
                self._depth -= 1
            made[:] = converters
        return converters

    def _make(self, type: Type) -> tuple[Converter, Converter]:
        head, arguments = types.spine(type)
        if head in self.classes:
            return self._host_class(type, self.classes[head])
        if isinstance(head, Named) and (head.module, head.name) == ("std.list", "List"):
            return self._list(type, arguments[0])
        if (body := types.expand_once(type)) is not None and not isinstance(body, Row):
            return self._converters(body)
        shape = types.structure(type)
        if isinstance(shape, (types.Variable, types.Unknown)):
            return (
                lambda value: value.value if isinstance(value, Foreign) else Opaque(value, shape),
                lambda value: value._value if isinstance(value, Opaque) and value.type is shape else Foreign(value),
            )
        if head is types.ARRAY:
            return self._array(type, arguments[0])
        if isinstance(shape, Function) or head is types.IO:
            return (lambda value: self.callable(value, type)), (lambda value: self.function(value, type))
        if isinstance(shape, Row):
            return self._record(type, shape) if shape.sort == "record" else self._variant(type, shape)
        return (lambda value: Opaque(value, type)), (lambda value: _unwrap(value, type))

    def _host_class(self, type: Type, cls: Any) -> tuple[Converter, Converter]:
        row = types.structure(type)
        outward: Converter = operator.attrgetter("value")
        inward: Converter = Foreign
        if isinstance(row, Row) and issubclass(cls, enum.Enum):
            members = dict(zip(row.fields, cls, strict=True))
            tags = {member: (sys.intern(name),) for name, member in members.items()}
            outward, inward = (lambda value: members[value[0]]), tags.__getitem__
        elif isinstance(row, Row):
            fields, from_fields = self._record(type, row, tuples=False)
            outward = lambda value: self.in_host(cls, (), fields(value) or {})  # noqa: E731
            return outward, from_fields

        def checked(value: Any) -> Any:
            if not isinstance(value, cls):
                raise mismatch(value, type)
            return inward(value)

        return outward, checked

    def _array(self, type: Type, element: Type) -> tuple[Converter, Converter]:
        item_out, item_in = self._converters(element)
        dtype = _DTYPES.get(types.resolve(element)) or _DTYPES.get(types.expand(element))  # type: ignore[call-overload]

        def outward(value: Any) -> Any:
            if self.numpy and dtype:
                import numpy

                return numpy.array(value, dtype)
            return list(value) if item_out is same else [item_out(item) for item in value]

        def inward(value: Any) -> Any:
            if hasattr(value, "tolist") and getattr(value, "shape", None) != ():
                is_exact = dtype and getattr(value, "dtype", None) == dtype and value.ndim == 1
                return tuple(value.tolist()) if is_exact else tuple([item_in(item) for item in value.tolist()])
            if not isinstance(value, (list, tuple, range, bytes, bytearray)):
                raise mismatch(value, type)
            return tuple([item_in(item) for item in value])

        return outward, unrolled.from_list(item_in, inward)

    def _list(self, type: Type, element: Type) -> tuple[Converter, Converter]:
        item_out, items_in = self.outward(element), self._array(type, element)[1]

        def outward(value: Any) -> Any:
            items, rest = [], value
            while rest.__class__ is tuple and len(rest) > 1:
                items.append(item_out(rest[1]))
                rest = rest[2]
            return items if rest.__class__ is tuple else Opaque(value, type)

        def inward(value: Any) -> Any:
            if isinstance(value, Opaque):
                return _unwrap(value, type)
            result: tuple[Any, ...] = ("Nil",)
            for item in items_in(value)[::-1]:
                result = ("Cons", item, result)
            return result

        return outward, inward

    def _record(self, type: Type, row: Row, tuples: bool = True) -> tuple[Converter, Converter]:
        names = list(row.fields)
        fields = {name: self._converters(field) for name, field in row.fields.items()}
        is_closed = isinstance(row.tail, End)
        is_tuple = tuples and is_closed and len(names) != 1 and names == [f"_{at}" for at in range(len(names))]
        if is_tuple and not names:
            return (lambda _: None), to_unit

        tag, labels = ("", *names), fields.keys()

        def outward(value: Any) -> Any:
            # Only a value that contains itself is a list.
            if value.__class__ is list and tuples:
                return Opaque(value, type)
            record = Record()
            for at, name in enumerate(value[0]):
                if name in fields:
                    record[name] = fields[name][0](value[at])
                elif at and isinstance(value[at], Foreign):
                    record[name] = value[at].value
            return tuple(record.values()) if is_tuple else record

        def inward(value: Any) -> Any:
            if value.__class__ is Opaque and _fits(value, type):
                return value._value
            given = _fields_of(value, type)
            items: list[Any] = [tag]
            unknown = () if given.keys() == labels else check_names(value, given)
            for name in names:
                try:
                    items.append(fields[name][1](given[name]))
                except MarshalError as error:
                    raise in_field(name, error) from None
            for name in unknown:
                items[0] += (str(name),)
                items.append(Foreign(given[name]))
            return tuple(items)

        def check_names(value: Any, given: Mapping[str, Any]) -> list[str]:
            """The fields that only an open row has room for."""
            unknown = [name for name in given if name not in fields]
            if lacking := [name for name in names if name not in given]:
                raise mismatch(value, type, f"`{lacking[0]}` is missing")
            if is_closed:
                raise mismatch(value, type, f"`{unknown[0]}` is unknown")
            return unknown

        if not 0 < len(names) <= _MAX_UNROLLED:
            return outward, inward
        return (
            unrolled.to_record(tag, [pair[0] for pair in fields.values()], is_tuple, outward),
            unrolled.from_record(tag, [pair[1] for pair in fields.values()], is_tuple, inward),
        )

    def _variant(self, type: Type, row: Row) -> tuple[Converter, Converter]:
        cases = {name: [arrow.argument for arrow in types.signature(field)[0]] for name, field in row.fields.items()}
        if isinstance(row.tail, End) and list(cases.items()) == [("False", []), ("True", [])]:
            return same, to_bool
        converters = {name: [self._converters(part) for part in parts] for name, parts in cases.items()}
        if [(name, len(parts)) for name, parts in cases.items()] == [("None", 0), ("Some", 1)]:
            if not _may_be_none(cases["Some"][0]):
                some_out, some_in = converters["Some"][0]

                def to_optional(value: Any) -> Any:
                    if value.__class__ is list:
                        return Opaque(value, type)
                    return some_out(value[1]) if len(value) > 1 else None

                def from_optional(value: Any) -> Any:
                    if value.__class__ is Opaque and _fits(value, type):
                        return value._value
                    return NONE if value is None else ("Some", some_in(value))

                return to_optional, from_optional
        # Existential arguments have types that Python could not be held to.
        hidden = {name for name, field in row.fields.items() if isinstance(field, types.Forall)}
        hidden |= {name for name, field in row.fields.items() if types.signature(field)[1] is not types.SELF}
        shown = {name: pairs for name, pairs in converters.items() if name not in hidden}
        outwards = {name: unrolled.to_variant([pair[0] for pair in pairs]) for name, pairs in shown.items()}
        inwards = {name: unrolled.from_arguments(name, [pair[1] for pair in pairs]) for name, pairs in shown.items()}

        def outward(value: Any) -> Any:
            return outwards[value[0]](value) if value.__class__ is tuple and value[0] in shown else Opaque(value, type)

        def inward(value: Any) -> Any:
            if isinstance(value, Variant) and value.name in shown and len(value.arguments) == len(shown[value.name]):
                return inwards[value.name](value.arguments)
            return _unwrap(value, type)

        return outward, inward

    def callable(self, function: Any, type: Type) -> Any:
        """A Gluon function as a Python one. Given all its arguments it also runs the IO action that it returns."""
        arrows, result = _arrows(type)
        if arrows and arrows[0].implicit:
            return _NeedsType(function, type)
        performed = types.io_result(result)
        inputs = [self.inward(arrow.argument) for arrow in arrows]
        output, count = self.outward(performed or result), len(arrows)
        takes_unit = count == 1 and types.layout(arrows[0].argument) == ()
        guard = self.machine.guard
        direct: Any = uncurried(function, count)

        def apply(arguments: tuple[Any, ...]) -> Any:
            value = function
            for convert, argument in zip(inputs, arguments, strict=False):
                value = value(convert(argument))
            if len(arguments) < count:
                return self.callable(value, arrows[len(arguments) - 1].result)
            return output(value(UNIT) if performed else value)

        def call(*arguments: Any) -> Any:
            if len(arguments) == count:
                if not is_instant:
                    return guard.run(convert_and_call, arguments, is_pure)
                try:
                    return convert_and_call(arguments)
                except RunError as error:
                    raise guard.explain(error) from None
            if not (0 < len(arguments) < count or (takes_unit and not arguments)):
                raise MarshalError(f"a function of type {type} cannot take {len(arguments)} arguments")
            return guard.run(apply, arguments or (None,))

        convert_and_call = unrolled.call(direct, inputs, output, UNIT if performed else None) if direct else apply
        mark = direct.__doc__ if direct and not performed else None
        is_pure = mark in (BOUNDED, PURE)
        # No limit can be reached by a few operations on small values.
        is_instant = mark == BOUNDED and self._are_small([*[one.argument for one in arrows], result])
        return call

    def _are_small(self, pending: list[Type]) -> bool:
        """Whether the types' values have a few parts, whose crossing runs no code of the host."""
        for count, type in enumerate(pending):
            shape = types.structure(type)
            if count > _SMALL_TYPE or types.spine(type)[0] in self.classes:
                return False
            if isinstance(shape, Row) and shape.sort == "variant":
                pending += [arrow.argument for field in shape.fields.values() for arrow in types.signature(field)[0]]
            elif isinstance(shape, Row):
                pending += shape.fields.values()
            elif shape not in SCALARS and not isinstance(shape, types.Variable):
                return False
        return True

    def function(self, function: Any, type: Type, arity: int | None = None) -> Any:
        """A Python function as a Gluon one. It is called with `arity` arguments, or all that the type has."""
        if isinstance(function, (Opaque, _NeedsType)):
            return _unwrap(function, type)
        if not callable(function):
            raise mismatch(function, type)
        arrows, result = _arrows(type, arity or None)
        performed = types.io_result(result)
        outputs = [self.outward(arrow.argument) for arrow in arrows][:arity]
        convert = self.inward(performed or result)
        name = getattr(function, "__name__", "the host's function")

        def call(*arguments: Any) -> Any:
            value = self.in_host(
                function, [output(argument) for output, argument in zip(outputs, arguments, strict=False)], {}
            )
            try:
                return convert(value)
            except MarshalError as error:
                raise MarshalError(f"in the result of `{name}`: {error.message}") from None

        return curry(len(arrows) + bool(performed))(call)

    def shielded(self, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        """Make a call that no limit interrupts."""
        guard = self.machine.guard
        guard.deepen()
        was_in_host, guard.in_host = guard.in_host, True
        try:
            guard.check()
            return function(*arguments, **keywords)
        finally:
            guard.in_host = was_in_host
            guard.check()

    def in_host(self, function: Any, arguments: Any, keywords: Mapping[str, Any]) -> Any:
        """Call the host. Its exceptions become errors that a script can catch."""
        try:
            return self.shielded(function, *arguments, **keywords)
        except (RunError, RecursionError, MemoryError):
            raise
        except Exception as error:
            message = error.message if isinstance(error, Error) else f"{error.__class__.__name__}: {error}"
            raise RunError(message) from error


class _NeedsType(Opaque):
    """A function with implicit arguments, which only Gluon can find."""

    def __call__(self, *arguments: Any) -> Any:
        raise MarshalError(f"{self.type} has implicit arguments; pass `get_global` a type that settles them")


def _arrows(type: Type, limit: int | None = None) -> tuple[list[Function], Type]:
    """The parameters that can be given at once, through aliases, and the result."""
    arrows: list[Function] = []
    while isinstance(arrow := types.structure(type), Function) and len(arrows) < (limit or 64):
        if arrow.implicit and arrows:
            break
        arrows.append(arrow)
        type = arrow.result
    return arrows, type


def _may_be_none(type: Type) -> bool:
    row = types.structure(type)
    return isinstance(row, Row) and list(row.fields) in ([], ["None", "Some"])


@lru_cache(1000)
def _dataclass_fields(cls: Any) -> list[str] | None:
    return [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else None


def _fields_of(value: Any, type: Type) -> Mapping[str, Any]:
    if (names := _dataclass_fields(value.__class__)) is not None:
        return {name: getattr(value, name) for name in names}
    if isinstance(value, Mapping):
        return value
    if isinstance(value, (tuple, list)):
        names = getattr(value, "_fields", None) or [f"_{at}" for at in range(len(value))]
        return dict(zip(names, value, strict=True))
    raise mismatch(value, type)


def _fits(value: Opaque, type: Type) -> bool:
    return Unifier().fits(type, value.type)


def _unwrap(value: Any, type: Type) -> Any:
    if not isinstance(value, Opaque) or not _fits(value, type):
        raise mismatch(value, type)
    return value._value
