"""Remake the generated tables of `spirula.ir` from Khronos's JSON grammars.

Usage: python scripts/generate_grammar.py SPIRV_HEADERS/include/spirv/unified1
"""

import json
import keyword
import sys
from pathlib import Path

from grammar_additions import extend

OUTPUT = Path(__file__).resolve().parent.parent / "src/spirula/ir"
HEADER = (
    '"""{}\n\nMade by scripts/generate_grammar.py from the Khronos Group\'s SPIR-V grammars (MIT licence).\n"""\n\n'
)

# The name that OpExtInstImport gives (a version may follow it), and the grammar's file.
EXTENDED_SETS = {
    "GLSL.std.450": "glsl.std.450",
    "OpenCL.std": "opencl.std.100",
    "DebugInfo": "debuginfo",
    "OpenCL.DebugInfo.100": "opencl.debuginfo.100",
    "NonSemantic.Shader.DebugInfo.": "nonsemantic.shader.debuginfo",
    "NonSemantic.ClspvReflection.": "nonsemantic.clspvreflection",
    "NonSemantic.VkspReflection": "nonsemantic.vkspreflection",
    "NonSemantic.DebugPrintf": "nonsemantic.debugprintf",
    "NonSemantic.DebugBreak": "nonsemantic.debugbreak",
    "SPV_AMD_gcn_shader": "spv-amd-gcn-shader",
    "SPV_AMD_shader_ballot": "spv-amd-shader-ballot",
    "SPV_AMD_shader_explicit_vertex_parameter": "spv-amd-shader-explicit-vertex-parameter",
    "SPV_AMD_shader_trinary_minmax": "spv-amd-shader-trinary-minmax",
    "TOSA.001000.1": "tosa.001000.1",
    "Arm.MotionEngine.100": "arm.motion-engine.100",
}

# The two mathematical sets get opcodes of their own, so that rules treat them like any other operation.
GLSL_BASE, OPENCL_BASE, OWN_BASE = 8000, 8200, 8500
OWN_OPS = """If Loop Scope Exit Parameter Trap DebugDeclare DebugValue DebugDefinition
    TypeQPtr QPtrLocalVariable QPtrHandleArrayIndex QPtrBufferData QPtrBufferDynamicLength
    QPtrOffset QPtrDynamicOffset QPtrLoad QPtrStore QPtrCopy QPtrFill
    QPtrGlobalVariable QPtrToAddress QPtrFromAddress QPtrCompare""".split()


def operands(listed, prefix="", own_kinds=()):
    return " ".join(
        (prefix if operand["kind"] in own_kinds else "") + operand["kind"] + operand.get("quantifier", "")
        for operand in listed
    )


def needs(entry):
    lists = (" ".join(entry.get(key, ())) for key in ("aliases", "capabilities", "extensions"))
    return (*lists, entry.get("version", "1.0"))


def enumerations(grammar, prefix=""):
    kinds = [kind for kind in grammar.get("operand_kinds", ()) if "enumerants" in kind]
    own = {kind["kind"] for kind in kinds}
    for kind in kinds:
        rows = [
            (
                int(str(entry["value"]), 0),
                entry["enumerant"],
                operands(entry.get("parameters", ()), prefix, own),
                *needs(entry),
            )
            for entry in kind["enumerants"]
        ]
        yield prefix + kind["kind"], kind["category"] == "BitEnum", rows


def block(rows, indent):
    return "".join(f"{' ' * indent}{row!r},\n" for row in rows)


def identifier(name):
    return f"_{name}" if name[0].isdigit() else f"{name}_" if keyword.iskeyword(name) else name


def grammar_source(core, extended):
    text = HEADER.format("SPIR-V's instructions and enumerations, as data.")
    text += "# opcode, name, class, operand kinds, aliases, capabilities, extensions, first version\n"
    text += "INSTRUCTIONS: tuple[tuple[int, str, str, str, str, str, str, str], ...] = (\n"
    text += block(
        (
            (
                entry["opcode"],
                entry["opname"][2:],
                entry["class"],
                operands(entry.get("operands", ())),
                *needs(entry),
            )
            for entry in core["instructions"]
        ),
        4,
    )
    text += ")\n\n# set: number, name, operand kinds\n"
    text += "EXTENDED: dict[str, tuple[tuple[int, str, str], ...]] = {\n"
    kinds = list(enumerations(core))
    for name, grammar in extended.items():
        prefix = name.rstrip(".") + ":"
        own = {kind["kind"] for kind in grammar.get("operand_kinds", ())}
        if not name.startswith("NonSemantic."):
            kinds += enumerations(grammar, prefix)
        rows = (
            (entry["opcode"], entry["opname"], operands(entry.get("operands", ()), prefix, own))
            for entry in grammar["instructions"]
        )
        text += f"    {name!r}: (\n{block(rows, 8)}    ),\n"
    text += "}\n\n# kind: is a mask; value, name, parameter kinds, aliases, capabilities, extensions, first version\n"
    text += "ENUMERATIONS: dict[str, tuple[bool, tuple[tuple[int, str, str, str, str, str, str], ...]]] = {\n"
    for name, is_mask, rows in kinds:
        text += f"    {name!r}: ({is_mask}, (\n{block(rows, 8)}    )),\n"
    return text + "}\n"


def opcode_source(core, extended):
    assert max(entry["opcode"] for entry in core["instructions"]) < GLSL_BASE
    names = [(entry["opname"][2:], entry["opcode"]) for entry in core["instructions"]]
    names += [("GLSL_BASE", GLSL_BASE), ("OPENCL_BASE", OPENCL_BASE), ("OWN_BASE", OWN_BASE)]
    for entry in extended["GLSL.std.450"]["instructions"]:
        names.append(("Glsl" + entry["opname"], GLSL_BASE + entry["opcode"]))
    for entry in extended["OpenCL.std"]["instructions"]:
        names.append(("Cl" + entry["opname"].title().replace("_", ""), OPENCL_BASE + entry["opcode"]))
    names += [(name, OWN_BASE + index) for index, name in enumerate(OWN_OPS)]
    names.append(("COUNT", OWN_BASE + len(OWN_OPS)))
    assert len(dict(names)) == len(names)
    text = HEADER.format("The IR's opcodes: SPIR-V's, then GLSL.std.450's and OpenCL.std's, then its own.")
    text += "from spirula.hints import Final\n\n" + "".join(f"{name}: Final = {value}\n" for name, value in names)
    return text + f"\nOWN_NAMES: Final = {tuple(OWN_OPS)!r}\n"


def enumeration_source(core):
    text = HEADER.format("SPIR-V's enumerants, as plain integers that compiled code can inline.")
    text += "from spirula.hints import Final\n"
    for name, _, rows in enumerations(core):
        text += f"\n\nclass {name}:\n" + "".join(f"    {identifier(row[1])}: Final = {row[0]}\n" for row in rows)
    return text


def main(folder):
    def load(name):
        return json.loads((Path(folder) / f"{name}.grammar.json").read_text(encoding="utf-8"))

    core = load("spirv.core")
    extend(core)
    extended = {name: load(f"extinst.{file}") for name, file in EXTENDED_SETS.items()}
    (OUTPUT / "generated_grammar.py").write_text(grammar_source(core, extended), encoding="utf-8")
    (OUTPUT / "generated_opcodes.py").write_text(opcode_source(core, extended), encoding="utf-8")
    (OUTPUT / "generated_enums.py").write_text(enumeration_source(core), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1])
