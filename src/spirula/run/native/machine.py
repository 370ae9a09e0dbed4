"""LLVM IR to machine code for this processor, kept on disk and linked into the process."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from functools import cache as remembered
from typing import Any

import llvmlite
import llvmlite.binding as llvm

from spirula import cache
from spirula.errors import InternalError
from spirula.run.faults import Unsupported

CACHE_KIND = "native"
# llvmlite has one context for the whole process.
_LOCK = threading.RLock()


@remembered
def processor() -> tuple[str, str]:
    """Its name and its features. `SPIRULA_CPU` names an older one to compile for, such as x86-64-v3."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    chosen = os.environ.get("SPIRULA_CPU")
    return (chosen, "") if chosen else (llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten())


def vector_lanes() -> int:
    name, features = processor()
    return 16 if "+avx512f" in features or name == "x86-64-v4" else 8


@remembered
def _target() -> Any:
    name, features = processor()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    return target.create_target_machine(cpu=name, features=features, opt=2, reloc="pic", codemodel="small")


@remembered
def _linker() -> Any:
    return llvm.create_lljit_compiler(_target(), suppress_errors=True)


@remembered
def _compiler_stamp() -> str:
    """The version does not change while the code generator is being edited."""
    with os.scandir(os.path.dirname(__file__)) as entries:
        return str(sorted((entry.name, entry.stat().st_mtime_ns) for entry in entries if entry.is_file()))


def optimized(text: str) -> Any:
    try:
        module = llvm.parse_assembly(text)
        module.triple, module.data_layout = _target().triple, str(_target().target_data)
        module.verify()
    except RuntimeError as error:
        raise InternalError(f"internal fault: the native back end wrote invalid LLVM IR: {error}") from None
    tuning = llvm.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_vectorization = tuning.slp_vectorization = False
    builder = llvm.create_pass_builder(_target(), tuning)
    builder.getModulePassManager().run(module, builder)
    return module


class Library:
    """One exported function, at `address`. It is unloaded with this object.

    `emit` gives its LLVM IR and some numbers that are kept with it, and is called only if `key` is not in the cache.
    """

    _count = 0

    def __init__(self, key: list[str | bytes], symbol: str, emit: Callable[[], tuple[str, tuple[int, ...]]]) -> None:
        name = cache.key(llvmlite.__version__, llvm.get_process_triple(), *processor(), _compiler_stamp(), *key)
        entry = cache.load(CACHE_KIND, name)
        if entry is None:
            text, numbers = emit()
            with _LOCK:
                entry = " ".join(map(str, numbers)).encode() + b"\n" + _target().emit_object(optimized(text))
            cache.store(CACHE_KIND, name, entry)
        header, _, machine_code = entry.partition(b"\n")
        self.numbers = [int(word) for word in header.split()]
        with _LOCK:
            Library._count += 1
            builder = llvm.JITLibraryBuilder().add_object_img(machine_code).add_current_process()
            try:
                self._tracker = builder.export_symbol(symbol).link(_linker(), f"spirula{Library._count}")
            except RuntimeError as error:
                raise Unsupported(f"this processor needs a routine that is not in the process: {error}") from None
        self.address: int = self._tracker[symbol]
