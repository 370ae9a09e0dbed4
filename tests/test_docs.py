"""The manual's examples run.

Each `python` and `sh` block of a page runs in order, in a folder that holds a copy of `examples/`.
A block marked `file=NAME` is written to that file instead.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from scripts import generate_chart, generate_passes_page
from tests.support import ROOT, need_tool

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PEERS = ("glslang", "make", "rustc", "spirv-val")


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def program(page):
    """The page as one Python program, so that its Python blocks share their names."""
    steps = []
    for block in tokens(page):
        language, _, name = block.info.partition(" file=")
        if name:
            steps.append(f"__import__('pathlib').Path({name!r}).write_text({block.content!r}, encoding='utf-8')")
        elif language == "python":
            steps.append(f"exec(compile({block.content!r}, {f'{page.name}:{block.map[0] + 1}'!r}, 'exec'))")
        elif language == "sh":
            steps.append(f"__import__('subprocess').run(['sh', '-ec', {block.content!r}], check=True)")
    return "\n".join(steps)


@pytest.mark.parametrize("page", [page for page in PAGES if program(page)], ids=lambda page: page.stem)
def test_the_examples_run(page, tmp_path):
    source = program(page)
    for peer in PEERS:
        if re.search(rf"\b{peer} ", source):
            need_tool(peer)
    if re.search(r"\.(cl|c|cpp)\b|\bclang", source):
        need_tool("clang" if shutil.which("clang") else "clang-22")
    if re.search(r"\.rs\b", source):
        need_tool("rustc")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    result = subprocess.run(
        [sys.executable, "-c", source], cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_links_lead_somewhere(page):
    children = [child for block in tokens(page) for child in block.children or ()]
    targets = [child.attrs.get("href") or child.attrs.get("src") for child in children if child.attrs]
    local = [target.partition("#")[0] for target in targets if target and "://" not in target]
    assert [target for target in local if not (page.parent / target).exists()] == []


def test_the_page_of_passes_is_current():
    assert generate_passes_page.PAGE.read_text(encoding="utf-8") == generate_passes_page.page()


def test_the_chart_is_current():
    assert generate_chart.CHART.read_text(encoding="utf-8") == generate_chart.chart()
