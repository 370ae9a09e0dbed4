"""Damaged copies of our Gluon programs are checked, run and formatted. Each must give a result or a message."""

from tests.gluon import damage
from tests.gluon.cases import programs
from tests.support import ROOT


def cases(kind):
    library = [path.read_text(encoding="utf-8") for path in sorted((ROOT / "src/spirula/gluon/std").rglob("*.glu"))]
    samples = [*programs().values(), *[text for text in library if "prim" not in text]]

    def case(seed):
        text = damage.damaged(samples, seed)
        return text.encode(), lambda: damage.check(text)

    return case
