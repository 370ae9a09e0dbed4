"""Choosing the variables that hold an object.

In order: the type that it was declared with; a type that its usage spells out; arrays of words. A buffer gets one
array for each size of access, all at its binding. Other memory gets one array, and smaller accesses use shifts.
"""

from __future__ import annotations

from math import gcd
from typing import NamedTuple

from spirula.errors import Error
from spirula.ir import generated_opcodes as op
from spirula.ir.evaluate import Value, value_of
from spirula.ir.evaluate import parts_of as value_parts
from spirula.ir.generated_enums import Decoration as Kind
from spirula.ir.generated_enums import StorageClass
from spirula.ir.grammar import enumerant_name
from spirula.ir.module import VERSION_1_3, Module
from spirula.ir.nodes import WHOLE, Decoration, Function, Node, Type
from spirula.qptr.attributes import (
    ATOMIC,
    READ,
    TYPED,
    WRITE,
    Access,
    Declared,
    Handles,
    Step,
    UntypedData,
    Usage,
    attributes_of,
)
from spirula.qptr.layouts import Index, alignment_of, find_chain, layout_of, modulus_of, parts_of
from spirula.qptr.operations import HANDLE_STRIDE, UNBOUNDED
from spirula.spirv.layout import Layout, Layouts, sequence_layout

_OWN = (StorageClass.Function, StorageClass.Private)
_READ_ONLY = (StorageClass.Uniform, StorageClass.PushConstant, StorageClass.Input)
_MEMORY_QUALIFIERS = (Kind.Coherent, Kind.Volatile, Kind.NonWritable, Kind.NonReadable)
MAX_MEMBERS = 256
# An instruction has at most 65,535 words.
MAX_CONSTITUENTS = 65_532


class View(NamedTuple):
    """A variable, and where the parts of its type lie in the object."""

    variable: Node
    layout: Layout
    # Of an array of words, their type.
    word: Type | None = None


class Storage:
    """`typed` serves each access that has a chain into it. `words`, by their size, serve the others."""

    def __init__(self, module: Module, layouts: Layouts, root: Node, function: Function | None) -> None:
        self.module, self.layouts, self.root, self.function = module, layouts, root, function
        declared = attributes_of(module, root, Declared)
        self.declared = declared[0] if declared else Declared(StorageClass.Function, UntypedData(root.literals[0]))
        self.storage = self.declared.addr_space
        self.accesses = attributes_of(module, root, Usage)[0].usage
        self.typed: View | None = None
        self.words: dict[int, View] = {}
        # For read-only memory that has no other view: what must be copied into `words` before they are read.
        self.original: View | None = None
        self.is_buffer = False
        self._is_root_taken = False
        self._chains: dict[Access, list[Index] | None] = {}
        self._choose()

    def chain(self, access: Access) -> list[Index] | None:
        if self.typed is None:
            return None
        if access not in self._chains:
            wanted = layout_of(self.layouts, access) if access.kind in (READ, WRITE) else access.type
            self._chains[access] = find_chain(self.typed.layout, self.own(access), wanted)
        return self._chains[access]

    def has_handles(self) -> bool:
        return isinstance(self.declared.shape, Handles) and self.declared.shape.count is not None

    def own(self, access: Access) -> Access:
        """A pointer that may be in an array of buffers has a handle's index, which counts for nothing elsewhere."""
        if access.steps and access.steps[0].stride == HANDLE_STRIDE and not self.has_handles():
            return access._replace(steps=(Step(0, UNBOUNDED), *access.steps[1:]))
        return access

    def is_private(self) -> bool:
        return self.storage in _OWN

    def is_dead(self) -> bool:
        """Whether the object was made for a front end, and nothing can ever see what it holds."""
        return (
            self.declared.pointer is None and self.storage in _OWN and all(one.kind == WRITE for one in self.accesses)
        )

    def piece_size(self, leaf: Access) -> int:
        """The size of the pieces in which words serve an access to a scalar."""
        size = gcd(self.layouts.of(leaf.type).size, alignment_of(leaf))
        return size if self.is_buffer or not self.words else min(size, max(self.words))

    def _leaves(self, access: Access, found: list[Access]) -> None:
        """Add the accesses to scalars that `typed` cannot serve."""
        if self.chain(access) is None:
            if access.kind == TYPED or self.layouts.of(access.type).is_scalar:
                found.append(access)
            else:
                for part in parts_of(self.layouts, access):
                    self._leaves(part, found)

    def _unserved(self) -> list[Access]:
        self._chains.clear()
        found: list[Access] = []
        for access in self.accesses:
            self._leaves(access, found)
        return list(dict.fromkeys(found))

    def _refuse(self, cause: str) -> Error:
        name = f"'{self.root.name}'" if self.root.name else "an object"
        return Error(f"{name} in {enumerant_name('StorageClass', self.storage)} memory {cause}")

    def _choose(self) -> None:
        pointer = self.declared.pointer
        self.is_buffer = self.storage == StorageClass.StorageBuffer
        if pointer is not None:
            contents = pointer.element
            layout = self.layouts.of(contents)
            if self.has_handles():
                contents = contents.element
                layout = sequence_layout(pointer.element, self.layouts.of(contents), HANDLE_STRIDE)
            self.is_buffer = self.is_buffer or contents.decoration(Kind.BufferBlock) is not None
            self.typed = View(self.root, layout)
        leaves = self._unserved()
        is_variable = self.root.op in (op.QPtrGlobalVariable, op.QPtrLocalVariable)
        if pointer is not None and (not leaves or self.is_buffer or self.storage in _READ_ONLY):
            self._claim(pointer, self.root.args, is_variable)
        elif pointer is None and not self.is_dead() and self._infer(leaves):
            return
        if leaves and not self.is_dead():
            self._use_words(leaves, is_variable)

    def _use_words(self, leaves: list[Access], is_variable: bool) -> None:
        can_change = self.is_buffer or self.storage in (*_OWN, *_READ_ONLY, StorageClass.Workgroup)
        if not is_variable or not can_change or (self.has_handles() and not self.is_buffer):
            raise self._refuse(f"must keep its type, which has nothing for this: {leaves[0]}")
        if not self.is_buffer:
            self.original = self.typed if self.storage in _READ_ONLY else None
            self.typed = None
            leaves = self._unserved()
        for leaf in leaves:
            if leaf.kind == TYPED or not leaf.type.width:
                raise self._refuse(f"is used as several types, so it cannot serve this: {leaf}")
        atomic_types = {leaf.type for leaf in leaves if leaf.kind == ATOMIC and not self.is_private()}
        sizes = {self.piece_size(leaf) for leaf in leaves}
        if self.is_buffer:
            grains = sorted(sizes)
        elif atomic_types:
            grains = [max(type.width // 8 for type in atomic_types)]
        else:
            # Only this invocation sees its own memory, so it may change part of a word.
            is_short = len(sizes) == 1 and self._size() <= MAX_CONSTITUENTS * min(sizes)
            grains = [min(sizes) if is_short or self.storage == StorageClass.Workgroup else 4]
        for grain in grains:
            types = {leaf.type for leaf in leaves if not self.is_buffer or self.piece_size(leaf) == grain}
            types = types & atomic_types or types
            if len(types & atomic_types) > 1 or any(type.width != 8 * grain for type in types & atomic_types):
                raise self._refuse("has atomic operations of several types, or one that is not aligned")
            word = types.pop() if len(types) == 1 else self.module.boolean
            word = word if word.width == 8 * grain else self.module.integer(8 * grain)
            is_patched = not self.is_buffer and any(leaf.type.width != word.width for leaf in leaves)
            self.words[grain] = self._declare(self._array(self.layouts.of(word), grain), is_patched)._replace(word=word)
        views = [*self.words.values(), *([self.typed] if self.typed else [])]
        for view in views if len(views) > 1 else ():
            view.variable.undecorate(Kind.Restrict)
            view.variable.decorate(Kind.Aliased)

    def _infer(self, leaves: list[Access]) -> bool:
        """Try an array of the one vector type that is used, then a struct or an array of structs."""
        types = {access.type for access in self.accesses}
        modulus = gcd(*[modulus_of(leaf.steps) for leaf in leaves])
        if len(types) == 1:
            only = self.layouts.of(types.pop())
            is_regular = all(access.offset % only.size == 0 for access in self.accesses) and modulus % only.size == 0
            if only.is_scalar or only.type.count == 3 or not is_regular:
                return False
            layout = self._array(only, only.size)
        else:
            slots = sorted(
                dict.fromkeys([(leaf.offset % modulus if modulus else leaf.offset, leaf.type) for leaf in leaves]),
                key=lambda slot: slot[0],
            )
            if len({leaf.type for leaf in leaves}) < 2 or not self._is_struct(slots, modulus):
                return False
            layout = self._struct(slots)
            if modulus:
                layout = self._array(layout, modulus)
        self.typed = self._declare(layout, False)
        self._chains.clear()
        return True

    def _is_struct(self, slots: list[tuple[int, Type]], stride: int) -> bool:
        end = 0
        for offset, type in slots:
            size = type.width // 8
            if offset < end or not size or offset % size or stride % size:
                return False
            end = offset + size
        is_counted = isinstance(self.declared.shape, UntypedData) and self.declared.shape.count is not None
        return len(slots) <= MAX_MEMBERS and (end <= stride if stride else not is_counted)

    def _struct(self, slots: list[tuple[int, Type]], parts: list[Layout] | None = None) -> Layout:
        type = Type(op.TypeStruct, [member for _, member in slots])
        if self.is_buffer:
            type.decorations = tuple([Decoration(Kind.Offset, (slot[0],), index) for index, slot in enumerate(slots)])
        layout = Layout(type, 0, 1)
        layout.members = parts or [self.layouts.of(member) for _, member in slots]
        layout.offsets = [offset for offset, _ in slots]
        layout.size = layout.offsets[-1] + layout.members[-1].size
        return layout

    def _array(self, element: Layout, stride: int) -> Layout:
        module, shape = self.module, self.declared.shape
        if self.is_buffer:
            type = module.type(op.TypeRuntimeArray, [element.type], (), (Decoration(Kind.ArrayStride, (stride,)),))
        elif isinstance(shape, UntypedData) and shape.count is not None:
            length = shape.count
            for opcode, operand in ((op.IMul, shape.size), (op.IAdd, stride - 1), (op.UDiv, stride)):
                if shape.size != stride:
                    length = module.declare(op.SpecConstantOp, length.type, [length, module.uint(operand)], (opcode,))
            type = module.type(op.TypeArray, [element.type, length])
        else:
            size = self._size()
            if size >> 31:
                raise self._refuse("is used as several types, so it needs a constant size below 2 GiB")
            type = module.array(element.type, max(-(-size // stride), 1))
        return sequence_layout(type, element, stride)

    def _size(self) -> int:
        shape, pointer = self.declared.shape, self.declared.pointer
        return self.layouts.of(pointer.element).size if pointer else shape.size if isinstance(shape, UntypedData) else 0

    def _block(self, layout: Layout) -> Layout:
        if layout.type.op != op.TypeStruct:
            layout = self._struct([(0, layout.type)], [layout])
        is_modern = self.storage == StorageClass.StorageBuffer
        layout.type.decorate(Kind.Block if is_modern else Kind.BufferBlock)
        if (
            is_modern
            and self.module.version < VERSION_1_3
            and "SPV_KHR_storage_buffer_storage_class" not in self.module.extensions
        ):
            self.module.extensions.append("SPV_KHR_storage_buffer_storage_class")
        pointer = self.declared.pointer
        if pointer is None or not self.has_handles():
            return layout
        handles = self.module.type(pointer.element.op, [layout.type, *pointer.element.args[1:]])
        return sequence_layout(handles, layout, HANDLE_STRIDE)

    def _declare(self, layout: Layout, needs_zeros: bool) -> View:
        """Words that are changed in part start as zeros, so that the other part is never undefined."""
        module, root = self.module, self.root
        if self.is_buffer:
            layout = self._block(layout)
        storage = StorageClass.Private if self.original else self.storage
        pointer = module.pointer(storage, layout.type)
        if self._is_root_taken:
            variable = module.add_variable(pointer, module.null(layout.type) if self.original else None)
            if self.is_buffer:
                variable.decorations = root.decorations + self._member_qualifiers()
            return View(variable, layout)
        contents = self._contents()
        initializer = [_constant(module, layout, contents, 0)] if contents else []
        if not initializer and (contents is not None or (needs_zeros and storage in _OWN)):
            initializer = [module.null(layout.type)]
        self._claim(pointer, initializer, True)
        return View(root, layout)

    def _member_qualifiers(self) -> tuple[Decoration, ...]:
        """What the declared block says of its members, as it applies to a view of all of them."""
        pointer = self.declared.pointer
        if pointer is None:
            return ()
        block = pointer.element.element if self.has_handles() else pointer.element
        found = []
        for kind in _MEMORY_QUALIFIERS:
            marked = [block.decoration(kind, member) is not None for member in range(block.count)]
            holds = any(marked) if kind in (Kind.Coherent, Kind.Volatile) else all(marked)
            if holds and self.root.decoration(kind, WHOLE) is None:
                found.append(Decoration(kind))
        return tuple(found)

    def _contents(self) -> bytes | None:
        """The first bytes, without the zeros at their end."""
        shape, pointer = self.declared.shape, self.declared.pointer
        if not self.root.args or pointer is None:
            return (
                shape.contents.rstrip(b"\0") if isinstance(shape, UntypedData) and shape.contents is not None else None
            )
        value = value_of(self.root.args[0])
        if value is None:
            raise self._refuse("is used as several types, so its initializer must be a plain constant")
        data = bytearray(self._size())
        _write(self.layouts.of(pointer.element), value, data, 0)
        return bytes(data).rstrip(b"\0")

    def _claim(self, pointer: Type, args: list[Node], is_variable: bool) -> None:
        """The root becomes the first variable, so that whatever names it still does."""
        root, self._is_root_taken = self.root, True
        root.type, root.args = pointer, args
        if is_variable:
            if root.op == op.QPtrLocalVariable and root.literals and self.function is not None:
                root.region = self.function.body
                self.function.variables.append(root)
            root.op, root.literals = op.Variable, (pointer.storage,)


def _write(layout: Layout, value: Value, data: bytearray, offset: int) -> None:
    if isinstance(value, int):
        data[offset : offset + layout.size] = max(value, 0).to_bytes(layout.size, "little")
    else:
        for index, part in enumerate(value_parts(value)):
            _write(layout.part(index), part, data, offset + layout.offset(index))


def _constant(module: Module, layout: Layout, data: bytes, offset: int) -> Node:
    if layout.is_scalar:
        return module.constant(layout.type, int.from_bytes(data[offset : offset + layout.size], "little"))
    if layout.count > MAX_CONSTITUENTS:
        raise Error(f"a table of {layout.count} elements is more than SPIR-V can hold; pass it as a buffer")
    parts = [
        _constant(module, layout.part(index), data, offset + layout.offset(index)) for index in range(layout.count)
    ]
    return module.composite(layout.type, parts)
