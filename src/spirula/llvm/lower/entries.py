"""Which functions of an LLVM module are the kernels."""

from __future__ import annotations

from spirula import llvm
from spirula.errors import Error
from spirula.llvm.lower.context import Size
from spirula.llvm.lower.function import resolved
from spirula.llvm.lower.positions import plain_name

_KERNEL_CONVENTIONS = ("spir_kernel", "amdgpu_kernel", "ptx_kernel")
_HINT = "; one is a `kernel` in OpenCL C, a void function that is not static in C, or #[no_mangle] in Rust"


def find_kernels(module: llvm.Module, entry: str | None) -> dict[str, llvm.Function]:
    """The one that is named; else those marked as kernels; else the only exported function that returns nothing."""
    defined: dict[str, llvm.Function] = {}
    exported: list[str] = []
    for symbol in [*module.functions, *module.aliases]:
        # Equal functions may have been merged into aliases of one.
        target = resolved(symbol.reference)
        function = target.target if isinstance(target, llvm.GlobalReference) else None
        if isinstance(function, llvm.Function) and not function.is_declaration:
            defined[str(symbol.name)] = function
            is_panic_handler = str(symbol.name).endswith("rust_begin_unwind")
            if symbol.linkage == "external" and function.returns == llvm.VOID and not is_panic_handler:
                exported.append(str(symbol.name))
    marked = [name for name, function in defined.items() if function.calling_convention in _KERNEL_CONVENTIONS]
    offered = marked or [name for name in exported if not name.startswith(("_Z", "_R"))] or exported
    listing = ", ".join(map(plain_name, offered))
    if entry is not None:
        named = [entry] if entry in defined else [name for name in exported if plain_name(name) == entry]
        if len(named) != 1:
            raise Error(f"there is no kernel '{entry}'" + (f"; the file has {listing}" if offered else _HINT))
        return {entry: defined[named[0]]}
    if not offered:
        raise Error(f"the file has no kernel{_HINT}")
    if len(offered) > 1 and not marked:
        raise Error(f"name the kernel with --entry or entry=; the file has {listing}")
    return {plain_name(name): defined[name] for name in offered}


def fixed_group_of(function: llvm.Function) -> Size | None:
    node = function.attached("reqd_work_group_size")
    sizes = [one.value for one in (node.elements if node else ()) if isinstance(one, llvm.Integer)]
    return (sizes[0], sizes[1], sizes[2]) if len(sizes) == 3 else None
