"""The device features that each SPIR-V capability and extension needs, from Vulkan's "SPIR-V Environment"."""

from __future__ import annotations

from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import ExecutionMode, StorageClass
from spirula.ir.grammar import enumerant_name
from spirula.ir.module import Module

VULKAN_1_1, VULKAN_1_2, VULKAN_1_3 = (1 << 22 | minor << 12 for minor in (1, 2, 3))

# Each VkPhysicalDevice... structure of features: the version that has it in core, the extension that has it
# before that, and then its features with the capabilities that need them.
STRUCTURES: dict[str, tuple[int | None, str, str]] = {
    "Features2": (0, "", "shaderFloat64=Float64 shaderInt64=Int64 shaderInt16=Int16"),
    "16BitStorageFeatures": (
        VULKAN_1_1,
        "",
        """storageBuffer16BitAccess=StorageBuffer16BitAccess storagePushConstant16=StoragePushConstant16
        uniformAndStorageBuffer16BitAccess=UniformAndStorageBuffer16BitAccess""",
    ),
    "VariablePointersFeatures": (
        VULKAN_1_1,
        "",
        """variablePointersStorageBuffer=VariablePointersStorageBuffer,VariablePointers
        variablePointers=VariablePointers""",
    ),
    "8BitStorageFeatures": (
        VULKAN_1_2,
        "VK_KHR_8bit_storage",
        """storageBuffer8BitAccess=StorageBuffer8BitAccess storagePushConstant8=StoragePushConstant8
        uniformAndStorageBuffer8BitAccess=UniformAndStorageBuffer8BitAccess""",
    ),
    "ShaderFloat16Int8Features": (VULKAN_1_2, "VK_KHR_shader_float16_int8", "shaderFloat16=Float16 shaderInt8=Int8"),
    "ShaderAtomicInt64Features": (VULKAN_1_2, "VK_KHR_shader_atomic_int64", "shaderBufferInt64Atomics=Int64Atomics"),
    "BufferDeviceAddressFeatures": (VULKAN_1_2, "", "bufferDeviceAddress=PhysicalStorageBufferAddresses"),
    "VulkanMemoryModelFeatures": (
        VULKAN_1_2,
        "VK_KHR_vulkan_memory_model",
        "vulkanMemoryModel=VulkanMemoryModel vulkanMemoryModelDeviceScope=VulkanMemoryModelDeviceScope",
    ),
    "DescriptorIndexingFeatures": (
        VULKAN_1_2,
        "VK_EXT_descriptor_indexing",
        """runtimeDescriptorArray=RuntimeDescriptorArray
        shaderStorageBufferArrayNonUniformIndexing=StorageBufferArrayNonUniformIndexing
        shaderUniformBufferArrayNonUniformIndexing=UniformBufferArrayNonUniformIndexing""",
    ),
    "ScalarBlockLayoutFeatures": (VULKAN_1_2, "VK_EXT_scalar_block_layout", ""),
    "UniformBufferStandardLayoutFeatures": (VULKAN_1_2, "VK_KHR_uniform_buffer_standard_layout", ""),
    "ShaderSubgroupExtendedTypesFeatures": (VULKAN_1_2, "VK_KHR_shader_subgroup_extended_types", ""),
    "ShaderIntegerDotProductFeatures": (
        VULKAN_1_3,
        "VK_KHR_shader_integer_dot_product",
        "shaderIntegerDotProduct=DotProduct",
    ),
    "Maintenance4Features": (VULKAN_1_3, "VK_KHR_maintenance4", "maintenance4=LocalSizeId"),
    "SubgroupSizeControlFeatures": (VULKAN_1_3, "VK_EXT_subgroup_size_control", "subgroupSizeControl=subgroup"),
    "ZeroInitializeWorkgroupMemoryFeatures": (
        VULKAN_1_3,
        "VK_KHR_zero_initialize_workgroup_memory",
        "shaderZeroInitializeWorkgroupMemory=WorkgroupInitializer",
    ),
    "ShaderAtomicFloatFeaturesEXT": (
        None,
        "VK_EXT_shader_atomic_float",
        "shaderBufferFloat32AtomicAdd=AtomicFloat32AddEXT shaderBufferFloat64AtomicAdd=AtomicFloat64AddEXT",
    ),
    "ShaderAtomicFloat2FeaturesEXT": (
        None,
        "VK_EXT_shader_atomic_float2",
        """shaderBufferFloat16AtomicAdd=AtomicFloat16AddEXT shaderBufferFloat16AtomicMinMax=AtomicFloat16MinMaxEXT
        shaderBufferFloat32AtomicMinMax=AtomicFloat32MinMaxEXT
        shaderBufferFloat64AtomicMinMax=AtomicFloat64MinMaxEXT""",
    ),
    "WorkgroupMemoryExplicitLayoutFeaturesKHR": (
        None,
        "VK_KHR_workgroup_memory_explicit_layout",
        """workgroupMemoryExplicitLayout=WorkgroupMemoryExplicitLayoutKHR
        workgroupMemoryExplicitLayout8BitAccess=WorkgroupMemoryExplicitLayout8BitAccessKHR
        workgroupMemoryExplicitLayout16BitAccess=WorkgroupMemoryExplicitLayout16BitAccessKHR""",
    ),
    "CooperativeMatrixFeaturesKHR": (None, "VK_KHR_cooperative_matrix", "cooperativeMatrix=CooperativeMatrixKHR"),
    "ShaderClockFeaturesKHR": (None, "VK_KHR_shader_clock", "shaderSubgroupClock=ShaderClockKHR"),
    "ShaderSubgroupRotateFeaturesKHR": (
        None,
        "VK_KHR_shader_subgroup_rotate",
        "shaderSubgroupRotate=GroupNonUniformRotateKHR",
    ),
    "ShaderExpectAssumeFeaturesKHR": (None, "VK_KHR_shader_expect_assume", "shaderExpectAssume=ExpectAssumeKHR"),
    "ShaderFloatControls2FeaturesKHR": (None, "VK_KHR_shader_float_controls2", "shaderFloatControls2=FloatControls2"),
    "ShaderQuadControlFeaturesKHR": (None, "VK_KHR_shader_quad_control", "shaderQuadControl=QuadControlKHR"),
    "ShaderMaximalReconvergenceFeaturesKHR": (
        None,
        "VK_KHR_shader_maximal_reconvergence",
        "shaderMaximalReconvergence=MaximallyReconvergesKHR",
    ),
}
# The `vulkan` package is older than these. Each has one feature, and this structure type.
NEWER_STRUCTURES = {
    "ShaderSubgroupRotateFeaturesKHR": 1000416000,
    "ShaderExpectAssumeFeaturesKHR": 1000544000,
    "ShaderFloatControls2FeaturesKHR": 1000528000,
    "ShaderQuadControlFeaturesKHR": 1000235000,
    "ShaderMaximalReconvergenceFeaturesKHR": 1000434000,
}
# No capability says that a module relies on these, so they are on wherever the device has them.
WHERE_PRESENT = frozenset(
    """robustBufferAccess shaderUniformBufferArrayDynamicIndexing shaderStorageBufferArrayDynamicIndexing
    scalarBlockLayout uniformBufferStandardLayout shaderSubgroupExtendedTypes shaderSharedInt64Atomics
    shaderBufferFloat32Atomics shaderSharedFloat32Atomics shaderSharedFloat32AtomicAdd
    shaderSharedFloat32AtomicMinMax workgroupMemoryExplicitLayoutScalarBlockLayout""".split()
)
SUBGROUP_BITS = {
    f"GroupNonUniform{kind}": 1 << bit
    for bit, kind in enumerate(",Vote,Arithmetic,Ballot,Shuffle,ShuffleRelative,Clustered,Quad".split(","))
}
EXTENSIONS = {"SubgroupBallotKHR": "VK_EXT_shader_subgroup_ballot", "SubgroupVoteKHR": "VK_EXT_shader_subgroup_vote"}
NEEDS_NOTHING = frozenset(
    """Matrix Shader ShaderNonUniform UniformBufferArrayDynamicIndexing StorageBufferArrayDynamicIndexing
    DotProductInputAll DotProductInput4x8Bit DotProductInput4x8BitPacked DenormPreserve DenormFlushToZero
    SignedZeroInfNanPreserve RoundingModeRTE RoundingModeRTZ DeviceGroup ImageQuery Image1D Sampled1D
    SampledBuffer ImageBuffer StorageImageExtendedFormats DerivativeControl""".split()
)
_MODES = (ExecutionMode.LocalSizeId, ExecutionMode.MaximallyReconvergesKHR)


def demands_of(module: Module) -> list[str]:
    """The module's capabilities, and whatever else in it needs a feature."""
    demands = [enumerant_name("Capability", capability) for capability in module.capabilities]
    demands += [
        enumerant_name("ExecutionMode", mode.literals[0]) for mode in module.modes if mode.literals[0] in _MODES
    ]
    for variable in module.variables():
        if variable.op == op.Variable and variable.type.storage == StorageClass.Workgroup and variable.args:
            demands.append("WorkgroupInitializer")
    return [demand for demand in demands if demand not in NEEDS_NOTHING]


def features_for(demand: str) -> list[str]:
    pairs = [pair.split("=") for _, _, text in STRUCTURES.values() for pair in text.split()]
    return [feature for feature, demands in pairs if demand in demands.split(",")]
