"""LLVM IR to checked Vulkan SPIR-V."""

from typing import Any

from spirula.driver.workspace import WORKSPACE
from spirula.errors import FAULTS, Error, InternalError
from spirula.ir.check import check_module
from spirula.llvm.lower.context import Settings
from spirula.llvm.lower.kernels import Signature, lower_kernels
from spirula.llvm.reader import parse
from spirula.spirv.lift import lift


def from_llvm(data: bytes, entry: str | None, **settings: Any) -> tuple[bytes, list[Signature]]:
    advice = "if LLVM's verifier accepts the input, this is a bug"
    with WORKSPACE:
        source = parse(data)
        try:
            module, signatures = lower_kernels(source, entry, Settings(**settings))
        except FAULTS as error:
            raise InternalError(f"internal fault: {error!r}; {advice}") from error
        try:
            check_module(module)
        except Error as error:
            raise InternalError(f"internal fault: the result is ill-formed: {error}; {advice}") from None
        return lift(module), signatures
