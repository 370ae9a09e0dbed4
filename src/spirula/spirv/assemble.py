"""SPIR-V assembly to a binary, with the same bytes as spirv-as."""

import re
from functools import cache

from spirula.errors import Error
from spirula.hints import final
from spirula.ir import generated_opcodes as op
from spirula.ir import grammar
from spirula.ir.generated_grammar import ENUMERATIONS, EXTENDED, INSTRUCTIONS
from spirula.ir.grammar import Operand
from spirula.ir.strings import words_of
from spirula.spirv import binary, flat, numbers
from spirula.spirv.flat import Instruction
from spirula.spirv.requirements import NEVER_CORE, OPCODE, features_of

# Registered for the SPIR-V Tools assembler. Ours writes the same, so that its output can replace that one's.
GENERATOR = 7 << 16

# A run of words, a comment, a string, or the lone quote of a string that never ends.
_PIECE = re.compile(r'[^;"]++|;[^\n]*+|"[^"\\]*+(?:\\.[^"\\]*+)*+"|"', re.DOTALL)
_WORD = re.compile(r"OpUnknown\s*\([^()]{0,40}\)|\S+")
_UNKNOWN = re.compile(r"OpUnknown\s*\(\s*([0-9]+)\s*,\s*([0-9]+)\s*\)")
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_VERSION_COMMENT = re.compile(r"(?:\s|;(?! Version: 1\.)[^\n]*+)*+; Version: 1\.([0-6])\b")


def declared_version(text: str) -> int | None:
    """The version in the comments that a disassembler puts before the first instruction."""
    match = _VERSION_COMMENT.match(text)
    return binary.FIRST_VERSION | int(match[1]) << 8 if match else None


def assemble(text: str, version: int | None = None, preserve_numeric_ids: bool = False) -> bytes:
    """`version` is the header's word; by default the one that the text declares, or else the newest."""
    version = version or declared_version(text) or binary.LAST_VERSION
    assembler = _Assembler(text, version, preserve_numeric_ids)
    try:
        assembler.read_instructions()
    except Error as error:
        raise assembler.located(error) from None
    bound = max(assembler.ids.values(), default=0) + 1
    return binary.encode_words([binary.MAGIC, version, GENERATOR, bound, 0, *assembler.words])


def _tokens_of(text: str) -> list[str]:
    tokens: list[str] = []
    for piece in _PIECE.findall(text):
        if piece.startswith('"'):
            tokens.append(piece)
        elif not piece.startswith(";"):
            # Splitting is several times as fast as matching each word.
            tokens += _WORD.findall(piece) if "OpUnknown" in piece else piece.split()
    return tokens


def _offset_of(text: str, position: int) -> int:
    """Where the token with this number starts."""
    for piece in _PIECE.finditer(text):
        offset = piece.start()
        for token in _tokens_of(piece[0]):
            offset = text.index(token, offset)
            if position == 0:
                return offset
            position, offset = position - 1, offset + len(token)
    return len(text.rstrip())


def _spellings(name: str, aliases: str) -> list[str]:
    return [name, *aliases.split()]


@cache
def _opcodes() -> dict[str, int]:
    return {name: row[0] for row in INSTRUCTIONS for name in _spellings(f"Op{row[1]}", row[4])}


@cache
def _enumerants(kind: str) -> dict[str, int]:
    return {name: row[0] for row in ENUMERATIONS[kind][1] for name in _spellings(row[1], row[3])}


@cache
def _extended_numbers(set_name: str) -> dict[str, int]:
    return {row[1]: row[0] for row in EXTENDED.get(grammar.extended_set(set_name) or "", ())}


def _look_up(name: str, table: dict[str, int], what: str) -> int:
    if name not in table:
        from difflib import get_close_matches

        hints = [f"; did you mean '{near}'?" for near in get_close_matches(name[:100], table, 1)]
        raise Error(f"unknown {what} '{name[:100]}'{''.join(hints)}")
    return table[name]


def _is_id(token: str) -> bool:
    for index in range(1, len(token)):
        code = ord(token[index])
        if not (ord("0") <= code <= ord("9") or ord("a") <= code | 32 <= ord("z") or code == ord("_")):
            return False
    return len(token) > 1 and token.startswith("%")


def _string_words(token: str) -> tuple[int, ...]:
    if token == '"':
        raise Error("this string never ends")
    if not token.startswith('"'):
        raise Error(f"expected a string in double quotes, found '{token}'")
    if "\0" in token:
        raise Error("a string may not hold a zero byte")
    return words_of(_ESCAPE.sub(r"\1", token[1:-1]))


@final
class _Assembler:
    def __init__(self, text: str, version: int, preserve_numeric_ids: bool) -> None:
        self.version = version
        self.text = text
        # Two empty tokens mark the end, so that looking ahead needs no test.
        self.tokens: list[str] = _tokens_of(text) + ["", ""]
        # The token being read, which is the one that an error points at.
        self.position = 0
        self.words: list[int] = []
        self.layout = flat.Layout()
        # The instructions that have been named, and found to be in this version.
        self.opcodes: dict[str, int] = {}
        self.ids: dict[str, int] = {}
        if preserve_numeric_ids:
            numeric = (token for token in self.tokens if re.fullmatch("%[0-9]{1,10}", token))
            self.ids = {token: int(token[1:]) for token in numeric if 0 < int(token[1:]) < 0xFFFFFFFF}
        self.taken = set(self.ids.values())
        self.last_id = 0

    def located(self, error: Error) -> Error:
        offset = _offset_of(self.text, self.position)
        line, column = self.text.count("\n", 0, offset) + 1, offset - self.text.rfind("\n", 0, offset)
        return Error(error.message, line=line, column=column)

    def at_operand(self) -> bool:
        token = self.tokens[self.position]
        if token.startswith("%"):
            return self.tokens[self.position + 1] != "="
        return token != "" and not (token.startswith("Op") and len(token) > 2 and "A" <= token[2] <= "Z")

    def id(self, token: str) -> int:
        number = self.ids.get(token)
        if number is None:
            if not _is_id(token):
                raise Error(f"expected an id, which is % and then letters, digits or _, but found '{token}'")
            self.last_id += 1
            while self.last_id in self.taken:
                self.last_id += 1
            number = self.ids[token] = self.last_id
        return number

    def read_instructions(self) -> None:
        while token := self.tokens[self.position]:
            unknown = _UNKNOWN.fullmatch(token) if token.startswith("OpUnknown") else None
            if token.startswith("!"):
                self.read_raw(self.words)
            elif unknown:
                opcode, size = (numbers.parse_integer(part, 16) for part in unknown.groups())
                self.words.append(size << 16 | opcode)
                self.position += 1
                self.read_raw(self.words)
            else:
                self.read_instruction()

    def read_raw(self, words: list[int]) -> None:
        """After `!number` the grammar no longer applies, up to the next instruction."""
        while self.at_operand():
            token = self.tokens[self.position]
            if token[0] == "%":
                words.append(self.id(token))
            elif token[0] == '"':
                words += _string_words(token)
            elif token[0] != "!" and "." in token:
                words += numbers.parse_number(token, numbers.SINGLE)
            else:
                number = token.removeprefix("!")
                words.append(numbers.parse_integer(number, 32, number.startswith("-")) & 0xFFFFFFFF)
            self.position += 1

    def read_instruction(self) -> None:
        tokens, start = self.tokens, self.position
        result = tokens[start] if tokens[start + 1] == "=" else ""
        if result:
            self.position += 2
        name = tokens[self.position]
        opcode = self.opcodes.get(name) or self.first_use(name)
        signature = flat.known_signature(opcode)
        if signature.has_result != bool(result):
            raise Error(f"{name} gives no result" if result else f"{name} needs a result: %name = {name} ...")
        self.position += 1
        instruction = Instruction(opcode, 0, 0, [], [])
        words = instruction.operands
        is_raw = signature.has_type and tokens[self.position].startswith("!")
        if is_raw:
            words.append(numbers.parse_integer(tokens[self.position][1:]))
        elif signature.has_type:
            if not self.at_operand():
                raise Error(f"{name} needs a result type")
            instruction.type_id = self.id(tokens[self.position])
        following = self.position + signature.has_type
        if result:
            self.position = start
            instruction.result = self.id(result)
            if instruction.result in self.layout.definitions:
                raise Error(f"{result} is defined twice")
        self.position = following
        if is_raw:
            words.append(instruction.result)
            instruction.result = 0
            self.read_raw(words)
        else:
            self.layout.begin(signature)
            self.read_operands(instruction, name)
        self.finish(instruction, start)

    def first_use(self, name: str) -> int:
        if not name.startswith("Op"):
            raise Error(f"expected an instruction, found {repr(name[:40]) if name else 'the end of the file'}")
        opcode = self.opcodes[name] = _look_up(name, _opcodes(), "instruction")
        feature = features_of(OPCODE)[opcode]
        if self.version < feature.version < NEVER_CORE and not (feature.capabilities or feature.extensions):
            needed, target = binary.version_text(feature.version), binary.version_text(self.version)
            raise Error(f"{name} needs SPIR-V {needed}, but the target is {target}; see --target-env")
        return opcode

    def finish(self, instruction: Instruction, start: int) -> None:
        cause = ""
        if instruction.size() > binary.MAX_INSTRUCTION_WORDS:
            cause = f"an instruction may have at most {binary.MAX_INSTRUCTION_WORDS} words"
        elif instruction.op == op.ExtInstImport:
            name = instruction.text()
            if not grammar.extended_set(name) and not name.startswith("NonSemantic."):
                cause = f"unknown extended instruction set {name!r}"
        if cause:
            self.position = start
            raise Error(cause)
        self.layout.define(instruction)
        flat.append_words(self.words, instruction)

    def read_operands(self, instruction: Instruction, name: str) -> None:
        layout, words = self.layout, instruction.operands
        while self.at_operand():
            token = self.tokens[self.position]
            operand = layout.next_operand()
            if token.startswith("!"):
                if operand:
                    self.read_raw(words)
                return
            if operand is None:
                raise Error(f"{name} takes no more operands, but '{token[:40]}' follows")
            if operand.form == grammar.ID:
                words.append(self.id(token))
            elif operand.form == grammar.STRING:
                words += _string_words(token)
            elif operand.form == grammar.NUMBER:
                words += numbers.parse_number(token, layout.number_type(instruction))
            else:
                words.append(self.word(instruction, operand, token))
                layout.follow(instruction, operand, words[-1])
            self.position += 1
        if not layout.is_complete() and (missing := layout.next_operand()):
            self.position -= 1
            raise Error(f"{name} needs another operand after this: {missing.kind}")

    def word(self, instruction: Instruction, operand: Operand, token: str) -> int:
        kind = operand.kind
        if operand.form == grammar.VALUE:
            return _look_up(token, _enumerants(kind), kind)
        if operand.form == grammar.MASK:
            return sum({_look_up(name, _enumerants(kind), kind) for name in token.split("|")})
        if kind == "LiteralExtInstInteger":
            set_name = self.layout.set_name(instruction)
            if not (token.isdigit() and set_name.startswith("NonSemantic.")):
                return _look_up(token, _extended_numbers(set_name), f"instruction of {set_name}")
        elif kind == "LiteralSpecConstantOpInteger":
            return _look_up(f"Op{token}", _opcodes(), "operation")
        elif kind == "LiteralFloat":
            return numbers.parse_number(token, numbers.SINGLE)[0]
        return numbers.parse_integer(token)
