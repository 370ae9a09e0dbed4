"""A module's data layout: sizes, alignments and offsets, in bytes unless a name says bits."""

from __future__ import annotations

from typing import NamedTuple

from spirula.errors import Error
from spirula.llvm.instructions import GetElementPtr, constant_index, indexed_type
from spirula.llvm.types import (
    MAX_NESTING,
    ArrayType,
    ByteType,
    FloatType,
    IntegerType,
    PointerType,
    StructType,
    Type,
    VectorType,
)
from spirula.llvm.values import Value


class PointerLayout(NamedTuple):
    bits: int
    alignment: int
    index_bits: int


class StructLayout(NamedTuple):
    size: int
    alignment: int
    offsets: list[int]


def round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


class DataLayout:
    """Immutable. A scalable vector has its size for a `vscale` of 1."""

    def __init__(self, text: str = "") -> None:
        self.text = text
        self.big_endian = False
        self.mangling = ""
        self.native_widths: list[int] = []
        self.stack_alignment: int | None = None
        self.program_address_space = self.global_address_space = self.alloca_address_space = 0
        self.pointers = {0: PointerLayout(64, 8, 64)}
        # By kind (integer, float, vector, aggregate), then by size in bits.
        self._alignments = {"i": {1: 1, 8: 1, 16: 2, 32: 4, 64: 4}, "f": {}, "v": {}, "a": {0: 1}}
        self._structs: dict[Type, StructLayout] = {}
        for part in text.split("-") if text else ():
            try:
                self._read(part)
            except (ValueError, IndexError):
                raise Error(f"'{part}' is not valid in a data layout") from None

    def _read(self, part: str) -> None:
        kind, fields = part[0], part[1:].split(":")
        if kind in "eE":
            self.big_endian = kind == "E"
        elif kind == "p":
            bits = int(fields[1])
            space = int(fields[0].lstrip("uezo").partition("(")[0] or 0)
            self.pointers[space] = PointerLayout(
                bits, max(int(fields[2]) // 8, 1), int(fields[4]) if fields[4:] else bits
            )
        elif kind in self._alignments and fields[0] != "e":
            self._alignments[kind][int(fields[0] or 0)] = max(int(fields[1]) // 8, 1)
        elif kind == "m":
            self.mangling = fields[1]
        elif kind == "n" and fields[0] != "i":
            self.native_widths = [int(field) for field in fields]
        elif kind == "S":
            self.stack_alignment = int(fields[0]) // 8
        elif kind == "P":
            self.program_address_space = int(fields[0])
        elif kind == "G":
            self.global_address_space = int(fields[0])
        elif kind == "A":
            self.alloca_address_space = int(fields[0])

    def __str__(self) -> str:
        return self.text

    def pointer(self, address_space: int = 0) -> PointerLayout:
        return self.pointers.get(address_space, self.pointers[0])

    def size_in_bits(self, type: Type) -> int:
        if isinstance(type, (IntegerType, FloatType, ByteType)):
            return type.width
        if isinstance(type, PointerType):
            return self.pointer(type.address_space).bits
        if type.spelling.startswith('target("spirv.'):
            return self.pointer().bits
        if isinstance(type, VectorType):
            return type.count * self.size_in_bits(type.element)
        if isinstance(type, ArrayType):
            return 8 * type.count * self.size_of(type.element)
        if isinstance(type, StructType):
            return 8 * self.struct(type).size
        if type.spelling in ("x86_mmx", "x86_amx"):
            return 64 if type.spelling == "x86_mmx" else 8192
        raise Error(f"the type {type} has no size")

    def store_size(self, type: Type) -> int:
        """How many bytes a store writes."""
        return (self.size_in_bits(type) + 7) // 8

    def size_of(self, type: Type) -> int:
        """The distance between neighbours in an array: C's `sizeof`."""
        return round_up(self.store_size(type), self.alignment_of(type))

    def alignment_of(self, type: Type) -> int:
        """The alignment that the ABI demands."""
        if isinstance(type, (IntegerType, ByteType)):
            known = self._alignments["i"]
            return known[min((width for width in known if width >= type.width), default=max(known))]
        if isinstance(type, PointerType):
            return self.pointer(type.address_space).alignment
        if isinstance(type, ArrayType):
            return self.alignment_of(type.element)
        if isinstance(type, StructType):
            return 1 if type.packed else max(self.struct(type).alignment, self._alignments["a"][0])
        natural = 64 if type.spelling == "x86_amx" else 1 << max(self.store_size(type) - 1, 0).bit_length()
        return self._alignments["f" if isinstance(type, FloatType) else "v"].get(self.size_in_bits(type), natural)

    def struct(self, type: StructType, depth: int = 0) -> StructLayout:
        if type not in self._structs:
            if type.opaque or depth > MAX_NESTING:
                raise Error(f"the type {type} has no size: it is opaque, holds itself, or nests too deeply")
            size, alignment, offsets = 0, 1, []
            for member in type.members:
                inner = member
                while isinstance(inner, ArrayType):
                    inner = inner.element
                if isinstance(inner, StructType):
                    self.struct(inner, depth + 1)
                step = 1 if type.packed else self.alignment_of(member)
                offsets.append(round_up(size, step))
                size, alignment = offsets[-1] + self.size_of(member), max(alignment, step)
            self._structs[type] = StructLayout(round_up(size, alignment), alignment, offsets)
        return self._structs[type]

    def offset_terms(self, address: GetElementPtr) -> tuple[int, list[tuple[Value, int]]]:
        """The constant part of the offset, and each other index with its stride."""
        offset, terms, type = 0, [], address.source_type
        for position, index in enumerate(address.indices):
            outer, known = type, constant_index(index)
            if position:
                type = indexed_type(outer, index)
            if known is None:
                terms.append((index, self.size_of(type)))
            elif position and isinstance(outer, StructType):
                offset += self.struct(outer).offsets[known]
            elif known:
                offset += known * self.size_of(type)
        return offset, terms

    def offset_of(self, address: GetElementPtr) -> int | None:
        """None unless every index is constant."""
        offset, terms = self.offset_terms(address)
        return None if terms else offset
