"""Every pass: its flag, its name in `spirula.Passes`, where it lives, and its postcondition.

A pass's module is imported only when the pass runs. Many passes are one sweep with some of the engine's abilities.
"""

from __future__ import annotations

from spirula.hints import Final, final
from spirula.opt import options as can

FLAT: Final = "flat"  # A function of the flat instruction list.
PLAIN: Final = "plain"  # A function of the module, and of the flag's value if it has one.
WITH_SETTINGS: Final = "settings"  # The same, with the `Options` after the module.

NUMBER: Final = r"\d{1,9}"
POSITIVE: Final = r"0*[1-9]\d{0,8}"


@final
class Pass:
    """`value` is how the help spells the flag's value, in brackets if it is optional; `pattern` is what it may be."""

    def __init__(self, flag: str, name: str, home: str, kind: str, effect: str, value: str = "", pattern: str = ""):
        self.flag = flag
        self.name = name
        self.home = home
        self.kind = kind
        self.effect = effect
        self.value = value
        self.pattern = pattern
        self.abilities = 0


def flat(flag: str, name: str, home: str, effect: str) -> Pass:
    return Pass(flag, name, home, FLAT, effect)


def plain(flag: str, name: str, home: str, effect: str, value: str = "", pattern: str = "") -> Pass:
    return Pass(flag, name, home, PLAIN, effect, value, pattern)


def engine(flag: str, name: str, function: str, effect: str, value: str = "", pattern: str = "") -> Pass:
    return Pass(
        flag, name, function if ":" in function else f"recipes:{function}", WITH_SETTINGS, effect, value, pattern
    )


def sweep(flag: str, name: str, abilities: int, effect: str) -> Pass:
    row = engine(flag, name, "sweep_with", effect)
    row.abilities = abilities
    return row


_SIMPLIFYING: Final = can.FOLD | can.ALGEBRA
_BINDINGS: Final = r"\s*(\d{1,9}:\d{1,9}(\s+|$))+"

PASSES: Final = (
    engine("-O", "", "optimize_for_speed", "Optimize for speed, inlining every call"),
    engine("-Os", "", "optimize_for_size", "Optimize for size: inline and unroll only where that shrinks the module"),
    engine("--legalize-hlsl", "", "passes.legalize:legalize_hlsl", "No local holds a resource, and pointers have the storage class of what they point at"),
    plain("--legalize-pointers", "", "spirula.qptr:legalize", "No logical pointer is cast, stepped, selected, compared, stored or returned"),
    engine("--specialize", "", "passes.specialization:specialize", "These specialization constants become constants, then `-O` runs", "ID=VALUE,...", r"[^=,]+=[^=,]+(,[^=,]+=[^=,]+)*"),
    flat("--null", "NULL", "", "Nothing changes"),
    flat("--strip-debug", "STRIP_DEBUG_INFO", "encoding_debug:strip_debug", "No names, source text or line information"),
    flat("--strip-reflect", "STRIP_REFLECT_INFO", "encoding_debug:strip_nonsemantic", "As `--strip-nonsemantic`"),
    flat("--strip-nonsemantic", "", "encoding_debug:strip_nonsemantic", "No HLSL reflection decorations or NonSemantic instructions"),
    plain("--eliminate-dead-functions", "ELIMINATE_DEAD_FUNCTIONS", "calls:remove_dead_functions", "Every function is reached from an entry point or an export"),
    plain("--eliminate-dead-members", "ELIMINATE_DEAD_MEMBERS", "members:remove_dead_members", "Structs have no unused members, except those of storage buffers, inputs and outputs; offsets stay"),
    flat("--flatten-decorations", "FLATTEN_DECORATION", "encoding:flatten_decorations", "No decoration groups"),
    plain("--freeze-spec-const", "FREEZE_SPEC_CONSTANT_VALUE", "passes.specialization:freeze_all", "Scalar specialization constants are constants with their default values"),
    plain("--fold-spec-const-op-composite", "FOLD_SPEC_CONSTANT_OP_AND_COMPOSITE", "spec_expressions:fold_spec_expressions", "Specialization expressions of constants are constants"),
    flat("--unify-const", "UNIFY_CONSTANT", "encoding:unify_constants", "Equal constants have one id"),
    flat("--eliminate-dead-const", "ELIMINATE_DEAD_CONSTANT", "encoding:eliminate_dead_constants", "No unused constants, specialization constants included"),
    sweep("--strength-reduction", "STRENGTH_REDUCTION", can.SHIFTS, "No integer multiplication by a power of two"),
    sweep("--merge-blocks", "BLOCK_MERGE", 0, "No block merely runs on into the next, unless a construct needs both"),
    engine("--inline-entry-points-exhaustive", "INLINE_EXHAUSTIVE", "inline_all", "No call, except to recursive and `DontInline` functions; early returns are no obstacle"),
    engine("--inline-entry-points-opaque", "INLINE_OPAQUE", "inline_opaque", "No call passes or returns an image or sampler"),
    sweep("--eliminate-local-single-block", "LOCAL_SINGLE_BLOCK_LOAD_STORE_ELIM", can.FORWARD_LOCAL, "No local is loaded where its last store or load is in sight"),
    sweep("--eliminate-dead-branches", "DEAD_BRANCH_ELIM", can.BRANCHES, "No branch or switch on a constant"),
    engine("--eliminate-local-multi-store", "LOCAL_MULTI_STORE_ELIM", "promote_locals", "As `--ssa-rewrite`"),
    sweep("--convert-local-access-chains", "LOCAL_ACCESS_CHAIN_CONVERT", can.WHOLE_ACCESS, "Locals with only constant indices are loaded and stored whole"),
    engine("--eliminate-local-single-store", "LOCAL_SINGLE_STORE_ELIM", "promote_stored_once", "A local that is stored once is its value"),
    sweep("--eliminate-insert-extract", "INSERT_EXTRACT_ELIM", _SIMPLIFYING, "As `--simplify-instructions`"),
    plain("--eliminate-dead-inserts", "DEAD_INSERT_ELIM", "passes.parts:remove_dead_inserts", "No insert of a part that nothing reads"),
    engine("--eliminate-dead-code-aggressive", "AGGRESSIVE_DCE", "remove_all_dead", "Nothing is left that has no visible effect, unused resources included"),
    flat("--propagate-line-info", "PROPAGATE_LINE_INFO", "encoding_debug:propagate_line_info", "Each instruction has its own `OpLine`"),
    flat("--eliminate-redundant-line-info", "REDUNDANT_LINE_INFO_ELIM", "encoding_debug:eliminate_redundant_line_info", "No `OpLine` repeats the one in force"),
    flat("--compact-ids", "COMPACT_IDS", "encoding_ids:compact_ids", "Ids are dense from 1"),
    flat("--remove-duplicates", "REMOVE_DUPLICATES", "encoding:remove_duplicates", "No repeated capability, extension, import, type or decoration"),
    sweep("--cfg-cleanup", "CFG_CLEANUP", 0, "No unreachable block, except the empty ones that a construct needs"),
    flat("--eliminate-dead-variables", "DEAD_VARIABLE_ELIMINATION", "encoding:eliminate_dead_variables", "No unreferenced module-level variable"),
    plain("--merge-return", "MERGE_RETURN", "recipes:merge_all_returns", "One return in each function"),
    sweep("--local-redundancy-elimination", "LOCAL_REDUNDANCY_ELIMINATION", can.NUMBER_NEARBY, "No value is computed twice in a block"),
    sweep("--loop-invariant-code-motion", "LOOP_INVARIANT_CODE_MOTION", can.HOIST_INVARIANTS, "Invariant values that are safe to compute are computed before their loop"),
    engine("--loop-peeling", "LOOP_PEELING", "passes.loop_peeling:peel_loops", "The first or last trips of a counted loop are split off where that settles a branch"),
    engine("--loop-unswitch", "LOOP_UNSWITCH", "passes.loop_copies:unswitch_loops", "A loop with an invariant, uniform test is copied for each outcome"),
    sweep("--redundancy-elimination", "REDUNDANCY_ELIMINATION", can.NUMBER, "No value is computed where an equal one is at hand"),
    plain("--private-to-local", "PRIVATE_TO_LOCAL", "privates:localize_privates", "A Private variable of one function that runs once is a local of it"),
    engine("--ccp", "CONDITIONAL_CONSTANT_PROPAGATION", "propagate_constants", "Constants are spread through operations, phis and branches"),
    plain("--workaround-1209", "WORKAROUND_1209", "passes.workarounds:break_instead_of_unreachable", "No `OpUnreachable` inside a loop"),
    sweep("--if-conversion", "IF_CONVERSION", can.IF_CONVERT | can.SELECT_RESULTS, "The phis of an if/else are selects where their values are at hand, unless `DontFlatten`"),
    plain("--replace-invalid-opcode", "REPLACE_INVALID_OPCODE", "passes.workarounds:replace_invalid_operations", "In a module of one stage, operations that the stage forbids are constants"),
    sweep("--simplify-instructions", "SIMPLIFICATION", _SIMPLIFYING, "Constants are folded, algebra is applied and copies are gone"),
    engine("--ssa-rewrite", "SSA_REWRITE", "promote_locals", "Locals that are only loaded and stored whole are values and phis"),
    plain("--convert-relaxed-to-half", "CONVERT_RELAXED_TO_HALF", "passes.precision:convert_relaxed_to_half", "RelaxedPrecision float arithmetic has 16 bits"),
    plain("--relax-float-ops", "RELAX_FLOAT_OPS", "passes.precision:relax_float_operations", "32-bit float operations are RelaxedPrecision"),
    plain("--copy-propagate-arrays", "COPY_PROPAGATE_ARRAYS", "local_copies:read_through_copies", "A local copy of memory that never changes is not read: that memory is"),
    plain("--vector-dce", "VECTOR_DCE", "passes.parts:remove_dead_lanes", "No lane of a vector is computed that nothing reads"),
    plain("--reduce-load-size", "REDUCE_LOAD_SIZE", "passes.parts:reduce_loads", "Of a constant composite of which less than this share is used (0.9), only the used parts are loaded", "[RATIO]", r"\d*\.?\d+|\d+\."),
    sweep("--combine-access-chains", "COMBINE_ACCESS_CHAINS", can.COMBINE_CHAINS, "No access chain starts from another"),
    plain("--upgrade-memory-model", "UPGRADE_MEMORY_MODEL", "passes.memory_model:upgrade_memory_model", "The Logical GLSL450 memory model is Vulkan's, which needs SPIR-V 1.3"),
    plain("--code-sink", "CODE_SINKING", "passes.sinking:sink_code", "Access chains and loads of constant memory stand in the innermost branch that uses them"),
    plain("--fix-storage-class", "FIX_STORAGE_CLASS", "passes.legalize:fix_storage_classes", "A derived pointer has the storage class of its base"),
    plain("--graphics-robust-access", "GRAPHICS_ROBUST_ACCESS", "passes.robust_access:clamp_indices", "Every index of an access chain is clamped into bounds"),
    plain("--descriptor-scalar-replacement", "DESCRIPTOR_SCALAR_REPLACEMENT", "passes.descriptors:split_descriptors", "An array or struct of resources at binding b is variables at b, b+1, ..."),
    plain("--wrap-opkill", "WRAP_OP_KILL", "passes.workarounds:wrap_kills", "A function called from a continue construct discards by calling one that only does that"),
    plain("--amd-ext-to-khr", "AMD_EXT_TO_KHR", "passes.amd:replace_amd_operations", "No operation of AMD's ballot, gcn or trinary extensions"),
    engine("--scalar-replacement", "", "split_locals", "Local structs and arrays of up to N parts (0: any) are one variable a part", "[N]", NUMBER),
    sweep("--loop-unroll", "", can.UNROLL_HINTED | can.FOLD | can.BRANCHES, "No counted loop is left that is hinted `Unroll` and can become straight code"),
    plain("--loop-unroll-partial", "", "passes.loop_copies:unroll_partly", "The body of a loop hinted `Unroll` is repeated N times", "N", POSITIVE),
    plain("--loop-fission", "", "passes.loop_fission:split_loops", "A loop with more than N live values is split into its independent halves", "N", POSITIVE),
    plain("--loop-fusion", "", "passes.loop_fission:fuse_loops", "Independent neighbouring loops over the same range are one, if that has at most N live values", "N", POSITIVE),
    plain("--set-spec-const-default-value", "", "passes.specialization:set_defaults", "These specialization constants have these defaults", '"ID:VALUE ..."', r"\s*([^\s:]+:\S+(\s+|$))*"),
    flat("--canonicalize-ids", "", "encoding_ids:canonicalize_ids", "Ids follow from content, so that similar modules compress well together"),
    flat("--trim-capabilities", "", "encoding_capabilities:trim_capabilities", "No capability or extension that is known to be unneeded"),
    plain("--remove-unused-interface-variables", "", "passes.interface:prune_interfaces", "An entry point lists only the variables that it uses"),
    plain("--eliminate-dead-input-components", "", "passes.interface:trim_inputs", "A vertex shader's input arrays end at their last used element"),
    plain("--descriptor-array-scalar-replacement", "", "passes.descriptors:split_descriptor_arrays", "As `--descriptor-scalar-replacement`, for arrays only"),
    plain("--descriptor-composite-scalar-replacement", "", "passes.descriptors:split_descriptor_structs", "As `--descriptor-scalar-replacement`, for structs only"),
    plain("--replace-desc-array-access-using-var-index", "", "passes.descriptor_switch:switch_on_descriptor_indices", "An array of resources has only constant indices, under a switch"),
    plain("--legalize-multidim-array", "", "passes.descriptors:flatten_descriptor_arrays", "Arrays of resources have one dimension"),
    plain("--convert-to-sampled-image", "", "passes.samplers:combine_images", "The images at these bindings are combined with their samplers, except storage and buffer images and those passed by pointer", '"SET:BINDING ..."', _BINDINGS),
    plain("--split-combined-image-sampler", "", "passes.samplers:split_sampled_images", "A combined image sampler is an image and a sampler at the same binding"),
    plain("--resolve-binding-conflicts", "", "passes.bindings:resolve_conflicts", "No sampler shares its binding with another resource of its entry point"),
    plain("--switch-descriptorset", "", "passes.bindings:switch_set", "Descriptor set FROM is set TO", "FROM:TO", r"\d{1,9}:\d{1,9}"),
    plain("--struct-packing", "", "passes.packing:pack_struct", "The named struct's offsets follow the rule", "NAME:RULE", r".+:(std140|std430|scalar)(EnhancedLayout)?|.+:hlslCbuffer(PackOffset)?"),
    plain("--spread-volatile-semantics", "", "passes.memory_model:spread_volatile", "Built-ins that can change while a shader runs are Volatile"),
    plain("--modify-maximal-reconvergence", "", "passes.workarounds:set_maximal_reconvergence", "Every entry point has, or lacks, that execution mode", "add|remove", "add|remove"),
    plain("--fix-func-call-param", "", "passes.legalize:pass_chains_by_variable", "No argument of a call is an access chain"),
    plain("--interpolate-fixup", "", "passes.legalize:fix_interpolants", "The operand of `InterpolateAt*` is a pointer"),
    plain("--remove-dont-inline", "", "passes.workarounds:allow_inlining", "No function is `DontInline`"),
    plain("--convert-to-untyped", "", "passes.untyped:convert_to_untyped", "A buffer variable without matrices has untyped pointers, if they are only indexed, loaded from, stored to and used in atomics"),
    flat("--fix-opextinst-opcodes", "", "encoding_debug:fix_extended_opcodes", "An extended instruction has the opcode for forward references if and only if it has one"),
)  # fmt: skip

BY_FLAG: Final = {row.flag: row for row in PASSES}

# spirv-opt lets the values of these follow after a space.
TAKES_NEXT_ARGUMENT: Final = frozenset(
    """--set-spec-const-default-value --loop-fission --loop-fusion --loop-unroll-partial --loop-peeling-threshold
    --convert-to-sampled-image --specialize""".split()
)
