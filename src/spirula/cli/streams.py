"""Inputs and outputs on a command line, where `-` is standard input or output."""

import sys

from spirula import files
from spirula.errors import Error

STANDARD = "-"


def input_name(path: str) -> str:
    return "<stdin>" if path == STANDARD else path


def read_input(path: str) -> bytes:
    if path != STANDARD:
        return files.read_bytes(path)
    data = sys.stdin.buffer.read(files.MAX_INPUT_BYTES + 1)
    if len(data) > files.MAX_INPUT_BYTES:
        raise Error(f"larger than the limit of {files.MAX_INPUT_BYTES >> 20} MiB", input_name(path))
    return data


def write_output(path: str, data: bytes | str) -> None:
    """Text is written as UTF-8, whatever the locale."""
    if isinstance(data, str):
        data = data.encode("utf-8", "surrogateescape")
    if path == STANDARD:
        sys.stdout.buffer.write(data)
    else:
        files.write_bytes(path, data)
