"""`-O`, `-Os`, and the other passes that are runs of the engine."""

from __future__ import annotations

from spirula.hints import Final
from spirula.ir.module import Module
from spirula.opt import options
from spirula.opt.calls import CallGraph, remove_dead_functions
from spirula.opt.dead_code import remove_unused_parameters
from spirula.opt.engine import ALL_CALLS, OPAQUE_CALLS, SHRINKING_CALLS, Engine
from spirula.opt.local_copies import forward_only_stores, simplify_copies
from spirula.opt.members import remove_dead_members
from spirula.opt.options import Options
from spirula.opt.privates import localize_privates, own_variables
from spirula.opt.reshape import merge_returns
from spirula.opt.spec_expressions import simplify_spec_expressions
from spirula.opt.unused import remove_unused_globals

_FIRST: Final = options.SIMPLIFY | options.MEMORY
# These count trips or weigh uses, so they wait for a function with no calls, locals or dead code in the way.
_LATER: Final = _FIRST | options.HOIST | options.REGROUP
_MAX_LATER_SWEEPS: Final = 4


def optimize_for_speed(module: Module, settings: Options) -> None:
    simplify(module, settings, ALL_CALLS, options.UNROLL_HINTED | options.UNROLL_SMALL)
    remove_unused_globals(module, settings)


def optimize_for_size(module: Module, settings: Options) -> None:
    simplify(module, settings, SHRINKING_CALLS, options.UNROLL_SHRINKING)
    remove_unused_globals(module, settings)
    remove_dead_members(module)
    remove_unused_globals(module, settings)


def simplify(module: Module, settings: Options, inlining: int, unrolling: int) -> None:
    simplify_spec_expressions(module)
    engine = Engine(module, settings)
    if not module.lent_bodies:
        engine.sweep_all(remove_dead_functions(module), _FIRST, inlining, True)
    graph = remove_dead_functions(module)
    if settings.observer is not None:
        settings.observer("inline and promote", module)
    engine.own_variables = own_variables(module) if module.lent_bodies else localize_privates(module, graph)
    for function in graph.order:
        for _ in range(_MAX_LATER_SWEEPS):
            wants_another = engine.sweep(function, _LATER | unrolling)
            engine.clean(function)
            if not wants_another:
                break
        if simplify_copies(module, function, engine.aliases, True):
            engine.clean(function)
    if len(module.functions) > 1:
        remove_dead_functions(module)


def sweep_with(module: Module, settings: Options, abilities: int) -> None:
    engine = Engine(module, settings)
    for function in module.functions:
        engine.sweep(function, abilities)


def promote_locals(module: Module, settings: Options) -> None:
    engine = Engine(module, settings)
    for function in module.functions:
        engine.sweep(function, options.PROMOTE)
        remove_unused_parameters(function, engine.aliases)


def promote_stored_once(module: Module, settings: Options) -> None:
    sweep_with(module, settings, options.PROMOTE_STORED_ONCE)
    for function in module.functions:
        forward_only_stores(function)


def propagate_constants(module: Module, settings: Options) -> None:
    """A value that a loop carries round unchanged is seen to be constant only once the loop has been swept."""
    for _ in range(2):
        sweep_with(module, settings, options.FOLD | options.BRANCHES)


def split_locals(module: Module, settings: Options, limit: str = "0") -> None:
    engine = Engine(module, settings)
    engine.split_limit = int(limit) or engine.split_limit
    for function in module.functions:
        engine.sweep(function, options.SPLIT)


def inline_all(module: Module, settings: Options) -> None:
    Engine(module, settings).sweep_all(CallGraph(module), 0, ALL_CALLS, False)


def inline_opaque(module: Module, settings: Options) -> None:
    Engine(module, settings).sweep_all(CallGraph(module), 0, OPAQUE_CALLS, False)


def merge_all_returns(module: Module) -> None:
    for function in module.functions:
        merge_returns(module, function)


def remove_all_dead(module: Module, settings: Options) -> None:
    engine = Engine(module, settings)
    graph = remove_dead_functions(module)
    engine.own_variables = own_variables(module)
    for function in graph.order:
        engine.clean(function)
    remove_dead_functions(module)
    remove_unused_globals(module, settings)
