"""Loads and stores of memory that all lanes share. Out of bounds, a load gives zero and a store does nothing.

An access moves a run of equal scalars in each lane. By the shape of its offset it becomes scalar accesses, a few
whole vectors and shuffles, or gathers. Offsets wrap, so one check of the final offset keeps it in its buffer.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from spirula.run.native.code import WIDTHS, Code, Lanes, Slot, shuffle_mask
from spirula.run.native.composites import regrouped
from spirula.run.native.shapes import VARYING, Shape

MAX_RUN_BYTES = 64
# Beyond these, a gather is faster than loading all that lies between the lanes' runs.
_MAX_SPAN_BYTES = 512
_MAX_BLOCKS = 8
_FAR_BYTES = 256
# At least the longest whole vector.
MARGIN = 4096


@dataclass(frozen=True)
class Area:
    """`base` is a multiple of 4. `size` has the offsets' type, and is less than half of its range.

    Memory of our own `wraps`, which needs no checks: its size is a power of two, of which an offset keeps only the
    low bits, and it has MARGIN spare bytes before its first variable and after its end.
    """

    base: Lanes
    size: Lanes
    is_volatile: bool = False
    wraps: bool = False


class Access:
    """`count` scalars of `type` at `offset`, in the lanes of `mask`."""

    def __init__(self, area: Area, offset: Lanes, type: str, count: int, mask: Lanes) -> None:
        self.code, self.area, self.offset, self.mask = offset.code, area, offset, mask
        self.type, self.count, self.scalar_bytes = type, count, WIDTHS[type] // 8
        self.bytes = count * self.scalar_bytes

    def fits(self, offset: Lanes, size: int) -> Lanes:
        return self.code.true if self.area.wraps else offset < self.area.size.call("usub.sat", size - 1)

    def address(self, offset: Lanes) -> Lanes:
        """Only for an offset that fits, so that its sign does not matter."""
        return offset_address(self.area.base, offset & self.area.size + -1 if self.area.wraps else offset)

    def load(self) -> list[Lanes]:
        if self.code.width == 1:
            # Unlike a choice of addresses, a branch lets the next loads start before this check ends.
            fits, zeros = self.fits(self.offset, self.bytes), [self.code.constant(self.type, 0)] * self.count
            return self._merged(fits, lambda: self._load_at(self.address(self.offset)), lambda: zeros)
        if self.offset.is_uniform and self.area.base.is_uniform:
            return self._load_at(self._safe_address(self.offset))
        shape = self._vector_shape()
        if (shape is None or shape.block > self.offset.shape.block) and (places := self._few_places()):
            return self._load_places(places)
        if shape is None:
            addresses = self._near_addresses()
            return self._load_each_lane(addresses) if addresses else self._gather()
        starts = self._starts(shape)
        return self._merged(self._is_whole(shape, starts), lambda: self._load_spans(shape, starts), self._gather)

    def _merged(
        self, is_usual: Lanes, usual: Callable[[], list[Lanes]], otherwise: Callable[[], list[Lanes]]
    ) -> list[Lanes]:
        results = [Slot(self.code, self.type, VARYING) for _ in range(self.count)]
        for holds in self.code.either(is_usual):
            for result, value in zip(results, usual() if holds else otherwise(), strict=True):
                result.store(value)
        return [result.load() for result in results]

    def store(self, values: list[Lanes]) -> None:
        code = self.code
        if self.offset.is_uniform and self.area.base.is_uniform:
            last = (63 - code.ballot(self.mask).call("ctlz", flag=True)) & code.width - 1
            address = self.fits(self.offset, self.bytes).select(self.address(self.offset), self.sink())
            for index, value in enumerate(values):
                place = code.typed(offset_address(address, code.integer(index * self.scalar_bytes)), False)
                code.line(f"store {code.typed(code.lane(value, last), False)}, {place}, align 1")
        elif (shape := self._vector_shape()) is None:
            self._scatter(values)
        else:
            starts = self._starts(shape)
            for is_whole in code.either(self._is_whole(shape, starts)):
                self._store_spans(shape, starts, values) if is_whole else self._scatter(values)

    def _vector_shape(self) -> Shape | None:
        """The shape of the offset, if whole vectors suit it. Where nothing is known, the guess is adjacent runs."""
        shape, width = self.offset.shape, self.code.width
        if not self.area.base.is_uniform or self.area.is_volatile:
            return None
        if not self.area.wraps:
            if self.offset.is_far or abs(shape.stride) >= _FAR_BYTES:
                self.code.far_accesses += self.code.frequency
                return None
            self.code.near_accesses += self.code.frequency
        if shape.block == 1 and not self.offset.pattern:
            shape = Shape(width, self.bytes)
        if shape.block == 1 or width > shape.block * _MAX_BLOCKS:
            return None
        is_regular = shape.stride >= self.bytes and shape.stride % self.scalar_bytes == 0
        is_dense = shape.stride == self.bytes or shape.stride * width <= _MAX_SPAN_BYTES * self.count
        return shape if is_regular and is_dense else None

    def _starts(self, shape: Shape) -> list[Lanes]:
        code = self.code
        if not self.offset.is_vector:
            return [code.define(self.offset.type, code.uniform, f"freeze {code.typed(self.offset, False)}")]
        return [code.lane(self.offset, code.integer(lane)) for lane in range(0, code.width, shape.block)]

    def _is_whole(self, shape: Shape, starts: list[Lanes]) -> Lanes:
        highest = starts[0]
        for start in starts[1:]:
            highest = highest.call("umax", start)
        is_whole = self.fits(highest, shape.stride * shape.block)
        if self.offset.shape.block > 1:
            return is_whole
        guess = self.code.lane_numbers(highest.type) * shape.stride + highest
        return is_whole & self.code.all(self.offset.equals(guess) | ~self.mask)

    def _safe_address(self, offset: Lanes) -> Lanes:
        code = self.code
        code.functions["zeros"] = f"@zeros = internal constant [{MAX_RUN_BYTES} x i8] zeroinitializer"
        zeros = Lanes(code, "@zeros", "ptr", code.uniform)
        return self.fits(offset, self.bytes).select(self.address(offset), zeros)

    def _load_at(self, address: Lanes) -> list[Lanes]:
        form = f"load {'volatile ' * self.area.is_volatile}{self.type}, {{0}}, align 1"
        offsets = map(self.code.integer, range(0, self.bytes, self.scalar_bytes))
        return [self.code.apply(self.type, form, offset_address(address, at)) for at in offsets]

    def _near_addresses(self) -> list[Lanes]:
        """Each lane's address as a constant distance from one that has wrapped, if the margin covers those."""
        code, pattern = self.code, self.offset.known_pattern()
        if not (pattern and self.area.wraps) or max(pattern.steps) - min(pattern.steps) + self.bytes > MARGIN:
            return []
        least = min(pattern.steps)
        first = self.address(code.lane(self.offset, code.integer(0)) + (least - pattern.steps[0]))
        addresses = {step: offset_address(first, code.integer(step - least)) for step in sorted(set(pattern.steps))}
        return [addresses[step] for step in pattern.steps]

    def _load_each_lane(self, addresses: list[Lanes]) -> list[Lanes]:
        columns = zip(*map(self._load_at, addresses), strict=True)
        return [self.code.from_lanes([scalar.text for scalar in column], self.type) for column in columns]

    def _few_places(self) -> list[int] | None:
        """For each lane, the first lane that is known to have the same offset, if many lanes share one."""
        shape, pattern, width = self.offset.shape, self.offset.pattern, self.code.width
        if pattern:
            places = [pattern.steps.index(step) for step in pattern.steps]
        else:
            places = [lane if shape.stride else lane - lane % shape.block for lane in range(width)]
        is_plain = self.area.base.is_uniform and not self.area.is_volatile
        return places if is_plain and len(set(places)) <= width // 4 else None

    def _load_places(self, places: list[int]) -> list[Lanes]:
        code, near, results = self.code, self._near_addresses(), list[Lanes]()
        for place in sorted(set(places)):
            address = near[place] if near else self._safe_address(code.lane(self.offset, code.integer(place)))
            loaded, chosen = self._load_at(address), code.hidden_mask([own == place for own in places])
            results = list(map(chosen.select, loaded, results)) if results else loaded
        for result in results if len(set(places)) > 1 else ():
            result.shape = self.offset.shape.without_stride()._replace(zeros=0)
        return results

    def _load_spans(self, shape: Shape, starts: list[Lanes]) -> list[Lanes]:
        code, step = self.code, shape.stride // self.scalar_bytes
        length = step * shape.block
        places = [code.typed(self.address(start), False) for start in starts]
        spans = [code.let(f"load <{length} x {self.type}>, {place}, align 1") for place in places]
        whole = _concatenated(code, spans, length, self.type)
        selections = [shuffle_mask(range(index, step * code.width, step)) for index in range(self.count)]
        return [code.define(self.type, VARYING, f"shufflevector {whole}, {whole}, {lanes}") for lanes in selections]

    def _store_spans(self, shape: Shape, starts: list[Lanes], values: list[Lanes]) -> None:
        code, step, width = self.code, shape.stride // self.scalar_bytes, self.code.width
        columns = [code.bare(value) for value in values]
        columns += columns[:1] * ((1 << (len(values) - 1).bit_length()) - len(values))
        whole, type = _concatenated(code, columns, width, self.type), f"<{step * shape.block} x {self.type}>"
        is_dense = step == self.count
        for is_full in code.either(code.all(self.mask)) if is_dense else [False]:
            for block, start in enumerate(starts):
                lanes = range(block * shape.block, (block + 1) * shape.block)
                places = [(lane, index) for lane in lanes for index in range(step)]
                order = shuffle_mask([index % self.count * width + lane for lane, index in places])
                span = code.let(f"shufflevector {whole}, {whole}, {order}")
                address = code.typed(self.address(start), False)
                if is_full:
                    code.line(f"store {type} {span}, {address}, align 1")
                    continue
                order = shuffle_mask([lane if index < self.count else width for lane, index in places])
                mask = code.let(f"shufflevector {code.typed(self.mask)}, <{width} x i1> zeroinitializer, {order}")
                code.line(f"call void @llvm.masked.store({type} {span}, {address}, i32 1, <{len(places)} x i1> {mask})")

    def _gather(self) -> list[Lanes]:
        """Processors gather nothing narrower than a word. The aligned word around a valid byte is on its page."""
        mask = self.mask & self.fits(self.offset, self.bytes)
        if self.scalar_bytes >= 4 or self.bytes % 4 == 0:
            word = self.type if self.scalar_bytes >= 4 else "i32"
            offsets = range(0, self.bytes, WIDTHS[word] // 8)
            return regrouped([self._gather_word(word, self.offset + at, mask) for at in offsets], self.type)
        offsets = range(0, self.bytes, self.scalar_bytes)
        words = [self._gather_word("i32", self.offset + at & -4, mask) for at in offsets]
        shifts = [((self.offset + at).resized("i32") & 3) << 3 for at in offsets]
        narrow = f"i{WIDTHS[self.type]}"
        return [
            (word >> shift).resized(narrow).cast("bitcast", self.type)
            for word, shift in zip(words, shifts, strict=True)
        ]

    def _gather_word(self, type: str, offset: Lanes, mask: Lanes) -> Lanes:
        code, full = self.code, self.code.type_text(type)
        arguments = f"{code.typed(self.address(offset))}, i32 1, {code.typed(mask)}, {full} zeroinitializer"
        return code.define(type, VARYING, f"call {full} @llvm.masked.gather({arguments})")

    def sink(self) -> Lanes:
        if not self.code.sink:
            self.code.sink = self.code.stack(f"[{MAX_RUN_BYTES} x i8]")
        return Lanes(self.code, self.code.sink, "ptr", self.code.uniform)

    def _scatter(self, values: list[Lanes]) -> None:
        code, mask = self.code, self.mask & self.fits(self.offset, self.bytes)
        if self.scalar_bytes < 4 and self.bytes % 4 == 0:
            values = regrouped(values, "i32")
        for index, value in enumerate(values):
            addresses = code.typed(self.address(self.offset + index * value.width // 8))
            if value.width >= 32:
                code.line(
                    f"call void @llvm.masked.scatter({code.typed(value)}, {addresses}, i32 1, {code.typed(mask)})"
                )
            else:
                name = _narrow_scatter(code, f"i{value.width}")
                code.line(f"call void @{name}({code.typed(value.as_integer())}, {addresses}, {code.typed(mask)})")


def offset_address(base: Lanes, offset: Lanes) -> Lanes:
    if offset.bits == 0:
        return base
    code, is_vector = base.code, not (base.is_uniform and offset.is_uniform)
    text = f"getelementptr i8, {code.typed(base, base.is_vector)}, {code.typed(offset, is_vector)}"
    return code.define("ptr", VARYING if is_vector else code.uniform, text)


def _concatenated(code: Code, vectors: list[str], length: int, type: str) -> str:
    """A power of two of vectors as one, with its type."""
    while len(vectors) > 1:
        half, order = f"<{length} x {type}>", shuffle_mask(range(2 * length))
        pairs = zip(vectors[::2], vectors[1::2], strict=True)
        vectors, length = [code.let(f"shufflevector {half} {a}, {half} {b}, {order}") for a, b in pairs], 2 * length
    return f"<{length} x {type}> {vectors[0]}"


def _narrow_scatter(caller: Code, type: str) -> str:
    """LLVM would put a branch for each lane at each use. Here the idle lanes store to a spare place."""
    name = f"scatter.{type}"
    if name not in caller.functions:
        code, declared = Code(caller.width, caller.functions), list[str]()
        values, addresses, mask = (code.parameter(one, True, declared) for one in (type, "ptr", "i1"))
        addresses = mask.select(addresses, Lanes(code, code.stack(type), "ptr", code.uniform))
        for lane in map(code.integer, range(code.width)):
            value, address = (code.typed(code.lane(one, lane), False) for one in (values, addresses))
            code.line(f"store {value}, {address}, align 1")
        code.line("ret void")
        code.finish(name, f"void @{name}({', '.join(declared)}) noinline nounwind")
    return name
