"""Merges modules, binds imports to exports, and drops what no entry point reaches."""

from __future__ import annotations

from spirula.errors import Error
from spirula.ir import generated_opcodes as op
from spirula.ir.describe import type_text
from spirula.ir.editor import all_nodes
from spirula.ir.generated_enums import BuiltIn, Capability, Decoration, ExecutionMode, LinkageType
from spirula.ir.module import VERSION_1_4, Module
from spirula.ir.nodes import Function, Node
from spirula.ir.strings import text_of
from spirula.opt.calls import forget, remove_dead_functions
from spirula.opt.encoding import remove_duplicates
from spirula.opt.options import Options
from spirula.opt.unused import remove_unused_globals
from spirula.spirv import flat
from spirula.spirv.lift import lift
from spirula.spirv.lower import lower, section_of
from spirula.spirv.specialization import literal_of


def link(modules: dict[str, Module], is_library: bool = False, allows_imports: bool = False) -> Module:
    """The keys name the modules in messages. A library keeps its exports, as does a result with no entry point."""
    _check_compatible(modules)
    homes = {_name_of(node): name for name, module in modules.items() for node in _symbols(module, True)}
    linked = lower(_concatenate(list(modules.values())))
    _bind(linked, homes)
    if linked.entry_points and not is_library:
        for node in _symbols(linked, False):
            node.undecorate(Decoration.LinkageAttributes)
    graph = remove_dead_functions(linked)
    settings = Options()
    settings.preserve_interface = True
    remove_unused_globals(linked, settings)
    unresolved = _symbols(linked, True)
    if unresolved and not allows_imports:
        name = _name_of(unresolved[0])
        raise Error(f"'{name}' is imported, but no module exports it", homes[name])
    if graph.recursive and linked.is_shader():
        raise Error("the linked functions call each other in a cycle, which a shader may not do")
    if linked.entry_points and not any(node.decoration(Decoration.LinkageAttributes) for node in _declared(linked)):
        linked.capabilities = [one for one in linked.capabilities if one != Capability.Linkage]
    return linked


def _declared(module: Module) -> list[Node]:
    return [*module.functions, *module.variables()]


def _linkage(node: Node) -> int | None:
    decoration = node.decoration(Decoration.LinkageAttributes)
    return None if decoration is None else decoration.literals[-1]


def _name_of(symbol: Node) -> str:
    decoration = symbol.decoration(Decoration.LinkageAttributes)
    assert decoration is not None
    return text_of(decoration.literals)


def _symbols(module: Module, is_import: bool) -> list[Node]:
    """OpenCL's built-in variables are imports too, but the device provides those."""
    symbols = [
        node for node in _declared(module) if _linkage(node) is not None and not node.decoration(Decoration.BuiltIn)
    ]
    return [node for node in symbols if (_linkage(node) == LinkageType.Import) == is_import]


def _check_compatible(modules: dict[str, Module]) -> None:
    first_name, first = next(iter(modules.items()))
    version = max(module.version for module in modules.values())
    owners: dict[object, str] = {}
    for name, module in modules.items():
        if (module.addressing_model, module.memory_model) != (first.addressing_model, first.memory_model):
            raise Error(f"its addressing or memory model differs from that of {first_name}", name)
        if version >= VERSION_1_4 and any(node.decoration(Decoration.BufferBlock) for node in module.globals):
            raise Error("it has a BufferBlock, which the newer SPIR-V of another module forbids", name)
        claims = {("entry point", entry.name, entry.model) for entry in module.entry_points}
        claims |= {
            ("export", _name_of(one), 0) for one in _symbols(module, False) if _linkage(one) == LinkageType.Export
        }
        for claim in sorted(claims):
            if owners.setdefault(claim, name) != name:
                raise Error(f"the {claim[0]} '{claim[1]}' is also in {owners[claim]}", name)
        if sum(bool(other.entry_points) for other in modules.values()) > 1:
            _localize_workgroup_size(module, name)


def _localize_workgroup_size(module: Module, name: str) -> None:
    """A WorkgroupSize constant would override the sizes of the other modules' entry points."""
    for node in module.globals:
        if literal_of(node, Decoration.BuiltIn) == BuiltIn.WorkgroupSize and node.op != op.Variable:
            if not node.is_constant():
                raise Error("its specializable WorkgroupSize would apply to every module; use LocalSizeId", name)
            node.undecorate(Decoration.BuiltIn)
            module.modes = [mode for mode in module.modes if mode.literals[0] != ExecutionMode.LocalSize]
            size = (ExecutionMode.LocalSize, *(part.bits for part in node.args))
            module.modes += [Node(op.ExecutionMode, module.void, [one.function], size) for one in module.entry_points]


def _concatenate(modules: list[Module]) -> bytes:
    merged = flat.FlatModule(max(module.version for module in modules), modules[0].generator, 1)
    code: list[flat.Instruction] = []
    for module in modules:
        part, offset, section = flat.decode(lift(module)), merged.bound - 1, merged.instructions
        merged.bound += part.bound - 1
        for instruction in part.instructions:
            instruction.type_id += offset if instruction.type_id else 0
            instruction.result += offset if instruction.result else 0
            for place in instruction.ids:
                instruction.operands[place] += offset
            section = code if instruction.op == op.Function else section
            section.append(instruction)
    merged.instructions = sorted(merged.instructions, key=lambda one: section_of(one.op)) + code
    # Equal structs become one type, so that signatures can match.
    remove_duplicates(merged)
    return flat.encode(merged)


def _signature(node: Node) -> list[Node]:
    return [node.type, *(one.type for one in (node.body.parameters if isinstance(node, Function) else []))]


def _bind(module: Module, homes: dict[str, str]) -> None:
    exports: dict[str, Node] = {}
    for node in sorted(_symbols(module, False), key=lambda one: _linkage(one) != LinkageType.Export):
        exports.setdefault(_name_of(node), node)
    bound: dict[Node, Node] = {}
    for node in _symbols(module, True) + _symbols(module, False):
        name = _name_of(node)
        export = exports.setdefault(name, node)
        if node.op != export.op or _signature(node) != _signature(export):
            ours, theirs = (", ".join(type_text(one.type) for one in _signature(side)) for side in (node, export))
            raise Error(f"'{name}' has the types ({ours}) here, but ({theirs}) in another module", homes.get(name))
        if export is not node:
            bound[node] = export
    module.functions = [function for function in module.functions if function not in bound]
    module.globals = [node for node in module.globals if node not in bound]
    forget(module, set(bound))
    for node in all_nodes(module) + module.globals + module.trailer:
        if any(arg in bound for arg in node.args):
            node.args = [bound.get(arg, arg) for arg in node.args]
    for entry in module.entry_points:
        entry.interface = list(dict.fromkeys(bound.get(variable, variable) for variable in entry.interface))
