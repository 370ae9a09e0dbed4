"""Breaks the cycles of IR that is no longer wanted.

It is then freed at once, while it is still in the cache, and the collector has nothing to search. Left to the
collector, old functions cost a quarter of an optimization's time.
"""

from __future__ import annotations

from spirula.ir.module import Module
from spirula.ir.nodes import Function, Label, Region


def release_regions(regions: list[Region]) -> None:
    for region in regions:
        owner = region.owner
        if owner is not None:
            _release_label(owner.end)
            owner.regions.clear()
            owner.note = None
        _release_label(region)
        region.nodes.clear()
        region.cut_exit()


def _release_label(label: Label) -> None:
    for parameter in label.parameters:
        parameter.note = None
    label.parameters.clear()
    label.exits.clear()
    label.owner = label.note = None


def release_functions(module: Module, functions: list[Function]) -> None:
    for function in functions:
        if function.body not in module.lent_bodies:
            release_regions(function.regions())
            function.variables.clear()
