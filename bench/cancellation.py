"""How long after `statement_timeout` a statement stops, for each kind of long-running work."""

import argparse
import time

import trawl

TABLE = """CREATE TABLE t AS SELECT i, i * 7919 % 10000019 AS k, md5(i::TEXT) AS s
           FROM generate_series(1, 8000000) AS g(i)"""
TIMEOUTS_MS = (100, 250, 400, 650, 900, 1500)
QUERIES = {
    "sort": "SELECT max(s) FROM (SELECT * FROM t ORDER BY s OFFSET 5)",
    "group by": "SELECT count(*) FROM (SELECT s, count(*) FROM t GROUP BY s)",
    "cube": "SELECT count(*) FROM (SELECT 1 FROM t GROUP BY CUBE (i, k, s))",
    "median and mode": "SELECT median(k), mode(s) FROM t",
    "ordered aggregate": "SELECT length(string_agg(s, '' ORDER BY k)) FROM t",
    "one long list": "SELECT count(*) FROM (SELECT unnest(array_agg(s)) FROM t)",
    "window": "SELECT sum(x) FROM (SELECT sum(k) OVER (ORDER BY s ROWS 200 PRECEDING) AS x FROM t)",
    "hash join": "SELECT count(*) FROM t a JOIN t b USING (s)",
    "skewed join": "SELECT count(*) FROM t a JOIN t b ON a.i % 2 = b.i % 2 AND a.k + b.k < 0",
    "nested loop": "SELECT count(*) FROM t a JOIN t b ON a.k + b.k < 0",
    "asof join": "SELECT count(*) FROM t a ASOF JOIN t b ON a.s >= b.s",
    "recursion": """WITH RECURSIVE r(n) AS (SELECT 1::BIGINT UNION ALL SELECT n + 1 FROM r)
                    SELECT count(*) FROM r""",
    "regular expression": "SELECT sum(regexp_count(repeat(s, 200), '[a-c]+')) FROM t",
}


def delay_ms(db: trawl.Connection, sql: str, timeout_ms: int) -> float:
    """Until the statement ends, in either way; 0 if that is before the timeout."""
    db.execute(f"SET statement_timeout = {timeout_ms}")
    start = time.perf_counter()
    try:
        db.execute(sql).fetchall()
    except trawl.Error as error:
        if error.sqlstate != "57014":
            raise
    return max(0, (time.perf_counter() - start) * 1000 - timeout_ms)


def main() -> None:
    argparse.ArgumentParser(prog="python -m bench.cancellation", description=__doc__).parse_args()
    with trawl.connect(threads=2) as db:
        db.execute(TABLE)
        print("| work | longest delay, ms |\n| --- | --: |")
        for name, sql in QUERIES.items():
            longest = max(delay_ms(db, sql, timeout) for timeout in TIMEOUTS_MS)
            print(f"| {name} | {longest:.0f} |", flush=True)


if __name__ == "__main__":
    main()
