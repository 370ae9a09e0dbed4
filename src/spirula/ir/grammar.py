"""The operands of each instruction, parsed from the generated tables on first use."""

from __future__ import annotations

from spirula.hints import Final, final
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_grammar import ENUMERATIONS, EXTENDED, INSTRUCTIONS

# What an operand's words are.
ID: Final = 0
WORD: Final = 1
STRING: Final = 2
NUMBER: Final = 3  # As wide as the type that it belongs to.
VALUE: Final = 4  # One enumerant, then its parameters.
MASK: Final = 5  # A set of enumerants, then the parameters of each, lowest bit first.
PAIR: Final = 6

ONE: Final = 0
OPTIONAL: Final = 1
MANY: Final = 2

UNBOUNDED: Final = 1 << 16

_PAIRS: Final = {
    "PairLiteralIntegerIdRef": "LiteralContextDependentNumber IdRef",
    "PairIdRefLiteralInteger": "IdRef LiteralInteger",
    "PairIdRefIdRef": "IdRef IdRef",
}
_ROWS: Final = {row[0]: row for row in INSTRUCTIONS}


@final
class Operand:
    def __init__(self, spelling: str) -> None:
        self.kind = kind = spelling.rstrip("?*")
        self.repeat = OPTIONAL if spelling.endswith("?") else MANY if spelling.endswith("*") else ONE
        self.parts: list[Operand] = []
        if kind in ENUMERATIONS:
            self.form = MASK if ENUMERATIONS[kind][0] else VALUE
        elif kind in _PAIRS:
            self.form = PAIR
            self.parts = parse_operands(_PAIRS[kind])
        elif kind == "LiteralString":
            self.form = STRING
        elif kind == "LiteralContextDependentNumber":
            self.form = NUMBER
        else:
            self.form = ID if kind.startswith("Id") else WORD
        self._parameters: dict[int, list[Operand] | None] = {}

    def parameters(self, value: int) -> list[Operand] | None:
        """The operands that follow this enumerant or mask; None if the grammar does not have it."""
        if value not in self._parameters:
            rows = {row[0]: row[2] for row in ENUMERATIONS[self.kind][1]}
            values = [1 << bit for bit in range(32) if value >> bit & 1] if self.form == MASK else [value]
            if not all(one in rows for one in values):
                return None
            self._parameters[value] = parse_operands(" ".join([rows[one] for one in values]))
        return self._parameters[value]


@final
class Signature:
    """`operands` leaves out the result type and the result."""

    def __init__(self, name: str, spelling: str) -> None:
        kinds = spelling.split()
        self.name = name
        self.has_type = "IdResultType" in kinds
        self.has_result = "IdResult" in kinds
        self.operands = parse_operands(" ".join(kinds[self.has_type + self.has_result :]))
        # The fewest and most operands, if every one is an id; such instructions take a short cut.
        self.only_ids = all(operand.form == ID for operand in self.operands)
        self.least = len([operand for operand in self.operands if operand.repeat == ONE])
        self.most = UNBOUNDED if any(operand.repeat == MANY for operand in self.operands) else len(self.operands)


def parse_operands(spelling: str) -> list[Operand]:
    return [Operand(kind) for kind in spelling.split()]


_signatures: Final[list[Signature | None]] = [None] * op.COUNT
_extended: Final[dict[tuple[str, int], Signature]] = {}


def signature_of(opcode: int) -> Signature | None:
    """The signature of a SPIR-V instruction, or of an operation of GLSL.std.450 or OpenCL.std."""
    if opcode >= op.OWN_BASE:
        return None
    found = _signatures[opcode]
    if found is None:
        if opcode >= op.OPENCL_BASE:
            found = extended_signature("OpenCL.std", opcode - op.OPENCL_BASE)
        elif opcode >= op.GLSL_BASE:
            found = extended_signature("GLSL.std.450", opcode - op.GLSL_BASE)
        elif opcode in _ROWS:
            found = Signature(_ROWS[opcode][1], _ROWS[opcode][3])
        _signatures[opcode] = found
    return found


def extended_set(name: str) -> str | None:
    """The key in EXTENDED of an imported set. A non-semantic set's name may end in a version."""
    for known in EXTENDED:
        if name == known or (known.startswith("NonSemantic.") and name.startswith(known)):
            return known
    return None


def extended_signature(set_name: str, number: int) -> Signature | None:
    """The operands that follow the set and the number. Those of a non-semantic set are all ids."""
    if (set_name, number) not in _extended:
        known = extended_set(set_name)
        rows = [row for row in EXTENDED[known] if row[0] == number] if known else []
        if set_name.startswith("NonSemantic."):
            name, spelling = rows[0][1] if rows else str(number), "IdRef*"
        elif rows:
            name, spelling = rows[0][1], rows[0][2]
        else:
            return None
        _extended[set_name, number] = Signature(name, f"IdResultType IdResult {spelling}")
    return _extended[set_name, number]


def name_of(opcode: int) -> str:
    if op.OWN_BASE <= opcode < op.COUNT:
        return str(op.OWN_NAMES[opcode - op.OWN_BASE])
    signature = signature_of(opcode)
    return f"opcode {opcode}" if signature is None else signature.name


def enumerant_name(kind: str, value: int) -> str:
    for row in ENUMERATIONS[kind][1]:
        if row[0] == value:
            return row[1]
    return str(value)


def is_known_extension(name: str) -> bool:
    lists = [row[6] for row in INSTRUCTIONS] + [row[5] for _, rows in ENUMERATIONS.values() for row in rows]
    return any(name in extensions.split() for extensions in lists)
