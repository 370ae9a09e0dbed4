"""What each operation may do besides giving its value. An operation that is not listed may do anything."""

from __future__ import annotations

from spirula.hints import Final
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_grammar import INSTRUCTIONS

PURE: Final = 0
# An equal node that has already run gives the same value, but the node may not run where it did not before:
# it can be undefined behaviour, is costly, or takes derivatives.
GUARDED: Final = 1
READS: Final = 2
# Its value depends on which invocations run it together.
CONVERGENT: Final = 4
# It writes memory or is visible in some other way, so it stays even if its value is unused.
WRITES: Final = 8
ANYTHING: Final = GUARDED | READS | CONVERGENT | WRITES

_BY_CLASS: Final = {
    "Arithmetic": PURE,
    "Bit": PURE,
    "Composite": PURE,
    "Conversion": PURE,
    "Relational_and_Logical": PURE,
    "Derivative": GUARDED,
    "Image": GUARDED,
    "Non-Uniform": CONVERGENT,
}

_BY_NAME: Final = {
    PURE: """Undef SizeOf CooperativeMatrixLengthKHR CooperativeMatrixLengthNV AccessChain InBoundsAccessChain
        UntypedAccessChainKHR UntypedInBoundsAccessChainKHR FDot2MixAcc32VALVE FDot2MixAcc16VALVE FDot4MixAcc32VALVE
        CreateTensorLayoutNV TensorLayoutSetDimensionNV TensorLayoutSetStrideNV TensorLayoutSliceNV
        TensorLayoutSetClampValueNV TensorLayoutSetBlockSizeNV CreateTensorViewNV TensorViewSetDimensionNV
        TensorViewSetStrideNV TensorViewSetClipNV QPtrOffset QPtrDynamicOffset QPtrHandleArrayIndex QPtrBufferData
        QPtrToAddress QPtrFromAddress QPtrCompare""",
    GUARDED: """UDiv SDiv UMod SRem SMod ConvertFToU ConvertFToS VectorExtractDynamic VectorInsertDynamic
        PtrAccessChain InBoundsPtrAccessChain UntypedPtrAccessChainKHR UntypedInBoundsPtrAccessChainKHR PtrEqual
        PtrNotEqual PtrDiff ArrayLength UntypedArrayLengthKHR ImageTexelPointer ConvertUToAccelerationStructureKHR
        GlslInterpolateAtCentroid GlslInterpolateAtSample GlslInterpolateAtOffset QPtrBufferDynamicLength""",
    READS: """Load ImageRead ImageSparseRead ColorAttachmentReadEXT DepthAttachmentReadEXT StencilAttachmentReadEXT
        IsHelperInvocationEXT ClVloadn ClVloadHalf ClVloadHalfn ClVloadaHalfn QPtrLoad""",
    CONVERGENT: """CooperativeMatrixMulAddKHR CooperativeMatrixMulAddNV CooperativeMatrixConvertUseEXT
        CooperativeMatrixTransposeNV CompositeConstructCoopMatQCOM CompositeExtractCoopMatQCOM SubgroupBallotKHR
        SubgroupFirstInvocationKHR SubgroupAllKHR SubgroupAnyKHR SubgroupAllEqualKHR SubgroupReadInvocationKHR
        GroupNonUniformRotateKHR""",
    READS | CONVERGENT: "CooperativeMatrixLoadKHR CooperativeMatrixLoadNV",
    WRITES: "Store QPtrStore QPtrFill",
    ANYTHING: """ImageWrite CooperativeMatrixReduceEXT CompositeConstructContinuedINTEL GlslModf GlslFrexp ClFract
        ClFrexp ClLgammaR ClModf ClRemquo ClSincos ClVstoren ClVstoreHalf ClVstoreHalfR ClVstoreHalfn ClVstoreHalfnR
        ClVstoreaHalfn ClVstoreaHalfnR ClPrintf ClPrefetch""",
}


def _table() -> list[int]:
    effects = [ANYTHING] * op.GLSL_BASE + [PURE] * (op.OWN_BASE - op.GLSL_BASE)
    effects += [ANYTHING] * (op.COUNT - op.OWN_BASE)
    for row in INSTRUCTIONS:
        if row[1].startswith(("RayQueryGet", "HitObjectIs")):
            effects[row[0]] = READS
        else:
            effects[row[0]] = _BY_CLASS.get(row[2], ANYTHING)
    for effect, names in _BY_NAME.items():
        for name in names.split():
            effects[getattr(op, name)] = effect
    return effects


EFFECTS: Final = _table()

_DECLARING_CLASSES: Final = (
    "Debug",
    "Annotation",
    "Mode-Setting",
    "Type-Declaration",
    "Constant-Creation",
    "Graph",
)
_DECLARING_OPS: Final = (op.Extension, op.ExtInstImport, op.Function, op.FunctionParameter, op.FunctionEnd)
_DECLARATIONS: Final = [False] * op.COUNT
for _row in INSTRUCTIONS:
    _DECLARATIONS[_row[0]] = _row[2] in _DECLARING_CLASSES or _row[0] in _DECLARING_OPS


def is_declaration(opcode: int) -> bool:
    """Whether the instruction never stands in a block."""
    return _DECLARATIONS[opcode]


def is_terminator(opcode: int) -> bool:
    """Whether the instruction leaves the function."""
    return (
        op.Kill <= opcode <= op.Unreachable
        or opcode == op.TerminateInvocation
        or opcode == op.IgnoreIntersectionKHR
        or opcode == op.TerminateRayKHR
        or opcode == op.EmitMeshTasksEXT
        or opcode == op.AbortKHR
    )
