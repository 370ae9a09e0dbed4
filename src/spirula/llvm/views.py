"""A module's summary, and its graphs in Graphviz's DOT language."""

from collections import Counter

from spirula.llvm.analyses import CallGraph, ControlFlowGraph
from spirula.llvm.module import Function, Module
from spirula.llvm.printer import InstructionPrinter
from spirula.llvm.terminators import CondBr


def summarize(module: Module) -> str:
    name = InstructionPrinter().name
    defined = [function for function in module.functions if function.blocks]
    opcodes = Counter(instruction.opcode for function in defined for instruction in function.instructions())
    commonest = ", ".join(f"{count} {opcode}" for opcode, count in opcodes.most_common(8))
    facts = {
        "source": module.source_filename,
        "target": module.triple,
        "data layout": module.data_layout.text,
        "pointers": "opaque" if module.types.opaque_pointers else "typed",
        "functions": f"{len(defined)} defined, {len(module.functions) - len(defined)} declared",
        "globals": f"{len(module.globals)} variables, {len(module.aliases)} aliases, {len(module.ifuncs)} ifuncs",
        "named types": str(len(module.types.named)),
        "instructions": f"{opcodes.total()} ({commonest})",
    }
    lines = [f"{key + ':':<14}{value}" for key, value in facts.items() if value]
    lines += ["", f"{'blocks':>7} {'instructions':>12}  function"]
    for function in defined:
        place = function.debug_location
        where = f"  {place.file}:{place.line}" if place else ""
        sizes = f"{len(function.blocks):>7} {len(function.instructions()):>12}"
        lines.append(f"{sizes}  {name(function)}: {function.value_type}{where}")
    return "\n".join(lines) + "\n"


def _label(*lines: str) -> str:
    """Lines, flush left. Nothing in them has a meaning to Graphviz."""
    escaped = [
        line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;").replace("\n", "\\l") for line in lines
    ]
    return '"' + "".join(line + "\\l" for line in escaped) + '"'


def _graph(lines: list[str]) -> str:
    return "digraph {\n" + "".join(f"  {line};\n" for line in ["node [shape=box, fontname=monospace]", *lines]) + "}\n"


def control_flow_dot(function: Function) -> str:
    printer = InstructionPrinter()
    numbers = {block: number for number, block in enumerate(function.blocks)}
    lines = []
    for block, targets in ControlFlowGraph(function).successors.items():
        label = _label(
            printer.name(block)[1:] + ":", *["  " + printer.instruction(found) for found in block.instructions]
        )
        lines.append(f"{numbers[block]} [label={label}]")
        is_choice = isinstance(block.terminator, CondBr) and len(targets) == 2
        for position, target in enumerate(targets):
            lines.append(f"{numbers[block]} -> {numbers[target]}" + (f" [label={'TF'[position]}]" if is_choice else ""))
    return _graph(lines)


def call_graph_dot(module: Module) -> str:
    graph, name = CallGraph(module), InstructionPrinter().name
    numbers = {function: number for number, function in enumerate(graph.functions)}
    lines = [
        f"{number} [label={_label(name(function))}{'' if function.blocks else ', style=dashed'}]"
        for function, number in numbers.items()
    ]
    return _graph(
        lines
        + [f"{numbers[caller]} -> {numbers[callee]}" for caller, callees in graph.callees.items() for callee in callees]
    )
