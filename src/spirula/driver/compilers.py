"""Running the user's clang or rustc, which turn a source file into LLVM text."""

from __future__ import annotations

import os
import re
import subprocess
from importlib import import_module
from shutil import which

from spirula import cache, files
from spirula.errors import Error

INCLUDE = os.path.join(os.path.dirname(__file__), "include")
# Casts between pointers are what the pointer analysis is for, so clang must not assume that there are none.
_CLANG = "--target=spir64 -O2 -S -emit-llvm -fno-strict-aliasing -fno-discard-value-names -fno-vectorize"
_CLANG += " -fno-slp-vectorize -fno-color-diagnostics -fdebug-compilation-dir=."
# Newer versions refuse what older ones, and OpenCL's drivers, only warn of.
_CLANG += " -Wno-error=incompatible-pointer-types -Wno-error=int-conversion"
_LANGUAGES = {
    # Drivers keep the body of a function that is only `inline`, which C99 would not.
    ".cl": "-x cl -cl-std=CL2.0 -cl-kernel-arg-info -fgnu89-inline -include spirula_extensions.h",
    # The target has no __int128 under that name.
    ".c": "-x c -nostdlibinc -fno-math-errno -ffp-contract=off -fconvergent-functions"
    " -D__int128=_BitInt(128) -D__int128_t=__int128 -D__uint128_t=unsigned/**/__int128",
}
_RUSTC = "-C opt-level=2 -C panic=abort -C debug-assertions=off --color=never"
_RUSTC_TO_TEXT = "--emit=llvm-ir=- -C no-vectorize-loops -C no-vectorize-slp -C codegen-units=1"
# Rust cannot say that a call must not be copied into branches, which would split a barrier. So rustc's own
# optimizer stays off, and LLVM's is told that any call may be one.
_RUSTC_WITH_BARRIERS = "-C opt-level=0 -C passes=forceattrs,default<O2> -C llvm-args=-force-attribute=convergent"
_RUST_WHOLE = "#![no_std] extern crate kernel;"
_RUST_HANDLER = "#[panic_handler] fn stop(_: &core::panic::PanicInfo) -> ! { unsafe { abort() } } "
_RUST_HANDLER += 'extern "C" { fn abort() -> !; }'


def compile_to_llvm(path: str, flags: list[str], is_described: bool, is_linked: bool = False) -> tuple[bytes, str]:
    """The text, and the compiler's warnings.

    `is_described` asks for debug information, and `is_linked` for the functions of Rust's `core` that are called.
    """
    # The compilers' own messages for a file that cannot be read are less clear.
    files.read_bytes(path)
    suffix, operand = os.path.splitext(path)[1], os.path.join(".", path) if path.startswith("-") else path
    if suffix == ".rs":
        return _compile_rust(operand, flags, is_described, is_linked)
    command = [find_clang(), *_CLANG.split(), *_LANGUAGES[suffix].split(), *flags, "-idirafter", INCLUDE]
    return _run([*command, *(["-g"] if is_described else []), "-o", "-", operand])


def find_clang() -> str:
    """`SPIRULA_CLANG`, or else `clang`, or else the newest `clang-NN` on the path."""
    found = os.environ.get("SPIRULA_CLANG") or which("clang")
    if found:
        return found
    names = [name for folder in os.get_exec_path() for name in _listing(folder) if re.fullmatch(r"clang-\d+", name)]
    if not names:
        raise Error("compiling C and OpenCL C needs clang; install it, or set SPIRULA_CLANG to its path")
    return max(names, key=lambda name: int(name[6:]))


def _listing(folder: str) -> list[str]:
    try:
        return os.listdir(folder or ".")
    except OSError:
        return []


def _compile_rust(path: str, flags: list[str], is_described: bool, is_linked: bool) -> tuple[bytes, str]:
    from tempfile import TemporaryDirectory

    rustc = os.environ.get("RUSTC") or which("rustc")
    if rustc is None:
        raise Error("compiling Rust needs rustc; install it, or set RUSTC to its path")
    own = [word for flag in flags for word in _for_rustc(flag)]
    own += [] if any(flag.startswith("--edition") for flag in flags) else ["--edition=2021"]
    with TemporaryDirectory() as folder:
        common = [rustc, *_RUSTC.split(), *_RUSTC_TO_TEXT.split(), "--out-dir", folder, "-L", folder, *own]
        common += ["--extern", f"spirula={_rust_module(rustc, folder)}"] + ["-g"] * is_described
        common += ["--emit=link"] * is_linked
        command = [*common, "--crate-type=lib", "--crate-name=kernel", path]
        text, warnings = _run(command)
        if b"@barrier(" in text and "-O0" not in flags:
            text, warnings = _run([*command, *_RUSTC_WITH_BARRIERS.split()])
        if is_linked:
            whole = os.path.join(folder, "whole.rs")
            files.write_bytes(whole, (_RUST_WHOLE + _RUST_HANDLER * (b"rust_begin_unwind" not in text)).encode())
            # Only an optimizing link drops the rest of `core`.
            text = _run([*common, "--crate-type=staticlib", "-Clto=fat", "-Copt-level=2", whole])[0]
    return text, warnings


def _for_rustc(flag: str) -> list[str]:
    if flag.startswith("-D"):
        name, equals, value = flag[2:].partition("=")
        return ["--cfg", f'{name}="{value}"' if equals else name]
    if flag.startswith("-I"):
        return ["-L", flag[2:]]
    return [] if flag == "-g" else ["-C", f"opt-level={flag[2:]}"] if re.fullmatch("-O[0-3sz]", flag) else [flag]


def _rust_module(rustc: str, folder: str) -> str:
    """Put the compiled `spirula` crate in the folder."""
    source, target = os.path.join(INCLUDE, "spirula.rs"), os.path.join(folder, "libspirula.rlib")
    name = cache.key(_run([rustc, "-vV"])[0], source, files.read_bytes(source), _RUSTC)
    library = cache.load("rust", name)
    if library is None:
        _run([rustc, *_RUSTC.split(), "--crate-type=lib", "--edition=2021", "-o", target, source])
        cache.store("rust", name, files.read_bytes(target))
    else:
        files.write_bytes(target, library)
    return target


def _run(command: list[str]) -> tuple[bytes, str]:
    try:
        child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    except OSError as error:
        raise Error(f"cannot run {command[0]}: {error.strerror}") from None
    with child:
        try:
            # Loading what reads the text takes about as long as making it, so the two overlap.
            import_module("spirula.driver.from_llvm")
            text, errors = child.communicate()
        finally:
            child.kill()
    messages = errors.decode("utf-8", "replace").rstrip()
    if child.returncode == 0:
        return text, messages
    # The first error's place, as clang and then as rustc writes it. The rest of what they say follows as it is.
    for pattern in (
        r"^(?P<path>.+?):(?P<line>\d+):(?P<column>\d+): (?:fatal )?error: (?P<cause>.*)",
        r"^error(?:\[\w+\])?: (?P<cause>.*)\n *--> (?P<path>.+):(?P<line>\d+):(?P<column>\d+)$",
    ):
        if first := re.search(pattern, messages, re.MULTILINE):
            raise Error(
                first["cause"] + messages[first.end() :], first["path"], int(first["line"]), int(first["column"])
            )
    raise Error(f"{os.path.basename(command[0])} failed: {messages or f'exit status {child.returncode}'}")
