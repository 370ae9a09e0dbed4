"""The IR of a hot function as an object file, through LLVM's text.

Every function takes the context, the heap and the stop flag. `Trap` returns; if the status is set, so do all callers.
"""

import struct

from spirula.gluon.native import context
from spirula.gluon.native.code import RETRY
from spirula.gluon.native.operations import TRANSCENDENTAL
from spirula.gluon.native.scalar import Scalar
from spirula.ir import generated_opcodes as op
from spirula.ir.floats import float_of
from spirula.ir.nodes import Construct, Exit, Function, Label, Node, Region, Type

_INSTRUCTIONS = {
    getattr(op, name): text
    for pairs in (
        "IAdd:add, ISub:sub, IMul:mul, SDiv:sdiv, UDiv:udiv, UMod:urem, FAdd:fadd, FSub:fsub, FMul:fmul, FDiv:fdiv",
        "BitwiseAnd:and, BitwiseOr:or, BitwiseXor:xor, LogicalAnd:and, LogicalNotEqual:xor",
        "ShiftLeftLogical:shl, ShiftRightLogical:lshr, ShiftRightArithmetic:ashr",
        "IEqual:icmp eq, INotEqual:icmp ne, SLessThan:icmp slt, SLessThanEqual:icmp sle, SGreaterThan:icmp sgt",
        "SGreaterThanEqual:icmp sge, ULessThan:icmp ult, ULessThanEqual:icmp ule, UGreaterThan:icmp ugt",
        "UGreaterThanEqual:icmp uge, FOrdLessThan:fcmp olt, FOrdLessThanEqual:fcmp ole, FOrdEqual:fcmp oeq",
    )
    for name, text in (pair.split(":") for pair in pairs.split(", "))
}
# For a result that is wider, and one that is not.
_CONVERSIONS = {
    op.SConvert: ("sext", "trunc"),
    op.UConvert: ("zext", "trunc"),
    op.FConvert: ("fpext", "fptrunc"),
    op.Bitcast: ("bitcast", "bitcast"),
    op.ConvertSToF: ("sitofp", "sitofp"),
    op.ConvertUToF: ("uitofp", "uitofp"),
}
_INTRINSICS = {
    op.GlslSqrt: "sqrt",
    op.GlslFAbs: "fabs",
    op.GlslFloor: "floor",
    op.GlslCeil: "ceil",
    op.GlslTrunc: "trunc",
}
_LIBRARY = {opcode: context.FUNCTIONS + context.LIBRARY.index(name) for opcode, name in TRANSCENDENTAL.values()}
# Nothing may call the C library unasked, and endless recursion must fill the stack rather than become a loop.
_ATTRIBUTES = 'nounwind "no-builtins" "disable-tail-calls"="true"'
_SHARED = "ptr noalias %context, ptr noalias %memory, ptr %flag"

# Reading the flag first lets Python's other threads run, the watchdog among them, and its signal handlers.
_POLL = f"""
define internal i64 @poll(ptr %context, ptr %flag) cold noinline nounwind {{
  %table = getelementptr i64, ptr %context, i64 {context.FUNCTIONS + len(context.LIBRARY)}
  %functions = load [3 x ptr], ptr %table
  %release = extractvalue [3 x ptr] %functions, 0
  %acquire = extractvalue [3 x ptr] %functions, 1
  %signals = extractvalue [3 x ptr] %functions, 2
  %thread = call ptr %release()
  call void %acquire(ptr %thread)
  %status = call i32 %signals()
  %raised = zext i32 %status to i64
  %asked = load volatile i64, ptr %flag
  %either = or i64 %raised, %asked
  ret i64 %either
}}"""


def _type(type: Type) -> str:
    if type.op == op.TypeStruct:
        return "{" + ", ".join([_type(member.type) for member in type.args]) + "}"
    if type.op == op.TypeFloat:
        return "double" if type.width == 64 else "float"
    return f"i{type.width}" if type.width else "ptr" if type.is_pointer() else "void"


class _Printer:
    def __init__(self, code: Scalar) -> None:
        self.names: dict[object, str] = {code.context: "%context", code.memory: "%memory", code.flag: "%flag"}
        self.names |= {function: f"@f{index}" for index, function in enumerate(code.functions.values())}
        self.lines = [_POLL]
        self.flag = code.flag
        self.count = 0

    def name(self, item: object) -> str:
        if isinstance(item, Node) and item.op == op.Constant:
            if item.type.op != op.TypeFloat:
                return str(item.bits)
            return "0x" + struct.pack(">d", float_of(item.bits, item.type.width)).hex().upper()
        return self.names.setdefault(item, f"%n{len(self.names)}")

    def typed(self, node: Node) -> str:
        return f"{_type(node.type)} {self.name(node)}"

    def temporary(self, text: str) -> str:
        self.count += 1
        self.lines.append(f"%t{self.count} = {text}")
        return f"%t{self.count}"

    def slot(self, index: int) -> str:
        return self.temporary(f"getelementptr i64, ptr %context, i64 {index}")

    def leave_if(self, condition: str, label: str) -> None:
        self.count += 1
        self.lines += [f"br i1 {condition}, label {label}, label %b{self.count}", f"b{self.count}:"]

    def function(self, function: Function, is_entry: bool) -> None:
        """Labels' parameters live in stack slots, which LLVM turns into phis."""
        returns = _type(function.type)
        parameters = "".join([f", {self.typed(parameter)}" for parameter in function.body.parameters])
        linkage = "" if is_entry else "internal fastcc "
        self.lines.append(f"define {linkage}{returns} {self.name(function)}({_SHARED}{parameters}) {_ATTRIBUTES} {{")
        for region in function.regions()[1:]:
            assert region.owner
            results = region.owner.end.parameters if region is region.owner.regions[0] else []
            self.lines += [f"{self.name(one)}.slot = alloca {_type(one.type)}" for one in region.parameters + results]
        here = self.temporary(f"ptrtoint ptr {self.temporary('call ptr @llvm.stacksave.p0()')} to i64")
        # The slot comes in holding the room that recursion may use, and then holds the lowest address.
        limit = self.temporary(f"load i64, ptr {self.slot(context.STACK)}")
        if is_entry:
            self.lines.append(f"store i64 {self.temporary(f'sub i64 {here}, {limit}')}, ptr {self.slot(context.STACK)}")
        else:
            self.leave_if(self.temporary(f"icmp ult i64 {here}, {limit}"), "%deep")
        self.region(function.body, returns)
        self.lines += ["deep:", f"store i64 {RETRY}, ptr %context", "br label %stopped", "stopped:"]
        self.lines += ["ret void" if is_entry else f"ret {returns} undef", "}"]

    def give(self, label: Label, values: list[Node]) -> None:
        pairs = zip(label.parameters, values, strict=True)
        self.lines += [f"store {self.typed(value)}, ptr {self.name(parameter)}.slot" for parameter, value in pairs]
        self.lines.append(f"br label {self.name(label)}")

    def arrive(self, label: Label) -> None:
        self.lines.append(f"{self.name(label)[1:]}:")
        self.lines += [
            f"{self.name(one)} = load {_type(one.type)}, ptr {self.name(one)}.slot" for one in label.parameters
        ]

    def region(self, region: Region, returns: str) -> None:
        for node in region.nodes:
            if not isinstance(node, Construct):
                self.node(node)
                continue
            first, second = node.regions
            if node.op == op.If:
                self.lines.append(f"br {self.typed(node.args[0])}, label {self.name(first)}, label {self.name(second)}")
            else:
                self.give(first, node.args)
            for inner in node.regions:
                self.arrive(inner)
                self.region(inner, returns)
            self.arrive(node.end)
        self.exit(region.exit, returns)

    def exit(self, exit: Exit, returns: str) -> None:
        if exit.target is not None:
            self.give(exit.target, exit.args)
        elif exit.op == op.Return:
            result = "undef"
            for index, value in enumerate(exit.args):
                result = self.temporary(f"insertvalue {returns} {result}, {self.typed(value)}, {index}")
            self.lines.append(f"ret {returns} {result}")
        else:
            self.lines.append("br label %stopped" if exit.op == op.Trap else "unreachable")

    def node(self, node: Node) -> None:
        if node.op == op.Store:
            self.lines.append(f"store {self.typed(node.args[1])}, {self.typed(node.args[0])}")
            return
        text = self.value(node, _type(node.type), node.args)
        self.lines.append(f"{self.name(node)} = {text}")
        if node.op == op.FunctionCall:
            self.leave_if(self.temporary(f"icmp ne i64 {self.temporary('load i64, ptr %context')}, 0"), "%stopped")

    def value(self, node: Node, type: str, operands: list[Node]) -> str:
        first = self.typed(operands[0])
        if node.op in _INSTRUCTIONS:
            return f"{_INSTRUCTIONS[node.op]} {first}, {self.name(operands[1])}"
        if node.op in _CONVERSIONS:
            return f"{_CONVERSIONS[node.op][node.type.width <= operands[0].type.width]} {first} to {type}"
        if node.op in _INTRINSICS:
            return f"call {type} @llvm.{_INTRINSICS[node.op]}.f{node.type.width}({first})"
        if node.op in _LIBRARY:
            wide = [
                self.temporary(f"fpext {self.typed(one)} to double") if type == "float" else self.name(one)
                for one in operands
            ]
            address = self.temporary(f"load ptr, ptr {self.slot(_LIBRARY[node.op])}")
            call = f"call double {address}({', '.join([f'double {one}' for one in wide])})"
            return f"fptrunc double {self.temporary(call)} to float" if type == "float" else call
        if node.op == op.SMulExtended:
            half, wide_type = _type(operands[0].type), f"i{2 * operands[0].type.width}"
            left, right = (self.temporary(f"sext {self.typed(one)} to {wide_type}") for one in operands)
            high = self.temporary(f"ashr {wide_type} {self.temporary(f'mul {wide_type} {left}, {right}')}, {half[1:]}")
            return f"insertvalue {type} undef, {half} {self.temporary(f'trunc {wide_type} {high} to {half}')}, 1"
        rest = "".join([f", {self.typed(operand)}" for operand in operands[1:]])
        return {
            op.Select: f"select {first}{rest}",
            op.LogicalNot: f"xor {first}, 1",
            op.IsNan: f"fcmp uno {first}, 0.0",
            op.ConvertFToS: f"call {type} @llvm.fptosi.sat.{type}.f{operands[0].type.width}({first})",
            op.Load: "call i64 @poll(ptr %context, ptr %flag)" if operands[0] is self.flag else f"load {type}, {first}",
            op.AccessChain: f"getelementptr i64, {first}{rest}",
            op.CompositeExtract: f"extractvalue {first}, {(*node.literals, 0)[0]}",
            op.FunctionCall: f"call fastcc {first}(ptr %context, ptr %memory, ptr %flag{rest})",
        }[node.op]


def object_file(code: Scalar) -> bytes:
    """The entry is the symbol `f0`."""
    import llvmlite.binding as llvm

    from spirula.gluon.native.linking import target_machine

    printer = _Printer(code)
    for index, function in enumerate(code.functions.values()):
        printer.function(function, index == 0)
    machine = target_machine()
    module = llvm.parse_assembly("\n".join(printer.lines), llvm.create_context())
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=2))
    passes.getModulePassManager().run(module, passes)
    return machine.emit_object(module)  # type: ignore[no-any-return]
