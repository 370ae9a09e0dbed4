"""What a module's instructions need: capabilities, extensions and a version of SPIR-V."""

from __future__ import annotations

from spirula.hints import Final, final
from spirula.ir import generated_opcodes as op
from spirula.ir import grammar
from spirula.ir.generated_enums import Capability, Decoration, StorageClass
from spirula.ir.generated_grammar import ENUMERATIONS, INSTRUCTIONS
from spirula.spirv.binary import FIRST_VERSION, LAST_VERSION
from spirula.spirv.flat import FlatModule, Instruction, Layout, layout_of

OPCODE: Final = "opcode"
NEVER_CORE: Final = 1 << 24

# The versions that these extensions' own specifications ask for; the grammar does not say.
_EXTENSION_VERSIONS: Final = {
    "SPV_KHR_vulkan_memory_model": 0x10300,
    "SPV_QCOM_cooperative_matrix_conversion": 0x10300,
    "SPV_KHR_workgroup_memory_explicit_layout": 0x10400,
    "SPV_EXT_mesh_shader": 0x10400,
    "SPV_NV_shader_invocation_reorder": 0x10400,
    "SPV_EXT_shader_invocation_reorder": 0x10400,
    "SPV_NV_cluster_acceleration_structure": 0x10400,
    "SPV_NV_linear_swept_spheres": 0x10400,
    "SPV_QCOM_image_processing": 0x10400,
    "SPV_QCOM_image_processing2": 0x10400,
}


@final
class Feature:
    """An opcode or an enumerant.

    It needs any one of `capabilities` (a capability itself declares them all), and below `version` any one of
    `extensions`.
    """

    def __init__(self, name: str, capabilities: str, extensions: str, version: str) -> None:
        self.name = name
        self.capabilities = capabilities.split()
        self.extensions = extensions.split()
        self.version = NEVER_CORE if version == "None" else FIRST_VERSION | int(version[2:]) << 8


_features: Final[dict[str, dict[int, Feature]]] = {}


def features_of(kind: str) -> dict[int, Feature]:
    """The enumerants of an operand kind, or the instructions for OPCODE."""
    if kind not in _features:
        if kind == OPCODE:
            _features[kind] = {row[0]: Feature(row[1], row[5], row[6], row[7]) for row in INSTRUCTIONS}
        else:
            _features[kind] = {row[0]: Feature(row[1], row[4], row[5], row[6]) for row in ENUMERATIONS[kind][1]}
    return _features[kind]


def used_features(module: FlatModule, layout: Layout) -> set[Feature]:
    """Every opcode and enumerant of the module, except the capabilities that it declares."""
    opcodes = features_of(OPCODE)
    used: set[Feature] = set()
    for instruction in module.instructions:
        if not instruction.is_known:
            continue
        used.add(opcodes[instruction.op])
        if len(instruction.ids) == len(instruction.operands) or instruction.op == op.Capability:
            continue
        for field in layout.fields(instruction):
            operand, value = field.operand, instruction.operands[field.start]
            if operand.form == grammar.VALUE:
                used.add(features_of(operand.kind)[value])
            elif operand.form == grammar.MASK and value:
                used.update([feature for bit, feature in features_of(operand.kind).items() if bit & value])
    return used


def declared_capabilities(module: FlatModule) -> list[Feature]:
    return [features_of("Capability")[declaration.operands[0]] for declaration in module.having(op.Capability)]


def lowest_version(module: FlatModule) -> int:
    """The oldest SPIR-V that has everything that the module uses."""
    layout = layout_of(module)
    extensions = {declaration.text() for declaration in module.having(op.Extension)}
    versions = [_EXTENSION_VERSIONS.get(extension, FIRST_VERSION) for extension in extensions]
    for feature in [*used_features(module, layout), *declared_capabilities(module)]:
        if feature.version != NEVER_CORE and extensions.isdisjoint(feature.extensions):
            versions.append(feature.version)
    if any(name.startswith("NonSemantic.") for name in layout.set_names.values()):
        versions.append(FIRST_VERSION if "SPV_KHR_non_semantic_info" in extensions else LAST_VERSION)
    is_kernel = any(one.operands[0] == Capability.Kernel for one in module.having(op.Capability))
    if any(_needs_version_1_4(instruction, layout, is_kernel) for instruction in module.instructions):
        versions.append(0x10400)
    return max([FIRST_VERSION, *versions])


def _needs_version_1_4(instruction: Instruction, layout: Layout, is_kernel: bool) -> bool:
    """SPIR-V 1.4 let several old instructions take more kinds of operand."""
    opcode, operands = instruction.op, instruction.operands
    if not instruction.is_known:
        return False
    if opcode == op.EntryPoint:
        classes = [_storage_class(operands[index], layout) for index in instruction.ids[1:]]
        return any(storage != StorageClass.Input and storage != StorageClass.Output for storage in classes)
    if opcode == op.Decorate and operands[1] == Decoration.NonWritable:
        return _storage_class(operands[0], layout) in (StorageClass.Function, StorageClass.Private)
    if opcode == op.SpecConstantOp and operands[0] == op.UConvert:
        return not is_kernel
    if opcode == op.CopyMemory or opcode == op.CopyMemorySized:
        return len([field for field in layout.fields(instruction) if field.operand.form == grammar.MASK]) > 1
    if opcode == op.Select or (opcode == op.SpecConstantOp and operands[0] == op.Select):
        result, condition = layout.definitions.get(instruction.type_id), layout.definitions.get(operands[-3])
        if result is not None and condition is not None and result.op == op.TypeVector:
            condition_type = layout.definitions.get(condition.type_id)
            return condition_type is not None and condition_type.op == op.TypeBool
        return result is not None and result.op in (op.TypeMatrix, op.TypeArray, op.TypeStruct)
    return False


def _storage_class(variable: int, layout: Layout) -> int:
    found = layout.definitions.get(variable)
    is_variable = found is not None and (found.op == op.Variable or found.op == op.UntypedVariableKHR)
    return found.operands[0] if found is not None and is_variable else -1
