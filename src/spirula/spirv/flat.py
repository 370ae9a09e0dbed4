"""A module as the list of its instructions, for the tools and passes that are about the encoding itself."""

from __future__ import annotations

from spirula.errors import Error
from spirula.hints import Final, final
from spirula.ir import generated_opcodes as op
from spirula.ir import grammar
from spirula.ir.grammar import Operand, Signature
from spirula.ir.strings import text_of
from spirula.spirv import binary


class UnknownGrammar(Error):
    """An opcode or enumerant that is newer than the grammar, so that ids cannot be told from literals."""


@final
class Instruction:
    """`type_id` and `result` are 0 where there is none, and `operands` are the words that follow them.

    `ids` says which positions of `operands` hold ids. Instructions share it, so it is never changed in place.
    """

    def __init__(self, opcode: int, type_id: int, result: int, operands: list[int], ids: list[int]) -> None:
        self.op = opcode
        self.type_id = type_id
        self.result = result
        self.operands = operands
        self.ids = ids
        # False if `operands` are all the words after the first, because the grammar cannot explain them.
        self.is_known = True

    def text(self, start: int = 0) -> str:
        return text_of(tuple(self.operands[start:]))

    def size(self) -> int:
        return 1 + (1 if self.type_id else 0) + (1 if self.result else 0) + len(self.operands)

    def is_extended(self) -> bool:
        return self.op == op.ExtInst or self.op == op.ExtInstWithForwardRefsKHR


@final
class FlatModule:
    def __init__(self, version: int, generator: int, bound: int, is_big_endian: bool = False) -> None:
        self.version = version
        self.generator = generator
        self.bound = bound
        self.is_big_endian = is_big_endian
        self.instructions: list[Instruction] = []

    def having(self, opcode: int) -> list[Instruction]:
        return [instruction for instruction in self.instructions if instruction.op == opcode and instruction.is_known]


@final
class Field:
    """One operand of an instruction: its kind, and where its words are in `operands`."""

    def __init__(self, operand: Operand, start: int, end: int) -> None:
        self.operand = operand
        self.start = start
        self.end = end


@final
class Layout:
    """Says which operand comes next in an instruction. That depends on earlier ones, so it is shown each."""

    def __init__(self) -> None:
        self.definitions: dict[int, Instruction] = {}
        self.set_names: dict[int, str] = {}
        # The next operand is the last.
        self._expected: list[Operand] = []

    def define(self, instruction: Instruction) -> None:
        if instruction.result:
            self.definitions[instruction.result] = instruction
            if instruction.op == op.ExtInstImport:
                self.set_names[instruction.result] = instruction.text()

    def begin(self, signature: Signature) -> None:
        self._expected = signature.operands[::-1]

    def is_complete(self) -> bool:
        return not self._expected or self._expected[-1].repeat != grammar.ONE

    def next_operand(self) -> Operand | None:
        expected = self._expected
        if not expected:
            return None
        operand = expected[-1] if expected[-1].repeat == grammar.MANY else expected.pop()
        if operand.form == grammar.PAIR:
            expected.append(operand.parts[1])
            return operand.parts[0]
        return operand

    def follow(self, instruction: Instruction, operand: Operand, value: int) -> None:
        """Expect whatever an operand with this value brings with it."""
        if operand.form == grammar.VALUE or operand.form == grammar.MASK:
            parameters = operand.parameters(value)
            if parameters is None:
                raise UnknownGrammar(f"unknown {operand.kind} {value}")
            if parameters:
                self._expected.extend(parameters[::-1])
        elif operand.kind == "LiteralExtInstInteger":
            set_name = self.set_name(instruction)
            signature = grammar.extended_signature(set_name, value)
            if signature is None:
                raise UnknownGrammar(f"unknown instruction {value} of the set {set_name!r}")
            self.begin(signature)
        elif operand.kind == "LiteralSpecConstantOpInteger":
            self.begin(known_signature(value))

    def set_name(self, instruction: Instruction) -> str:
        name = self.set_names.get(instruction.operands[0])
        if name is None:
            raise Error("an extended instruction's set must be an earlier OpExtInstImport")
        return name

    def number_type(self, instruction: Instruction) -> Instruction:
        """The type of the numbers in a constant or a switch."""
        type_id = instruction.type_id
        if instruction.op == op.Switch:
            selector = self.definitions.get(instruction.operands[0])
            type_id = 0 if selector is None else selector.type_id
        found = self.definitions.get(type_id)
        if found is not None and found.operands and found.operands[0]:
            if found.op == op.TypeInt and len(found.operands) == 2:
                return found
            if found.op == op.TypeFloat and instruction.op != op.Switch:
                return found
        what = "selector must be an integer" if instruction.op == op.Switch else "type must be a number"
        raise Error(f"Op{grammar.name_of(instruction.op)}'s {what}, defined before it")

    def fields(self, instruction: Instruction) -> list[Field]:
        words = instruction.operands
        self.begin(known_signature(instruction.op))
        fields: list[Field] = []
        start = 0
        while start < len(words):
            operand = self.next_operand()
            if operand is None:
                raise Error(f"Op{grammar.name_of(instruction.op)} has too many operands")
            end = start + 1
            if operand.form == grammar.STRING:
                while end <= len(words) and not _has_zero_byte(words[end - 1]):
                    end += 1
            elif operand.form == grammar.NUMBER:
                end = start + (self.number_type(instruction).operands[0] + 31) // 32
            elif operand.form != grammar.ID:
                self.follow(instruction, operand, words[start])
            fields.append(Field(operand, start, end))
            start = end
        if start > len(words) or not self.is_complete():
            raise Error(f"Op{grammar.name_of(instruction.op)} ends before its operands do")
        return fields


def layout_of(module: FlatModule) -> Layout:
    layout = Layout()
    for instruction in module.instructions:
        layout.define(instruction)
    return layout


def known_signature(opcode: int) -> Signature:
    signature = grammar.signature_of(opcode) if opcode < op.GLSL_BASE else None
    if signature is None:
        raise UnknownGrammar(f"unknown opcode {opcode}")
    return signature


def _has_zero_byte(word: int) -> bool:
    return not (word >> 24 and word & 0xFF0000 and word & 0xFF00 and word & 0xFF)


_ALL_POSITIONS: Final = [list(range(count)) for count in range(16)]


def decode(data: bytes, keep_unknown: bool = False, max_id_bound: int = binary.MAX_ID_BOUND) -> FlatModule:
    """Split a binary into instructions that fit the grammar. `check_ids` goes further."""
    words, is_big_endian = binary.decode_words(data, max_id_bound)
    module = FlatModule(
        words[binary.VERSION_WORD], words[binary.GENERATOR_WORD], words[binary.BOUND_WORD], is_big_endian
    )
    layout = Layout()
    start = binary.HEADER_WORDS
    try:
        while start < len(words):
            end = start + (words[start] >> 16)
            if end == start:
                raise Error("an instruction says that it has no words")
            if end > len(words):
                raise Error("the file is cut off in the middle of an instruction")
            try:
                instruction = _decode_instruction(layout, words, start, end)
            except UnknownGrammar:
                if not keep_unknown:
                    raise
                instruction = Instruction(words[start] & 0xFFFF, 0, 0, words[start + 1 : end], [])
                instruction.is_known = False
            module.instructions.append(instruction)
            start = end
    except Error as error:
        error.place = f"word {start}"
        raise
    return module


def _decode_instruction(layout: Layout, words: list[int], start: int, end: int) -> Instruction:
    opcode = words[start] & 0xFFFF
    signature = known_signature(opcode)
    first = start + 1 + (1 if signature.has_type else 0) + (1 if signature.has_result else 0)
    if first > end:
        raise Error(f"Op{signature.name} ends before its result")
    type_id = words[start + 1] if signature.has_type else 0
    result = words[first - 1] if signature.has_result else 0
    if (signature.has_type and not type_id) or (signature.has_result and not result):
        raise Error(f"Op{signature.name} has the id 0")
    if result in layout.definitions:
        raise Error(f"%{result} is defined twice")
    count = end - first
    instruction = Instruction(opcode, type_id, result, words[first:end], _ALL_POSITIONS[0])
    if signature.only_ids and signature.least <= count <= signature.most and count < len(_ALL_POSITIONS):
        instruction.ids = _ALL_POSITIONS[count]
    else:
        fields = layout.fields(instruction)
        instruction.ids = [field.start for field in fields if field.operand.form == grammar.ID]
    layout.define(instruction)
    return instruction


def check_ids(module: FlatModule) -> None:
    """Refuse a module that is not whole: a pass that renumbers or removes ids would hide the damage."""
    defined = bytearray(module.bound)
    for instruction in module.instructions:
        if instruction.result < module.bound:
            defined[instruction.result] = 1
    defined[0] = 0
    position = binary.HEADER_WORDS
    open_functions = 0
    for instruction in module.instructions:
        if instruction.result >= module.bound:
            raise Error(f"%{instruction.result} is not below the id bound", place=f"word {position}")
        if instruction.type_id:
            _check_use(instruction.type_id, defined, position)
        for index in instruction.ids:
            _check_use(instruction.operands[index], defined, position)
        if instruction.op == op.Function or instruction.op == op.FunctionEnd:
            open_functions += 1 if instruction.op == op.Function else -1
        position += instruction.size()
    if open_functions or not module.having(op.MemoryModel):
        missing = "OpFunctionEnd" if open_functions else "OpMemoryModel"
        raise Error(f"the module is cut off or damaged: an {missing} is missing", place=f"word {position}")


def _check_use(used: int, defined: bytearray, position: int) -> None:
    if used >= len(defined) or not defined[used]:
        raise Error(f"%{used} is used but never defined", place=f"word {position}")


def append_words(words: list[int], instruction: Instruction) -> None:
    words.append(instruction.size() << 16 | instruction.op)
    if instruction.type_id:
        words.append(instruction.type_id)
    if instruction.result:
        words.append(instruction.result)
    words.extend(instruction.operands)


def encode(module: FlatModule) -> bytes:
    words = [binary.MAGIC, module.version, module.generator, module.bound, 0]
    for instruction in module.instructions:
        append_words(words, instruction)
    return binary.encode_words(words, module.is_big_endian)
