"""One hot function, compiled for the shapes of its arguments and kept in the disk cache."""

from __future__ import annotations

import marshal
import mmap
import os
import struct

from spirula import cache
from spirula.gluon.errors import RunError
from spirula.gluon.loader import compiler_stamp, compiling
from spirula.gluon.native import Unlowerable, context, shapes
from spirula.gluon.native.shapes import Heap

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from spirula.gluon.core.nodes import Site
    from spirula.gluon.runtime.hot import HotFunction
    from spirula.gluon.runtime.machine import Machine

_HEAP_WORDS = 1 << 27
_SPARE_WORDS = 1 << 17
_STACK_BYTES = 1 << 20
_MAX_CACHED_BYTES = 1 << 22
# What a call costs, in rounds of a bytecode loop.
_CALL_ROUNDS = 16
_HEADER = struct.Struct(f"<{context.FUNCTIONS}q")


def _entry_name(hot: HotFunction, inputs: Any) -> str:
    return cache.key(compiler_stamp(), hot.unit.key, repr((hot.index, inputs)), os.uname().sysname, os.uname().machine)


def _digest(hot: HotFunction, places: list[tuple[str, int]]) -> str:
    """Of the globals that are built into the code. They may come from the host, or from IO."""
    return cache.key(repr([hot.global_value(*place) for place in places]))


def cached(hot: HotFunction, inputs: Any) -> Native | None:
    """Raises `Unlowerable` if an earlier run found that."""
    data = cache.load("gluon-native", _entry_name(hot, inputs))
    if data == b"":
        raise Unlowerable
    if data is None:
        return None
    places, digest, *program = marshal.loads(data)
    return Native(hot.machine, inputs, *program) if digest == _digest(hot, places) else None


def compiled(hot: HotFunction, inputs: Any) -> Native:
    from spirula.gluon.native.scalar import Scalar
    from spirula.gluon.native.specialize import settle

    name = _entry_name(hot, inputs)
    with compiling:
        try:
            code = settle(
                lambda guesses: Scalar(hot, guesses), lambda it: it.write_entry(hot.unit.globals[hot.index], inputs)
            )
        except Unlowerable:
            if hot.unit.is_stored:
                cache.store("gluon-native", name, b"")
            raise
        from spirula.gluon.native.assembly import object_file

        program = object_file(code), code.result, code.failures, bytes(code.heap.data)
    if hot.unit.is_stored and len(code.heap.data) < _MAX_CACHED_BYTES:
        cache.store("gluon-native", name, marshal.dumps((code.globals_read, _digest(hot, code.globals_read), *program)))
    return Native(hot.machine, inputs, *program)


def failure(kind: str, message: bytes, site: Site, detail: int) -> RunError:
    """The error that the bytecode would raise."""
    from spirula.gluon.runtime import support
    from spirula.gluon.runtime.library import base, integers

    if kind == "index":
        error = base.out_of_range(detail)
    elif kind.startswith("rem"):
        error = integers.remainder_by_zero(detail, kind == "rem_euclid")
    else:
        error = RunError(support.OVERFLOW if kind == "overflow" else message.decode())
    error.trace = [frame[:3] for frame in site]
    return error


class Native:
    """`gain` estimates the time saved so far, in rounds of a bytecode loop."""

    def __init__(
        self, machine: Machine, inputs: Any, code: bytes, result: Any, failures: list[Any], image: bytes
    ) -> None:
        import ctypes

        from spirula.gluon.native import linking

        self.guard = guard = machine.guard
        self.inputs, self.result, self.failures, self.image = inputs, result, failures, image
        self.function = linking.load(code)
        self.given, self.returned = shapes.packer(inputs), shapes.packer(result)
        self.words = bytearray(8 * context.VALUES + max(self.given.size, self.returned.size))
        library = ctypes.CDLL(None)
        functions = [library[name] for name in context.LIBRARY] + [ctypes.pythonapi[name] for name in context.PYTHON]
        addresses = [ctypes.cast(function, ctypes.c_void_p).value for function in functions]
        struct.pack_into(f"<{len(addresses)}Q", self.words, 8 * context.FUNCTIONS, *addresses)
        self.capacity = min(_HEAP_WORDS, (guard.memory_limit or 8 * _HEAP_WORDS) // 8 + 1)
        # Only the pages that are touched become real.
        self.memory = mmap.mmap(-1, 8 * self.capacity, mmap.MAP_PRIVATE)
        self.addresses = [
            ctypes.addressof(ctypes.c_char.from_buffer(one)) for one in (self.words, self.memory, guard.flag)
        ]
        self.stack = min(_STACK_BYTES, 16 * guard.stack_limit + 65536)
        self.gain = 0
        # A function from numbers to a number is the most common, and its values cross as they are.
        kinds = inputs[1][0][1]
        self.classes = [shapes.KINDS[kind][0] if isinstance(kind, str) else None for kind in kinds]
        self.gives_number = result is not None and [(tag, type(part)) for tag, (part,) in result[1]] == [("done", str)]
        self._start_afresh()

    def _start_afresh(self) -> None:
        self.heap = Heap(self.image)
        self.copied = self.usual = 0

    def call(self, arguments: tuple[Any, ...]) -> Any:
        """None if the bytecode must do it after all. Raises `Misfit` for arguments of another shape."""
        while True:
            are_numbers = list(map(type, arguments)) == self.classes
            numbers = arguments if are_numbers else self.heap.flatten(("parts", *arguments), self.inputs, [])
            size = len(self.heap.data)
            if size > self.copied:
                if size > 8 * self.capacity:
                    return None
                self.memory[self.copied : size] = self.heap.data[self.copied :]
                self.gain -= (size - self.copied) // 8
                self.copied = size
            top = size // 8
            _HEADER.pack_into(self.words, 0, 0, 0, 0, top, self.capacity, 64 * top + _SPARE_WORDS, self.stack)
            self.given.pack_into(self.words, 8 * context.VALUES, *numbers)
            self.function(*self.addresses)
            status, detail, steps = _HEADER.unpack_from(self.words)[:3]
            self.gain += steps - _CALL_ROUNDS - (0 if are_numbers else _CALL_ROUNDS + 2 * len(numbers))
            if status:
                self.guard.check()
                if self.failures[status][0] == "retry":
                    return None
                raise failure(*self.failures[status], detail)  # type: ignore[call-arg]
            values = self.returned.unpack_from(self.words, 8 * context.VALUES)
            outcome: Any = (
                ("done", *values) if self.gives_number else shapes.rebuild(self.result, iter(values), self.memory)
            )
            label, value = outcome
            # Arrays stay for the next call, until those of many calls have piled up.
            self.usual = self.usual or size
            if size > 4 * self.usual + 8 * _SPARE_WORDS or label != "done":
                self._start_afresh()
            if label == "done":
                return value
            arguments = value[1:] + arguments[len(value) - 1 :]
