"""The one disk cache. Entries are disposable: one that is missing, damaged or unwritable is a miss."""

import os
import sys

from spirula import __version__, files
from spirula.errors import Error

# hashlib would load OpenSSL first, which takes as long as a cached program's whole run.
from _blake2 import blake2b  # isort: skip

DIGEST_BYTES = 20


def directory() -> str:
    """`SPIRULA_CACHE_DIR`, or `spirula` in the user's cache folder."""
    home = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser(os.path.join("~", ".cache"))
    return os.environ.get("SPIRULA_CACHE_DIR") or os.path.join(home, "spirula")


def key(*parts: str | bytes) -> str:
    """A name for everything that an entry depends on. It includes Spirula's and Python's versions."""
    digest = blake2b(digest_size=DIGEST_BYTES)
    for part in (__version__, sys.version, *parts):
        data = part.encode("utf-8", "surrogatepass") if isinstance(part, str) else part
        digest.update(len(data).to_bytes(8, "little"))
        digest.update(data)
    return digest.hexdigest()


def load(kind: str, name: str) -> bytes | None:
    try:
        entry = files.read_bytes(os.path.join(directory(), kind, name))
    except Error:
        return None
    data = entry[DIGEST_BYTES:]
    return data if entry[:DIGEST_BYTES] == _checksum(name, data) else None


def store(kind: str, name: str, data: bytes) -> None:
    folder = os.path.join(directory(), kind)
    try:
        # Entries hold code, so nobody else may write them.
        os.makedirs(folder, mode=0o700, exist_ok=True)
        files.write_bytes(os.path.join(folder, name), _checksum(name, data) + data)
    except (OSError, Error):
        return


def _checksum(name: str, data: bytes) -> bytes:
    digest = blake2b(name.encode(), digest_size=DIGEST_BYTES)
    digest.update(data)
    return digest.digest()
