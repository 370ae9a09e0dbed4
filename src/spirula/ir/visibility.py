"""Restores the rule that a value is used only where it is visible, given that it dominates its uses."""

from __future__ import annotations

from spirula.errors import Error
from spirula.hints import Final, final
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import StorageClass
from spirula.ir.grammar import name_of
from spirula.ir.nodes import Construct, Function, Label, Node, Region

_STILL_OPEN: Final = 1 << 60
_MAX_REBUILT_DEPTH: Final = 32


def close_regions(function: Function) -> None:
    """Resolve aliases, and make each value that is used outside its region a result of the constructs between.

    Needs the `exits` of every label, and `mark` zero on every node.
    """
    closer = Closer()
    for variable in function.variables:
        variable.mark = 1
    closer.walk(function.body)


def is_rebuilt_at_uses(node: Node) -> bool:
    """Whether this is an image or sampler that is made again wherever it is needed: SPIR-V has no phi for it."""
    if node.op == op.Load:
        return node.type.is_handle() and node.args[0].type.storage == StorageClass.UniformConstant
    return node.op == op.SampledImage or node.op == op.Image or (node.op == op.CopyObject and node.type.is_handle())


@final
class Closer:
    """A node's `mark` is its position in the walk. A label's is the last position inside its region or construct."""

    def __init__(self) -> None:
        self.position = 1
        self.passed: dict[tuple[Label, Node], Node] = {}
        self.rebuilt: list[Node] = []

    def walk(self, region: Region) -> None:
        region.mark = _STILL_OPEN
        self.define(region)
        nodes = region.nodes
        index = 0
        while index <= len(nodes):
            node = nodes[index] if index < len(nodes) else region.exit
            self.position += 1
            args = node.args
            for slot in range(len(args)):
                arg = args[slot]
                home = arg.region
                if home is not None and (arg.copy is not None or arg.mark == 0 or home.mark != _STILL_OPEN):
                    args[slot] = self.for_use(arg, region, 0)
            node.mark = self.position
            if self.rebuilt:
                nodes[index:index] = self.rebuilt
                index += len(self.rebuilt)
                self.rebuilt = []
            if isinstance(node, Construct):
                self.walk_construct(node)
            index += 1
        region.mark = self.position

    def walk_construct(self, construct: Construct) -> None:
        construct.end.mark = _STILL_OPEN
        for region in construct.regions:
            self.walk(region)
        construct.end.mark = self.position
        self.define(construct.end)

    def define(self, label: Label) -> None:
        self.position += 1
        for parameter in label.parameters:
            parameter.mark = self.position

    def for_use(self, value: Node, region: Region, depth: int) -> Node:
        hops = 0
        while value.copy is not None:
            value = value.copy
            hops += 1
            if hops > self.position + 64:
                raise Error("a phi is used where it is not defined")
        home = value.region
        if home is None or (value.mark != 0 and home.mark == _STILL_OPEN):
            return value
        is_logical = value.type.is_pointer() and value.type.storage != StorageClass.PhysicalStorageBuffer
        is_chain = value.op == op.AccessChain or value.op == op.InBoundsAccessChain or value.op == op.CopyObject
        if value.mark and depth < _MAX_REBUILT_DEPTH and ((is_logical and is_chain) or is_rebuilt_at_uses(value)):
            args = [self.for_use(arg, region, depth + 1) for arg in value.args]
            again = Node(value.op, value.type, args, value.literals)
            again.decorations, again.location = value.decorations, value.location
            again.region, again.mark = region, self.position
            self.rebuilt.append(again)
            return again
        return self.visible_at(value, self.position)

    def visible_at(self, value: Node, position: int) -> Node:
        region = value.region
        assert region is not None
        if 0 < value.mark <= position:
            if position <= region.mark:
                return value
            outer = region.parent()
            while outer is not None and position > outer.mark:
                region, outer = outer, outer.parent()
            owner = region.owner
            if owner is not None and position > owner.end.mark:
                return self.pass_to(owner.end, value, outer, owner.end.mark + 1)
            if owner is not None and owner.op == op.Loop:
                if value.op == op.Parameter and value in owner.regions[0].parameters:
                    return value
                return self.pass_to(owner.regions[1], value, owner.regions[1], region.mark + 1)
        subject = f"'{value.name}'" if value.name else f"the result of {name_of(value.op)}"
        raise Error(f"{subject} is used where its definition does not dominate")

    def pass_to(self, label: Label, value: Node, visible_in: Region | None, position: int) -> Node:
        parameter = self.passed.get((label, value))
        if parameter is None:
            parameter = self.passed[label, value] = Node(op.Parameter, value.type, [])
            parameter.region, parameter.mark = visible_in, position
            label.parameters.append(parameter)
            for exit in label.exits:
                exit.args.append(self.visible_at(value, exit.mark))
        return parameter
