"""One set of inputs, and running a module on it."""

from __future__ import annotations

import zlib
from dataclasses import dataclass, field

from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import Decoration, StorageClass
from spirula.ir.nodes import Node
from spirula.run.faults import Fault
from spirula.run.interpreter.invocation import Invocation
from spirula.run.interpreter.memory import OFFSET_BITS, Memory
from spirula.run.interpreter.program import Program, Variable
from spirula.run.interpreter.workgroup import OutOfSteps, Scheduler, Workgroup, make_invocations
from spirula.run.verify.inputs import Draws, Generated, Literals
from spirula.run.verify.observer import Observer, Recorded
from spirula.spirv.layout import Layout
from spirula.spirv.reflect import builtin_of, place_of

UNINITIALIZED = "uninitialized memory"
_PASSED_BY_POINTER = (StorageClass.RayPayloadKHR, StorageClass.CallableDataKHR, StorageClass.HitObjectAttributeNV)
# Setting up one invocation takes about as long as this many steps.
_SETUP_STEPS = 400


@dataclass
class Trial:
    """Parameters, such as push constants, are drawn in one style and bulk data in another."""

    seed: int
    parameter_style: int
    data_style: int
    float_style: int
    literals: Literals
    constants: dict[int, int]
    workgroup: Workgroup
    # The local indices of the invocations that run.
    locals: list[int]
    # The places of buffers that are all one: none, or those that the first module decorates Aliased.
    joined: frozenset[str]
    # The first object that is no variable of either module.
    first_spare_object: int
    inputs: dict[str, Generated] = field(default_factory=dict)
    parameters: set[str] = field(default_factory=set)

    def input(self, name: str, is_parameter: bool = False) -> Generated:
        if name not in self.inputs:
            seed = zlib.crc32(name.encode("utf-8", "replace"), self.seed)
            style = self.parameter_style if is_parameter else self.data_style
            self.inputs[name] = Generated(name, Draws(seed, style, self.float_style, self.literals))
            if is_parameter:
                self.parameters.add(name)
        return self.inputs[name]


@dataclass(frozen=True)
class Outcome:
    observer: Observer
    steps: int
    is_finished: bool
    has_met_in_subgroups: bool

    def count_visible(self) -> int:
        """How many effects it had, and values it left where the outside sees them."""
        writes = sum(len(memory.writes) for memory in self.observer.memories.values())
        return writes + sum(map(len, self.observer.traces.values()))


def outside_name(variable: Node) -> str | None:
    """The name under which both modules share a variable. None if only the shader can see it."""
    storage = variable.type.storage
    if storage in _PASSED_BY_POINTER and not variable.decoration(Decoration.Location):
        return None
    if storage == StorageClass.UniformConstant and variable.op == op.Variable and variable.args:
        return None
    return place_of(variable) + (f" {variable.name}" if storage == StorageClass.CrossWorkgroup else "")


class Subject:
    """A program that is run on many trials."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._names: dict[Variable, str | None] = {}

    def run(self, trial: Trial, limit: int, is_strict: bool = False, jitter: int = 0) -> Outcome:
        """A run that is not strict finds seeded values in outputs and workgroup memory that it has not written."""
        observer = Observer(Draws(trial.seed, trial.data_style, trial.float_style, trial.literals), is_strict, jitter)
        observer.physical = _recorded(observer, "buffer addresses", trial.input("buffer addresses"))
        observer.texels = trial.first_spare_object
        invocations = make_invocations(
            self.program,
            observer,
            trial.workgroup,
            trial.locals,
            lambda variable, _: self._memory_for(variable, trial, observer),
            None if is_strict else trial.input(UNINITIALIZED),
        )
        for invocation in invocations:
            self._give_arguments(invocation, trial, observer)
        scheduler, is_finished = Scheduler(trial.workgroup.subgroup_size, limit), True
        try:
            scheduler.run(invocations)
        except OutOfSteps:
            is_finished = False
        except Fault as fault:
            observer.first_fault = fault
        steps = scheduler.steps_run + _SETUP_STEPS * len(invocations)
        return Outcome(observer, steps, is_finished, scheduler.has_met_in_subgroups)

    def _memory_for(self, variable: Variable, trial: Trial, observer: Observer) -> Memory | None:
        node, storage = variable.node, variable.node.type.storage
        if variable not in self._names:
            self._names[variable] = outside_name(node)
        name = self._names[variable]
        if name is None:
            return None
        if name in trial.joined:
            name = "the aliased buffers"
        if name in observer.memories:
            return observer.memories[name]
        if storage == StorageClass.Output:
            garbage = None if observer.is_strict else trial.input(UNINITIALIZED)
            observer.outputs.append(_recorded(observer, name, garbage, variable.layout))
            return observer.outputs[-1]
        is_uniform = storage == StorageClass.Uniform and not variable.layout.type.decoration(Decoration.BufferBlock)
        is_parameter = is_uniform or storage == StorageClass.PushConstant or builtin_of(node) >= 0
        return _recorded(observer, name, trial.input(name, is_parameter), variable.layout)

    def _give_arguments(self, invocation: Invocation, trial: Trial, observer: Observer) -> None:
        """Kernels and exported functions have parameters. Each pointer gets an object of its own."""
        objects, program = invocation.objects, self.program
        objects.extend([None] * (trial.first_spare_object - len(objects)))
        objects.append(_recorded(observer, "image texels", trial.input("image texels")))
        for index, parameter in enumerate(program.entry.function.body.parameters):
            name, register = f"argument {index}", program.parameters[index]
            if parameter.type.is_pointer():
                invocation.registers[register] = len(objects) << OFFSET_BITS
                objects.append(_recorded(observer, name, trial.input(name)))
            else:
                layout = program.layouts.of(program.type(parameter.type))
                invocation.registers[register] = trial.input(name, is_parameter=True).read(0, layout)


def _recorded(observer: Observer, name: str, source: Generated | None, layout: Layout | None = None) -> Recorded:
    if name not in observer.memories:
        observer.memories[name] = Recorded(name, observer, source, layout)
    return observer.memories[name]
