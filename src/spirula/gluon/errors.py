"""Source text, and the errors that point into it."""

from spirula import files
from spirula.errors import Error

MAX_SHOWN = 20
# What the paths of the built-in modules start with.
STD_PATH = "<std>/"
_EXCERPT_WIDTH = 120


class Source:
    """A module's text. `name` is what `import!` calls it, and `path` what messages do."""

    def __init__(self, name: str, text: str, path: str | None = None, builtin: bool = False) -> None:
        self.name = name
        self.text = text
        self.path = path or name
        # Only Spirula's own modules may declare primitives.
        self.builtin = builtin
        self._line_starts: list[int] = []

    @staticmethod
    def of_string(name: str, text: str) -> "Source":
        """Text from Python, read as if it were a file."""
        return Source(name, files.decode_text(str.encode(text, errors="surrogatepass"), name))

    def position(self, offset: int) -> tuple[int, int]:
        """The line and column of a character, both counted from 1."""
        from bisect import bisect_right

        if not self._line_starts:
            start = 0
            for text in self.text.split("\n"):
                self._line_starts.append(start)
                start += len(text) + 1
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1] + 1

    def excerpt(self, start: int, end: int) -> str:
        """The line of `start`, with carets up to `end` or the end of that line."""
        line, column = self.position(start)
        stop = self.text.find("\n", start)
        first = start - min(column - 1, _EXCERPT_WIDTH // 2 if column > _EXCERPT_WIDTH else _EXCERPT_WIDTH)
        last = min(len(self.text) if stop < 0 else stop, start + _EXCERPT_WIDTH)
        text = "".join(letter if letter.isprintable() else " " for letter in self.text[first:last])
        margin = " " * len(str(line))
        return f" {line} | {text}\n {margin} | {' ' * (start - first)}{'^' * max(1, min(end, last) - start)}"


class Diagnostic:
    """One finding of the compiler."""

    def __init__(self, source: Source, start: int, end: int, message: str, *notes: str) -> None:
        self.path = source.path
        self.line, self.column = source.position(start)
        self.message = message
        self.notes = notes
        self.excerpt = source.excerpt(start, end)

    def __str__(self) -> str:
        notes = "".join(f"\n  {note}" for note in self.notes)
        return f"{self.path}:{self.line}:{self.column}: {self.message}\n{self.excerpt}{notes}"


class CompileError(Error):
    """Everything that a stage found wrong. `salvaged` is the stage's result as far as it got, if any."""

    def __init__(self, diagnostics: list[Diagnostic], salvaged: object = None) -> None:
        first = diagnostics[0]
        super().__init__(first.message, first.path, first.line, first.column)
        self.diagnostics = diagnostics
        self.salvaged = salvaged

    def __str__(self) -> str:
        shown = "\n\nerror: ".join(map(str, self.diagnostics[:MAX_SHOWN]))
        hidden = len(self.diagnostics) - MAX_SHOWN
        return f"{shown}\n\nand {hidden} more errors" if hidden > 0 else shown


class RunError(Error):
    """A failure of a running program, which `io.catch` can handle.

    `trace` holds the (function, path, line) of Gluon's frames, innermost first.
    """

    def __init__(self, message: str) -> None:
        super().__init__(message)
        self.trace: list[tuple[str, str, int]] = []
        self.hidden_frames = 0

    def __str__(self) -> str:
        frames = "".join(f"\n  in {function} at {path}:{line}" for function, path, line in self.trace)
        rest = f"\n  and {self.hidden_frames} more frames" if self.hidden_frames else ""
        return f"{super().__str__()}{frames}{rest}"


class Denied(RunError):
    """The program used an ability that the host has not granted."""


class LimitError(RunError):
    """The program was stopped from outside. It cannot catch this."""


class StackOverflow(LimitError):
    pass


class OutOfMemory(LimitError):
    pass


class OutOfTime(LimitError):
    pass


class Interrupted(LimitError):
    pass


class MarshalError(Error):
    """A Python value does not fit the Gluon type that it should have."""
