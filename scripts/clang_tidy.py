"""Runs clang-tidy over the project's sources, skipping those that passed before.

A pass is remembered under a hash of the tool, its configuration, the compiler's flags and the
contents of every file that the compiler read. The hash leaves out the checkout's path, and the
cache lies outside it, so that all clones on a machine share it.
"""

import argparse
import functools
import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CLANG_TIDY = Path(sys.executable).with_name("clang-tidy")
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "trawl" / "clang-tidy"
FOLDERS = ("src", "shell", "python", "tests")
# Warnings are the compiler's business, and clang does not know GCC's tuning flags.
DROPPED_FLAGS = ("-W", "-fvect-cost-model")


@dataclass(frozen=True)
class Unit:
    source: Path
    flags: list[str]
    inputs: list[Path]


def recorded_inputs(build: Path) -> dict[str, list[Path]]:
    """Maps each object file to the files that the compiler read for it."""
    listing = subprocess.check_output(["ninja", "-C", build, "-t", "deps"], text=True)
    inputs = {}
    for record in listing.strip().split("\n\n"):
        heading, *paths = record.splitlines()
        inputs[heading.partition(": #deps")[0]] = [build / path.strip() for path in paths]
    return inputs


def find_units(build: Path, under: list[Path]) -> list[Unit]:
    inputs = recorded_inputs(build)
    units = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        source = Path(entry["file"]).resolve()
        if not any(source.is_relative_to(path) for path in under):
            continue
        words = shlex.split(entry["command"])
        output = words.index("-o")
        if words[output + 1] not in inputs:
            sys.exit(f"{source} has not been compiled in {build}. Run `make build-all` first.")
        flags = [word for word in words[1:output] if not word.startswith(DROPPED_FLAGS)]
        units.append(Unit(source, flags, inputs[words[output + 1]]))
    return units


@functools.cache
def content_hash(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()


def cache_entry(unit: Unit, version: bytes) -> Path:
    digest = hashlib.sha256(version + content_hash(ROOT / ".clang-tidy"))
    digest.update(shlex.join([str(unit.source), *unit.flags]).replace(str(ROOT), "").encode())
    for path in unit.inputs:
        digest.update(content_hash(path))
    return CACHE / digest.hexdigest()


def passes(unit: Unit, entry: Path) -> bool:
    command = [str(CLANG_TIDY), "--quiet", str(unit.source), "--", *unit.flags]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    if run.returncode != 0:
        print(run.stdout or run.stderr, flush=True)
        return False
    entry.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="a build folder that is up to date")
    parser.add_argument("paths", type=Path, nargs="*", help="check only these files or folders")
    arguments = parser.parse_args()

    under = [path.resolve() for path in arguments.paths] or [ROOT / name for name in FOLDERS]
    units = find_units(arguments.build.resolve(), under)
    version = subprocess.check_output([CLANG_TIDY, "--version"])
    entries = [(unit, cache_entry(unit, version)) for unit in units]
    stale = [(unit, entry) for unit, entry in entries if not entry.exists()]
    print(f"clang-tidy: checking {len(stale)} of {len(units)} files", flush=True)

    CACHE.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        outcomes = list(pool.map(lambda job: passes(*job), stale))
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
