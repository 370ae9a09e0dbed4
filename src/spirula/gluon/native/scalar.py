"""A hot function as IR for one thread. Unlike a kernel, it may recurse, and allocate as much as it needs."""

from contextlib import suppress
from typing import Any

from spirula.gluon.core.nodes import Var
from spirula.gluon.native import Unlowerable, context, shapes
from spirula.gluon.native.code import Array, Data, Outcome, Shape, Value, nothing, pointers
from spirula.gluon.native.specialize import Guesses, Loop, Specializer, settle
from spirula.gluon.runtime.hot import HotFunction
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import StorageClass
from spirula.ir.nodes import Exit, Function, Node, Type

_MAX_FUNCTIONS = 50
_POLL_STEPS = 1 << 18
# Code over lists and trees gains less, and so is worth less of LLVM's time.
_MAX_NODES_WITH_BOXES = 10_000


class Scalar(Specializer):
    has_libm = True

    def __init__(self, hot: HotFunction, guesses: Guesses, cell_limit: int) -> None:
        super().__init__(hot.machine.loader, hot.global_value, guesses)
        self.pointer = self.module.pointer(StorageClass.Private, self.word)
        self.context, self.memory, self.flag = (self.module.add_variable(self.pointer) for _ in range(3))
        self.functions: dict[object, Function] = {}
        self.survey = shapes.Survey(hot.unit.recursive, guesses.cells, cell_limit)
        self.inputs: Shape = guesses.shapes["inputs"]
        self.result: Shape = None
        # The globals that hold boxes, with their shapes. They are passed after the arguments.
        self.passed: dict[tuple[str, int], Shape] = {}

    def _slot(self, index: int) -> Node:
        return self.add(op.AccessChain, self.pointer, self.context, self.scalar(index, "int"))

    def _given(self, shape: Shape, start: int) -> Value:
        kinds = enumerate(shapes.kinds(shape), context.VALUES + start)
        return self.rebuild(shape, iter([self.from_word(self.load(self._slot(at)), kind) for at, kind in kinds]))

    def outside(self, value: Any, place: tuple[str, int]) -> Value:
        shape = self.passed.get(place) or self.survey.shape_of(value)
        if not shapes.has_boxes(shape):
            return super().outside(value, place)
        self.passed[place] = shape
        before = list(self.passed.values())[: list(self.passed).index(place)]
        return self._given(shape, len(shapes.kinds(shapes.record([self.inputs, *before]))))

    def text(self, value: bytes) -> int:
        return self.heap.text(value)

    def stop(self, code: int, detail: Value) -> None:
        self.store(self._slot(context.STATUS), code)
        self.store(self._slot(context.DETAIL), detail)
        self.region.end_with(Exit(op.Trap, self.module.void, []))

    def step(self, weight: Value = 1) -> None:
        steps = self._slot(context.STEPS)
        count = self.binary(op.IAdd, self.load(steps), weight)
        self.store(steps, count)

        def poll() -> Outcome:
            self.fail_if(self.test(op.INotEqual, self.load(self.flag), 0), "retry")
            return nothing()

        self.when(self.test(op.ULessThan, self.binary(op.BitwiseAnd, count, _POLL_STEPS - 1), weight), poll)

    def copy_into(self, target: Array, start: Value, source: Array, is_counted: bool = True) -> None:
        """Counted beforehand, so that LLVM can copy whole vectors. Python too copies quickly."""
        self.step(self.binary(op.ShiftRightLogical, source.length, 5))
        super().copy_into(target, start, source, False)

    def read(self, offset: Node) -> Node:
        return self.load(self.add(op.AccessChain, self.pointer, self.memory, offset))

    def write(self, offset: Node, word: Node) -> None:
        self.store(self.add(op.AccessChain, self.pointer, self.memory, offset), word)

    def allocate(self, words: Node) -> Node:
        self.guesses.expect_allocation()
        start = self.load(self._slot(context.TOP))
        end = self.binary(op.IAdd, start, words)
        self.fail_if(self.test(op.SGreaterThan, end, self.load(self._slot(context.CAPACITY))), "retry")
        self.store(self._slot(context.TOP), end)
        return start

    def mark(self) -> Node | None:
        return self.load(self._slot(context.TOP)) if self.guesses.allocates else None

    def enter(self, variable: Var, inputs: list[Value], is_outermost: bool = False) -> Outcome:
        """Values never change, so what a call allocates is garbage unless its result leads into memory."""
        given = [self.shape(value) for value in inputs]
        if any(map(shapes.has_boxes, given)):
            # One copy serves for all the constructors that it is given. But `Nil` alone could be of any type.
            self.max_size = _MAX_NODES_WITH_BOXES
            boxes = [part for part in shapes.walk(shapes.record(given)) if part[0] == "box"]
            are_full = [any(self.guesses.cells[cell][1][0][1] for _, cell in box[2]) for box in boxes]
            shape = self.guesses.signatures[self.guesses.signatures.fit((variable, *are_full), given)]
            inputs = [
                self.rebuild(part, iter(self.flatten(value, part)))
                for value, part in zip(inputs, shape[1][0][1], strict=True)
            ]
        top = self.mark()
        result = super().enter(variable, inputs, is_outermost)
        if top and result is not None and not pointers(result):
            self.store(self._slot(context.TOP), top)
        return result

    def before_repeat(self, loop: Loop, state: Value) -> None:
        """A round that leaves nothing new gives its memory back.

        Otherwise garbage piles up, until the outermost loop hands its state to Python, which starts afresh.
        """
        if loop.top and pointers(state) <= pointers(loop.state):
            self.store(self._slot(context.TOP), loop.top)
        elif loop.top and loop.is_outermost:
            parts = self.shape(state)[1][0][1]
            self.guesses.widen("inputs", shapes.record([*parts, *self.inputs[1][0][1][len(parts) :]]))
            is_full = self.test(
                op.SGreaterThan, self.load(self._slot(context.TOP)), self.load(self._slot(context.PAUSE))
            )
            self.when(is_full, lambda: self._hand_over("paused", state))

    def _hand_over(self, label: str, value: Value) -> Outcome:
        result = Data({label: [value]})
        self.guesses.widen("result", self.shape(result))
        if not self.guesses.has_changed:
            for at, number in enumerate(self.flatten(result, self.guesses.shapes["result"])):
                self.store(self._slot(context.VALUES + at), self.to_word(number))
        self.region.end_with(Exit(op.Trap, self.module.void, []))
        return None

    def write_entry(self, variable: Var) -> None:
        entry = self.functions["entry"] = Function(self.module.void)
        self.region = entry.body
        given = self._given(self.inputs, 0)
        assert isinstance(given, Data)
        result = self.enter(variable, given.cases["parts"], is_outermost=True)
        if result is not None:
            self._hand_over("done", result)
        self.result = self.guesses.shapes.get("result")
        shown = shapes.walk(shapes.record([self.inputs, self.result, *self.guesses.cells]))
        if any(isinstance(tag[0], Var) for shape in shown if shape[0] == "data" for tag, _ in shape[1]):
            raise Unlowerable("return a function")

    def recurse(self, variable: Var, inputs: list[Value]) -> Outcome:
        given = Data({"parts": inputs})
        shape = self.shape(given)
        key = "call", variable, shape
        if key not in self.functions:
            self._write_function(key, variable, shape)
        returned = self.guesses.shapes.get(key)
        numbers = self.flatten(given, shape)
        call = self.add(op.FunctionCall, self.functions[key].type, self.functions[key], *numbers)
        if returned is None:
            self.region.end_with(self.module.unreachable())
            return None
        places = iter(range(shapes.MAX_NUMBERS + 1))

        def extract(type: Type) -> Node:
            part = self.add(op.CompositeExtract, type, call)
            part.literals = (next(places),)
            return part

        return self.receive(returned, extract)

    def _write_function(self, key: object, variable: Var, shape: Shape) -> None:
        if len(self.functions) > _MAX_FUNCTIONS:
            raise Unlowerable("hold data that is recursive, or this large")
        members: list[Node] = [self.types[kind] for kind in shapes.kinds(self.guesses.shapes.get(key))]
        function = self.functions[key] = Function(Type(op.TypeStruct, members))
        outer = self.region, self.active, self.nesting
        self.region, self.active, self.nesting = function.body, [], 0
        given = self.receive(shape, function.body.add_parameter)
        assert isinstance(given, Data)
        self.step()
        result = self.enter(variable, given.cases["parts"])
        if result is not None:
            self.guesses.widen(key, self.shape(result))
            numbers = [] if self.guesses.has_changed else self.flatten(result, self.guesses.shapes[key])
            self.region.end_with(Exit(op.Return, self.module.void, numbers))
        self.region, self.active, self.nesting = outer


def lower(hot: HotFunction, arguments: tuple[Any, ...], cell_limit: int, earlier: Shape, cells: list[Shape]) -> Scalar:
    """For these arguments, and if it can be for the inputs of `earlier` code too, which had these cells."""
    guesses = Guesses(cells=shapes.Layouts(cells))
    survey = shapes.Survey(hot.unit.recursive, guesses.cells, cell_limit)
    guesses.widen("inputs", survey.shape_of(("parts", *arguments)))
    with suppress(Unlowerable):
        guesses.shapes["inputs"] = shapes.join(earlier, guesses.shapes["inputs"])
    function = hot.unit.globals[hot.index]
    return settle(lambda _: Scalar(hot, guesses, cell_limit), lambda it: it.write_entry(function), guesses)
