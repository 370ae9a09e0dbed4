"""What the source said of a kernel's parameters, which LLVM's types no longer show."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from spirula import llvm
from spirula.errors import Error

_OPENCL_SCALARS = {"char": "i1", "short": "i2", "int": "i4", "long": "i8", "half": "f2", "float": "f4", "double": "f8"}
_OPENCL_TYPE = rf"(?:atomic_|_Atomic\()?(?:u|unsigned )?({'|'.join(_OPENCL_SCALARS)})\)?(?:\D*(\d+)\)*)?"
_TRANSPARENT = tuple(f"DW_TAG_{kind}" for kind in "typedef const_type volatile_type restrict_type atomic_type".split())
_POINTERS = ("DW_TAG_pointer_type", "DW_TAG_reference_type")


class Declaration(NamedTuple):
    name: str
    # Of a pointer's element: its size, or 0 if that is not known; and its type, such as "f4", if it is a number.
    size: int = 0
    scalar: str = ""
    # Whether this is the length of a Rust slice, whose pointer comes before it.
    is_length: bool = False
    is_signed: bool = False


def declarations_of(module: llvm.Module, function: llvm.Function) -> list[Declaration]:
    """One for each LLVM parameter. OpenCL's metadata is the best witness, then debug information, then types."""
    names = opencl_list(function, "kernel_arg_name") or [_own_name(one) for one in function.parameters]
    found = _from_debug_information(function, names) or [
        _from_type(module.data_layout, name, one.type) for name, one in zip(names, function.parameters, strict=True)
    ]
    for index, spelling in enumerate(opencl_list(function, "kernel_arg_base_type")):
        found[index] = _from_spelling(module, found[index], spelling.removesuffix("*"))
    return [one._replace(name=one.name or f"argument{index + 1}") for index, one in enumerate(found)]


def opencl_list(function: llvm.Function, kind: str) -> list[str]:
    node = function.attached(kind)
    return [str(one) for one in node.elements] if node and len(node.elements) == len(function.parameters) else []


def _own_name(parameter: llvm.Parameter) -> str:
    return parameter.name.partition(".")[0] if isinstance(parameter.name, str) else ""


def _from_spelling(module: llvm.Module, known: Declaration, spelling: str) -> Declaration:
    if match := re.fullmatch(_OPENCL_TYPE, spelling):
        scalar, lanes = _OPENCL_SCALARS[match[1]], int(match[2] or 1)
        size = int(scalar[1]) * (4 if lanes == 3 else lanes)
        return Declaration(known.name, size, scalar if lanes == 1 else "", is_signed=spelling[0] != "u")
    if spelling in ("void", "bool"):
        return known._replace(size=1, scalar="")
    struct = module.types.named.get(spelling.replace(" ", ".") if " " in spelling else f"struct.{spelling}")
    return known._replace(size=module.data_layout.size_of(struct)) if struct and not struct.opaque else known


def _from_type(layout: llvm.DataLayout, name: str, type: llvm.Type) -> Declaration:
    """Before LLVM 15 pointers had types. `i8*` stood for `void*` too."""
    pointee = type.pointee if isinstance(type, llvm.PointerType) else None
    if isinstance(pointee, (llvm.IntegerType, llvm.FloatType)) and pointee.width > 8:
        size = layout.size_of(pointee)
        return Declaration(name, size, f"{'f' if isinstance(pointee, llvm.FloatType) else 'i'}{size}")
    return Declaration(name)


def _field(node: object, name: str) -> Any:
    return node.fields.get(name) if isinstance(node, llvm.MetadataNode) else None


def _elements(node: object) -> tuple[Any, ...]:
    return node.elements if isinstance(node, llvm.MetadataNode) else ()


def _bare(type: object) -> object:
    for _ in range(100):
        if str(_field(type, "tag")) not in _TRANSPARENT:
            break
        type = _field(type, "baseType")
    return type


def _from_pointer(name: str, pointer: object) -> Declaration:
    if str(_field(pointer, "tag")) not in _POINTERS:
        return Declaration(name, is_signed="_signed" in str(_field(pointer, "encoding")))
    element = _bare(_field(pointer, "baseType"))
    bits, encoding = _field(element, "size"), str(_field(element, "encoding") or "")
    size = bits // 8 if isinstance(bits, int) else 0
    is_number = encoding and "complex" not in encoding and size <= 8
    return Declaration(name, size, f"{'f' if 'float' in encoding else 'i'}{size}" if is_number else "")


def _from_debug_information(function: llvm.Function, names: list[str]) -> list[Declaration]:
    """Nothing, if the calling convention split or dropped parameters in any way but that of slices."""
    program = function.attached("dbg")
    variables = _elements(_field(program, "retainedNodes"))
    own = {_field(one, "arg"): _field(one, "name") for one in variables if _field(one, "scope") is program}
    found: list[Declaration] = []
    for number, type in enumerate(_elements(_field(_field(program, "type"), "types"))[1:], 1):
        name = str(own.get(number) or "".join(names[len(found) : len(found) + 1]))
        members = _elements(_field(_bare(type), "elements"))
        if [_field(member, "name") for member in members] == ["data_ptr", "length"]:
            found += [_from_pointer(name, _field(members[0], "baseType")), Declaration(f"{name}_length", 0, "", True)]
        else:
            found.append(_from_pointer(name, _bare(type)))
    if len(found) != len(names) and any(one.is_length for one in found):
        raise Error('a kernel that takes a slice must not be `extern "C"`, and must take its structs by reference')
    return found if len(found) == len(names) else []
