"""The checker: a module that passes has the invariants of `nodes`, and types that passes may trust.

One walk, linear in the module's size. A value's `note` is `visible` exactly while the walk is where the
value may be used, so the test of an operand is one comparison.
"""

from __future__ import annotations

from spirula.errors import Error
from spirula.hints import Final, final
from spirula.ir import generated_opcodes as op
from spirula.ir.check_declarations import declaration_fault, variable_fault
from spirula.ir.check_types import NO_RULE, RULES, operation_fault
from spirula.ir.debug import is_extended, is_marker
from spirula.ir.generated_enums import ExecutionModel, StorageClass
from spirula.ir.grammar import signature_of
from spirula.ir.module import Module
from spirula.ir.nodes import MAX_NESTING, Construct, Exit, Function, Label, Node, Region, Type

# The ways to leave a function other than `Return`.
TERMINATORS: Final = (
    op.Unreachable,
    op.Kill,
    op.TerminateInvocation,
    op.IgnoreIntersectionKHR,
    op.TerminateRayKHR,
    op.EmitMeshTasksEXT,
    op.AbortKHR,
    op.Trap,
)


def check_module(module: Module, relaxed: bool = False) -> None:
    """Raise `Error` at the first fault.

    `relaxed` allows what a front end writes before HLSL legalization: pointers in variables, storage classes
    that do not match, and structs that differ only in layout.
    """
    _Checker(module, relaxed).check()


@final
class _Checker:
    def __init__(self, module: Module, relaxed: bool) -> None:
        self.module = module
        self.relaxed = relaxed
        self.function: Function | None = None
        # New objects, so that nothing an earlier walk left in a `note` equals them. The second is for what
        # has been checked but is no value: a type, function, string or instruction set.
        self.visible = object()
        self.declared = object()

    def fail(self, node: Node, cause: str) -> Error:
        from spirula.ir.describe import describe_fault

        return Error(describe_fault(self.module, self.function, node, cause))

    def check(self) -> None:
        module = self.module
        for function in module.functions:
            if function.note is self.declared:
                raise self.fail(function, "the module lists it twice")
            function.note = self.declared
        for node in module.globals:
            self.declaration(node)
        entered: set[Node] = {entry.function for entry in module.entry_points}
        for mode in module.modes:
            for arg in mode.args:
                self.declaration(arg)
            if not mode.args or mode.args[0] not in entered:
                raise self.fail(mode, "it must name an entry point")
        for entry in module.entry_points:
            function = entry.function
            self.declaration(function)
            if function.type.op != op.TypeVoid:
                raise self.fail(function, "an entry point must return void")
            if function.body.parameters and entry.model != ExecutionModel.Kernel:
                raise self.fail(function, "a shader's entry point takes no parameters")
            for node in entry.interface:
                self.declaration(node)
                if node.op != op.Variable and node.op != op.UntypedVariableKHR:
                    raise self.fail(node, "an entry point's interface holds only variables")
        for function in module.functions:
            self.function = function
            self.check_function(function)

    def declaration(self, first: Node) -> None:
        """Check a module-level node and all that it is made of, once."""
        pending = [first]
        while pending:
            node = pending.pop()
            if node.region is not None:
                raise self.fail(first, "a declaration may not use a function's values")
            if node.note is self.visible or node.note is self.declared:
                continue
            opcode = node.op
            is_value = not isinstance(node, Type) and opcode != op.String and opcode != op.ExtInstImport
            node.note = self.visible if is_value else self.declared
            cause = declaration_fault(self.module, node, self.relaxed)
            if cause:
                raise self.fail(node, cause)
            pending.append(node.type)
            # Debug information may name what is gone.
            if not is_extended(node):
                pending.extend(node.args)

    def check_function(self, function: Function) -> None:
        body = function.body
        self.declaration(function.type)
        if body.owner is not None:
            raise self.fail(function, "its body belongs to a construct")
        for variable in function.variables:
            self.define(variable, body)
            for arg in variable.args:
                self.declaration(arg)
            if variable.op == op.Variable or variable.op == op.UntypedVariableKHR:
                cause = variable_fault(self.module, variable, self.relaxed)
                if not cause and variable.type.storage != StorageClass.Function:
                    cause = "a function's variable must have the storage class Function"
                if cause:
                    raise self.fail(variable, cause)
        self.define_parameters(body, body)
        self.walk(function)
        _hide(body.parameters)
        _hide(function.variables)

    def walk(self, function: Function) -> None:
        """A loop and not a recursion, as Python's own limit is below SPIR-V's."""
        # For each construct that the walk is in: which of its regions, and where to go on after it.
        arms: list[int] = []
        resumes: list[int] = []
        region, position = function.body, 0
        while True:
            position = self.check_nodes(region, position)
            if position < len(region.nodes):
                construct = region.nodes[position]
                assert isinstance(construct, Construct)
                if len(arms) == MAX_NESTING:
                    raise self.fail(construct, f"control flow is nested more than {MAX_NESTING} deep")
                self.check_shape(construct)
                resumes.append(position + 1)
                arm = 0
            else:
                self.check_exit(function, region)
                self.hide_nodes(region)
                owner = region.owner
                if owner is None:
                    return
                construct = owner
                arm = arms.pop()
                self.leave(construct, arm)
                arm += 1
            if arm < len(construct.regions):
                self.enter(construct, arm)
                arms.append(arm)
                region, position = construct.regions[arm], 0
            else:
                outer = construct.region
                assert outer is not None
                region, position = outer, resumes.pop()
                self.define_parameters(construct.end, region)

    def check_nodes(self, region: Region, position: int) -> int:
        """Check from `position` up to the next construct, whose position it returns, or to the end."""
        nodes = region.nodes
        visible = self.visible
        while position < len(nodes):
            node = nodes[position]
            opcode = node.op
            for arg in node.args:
                if arg.note is not visible:
                    self.check_unseen_operands(node)
                    break
            self.define(node, region)
            if isinstance(node, Construct):
                break
            rule = RULES[opcode]
            if rule != NO_RULE:
                signature = signature_of(opcode)
                count = len(node.args)
                if signature is not None and signature.only_ids:
                    if count < signature.least or count > signature.most:
                        raise self.fail(node, "it has the wrong number of operands")
                cause = operation_fault(rule, node, self.relaxed)
                if cause:
                    raise self.fail(node, cause)
            position += 1
        return position

    def check_unseen_operands(self, node: Node) -> None:
        """The slow path: a declaration's first use, an operand that is no value, or a fault."""
        opcode = node.op
        if is_marker(opcode):
            for arg in node.args:
                if arg.is_constant():
                    self.declaration(arg)
            return
        for index, arg in enumerate(node.args):
            if arg.note is self.visible:
                continue
            if arg.region is not None:
                raise self.fail(node, f"operand {index + 1} is not defined on every path to here")
            self.declaration(arg)
            # Of the core instructions, those for device-side enqueue are the first to name a function or a type.
            is_open = RULES[opcode] == NO_RULE and (opcode >= op.EnqueueKernel or opcode == op.ExtInst)
            may_be_any = (is_open and not op.GLSL_BASE <= opcode < op.OWN_BASE) or (
                opcode == op.FunctionCall and index == 0
            )
            if arg.note is self.declared and not may_be_any:
                raise self.fail(node, f"operand {index + 1} is not a value")

    def define(self, node: Node, region: Region) -> None:
        if node.region is not region:
            raise self.fail(node, "its `region` is not the one that holds it")
        if node.note is self.visible:
            raise self.fail(node, "it is defined twice")
        if node.type.note is not self.declared:
            self.declaration(node.type)
        node.note = self.visible

    def define_parameters(self, label: Label, region: Region) -> None:
        for parameter in label.parameters:
            if parameter.op != op.Parameter or parameter.type.op == op.TypeVoid:
                raise self.fail(parameter, "a label's parameter must be a Parameter, and not void")
            self.define(parameter, region)

    def hide_nodes(self, region: Region) -> None:
        for node in region.nodes:
            node.note = None
            if isinstance(node, Construct):
                _hide(node.end.parameters)

    def enter(self, construct: Construct, arm: int) -> None:
        """A label's `note` is `visible` while exits may go to it."""
        region = construct.regions[arm]
        self.define_parameters(region, region)
        region.note = None
        construct.end.note = self.visible
        sibling = _sibling_target(construct, arm)
        if sibling is not None:
            sibling.note = self.visible

    def leave(self, construct: Construct, arm: int) -> None:
        construct.end.note = None
        sibling = _sibling_target(construct, arm)
        if sibling is not None:
            sibling.note = None
        if construct.op != op.Loop:
            _hide(construct.regions[arm].parameters)
        elif arm == 1:
            _hide(construct.regions[0].parameters)
            _hide(construct.regions[1].parameters)

    def check_shape(self, construct: Construct) -> None:
        opcode, regions, args = construct.op, construct.regions, construct.args
        entered: list[Node] = []
        for region in regions:
            if region.owner is not construct:
                raise self.fail(construct, "one of its regions has another owner")
            entered.extend(region.parameters)
        if construct.end.owner is not construct or not construct.literals:
            raise self.fail(construct, "it lacks its own end or its control word")
        if opcode == op.If:
            if len(regions) != 2 or entered:
                raise self.fail(construct, "it must have two regions, without parameters")
            if len(args) != 1 or args[0].type.op != op.TypeBool:
                raise self.fail(construct, "its condition must be one boolean")
        elif opcode == op.Scope:
            if len(regions) != 1 or entered or args:
                raise self.fail(construct, "it must have one region, and no parameters or operands")
        elif opcode == op.Loop:
            if len(regions) != 2:
                raise self.fail(construct, "it must have a body and a continuing part")
            self.check_values(construct, args, regions[0].parameters)
        elif opcode == op.Switch:
            self.check_cases(construct)
            self.check_values(construct, args[1:], entered)
        else:
            raise self.fail(construct, "it is no kind of construct")

    def check_cases(self, switch: Construct) -> None:
        if not switch.args or switch.args[0].type.op != op.TypeInt:
            raise self.fail(switch, "its selector must be an integer")
        if len([region for region in switch.regions if region.is_default]) != 1:
            raise self.fail(switch, "it must have one default")
        # spirv-val takes a value that is listed twice, so that is no fault: the first case wins.
        for region in switch.regions:
            for case in region.cases:
                if case < 0 or case > switch.args[0].type.mask:
                    raise self.fail(switch, f"the case {case} does not fit the selector")

    def check_values(self, node: Node, values: list[Node], parameters: list[Node]) -> None:
        if len(values) != len(parameters):
            raise self.fail(node, f"it gives {len(values)} values to {len(parameters)} parameters")
        for index in range(len(values)):
            if values[index].type is not parameters[index].type:
                raise self.fail(node, f"value {index + 1} differs in type from the phi or result that it gives")

    def check_exit(self, function: Function, region: Region) -> None:
        exit: Exit | None = region._exit
        if exit is None or exit.region is not region:
            raise self.fail(region.owner or function, "one of its regions has no exit of its own")
        for arg in exit.args:
            if arg.note is not self.visible:
                self.check_unseen_operands(exit)
                break
        target = exit.target
        if exit.op == op.Exit:
            if target is None or target.note is not self.visible:
                raise self.fail(exit, "it cannot reach its target from here")
            self.check_values(exit, exit.args, target.parameters)
        elif target is not None or (exit.op != op.Return and exit.op not in TERMINATORS):
            raise self.fail(exit, "it is neither a jump nor a way to leave the function")
        elif exit.op == op.Return:
            if function.type.op == op.TypeVoid:
                if exit.args:
                    raise self.fail(exit, "a void function returns no value")
            elif len(exit.args) != 1 or exit.args[0].type is not function.type:
                raise self.fail(exit, "it must give one value of the function's type")


def _sibling_target(construct: Construct, arm: int) -> Region | None:
    """The other region of the construct that this one may exit to."""
    if construct.op == op.Loop:
        return construct.regions[1 - arm]
    if construct.op == op.Switch and arm + 1 < len(construct.regions):
        return construct.regions[arm + 1]
    return None


def _hide(nodes: list[Node]) -> None:
    for node in nodes:
        node.note = None
