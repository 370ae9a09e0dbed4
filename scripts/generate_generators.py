"""Remake the table of the tools that write SPIR-V from Khronos's registry.

Usage: python scripts/generate_generators.py SPIRV_HEADERS/include/spirv/spir-v.xml
"""

import sys
from pathlib import Path
from xml.etree import ElementTree

OUTPUT = Path(__file__).resolve().parent.parent / "src/spirula/spirv/generated_generators.py"
HEADER = '''"""The tool that each generator number of a header stands for.

Made by scripts/generate_generators.py from the Khronos Group's SPIR-V registry (MIT licence).
"""

'''


def main(registry):
    rows = ""
    for entry in ElementTree.parse(registry).iterfind("ids[@type='vendor']/id"):
        name = " ".join(filter(None, (entry.get("vendor"), entry.get("tool"))))
        rows += f"    {entry.get('value')}: {name!r},\n"
    OUTPUT.write_text(f"{HEADER}GENERATORS = {{\n{rows}}}\n", encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1])
