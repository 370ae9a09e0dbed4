"""SPIR-V's literal strings: UTF-8 and a closing zero, packed into words from the low byte up."""

import struct


def words_of(text: str) -> tuple[int, ...]:
    data = text.encode("utf-8", "surrogateescape")
    count = len(data) // 4 + 1
    return struct.unpack(f"<{count}I", data.ljust(4 * count, b"\0"))


def text_of(words: tuple[int, ...]) -> str:
    """The first string in `words`. Bytes that are not UTF-8 survive a round trip."""
    return struct.pack(f"<{len(words)}I", *words).partition(b"\0")[0].decode("utf-8", "surrogateescape")
