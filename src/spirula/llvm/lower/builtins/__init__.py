"""The functions that a kernel may call without defining them: OpenCL C's, LLVM's intrinsics, and some of C's library.

Each family is a module with tables by name, and is loaded only when the families before it lack a name:
- `WHOLE`: functions of a `Call`;
- `LANEWISE`: functions of scalars. Any further results go through the call's last pointers, or into its struct.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module

from spirula import llvm
from spirula.errors import Error
from spirula.llvm.lower.builtins.calls import Call, apply_to_lanes
from spirula.llvm.lower.context import Context
from spirula.llvm.lower.positions import plain_name
from spirula.llvm.lower.shapes import Scalars

IGNORED = tuple(
    "llvm." + name
    for name in """dbg. lifetime. assume experimental.noalias. experimental.convergence. invariant. donothing
    sideeffect prefetch var.annotation stacksave stackrestore fake.use pseudoprobe is.constant allow.""".split()
)
_FAMILIES = """work_items memory integers floats intrinsics conversions vectors atomics groups exponential circular
    special"""
# The sizes and roundings in the names of conversions, loads and stores, and the types in those of intrinsics.
_VARIANT = re.compile(r"(?<=^convert)_.*|(?<=^v)(?=load|store)(?:(loada?|storea?)(_half)?).*|(\.(v\d+)?[ifp]\d+\w*)+$")
_SAME_AS = {
    **dict.fromkeys(("llvm.maxnum", "llvm.maximumnum"), "fmax"),
    **dict.fromkeys(("llvm.minnum", "llvm.minimumnum"), "fmin"),
    **dict.fromkeys(("llvm.roundeven", "llvm.nearbyint", "nearbyint"), "rint"),
    **dict.fromkeys(("labs", "llabs"), "abs"),
    "llvm.fmuladd": "mad",
    "llvm.powi": "pown",
    "llvm.ctpop": "popcount",
    "scalbn": "ldexp",
    "bcmp": "memcmp",
}
_REFUSED = {
    r"printf|puts|putchar|.*3std2io.*": "printf and other output are not supported; write to a buffer instead",
    r"(read|write|get)_image.*|__translate_sampler.*": "images and samplers are not supported",
    r"(m|c|re)alloc|free|_Zn[wa].*|.*__rust_\w*alloc.*|_[ZR].*5alloc\d.*": "a kernel cannot allocate memory",
    r"llvm\.va_.*": "functions with a variable number of arguments are not supported",
}
_TRAPS = {
    "bounds_check": "an index is out of bounds",
    "slice": "a range does not fit its slice",
    "by_zero": "a division by zero",
    "overflow": "an arithmetic overflow",
    "unwrap|expect": "an unwrapped value is missing",
    "assert": "an assertion failed",
    "panic": "a panic",
    "": "a trap",
}


def trap_cause(callee: llvm.Function) -> str:
    """What a call means, if it ends the invocation. Rust's own ways to panic need not be looked into."""
    name = str(callee.name)
    never_returns = llvm.find_attribute(callee.attributes, "noreturn") is not None
    is_library = callee.is_declaration or (never_returns and re.match("_(ZN|R.*)(4core|3std)", name) is not None)
    if not is_library or not (never_returns or name in ("llvm.trap", "llvm.ubsantrap", "llvm.debugtrap", "abort")):
        return ""
    return "the kernel stopped: " + next(cause for part, cause in _TRAPS.items() if re.search(part, name))


@cache
def _find(name: str) -> Callable[[Call], Scalars] | None:
    base = _VARIANT.sub(lambda match: (match[1] or "").removesuffix("a") + (match[2] or ""), name)
    # LLVM and C have many of OpenCL's functions, as `llvm.sin` and `sinf`.
    spellings = [_SAME_AS.get(one, one) for one in (base, base.removeprefix("llvm."), base.removesuffix("f"))]
    for family in _FAMILIES.split():
        tables = vars(import_module(f"{__name__}.{family}"))
        whole: dict[str, Callable[[Call], Scalars]] = tables.get("WHOLE", {})
        for spelling in spellings:
            if spelling in whole:
                return whole[spelling]
            if spelling in tables.get("LANEWISE", ()):
                return partial(apply_to_lanes, function=tables["LANEWISE"][spelling])
    return None


def call(context: Context, symbol: str, source: llvm.Call | llvm.Invoke, arguments: list[Scalars]) -> Scalars:
    name = plain_name(symbol)
    function = None if symbol.startswith(("_ZN", "_R")) else _find(name)
    if function is None:
        for pattern, cause in _REFUSED.items():
            if re.fullmatch(pattern, name) or re.fullmatch(pattern, symbol):
                raise Error(cause)
        raise Error(f"the function '{name}' is neither defined in this file nor one of the built-ins")
    wanted = context.shapes.zero(source.type)
    try:
        result = function(Call(context, symbol, name, source, arguments))
    except (IndexError, KeyError, TypeError, ValueError):
        result = None
    if result is None or [(one.type, one.width) for one in result] != [(one.type, one.width) for one in wanted]:
        raise Error(f"this call does not have the types of the built-in '{name}'")
    return [scalar.signed(False) for scalar in result]
