"""Gives a struct's members the offsets that a packing rule puts them at."""

from __future__ import annotations

from spirula.errors import Error
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import Decoration
from spirula.ir.module import Module
from spirula.ir.nodes import Type
from spirula.spirv.specialization import default_bits

_REGISTER = 16


def pack_struct(module: Module, text: str) -> None:
    """Arrays and matrices get the rule's strides too, since offsets alone could make members overlap."""
    name, _, rule = text.rpartition(":")
    structs = [node for node in module.globals if node.op == op.TypeStruct and node.name == name]
    if not structs:
        raise Error(f"--struct-packing: the module has no struct named '{name}'")
    for struct in structs:
        Packer(rule.removesuffix("EnhancedLayout").removesuffix("PackOffset")).struct(struct.type)


def _aligned(offset: int, alignment: int) -> int:
    return -(-offset // alignment) * alignment


class Packer:
    """Each method gives a size and an alignment."""

    def __init__(self, rule: str) -> None:
        self.is_scalar = rule == "scalar"
        self.is_hlsl = rule == "hlslCbuffer"
        self.aggregate_alignment = _REGISTER if rule == "std140" or self.is_hlsl else 1

    def struct(self, struct: Type) -> tuple[int, int]:
        end, widest = 0, self.aggregate_alignment
        for member, part in enumerate(struct.args):
            size, alignment = self.member(part.type, struct, member)
            offset = _aligned(end, alignment)
            if self.is_hlsl and size and offset // _REGISTER != (offset + size - 1) // _REGISTER:
                offset = _aligned(offset, _REGISTER)
            struct.decorate(Decoration.Offset, (offset,), member)
            end, widest = offset + size, max(widest, alignment)
        return (end if self.is_hlsl else _aligned(end, widest)), widest

    def member(self, type: Type, struct: Type, member: int) -> tuple[int, int]:
        if type.op == op.TypeStruct:
            return self.struct(type)
        if type.op == op.TypeMatrix:
            is_row_major = struct.decoration(Decoration.RowMajor, member) is not None
            lanes, count = (type.count, type.element.count) if is_row_major else (type.element.count, type.count)
            stride, size, alignment = self.sequence(*self.vector(type.width // 8, lanes), count)
            struct.decorate(Decoration.MatrixStride, (stride,), member)
            return size, alignment
        if type.op == op.TypeArray or type.op == op.TypeRuntimeArray:
            count = type.count or (default_bits(type.args[1]) if type.op == op.TypeArray else 0)
            stride, size, alignment = self.sequence(*self.member(type.element, struct, member), count)
            type.decorate(Decoration.ArrayStride, (stride,))
            return size, alignment
        return self.vector(type.width // 8 or 8, type.count or 1)

    def vector(self, lane: int, count: int) -> tuple[int, int]:
        return lane * count, lane if self.is_scalar or self.is_hlsl else lane << (count - 1).bit_length()

    def sequence(self, size: int, alignment: int, count: int) -> tuple[int, int, int]:
        """The stride comes first."""
        alignment = max(alignment, self.aggregate_alignment)
        stride = _aligned(size, alignment)
        return stride, stride * (count - 1) + size if self.is_hlsl and count else stride * count, alignment
