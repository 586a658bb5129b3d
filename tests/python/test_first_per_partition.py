"""Keeping rank 1 of a window first drops the rows that cannot have it, and changes no answer."""

import datetime
import itertools
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scan_reports import plan_of

import trawl

ORDERS = {
    "BIGINT": lambda n: n,
    "DOUBLE": lambda n: n / 4,
    "TEXT": lambda n: f"a text that is not inline {n:03}",
    "DATE": lambda n: datetime.date(2026, 1, 1) + datetime.timedelta(n),
}


def make_events(tmp_path, kind):
    """Users 0 to 9 have no times, and users 10 to 19 some NULL ones."""
    draw = random.Random(kind)
    rows = []
    for i in range(20_000):
        user = draw.choice([None, *range(100)]) if i % 7 else draw.randrange(100)
        is_null = user is not None and (user < 10 or (user < 20 and draw.random() < 0.02))
        rows.append((i, user, None if is_null else ORDERS[kind](draw.randrange(90))))
    pq.write_table(pa.table(list(zip(*rows, strict=True)), ["i", "u", "t"]), tmp_path / "e.parquet")
    db = trawl.connect()
    db.execute(f"CREATE VIEW events AS SELECT * FROM '{tmp_path}/e.parquet'")
    return db, rows


def first_ids(rows, direction, nulls):
    """For each user, the ids of the rows that tie for first."""
    for user in {user for _, user, _ in rows}:
        own = [(i, t) for i, u, t in rows if u == user]
        times = [t for _, t in own if t is not None]
        best = (max if direction == "DESC" else min)(times, default=None)
        best = None if nulls == "FIRST" and len(times) < len(own) else best
        yield [i for i, t in own if t == best]


@pytest.mark.parametrize("kind", ORDERS)
def test_answers_are_those_of_brute_force(tmp_path, kind):
    db, rows = make_events(tmp_path, kind)
    for direction, nulls in itertools.product(["ASC", "DESC"], ["FIRST", "LAST"]):
        ties = list(first_ids(rows, direction, nulls))
        window = f"PARTITION BY u ORDER BY t {direction} NULLS {nulls}"
        for condition, expected in [
            (f"row_number() OVER ({window}, i DESC) = 1", map(max, ties)),
            (f"rank() OVER ({window}) <= 1", itertools.chain(*ties)),
            (f"dense_rank() OVER ({window}) < 2", itertools.chain(*ties)),
        ]:
            sql = f"SELECT i FROM events QUALIFY {condition} ORDER BY i"
            assert "Semi" in plan_of(db, sql)
            assert [i for (i,) in db.execute(sql).fetchall()] == sorted(expected), sql


@pytest.mark.parametrize(
    "rest",
    [
        "FROM events QUALIFY row_number() OVER (PARTITION BY u ORDER BY t) <= 2",
        "FROM events QUALIFY row_number() OVER (PARTITION BY i ORDER BY t) = 1",
        "FROM events WHERE random() < 2 QUALIFY rank() OVER (PARTITION BY u ORDER BY t) = 1",
        ", lead(i) OVER w FROM events WINDOW w AS (PARTITION BY u ORDER BY t) "
        "QUALIFY row_number() OVER w = 1",
    ],
)
def test_other_windows_see_all_their_rows(tmp_path, rest):
    db, _ = make_events(tmp_path, "BIGINT")
    assert "Semi" not in plan_of(db, f"SELECT i {rest}")
