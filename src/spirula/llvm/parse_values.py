"""The reader's second layer: operands, constants and metadata."""

from __future__ import annotations

from _thread import allocate_lock
from typing import Final, final

from spirula.llvm import constants, instructions, types
from spirula.llvm import lexer as token
from spirula.llvm.floats import parse_float
from spirula.llvm.instructions import BINARY_OPERATIONS, CASTS
from spirula.llvm.lexer import Token
from spirula.llvm.metadata import Attribute, DebugRecord, MetadataNode, Symbol, UnreadText
from spirula.llvm.parse_nodes import NodeTable
from spirula.llvm.parse_types import TypeParser
from spirula.llvm.types import ArrayType, ByteType, FloatType, IntegerType, PointerType, StructType, Type, VectorType
from spirula.llvm.values import (
    Block,
    Constant,
    Global,
    GlobalReference,
    InlineAssembly,
    Instruction,
    MetadataOperand,
    Value,
)

FLAGS: Final = frozenset(
    "nuw nsw exact disjoint nneg samesign inbounds nusw inrange volatile weak inalloca swifterror elementwise "
    "fast nnan ninf nsz arcp contract afn reassoc".split()
)
INTEGER_PREDICATES: Final = frozenset("eq ne ugt uge ult ule sgt sge slt sle".split())
FLOAT_PREDICATES: Final = frozenset("false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true".split())
KEYWORD_CONSTANTS: Final[dict[str, type[constants.KeywordConstant]]] = {
    kind.keyword: kind for kind in constants.KeywordConstant.__subclasses__()
}
OPERATIONS: Final = frozenset(
    "getelementptr icmp fcmp select fneg freeze extractvalue insertvalue".split()
    + "extractelement insertelement shufflevector".split()
    + list(BINARY_OPERATIONS)
    + list(CASTS)
)
VALUE_WORDS: Final = OPERATIONS | frozenset(
    "true false c asm splat blockaddress dso_local_equivalent no_cfi ptrauth".split() + list(KEYWORD_CONSTANTS)
)
NO_GLOBAL: Final = Global(None, types.VOID)


@final
class Forward(Value):
    """Stands for a local value until its definition is read."""

    def __init__(self, type: Type, position: int) -> None:
        super().__init__(type)
        self.position = position


@final
class SkimmedText(UnreadText):
    """Has a parser of its own, so that a node keeps the text alive but not the module."""

    def __init__(self, table: NodeTable) -> None:
        self.table = table
        self.parser: ValueParser | None = None
        self.lock = allocate_lock()

    def __reduce__(self) -> tuple[object, ...]:
        return SkimmedText, (self.table,)

    def _parser_at(self, position: int) -> ValueParser:
        parser = self.parser
        if parser is None:
            parser = ValueParser(self.table.data, True)
            parser.table, parser.skimmed = self.table, self
            self.parser = parser
        parser.depth = 0
        parser.seek(position)
        return parser

    def fill(self, owner: object) -> None:
        with self.lock:
            if isinstance(owner, MetadataNode) and owner.unread is not None:
                self._parser_at(self.table.body(owner.unread_at)).node_body(owner)
            elif isinstance(owner, Instruction) and owner.unread is not None:
                owner.metadata = self._parser_at(owner.unread_at).attachments()
            elif isinstance(owner, DebugRecord) and owner.unread is not None:
                owner.arguments = (*owner.read_arguments, *self._parser_at(owner.unread_at).metadata_list(token.CLOSE))


class ValueParser(TypeParser):
    def __init__(self, data: bytes, opaque_pointers: bool | None) -> None:
        super().__init__(data, opaque_pointers)
        self.table = NodeTable(self.data)
        self.skimmed = SkimmedText(self.table)
        # By their text, up to the name of the value.
        self.known_attributes: dict[bytes, tuple[Attribute, ...]] = {}
        self.known_floats: dict[str, int] = {}
        self.symbols: dict[str, Symbol] = {}
        # The names that have a value in the function being read.
        self.scope: list[Token] = []
        self.allows_locals = False
        self.saw_forward = False
        self.block_addresses: list[tuple[constants.BlockAddress, int]] = []
        # Whether the last operation took the comma before its attachments.
        self.took_comma = False

    def check_type(self, found: Type, stated: Type, position: int) -> None:
        if found is not stated and found.spelling != stated.spelling:
            raise self.error_at(position, f"this value has the type {found}, but {stated} is expected")

    def typed_value(self) -> Value:
        return self.value(self.type())

    def next_value(self) -> Value:
        self.expect(token.COMMA)
        return self.value(self.type())

    def value(self, type: Type) -> Value:
        if type is types.VOID:
            raise self.error("a value cannot have the type void")
        if type is types.METADATA:
            return MetadataOperand(self.metadata())
        if self.kind != token.LOCAL:
            return self.constant(type)
        if not self.allows_locals:
            raise self.expected("a constant")
        value = self.token.value
        if value is None:
            value = self.token.value = Forward(type, self.start)
            self.scope.append(self.token)
        if isinstance(value, Forward):
            self.saw_forward = True
        self.check_type(value.type, type, self.start)
        self.advance()
        return value

    def reference(self, type: Type) -> GlobalReference:
        if self.kind != token.GLOBAL:
            raise self.expected("the name of a global")
        reference = self.token.value
        if not isinstance(reference, GlobalReference):
            reference = self.token.value = GlobalReference(type, NO_GLOBAL)
            self.undefined[self.token] = self.start
        if reference.type is types.VOID:
            reference.type = type
        elif type is not types.VOID:
            self.check_type(reference.type, type, self.start)
        self.advance()
        return reference

    def constant(self, type: Type) -> Value:
        if self.kind == token.GLOBAL and isinstance(type, PointerType):
            return self.reference(type)
        if self.kind == token.NUMBER or self._at_hexadecimal():
            return self._number(type)
        keyword = KEYWORD_CONSTANTS.get(self.text)
        if keyword is not None:
            self.advance()
            return keyword(type)
        start = self.start
        self.enter()
        allows_locals, self.allows_locals = self.allows_locals, False
        value = self._word_constant(type) if self.kind == token.WORD else self._aggregate(type)
        self.allows_locals = allows_locals
        self.depth -= 1
        if type is not types.VOID:
            self.check_type(value.type, type, start)
        return value

    def _at_hexadecimal(self) -> bool:
        """A number such as `u0x1F` starts with a letter."""
        return self.kind == token.WORD and self.data[self.start + 1] == 48 and self.data[self.start + 2] == 120

    def _number(self, type: Type) -> Constant:
        if isinstance(type, (IntegerType, ByteType)):
            return constants.Integer(type, self.integer())
        if not isinstance(type, FloatType):
            raise self.expected(f"a value of type {type}")
        text = self.written()
        if text.endswith("nan") and self.data[self.end] == token.OPEN:
            self.advance()
            return constants.Float(type, 0.0, parse_float(type.spelling, type.width, f"{text}({self.group_text()})"))
        bits = self.known_floats.get(f"{type.spelling} {text}")
        if bits is None:
            bits = self.known_floats[f"{type.spelling} {text}"] = parse_float(type.spelling, type.width, text)
        self.advance()
        return constants.Float(type, 0.0, bits)

    def values(self, closer: int) -> list[Value]:
        values: list[Value] = []
        while self.more(closer, not values):
            values.append(self.typed_value())
        return values

    def _aggregate(self, type: Type) -> Constant:
        start = self.start
        if isinstance(type, StructType):
            if type.packed:
                self.expect(token.OPEN_ANGLE)
            self.expect(token.OPEN_BRACE)
            elements, count = self.values(token.CLOSE_BRACE), len(type.members)
            if type.packed:
                self.expect(token.CLOSE_ANGLE)
        elif isinstance(type, ArrayType) and self.accept(token.OPEN_SQUARE):
            elements, count = self.values(token.CLOSE_SQUARE), type.count
        elif isinstance(type, VectorType) and self.accept(token.OPEN_ANGLE):
            elements, count = self.values(token.CLOSE_ANGLE), type.count
        else:
            raise self.expected(f"a value of type {type}")
        if len(elements) != count:
            raise self.error_at(start, f"{type} has {count} parts, but this constant has {len(elements)}")
        for index, element in enumerate(elements):
            self.check_type(element.type, types.member_type(type, index), start)
        return constants.Aggregate(type, elements)

    def _word_constant(self, type: Type) -> Value:
        start, word = self.start, self.one_of(VALUE_WORDS, f"a value of type {type}")
        if word == "true" or word == "false":
            return constants.Integer(types.I1, int(word == "true"))
        if word == "c":
            data = self.string_bytes()
            is_fit = isinstance(type, ArrayType) and type.count == len(data) and type.element.spelling in ("i8", "b8")
            return constants.Bytes(data, type if is_fit else None)
        if word == "asm":
            flags: list[str] = []
            while self.kind == token.WORD:
                flags.append(self.take())
            assembly = self.string()
            self.expect(token.COMMA)
            return InlineAssembly(assembly, self.string(), tuple(flags), type)
        if word == "dso_local_equivalent" or word == "no_cfi":
            return constants.WrappedGlobal(word, self.reference(type))
        if word in OPERATIONS:
            return constants.ConstantExpression(self.operation(word, True))
        self.expect(token.OPEN)
        if word == "splat":
            value: Constant = constants.Splat(type, self.typed_value())
        elif word == "ptrauth":
            arguments = [self.typed_value()]
            while self.kind == token.COMMA:
                arguments.append(self.next_value())
            value = constants.SignedPointer(arguments)
        else:
            function = self.reference(types.VOID)
            self.expect(token.COMMA)
            if self.kind != token.LOCAL:
                raise self.expected("a label")
            value = constants.BlockAddress(function, Block(self.take_token().name))
            value.type = type
            self.block_addresses.append((value, start))
        self.expect(token.CLOSE)
        return value

    def flags(self) -> tuple[str, ...]:
        flags: tuple[str, ...] = ()
        while self.kind == token.WORD and self.token.type is None and self.text in FLAGS:
            flag = self.take()
            if flag == "inrange":
                flag = f"inrange({self.group_text()})"
            if flag not in flags:
                flags += (flag,)
        return flags

    def operation(self, opcode: str, is_constant: bool) -> Instruction:
        """One of `OPERATIONS`. A constant expression differs only in its parentheses, and in typing each operand."""
        flags = self.flags()
        predicate = ""
        if opcode == "icmp" or opcode == "fcmp":
            predicate = self.one_of(INTEGER_PREDICATES if opcode == "icmp" else FLOAT_PREDICATES, "a predicate")
        if is_constant:
            self.expect(token.OPEN)
        type = self.type()
        if opcode == "getelementptr":
            result: Instruction = self._address(type)
        else:
            first = self.value(type)
            binary = BINARY_OPERATIONS.get(opcode)
            if binary is not None or predicate:
                self.expect(token.COMMA)
                second = self.value(self.type() if is_constant else type)
                if binary is not None:
                    result = binary(first, second)
                elif opcode == "icmp":
                    result = instructions.ICmp(predicate, first, second)
                else:
                    result = instructions.FCmp(predicate, first, second)
            elif opcode in CASTS:
                self.expect_word("to")
                result = CASTS[opcode](first, self.type())
            else:
                result = self._other_operation(opcode, first)
        result.flags = flags
        if is_constant:
            self.expect(token.CLOSE)
            self.took_comma = False
        return result

    def more_operands(self) -> bool:
        """Take a comma, and say whether anything but an attachment follows."""
        if not self.accept(token.COMMA):
            return False
        self.took_comma = self.kind == token.BANG
        return not self.took_comma

    def _address(self, source_type: Type) -> Instruction:
        pointer = self.next_value()
        indices: list[Value] = []
        in_range: int | None = None
        while self.more_operands():
            if self.accept_word("inrange"):
                in_range = len(indices)
            indices.append(self.typed_value())
        address = instructions.GetElementPtr(source_type, pointer, indices)
        address.in_range_index = in_range
        return address

    def _indices(self) -> list[int]:
        self.expect(token.COMMA)
        indices = [self.count()]
        while self.more_operands():
            indices.append(self.count())
        return indices

    def _other_operation(self, opcode: str, first: Value) -> Instruction:
        if opcode == "select":
            return instructions.Select(first, self.next_value(), self.next_value())
        if opcode == "extractvalue":
            return instructions.ExtractValue(first, self._indices())
        if opcode == "insertvalue":
            return instructions.InsertValue(first, self.next_value(), self._indices())
        if opcode == "extractelement":
            return instructions.ExtractElement(first, self.next_value())
        if opcode == "insertelement":
            return instructions.InsertElement(first, self.next_value(), self.next_value())
        if opcode == "shufflevector":
            return instructions.ShuffleVector(first, self.next_value(), self.next_value())
        return instructions.FNeg(first) if opcode == "fneg" else instructions.Freeze(first)

    def _at_attribute(self) -> bool:
        return self.kind == token.STRING or (
            self.kind == token.WORD and self.text not in VALUE_WORDS and not self._at_hexadecimal()
        )

    def parameter_attributes(self) -> tuple[Attribute, ...]:
        if not self._at_attribute():
            return ()
        data, end = self.data, self.end
        while data[end] != token.LOCAL and data[end] != token.NEWLINE and end - self.start < 200:
            end += 1
        written = data[self.start : end + 1]
        attributes = self.known_attributes.get(written)
        if attributes is not None:
            self.seek(end)
            return attributes
        attributes = ()
        while self._at_attribute():
            attributes = self.with_attribute(attributes)
        if self.start == end and self.kind == token.LOCAL:
            self.known_attributes[written] = attributes
        return attributes

    def numbered_node(self, number: int) -> MetadataNode:
        node = self.table.nodes.get(number)
        if node is None:
            node = self.table.nodes[number] = MetadataNode()
            node.unread, node.unread_at = self.skimmed, number
        return node

    def node(self) -> MetadataNode:
        if self.kind != token.NODE:
            return self.node_body(MetadataNode())
        self.table.use(self.number)
        node = self.numbered_node(self.number)
        self.advance()
        return node

    def node_body(self, node: MetadataNode) -> MetadataNode:
        self.enter()
        distinct = self.accept_word("distinct")
        if self.kind != token.BANG:
            raise self.expected("metadata")
        kind = self.take_name()
        self.expect(token.OPEN if kind else token.OPEN_BRACE)
        # Only an argument list may hold local values.
        allows_locals = self.allows_locals
        self.allows_locals = allows_locals and kind == "DIArgList"
        fields: dict[str, object] = {}
        if kind and self.kind == token.LABEL:
            while self.more(token.CLOSE, not fields):
                if self.kind != token.LABEL or not token.IN_NAME[self.data[self.start]]:
                    raise self.expected("the name of a field")
                name = self.take_name()
                fields[name] = self.metadata()
        elements = () if fields else tuple(self.metadata_list(token.CLOSE if kind else token.CLOSE_BRACE))
        node.hold(kind, elements, fields, distinct)
        self.allows_locals = allows_locals
        self.depth -= 1
        return node

    def attachment_kind(self) -> str:
        if self.kind != token.BANG or self.token.name == "":
            raise self.expected("the name of an attachment")
        return self.take_name()

    def attachments(self) -> dict[str, MetadataNode]:
        """Those of an instruction."""
        found: dict[str, MetadataNode] = {}
        while not found or self.accept(token.COMMA):
            kind = self.attachment_kind()
            found[kind] = self.node()
        return found

    def metadata_list(self, closer: int) -> list[object]:
        self.enter()
        items: list[object] = []
        while self.more(closer, not items):
            items.append(self.metadata())
        self.depth -= 1
        return items

    def metadata(self) -> object:
        kind = self.kind
        if kind == token.NODE:
            return self.node()
        if kind == token.BANG:
            if self.data[self.start + 1] != token.STRING:
                return self.node()
            self.advance()
            return self.string()
        if kind == token.NUMBER:
            return self.integer()
        if kind == token.STRING:
            return self.string()
        if kind == token.OPEN_BRACE and self.data[self.start - 10 : self.start].rstrip().endswith(b"operands:"):
            self.advance()
            return self.metadata_list(token.CLOSE_BRACE)
        if self.token.type is None and self.text == "distinct":
            return self.node()
        if self.at_type():
            type = self.type()
            if type is types.METADATA:
                raise self.error("metadata cannot hold a value of type metadata")
            return self.value(type)
        return self._symbol()

    def _symbol(self) -> object:
        text = self.take()
        if text == "null":
            return None
        if text == "true" or text == "false":
            return text == "true"
        if self.kind == token.BAR:
            flags = [text]
            while self.accept(token.BAR):
                flags.append(str(self.count()) if self.kind == token.NUMBER else self.word("a flag"))
            text = " | ".join(flags)
        symbol = self.symbols.get(text)
        if symbol is None:
            symbol = self.symbols[text] = Symbol(text)
        return symbol
