"""Comparing two modules: their interfaces, and then what each entry point does."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

from spirula.errors import FAULTS, internal_fault
from spirula.ir.evaluate import LengthError
from spirula.ir.generated_enums import Decoration, ExecutionMode, ExecutionModel, LinkageType
from spirula.ir.module import EntryPoint, Module
from spirula.ir.strings import text_of
from spirula.run.faults import Unsupported
from spirula.run.loading import load
from spirula.run.verify.interfaces import interface_difference
from spirula.run.verify.search import Search
from spirula.spirv.operands import NewerThanGrammar
from spirula.spirv.reflect import reflect
from spirula.spirv.specialization import literal_of


@dataclass(frozen=True)
class Verdict:
    """`coverage` is the share of the first module's code that ran."""

    outcome: Literal["same", "differs", "unchecked"]
    details: str
    coverage: float = 0.0

    def __str__(self) -> str:
        return f"{'could not check' if self.outcome == 'unchecked' else self.outcome}: {self.details}"


def verify(before: bytes, after: bytes, fast_math: bool = False, seed: int = 0) -> Verdict:
    """Test that `after` does what `before` does. A module that cannot be read raises `Error`."""
    try:
        modules = [load(before), load(after)]
    except NewerThanGrammar as error:
        return Verdict("unchecked", str(error))
    return verify_modules(modules, fast_math, seed)


def verify_modules(modules: list[Module], fast_math: bool = False, seed: int = 0) -> Verdict:
    old, new = map(_entries, modules)
    if old.keys() != new.keys():
        names = [", ".join(sorted(name for name, _ in entries)) or "none" for entries in (old, new)]
        problem = "have other stages" if names[0] == names[1] else f"are {names[0]} before, {names[1]} after"
        return Verdict("differs", f"the entry points {problem}")
    fast_math = fast_math or _allows_fast_math(modules[0])
    searches, gaps = [], [] if old else ["the module has no entry point and exports no function"]
    for key in old:
        where = f"in '{key[0]}', " if len(old) > 1 else ""
        try:
            interfaces = [reflect(modules[0], old[key]), reflect(modules[1], new[key])]
            if problem := interface_difference(modules, interfaces):
                return Verdict("differs", where + problem)
            search = Search(modules, interfaces, fast_math, seed)
            search.run(max(1 / len(old), 0.05))
        except (Unsupported, LengthError) as error:
            gaps.append(f"{where}{error}")
            continue
        except FAULTS as error:
            raise internal_fault(error) from error
        if search.difference:
            return Verdict("differs", where + "\n".join(search.difference))
        searches.append(search)
        if gap := _gap_in(search):
            gaps.append(where + gap)
    return _summary(searches, gaps)


def _entries(module: Module) -> dict[tuple[str, int], EntryPoint]:
    """A library has no entry points, so its exported functions stand in."""
    entries = list(module.entry_points)
    for function in () if entries else module.functions:
        linkage = function.decoration(Decoration.LinkageAttributes)
        if linkage and linkage.literals[-1] != LinkageType.Import:
            entries.append(EntryPoint(ExecutionModel.Kernel, function, text_of(linkage.literals), []))
    return {(entry.name, entry.model): entry for entry in entries}


def _allows_fast_math(module: Module) -> bool:
    if any(mode.literals[0] == ExecutionMode.FPFastMathDefault and mode.args[-1].bits for mode in module.modes):
        return True
    nodes = (node for function in module.functions for node in function.nodes() if node.decorations)
    return any(literal_of(node, Decoration.FPFastMathMode) for node in nodes)


def _gap_in(search: Search) -> str:
    cause = f": {search.last_problem}" if search.last_problem else ""
    if search.excused_trials and not search.clean_trials:
        return f"the modules differ only on inputs where the first one's result is not defined{cause}"
    return "" if search.visible else f"none of {search.trials} inputs reached anything visible{cause}"


def _summary(searches: list[Search], gaps: list[str]) -> Verdict:
    before, after = (
        sum(one.coverage(side)[0] for one in searches) / max(sum(one.coverage(side)[1] for one in searches), 1)
        for side in (0, 1)
    )
    if gaps:
        return Verdict("unchecked", "; ".join(gaps), before)
    trials, visible = sum(one.trials for one in searches), sum(one.visible for one in searches)
    details = f"{visible} values and effects agree on {trials} inputs, which ran {before:.0%} of the code before"
    details += f" and {after:.0%} after"
    if excused := sum(one.excused_trials for one in searches):
        details += f"; on {excused} of them the first module's result is not defined, and the second's differs"
    return Verdict("same", details, before)
