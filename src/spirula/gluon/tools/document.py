"""A module's exports as a web page: their types, and their doc comments as Markdown."""

from html import escape
from urllib.parse import quote

from markdown_it import MarkdownIt
from pygments import highlight
from pygments.formatters.html import HtmlFormatter

from spirula.gluon.check import types
from spirula.gluon.check.printer import TypePrinter, show_name
from spirula.gluon.expand.metadata import Metadata
from spirula.gluon.tools.highlight import GluonLexer
from spirula.gluon.unit import Unit

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; max-width: 56rem; margin: 2rem auto; padding: 0 1rem; }
pre { background: #f4f4f4; padding: .5rem; white-space: pre-wrap; }
section > :not(:first-child) { margin-left: 1.5rem; }
"""


def _code(text: str, language: str = "", _: str = "") -> str:
    return highlight(text, GluonLexer(), HtmlFormatter(nowrap=True)) if language in ("", "gluon") else escape(text)


def _prose(comment: str | None) -> str:
    """HTML in a comment stays text."""
    return str(MarkdownIt("commonmark", {"html": False, "highlight": _code}).render(comment or ""))


def _page(title: str, body: str) -> str:
    style = _STYLE + HtmlFormatter().get_style_defs("pre")  # type: ignore[no-untyped-call]
    head = f'<meta charset="utf-8"><title>{escape(title)}</title><style>{style}</style>'
    return f'<!DOCTYPE html>\n<html lang="en"><head>{head}</head><body>\n{body}</body></html>\n'


def _entry(anchor: str, declaration: str, metadata: Metadata, members: str = "") -> str:
    if "hidden" in metadata.attributes.get("doc", ()):
        return ""
    shown = [name for name in ("implicit", "infix") if name in metadata.attributes]
    lines = [f"#[{name}({', '.join(metadata.attributes[name])})]".replace("()", "") for name in shown]
    code = _code("\n".join([*lines, declaration]))
    return f'<section id="{escape(anchor)}"><pre>{code}</pre>\n{_prose(metadata.comment)}{members}</section>\n'


def _values(row: types.Type, metadata: Metadata, prefix: str, only_described: bool = False) -> str:
    entries = []
    for name, type in row.fields.items() if isinstance(row, types.Row) and row.sort == "record" else ():
        field = metadata.field(name)
        if field.comment or not only_described:
            members = _values(types.resolve(type), field, f"{prefix}{name}.", True)
            entries.append(
                _entry(prefix + name, f"{' '.join([show_name(name), *field.args])} : {type}", field, members)
            )
    return "".join(entries)


def module_page(unit: Unit) -> str:
    row = types.structure(unit.type)
    body = f'<p><a href="index.html">All modules</a></p>\n<h1>{escape(unit.name)}</h1>\n{_prose(unit.metadata.comment)}'
    if not isinstance(row, types.Row) or row.sort != "record":
        return _page(unit.name, f"{body}<pre>{_code(str(unit.type))}</pre>\n")
    declarations = [
        _entry(
            name,
            f"type {TypePrinter().declaration(named)}",
            unit.metadata.field(name),
            _values(named.body or named, unit.metadata.field(name), f"{name}.", True),
        )
        for name, named in row.types.items()
    ]
    for heading, entries in (("Types", "".join(declarations)), ("Values", _values(row, unit.metadata, ""))):
        body += f"<h2>{heading}</h2>\n{entries}" if entries else ""
    return _page(unit.name, body)


def page_name(module: str) -> str:
    return f"{module}.module.html" if module == "index" else f"{module}.html"


def index_page(units: list[Unit]) -> str:
    rows = []
    for unit in units:
        link = f'<a href="./{quote(page_name(unit.name))}">{escape(unit.name)}</a>'
        summary = (unit.metadata.comment or "").partition("\n\n")[0]
        rows.append(f"<dt>{link}</dt><dd>{_prose(summary)}</dd>\n")
    return _page("Modules", f"<h1>Modules</h1>\n<dl>\n{''.join(rows)}</dl>\n")
