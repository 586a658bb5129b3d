"""Vectors as parameters: every spelling binds alike, and one kept plan serves all their values."""

import math

import numpy as np
import pytest

import trawl

WIDTH = 5
DATA = np.random.default_rng(1).normal(size=(40, WIDTH)).astype(np.float32)
QUERIES = np.random.default_rng(2).normal(size=(4, WIDTH)).astype(np.float32)
SPELLINGS = {
    "float32": lambda q: q,
    "float64": lambda q: q.astype(np.float64),
    "strided": lambda q: np.repeat(q, 2)[::2],
    "swapped": lambda q: q.astype(">f4"),
    "list": lambda q: q.tolist(),
    "tuple": lambda q: tuple(q.tolist()),
    "text": lambda q: str(q.tolist()),
}


def filled(column=f"REAL[{WIDTH}]"):
    db = trawl.connect(verify_plans=False)
    db.execute(f"CREATE TABLE t (id INT, v {column})")
    db.executemany("INSERT INTO t VALUES ($1, $2)", list(enumerate(DATA)))
    return db


def hits(db):
    return int(db.execute("SHOW plan_cache_hits").fetchone()[0])


def nearest(distances):
    return [(int(row),) for row in np.argsort(distances)[:3]]


@pytest.mark.parametrize("column", [f"REAL[{WIDTH}]", "REAL[]", "DOUBLE[]"])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_one_plan_serves_every_vector(column, spelling):
    db = filled(column)
    for query in QUERIES:
        rows = db.execute(
            "SELECT id FROM t ORDER BY v <-> $1 LIMIT 3", [SPELLINGS[spelling](query)]
        )
        assert rows.fetchall() == nearest(np.linalg.norm(DATA - query, axis=1))
    assert hits(db) == len(QUERIES) - 1


@pytest.mark.parametrize(
    ("key", "measure"),
    [
        ("$1 <#> v", lambda q: -(DATA @ q)),
        ("v <=> $1", lambda q: -(DATA @ q) / np.linalg.norm(DATA, axis=1)),
        (f"v <+> $1::REAL[{WIDTH}]", lambda q: np.abs(DATA - q).sum(axis=1)),
        ("l2_distance(v, $1)", lambda q: np.linalg.norm(DATA - q, axis=1)),
        ("dot_product($1, v)", lambda q: DATA @ q),
    ],
)
def test_a_distance_that_is_written_twice_is_one_expression(key, measure):
    db = filled()
    for query in QUERIES:
        rows = db.execute(f"SELECT DISTINCT id, {key} FROM t ORDER BY {key} LIMIT 3", [query])
        assert [row[:1] for row in rows] == nearest(measure(query))
    assert hits(db) == len(QUERIES) - 1


def test_two_vectors_and_a_vector_that_is_also_selected_keep_their_values():
    db = filled()
    sql = "SELECT v <-> $1, v <-> $2, $2 FROM t WHERE id = 0"
    for first, second in [(0, 0), (1, 0), (1, 2), (3, 2)]:
        near, far, echoed = db.execute(sql, [QUERIES[first], QUERIES[second]]).fetchone()
        assert [near, far] == pytest.approx(
            np.linalg.norm(DATA[0] - QUERIES[[first, second]], axis=1)
        )
        assert echoed == QUERIES[second].tolist()


@pytest.mark.parametrize(
    ("spell", "wrong", "message"),
    [
        (np.float32, [1, 2], "different vector dimensions"),
        (list, [1.0, 2.0], "different vector dimensions"),
        (np.float32, [1, 2, math.nan, 4, 5], "NaN is not allowed"),
        (np.float64, [1, 2, math.nan, 4, 5], "NaN is not allowed"),
        (np.float64, [1, 2, math.inf, 4, 5], "an infinite value is not allowed"),
        (np.float64, [1, 2, 1e300, 4, 5], "out of range"),
        (list, [1.0, None, 3.0, 4.0, 5.0], "element 2 of a vector is NULL"),
    ],
)
def test_a_kept_plan_refuses_what_a_new_one_would(spell, wrong, message):
    db = filled()
    sql = "SELECT id FROM t ORDER BY v <-> $1 LIMIT 3"
    for _ in range(2):
        assert db.execute(sql, [spell(DATA[7].tolist())]).fetchall()[0] == (7,)
        with pytest.raises(trawl.DataError, match=message):
            db.execute(sql, [spell(wrong)]).fetchall()


def test_a_vector_is_copied_when_it_is_bound():
    query = DATA[3].copy()
    relation = filled().sql("SELECT id FROM t ORDER BY v <-> $1 LIMIT 1", [query])
    query[:] = DATA[4]
    assert relation.fetchall() == [(3,)]


@pytest.mark.parametrize("values", [[1.5, None, -0.0], [1.5, 2.5], [1.5, 2], [None, 2.5]])
def test_lists_of_floats_are_ordinary_values(values):
    db = trawl.connect(verify_plans=True)
    sql = "SELECT $1, $1::REAL[], 1.5 = ANY($1), $1 = $1::REAL[], $1 < [9e0], ([]::REAL[])"
    found = True if 1.5 in values else None
    assert db.execute(sql, [values]).fetchall() == [
        (values, values, found, True, values[0] is not None, [])
    ]
