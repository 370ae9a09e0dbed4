"""A binary module as a list of words: the header, the byte order and nothing more."""

import struct

from spirula.errors import Error, InternalError
from spirula.hints import Final

MAGIC: Final = 0x07230203
# The header: the magic number, then these, then a word that must be zero.
VERSION_WORD: Final = 1
GENERATOR_WORD: Final = 2
BOUND_WORD: Final = 3
HEADER_WORDS: Final = 5

FIRST_VERSION: Final = 0x10000
LAST_VERSION: Final = 0x10600
# The least that SPIR-V promises. Tables are indexed by id, so it also limits what a header can allocate.
MAX_ID_BOUND: Final = 0x3FFFFF
MAX_INSTRUCTION_WORDS: Final = 0xFFFF

_LITTLE_MAGIC: Final = b"\x03\x02\x23\x07"
_BIG_MAGIC: Final = b"\x07\x23\x02\x03"


def is_binary(data: bytes) -> bool:
    return data[:4] == _LITTLE_MAGIC or data[:4] == _BIG_MAGIC


def version_text(version: int) -> str:
    return f"{version >> 16 & 0xFF}.{version >> 8 & 0xFF}"


def decode_words(data: bytes, max_id_bound: int = MAX_ID_BOUND) -> tuple[list[int], bool]:
    """The words, header included, and whether the file is big-endian."""
    if not is_binary(data):
        cause = "it does not start with SPIR-V's magic number" if data else "it is empty"
        raise Error(f"not a SPIR-V binary: {cause}", place="word 0")
    if len(data) % 4 or len(data) < 4 * HEADER_WORDS:
        part = "a word" if len(data) % 4 else "the header"
        raise Error(f"the file is cut off in the middle of {part}", place=f"word {len(data) // 4}")
    is_big_endian = data[:4] == _BIG_MAGIC
    words = list(struct.unpack(_format(len(data) // 4, is_big_endian), data))
    version, bound = words[VERSION_WORD], words[BOUND_WORD]
    if version & 0xFF or not FIRST_VERSION <= version <= LAST_VERSION:
        raise Error(f"the version word 0x{version:08x} is none of SPIR-V 1.0 to 1.6", place="word 1")
    if not 0 < bound <= max_id_bound:
        raise Error(f"the id bound is {bound}, but must be from 1 to {max_id_bound}", place="word 3")
    if words[4]:
        raise Error(f"the header's reserved word is {words[4]}, but must be 0", place="word 4")
    return words, is_big_endian


def encode_words(words: list[int], is_big_endian: bool = False) -> bytes:
    try:
        return struct.Struct(_format(len(words), is_big_endian)).pack(*words)
    except struct.error:
        raise InternalError("internal fault: an operand does not fit in a word") from None


def _format(count: int, is_big_endian: bool) -> str:
    return f"{'>' if is_big_endian else '<'}{count}I"
