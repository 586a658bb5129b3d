"""A top-k for each row of a table of query vectors."""

import math

import numpy as np
import pyarrow as pa
import pytest
from naive_vectors import (
    OPERATORS,
    append,
    as_table,
    bucket_of,
    clustered,
    distances,
    load,
    nearest,
    plan,
    rows,
)

import trawl

VECTORS = clustered(12_000, 33, seed=1)
QUERIES = clustered(50, 33, seed=2)
BUCKETS = bucket_of(np.arange(len(VECTORS)))
BATCH = """SELECT q.id, hit.id, d FROM q, LATERAL
             (SELECT id, v {} q.v AS d FROM t WHERE {} ORDER BY d LIMIT 10) hit
           ORDER BY q.id, d"""


def by_query(found):
    lists = [[] for _ in QUERIES]
    for query, number, _ in found:
        lists[query].append(number)
    return lists


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("metric", OPERATORS)
@pytest.mark.parametrize("query_type", [np.float32, np.float64])
def test_without_an_index_it_is_one_exact_pass(metric, threads, query_type):
    with trawl.connect(threads=threads, batch_size=500, verify_plans=True) as db:
        load(db, as_table(VECTORS))
        load(db, as_table(QUERIES.astype(query_type)), "q")
        query = BATCH.format(OPERATORS[metric], "true")
        text = plan(db, query)
        assert (text.count("NearestJoin"), text.count("Scan t")) == (1, 1)
        found = rows(db, query)
        assert by_query(found) == [nearest(VECTORS, vector, metric, 10) for vector in QUERIES]
        for number, hit, distance in found:
            expected = distances([VECTORS[hit]], QUERIES[number], metric)[0]
            assert distance == pytest.approx(expected, abs=1e-4)


def test_rounding_in_the_multiplication_changes_nothing(db):
    vectors, queries = VECTORS / 100 + 500, QUERIES / 100 + 500
    load(db, as_table(vectors))
    load(db, as_table(queries), "q")
    found = by_query(rows(db, BATCH.format("<->", "true")))
    assert found == [nearest(vectors, vector, "l2", 10) for vector in queries]


def test_candidates_that_keep_getting_nearer(db):
    db.execute(
        "CREATE TABLE t AS SELECT i AS id, [-i]::REAL[] AS v FROM generate_series(1, 90000) g(i)"
    )
    db.execute(
        "CREATE TABLE q AS SELECT i AS id, [-1e5 - i]::REAL[] AS v FROM generate_series(0, 49) g(i)"
    )
    assert by_query(rows(db, BATCH.format("<->", "true"))) == [list(range(90_000, 89_990, -1))] * 50


@pytest.mark.filterwarnings("ignore:.*covers only")
@pytest.mark.parametrize("metric", OPERATORS)
def test_with_an_index(warehouse, metric):
    warehouse.execute("SET verify_plans = true")
    load(warehouse, as_table(VECTORS[:11_000]), metric=metric)
    append(warehouse, as_table(VECTORS[11_000:], 11_000))
    warehouse.execute("DELETE FROM t WHERE bucket >= 900")
    load(warehouse, as_table(QUERIES.astype(np.float64)), "q")
    for where, among in [
        ("true", BUCKETS < 900),
        ("bucket < 100", BUCKETS < 100),
        ("bucket IN (SELECT id FROM q)", BUCKETS < 50),
    ]:
        query = BATCH.format(OPERATORS[metric], where)
        assert "IndexSearch" in plan(warehouse, query)
        met = 0
        for vector, found in zip(QUERIES, by_query(rows(warehouse, query)), strict=True):
            assert len(found) == 10
            assert among[found].all()
            met += len(set(found) & set(nearest(VECTORS, vector, metric, 10, among)))
        assert met >= 0.95 * 10 * len(QUERIES)


def test_a_condition_on_the_query_keeps_the_search_exact(db):
    load(db, as_table(VECTORS), metric="l2")
    load(db, as_table(QUERIES), "q")
    query = BATCH.format("<->", "t.bucket < q.id")
    assert "index not used: a condition depends on the query" in plan(db, query)
    expected = [nearest(VECTORS, v, "l2", 10, i > BUCKETS) for i, v in enumerate(QUERIES)]
    assert by_query(rows(db, query)) == expected


TOP = "SELECT t.id FROM t WHERE {} ORDER BY t.v {} q.v {}, t.id DESC LIMIT {}"
SHAPES = [
    "SELECT q.id, hit.id FROM q, LATERAL ({}) hit",
    "SELECT q.id, hit.id FROM q LEFT JOIN LATERAL ({}) hit ON hit.id % 2 = 0",
    "SELECT q.id, (SELECT sum(id) FROM ({})) FROM q",
    "SELECT q.id FROM q WHERE q.id IN ({})",
    "SELECT q.id FROM q WHERE q.id NOT IN ({})",
    "SELECT n, (SELECT count(*) FROM q, LATERAL ({}) hit WHERE hit.id > n) FROM "
    "generate_series(0, 9) g(n)",
]


@pytest.mark.parametrize("is_indexed", [False, True])
@pytest.mark.parametrize("metric", OPERATORS)
def test_odd_vectors_and_shapes_agree_with_all_pairs(db, metric, is_indexed):
    grid = [[float(i % 4), float(i % 3)] for i in range(30)]
    for name, vectors in (
        ("t", [*grid, None, [math.nan, 1.0], [1e25, 1.0]]),
        ("q", [*grid[:14], None]),
    ):
        column = pa.array(vectors, pa.list_(pa.float32()))
        table = pa.table({"id": range(len(vectors)), "v": column})
        load(db, table, name, metric if is_indexed else None)
    operator = OPERATORS[metric]
    wheres = [
        "true",
        "t.id > 28",
        "q.id > 5",
        "t.id <> q.id",
        "t.id % 2 = q.id % 2",
        f"t.v {operator} q.v < 1",
    ]
    for shape in SHAPES:
        for where in wheres:
            for nulls, limit in ("", "3"), ("NULLS FIRST", "4 OFFSET 1"), ("", "99"):
                query = shape.format(TOP.format(where, operator, nulls, limit)) + " ORDER BY 1"
                db.execute("SET disabled_rules = 'all'")
                expected = sorted(rows(db, query), key=repr)
                db.execute("RESET disabled_rules")
                assert sorted(rows(db, query), key=repr) == expected, query


@pytest.mark.parametrize("metric", [None, "l2"])
@pytest.mark.parametrize(
    ("vector", "message"),
    [
        ("[1]", "different vector dimensions 2 and 1"),
        ("['NaN', '1']", "NaN is not allowed in a query"),
    ],
)
def test_one_bad_query_is_an_error(db, metric, vector, message):
    load(db, as_table(VECTORS[:500, :2].copy()), metric=metric)
    db.execute(
        "CREATE TABLE q AS SELECT i AS id, [i, 1]::REAL[] AS v FROM generate_series(1, 20) g(i)"
    )
    db.execute(f"INSERT INTO q VALUES (0, {vector}::REAL[])")
    with pytest.raises(trawl.Error, match=message):
        rows(db, BATCH.format("<->", "true"))
