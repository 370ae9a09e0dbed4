"""Writing IR for values that are partly known: scalars are nodes or constants, and the rest has a shape."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from spirula.gluon.core.nodes import Site
from spirula.gluon.native import Unlowerable, shapes
from spirula.ir import generated_opcodes as op
from spirula.ir.floats import bits_of
from spirula.ir.module import Module
from spirula.ir.nodes import Construct, Node, Region, Type

Shape = Any
MAX_NODES = 200_000
MAX_NESTING = 400
# Why a run stops early: "overflow", "index", "remainder", "error" with its message, or "retry" to have the
# bytecode do the work, as when a resource runs out. Its code is its place in `Code.failures`.
Failure = tuple[str, bytes, Site]
RETRY = 1


@dataclass
class Data:
    """A record, variant or closure. With several cases, `which` counts them in order."""

    cases: dict[Any, list[Value]]
    which: Node | None = None

    def only(self, tag: Any) -> Data:
        return Data({tag: self.cases[tag]})


@dataclass
class Array:
    offset: Node
    length: Node
    element: Shape


@dataclass
class Box:
    """A value of a recursive type."""

    number: Node
    shape: Shape

    @property
    def cases(self) -> dict[Any, int]:
        """The cell of each tag that it may have."""
        return dict(self.shape[2])

    def only(self, tag: Any) -> Box:
        return Box(self.number, (*self.shape[:2], ((tag, self.cases[tag]),)))


Value = Node | Data | Array | Box | int | float | bytes
# None where the code never gets to the end.
Outcome = Value | None


class Code(ABC):
    """Subclasses say where memory is, and how a run stops."""

    def __init__(self) -> None:
        module = self.module = Module()
        self.types = {
            "int": module.integer(64, True),
            "float": module.floating(64),
            "bool": module.boolean,
            "text": module.integer(64),
            "f32": module.floating(32),
            "i32": module.integer(32, True),
            "u32": module.integer(32),
        }
        self.kinds = {type: kind for kind, type in self.types.items()}
        self.word = self.types["int"]
        self.region = Region(None)
        self.site: Site = ()
        self.failures: list[Failure] = [("none", b"", ()), ("retry", b"", ())]
        self.size = 0
        self.max_size = MAX_NODES
        self.nesting = 0

    @abstractmethod
    def stop(self, code: int, detail: Value) -> None:
        """End the current region, and the run."""

    @abstractmethod
    def step(self) -> None:
        """Count a round of a loop, or a call."""

    @abstractmethod
    def read(self, offset: Node) -> Node:
        """A word of memory."""

    @abstractmethod
    def write(self, offset: Node, word: Node) -> None: ...

    @abstractmethod
    def allocate(self, words: Node) -> Node:
        """The offset of this many fresh words."""

    def text(self, value: bytes) -> int:
        """The number that stands for a string."""
        raise Unlowerable("choose between strings")

    def for_division(self, number: Node) -> Node:
        """A float, as the device should get it for dividing."""
        return number

    def add(self, opcode: int, type: Type, *operands: Node) -> Node:
        self.size += 1
        if self.size > self.max_size:
            raise Unlowerable("grow this large once its calls are inlined")
        return self.region.append(Node(opcode, type, list(operands)))

    def binary(self, opcode: int, left: Node, right: Value) -> Node:
        return self.add(opcode, left.type, left, self.scalar(right, self.kinds[left.type]))

    def test(self, opcode: int, left: Node, right: Value) -> Node:
        return self.add(opcode, self.module.boolean, left, self.scalar(right, self.kinds[left.type]))

    def select(self, condition: Node, then: Value, otherwise: Value, kind: str) -> Node:
        return self.add(op.Select, self.types[kind], condition, self.scalar(then, kind), self.scalar(otherwise, kind))

    def load(self, pointer: Node) -> Node:
        return self.add(op.Load, pointer.type.element, pointer)

    def store(self, pointer: Node, value: Value) -> None:
        self.add(op.Store, self.module.void, pointer, self.scalar(value, self.kinds[pointer.type.element]))

    def scalar(self, value: Value, kind: str) -> Node:
        """The value as a node of this kind. A change of width loses nothing, since the Gluon type is the same."""
        type = self.types[kind]
        is_float = type.op == op.TypeFloat
        if kind == "text" and isinstance(value, bytes):
            value = self.text(value)
        if isinstance(value, (int, float)):
            return self.module.constant(type, bits_of(value, type.width) if is_float else int(value))
        if not isinstance(value, Node) or value.type.op != type.op:
            raise Unlowerable("work on strings" if isinstance(value, bytes) else "hold values of several types")
        if value.type is type:
            return value
        if value.type.width == type.width:
            return self.add(op.Bitcast, type, value)
        if is_float or (value.type.signed and type.signed):
            return self.add(op.FConvert if is_float else op.SConvert, type, value)
        return self.scalar(self.add(op.UConvert, self.module.integer(type.width), value), kind)

    def shape(self, value: Outcome) -> Shape:
        if isinstance(value, Node):
            return self.kinds[value.type]
        if isinstance(value, Array):
            return "array", value.element
        if isinstance(value, Box):
            return value.shape
        if isinstance(value, Data):
            return "data", tuple(
                [(tag, tuple([self.shape(part) for part in parts])) for tag, parts in value.cases.items()]
            )
        return value if value is None or isinstance(value, bytes) else shapes.KIND_OF[type(value)]

    def flatten(self, value: Outcome, shape: Shape) -> list[Node]:
        """The value's numbers, laid out for a shape that holds it."""
        if value is None:
            return [self.scalar(0, kind) for kind in shapes.kinds(shape)]
        if isinstance(value, Box):
            return [value.number]
        if isinstance(value, Array):
            if value.element is not None and shapes.erased(value.element) != shapes.erased(shape[1]):
                return self.flatten(self.copy(value, shape[1]), shape)
            return [value.offset, value.length]
        if not isinstance(value, Data):
            return [self.scalar(value, shape)] if isinstance(shape, str) else []
        tags = [tag for tag, _ in shape[1]]
        numbers = [self._renumber(value, tags)] if len(tags) > 1 else []
        for tag, parts in shape[1]:
            for index, part in enumerate(parts):
                numbers += self.flatten(value.cases[tag][index] if tag in value.cases else None, part)
        return numbers

    def _renumber(self, value: Data, tags: list[Any]) -> Node:
        places = [tags.index(tag) for tag in value.cases]
        if value.which and places == list(range(len(places))):
            return value.which
        number = self.scalar(places[0], "u32")
        for old, new in list(enumerate(places))[1:]:
            assert value.which
            number = self.select(self.test(op.IEqual, value.which, old), new, number, "u32")
        return number

    def rebuild(self, shape: Shape, numbers: Iterator[Node]) -> Value:
        if not isinstance(shape, tuple):
            return next(numbers) if isinstance(shape, str) else shape
        if shape[0] == "box":
            return Box(next(numbers), shape)
        if shape[0] == "array":
            return Array(next(numbers), next(numbers), shape[1])
        which = next(numbers) if len(shape[1]) > 1 else None
        return Data({tag: [self.rebuild(part, numbers) for part in parts] for tag, parts in shape[1]}, which)

    def receive(self, shape: Shape, make: Callable[[Type], Node]) -> Value:
        """A value whose numbers are new parameters or results."""
        return self.rebuild(shape, iter([make(self.types[kind]) for kind in shapes.kinds(shape)]))

    def begin(self, opcode: int, operands: list[Node]) -> Construct:
        self.nesting += 1
        if self.nesting > MAX_NESTING:
            raise Unlowerable("nest its branches this deeply")
        construct = Construct(opcode, self.module.void, operands)
        self.region.append(construct)
        return construct

    def finish(self, construct: Construct, ends: list[tuple[Region, Outcome]]) -> Outcome:
        """Leave the construct from each region that has a value, and go on after it with what they have in common."""
        self.nesting -= 1
        shape = None
        for _, value in ends:
            shape = shapes.join(shape, self.shape(value))
        shapes.kinds(shape)
        for self.region, value in ends:
            if value is not None:
                numbers = self.flatten(value, shape)
                self.region.end_with(self.module.jump(construct.end, numbers))
        assert construct.region
        self.region = construct.region
        if shape is None:
            self.region.end_with(self.module.unreachable())
            return None
        result = self.receive(shape, construct.add_result)
        lengths = {value.length for _, value in ends if isinstance(value, Array)}
        if isinstance(result, Array) and len(lengths) == 1 and (length := lengths.pop()).op == op.Constant:
            result.length = length
        return result

    def branch(self, condition: Node, then: Callable[[], Outcome], otherwise: Callable[[], Outcome]) -> Outcome:
        construct = self.begin(op.If, [condition])
        ends = []
        for arm in (then, otherwise):
            self.region = construct.add_region()
            value = arm()
            ends.append((self.region, value))
        return self.finish(construct, ends)

    def when(self, condition: Node, then: Callable[[], Outcome]) -> None:
        self.branch(condition, then, nothing)

    def fail(self, kind: str, detail: Value = 0, message: bytes = b"") -> Outcome:
        if kind != "retry":
            self.failures.append((kind, message, self.site))
        self.stop(RETRY if kind == "retry" else len(self.failures) - 1, detail)
        return None

    def fail_if(self, condition: Node, kind: str, detail: Value = 0) -> None:
        self.when(condition, lambda: self.fail(kind, detail))

    def count_up(self, count: Node, body: Callable[[Node], Outcome], is_counted: bool = True) -> None:
        """Run the body for each index below `count`."""
        loop = self.begin(op.Loop, [self.scalar(0, "int")])
        inside, again = loop.add_region(), loop.add_region()
        self.region = inside
        index = inside.add_parameter(self.word)
        self.when(
            self.test(op.SGreaterThanEqual, index, count), lambda: self.region.end_with(self.module.jump(loop.end, []))
        )
        if is_counted:
            self.step()
        if body(index) is not None:
            self.region.end_with(self.module.jump(again, []))
        self.region = again
        again.end_with(self.module.jump(inside, [self.binary(op.IAdd, index, 1)]))
        self.nesting -= 1
        assert loop.region
        self.region = loop.region

    def load_value(self, start: Node, shape: Shape) -> Value:
        kinds = enumerate(shapes.kinds(shape))
        numbers = [
            self.from_word(self.read(self.binary(op.IAdd, start, at) if at else start), kind) for at, kind in kinds
        ]
        return self.rebuild(shape, iter(numbers))

    def store_numbers(self, start: Node, numbers: list[Node]) -> Value:
        for at, number in enumerate(numbers):
            self.write(self.binary(op.IAdd, start, at) if at else start, self.to_word(number))
        return nothing()

    def _place(self, array: Array, index: Node) -> Node:
        return self.binary(op.IAdd, array.offset, self.binary(op.IMul, index, len(shapes.kinds(array.element))))

    def element(self, array: Array, index: Node) -> Value:
        return self.load_value(self._place(array, index), array.element)

    def set_element(self, array: Array, index: Node, value: Value) -> Value:
        numbers = self.flatten(value, array.element)
        return self.store_numbers(self._place(array, index), numbers)

    def new_array(self, length: Node, element: Shape) -> Array:
        # The bound keeps the product below from wrapping.
        self.fail_if(self.test(op.UGreaterThan, length, 1 << 40), "retry")
        return Array(self.allocate(self.binary(op.IMul, length, len(shapes.kinds(element)))), length, element)

    def copy_into(self, target: Array, start: Value, source: Array, is_counted: bool = True) -> None:
        if source.element is not None:
            self.count_up(
                source.length,
                lambda index: self.set_element(target, self.binary(op.IAdd, index, start), self.element(source, index)),
                is_counted,
            )

    def copy(self, source: Array, element: Shape) -> Array:
        target = self.new_array(source.length, element)
        self.copy_into(target, 0, source)
        return target

    def from_word(self, word: Node, kind: str) -> Node:
        if kind == "bool":
            return self.test(op.INotEqual, word, 0)
        if kind in ("float", "f32"):
            return self.add(op.Bitcast, self.types[kind], word if kind == "float" else self.scalar(word, "u32"))
        return self.scalar(word, kind)

    def to_word(self, number: Node) -> Node:
        kind = self.kinds[number.type]
        if kind == "bool":
            return self.select(number, 1, 0, "int")
        if kind in ("float", "f32"):
            number = self.add(op.Bitcast, self.types["int" if kind == "float" else "u32"], number)
        return self.scalar(number, "int")


def pointers(value: Outcome) -> set[Node]:
    """The numbers through which the value leads into memory."""
    if isinstance(value, Data):
        return {pointer for parts in value.cases.values() for part in parts for pointer in pointers(part)}
    return {value.offset} if isinstance(value, Array) else {value.number} if isinstance(value, Box) else set()


def nothing() -> Value:
    return Data({("",): []})
