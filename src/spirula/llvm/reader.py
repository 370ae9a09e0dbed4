"""Files, text and bitcode to a module."""

import gc
import os
import sys

from spirula import files
from spirula.errors import Error
from spirula.llvm.module import Module
from spirula.llvm.parse_module import parse_module

BITCODE_MAGIC = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")
_LARGE_BYTES = 1 << 19
_SPARE_BLOCKS = 1_000_000
_collect_at = _SPARE_BLOCKS


def read(path: str | os.PathLike[str]) -> Module:
    """The module in a file of text or bitcode."""
    try:
        return parse(files.read_bytes(path))
    except Error as error:
        raise error.in_file(os.fspath(path)) from None


def parse(source: str | bytes) -> Module:
    """The module in a text, or in the bytes of a text or of bitcode."""
    source = source.encode("utf-8", "surrogatepass") if isinstance(source, str) else bytes(source)
    if not source.startswith(BITCODE_MAGIC):
        is_clean = source.isascii() and b"\r" not in source
        return _parse_text(source if is_clean else files.decode_text(source).encode())
    from spirula.llvm.bitcode import bitcode_to_text

    text = bitcode_to_text(source)
    try:
        return _parse_text(text)
    except Error as error:
        raise Error(f"damaged bitcode: {error.message}") from None


def _parse_text(data: bytes) -> Module:
    # Nothing becomes garbage here, and the collector would walk the growing module again and again.
    if not gc.isenabled():
        return parse_module(data)
    gc.disable()
    try:
        return _parse_as_old(data) if len(data) > _LARGE_BYTES and not gc.get_freeze_count() else parse_module(data)
    finally:
        gc.enable()


def _parse_as_old(data: bytes) -> Module:
    """Put the module straight into the collector's oldest generation: each step there would cost half a parse.

    The collector does not count what arrives that way, so this collects whenever the heap has doubled.
    """
    global _collect_at
    if sys.getallocatedblocks() > _collect_at:
        gc.collect()
        _collect_at = 2 * sys.getallocatedblocks() + _SPARE_BLOCKS
    module = parse_module(data)
    gc.freeze()
    gc.unfreeze()
    return module
