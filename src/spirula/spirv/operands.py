"""Splits an instruction's words into id operands and literals by its signature, and joins them again."""

from __future__ import annotations

from spirula.errors import Error
from spirula.hints import Final, final
from spirula.ir import generated_opcodes as op
from spirula.ir.grammar import ID, MANY, NUMBER, ONE, PAIR, STRING, WORD, Operand, is_known_extension, name_of
from spirula.ir.nodes import Node

# Khronos numbers the opcodes and enumerants of extensions from here up. Below, SPIR-V 1.6 is closed.
_FIRST_EXTENSION_NUMBER: Final = 4096
_LAST_EXTENSION_NUMBER: Final = 16383

DECORATION: Final = Operand("Decoration")


class NewerThanGrammar(Error):
    """The module may be valid, but its ids cannot be told from its literals, so it must be left as it is."""


@final
class Cursor:
    """Reads operands from `words[at:end]`, which belong to the instruction at `start`."""

    def __init__(self, words: list[int], data: bytes) -> None:
        self.words = words
        # The same words, low byte first, which is the order of a string's bytes.
        self.data = data
        self.start = 0
        self.at = 0
        self.end = 0
        self.nodes: list[Node | None] = [None] * words[3]
        self.extensions: list[str] = []

    def open(self, start: int) -> int:
        """Go to the instruction at `start`, and give its opcode."""
        first = self.words[start]
        self.start = start
        self.at = start + 1
        self.end = start + (first >> 16)
        return first & 0xFFFF

    def fault(self, message: str) -> Error:
        opcode = self.words[self.start] & 0xFFFF
        return Error(f"Op{name_of(opcode)}: {message}", place=f"word {self.start}")

    def unknown(self, what: str, number: int) -> Error:
        message, place = f"unknown {what} {number}" if number >= 0 else f"unknown {what}", f"word {self.start}"
        is_extended = not all(is_known_extension(name) for name in self.extensions)
        if is_extended or _FIRST_EXTENSION_NUMBER <= number <= _LAST_EXTENSION_NUMBER:
            return NewerThanGrammar(message, place=place)
        return Error(message, place=place)

    def word(self) -> int:
        if self.at >= self.end:
            raise self.fault("an operand is missing")
        self.at += 1
        return self.words[self.at - 1]

    def id(self) -> int:
        number = self.word()
        if not 0 < number < len(self.nodes):
            raise self.fault(f"id {number} is outside the module's bound of {len(self.nodes)}")
        return number

    def node(self) -> Node:
        number = self.id()
        found = self.nodes[number]
        if found is None or found.op == op.Label:
            raise self.fault(f"id {number} is not a value that is defined here")
        return found

    def rest(self) -> tuple[int, ...]:
        literals = tuple(self.words[self.at : self.end])
        self.at = self.end
        return literals

    def string(self) -> tuple[int, ...]:
        first = self.at
        while self.at < self.end:
            self.at += 1
            if self.words[self.at - 1] < 0x1000000:
                return tuple(self.words[first : self.at])
        raise self.fault("a string does not end")

    def text(self) -> str:
        """A string that is the last operand."""
        data = self.data[4 * self.at : 4 * self.end]
        length = data.find(b"\0")
        if length < 0 or length < len(data) - 4:
            raise self.fault("a string does not end where the instruction does")
        self.at = self.end
        return data[:length].decode("utf-8", "surrogateescape")

    def finish(self) -> None:
        if self.at != self.end:
            raise self.fault("too many operands")

    def split(self, operands: list[Operand], args: list[Node], literals: list[int]) -> None:
        for operand in operands:
            if operand.repeat == ONE or self.at < self.end:
                self.split_one(operand, args, literals)
                while operand.repeat == MANY and self.at < self.end:
                    self.split_one(operand, args, literals)

    def split_one(self, operand: Operand, args: list[Node], literals: list[int]) -> None:
        form = operand.form
        if form == ID:
            args.append(self.node())
        elif form == WORD:
            literals.append(self.word())
        elif form == STRING:
            literals.extend(self.string())
        elif form == NUMBER:
            literals.extend(self.rest())
        elif form == PAIR:
            self.split(operand.parts, args, literals)
        else:
            value = self.word()
            parameters = operand.parameters(value)
            if parameters is None:
                raise self.unknown(operand.kind, value)
            literals.append(value)
            self.split(parameters, args, literals)


@final
class Joiner:
    """The reverse of `Cursor.split`. Each id operand must have its id in `mark`."""

    def __init__(self) -> None:
        self.args: list[Node] = []
        self.literals: tuple[int, ...] = ()
        self.next_arg = 0
        self.next_literal = 0

    def load(self, args: list[Node], literals: tuple[int, ...], skipped_args: int, skipped_literals: int) -> None:
        self.args = args
        self.literals = literals
        self.next_arg = skipped_args
        self.next_literal = skipped_literals

    def has(self, operand: Operand) -> bool:
        if operand.form == ID or operand.form == PAIR:
            return self.next_arg < len(self.args)
        return self.next_literal < len(self.literals)

    def join(self, operands: list[Operand], words: list[int]) -> None:
        for operand in operands:
            while self.has(operand):
                self.join_one(operand, words)
                if operand.repeat != MANY:
                    break

    def join_one(self, operand: Operand, words: list[int]) -> None:
        form = operand.form
        if form == ID:
            words.append(self.args[self.next_arg].mark)
            self.next_arg += 1
        elif form == PAIR:
            self.join(operand.parts, words)
        else:
            value = self.literal(words)
            if form == STRING:
                while value >= 0x1000000:
                    value = self.literal(words)
            elif form == NUMBER:
                while self.has(operand):
                    self.literal(words)
            elif form != WORD:
                self.join(operand.parameters(value) or [], words)

    def literal(self, words: list[int]) -> int:
        value = self.literals[self.next_literal]
        self.next_literal += 1
        words.append(value)
        return value
