"""Files, text and bitcode to a module."""

import gc
import os

from spirula import files
from spirula.errors import Error
from spirula.llvm.module import Module
from spirula.llvm.parse_module import parse_module

BITCODE_MAGIC = (b"BC\xc0\xde", b"\xde\xc0\x17\x0b")


def read(path: str | os.PathLike[str]) -> Module:
    """The module in a file of text or bitcode."""
    try:
        return parse(files.read_bytes(path))
    except Error as error:
        raise error.in_file(os.fspath(path)) from None


def parse(source: str | bytes) -> Module:
    """The module in a text, or in the bytes of a text or of bitcode."""
    if isinstance(source, str):
        source = source.encode("utf-8", "surrogatepass")
    if not source.startswith(BITCODE_MAGIC):
        return _parse_text(files.decode_text(source).encode())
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
        return parse_module(data)
    finally:
        gc.enable()
