"""Finding modules by name, and compiling each once: per process for `std`, and per change on disk."""

from __future__ import annotations

import os
from _thread import RLock

from spirula import cache, files
from spirula.errors import Error
from spirula.gluon.errors import STD_PATH, CompileError, Source
from spirula.gluon.unit import Unit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

_PACKAGE = os.path.dirname(__file__)
_STANDARD_KEY = "built-in "
# Compiled modules share `std`'s Core, which the optimizer marks as it goes.
compiling = RLock()
_stamp: list[str] = []


def compiler_stamp() -> str:
    """Changes with any file of this package, so that an edited compiler finds nothing stale.

    An installer writes all the files anew, so there one stands for all. That saves a tenth of a short run.
    """
    if not _stamp:
        is_installed = os.path.dirname(os.path.dirname(_PACKAGE)).endswith(("site-packages", "dist-packages"))
        folders, times = [] if is_installed else [_PACKAGE], [_PACKAGE, str(os.stat(__file__).st_mtime_ns)]
        for folder in folders:
            for entry in os.scandir(folder):
                if entry.name.endswith((".py", ".glu")):
                    times.append(f"{entry.name}{entry.stat().st_mtime_ns}")
                elif entry.name != "__pycache__" and entry.is_dir():
                    folders.append(entry.path)
        _stamp.append(cache.key(*sorted(times)))
    return _stamp[0]


def search_path() -> list[str]:
    """Where the command line looks for modules."""
    return [".", *filter(None, os.environ.get("GLUON_PATH", "").split(os.pathsep))]


def module_name(path: str, root: str = "") -> str:
    """The name under which a file would be imported from here, or else from `root` or its own folder."""
    is_elsewhere = os.path.splitdrive(os.path.abspath(path))[0].lower() != os.path.splitdrive(os.getcwd())[0].lower()
    if is_elsewhere or (relative := os.path.relpath(path)).startswith(".." + os.sep):
        relative = os.path.relpath(path, root or os.path.dirname(path))
    return relative.removesuffix(".glu").replace(os.sep, ".")


def standard_modules() -> list[str]:
    """Those meant to be imported, without the primitives behind them."""
    paths = [
        os.path.join(folder, name) for folder, _, names in os.walk(os.path.join(_PACKAGE, "std")) for name in names
    ]
    found = [os.path.relpath(path, _PACKAGE).removesuffix(".glu").replace(os.sep, ".") for path in paths]
    return sorted(name for name in found if ".prim" not in name and not name.startswith("std.intrinsic."))


class Loader:
    """`allowed` lists the modules that users' code may import, where `a.*` is everything below `a`."""

    def __init__(
        self,
        paths: Iterable[str] = (),
        use_std: bool = True,
        prelude: bool = True,
        run_io: bool = False,
        allowed: Iterable[str] | None = None,
    ) -> None:
        self.paths = list(paths)
        self.use_std = use_std
        self.prelude = prelude
        self.run_io = run_io
        self.allowed = None if allowed is None else frozenset(allowed)
        self.modules: dict[str, Unit] = {}
        self.units: dict[str, Unit] = {}
        # By path, for pointing into modules that were compiled earlier.
        self.sources: dict[str, Source] = {}
        self._from_scripts: set[str] = set()
        self._loading: list[str] = []
        # Kept while the outermost module compiles, so that a faulty one is compiled and reported once.
        self._failures: dict[str, CompileError] = {}

    def is_standard(self, key: str) -> bool:
        return key.startswith(_STANDARD_KEY)

    def standard(self, name: str) -> Unit:
        """A built-in module, even where `std` comes from the search path."""
        return _STANDARD.load(name)

    def by_key(self, key: str) -> Unit:
        return self.standard(key.removeprefix(_STANDARD_KEY)) if self.is_standard(key) else self.units[key]

    def define(self, unit: Unit, by_script: bool = False) -> None:
        self.modules[unit.name] = self.units[unit.key] = unit
        (self._from_scripts.add if by_script else self._from_scripts.discard)(unit.name)

    def is_free(self, name: str) -> bool:
        """Whether a script may define a module of this name."""
        return name in self._from_scripts or not (name.startswith("std.") or self.exists(name))

    def exists(self, name: str) -> bool:
        return bool(name in self.modules or self._built_in(name) or self._find(name))

    def check_allowed(self, name: str) -> None:
        if name.startswith("std.intrinsic."):
            raise Error(f"the module `{name}` is private to `std`")
        parts = name.split(".")
        patterns = {name, *[".".join([*parts[:count], "*"]) for count in range(len(parts))]}
        if self.allowed is not None and self.allowed.isdisjoint(patterns):
            raise Error(f"the module `{name}` is not among the imports that this VM allows")

    def load(self, name: str) -> Unit:
        if name in self.modules:
            return self.modules[name]
        if self._is_shared(name):
            return _STANDARD.load(name)
        with compiling:
            if name in self._failures:
                raise self._failures[name]
            if name in self._loading:
                raise Error(
                    f"modules import each other: {' -> '.join([*self._loading[self._loading.index(name) :], name])}"
                )
            if name not in self.modules:
                self.define(self.compile(self.source(name), perform=self.run_io))
            return self.modules[name]

    def _built_in(self, name: str) -> str | None:
        if name.startswith("std.") and (self.use_std or name.endswith((".prim", ".prim_types"))):
            return _in_folder(_PACKAGE, name)
        return None

    def _is_shared(self, name: str) -> bool:
        return self is not _STANDARD and self.use_std and self._built_in(name) is not None

    def _find(self, name: str) -> str | None:
        return next(filter(None, (_in_folder(folder, name) for folder in self.paths)), None)

    def source(self, name: str) -> Source:
        if path := self._built_in(name):
            return Source(name, files.read_text(path), STD_PATH + name[4:].replace(".", "/") + ".glu", builtin=True)
        if path := self._find(name):
            return Source(name, files.read_text(path), os.path.normpath(path))
        where = f"in {', '.join(self.paths)}" if self.paths else "and this VM has no import paths"
        raise Error(f"cannot find the module `{name}`: there is no {name.replace('.', '/')}.glu {where}")

    def digest(self, source: Source) -> str:
        return cache.key(source.text)

    def key(self, source: Source, perform: bool, imports: list[tuple[str, str, bool]], expected: str) -> str:
        if self is _STANDARD:
            return _STANDARD_KEY + source.name
        return cache.key(self._entry(source, perform), source.text, expected, *[key for _, key, _ in imports])

    def _entry(self, source: Source, perform: bool) -> str:
        """One entry for each file, however often it changes."""
        options = repr((perform, self.use_std, self.prelude, self.run_io))
        folder = "" if source.builtin else os.getcwd()
        return cache.key(compiler_stamp(), source.name, folder, source.path, options)

    def compile(self, source: Source, perform: bool, stored: bool = True) -> Unit:
        """With `perform`, a module that is an IO action stands for that action's result."""
        with compiling:
            self._loading.append(source.name)
            try:
                unit = self._cached(source, perform) if stored else None
                unit = unit or self._build(source, perform, stored)
                unit.is_stored = stored
                self.sources[source.path] = source
                return unit
            except CompileError as error:
                self._failures[source.name] = error
                raise
            finally:
                self._loading.pop()
                if not self._loading:
                    self._failures.clear()

    def _cached(self, source: Source, perform: bool) -> Unit | None:
        data = cache.load("gluon", self._entry(source, perform))
        unit = Unit(self.by_key).loads(data) if data else None
        if unit is None or unit.digest != self.digest(source):
            return None
        try:
            for name, key, generated in unit.imports:
                if not (generated or source.builtin):
                    self.check_allowed(name)
                if (name in self.modules or not self.is_standard(key)) and self.load(name).key != key:
                    return None
        except Error as error:
            if type(error) not in (Error, CompileError):
                raise
            # Compiling reports it, with the place.
            return None
        return self.units.get(unit.key, unit)

    def _build(self, source: Source, perform: bool, stored: bool) -> Unit:
        from spirula.gluon.stages import Job

        unit = Job(self, source).finish(perform)
        if stored and (data := unit.dumps()):
            cache.store("gluon", self._entry(source, perform), data)
        return self.units.get(unit.key, unit)


def _in_folder(folder: str, name: str) -> str | None:
    """No part of a name is empty or a path itself, so it cannot lead out of the folder."""
    parts = name.split(".")
    path = os.path.join(folder, *parts) + ".glu"
    return path if all(part and part == os.path.basename(part) for part in parts) and os.path.isfile(path) else None


_STANDARD = Loader()
