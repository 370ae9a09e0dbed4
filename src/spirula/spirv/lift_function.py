"""Writes one function's regions as blocks, with as few blocks and phis as SPIR-V's rules allow."""

from __future__ import annotations

from spirula.errors import InternalError
from spirula.hints import final
from spirula.ir import generated_opcodes as op
from spirula.ir.grammar import name_of
from spirula.ir.nodes import Construct, Exit, Function, Label, Location, Node, Region
from spirula.ir.visibility import is_rebuilt_at_uses
from spirula.spirv.legal_exits import is_bare, legalize_exits
from spirula.spirv.writer import Writer, number_words, put


@final
class Arrivals:
    """The block of a label, and for each branch to it so far: the source block's id, then those of its values."""

    def __init__(self, block: int) -> None:
        self.block = block
        self.rows: list[list[int]] = []


@final
class FunctionWriter:
    def __init__(self, writer: Writer, words: list[int]) -> None:
        self.writer = writer
        self.words = words
        self.module = writer.module
        self.is_structured = writer.module.is_shader()
        self.uses: dict[Node, None] = {}
        self.arrivals: dict[Label, Arrivals] = {}
        self.handle_blocks: dict[Node, int] = {}
        # The open block (0 where no branch leads), and whether it has no role yet and so may be a continue target.
        self.block = 0
        self.is_plain = False
        # The only block that branches to the open one, and the length of `words` while that is still empty.
        self.only_source = 0
        self.empty_length = 0
        # The loop whose header is open: its OpLoopMerge must come right before the terminator.
        self.header_of: Construct | None = None
        self.continue_slots: dict[Construct, int] = {}
        self.location: Location | None = None
        self.written = Location(None)

    def write(self, function: Function) -> dict[Node, None]:
        """Gives the module-level variables and the functions that it uses."""
        writer, words = self.writer, self.words
        function.gather_exits()
        legalize_exits(self.module, function)
        parameters = function.body.parameters
        types: list[Node] = [function.type]
        types.extend([parameter.type for parameter in parameters])
        signature = writer.declare(self.module.type(op.TypeFunction, types))
        self.locate(function)
        put(
            words,
            op.Function,
            [function.type.mark, writer.declare(function), function.literals[0], signature],
        )
        writer.annotate(function)
        for parameter in parameters:
            put(words, op.FunctionParameter, [parameter.type.mark, self.define(parameter)])
        if not function.is_import:
            self.start_block(writer.fresh_id(), False)
            for variable in function.variables:
                self.instruction(variable)
            self.region(function.body)
        put(words, op.FunctionEnd, [])
        return self.uses

    def define(self, node: Node) -> int:
        node.mark = self.writer.fresh_id()
        node.note = self.writer
        if node.decorations or node.name is not None:
            self.writer.annotate(node)
        return node.mark

    def id_of(self, node: Node) -> int:
        """May write instructions, so call it before starting one."""
        if node.note is self.writer:
            return node.mark
        if node.region is None:
            if node.op == op.Variable or node.op == op.UntypedVariableKHR or node.op == op.Function:
                self.uses[node] = None
            return self.writer.declare(node)
        if not is_rebuilt_at_uses(node):
            raise InternalError(f"the result of {name_of(node.op)} is used before it is defined")
        if self.handle_blocks.get(node) != self.block:
            self.handle_blocks[node] = self.block
            self.instruction(node)
            node.note = None
        return node.mark

    def instruction(self, node: Node) -> None:
        writer, words, args = self.writer, self.words, node.args
        for arg in args:
            if arg.note is not writer:
                self.id_of(arg)
        opcode = node.op
        if opcode == op.Store and not node.literals:
            words.append(3 << 16 | opcode)
            words.append(args[0].mark)
            words.append(args[1].mark)
            return
        if node.type.note is not writer:
            writer.declare(node.type)
        if opcode == op.CopyLogical and node.type is args[0].type:
            node.op = op.CopyObject
        self.define(node)
        writer.encode(node, words)

    def locate(self, node: Node) -> None:
        """Write the parts of the node's location that differ from those in force. With none, it takes those."""
        location = self.location = node.location
        if location is None:
            return
        written = self.written
        if location.line is not None and not _is_same(location.line, written.line):
            put(self.words, op.Line, [self.id_of(location.line.args[0]), *location.line.literals])
        if self.block:
            if location.scope is not None and not _is_same(location.scope, written.scope):
                self.instruction(location.scope)
            if location.debug_line is not None and not _is_same(location.debug_line, written.debug_line):
                self.instruction(location.debug_line)
        self.written = location

    def start_block(self, block: int, is_plain: bool, only_source: int = 0) -> None:
        self.words.append(2 << 16 | op.Label)
        self.words.append(block)
        self.block, self.is_plain, self.only_source = block, is_plain, only_source
        self.empty_length = len(self.words)
        if self.location is not None or self.written.line is not None or self.written.scope is not None:
            self.location, self.written = None, Location(None)

    def arrivals_at(self, label: Label) -> Arrivals:
        found = self.arrivals.get(label)
        if found is None:
            found = self.arrivals[label] = Arrivals(self.writer.fresh_id())
        return found

    def edge(self, label: Label, values: list[Node]) -> int:
        """Note a branch from the open block, and give the id of its target."""
        arrivals = self.arrivals_at(label)
        arrivals.rows.append([self.block] + [self.id_of(value) for value in values])
        return arrivals.block

    def enter(self, label: Label, is_plain: bool) -> None:
        """Start the label's block, with a phi for each parameter that has more than one source."""
        arrivals = self.arrivals_at(label)
        rows = arrivals.rows
        self.start_block(arrivals.block, is_plain or not self.is_structured)
        for index, parameter in enumerate(label.parameters):
            if not rows:
                self.alias(parameter, self.module.undefined(parameter.type))
            elif all(row[index + 1] == rows[0][index + 1] for row in rows):
                parameter.mark, parameter.note = rows[0][index + 1], self.writer
            else:
                operands = [self.writer.declare(parameter.type), self.define(parameter)]
                for row in rows:
                    operands.append(row[index + 1])
                    operands.append(row[0])
                put(self.words, op.Phi, operands)

    def alias(self, parameter: Node, value: Node) -> None:
        parameter.mark, parameter.note = self.id_of(value), self.writer

    def terminate(self, opcode: int, operands: list[int]) -> None:
        loop = self.header_of
        if loop is not None:
            self.header_of = None
            self.continue_slots[loop] = len(self.words) + 2
            put(self.words, op.LoopMerge, [self.arrivals_at(loop.end).block, 0, *loop.literals])
        put(self.words, opcode, operands)

    def next_block(self) -> None:
        block = self.writer.fresh_id()
        self.terminate(op.Branch, [block])
        self.start_block(block, True)

    def leave_header(self) -> None:
        if self.header_of is not None:
            self.next_block()

    def region(self, region: Region) -> None:
        test = _closing_test(region)
        self.nodes(region.nodes, len(region.nodes) - (test is not None))
        self.close(test, region.exit)

    def nodes(self, nodes: list[Node], count: int) -> None:
        for index in range(count):
            node = nodes[index]
            if isinstance(node, Construct):
                self.construct(node)
            elif node.type.is_handle() and is_rebuilt_at_uses(node):
                node.note = None
            else:
                if node.location is not self.location:
                    self.locate(node)
                self.instruction(node)

    def close(self, test: Construct | None, exit: Exit) -> None:
        """End a region with its exit, or with a branch between that and the way out of its closing test."""
        if test is not None:
            self.locate(test)
            ways = [exit if arm.exit.target is test.end else arm.exit for arm in test.regions]
            self.branch(test, [self.edge_of(way) for way in ways])
        elif exit.target is not None:
            self.terminate(op.Branch, [self.edge_of(exit)])
        elif self.block:
            self.leave_header()
            self.locate(exit)
            if exit.op >= op.OWN_BASE:
                raise InternalError(f"{name_of(exit.op)} has no form in SPIR-V")
            opcode = op.ReturnValue if exit.op == op.Return and exit.args else exit.op
            put(self.words, opcode, [self.id_of(arg) for arg in exit.args])

    def edge_of(self, exit: Exit) -> int:
        assert exit.target is not None
        return self.edge(exit.target, exit.args)

    def branch(self, test: Construct, targets: list[int]) -> None:
        self.terminate(op.BranchConditional, [self.id_of(test.args[0]), *targets, *test.literals[1:]])

    def construct(self, node: Construct) -> None:
        if node.op == op.Loop:
            self.loop(node)
        elif is_bare(node):
            self.locate(node)
            source = self.block
            self.branch(node, [self.edge_of(arm.exit) for arm in node.regions])
            if node.end.exits or not self.is_end_of_region(node):
                self.enter(node.end, True)
                self.only_source = source if node.end.exits else 0
            else:
                self.block = 0
            return
        elif node.op == op.Scope and not self.is_structured:
            self.region(node.regions[0])
        else:
            self.selection(node)
        if self.is_structured or node.end.exits or not self.is_end_of_region(node):
            self.enter(node.end, False)
        else:
            self.block = 0

    def is_end_of_region(self, node: Construct) -> bool:
        region = node.region
        return region is not None and region.nodes[-1] is node and region.exit.op == op.Unreachable

    def selection(self, node: Construct) -> None:
        self.leave_header()
        self.locate(node)
        selector = self.id_of(node.args[0] if node.args else self.module.uint(0))
        header = self.block
        targets: list[int] = []
        filled: list[Region] = []
        direct: set[Label] = set()
        first_value = 1
        for region in node.regions:
            target = region.exit.target
            is_direct = target is not None and target not in direct and not region.nodes and not region.exits
            if is_direct and target is not None and (node.op == op.If or target is node.end):
                direct.add(target)
                targets.append(self.edge_of(region.exit))
            else:
                count = len(region.parameters)
                targets.append(self.edge(region, node.args[first_value : first_value + count]))
                first_value += count
                filled.append(region)
        if self.is_structured:
            put(self.words, op.SelectionMerge, [self.arrivals_at(node.end).block, node.literals[0]])
        if node.op == op.If:
            self.branch(node, targets)
        else:
            operands = [selector, targets[0]]
            for index, region in enumerate(node.regions):
                if region.is_default:
                    operands[1] = targets[index]
                for value in region.cases:
                    operands.extend(number_words(value, node.args[0].type))
                    operands.append(targets[index])
            put(self.words, op.Switch, operands)
        for region in filled:
            self.enter(region, False)
            self.only_source = header if node.op == op.If else 0
            self.region(region)

    def loop(self, loop: Construct) -> None:
        words = self.words
        body = loop.regions[0]
        self.leave_header()
        first_values = [self.id_of(value) for value in loop.args]
        source = self.only_source
        if source and len(words) == self.empty_length:
            self.arrivals[body] = Arrivals(self.block)
        else:
            source = self.block
            self.terminate(op.Branch, [self.arrivals_at(body).block])
            self.start_block(self.arrivals[body].block, True)
        self.only_source = 0
        slots: list[int] = []
        for index, parameter in enumerate(body.parameters):
            type = self.writer.declare(parameter.type)
            put(words, op.Phi, [type, self.define(parameter), first_values[index], source, 0, 0])
            slots.append(len(words) - 2)
        self.header_of = loop if self.is_structured else None
        latch = self.loop_regions(loop)
        if self.is_structured:
            words[self.continue_slots.pop(loop)] = latch
        rows = self.arrivals[body].rows
        if len(rows) != 1:
            raise InternalError("a loop must have one back edge")
        for index, slot in enumerate(slots):
            words[slot], words[slot + 1] = rows[0][index + 1], rows[0][0]

    def loop_regions(self, loop: Construct) -> int:
        """Gives the id of the continue target."""
        body, continuing = loop.regions
        if len(continuing.exits) != 1 or continuing.exits[0] is not body.exit:
            self.region(body)
            self.enter(continuing, False)
            latch = self.block
            if continuing.exits:
                self.region(continuing)
            else:
                self.terminate(op.Branch, [self.edge(body, body.parameters)])
            return latch
        # The body runs straight into the continuing part, so its last block can be the continue target.
        test = None if continuing.nodes or continuing.exit.target is not body else _closing_test(body)
        if test is not None and not any(arm.exit.target is loop.end for arm in test.regions):
            test = None
        self.nodes(body.nodes, len(body.nodes) - (test is not None))
        is_one_block = not any(isinstance(node, Construct) for node in continuing.nodes)
        if not (is_one_block if self.header_of is not None else self.is_plain):
            self.next_block()
        latch, self.only_source = self.block, 0
        for index, parameter in enumerate(continuing.parameters):
            self.alias(parameter, body.exit.args[index])
        if test is None:
            self.region(continuing)
        else:
            self.close(test, continuing.exit)
        return latch


def _closing_test(region: Region) -> Construct | None:
    """A last node that either leaves or goes on to the region's own, different, jump. The two are one branch."""
    last = region.nodes[-1] if region.nodes else None
    target = region.exit.target
    if target is None or not isinstance(last, Construct) or not is_bare(last) or last.end.parameters:
        return None
    return last if last.end.exits and all(arm.exit.target is not target for arm in last.regions) else None


def _is_same(one: Node, other: Node | None) -> bool:
    return one is other or (other is not None and one.literals == other.literals and one.args == other.args)
