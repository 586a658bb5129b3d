"""How long the shell and the module take to start, each time in a new process."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import trawl
from bench import harness

TARGET_MS = 50


@dataclass(frozen=True)
class Installation:
    name: str
    command: Path
    python: Path
    python_path: str


def milliseconds(command: list[str], environment: Mapping[str, str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
    return (time.perf_counter() - start) * 1000


def measure(installation: Installation, runs: int) -> list[float]:
    """The median times of the shell, of importing pyarrow, and of importing both."""
    commands = [
        [str(installation.command), "-c", "SELECT 1"],
        [str(installation.python), "-P", "-c", "import pyarrow"],
        [str(installation.python), "-P", "-c", "import pyarrow, trawl"],
    ]
    environment = {**os.environ, "PYTHONPATH": installation.python_path}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    # The commands take turns, so that drift falls on all alike. The first round warms the caches.
    rounds = [[milliseconds(command, environment) for command in commands] for _ in range(runs + 1)]
    return [statistics.median(times) for times in zip(*rounds[1:], strict=True)]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.startup", description=__doc__)
    parser.add_argument("--runs", type=int, default=11)
    parser.add_argument(
        "--environment", type=Path, help="a virtual environment that has the wheel, to measure too"
    )
    options = parser.parse_args()

    package = Path(trawl.__file__).parent
    installations = [
        Installation("build", package / "trawl", Path(sys.executable), str(package.parent))
    ]
    if options.environment:
        commands = options.environment / "bin"
        installations.append(Installation("wheel", commands / "trawl", commands / "python", ""))

    print(f"{harness.processor()}; medians of {options.runs} runs, in ms\n")
    print("| | `trawl -c 'SELECT 1'` | `import pyarrow` | `import trawl` after it |")
    print("| --- | --: | --: | --: |")
    slowest = 0.0
    for installation in installations:
        shell, pyarrow, both = measure(installation, options.runs)
        print(f"| {installation.name} | {shell:.0f} | {pyarrow:.0f} | {both - pyarrow:.0f} |")
        slowest = max(slowest, shell, both - pyarrow)
    if slowest > TARGET_MS:
        print(f"\nThe shell and the import should each take at most {TARGET_MS} ms.")
    return int(slowest > TARGET_MS)


if __name__ == "__main__":
    sys.exit(main())
