"""Where a kernel's variables live, and pointers into them.

A pointer is a buffer's number and an offset. Its storage class says which memory that is in: a buffer, the
workgroup's arena, or the gang's private arena. There, byte n of lane 0 is at n times the width, and the other
lanes' copies of a scalar follow it.
"""

from __future__ import annotations

from collections.abc import Iterator

from spirula.ir import generated_opcodes as op
from spirula.ir.evaluate import scalars_of
from spirula.ir.generated_enums import Decoration, StorageClass
from spirula.ir.nodes import Node, Type
from spirula.run.faults import Unsupported
from spirula.run.native import job
from spirula.run.native.access import MARGIN, MAX_RUN_BYTES, Access, Area, offset_address
from spirula.run.native.code import WIDTHS, Code, Lanes
from spirula.run.native.kernel_facts import Facts
from spirula.run.native.shapes import VARYING
from spirula.run.native.values import Held, leaves, llvm_type, refusal
from spirula.spirv.layout import Layout
from spirula.spirv.reflect import base_of, pointee_of

PRIVATE = (StorageClass.Function, StorageClass.Private)
MAX_SCALARS_MOVED = 1 << 14
MAX_ARENA_BYTES = 1 << 30
# A larger private arena is not on the stack.
_MAX_STACK_BYTES = 1 << 15


def scalar_places(layout: Layout, offset: int = 0) -> Iterator[tuple[int, Layout]]:
    if layout.is_scalar:
        yield offset, layout
    for index in range(layout.count):
        yield from scalar_places(layout.part(index), offset + layout.offset(index))


def _stored_type(type: Type) -> str:
    return "i64" if type.is_pointer() else "i8" if type.op == op.TypeBool else llvm_type(type)


def _runs(layout: Layout) -> list[tuple[int, str, int]]:
    """The offset, type and count of each run of adjacent scalars."""
    runs: list[tuple[int, str, int]] = []
    for number, (offset, scalar) in enumerate(scalar_places(layout)):
        if number > MAX_SCALARS_MOVED:
            raise Unsupported(f"the native back end moves at most {MAX_SCALARS_MOVED} scalars at once")
        start, type, count = runs[-1] if runs else (0, "", 0)
        is_adjacent = type == _stored_type(scalar.type) and offset == start + count * scalar.size
        if is_adjacent and count < 4 and (count + 1) * scalar.size <= MAX_RUN_BYTES:
            runs[-1] = (start, type, count + 1)
        else:
            runs.append((offset, _stored_type(scalar.type), 1))
    return runs


class Memory:
    def __init__(self, code: Code, facts: Facts) -> None:
        self.code, self.facts = code, facts
        self.offset_type = "i64" if facts.is_wide else "i32"
        self.starts: dict[Node, int] = {}
        shared = [one for one in facts.variables if one.type.storage == StorageClass.Workgroup]
        self._shared_size = 1 << (self._arrange(shared, MARGIN) - 1).bit_length()
        self.shared_bytes = self._shared_size + MARGIN if shared else 0
        private = [one for one in facts.variables if one.type.storage in PRIVATE and one not in facts.tables]
        self.private_bytes = self._arrange(private, 0)
        size = self.private_bytes * code.width
        if max(size, self.shared_bytes) > MAX_ARENA_BYTES:
            raise Unsupported(f"the kernel's variables take more than {MAX_ARENA_BYTES >> 20} MiB")
        is_on_stack = size <= _MAX_STACK_BYTES and not facts.has_barriers
        self._private = self._address(
            code.stack(f"[{size} x i8], align 64") if is_on_stack else code.frame_area(size or 64)
        )
        self._buffers: dict[tuple[int, bool], tuple[Lanes, Lanes]] = {}
        self._pushed: dict[tuple[int, str], Lanes] = {}

    def layout_of(self, variable: Node) -> Layout:
        return self.facts.layouts.of(self.facts.type(pointee_of(variable)))

    def _arrange(self, variables: list[Node], start: int) -> int:
        """Workgroup variables with an explicit layout all start at the same address."""
        end = start
        for variable in variables:
            layout = self.layout_of(variable)
            self.starts[variable] = start if layout.type.decoration(Decoration.Block) else end
            end = max(end, self.starts[variable] + -(-layout.size // 64) * 64)
        return end

    def _address(self, text: str) -> Lanes:
        return Lanes(self.code, text, "ptr", self.code.uniform)

    def pointer(self, number: int, offset: int) -> tuple[Lanes, Lanes]:
        return self.code.integer(number), self.code.constant(self.offset_type, offset)

    def pointer_to(self, variable: Node) -> tuple[Lanes, Lanes]:
        if variable in self.starts or variable in self.facts.tables:
            return self.pointer(0, self.starts.get(variable, 0))
        if variable.type.storage == StorageClass.PushConstant:
            return self.pointer(1, 0)
        if (number := self.facts.buffer_of(variable)) is None:
            raise refusal(variable, "a variable of this storage class")
        return self.pointer(number, 0)

    def address_of(self, pointer: Held) -> Lanes:
        number, offset = leaves(pointer)
        return (number.resized("i64") << job.ADDRESS_BITS) + offset.resized("i64", True)

    def pointer_at(self, address: Lanes) -> Held:
        """The offset is signed, so that a pointer may pass below its buffer and come back."""
        address = address.resized("i64")
        number = (address + (1 << job.ADDRESS_BITS - 1)) >> job.ADDRESS_BITS
        return number.resized("i32"), (address - (number << job.ADDRESS_BITS)).resized(self.offset_type)

    def area(self, node: Node, number: Lanes, is_written: bool = False) -> Area:
        """The memory that a pointer is in, unless that is the private arena."""
        code, base = self.code, base_of(node)
        if node.type.storage == StorageClass.Workgroup:
            return Area(self._address("%shared"), code.constant(self.offset_type, self._shared_size), wraps=True)
        if base in self.facts.tables:
            return Area(self._table(base), code.constant(self.offset_type, self.layout_of(base).size))
        block = base.type.element
        kinds = {decoration.kind for decoration in (*base.decorations, *block.decorations)}
        is_volatile = bool(kinds & {Decoration.Volatile, Decoration.Coherent})
        if number.bits is None:
            return Area(*self._buffer(number, is_written), is_volatile)
        if (number.bits, is_written) not in self._buffers:
            with code.in_prologue():
                self._buffers[number.bits, is_written] = self._buffer(number, is_written)
        return Area(*self._buffers[number.bits, is_written], is_volatile)

    def tally(self, node: Node, number: Lanes) -> Area | None:
        """The thread's own copy of a buffer that is only added to. They follow the workgroup's memory."""
        if number.bits not in self.facts.tallies:
            return None
        start = self.shared_bytes + self.facts.tallies.index(number.bits) * job.TALLY_BYTES
        base = offset_address(self._address("%shared"), self.code.integer(start))
        return Area(base, self.area(node, number, is_written=True).size)

    def _buffer(self, number: Lanes, is_written: bool) -> tuple[Lanes, Lanes]:
        number, fields = (number < self.facts.buffer_count).select(number, 0), []
        for type, field in (("ptr", job.BUFFERS), ("i64", job.BUFFERS + 1 + is_written)):
            address = offset_address(self._address("%job"), (number * job.BUFFER_FIELDS + field) * 8)
            gather = "call {result} @llvm.masked.gather({0}, i32 8, {1}, {result} poison)"
            form = "load {result}, {0}, !invariant.load !{{}}" if address.is_uniform else gather
            fields.append(self.code.apply(type, form, address, self.code.true))
        return fields[0], fields[1].resized(self.offset_type)

    def _table(self, variable: Node) -> Lanes:
        name = f"table.{list(self.facts.tables).index(variable)}"
        if name not in self.code.functions:
            layout = self.layout_of(variable)
            data, values = (
                bytearray(layout.size + 4),
                scalars_of(self.facts.specialization.value(self.facts.tables[variable])),
            )
            for (offset, scalar), bits in zip(scalar_places(layout), values, strict=True):
                data[offset : offset + scalar.size] = max(bits, 0).to_bytes(scalar.size, "little")
            text = "\\" + data.hex("\\")
            self.code.functions[name] = f'@{name} = internal constant [{len(data)} x i8] c"{text}", align 64'
        return self._address(f"@{name}")

    def is_private(self, node: Node) -> bool:
        return node.type.storage in PRIVATE and base_of(node) not in self.facts.tables

    def load(self, node: Node, pointer: Held, layout: Layout, mask: Lanes) -> Held:
        number, offset = leaves(pointer)
        scalars: list[Lanes] = []
        for start, type, count in _runs(layout):
            offsets = [offset + (start + index * _bytes_of(type)) for index in range(count)]
            if self.is_private(node):
                scalars += [self._load_private(at, type, mask) for at in offsets]
            elif node.type.storage == StorageClass.PushConstant and offset.bits is not None:
                scalars += [self._push_constant(at, type) for at in offsets]
            else:
                scalars += Access(self.area(node, number), offsets[0], type, count, mask).load()
        return self._assembled(layout, iter(scalars))

    def _assembled(self, layout: Layout, scalars: Iterator[Lanes]) -> Held:
        if not layout.is_scalar:
            return tuple(self._assembled(layout.part(index), scalars) for index in range(layout.count))
        scalar = next(scalars)
        if layout.type.is_pointer():
            return self.pointer_at(scalar)
        return scalar.compare("ne", 0) if layout.type.op == op.TypeBool else scalar

    def _scalars(self, layout: Layout, value: Held) -> list[Lanes]:
        if layout.type.is_pointer():
            return [self.address_of(value)]
        if isinstance(value, Lanes):
            return [value.cast("zext", "i8") if value.type == "i1" else value]
        return [scalar for index, part in enumerate(value) for scalar in self._scalars(layout.part(index), part)]

    def store(self, node: Node, pointer: Held, layout: Layout, value: Held, mask: Lanes) -> None:
        number, offset = leaves(pointer)
        scalars = iter(self._scalars(layout, value))
        for start, type, count in _runs(layout):
            values = [next(scalars) for _ in range(count)]
            if self.is_private(node):
                for index, one in enumerate(values):
                    self._store_private(offset + (start + index * _bytes_of(type)), one, mask)
            else:
                Access(self.area(node, number, is_written=True), offset + start, type, count, mask).store(values)

    def clear(self, variable: Node) -> None:
        """Zero a whole variable, for every lane."""
        scale = self.code.width if variable.type.storage in PRIVATE else 1
        base = self._private if variable.type.storage in PRIVATE else self._address("%shared")
        address = self.code.typed(offset_address(base, self.code.integer(self.starts[variable] * scale)), False)
        self.code.line(
            f"call void @llvm.memset({address}, i8 0, i64 {self.layout_of(variable).size * scale}, i1 false)"
        )

    def _push_constant(self, offset: Lanes, type: str) -> Lanes:
        key, code = (offset.bits or 0, type), self.code
        if key not in self._pushed:
            if key[0] + _bytes_of(type) > self.facts.push_bytes:
                return code.constant(type, 0)
            with code.in_prologue():
                address = offset_address(self._address("%job"), offset + self.facts.push_start)
                self._pushed[key] = code.apply(type, "load {result}, {0}, align 1, !invariant.load !{{}}", address)
        return self._pushed[key]

    def _private_place(self, offset: Lanes, type: str) -> Lanes:
        """An offset past the arena's end becomes 0, which is as good as any other private place."""
        offset = (offset < max(self.private_bytes - _bytes_of(type) + 1, 0)).select(offset, 0)
        return offset * self.code.width

    def _private_access(self, offset: Lanes, type: str, mask: Lanes) -> Access:
        code = self.code
        offsets = self._private_place(offset, type) + code.lane_numbers(offset.type) * _bytes_of(type)
        return Access(Area(self._private, offset.like(self.private_bytes * code.width), True), offsets, type, 1, mask)

    def _load_private(self, offset: Lanes, type: str, mask: Lanes) -> Lanes:
        code = self.code
        if not offset.is_uniform:
            return self._private_access(offset, type, mask).load()[0].frozen()
        address = code.typed(offset_address(self._private, self._private_place(offset, type)), False)
        return code.define(type, VARYING, f"load {code.type_text(type)}, {address}, align 1").frozen()

    def _store_private(self, offset: Lanes, value: Lanes, mask: Lanes) -> None:
        code = self.code
        if not offset.is_uniform:
            self._private_access(offset, value.type, mask).store([value])
            return
        address = code.typed(offset_address(self._private, self._private_place(offset, value.type)), False)
        blended = value if mask.bits else mask.select(value, self._load_private(offset, value.type, mask))
        code.line(f"store {code.typed(blended)}, {address}, align 1")


def _bytes_of(type: str) -> int:
    return WIDTHS[type] // 8
