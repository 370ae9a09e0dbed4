"""Converters that are written out part by part, since in Python a loop or a call costs more than the check in it.

The text depends only on the number and kinds of the parts. Names and tags reach it as values, never as text.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from spirula.gluon.embed.scalars import SHORTCUTS, Converter, in_field
from spirula.gluon.embed.values import Record, Variant
from spirula.gluon.errors import MarshalError

_GLOBALS = {"MarshalError": MarshalError, "Record": Record, "Variant": Variant, "in_field": in_field}


@lru_cache(1000)
def _maker(names: tuple[str, ...], body: str) -> Any:
    namespace: dict[str, Any] = dict(_GLOBALS)
    exec(f"def make({', '.join(names)}):\n def convert(value):\n  {body}\n return convert", namespace)
    return namespace["make"]


def _write(lines: list[str], converters: Sequence[Converter], **values: Any) -> Converter:
    """A function of `value`. In it part N is `pN`, its converter `cN`, and if `tag` is a record's, its name `nameN`."""
    values |= {f"c{at}": converter for at, converter in enumerate(converters)}
    if isinstance(values.get("tag"), tuple):
        values |= {f"name{at}": name for at, name in enumerate(values["tag"][1:])}
    return _maker(tuple(values), "\n  ".join(lines))(*values.values())  # type: ignore[no-any-return]


def _converted(converters: Sequence[Converter]) -> list[str]:
    return [SHORTCUTS.get(one, "{1}({0})").format(f"p{at}", f"c{at}") for at, one in enumerate(converters)]


def _listed(form: str, items: Sequence[object]) -> str:
    return "".join([form.format(at=at, item=item) + ", " for at, item in enumerate(items)])


def call(function: Any, inputs: list[Converter], output: Converter, action: Any) -> Converter:
    """From a tuple of arguments to the result. With an `action`, the function's result is called with that."""
    *arguments, result = _converted([*inputs, output])
    lines = [
        f"[{_listed('p{at}', inputs)}] = value",
        f"p{len(inputs)} = function({', '.join(arguments)}){'(action)' * bool(action)}",
        f"return {result}",
    ]
    return _write(lines, [*inputs, output], function=function, action=action)


def to_variant(converters: list[Converter]) -> Converter:
    lines = [
        "result = new(Variant)",
        f"result.name, {_listed('p{at}', converters)} = value",
        f"result.arguments = ({_listed('{item}', _converted(converters))})",
        "return result",
    ]
    return _write(lines, converters, new=object.__new__)


def from_arguments(tag: str, converters: list[Converter]) -> Converter:
    lines = [f"[{_listed('p{at}', converters)}] = value", f"return tag, {_listed('{item}', _converted(converters))}"]
    return _write(lines, converters, tag=tag)


def to_record(tag: tuple[str, ...], converters: list[Converter], is_tuple: bool, otherwise: Converter) -> Converter:
    """`otherwise` takes any value but a plain record with exactly these fields."""
    parts = _converted(converters)
    lines = ["if value.__class__ is not tuple or value[0] != tag: return otherwise(value)"]
    lines += [f"_, {_listed('p{at}', parts)} = value"]
    if is_tuple:
        lines += [f"return {_listed('{item}', parts)}"]
    else:
        lines += [
            "result = Record()",
            *[f"result[name{at}] = {part}" for at, part in enumerate(parts)],
            "return result",
        ]
    return _write(lines, converters, tag=tag, otherwise=otherwise)


def from_record(tag: tuple[str, ...], converters: list[Converter], is_tuple: bool, otherwise: Converter) -> Converter:
    """`otherwise` takes any value but a plain tuple or dictionary with exactly these fields."""
    parts = _converted(converters)
    is_other = "value.__class__ is not " + ("tuple" if is_tuple else "dict and value.__class__ is not Record")
    lines = [
        f"if {is_other} or len(value) != {len(parts)}: return otherwise(value)",
        f"try: {_listed('p{at}', parts)} = {'value' if is_tuple else _listed('value[name{at}]', parts)}",
        "except KeyError: return otherwise(value)",
        "try:",
        *[f" at = {at + 1}; p{at} = {part}" for at, part in enumerate(parts)],
        "except MarshalError as error: raise in_field(tag[at], error) from None",
        f"return tag, {_listed('p{at}', parts)}",
    ]
    return _write(lines, converters, tag=tag, otherwise=otherwise)


def from_list(converter: Converter, otherwise: Converter) -> Converter:
    """To an array. `otherwise` takes any value but a plain list."""
    lines = [
        "if value.__class__ is not list: return otherwise(value)",
        "items = []",
        f"for p0 in value: items.append({_converted([converter])[0]})",
        "return tuple(items)",
    ]
    return _write(lines, [converter], otherwise=otherwise)
