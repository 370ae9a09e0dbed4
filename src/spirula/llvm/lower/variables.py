"""LLVM's global variables as objects of one kernel."""

from __future__ import annotations

from collections.abc import Callable

from spirula import llvm
from spirula.errors import Error
from spirula.ir.generated_enums import StorageClass
from spirula.llvm.lower.blocks import BlockEmitter
from spirula.llvm.lower.shapes import Scalars, Shapes
from spirula.qptr import operations as q
from spirula.qptr.attributes import ATOMIC, WRITE, UntypedData, Usage, attributes_of, global_variable
from spirula.qptr.terms import Term

# OpenCL's address spaces, as SPIR numbers them.
GLOBAL, CONSTANT, LOCAL = 1, 2, 3
# What spirula.h and spirula.rs mark a workgroup's variables with.
WORKGROUP_SECTION = "spirula,workgroup"
MAX_OBJECT_BYTES = 1 << 24
# Lavapipe copies a table in the shader for every invocation, and takes a second to compile 2,000 entries.
_MAX_SMALL_TABLE_BYTES = 128


def size_of_object(layout: llvm.DataLayout, type: llvm.Type, count: int = 1) -> int:
    size = layout.size_of(type) * count
    if size > MAX_OBJECT_BYTES:
        raise Error(f"a variable of {size:,} bytes is past the limit of {MAX_OBJECT_BYTES:,}; pass it as a buffer")
    return size


def is_workgroup_variable(variable: llvm.GlobalVariable) -> bool:
    return variable.address_space == LOCAL or variable.section == WORKGROUP_SECTION


def _relative_target(value: llvm.Value) -> llvm.Value | None:
    """Position-independent tables hold 32-bit distances, for `llvm.load.relative`. Ours hold 32-bit addresses."""
    for opcode in ("trunc", "sub", "ptrtoint"):
        if not isinstance(value, llvm.ConstantExpression) or value.operation.opcode != opcode:
            return None
        value = value.operation.operands[0]
    return None if isinstance(value, llvm.BlockAddress) else value


class Variables:
    """A variable that is not a workgroup's becomes each invocation's own, or part of a buffer of tables."""

    def __init__(self, emitter: BlockEmitter, shapes: Shapes, table_buffer: Callable[[], Term] | None) -> None:
        self.emitter, self.shapes, self.layout = emitter, shapes, shapes.layout
        self._table_buffer = table_buffer
        self.tables = bytearray()
        self.objects: dict[llvm.Global, Term] = {}
        # The parts of initializers that are not plain bytes, such as addresses: the object, the offset and the value.
        self._computed: list[tuple[Term, int, llvm.Value]] = []

    def address_of(self, target: llvm.Global) -> Term:
        if target not in self.objects:
            self.objects[target] = self._declare(target)
        return self.objects[target]

    def _declare(self, target: llvm.Global) -> Term:
        emitter, module = self.emitter, self.emitter.module
        if not isinstance(target, llvm.GlobalVariable):
            # Only a call through it is an error: Rust's panics name functions that they never get to call.
            return Term(emitter, global_variable(module, StorageClass.Private, UntypedData(1)))
        if target.initializer is None:
            raise Error(f"the variable '{target.name}' is declared, but not defined in this file")
        size = size_of_object(self.layout, target.value_type)
        computed: list[tuple[int, llvm.Value]] = []
        if is_workgroup_variable(target):
            variable = global_variable(module, StorageClass.Workgroup, UntypedData(size))
        else:
            data = bytearray(size)
            self._write(target.initializer, data, 0, computed)
            if self._table_buffer and target.is_constant and size > _MAX_SMALL_TABLE_BYTES and not computed:
                self.tables += bytes(-len(self.tables) % max(target.alignment or 1, 16)) + data
                with emitter.in_prologue():
                    return q.offset(self._table_buffer(), len(self.tables) - size)
            variable = global_variable(module, StorageClass.Private, UntypedData(size, None, bytes(data)))
        variable.name = str(target.name)
        pointer = Term(emitter, variable)
        self._computed += [(pointer, offset, value) for offset, value in computed]
        return pointer

    def _write(self, value: llvm.Value, data: bytearray, offset: int, computed: list[tuple[int, llvm.Value]]) -> None:
        type, layout = value.type, self.layout
        if isinstance(value, (llvm.Integer, llvm.Float)):
            data[offset : offset + layout.store_size(type)] = value.bits.to_bytes(layout.store_size(type), "little")
        elif isinstance(value, llvm.Bytes):
            data[offset : offset + len(value.data)] = value.data
        elif isinstance(value, llvm.Aggregate) and isinstance(type, llvm.StructType):
            for start, member in zip(layout.struct(type).offsets, value.elements, strict=True):
                self._write(member, data, offset + start, computed)
        elif isinstance(value, (llvm.Aggregate, llvm.Splat)) and isinstance(type, (llvm.ArrayType, llvm.VectorType)):
            stride = layout.size_of(type.element)
            if isinstance(type, llvm.VectorType) and 8 * stride != layout.size_in_bits(type.element):
                computed.append((offset, value))
                return
            elements = [value.element] * type.count if isinstance(value, llvm.Splat) else value.elements
            for index, element in enumerate(elements):
                self._write(element, data, offset + index * stride, computed)
        elif not isinstance(value, llvm.KeywordConstant):
            computed.append((offset, value))

    def initialize(self, evaluate: Callable[[llvm.Value], Scalars]) -> None:
        """Store the computed parts, which may name further variables."""
        with self.emitter.in_prologue():
            while self._computed:
                pointer, offset, value = self._computed.pop()
                target = _relative_target(value)
                scalars = evaluate(value) if target is None else [q.to_address(evaluate(target)[0], 32)]
                self.shapes.store(q.offset(pointer, offset), scalars, value.type, 1)

    def refuse_sharing(self, are_writes_shared: bool) -> None:
        """After the analysis: an invocation's own copy will not do for a variable through which invocations talk."""
        module = self.emitter.module
        for target, pointer in self.objects.items():
            if not isinstance(target, llvm.GlobalVariable) or target.is_constant or is_workgroup_variable(target):
                continue
            kinds = {access.kind for access in attributes_of(module, pointer.node, Usage)[0].usage}
            # OpenCL promises that a global variable keeps its value from one launch to the next.
            if ATOMIC in kinds or (WRITE in kinds and (are_writes_shared or target.address_space == GLOBAL)):
                position = target.debug_location
                cause = f"invocations cannot share the variable '{target.name}'; pass a buffer, or use workgroup memory"
                raise Error(cause, position.file if position else None, position.line if position else None)
