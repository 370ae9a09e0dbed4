"""Each pass's postcondition, as a count of the instructions that break it. It judges spirv-opt's results and ours."""

from collections import Counter

from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import Decoration, MemoryModel, StorageClass
from spirula.spirv import flat

LINKAGE = Decoration.LinkageAttributes
CHAINS = (op.AccessChain, op.InBoundsAccessChain)
CONSTANTS = (op.ConstantTrue, op.ConstantFalse, op.Constant, op.ConstantComposite, op.ConstantNull)
SPECIALIZABLE = (op.SpecConstantTrue, op.SpecConstantFalse, op.SpecConstant)
DESCRIBING = (op.Name, op.MemberName, op.Decorate, op.MemberDecorate)
INTEGER_ARITHMETIC = (op.IAdd, op.ISub, op.IMul, op.BitwiseAnd, op.BitwiseOr, op.ULessThan, op.SLessThan, op.IEqual)
PURE = (*INTEGER_ARITHMETIC, *CHAINS, op.FAdd, op.FSub, op.FMul, op.CompositeExtract, op.CompositeConstruct)


class Listing:
    def __init__(self, data):
        self.module = flat.decode(data)
        self.lines = self.module.instructions
        self.defined = {line.result: line for line in self.lines if line.result}
        self.decorated = {line.operands[0] for line in self.having(op.Decorate)}
        self.linked = {one.operands[0] for one in self.having(op.Decorate) if one.operands[1] == LINKAGE}
        self.users = {}
        for line in self.lines:
            for index in line.ids if line.op not in DESCRIBING else ():
                self.users.setdefault(line.operands[index], []).append(line)

    def having(self, *opcodes):
        return [line for line in self.lines if line.op in opcodes]

    def operand(self, line, index=0):
        return self.defined[line.operands[index]]

    def variables(self, *storages):
        return [line for line in self.having(op.Variable) if line.operands[0] in storages]

    def contents(self, variable):
        return self.operand(self.defined[variable.type_id], 1)

    def uses(self, line, *opcodes):
        return [user for user in self.users.get(line.result, []) if user.op in opcodes or not opcodes]

    def split_at(self, opcode):
        """The functions, or the blocks."""
        parts = []
        for line in self.lines:
            if line.op == opcode:
                parts.append([])
            if parts:
                parts[-1].append(line)
        return parts


def having(*opcodes):
    return lambda listing: listing.having(*opcodes)


def unused(*opcodes):
    return lambda listing: [
        line for line in listing.having(*opcodes) if not listing.uses(line) and line.result not in listing.linked
    ]


def repeated(lines, listing):
    plain = [line for line in lines if line.result not in listing.decorated]
    return [key for key, count in Counter((one.op, one.type_id, *one.operands) for one in plain).items() if count > 1]


def repeated_values(listing):
    blocks = listing.split_at(op.Label)
    return [key for block in blocks for key in repeated([line for line in block if line.op in PURE], listing)]


def local_loads(listing):
    return [load for local in listing.variables(StorageClass.Function) for load in listing.uses(local, op.Load)]


def local_chains(listing):
    return [chain for local in listing.variables(StorageClass.Function) for chain in listing.uses(local, *CHAINS)]


def loads_of_stored_once(listing):
    return [load for load in local_loads(listing) if len(listing.uses(listing.operand(load), op.Store)) == 1]


def loads_after_a_store(listing):
    found, loads = [], set(local_loads(listing))
    for block in listing.split_at(op.Label):
        stored = set()
        for line in block:
            stored.update(line.operands[:1] if line.op == op.Store else ())
            found += [line] if line in loads and line.operands[0] in stored else []
    return found


def constant_branches(listing):
    """A switch with no case is how SPIR-V spells a block that can be left early."""
    branches = [line for line in listing.having(op.BranchConditional, op.Switch) if len(line.operands) > 2]
    return [line for line in branches if listing.operand(line).op in CONSTANTS]


def constant_operations(listing):
    operations = listing.having(*INTEGER_ARITHMETIC)
    return [line for line in operations if all(listing.defined[one].op == op.Constant for one in line.operands)]


def products_by_powers_of_two(listing):
    factors = [listing.defined[one] for line in listing.having(op.IMul) for one in line.operands]
    return [one for one in factors if one.op == op.Constant and one.operands[0] > 1 == one.operands[0].bit_count()]


def blocks_run_into(listing):
    """Those that one plain branch leads to, from a block that heads no loop, and that no construct names."""
    sources = [block for block in listing.split_at(op.Label) if all(line.op != op.LoopMerge for line in block)]
    targets = [listing.operand(line) for block in sources for line in block if line.op == op.Branch]
    return [label for label in targets if len(listing.uses(label)) - len(listing.uses(label, op.Phi)) == 1]


def blocks_not_reached(listing):
    later = [line for function in listing.split_at(op.Function) for line in [*filter(is_label, function)][1:]]
    return [label for label in later if len(listing.uses(label)) == len(listing.uses(label, op.Phi))]


def is_label(line):
    return line.op == op.Label


def second_returns(listing):
    functions = listing.split_at(op.Function)
    return [
        one for lines in functions for one in [line for line in lines if line.op in (op.Return, op.ReturnValue)][1:]
    ]


def aggregates(*storages):
    kinds = (op.TypeArray, op.TypeStruct) if StorageClass.Function in storages else (op.TypeArray,)
    return lambda listing: [one for one in listing.variables(*storages) if listing.contents(one).op in kinds]


def undecorated_floats(listing):
    relaxed = {one.operands[0] for one in listing.having(op.Decorate) if one.operands[1] == Decoration.RelaxedPrecision}
    return [line for line in listing.having(op.FAdd, op.FSub, op.FMul) if line.result not in relaxed]


def naming(opcode, prefix):
    return lambda listing: [line for line in listing.having(opcode) if line.text().startswith(prefix)]


RESOURCES = (StorageClass.UniformConstant, StorageClass.Uniform, StorageClass.StorageBuffer)
BREACHES = {
    "--strip-debug": having(op.Name, op.MemberName, op.Source, op.SourceExtension, op.Line, op.ModuleProcessed),
    "--strip-nonsemantic": naming(op.ExtInstImport, "NonSemantic."),
    "--eliminate-dead-functions": unused(op.Function),
    "--flatten-decorations": having(op.DecorationGroup, op.GroupDecorate, op.GroupMemberDecorate),
    "--freeze-spec-const": having(*SPECIALIZABLE),
    "--freeze-spec-const --fold-spec-const-op-composite": having(op.SpecConstantOp, op.SpecConstantComposite),
    "--unify-const": lambda listing: repeated(listing.having(*CONSTANTS), listing),
    "--eliminate-dead-const": unused(*CONSTANTS, *SPECIALIZABLE),
    "--strength-reduction": products_by_powers_of_two,
    "--merge-blocks": blocks_run_into,
    "--inline-entry-points-exhaustive": having(op.FunctionCall),
    "--eliminate-local-single-block": loads_after_a_store,
    "--eliminate-dead-branches": constant_branches,
    "--ssa-rewrite": local_loads,
    "--convert-local-access-chains": local_chains,
    "--eliminate-local-single-store": loads_of_stored_once,
    "--simplify-instructions": lambda listing: constant_operations(listing) + listing.having(op.CopyObject),
    "--eliminate-dead-inserts": unused(op.CompositeInsert),
    "--eliminate-dead-code-aggressive": unused(*PURE, op.Load, op.Variable, op.Function, op.Phi, *CONSTANTS),
    "--compact-ids": lambda listing: range(len(listing.defined) + 1, listing.module.bound),
    "--remove-duplicates": lambda listing: repeated(listing.having(op.Capability, op.TypeStruct), listing),
    "--cfg-cleanup": blocks_not_reached,
    "--eliminate-dead-variables": unused(op.Variable),
    "--merge-return": second_returns,
    "--local-redundancy-elimination": repeated_values,
    "--redundancy-elimination": repeated_values,
    "--private-to-local": lambda listing: listing.variables(StorageClass.Private),
    "--ssa-rewrite --ccp": lambda listing: [one for one in constant_operations(listing) if listing.uses(one)],
    "--ssa-rewrite --if-conversion": having(op.Phi),
    "--relax-float-ops": undecorated_floats,
    "--combine-access-chains": lambda listing: [
        chain for chain in listing.having(*CHAINS) if listing.operand(chain).op in CHAINS
    ],
    "--upgrade-memory-model": lambda listing: [
        line for line in listing.having(op.MemoryModel) if line.operands[1] == MemoryModel.GLSL450
    ],
    "--descriptor-scalar-replacement": aggregates(*RESOURCES),
    "--amd-ext-to-khr": naming(op.ExtInstImport, "SPV_AMD"),
    "--scalar-replacement": aggregates(StorageClass.Function),
    "--ssa-rewrite --loop-unroll": having(op.LoopMerge),
}


def breaches(flags, data):
    return len(BREACHES[flags](Listing(data)))
