"""One hot function, compiled for the shapes of its arguments and kept in the disk cache."""

from __future__ import annotations

import marshal
import mmap
import os
import struct
import sys
from _thread import get_native_id

from spirula import cache
from spirula.gluon.errors import RunError
from spirula.gluon.loader import compiler_stamp, compiling
from spirula.gluon.native import Unlowerable, context, shapes
from spirula.gluon.native.heap import Heap, number_class

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from spirula.gluon.core.nodes import Site
    from spirula.gluon.runtime.hot import HotFunction

_HEAP_WORDS = 1 << 26
_SPARE_WORDS = 1 << 17
# Past this, memory is asked for in huge pages, which are far quicker to touch for the first time.
_SMALL_HEAP_BYTES = 1 << 22
_STACK_BYTES = 1 << 20
_MAX_STACK_BYTES = 1 << 26
_MAX_CACHED_BYTES = 1 << 22
# What a call costs, and each cell that crosses, in rounds of a bytecode loop.
_CALL_ROUNDS = 16
_CELL_ROUNDS = 16
# This many take no longer than LLVM's start.
_FREE_CELLS = 50_000
# The rounds that machine code may lose to such costs before it is given up.
_MAX_LOSS = 20_000
_HEADER = struct.Struct(f"<{context.FUNCTIONS}q")


def entry_name(hot: HotFunction, arguments: tuple[Any, ...], earlier: Native | None) -> str:
    inputs = shapes.Survey(hot.unit.recursive).shape_of(("parts", *arguments))
    shapes.kinds(inputs)
    place = repr((hot.index, inputs, earlier and earlier.name))
    return cache.key(compiler_stamp(), hot.unit.key, place, sys.platform, context.processor())


def _affordable_cells(hot: HotFunction) -> int:
    return min(max(_FREE_CELLS, hot.work // _CELL_ROUNDS), shapes.MAX_CELLS)


def is_too_early(hot: HotFunction, arguments: tuple[Any, ...]) -> bool:
    """Whether the arguments have more cells than the work so far is worth handing over."""
    limit, recursive = _affordable_cells(hot), hot.unit.recursive
    cells = [one for one in arguments if type(one) is tuple and one and type(one[0]) is str and one[0] in recursive]
    for cell in cells:
        cells += [part for part in cell if type(part) is tuple and part and type(part[0]) is str]
        if len(cells) > limit:
            return limit < shapes.MAX_CELLS and bool(hot.machine.hot)
    return False


def _digest(hot: HotFunction, places: list[tuple[str, int]]) -> str:
    """Of the globals that are built into the code. They may come from the host, or from IO."""
    values = [hot.global_value(*place) for place in places]
    # One that had no boxes when it was compiled may now have too many for `repr`.
    has_boxes = shapes.has_boxes(shapes.Survey(hot.unit.recursive).shape_of(("parts", *values)))
    return "" if has_boxes else cache.key(repr(values))


def _store(hot: HotFunction, name: str, data: bytes) -> None:
    """No data means that the function stays bytecode."""
    if hot.unit.is_stored and len(data) < _MAX_CACHED_BYTES:
        cache.store("gluon-native", name, data)


def cached(hot: HotFunction, name: str) -> Native | None:
    """Raises `Unlowerable` if an earlier run found that."""
    data = cache.load("gluon-native", name)
    if data == b"":
        raise Unlowerable
    if data is None:
        return None
    places, digest, *program = marshal.loads(data)
    return Native(hot, name, *program) if digest == _digest(hot, places) else None


def compiled(hot: HotFunction, name: str, arguments: tuple[Any, ...], earlier: Native | None) -> Native:
    from spirula.gluon.native.scalar import lower

    with compiling:
        try:
            inputs, cells = (earlier.inputs, earlier.cells) if earlier else (None, [])
            code = lower(hot, arguments, _affordable_cells(hot), inputs, cells)
        except Unlowerable:
            _store(hot, name, b"")
            raise
        from spirula.gluon.native.assembly import object_file

        layout = code.inputs, code.passed, code.result, list(code.guesses.cells)
        program = object_file(code), *layout, code.failures, bytes(code.heap.data), code.heap.texts
    _store(hot, name, marshal.dumps((code.globals_read, _digest(hot, code.globals_read), *program)))
    return Native(hot, name, *program)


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


def _stack_bytes() -> int:
    """What recursion may use. Only of Linux's main thread is it known that there is more than the least."""
    if sys.platform != "linux" or get_native_id() != os.getpid():
        return _STACK_BYTES
    import resource

    limit = resource.getrlimit(resource.RLIMIT_STACK)[0]
    return min(limit // 2, _MAX_STACK_BYTES) if limit > 0 else _MAX_STACK_BYTES


class Native:
    """`passed` has the place and shape of each global that is passed after the arguments, rather than built in.

    `gain` estimates the time saved so far, in rounds of a bytecode loop.
    """

    def __init__(
        self,
        hot: HotFunction,
        name: str,
        code: bytes,
        inputs: Any,
        passed: dict[tuple[str, int], Any],
        result: Any,
        cells: list[Any],
        failures: list[Any],
        image: bytes,
        texts: list[bytes],
    ) -> None:
        import ctypes

        from spirula.gluon.native import linking

        self.hot, self.name = hot, name
        self.guard = guard = hot.machine.guard
        self.inputs, self.result, self.cells, self.failures = inputs, result, cells, failures
        self.image, self.texts = image, texts
        self.globals = tuple([hot.global_value(*place) for place in passed])
        self.all_inputs = shapes.record([*inputs[1][0][1], *passed.values()])
        self.function = linking.load(code)
        self.given, self.returned = shapes.packer(self.all_inputs), shapes.packer(result)
        self.words = bytearray(8 * context.VALUES + max(self.given.size, self.returned.size))
        library = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)
        functions = [library[name] for name in context.LIBRARY] + [ctypes.pythonapi[name] for name in context.PYTHON]
        addresses = [ctypes.cast(function, ctypes.c_void_p).value for function in functions]
        struct.pack_into(f"<{len(addresses)}Q", self.words, 8 * context.FUNCTIONS, *addresses)
        self.capacity = min(_HEAP_WORDS, (guard.memory_limit or 8 * _HEAP_WORDS) // 8 + 1)
        self.memory = _fresh_memory(8 * self.capacity)
        self.addresses = [
            ctypes.addressof(ctypes.c_char.from_buffer(one)) for one in (self.words, self.memory, guard.flag)
        ]
        self.gain = 0
        # A function from numbers to a number is the most common, and its values cross as they are.
        self.classes = [number_class(kind) for kind in self.all_inputs[1][0][1]]
        outcomes = [(tag, bool(number_class(part))) for tag, (part,) in result[1]] if result else []
        self.gives_number = outcomes == [("done", True)]
        self._start_afresh()

    def _start_afresh(self) -> None:
        self.heap = Heap(self.image, self.texts, self.cells)
        self.copied = self.usual = 0

    def is_losing(self) -> bool:
        """The first call's arrays are forgiven, since later calls may find them in place."""
        return self.gain < -_MAX_LOSS - (0 if self.cells else self.usual)

    def give_up(self) -> None:
        """Handing over lists and trees can cost more than a short run takes, so later runs do not try again."""
        if self.cells:
            _store(self.hot, self.name, b"")

    def call(self, arguments: tuple[Any, ...]) -> Any:
        """None if the bytecode must do it after all. Raises `Misfit` for arguments of another shape."""
        arguments += self.globals
        try:
            while True:
                label, value = self._enter(arguments)
                if label == "done":
                    return value
                arguments = value[1:] + arguments[len(value) - 1 :]
        except Unlowerable:
            return None

    def _enter(self, arguments: tuple[Any, ...]) -> Any:
        """Either "done" and the result, or "paused" and the state of the loop."""
        heap = self.heap
        heap.allowance = shapes.MAX_CELLS
        are_numbers = list(map(type, arguments)) == self.classes
        numbers = arguments if are_numbers else heap.flatten(("parts", *arguments), self.all_inputs, [])
        self.gain -= _CELL_ROUNDS * (shapes.MAX_CELLS - heap.allowance)
        size = len(heap.data)
        if size > self.copied:
            if size > 8 * self.capacity:
                raise Unlowerable
            self.memory[self.copied : size] = heap.data[self.copied :]
            self.gain -= (size - self.copied) // 8
            self.copied = size
        top = size // 8
        # Starting afresh copies all that is alive, and a cell costs far more than an array's element.
        pause = min(256 * top + 8 * _SPARE_WORDS, self.capacity // 2) if self.cells else 64 * top + _SPARE_WORDS
        stack = min(_stack_bytes() if self.cells else _STACK_BYTES, 16 * self.guard.stack_limit + 65536)
        _HEADER.pack_into(self.words, 0, 0, 0, 0, top, self.capacity, pause, stack)
        self.given.pack_into(self.words, 8 * context.VALUES, *numbers)
        self.function(*self.addresses)
        status, detail, steps = _HEADER.unpack_from(self.words)[:3]
        self.gain += steps - _CALL_ROUNDS - (0 if are_numbers else _CALL_ROUNDS + 2 * len(numbers))
        if status:
            self.guard.check()
            if self.failures[status][0] == "retry":
                raise Unlowerable
            raise failure(*self.failures[status], detail)  # type: ignore[call-arg]
        values = self.returned.unpack_from(self.words, 8 * context.VALUES)
        heap.allowance = allowed = _FREE_CELLS + steps // _CELL_ROUNDS
        outcome = ("done", *values) if self.gives_number else heap.rebuild(self.result, iter(values), self.memory, {})
        self.gain -= _CELL_ROUNDS * (allowed - heap.allowance)
        # Arrays stay for the next call, until those of many calls have piled up.
        self.usual = self.usual or size
        if size + 64 * len(heap.texts) > 4 * self.usual + 8 * _SPARE_WORDS or outcome[0] != "done":
            self._start_afresh()
        return outcome


def _fresh_memory(size: int) -> mmap.mmap:
    """Only the pages that are touched become real."""
    try:
        memory = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    except OSError:
        raise Unlowerable from None
    if sys.platform == "linux" and size > _SMALL_HEAP_BYTES and os.path.exists("/sys/kernel/mm/transparent_hugepage"):
        memory.madvise(mmap.MADV_HUGEPAGE, _SMALL_HEAP_BYTES)
    return memory
