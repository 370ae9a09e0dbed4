"""One self-contained page with the IR after each step side by side, as `spirula show --html` writes it."""

from __future__ import annotations

import re
from difflib import SequenceMatcher
from html import escape

from spirula.driver.optimize import Plan, Stage
from spirula.driver.workspace import WORKSPACE
from spirula.ir.module import Module
from spirula.ir.printer import Line, module_lines

_STYLE = """
:root { color-scheme: light dark; --edge: #8884; }
body { margin: 0; height: 100vh; display: flex; flex-direction: column; font: 14px system-ui; }
header { padding: 8px 14px; border-bottom: 1px solid var(--edge); }
h1 { display: inline; margin-right: 1.5em; font-size: 16px; }
header span { padding: 2px 8px; }
main { flex: 1; min-height: 0; display: flex; overflow-x: auto; }
section { flex: 1 0 34em; min-width: 0; display: flex; flex-direction: column; border-right: 1px solid var(--edge); }
h2 { margin: 0; padding: 6px 14px; font-size: 14px; border-bottom: 1px solid var(--edge); }
h2 small { margin-left: 1em; font-weight: normal; opacity: .7; }
pre { flex: 1; margin: 0; padding: 6px 0; overflow: auto; font: 12px/1.5 ui-monospace, monospace; }
pre div { min-width: max-content; min-height: 1.5em; padding: 0 10px; border-right: 4px solid transparent; }
.new { background: #2a52; }
.gone { box-shadow: inset 4px 0 #e44; }
a { color: inherit; text-decoration: none; }
a:hover { text-decoration: underline; }
:target { background: #fc06; outline: 2px solid #fa0; scroll-margin: 30vh; }
.keyword { color: light-dark(#8a2be2, #c792ea); }
.type { color: light-dark(#087, #5cb); }
.literal { color: light-dark(#a50, #fb7); }
.comment { opacity: .6; }
.definition, .use { color: light-dark(#05b, #8bf); }
"""
# A value with no name has a number, which changes whenever an earlier one goes.
_NUMBERED = re.compile(r"([%^@$])\d+|(?<=\w)\.\d+")


def stages_of(plan: Plan, data: bytes) -> list[tuple[str, list[Line]]]:
    stage = Stage(data, is_relaxed=True)
    with WORKSPACE:
        stages = [("input", module_lines(stage.module()))]
        for step in plan.steps:

            def observe(label: str, module: Module, prefix: str = step.label) -> None:
                stages.append((f"{prefix}: {label}", module_lines(module)))

            plan.parsed.settings.observer = observe
            plan.take(step, stage)
            stage.replace(stage.data())
            stages.append((step.label, module_lines(stage.module())))
    return stages


def render_page(title: str, stages: list[tuple[str, list[Line]]]) -> str:
    shapes = [[_NUMBERED.sub(r"\1", str(line).strip()) for line in lines] for _, lines in stages]
    marks: list[list[list[str]]] = [[[] for _ in lines] for _, lines in stages]
    for after in range(1, len(stages)):
        matcher = SequenceMatcher(None, shapes[after - 1], shapes[after], autojunk=len(shapes[after]) > 2000)
        for kind, old_start, old_end, new_start, new_end in matcher.get_opcodes():
            if kind != "equal":
                for classes in marks[after - 1][old_start:old_end]:
                    classes.append("gone")
                for classes in marks[after][new_start:new_end]:
                    classes.append("new")
    columns = "".join(_column(number, *stage, marks[number]) for number, stage in enumerate(stages))
    legend = '<span class="new">new in this step</span> <span class="gone">gone after the next</span>'
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style>\n"
        f"<header><h1>{escape(title)}</h1>{legend}</header>\n<main>{columns}</main></html>\n"
    )


def _column(number: int, label: str, lines: list[Line], marks: list[list[str]]) -> str:
    defined = dict.fromkeys(token.target for line in lines for token in line.tokens if token.kind == "definition")
    anchors = {target: f"s{number}-{index}" for index, target in enumerate(defined)}
    rows = []
    for line, classes in zip(lines, marks, strict=True):
        parts = ["  " * line.depth]
        for token in line.tokens:
            text = escape(token.text)
            if token.kind == "definition":
                parts.append(f'<b class="definition" id="{anchors[token.target]}">{text}</b>')
            elif token.kind == "use" and token.target in anchors:
                parts.append(f'<a class="use" href="#{anchors[token.target]}">{text}</a>')
            else:
                parts.append(text if token.kind == "plain" else f'<span class="{token.kind}">{text}</span>')
        rows.append(f'<div class="{" ".join(classes)}">{"".join(parts)}</div>')
    return f"<section><h2>{escape(label)}<small>{len(lines):,} lines</small></h2><pre>{''.join(rows)}</pre></section>\n"
