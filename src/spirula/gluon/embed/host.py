"""Python functions and classes as a Gluon module, typed by their annotations."""

import collections.abc
import dataclasses
import enum
import inspect
import re
import sys
import typing
from collections.abc import Mapping
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar

from spirula import cache
from spirula.gluon.check import types
from spirula.gluon.check.printer import TypePrinter
from spirula.gluon.check.types import Applied, Named, Type
from spirula.gluon.core.nodes import Var
from spirula.gluon.embed.border import Border
from spirula.gluon.errors import MarshalError
from spirula.gluon.expand.metadata import Metadata
from spirula.gluon.syntax.lexer import KEYWORDS
from spirula.gluon.unit import Unit

_Result = TypeVar("_Result")
# As a return annotation, `IO[int]` makes a function an action. To Python's type checkers it is just `int`.
IO = Annotated[_Result, "IO"]

_SCALARS: dict[object, Type] = {int: types.INT, float: types.FLOAT, str: types.STRING, bool: types.BOOL}
_NUMPY_SCALARS = {"int64": types.INT, "float64": types.FLOAT, "uint8": types.BYTE, "bool": types.BOOL}


class HostModule:
    def __init__(self, border: Border, name: str) -> None:
        self.border = border
        self.name = name
        self.declared: list[Named] = []
        self.variables: dict[object, types.Variable] = {}
        self.known = {cls: named for named, cls in border.classes.items()}

    def build(self, members: Mapping[str, object]) -> tuple[Unit, Any]:
        """The module, and its value."""
        fields: dict[str, Type] = {}
        named: dict[str, Named] = {}
        metadata = Metadata(self.name)
        for name, member in members.items():
            try:
                self._check_name(name, isinstance(member, type))
                if isinstance(member, type):
                    found = self._class(member)
                    assert isinstance(found, Named)
                    named[name] = found
                else:
                    fields[name] = self._member(member)
            except MarshalError as error:
                raise MarshalError(f"cannot expose `{self.name}.{name}`: {error.message}") from None
            metadata.module[name] = Metadata(f"{self.name}.{name}#0")
            metadata.module[name].comment = inspect.getdoc(member) if callable(member) else None
        self.border.classes |= {named: cls for cls, named in self.known.items()}
        value = (("", *fields), *[self._value(members[name], field) for name, field in fields.items()])
        return self._unit(types.closed("record", fields, named), metadata), value

    def _unit(self, type: Type, metadata: Metadata) -> Unit:
        loader = self.border.machine.loader
        printer = TypePrinter(canonical=True, budget=sys.maxsize)
        unit = Unit(loader.by_key)
        unit.name, unit.result, unit.imports = self.name, 0, []
        # Modules that were compiled against the same types may be used again. Each definition has its own value.
        earlier = [key for key, other in loader.units.items() if not hasattr(other, "code")]
        unit.key = cache.key("host", self.name, printer.show(type), *map(printer.declaration, self.declared), *earlier)
        value = Var(self.name)
        value.home, value.index = unit.key, 0
        for named in self.declared:
            named.home = unit.key
        unit.parts = {"types": (type, self.declared), "metadata": metadata, "globals": [value]}
        return unit

    def _check_name(self, name: str, is_type: bool) -> None:
        if name in KEYWORDS or not re.fullmatch(r"[A-Z]\w*" if is_type else r"[a-z_]\w*", name, re.ASCII):
            start = "an upper-case" if is_type else "a lower-case"
            raise MarshalError(f"`{name}` must be an ASCII name that starts with {start} letter, and not a keyword")

    def _member(self, member: object) -> Type:
        self.variables = {}
        if not inspect.isroutine(member):
            return self._type(_annotation_of(member))
        hints = _hints(member)
        parameters = _required(member)
        for name in [*parameters, "return"]:
            if name not in hints:
                raise MarshalError(f"`{name}` has no annotation")
        arguments = [self._type(hints[name]) for name in parameters]
        result = self._type(hints["return"])
        type = types.function(arguments or ([] if types.io_result(result) else [types.UNIT]), result)
        return types.forall(tuple(self.variables.values()), type)

    def _value(self, member: Any, type: Type) -> Any:
        if not inspect.isroutine(member):
            return self.border.inward(type)(member)
        hints, parameters = _hints(member), _required(member)
        adapters = [_adapter(hints[name]) for name in parameters]
        if not any(adapters):
            return self.border.function(member, type, len(parameters))

        def adapted(*arguments: Any) -> Any:
            return member(*[adapt(one) if adapt else one for adapt, one in zip(adapters, arguments, strict=True)])

        adapted.__name__ = member.__name__
        return self.border.function(adapted, type, len(parameters))

    def _type(self, hint: Any) -> Type:
        origin, arguments = typing.get_origin(hint), typing.get_args(hint)
        if origin is Annotated:
            inner = self._type(arguments[0])
            return Applied(types.IO, (inner,)) if "IO" in arguments[1:] else inner
        if hint is None or hint is NoneType:
            return types.UNIT
        if hint in (bytes, bytearray):
            return Applied(types.ARRAY, (types.BYTE,))
        if isinstance(hint, TypeVar):
            return self.variables.setdefault(hint, types.Variable(hint.__name__.lower().strip("_") or "a"))
        if origin in (typing.Union, UnionType) and len(arguments) == 2 and NoneType in arguments:
            option = self.border.machine.loader.load("std.types").type
            assert isinstance(option, types.Row)
            return Applied(option.types["Option"], (self._type(arguments[arguments[0] is NoneType]),))
        if (origin in (list, collections.abc.Sequence) and arguments) or (origin is tuple and arguments[1:] == (...,)):
            return Applied(types.ARRAY, (self._type(arguments[0]),))
        if origin is tuple:
            return types.tuple_of([self._type(argument) for argument in arguments])
        if origin is collections.abc.Callable and arguments and isinstance(arguments[0], list):
            parameters = [self._type(argument) for argument in arguments[0]]
            return types.function(parameters or [types.UNIT], self._type(arguments[1]))
        if dtype := _dtype(hint):
            return Applied(types.ARRAY, (_NUMPY_SCALARS[dtype],))
        if not isinstance(hint, type) or hint in (list, tuple, dict, set, Any):
            raise MarshalError(f"{hint} has no Gluon type")
        return _SCALARS.get(hint) or self._class(hint)

    def _class(self, cls: Any) -> Type:
        if cls in self.known:
            return self.known[cls]
        named = self.known[cls] = Named(cls.__name__, self.name, len(self.declared))
        named.kind = types.TYPE
        self.declared.append(named)
        if issubclass(cls, enum.Enum):
            names = [member.name[0].upper() + member.name[1:] for member in cls]
            if len(set(names)) < len(names) or names == ["False", "True"]:
                raise MarshalError(f"the members of {cls.__name__} do not make distinct constructors")
            named.body = types.closed("variant", dict.fromkeys(names, types.SELF))
        elif (fields := _record_fields(cls)) is not None:
            hints = _hints(cls)
            named.body = types.closed("record", {name: self._type(hints[name]) for name in fields})
        return named


def _record_fields(cls: Any) -> list[str] | None:
    """Those of a dataclass, a `NamedTuple` or a `TypedDict`."""
    if dataclasses.is_dataclass(cls):
        return [field.name for field in dataclasses.fields(cls) if field.init]
    is_named_tuple = issubclass(cls, tuple) and hasattr(cls, "_fields") and _hints(cls)
    return list(_hints(cls)) if is_named_tuple or typing.is_typeddict(cls) else None


def _hints(owner: Any) -> dict[str, Any]:
    try:
        return typing.get_type_hints(owner, include_extras=True)
    except (NameError, TypeError) as error:
        raise MarshalError(f"its annotations cannot be read: {error}") from None


def _required(function: Any) -> list[str]:
    """The positional parameters. Any others must have defaults, which they keep."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        raise MarshalError("it has no signature") from None
    for parameter in parameters:
        if parameter.kind is parameter.KEYWORD_ONLY and parameter.default is parameter.empty:
            raise MarshalError(f"`{parameter.name}` can only be passed by keyword")
    return [one.name for one in parameters if one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD)]


def _dtype(hint: Any) -> str | None:
    """The element type of a NumPy array's annotation. A bare `ndarray` holds floats."""
    numpy = sys.modules.get("numpy")
    origin = typing.get_origin(hint) or hint
    if numpy is None or not (origin is numpy.ndarray or getattr(origin, "__name__", "") == "NDArray"):
        return None
    element: Any = (numpy.float64, *typing.get_args(hint))[-1]
    name: str = numpy.dtype((element, *typing.get_args(element))[-1]).name
    if name not in _NUMPY_SCALARS:
        raise MarshalError(f"an array of {name} has no Gluon type; use {', '.join(_NUMPY_SCALARS)}")
    return name


def _adapter(hint: Any) -> Any:
    """What turns the list that an array becomes into what the parameter's annotation promises."""
    if dtype := _dtype(hint):
        return lambda items: sys.modules["numpy"].asarray(items, dtype)
    origin = typing.get_origin(hint) or hint
    if origin in (bytes, bytearray, tuple, list):
        return lambda items: origin(items.tolist() if hasattr(items, "tolist") else items or ())
    return None


def _annotation_of(value: Any) -> Any:
    """The annotation that a constant would have."""
    if isinstance(value, list) and value:
        return list[_annotation_of(value[0])]  # type: ignore[misc]
    if type(value) is tuple:
        return tuple[*map(_annotation_of, value)]  # type: ignore[misc]
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(value, numpy.ndarray):
        return numpy.ndarray[Any, value.dtype.type]
    return type(value)
