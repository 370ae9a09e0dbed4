"""Names that spirv-dis 2026.4 already prints, but that no release of Khronos's grammar has yet.

The assembler takes both spellings. A row goes once the generated grammar has its new name.
"""

NEW_NAMES = {
    "CooperativeMatrixPerElementOperationsNV": "CooperativeMatrixPerElementOperationsEXT",
    "CooperativeMatrixReductionsNV": "CooperativeMatrixReductionsEXT",
    "RayTracingOpacityMicromapEXT": "RayTracingOpacityMicromapKHR",
    "SplitBarrierINTEL": "SplitBarrierEXT",
    "OpControlBarrierArriveINTEL": "OpControlBarrierArriveEXT",
    "OpControlBarrierWaitINTEL": "OpControlBarrierWaitEXT",
    "OpCooperativeMatrixConvertNV": "OpCooperativeMatrixConvertUseEXT",
    "OpCooperativeMatrixPerElementOpNV": "OpCooperativeMatrixPerElementOpEXT",
    "OpCooperativeMatrixReduceNV": "OpCooperativeMatrixReduceEXT",
}


def newest_name(name: str) -> str:
    return NEW_NAMES.get(name, name)
