"""Choosing the values of specialization constants."""

from __future__ import annotations

from spirula.errors import Error
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import Decoration
from spirula.ir.module import Module
from spirula.ir.nodes import Node
from spirula.opt.options import Options
from spirula.opt.recipes import optimize_for_speed
from spirula.opt.spec_expressions import become, fold_spec_expressions, replace_in_functions
from spirula.spirv.flat import Instruction
from spirula.spirv.numbers import parse_number
from spirula.spirv.specialization import SCALAR_CONSTANTS, default_bits, literal_of
from spirula.spirv.writer import number_words

_BOOLEANS = ("false", "true", "0", "1")


def freeze_all(module: Module) -> None:
    _freeze(module, {node: default_bits(node) for node in module.globals if node.op in SCALAR_CONSTANTS})


def specialize(module: Module, settings: Options, text: str) -> None:
    freeze(module, dict(item.split("=") for item in text.split(",")))
    optimize_for_speed(module, settings)


def freeze(module: Module, values: dict[str, str]) -> None:
    """Each key is an id or a name."""
    chosen: dict[Node, int] = {}
    for key, value in values.items():
        constants = _find(module, key.strip())
        if not constants:
            known = [_label(node) for node in module.globals if literal_of(node, Decoration.SpecId) is not None]
            raise Error(f"there is no specialization constant {key}; the module has {', '.join(known) or 'none'}")
        chosen.update({constant: _parse(constant, value.strip()) for constant in constants})
    _freeze(module, chosen)
    fold_spec_expressions(module)
    _settle_lengths(module)


def _settle_lengths(module: Module) -> None:
    for node in module.globals:
        if node.op == op.TypeArray and node.args[1].op == op.Constant:
            node.type.derive()
            length = node.args[1]
            if length.bits == 0 or (length.type.signed and length.bits > length.type.mask >> 1):
                raise Error("these specialization constants give an array a length below 1")


def set_defaults(module: Module, text: str) -> None:
    """Ids that the module lacks are ignored, as a Vulkan pipeline ignores them."""
    for item in text.split():
        key, value = item.split(":", 1)
        for constant in _find(module, key):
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
    _settle_lengths(module)


def _find(module: Module, key: str) -> list[Node]:
    numbered = {node: literal_of(node, Decoration.SpecId) for node in module.globals if node.op in SCALAR_CONSTANTS}
    wanted = {number for node, number in numbered.items() if key in (str(number), hex(number or 0), node.name)}
    return [node for node, number in numbered.items() if number is not None and number in wanted]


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
