"""A hot function as IR for one thread. Unlike a kernel, it may recurse, and allocate as much as it needs."""

from typing import Any

from spirula.gluon.core.nodes import Var
from spirula.gluon.native import Unlowerable, context, shapes
from spirula.gluon.native.code import Data, Outcome, Shape, Value, nothing
from spirula.gluon.native.specialize import Guesses, Loop, Specializer
from spirula.gluon.runtime.hot import HotFunction
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import StorageClass
from spirula.ir.nodes import Exit, Function, Node, Type

_MAX_FUNCTIONS = 50
_POLL_STEPS = 1 << 18


class Scalar(Specializer):
    has_libm = True

    def __init__(self, hot: HotFunction, guesses: Guesses) -> None:
        super().__init__(hot.machine.loader, hot.global_value, guesses)
        self.pointer = self.module.pointer(StorageClass.Private, self.word)
        self.context, self.memory, self.flag = (self.module.add_variable(self.pointer) for _ in range(3))
        self.functions: dict[object, Function] = {}
        self.result: Shape = None

    def _slot(self, index: int) -> Node:
        return self.add(op.AccessChain, self.pointer, self.context, self.scalar(index, "int"))

    def stop(self, code: int, detail: Value) -> None:
        self.store(self._slot(context.STATUS), code)
        self.store(self._slot(context.DETAIL), detail)
        self.region.end_with(Exit(op.Trap, self.module.void, []))

    def step(self) -> None:
        steps = self._slot(context.STEPS)
        count = self.binary(op.IAdd, self.load(steps), 1)
        self.store(steps, count)

        def poll() -> Outcome:
            self.fail_if(self.test(op.INotEqual, self.load(self.flag), 0), "retry")
            return nothing()

        self.when(self.test(op.IEqual, self.binary(op.BitwiseAnd, count, _POLL_STEPS - 1), 0), poll)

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

    def before_repeat(self, loop: Loop, state: Value) -> None:
        """Nothing is ever freed. So when much is garbage, the state goes back to Python, which starts afresh."""
        if loop.is_outermost and self.guesses.allocates:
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

    def write_entry(self, variable: Var, inputs: Shape) -> None:
        entry = self.functions["entry"] = Function(self.module.void)
        self.region = entry.body
        kinds = enumerate(shapes.kinds(inputs), context.VALUES)
        given = self.rebuild(inputs, iter([self.from_word(self.load(self._slot(at)), kind) for at, kind in kinds]))
        assert isinstance(given, Data)
        result = self.enter(variable, given.cases["parts"], is_outermost=True)
        if result is not None:
            self._hand_over("done", result)
        self.result = self.guesses.shapes.get("result")
        if any(isinstance(tag[0], Var) for tag in _tags(self.result) if tag):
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


def _tags(shape: Shape) -> list[Any]:
    if not isinstance(shape, tuple):
        return []
    if shape[0] == "array":
        return _tags(shape[1])
    return [found for tag, parts in shape[1] for found in (tag, *[one for part in parts for one in _tags(part)])]
