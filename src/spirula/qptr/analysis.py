"""What is done to each object."""

from spirula.ir import debug
from spirula.ir import generated_opcodes as op
from spirula.ir.module import Module
from spirula.ir.nodes import Function, Node
from spirula.qptr.attributes import Access, Usage, attach
from spirula.qptr.copies import expand_copies
from spirula.qptr.operations import is_pointer
from spirula.qptr.places import Pointers


def analyze(module: Module) -> dict[Function, Pointers]:
    """Put a `Usage` on every object, and give the places of each function's pointers.

    Copies and fills become loads and stores first, in the widest pieces that their places allow.
    """
    found: dict[Function, Pointers] = {}
    usages: dict[Node, dict[Access, None]] = {node: {} for node in module.globals if node.op == op.QPtrGlobalVariable}
    for function in module.functions:
        pointers = Pointers(module, function)
        if any(node.op in (op.QPtrCopy, op.QPtrFill) for node in pointers.nodes):
            expand_copies(function, pointers)
            pointers = Pointers(module, function)
        found[function] = pointers
        for variable in function.variables + function.body.parameters + pointers.objects[1:]:
            if is_pointer(variable):
                usages.setdefault(variable, {})
        for node, accesses in pointers.accesses.items():
            for index, access in () if debug.is_marker(node.op) else accesses:
                for number in pointers.targets(pointers.place_of(node.args[index]).objects):
                    usages[pointers.objects[number]][access] = None
    for variable, usage in usages.items():
        module.attributes[variable] = tuple(
            [one for one in module.attributes.get(variable, ()) if not isinstance(one, Usage)]
        )
        attach(module, variable, Usage(tuple(usage)))
    return found
