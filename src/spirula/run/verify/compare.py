"""Finding what differs between two runs, and saying it in the shader's own terms."""

from __future__ import annotations

import math
from collections.abc import Iterator

from spirula.ir import generated_opcodes as op
from spirula.ir.evaluate_scalars import UNDEFINED, is_number
from spirula.ir.floats import float_of, is_nan
from spirula.ir.grammar import name_of
from spirula.ir.nodes import Type
from spirula.run.faults import source_of
from spirula.run.interpreter.memory import DESCRIPTOR_BITS
from spirula.run.verify.observer import Effect, Observer, Recorded
from spirula.run.verify.trial import UNINITIALIZED, Trial
from spirula.spirv.layout import Layout
from spirula.spirv.reflect import number_of

# With fast-math, how far two floats may be apart, as a share of the larger or of 1.
TOLERANCES = {16: 2**-6, 32: 2**-13, 64: 2**-30}
_SHOWN_VALUES = 32


def agree(type: Type, before: int, after: int, fast_math: bool) -> bool:
    """An undefined value may become anything, and a NaN any other NaN."""
    if before == after or before == UNDEFINED:
        return True
    if type.op != op.TypeFloat or not is_number(type):
        return False
    x = float_of(before, type.width)
    if after == UNDEFINED or not fast_math:
        return after != UNDEFINED and math.isnan(x) and is_nan(after, type.width)
    tolerance = TOLERANCES[type.width]
    return not math.isfinite(x) or math.isclose(x, float_of(after, type.width), rel_tol=tolerance, abs_tol=tolerance)


def shown(type: Type, bits: int) -> str:
    if bits == UNDEFINED:
        return "undefined"
    number = number_of(type, bits)
    if isinstance(number, float):
        return repr(number) if type.width == 64 else f"{number:.9g}"
    return str(number) if type.width else f"{number:#x}"


def path_of(layout: Layout | None, offset: int) -> str:
    """The members and indices that lead to the scalar at an offset."""
    path, rest = "", offset
    while layout and not layout.is_scalar and (layout.members or layout.stride):
        if layout.members:
            index = max(range(layout.count), key=lambda at: (layout.offsets[at] <= rest, layout.offsets[at]))  # type: ignore[union-attr]
            path += f".{layout.type.member_names.get(index) or index}"
        else:
            is_row_major = layout.type.op == op.TypeMatrix and layout.element.stride > layout.stride
            index = (rest % layout.element.stride if is_row_major else rest) // layout.stride
            path += f"[{index}]"
        rest -= layout.offset(index)
        layout = layout.part(index)
    if layout is None or rest:
        return f" byte {offset:#x}" if offset >> DESCRIPTOR_BITS else f" byte {offset}"
    return path and f" {path}"


def differences(before: Observer, after: Observer, fast_math: bool) -> Iterator[tuple[object, str]]:
    """Each place where the second run differs from the first, with a description."""
    for local in sorted(before.traces.keys() | after.traces.keys()):
        old, new = before.traces.get(local, []), after.traces.get(local, [])
        for index in range(max(len(old), len(new))):
            if problem := _compare_effects(old[index : index + 1], new[index : index + 1], fast_math):
                yield local, f"effect {index + 1} of local invocation {local}: {problem}"
                break
    for name in {**before.memories, **after.memories}:
        first, second = before.memories.get(name), after.memories.get(name)
        known = first or second
        if known and any(memory and memory.writes for memory in (first, second)):
            untouched = Recorded(name, before, known.source, known.layout)
            yield from _compare_memories(first or untouched, second or untouched, fast_math)


def _effect_name(effects: list[Effect]) -> str:
    if not effects:
        return "nothing"
    path, line = source_of(effects[0].node)
    return name_of(effects[0].node.op) + (f" ({path}:{line})" if line else "")


def _compare_effects(old: list[Effect], new: list[Effect], fast_math: bool) -> str:
    shapes = [[(one.node.op, one.node.literals, len(one.bits)) for one in effects] for effects in (old, new)]
    if shapes[0] != shapes[1]:
        return f"{_effect_name(old)} before, {_effect_name(new)} after"
    if old[0].bits != new[0].bits:
        for index, (type, x, y) in enumerate(zip(old[0].types, old[0].bits, new[0].bits, strict=True)):
            if not agree(type, x, y, fast_math):
                return f"{_effect_name(old)} has {shown(type, x)} as scalar {index} before, {shown(type, y)} after"
    return ""


def _compare_memories(before: Recorded, after: Recorded, fast_math: bool) -> Iterator[tuple[object, str]]:
    old_writes, new_writes = before.writes, after.writes
    for offset in sorted(old_writes.keys() | new_writes.keys()):
        old, new = old_writes.get(offset), new_writes.get(offset)
        scalar = (old or new_writes[offset]).scalar
        # A wider store covers more bytes.
        is_wider = new and new.scalar.size > scalar.size
        for layout in (scalar, new.scalar) if new and is_wider else (scalar,):
            x, y = before.load(offset, layout), after.load(offset, layout)
            if not agree(layout.type, x, y, fast_math):
                problem = f"{shown(layout.type, x)} before, {shown(layout.type, y)} after"
            elif old and new and x != UNDEFINED and (old.last < new.first or new.last < old.first) and not fast_math:
                problem = f"stored after {old.last} other effects before, and after {new.last} now"
            else:
                continue
            yield (before.name, offset), f"{before.name}{path_of(before.layout, offset)}: {problem}"


def describe_input(trial: Trial, observer: Observer) -> list[str]:
    workgroup = trial.workgroup
    lines = [
        f"workgroup {workgroup.id} of {workgroup.counts}, subgroups of {workgroup.subgroup_size}, "
        f"local invocations {_abridged([str(local) for local in trial.locals])}"
    ]
    if trial.constants:
        values = [f"{number} = {bits:#x}" for number, bits in sorted(trial.constants.items())]
        lines.append(f"specialization constants: {', '.join(values)}")
    for name, source in trial.inputs.items():
        layout = observer.memories[name].layout if name in observer.memories else None
        values = [
            f"{path_of(layout, offset).strip() or 'value'} = {shown(scalar.type, source.load(offset, scalar))}"
            for offset, scalar in sorted(source.drawn.items())
        ]
        if values and name != UNINITIALIZED:
            lines.append(f"{name}: {_abridged(values)}")
    return lines


def _abridged(items: list[str]) -> str:
    rest = len(items) - _SHOWN_VALUES
    return ", ".join(items[:_SHOWN_VALUES]) + (f" and {rest} more" if rest > 0 else "")
