"""The errors of running a kernel."""

from __future__ import annotations

from spirula.errors import Error
from spirula.ir import generated_opcodes as op
from spirula.ir.nodes import Node
from spirula.ir.strings import text_of


class Fault(Error):
    """The kernel did something undefined, such as an access out of bounds."""


class Unsupported(Error):
    """This device cannot run this kernel. Another may."""


class Trap(Error):
    """A `Trap` exit ran. `invocation` is the lowest global index that reached one, and `code` is its code."""

    def __init__(self, code: int, invocation: int) -> None:
        super().__init__(f"invocation {invocation} stopped with error code {code}")
        self.code = code
        self.invocation = invocation


def source_of(node: Node) -> tuple[str | None, int | None]:
    """The file and line of a node, from either kind of debug information."""
    location = node.location
    if location and location.line:
        return text_of(location.line.args[0].literals), location.line.literals[0]
    if location and location.debug_line:
        source, line = location.debug_line.args[1:3]
        file = next((argument for argument in source.args if argument.op == op.String), None)
        return text_of(file.literals) if file else None, line.bits
    return None, None


def fault_at(node: Node, message: str) -> Fault:
    return Fault(message, *source_of(node))
