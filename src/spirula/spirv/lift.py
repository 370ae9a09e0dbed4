"""Writes the IR as a SPIR-V binary. Ids are dense, and depend on nothing but the module."""

from __future__ import annotations

from spirula.errors import Error
from spirula.ir import debug
from spirula.ir import generated_opcodes as op
from spirula.ir.generated_enums import StorageClass
from spirula.ir.module import VERSION_1_4, EntryPoint, Module
from spirula.ir.nodes import Function, Node
from spirula.ir.strings import words_of
from spirula.spirv.binary import MAGIC, MAX_ID_BOUND, encode_words
from spirula.spirv.lift_function import FunctionWriter
from spirula.spirv.writer import Writer, put


def lift(module: Module) -> bytes:
    """Control flow that SPIR-V cannot express is rewritten in place, into a form that does the same."""
    writer = Writer(module)
    writer.expected.update([node for node in module.globals if debug.is_extended(node)])
    for node in module.globals:
        writer.declare(node)
    code: list[int] = []
    uses: dict[Node, dict[Node, None]] = {}
    imports = [function for function in module.functions if function.is_import]
    for function in imports + [function for function in module.functions if not function.is_import]:
        uses[function] = FunctionWriter(writer, code).write(function)
    for node in module.trailer:
        writer.reserve(node)
        writer.declared.add(node)
    _statements(writer, module.trailer, code)
    entry_points: list[int] = []
    for entry in module.entry_points:
        interface = [writer.declare(variable) for variable in _interface(module, entry, uses)]
        put(entry_points, op.EntryPoint, [entry.model, entry.function.mark, *words_of(entry.name), *interface])
    _statements(writer, module.modes, entry_points)
    sources: list[int] = []
    processes: list[int] = []
    for node in module.sources:
        _statements(writer, [node], processes if node.op == op.ModuleProcessed else sources)
    writer.write_late_decorations()
    if writer.bound > MAX_ID_BOUND:
        raise Error(f"the result needs more than SPIR-V's limit of {MAX_ID_BOUND:,} ids")
    words = [MAGIC, module.version, module.generator, writer.bound, 0]
    for capability in module.capabilities:
        put(words, op.Capability, [capability])
    for extension in module.extensions:
        put(words, op.Extension, list(words_of(extension)))
    words += writer.imports
    put(words, op.MemoryModel, [module.addressing_model, module.memory_model])
    words += writer.addressing
    for section in (entry_points, writer.strings, sources, writer.names, processes, writer.annotations):
        words += section
    words += writer.declarations
    words += code
    for node in writer.ids:
        node.note = None
    return encode_words(words, module.is_big_endian)


def _statements(writer: Writer, nodes: list[Node], words: list[int]) -> None:
    for node in nodes:
        for arg in node.args:
            writer.declare(arg)
        if node in writer.declared:
            writer.declare(node.type)
            writer.annotate(node)
        writer.encode(node, words)


def _interface(module: Module, entry: EntryPoint, uses: dict[Node, dict[Node, None]]) -> list[Node]:
    """The listed variables, then the used ones that the module's version wants listed."""
    interface = dict.fromkeys(entry.interface)
    reached: list[Node] = [entry.function]
    seen = set(reached)
    for function in reached:
        for used in uses.get(function, {}):
            if isinstance(used, Function):
                if used not in seen:
                    seen.add(used)
                    reached.append(used)
            elif module.version >= VERSION_1_4 or used.type.storage in (
                StorageClass.Input,
                StorageClass.Output,
            ):
                interface[used] = None
    return list(interface)
