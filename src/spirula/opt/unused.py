"""Drops the module-level declarations that nothing uses."""

from __future__ import annotations

from spirula.hints import Final
from spirula.ir import debug
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import Capability, StorageClass
from spirula.ir.generated_enums import Decoration as Kind
from spirula.ir.module import Module
from spirula.ir.nodes import Function, Node
from spirula.opt.calls import forget, is_exported
from spirula.opt.options import Options
from spirula.spirv.writer import is_zero_vector

# Debug descriptions that nothing refers to, but that a debugger starts from: the compilation unit, global variables,
# macros, imports, sources, build identifiers and entry points.
_DESCRIPTION_ROOTS: Final = (1, 18, 32, 33, 34, 35, 102, 105, 106, 107)
_PLAIN_DECLARATIONS: Final = (op.Undef, op.String, op.ExtInstImport, op.Variable, op.UntypedVariableKHR)


def globals_used_by(function: Function) -> set[Node]:
    """What its nodes name directly, their types included."""
    used: set[Node] = {function.type}
    used.update(function.body.parameters)
    location = None
    nodes = function.nodes() + function.variables
    for node in nodes:
        used.add(node.type)
        for arg in node.args:
            if arg.region is None:
                used.add(arg)
        if node.location is not location:
            location = node.location
            for part in () if location is None else (location.line, location.debug_line, location.scope):
                # Not every location is written, and the writer declares the line numbers of those that are.
                used.update([] if part is None else [arg for arg in part.args if arg.op != op.Constant])
    return used


def remove_unused_globals(module: Module, settings: Options) -> None:
    """Outputs stay in the interface, since the next stage may expect them."""
    pending = [node for node in module.globals if _is_root(node, settings)]
    if Capability.RayTracingNV in module.capabilities:
        # That extension's calls name their data by location.
        pending.extend([one for one in module.variables() if one.decoration(Kind.Location) is not None])
    for node in module.modes + module.trailer + module.sources:
        pending.extend(node.args)
    for function in module.functions:
        pending.extend(globals_used_by(function))
    for entry in module.entry_points:
        pending.extend([one for one in entry.interface if settings.preserve_interface or _is_output(one)])
    used: set[Node] = set()
    while pending:
        node = pending.pop()
        if node not in used and node.op != op.Function:
            used.add(node)
            pending.append(node.type)
            is_weak = debug.is_description(node)
            if not is_zero_vector(node):
                pending.extend([arg for arg in node.args if not (is_weak and arg.op == op.Variable)])
            for decoration in node.decorations:
                pending.extend(decoration.args)
    gone = {node for node in module.globals if node not in used}
    module.globals = [node for node in module.globals if node in used]
    forget(module, gone)
    for entry in module.entry_points:
        entry.interface = [variable for variable in entry.interface if variable in used]


def _is_output(variable: Node) -> bool:
    return variable.type.storage == StorageClass.Output


def _is_root(node: Node, settings: Options) -> bool:
    if debug.is_extended(node):
        return not debug.is_description(node) or node.literals[0] in _DESCRIPTION_ROOTS
    if node.op in _PLAIN_DECLARATIONS:
        return is_exported(node) or (settings.preserve_bindings and node.decoration(Kind.Binding) is not None)
    if node.decoration(Kind.BuiltIn) is not None:
        return True
    if node.decoration(Kind.SpecId) is not None:
        return settings.preserve_spec_constants
    return node.op == op.SamplerImageAddressingModeNV
