"""Core to IR, by running it on values that are only partly known.

Records, variants and closures exist only while this runs, so polymorphic and higher-order code comes out as
plain arithmetic. The shape of a loop's state or of a recursive call's result may grow as more of it is seen.
Each such guess is kept in `Guesses`, and the whole is written again until none has changed.
"""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from spirula.gluon.core import nodes
from spirula.gluon.core.candidates import captures, writes_error
from spirula.gluon.core.nodes import Block, Call, Const, Expr, Field, Lambda, Make, Primitive, Switch, Var
from spirula.gluon.loader import Loader
from spirula.gluon.native import Unlowerable, operations, shapes
from spirula.gluon.native.code import Array, Box, Code, Data, Outcome, Shape, Value, nothing
from spirula.gluon.native.heap import Heap
from spirula.gluon.native.shapes import CELL_BITS, Layouts, Survey
from spirula.ir import generated_opcodes as op
from spirula.ir.nodes import Construct, Node, Region

_MAX_PASSES = 40
_MAX_INLINING = 100
_FALLBACKS = "std.intrinsic.numeric"

_Values = dict[Var, Value]
_Target = TypeVar("_Target", bound="Specializer")


@dataclass
class Guesses:
    shapes: dict[object, Shape] = field(default_factory=dict)
    # The layouts of the boxes' parts, and of the arguments of the functions that take boxes.
    cells: Layouts = field(default_factory=Layouts)
    signatures: Layouts = field(default_factory=Layouts)
    allocates: bool = False
    has_changed: bool = False

    def widen(self, key: object, shape: Shape) -> bool:
        """Whether the guess was too narrow."""
        before = self.shapes.get(key)
        self.shapes[key] = shapes.join(before, shape)
        shapes.kinds(self.shapes[key])
        self.has_changed |= self.shapes[key] != before
        return bool(self.shapes[key] != before)

    def expect_allocation(self) -> None:
        self.has_changed |= not self.allocates
        self.allocates = True


@dataclass
class Loop:
    variable: Var
    key: object
    construct: Construct
    # Each region that leaves the loop, with its value.
    ends: list[tuple[Region, Outcome]]
    is_outermost: bool
    # At the start of a round: the state, and the end of the memory that is in use.
    state: Value
    top: Node | None


def settle(make: Callable[[Guesses], _Target], write: Callable[[_Target], None], guesses: Guesses) -> _Target:
    """A failure gets the site that was being lowered as its second argument."""
    for _ in range(_MAX_PASSES):
        guesses.has_changed = guesses.cells.has_changed = guesses.signatures.has_changed = False
        target = make(guesses)
        try:
            write(target)
        except Unlowerable as error:
            raise Unlowerable(error.args[0], target.site) from None
        if not (guesses.has_changed or guesses.cells.has_changed or guesses.signatures.has_changed):
            return target
    raise Unlowerable("hold data that is recursive, or this large", target.site)


def _require(fits: bool) -> None:
    """Boxes of two types can come to share a layout, and then code that never runs meets values of the wrong one."""
    if not fits:
        raise Unlowerable("hold values of several types")


class Specializer(Code):
    # Whether the C library's functions can be called, and results must be the bytecode's to the last bit.
    has_libm = False

    def __init__(self, loader: Loader, global_value: Callable[[str, int], Any], guesses: Guesses) -> None:
        super().__init__()
        self.loader = loader
        self.global_value = global_value
        self.guesses = guesses
        # With no recursive types, nothing is put in a box.
        self.survey = Survey({}, guesses.cells)
        # The arrays among the globals, and each global whose value was built in.
        self.heap = Heap()
        self.globals_read: list[tuple[str, int]] = []
        self.active: list[object] = []
        # Whether a result may differ from the bytecode's in its last digits.
        self.is_approximate = False

    @abstractmethod
    def recurse(self, variable: Var, inputs: list[Value]) -> Outcome:
        """Call a function that is already being inlined."""

    def mark(self) -> Node | None:
        """The end of the memory that is in use, where what comes after can be given back."""
        return None

    def outside(self, value: Any, place: tuple[str, int]) -> Value:
        """The value of a global."""
        constant = self._constant(value)
        self.globals_read.append(place)
        return constant

    def before_repeat(self, loop: Loop, state: Value) -> None:
        """A chance to leave the loop with its state."""

    def enter(self, variable: Var, inputs: list[Value], is_outermost: bool = False) -> Outcome:
        """Inline a function. `inputs` are its arguments, and then what it captures."""
        function = nodes.known_function(variable)
        assert function
        key = variable, shapes.record([self.shape(value) for value in inputs])
        if key in self.active or len(self.active) > _MAX_INLINING:
            return self.recurse(variable, inputs)
        values = dict(zip(function.parameters + captures(variable), inputs, strict=True))
        self.active.append(key)
        if nodes.loops(variable, function):
            result = self._loop(variable, function, values, key, is_outermost)
        else:
            result = self.evaluate(function.body, values, None)
        self.active.pop()
        return result

    def _loop(self, variable: Var, function: Lambda, values: _Values, key: object, is_outermost: bool) -> Outcome:
        first = Data({"parts": [values[parameter] for parameter in function.parameters]})
        shape = self.guesses.shapes.setdefault(key, self.shape(first))
        construct = self.begin(op.Loop, self.flatten(first, shape))
        body, again = construct.add_region(), construct.add_region()
        state = self.receive(shape, body.add_parameter)
        again.end_with(self.module.jump(body, [again.add_parameter(number.type) for number in body.parameters]))
        assert isinstance(state, Data)
        values.update(zip(function.parameters, state.cases["parts"], strict=True))
        self.region = body
        self.step()
        loop = Loop(variable, key, construct, [], is_outermost, state, self.mark())
        result = self.evaluate(function.body, values, loop)
        return self.finish(construct, [*loop.ends, (self.region, result)])

    def _repeat(self, loop: Loop, arguments: list[Value]) -> None:
        state = Data({"parts": arguments})
        if self.guesses.widen(loop.key, self.shape(state)) or self.guesses.has_changed:
            return self.region.end_with(self.module.unreachable())
        self.before_repeat(loop, state)
        numbers = self.flatten(state, self.guesses.shapes[loop.key])
        self.region.end_with(self.module.jump(loop.construct.regions[1], numbers))

    def evaluate(self, expr: Expr, values: _Values, loop: Loop | None) -> Outcome:
        """`loop` is the one that a call in tail position would repeat."""
        if writes_error(expr):
            return self.fail("retry")
        while isinstance(expr, Block):
            for variable, value in expr.bindings:
                if not isinstance(value, Lambda):
                    outcome = self.evaluate(value, values, None)
                    if outcome is None:
                        return None
                    values[variable] = outcome
            expr = expr.result
        if isinstance(expr, (Var, Const)):
            return self.atom(expr, values)
        if isinstance(expr, Switch):
            return self._switch(expr, self.atom(expr.subject, values), values, loop)
        if isinstance(expr, (Call, Primitive)):
            self.site = expr.site or self.site
        operands = [self.atom(operand, values) for operand in expr.operands()]
        if isinstance(expr, Make):
            return self._literal(operands) if expr.tag is None else self._construct(expr.tag, operands)
        if isinstance(expr, Field):
            return self._field(operands[0], expr.key)
        if isinstance(expr, Primitive):
            return self._primitive(expr.name, operands)
        assert isinstance(expr, Call)
        if loop and expr.function is loop.variable:
            self._repeat(loop, operands[1:])
            return None
        return self.call(operands[0], operands[1:])

    def atom(self, atom: Expr, values: _Values) -> Value:
        if isinstance(atom, Const):
            return self._constant(atom.value)
        assert isinstance(atom, Var)
        if atom in values:
            return values[atom]
        if nodes.known_function(atom):
            # A closure is a constructor that holds what it captures, and the arguments it has had.
            return Data({(atom, 0): [self.atom(variable, values) for variable in captures(atom)]})
        if atom.home is None or atom.recursive:
            raise Unlowerable("use a recursive value")
        return self._global(atom, atom.home)

    def _global(self, variable: Var, home: str) -> Value:
        """Its definition tells more than its value: which numbers are narrow, and what its functions are."""
        definition = variable.definition
        tag = definition.tag if isinstance(definition, Make) else None
        is_structure = tag is not None and tag not in self.survey.recursive
        if not (is_structure or isinstance(definition, Var) or getattr(definition, "name", "").startswith("gpu.")):
            try:
                return self.outside(self.global_value(home, variable.index), (home, variable.index))
            except Unlowerable:
                if not isinstance(definition, (Call, Field, Make)):
                    raise
        assert definition
        outcome = self.evaluate(definition, {}, None)
        if outcome is None:
            raise Unlowerable("use a value that always fails")
        return outcome

    def _constant(self, value: Any) -> Value:
        if isinstance(value, (int, float, bytes)):
            return value
        if isinstance(value, tuple) and shapes.is_tagged(value):
            return self._construct(value[0], [self._constant(part) for part in value[1:]])
        element = self.survey.shape_of(value)[1]
        offset = self.heap.place(value, element)
        if self.heap.texts:
            # Only some targets have strings.
            self.text(self.heap.texts[0])
        return Array(self.scalar(offset, "int"), self.scalar(len(value), "int"), element)

    def _construct(self, tag: Any, parts: list[Value]) -> Value:
        data = Data({tag: parts})
        if tag not in self.survey.recursive:
            return data
        shape = self.survey.box(tag, [self.shape(part) for part in parts])
        ((_, cell),) = shape[2]
        if not parts:
            return Box(self.scalar(cell, "int"), shape)
        numbers = self.flatten(data, self.guesses.cells[cell])
        start = self.allocate(self.scalar(len(numbers), "int"))
        self.store_numbers(start, numbers)
        return Box(self.binary(op.IAdd, self.binary(op.ShiftLeftLogical, start, CELL_BITS), cell), shape)

    def _literal(self, items: list[Value]) -> Value:
        element = None
        for item in items:
            element = shapes.join(element, self.shape(item))
        array = self.new_array(self.scalar(len(items), "int"), element)
        for index, item in enumerate(items):
            self.set_element(array, self.scalar(index, "int"), item)
        return array

    def _field(self, record: Value, key: int | str) -> Value:
        if isinstance(record, Box) and len(record.cases) == 1 and isinstance(key, int):
            (cell,) = record.cases.values()
            layout = self.guesses.cells[cell][1][0][1]
            start = self.binary(op.ShiftRightLogical, record.number, CELL_BITS)
            _require(key <= len(layout))
            skipped = len(shapes.kinds(shapes.record(layout[: key - 1])))
            return self.load_value(self.binary(op.IAdd, start, skipped), layout[key - 1])
        if not isinstance(record, Data) or len(record.cases) != 1:
            raise Unlowerable("hold values of several types")
        ((tag, parts),) = record.cases.items()
        _require(key in tag[1:] and tag[0] == "" if isinstance(key, str) else key <= len(parts))
        return parts[(tag.index(key) if isinstance(key, str) else key) - 1]

    def _choose(self, choices: list[tuple[Callable[[], Node], Callable[[], Outcome]]]) -> Outcome:
        """The first choice whose test holds. The last needs none."""
        test, body = choices[0]
        return self.branch(test(), body, lambda: self._choose(choices[1:])) if choices[1:] else body()

    def _by_case(self, data: Data | Box, groups: list[list[Any]], body: Callable[[list[Any]], Outcome]) -> Outcome:
        """Branch on the constructor. Every group but the last has just one."""

        def choice(group: list[Any]) -> tuple[Callable[[], Node], Callable[[], Outcome]]:
            def test() -> Node:
                if isinstance(data, Box):
                    cell = self.binary(op.BitwiseAnd, data.number, (1 << CELL_BITS) - 1)
                    return self.test(op.IEqual, cell, data.cases[group[0]])
                assert data.which
                return self.test(op.IEqual, data.which, list(data.cases).index(group[0]))

            return test, lambda: body(group)

        return self._choose([choice(group) for group in groups if group])

    def _switch(self, switch: Switch, subject: Value, values: _Values, loop: Loop | None) -> Outcome:
        _require(switch.by_tag == isinstance(subject, (Data, Box)) and not isinstance(subject, Array))
        if isinstance(subject, (Data, Box)):

            def arm(tags: list[Any]) -> Outcome:
                narrowed = subject.only(tags[0]) if len(tags) == 1 else subject
                known = values | {switch.subject: narrowed} if isinstance(switch.subject, Var) else values
                return self.evaluate(switch.cases.get(tags[0], switch.default), known, loop)

            named = [[tag] for tag in subject.cases if tag in switch.cases]
            return self._by_case(subject, [*named, [tag for tag in subject.cases if tag not in switch.cases]], arm)
        if not isinstance(subject, Node):
            return self.evaluate(switch.cases.get(subject, switch.default), values, loop)

        def choice(key: Any, body: Expr) -> tuple[Callable[[], Node], Callable[[], Outcome]]:
            return (
                lambda: (
                    self.scalar(subject, "bool") if key is True else operations.compare(self, "equal", subject, key)
                ),
                lambda: self.evaluate(body, values, loop),
            )

        return self._choose([choice(*case) for case in (*switch.cases.items(), (None, switch.default))])

    def call(self, function: Value, arguments: list[Value]) -> Outcome:
        _require(isinstance(function, Data) and all(isinstance(tag[0], Var) for tag in function.cases))
        assert isinstance(function, Data)

        def apply(tags: list[tuple[Var, int]]) -> Outcome:
            (variable, count), held = tags[0], function.cases[tags[0]]
            definition = nodes.known_function(variable)
            assert definition
            if count + len(arguments) < len(definition.parameters):
                return Data({(variable, count + len(arguments)): [*held[:count], *arguments, *held[count:]]})
            return self.enter(variable, [*held[:count], *arguments, *held[count:]])

        return self._by_case(function, [[tag] for tag in function.cases], apply)

    def _primitive(self, name: str, operands: list[Value]) -> Outcome:
        if name == "intrinsic.generate":
            return self._generate(self.scalar(operands[0], "int"), operands[1])
        self.is_approximate |= name.startswith("gpu.f32_")
        try:
            return operations.operate(self, name, operands, self.has_libm)
        except operations.Missing:
            fallback = self._fallback(name)
        site = self.site
        result = self.call(self.atom(fallback, {}), operands)
        self.site = site
        return result

    def _fallback(self, name: str) -> Expr:
        """The primitive written in Gluon, from simpler ones."""
        unit = self.loader.standard(_FALLBACKS)
        module = unit.globals[unit.result].definition
        assert isinstance(module, Make) and isinstance(module.tag, tuple)
        exact = name.replace(".", "_")
        for label in (exact,) if self.has_libm else (exact, f"near_{exact}"):
            if label in module.tag:
                self.is_approximate |= label != exact
                return module.arguments[module.tag.index(label) - 1]
        raise Unlowerable(f"call `{name.rpartition('.')[2]}`")

    def _generate(self, count: Node, item: Value) -> Value:
        key = "generate", self.shape(item)
        array = self.new_array(count, self.guesses.shapes.get(key))

        def fill(index: Node) -> Outcome:
            value = self.call(item, [index])
            if value is None or self.guesses.widen(key, self.shape(value)) or self.guesses.has_changed:
                return None if value is None else nothing()
            return self.set_element(array, index, value)

        self.count_up(count, fill)
        return Array(array.offset, count, self.guesses.shapes.get(key))
