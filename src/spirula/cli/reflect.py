"""`spirula reflect`: print a module's interface."""

import json
from collections.abc import Iterator
from typing import Any

from spirula import files
from spirula.cli.arguments import Parser
from spirula.driver.source import spirv_bytes
from spirula.errors import Error
from spirula.run.loading import load
from spirula.spirv.reflect import describe, find_entry, reflect


def main(arguments: list[str]) -> int:
    parser = Parser(
        "reflect", "Print the entry points of a module, with their resources, constants, inputs and outputs."
    )
    parser.add_argument("input", help="a SPIR-V binary or assembly")
    parser.add_argument("--entry", metavar="NAME", help="only this entry point")
    parser.add_argument("--json", action="store_true", help="print JSON, with every nested member")
    options = parser.parse_args(arguments)
    try:
        module = load(spirv_bytes(files.read_bytes(options.input), options.input))
        chosen = [entry for entry in module.entry_points if options.entry in (None, entry.name)]
        entries = [describe(reflect(module, entry)) for entry in chosen or [find_entry(module, options.entry)]]
    except Error as error:
        raise error.in_file(options.input) from None
    print(json.dumps({"entry_points": entries}, indent=2) if options.json else "\n\n".join(map(_table, entries)))
    return 0


def _table(entry: dict[str, Any]) -> str:
    title = f"{entry['stage']} entry point '{entry['name']}'"
    if entry["workgroup_size"]:
        sizes = zip(entry["workgroup_size"], entry["workgroup_size_ids"], strict=True)
        title += ", workgroup " + " x ".join(f"{size}" + f" (constant {id})" * (id is not None) for size, id in sizes)
    rows = [("place", "name", "type", ""), *_rows(entry)]
    widths = [max(len(row[column]) for row in rows) for column in range(4)]
    lines = [title, *("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)]
    # Names are the module's own bytes, which must not act on the terminal.
    return "\n".join(line if line.isprintable() else ascii(line)[1:-1] for line in lines)


def _rows(entry: dict[str, Any]) -> Iterator[tuple[str, str, str, str]]:
    for resource in entry["resources"]:
        count = "" if resource["count"] == 1 else f"[{resource['count'] or ''}]"
        use = "written" if resource["written"] else "read" if resource["used"] else "unused"
        yield f"set {resource['set']} binding {resource['binding']}", resource["name"], resource["kind"] + count, use
        yield from _members(resource)
    if pushed := entry["push_constants"]:
        yield "push constants", "", f"{pushed['size']} bytes", ""
        yield from _members(pushed)
    for constant in entry["specialization_constants"]:
        yield f"constant {constant['id']}", constant["name"], constant["type"], f"default {constant['default']}"
    for direction in ("input", "output"):
        for varying in entry[f"{direction}s"]:
            yield f"{direction} {varying['place']}", varying["name"], varying["type"], ""


def _members(block: dict[str, Any]) -> Iterator[tuple[str, str, str, str]]:
    for member in block.get("members", ()):
        stride = f"stride {member['stride']}" if "stride" in member else ""
        yield f"  offset {member['offset']}", member["name"], member["type"], stride
