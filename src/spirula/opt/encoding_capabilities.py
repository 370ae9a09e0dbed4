"""`--trim-capabilities`, on the flat instruction list.

The grammar says what each opcode and enumerant needs, but many capabilities are needed by rules in the
specification's prose. So only those are removed whose every rule is in the grammar or in this file.
"""

from __future__ import annotations

from spirula.hints import Final
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import Capability, Dim, GroupOperation, ImageFormat, RayFlags, Scope, StorageClass
from spirula.ir.grammar import name_of
from spirula.opt.encoding import declarations
from spirula.opt.encoding_debug import remove_extensions
from spirula.spirv.flat import FlatModule, Instruction, Layout, layout_of
from spirula.spirv.requirements import OPCODE, Feature, declared_capabilities, features_of, used_features

# By width: the capability for access in each storage class.
_STORAGE: Final = {
    8: {
        StorageClass.StorageBuffer: "StorageBuffer8BitAccess",
        StorageClass.Uniform: "UniformAndStorageBuffer8BitAccess",
        StorageClass.PushConstant: "StoragePushConstant8",
    },
    16: {
        StorageClass.StorageBuffer: "StorageBuffer16BitAccess",
        StorageClass.Uniform: "UniformAndStorageBuffer16BitAccess",
        StorageClass.PushConstant: "StoragePushConstant16",
        StorageClass.Input: "StorageInputOutput16",
        StorageClass.Output: "StorageInputOutput16",
    },
}
_TRIMMABLE: Final = frozenset(
    """Int8 Int16 Int64 Float16 Float64 StorageBuffer8BitAccess UniformAndStorageBuffer8BitAccess
    StoragePushConstant8 StorageBuffer16BitAccess UniformAndStorageBuffer16BitAccess StoragePushConstant16
    StorageInputOutput16 ImageMSArray StorageImageReadWithoutFormat StorageImageWriteWithoutFormat
    InterpolationFunction VulkanMemoryModelDeviceScope PhysicalStorageBufferAddresses MinLod ImageQuery
    SparseResidency DerivativeControl DemoteToHelperInvocation DrawParameters Geometry Tessellation Groups
    GroupNonUniform GroupNonUniformVote GroupNonUniformArithmetic GroupNonUniformBallot GroupNonUniformShuffle
    GroupNonUniformShuffleRelative GroupNonUniformClustered GroupNonUniformQuad GroupNonUniformPartitionedEXT
    QuadControlKHR ShaderClockKHR RayQueryKHR RayTracingKHR ComputeDerivativeGroupQuadsKHR
    ComputeDerivativeGroupLinearKHR FragmentShaderPixelInterlockEXT FragmentShaderSampleInterlockEXT
    FragmentShaderShadingRateInterlockEXT RayTraversalPrimitiveCullingKHR""".split()
)


def trim_capabilities(module: FlatModule) -> None:
    """Remove the capabilities and extensions that nothing needs. A library is left alone: its users may."""
    declared = declared_capabilities(module)
    capabilities = features_of("Capability")
    if capabilities[Capability.Linkage] in declared:
        return
    layout = layout_of(module)
    used = used_features(module, layout)
    by_name = {feature.name: feature for feature in capabilities.values()}
    offered = _implied(declared, by_name)
    staying = _implied([feature for feature in declared if feature.name not in _TRIMMABLE], by_name)
    needed = _needed_by_prose(module, layout, offered) | _needed_by_grammar(module, used, offered, staying)
    kept = [feature for feature in declared if feature.name in needed or feature.name not in _TRIMMABLE]
    for feature in declared:
        # One that is not needed itself may be all that declares one that is.
        if (_implied([feature], by_name) & needed) - _implied(kept, by_name):
            kept.append(feature)
    module.instructions = [
        instruction
        for instruction in module.instructions
        if instruction.op != op.Capability or capabilities[instruction.operands[0]] in kept
    ]
    in_use = set(layout.set_names.values())
    for feature in [*used, *[by_name[name] for name in _implied(kept, by_name)]]:
        if feature.version > module.version:
            in_use.update(feature.extensions)
    known = [extension for name in _TRIMMABLE for extension in by_name[name].extensions]
    remove_extensions(module, [extension for extension in known if extension not in in_use])


def _implied(capabilities: list[Feature], by_name: dict[str, Feature]) -> set[str]:
    """Their names, and those of all that they declare implicitly."""
    found = capabilities.copy()
    for feature in found:
        found += [by_name[name] for name in feature.capabilities if name in by_name]
    return {feature.name for feature in found}


def _needed_by_grammar(module: FlatModule, used: set[Feature], offered: set[str], staying: set[str]) -> set[str]:
    """Where any of several would do, all are kept, unless one that stays anyway is among them."""
    needed: set[str] = set()
    opcodes = features_of(OPCODE)
    # Their operation, not their opcode, says which of three capabilities these need.
    reductions = range(op.GroupNonUniformIAdd, op.GroupNonUniformLogicalXor + 1)
    for instruction in module.instructions:
        if op.GroupNonUniformIAdd <= instruction.op <= op.GroupNonUniformLogicalXor:
            if instruction.operands[1] <= GroupOperation.ExclusiveScan:
                needed.add("GroupNonUniformArithmetic")
    plain = [features_of("GroupOperation")[value] for value in range(GroupOperation.ExclusiveScan + 1)]
    decided = {opcodes[opcode] for opcode in reductions}
    if needed or opcodes[op.GroupNonUniformBallotBitCount] in used:
        decided.update(plain)
    for feature in used - decided:
        choices = offered.intersection(feature.capabilities)
        if not choices & staying:
            needed |= choices
    return needed


def _needed_by_prose(module: FlatModule, layout: Layout, offered: set[str]) -> set[str]:
    needed = _needed_by_types(module, offered)
    for instruction in module.instructions:
        opcode = instruction.op
        if opcode == op.ImageRead or opcode == op.ImageSparseRead or opcode == op.ImageWrite:
            if _lacks_format(instruction.operands[0], layout):
                needed.add(f"StorageImage{'Write' if opcode == op.ImageWrite else 'Read'}WithoutFormat")
        elif opcode == op.ExtInst:
            set_name, as_glsl = layout.set_name(instruction), op.GLSL_BASE + instruction.operands[1]
            is_glsl = set_name == "GLSL.std.450" and (
                op.GlslInterpolateAtCentroid <= as_glsl <= op.GlslInterpolateAtOffset
            )
            if is_glsl or set_name == "SPV_AMD_shader_explicit_vertex_parameter":
                needed.add("InterpolationFunction")
    if "VulkanMemoryModelDeviceScope" in offered and _may_use_device_scope(module, layout):
        needed.add("VulkanMemoryModelDeviceScope")
    if "RayTraversalPrimitiveCullingKHR" in offered and _may_skip_primitives(module, layout):
        needed.add("RayTraversalPrimitiveCullingKHR")
    return needed


def _needed_by_types(module: FlatModule, offered: set[str]) -> set[str]:
    needed: set[str] = set()
    # The widths of the numbers in each type, as one set of bits.
    widths: dict[int, int] = {}
    is_untyped = bool(module.having(op.TypeUntypedPointerKHR))
    for instruction in declarations(module):
        opcode, operands = instruction.op, instruction.operands
        if opcode == op.TypeInt or opcode == op.TypeFloat:
            width = operands[0]
            widths[instruction.result] = width if width in _STORAGE else 0
            name = f"{'Int' if opcode == op.TypeInt else 'Float'}{width}"
            has_encoding = opcode == op.TypeFloat and len(operands) > 1
            if not has_encoding:
                needed.add(name)
            # Storage capabilities may be what allows the type; an untyped pointer does not say what it accesses.
            if width in _STORAGE and (is_untyped or not (has_encoding or name in offered)):
                needed.update(_STORAGE[width].values())
        elif opcode == op.TypePointer:
            for width, by_class in _STORAGE.items():
                if widths.get(operands[1], 0) & width:
                    needed.update(_storage_capabilities(by_class, operands[0]))
        elif opcode == op.TypeImage:
            if operands[3] and operands[4] and operands[5] != 1:
                needed.add("ImageMSArray")
        elif instruction.result and not instruction.type_id:
            for index in instruction.ids:
                widths[instruction.result] = widths.get(instruction.result, 0) | widths.get(operands[index], 0)
    return needed


def _storage_capabilities(by_class: dict[int, str], storage: int) -> list[str]:
    buffer = by_class[StorageClass.StorageBuffer]
    # A Uniform block may be a storage buffer of the old kind.
    if storage == StorageClass.Uniform:
        return [buffer, by_class[storage]]
    if storage in (StorageClass.Function, StorageClass.Private, StorageClass.Workgroup):
        return []
    return [by_class.get(storage, buffer)]


def _lacks_format(image_id: int, layout: Layout) -> bool:
    image = layout.definitions.get(layout.definitions[image_id].type_id)
    if image is None or image.op != op.TypeImage:
        return True
    return image.operands[6] == ImageFormat.Unknown and image.operands[1] != Dim.SubpassData


def _may_use_device_scope(module: FlatModule, layout: Layout) -> bool:
    for instruction in module.instructions:
        for field in layout.fields(instruction):
            if field.operand.kind == "IdScope":
                scope: Instruction = layout.definitions[instruction.operands[field.start]]
                if scope.op != op.Constant or scope.operands[0] == Scope.Device:
                    return True
    return False


def _may_skip_primitives(module: FlatModule, layout: Layout) -> bool:
    for instruction in module.instructions:
        if instruction.op == op.TraceRayKHR or instruction.op == op.RayQueryInitializeKHR:
            flags = layout.definitions[instruction.operands[1 if instruction.op == op.TraceRayKHR else 2]]
            if flags.op != op.Constant or flags.operands[0] & (RayFlags.SkipTrianglesKHR | RayFlags.SkipAABBsKHR):
                return True
        elif name_of(instruction.op).startswith(("Trace", "HitObject")):
            return True
    return False
