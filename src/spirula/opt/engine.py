"""Runs sweeps over a module's functions, callees first, and decides which calls they inline."""

from __future__ import annotations

from spirula.hints import Final, final
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import ExecutionMode, FunctionControl
from spirula.ir.module import Module
from spirula.ir.nodes import Function, Node
from spirula.ir.release import release_regions
from spirula.opt import options
from spirula.opt.aliases import Aliases, innermost_element
from spirula.opt.builder import assumptions_of
from spirula.opt.calls import CallGraph
from spirula.opt.dead_code import remove_dead_code
from spirula.opt.options import Options
from spirula.opt.reshape import merge_returns
from spirula.opt.survey import Summary, Survey
from spirula.opt.sweep import Sweep

# Which calls to inline.
NO_CALLS: Final = 0
ALL_CALLS: Final = 1
OPAQUE_CALLS: Final = 2  # Those that pass or return an image or sampler.
SHRINKING_CALLS: Final = 3

# A callee with calls and constructs nested deeper than this is swept before it is inlined, which bounds the recursion.
_MAX_UNSWEPT_DEPTH: Final = 200
_UNPLAIN_MODES: Final = (ExecutionMode.DenormFlushToZero, ExecutionMode.RoundingModeRTZ)


@final
class Engine:
    def __init__(self, module: Module, settings: Options) -> None:
        self.module = module
        # The most parts that a local aggregate is split into.
        self.split_limit = 4096
        self.aliases = Aliases(module)
        self.float_abilities = _float_abilities(module, settings)
        self.summaries: dict[Node, Summary] = {}
        self.harmless: set[Node] = set()
        self.own_variables: dict[Node, list[Node]] = {}

    def survey(self, function: Function, abilities: int) -> Summary:
        summary = Survey(self.aliases, self.summaries, abilities, self.split_limit).run(function)
        if not function.is_import:
            self.summaries[function] = summary
        return summary

    def sweep(self, function: Function, abilities: int) -> bool:
        """Gives whether another sweep is likely to find more."""
        if function.is_import:
            return False
        sweep = Sweep(self.module, function, abilities | self.float_abilities, self.aliases, self.summaries)
        summary = self.survey(function, abilities)
        sweep.run(summary)
        if summary.regions[0] not in self.module.lent_bodies:
            release_regions(summary.regions)
        summary.release()
        return sweep.wants_another

    def clean(self, function: Function) -> None:
        if not function.is_import:
            remove_dead_code(function, self.aliases, self.harmless, self.own_variables.get(function, []))

    def sweep_all(self, graph: CallGraph, abilities: int, policy: int, is_cleaning: bool) -> None:
        """One sweep of each function that stays. One that is inlined everywhere is swept first only if that pays."""
        for function in graph.order:
            calls = graph.call_counts.get(function, 0)
            is_inlined = calls > 0 and _may_inline(function, graph, policy)
            is_only_use = calls == 1 and function not in graph.kept
            is_swept = False
            if not is_inlined or function in graph.kept or calls > 2 or (policy == SHRINKING_CALLS and not is_only_use):
                self.sweep_once(function, abilities, is_cleaning)
                is_swept = True
            if is_inlined and policy == SHRINKING_CALLS and not is_only_use:
                is_inlined = _shrinks(function, calls, self.survey(function, 0).size, function in graph.kept)
            if is_inlined:
                merge_returns(self.module, function)
                summary = self.survey(function, abilities)
                if summary.depth > _MAX_UNSWEPT_DEPTH and not is_swept:
                    self.sweep_once(function, abilities, is_cleaning)
                    summary = self.survey(function, abilities)
                summary.is_inlined = True
        for summary in self.summaries.values():
            summary.release()

    def sweep_once(self, function: Function, abilities: int, is_cleaning: bool) -> None:
        self.sweep(function, abilities)
        if is_cleaning:
            self.clean(function)


def _may_inline(function: Function, graph: CallGraph, policy: int) -> bool:
    if policy == NO_CALLS or function.is_import or function in graph.recursive:
        return False
    if function.literals[0] & FunctionControl.DontInline:
        return False
    types = [function.type] + [parameter.type for parameter in function.body.parameters]
    return policy != OPAQUE_CALLS or any(_holds_handle(type) for type in types)


def _holds_handle(type: Node) -> bool:
    contents = innermost_element(type.type.element if type.type.is_pointer() else type.type)
    if contents.op == op.TypeStruct:
        return any(not member.type.is_pointer() and _holds_handle(member) for member in contents.args)
    return contents.is_handle()


def _shrinks(function: Function, calls: int, size: int, is_kept: bool) -> bool:
    """Sizes are in instructions. A pointer argument costs its caller a variable and a store, and the callee a load."""
    parameters = function.body.parameters
    pointers = len([parameter for parameter in parameters if parameter.type.is_pointer()])
    body = size + 2 * (len(function.regions()) - 1)
    saved = 0 if is_kept else body + 6 + 2 * len(parameters)
    return calls * (body - 3 * pointers - 1) <= saved


def _float_abilities(module: Module, settings: Options) -> int:
    """What holds for every entry point and float type."""
    if any(mode.literals[0] in _UNPLAIN_MODES for mode in module.modes):
        return 0
    if settings.fast_math:
        is_strict = any(mode.literals[0] == ExecutionMode.SignedZeroInfNanPreserve for mode in module.modes)
        return options.PLAIN_FLOATS | (0 if is_strict else options.FAST_MATH)
    defaults = {(mode.args[0], mode.args[1]): mode.args[2] for mode in module.modes if _is_float_default(mode)}
    granted = options.FAST_MATH if defaults else 0
    for entry in module.entry_points if defaults else []:
        for type in module.globals:
            if type.op == op.TypeFloat:
                default = defaults.get((entry.function, type))
                granted &= 0 if default is None or default.bits < 0 else assumptions_of(default.bits)
    return options.PLAIN_FLOATS | granted


def _is_float_default(mode: Node) -> bool:
    return mode.literals[0] == ExecutionMode.FPFastMathDefault
