"""TPC-H in PostgreSQL: Parquet files through the extension, beside indexed heap tables."""

import argparse
import math
import os
import shutil
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import psycopg

from bench import harness, postgres_server, tpch

Connection = psycopg.Connection[Any]

# The heap has room to hold all tables in memory, and to join and sort there.
SETTINGS = {
    "shared_buffers": "4GB",
    "effective_cache_size": "8GB",
    "work_mem": "256MB",
    "maintenance_work_mem": "1GB",
    "random_page_cost": "1.1",
    "wal_level": "minimal",
    "max_wal_senders": "0",
}
PRIMARY_KEYS = {
    "customer": "c_custkey",
    "lineitem": "l_orderkey, l_linenumber",
    "nation": "n_nationkey",
    "orders": "o_orderkey",
    "part": "p_partkey",
    "partsupp": "ps_partkey, ps_suppkey",
    "region": "r_regionkey",
    "supplier": "s_suppkey",
}
# The foreign keys and the dates.
INDEXES = (
    "customer (c_nationkey)",
    "lineitem (l_partkey, l_suppkey)",
    "lineitem (l_suppkey)",
    "lineitem (l_shipdate)",
    "orders (o_custkey)",
    "orders (o_orderdate)",
    "partsupp (ps_suppkey)",
    "supplier (s_nationkey)",
)


def load(server: postgres_server.Server, files: dict[str, Path]) -> None:
    with server.connect() as connection:
        connection.execute("""
            CREATE EXTENSION trawl; CREATE SERVER files FOREIGN DATA WRAPPER trawl;
            CREATE SCHEMA lake; CREATE SCHEMA heap
        """)
        for name, path in files.items():
            readable = shutil.copy(path, server.folder)
            connection.execute(f"""
                IMPORT FOREIGN SCHEMA {name} FROM SERVER files INTO lake
                  OPTIONS (path '{readable}');
                CREATE TABLE heap.{name} AS TABLE lake.{name};
                ALTER TABLE heap.{name} ADD PRIMARY KEY ({PRIMARY_KEYS[name]})
            """)
        for index in INDEXES:
            connection.execute(f"CREATE INDEX ON heap.{index}")
        connection.execute(f"VACUUM ANALYZE {', '.join(f'heap.{name}' for name in files)}")
        connection.execute("CHECKPOINT")


def extent_of_pushdown(connection: Connection, sql: str) -> str:
    [([plan],)] = connection.execute(f"EXPLAIN (FORMAT JSON) {sql}").fetchall()
    if "Foreign Scan" in str(plan):
        return "scans"
    is_whole = plan["Plan"].get("Custom Plan Provider") == "Trawl"
    has_division = any(word in sql for word in ("avg", "/"))
    return "whole" if is_whole and not has_division else "all but the division"


def best_run(connection: Connection, sql: str, runs: int) -> tuple[float, list[Any]]:
    seconds = math.inf
    for _ in range(1 + runs):
        started = time.perf_counter()
        rows = connection.execute(sql).fetchall()
        seconds = min(seconds, time.perf_counter() - started)
    return seconds, rows


def compare(lake: Connection, heap: Connection, runs: int) -> bool:
    """Prints the table, and returns whether all answers are the same."""
    print("| query | pushed down | Trawl, ms | heap, ms | heap / Trawl |")
    print("| --- | --- | --: | --: | --: |")
    pairs = []
    all_agree = True
    for query in tpch.load_queries():
        ours, rows = best_run(lake, query.sql, runs)
        theirs, expected = best_run(heap, query.sql, runs)
        all_agree &= rows == expected
        extent = extent_of_pushdown(lake, query.sql) if rows == expected else "WRONG ANSWER"
        cells = f"{ours * 1000:.0f} | {theirs * 1000:.0f} | {theirs / ours:.1f}"
        print(f"| {query.name} | {extent} | {cells} |", flush=True)
        pairs.append((ours, theirs))
    ours, theirs = map(sum, zip(*pairs, strict=True))
    print(f"| total | | {ours * 1000:.0f} | {theirs * 1000:.0f} | {theirs / ours:.1f} |")
    print(f"| geometric mean | | | | {statistics.geometric_mean(b / a for a, b in pairs):.1f} |")
    return all_agree


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.postgres", description=__doc__)
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--runs", type=int, default=2, help="runs of each query after the first")
    options = parser.parse_args()

    files = tpch.generate(harness.DATA / f"tpch-{options.scale:g}", options.scale)
    with postgres_server.running(extension=True, settings=SETTINGS) as server:
        load(server, files)
        with server.connect() as lake, server.connect() as heap:
            lake.execute(f"SET search_path = lake; SET trawl.threads = {options.threads}")
            workers = f"max_parallel_workers_per_gather = {options.threads}"
            heap.execute(f"SET search_path = heap; SET {workers}")
            print(f"PostgreSQL {heap.info.parameter_status('server_version')}")
            print(f"{options.threads} threads on {harness.processor()}\n")
            return 0 if compare(lake, heap, options.runs) else 1


if __name__ == "__main__":
    sys.exit(main())
