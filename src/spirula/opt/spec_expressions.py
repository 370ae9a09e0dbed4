"""Simplifies the expressions that specialization constants form."""

from __future__ import annotations

from spirula.hints import Final
from spirula.ir import generated_opcodes as op
from spirula.ir.evaluate import Value, constant_of, evaluate, is_exact, value_of
from spirula.ir.module import Module
from spirula.ir.nodes import Node, Type

_DIVISIONS: Final = (op.UDiv, op.SDiv, op.UMod, op.SRem, op.SMod)


def become(node: Node, constant: Node) -> None:
    """Change a declaration into a constant in place, so that the types that name it stay as they are."""
    node.op, node.args, node.literals, node.bits = constant.op, constant.args, constant.literals, constant.bits


def replace_in_functions(module: Module, replacements: dict[Node, Node]) -> None:
    for function in module.functions if replacements else []:
        for node in function.nodes():
            args = node.args
            for place in range(len(args)):
                if args[place].region is None and args[place] in replacements:
                    args[place] = replacements[args[place]]


def fold_spec_expressions(module: Module) -> None:
    _simplify(module, False)


def simplify_spec_expressions(module: Module) -> None:
    """Also makes the functions use one of each set of equal expressions, so that what they compute is seen equal."""
    _simplify(module, True)


def _simplify(module: Module, is_merging: bool) -> None:
    replacements: dict[Node, Node] = {}
    first_of: dict[tuple[Type, tuple[int, ...], tuple[Node, ...]], Node] = {}
    for node in module.globals:
        if isinstance(node, Type):
            if node.op == op.TypeArray:
                node.derive()
        elif node.op == op.SpecConstantOp or node.op == op.SpecConstantComposite:
            args = [replacements.get(arg, arg) for arg in node.args]
            simpler = _value(module, node, args)
            if simpler is not None and simpler.is_constant():
                become(node, simpler)
            elif not is_merging or node.decorations:
                continue
            elif simpler is None:
                node.args = args
                simpler = first_of.setdefault((node.type, node.literals, tuple(args)), node)
            if simpler is not node:
                replacements[node] = simpler
    replace_in_functions(module, replacements)


def _value(module: Module, node: Node, args: list[Node]) -> Node | None:
    if node.op == op.SpecConstantComposite:
        return module.composite(node.type, args) if all(arg.is_constant() for arg in args) else None
    opcode, literals = node.literals[0], node.literals[1:]
    if opcode == op.CompositeExtract and args[0].op == op.SpecConstantComposite and len(literals) == 1:
        return args[0].args[literals[0]] if literals[0] < len(args[0].args) == args[0].type.count else None
    if opcode == op.Select and args[0].op == op.Constant:
        return args[2 - args[0].bits]
    if opcode == op.IAdd and args[1].bits == 0 and args[0].type is node.type:
        return args[0]
    operands: list[Value] = []
    for arg in args:
        operand = value_of(arg)
        if operand is None:
            return None
        operands.append(operand)
    value = evaluate(opcode, node.type, [arg.type for arg in args], operands, literals) if is_exact(opcode) else None
    if value is None:
        # A quotient by zero is undefined, so any constant will do.
        return module.null(node.type) if opcode in _DIVISIONS else None
    return constant_of(module, node.type, value)
