"""Chooses the inputs for one entry point, and runs both modules on them until they differ.

Budgets are counted in interpreter steps, so that the verdict does not depend on the machine.
"""

from __future__ import annotations

import math
import random

from spirula.errors import Error
from spirula.ir import generated_opcodes as op
from spirula.ir.evaluate_scalars import is_number
from spirula.ir.floats import float_of
from spirula.ir.generated_enums import Decoration, ExecutionModel, StorageClass
from spirula.ir.module import Module
from spirula.run.interpreter.program import Program
from spirula.run.interpreter.workgroup import Workgroup
from spirula.run.verify import inputs
from spirula.run.verify.compare import describe_input, differences
from spirula.run.verify.inputs import Draws, Literals
from spirula.run.verify.trial import Outcome, Subject, Trial
from spirula.spirv.reflect import Constant, Interface, place_of, reachable_functions
from spirula.spirv.specialization import Specialization, workgroup_size_of

STEPS = 12_000_000
# While nothing visible has been reached, the search goes on for this many times as long.
PERSISTENCE = 10
TRIALS = 640
FIRST_TRIAL_STEPS = 240_000
TRIALS_PER_SPECIALIZATION = 12
MAX_INVOCATIONS = 1024
# Trials get longer only when this many short ones have reached nothing.
_SHORT_TRIALS = 48
# Preparing one step for the interpreter takes about as long as running this many.
_PREPARING_STEPS = 60

# The first trials take these in turn: styles for parameters, for data and for floats.
_OPENINGS = (
    (inputs.POSITIVE, inputs.SMALL, inputs.ORDINARY),
    (inputs.EQUAL, inputs.ANY_BITS, inputs.ORDINARY),
    (inputs.ONES, inputs.HUNDREDS, inputs.EIGHTHS),
    (inputs.POWERS, inputs.MIXED, inputs.UNIT),
    (inputs.SMALL, inputs.FROM_CODE, inputs.SPECIAL),
    (inputs.FROM_CODE, inputs.POSITIVE, inputs.WIDE),
    (inputs.POSITIVE, inputs.ZEROS, inputs.EIGHTHS),
)


def _literals_of(interface: Interface) -> Literals:
    functions = reachable_functions(interface.entry.function)
    nodes = [node for function in functions for node in function.nodes()]
    constants = {one: None for node in nodes for one in node.args if one.bits >= 0 and is_number(one.type)}
    cases = [case for function in functions for region in function.regions() for case in region.cases]
    integers = [one.bits for one in constants if one.type.scalar.op == op.TypeInt] + cases
    integers += [one.default for one in interface.constants if one.type.op == op.TypeInt]
    floats = [float_of(one.bits, one.type.width) for one in constants if one.type.scalar.op == op.TypeFloat]
    return Literals(sorted(set(integers)), floats)


class Search:
    """After `run`, `difference` has the lines of a report, or is empty."""

    def __init__(self, modules: list[Module], interfaces: list[Interface], fast_math: bool, seed: int) -> None:
        self.modules, self.interfaces, self.fast_math = modules, interfaces, fast_math
        self.random = random.Random(seed)
        self.literals = _literals_of(interfaces[0])
        self.difference: list[str] = []
        self.trials = self.visible = self.steps = 0
        # Trials in which the first module did something visible and nothing undefined.
        self.clean_trials = 0
        # Trials whose difference comes from undefined behaviour or a race in the first module.
        self.excused_trials = 0
        self.last_problem = ""
        self.covered: list[set[int]] = [set(), set()]
        self._promising: list[Trial] = []
        buffers = [one for one in modules[0].variables() if one.type.storage == StorageClass.StorageBuffer]
        self._aliased = frozenset([place_of(one) for one in buffers if one.decoration(Decoration.Aliased)])
        self._limit = FIRST_TRIAL_STEPS
        self._steps_per_invocation = FIRST_TRIAL_STEPS
        self._specialize({})

    def coverage(self, side: int) -> tuple[int, int]:
        return len(self.covered[side]), len(self.subjects[side].program.steps)

    def run(self, share: float) -> None:
        """`share` is this entry point's part of the budget."""
        kept = {constant.id for constant in self.interfaces[1].constants}
        variable = [constant for constant in self.interfaces[0].constants if constant.id in kept]
        last_change = (0, 0)
        while not self.difference:
            effort = share * (1 if self.visible else PERSISTENCE)
            if self.steps > STEPS * effort or self.trials >= max(TRIALS * share, 16):
                return
            is_due = self.trials - last_change[0] >= TRIALS_PER_SPECIALIZATION
            if variable and (is_due or self.steps - last_change[1] > STEPS * share / 3):
                self._vary(variable)
                last_change = (self.trials, self.steps)
            self._try(self._next_trial())

    def _specialize(self, constants: dict[int, int]) -> None:
        specializations = [Specialization(module, constants) for module in self.modules]
        sizes = workgroup_size_of(self.modules[0], self.interfaces[0].entry) or []
        size = tuple(specializations[0].integer(one) for one in sizes)
        is_kernel = self.interfaces[0].entry.model == ExecutionModel.Kernel
        self.subjects = [
            Subject(Program(interface.entry, specialization))
            for interface, specialization in zip(self.interfaces, specializations, strict=True)
        ]
        self.size = size if len(size) == 3 and min(size) > 0 else (4 if is_kernel else 1, 1, 1)
        self.constants = constants
        self.steps += _PREPARING_STEPS * sum(len(one.program.registers) for one in self.subjects)

    def _vary(self, variable: list[Constant]) -> None:
        chosen = [one for one in variable if self.random.random() < 0.35] or [self.random.choice(variable)]
        values = {constant.id: self._other_value(constant) for constant in chosen}
        # The default of a workgroup size is often 1, which the rest of the shader does not expect.
        first_size = self.interfaces[0].workgroup_ids[:1]
        if first_size and first_size[0] is not None and self.random.randrange(3):
            values = values if self.random.randrange(2) else {}
            values[first_size[0]] = self.random.choice((4, 32, 64, 128, 256))
        try:
            self._specialize(values)
        except Error:
            # These values give some array no valid length.
            self.steps += FIRST_TRIAL_STEPS // 10

    def _other_value(self, constant: Constant) -> int:
        default, type = constant.default, constant.type
        if type.op != op.TypeInt:
            draws = Draws(self.random.getrandbits(30), inputs.SMALL, inputs.ORDINARY, self.literals)
            return 1 - default if type.op == op.TypeBool else draws.scalar(type)
        small = [one for one in self.literals.integers if 0 < one <= 64] or [1]
        choices = [1, 2, 4, 8, 32, default + 1, max(default // 2, 1), self.random.choice(small)]
        return self.random.choice(choices) & type.mask

    def _next_trial(self) -> Trial:
        pick = self.random.randrange
        styles = (pick(inputs.MIXED + 1), pick(inputs.MIXED + 1), pick(inputs.SPECIAL + 1))
        if self.trials < len(_OPENINGS):
            styles = _OPENINGS[self.trials]
        elif pick(2):
            styles = (pick(inputs.FROM_CODE + 1), self.random.choice((inputs.ANY_BITS, inputs.MIXED)), styles[2])
        group = (0, 0, 0) if pick(3) else (pick(3), pick(2), pick(2))
        workgroup = Workgroup(group, tuple(at + 1 + pick(2) for at in group), self.size, self.random.choice((4, 32)))
        trial = Trial(
            self.random.getrandbits(30),
            styles[0],
            styles[1],
            inputs.ORDINARY if self.fast_math and styles[2] == inputs.SPECIAL else styles[2],
            self.literals,
            self.constants,
            workgroup,
            self._choose_invocations(),
            self._aliased if pick(2) == 0 else frozenset(),
            1 + max(len(subject.program.variables) for subject in self.subjects),
        )
        if self._promising and self.trials >= len(_OPENINGS) and pick(2):
            self._inherit(trial, self.random.choice(self._promising[-3:]))
        return trial

    def _choose_invocations(self) -> list[int]:
        """The whole workgroup where that is cheap, and else a few of its invocations."""
        count = math.prod(self.size)
        affordable = min(self._limit // self._steps_per_invocation, MAX_INVOCATIONS)
        if count <= affordable and (count <= 8 or self.random.randrange(4) == 0):
            return list(range(count))
        wanted = self.random.randint(1, max(min(affordable, count, 6), 1))
        near = range(min(count, 2 * wanted))
        chosen = self.random.sample(near if self.random.randrange(2) else range(min(count, 1 << 20)), wanted)
        return sorted({0, *chosen[1:]} if self.random.randrange(3) else chosen)

    def _inherit(self, trial: Trial, parent: Trial) -> None:
        """Keep most parameters of a trial that reached new code."""
        for name in sorted(parent.parameters):
            source, target = parent.inputs[name], trial.input(name, is_parameter=True)
            for offset, scalar in source.drawn.items():
                if self.random.random() > 2 / (len(source.drawn) + 2):
                    target.store(offset, scalar, source.load(offset, scalar))
                    target.drawn[offset] = scalar

    def _run(self, side: int, trial: Trial, limit: int, is_strict: bool = False) -> Outcome:
        outcome = self.subjects[side].run(trial, limit, is_strict)
        self.steps += outcome.steps
        return outcome

    def _try(self, trial: Trial) -> None:
        self.trials += 1
        before = self._run(0, trial, self._limit)
        if not before.is_finished:
            self.last_problem = f"it ran for more than {self._limit} steps"
            self._steps_per_invocation = max(self._steps_per_invocation, before.steps // len(trial.locals))
            if not self.visible and self.trials >= _SHORT_TRIALS and self.trials % 4 == 0:
                self._limit = min(2 * self._limit, STEPS)
            self.subjects[0].program.take_coverage()
            return
        cost = before.steps // len(trial.locals)
        self._steps_per_invocation = max(cost, self._steps_per_invocation // 2)
        after = self._run(1, trial, self._after_limit(before))
        reached = [subject.program.take_coverage() for subject in self.subjects]
        if self._problems(before, after):
            self._confirm(trial)
            return
        if any(not new <= old for new, old in zip(reached, self.covered, strict=True)):
            self._promising.append(trial)
        for new, old in zip(reached, self.covered, strict=True):
            old |= new
        visible = before.count_visible()
        self.visible += visible
        if before.observer.first_fault:
            self.last_problem = str(before.observer.first_fault)
        self.clean_trials += visible > 0 and not before.observer.first_fault

    def _after_limit(self, before: Outcome) -> int:
        return 10 * before.steps + FIRST_TRIAL_STEPS

    def _problems(self, before: Outcome, after: Outcome) -> dict[object, str]:
        if not after.is_finished:
            return {"end": f"it ends after {before.steps} steps before, and not within {after.steps} after"}
        if after.observer.first_fault and not before.observer.first_fault:
            return {"end": f"only the second module has undefined behaviour: {after.observer.first_fault}"}
        return dict(differences(before.observer, after.observer, self.fast_math))

    def _confirm(self, trial: Trial) -> None:
        """A difference counts only where the first module's own result is settled."""
        before = self._run(0, trial, 2 * self._limit, is_strict=True)
        problems: dict[object, str] = {}
        if before.observer.first_fault or not before.is_finished:
            self.last_problem = str(before.observer.first_fault or self.last_problem)
        else:
            problems = self._problems(before, self._run(1, trial, self._after_limit(before), is_strict=True))
        if problems and before.has_met_in_subgroups and before.observer.has_race:
            # Dropping an unused subgroup operation changes how invocations interleave, which a race would show.
            problems, self.last_problem = {}, "its result depends on the order of the invocations"
        if problems and self.fast_math:
            problems = self._without_rounding_effects(trial, before, problems)
        if problems:
            lines = describe_input(trial, before.observer)
            self.difference = [next(iter(problems.values())), "input:", *(f"  {line}" for line in lines)]
        else:
            self.excused_trials += 1

    def _without_rounding_effects(
        self, trial: Trial, before: Outcome, problems: dict[object, str]
    ) -> dict[object, str]:
        """Leave out the places that change when the first module's floats are rounded a little differently."""
        program = self.subjects[0].program
        noisy = Subject(Program(program.entry, program.specialization, is_noisy=True))
        for jitter in range(1, 17):
            outcome = noisy.run(trial, 4 * self._limit, True, jitter)
            self.steps += outcome.steps
            unsettled = self._problems(before, outcome)
            problems = {place: text for place, text in problems.items() if place not in unsettled}
            if "end" in unsettled or not problems:
                self.last_problem = "its result depends on how floats are rounded"
                return {}
        return problems
