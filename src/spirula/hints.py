"""The names that annotations need, for the modules that every `spirula opt` loads.

Importing `typing` and `collections` would be a third of that command's start-up.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator
    from typing import Any, Final, TypeAlias, final
else:
    from _collections_abc import Callable, Iterable, Iterator

    Any = Final = TypeAlias = object

    def final(kind: type) -> type:
        return kind


__all__ = ["TYPE_CHECKING", "Any", "Callable", "Final", "Iterable", "Iterator", "TypeAlias", "final"]
