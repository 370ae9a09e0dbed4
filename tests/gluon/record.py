"""Remakes generated_verdicts.json with the real `gluon`: `python -m tests.gluon.record`."""

import json
import re
import subprocess
import tempfile
from pathlib import Path

from tests.gluon import cases


def real_gluon(text):
    """The verdict, and what the program printed. An error at compile time shows a place in the source."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "main.glu").write_text(text, encoding="utf-8")
        result = subprocess.run(["gluon", "--color", "never", "main.glu"], cwd=folder, capture_output=True, timeout=60)
    verdict = {0: "runs", 1: "rejected" if "┌─".encode() in result.stderr else "fails"}.get(
        result.returncode, "crashes"
    )
    # It appends its own frames to the messages that `io.catch` passes on.
    return verdict, re.sub(r"\n\nStacktrace:\n\n(\d+: .*\n)*", "", result.stdout.decode())


def main():
    lines = [
        f"{json.dumps(name)}: {json.dumps([cases.fingerprint(text), *real_gluon(text)], ensure_ascii=False)}"
        for name, text in cases.programs().items()
    ]
    cases.VERDICTS.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")


if __name__ == "__main__":
    main()
