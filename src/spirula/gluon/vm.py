"""The public face of Gluon: one isolated world of modules."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from types import ModuleType
from typing import TYPE_CHECKING, Any, TextIO

from spirula import files
from spirula.errors import Error
from spirula.gluon import compiler_pipeline
from spirula.gluon.check import types
from spirula.gluon.check.types import Type
from spirula.gluon.compiler_pipeline import ExecuteValue
from spirula.gluon.embed.border import Border
from spirula.gluon.errors import Source
from spirula.gluon.loader import Loader
from spirula.gluon.runtime.guard import DEFAULT_STACK, Guard
from spirula.gluon.runtime.machine import Machine
from spirula.gluon.stages import Job
from spirula.gluon.syntax import tree
from spirula.gluon.unit import Unit

if TYPE_CHECKING:
    from spirula.gluon.native.kernel import MapKernel


class VM:
    """Runs Gluon code. By default that code can compute, print, and import `std` and what the host has loaded.

    - `allow`: any of "files", "processes", "environment", "network" and "input".
    - `import_paths`: the folders where `import!` looks for files.
    - `allow_imports`: if given, the only modules that scripts may import. "a.*" is everything below `a`.
    - `stdout`, `stderr`: text streams for the output, such as an `io.StringIO`.
    - `time_limit` (seconds), `stack_limit` (calls), `memory_limit` (bytes): for each call into the VM.
    - `run_io`: whether an expression or module of type `IO a` is run, and stands for its result.
    - `numpy`: whether arrays of numbers come out as NumPy arrays, rather than lists.
    - `native`: whether hot numeric functions become machine code.
    """

    def __init__(
        self,
        *,
        allow: Iterable[str] = (),
        import_paths: Iterable[str | os.PathLike[str]] = (),
        allow_imports: Iterable[str] | None = None,
        stdout: TextIO | None = None,
        stderr: TextIO | None = None,
        time_limit: float | None = None,
        stack_limit: int = DEFAULT_STACK,
        memory_limit: int | None = None,
        run_io: bool = False,
        implicit_prelude: bool = True,
        use_std: bool = True,
        numpy: bool = False,
        native: bool = True,
    ) -> None:
        for option, words in (("allow", allow), ("import_paths", import_paths), ("allow_imports", allow_imports)):
            if isinstance(words, (str, os.PathLike)):
                raise Error(f"`{option}` takes a list, as in [{os.fspath(words)!r}]")
        if not 0 < stack_limit < 1 << 30 or any(
            limit is not None and not limit > 0 for limit in (time_limit, memory_limit)
        ):
            raise Error("a limit must be positive, and `stack_limit` below 2**30")
        self.loader = Loader(
            [os.fspath(path) for path in import_paths], use_std, implicit_prelude, run_io, allow_imports
        )
        self.machine = Machine(self.loader, allow, Guard(time_limit, stack_limit, memory_limit))
        self.machine.stdout, self.machine.stderr = stdout, stderr
        if not native:
            self.machine.hot = None
        self.border = Border(self.machine, numpy)

    def grant(self, *abilities: str) -> None:
        self.machine.grant(abilities)

    def interrupt(self) -> None:
        """From any thread: stop what the VM is running with `Interrupted`. If it is idle, nothing happens."""
        self.machine.guard.interrupt()

    def run_expr(self, name: str, source: str, expected: str | None = None) -> ExecuteValue:
        """Evaluate an expression. `name` appears in messages. `expected` is a type that it must have."""
        result = compiler_pipeline.run_expr(source, self, name, expected)
        return compiler_pipeline.run_io(result) if self.loader.run_io else result

    def typecheck(self, name: str, source: str, expected: str | None = None) -> Type:
        return compiler_pipeline.typecheck(source, self, name, expected).typ

    def load_script(self, name: str, source: str) -> None:
        """Run a module, and keep it for `import!` and `get_global`. It replaces any other of that name."""
        self._load(Source.of_string(name, source))

    def load_file(self, path: str | os.PathLike[str], name: str | None = None) -> None:
        """`load_script` for a file. The module is named after it, without folder or suffix."""
        name = name or os.path.splitext(os.path.basename(path))[0]
        self._load(Source(name, files.read_text(path), os.fspath(path)))

    def _load(self, source: Source) -> None:
        def load() -> None:
            unit = self.loader.compile(source, self.loader.run_io)
            self.machine.namespaces.pop(unit.key, None)
            self.machine.value(unit)
            self.loader.define(unit)

        self.machine.run(load)

    def add_module(self, name: str, members: Mapping[str, object] | ModuleType | Iterable[Any]) -> None:
        """Let scripts import Python functions, classes and constants, with types from their annotations.

        `members` maps names to them, lists those that have names of their own, or is a module with `__all__`.
        """
        from spirula.gluon.embed.host import HostModule

        table: Mapping[str, object]
        if isinstance(members, ModuleType):
            if not hasattr(members, "__all__"):
                raise Error(f"the module {members.__name__} needs `__all__`, to say what scripts may use")
            table = {key: getattr(members, key) for key in members.__all__}
        else:
            listed: Any = members
            table = members if isinstance(members, Mapping) else {member.__name__: member for member in listed}
        unit, value = self.machine.run(lambda: HostModule(self.border, name).build(table))
        self.machine.namespaces[unit.key] = {"g0": value}
        self.loader.define(unit)

    def get_global(self, name: str, expected: str | None = None) -> Any:
        """A module, or a field of one such as "shapes.area". `expected` is a type that it must have."""

        def fetch() -> Any:
            unit = self._select(name, expected)
            return self.border.outward(unit.type)(self.machine.value(unit))

        return self.machine.run(fetch)

    def kernel(self, name: str, expected: str | None = None) -> MapKernel:
        """A numeric function, to be mapped over NumPy arrays in machine code or on a GPU."""
        from spirula.gluon.native.kernel import MapKernel

        kernel: MapKernel = self.machine.run(lambda: MapKernel(self.border, self._select(name, expected), name))
        return kernel

    def _select(self, name: str, expected: str | None) -> Unit:
        """A small module whose value is the global. Going through the compiler gives it its implicit arguments."""
        module, path = self._split(name)
        span = 0, len(name)
        expression: tree.Expression = tree.Macro(*span, "import!", [tree.Name(*span, module)], generated=True)
        statements: list[tree.Statement] = []
        row = types.structure(self.loader.load(module).type)
        if expected is not None and isinstance(row, types.Row) and row.sort == "record":
            fields = [tree.FieldPattern(*span, type_name, None) for type_name in row.types]
            pattern = tree.RecordPattern(*span, fields, tree.Binder(*span, tree.Symbol("?")))
            imported = tree.Macro(*span, "import!", [tree.Name(*span, module)], generated=True)
            statements.append(tree.Let(*span, [tree.Binding(*span, None, pattern, [], None, imported)], False, True))
        for field in path:
            expression = tree.Project(*span, expression, field)
        job = Job(self.loader, Source(f"<{name}>", name), tree.Block(*span, statements, expression))
        job.expected, job.keeps_implicits = expected, expected is None
        unit = job.finish(perform=False)
        self.loader.units[unit.key] = unit
        return unit

    def _split(self, name: str) -> tuple[str, list[str]]:
        """The longest start of the name that is a module, and the fields after it."""
        parts = [part.strip("()") for part in re.findall(r"\([^)]*\)|[^.]+", name)]
        for count in range(len(parts), 0, -1):
            if self.loader.exists(module := ".".join(parts[:count])):
                return module, parts[count:]
        raise Error(f"no module that is loaded, or can be imported, has the global `{name}`")
