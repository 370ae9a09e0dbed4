"""The names that the disassembler gives to ids, which are those of spirv-dis."""

import re

from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import BuiltIn, Decoration, FPEncoding
from spirula.ir.grammar import enumerant_name, name_of
from spirula.spirv.flat import FlatModule, Instruction, Layout
from spirula.spirv.numbers import number_text

# Each level of a nested type repeats the name of the one below, so without a limit the text is quadratic.
_LONGEST_DERIVED_NAME = 1024

_INTEGERS = {8: "char", 16: "short", 32: "int", 64: "long"}
_FLOATS = {16: "half", 32: "float", 64: "double"}
_ENCODINGS = {
    FPEncoding.BFloat16KHR: "bfloat16",
    FPEncoding.Float8E4M3EXT: "fp8e4m3",
    FPEncoding.Float8E5M2EXT: "fp8e5m2",
}
_FIXED = {
    op.TypeVoid: "void",
    op.TypeBool: "bool",
    op.ConstantTrue: "true",
    op.ConstantFalse: "false",
    **{
        opcode: name_of(opcode).removeprefix("Type")
        for opcode in (*range(op.TypeEvent, op.TypeQueue + 1), op.TypePipeStorage, op.TypeNamedBarrier)
    },
}
# `{0}` is the name of the first operand and `{count}` the second operand as a number.
_PATTERNS = {
    op.TypeVector: "v{count}{0}",
    op.TypeMatrix: "mat{count}{0}",
    op.TypeArray: "_arr_{0}_{1}",
    op.TypeRuntimeArray: "_runtimearr_{0}",
    op.TypeNodePayloadArrayAMDX: "_payloadarr_{0}",
}


def _built_in_name(built_in: int) -> str | None:
    name = enumerant_name("BuiltIn", built_in)
    if BuiltIn.WorkDim <= built_in <= BuiltIn.SubgroupLocalInvocationId:
        return name
    if BuiltIn.SubgroupEqMask <= built_in <= BuiltIn.SubgroupLtMask:
        return f"{name}KHR"
    if built_in <= BuiltIn.InstanceIndex or built_in == BuiltIn.BaseInstance:
        return "gl_" + name.replace("Id", "ID").replace("Workgroup", "WorkGroup")
    return None


def friendly_names(module: FlatModule, layout: Layout) -> dict[int, str]:
    """The first name that an id can get wins: its OpName, its built-in, then what it declares."""
    names: dict[int, str] = {}
    # Each name in use, and the next suffix to try if it is asked for again.
    suffixes: dict[str, int] = {}
    for instruction in module.instructions:
        operands = instruction.operands
        if instruction.op == op.Name and instruction.is_known:
            target, wanted = operands[0], instruction.text(1) or "_"
        elif instruction.op == op.Decorate and instruction.is_known and operands[1] == Decoration.BuiltIn:
            target, wanted = operands[0], _built_in_name(operands[2]) or ""
        elif instruction.result and instruction.result not in names:
            target, wanted = instruction.result, _derived_name(instruction, names, layout)
            if not wanted or len(wanted) > _LONGEST_DERIVED_NAME:
                wanted = str(target)
                if wanted not in suffixes:
                    names[target], suffixes[wanted] = wanted, 0
                    continue
        else:
            continue
        if wanted and target not in names:
            if not wanted.isascii() or not wanted.isalnum():
                wanted = re.sub(rb"\W", b"_", wanted.encode("utf-8", "surrogateescape")).decode()
            name = wanted
            while name in suffixes:
                name = f"{wanted}_{suffixes[wanted]}"
                suffixes[wanted] += 1
            suffixes[name] = 0
            names[target] = name
    return names


def _derived_name(instruction: Instruction, names: dict[int, str], layout: Layout) -> str:
    opcode, operands = instruction.op, instruction.operands
    if opcode == op.Constant:
        value = number_text(operands, layout.number_type(instruction)).replace("-", "n")
        return f"{names.get(instruction.type_id, instruction.type_id)}_{value}"
    if instruction.type_id or opcode in _FIXED:
        return _FIXED.get(opcode, "")
    if opcode in _PATTERNS:
        return _PATTERNS[opcode].format(*(names.get(word, word) for word in operands), count=operands[-1])
    if opcode == op.TypeInt:
        name = _INTEGERS.get(operands[0])
        return ("" if name else "i") + str(name or operands[0]) if operands[1] else f"u{name or operands[0]}"
    if opcode == op.TypeFloat:
        usual = _FLOATS.get(operands[0], f"fp{operands[0]}")
        return _ENCODINGS.get(operands[1], usual) if len(operands) > 1 else usual
    if opcode in (op.TypePointer, op.TypeUntypedPointerKHR):
        pointee = "".join(f"_{names.get(word, word)}" for word in operands[1:])
        return f"_ptr_{enumerant_name('StorageClass', operands[0])}{pointee}"
    if opcode == op.TypePipe:
        return f"Pipe{enumerant_name('AccessQualifier', operands[0])}"
    if opcode == op.TypeOpaque:
        return f"Opaque_{instruction.text() or '_'}"
    return f"_struct_{instruction.result}" if opcode == op.TypeStruct else ""
