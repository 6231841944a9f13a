#!/usr/bin/env python3
"""Rewrites the generated parts of docs/ from the help, the JSON schema, the signatures and the rules' pages."""

from __future__ import annotations

import argparse
import json
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
PART = re.compile(r"(<!-- generated: ([\w ]+) -->\n).*?(<!-- end -->)", re.DOTALL)

Schema = dict[str, Any]


def table(headings: list[str], rows: Iterable[list[str]]) -> str:
    def line(cells: list[str]) -> str:
        return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"

    return line(headings) + "|---" * len(headings) + "|\n" + "".join(map(line, rows))


def describe_commands(binary: Path) -> str:
    def help_of(*command: str) -> str:
        return subprocess.run([binary, *command, "--help"], capture_output=True, text=True, check=True).stdout

    others = re.findall(r"^  culprit ([a-z]+) ", help_of().partition("Other commands")[2], re.MULTILINE)
    sections = []
    for command in [[], *([name] for name in others)]:
        text = re.sub(r"\n{3,}", "\n\n", help_of(*command).strip())
        sections.append(f"## {' '.join(['culprit', *command])}\n\n```text\n{text}\n```\n")
    return "\n".join(sections)


def describe_signatures() -> str:
    def plain(text: str) -> str:
        return re.sub(r"([<*`])", r"\\\1", text)

    rows = json.loads((ROOT / "src/signatures/signatures.json").read_text())["patterns"]
    return table(
        ["Name", "Cause, or else role", "Meaning", "Fix"],
        (
            [f"`{row['name']}`", f"`{row.get('cause') or row['role']}`", plain(row["meaning"]), plain(row["fix"])]
            for row in sorted(rows, key=lambda row: str(row["name"]))
        ),
    )


def describe_rules(macro: str) -> str:
    def first_sentence(name: str) -> str:
        paragraph = " ".join((DOCS / "rules" / f"{name}.md").read_text().split("\n\n")[1].split())
        return re.split(r"(?<=\.) ", paragraph)[0].removeprefix("Applies ").replace("](../", "](")

    names = re.findall(rf'^{macro}\("([\w-]+)"', (ROOT / "src/rules/rules.def").read_text(), re.MULTILINE)
    return table(["Rule", "It applies"], ([f"[{name}](rules/{name}.md)", first_sentence(name)] for name in names))


def name_type(field: Schema, definitions: Schema) -> str:
    if "$ref" in field:
        name = field["$ref"].rpartition("/")[2]
        target = definitions[name]
        return f"[{name}](#{name})" if "properties" in target else name_type(target, definitions)
    if "enum" in field:
        return ", ".join("null" if value is None else f"`{value}`" for value in field["enum"])
    if field.get("type") == "array":
        return f"list of {name_type(field['items'], definitions)}"
    kinds = field.get("type", "integer")
    return " or ".join(kinds) if isinstance(kinds, list) else str(kinds)


def list_fields(schema: Schema, definitions: Schema, prefix: str = "") -> Iterator[list[str]]:
    """A field without a description is one that the object shares with another, which its own text names."""
    for name, field in schema.get("properties", {}).items():
        if "description" in field:
            yield [f"`{prefix}{name}`", name_type(field, definitions), field["description"]]
            path = f"{prefix}{name}{'[]' if 'items' in field else ''}."
            yield from list_fields(field.get("items", field), definitions, path)


def describe_json() -> str:
    schema = json.loads((DOCS / "report.schema.json").read_text())
    definitions = schema["definitions"]
    objects = {"The report": {**schema, "description": "The report of `culprit` and of `culprit snapshot`."}}
    objects |= {name: definition for name, definition in definitions.items() if "properties" in definition}
    return "\n".join(
        f"## {name}\n\n{one['description']}\n\n{table(['Field', 'Type', 'Meaning'], list_fields(one, definitions))}"
        for name, one in objects.items()
    )


def generate(part: str, binary: Path) -> str:
    if part.startswith("rules "):
        return describe_rules(part.removeprefix("rules "))
    if part == "commands":
        return describe_commands(binary)
    return {"json": describe_json, "signatures": describe_signatures}[part]()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, default=ROOT / "build/culprit", help="default: build/culprit")
    parser.add_argument("--check", action="store_true", help="change nothing, and fail if a page is out of date")
    options = parser.parse_args()
    stale = []
    for page in sorted(DOCS.glob("*.md")):
        text = page.read_text()
        fresh = PART.sub(lambda match: match[1] + generate(match[2], options.binary) + match[3], text)
        if fresh != text and options.check:
            stale.append(page.name)
        elif fresh != text:
            page.write_text(fresh)
    if stale:
        print(f"Out of date: {', '.join(stale)}. Run tools/docs/generate.py.", file=sys.stderr)
    return 1 if stale else 0


if __name__ == "__main__":
    sys.exit(main())
