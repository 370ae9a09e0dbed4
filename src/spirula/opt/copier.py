"""Copies the operations of a function, all but its control flow, through the builder."""

from __future__ import annotations

from spirula.hints import final
from spirula.ir import generated_opcodes as op
from spirula.ir.effects import EFFECTS, GUARDED
from spirula.ir.generated_enums import Decoration as Kind
from spirula.ir.nodes import Node
from spirula.opt.access import Access
from spirula.opt.aliases import ALL_MEMORIES, is_plain_access
from spirula.opt.cells import Cell
from spirula.opt.survey import Summary


def copies_of(values: list[Node]) -> list[Node]:
    return [value.copy or value for value in values]


def cell_of(pointer: Node) -> Cell | None:
    """The cell that an old pointer stands for. Such a pointer has no copy."""
    cell = pointer.note
    return cell.actual if isinstance(cell, Cell) else None


@final
class Copier:
    def __init__(self, access: Access, summaries: dict[Node, Summary]) -> None:
        self.access = access
        self.builder = access.builder
        self.summaries = summaries

    def copy(self, old: Node) -> None:
        builder, opcode = self.builder, old.op
        new: Node | None
        if opcode == op.Load:
            new = self.load(old)
        elif opcode == op.Store:
            self.store(old)
            return
        elif opcode == op.AccessChain or opcode == op.InBoundsAccessChain:
            new = self.chain(old)
        elif EFFECTS[opcode] <= GUARDED:
            new = builder.make(opcode, old.type, copies_of(old.args), old.literals, old.decorations)
        else:
            new = self.other(old)
        if new is not None:
            if old.decorations:
                new = self.keep_non_uniform(old, new)
            if new.region is not None:
                new.mark += old.mark
                if old.name is not None and new.name is None:
                    new.name = old.name
        old.copy = new

    def keep_non_uniform(self, old: Node, new: Node) -> Node:
        """The decoration sits on the result, so a value that replaces it needs a decorated copy."""
        mark = old.decoration(Kind.NonUniform)
        if mark is None or new.is_constant() or new.decoration(Kind.NonUniform) is not None:
            return new
        return self.builder.number(op.CopyObject, new.type, [new], (), (mark,))

    def load(self, old: Node) -> Node | None:
        pointer = old.args[0]
        cell = cell_of(pointer)
        if cell is not None:
            return self.access.read(cell)
        if not is_plain_access(old) or pointer.type.element is not old.type or len(old.args) > 1:
            return self.other(old)
        return self.access.load(pointer.copy or pointer, old.literals, old.decorations)

    def store(self, old: Node) -> None:
        pointer, value = old.args[0], old.args[1]
        cell = cell_of(pointer)
        if cell is not None:
            self.access.assign(cell, value.copy or value)
        elif is_plain_access(old) and len(old.args) == 2:
            self.access.store(pointer.copy or pointer, value.copy or value, old.literals)
        else:
            self.other(old)

    def chain(self, old: Node) -> Node | None:
        cell = cell_of(old.args[0])
        if cell is None:
            return self.access.chain(old, copies_of(old.args))
        place = 1
        while not cell.in_memory:
            if place == len(old.args):
                return None
            cell = cell.parts[old.args[place].bits]
            place += 1
        assert cell.variable is not None
        if place == len(old.args):
            return cell.variable
        return self.access.chain(old, [cell.variable] + copies_of(old.args[place:]))

    def other(self, old: Node) -> Node | None:
        """An operation that is neither merged nor moved."""
        access, opcode, args = self.access, old.op, old.args
        if opcode == op.CopyMemory and (cell_of(args[0]) is not None or cell_of(args[1]) is not None):
            target, source = cell_of(args[0]), cell_of(args[1])
            value = access.load(args[1].copy or args[1], (), ()) if source is None else access.read(source)
            if target is None:
                access.store(args[0].copy or args[0], value, ())
            else:
                access.assign(target, value)
            return None
        if (opcode == op.LifetimeStart or opcode == op.LifetimeStop) and cell_of(args[0]) is not None:
            return None
        if opcode == op.DebugDeclare or opcode == op.DebugValue:
            cell, pointer = cell_of(args[2]), args[2].copy or args[2]
            if cell is not None and cell.variable is None:
                if opcode == op.DebugDeclare:
                    self.describe_argument(old, cell)
                return None
            if opcode == op.DebugDeclare and pointer.op != op.Variable and pointer.op != op.Parameter:
                return None
        new = self.builder.emit(opcode, old.type, copies_of(args), old.literals)
        new.decorations = old.decorations
        if opcode == op.FunctionCall:
            summary = self.summaries.get(args[0])
            access.clobber(ALL_MEMORIES if summary is None else summary.memories)
        else:
            access.clobber(access.aliases.written_by(new))
        return new

    def describe_argument(self, declaration: Node, cell: Cell) -> None:
        """From here on, the caller's temporary is the inlined function's parameter."""
        if declaration.args[2].op == op.Parameter and cell.parent is None and cell.declaration in (None, declaration):
            cell.declaration = declaration
            if cell.value is not None:
                self.access.assign(cell, cell.value)
