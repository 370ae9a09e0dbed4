"""`spirula.build`: a source file to Vulkan SPIR-V."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from contextlib import suppress

from spirula import files
from spirula.driver.compilers import compile_to_llvm
from spirula.errors import Error

TYPE_CHECKING = False
if TYPE_CHECKING:
    from spirula.llvm.lower.kernels import Signature

Report = Callable[[str], None]
_LLVM_SUFFIXES = (".ll", ".bc")


def build(
    path: str | os.PathLike[str], entry: str | None = None, flags: Iterable[str] = (), report: Report | None = None
) -> bytes:
    """Compile the kernel `entry`, or every kernel. `flags` go to clang or rustc, whose warnings go to `report`."""
    name = os.fspath(path)
    builder = BUILDERS.get(os.path.splitext(name)[1])
    try:
        if builder is None:
            raise Error(f"the name of a source file ends in one of {' '.join(BUILDERS)}")
        return builder(name, entry, list(flags), report)
    except Error as error:
        raise error.in_file(name) from None


def _build_through_llvm(path: str, entry: str | None, flags: list[str], report: Report | None) -> bytes:
    return compile_kernels(path, entry, flags, report)[0]


def _build_gluon(path: str, entry: str | None, flags: list[str], report: Report | None) -> bytes:
    from spirula.gluon.native.building import build_shader

    if flags:
        raise Error(f"{flags[0]} is a flag for clang or rustc, and does not apply to Gluon")
    return build_shader(path, entry, report)


# For each suffix, the function that takes the path, the entry, the flags and the report, and gives SPIR-V.
BUILDERS: dict[str, Callable[[str, str | None, list[str], Report | None], bytes]] = {
    **dict.fromkeys((".cl", ".c", ".rs", *_LLVM_SUFFIXES), _build_through_llvm),
    ".glu": _build_gluon,
}


def compile_kernels(
    path: str, entry: str | None, flags: list[str], report: Report | None = None, is_run_here: bool = False
) -> tuple[bytes, list[Signature]]:
    """A kernel that `is_run_here` reports its traps. Debug information costs time, so others get it only if needed."""
    keeps_lines = is_run_here or "-g" in flags
    is_llvm = path.endswith(_LLVM_SUFFIXES)
    if is_llvm and (unused := [flag for flag in flags if flag != "-g"]):
        raise Error(f"LLVM IR is compiled already, so {unused[0]} does not apply to it")
    data, warnings = (files.read_bytes(path), "") if is_llvm else compile_to_llvm(path, flags, keeps_lines)
    # This loads while the compiler runs.
    from spirula.driver.from_llvm import from_llvm

    if is_llvm:
        text = data.decode("utf-8", "replace") if path.endswith(".ll") else ""
        return from_llvm(data, entry, keeps_lines=keeps_lines, is_run_here=is_run_here, text=text)
    if warnings and report:
        report(warnings)
    try:
        return from_llvm(data, entry, keeps_lines=keeps_lines, is_run_here=is_run_here, can_describe=not keeps_lines)
    except Error:
        if path.endswith(".rs"):
            # Linking takes several times as long, and few kernels call a part of `core` that needs it.
            with suppress(Error):
                linked = compile_to_llvm(path, flags, keeps_lines, is_linked=True)[0]
                return from_llvm(linked, entry, keeps_lines=keeps_lines, is_run_here=is_run_here)
        if keeps_lines:
            raise
    return from_llvm(compile_to_llvm(path, flags, True)[0], entry)
