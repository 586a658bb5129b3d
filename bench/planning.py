"""What a statement costs apart from its work: planning it, and the least indexed top ten."""

import argparse
import itertools
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import lance
import numpy as np
import pyarrow as pa

import trawl

WIDTH = 384
FILES = 4
WORDS = 1000
# More texts than the statement cache holds, so that each is forgotten before its next turn.
SPELLINGS = 200
ROUNDS = 40

SCAN = "SELECT id, title FROM t WHERE bucket < $1 AND title <> $2"
WRITTEN_SCAN = SCAN.replace("$1", "100").replace("$2", "'x'")
NEAREST = "SELECT id FROM t WHERE bucket < $2 ORDER BY v <-> $1 LIMIT 10"
MATCHES = "SELECT id FROM texts WHERE body @@@ $1 ORDER BY score() DESC LIMIT 10"


def microseconds(action: Callable[[], object], calls: int) -> float:
    """The mean of `calls` calls, in the best of several rounds."""
    means = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        for _ in range(calls):
            action()
        means.append(1e6 * (time.perf_counter() - start) / calls)
    return min(means)


def make_vectors(rows: int) -> pa.Table:
    random = np.random.default_rng(0)
    elements = random.standard_normal(rows * WIDTH, dtype=np.float32)
    return pa.table(
        {
            "id": np.arange(rows),
            "bucket": random.integers(0, 1000, rows, dtype=np.int32),
            "title": [f"title {row}" for row in range(rows)],
            "v": pa.FixedSizeListArray.from_arrays(elements, WIDTH),
        }
    )


def time_trawl_planning(
    db: trawl.Connection, sql: str, parameters: list[object]
) -> tuple[float, float]:
    """Without a kept plan, and with one."""
    # Unlike the public method, it returns once the plan is made, and computes no row.
    plan = db._session.execute
    texts = itertools.cycle(
        [sql.replace(" t ", f" t AS t{number} ") for number in range(SPELLINGS)]
    )
    hits = db.execute("SHOW plan_cache_hits").fetchall()
    anew = microseconds(lambda: plan(next(texts), parameters), SPELLINGS)
    if db.execute("SHOW plan_cache_hits").fetchall() != hits:
        raise SystemExit("a plan was reused where none should be")
    return anew, microseconds(lambda: plan(sql, parameters), SPELLINGS)


def report_planning(db: trawl.Connection, folder: Path, rows: int) -> None:
    table = make_vectors(rows)
    db.register("source", table)
    db.execute("CREATE TABLE t AS SELECT * FROM source")
    db.execute("CREATE INDEX ON t USING vector (v) WITH (metric = 'l2')")
    peer = lance.write_dataset(table, folder / "lance")
    peer.create_index("v", "IVF_FLAT", num_partitions=16)
    query = np.random.default_rng(1).standard_normal(WIDTH, dtype=np.float32)

    def lance_scan() -> str:
        return peer.scanner(["id", "title"], "bucket < 100 AND title <> 'x'").explain_plan()

    def lance_nearest() -> str:
        nearest = {"column": "v", "q": query, "k": 10}
        scanner = peer.scanner(["id", "_distance"], "bucket < 100", nearest=nearest, prefilter=True)
        return scanner.explain_plan()

    print("| Planning | Anew, µs | From a kept plan, µs | Lance, µs |\n| --- | --: | --: | --: |")
    written_out = microseconds(lambda: db._session.execute(WRITTEN_SCAN, None), SPELLINGS)
    print(f"| A filtered scan, with literals | {written_out:.1f} | | |")
    cases: list[tuple[str, str, list[object], Callable[[], str]]] = [
        ("A filtered scan, with parameters", SCAN, [100, "x"], lance_scan),
        ("A filtered vector search", NEAREST, [query, 100], lance_nearest),
    ]
    for name, sql, parameters, in_lance in cases:
        anew, kept = time_trawl_planning(db, sql, parameters)
        print(f"| {name} | {anew:.1f} | {kept:.1f} | {microseconds(in_lance, 20):.0f} |")


def report_least_search(db: trawl.Connection, rows: int) -> None:
    """Each word is in ten rows, which are spread over all the files."""
    db.execute("CREATE TABLE texts (id BIGINT, body TEXT)")
    places = np.random.default_rng(2).permutation(rows)
    bodies = [f"w{place // 10}" if place < 10 * WORDS else "other" for place in places]
    table = pa.table({"id": np.arange(rows), "body": bodies})
    share = -(-rows // FILES)
    for first in range(0, rows, share):
        db.append("texts", table.slice(first, share))
    db.execute("CREATE INDEX ON texts USING bm25 (body)")
    expected = [(row,) for row, body in enumerate(bodies) if body == "w7"]
    if sorted(db.execute(MATCHES, ["w7"]).fetchall()) != expected:
        raise SystemExit("the search gave the wrong rows")
    words = itertools.cycle([[f"w{number}"] for number in range(WORDS)])
    whole = microseconds(lambda: db.execute(MATCHES, next(words)).fetchall(), WORDS)
    print(f"\nThe ids of a word's ten rows, of {rows:,} in {FILES} files: {whole:.1f} µs")


def report_least_vector_search(db: trawl.Connection) -> None:
    """With only ten vectors to measure, nearly all the time is what any indexed search pays."""
    db.execute("CREATE TABLE few AS SELECT * FROM t LIMIT 10")
    db.execute("CREATE INDEX ON few USING vector (v) WITH (metric = 'l2')")
    sql = "SELECT id FROM few ORDER BY v <-> $1 LIMIT 10"
    query = [np.ones(WIDTH, dtype=np.float32)]
    if "(vector)" not in db.sql(sql, query).explain():
        raise SystemExit("the search does not use its index")
    whole = microseconds(lambda: db.execute(sql, query).fetchall(), SPELLINGS)
    print(f"The ids of the nearest ten vectors, of ten: {whole:.1f} µs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--vectors", type=int, default=20_000)
    parser.add_argument("--texts", type=int, default=1_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, trawl.connect(Path(folder) / "lake") as db:
        report_planning(db, Path(folder), options.vectors)
        report_least_search(db, options.texts)
        report_least_vector_search(db)


if __name__ == "__main__":
    main()
