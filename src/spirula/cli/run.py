"""`spirula run`: run a kernel on .npy files."""

import ast
import io
import re
from tokenize import TokenError
from typing import Any

import numpy as np

from spirula import files
from spirula.cli.arguments import Parser
from spirula.driver.kernel import kernel
from spirula.errors import Error

VALUES = """A value is a number, a list such as 1,2,3, a .npy file, or a new array of zeros such as float32[64,4].
Values go to the kernel in order, or by name as NAME=VALUE. Input files are never changed: an array is printed if
the kernel changed it, unless VALUE ends in :OUT.npy, which saves it there."""


def _parser() -> Parser:
    parser = Parser("run", f"Run a compute kernel. {VALUES} For a Gluon program, see `spirula run X.glu --help`.")
    parser.add_argument("kernel", help="SPIR-V, or a source file that `spirula build` takes")
    parser.add_argument("values", nargs="*", metavar="[NAME=]VALUE")
    parser.add_argument("--entry", metavar="NAME")
    parser.add_argument("--device", default="auto", help="auto, cpu, vulkan, vulkan:NAME or interpreter")
    parser.add_argument("--size", metavar="X[,Y[,Z]]", help="the number of invocations")
    parser.add_argument("--groups", metavar="X[,Y[,Z]]", help="or the number of workgroups")
    parser.add_argument("--group", metavar="X[,Y[,Z]]", help="the workgroup size, if the kernel leaves it open")
    parser.add_argument("--subgroup", type=int, metavar="N", help="the subgroup size")
    for flag, key in (("binding", "[SET.]NUMBER"), ("push", "INDEX"), ("constant", "ID")):
        parser.add_argument(f"--{flag}", action="append", default=[], metavar=f"{key}=VALUE", help="or by name")
    return parser


class Arrays:
    """The arrays of one run. A file that is named twice is one array."""

    def __init__(self) -> None:
        self.loaded: dict[str, Any] = {}
        self.watched: list[tuple[str, Any, bytes | None]] = []
        self.saved: list[tuple[str, Any]] = []

    def value(self, text: str) -> Any:
        source, colon, target = text.rpartition(":")
        if not (colon and target.endswith(".npy") and source.endswith((".npy", "]"))):
            source, target = text, ""
        if source.endswith(".npy"):
            is_new = source not in self.loaded
            array = self.loaded[source] = _read_array(source) if is_new else self.loaded[source]
        elif source.endswith("]") and source[:1].isalpha():
            array, is_new = _zeros(source), True
        else:
            return _literal(source)
        if target:
            self.saved.append((target, array))
        elif is_new:
            self.watched.append((source, array, array.tobytes() if source in self.loaded else None))
        return array

    def report(self) -> None:
        for path, array in self.saved:
            data = io.BytesIO()
            np.save(data, array)
            files.write_bytes(path, data.getvalue())
        for name, array, original in self.watched:
            if array.tobytes() != original and not any(array is saved for _, saved in self.saved):
                print(f"{name}: {array}")


def _read_array(path: str) -> Any:
    try:
        return np.lib.format.read_array(io.BytesIO(files.read_bytes(path))).copy(order="C")
    except (ValueError, EOFError, SyntaxError, TypeError, TokenError) as error:
        raise Error(f"not a .npy file of numbers: {error}", path) from None


def _zeros(text: str) -> Any:
    dtype, _, shape = text[:-1].partition("[")
    try:
        return np.zeros(_literal(shape), dtype)
    except (TypeError, ValueError, SyntaxError):
        raise Error(f"'{text}' is not a type and a shape, such as float32[64]") from None


def _literal(text: str | None) -> Any:
    if text is None or text.lower() in ("true", "false"):
        return text and text.lower() == "true"
    try:
        return float(text) if text.lstrip("+-") in ("inf", "nan") else ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError):
        raise Error(f"'{text}' is not a number, a list, a .npy file or an array such as float32[64]") from None


def _keyed(pairs: list[str], arrays: Arrays) -> dict[object, Any]:
    found: dict[object, Any] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise Error(f"'{pair}' is not KEY=VALUE")
        numbers = tuple(map(int, key.split("."))) if re.fullmatch(r"\d{1,9}(\.\d{1,9})?", key) else ()
        found[numbers if len(numbers) > 1 else numbers[0] if numbers else key] = arrays.value(value)
    return found


def main(arguments: list[str]) -> int:
    options = _parser().parse_intermixed_args(arguments)
    loaded, arrays = kernel(options.kernel, options.entry), Arrays()
    positional, named = [], {}
    for text in options.values:
        name, equals, value = text.partition("=")
        if equals and name.isidentifier():
            named[name] = arrays.value(value)
        else:
            positional.append(arrays.value(text))
    settings = {name: _literal(getattr(options, name)) for name in ("size", "groups", "group")}
    settings |= {"device": options.device, "subgroup": options.subgroup, "push": _keyed(options.push, arrays)}
    settings |= {"bindings": _keyed(options.binding, arrays), "constants": _keyed(options.constant, arrays)}
    for name in named.keys() & settings.keys():
        raise Error(f"give '{name}' with --binding, --push or --constant: it is also the name of an option")
    loaded(*positional, **settings, **named)
    arrays.report()
    return 0
