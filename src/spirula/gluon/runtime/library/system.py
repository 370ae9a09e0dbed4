"""The environment, other processes, and random numbers."""

import os
import platform
import random
import struct
import subprocess
import sys
import tempfile
from typing import Any

from spirula.gluon.errors import RunError
from spirula.gluon.runtime.library import Primitives, console, option, text_of
from spirula.gluon.runtime.machine import Machine

PRIMITIVES = Primitives()
_SEPARATOR = os.pathsep.encode()
_LIBRARY_EXTENSION = {"darwin": b"dylib", "win32": b"dll"}.get(sys.platform, b"so")
_WORD = 0xFFFFFFFF
_random = random.Random()


def _encode(text: str) -> bytes:
    return text_of(os.fsencode(text))


def _variable(_: Machine, name: bytes) -> bytes:
    if os.fsdecode(name) not in os.environ:
        raise RunError("environment variable not found")
    return _encode(os.environ[os.fsdecode(name)])


@PRIMITIVES.add
def join_paths(paths: tuple[bytes, ...]) -> bytes:
    if any(_SEPARATOR in path for path in paths):
        raise RunError(f"path segment contains separator `{os.pathsep}`")
    return _SEPARATOR.join(paths)


def _execute(machine: Machine, description: tuple[Any, ...]) -> Any:
    _, command, arguments, variables, folder = description
    environment = {os.fsdecode(key): os.fsdecode(value) for _, key, value in variables[1]} if variables[1:] else None
    console.flush_stdout(machine)
    with subprocess.Popen([command, *arguments], env=environment, cwd=folder[1] if folder[1:] else None) as child:
        try:
            while True:
                try:
                    status = child.wait(0.05)
                    return option(status if status >= 0 else None)
                except subprocess.TimeoutExpired:
                    continue
        finally:
            child.kill()


PRIMITIVES.needs("processes", execute=_execute)
PRIMITIVES.needs(
    "environment",
    args=lambda machine: tuple(map(_encode, machine.arguments)),
    current_dir=lambda _: text_of(os.getcwdb()),
    current_exe=lambda _: _encode(os.path.abspath(sys.argv[0])),
    set_current_dir=lambda _, path: os.chdir(path),
    temp_dir=lambda _: _encode(tempfile.gettempdir()),
    var=_variable,
    vars=lambda _: tuple((("", "key", "value"), _encode(key), _encode(value)) for key, value in os.environ.items()),
)
PRIMITIVES.update(
    split_paths=lambda paths: tuple(paths.split(_SEPARATOR)),
    consts_arch=platform.machine().lower().replace("arm64", "aarch64").replace("amd64", "x86_64").encode(),
    consts_dll_extension=_LIBRARY_EXTENSION,
    consts_dll_prefix=b"" if os.name == "nt" else b"lib",
    consts_dll_suffix=b"." + _LIBRARY_EXTENSION,
    consts_exe_extension=b"exe" if os.name == "nt" else b"",
    consts_family=b"windows" if os.name == "nt" else b"unix",
    consts_os=sys.platform.replace("darwin", "macos").replace("win32", "windows").encode(),
    next_int=lambda _: _random.getrandbits(64) - (1 << 63),
    next_float=lambda _: _random.random(),
)


@PRIMITIVES.add
def gen_int_range(low: int, high: int) -> int:
    if low >= high:
        raise RunError(f"the range from {low} to {high} is empty")
    return _random.randrange(low, high)


@PRIMITIVES.add
def xor_shift_new(seed: tuple[int, ...]) -> tuple[int, ...]:
    if len(seed) != 16:
        raise RunError(f"the seed must have 16 bytes, not {len(seed)}")
    # A state of zeros would stay so.
    return struct.unpack("<4I", bytes(seed)) if any(seed) else (0xBAD5EED,) * 4


@PRIMITIVES.add
def xor_shift_next(state: tuple[int, ...]) -> Any:
    """Two steps of Marsaglia's xorshift128, low word first."""
    for _ in range(2):
        mixed = (state[0] ^ state[0] << 11) & _WORD
        state = (*state[1:], state[3] ^ state[3] >> 19 ^ mixed ^ mixed >> 8)
    return ("", "value", "gen"), struct.unpack("<q", struct.pack("<2I", *state[2:]))[0], state
