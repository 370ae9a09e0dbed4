"""Writes docs/generated_passes.md from the pass table."""

from pathlib import Path

from spirula.driver.flags import SWITCHES, spelled
from spirula.opt.table import PASSES

PAGE = Path(__file__).resolve().parent.parent / "docs" / "generated_passes.md"
INTRODUCTION = """<!-- Made by scripts/generate_passes_page.py from src/spirula/opt/table.py. -->
# Passes and switches

`spirula opt` runs passes in the order of their flags; with none, it checks the module and copies it. A pass's contract
is what holds after it. From Python, give the flag or its member of `spirula.Passes`.
[Moving from spirv-opt](from-spirv-opt.md) lists the differences.
"""


def code(text):
    return "`{}`".format(text.replace("|", r"\|")) if text else ""


def page():
    passes = [f"| {code(spelled(row.flag, row.value))} | {code(row.name)} | {row.effect} |" for row in PASSES]
    switches = [f"| {code(spelled(flag, value))} | {text} |" for flag, (value, text) in SWITCHES.items()]
    lines = [INTRODUCTION, "## Passes\n", "| Flag | `spirula.Passes` | After it |", "|---|---|---|", *passes]
    lines += ["\n## Switches\n", "| Flag | Effect |", "|---|---|", *switches]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
