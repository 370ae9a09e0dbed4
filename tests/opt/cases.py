"""Reads the `.test` files beside this one. A case is:

=== FLAGS : a title
stage: frag            (optional; `hlsl` is an HLSL pixel shader)
options: -gVS          (optional, for glslang)
first: FLAGS           (optional; applied to make the input)
OpIMul: 2 -> 0         (how often a pattern is in the assembly before and after; `*` is any number but 0)
the source
--- alone              (optional)
a source that the flags must leave alone, with its own stage, options and first
"""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

import spirula
from tests.opt.shaders import shader


@dataclass
class Input:
    settings: dict
    counts: list
    source: str

    def build(self):
        data = shader(self.source, self.settings.get("stage", "comp"), *self.settings.get("options", "").split())
        return spirula.optimize(data, *self.settings["first"].split()) if "first" in self.settings else data


@dataclass
class Case:
    flags: list
    title: str
    changed: Input
    alone: Input | None

    def __str__(self):
        return f"{self.flags[0]} {self.title}".strip()


def _input(text):
    settings, counts, lines = {}, [], text.split("\n")
    while match := re.fullmatch(r"(stage|options|first): (.*)|(.+): ([\d*]+) -> ([\d*]+)", lines[0]):
        del lines[0]
        if match[1]:
            settings[match[1]] = match[2]
        else:
            counts.append(match.group(3, 4, 5))
    return Input(settings, counts, "\n".join(lines))


def load_cases(name):
    cases = []
    for block in re.split(r"^=== ", (Path(__file__).parent / name).read_text(), flags=re.MULTILINE)[1:]:
        heading, _, text = block.partition("\n")
        flags, _, title = heading.partition(" : ")
        changed, _, alone = text.partition("--- alone\n")
        cases.append(Case(shlex.split(flags), title, _input(changed), _input(alone) if alone else None))
    return cases
