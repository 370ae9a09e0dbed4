"""The one way to read an input and to write an output."""

import os
import stat

from spirula.errors import Error

MAX_INPUT_BYTES = 1 << 30


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    name = os.fspath(path)
    try:
        with open(name, "rb") as file:
            status = os.fstat(file.fileno())
            if status.st_size <= MAX_INPUT_BYTES:
                # A device or a pipe has no size, and may never end.
                data = file.read() if stat.S_ISREG(status.st_mode) else file.read(MAX_INPUT_BYTES + 1)
                if len(data) <= MAX_INPUT_BYTES:
                    return data
    except OSError as error:
        raise Error(f"cannot read: {error.strerror}", name) from None
    raise Error(f"larger than the limit of {MAX_INPUT_BYTES >> 20} MiB", name)


def decode_text(data: bytes, path: str | None = None) -> str:
    """UTF-8, with or without a byte-order mark. CRLF becomes LF."""
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError as error:
        before = error.object[: error.start]
        line, column = before.count(b"\n") + 1, len(before) - before.rfind(b"\n")
        raise Error("not UTF-8 text; save the file as UTF-8", path, line, column) from None


def read_text(path: str | os.PathLike[str]) -> str:
    return decode_text(read_bytes(path), os.fspath(path))


def write_bytes(path: str | os.PathLike[str], data: bytes) -> None:
    """Replace the file whole or not at all, keeping its permissions and any link to it."""
    name = os.fspath(path)
    try:
        mode = os.stat(name).st_mode if os.path.exists(name) else None
        if mode is None or stat.S_ISREG(mode):
            _replace(os.path.realpath(name), data, mode)
        else:
            with open(name, "wb") as device:
                device.write(data)
    except OSError as error:
        raise Error(f"cannot write: {error.strerror}", name) from None


def _replace(target: str, data: bytes, mode: int | None) -> None:
    temporary = os.path.join(os.path.dirname(target), f".spirula-{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            file.write(data)
        if mode is not None:
            os.chmod(temporary, stat.S_IMODE(mode))
        os.replace(temporary, target)
    except BaseException:
        if os.path.exists(temporary):
            os.unlink(temporary)
        raise
