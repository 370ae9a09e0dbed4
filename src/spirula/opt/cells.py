"""Local variables as trees of cells, and the values that cells hold as a sweep moves through a function."""

from __future__ import annotations

from spirula.hints import final
from spirula.ir import generated_opcodes as op
from spirula.ir.nodes import Node, Region, Type


@final
class Cell:
    """A local variable, a pointer parameter, or a part of one that a constant access chain reaches.

    A split cell's contents are those of its parts. A view's contents are a part of its parent's. Any other cell
    holds a value, or is in memory: it has a variable, which also holds all of its parts.
    """

    def __init__(self, type: Type, origin: Node, parent: Cell | None, index: int) -> None:
        self.type = type
        self.origin = origin
        self.parent = parent
        self.index = index
        self.parts: dict[int, Cell] = {}
        self.is_split = False
        self.is_view = False
        self.in_memory = False
        # It keeps its variable, but is only ever loaded and stored whole.
        self.is_backed = False
        self.is_used_whole = False
        self.store_count = 0
        # Its value does not matter outside this region of the old function, which writes it before any read.
        self.home: Region | None = None
        self.declaration: Node | None = None
        # The rest belongs to the sweep. `actual` is the cell that this one stands for: itself, unless it is a
        # parameter's. None means plain memory.
        self.actual: Cell | None = None
        self.value: Node | None = None
        self.variable: Node | None = None
        self.logged_in: Region | None = None

    def root(self) -> Cell:
        cell = self
        while cell.parent is not None:
            cell = cell.parent
        return cell

    def part(self, index: int) -> Cell:
        found = self.parts.get(index)
        if found is None:
            found = self.parts[index] = Cell(self.type.member(index), self.origin, self, index)
            found.home = self.home
            found.is_view = not self.is_split
            found.is_used_whole = self.is_used_whole
        return found

    def stand_for(self, actual: Cell | None) -> None:
        self.actual = None if actual is None or actual.in_memory else actual
        for index, part in self.parts.items():
            part.stand_for(None if self.actual is None else self.actual.parts.get(index))

    def release(self) -> None:
        """Break the cycles, as `ir/release.py` does."""
        for part in self.parts.values():
            part.release()
        self.parent = self.actual = self.origin.note = None

    def is_aggregate(self) -> bool:
        return self.type.op == op.TypeStruct or self.type.op == op.TypeArray


@final
class Trail:
    """An undo log of the cells' values, so that a region costs only what it changes."""

    def __init__(self) -> None:
        self.cells: list[Cell] = []
        self.old_values: list[Node | None] = []
        # How deep the old region being copied is, counting those that leave no construct behind.
        self.level = 0

    def write(self, cell: Cell, value: Node, region: Region) -> None:
        if cell.logged_in is not region:
            cell.logged_in = region
            self.cells.append(cell)
            self.old_values.append(cell.value)
        cell.value = value

    def store(self, cell: Cell, value: Node, region: Region) -> None:
        """A write by the program. One in the cell's home is never undone or merged, so it needs no entry."""
        home = cell.home
        if home is not None and home.is_open and home.depth == self.level:
            cell.value = value
        else:
            self.write(cell, value, region)

    def undo(self, length: int) -> None:
        while len(self.cells) > length:
            cell = self.cells.pop()
            cell.value = self.old_values.pop()
            cell.logged_in = None

    def changes(self, length: int, level: int) -> dict[Cell, Node]:
        """The values written since the log had this length, of the cells that matter at this level of nesting."""
        found: dict[Cell, Node] = {}
        for index in range(length, len(self.cells)):
            cell = self.cells[index]
            home, value = cell.home, cell.value
            if value is not None and (home is None or (home.is_open and home.depth <= level)):
                found[cell] = value
        return found
