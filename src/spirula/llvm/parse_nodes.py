"""Metadata nodes by number, and skimming: a quick check of metadata, so that reading it can wait for its first use.

Skimming passes only what is sure to be read without an error, and spaced as LLVM prints it: numbers, strings, symbols
and nodes of those. Each step takes the position where a part starts and gives its end, or 0 for anything else, which
the parser then reads at once.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, final

from spirula.llvm.lexer import (
    BANG,
    BAR,
    CLOSE,
    CLOSE_BRACE,
    COLON,
    COMMA,
    IN_NAME,
    MINUS,
    OPEN,
    OPEN_BRACE,
    SHORT,
    SPACE,
    STRING,
    find_byte,
    word_end,
)
from spirula.llvm.metadata import MetadataNode

if TYPE_CHECKING:
    from mypy_extensions import i64


@final
class NodeTable:
    def __init__(self, data: bytes) -> None:
        self.data = data
        # Only those that something has asked for.
        self.nodes: dict[int, MetadataNode] = {}
        # For each number, where its body starts; or -1 if it is only used so far; or 0.
        self.positions: list[int] = []
        # Larger numbers get slots after this one, so that the list stays in proportion to the text.
        self.largest: i64 = len(data) >> 3
        self.far_slots: dict[int, int] = {}
        self.undefined_count: i64 = 0
        # All numbers below this are defined.
        self.defined_below: i64 = 0

    def _slot(self, number: i64) -> i64:
        if number > self.largest:
            number = self.far_slots.setdefault(number, self.largest + 1 + len(self.far_slots))
        if number >= len(self.positions):
            self.positions += [0] * (number + 1 - len(self.positions) + (number >> 2))
        return number

    def use(self, number: i64) -> None:
        if number < self.defined_below:
            return
        slot = self._slot(number)
        if not self.positions[slot]:
            self.positions[slot] = -1
            self.undefined_count += 1

    def define(self, number: i64, body: i64) -> bool:
        """Whether this is the first definition."""
        slot = self._slot(number)
        earlier = self.positions[slot]
        self.positions[slot] = body
        if earlier < 0:
            self.undefined_count -= 1
        if number == self.defined_below:
            self.defined_below += 1
        return earlier <= 0

    def body(self, number: i64) -> int:
        return self.positions[self._slot(number)]

    def skim_body(self, position: i64) -> i64:
        """What follows `!12 =`."""
        data = self.data
        if data[position] != SPACE:
            return 0
        position += 10 if data[position + 1] != BANG and _is_at(data, position, b" distinct ") else 1
        return self._skim_node(position, True) if data[position] == BANG else 0

    def skim_attachments(self, position: i64) -> i64:
        """Such as `!dbg !1, !tbaa !2`."""
        data = self.data
        while data[position] == BANG and data[position + 1] >= 97:
            position = word_end(data, position + 1)
            if data[position] != SPACE or data[position + 1] != BANG:
                return 0
            position = self._skim_number(position + 1)
            if not position or data[position] != COMMA or data[position + 1] != SPACE:
                return position
            position += 2
        return 0

    def skim_arguments(self, position: i64) -> i64:
        """What follows a comma in a debug record."""
        return self._skim_items(position + 1, CLOSE, False, True) if self.data[position] == SPACE else 0

    def _skim_items(self, position: i64, closer: i64, has_fields: bool, may_nest: bool) -> i64:
        """One item or more, and the closer."""
        data = self.data
        while True:
            if has_fields:
                start, position = position, word_end(data, position)
                if position == start or data[position] != COLON or data[position + 1] != SPACE:
                    return 0
                position += 2
            position = self._skim_item(position, may_nest)
            if position and data[position] == closer:
                return position + 1
            if not position or data[position] != COMMA or data[position + 1] != SPACE:
                return 0
            position += 2

    def _skim_node(self, start: i64, may_nest: bool) -> i64:
        data = self.data
        is_tuple = data[start + 1] == OPEN_BRACE
        position = word_end(data, start + 1)
        if not is_tuple and not (65 <= data[start + 1] <= 90 and data[position] == OPEN):
            return 0
        closer: i64 = CLOSE_BRACE if is_tuple else CLOSE
        if data[position + 1] == closer:
            return position + 2
        has_fields = not is_tuple and data[position + 1] >= 97 and data[word_end(data, position + 1)] == COLON
        return self._skim_items(position + 1, closer, has_fields, may_nest)

    def _skim_number(self, start: i64) -> i64:
        """An integer, or a numbered node."""
        data = self.data
        position = digits = start if data[start] >= 48 else start + 1
        number: i64 = 0
        while 48 <= data[position] <= 57 and position - digits < SHORT:
            number = number * 10 + data[position] - 48
            position += 1
        if position == digits or IN_NAME[data[position]] or data[position] == COLON:
            return 0
        if data[start] == BANG:
            self.use(number)
        return position

    def _skim_item(self, position: i64, may_nest: bool) -> i64:
        data = self.data
        code: i64 = data[position]
        if code == STRING or (code == BANG and data[position + 1] == STRING):
            return find_byte(data, STRING, position + (2 if code == BANG else 1)) + 1
        if code == BANG and data[position + 1] > 57:
            return self._skim_node(position, False) if may_nest else 0
        if code == BANG or code == MINUS or 48 <= code <= 57:
            return self._skim_number(position)
        if code >= 97:
            is_word = _is_at(data, position, b"null") or _is_at(data, position, b"true")
            return position + 4 if is_word else position + 5 if _is_at(data, position, b"false") else 0
        # Symbols and flags: no type starts with a capital.
        while 65 <= data[position] <= 90:
            position = word_end(data, position)
            if data[position] != SPACE or data[position + 1] != BAR or data[position + 2] != SPACE:
                return position
            position += 3
        return 0


def _is_at(data: bytes, position: i64, word: bytes) -> bool:
    index: i64 = 0
    while index < len(word) and data[position + index] == word[index]:
        index += 1
    return index == len(word)
