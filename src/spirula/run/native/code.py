"""Writes the text of LLVM IR, with values that have one lane for each invocation of a gang.

There are no phis: what control flow merges goes through a `Slot`, which LLVM turns into registers. Nothing here
gives poison, since a bounds check on poison would be no check.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias

from spirula.ir.floats import bits_of, float_of
from spirula.run.native import shapes
from spirula.run.native.shapes import Pattern, Shape

FLOATS = {16: "half", 32: "float", 64: "double"}
WIDTHS = {"half": 16, "float": 32, "double": 64, "ptr": 64} | {f"i{width}": width for width in (1, 8, 16, 32, 64)}
# The epoch of what can be used anywhere in a function.
TIMELESS = -1
_COMMUTING = ("add", "mul", "and", "or", "xor")

Operand: TypeAlias = "Lanes | int | float"


class Lanes:
    """One scalar in every lane. Where `shape` covers the whole gang, `text` is only the first lane's."""

    __slots__ = ("bits", "code", "epoch", "is_far", "is_vector", "line", "pattern", "shape", "spill", "text", "type")

    def __init__(self, code: Code, text: str, type: str, shape: Shape, bits: int | None = None) -> None:
        self.code, self.text, self.type, self.shape, self.bits = code, text, type, shape, bits
        self.is_vector = shape.block < code.width
        self.pattern: Pattern | None = None
        # Whether neighbouring lanes are probably far apart, as in `row * length`. It guides choices only.
        self.is_far = False
        # How many barriers come before its definition, where that is, and where it is kept across later ones.
        self.epoch, self.line, self.spill = TIMELESS, 0, ""

    @property
    def is_uniform(self) -> bool:
        return not self.is_vector and not self.shape.stride

    def known_pattern(self) -> Pattern | None:
        if self.is_vector:
            return self.pattern
        steps = [lane * self.shape.stride % (1 << self.width) for lane in range(self.code.width)]
        return Pattern(tuple(steps), self.shape.zeros)

    @property
    def is_float(self) -> bool:
        return self.type[0] in "hfd"

    @property
    def width(self) -> int:
        return WIDTHS[self.type]

    def __add__(self, other: Operand) -> Lanes:
        return self.code.binary("fadd" if self.is_float else "add", self, other)

    def __sub__(self, other: Operand) -> Lanes:
        return self.code.binary("fsub" if self.is_float else "sub", self, other)

    def __rsub__(self, other: float) -> Lanes:
        return self.like(other) - self

    def __mul__(self, other: Operand) -> Lanes:
        return self.code.binary("fmul" if self.is_float else "mul", self, other)

    def __truediv__(self, other: Operand) -> Lanes:
        return self.code.binary("fdiv" if self.is_float else "udiv", self, other)

    def __rtruediv__(self, other: float) -> Lanes:
        return self.like(other) / self

    def __mod__(self, other: int) -> Lanes:
        return self.code.binary("urem", self, other)

    def __and__(self, other: Operand) -> Lanes:
        return self.code.binary("and", self, other)

    def __or__(self, other: Operand) -> Lanes:
        return self.code.binary("or", self, other)

    def __xor__(self, other: Operand) -> Lanes:
        return self.code.binary("xor", self, other)

    def __lshift__(self, other: Operand) -> Lanes:
        return self.code.binary("shl", self, other)

    def __rshift__(self, other: Operand) -> Lanes:
        return self.code.binary("lshr", self, other)

    def __invert__(self) -> Lanes:
        return self ^ -1

    def __neg__(self) -> Lanes:
        return self.code.apply(self.type, "fneg {0}", self) if self.is_float else 0 - self

    def __lt__(self, other: Operand) -> Lanes:
        """Ordered for floats, and unsigned for integers."""
        return self.compare("olt" if self.is_float else "ult", other)

    def __gt__(self, other: Operand) -> Lanes:
        return self.like(other) < self

    def equals(self, other: Operand) -> Lanes:
        return self.compare("oeq" if self.is_float else "eq", other)

    def compare(self, predicate: str, other: Operand) -> Lanes:
        other = self.like(other)
        is_ordering = not self.is_float and predicate in ("ult", "slt", "uge", "sge")
        shape = shapes.of_less_than(self.shape, other.shape) if is_ordering else None
        form = f"{'f' if self.is_float else 'i'}cmp {predicate} {{0}}, {{bare[1]}}"
        return self.code.apply("i1", form, self, other, shape=shape)

    def like(self, number: Operand) -> Lanes:
        if isinstance(number, Lanes):
            return number
        return self.code.constant(self.type, bits_of(number, self.width) if self.is_float else int(number))

    def select(self, chosen: Lanes, other: Operand) -> Lanes:
        other = chosen.like(other)
        if self.bits is not None:
            return chosen if self.bits else other
        shape = shapes.joined(chosen.shape, other.shape) if self.is_uniform else None
        return self.code.apply(chosen.type, "select {0}, {1}, {2}", self, chosen, other, shape=shape)

    def cast(self, name: str, type: str) -> Lanes:
        if type == self.type:
            return self
        shape = None
        if name in ("trunc", "zext", "sext") and "i1" not in (type, self.type):
            if self.bits is not None and name != "sext":
                return self.code.constant(type, self.bits)
            shape = self.shape if name == "trunc" else self.shape.without_carries()
            shape = shapes.of_binary("mul", shape, shape, 1, min(WIDTHS[type], self.width))
            shape = shape if abs(shape.stride) * shape.block < 1 << self.width - 1 else shape.narrowed(1)
        result = self.code.apply(type, f"{name} {{0}} to {{result}}", self, shape=shape)
        result.is_far = self.is_far
        if shape and self.pattern:
            zeros = min(self.pattern.zeros, self.width - 1)
            if not max(self.pattern.steps) >> min(zeros, result.width - 1):
                result.pattern = Pattern(self.pattern.steps, zeros)
        return result

    def resized(self, type: str, is_signed: bool = False) -> Lanes:
        return self.cast("trunc" if WIDTHS[type] < self.width else "sext" if is_signed else "zext", type)

    def as_integer(self) -> Lanes:
        return self.cast("bitcast", f"i{self.width}")

    def frozen(self) -> Lanes:
        return self.code.apply(self.type, "freeze {0}", self, shape=self.shape)

    def call(self, intrinsic: str, *others: Operand, flag: bool = False) -> Lanes:
        """One of LLVM's lanewise intrinsics. With `flag`, its last operand is a false i1."""
        operands = [self, *map(self.like, others)]
        arguments = ", ".join([f"{{{index}}}" for index in range(len(operands))] + ["i1 false"] * flag)
        return self.code.apply(self.type, f"call {{result}} @llvm.{intrinsic}({arguments})", *operands)


class Slot:
    """A variable that holds values of one shape."""

    def __init__(self, code: Code, type: str, shape: Shape, outlasts_barriers: bool = False) -> None:
        self.code, self.type, self.shape = code, type, shape
        self.is_vector = shape.block < code.width
        self.full_type = code.type_text(type, self.is_vector)
        self.address = code.frame_place(type, self.is_vector) if outlasts_barriers else code.stack(self.full_type)

    def store(self, value: Lanes) -> None:
        self.code.line(f"store {self.code.typed(value, self.is_vector)}, ptr {self.address}, align 1")

    def load(self, shape: Shape | None = None) -> Lanes:
        return self.code.define(self.type, shape or self.shape, f"load {self.full_type}, ptr {self.address}, align 1")


class Code:
    """One function. `functions` is shared by all those of a module, and has the text of each by name.

    A gang of one invocation has only scalars. Intrinsics need no declarations, nor types in their names: LLVM's parser
    supplies both.
    """

    def __init__(self, width: int, functions: dict[str, str]) -> None:
        self.width, self.functions = width, functions
        self.uniform = Shape(width)
        self.prologue: list[str] = []
        self.body: list[str] = []
        self._lines = self.body
        self._names = 0
        self.epoch = 0
        # The bytes at %frame, which keep their values while other gangs run.
        self.frame_bytes = 0
        # Where stores that are out of bounds go, once one needs it.
        self.sink = ""
        # How often the code being written runs, and how often accesses to buffers do, at a guess.
        self.frequency = 1
        self.near_accesses = self.far_accesses = 0
        self._hidden_masks: dict[int, Lanes] = {}
        self.true = self.constant("i1", 1)

    def name(self, prefix: str = "%v") -> str:
        self._names += 1
        return f"{prefix}{self._names}"

    def line(self, text: str) -> None:
        self._lines.append(text)

    def let(self, text: str) -> str:
        """An instruction whose value is used only before the next barrier."""
        name = self.name()
        self._lines.append(f"{name} = {text}")
        return name

    def define(self, type: str, shape: Shape, text: str) -> Lanes:
        value = Lanes(self, self.let(text), type, shape)
        if self._lines is self.body:
            value.epoch, value.line = self.epoch, len(self.body) - 1
        return value

    @contextmanager
    def in_prologue(self) -> Iterator[None]:
        """What is defined here is computed again whenever the gang resumes, so it is never saved."""
        outer, self._lines = self._lines, self.prologue
        yield
        self._lines = outer

    def stack(self, type: str) -> str:
        with self.in_prologue():
            return self.let(f"alloca {type}")

    def frame_place(self, type: str, is_vector: bool) -> str:
        return self.frame_area(max(WIDTHS[type] * (self.width if is_vector else 1) // 8, 1))

    def frame_area(self, size: int) -> str:
        alignment = min(size & -size, 64)
        start = -(-self.frame_bytes // alignment) * alignment
        self.frame_bytes = start + size
        with self.in_prologue():
            return self.let(f"getelementptr inbounds i8, ptr %frame, i64 {start}")

    def constant(self, type: str, bits: int) -> Lanes:
        bits &= (1 << WIDTHS[type]) - 1
        if type == "half":
            text = f"0xH{bits:04X}"
        elif type == "float":
            # LLVM spells a float as the double of equal value, and a NaN's payload moves to the top.
            special = (bits >> 31) << 63 | 0x7FF << 52 | (bits & 0x7FFFFF) << 29
            double = (
                special if bits >> 23 & 255 == 255 else struct.unpack("<Q", struct.pack("<d", float_of(bits, 32)))[0]
            )
            text = f"0x{double:016X}"
        else:
            text = f"0x{bits:016X}" if type == "double" else str(bits)
        zeros = min(shapes.trailing_zeros(bits), WIDTHS[type] - 1) if type[0] == "i" else 0
        return Lanes(self, text, type, Shape(self.width, 0, zeros), bits)

    def integer(self, value: int) -> Lanes:
        return self.constant("i32", value)

    def lane_numbers(self, type: str = "i32") -> Lanes:
        return Lanes(self, "0", type, Shape(self.width, int(self.width > 1), WIDTHS[type] - 1))

    def type_text(self, type: str, is_vector: bool = True) -> str:
        return f"<{self.width} x {type}>" if is_vector and self.width > 1 else type

    def _current(self, value: Lanes) -> str:
        if value.epoch in (TIMELESS, self.epoch):
            return value.text
        type = self.type_text(value.type, value.is_vector)
        if not value.spill:
            value.spill = self.frame_place(value.type, value.is_vector)
            self.body[value.line] += f"\nstore {type} {value.text}, ptr {value.spill}, align 1"
        return self.let(f"load {type}, ptr {value.spill}, align 1")

    def bare(self, value: Lanes, as_vector: bool = True) -> str:
        """The value as a vector, or its first lane."""
        text, type = self._current(value), self.type_text(value.type)
        if value.is_vector:
            return text if as_vector else self.let(f"extractelement {type} {text}, i32 0")
        if not as_vector or self.width == 1:
            return text
        if text[0] not in "%@":
            text = f"splat ({value.type} {text})"
        else:
            one = self.let(f"insertelement {type} poison, {value.type} {text}, i32 0")
            text = self.let(f"shufflevector {type} {one}, {type} poison, <{self.width} x i32> zeroinitializer")
        if not value.shape.stride:
            return text
        steps = [lane * value.shape.stride % (1 << value.width) for lane in range(self.width)]
        return self.let(f"add {type} {text}, {vector_literal(value.type, steps)}")

    def typed(self, value: Lanes, as_vector: bool = True) -> str:
        return f"{self.type_text(value.type, as_vector)} {self.bare(value, as_vector)}"

    def apply(self, type: str, form: str, *operands: Lanes, shape: Shape | None = None) -> Lanes:
        """A lanewise instruction. In `form`, {0} is a typed operand, {bare[0]} an untyped one, {result} a type."""
        shape = shape or shapes.of_function([operand.shape for operand in operands])
        is_vector = shape.block < self.width
        bare = [self.bare(operand, is_vector) for operand in operands]
        typed = [f"{self.type_text(one.type, is_vector)} {text}" for one, text in zip(operands, bare, strict=True)]
        return self.define(type, shape, form.format(*typed, bare=bare, result=self.type_text(type, is_vector)))

    def binary(self, name: str, a: Lanes, other: Operand) -> Lanes:
        b, shape = a.like(other), None
        if not a.is_float:
            if a.bits is not None and name in _COMMUTING:
                a, b = b, a
            if a.bits is not None and b.bits is not None and name in ("add", "mul"):
                return self.constant(a.type, a.bits + b.bits if name == "add" else a.bits * b.bits)
            if (name, b.bits) in (("add", 0), ("or", 0), ("mul", 1), ("udiv", 1), ("and", (1 << a.width) - 1)):
                return a
            if a.type != "i1":
                shape = shapes.of_binary(name, a.shape, b.shape, b.bits, a.width)
        first = a
        if name in ("lshr", "ashr") and a.type == "i64" and a.is_vector:
            # For x86, LLVM 22 loses the sign in high bits of a product of shorts. It does not look through a fence.
            first = a.cast("bitcast", "double").call("arithmetic.fence").cast("bitcast", "i64")
        result = self.apply(a.type, f"{name} {{0}}, {{bare[1]}}", first, b, shape=shape)
        is_scaled = name == "mul" and b.bits is None and a.is_uniform != b.is_uniform
        result.is_far = a.is_far or b.is_far or (is_scaled and bool(a.shape.stride or b.shape.stride))
        if shape and result.is_vector and (left := a.known_pattern()) and (right := b.known_pattern()):
            result.pattern = shapes.pattern_of_binary(name, left, right, b.bits, a.width)
        return result

    def lane(self, value: Lanes, index: Lanes) -> Lanes:
        """`index` is uniform, and less than the width."""
        if value.is_uniform:
            return value
        return self.define(value.type, self.uniform, f"extractelement {self.typed(value)}, {self.typed(index, False)}")

    def shuffle(self, value: Lanes, lanes: Sequence[int], other: Lanes | None = None) -> Lanes:
        """Lane numbers from the width up are those of `other`."""
        sources = f"{self.typed(value)}, {self.typed(other or value)}"
        return self.define(value.type, shapes.VARYING, f"shufflevector {sources}, {shuffle_mask(lanes)}")

    def from_lanes(self, scalars: list[str], type: str) -> Lanes:
        full, vector = self.type_text(type), "poison"
        for lane, scalar in enumerate(scalars):
            vector = self.let(f"insertelement {full} {vector}, {type} {scalar}, i32 {lane}")
        return self.define(type, shapes.VARYING, f"freeze {full} {vector}")

    def hidden_mask(self, lanes: list[bool]) -> Lanes:
        """A constant that LLVM cannot see. It turns a select on one that it sees into shuffles, very slowly."""
        bits, type = sum(chosen << lane for lane, chosen in enumerate(lanes)), f"i{self.width}"
        if bits not in self._hidden_masks:
            self.functions[f"mask.{bits}"] = f"@mask.{bits} = internal externally_initialized global {type} {bits}"
            with self.in_prologue():
                loaded = self.let(f"load {type}, ptr @mask.{bits}, !invariant.load !{{}}")
                mask = self.define("i1", shapes.VARYING, f"bitcast {type} {loaded} to {self.type_text('i1')}")
            self._hidden_masks[bits] = mask
        return self._hidden_masks[bits]

    def reduced(self, name: str, value: Lanes) -> Lanes:
        if self.width == 1:
            return value
        return self.define(
            value.type, self.uniform, f"call {value.type} @llvm.vector.reduce.{name}({self.typed(value)})"
        )

    def any(self, mask: Lanes) -> Lanes:
        return mask if mask.is_uniform else self.reduced("or", mask)

    def all(self, mask: Lanes) -> Lanes:
        return mask if mask.is_uniform else self.reduced("and", mask)

    def ballot(self, mask: Lanes) -> Lanes:
        bits = self.let(f"bitcast {self.typed(mask)} to i{self.width}")
        widen = "zext" if self.width < 64 else "bitcast"
        return self.define("i64", self.uniform, f"{widen} i{self.width} {bits} to i64")

    def jump(self, label: str) -> None:
        self.line(f"br label %{label}")

    def branch(self, condition: Lanes, then: str, otherwise: str, is_likely: bool = False) -> None:
        weights = ', !prof !{!"branch_weights", i32 500, i32 1}' if is_likely else ""
        self.line(f"br {self.typed(condition, False)}, label %{then}, label %{otherwise}{weights}")

    def start(self, label: str) -> None:
        self.line(f"{label}:")

    def either(self, condition: Lanes, is_likely: bool = True) -> Iterator[bool]:
        """Loop over this to write the true arm and then the false one."""
        if condition.bits is not None:
            yield bool(condition.bits)
            return
        then, otherwise, end = self.name("then"), self.name("else"), self.name("end")
        self.branch(condition, then, otherwise, is_likely)
        for label in (then, otherwise):
            self.start(label)
            yield label == then
            self.jump(end)
        self.start(end)

    @contextmanager
    def for_each_lane(self, mask: Lanes) -> Iterator[Lanes]:
        """A loop over the active lanes, of which there must be one."""
        remaining, top, end = Slot(self, "i64", self.uniform), self.name("lane"), self.name("end")
        remaining.store(self.ballot(mask))
        self.jump(top)
        self.start(top)
        bits = remaining.load()
        yield bits.call("cttz", flag=True)
        remaining.store(rest := bits & (bits - 1))
        self.branch(rest.equals(0), end, top)
        self.start(end)

    def parameter(self, type: str, is_vector: bool, declared: list[str]) -> Lanes:
        name = self.name("%p")
        declared.append(f"{self.type_text(type, is_vector)} {name}")
        return Lanes(self, name, type, shapes.VARYING if is_vector else self.uniform)

    def finish(self, name: str, header: str) -> None:
        self.functions[name] = "\n".join([f"define internal {header} {{", *self.prologue, *self.body, "}"])


def vector_literal(type: str, lanes: Sequence[int]) -> str:
    return f"<{', '.join([f'{type} {lane}' for lane in lanes])}>"


def shuffle_mask(lanes: Sequence[int]) -> str:
    return f"<{len(lanes)} x i32> {vector_literal('i32', lanes)}"
