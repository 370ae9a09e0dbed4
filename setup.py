"""Compiles the hot modules with mypyc, unless SPIRULA_PURE=1."""

import os
import site
import sys
import sysconfig
from importlib.metadata import distributions
from pathlib import Path

from setuptools import setup

SOURCE = Path("src/spirula")
COMMANDS = {"spirula": "launch", "spirula-opt": "launch_opt"}


def compiled_groups() -> list[tuple[list[str], str]]:
    """One shared library for each `compiled.txt`, so that a command loads only the code that it needs.

    Each line of such a file is a glob, relative to the file; a leading `!` takes matches out again.
    """
    groups: list[tuple[list[str], str]] = []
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

    # The build has none of the libraries that the uncompiled modules import.
    lenient = ["--config-file=", "--follow-imports=silent", "--ignore-missing-imports"]
    # Each group is compiled as a whole program, which spares most checks of types and of unset attributes.
    built = [
        mypycify(lenient + files, group_name=name, opt_level="2", debug_level="0") for files, name in compiled_groups()
    ]
    return [extension for group in built for extension in group]


def needs_own_launchers() -> bool:
    """Those that a pip before 25.2 writes import `re`, which makes a short command half as long again.

    Ours start with a plain `#!` line. That is no use on Windows, or if Python's path is long or has a space.
    """
    pips = distributions(name="pip", path=[*site.getsitepackages(), site.getusersitepackages()])
    is_old = any([int(part) for part in pip.version.split(".")[:2] if part.isdigit()] < [25, 2] for pip in pips)
    python = os.fsencode(sys.executable)
    # Another front end makes a wheel for other machines, whose paths are not known.
    return (
        is_old
        and "PIP_BUILD_TRACKER" in os.environ
        and os.name == "posix"
        and len(python) < 125
        and len(python.split()) == 1
    )


options = {"build_ext": {"parallel": os.cpu_count()}}
entry_points = {"pygments.lexers": ["gluon = spirula.gluon.tools.highlight:GluonLexer"]}
scripts = []
if needs_own_launchers():
    # Even an uncompiled wheel then suits only this platform.
    options["bdist_wheel"] = {"plat_name": sysconfig.get_platform()}
    scripts = [f"scripts/launchers/{name}" for name in COMMANDS]
else:
    entry_points["console_scripts"] = [f"{name} = spirula.cli.main:{function}" for name, function in COMMANDS.items()]
setup(ext_modules=extensions(), options=options, scripts=scripts, entry_points=entry_points)
