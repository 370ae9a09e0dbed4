"""Compiles the hot modules with mypyc, unless SPIRULA_PURE=1."""

import os
from pathlib import Path

from setuptools import setup

SOURCE = Path("src/spirula")


def compiled_groups() -> list[tuple[list[str], str | None]]:
    """One shared library for each `compiled.txt`, so that a command loads only the code that it needs.

    Each line of such a file is a glob, relative to the file; a leading `!` takes matches out again.
    """
    groups: list[tuple[list[str], str | None]] = []
    for listing in sorted(SOURCE.rglob("compiled.txt")):
        files: set[Path] = set()
        for line in listing.read_text(encoding="utf-8").splitlines():
            if line.startswith("!"):
                files -= set(listing.parent.glob(line[1:]))
            elif line and not line.startswith("#"):
                files |= set(listing.parent.glob(line))
        name = "_".join(listing.parent.relative_to(SOURCE.parent).parts)
        groups.append((sorted(str(path) for path in files if path.name != "__init__.py"), name))
    return groups


def extensions() -> list:
    if os.environ.get("SPIRULA_PURE") == "1":
        return []
    from mypyc.build import mypycify

    groups = compiled_groups()
    paths = [path for files, _ in groups for path in files]
    # The build has none of the libraries that the uncompiled modules import.
    lenient = ["--config-file=", "--follow-imports=silent", "--ignore-missing-imports"]
    return mypycify(lenient + paths, separate=groups, opt_level="2", debug_level="0")


setup(ext_modules=extensions(), options={"build_ext": {"parallel": os.cpu_count()}})
