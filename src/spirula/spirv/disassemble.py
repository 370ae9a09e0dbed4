"""A binary to SPIR-V assembly, with the same text as spirv-dis."""

import re
from typing import NamedTuple, final

from spirula.errors import Error
from spirula.ir import generated_opcodes as op
from spirula.ir import grammar
from spirula.ir.describe import enumerant_text
from spirula.ir.generated_grammar import INSTRUCTIONS
from spirula.spirv import binary, flat, numbers
from spirula.spirv.block_nesting import arrange
from spirula.spirv.flat import Field, FlatModule, Instruction
from spirula.spirv.friendly_names import friendly_names
from spirula.spirv.generated_generators import GENERATORS

_OPCODE_COLUMN = 15
_COMMENT_COLUMN = 50
_LAST_COMMENT_COLUMN = 256
_RED, _GREEN, _YELLOW, _BLUE, _GREY = "31", "32", "33", "34", "1;30"
_COLOR = re.compile("\x1b\\[[0-9;]*m")
_SECTIONS = {
    "Debug": "Debug Information",
    "Annotation": "Annotations",
    "Type-Declaration": "Types, variables and constants",
}


class Style(NamedTuple):
    """The options of `spirula dis`."""

    color: bool = False
    indent: bool = True
    header: bool = True
    raw_id: bool = False
    nested_indent: bool = False
    reorder_blocks: bool = False
    offsets: bool = False
    comment: bool = False
    handle_unknown_opcodes: bool = False


def disassemble(data: bytes, style: Style | None = None) -> str:
    """Bytes of a string that are not UTF-8 come out as surrogates."""
    style = style or Style()
    # No table here is indexed by id, so any bound will do.
    module = flat.decode(data, style.handle_unknown_opcodes, max_id_bound=0xFFFFFFFF)
    return _Disassembler(module, style).text()


def from_hex_stream(data: bytes) -> bytes | None:
    """The binary that a dump of words or bytes such as `0x07230203, 0x00010000` spells; None if it is no dump."""
    if not re.match(rb"[\s,]*(?:0?x)?(?:0?7230203|03022307|0?3[\s,]*(?:0?x)?0?2|0?7[\s,]*(?:0?x)?23)", data, re.I):
        return None
    try:
        parts = [int(part, 16) for part in re.split(rb"[\s,]+|0?[xX]", data) if part]
        return bytes(parts) if parts[0] < 0x100 else binary.encode_words(parts)
    except (ValueError, OverflowError):
        raise Error("a hex stream must be all 32-bit words or all bytes") from None


@final
class _Disassembler:
    def __init__(self, module: FlatModule, style: Style) -> None:
        self.module = module
        self.style = style
        self.is_plain = not (style.offsets or style.comment or style.nested_indent)
        self.has_color = style.color
        self.spelled: dict[int, str] = {}
        self.layout = flat.layout_of(module)
        self.names = {} if style.raw_id else friendly_names(module, self.layout)
        self.margin = " " * (_OPCODE_COLUMN if style.indent else 0)
        self.lines: list[str] = []
        # For comments: the headings still to come, the decorations so far, and where the last one stood.
        self.headings = dict(_SECTIONS)
        self.classes = {row[0]: row[2] for row in INSTRUCTIONS} if style.comment else {}
        self.decorations: dict[int, list[str]] = {}
        self.comment_column = 0

    def text(self) -> str:
        module, style = self.module, self.style
        if style.header:
            tool = GENERATORS.get(module.generator >> 16, f"Unknown({module.generator >> 16})")
            self.lines += [
                "; SPIR-V",
                f"; Version: {binary.version_text(module.version)}",
                f"; Generator: {tool}; {module.generator & 0xFFFF}",
                f"; Bound: {module.bound}",
                "; Schema: 0",
            ]
        instructions = module.instructions
        offsets = [binary.HEADER_WORDS]
        for instruction in instructions:
            offsets.append(offsets[-1] + instruction.size())
        arranged = [(position, 0) for position in range(len(instructions))]
        if style.nested_indent or style.reorder_blocks:
            arranged = arrange(instructions, style.reorder_blocks)
        for position, depth in arranged:
            self.add(instructions[position], depth if style.nested_indent else 0, 4 * offsets[position])
        return "\n".join([*self.lines, ""])

    def paint(self, color: str, text: str) -> str:
        return f"\x1b[{color}m{text}\x1b[0m" if self.has_color else text

    def id(self, number: int) -> str:
        text = self.spelled.get(number)
        if text is None:
            text = self.spelled[number] = f"%{self.names.get(number) or number}"
        return text

    def add(self, instruction: Instruction, depth: int, offset: int) -> None:
        style = self.style
        operands = self.operands(instruction)
        if instruction.is_known:
            name = f"Op{grammar.name_of(instruction.op)}"
        else:
            name = f"OpUnknown({instruction.op}, {instruction.size()})"
        start = self.margin
        if instruction.result:
            name_of_result = self.id(instruction.result)
            start = self.paint(_BLUE, start[len(name_of_result) + 3 :] + name_of_result) + " = "
        line = " ".join([f"{start}{'  ' * depth}{name}", *operands])
        if not instruction.is_known:
            line += "  ; its ids may lie past the bound once this is assembled"
        if self.is_plain:
            self.lines.append(line)
            return
        comments = [self.paint(_GREY, f"0x{offset:08x}")] if style.offsets else []
        if style.comment and instruction.is_known:
            self.add_heading(instruction)
            comments += self.comments(instruction, operands)
        if style.nested_indent and instruction.op == op.Label:
            self.lines.append("")
        if comments:
            width = len(_COLOR.sub("", line).encode("utf-8", "surrogateescape"))
            column = (max(width + 2, self.comment_column, _COMMENT_COLUMN) + 3) & ~3
            self.comment_column = min(column, _LAST_COMMENT_COLUMN)
            line += f"{' ' * (column - width)}; {', '.join(comments)}"
        else:
            self.comment_column = 0
        self.lines.append(line)

    def add_heading(self, instruction: Instruction) -> None:
        if instruction.op == op.Function:
            self.lines += [""] * (1 + self.style.nested_indent)
            self.lines.append(f"{self.margin}; Function {self.id(instruction.result)[1:]}")
        elif self.classes[instruction.op] in self.headings:
            self.lines += ["", f"{self.margin}; {self.headings.pop(self.classes[instruction.op])}"]

    def comments(self, instruction: Instruction, operands: list[str]) -> list[str]:
        if instruction.op == op.Name:
            return [f"id %{instruction.operands[0]}"]
        if instruction.op == op.Decorate:
            self.decorations.setdefault(instruction.operands[0], []).append(" ".join(operands[1:]))
        return self.decorations.get(instruction.result, [])

    def operands(self, instruction: Instruction) -> list[str]:
        words = instruction.operands
        if not instruction.is_known:
            return [str(word) for word in words]
        texts = [self.paint(_YELLOW, self.id(instruction.type_id))] if instruction.type_id else []
        if len(instruction.ids) == len(words):
            return texts + [self.paint(_YELLOW, self.id(word)) for word in words]
        return texts + [self.operand(instruction, field) for field in self.layout.fields(instruction)]

    def operand(self, instruction: Instruction, field: Field) -> str:
        form, kind = field.operand.form, field.operand.kind
        words = instruction.operands[field.start : field.end]
        if form == grammar.ID:
            return self.paint(_YELLOW, self.id(words[0]))
        if form in (grammar.VALUE, grammar.MASK):
            return enumerant_text(kind, words[0])
        if form == grammar.STRING:
            text = instruction.text(field.start).replace("\\", "\\\\").replace('"', '\\"')
            return f'"{self.paint(_GREEN, text)}"'
        if form == grammar.NUMBER:
            return self.paint(_RED, numbers.number_text(words, self.layout.number_type(instruction)))
        if kind == "LiteralExtInstInteger":
            signature = grammar.extended_signature(self.layout.set_name(instruction), words[0])
            return self.paint(_RED, signature.name if signature else str(words[0]))
        if kind == "LiteralSpecConstantOpInteger":
            return self.paint(_RED, grammar.name_of(words[0]))
        return self.paint(_RED, numbers.number_text(words, numbers.SINGLE) if kind == "LiteralFloat" else str(words[0]))
