"""Making an object file callable. On x86-64 Linux that takes no LLVM, whose start would outlast most programs."""

from __future__ import annotations

import ctypes
import mmap
import os
import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_ELF_X86_64 = b"\x7fELF\x02\x01", b"\x3e\x00"
_SYMBOLS, _RELOCATIONS, _ALLOCATED = 2, 4, 2
# R_X86_64_PC32 and R_X86_64_PLT32.
_RELATIVE = (2, 4)
_SIGNATURE = ctypes.PYFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)


def target_machine() -> Any:
    """The code suits any processor of its kind since 2009, so a cache can be shared between machines."""
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    # On Windows too, LLVM loads only ELF reliably.
    triple = llvm.get_process_triple() + "-elf" * (os.name == "nt")
    processor = "x86-64-v2" if triple.startswith("x86_64") else ""
    return llvm.Target.from_triple(triple).create_target_machine(processor, reloc="pic", codemodel="small")


def load(data: bytes) -> Any:
    """The function `f0`. It runs with Python's lock, and may leave an exception, such as that of Ctrl-C."""
    owner, address = _load_elf(data) or _load_with_llvm(data)
    function: Any = _SIGNATURE(address)
    function.owner = owner
    return function


def _load_with_llvm(data: bytes) -> tuple[Any, int]:
    import llvmlite.binding as llvm

    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), target_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(data))
    engine.finalize_object()
    return engine, engine.get_function_address("f0")


def _load_elf(data: bytes) -> tuple[Any, int] | None:
    """The code only refers to its own constants, so its sections are laid end to end and the distances filled in."""
    if os.name != "posix" or (data[:6], data[18:20]) != _ELF_X86_64:
        return None
    table, count = struct.unpack_from("<Q12xH", data, 40)[0], struct.unpack_from("<H", data, 60)[0]
    sections = [struct.unpack_from("<4xIQ8xQQII", data, table + 64 * index) for index in range(count)]
    image, starts = bytearray(), {}
    for index, (_, flags, offset, size, _, _) in enumerate(sections):
        if flags & _ALLOCATED:
            image += bytes(-len(image) % 64)
            starts[index] = len(image)
            image += data[offset : offset + size]
    offset, size = next(section[2:4] for section in sections if section[0] == _SYMBOLS)
    symbols = list(struct.iter_unpack("<4xBxHQ8x", data[offset : offset + size]))
    for kind, _, offset, size, _, target in sections:
        for place, how, symbol, addend in struct.iter_unpack(
            "<QIIq", data[offset : offset + size] if kind == _RELOCATIONS else b""
        ):
            _, home, value = symbols[symbol]
            if how not in _RELATIVE or home not in starts:
                return None
            struct.pack_into(
                "<i", image, starts[target] + place, starts[home] + value + addend - starts[target] - place
            )
    # The entry is the one global symbol.
    entry = next(starts[home] + value for info, home, value in symbols if info >> 4 and home in starts)
    memory = mmap.mmap(-1, len(image), mmap.MAP_PRIVATE)
    memory.write(image)
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    protection = mmap.PROT_READ | mmap.PROT_EXEC
    if ctypes.CDLL(None).mprotect(ctypes.c_void_p(address), ctypes.c_size_t(len(image)), protection):
        return None
    return memory, address + entry
