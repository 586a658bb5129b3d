"""Sorting, top-k and grouping of random Parquet files, against brute force.

Files bring what tables in memory do not: dictionaries that change from one row group to the next,
and statistics by which a top-k's threshold skips row groups.
"""

import math
import random
from collections import defaultdict
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import trawl

ROWS = 6000
SETTINGS = [{"threads": 1}, {"threads": 4, "batch_size": 16}, {"threads": 3, "batch_size": 300}]
FLOATS = [math.nan, math.inf, -math.inf, 0.0, -0.0, 5e-324]
STEMS = ["", "abcdef", "abcdefg", "abcdefghijklm", "é" * 20]

COLUMNS = {
    "flag": (pa.bool_(), lambda r, i: r.random() < 0.5),
    "small": (pa.int8(), lambda r, i: r.randint(-3, 3)),
    "wide": (pa.int64(), lambda r, i: r.randint(-(2**63), 2**63 - 1) >> r.choice([0, 30, 60])),
    "rising": (pa.int32(), lambda r, i: i // 3),
    "number": (pa.float64(), lambda r, i: r.choice([*FLOATS, r.gauss(0, 9), i, -i])),
    "single": (pa.float32(), lambda r, i: r.choice([*FLOATS[:5], r.randint(-99, 99) / 4])),
    "big": (pa.decimal128(38, 0), lambda r, i: Decimal(r.randint(-9, 9) * 2**64 + r.randint(0, 3))),
    "word": (pa.string(), lambda r, i: r.choice(["red", "green", "a colour with a long name"])),
    "line": (pa.string(), lambda r, i: r.choice(STEMS) + "".join(r.choices("\0ab", k=i % 5))),
    "items": (pa.list_(pa.int32()), lambda r, i: r.choices([0, 1, None], k=r.randint(0, 3))),
}


def rank(value):
    """A hashable value with SQL's equality and order."""
    if value is None:
        return (2,)
    if isinstance(value, list):
        return (0, tuple(map(rank, value)))
    if isinstance(value, float) and math.isnan(value):
        return (1,)
    return (0, value.encode() if isinstance(value, str) else value)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    r = random.Random(1)
    columns = {"id": pa.array(range(ROWS))}
    for name, (kind, make) in COLUMNS.items():
        # Only some row groups have NULLs.
        values = [None if i // 1000 % 2 and r.random() < 0.1 else make(r, i) for i in range(ROWS)]
        columns[name] = pa.array(values, kind)
    path = tmp_path_factory.mktemp("sort") / "t.parquet"
    pq.write_table(pa.table(columns), path, row_group_size=500)
    return path, pa.table(columns).to_pylist()


@pytest.fixture(params=SETTINGS, ids=str)
def db(request, table, monkeypatch):
    monkeypatch.chdir(table[0].parent)
    with trawl.connect(**request.param) as connection:
        yield connection


def sort(rows, keys):
    for name, direction, nulls in reversed(keys):
        rows = sorted(rows, key=lambda row: rank(row[name]), reverse=direction == "DESC")
        rows.sort(key=lambda row: (row[name] is None) == (nulls == "LAST"))
    return rows


@pytest.mark.parametrize("first", COLUMNS)
def test_a_sort_is_stable_and_a_limit_gives_its_prefix(db, table, first):
    r = random.Random(first)
    for direction in ("ASC", "DESC"):
        for nulls in ("FIRST", "LAST"):
            keys = [(first, direction, nulls)] + [
                (name, r.choice(["ASC", "DESC"]), r.choice(["FIRST", "LAST"]))
                for name in r.sample(list(COLUMNS), r.randint(0, 3))
            ]
            expected = [(row["id"],) for row in sort(table[1], keys)]
            order = ", ".join("{} {} NULLS {}".format(*key) for key in keys)
            query = f"SELECT id FROM 't.parquet' ORDER BY {order}"
            assert db.execute(query).fetchall() == expected, query
            for count, offset in [(1, 0), (10, 7), (700, 0), (5000, 2000)]:
                limited = f"{query} LIMIT {count} OFFSET {offset}"
                assert db.execute(limited).fetchall() == expected[offset:][:count], limited


@pytest.mark.parametrize("first", COLUMNS)
def test_groups_are_those_of_equal_keys(db, table, first):
    r = random.Random(first)
    for more in (0, 1, 1, 2, 3):
        keys = [first, *r.sample(list(COLUMNS), more)]
        counted = r.choice(list(COLUMNS))
        groups = defaultdict(list)
        for row in table[1]:
            groups[tuple(rank(row[key]) for key in keys)].append(row)
        expected = [
            (
                [row["id"] for row in reversed(rows)],
                len(rows),
                len({rank(row[counted]) for row in rows if row[counted] is not None}),
                key,
            )
            for key, rows in groups.items()
        ]
        query = f"""SELECT array_agg(id ORDER BY id DESC), count(*), count(DISTINCT {counted}),
            {", ".join(keys)} FROM 't.parquet' GROUP BY {", ".join(keys)} ORDER BY min(id)"""
        found = [(*row[:3], tuple(map(rank, row[3:]))) for row in db.execute(query).fetchall()]
        assert found == expected, query


@pytest.mark.parametrize(
    "query",
    [
        "SELECT i FROM {} ORDER BY -i",
        "SELECT i FROM {} ORDER BY -i LIMIT 90000000",
        "SELECT i, count(*) FROM {} GROUP BY i",
        "SELECT count(DISTINCT i) FROM {}",
        "SELECT rank() OVER (ORDER BY i) FROM {}",
    ],
)
def test_work_past_the_memory_limit_is_an_error_and_gives_its_memory_back(query):
    with trawl.connect(memory_limit="32MB", temp_directory="") as db:
        with pytest.raises(trawl.Error) as caught:
            db.execute(query.format("generate_series(1, 100000000) AS g(i)")).fetchall()
        assert caught.value.sqlstate == "53200"
        assert db.execute(query.format("generate_series(1, 100000) AS g(i)")).fetchall()
