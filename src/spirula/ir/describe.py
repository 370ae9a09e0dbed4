"""Types, places and faults in words, for messages and for the printer."""

from __future__ import annotations

from functools import cache

from spirula.ir import generated_opcodes as op
from spirula.ir.floats import bits_of, float_of, is_nan
from spirula.ir.generated_grammar import ENUMERATIONS
from spirula.ir.grammar import enumerant_name, name_of
from spirula.ir.module import Module
from spirula.ir.nodes import Function, Location, Node, Type
from spirula.ir.strings import text_of

# A message needs no more, and pointers may form cycles.
_DEEPEST_TYPE = 4
_MOST_OPERANDS = 6


def simple_type_text(type: Type) -> str | None:
    """The name of void, a scalar, a vector or a matrix: `u32`, `f32x4`, `f32x4x3` for three columns."""
    if type.op == op.TypeVoid or type.op == op.TypeBool:
        return "void" if type.op == op.TypeVoid else "bool"
    if type.op == op.TypeQPtr:
        return "qptr"
    if type.op == op.TypeInt:
        return f"{'i' if type.signed else 'u'}{type.width}"
    if type.op == op.TypeFloat:
        if len(type.literals) > 1:
            return enumerant_name("FPEncoding", type.literals[1])
        return f"f{type.width}"
    if type.op in (op.TypeVector, op.TypeMatrix) and type.element.op < type.op:
        element = simple_type_text(type.element)
        return element and f"{element}x{type.count}"
    return None


def scalar_text(type: Type, bits: int) -> str:
    """`-1` is an i32, `1u` a u32 and `1.0` an f32; other numbers end in their type, as `1u64` does."""
    if type.op == op.TypeBool:
        return "true" if bits else "false"
    name = simple_type_text(type) or ""
    suffix = {"i32": "", "u32": "u", "f32": ""}.get(name, name)
    if type.op != op.TypeFloat:
        return f"{bits - (bits >> type.width - 1 << type.width) if type.signed else bits}{suffix}"
    if name not in ("f16", "f32", "f64") or is_nan(bits, type.width):
        return f"{name}(0x{bits:x})"
    value = float_of(bits, type.width)
    # The fewest digits that give these bits back.
    candidates = (float(f"{value:.{digits}g}") for digits in range(1, 18))
    return f"{next(near for near in candidates if bits_of(near, type.width) == bits)}{suffix}"


@cache
def enumerant_text(kind: str, value: int) -> str:
    """Like `enumerant_name`, and a mask as the names of its bits."""
    is_mask = ENUMERATIONS[kind][0]
    values = [1 << bit for bit in range(32) if value >> bit & 1] if is_mask and value else [value]
    return "|".join(enumerant_name(kind, one) for one in values)


def type_text(type: Type, depth: int = _DEEPEST_TYPE) -> str:
    simple = simple_type_text(type)
    if simple or not depth:
        return simple or "..."
    if type.op == op.TypePointer:
        return f"ptr<{enumerant_name('StorageClass', type.storage)}, {type_text(type.element, depth - 1)}>"
    if type.op in (op.TypeArray, op.TypeRuntimeArray):
        return f"[{type_text(type.element, depth - 1)}{f'; {type.count}' if type.count else ''}]"
    return f"{name_of(type.op).removeprefix('Type')} {type.name or ''}".rstrip()


def source_line(location: Location | None) -> str:
    """`file:line`, from either kind of debug information; empty if it is not known."""
    if location is not None and location.line is not None and location.line.args:
        return f"{text_of(location.line.args[0].literals)}:{location.line.literals[0]}"
    if location is not None and location.debug_line is not None:
        # DebugLine and DebugSource both start with their instruction set.
        operands = location.debug_line.args[1:]
        if len(operands) > 1 and len(operands[0].args) > 1:
            return f"{text_of(operands[0].args[1].literals)}:{operands[1].bits}"
    return ""


def function_name(module: Module, function: Function) -> str:
    names = [function.name, *(entry.name for entry in module.entry_points if entry.function is function)]
    position = f"number {module.functions.index(function) + 1}" if function in module.functions else "?"
    return next((repr(name) for name in names if name), position)


def describe_fault(module: Module, function: Function | None, node: Node, cause: str) -> str:
    if isinstance(node, Function):
        return f"function {function_name(module, node)}: {cause}"
    places = [f"function {function_name(module, function)}"] if function and node.region else []
    places += filter(None, [source_line(node.location)])
    places.append(name_of(node.op) + (f" {node.name!r}" if node.name else ""))
    types = [type_text(arg.type) for arg in node.args[:_MOST_OPERANDS]]
    facts = [f"operands: {', '.join(types)}{', ...' * (len(node.args) > len(types))}"] if types else []
    if node.type.op != op.TypeVoid:
        facts.append(f"result: {type_text(node.type)}")
    return f"{', '.join(places)}: {cause}" + (f" ({'; '.join(facts)})" if facts else "")
