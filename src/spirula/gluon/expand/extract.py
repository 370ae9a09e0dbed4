"""Finding the metadata of each binding, as far as it is known without running anything."""

from collections.abc import Callable

from spirula.gluon.expand.metadata import Metadata
from spirula.gluon.syntax import tree


class Extractor:
    def __init__(self, module: str, metadata_of_module: Callable[[str], Metadata]) -> None:
        self.module = module
        self.metadata_of_module = metadata_of_module
        self.symbols: dict[tree.Symbol, Metadata] = {}
        self.types: dict[str, Metadata] = {}
        self.count = 0

    def new(self, name: str) -> Metadata:
        self.count += 1
        return Metadata(f"{self.module}.{name}#{self.count}")

    def of(self, node: tree.Node) -> Metadata | None:
        """The metadata of an expression. All bindings inside it are recorded on the way."""
        match node:
            case tree.Name():
                return self.symbols.get(node.symbol) if node.symbol else None
            case tree.Binder():
                self.symbols[node.symbol] = self.new(node.symbol.name)
                return None
            case tree.Project():
                record = self.of(node.record)
                return record.field(node.name) if record else None
            case tree.Macro(name="import!"):
                return self.metadata_of_module(node.module) if node.module else None
            case tree.Record():
                return self._record(node)
            case tree.Let():
                self._let(node)
                return None
            case tree.TypeBinding():
                self.types[node.name] = self._with_fields(_annotate(self.new(node.name), node.header), node.body)
                return None
            case tree.TypeSyntax():
                return None
        last = None
        for child in node.children():
            last = self.of(child)
        match node:
            case tree.Block() if not any(isinstance(statement, tree.Do) for statement in node.statements):
                return last
            case tree.Tuple(items=[_]):
                return last
            case tree.Macro(name="lift_io!") if last:
                return self._redefined(last)
        return None

    def _redefined(self, record: Metadata) -> Metadata:
        result = record.copy()
        result.definition = self.new("lifted").definition
        return result

    def _record(self, record: tree.Record) -> Metadata:
        result = self.new("record")
        base = self.of(record.base) if record.base else None
        result.module = dict(base.module) if base else {}
        for field in record.fields:
            inner = self.of(field.value) if field.value else self.types.get(field.name)
            result.module[field.name] = _annotate(inner or self.new(field.name), field.header)
        return result

    def _let(self, group: tree.Let) -> None:
        for binding in group.bindings:
            if isinstance(binding.pattern, tree.Binder):
                self.symbols[binding.pattern.symbol] = _annotate(self.new(binding.pattern.symbol.name), binding.header)
        for binding in group.bindings:
            for parameter in binding.parameters:
                self.of(parameter)
            inner = self.of(binding.value)
            if not isinstance(binding.pattern, tree.Binder):
                self._destructure(binding.pattern, inner or self.new("record"))
                continue
            own = self.symbols[binding.pattern.symbol]
            if binding.parameters:
                own.args = tuple("?" * one.implicit + one.symbol.name for one in binding.parameters)
            elif inner:
                is_new = group.recursive or isinstance(binding.value, tree.Record)
                definition = own.definition if is_new else inner.definition
                own = self.symbols[binding.pattern.symbol] = _annotate(inner.copy(), binding.header)
                own.definition = definition
            if isinstance(binding.value, tree.Macro) and binding.annotation:
                self._with_fields(own, binding.annotation)

    def _with_fields(self, metadata: Metadata, syntax: tree.TypeSyntax) -> Metadata:
        """Add what is written on the fields of a record type."""
        if isinstance(syntax, tree.RowType):
            metadata.module = {
                field.name: _annotate(self.types.get(field.name) or self.new(field.name), field.header)
                for field in syntax.fields
            }
        return metadata

    def _destructure(self, pattern: tree.Pattern, metadata: Metadata) -> None:
        if isinstance(pattern, tree.Binder):
            self.symbols[pattern.symbol] = metadata
        elif isinstance(pattern, tree.AsPattern):
            self._destructure(pattern.binder, metadata)
            self._destructure(pattern.pattern, metadata)
        elif isinstance(pattern, tree.RecordPattern):
            for field in pattern.fields:
                if field.pattern:
                    self._destructure(field.pattern, metadata.field(field.name))
                else:
                    self.types[field.name] = metadata.field(field.name)
            if pattern.implicits:
                self._destructure(pattern.implicits, metadata)
        else:
            self.of(pattern)


def _annotate(metadata: Metadata, header: tree.Header | None) -> Metadata:
    if header is None:
        return metadata
    result = metadata.copy()
    result.comment = header.comment or result.comment
    result.attributes |= {attribute.name: attribute.arguments for attribute in header.attributes}
    return result
