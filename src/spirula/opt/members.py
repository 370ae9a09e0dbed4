"""Drops the members of structs that nothing reads or writes. The others keep their offsets."""

from __future__ import annotations

from spirula.ir import generated_opcodes as op
from spirula.ir.editor import all_declarations, all_nodes
from spirula.ir.generated_enums import Capability, StorageClass
from spirula.ir.generated_enums import Decoration as Kind
from spirula.ir.module import Module
from spirula.ir.nodes import WHOLE, Decoration, Node, Type
from spirula.opt.aliases import innermost_element, is_chain

# Nothing outside the module depends on which members these have.
_OWN_STORAGE = (
    StorageClass.Uniform,
    StorageClass.PushConstant,
    StorageClass.Function,
    StorageClass.Private,
    StorageClass.Workgroup,
)
# These pass a struct along without looking at its members.
_CARRYING = (op.Load, op.Variable, op.Exit, op.Loop, op.Switch, op.Return, op.FunctionCall, op.Select, op.CopyObject)


def remove_dead_members(module: Module) -> None:
    if not module.is_shader() or Capability.Linkage in module.capabilities:
        return
    declarations, nodes = all_declarations(module), all_nodes(module)
    used: dict[Type, set[int]] = {node.type: set() for node in declarations if node.op == op.TypeStruct}
    for node in declarations:
        if isinstance(node, Type):
            is_buffer = innermost_element(node.element).decoration(Kind.BufferBlock) is not None
            if node.is_pointer() and (node.storage not in _OWN_STORAGE or is_buffer):
                _use_all(node.element, used)
        elif node.op == op.SpecConstantOp:
            _use_operands(node, used)
    for node in nodes:
        if is_chain(node) or node.op == op.CompositeExtract:
            for struct, _, member in _steps(node):
                used.get(struct, set()).add(member)
        elif node.op not in _CARRYING and node.op != op.CompositeConstruct:
            # Debug markers too, since they describe every member.
            _use_operands(node, used)
    kept = {struct: sorted(members) or [0] for struct, members in used.items() if max(len(members), 1) < struct.count}
    if not kept:
        return
    for node in nodes + declarations:
        if is_chain(node) or node.op == op.CompositeExtract:
            _renumber(module, node, kept)
        elif node.type in kept and node.type is not node and _lists_parts(node):
            node.args = [node.args[member] for member in kept[node.type]]
    for struct, members in kept.items():
        _keep_members(struct, members)


def _lists_parts(node: Node) -> bool:
    return node.op == op.CompositeConstruct or node.op == op.ConstantComposite or node.op == op.SpecConstantComposite


def _use_operands(node: Node, used: dict[Type, set[int]]) -> None:
    for value in [node, *node.args]:
        _use_all(value.type.element if value.type.is_pointer() else value.type, used)


def _use_all(type: Type, used: dict[Type, set[int]]) -> None:
    struct = innermost_element(type)
    if struct in used:
        del used[struct]
        for member in struct.args:
            _use_all(member.type, used)


def _steps(node: Node) -> list[tuple[Type, int, int]]:
    """Each struct that a chain or extract steps into, the place of that index, and the member."""
    type = node.args[0].type.element if is_chain(node) else node.args[0].type
    indices = [index.bits for index in node.args[1:]] if is_chain(node) else list(node.literals)
    steps: list[tuple[Type, int, int]] = []
    for place, index in enumerate(indices):
        if type.op == op.TypeStruct:
            steps.append((type, place, index))
        type = type.member(index)
    return steps


def _renumber(module: Module, node: Node, kept: dict[Type, list[int]]) -> None:
    for struct, place, member in _steps(node):
        if struct in kept:
            index = kept[struct].index(member)
            if is_chain(node):
                node.args[place + 1] = module.constant(node.args[place + 1].type, index)
            else:
                node.literals = (*node.literals[:place], index, *node.literals[place + 1 :])


def _keep_members(struct: Type, members: list[int]) -> None:
    places = {member: place for place, member in enumerate(members)}
    places[WHOLE] = WHOLE
    struct.args = [struct.args[member] for member in members]
    struct.member_names = {places[member]: name for member, name in struct.member_names.items() if member in places}
    struct.decorations = tuple(
        [
            Decoration(one.kind, one.literals, places[one.member], one.args)
            for one in struct.decorations
            if one.member in places
        ]
    )
    struct.derive()
