"""What the kernels of a module, and all the code of one kernel, share while they are lowered."""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

from spirula import llvm
from spirula.errors import Error
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import BuiltIn, Capability, Decoration, StorageClass
from spirula.ir.module import Module
from spirula.ir.nodes import Exit, Function, Node
from spirula.llvm.lower.blocks import BlockEmitter
from spirula.llvm.lower.positions import TextLines
from spirula.llvm.lower.shapes import Shapes
from spirula.llvm.lower.variables import Variables
from spirula.qptr import operations as q
from spirula.qptr.attributes import Handles, global_variable
from spirula.qptr.terms import Term

Size = tuple[int, int, int]
# The names of `Shared.fact`s. The second is followed by a width.
DIMENSIONS, FUSED_FMA = "work_dim", "fused_fma_"
# The names of `Context.own_buffer`s.
TABLES, TRAP_CODE = "constant_tables", "trap_code"


class Settings(NamedTuple):
    # Whether nodes say which line they came from.
    keeps_lines: bool = False
    # Whether one kernel is wanted, which may have buffers of its own: for its tables, and for the number of a trap.
    is_run_here: bool = False
    # Whether the caller can compile the source again with debug information, and would after an error.
    can_describe: bool = False
    # The LLVM text, if that is what the user wrote: errors name its lines where there is no debug information.
    text: str = ""


class Shared:
    """The specialization constants have clspv's ids."""

    def __init__(self, source: llvm.Module, settings: Settings, fixed_groups: list[Size | None]) -> None:
        """If any kernel leaves its workgroup size open, Vulkan has one specialized size for them all."""
        self.source, self.settings = source, settings
        self.module = Module()
        self.module.require(Capability.Shader)
        self._inputs: dict[int, Node] = {}
        self.next_constant = 3 if all(fixed_groups) else 0
        self.group: list[Node] = []
        self._facts: dict[str, Node] = {}
        self.lines = TextLines(settings.text)
        if not all(fixed_groups):
            default = next(filter(None, fixed_groups), (1, 1, 1))
            self.group = [self.specialization(f"group_{axis}", default[at]) for at, axis in enumerate("xyz")]
            size = Node(op.SpecConstantComposite, self.module.vector(self.module.integer(), 3), list(self.group))
            size.decorate(Decoration.BuiltIn, (BuiltIn.WorkgroupSize,))
            self.module.globals.append(size)

    def specialization(self, name: str, default: int) -> Node:
        constant = Node(op.SpecConstant, self.module.integer(), [], (default,))
        constant.name = name
        constant.decorate(Decoration.SpecId, (self.next_constant,))
        self.next_constant += 1
        self.module.globals.append(constant)
        return constant

    def fact(self, name: str, default: int) -> Node:
        """The one specialization constant by which the host tells this of the launch or of the device."""
        if name not in self._facts:
            self._facts[name] = self.specialization(name, default)
        return self._facts[name]

    def input(self, built_in: int) -> Node:
        if built_in not in self._inputs:
            word = self.module.integer()
            type = self.module.vector(word, 3) if built_in <= BuiltIn.GlobalInvocationId else word
            self._inputs[built_in] = self.module.add_variable(self.module.pointer(StorageClass.Input, type))
            self._inputs[built_in].decorate(Decoration.BuiltIn, (built_in,))
        return self._inputs[built_in]


class Context:
    def __init__(self, shared: Shared, fixed_group: Size | None) -> None:
        module = self.module = shared.module
        self.shared = shared
        self.function = Function(module.void)
        self.emitter = BlockEmitter(module)
        self.shapes = Shapes(self.emitter, shared.source.data_layout)
        table_buffer = partial(self.own_buffer, TABLES) if shared.settings.is_run_here else None
        self.variables = Variables(self.emitter, self.shapes, table_buffer)
        sizes = shared.group or [module.uint(size) for size in fixed_group or ()]
        self.group = [Term(self.emitter, size) for size in sizes]
        # The objects that arguments point at, and how many bindings they and the values take.
        self.buffers: list[Term] = []
        self.local_arrays: list[Term] = []
        self.bindings = 0
        self.has_barrier = False
        # Through which a workgroup's functions exchange values.
        self.exchange: Term | None = None
        # Whether invocations may read what others wrote to buffers.
        self.needs_coherence = False
        # What each trap stands for. Its code is its place here, plus one.
        self.traps: list[Error] = []
        self.own_buffers: dict[str, tuple[int, Term]] = {}
        self.large_locals: dict[llvm.Alloca, Term] = {}

    def input(self, built_in: int) -> Term:
        variable = self.shared.input(built_in)
        return self.emitter.emit(op.Load, variable.type.element, [variable])

    def bind(self, variable: Node, name: str) -> Term:
        variable.name = name
        variable.decorate(Decoration.DescriptorSet, (0,))
        variable.decorate(Decoration.Binding, (self.bindings,))
        self.bindings += 1
        return Term(self.emitter, variable)

    def add_buffer(self, name: str) -> Term:
        return self.bind(global_variable(self.module, StorageClass.StorageBuffer, Handles(True)), name)

    def own_buffer(self, name: str) -> Term:
        """One that stands for no argument."""
        if name not in self.own_buffers:
            self.own_buffers[name] = self.bindings, self.add_buffer(name)
            self.own_buffers[name][1].node.decorate(Decoration.Restrict)
        return self.own_buffers[name][1]

    def finish(self) -> None:
        """End the invocation. What is emitted next is never reached."""
        self.emitter.block.terminator = Exit(op.Return, self.module.void, [])
        self.emitter.enter(self.emitter.add_block())

    def trap(self, report: Error) -> None:
        if self.shared.settings.is_run_here:
            self.traps.append(report)
            q.store(self.own_buffer(TRAP_CODE), self.emitter.uint(len(self.traps)), 4)
        self.finish()
