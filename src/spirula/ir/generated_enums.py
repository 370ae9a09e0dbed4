"""SPIR-V's enumerants, as plain integers that compiled code can inline.

Made by scripts/generate_grammar.py from the Khronos Group's SPIR-V grammars (MIT licence).
"""

from spirula.hints import Final


class ImageOperands:
    None_: Final = 0
    Bias: Final = 1
    Lod: Final = 2
    Grad: Final = 4
    ConstOffset: Final = 8
    Offset: Final = 16
    ConstOffsets: Final = 32
    Sample: Final = 64
    MinLod: Final = 128
    MakeTexelAvailable: Final = 256
    MakeTexelVisible: Final = 512
    NonPrivateTexel: Final = 1024
    VolatileTexel: Final = 2048
    SignExtend: Final = 4096
    ZeroExtend: Final = 8192
    Nontemporal: Final = 16384
    Offsets: Final = 65536


class FPFastMathMode:
    None_: Final = 0
    NotNaN: Final = 1
    NotInf: Final = 2
    NSZ: Final = 4
    AllowRecip: Final = 8
    Fast: Final = 16
    AllowContract: Final = 65536
    AllowReassoc: Final = 131072
    AllowTransform: Final = 262144


class SelectionControl:
    None_: Final = 0
    Flatten: Final = 1
    DontFlatten: Final = 2


class LoopControl:
    None_: Final = 0
    Unroll: Final = 1
    DontUnroll: Final = 2
    DependencyInfinite: Final = 4
    DependencyLength: Final = 8
    MinIterations: Final = 16
    MaxIterations: Final = 32
    IterationMultiple: Final = 64
    PeelCount: Final = 128
    PartialCount: Final = 256
    InitiationIntervalALTERA: Final = 65536
    MaxConcurrencyALTERA: Final = 131072
    DependencyArrayALTERA: Final = 262144
    PipelineEnableALTERA: Final = 524288
    LoopCoalesceALTERA: Final = 1048576
    MaxInterleavingALTERA: Final = 2097152
    SpeculatedIterationsALTERA: Final = 4194304
    NoFusionALTERA: Final = 8388608
    LoopCountALTERA: Final = 16777216
    MaxReinvocationDelayALTERA: Final = 33554432
    MultipleWaitQueuesQCOM: Final = 268435456


class FunctionControl:
    None_: Final = 0
    Inline: Final = 1
    DontInline: Final = 2
    Pure: Final = 4
    Const: Final = 8
    OptNoneEXT: Final = 65536


class MemorySemantics:
    Relaxed: Final = 0
    Acquire: Final = 2
    Release: Final = 4
    AcquireRelease: Final = 8
    SequentiallyConsistent: Final = 16
    UniformMemory: Final = 64
    SubgroupMemory: Final = 128
    WorkgroupMemory: Final = 256
    CrossWorkgroupMemory: Final = 512
    AtomicCounterMemory: Final = 1024
    ImageMemory: Final = 2048
    OutputMemory: Final = 4096
    MakeAvailable: Final = 8192
    MakeVisible: Final = 16384
    Volatile: Final = 32768


class MemoryAccess:
    None_: Final = 0
    Volatile: Final = 1
    Aligned: Final = 2
    Nontemporal: Final = 4
    MakePointerAvailable: Final = 8
    MakePointerVisible: Final = 16
    NonPrivatePointer: Final = 32
    AliasScopeINTELMask: Final = 65536
    NoAliasINTELMask: Final = 131072


class KernelProfilingInfo:
    None_: Final = 0
    CmdExecTime: Final = 1


class RayFlags:
    NoneKHR: Final = 0
    OpaqueKHR: Final = 1
    NoOpaqueKHR: Final = 2
    TerminateOnFirstHitKHR: Final = 4
    SkipClosestHitShaderKHR: Final = 8
    CullBackFacingTrianglesKHR: Final = 16
    CullFrontFacingTrianglesKHR: Final = 32
    CullOpaqueKHR: Final = 64
    CullNoOpaqueKHR: Final = 128
    SkipTrianglesKHR: Final = 256
    SkipAABBsKHR: Final = 512
    ForceOpacityMicromap2StateKHR: Final = 1024


class FragmentShadingRate:
    Vertical2Pixels: Final = 1
    Vertical4Pixels: Final = 2
    Horizontal2Pixels: Final = 4
    Horizontal4Pixels: Final = 8


class RawAccessChainOperands:
    None_: Final = 0
    RobustnessPerComponentNV: Final = 1
    RobustnessPerElementNV: Final = 2


class SourceLanguage:
    Unknown: Final = 0
    ESSL: Final = 1
    GLSL: Final = 2
    OpenCL_C: Final = 3
    OpenCL_CPP: Final = 4
    HLSL: Final = 5
    CPP_for_OpenCL: Final = 6
    SYCL: Final = 7
    HERO_C: Final = 8
    NZSL: Final = 9
    WGSL: Final = 10
    Slang: Final = 11
    Zig: Final = 12
    Rust: Final = 13
    Pred: Final = 14
    ApilaJai: Final = 15


class ExecutionModel:
    Vertex: Final = 0
    TessellationControl: Final = 1
    TessellationEvaluation: Final = 2
    Geometry: Final = 3
    Fragment: Final = 4
    GLCompute: Final = 5
    Kernel: Final = 6
    TaskNV: Final = 5267
    MeshNV: Final = 5268
    RayGenerationKHR: Final = 5313
    IntersectionKHR: Final = 5314
    AnyHitKHR: Final = 5315
    ClosestHitKHR: Final = 5316
    MissKHR: Final = 5317
    CallableKHR: Final = 5318
    TaskEXT: Final = 5364
    MeshEXT: Final = 5365


class AddressingModel:
    Logical: Final = 0
    Physical32: Final = 1
    Physical64: Final = 2
    PhysicalStorageBuffer64: Final = 5348


class MemoryModel:
    Simple: Final = 0
    GLSL450: Final = 1
    OpenCL: Final = 2
    Vulkan: Final = 3


class ExecutionMode:
    Invocations: Final = 0
    SpacingEqual: Final = 1
    SpacingFractionalEven: Final = 2
    SpacingFractionalOdd: Final = 3
    VertexOrderCw: Final = 4
    VertexOrderCcw: Final = 5
    PixelCenterInteger: Final = 6
    OriginUpperLeft: Final = 7
    OriginLowerLeft: Final = 8
    EarlyFragmentTests: Final = 9
    PointMode: Final = 10
    Xfb: Final = 11
    DepthReplacing: Final = 12
    DepthGreater: Final = 14
    DepthLess: Final = 15
    DepthUnchanged: Final = 16
    LocalSize: Final = 17
    LocalSizeHint: Final = 18
    InputPoints: Final = 19
    InputLines: Final = 20
    InputLinesAdjacency: Final = 21
    Triangles: Final = 22
    InputTrianglesAdjacency: Final = 23
    Quads: Final = 24
    Isolines: Final = 25
    OutputVertices: Final = 26
    OutputPoints: Final = 27
    OutputLineStrip: Final = 28
    OutputTriangleStrip: Final = 29
    VecTypeHint: Final = 30
    ContractionOff: Final = 31
    Initializer: Final = 33
    Finalizer: Final = 34
    SubgroupSize: Final = 35
    SubgroupsPerWorkgroup: Final = 36
    SubgroupsPerWorkgroupId: Final = 37
    LocalSizeId: Final = 38
    LocalSizeHintId: Final = 39
    NonCoherentColorAttachmentReadEXT: Final = 4169
    NonCoherentDepthAttachmentReadEXT: Final = 4170
    NonCoherentStencilAttachmentReadEXT: Final = 4171
    SubgroupUniformControlFlowKHR: Final = 4421
    PostDepthCoverage: Final = 4446
    DenormPreserve: Final = 4459
    DenormFlushToZero: Final = 4460
    SignedZeroInfNanPreserve: Final = 4461
    RoundingModeRTE: Final = 4462
    RoundingModeRTZ: Final = 4463
    NonCoherentTileAttachmentReadQCOM: Final = 4489
    TileShadingRateQCOM: Final = 4490
    EarlyAndLateFragmentTestsAMD: Final = 5017
    StencilRefReplacingEXT: Final = 5027
    CoalescingAMDX: Final = 5069
    IsApiEntryAMDX: Final = 5070
    MaxNodeRecursionAMDX: Final = 5071
    StaticNumWorkgroupsAMDX: Final = 5072
    ShaderIndexAMDX: Final = 5073
    MaxNumWorkgroupsAMDX: Final = 5077
    StencilRefUnchangedFrontAMD: Final = 5079
    StencilRefGreaterFrontAMD: Final = 5080
    StencilRefLessFrontAMD: Final = 5081
    StencilRefUnchangedBackAMD: Final = 5082
    StencilRefGreaterBackAMD: Final = 5083
    StencilRefLessBackAMD: Final = 5084
    QuadDerivativesKHR: Final = 5088
    RequireFullQuadsKHR: Final = 5089
    SharesInputWithAMDX: Final = 5102
    ArithmeticPoisonKHR: Final = 5157
    OutputLinesEXT: Final = 5269
    OutputPrimitivesEXT: Final = 5270
    DerivativeGroupQuadsKHR: Final = 5289
    DerivativeGroupLinearKHR: Final = 5290
    OutputTrianglesEXT: Final = 5298
    PixelInterlockOrderedEXT: Final = 5366
    PixelInterlockUnorderedEXT: Final = 5367
    SampleInterlockOrderedEXT: Final = 5368
    SampleInterlockUnorderedEXT: Final = 5369
    ShadingRateInterlockOrderedEXT: Final = 5370
    ShadingRateInterlockUnorderedEXT: Final = 5371
    Shader64BitIndexingEXT: Final = 5427
    SharedLocalMemorySizeINTEL: Final = 5618
    RoundingModeRTPINTEL: Final = 5620
    RoundingModeRTNINTEL: Final = 5621
    FloatingPointModeALTINTEL: Final = 5622
    FloatingPointModeIEEEINTEL: Final = 5623
    MaxWorkgroupSizeINTEL: Final = 5893
    MaxWorkDimINTEL: Final = 5894
    NoGlobalOffsetINTEL: Final = 5895
    NumSIMDWorkitemsINTEL: Final = 5896
    SchedulerTargetFmaxMhzINTEL: Final = 5903
    MaximallyReconvergesKHR: Final = 6023
    FPFastMathDefault: Final = 6028
    StreamingInterfaceINTEL: Final = 6154
    RegisterMapInterfaceINTEL: Final = 6160
    NamedBarrierCountINTEL: Final = 6417
    MaximumRegistersINTEL: Final = 6461
    MaximumRegistersIdINTEL: Final = 6462
    NamedMaximumRegistersINTEL: Final = 6463
    OpacityMicromapIdKHR: Final = 6031


class StorageClass:
    UniformConstant: Final = 0
    Input: Final = 1
    Uniform: Final = 2
    Output: Final = 3
    Workgroup: Final = 4
    CrossWorkgroup: Final = 5
    Private: Final = 6
    Function: Final = 7
    Generic: Final = 8
    PushConstant: Final = 9
    AtomicCounter: Final = 10
    Image: Final = 11
    StorageBuffer: Final = 12
    TileImageEXT: Final = 4172
    TileAttachmentQCOM: Final = 4491
    NodePayloadAMDX: Final = 5068
    CallableDataKHR: Final = 5328
    IncomingCallableDataKHR: Final = 5329
    RayPayloadKHR: Final = 5338
    HitAttributeKHR: Final = 5339
    IncomingRayPayloadKHR: Final = 5342
    ShaderRecordBufferKHR: Final = 5343
    PhysicalStorageBuffer: Final = 5349
    HitObjectAttributeNV: Final = 5385
    TaskPayloadWorkgroupEXT: Final = 5402
    HitObjectAttributeEXT: Final = 5411
    CodeSectionINTEL: Final = 5605
    DeviceOnlyALTERA: Final = 5936
    HostOnlyALTERA: Final = 5937


class Dim:
    _1D: Final = 0
    _2D: Final = 1
    _3D: Final = 2
    Cube: Final = 3
    Rect: Final = 4
    Buffer: Final = 5
    SubpassData: Final = 6
    TileImageDataEXT: Final = 4173


class SamplerAddressingMode:
    None_: Final = 0
    ClampToEdge: Final = 1
    Clamp: Final = 2
    Repeat: Final = 3
    RepeatMirrored: Final = 4


class SamplerFilterMode:
    Nearest: Final = 0
    Linear: Final = 1


class ImageFormat:
    Unknown: Final = 0
    Rgba32f: Final = 1
    Rgba16f: Final = 2
    R32f: Final = 3
    Rgba8: Final = 4
    Rgba8Snorm: Final = 5
    Rg32f: Final = 6
    Rg16f: Final = 7
    R11fG11fB10f: Final = 8
    R16f: Final = 9
    Rgba16: Final = 10
    Rgb10A2: Final = 11
    Rg16: Final = 12
    Rg8: Final = 13
    R16: Final = 14
    R8: Final = 15
    Rgba16Snorm: Final = 16
    Rg16Snorm: Final = 17
    Rg8Snorm: Final = 18
    R16Snorm: Final = 19
    R8Snorm: Final = 20
    Rgba32i: Final = 21
    Rgba16i: Final = 22
    Rgba8i: Final = 23
    R32i: Final = 24
    Rg32i: Final = 25
    Rg16i: Final = 26
    Rg8i: Final = 27
    R16i: Final = 28
    R8i: Final = 29
    Rgba32ui: Final = 30
    Rgba16ui: Final = 31
    Rgba8ui: Final = 32
    R32ui: Final = 33
    Rgb10a2ui: Final = 34
    Rg32ui: Final = 35
    Rg16ui: Final = 36
    Rg8ui: Final = 37
    R16ui: Final = 38
    R8ui: Final = 39
    R64ui: Final = 40
    R64i: Final = 41


class ImageChannelOrder:
    R: Final = 0
    A: Final = 1
    RG: Final = 2
    RA: Final = 3
    RGB: Final = 4
    RGBA: Final = 5
    BGRA: Final = 6
    ARGB: Final = 7
    Intensity: Final = 8
    Luminance: Final = 9
    Rx: Final = 10
    RGx: Final = 11
    RGBx: Final = 12
    Depth: Final = 13
    DepthStencil: Final = 14
    sRGB: Final = 15
    sRGBx: Final = 16
    sRGBA: Final = 17
    sBGRA: Final = 18
    ABGR: Final = 19


class ImageChannelDataType:
    SnormInt8: Final = 0
    SnormInt16: Final = 1
    UnormInt8: Final = 2
    UnormInt16: Final = 3
    UnormShort565: Final = 4
    UnormShort555: Final = 5
    UnormInt101010: Final = 6
    SignedInt8: Final = 7
    SignedInt16: Final = 8
    SignedInt32: Final = 9
    UnsignedInt8: Final = 10
    UnsignedInt16: Final = 11
    UnsignedInt32: Final = 12
    HalfFloat: Final = 13
    Float: Final = 14
    UnormInt24: Final = 15
    UnormInt101010_2: Final = 16
    UnormInt10X6EXT: Final = 17
    UnsignedIntRaw10EXT: Final = 19
    UnsignedIntRaw12EXT: Final = 20
    UnormInt2_101010EXT: Final = 21
    UnsignedInt10X6EXT: Final = 22
    UnsignedInt12X4EXT: Final = 23
    UnsignedInt14X2EXT: Final = 24
    UnormInt12X4EXT: Final = 25
    UnormInt14X2EXT: Final = 26


class FPRoundingMode:
    RTE: Final = 0
    RTZ: Final = 1
    RTP: Final = 2
    RTN: Final = 3


class FPDenormMode:
    Preserve: Final = 0
    FlushToZero: Final = 1


class QuantizationModes:
    TRN: Final = 0
    TRN_ZERO: Final = 1
    RND: Final = 2
    RND_ZERO: Final = 3
    RND_INF: Final = 4
    RND_MIN_INF: Final = 5
    RND_CONV: Final = 6
    RND_CONV_ODD: Final = 7


class FPOperationMode:
    IEEE: Final = 0
    ALT: Final = 1


class OverflowModes:
    WRAP: Final = 0
    SAT: Final = 1
    SAT_ZERO: Final = 2
    SAT_SYM: Final = 3


class LinkageType:
    Export: Final = 0
    Import: Final = 1
    LinkOnceODR: Final = 2
    WeakAMD: Final = 3


class AccessQualifier:
    ReadOnly: Final = 0
    WriteOnly: Final = 1
    ReadWrite: Final = 2


class HostAccessQualifier:
    NoneINTEL: Final = 0
    ReadINTEL: Final = 1
    WriteINTEL: Final = 2
    ReadWriteINTEL: Final = 3


class FunctionParameterAttribute:
    Zext: Final = 0
    Sext: Final = 1
    ByVal: Final = 2
    Sret: Final = 3
    NoAlias: Final = 4
    NoCapture: Final = 5
    NoWrite: Final = 6
    NoReadWrite: Final = 7
    RuntimeAlignedALTERA: Final = 5940


class Decoration:
    RelaxedPrecision: Final = 0
    SpecId: Final = 1
    Block: Final = 2
    BufferBlock: Final = 3
    RowMajor: Final = 4
    ColMajor: Final = 5
    ArrayStride: Final = 6
    MatrixStride: Final = 7
    GLSLShared: Final = 8
    GLSLPacked: Final = 9
    CPacked: Final = 10
    BuiltIn: Final = 11
    NoPerspective: Final = 13
    Flat: Final = 14
    Patch: Final = 15
    Centroid: Final = 16
    Sample: Final = 17
    Invariant: Final = 18
    Restrict: Final = 19
    Aliased: Final = 20
    Volatile: Final = 21
    Constant: Final = 22
    Coherent: Final = 23
    NonWritable: Final = 24
    NonReadable: Final = 25
    Uniform: Final = 26
    UniformId: Final = 27
    SaturatedConversion: Final = 28
    Stream: Final = 29
    Location: Final = 30
    Component: Final = 31
    Index: Final = 32
    Binding: Final = 33
    DescriptorSet: Final = 34
    Offset: Final = 35
    XfbBuffer: Final = 36
    XfbStride: Final = 37
    FuncParamAttr: Final = 38
    FPRoundingMode: Final = 39
    FPFastMathMode: Final = 40
    LinkageAttributes: Final = 41
    NoContraction: Final = 42
    InputAttachmentIndex: Final = 43
    Alignment: Final = 44
    MaxByteOffset: Final = 45
    AlignmentId: Final = 46
    MaxByteOffsetId: Final = 47
    SaturatedToLargestFloat8NormalConversionEXT: Final = 4216
    NoSignedWrap: Final = 4469
    NoUnsignedWrap: Final = 4470
    WeightTextureQCOM: Final = 4487
    BlockMatchTextureQCOM: Final = 4488
    BlockMatchSamplerQCOM: Final = 4499
    ExplicitInterpAMD: Final = 4999
    NodeSharesPayloadLimitsWithAMDX: Final = 5019
    NodeMaxPayloadsAMDX: Final = 5020
    TrackFinishWritingAMDX: Final = 5078
    PayloadNodeNameAMDX: Final = 5091
    PayloadNodeBaseIndexAMDX: Final = 5098
    PayloadNodeSparseArrayAMDX: Final = 5099
    PayloadNodeArraySizeAMDX: Final = 5100
    PayloadDispatchIndirectAMDX: Final = 5105
    ArrayStrideIdEXT: Final = 5124
    OffsetIdEXT: Final = 5125
    UTFEncodedKHR: Final = 5145
    OverrideCoverageNV: Final = 5248
    PassthroughNV: Final = 5250
    ViewportRelativeNV: Final = 5252
    SecondaryViewportRelativeNV: Final = 5256
    PerPrimitiveEXT: Final = 5271
    PerViewNV: Final = 5272
    PerTaskNV: Final = 5273
    PerVertexKHR: Final = 5285
    NonUniform: Final = 5300
    RestrictPointer: Final = 5355
    AliasedPointer: Final = 5356
    MemberOffsetNV: Final = 5358
    HitObjectShaderRecordBufferNV: Final = 5386
    HitObjectShaderRecordBufferEXT: Final = 5389
    BankNV: Final = 5397
    BindlessSamplerNV: Final = 5398
    BindlessImageNV: Final = 5399
    BoundSamplerNV: Final = 5400
    BoundImageNV: Final = 5401
    SIMTCallINTEL: Final = 5599
    ReferencedIndirectlyINTEL: Final = 5602
    ClobberINTEL: Final = 5607
    SideEffectsINTEL: Final = 5608
    VectorComputeVariableINTEL: Final = 5624
    FuncParamIOKindINTEL: Final = 5625
    VectorComputeFunctionINTEL: Final = 5626
    StackCallINTEL: Final = 5627
    GlobalVariableOffsetINTEL: Final = 5628
    CounterBuffer: Final = 5634
    UserSemantic: Final = 5635
    UserTypeGOOGLE: Final = 5636
    FunctionRoundingModeINTEL: Final = 5822
    FunctionDenormModeINTEL: Final = 5823
    RegisterALTERA: Final = 5825
    MemoryALTERA: Final = 5826
    NumbanksALTERA: Final = 5827
    BankwidthALTERA: Final = 5828
    MaxPrivateCopiesALTERA: Final = 5829
    SinglepumpALTERA: Final = 5830
    DoublepumpALTERA: Final = 5831
    MaxReplicatesALTERA: Final = 5832
    SimpleDualPortALTERA: Final = 5833
    MergeALTERA: Final = 5834
    BankBitsALTERA: Final = 5835
    ForcePow2DepthALTERA: Final = 5836
    StridesizeALTERA: Final = 5883
    WordsizeALTERA: Final = 5884
    TrueDualPortALTERA: Final = 5885
    BurstCoalesceALTERA: Final = 5899
    CacheSizeALTERA: Final = 5900
    DontStaticallyCoalesceALTERA: Final = 5901
    PrefetchALTERA: Final = 5902
    StallEnableALTERA: Final = 5905
    FuseLoopsInFunctionALTERA: Final = 5907
    MathOpDSPModeALTERA: Final = 5909
    AliasScopeINTEL: Final = 5914
    NoAliasINTEL: Final = 5915
    InitiationIntervalALTERA: Final = 5917
    MaxConcurrencyALTERA: Final = 5918
    PipelineEnableALTERA: Final = 5919
    BufferLocationALTERA: Final = 5921
    IOPipeStorageALTERA: Final = 5944
    FunctionFloatingPointModeINTEL: Final = 6080
    SingleElementVectorINTEL: Final = 6085
    VectorComputeCallableFunctionINTEL: Final = 6087
    MediaBlockIOINTEL: Final = 6140
    StallFreeALTERA: Final = 6151
    FPMaxErrorDecorationINTEL: Final = 6170
    LatencyControlLabelALTERA: Final = 6172
    LatencyControlConstraintALTERA: Final = 6173
    ConduitKernelArgumentALTERA: Final = 6175
    RegisterMapKernelArgumentALTERA: Final = 6176
    MMHostInterfaceAddressWidthALTERA: Final = 6177
    MMHostInterfaceDataWidthALTERA: Final = 6178
    MMHostInterfaceLatencyALTERA: Final = 6179
    MMHostInterfaceReadWriteModeALTERA: Final = 6180
    MMHostInterfaceMaxBurstALTERA: Final = 6181
    MMHostInterfaceWaitRequestALTERA: Final = 6182
    StableKernelArgumentALTERA: Final = 6183
    HostAccessINTEL: Final = 6188
    InitModeALTERA: Final = 6190
    ImplementInRegisterMapALTERA: Final = 6191
    ConditionalINTEL: Final = 6247
    CacheControlLoadINTEL: Final = 6442
    CacheControlStoreINTEL: Final = 6443
    CooperativeMatrixTransposeEXT: Final = 5440
    IntrinsicSAMSUNG: Final = 7040


class BuiltIn:
    Position: Final = 0
    PointSize: Final = 1
    ClipDistance: Final = 3
    CullDistance: Final = 4
    VertexId: Final = 5
    InstanceId: Final = 6
    PrimitiveId: Final = 7
    InvocationId: Final = 8
    Layer: Final = 9
    ViewportIndex: Final = 10
    TessLevelOuter: Final = 11
    TessLevelInner: Final = 12
    TessCoord: Final = 13
    PatchVertices: Final = 14
    FragCoord: Final = 15
    PointCoord: Final = 16
    FrontFacing: Final = 17
    SampleId: Final = 18
    SamplePosition: Final = 19
    SampleMask: Final = 20
    FragDepth: Final = 22
    HelperInvocation: Final = 23
    NumWorkgroups: Final = 24
    WorkgroupSize: Final = 25
    WorkgroupId: Final = 26
    LocalInvocationId: Final = 27
    GlobalInvocationId: Final = 28
    LocalInvocationIndex: Final = 29
    WorkDim: Final = 30
    GlobalSize: Final = 31
    EnqueuedWorkgroupSize: Final = 32
    GlobalOffset: Final = 33
    GlobalLinearId: Final = 34
    SubgroupSize: Final = 36
    SubgroupMaxSize: Final = 37
    NumSubgroups: Final = 38
    NumEnqueuedSubgroups: Final = 39
    SubgroupId: Final = 40
    SubgroupLocalInvocationId: Final = 41
    VertexIndex: Final = 42
    InstanceIndex: Final = 43
    CoreIDARM: Final = 4160
    CoreCountARM: Final = 4161
    CoreMaxIDARM: Final = 4162
    WarpIDARM: Final = 4163
    WarpMaxIDARM: Final = 4164
    SubgroupEqMask: Final = 4416
    SubgroupGeMask: Final = 4417
    SubgroupGtMask: Final = 4418
    SubgroupLeMask: Final = 4419
    SubgroupLtMask: Final = 4420
    BaseVertex: Final = 4424
    BaseInstance: Final = 4425
    DrawIndex: Final = 4426
    PrimitiveShadingRateKHR: Final = 4432
    DeviceIndex: Final = 4438
    ViewIndex: Final = 4440
    ShadingRateKHR: Final = 4444
    TileOffsetQCOM: Final = 4492
    TileDimensionQCOM: Final = 4493
    TileApronSizeQCOM: Final = 4494
    BaryCoordNoPerspAMD: Final = 4992
    BaryCoordNoPerspCentroidAMD: Final = 4993
    BaryCoordNoPerspSampleAMD: Final = 4994
    BaryCoordSmoothAMD: Final = 4995
    BaryCoordSmoothCentroidAMD: Final = 4996
    BaryCoordSmoothSampleAMD: Final = 4997
    BaryCoordPullModelAMD: Final = 4998
    FragStencilRefEXT: Final = 5014
    RemainingRecursionLevelsAMDX: Final = 5021
    ShaderIndexAMDX: Final = 5073
    SamplerHeapEXT: Final = 5122
    ResourceHeapEXT: Final = 5123
    ViewportMaskNV: Final = 5253
    SecondaryPositionNV: Final = 5257
    SecondaryViewportMaskNV: Final = 5258
    PositionPerViewNV: Final = 5261
    ViewportMaskPerViewNV: Final = 5262
    FullyCoveredEXT: Final = 5264
    TaskCountNV: Final = 5274
    PrimitiveCountNV: Final = 5275
    PrimitiveIndicesNV: Final = 5276
    ClipDistancePerViewNV: Final = 5277
    CullDistancePerViewNV: Final = 5278
    LayerPerViewNV: Final = 5279
    MeshViewCountNV: Final = 5280
    MeshViewIndicesNV: Final = 5281
    BaryCoordKHR: Final = 5286
    BaryCoordNoPerspKHR: Final = 5287
    FragSizeEXT: Final = 5292
    FragInvocationCountEXT: Final = 5293
    PrimitivePointIndicesEXT: Final = 5294
    PrimitiveLineIndicesEXT: Final = 5295
    PrimitiveTriangleIndicesEXT: Final = 5296
    CullPrimitiveEXT: Final = 5299
    LaunchIdKHR: Final = 5319
    LaunchSizeKHR: Final = 5320
    WorldRayOriginKHR: Final = 5321
    WorldRayDirectionKHR: Final = 5322
    ObjectRayOriginKHR: Final = 5323
    ObjectRayDirectionKHR: Final = 5324
    RayTminKHR: Final = 5325
    RayTmaxKHR: Final = 5326
    InstanceCustomIndexKHR: Final = 5327
    ObjectToWorldKHR: Final = 5330
    WorldToObjectKHR: Final = 5331
    HitTNV: Final = 5332
    HitKindKHR: Final = 5333
    CurrentRayTimeNV: Final = 5334
    HitTriangleVertexPositionsKHR: Final = 5335
    HitMicroTriangleVertexPositionsNV: Final = 5337
    HitMicroTriangleVertexBarycentricsNV: Final = 5344
    IncomingRayFlagsKHR: Final = 5351
    RayGeometryIndexKHR: Final = 5352
    HitIsSphereNV: Final = 5359
    HitIsLSSNV: Final = 5360
    HitSpherePositionNV: Final = 5361
    WarpsPerSMNV: Final = 5374
    SMCountNV: Final = 5375
    WarpIDNV: Final = 5376
    SMIDNV: Final = 5377
    HitLSSPositionsNV: Final = 5396
    HitKindFrontFacingMicroTriangleNV: Final = 5405
    HitKindBackFacingMicroTriangleNV: Final = 5406
    HitSphereRadiusNV: Final = 5420
    HitLSSRadiiNV: Final = 5421
    ClusterIDNV: Final = 5436
    CullMaskKHR: Final = 6021


class Scope:
    CrossDevice: Final = 0
    Device: Final = 1
    Workgroup: Final = 2
    Subgroup: Final = 3
    Invocation: Final = 4
    QueueFamily: Final = 5
    ShaderCallKHR: Final = 6


class GroupOperation:
    Reduce: Final = 0
    InclusiveScan: Final = 1
    ExclusiveScan: Final = 2
    ClusteredReduce: Final = 3
    PartitionedReduceEXT: Final = 6
    PartitionedInclusiveScanEXT: Final = 7
    PartitionedExclusiveScanEXT: Final = 8


class KernelEnqueueFlags:
    NoWait: Final = 0
    WaitKernel: Final = 1
    WaitWorkGroup: Final = 2


class Capability:
    Matrix: Final = 0
    Shader: Final = 1
    Geometry: Final = 2
    Tessellation: Final = 3
    Addresses: Final = 4
    Linkage: Final = 5
    Kernel: Final = 6
    Vector16: Final = 7
    Float16Buffer: Final = 8
    Float16: Final = 9
    Float64: Final = 10
    Int64: Final = 11
    Int64Atomics: Final = 12
    ImageBasic: Final = 13
    ImageReadWrite: Final = 14
    ImageMipmap: Final = 15
    Pipes: Final = 17
    Groups: Final = 18
    DeviceEnqueue: Final = 19
    LiteralSampler: Final = 20
    AtomicStorage: Final = 21
    Int16: Final = 22
    TessellationPointSize: Final = 23
    GeometryPointSize: Final = 24
    ImageGatherExtended: Final = 25
    StorageImageMultisample: Final = 27
    UniformBufferArrayDynamicIndexing: Final = 28
    SampledImageArrayDynamicIndexing: Final = 29
    StorageBufferArrayDynamicIndexing: Final = 30
    StorageImageArrayDynamicIndexing: Final = 31
    ClipDistance: Final = 32
    CullDistance: Final = 33
    ImageCubeArray: Final = 34
    SampleRateShading: Final = 35
    ImageRect: Final = 36
    SampledRect: Final = 37
    GenericPointer: Final = 38
    Int8: Final = 39
    InputAttachment: Final = 40
    SparseResidency: Final = 41
    MinLod: Final = 42
    Sampled1D: Final = 43
    Image1D: Final = 44
    SampledCubeArray: Final = 45
    SampledBuffer: Final = 46
    ImageBuffer: Final = 47
    ImageMSArray: Final = 48
    StorageImageExtendedFormats: Final = 49
    ImageQuery: Final = 50
    DerivativeControl: Final = 51
    InterpolationFunction: Final = 52
    TransformFeedback: Final = 53
    GeometryStreams: Final = 54
    StorageImageReadWithoutFormat: Final = 55
    StorageImageWriteWithoutFormat: Final = 56
    MultiViewport: Final = 57
    SubgroupDispatch: Final = 58
    NamedBarrier: Final = 59
    PipeStorage: Final = 60
    GroupNonUniform: Final = 61
    GroupNonUniformVote: Final = 62
    GroupNonUniformArithmetic: Final = 63
    GroupNonUniformBallot: Final = 64
    GroupNonUniformShuffle: Final = 65
    GroupNonUniformShuffleRelative: Final = 66
    GroupNonUniformClustered: Final = 67
    GroupNonUniformQuad: Final = 68
    ShaderLayer: Final = 69
    ShaderViewportIndex: Final = 70
    UniformDecoration: Final = 71
    CoreBuiltinsARM: Final = 4165
    TileImageColorReadAccessEXT: Final = 4166
    TileImageDepthReadAccessEXT: Final = 4167
    TileImageStencilReadAccessEXT: Final = 4168
    TensorsARM: Final = 4174
    StorageTensorArrayDynamicIndexingARM: Final = 4175
    StorageTensorArrayNonUniformIndexingARM: Final = 4176
    GraphARM: Final = 4191
    CooperativeMatrixLayoutsARM: Final = 4201
    Float8EXT: Final = 4212
    Float8CooperativeMatrixEXT: Final = 4213
    FragmentShadingRateKHR: Final = 4422
    SubgroupBallotKHR: Final = 4423
    DrawParameters: Final = 4427
    WorkgroupMemoryExplicitLayoutKHR: Final = 4428
    WorkgroupMemoryExplicitLayout8BitAccessKHR: Final = 4429
    WorkgroupMemoryExplicitLayout16BitAccessKHR: Final = 4430
    SubgroupVoteKHR: Final = 4431
    StorageBuffer16BitAccess: Final = 4433
    UniformAndStorageBuffer16BitAccess: Final = 4434
    StoragePushConstant16: Final = 4435
    StorageInputOutput16: Final = 4436
    DeviceGroup: Final = 4437
    MultiView: Final = 4439
    VariablePointersStorageBuffer: Final = 4441
    VariablePointers: Final = 4442
    AtomicStorageOps: Final = 4445
    SampleMaskPostDepthCoverage: Final = 4447
    StorageBuffer8BitAccess: Final = 4448
    UniformAndStorageBuffer8BitAccess: Final = 4449
    StoragePushConstant8: Final = 4450
    DenormPreserve: Final = 4464
    DenormFlushToZero: Final = 4465
    SignedZeroInfNanPreserve: Final = 4466
    RoundingModeRTE: Final = 4467
    RoundingModeRTZ: Final = 4468
    RayQueryProvisionalKHR: Final = 4471
    RayQueryKHR: Final = 4472
    UntypedPointersKHR: Final = 4473
    RayTraversalPrimitiveCullingKHR: Final = 4478
    RayTracingKHR: Final = 4479
    TextureSampleWeightedQCOM: Final = 4484
    TextureBoxFilterQCOM: Final = 4485
    TextureBlockMatchQCOM: Final = 4486
    TileShadingQCOM: Final = 4495
    CooperativeMatrixConversionQCOM: Final = 4496
    TextureBlockMatch2QCOM: Final = 4498
    Float16ImageAMD: Final = 5008
    ImageGatherBiasLodAMD: Final = 5009
    FragmentMaskAMD: Final = 5010
    StencilExportEXT: Final = 5013
    ImageReadWriteLodAMD: Final = 5015
    Int64ImageEXT: Final = 5016
    ShaderClockKHR: Final = 5055
    ShaderEnqueueAMDX: Final = 5067
    QuadControlKHR: Final = 5087
    Int4TypeINTEL: Final = 5112
    Int4CooperativeMatrixINTEL: Final = 5114
    BFloat16TypeKHR: Final = 5116
    BFloat16DotProductKHR: Final = 5117
    BFloat16CooperativeMatrixKHR: Final = 5118
    AbortKHR: Final = 5120
    DescriptorHeapEXT: Final = 5128
    ConstantDataKHR: Final = 5146
    PoisonFreezeKHR: Final = 5156
    SampleMaskOverrideCoverageNV: Final = 5249
    GeometryShaderPassthroughNV: Final = 5251
    ShaderViewportIndexLayerEXT: Final = 5254
    ShaderViewportMaskNV: Final = 5255
    ShaderStereoViewNV: Final = 5259
    PerViewAttributesNV: Final = 5260
    FragmentFullyCoveredEXT: Final = 5265
    MeshShadingNV: Final = 5266
    ImageFootprintNV: Final = 5282
    MeshShadingEXT: Final = 5283
    FragmentBarycentricKHR: Final = 5284
    ComputeDerivativeGroupQuadsKHR: Final = 5288
    FragmentDensityEXT: Final = 5291
    GroupNonUniformPartitionedEXT: Final = 5297
    ShaderNonUniform: Final = 5301
    RuntimeDescriptorArray: Final = 5302
    InputAttachmentArrayDynamicIndexing: Final = 5303
    UniformTexelBufferArrayDynamicIndexing: Final = 5304
    StorageTexelBufferArrayDynamicIndexing: Final = 5305
    UniformBufferArrayNonUniformIndexing: Final = 5306
    SampledImageArrayNonUniformIndexing: Final = 5307
    StorageBufferArrayNonUniformIndexing: Final = 5308
    StorageImageArrayNonUniformIndexing: Final = 5309
    InputAttachmentArrayNonUniformIndexing: Final = 5310
    UniformTexelBufferArrayNonUniformIndexing: Final = 5311
    StorageTexelBufferArrayNonUniformIndexing: Final = 5312
    RayTracingPositionFetchKHR: Final = 5336
    RayTracingNV: Final = 5340
    RayTracingMotionBlurNV: Final = 5341
    VulkanMemoryModel: Final = 5345
    VulkanMemoryModelDeviceScope: Final = 5346
    PhysicalStorageBufferAddresses: Final = 5347
    ComputeDerivativeGroupLinearKHR: Final = 5350
    RayTracingProvisionalKHR: Final = 5353
    CooperativeMatrixNV: Final = 5357
    FragmentShaderSampleInterlockEXT: Final = 5363
    FragmentShaderShadingRateInterlockEXT: Final = 5372
    ShaderSMBuiltinsNV: Final = 5373
    FragmentShaderPixelInterlockEXT: Final = 5378
    DemoteToHelperInvocation: Final = 5379
    DisplacementMicromapNV: Final = 5380
    RayTracingOpacityMicromapKHR: Final = 5381
    ShaderInvocationReorderNV: Final = 5383
    ShaderInvocationReorderEXT: Final = 5388
    BindlessTextureNV: Final = 5390
    RayQueryPositionFetchKHR: Final = 5391
    CooperativeVectorNV: Final = 5394
    AtomicFloat16VectorNV: Final = 5404
    RayTracingDisplacementMicromapNV: Final = 5409
    RawAccessChainsNV: Final = 5414
    RayTracingSpheresGeometryNV: Final = 5418
    RayTracingLinearSweptSpheresGeometryNV: Final = 5419
    PushConstantBanksNV: Final = 5423
    LongVectorEXT: Final = 5425
    Shader64BitIndexingEXT: Final = 5426
    CooperativeMatrixReductionsEXT: Final = 5430
    CooperativeMatrixConversionsNV: Final = 5431
    CooperativeMatrixPerElementOperationsEXT: Final = 5432
    CooperativeMatrixTensorAddressingNV: Final = 5433
    CooperativeMatrixBlockLoadsNV: Final = 5434
    CooperativeVectorTrainingNV: Final = 5435
    RayTracingClusterAccelerationStructureNV: Final = 5437
    TensorAddressingNV: Final = 5439
    SubgroupShuffleINTEL: Final = 5568
    SubgroupBufferBlockIOINTEL: Final = 5569
    SubgroupImageBlockIOINTEL: Final = 5570
    SubgroupImageMediaBlockIOINTEL: Final = 5579
    RoundToInfinityINTEL: Final = 5582
    FloatingPointModeINTEL: Final = 5583
    IntegerFunctions2INTEL: Final = 5584
    FunctionPointersINTEL: Final = 5603
    IndirectReferencesINTEL: Final = 5604
    AsmINTEL: Final = 5606
    AtomicFloat32MinMaxEXT: Final = 5612
    AtomicFloat64MinMaxEXT: Final = 5613
    AtomicFloat16MinMaxEXT: Final = 5616
    VectorComputeINTEL: Final = 5617
    VectorAnyINTEL: Final = 5619
    ExpectAssumeKHR: Final = 5629
    SubgroupAvcMotionEstimationINTEL: Final = 5696
    SubgroupAvcMotionEstimationIntraINTEL: Final = 5697
    SubgroupAvcMotionEstimationChromaINTEL: Final = 5698
    VariableLengthArrayINTEL: Final = 5817
    FunctionFloatControlINTEL: Final = 5821
    FPGAMemoryAttributesALTERA: Final = 5824
    FPFastMathModeINTEL: Final = 5837
    ArbitraryPrecisionIntegersALTERA: Final = 5844
    ArbitraryPrecisionFloatingPointALTERA: Final = 5845
    UnstructuredLoopControlsINTEL: Final = 5886
    FPGALoopControlsALTERA: Final = 5888
    KernelAttributesINTEL: Final = 5892
    FPGAKernelAttributesINTEL: Final = 5897
    FPGAMemoryAccessesALTERA: Final = 5898
    FPGAClusterAttributesALTERA: Final = 5904
    LoopFuseALTERA: Final = 5906
    FPGADSPControlALTERA: Final = 5908
    MemoryAccessAliasingINTEL: Final = 5910
    FPGAInvocationPipeliningAttributesALTERA: Final = 5916
    FPGABufferLocationALTERA: Final = 5920
    ArbitraryPrecisionFixedPointALTERA: Final = 5922
    USMStorageClassesALTERA: Final = 5935
    RuntimeAlignedAttributeALTERA: Final = 5939
    IOPipesALTERA: Final = 5943
    BlockingPipesALTERA: Final = 5945
    FPGARegALTERA: Final = 5948
    DotProductInputAll: Final = 6016
    DotProductInput4x8Bit: Final = 6017
    DotProductInput4x8BitPacked: Final = 6018
    DotProduct: Final = 6019
    RayCullMaskKHR: Final = 6020
    CooperativeMatrixKHR: Final = 6022
    ReplicatedCompositesEXT: Final = 6024
    BitInstructions: Final = 6025
    GroupNonUniformRotateKHR: Final = 6026
    FloatControls2: Final = 6029
    FMAKHR: Final = 6030
    AtomicFloat32AddEXT: Final = 6033
    AtomicFloat64AddEXT: Final = 6034
    LongCompositesINTEL: Final = 6089
    OptNoneEXT: Final = 6094
    AtomicFloat16AddEXT: Final = 6095
    DebugInfoModuleINTEL: Final = 6114
    BFloat16ConversionINTEL: Final = 6115
    SplitBarrierEXT: Final = 6141
    ArithmeticFenceEXT: Final = 6144
    FPGAClusterAttributesV2ALTERA: Final = 6150
    FPGAKernelAttributesv2INTEL: Final = 6161
    TaskSequenceALTERA: Final = 6162
    FPMaxErrorINTEL: Final = 6169
    FPGALatencyControlALTERA: Final = 6171
    FPGAArgumentInterfacesALTERA: Final = 6174
    GlobalVariableHostAccessINTEL: Final = 6187
    GlobalVariableFPGADecorationsALTERA: Final = 6189
    SubgroupBufferPrefetchINTEL: Final = 6220
    Subgroup2DBlockIOINTEL: Final = 6228
    Subgroup2DBlockTransformINTEL: Final = 6229
    Subgroup2DBlockTransposeINTEL: Final = 6230
    SubgroupMatrixMultiplyAccumulateINTEL: Final = 6236
    TernaryBitwiseFunctionINTEL: Final = 6241
    UntypedVariableLengthArrayINTEL: Final = 6243
    SpecConditionalINTEL: Final = 6245
    FunctionVariantsINTEL: Final = 6246
    GroupUniformArithmeticKHR: Final = 6400
    TensorFloat32RoundingINTEL: Final = 6425
    MaskedGatherScatterINTEL: Final = 6427
    CacheControlsINTEL: Final = 6441
    RegisterLimitsINTEL: Final = 6460
    BindlessImagesINTEL: Final = 6528
    DotProductFloat16AccFloat32VALVE: Final = 6912
    DotProductFloat16AccFloat16VALVE: Final = 6913
    DotProductBFloat16AccVALVE: Final = 6914
    DotProductFloat8AccFloat32VALVE: Final = 6915
    Float6EXT: Final = 4228
    Float4EXT: Final = 4229
    Float8UnsignedE8M0EXT: Final = 4230
    MXInt8EXT: Final = 4231
    BitcastExtractEXT: Final = 4232
    MultipleWaitQueuesQCOM: Final = 4539
    ImageGatherLinearQCOM: Final = 4543
    ImageGatherExtendedModesQCOM: Final = 4544
    WeakLinkageAMD: Final = 5181
    CooperativeMatrixConversionsEXT: Final = 5429
    CooperativeMatrixGetCoordinateEXT: Final = 5438
    CooperativeMatrixDecodeVectorNV: Final = 5447
    RayTracingOpacityMicromapExecutionModeKHR: Final = 6032
    PredicatedIOINTEL: Final = 6257
    RoundedDivideSqrtINTEL: Final = 6265
    IntrinsicSAMSUNG: Final = 7041


class RayQueryIntersection:
    RayQueryCandidateIntersectionKHR: Final = 0
    RayQueryCommittedIntersectionKHR: Final = 1


class RayQueryCommittedIntersectionType:
    RayQueryCommittedIntersectionNoneKHR: Final = 0
    RayQueryCommittedIntersectionTriangleKHR: Final = 1
    RayQueryCommittedIntersectionGeneratedKHR: Final = 2


class RayQueryCandidateIntersectionType:
    RayQueryCandidateIntersectionTriangleKHR: Final = 0
    RayQueryCandidateIntersectionAABBKHR: Final = 1


class PackedVectorFormat:
    PackedVectorFormat4x8Bit: Final = 0


class CooperativeMatrixOperands:
    NoneKHR: Final = 0
    MatrixASignedComponentsKHR: Final = 1
    MatrixBSignedComponentsKHR: Final = 2
    MatrixCSignedComponentsKHR: Final = 4
    MatrixResultSignedComponentsKHR: Final = 8
    SaturatingAccumulationKHR: Final = 16


class CooperativeMatrixLayout:
    RowMajorKHR: Final = 0
    ColumnMajorKHR: Final = 1
    RowBlockedInterleavedARM: Final = 4202
    ColumnBlockedInterleavedARM: Final = 4203


class CooperativeMatrixUse:
    MatrixAKHR: Final = 0
    MatrixBKHR: Final = 1
    MatrixAccumulatorKHR: Final = 2


class CooperativeMatrixReduce:
    Row: Final = 1
    Column: Final = 2
    _2x2: Final = 4


class TensorClampMode:
    Undefined: Final = 0
    Constant: Final = 1
    ClampToEdge: Final = 2
    Repeat: Final = 3
    RepeatMirrored: Final = 4


class TensorAddressingOperands:
    None_: Final = 0
    TensorView: Final = 1
    DecodeFunc: Final = 2
    DecodeVectorFunc: Final = 4


class InitializationModeQualifier:
    InitOnDeviceReprogramALTERA: Final = 0
    InitOnDeviceResetALTERA: Final = 1


class LoadCacheControl:
    UncachedINTEL: Final = 0
    CachedINTEL: Final = 1
    StreamingINTEL: Final = 2
    InvalidateAfterReadINTEL: Final = 3
    ConstCachedINTEL: Final = 4


class StoreCacheControl:
    UncachedINTEL: Final = 0
    WriteThroughINTEL: Final = 1
    WriteBackINTEL: Final = 2
    StreamingINTEL: Final = 3


class NamedMaximumNumberOfRegisters:
    AutoINTEL: Final = 0


class MatrixMultiplyAccumulateOperands:
    None_: Final = 0
    MatrixASignedComponentsINTEL: Final = 1
    MatrixBSignedComponentsINTEL: Final = 2
    MatrixCBFloat16INTEL: Final = 4
    MatrixResultBFloat16INTEL: Final = 8
    MatrixAPackedInt8INTEL: Final = 16
    MatrixBPackedInt8INTEL: Final = 32
    MatrixAPackedInt4INTEL: Final = 64
    MatrixBPackedInt4INTEL: Final = 128
    MatrixATF32INTEL: Final = 256
    MatrixBTF32INTEL: Final = 512
    MatrixAPackedFloat16INTEL: Final = 1024
    MatrixBPackedFloat16INTEL: Final = 2048
    MatrixAPackedBFloat16INTEL: Final = 4096
    MatrixBPackedBFloat16INTEL: Final = 8192


class FPEncoding:
    BFloat16KHR: Final = 0
    Float8E4M3EXT: Final = 4214
    Float8E5M2EXT: Final = 4215
    Float6E2M3EXT: Final = 4223
    Float6E3M2EXT: Final = 4224
    Float4E2M1EXT: Final = 4225
    Float8UnsignedE8M0EXT: Final = 4226
    MXInt8EXT: Final = 4227


class CooperativeVectorMatrixLayout:
    RowMajorNV: Final = 0
    ColumnMajorNV: Final = 1
    InferencingOptimalNV: Final = 2
    TrainingOptimalNV: Final = 3


class ComponentType:
    Float16NV: Final = 0
    Float32NV: Final = 1
    Float64NV: Final = 2
    SignedInt8NV: Final = 3
    SignedInt16NV: Final = 4
    SignedInt32NV: Final = 5
    SignedInt64NV: Final = 6
    UnsignedInt8NV: Final = 7
    UnsignedInt16NV: Final = 8
    UnsignedInt32NV: Final = 9
    UnsignedInt64NV: Final = 10
    SignedInt8PackedNV: Final = 1000491000
    UnsignedInt8PackedNV: Final = 1000491001
    FloatE4M3NV: Final = 1000491002
    FloatE5M2NV: Final = 1000491003


class TensorOperands:
    NoneARM: Final = 0
    NontemporalARM: Final = 1
    OutOfBoundsValueARM: Final = 2
    MakeElementAvailableARM: Final = 4
    MakeElementVisibleARM: Final = 8
    NonPrivateElementARM: Final = 16
