"""A kernel from OpenCL C, C, Rust or LLVM IR, which takes its arguments in the order of the source."""

from __future__ import annotations

import operator
from functools import cache
from typing import Any

import numpy as np

from spirula.driver.build import compile_kernels
from spirula.driver.from_llvm import from_llvm
from spirula.driver.kernel import Kernel, Source
from spirula.errors import Error
from spirula.ir.module import Module
from spirula.llvm.lower.arguments import BUFFER, LOCAL_ARRAY, VALUE, Argument
from spirula.llvm.lower.context import DIMENSIONS, FUSED_FMA, TABLES, TRAP_CODE
from spirula.llvm.lower.kernels import Signature
from spirula.run.arguments import Parameter, array_of, pack
from spirula.run.plan import Plan, Runner
from spirula.spirv.layout import Layouts

_WORD = Layouts().of(Module().integer())
_OPTIONS = ("size", "group", "device", "groups", "subgroup", "bindings", "push", "constants")
_FUSION_FACTS = [(f"{FUSED_FMA}{width}", width) for width in (32, 64)]
_PROBE = """define void @probe(ptr %numbers) {
    %all = load [3 x T], ptr %numbers
    %x = extractvalue [3 x T] %all, 0
    %y = extractvalue [3 x T] %all, 1
    %z = extractvalue [3 x T] %all, 2
    %result = call afn T @llvm.fma.fW(T %x, T %y, T %z)
    store T %result, ptr %numbers
    ret void
}"""


def load_kernel(path: str, entry: str | None, flags: list[str]) -> Kernel:
    data, signatures = compile_kernels(path, entry, flags, is_run_here=True)
    return SourceKernel(data, signatures[0], path)


@cache
def _fuses(device: str, width: int) -> int:
    """Whether the device's own `fma` rounds once, which spares kernels the emulation."""
    text = _PROBE.replace("T", "float" if width == 32 else "double").replace("W", str(width))
    step = 2.0 ** (-16 if width == 32 else -40)
    numbers = np.array([1 + step, 1 - step, -1], f"f{width // 8}")
    Kernel(Source(from_llvm(text.encode(), None)[0]))(numbers, size=1, device=device)
    return int(numbers[0] == -step * step)


def _parameter(argument: Argument) -> Parameter:
    names, scalar = (argument.declaration.name,), argument.declaration.scalar
    if argument.kind == BUFFER:
        dtypes = frozenset([scalar] if scalar else [])
        return Parameter(names, "binding", argument.number, dtypes=dtypes, takes_bytes=False)
    if argument.kind == LOCAL_ARRAY:
        return Parameter(names, "constant", argument.number, _WORD)
    return Parameter(names, "push", argument.number, argument.layout)


class SourceKernel(Kernel):
    """It passes on what the caller gives, and adds the lengths of slices, the dimensions and its own buffers."""

    def __init__(self, data: bytes, signature: Signature, path: str) -> None:
        self.signature = signature
        self._own = [_parameter(argument) for argument in signature.arguments]
        self._names = [one.declaration.name for one in signature.arguments if not one.declaration.is_length]
        passed = [one for one in self._own if one.place != "push" or signature.value_binding is None]
        if signature.value_binding is not None:
            passed.append(Parameter((), "binding", signature.value_binding))
        own = signature.own_bindings
        passed += [Parameter((), "binding", own[name]) for name in (TABLES, TRAP_CODE) if name in own]
        self._tables = [np.frombuffer(signature.tables, np.uint8).copy()] if signature.tables else []
        self._is_plain = passed == self._own and len(self._names) == len(passed)
        self._is_plain &= all(argument.kind != LOCAL_ARRAY for argument in signature.arguments)
        super().__init__(Source(data, signature.name, passed, has_exact_size=True), path)
        self._facts = {constant.name: constant.id for constant in self.interface.constants}
        self._is_plain &= DIMENSIONS not in self._facts

    def prepare(self, device: str, chosen: dict[int, int], subgroup: int | None = None) -> tuple[Plan, Runner]:
        for name, width in _FUSION_FACTS:
            if name in self._facts:
                chosen = {self._facts[name]: _fuses(device, width)} | chosen
        return super().prepare(device, chosen, subgroup)

    def __call__(self, /, *arguments: Any, **named: Any) -> None:
        if self._is_plain and len(arguments) == len(self._names) and type(None) not in map(type, arguments):
            return super().__call__(*arguments, **named)
        options = {name: named.pop(name) for name in _OPTIONS if name in named}
        try:
            passed = self._passed(self._in_order(arguments, named)) + self._tables
        except Error as error:
            raise error.in_file(self.path or "") from None
        if DIMENSIONS in self._facts:
            dimensions = np.size(options.get("size") or options.get("groups") or 1)
            options["constants"] = {self._facts[DIMENSIONS]: dimensions, **(options.get("constants") or {})}
        if not self.signature.traps:
            return super().__call__(*passed, **options)
        code = np.zeros(1, np.uint32)
        try:
            super().__call__(*passed, code, **options)
        finally:
            # Whatever else went wrong, such as a barrier that was left waiting, came of the trap.
            if code[0]:
                trap = self.signature.traps[code[0] - 1]
                raise Error(trap.message, trap.path or self.path, trap.line, trap.column, trap.place)

    def _in_order(self, arguments: tuple[Any, ...], named: dict[str, Any]) -> list[Any]:
        rest = self._names[len(arguments) :]
        listing = f"'{self.signature.name}' takes {len(self._names)} arguments ({', '.join(self._names)})"
        for name in named.keys() - set(rest):
            raise Error(f"'{name}' is given twice" if name in self._names else f"{listing}, and none is '{name}'")
        if len(arguments) + len(named) != len(self._names):
            raise Error(f"{listing}, not {len(arguments) + len(named)}")
        return [*arguments, *[named[name] for name in rest]]

    def _passed(self, given: list[Any]) -> list[Any]:
        passed: list[Any] = []
        block = None if self.signature.value_binding is None else bytearray(self.signature.value_bytes + 15 & -16)
        arguments, remaining = self.signature.arguments, iter(given)
        for index, (argument, parameter) in enumerate(zip(arguments, self._own, strict=True)):
            if argument.declaration.is_length:
                size = array_of(self._own[index - 1], passed[-1], False).nbytes
                value = size // (arguments[index - 1].declaration.size or 1)
            else:
                value = next(remaining)
            if value is None:
                # Compiled code takes each pointer for a buffer's, and may never touch one that it only tests.
                raise Error(f"{parameter} cannot be None; a kernel has no null arguments")
            if argument.kind == LOCAL_ARRAY:
                passed.append(_length_of_local(parameter, argument, value))
            elif argument.kind == VALUE and block is not None and argument.layout:
                pack(argument.layout, value, block, argument.number, parameter, None)
            else:
                passed.append(value)
        return passed if block is None else [*passed, block]


def _length_of_local(parameter: Parameter, argument: Argument, value: Any) -> int:
    try:
        is_array = isinstance(value, np.ndarray) and value.ndim > 0
        length = -(-value.nbytes // argument.declaration.size) if is_array else operator.index(value)
    except TypeError:
        length = 0
    if length < 1:
        raise Error(f"{parameter} is local memory, so it takes a number of elements, or an array of the size wanted")
    return int(length)
