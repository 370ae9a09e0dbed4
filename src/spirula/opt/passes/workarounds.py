"""Small rewrites that keep drivers and other tools happy."""

from __future__ import annotations

from spirula.hints import Final
from spirula.ir import generated_opcodes as op
from spirula.ir.editor import edit, enclosing
from spirula.ir.generated_enums import Capability, ExecutionMode, ExecutionModel, FunctionControl
from spirula.ir.module import VERSION_1_3, Module
from spirula.ir.nodes import Exit, Function, Node, Type
from spirula.opt.calls import CallGraph

_NEEDING_DERIVATIVES: Final = frozenset(range(op.DPdx, op.FwidthCoarse + 1)) | {
    op.ImageQueryLod,
    *(number for name, number in vars(op).items() if name.endswith("ImplicitLod")),
}
_DERIVATIVE_GROUPS: Final = (ExecutionMode.DerivativeGroupQuadsKHR, ExecutionMode.DerivativeGroupLinearKHR)
_WITH_BARRIERS: Final = (ExecutionModel.TessellationControl, ExecutionModel.GLCompute, ExecutionModel.Kernel)
# Easy to spot in a frame capture.
_MARKER: Final = 0xDEADBEEFDEADBEEF


def break_instead_of_unreachable(module: Module) -> None:
    for function in module.functions:
        for region in function.regions():
            around = enclosing(region.exit) if region.exit.op == op.Unreachable else []
            loops = [one.owner for one in around if one.owner is not None and one.owner.op == op.Loop]
            if loops and region is not loops[0].regions[1]:
                end = loops[0].end
                region.end_with(module.jump(end, [module.undefined(result.type) for result in end.parameters]))


def replace_invalid_operations(module: Module) -> None:
    models = {entry.model for entry in module.entry_points}
    if len(models) != 1 or Capability.Linkage in module.capabilities or not module.is_shader():
        return
    model = models.pop()
    has_derivatives = model == ExecutionModel.Fragment or any(
        one.literals[0] in _DERIVATIVE_GROUPS for one in module.modes
    )
    has_barriers = module.version >= VERSION_1_3 or model in _WITH_BARRIERS
    for node, editor in edit(module):
        if node.op in _NEEDING_DERIVATIVES and not has_derivatives:
            editor.replace(_marked(module, node.type))
        elif node.op == op.ControlBarrier and not has_barriers:
            editor.remove()


def _marked(module: Module, type: Type) -> Node:
    if type.op == op.TypeStruct:
        return module.composite(type, [_marked(module, member.type) for member in type.args])
    return module.constant(type, _MARKER)


def wrap_kills(module: Module) -> None:
    graph = CallGraph(module)
    reached = [
        node.args[0]
        for function in graph.order
        for node in (function.nodes() if graph.callees[function] else [])
        if node.op == op.FunctionCall
        if any(
            one.owner is not None and one.owner.op == op.Loop and one is one.owner.regions[1] for one in enclosing(node)
        )
    ]
    wrappers: dict[int, Function] = {}
    seen: set[Node] = set()
    for function in reached:
        if function in seen or not isinstance(function, Function):
            continue
        seen.add(function)
        reached += graph.callees[function]
        for region in function.regions():
            opcode = region.exit.op
            if opcode in (op.Kill, op.TerminateInvocation) and (region.nodes or region is not function.body):
                if opcode not in wrappers:
                    wrappers[opcode] = Function(module.void)
                    wrappers[opcode].body.end_with(Exit(opcode, module.void, []))
                region.append(Node(op.FunctionCall, module.void, [wrappers[opcode]])).location = region.exit.location
                result = [] if function.type is module.void else [module.undefined(function.type)]
                region.end_with(Exit(op.Return, module.void, result))
    module.functions += wrappers.values()


def set_maximal_reconvergence(module: Module, action: str) -> None:
    extension, mode = "SPV_KHR_maximal_reconvergence", ExecutionMode.MaximallyReconvergesKHR
    module.modes = [one for one in module.modes if one.literals[0] != mode]
    module.extensions = [name for name in module.extensions if name != extension]
    if action == "add" and module.is_shader():
        module.extensions.append(extension)
        functions = dict.fromkeys(entry.function for entry in module.entry_points)
        module.modes += [Node(op.ExecutionMode, module.void, [function], (mode,)) for function in functions]


def allow_inlining(module: Module) -> None:
    for function in module.functions:
        function.literals = (function.literals[0] & ~FunctionControl.DontInline,)
