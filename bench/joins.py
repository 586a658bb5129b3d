"""Joins under OR, CASE and NOT IN, against DuckDB's plain one-key join of the same files.

DuckDB takes quadratic time for most of these, or answers wrongly. So the expected answers come from
its hash joins on one key at a time. Those take minutes beyond 2,000,000 rows, so larger runs go
unchecked.
"""

import argparse
import os
import sys
from contextlib import closing
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from bench import harness
from bench.answers import difference, rows_of
from bench.worker import Contender, Worker

MOST_ROWS_CHECKED = 2_000_000
BOTH = "SELECT count(*), sum(a.id), sum(b.id) FROM"
EITHER = "a.x = b.x OR a.y = b.y"
PAIRS = """(SELECT a.id AS left_id, b.id AS right_id FROM a JOIN b ON a.x = b.x UNION
            SELECT a.id, b.id FROM a JOIN b ON a.y = b.y)"""


@dataclass(frozen=True)
class Case:
    name: str
    sql: str
    oracle: str


def pair_join(kind: str) -> Case:
    left = "LEFT" if kind in ("LEFT", "FULL") else "INNER"
    return Case(
        f"{kind.lower()} OR",
        f"{BOTH} a {kind} JOIN b ON {EITHER}",
        f"{BOTH} a {left} JOIN {PAIRS} ON a.id = left_id {kind} JOIN b ON b.id = right_id",
    )


def filtering_join(side: str, kind: str) -> Case:
    kept = "a" if side == "LEFT" else "b"
    select = f"SELECT count(*), sum({kept}.id) FROM"
    return Case(
        f"{side} {kind}".lower() + " OR",
        f"{select} a {side} {kind} JOIN b ON {EITHER}",
        f"{select} {kept} {kind} JOIN {PAIRS} ON id = {side}_id",
    )


PLAIN = f"{BOTH} a JOIN b ON a.x = b.x"
CASES = [
    Case("one key", PLAIN, PLAIN),
    *map(pair_join, ("INNER", "LEFT", "RIGHT", "FULL")),
    *(filtering_join(side, kind) for side in ("LEFT", "RIGHT") for kind in ("SEMI", "ANTI")),
    Case(
        "CASE",
        f"{BOTH} a JOIN b ON b.x = CASE WHEN b.id % 2 = 0 THEN a.x ELSE a.y END",
        """SELECT count(*), sum(left_id), sum(right_id) FROM (
             SELECT a.id AS left_id, b.id AS right_id FROM a JOIN b ON b.x = a.x WHERE b.id % 2 = 0
             UNION ALL SELECT a.id, b.id FROM a JOIN b ON b.x = a.y WHERE b.id % 2 = 1)""",
    ),
    Case(
        "2-column NOT IN",
        "SELECT count(*), sum(id) FROM a WHERE (x, y) NOT IN (SELECT x, y FROM b)",
        "SELECT count(*), sum(a.id) FROM a ANTI JOIN b ON a.x = b.x AND (a.y = b.y) IS NOT FALSE",
    ),
]


def generate(folder: Path, rows: int) -> dict[str, Path]:
    """Keys are uniform below twice the number of rows. `y` is NULL in 1% of them."""
    files = {name: folder / f"joins-{rows}-{name}.parquet" for name in "ab"}
    folder.mkdir(parents=True, exist_ok=True)
    for seed, path in enumerate(files.values()):
        if not path.exists():
            random = np.random.default_rng(seed)
            x, y = random.integers(2 * rows, size=(2, rows))
            nulls = random.random(rows) < 0.01
            table = pa.table({"id": np.arange(rows), "x": x, "y": pa.array(y, mask=nulls)})
            pq.write_table(table, path, row_group_size=122_880)
    return files


def measure(options: argparse.Namespace, rows: int) -> dict[str, float]:
    """Prints a table, and returns Trawl's seconds for each case."""
    files = generate(options.data, rows)
    seconds = {}
    with (
        closing(Worker(Contender("trawl", "trawl"), files, options.threads)) as trawl,
        closing(Worker(Contender("duckdb", "duckdb"), files, options.threads)) as duckdb,
    ):
        plain = min(duckdb.run(PLAIN).seconds for _ in range(1 + options.runs))
        print(f"\n{rows:,} x {rows:,} rows, {options.threads} threads, trawl {trawl.version}")
        print(f"duckdb {duckdb.version} takes {plain * 1000:.0f} ms for the one-key join\n")
        print("| join            | trawl, ms | / duckdb's one key |")
        print("| --------------- | --------: | -----------------: |")
        for case in CASES:
            runs = [trawl.run(case.sql) for _ in range(options.runs)]
            if rows <= MOST_ROWS_CHECKED:
                expected = rows_of(duckdb.run(case.oracle).answer)
                if wrong := difference(rows_of(runs[0].answer), expected, ordered=True):
                    raise SystemExit(f"wrong answer for {case.name}: {wrong}")
            best = seconds[case.name] = min(run.seconds for run in runs)
            print(f"| {case.name:<15} | {best * 1000:9.1f} | {best / plain:18.2f} |", flush=True)
        print(f"\npeak memory of trawl: {runs[-1].peak_bytes >> 20} MiB")
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.joins", description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[2_000_000, 20_000_000])
    parser.add_argument("--data", type=Path, default=harness.DATA)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()

    times = [measure(options, rows) for rows in options.rows]
    for step, (small, large) in enumerate(pairwise(times)):
        print(f"\nFrom {options.rows[step]:,} to {options.rows[step + 1]:,} rows, times grow by")
        print(", ".join(f"{name} {large[name] / small[name]:.1f}x" for name in small))
    return 0


if __name__ == "__main__":
    sys.exit(main())
