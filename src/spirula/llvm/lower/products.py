"""Keeps 64-bit products away from a fault in lavapipe.

For x86, LLVM 22 turns 16 bits of a 64-bit product, from bit 17 or higher, into the upper half of a 16-bit product
shifted right, if it can prove that each factor fits 16 bits. That loses the sign. It has many ways to prove that, so
any product on its way to 16 bits is shifted as two words. LLVM does not see through that, and a GPU does it anyway.
"""

from __future__ import annotations

from spirula.ir import generated_opcodes as op
from spirula.ir.module import Module
from spirula.ir.nodes import Function, Node
from spirula.qptr.terms import Emitter, Term

_RIGHT_SHIFTS = (op.ShiftRightLogical, op.ShiftRightArithmetic)
_CONVERSIONS = (op.UConvert, op.SConvert)
# LLVM drops, merges or narrows these if not all their bits are wanted.
_TRANSPARENT = frozenset(
    (*range(op.ShiftRightLogical, op.Not + 1), *_CONVERSIONS, op.IAdd, op.ISub, op.IMul, op.SNegate, op.Select)
)


def shift_products_as_words(module: Module, function: Function) -> None:
    narrowed: set[Node] = set()
    for node in reversed(function.nodes()):
        if node.op in _TRANSPARENT and (node in narrowed or (node.op in _CONVERSIONS and node.type.width == 16)):
            narrowed.update(node.args)
    emitter = Emitter(module)
    products: set[Node] = set()
    for region in function.regions() if narrowed else ():
        nodes, region.nodes = region.nodes, []
        emitter.move_to(region)
        for node in nodes:
            emitter.location = node.location
            if node in narrowed:
                _rewrite(emitter, node, products)
            emitter.place(node)


def _rewrite(emitter: Emitter, node: Node, products: set[Node]) -> None:
    if node.op == op.CompositeExtract and node.args[0].op == op.SMulExtended and node.type.width == 32:
        left, right = (Term(emitter, factor, True).resized(64) for factor in node.args[0].args)
        node.args = [_words(left * right).node]
    elif node.type.width == 64 and node.op in _TRANSPARENT:
        if node.op in _RIGHT_SHIFTS and node.args[0] in products and 16 < node.args[1].bits < 64:
            words = _shifted(Term(emitter, node.args[0]), node.args[1].bits, node.op == op.ShiftRightArithmetic)
            node.op, node.args = op.Bitcast, [words.node]
        elif node.op == op.IMul or not products.isdisjoint(node.args):
            products.add(node)


def _words(value: Term) -> Term:
    return value.viewed_as(value.emitter.module.vector(value.emitter.word, 2))


def _shifted(value: Term, amount: int, is_signed: bool) -> Term:
    words = _words(value)
    high = words.part(1).signed(is_signed)
    if amount < 32:
        parts = words.part(0) >> amount | high << 32 - amount, high >> amount
    else:
        parts = high >> amount - 32, high >> 31 if is_signed else high.like(0)
    return value.emitter.emit(op.CompositeConstruct, words.type, [part.node for part in parts])
