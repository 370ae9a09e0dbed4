"""Remake docs/generated_chart.svg from the first table of docs/benchmarks.md."""

import math
import re
from html import escape
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
CHART = DOCS / "generated_chart.svg"
WIDTH, ROW, LABELS, PER_DOUBLING = 900, 26, 470, 52
TICKS = (0.5, 1, 2, 4, 8, 16, 32, 64)


def rows():
    text = (DOCS / "benchmarks.md").read_text(encoding="utf-8")
    first = re.search(r"(?:^\|.*\n)+", text, re.MULTILINE)[0].splitlines()[2:]
    cells = [[cell.strip().replace("`", "") for cell in line.split("|")[1:-1]] for line in first]
    return [(f"{job}, against {peer}", float(ratio)) for job, peer, ratio in cells]


def place(ratio):
    return round(LABELS + PER_DOUBLING * math.log2(ratio / TICKS[0]))


def chart():
    bottom = ROW * (len(rows()) + 1)
    parts = [f'<rect width="{WIDTH}" height="{bottom + ROW}" fill="white"/>']
    for tick in TICKS:
        parts.append(f'<path d="M{place(tick)} {ROW}V{bottom}" stroke="{"#333" if tick == 1 else "#ddd"}"/>')
        parts.append(f'<text x="{place(tick)}" y="{bottom + 16}" text-anchor="middle">{tick}</text>')
    parts.append(f'<text x="{place(1)}" y="17" font-weight="bold">Times as fast as the peer</text>')
    for number, (label, ratio) in enumerate(rows(), 1):
        top, (left, right) = ROW * number, sorted((place(1), place(ratio)))
        parts.append(f'<text x="{LABELS - 12}" y="{top + 17}" text-anchor="end">{escape(label)}</text>')
        parts.append(f'<rect x="{left}" y="{top + 5}" width="{right - left}" height="16" fill="#2a78b5"/>')
        parts.append(f'<text x="{right + 6}" y="{top + 17}">{ratio:g}</text>')
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + ROW}" font-family="sans-serif"'
    return "\n".join([f'{head} font-size="13">', *parts, "</svg>\n"])


if __name__ == "__main__":
    CHART.write_text(chart(), encoding="utf-8")
