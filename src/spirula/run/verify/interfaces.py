"""Whether one module can take another's place in a pipeline. It may lack what it does not use."""

from __future__ import annotations

from spirula.ir.generated_enums import Decoration, ExecutionMode
from spirula.ir.grammar import enumerant_name
from spirula.ir.module import Module
from spirula.ir.nodes import Type
from spirula.spirv.reflect import Interface, Varying, number_of, type_name
from spirula.spirv.specialization import Specialization

_SIZE_MODES = (ExecutionMode.LocalSize, ExecutionMode.LocalSizeId)
_PASSING = (
    Decoration.Flat,
    Decoration.NoPerspective,
    Decoration.Centroid,
    Decoration.Sample,
    Decoration.Invariant,
    Decoration.PerPrimitiveEXT,
    Decoration.PerVertexKHR,
)


def _modes(module: Module, interface: Interface) -> list[str]:
    constants = Specialization(module, {})
    return sorted(
        " ".join(
            [
                enumerant_name("ExecutionMode", mode.literals[0]),
                *map(str, mode.literals[1:]),
                *(type_name(one) if isinstance(one, Type) else str(constants.value(one)) for one in mode.args[1:]),
            ]
        )
        for mode in module.modes
        if mode.args[0] is interface.entry.function and mode.literals[0] not in _SIZE_MODES
    )


def _varying(varying: Varying) -> str:
    kinds = [enumerant_name("Decoration", kind) for kind in _PASSING if varying.variable.decoration(kind)]
    return " ".join([*kinds, type_name(varying.type)])


def _facts(interface: Interface) -> set[tuple[str, str]]:
    facts = {(one.place, _varying(one)) for one in (*interface.inputs, *interface.outputs)}
    for resource in interface.resources:
        if resource.is_used:
            facts.add((f"set {resource.set} binding {resource.binding}", f"{resource.count} {resource.kind}"))
    for constant in interface.constants:
        default = number_of(constant.type, constant.default)
        facts.add((f"specialization constant {constant.id}", f"{type_name(constant.type)} = {default}"))
    return facts


def interface_difference(modules: list[Module], interfaces: list[Interface]) -> str:
    """The first difference, or nothing. Offsets are not listed: running shows those that matter."""
    before, after = interfaces
    if before.workgroup_size != after.workgroup_size:
        return f"the workgroup size is {before.workgroup_size} before, {after.workgroup_size} after"
    old_modes, new_modes = map(_modes, modules, interfaces)
    if old_modes != new_modes:
        return f"the execution modes are {old_modes} before, {new_modes} after"
    old_facts = _facts(before)
    for place, fact in sorted(_facts(after) - old_facts):
        return f"{place} is {dict(old_facts).get(place, 'not used')} before, {fact} after"
    return ""
