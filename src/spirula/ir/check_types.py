"""The checker's rules for the operand and result types of operations. Each gives the cause of a fault, or "".

They are SPIR-V's rules, and never stricter than spirv-val. An operation that has none is carried through by
every pass, so nothing relies on its types.
"""

from __future__ import annotations

from spirula.hints import Final
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import StorageClass
from spirula.ir.nodes import Function, Node, Type

NO_RULE: Final = 0
LOAD: Final = 1
STORE: Final = 2
CHAIN: Final = 3
INTEGERS: Final = 4
FLOATS: Final = 5
COMPARE_INTEGERS: Final = 6
COMPARE_FLOATS: Final = 7
EXTRACT: Final = 8
SHIFT: Final = 9
CONVERT: Final = 10
CONSTRUCT: Final = 11
CALL: Final = 12
BOOLEANS: Final = 13
UNSIGNED: Final = 14
COMPOSITE: Final = 15
PRODUCT: Final = 16
BITS: Final = 17
ATOMIC: Final = 18
MEMORY: Final = 19
GEOMETRY: Final = 20
PACKING: Final = 21
SPLITTING: Final = 22
IMAGE: Final = 23
# What may not stand in a region.
DECLARATION: Final = 24
STRUCTURE: Final = 25

_MEMBERS: Final = {
    LOAD: "Load",
    STORE: "Store",
    CHAIN: "AccessChain InBoundsAccessChain PtrAccessChain InBoundsPtrAccessChain",
    INTEGERS: """SNegate IAdd ISub IMul SDiv SRem SMod BitwiseOr BitwiseXor BitwiseAnd Not GlslSAbs GlslSSign
        GlslUMin GlslSMin GlslUMax GlslSMax GlslUClamp GlslSClamp GlslFindILsb GlslFindSMsb GlslFindUMsb""",
    FLOATS: """FNegate FAdd FSub FMul FDiv FRem FMod FmaKHR QuantizeToF16 DPdx DPdy Fwidth DPdxFine DPdyFine
        FwidthFine DPdxCoarse DPdyCoarse FwidthCoarse GlslRound GlslRoundEven GlslTrunc GlslFAbs GlslFSign
        GlslFloor GlslCeil GlslFract GlslRadians GlslDegrees GlslSin GlslCos GlslTan GlslAsin GlslAcos
        GlslAtan GlslSinh GlslCosh GlslTanh GlslAsinh GlslAcosh GlslAtanh GlslAtan2 GlslPow GlslExp GlslLog
        GlslExp2 GlslLog2 GlslSqrt GlslInverseSqrt GlslFMin GlslFMax GlslFClamp GlslFMix GlslStep
        GlslSmoothStep GlslFma GlslNormalize GlslFaceForward GlslReflect GlslNMin GlslNMax GlslNClamp""",
    COMPARE_INTEGERS: """IEqual INotEqual UGreaterThan SGreaterThan UGreaterThanEqual SGreaterThanEqual
        ULessThan SLessThan ULessThanEqual SLessThanEqual""",
    COMPARE_FLOATS: """FOrdEqual FUnordEqual FOrdNotEqual FUnordNotEqual FOrdLessThan FUnordLessThan
        FOrdGreaterThan FUnordGreaterThan FOrdLessThanEqual FUnordLessThanEqual FOrdGreaterThanEqual
        FUnordGreaterThanEqual LessOrGreater Ordered Unordered IsNan IsInf IsFinite IsNormal SignBitSet""",
    EXTRACT: "CompositeExtract CompositeInsert",
    SHIFT: "ShiftRightLogical ShiftRightArithmetic ShiftLeftLogical",
    CONVERT: """ConvertFToU ConvertFToS ConvertSToF ConvertUToF UConvert SConvert FConvert SatConvertSToU
        SatConvertUToS Bitcast""",
    CONSTRUCT: "CompositeConstruct",
    CALL: "FunctionCall",
    BOOLEANS: "LogicalEqual LogicalNotEqual LogicalOr LogicalAnd LogicalNot Any All Select",
    UNSIGNED: "UDiv UMod",
    COMPOSITE: "VectorShuffle VectorExtractDynamic VectorInsertDynamic CopyObject CopyLogical",
    PRODUCT: """VectorTimesScalar MatrixTimesScalar VectorTimesMatrix MatrixTimesVector MatrixTimesMatrix
        OuterProduct Dot Transpose""",
    BITS: """BitFieldInsert BitFieldSExtract BitFieldUExtract BitReverse BitCount IAddCarry ISubBorrow
        UMulExtended SMulExtended""",
    ATOMIC: """AtomicLoad AtomicStore AtomicExchange AtomicCompareExchange AtomicCompareExchangeWeak
        AtomicIIncrement AtomicIDecrement AtomicIAdd AtomicISub AtomicSMin AtomicUMin AtomicSMax AtomicUMax
        AtomicAnd AtomicOr AtomicXor AtomicFAddEXT AtomicFMinEXT AtomicFMaxEXT""",
    MEMORY: """CopyMemory CopyMemorySized ArrayLength PtrEqual PtrNotEqual PtrDiff ConvertPtrToU ConvertUToPtr
        PtrCastToGeneric GenericCastToPtr ControlBarrier MemoryBarrier""",
    GEOMETRY: "GlslLength GlslDistance GlslCross GlslRefract GlslDeterminant GlslMatrixInverse",
    PACKING: """GlslPackSnorm4x8 GlslPackUnorm4x8 GlslPackSnorm2x16 GlslPackUnorm2x16 GlslPackHalf2x16
        GlslPackDouble2x32 GlslUnpackSnorm2x16 GlslUnpackUnorm2x16 GlslUnpackHalf2x16 GlslUnpackSnorm4x8
        GlslUnpackUnorm4x8 GlslUnpackDouble2x32""",
    SPLITTING: "GlslModf GlslModfStruct GlslFrexp GlslFrexpStruct GlslLdexp",
    IMAGE: """SampledImage Image ImageSampleImplicitLod ImageSampleExplicitLod ImageSampleDrefImplicitLod
        ImageSampleDrefExplicitLod ImageSampleProjImplicitLod ImageSampleProjExplicitLod
        ImageSampleProjDrefImplicitLod ImageSampleProjDrefExplicitLod ImageGather ImageDrefGather ImageFetch
        ImageRead ImageWrite ImageQuerySizeLod ImageQuerySize ImageQueryLevels ImageQuerySamples""",
    DECLARATION: """Constant ConstantComposite ConstantNull SpecConstant SpecConstantTrue SpecConstantFalse
        SpecConstantComposite SpecConstantOp Variable Function String ExtInstImport""",
    STRUCTURE: """If Switch Loop Scope Exit Parameter Trap Phi Label Branch BranchConditional SelectionMerge
        LoopMerge Return ReturnValue Unreachable Kill TerminateInvocation EmitMeshTasksEXT FunctionParameter
        FunctionEnd""",
}


def _table() -> list[int]:
    rules = [NO_RULE] * op.COUNT
    for rule, names in _MEMBERS.items():
        for name in names.split():
            rules[getattr(op, name)] = rule
    return rules


RULES: Final = _table()

# Composites whose sizes are operands, which may be specialization constants. Their `count` is 0.
TYPES_FROM_PARTS: Final = (op.TypeCooperativeMatrixKHR, op.TypeCooperativeMatrixNV, op.TypeVectorIdEXT)
_UNDEFINED_COMPONENT: Final = 0xFFFFFFFF


def operation_fault(rule: int, node: Node, relaxed: bool) -> str:
    """The caller has counted the operands if all are ids. The commonest rules come first."""
    type, args = node.type, node.args
    if not args and rule != CONSTRUCT and rule < DECLARATION:
        return "it has no operands"
    if rule == LOAD:
        if type.op == op.TypeVoid or not _points_to(args[0].type, type, False):
            return "its operand must be a pointer to the result's type"
        return ""
    if rule == STORE:
        return _store_fault(args, relaxed)
    if rule == CHAIN:
        return _chain_fault(node, relaxed)
    if rule == INTEGERS:
        if _lane(type).op != op.TypeInt or not _all_integers_like(args, type):
            return "its operands and result must be integers of one width and size"
        return ""
    if rule == FLOATS:
        if _lane(type).op != op.TypeFloat or not _all_equal(args, type):
            return "its operands and result must have one floating-point type"
        return ""
    if rule == COMPARE_INTEGERS or rule == COMPARE_FLOATS:
        return _comparison_fault(rule, type, args)
    if rule == EXTRACT:
        return _extract_fault(node)
    if rule == SHIFT:
        if not (_is_integer_like(args[0].type, type) and _is_shaped(args[1].type, op.TypeInt, type)):
            return "its operands must be integers of the result's size, the first of its width too"
        return ""
    if rule == CONVERT:
        source = args[0].type
        return _bitcast_fault(type, source) if node.op == op.Bitcast else _convert_fault(node.op, type, source)
    if rule == CONSTRUCT:
        return parts_fault(node, True)
    if rule == CALL:
        return _call_fault(node, relaxed)
    if rule == BOOLEANS:
        return _boolean_fault(node.op, type, args)
    return _rarer_fault(rule, node, relaxed)


def _rarer_fault(rule: int, node: Node, relaxed: bool) -> str:
    opcode, type, args = node.op, node.type, node.args
    if rule == UNSIGNED:
        if not _is_unsigned(type) or not _all_equal(args, type):
            return "its operands and result must have one unsigned integer type"
        return ""
    if rule == COMPOSITE:
        return _composite_fault(node)
    if rule == PRODUCT:
        fits = _is_product(opcode, type, args[0].type, args[-1].type)
        return "" if fits else "its operands and result must be floats whose shapes fit together"
    if rule == BITS:
        return _bits_fault(opcode, type, args)
    if rule == ATOMIC:
        return _atomic_fault(opcode, type, args)
    if rule == MEMORY:
        return _memory_fault(node, relaxed)
    if rule == IMAGE:
        return _image_fault(opcode, type, args)
    if rule == GEOMETRY:
        fits = _is_geometry(opcode, type, args)
    elif rule == PACKING:
        is_packing = opcode <= op.GlslPackDouble2x32
        fits = _is_packed(opcode, type, args[0].type) if is_packing else _is_packed(opcode, args[0].type, type)
    elif rule == SPLITTING:
        fits = _is_split(opcode, type, args)
    else:
        return "it may not stand among a region's nodes"
    return "" if fits else "its types are not those that GLSL.std.450 gives it"


def _lane(type: Type) -> Type:
    """The component of any kind of vector, or of a cooperative matrix; any other type itself."""
    opcode = type.op
    if opcode <= op.TypeVector:
        return type.scalar
    return type.element if opcode in TYPES_FROM_PARTS else type


def _is_shaped(type: Type, kind: int, shape: Type) -> bool:
    """Whether it has lanes of this kind, and as many as `shape` may have."""
    if _lane(type).op != kind or (type.element is type) != (shape.element is shape):
        return False
    return type.count == shape.count or not type.count or not shape.count


def _is_equal(type: Type, other: Type) -> bool:
    """Cooperative types are equal if their sizes are, which may not be known yet."""
    if type is other:
        return True
    if type.op not in TYPES_FROM_PARTS and other.op not in TYPES_FROM_PARTS:
        return False
    return _lane(type) is _lane(other) and _is_shaped(type, _lane(other).op, other)


def _all_equal(args: list[Node], type: Type) -> bool:
    for arg in args:
        if arg.type is not type and not _is_equal(arg.type, type):
            return False
    return True


def _is_integer_like(type: Type, other: Type) -> bool:
    """Whether both are integers that differ in signedness at most."""
    lane = _lane(other)
    return lane.op == op.TypeInt and _is_shaped(type, op.TypeInt, other) and _lane(type).width == lane.width


def _all_integers_like(args: list[Node], type: Type) -> bool:
    for arg in args:
        if arg.type is not type and not _is_integer_like(arg.type, type):
            return False
    return True


def _all_integer_scalars(args: list[Node]) -> bool:
    for arg in args:
        if arg.type.op != op.TypeInt:
            return False
    return True


def _is_unsigned(type: Type) -> bool:
    return _lane(type).op == op.TypeInt and not _lane(type).signed


def _is_vector(type: Type) -> bool:
    return type.op == op.TypeVector or type.op == op.TypeVectorIdEXT


def _is_composite(type: Type) -> bool:
    opcode = type.op
    if opcode == op.TypeStruct or opcode == op.TypeArray or opcode == op.TypeVector or opcode == op.TypeMatrix:
        return True
    return type.element is not type and not type.is_pointer() and not type.is_handle()


def _is_address(type: Type) -> bool:
    return type.storage >= 0 or type.op == op.TypeQPtr


def _points_to(pointer: Type, pointee: Type, relaxed: bool) -> bool:
    if pointer.op != op.TypePointer:
        return _is_address(pointer)
    return pointer.element is pointee or (relaxed and _match_logically(pointer.element, pointee))


def _match_logically(first: Type, second: Type) -> bool:
    """Whether two types differ at most in layout and storage classes. Each pair is compared once."""
    pending = [(first, second)]
    seen = set(pending)
    while pending:
        left, right = pending.pop()
        if left is right:
            continue
        if left.op != right.op or left.count != right.count or not (_is_composite(left) or left.is_pointer()):
            return False
        for index in range(left.count if left.op == op.TypeStruct else 1):
            pair = (left.member(index), right.member(index))
            if pair not in seen:
                seen.add(pair)
                pending.append(pair)
    return True


def _store_fault(args: list[Node], relaxed: bool) -> str:
    pointer = args[0].type
    if len(args) < 2 or args[1].type.op == op.TypeVoid or not _points_to(pointer, args[1].type, relaxed):
        return "its first operand must be a pointer to the type of its second"
    storage = pointer.storage
    if storage == StorageClass.Input or storage == StorageClass.UniformConstant:
        return "it writes to memory that is read-only"
    return "it writes to a push constant" if storage == StorageClass.PushConstant else ""


def _chain_fault(node: Node, relaxed: bool) -> str:
    args = node.args
    base = args[0].type
    if base.op != op.TypePointer or node.type.op != op.TypePointer:
        return "its base and result must be pointers"
    if base.storage != node.type.storage and not relaxed:
        return "its base and result must have one storage class"
    # These first step from one element to another.
    first = 2 if node.op == op.PtrAccessChain or node.op == op.InBoundsPtrAccessChain else 1
    reached = base.element
    for position in range(1, len(args)):
        index = args[position]
        if index.type.op != op.TypeInt:
            return "an index must be an integer"
        if position < first:
            continue
        if reached.op == op.TypeStruct:
            if index.bits < 0 or index.bits >= reached.count:
                return "an index into a struct must be a constant, and name a member"
            reached = reached.member(index.bits)
        elif _is_composite(reached):
            reached = reached.element
        else:
            return "it has more indices than its base has levels"
    if not _points_to(node.type, reached, relaxed):
        return "its result must point to the type that the indices reach"
    return ""


def _comparison_fault(rule: int, type: Type, args: list[Node]) -> str:
    operand = args[0].type
    if not _is_shaped(type, op.TypeBool, operand):
        return "its result must be a boolean for each component of an operand"
    if rule == COMPARE_FLOATS:
        is_valid = _lane(operand).op == op.TypeFloat and _all_equal(args, operand)
        return "" if is_valid else "its operands must have one floating-point type"
    return "" if _is_integer_like(args[1].type, operand) else "its operands must be integers of one width and size"


def _extract_fault(node: Node) -> str:
    args = node.args
    is_insert = node.op == op.CompositeInsert
    if len(args) != (2 if is_insert else 1) or not node.literals:
        return "it lacks an operand or an index"
    reached = args[-1].type
    if is_insert and reached is not node.type:
        return "its result must have the composite's type"
    for index in node.literals:
        if not _is_composite(reached):
            return "it has more indices than the composite has levels"
        if index >= reached.count and (reached.count or reached.op == op.TypeStruct):
            return "an index is out of range"
        reached = reached.member(index)
    if reached is not (args[0].type if is_insert else node.type):
        return "the part must have the type that the indices reach"
    return ""


def _convert_fault(opcode: int, type: Type, source: Type) -> str:
    from_float = opcode == op.ConvertFToU or opcode == op.ConvertFToS or opcode == op.FConvert
    to_float = opcode == op.ConvertSToF or opcode == op.ConvertUToF or opcode == op.FConvert
    if _lane(type).op != (op.TypeFloat if to_float else op.TypeInt):
        return "its result must be a float" if to_float else "its result must be an integer"
    if not _is_shaped(source, op.TypeFloat if from_float else op.TypeInt, type):
        return "its operand is not the kind of number that it converts, or differs in size from the result"
    if (opcode == op.ConvertFToU or opcode == op.UConvert) and _lane(type).signed:
        return "its result must be unsigned"
    if op.UConvert <= opcode <= op.FConvert and type.count == source.count and type.width:
        if type.scalar is source.scalar or (not to_float and type.width == source.width):
            return "it must change the width"
    return ""


def _bitcast_fault(type: Type, source: Type) -> str:
    for side in (type, source):
        lane = _lane(side)
        if lane.op != op.TypeInt and lane.op != op.TypeFloat and not _is_address(lane):
            return "its operand and result must be numbers or pointers"
    if type.width and source.width:
        if type.width * max(type.count, 1) != source.width * max(source.count, 1):
            return "its operand and result must have as many bits"
    elif _is_address(type) or _is_address(source):
        if _lane(type).op == op.TypeFloat or _lane(source).op == op.TypeFloat:
            return "a pointer is cast only to and from pointers and integers"
    return ""


def parts_fault(node: Node, may_join_vectors: bool) -> str:
    """The rule for building a composite, at run time or as a constant."""
    type, parts = node.type, node.args
    if not _is_composite(type) or type.op == op.TypeRuntimeArray:
        return "its result must be a composite"
    if type.op == op.TypeTensorARM:
        return ""
    is_counted = type.count > 0 or type.op == op.TypeStruct
    if may_join_vectors and _is_vector(type):
        total = 0
        for part in parts:
            if _lane(part.type) is not type.element:
                return "its operands must be components of the result, or vectors of them"
            is_counted = is_counted and part.type.op != op.TypeVectorIdEXT
            total += max(part.type.count, 1)
        return "its operands must add up to the result's size" if is_counted and total != type.count else ""
    if len(parts) != type.count if is_counted else not parts:
        return "it needs one operand for each part of the result"
    for index in range(len(parts)):
        if parts[index].type is not type.member(index):
            return "each operand must have the type of its part of the result"
    return ""


def _call_fault(node: Node, relaxed: bool) -> str:
    callee = node.args[0]
    if not isinstance(callee, Function):
        return "its first operand must be a function"
    parameters = callee.body.parameters
    if node.type is not callee.type or len(node.args) - 1 != len(parameters):
        return "its result or the number of its arguments differs from the function's"
    for index in range(len(parameters)):
        given, wanted = node.args[index + 1].type, parameters[index].type
        if given is not wanted and not (relaxed and _match_logically(given, wanted)):
            return "each argument must have the type of its parameter"
    return ""


def _boolean_fault(opcode: int, type: Type, args: list[Node]) -> str:
    first = args[0].type
    if opcode == op.Select:
        if first.op != op.TypeBool and not (_is_vector(type) and _is_shaped(first, op.TypeBool, type)):
            return "its condition must be one boolean, or one for each component"
        is_valid = type.op != op.TypeVoid and args[1].type is type and args[2].type is type
        return "" if is_valid else "both choices must have the result's type"
    if opcode == op.Any or opcode == op.All:
        is_valid = type.op == op.TypeBool and _is_vector(first) and first.element is type
        return "" if is_valid else "it makes one boolean of a vector of them"
    is_valid = _lane(type).op == op.TypeBool and _all_equal(args, type)
    return "" if is_valid else "its operands and result must have one boolean type"


def _composite_fault(node: Node) -> str:
    opcode, type, args = node.op, node.type, node.args
    first = args[0].type
    if opcode == op.CopyObject:
        return "" if first is type and type.op != op.TypeVoid else "its operand must have the result's type"
    if opcode == op.CopyLogical:
        return "" if _match_logically(first, type) else "its operand and result may differ only in layout"
    if not _is_vector(first):
        return "its first operand must be a vector"
    if opcode == op.VectorExtractDynamic:
        is_valid = type is first.element and args[1].type.op == op.TypeInt
        return "" if is_valid else "it takes an integer index, and gives a component"
    if opcode == op.VectorInsertDynamic:
        is_valid = type is first and args[1].type is first.element and args[2].type.op == op.TypeInt
        return "" if is_valid else "it takes a component and an integer index, and gives the vector's type"
    second = args[-1].type
    if len(args) != 2 or not _is_vector(second) or not _is_vector(type):
        return "its two operands and its result must be vectors"
    if first.element is not type.element or second.element is not type.element:
        return "its operands and result must have one component type"
    if type.count and len(node.literals) != type.count:
        return "it needs an index for each component of the result"
    for index in node.literals:
        if first.count and second.count and index >= first.count + second.count:
            if index != _UNDEFINED_COMPONENT:
                return "an index is out of range"
    return ""


def _is_product(opcode: int, type: Type, left: Type, right: Type) -> bool:
    if opcode == op.MatrixTimesScalar and type.op != op.TypeMatrix:
        return type.op in TYPES_FROM_PARTS and left is type and right is type.element
    if opcode == op.VectorTimesScalar:
        return _is_vector(type) and left is type and right is type.element and right.op == op.TypeFloat
    if opcode == op.Dot:
        return type.op == op.TypeFloat and _is_vector(left) and left.element is type and _is_equal(left, right)
    if type.scalar.op != op.TypeFloat or left.scalar is not type.scalar or right.scalar is not type.scalar:
        return False
    # A vector counts as a matrix of one row where it is on the left, and of one column on the right.
    rows = left.element.count if left.op == op.TypeMatrix else 0
    inner = right.element.count if right.op == op.TypeMatrix else 0
    if opcode == op.VectorTimesMatrix:
        return _is_vector(type) and _is_vector(left) and left.count == inner and type.count == right.count
    if opcode == op.MatrixTimesVector:
        return rows > 0 and type is left.element and _is_vector(right) and right.count == left.count
    if type.op != op.TypeMatrix:
        return False
    if opcode == op.MatrixTimesScalar:
        return left is type and right is type.scalar
    if opcode == op.MatrixTimesMatrix:
        return rows == type.element.count and left.count == inner and type.count == right.count
    if opcode == op.OuterProduct:
        return left is type.element and _is_vector(right) and type.count == right.count
    return rows == type.count and left.count == type.element.count


def _bits_fault(opcode: int, type: Type, args: list[Node]) -> str:
    first = args[0].type
    if _lane(first).op != op.TypeInt:
        return "its operands must be integers"
    if opcode == op.BitCount:
        return "" if _is_shaped(type, op.TypeInt, first) else "its result must be an integer for each component"
    if op.IAddCarry <= opcode <= op.SMulExtended:
        is_valid = _is_pair(type, first) and type.member(1) is first and args[1].type is first
        return "" if is_valid else "its result must be a struct of two members with its operands' type"
    whole = 2 if opcode == op.BitFieldInsert else 1
    if not _all_equal(args[:whole], type) or not _all_integer_scalars(args[whole:]):
        return "its base must have the result's type, and an offset or count must be one integer"
    return ""


def _is_pair(type: Type, first: Type) -> bool:
    return type.op == op.TypeStruct and type.count == 2 and type.member(0) is first


def _atomic_fault(opcode: int, type: Type, args: list[Node]) -> str:
    data = args[-1].type if opcode == op.AtomicStore else type
    kind = data.scalar.op
    if opcode == op.AtomicLoad or opcode == op.AtomicStore or opcode == op.AtomicExchange:
        fits = kind == op.TypeInt or kind == op.TypeFloat
    else:
        fits = data.op == op.TypeInt if opcode <= op.AtomicXor else kind == op.TypeFloat
    if not fits or not _points_to(args[0].type, data, False):
        return "its first operand must be a pointer to the kind of number that it works on"
    values = 4 if opcode == op.AtomicCompareExchange or opcode == op.AtomicCompareExchangeWeak else 3
    if not _all_integer_scalars(args[1:values]) or not _all_equal(args[values:], data):
        return "its scope and semantics must be integers, and its values have the type pointed to"
    return ""


def _memory_fault(node: Node, relaxed: bool) -> str:
    opcode, type, args = node.op, node.type, node.args
    if opcode == op.ControlBarrier or opcode == op.MemoryBarrier:
        return "" if _all_integer_scalars(args) else "its scopes and semantics must be integers"
    first = args[0].type
    if opcode == op.ConvertUToPtr:
        fits = _is_address(_lane(type)) and _lane(first).op == op.TypeInt
        return "" if fits else "it makes a pointer of an integer"
    if not _is_address(_lane(first)):
        return "its first operand must be a pointer"
    if opcode == op.ConvertPtrToU:
        return "" if _is_unsigned(type) else "its result must be an unsigned integer"
    if opcode == op.PtrCastToGeneric or opcode == op.GenericCastToPtr:
        return "" if _is_address(_lane(type)) else "its result must be a pointer"
    if opcode == op.ArrayLength:
        block = first.element
        if block.op != op.TypeStruct or not node.literals or node.literals[0] != block.count - 1:
            return "it must name the last member of a struct"
        fits = block.member(block.count - 1).op == op.TypeRuntimeArray and type.op == op.TypeInt
        return "" if fits and not type.signed else "it gives the length of a runtime array, unsigned"
    if len(args) < 2 or not _is_address(args[1].type):
        return "its second operand must be a pointer"
    if opcode == op.CopyMemory:
        fits = first.op != op.TypePointer or _points_to(args[1].type, first.element, relaxed)
        return "" if fits else "both operands must point to one type"
    if opcode == op.CopyMemorySized:
        return "" if len(args) > 2 and args[2].type.op == op.TypeInt else "its size must be an integer"
    wanted = op.TypeInt if opcode == op.PtrDiff else op.TypeBool
    return "" if type.op == wanted else "a comparison of pointers gives a boolean, and a difference an integer"


def _image_fault(opcode: int, type: Type, args: list[Node]) -> str:
    first = args[0].type
    if opcode == op.SampledImage:
        fits = type.op == op.TypeSampledImage and first.op == op.TypeImage and args[1].type.op == op.TypeSampler
        return "" if fits else "it makes a sampled image of an image and a sampler"
    if opcode == op.Image:
        fits = first.op == op.TypeSampledImage and first.element is type
        return "" if fits else "it gives the image of a sampled image"
    if opcode <= op.ImageDrefGather and opcode != op.ImageFetch:
        return "" if first.op == op.TypeSampledImage else "its first operand must be a sampled image"
    return "" if first.op == op.TypeImage else "its first operand must be an image"


def _is_geometry(opcode: int, type: Type, args: list[Node]) -> bool:
    first = args[0].type
    if opcode == op.GlslDeterminant or opcode == op.GlslMatrixInverse:
        is_square = first.op == op.TypeMatrix and first.count == first.element.count
        return is_square and type is (first.scalar if opcode == op.GlslDeterminant else first)
    if _lane(first).op != op.TypeFloat:
        return False
    if opcode == op.GlslRefract:
        return _all_equal(args[:2], type) and args[2].type.op == op.TypeFloat
    if opcode == op.GlslCross:
        return type.count == 3 and _all_equal(args, type)
    return type is _lane(first) and _all_equal(args, first)


def _is_packed(opcode: int, packed: Type, parts: Type) -> bool:
    if parts.op != op.TypeVector or parts.width != 32:
        return False
    if opcode == op.GlslPackDouble2x32 or opcode == op.GlslUnpackDouble2x32:
        is_double = packed.op == op.TypeFloat and packed.width == 64
        return is_double and parts.count == 2 and parts.scalar.op == op.TypeInt
    count = 2 if op.GlslPackSnorm2x16 <= opcode <= op.GlslUnpackHalf2x16 else 4
    is_word = packed.op == op.TypeInt and packed.width == 32
    return is_word and parts.count == count and parts.scalar.op == op.TypeFloat


def _is_split(opcode: int, type: Type, args: list[Node]) -> bool:
    """For the operations that take a float apart, or put one together, with a second result or operand."""
    number = args[0].type
    if opcode == op.GlslModfStruct or opcode == op.GlslFrexpStruct:
        if not _is_pair(type, number):
            return False
        second = type.member(1)
    else:
        second = args[1].type
        if type is not number or (opcode != op.GlslLdexp and not _is_address(second)):
            return False
        if opcode != op.GlslLdexp:
            if second.op != op.TypePointer:
                return True
            second = second.element
    is_whole_part = opcode == op.GlslModf or opcode == op.GlslModfStruct
    fits = second is number if is_whole_part else _is_shaped(second, op.TypeInt, number)
    return fits and _lane(number).op == op.TypeFloat
