"""What SPIRV-Tools 2026.4 and glslang already know, and the grammar of SPIRV-Headers 1.4.350 lacks.

The rows were read off spirv-dis and spirv-val. One goes once a release of the grammar has it.
"""

MICROSCALING = "SPV_EXT_ocp_microscaling_types"
MAINTENANCE = "SPV_EXT_cooperative_matrix_maintenance1"
GATHERS = "ImageGatherLinearQCOM ImageGatherExtendedModesQCOM"

# opcode, name, class, operand kinds, capabilities
INSTRUCTIONS = (
    (4195, "OpBitcastExtractEXT", "Conversion", "IdResultType IdResult IdRef IdRef", "BitcastExtractEXT"),
    (4545, "OpImageGatherQCOM", "Image", "IdResultType IdResult IdRef IdRef IdRef IdRef ImageOperands?", GATHERS),
    (5363, "OpCooperativeMatrixGetCoordinateEXT", "Reserved", "IdResultType IdResult IdRef IdRef", "CooperativeMatrixGetCoordinateEXT"),
    (6258, "OpPredicatedLoadINTEL", "Memory", "IdResultType IdResult IdRef IdRef IdRef MemoryAccess?", "PredicatedIOINTEL"),
    (6259, "OpPredicatedStoreINTEL", "Memory", "IdRef IdRef IdRef MemoryAccess?", "PredicatedIOINTEL"),
)  # fmt: skip

# kind, value, name, parameter kinds, capabilities, extensions
ENUMERANTS = (
    ("SourceLanguage", 14, "Pred", "", "", ""),
    ("SourceLanguage", 15, "ApilaJai", "", "", ""),
    ("ExecutionMode", 6031, "OpacityMicromapIdKHR", "IdRef", "RayTracingOpacityMicromapExecutionModeKHR", ""),
    ("LinkageType", 3, "WeakAMD", "", "WeakLinkageAMD", ""),
    ("Decoration", 5440, "CooperativeMatrixTransposeEXT", "", "CooperativeMatrixConversionsEXT", ""),
    ("Decoration", 7040, "IntrinsicSAMSUNG", "LiteralInteger", "IntrinsicSAMSUNG", ""),
    ("LoopControl", 1 << 28, "MultipleWaitQueuesQCOM", "LiteralInteger", "MultipleWaitQueuesQCOM", ""),
    ("TensorAddressingOperands", 4, "DecodeVectorFunc", "IdRef", "CooperativeMatrixDecodeVectorNV", ""),
    ("FPEncoding", 4223, "Float6E2M3EXT", "", "Float6EXT", ""),
    ("FPEncoding", 4224, "Float6E3M2EXT", "", "Float6EXT", ""),
    ("FPEncoding", 4225, "Float4E2M1EXT", "", "Float4EXT", ""),
    ("FPEncoding", 4226, "Float8UnsignedE8M0EXT", "", "Float8UnsignedE8M0EXT", ""),
    ("FPEncoding", 4227, "MXInt8EXT", "", "MXInt8EXT", ""),
    ("Capability", 4228, "Float6EXT", "", "", MICROSCALING),
    ("Capability", 4229, "Float4EXT", "", "", MICROSCALING),
    ("Capability", 4230, "Float8UnsignedE8M0EXT", "", "", MICROSCALING),
    ("Capability", 4231, "MXInt8EXT", "", "", MICROSCALING),
    ("Capability", 4232, "BitcastExtractEXT", "", "", MICROSCALING),
    ("Capability", 4539, "MultipleWaitQueuesQCOM", "", "", "SPV_QCOM_multiple_wait_queues"),
    ("Capability", 4543, "ImageGatherLinearQCOM", "", "", "SPV_QCOM_image_processing3"),
    ("Capability", 4544, "ImageGatherExtendedModesQCOM", "", "", "SPV_QCOM_image_processing3"),
    ("Capability", 5181, "WeakLinkageAMD", "", "Linkage", "SPV_AMD_weak_linkage"),
    ("Capability", 5429, "CooperativeMatrixConversionsEXT", "", "", MAINTENANCE),
    ("Capability", 5438, "CooperativeMatrixGetCoordinateEXT", "", "", MAINTENANCE),
    ("Capability", 5447, "CooperativeMatrixDecodeVectorNV", "", "CooperativeMatrixBlockLoadsNV", "SPV_NV_cooperative_matrix_decode_vector"),
    ("Capability", 6032, "RayTracingOpacityMicromapExecutionModeKHR", "", "", "SPV_KHR_opacity_micromap"),
    ("Capability", 6257, "PredicatedIOINTEL", "", "", "SPV_INTEL_predicated_io"),
    ("Capability", 6265, "RoundedDivideSqrtINTEL", "", "", "SPV_INTEL_rounded_divide_sqrt"),
    ("Capability", 7041, "IntrinsicSAMSUNG", "", "", "SPV_SAMSUNG_intrinsic"),
)  # fmt: skip

# The old name, which stays as an alias: the new one, and the extension that now provides it too.
RENAMED = {
    "CooperativeMatrixPerElementOperationsNV": ("CooperativeMatrixPerElementOperationsEXT", MAINTENANCE),
    "CooperativeMatrixReductionsNV": ("CooperativeMatrixReductionsEXT", MAINTENANCE),
    "RayTracingOpacityMicromapEXT": ("RayTracingOpacityMicromapKHR", "SPV_KHR_opacity_micromap"),
    "ForceOpacityMicromap2StateEXT": ("ForceOpacityMicromap2StateKHR", ""),
    "SplitBarrierINTEL": ("SplitBarrierEXT", "SPV_EXT_split_barrier"),
    "OpControlBarrierArriveINTEL": ("OpControlBarrierArriveEXT", ""),
    "OpControlBarrierWaitINTEL": ("OpControlBarrierWaitEXT", ""),
    "OpCooperativeMatrixConvertNV": ("OpCooperativeMatrixConvertUseEXT", ""),
    "OpCooperativeMatrixPerElementOpNV": ("OpCooperativeMatrixPerElementOpEXT", ""),
    "OpCooperativeMatrixReduceNV": ("OpCooperativeMatrixReduceEXT", ""),
}


def _operands(kinds):
    return [{"kind": kind.rstrip("?"), "quantifier": "?" if kind.endswith("?") else ""} for kind in kinds.split()]


def extend(core):
    enumerants = {kind["kind"]: kind["enumerants"] for kind in core["operand_kinds"] if "enumerants" in kind}
    for opcode, name, family, kinds, capabilities in INSTRUCTIONS:
        row = {"opcode": opcode, "opname": name, "class": family, "operands": _operands(kinds)}
        core["instructions"].append(row | {"capabilities": capabilities.split(), "version": "None"})
    core["instructions"].sort(key=lambda row: row["opcode"])
    for kind, value, name, parameters, capabilities, extensions in ENUMERANTS:
        row = {"value": value, "enumerant": name, "parameters": _operands(parameters)}
        needs = {"capabilities": capabilities.split(), "extensions": extensions.split()}
        enumerants[kind].append(row | needs | {"version": "None" if capabilities or extensions else "1.0"})
    for row in core["instructions"] + [row for rows in enumerants.values() for row in rows]:
        key = "opname" if "opname" in row else "enumerant"
        if row[key] in RENAMED:
            row["aliases"] = [row[key], *row.get("aliases", ())]
            row[key], extension = RENAMED[row[key]]
            row["extensions"] = row.get("extensions", []) + extension.split()
        row["capabilities"] = [RENAMED.get(name, (name,))[0] for name in row.get("capabilities", ())]
