"""A join, a GROUP BY and a sort over ten times the memory limit.

DuckDB runs with the same limit, and with none, which gives the expected answers.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import duckdb

from bench import harness
from bench.harness import Query
from bench.worker import Contender

ROW_BYTES = 64
# Each operator's whole result is reduced to a row. The OFFSET keeps the sort from being dropped.
QUERIES = {
    "idle": "SELECT 1",
    "join": "SELECT count(*), sum(a.x - b.x), max(least(a.s, b.s)) FROM t a JOIN t b ON a.id = b.k",
    "group by": """SELECT count(*), max(s), sum(total)
                   FROM (SELECT k, s, sum(x) AS total, max(id) AS last FROM t GROUP BY k, s)
                   WHERE last >= 0""",
    "sort": "SELECT sum(id), sum(x), max(s) FROM (SELECT * FROM t ORDER BY k, id OFFSET 1000)",
}


def generate(path: Path, rows: int) -> Path:
    """Three integers and 40 bytes of text in a row. Most values of `k` are distinct."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        query = duckdb.sql(
            """SELECT i AS id, (hash(i) % $1)::BIGINT AS k, (hash(i + 1) % 1000)::BIGINT AS x,
                      md5(i::TEXT) || '-padding' AS s FROM range($1) g(i)""",
            params=[rows],
        )
        assert query is not None
        query.write_parquet(str(path))
    return path


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.spill", description=__doc__)
    parser.add_argument("--limit", type=int, default=256, help="the memory limit, in MiB")
    parser.add_argument("--data", type=Path, default=harness.DATA, help="a folder for the table")
    harness.add_options(parser)
    parser.set_defaults(runs=1)
    options = parser.parse_args()

    rows = 10 * (options.limit << 20) // ROW_BYTES
    tables = {"t": generate(options.data.resolve() / f"spill-{rows}.parquet", rows)}
    print(f"{rows:,} rows of {ROW_BYTES} bytes, with a limit of {options.limit} MiB")
    failed = False
    queries = [Query(name, sql, ordered=True) for name, sql in QUERIES.items()]
    with tempfile.TemporaryDirectory(dir=options.data) as folder:
        contenders = [Contender("duckdb", "duckdb")] + [
            Contender(label, name, {"memory_limit": limit, "temp_directory": folder})
            for label, name, limit in (
                ("trawl", "trawl", f"{options.limit}MB"),
                ("duckdb, limited", "duckdb", f"{options.limit}MiB"),
            )
        ]
        # New processes for each query, so that each has a peak of its own.
        for query in harness.chosen_queries(queries, options):
            records = harness.compare(
                contenders, tables, [query], threads=options.threads, runs=options.runs
            )
            failed |= bool(records["trawl"].faults)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
