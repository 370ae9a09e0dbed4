"""Reads one function's instructions into a control-flow graph, and has that structurized."""

from __future__ import annotations

from spirula.errors import Error
from spirula.hints import final
from spirula.ir import debug
from spirula.ir import generated_opcodes as op
from spirula.ir.effects import is_declaration, is_terminator
from spirula.ir.flow import Block, Edge
from spirula.ir.grammar import parse_operands
from spirula.ir.nodes import Exit, Function, Location, Node, Type
from spirula.ir.structurize import structurize
from spirula.spirv.reader import Reader


@final
class FunctionReader:
    def __init__(self, reader: Reader, function: Function) -> None:
        self.reader = reader
        self.cursor = reader.cursor
        self.module = reader.module
        self.function = function
        self.location: Location | None = None
        self.blocks: list[Block] = []
        self.by_label: dict[int, Block] = {}
        # Stands for the terminator of a block that has been named but not read, and for a label among the ids.
        self.unread = Node(op.Label, self.module.void, [])
        self.phis: list[tuple[int, Block]] = []
        self.local_ids: list[int] = []
        self.preamble: list[Node] = []

    def read(self, location: Location | None) -> None:
        cursor, function = self.cursor, self.function
        start = cursor.start
        cursor.at += 2
        header = Node(op.Function, function.type, [])
        self.reader.operands(header)
        function.literals, function.location = header.literals, location
        opcode = self.advance()
        while opcode != op.FunctionEnd:
            if opcode == op.Label:
                self.location = None
                self.read_block()
            elif opcode == op.FunctionParameter and not self.blocks:
                parameter = function.body.add_parameter(self.reader.type())
                self.define(cursor.id(), parameter)
                cursor.finish()
            elif opcode == op.ExtInst:
                self.read_between_blocks()
            elif opcode != op.Line and opcode != op.NoLine and opcode != op.Nop:
                raise cursor.fault("it stands outside a block")
            opcode = self.advance()
        last = cursor.start
        cursor.open(start)
        declared = header.args[0]
        if declared.op != op.TypeFunction or declared.args != [function.type] + [
            parameter.type for parameter in function.body.parameters
        ]:
            raise cursor.fault("the result and parameters do not match the function's type")
        self.finish(start)
        cursor.open(last)
        cursor.finish()

    def read_between_blocks(self) -> None:
        """The older debug sets may stand there. Only what describes a parameter, before the first block, has effect."""
        node = self.read_operation(op.ExtInst)
        if node.op != op.ExtInst or self.reader.set_name(node.args[0]) not in debug.SETS:
            raise self.cursor.fault("it stands outside a block")
        if self.is_kept_debug(node) and not self.blocks:
            node.location = self.location
            self.preamble.append(node)

    def advance(self) -> int:
        if self.cursor.end >= len(self.cursor.words):
            raise Error("a function does not end; the module is cut off", place=f"word {self.cursor.end}")
        return self.cursor.open(self.cursor.end)

    def define(self, number: int, node: Node) -> None:
        self.reader.define(number, node)
        self.local_ids.append(number)

    def block(self) -> Block:
        number = self.cursor.id()
        found = self.by_label.get(number)
        if found is None:
            found = self.by_label[number] = Block(self.unread)
        return found

    def read_block(self) -> None:
        cursor, reader, void = self.cursor, self.reader, self.module.void
        block = self.block()
        cursor.finish()
        self.define(cursor.words[cursor.at - 1], Node(op.Label, void, []))
        self.blocks.append(block)
        while True:
            opcode = self.advance()
            if opcode == op.Load and cursor.end - cursor.start == 4:
                node = Node(opcode, reader.type(), [])
                number = cursor.id()
                node.args.append(cursor.node())
                self.define(number, node)
            elif opcode == op.Store and cursor.end - cursor.start == 3:
                node = Node(opcode, void, [cursor.node(), cursor.node()])
            elif op.Phi <= opcode <= op.Switch or opcode == op.Line or opcode == op.NoLine:
                if self.read_flow(opcode, block):
                    return
                continue
            else:
                node = self.read_operation(opcode)
                if not self.is_kept(node, block):
                    if block.terminator is self.unread:
                        continue
                    return
            node.location = self.location
            block.nodes.append(node)

    def read_operation(self, opcode: int) -> Node:
        cursor, reader = self.cursor, self.reader
        signature = reader.signature(opcode)
        type = reader.type() if signature.has_type else self.module.void
        number = cursor.id() if signature.has_result else 0
        if opcode == op.Undef:
            cursor.finish()
            node = self.module.undefined(type)
        else:
            node = Node(opcode, type, [])
            if signature.only_ids and signature.least <= cursor.end - cursor.at <= signature.most:
                while cursor.at < cursor.end:
                    node.args.append(cursor.node())
            else:
                reader.operands(node)
        if number:
            self.define(number, node)
        return node

    def is_kept(self, node: Node, block: Block) -> bool:
        """Whether the node stands in the block. If not, it has been put where it belongs."""
        opcode = node.op
        if opcode == op.Variable or opcode == op.UntypedVariableKHR:
            if len(self.blocks) > 1 or any(arg.region is not None or _is_local(arg) for arg in node.args):
                raise self.cursor.fault("a variable must stand in the first block, with a constant initializer")
            node.region, node.location = self.function.body, self.location
            self.function.variables.append(node)
        elif is_terminator(opcode):
            block.terminator = Exit(op.Return if opcode == op.ReturnValue else opcode, node.type, node.args)
            block.terminator.location = self.location
        elif opcode == op.ExtInst:
            return self.reader.set_name(node.args[0]) not in debug.SETS or self.is_kept_debug(node)
        elif opcode != op.Undef and opcode != op.Nop:
            if is_declaration(opcode):
                raise self.cursor.fault("it may not stand in a block")
            return True
        return False

    def is_kept_debug(self, node: Node) -> bool:
        number, old = node.literals[0], self.location or Location(None)
        if number == debug.SCOPE or number == debug.NO_SCOPE:
            self.location = Location(old.line, old.debug_line, node if number == debug.SCOPE else None)
        elif number == debug.LINE or number == debug.NO_LINE:
            self.location = Location(old.line, node if number == debug.LINE else None, old.scope)
        else:
            if number == debug.DECLARE or number == debug.VALUE:
                node.op = op.DebugDeclare if number == debug.DECLARE else op.DebugValue
            elif number == debug.FUNCTION_DEFINITION:
                node.op = op.DebugDefinition
            if debug.is_marker(node.op) and len(node.args) < (3 if node.op == op.DebugDefinition else 4):
                raise self.cursor.fault("an operand is missing")
            return True
        if len(node.args) < (2 if number == debug.SCOPE else 6 if number == debug.LINE else 0):
            raise self.cursor.fault("an operand is missing")
        if any(_is_local(arg) for arg in node.args):
            raise self.cursor.fault("a source position must be constant")
        return False

    def read_flow(self, opcode: int, block: Block) -> bool:
        """Gives whether the instruction ended the block."""
        cursor = self.cursor
        if opcode == op.Phi:
            if block.nodes or len(self.blocks) == 1:
                raise cursor.fault("it must stand at the start of a block other than the first")
            parameter = block.add_parameter(Node(op.Parameter, self.reader.type(), []))
            self.define(cursor.id(), parameter)
            self.phis.append((cursor.start, block))
            return False
        if opcode == op.Line or opcode == op.NoLine:
            old = self.location or Location(None)
            self.location = Location(self.reader.line() if opcode == op.Line else None, old.debug_line, old.scope)
        elif opcode == op.SelectionMerge:
            block.selection_merge = self.block()
            block.selection_control = self.control("SelectionControl")[0]
        elif opcode == op.LoopMerge:
            block.loop_merge = self.block()
            block.loop_continue = self.block()
            block.loop_control = self.control("LoopControl")
        elif opcode == op.Label:
            raise cursor.fault("the block before it has no terminator")
        else:
            self.read_branch(opcode, block)
        cursor.finish()
        return block.terminator is not self.unread

    def control(self, kind: str) -> tuple[int, ...]:
        cursor = self.cursor
        if cursor.end - cursor.at == 1 and cursor.words[cursor.at] <= 2:
            return cursor.rest()
        literals: list[int] = []
        cursor.split(parse_operands(kind), [], literals)
        return tuple(literals)

    def read_branch(self, opcode: int, block: Block) -> None:
        cursor = self.cursor
        block.terminator = branch = Node(opcode, self.module.void, [] if opcode == op.Branch else [cursor.node()])
        branch.location = self.location
        block.edges.append(Edge(self.block(), []))
        if opcode == op.BranchConditional:
            block.edges.append(Edge(self.block(), []))
            if cursor.end - cursor.at == 2:
                branch.literals = cursor.rest()
        elif opcode == op.Switch:
            selector = branch.args[0].type
            while cursor.at < cursor.end:
                value = cursor.word()
                if selector.width > 32:
                    value |= cursor.word() << 32
                block.cases.append(value & selector.mask)
                block.edges.append(Edge(self.block(), []))
            if len(set(block.cases)) < len(block.cases):
                raise cursor.fault("two cases have the same value")

    def finish(self, start: int) -> None:
        cursor, function = self.cursor, self.function
        for number, block in self.by_label.items():
            if block.terminator is self.unread:
                raise cursor.fault(f"id {number} is used as a block of this function but is none")
        if self.phis:
            self.read_phis()
        if self.blocks:
            self.blocks[0].nodes[0:0] = self.preamble
            try:
                structurize(self.module, function, self.blocks, self.module.is_shader())
            except Error as error:
                raise Error(error.message, place=f"the function at word {start}") from None
        else:
            function.is_import = True
            function.body.end_with(self.module.unreachable())
        # A use from another function now finds a label, which no instruction accepts.
        for number in self.local_ids:
            cursor.nodes[number] = self.unread

    def read_phis(self) -> None:
        cursor = self.cursor
        arriving: dict[Block, list[tuple[Block, Edge]]] = {}
        for source in self.blocks:
            for edge in source.edges:
                if edge.target.parameters:
                    arriving.setdefault(edge.target, []).append((source, edge))
        for start, block in self.phis:
            cursor.open(start)
            cursor.at += 2
            values: dict[Block | None, Node] = {}
            while cursor.at < cursor.end:
                value = cursor.node()
                values[self.by_label.get(cursor.id())] = value
            for source, edge in arriving.get(block, []):
                if source not in values:
                    raise cursor.fault("it has no value for one of its block's predecessors")
                edge.values.append(values[source])


def _is_local(node: Node) -> bool:
    opcode = node.op
    is_global = isinstance(node, Type) or opcode == op.Variable or opcode == op.Undef or debug.is_extended(node)
    return node.region is not None or not (is_global or is_declaration(opcode))
