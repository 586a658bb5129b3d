"""arg_min and arg_max give what a search through each group's rows does."""

import random
from collections import defaultdict
from datetime import timedelta
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from outcomes import rows, sqlstate_of
from simulated_cluster import Cluster

import trawl

# Each keeps the order of the numbers that it is given.
TYPES = {
    "boolean": lambda n: n > 20,
    "bigint": lambda n: n - 20,
    "double": lambda n: n / 4,
    "decimal": lambda n: Decimal(n * 10**25),
    "interval": lambda n: timedelta(hours=n),
    "text": lambda n: f"a text that is not inline, {n:04}",
    "list": lambda n: [n // 5, n % 5],
}
CALLS = "arg_min(v, k), arg_max(v, k)"


def random_rows(count, groups, value_type="text", key_type="bigint"):
    draw = random.Random(0)

    def some(kind):
        return None if draw.random() < 0.2 else TYPES[kind](draw.randrange(40))

    return [
        {"id": i, "g": int(groups ** draw.random()), "v": some(value_type), "k": some(key_type)}
        for i in range(count)
    ]


def extremes(group):
    keys = [row["k"] for row in group if row["k"] is not None]

    def value_at(key):
        values = [row["v"] for row in group if row["k"] == key and row["v"] is not None]
        return min(values, default=None)

    return (value_at(min(keys)), value_at(max(keys))) if keys else (None, None)


def by_group(table):
    groups = defaultdict(list)
    for row in table:
        groups[row["g"]].append(row)
    return [(g, *extremes(groups[g])) for g in sorted(groups)]


def as_view(db, table, folder):
    pq.write_table(pa.Table.from_pylist(table), folder / "t.parquet", row_group_size=500)
    db.execute(f"CREATE VIEW t AS FROM '{folder}/t.parquet'")


@pytest.mark.parametrize("key_type", TYPES)
@pytest.mark.parametrize("value_type", ["boolean", "decimal", "text", "list"])
def test_types(db, value_type, key_type):
    table = random_rows(2000, 400, value_type, key_type)
    db.register("t", pa.Table.from_pylist(table))
    db.execute("SET batch_size = 16; SET threads = 3")
    assert rows(db, f"SELECT g, {CALLS} FROM t GROUP BY g ORDER BY g") == by_group(table)
    assert rows(db, f"SELECT {CALLS} FROM t") == [extremes(table)]


def test_a_key_that_keeps_rising_displaces_many_rows(db):
    db.execute("SET batch_size = 4")
    sql = """SELECT i % 3, max_by(repeat('x', 20) || i, i), min_by(i, i::TEXT || 'x')
             FROM range(1000, 4000) g(i) GROUP BY 1 ORDER BY 1"""
    expected = [(0, "3999", 1002), (1, "3997", 1000), (2, "3998", 1001)]
    assert rows(db, sql) == [(g, "x" * 20 + last, first) for g, last, first in expected]


def test_nulls_and_nan(db):
    values = "(VALUES (1, 'nan'::DOUBLE), (2, 'inf'), (3, NULL), (NULL, 0)) t(v, k)"
    assert rows(db, f"SELECT {CALLS} FROM {values}") == [(None, 1)]
    assert rows(db, f"SELECT {CALLS} FROM {values} WHERE false") == [(None, None)]
    assert rows(db, "SELECT arg_min('a', 'b'), arg_min(1, NULL)") == [("a", None)]
    assert sqlstate_of(db, "SELECT arg_min(1)") == "42883"


def test_filter_distinct_and_windows(db, tmp_path):
    table = random_rows(600, 10)
    as_view(db, table, tmp_path)
    sql = "SELECT arg_min(v, k) FILTER (WHERE g = 2), arg_max(DISTINCT v, k) FROM t"
    second = [row for row in table if row["g"] == 2]
    assert rows(db, sql) == [(extremes(second)[0], extremes(table)[1])]
    for reach in 2, 150:
        sql = f"""SELECT arg_min(v, k) OVER w, arg_max(v, k) OVER w FROM t
                  WINDOW w AS (ORDER BY id ROWS {reach} PRECEDING) ORDER BY id"""
        frames = [table[max(i - reach, 0) : i + 1] for i in range(len(table))]
        assert rows(db, sql) == [extremes(frame) for frame in frames]


@pytest.mark.parametrize("threads", [1, 2])
def test_spilling(tmp_path, threads):
    count, groups = 300_000, 100_003
    table = [
        {"g": i % groups, "v": TYPES["text"](i % 977), "k": i * 31 % 7 or None}
        for i in range(count)
    ]
    with trawl.connect(memory_limit="16MB", threads=threads, temp_directory=str(tmp_path)) as db:
        as_view(db, table, tmp_path)
        sql = f"SELECT g, {CALLS} FROM t GROUP BY g"
        assert sorted(rows(db, sql)) == by_group(table)
        assert "spilled bytes" in str(rows(db, "EXPLAIN ANALYZE " + sql))


@pytest.mark.parametrize("value_type", ["bigint", "text", "list"])
def test_cluster(db, tmp_path, value_type):
    table = random_rows(3000, 400, value_type, "double")
    as_view(db, table, tmp_path)
    cluster = Cluster()
    sql = f"SELECT g, {CALLS} FROM t GROUP BY g ORDER BY g"
    assert "partial" in cluster.plan(db, sql).explanation
    assert cluster.rows(db, sql) == by_group(table)
    assert cluster.rows(db, f"SELECT {CALLS} FROM t") == [extremes(table)]
