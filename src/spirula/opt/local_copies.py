"""Locals that are written once, whole: a table of constants, or a copy of memory that never changes."""

from __future__ import annotations

from spirula.hints import Final
from spirula.ir import debug
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import Decoration
from spirula.ir.module import Module
from spirula.ir.nodes import Function, Node, Type
from spirula.opt.aliases import CONSTANT, Aliases, is_chain, root_of

_READS: Final = (op.Load, op.ImageTexelPointer)


def read_through_copies(module: Module) -> None:
    aliases = Aliases(module)
    for function in module.functions:
        simplify_copies(module, function, aliases, False)


def _written_once(function: Function, candidates: list[Node]) -> list[tuple[Node, list[Node], list[Node]]]:
    """Each such variable, the uses of it and of its chains, and its one store unless it has an initializer."""
    users: dict[Node, list[Node]] = {variable: [] for variable in candidates if variable.op == op.Variable}
    for node in function.nodes() if users else []:
        for arg in node.args:
            if arg.type.is_pointer() and root_of(arg) in users:
                users[root_of(arg)].append(node)
    found: list[tuple[Node, list[Node], list[Node]]] = []
    for variable, uses in users.items():
        writes = [use for use in uses if use.op not in _READS and not is_chain(use) and not debug.is_marker(use.op)]
        if len(writes) + len(variable.args) != 1 or any(use.literals for use in uses if use.op <= op.Store):
            continue
        if not writes or (writes[0].op == op.Store and writes[0].args[0] is variable):
            found.append((variable, uses, writes))
    return found


def _order_of(function: Function) -> dict[Node, int]:
    return {node: place for place, node in enumerate(function.nodes())}


def forward_only_stores(function: Function) -> None:
    """Loads of a whole variable take its one value, even where an index that varies keeps it in memory."""
    order: dict[Node, int] = {}
    for variable, uses, writes in _written_once(function, function.variables):
        order = order or _order_of(function)
        for use in uses if variable.decoration(Decoration.Volatile) is None else []:
            if use.op == op.Load and use.args[0] is variable and (not writes or _follows(use, writes[0], order)):
                use.op, use.args = op.CopyObject, [writes[0].args[1] if writes else variable.args[0]]


def simplify_copies(module: Module, function: Function, aliases: Aliases, shares_tables: bool) -> bool:
    """Reading before the one store gives an undefined value, so the stored one may stand for it. Gives if any did."""
    tables: dict[object, Node] = {}
    order: dict[Node, int] = {}
    gone: set[Node] = set()
    candidates = [one for one in function.variables if one.type.element.count or one.type.element.is_handle()]
    for variable, uses, writes in _written_once(function, candidates):
        value = writes[0].args[1] if writes else variable.args[0]
        if shares_tables and value.is_constant():
            variable.args = [value]
            first = tables.setdefault((value, variable.decorations), variable)
            gone.update(writes if first is variable else [*writes, variable])
            _redirect(uses, variable, first)
        elif writes and _source_of(value) is not None:
            order = order or _order_of(function)
            if _read_source(module, aliases, uses, writes[0], order):
                gone.update([variable, *[use for use in uses if debug.is_marker(use.op)]])
                gone.update(writes if len(writes[0].args) == 1 else [])
    for region in function.regions() if gone else []:
        region.nodes = [node for node in region.nodes if node not in gone]
    return bool(gone)


def _redirect(uses: list[Node], old: Node, new: Node) -> None:
    for use in uses:
        if use.args[0] is old:
            use.args[0] = new


def _source_of(value: Node) -> tuple[Node, tuple[int, ...]] | None:
    """The load that the value is a part of, or a copy of such a part, and the path to that part."""
    if value.op == op.Load:
        return value, ()
    if value.op == op.CopyLogical or value.op == op.CopyObject or value.op == op.CompositeExtract:
        source = _source_of(value.args[0]) if value.args[0].op != value.op or value.literals else None
        return None if source is None else (source[0], source[1] + value.literals)
    if value.op != op.CompositeConstruct or len(value.args) != value.type.count:
        return None
    sources = [_source_of(part) for part in value.args]
    first = sources[0]
    if first is None or not first[1]:
        return None
    load, path = first[0], first[1][:-1]
    is_whole = _part_type(load.type, path).count == len(sources)
    return (load, path) if is_whole and sources == [(load, (*path, index)) for index in range(len(sources))] else None


def _part_type(type: Type, path: tuple[int, ...]) -> Type:
    for index in path:
        type = type.member(index)
    return type


def _read_source(module: Module, aliases: Aliases, uses: list[Node], store: Node, order: dict[Node, int]) -> bool:
    """The store becomes the pointer to the source, and is unused if that has no index."""
    variable, source = store.args[0], _source_of(store.args[1])
    if source is None or source[0].literals or aliases.memory_of(source[0].args[0]) != CONSTANT:
        return False
    load, path = source
    storage = load.args[0].type.storage
    # The source's layout may differ, so each pointer gets its type anew; what is loaded must keep its own.
    contents = {variable: _part_type(load.type, path)}
    for use in uses:
        if use is store or debug.is_marker(use.op):
            continue
        type = contents.get(use.args[0])
        if not _follows(use, store, order) or type is None or (use.op == op.Load and type is not use.type):
            return False
        if is_chain(use):
            contents[use] = _part_type(type, tuple([max(index.bits, 0) for index in use.args[1:]]))
    for use in uses:
        if is_chain(use):
            use.type = module.pointer(storage, contents[use])
    _redirect(uses, variable, store if path else load.args[0])
    store.op, store.type = op.AccessChain, module.pointer(storage, contents[variable])
    store.args = [load.args[0]] + [module.uint(index) for index in path]
    return True


def _follows(node: Node, first: Node, order: dict[Node, int]) -> bool:
    """Whether the node can see what `first` defines."""
    while node.region is not first.region:
        if node.region is None or node.region.owner is None:
            return False
        node = node.region.owner
    return order[node] > order[first]
