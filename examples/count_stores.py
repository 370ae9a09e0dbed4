"""A pass of your own: make a shader count its stores to buffers, in a buffer that the pass adds."""

from pathlib import Path

import numpy

import spirula
from spirula.ir import Module, Type, edit, enums, op

COUNTER_BINDING = 7


def count_stores(module: Module) -> None:
    word, storage = module.integer(32), enums.StorageClass.StorageBuffer
    block = Type(op.TypeStruct, [word])
    block.decorate(enums.Decoration.Block)
    block.decorate(enums.Decoration.Offset, (0,), member=0)
    counter = module.add_variable(module.pointer(storage, block))
    counter.decorate(enums.Decoration.DescriptorSet, (0,))
    counter.decorate(enums.Decoration.Binding, (COUNTER_BINDING,))
    scope, relaxed = module.uint(enums.Scope.Device), module.uint(0)
    for node, editor in edit(module):
        if node.op == op.Store and node.args[0].type.storage == storage:
            total = editor.after(op.AccessChain, module.pointer(storage, word), counter, module.uint(0))
            editor.after(op.AtomicIAdd, word, total, scope, relaxed, module.uint(1))


shader = (Path(__file__).parent / "weighted_sum.spvasm").read_bytes()
instrumented = spirula.optimize(shader, "-O", count_stores)

data, stores = numpy.arange(64, dtype=numpy.uint32), numpy.zeros(1, numpy.uint32)
spirula.kernel(instrumented)(bindings={0: data, COUNTER_BINDING: stores}, size=64, device="interpreter")
print(f"{stores[0]} stores")
