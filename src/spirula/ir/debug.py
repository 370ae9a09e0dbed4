"""The instructions that the three debug information sets share, by number, and how to recognize them."""

from __future__ import annotations

from spirula.hints import Final
from spirula.ir import generated_opcodes as op
from spirula.ir.module import instruction_set_name
from spirula.ir.nodes import Node

SHADER_SET: Final = "NonSemantic.Shader.DebugInfo."
SETS: Final = (SHADER_SET, "OpenCL.DebugInfo.100", "DebugInfo")

INFO_NONE: Final = 0
GLOBAL_VARIABLE: Final = 18
SCOPE: Final = 23
NO_SCOPE: Final = 24
INLINED_AT: Final = 25
DECLARE: Final = 28
VALUE: Final = 29
FUNCTION_DEFINITION: Final = 101
LINE: Final = 103
NO_LINE: Final = 104
ENTRY_POINT: Final = 107


def is_extended(node: Node) -> bool:
    return node.op == op.ExtInst or node.op == op.ExtInstWithForwardRefsKHR


def is_description(node: Node) -> bool:
    """Whether this module-level node belongs to a debug set, and so keeps no variable or function alive."""
    return is_extended(node) and instruction_set_name(node).startswith(SETS)


def is_marker(opcode: int) -> bool:
    """Whether a node in a region only tells a debugger about the value or variable `args[2]`."""
    return op.DebugDeclare <= opcode <= op.DebugDefinition
