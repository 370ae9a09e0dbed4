"""The reader's second layer: operands, constants and metadata."""

from __future__ import annotations

from typing import Final, final

from spirula.llvm import constants, instructions, types
from spirula.llvm import lexer as token
from spirula.llvm.floats import parse_float
from spirula.llvm.instructions import BINARY_OPERATIONS, CASTS
from spirula.llvm.lexer import key_of, name_of
from spirula.llvm.metadata import Attribute, MetadataNode, Symbol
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


class ValueParser(TypeParser):
    def __init__(self, data: bytes, opaque_pointers: bool | None) -> None:
        super().__init__(data, opaque_pointers)
        self.references: dict[str, GlobalReference] = {}
        self.nodes: dict[int, MetadataNode] = {}
        # Where each node that has no definition yet was first used.
        self.undefined_nodes: dict[int, int] = {}
        self.symbols: dict[str, Symbol] = {}
        self.field_names: dict[str, str] = {}
        # The values of the function being read; None outside one.
        self.locals: dict[str, Value] | None = None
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
        if type is types.METADATA:
            return MetadataOperand(self.metadata())
        if self.kind != token.LOCAL:
            return self.constant(type)
        scope = self.locals
        if scope is None:
            raise self.expected("a constant")
        value = scope.get(self.text)
        if value is None:
            value = scope.get(key_of(self.text))
            if value is None:
                value = scope[key_of(self.text)] = Forward(type, self.start)
        if isinstance(value, Forward):
            self.saw_forward = True
        self.check_type(value.type, type, self.start)
        self.advance()
        return value

    def reference(self, type: Type) -> GlobalReference:
        if self.kind != token.GLOBAL:
            raise self.expected("the name of a global")
        key = key_of(self.text)
        reference = self.references.get(key)
        if reference is None:
            reference = self.references[key] = GlobalReference(type, NO_GLOBAL)
            self.undefined[key] = self.start
        if reference.type is types.VOID:
            reference.type = type
        elif type is not types.VOID:
            self.check_type(reference.type, type, self.start)
        self.advance()
        return reference

    def constant(self, type: Type) -> Value:
        if self.kind == token.GLOBAL and isinstance(type, PointerType):
            return self.reference(type)
        if self.kind == token.NUMBER or (self.kind == token.WORD and self.text[1:3] == "0x"):
            return self._number(type)
        keyword = KEYWORD_CONSTANTS.get(self.text)
        if keyword is not None:
            self.advance()
            return keyword(type)
        start = self.start
        self.enter()
        scope, self.locals = self.locals, None
        value = self._word_constant(type) if self.kind == token.WORD else self._aggregate(type)
        self.locals = scope
        self.depth -= 1
        if type is not types.VOID:
            self.check_type(value.type, type, start)
        return value

    def _number(self, type: Type) -> Constant:
        if isinstance(type, (IntegerType, ByteType)):
            return constants.Integer(type, self.integer())
        if not isinstance(type, FloatType):
            raise self.expected(f"a value of type {type}")
        text = self.text
        if text.endswith("nan") and self.data[self.end] == token.OPEN:
            self.advance()
            return constants.Float(type, 0.0, parse_float(type.spelling, type.width, f"{text}({self.group_text()})"))
        value = constants.Float(type, 0.0, parse_float(type.spelling, type.width, text))
        self.advance()
        return value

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
            value = constants.BlockAddress(function, Block(name_of(self.take())))
            value.type = type
            self.block_addresses.append((value, start))
        self.expect(token.CLOSE)
        return value

    def flags(self) -> tuple[str, ...]:
        flags: tuple[str, ...] = ()
        while self.kind == token.WORD and self.text in FLAGS:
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

    def parameter_attributes(self) -> tuple[Attribute, ...]:
        attributes: tuple[Attribute, ...] = ()
        while self.kind == token.STRING or (
            self.kind == token.WORD and self.text not in VALUE_WORDS and self.text[1:3] != "0x"
        ):
            attributes = self.with_attribute(attributes)
        return attributes

    def at_node_number(self) -> bool:
        return self.kind == token.BANG and 48 <= self.data[self.start + 1] <= 57

    def numbered_node(self) -> MetadataNode:
        number = self.digits(self.start + 1)
        node = self.nodes.get(number)
        if node is None:
            if number < 0:
                raise self.expected("the number of a node")
            node = self.nodes[number] = MetadataNode()
            self.undefined_nodes[number] = self.start
        self.advance()
        return node

    def node(self) -> MetadataNode:
        return self.numbered_node() if self.at_node_number() else self.node_body(MetadataNode())

    def node_body(self, node: MetadataNode) -> MetadataNode:
        self.enter()
        node.distinct = self.accept_word("distinct")
        if self.kind != token.BANG:
            raise self.expected("metadata")
        node.kind = self._field_name(self.take())
        self.expect(token.OPEN if node.kind else token.OPEN_BRACE)
        # Only an argument list may hold local values.
        scope = self.locals
        if node.kind != "DIArgList":
            self.locals = None
        if node.kind and self.kind == token.LABEL:
            while self.more(token.CLOSE, not node.fields):
                if self.kind != token.LABEL:
                    raise self.expected("the name of a field")
                name = self._field_name(self.take())
                node.fields[name] = self.metadata()
        else:
            node.elements = tuple(self.metadata_list(token.CLOSE if node.kind else token.CLOSE_BRACE))
        self.locals = scope
        self.depth -= 1
        return node

    def _field_name(self, text: str) -> str:
        """The text without its `!` or colon, in one string for all nodes."""
        name = self.field_names.get(text)
        if name is None:
            name = self.field_names[text] = text.strip("!:")
        return name

    def attachment_kind(self) -> str:
        if self.kind != token.BANG or self.at_node_number() or self.text == "!":
            raise self.expected("the name of an attachment")
        text = self.take()
        return str(name_of(text)) if "\\" in text else self._field_name(text)

    def metadata_list(self, closer: int) -> list[object]:
        self.enter()
        items: list[object] = []
        while self.more(closer, not items):
            items.append(self.metadata())
        self.depth -= 1
        return items

    def metadata(self) -> object:
        kind = self.kind
        if kind == token.BANG:
            if self.data[self.start + 1] != token.STRING:
                return self.node()
            self.advance()
            return self.string()
        if kind == token.NUMBER:
            return self.integer()
        if kind == token.STRING:
            return self.string()
        if kind == token.OPEN_BRACE and self.source[self.start - 10 : self.start].rstrip().endswith("operands:"):
            self.advance()
            return self.metadata_list(token.CLOSE_BRACE)
        if self.text == "distinct":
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
