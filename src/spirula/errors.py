"""The one diagnostic type."""


class Error(Exception):
    """The base of every error that input can cause: what is wrong, in which file, and where.

    Text input has a `line` and `column`, both counted from 1. Other input has a `place`, such as "word 57".
    """

    # No slot for weak references: mypyc puts a compiled subclass's `__dict__` in the same place, which
    # crashes the cycle collector.
    __slots__ = ()

    def __init__(
        self,
        message: str,
        path: str | None = None,
        line: int | None = None,
        column: int | None = None,
        place: str | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.path = path
        self.line = line
        self.column = column
        self.place = place

    def in_file(self, path: str) -> "Error":
        """Name the file, unless a reader closer to the fault already did."""
        if self.path is None:
            self.path = path
        return self

    def __reduce__(self) -> tuple[object, ...]:
        # The inherited method does not find the fields of a compiled subclass, which may not even show a `__dict__`.
        fields = {name: getattr(self, name) for name in ("message", "path", "line", "column", "place")}
        return type(self), self.args, getattr(self, "__dict__", {}) | fields

    def __str__(self) -> str:
        position = ":".join(str(part) for part in (self.path, self.line, self.column) if part is not None)
        return ": ".join(part for part in (position, self.place, self.message) if part)


class InternalError(Error):
    """A fault in Spirula itself, caught before it could become a wrong result."""

    __slots__ = ()


# What a mistake of ours raises. The public calls turn these into an `InternalError`.
FAULTS = (ArithmeticError, AssertionError, AttributeError, LookupError, TypeError, ValueError)


def internal_fault(error: Exception) -> InternalError:
    return InternalError(f"internal fault: {error!r}; if spirv-val accepts the input, this is a bug")
