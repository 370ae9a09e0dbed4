"""Python's recursion limit is the whole process's: the first to need more raises it, and the last puts it back."""

from _thread import allocate_lock
from sys import getrecursionlimit, setrecursionlimit

_holders: set[object] = set()
_lock = allocate_lock()
_host_limit = 1000


def extend(holder: object, frames: int) -> None:
    """Allow at least this many frames more than the host does, until `restore`."""
    global _host_limit
    with _lock:
        limit = getrecursionlimit()
        if not _holders:
            _host_limit = limit
        _holders.add(holder)
        if _host_limit + frames > limit:
            setrecursionlimit(_host_limit + frames)


def restore(holder: object) -> None:
    """If an exception from another thread cuts this short, it can be done again."""
    with _lock:
        if holder in _holders:
            if len(_holders) == 1:
                setrecursionlimit(_host_limit)
            _holders.remove(holder)
