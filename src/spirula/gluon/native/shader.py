"""A Gluon function as a compute shader that maps it over buffers. docs/embedding.md gives the interface."""

from spirula.errors import Error
from spirula.gluon.check import types
from spirula.gluon.core.nodes import Site, Var
from spirula.gluon.errors import STD_PATH, CompileError, Diagnostic
from spirula.gluon.loader import compiling
from spirula.gluon.native import Unlowerable, shapes
from spirula.gluon.native.code import Array, Data, Outcome, Shape, Value
from spirula.gluon.native.specialize import Guesses, Specializer, settle
from spirula.gluon.runtime.machine import Machine
from spirula.gluon.unit import Unit
from spirula.ir import generated_opcodes as op
from spirula.ir.check import check_module
from spirula.ir.generated_enums import BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, StorageClass
from spirula.ir.module import EntryPoint
from spirula.ir.nodes import Decoration as Decorated
from spirula.ir.nodes import Exit, Function, Node, Type

GROUP = 64
# The words that each invocation has for the arrays that it makes.
SCRATCH_WORDS = 256
_BUILT_IN = {types.INT: "int", types.BYTE: "int", types.CHAR: "int", types.FLOAT: "float"}


def shape_of_type(type: types.Type, depth: int = 0) -> Shape:
    structure = types.structure(type)
    head, arguments = types.spine(structure)
    if isinstance(head, types.Named) and (head in _BUILT_IN or head.module == "std.gpu.prim"):
        return _BUILT_IN.get(head) or head.name.lower()
    if head is types.ARRAY:
        return "array", shape_of_type(arguments[0], depth + 1)
    if not isinstance(structure, types.Row) or not isinstance(structure.tail, types.End) or depth > shapes.MAX_DEPTH:
        reason = "recursive" if depth > shapes.MAX_DEPTH else "not made of numbers, records, variants and arrays"
        hint = "; give it one type" if isinstance(structure, types.Variable) else ""
        raise Unlowerable(f"take or give the type `{type}`, which is {reason}{hint}")
    if structure.sort == "record":
        parts = [shape_of_type(field, depth + 1) for field in structure.fields.values()]
        return "data", ((("", *structure.fields), tuple(parts)),)
    cases = [
        (name, tuple([shape_of_type(arrow.argument, depth + 1) for arrow in types.signature(field)[0]]))
        for name, field in structure.fields.items()
    ]
    return "bool" if cases == [("False", ()), ("True", ())] else ("data", tuple(cases))


def signature(type: types.Type) -> tuple[list[types.Type], types.Type]:
    parameters = []
    while isinstance(arrow := types.structure(type), types.Function):
        if arrow.implicit:
            raise Unlowerable("take implicit arguments; give it a type that settles them")
        parameters.append(arrow.argument)
        type = arrow.result
    return parameters, type


class Shader(Specializer):
    """An array that an invocation makes has a negative offset, which leads into its scratch words."""

    def __init__(self, machine: Machine, guesses: Guesses) -> None:
        super().__init__(machine.loader, machine.global_value, guesses)
        self.main = Function(self.module.void)
        self.region = self.main.body
        self.bindings = 0
        self.result: Shape = None
        self.index = self.fuel = self.top = self.scratch = self.status = self.words = self.module.false
        # True in every invocation that has an element.
        self.is_inside = self.module.false

    def _block(self, name: str, storage: int, members: list[Node]) -> Node:
        block = Type(op.TypeStruct, members)
        block.decorate(Decoration.Block)
        for index in range(len(members)):
            block.decorate(Decoration.Offset, (4 * index,), index)
        variable = self.module.add_variable(self.module.pointer(storage, block))
        variable.name = name
        return variable

    def _buffer(self, name: str, kind: str, is_written: bool) -> Node:
        element = self.types["u32" if kind == "bool" else kind]
        stride = Decorated(Decoration.ArrayStride, (element.width // 8,))
        variable = self._block(
            name, StorageClass.StorageBuffer, [self.module.type(op.TypeRuntimeArray, [element], (), (stride,))]
        )
        variable.decorate(Decoration.DescriptorSet, (0,))
        variable.decorate(Decoration.Binding, (self.bindings,))
        variable.type.element.decorate(Decoration.NonReadable if is_written else Decoration.NonWritable, (), 0)
        self.bindings += 1
        return variable

    def _part(self, variable: Node, *indices: Value) -> Node:
        type = variable.type.element
        for index in indices:
            type = type.member(index if isinstance(index, int) else 0)
        steps = [self.scalar(index, "u32") for index in indices]
        return self.add(op.AccessChain, self.module.pointer(variable.type.storage, type), variable, *steps)

    def _local(self, type: Type) -> Node:
        return self.main.add_variable(self.module.pointer(StorageClass.Function, type))

    def stop(self, code: int, detail: Value) -> None:
        self.store(self._part(self.status, 0, self.index), code)
        self.region.end_with(Exit(op.Return, self.module.void, []))

    def step(self) -> None:
        left = self.load(self.fuel)
        self.fail_if(self.test(op.IEqual, left, 0), "retry")
        self.store(self.fuel, self.binary(op.ISub, left, 1))

    def for_division(self, number: Node) -> Node:
        """Mesa's CPU driver gets `0 / x` and `x / 0` wrong where it can see the zero, so a choice hides it."""
        if number.op == op.Constant and number.bits << 1 & number.type.mask:
            return number
        return self.select(self.is_inside, number, 3.0, self.kinds[number.type])

    def _scratch(self, offset: Node) -> Node:
        return self._part(self.scratch, self.binary(op.IAdd, offset, SCRATCH_WORDS))

    def read(self, offset: Node) -> Node:
        def shared() -> Node:
            return self.load(self._part(self.words, 0, offset))

        if not self.guesses.allocates:
            return shared()
        word = self.branch(self.test(op.SLessThan, offset, 0), lambda: self.load(self._scratch(offset)), shared)
        assert isinstance(word, Node)
        return word

    def write(self, offset: Node, word: Node) -> None:
        self.store(self._scratch(offset), word)

    def allocate(self, words: Node) -> Node:
        self.guesses.expect_allocation()
        start = self.load(self.top)
        end = self.binary(op.IAdd, start, words)
        self.fail_if(self.test(op.SGreaterThan, end, 0), "retry")
        self.store(self.top, end)
        return start

    def recurse(self, variable: Var, inputs: list[Value]) -> Outcome:
        raise Unlowerable("recurse, except where a function calls itself last")

    def write_main(self, function: Var, parameters: list[Shape], result: Shape, name: str) -> None:
        module, unsigned = self.module, self.types["u32"]
        inputs = [
            [(self._buffer(f"argument{number}_{at}", kind, False), kind) for at, kind in enumerate(shapes.kinds(shape))]
            for number, shape in enumerate(parameters)
        ]
        self.result = self.guesses.shapes.get("result", result)
        outputs = [self._buffer(f"result{at}", kind, True) for at, kind in enumerate(shapes.kinds(self.result))]
        self.status = self._buffer("status", "u32", True)
        self.words = self._buffer("arrays", "int", False)
        pushed = self._block("launch", StorageClass.PushConstant, [unsigned] * 3)
        pushed.type.element.member_names = dict(enumerate(("count", "fuel", "uniform_arguments")))
        identity = module.add_variable(module.pointer(StorageClass.Input, module.vector(unsigned, 3)))
        identity.decorate(Decoration.BuiltIn, (BuiltIn.GlobalInvocationId,))
        count, fuel, uniform = (self.load(self._part(pushed, member)) for member in range(3))
        self.index, self.is_inside = self.load(self._part(identity, 0)), self.test(op.INotEqual, count, 0)
        self.when(
            self.test(op.UGreaterThanEqual, self.index, count),
            lambda: self.region.end_with(Exit(op.Return, module.void, [])),
        )
        self.fuel, self.top, self.scratch = map(
            self._local, (unsigned, self.word, module.array(self.word, SCRATCH_WORDS))
        )
        self.store(self.fuel, fuel)
        if self.guesses.allocates:
            self.store(self.top, -SCRATCH_WORDS)
        value: Outcome = self.atom(function, {})
        for number, (shape, buffers) in enumerate(zip(parameters, inputs, strict=True)):
            if value is not None:
                is_uniform = self.test(op.INotEqual, self.binary(op.BitwiseAnd, uniform, 1 << number), 0)
                value = self.call(value, [self._argument(shape, buffers, is_uniform)])
        if isinstance(value, Array):
            value = self._spread(value, result[1])
        if value is not None:
            numbers = [] if self.guesses.has_changed else self.flatten(value, self.result)
            for buffer, output in zip(outputs, numbers, strict=False):
                stored = self.select(output, 1, 0, "u32") if output.type is module.boolean else output
                self.store(self._part(buffer, 0, self.index), stored)
            self.stop(0, 0)
        self._declare(name, identity)

    def _spread(self, array: Array, element: Shape) -> Value:
        """An array as the result is its elements side by side."""
        if array.length.op != op.Constant or not array.length.bits:
            raise Unlowerable("give an array, unless its length is fixed and not 0, as that of a literal is")
        self.guesses.widen("result", shapes.record([element] * array.length.bits))
        return Data({"parts": [self.element(array, self.scalar(at, "int")) for at in range(array.length.bits)]})

    def _argument(self, shape: Shape, buffers: list[tuple[Node, str]], is_uniform: Node) -> Value:
        """A branch rather than a chosen index, so that the CPU's loads of whole vectors stay possible."""

        def read(index: Value) -> Value:
            numbers = [(self.load(self._part(buffer, 0, index)), kind) for buffer, kind in buffers]
            return self.rebuild(
                shape, iter([self.test(op.INotEqual, one, 0) if kind == "bool" else one for one, kind in numbers])
            )

        value = self.branch(is_uniform, lambda: read(self.scalar(0, "u32")), lambda: read(self.index))
        assert value is not None
        return value

    def _declare(self, name: str, identity: Node) -> None:
        module = self.module
        nodes = self.main.nodes()
        used = {operand for node in nodes for operand in (node, *node.args)}
        self.main.variables = [variable for variable in self.main.variables if variable in used]
        if self.words not in used:
            module.globals.remove(self.words)
        held = {node.type.op == op.TypeFloat and node.type.width for node in used}
        buffers = [
            one.type.element.member(0).element
            for one in module.globals
            if one.type.storage == StorageClass.StorageBuffer
        ]
        scalars = {node.type for node in used} | set(buffers)
        module.require(Capability.Shader)
        for type, capability in ((self.word, Capability.Int64), (self.types["float"], Capability.Float64)):
            if type in scalars:
                module.require(capability)
        modes = [(ExecutionMode.LocalSize, GROUP, 1, 1)]
        for width in sorted(held - {False}):
            module.require(Capability.SignedZeroInfNanPreserve, "SPV_KHR_float_controls")
            modes.append((ExecutionMode.SignedZeroInfNanPreserve, width))  # type: ignore[arg-type]
        module.modes += [Node(op.ExecutionMode, module.void, [self.main], mode) for mode in modes]
        module.functions.append(self.main)
        module.entry_points.append(EntryPoint(ExecutionModel.GLCompute, self.main, name, [identity]))


def lower(machine: Machine, unit: Unit, name: str) -> tuple[Shader, list[Shape]]:
    """The shader for a module whose value is a function, and the shapes of its parameters."""
    machine.value(unit)
    try:
        parameter_types, result_type = signature(unit.type)
        parameters, result = [shape_of_type(type) for type in parameter_types], shape_of_type(result_type)
        if not 0 < len(parameters) <= 32:
            raise Unlowerable("have no parameters, or more than 32")
        if any(part[0] == "array" for part in shapes.walk(result[1] if result[0] == "array" else result)):
            raise Unlowerable("give an array inside another value")
        with compiling:
            shader = settle(
                lambda guesses: Shader(machine, guesses),
                lambda it: it.write_main(unit.globals[unit.result], parameters, result, name.rpartition(".")[2]),
                Guesses(),
            )
    except Unlowerable as error:
        raise _explained(
            machine, f"`{name}` cannot be a kernel, because a kernel cannot {error.args[0]}", *error.args[1:]
        ) from None
    check_module(shader.module)
    return shader, parameters


def _explained(machine: Machine, message: str, site: Site = ()) -> Error:
    for _, path, _, start, end in site:
        if path in machine.loader.sources and not path.startswith(STD_PATH):
            return CompileError([Diagnostic(machine.loader.sources[path], start, end, message)])
    return Error(message)
