"""Choosing the values of specialization constants."""

from __future__ import annotations

from spirula.errors import Error
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import Decoration
from spirula.ir.module import Module
from spirula.ir.nodes import Node
from spirula.opt.options import Options
from spirula.opt.recipes import optimize_for_speed
from spirula.opt.spec_expressions import become, replace_in_functions
from spirula.spirv.flat import Instruction
from spirula.spirv.numbers import parse_number
from spirula.spirv.specialization import SCALAR_CONSTANTS, default_bits, literal_of
from spirula.spirv.writer import number_words

_BOOLEANS = ("false", "true", "0", "1")


def freeze_all(module: Module) -> None:
    _freeze(module, {node: default_bits(node) for node in module.globals if node.op in SCALAR_CONSTANTS})
    _check_lengths(module)


def specialize(module: Module, settings: Options, text: str) -> None:
    """Each item of `text` gives a value to an id or a name."""
    numbered, chosen = _numbered(module), {}
    for key, value in (item.split("=") for item in text.split(",")):
        constants = _find(numbered, key.strip())
        if not constants:
            known = ", ".join(map(_label, numbered)) or "none"
            raise Error(f"there is no specialization constant {key}; the module has {known}")
        chosen.update({constant: _parse(constant, value.strip()) for constant in constants})
    _freeze(module, chosen)
    optimize_for_speed(module, settings)
    # Only now, since an array of no length does no harm in code that these values turn off.
    _check_lengths(module)


def _check_lengths(module: Module) -> None:
    for node in module.globals:
        if node.op == op.TypeArray and node.args[1].op == op.Constant:
            length = node.args[1]
            if length.bits == 0 or (length.type.signed and length.bits > length.type.mask >> 1):
                raise Error("these specialization constants give an array a length below 1")


def set_defaults(module: Module, text: str) -> None:
    """Ids that the module lacks are ignored, as a Vulkan pipeline ignores them."""
    numbered = _numbered(module)
    for item in text.split():
        key, value = item.split(":", 1)
        for constant in _find(numbered, key):
            bits = _parse(constant, value)
            if constant.type is module.boolean:
                constant.op = op.SpecConstantTrue if bits else op.SpecConstantFalse
            else:
                constant.literals = tuple(number_words(bits, constant.type))


def _freeze(module: Module, chosen: dict[Node, int]) -> None:
    replacements = {node: module.constant(node.type, bits) for node, bits in chosen.items()}
    for node, constant in replacements.items():
        become(node, constant)
        node.undecorate(Decoration.SpecId)
    replace_in_functions(module, replacements)
    for node in module.globals:
        if node.op == op.TypeArray:
            node.type.derive()


def _numbered(module: Module) -> dict[Node, int]:
    found = {node: literal_of(node, Decoration.SpecId) for node in module.globals if node.op in SCALAR_CONSTANTS}
    return {node: number for node, number in found.items() if number is not None}


def _find(numbered: dict[Node, int], key: str) -> list[Node]:
    wanted = {number for node, number in numbered.items() if key in (str(number), hex(number), node.name)}
    return [node for node, number in numbered.items() if number in wanted]


def _label(constant: Node) -> str:
    number = literal_of(constant, Decoration.SpecId)
    return f"{number} ({constant.name})" if constant.name else str(number)


def _parse(constant: Node, text: str) -> int:
    """Numbers are written as in assembly."""
    type = constant.type
    try:
        if type.op != op.TypeBool:
            words = parse_number(text, Instruction(type.op, 0, 0, list(type.literals), []))
            return sum(word << 32 * index for index, word in enumerate(words)) & type.mask
        if text.lower() not in _BOOLEANS:
            raise Error(f"expected true or false, found '{text}'")
        return _BOOLEANS.index(text.lower()) % 2
    except Error as error:
        raise Error(f"specialization constant {_label(constant)}: {error.message}") from None
