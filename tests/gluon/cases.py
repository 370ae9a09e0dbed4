"""The programs that are run by both Spirula and the real `gluon`, and what the real one did with them.

Each file in `programs/` starts with a preamble. A line `#### name` starts a program, which gets that preamble.
"""

import hashlib
import json
import re
from pathlib import Path

FOLDER = Path(__file__).parent
VERDICTS = FOLDER / "generated_verdicts.json"


def programs():
    found = {}
    for path in sorted((FOLDER / "programs").glob("*.txt")):
        preamble, *parts = re.split(r"(?m)^#### (.*)\n", path.read_text(encoding="utf-8"))
        for name, text in zip(parts[::2], parts[1::2], strict=True):
            assert f"{path.stem}: {name}" not in found
            found[f"{path.stem}: {name}"] = preamble + text
    return found


def fingerprint(text):
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def recorded():
    return json.loads(VERDICTS.read_text(encoding="utf-8"))
