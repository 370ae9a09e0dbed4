"""Files, folders and paths. A path is handled as text, by the rules of the system."""

from __future__ import annotations

import os
import stat
from typing import Any, BinaryIO

from spirula.gluon.errors import RunError
from spirula.gluon.runtime.calls import NONE
from spirula.gluon.runtime.library import Primitives, base, option, text_of
from spirula.gluon.runtime.machine import Machine

PRIMITIVES = Primitives()
_CHUNK = 1 << 20
_FLAGS = {"Append": os.O_APPEND, "Truncate": os.O_TRUNC, "Create": os.O_CREAT, "CreateNew": os.O_CREAT | os.O_EXCL}
_SPECIAL = {b"/": ("RootDir",), b".": ("CurDir",), b"..": ("ParentDir",)}


def _open(_: Machine, path: bytes, options: tuple[tuple[str], ...]) -> BinaryIO:
    names = {name for (name,) in options}
    reads, writes = "Read" in names, bool(names & {"Write", "Append"})
    if not writes and (not reads or names - {"Read"}):
        raise RunError("a file must be opened with Read or Write, and with Write or Append to change it")
    flags = os.O_RDWR if reads and writes else os.O_WRONLY if writes else os.O_RDONLY
    flags |= getattr(os, "O_BINARY", 0)
    for name in names:
        flags |= _FLAGS.get(name, 0)
    mode = "r+b" if reads and writes else "wb" if writes else "rb"
    file: Any = open(path, mode, buffering=0, opener=lambda name, _: os.open(name, flags, 0o666))
    return file  # type: ignore[no-any-return]


def _usable(file: BinaryIO) -> BinaryIO:
    if file.closed:
        raise RunError("the file has been closed")
    return file


def _read_to_end(machine: Machine, file: BinaryIO) -> bytes:
    """In pieces, so that the limits can stop a read of an endless device."""
    data = bytearray()
    while chunk := _usable(file).read(_CHUNK):
        data += chunk
        machine.guard.reserve(len(data))
    return bytes(data)


def _read_whole(machine: Machine, path: bytes) -> bytes:
    with open(path, "rb") as file:
        return _read_to_end(machine, file)


def _read_text(machine: Machine, path: bytes) -> bytes:
    try:
        return _read_whole(machine, path).decode().encode()
    except UnicodeDecodeError:
        raise RunError("stream did not contain valid UTF-8") from None


def _read(_: Machine, file: BinaryIO, count: int) -> Any:
    data = _usable(file).read(min(max(count, 0), _CHUNK))
    return option(tuple(data)) if data else NONE


def _list(folder: bytes) -> tuple[bytes, ...]:
    return tuple(text_of(os.path.join(folder, name)) for name in sorted(os.listdir(folder)))


PRIMITIVES.needs(
    "files",
    open_file_with=_open,
    read_file_to_string=_read_text,
    read_file_to_array=lambda machine, path: tuple(_read_whole(machine, path)),
    read_file=_read,
    read_file_to_end=lambda machine, file: tuple(_read_to_end(machine, file)),
    write_slice_file=lambda _, file, data, start, end: _usable(file).write(bytes(base.slice_(data, start, end))),
    flush_file=lambda _, file: _usable(file).flush(),
    close_file=lambda _, file: file.close(),
    read_dir=lambda _, folder: _list(folder),
    **dict.fromkeys(("metadata", "dir_entry_metadata"), lambda _, path: os.stat(path)),
    symlink_metadata=lambda _, path: os.lstat(path),
    canonicalize=lambda _, path: text_of(os.path.realpath(path, strict=True)),
    read_link=lambda _, path: text_of(os.readlink(path)),
    exists=lambda _, path: os.path.exists(path),
    is_file=lambda _, path: os.path.isfile(path),
    is_dir=lambda _, path: os.path.isdir(path),
)


def _parts(path: bytes) -> list[tuple[bytes, int, int]]:
    """Each component with its start and end. `.` counts only at the very start."""
    drive, rest = os.path.splitdrive(path.replace(os.sep.encode(), b"/"))
    start = len(drive)
    parts = [(drive, 0, start)] if drive else []
    parts += [(b"/", start, start + 1)] if rest.startswith(b"/") else []
    for name in rest.split(b"/"):
        if name and (name != b"." or start == 0):
            parts.append((name, start, start + len(name)))
        start += len(name) + 1
    return parts


def _names(path: bytes) -> list[bytes]:
    return [name for name, _, _ in _parts(path)]


def _component(name: bytes) -> tuple[Any, ...]:
    return ("Prefix",) if os.path.splitdrive(name)[0] else _SPECIAL.get(name, ("Normal", name))


def _is_absolute(path: bytes) -> bool:
    """On Windows that takes a drive too."""
    return b"/" in _names(path) and (os.name != "nt" or _names(path)[0] != b"/")


def _parent(path: bytes) -> bytes | None:
    parts = _parts(path)
    if not parts or _component(parts[-1][0])[0] in ("RootDir", "Prefix"):
        return None
    return path[: parts[-2][2]] if len(parts) > 1 else b""


def _file_name(path: bytes) -> bytes | None:
    names = _names(path)
    return names[-1] if names and _component(names[-1])[0] == "Normal" else None


def _split_name(path: bytes) -> tuple[bytes | None, bytes | None]:
    name = _file_name(path)
    stem, _, extension = (name or b"").rpartition(b".")
    return (stem, extension) if stem else (name, None)


@PRIMITIVES.add
def ancestors(path: bytes) -> tuple[bytes, ...]:
    found = [path]
    while (parent := _parent(found[-1])) is not None:
        found.append(parent)
    return tuple(found)


@PRIMITIVES.add
def starts_with(path: bytes, prefix: bytes) -> bool:
    return _names(path)[: len(_names(prefix))] == _names(prefix)


@PRIMITIVES.add
def strip_prefix(path: bytes, prefix: bytes) -> Any:
    rest = _parts(path)[len(_parts(prefix)) :]
    return option((path[rest[0][1] : rest[-1][2]] if rest else b"") if starts_with(path, prefix) else None)


@PRIMITIVES.add
def with_extension(path: bytes, extension: bytes) -> bytes:
    stem = _split_name(path)[0]
    return path if stem is None else path[: _parts(path)[-1][1]] + stem + (extension and b"." + extension)


PRIMITIVES.update(
    is_file_closed=lambda file: file.closed,
    dir_entry_path=bytes,
    dir_entry_file_name=os.path.basename,
    metadata_is_dir=lambda status: stat.S_ISDIR(status.st_mode),
    metadata_is_file=lambda status: stat.S_ISREG(status.st_mode),
    metadata_len=lambda status: status.st_size,
    has_root=lambda path: b"/" in _names(path),
    is_absolute=_is_absolute,
    is_relative=lambda path: not _is_absolute(path),
    parent=lambda path: option(_parent(path)),
    file_name=lambda path: option(_file_name(path)),
    ends_with=lambda path, suffix: _names(path)[::-1][: len(_names(suffix))] == _names(suffix)[::-1],
    file_stem=lambda path: option(_split_name(path)[0]),
    extension=lambda path: option(_split_name(path)[1]),
    join=os.path.join,
    with_file_name=lambda path, name: os.path.join(path if _file_name(path) is None else _parent(path) or b"", name),
    components=lambda path: tuple(map(_component, _names(path))),
)
