"""Python's recursion limit is the whole process's: the first to need more raises it, and the last puts it back.

Every call into Gluon comes through here, and a lock would cost as much as a small one. None is needed: Python changes
threads only after a call, and no call stands between a test below and what depends on it.
"""

from sys import getrecursionlimit, setrecursionlimit

_holders: dict[object, None] = {}
_host_limit = 1000
_granted = 0


def extend(holder: object, frames: int) -> None:
    """Allow at least this many frames more than the host does, until `restore`."""
    global _host_limit, _granted
    is_first = not _holders
    _holders[holder] = None
    if is_first:
        _granted = 0
        _host_limit = getrecursionlimit()
    if frames > _granted:
        _granted = frames
        setrecursionlimit(_host_limit + frames)


def restore(holder: object) -> None:
    """If an exception from another thread cuts this short, it can be done again."""
    if holder in _holders:
        del _holders[holder]
        if not _holders:
            setrecursionlimit(_host_limit)
