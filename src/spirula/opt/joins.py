"""Where paths meet: the values that arrive at a label become its parameters, unless they are all the same."""

from __future__ import annotations

from spirula.hints import final
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import Decoration as Kind
from spirula.ir.module import VERSION_1_4
from spirula.ir.nodes import Construct, Exit, Label, Node, Region
from spirula.opt.access import Access
from spirula.opt.bits import bounded, highest, ones, possible
from spirula.opt.builder import is_visible
from spirula.opt.cells import Cell


@final
class Arrival:
    """A new exit, the values of the old label's parameters, and the cells that changed on the way."""

    def __init__(self, exit: Exit, values: list[Node], changes: dict[Cell, Node]) -> None:
        self.exit = exit
        self.values = values
        self.changes = changes


@final
class Join:
    """Kept in the `note` of an old label while exits to it are copied."""

    def __init__(self, old: Label, new: Label, trail_length: int, level: int) -> None:
        self.old = old
        self.new = new
        self.trail_length = trail_length
        self.level = level
        self.arrivals: list[Arrival] = []
        old.note = self

    def construct(self) -> Construct:
        assert self.new.owner is not None
        return self.new.owner


@final
class Merger:
    """Gives each old parameter and each changed cell its value after the join."""

    def __init__(self, access: Access, join: Join, visible_in: Region) -> None:
        self.access = access
        self.join = join
        self.visible_in = visible_in
        self.cells: dict[Cell, None] = {}
        for arrival in join.arrivals:
            for cell in arrival.changes:
                self.cells[cell] = None
        self.merged: dict[tuple[Node, ...], Node] = {}

    def row_of(self, cell: Cell) -> list[Node]:
        before = self.access.value_of(cell)
        return [arrival.changes.get(cell) or before for arrival in self.join.arrivals]

    def rows(self) -> list[list[Node]]:
        arrivals = self.join.arrivals
        rows = [[arrival.values[index] for arrival in arrivals] for index in range(len(self.join.old.parameters))]
        return rows + [self.row_of(cell) for cell in self.cells]

    def can_select(self, row: list[Node]) -> bool:
        type, builder = row[0].type, self.access.builder
        if type.op == op.TypeMatrix:
            return builder.module.version >= VERSION_1_4
        return type.width > 0 and not builder.is_storage_only(type)

    def run(self, condition: Node | None = None) -> None:
        """With a condition, the arrivals are its true and its false side, and selects serve where they can."""
        join, access = self.join, self.access
        for index, old in enumerate(join.old.parameters):
            old.copy = self.merge([arrival.values[index] for arrival in join.arrivals], old, condition)
        for cell in self.cells:
            row = self.row_of(cell)
            if cell.type.op != op.TypeVoid:
                value = self.merge(row, cell.origin, condition)
            else:
                value = row[0] if all(state is row[0] for state in row) else access.unknown_state()
            access.trail.write(cell, value, access.builder.region)
        access.unseen.clear()

    def merge(self, row: list[Node], origin: Node, condition: Node | None) -> Node:
        common = only_value(row)
        if common is not None and is_visible(common):
            return common
        if condition is not None and self.can_select(row) and is_visible(row[0]) and is_visible(row[1]):
            return self.access.builder.select(condition, row[0], row[1])
        key = tuple(row)
        parameter = self.merged.get(key)
        if parameter is None:
            parameter = self.merged[key] = new_parameter(self.join.new, origin, row[0], self.visible_in)
            for index, arrival in enumerate(self.join.arrivals):
                arrival.exit.args.append(row[index])
            if parameter.type.op == op.TypeInt:
                may, must, top = 0, -1, 0
                for value in row:
                    may, must, top = may | possible(value), must & ones(value), max(top, highest(value))
                parameter.note = bounded(parameter.type, may, must, top)
        return parameter


def only_value(row: list[Node]) -> Node | None:
    """The one value in the row; an undefined value may be taken to be that one."""
    common = row[0]
    for value in row:
        if common.op == op.Undef:
            common = value
        elif value is not common and value.op != op.Undef:
            return None
    return common


def new_parameter(label: Label, origin: Node, like: Node, visible_in: Region) -> Node:
    """`origin` is the old parameter, or the variable, that it stands for."""
    parameter = Node(op.Parameter, like.type, [])
    parameter.region = visible_in
    if origin.op == op.Parameter and origin.type is like.type:
        parameter.name, parameter.decorations = origin.name, origin.decorations
    elif origin.decorations and like.type.width > 1:
        parameter.decorations = tuple([one for one in origin.decorations if one.kind == Kind.RelaxedPrecision])
    label.parameters.append(parameter)
    return parameter
