"""Checks that includes point down the list of layers only."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

# The folders of src/, lowest first.
LAYERS = [
    "base", "column", "sql", "function", "expr", "plan", "bind", "optimize", "exec", "storage",
    "index", "distribute", "engine",
]  # fmt: skip
FRONT_ENDS = ["shell", "python", "postgres", "examples"]
PUBLIC = "trawl"

INCLUDE = re.compile(r'\s*#\s*include\s*(["<])([^">]+)')


def visible_folders(path: Path) -> set[str] | None:
    """The folders that a file may include from, or None if it lies in no known layer."""
    top, below = path.parts[:2]
    if top == "include":
        return {PUBLIC}
    if top in FRONT_ENDS:
        return {PUBLIC, top}
    if below in LAYERS:
        return {PUBLIC, *LAYERS[: LAYERS.index(below) + 1]}
    return None


def violations(path: Path, text: str) -> Iterator[str]:
    """Yields a message for each wrong include. `path` is relative to the repository."""
    visible = visible_folders(path)
    if visible is None:
        yield f"{path}: its folder is not among the layers in scripts/check_layers.py"
        return
    for number, line in enumerate(text.splitlines(), start=1):
        if not (match := INCLUDE.match(line)):
            continue
        quote, header = match.groups()
        folder, *rest = header.split("/")
        if ".." in (folder, *rest) or (quote == '"' and not rest):
            yield f'{path}:{number}: write {header} as "folder/file.h"'
        elif folder in (*LAYERS, *FRONT_ENDS) and folder not in visible:
            yield f"{path}:{number}: {header} is in a layer that this file may not use"


def main() -> int:
    found = [
        message
        for folder in ("include", "src", *FRONT_ENDS)
        for path in sorted((ROOT / folder).rglob("*"))
        if path.suffix in (".h", ".c", ".cpp")
        for message in violations(path.relative_to(ROOT), path.read_text())
    ]
    for message in found:
        print(message, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
