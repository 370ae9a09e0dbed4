"""From an LLVM module to an optimized Vulkan module with an entry point for each kernel."""

from __future__ import annotations

from typing import NamedTuple

from spirula import llvm, qptr
from spirula.errors import Error
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import Capability, Decoration, ExecutionMode, ExecutionModel
from spirula.ir.module import EntryPoint, Module
from spirula.ir.nodes import Node
from spirula.ir.structurize import structurize
from spirula.llvm.lower.arguments import BUFFER, Argument, Arguments
from spirula.llvm.lower.context import Context, Settings, Shared
from spirula.llvm.lower.entries import find_kernels, fixed_group_of
from spirula.llvm.lower.function import Body
from spirula.llvm.lower.products import shift_products_as_words
from spirula.opt import options
from spirula.opt.engine import Engine
from spirula.opt.recipes import optimize_for_speed
from spirula.qptr.attributes import READ, Usage, attributes_of
from spirula.qptr.capabilities import declare_widths
from spirula.qptr.places import Pointers


class Signature(NamedTuple):
    """How a kernel is called."""

    name: str
    arguments: list[Argument]
    value_bytes: int
    # The binding of the values, if they are no push constants.
    value_binding: int | None
    # The bindings of the buffers that stand for no argument, by name.
    own_bindings: dict[str, int]
    tables: bytes
    # What each trap code, less one, stands for.
    traps: list[Error]


def lower_kernels(source: llvm.Module, entry: str | None, settings: Settings) -> tuple[Module, list[Signature]]:
    if source.data_layout.big_endian:
        raise Error(f"the target {source.triple or ''} is big-endian, and Vulkan's devices are not")
    functions = find_kernels(source, entry)
    if settings.is_run_here and len(functions) > 1:
        raise Error(f"name one kernel with entry= or --entry; the file has {', '.join(functions)}")
    shared = Shared(source, settings, [fixed_group_of(function) for function in functions.values()])
    module = shared.module
    kernels = [_Kernel(shared, name, function) for name, function in functions.items()]
    analysis = qptr.analyze(module)
    signatures = [kernel.describe(analysis[kernel.context.function]) for kernel in kernels]
    capabilities = list(module.capabilities)
    qptr.lift(module, analysis)
    optimize_for_speed(module, options.Options())
    for kernel in kernels:
        shift_products_as_words(module, kernel.context.function)
    # Only now is it known which widths are left.
    module.capabilities, module.extensions = capabilities, []
    float_widths = sorted([type.width for type in declare_widths(module) if type.op == op.TypeFloat])
    for kernel in kernels:
        kernel.declare_float_modes(float_widths)
    return module, signatures


class _Kernel:
    def __init__(self, shared: Shared, name: str, source: llvm.Function) -> None:
        module, group = shared.module, fixed_group_of(source)
        self.name, self.source = name, source
        self.context = context = Context(shared, group)
        self.body = Body(context, source, None)
        try:
            if source.returns != llvm.VOID or source.variadic:
                raise Error("a kernel must return nothing, and take a fixed number of arguments")
            self.arguments = Arguments(context, source)
        except Error as error:
            raise self.body.located(error.message) from None
        self.body.run(self.arguments.values)
        context.finish()
        context.variables.initialize(self.body.evaluate)
        function = context.function
        function.name = name
        structurize(module, function, context.emitter.reached_blocks())
        module.functions.append(function)
        module.entry_points.append(EntryPoint(ExecutionModel.GLCompute, function, name, []))
        if group and not shared.group:
            self._add_mode(ExecutionMode.LocalSize, *group)
        if function.variables:
            # Unoptimized code keeps its pointers in variables, where the analysis would not follow them.
            engine = Engine(module, options.Options())
            engine.sweep_once(function, options.PROMOTE | options.FOLD | options.BRANCHES, True)

    def _add_mode(self, *literals: int) -> None:
        module = self.context.module
        module.modes.append(Node(op.ExecutionMode, module.void, [self.context.function], literals))

    def describe(self, pointers: Pointers) -> Signature:
        """Say what the analysis found of each buffer, to the driver and to the caller."""
        context, arguments = self.context, self.arguments
        self.body.instruction = None
        context.variables.refuse_sharing(context.has_barrier)
        self._refuse_foreign_pointers(pointers)
        listed = list(arguments.listed)
        places = [place for place, argument in enumerate(listed) if argument.kind == BUFFER]
        for place, buffer in zip(places, context.buffers, strict=True):
            variable, declaration = buffer.node, listed[place].declaration
            usage = attributes_of(context.module, variable, Usage)[0].usage
            is_written = any(access.kind != READ for access in usage)
            is_shared = variable not in arguments.exclusive and len(context.buffers) > 1
            variable.decorate(Decoration.Aliased if is_shared else Decoration.Restrict)
            if not is_written and not is_shared:
                variable.decorate(Decoration.NonWritable)
            if is_written and context.needs_coherence:
                variable.decorate(Decoration.Coherent)
            scalars = {access.type for access in usage}
            if not declaration.size and len(scalars) == 1 and (only := scalars.pop()).op == op.TypeFloat:
                # LLVM moves floats as integers at times, but never the reverse.
                listed[place] = listed[place]._replace(declaration=declaration._replace(scalar=f"f{only.width // 8}"))
        return Signature(
            self.name,
            listed,
            arguments.value_bytes,
            arguments.value_binding,
            {name: binding for name, (binding, _) in context.own_buffers.items()},
            bytes(context.variables.tables),
            context.traps,
        )

    def _refuse_foreign_pointers(self, pointers: Pointers) -> None:
        """One that the host wrote into a buffer, or passed as a number, is in no object that the kernel has."""
        buffers = {buffer.node for buffer in self.context.buffers + self.arguments.copies}
        for number in pointers.lost_addresses():
            places = pointers.place_of(number.args[0]).objects if number.op == op.QPtrLoad else 0
            sources = {pointers.objects[index] for index in pointers.targets(places)}
            if number.op == op.Load or (sources and sources <= buffers):
                cause = "a pointer that the host made cannot be followed; pass each array as an argument of its own"
                raise self.body.located(cause)

    def declare_float_modes(self, widths: list[int]) -> None:
        """By default Vulkan may assume that there is no NaN, infinity or negative zero, and may cut halves short."""
        module = self.context.module
        is_finite = llvm.Attribute("no-nans-fp-math", "true", True) in self.source.attributes
        for width in () if is_finite else widths:
            module.require(Capability.SignedZeroInfNanPreserve, "SPV_KHR_float_controls")
            self._add_mode(ExecutionMode.SignedZeroInfNanPreserve, width)
        if 16 in widths:
            module.require(Capability.RoundingModeRTE, "SPV_KHR_float_controls")
            self._add_mode(ExecutionMode.RoundingModeRTE, 16)
