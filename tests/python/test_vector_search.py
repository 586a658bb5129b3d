"""Searches through a vector index, against a recall floor or else exactly."""

import re

import numpy as np
import pytest
from naive_vectors import (
    OPERATORS,
    append,
    as_table,
    bucket_of,
    clustered,
    distances,
    ids,
    load,
    nearest,
    plan,
    rows,
)

import trawl

COUNT = 30_000
VECTORS = clustered(COUNT, 48, seed=1)
QUERIES = clustered(40, 48, seed=2)
IDS = np.arange(COUNT)
BUCKETS = bucket_of(IDS)


@pytest.fixture(scope="module")
def indexed(tmp_path_factory):
    """The same rows in a table for each metric, which is named after it."""
    with trawl.connect(tmp_path_factory.mktemp("lake"), verify_plans=True) as db:
        for metric in OPERATORS:
            load(db, as_table(VECTORS), metric, metric)
        db.execute("CREATE TABLE chosen AS SELECT id FROM l2 WHERE bucket < 30")
        yield db


@pytest.fixture
def session(indexed):
    with indexed.cursor() as cursor:
        yield cursor


def recall(db, table, metric, where="true", among=None, count=10):
    """Also checks what is never approximate: the count, the filter, the distances and the order."""
    query = f"SELECT id, v {OPERATORS[metric]} $1 AS d FROM {table} WHERE {where} "
    query += f"ORDER BY d LIMIT {count}"
    assert "approximate" in plan(db, query, QUERIES[0])
    met = wanted = 0
    for vector in QUERIES:
        found, values = zip(*rows(db, query, vector), strict=True)
        expected = nearest(VECTORS, vector, metric, count, among)
        assert len(set(found)) == len(found) == len(expected)
        assert among is None or among[list(found)].all()
        assert list(values) == sorted(values)
        assert values == pytest.approx(distances(VECTORS[list(found)], vector, metric), abs=1e-4)
        met += len(set(found) & set(expected))
        wanted += len(expected)
    return met / wanted


def work(db, label, query="SELECT id FROM l2 ORDER BY v <-> $1 LIMIT 10"):
    return int(re.search(rf"{label}: (\d+)", plan(db, "ANALYZE " + query, QUERIES[0]))[1])


@pytest.mark.parametrize("count", [1, 10, 200])
@pytest.mark.parametrize("metric", OPERATORS)
def test_the_defaults_reach_the_recall_floor(session, metric, count):
    assert recall(session, metric, metric, count=count) >= (0.95 if count > 1 else 0.9)


def test_a_search_measures_few_vectors(session):
    assert work(session, "codes scanned") < COUNT / 5
    assert work(session, "exact distances") < COUNT / 50


@pytest.mark.parametrize("metric", OPERATORS)
@pytest.mark.parametrize(
    ("where", "among"),
    [
        ("bucket < 1", BUCKETS < 1),
        ("bucket < 20", BUCKETS < 20),
        ("bucket < 200", BUCKETS < 200),
        ("bucket <> 3", BUCKETS != 3),
        ("id < 4", IDS < 4),
        ("v[1] > 2", VECTORS[:, 0] > 2),
        ("id IN (SELECT id FROM chosen)", BUCKETS < 30),
        ("id NOT IN (SELECT id FROM chosen)", BUCKETS >= 30),
        ("id < 50 OR id IN (SELECT id FROM chosen)", (BUCKETS < 30) | (IDS < 50)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_filters_apply_first(session, metric, where, among):
    assert recall(session, metric, metric, where, among) >= (1 if among.sum() < 100 else 0.95)


@pytest.mark.parametrize("metric", OPERATORS)
@pytest.mark.parametrize("refine_factor", [0, 1])
def test_lists_in_which_a_row_or_two_pass(session, metric, refine_factor):
    where, among = "bucket < 12", BUCKETS < 12
    query = f"SELECT id FROM {metric} WHERE {where} ORDER BY v {OPERATORS[metric]} $1 LIMIT 10"
    session.execute(f"SET nprobes = 1; SET refine_factor = {refine_factor}")
    assert work(session, "lists probed", query) > 1
    assert recall(session, metric, metric, where, among) > 0.5
    session.execute("SET nprobes = 60")
    assert work(session, "lists probed", query) == 60
    assert recall(session, metric, metric, where, among) >= 0.95


def test_not_in_with_a_null_leaves_nothing(session):
    query = "SELECT id FROM l2 WHERE id NOT IN (SELECT nullif(id, 0) FROM chosen) "
    assert rows(session, query + "ORDER BY v <-> $1 LIMIT 5", QUERIES[0]) == []


def test_a_join_that_repeats_rows(session):
    query = """SELECT l2.id, n FROM l2 JOIN chosen USING (id), generate_series(1, 3) g(n)
               WHERE l2.id < 3000 ORDER BY v <-> $1, n LIMIT 7"""
    assert "IndexSearch" in plan(session, query, QUERIES[0])
    first = nearest(VECTORS, QUERIES[0], "l2", 3, (BUCKETS < 30) & (IDS < 3000))
    assert rows(session, query, QUERIES[0]) == [(i, n) for i in first for n in (1, 2, 3)][:7]


def test_a_filter_outside_a_subquery_applies_after_the_top(session):
    top = "SELECT id, bucket FROM l2 ORDER BY v <-> $1 LIMIT 20"
    expected = [row for row in rows(session, top, QUERIES[0]) if row[1] < 300]
    assert 0 < len(expected) < 20
    assert rows(session, f"SELECT * FROM ({top}) WHERE bucket < 300", QUERIES[0]) == expected


def test_an_offset_continues_the_ranking(session):
    session.execute("SET nprobes = 100000; SET refine_factor = 100")
    query = "SELECT id FROM l2 ORDER BY v <-> $1 LIMIT 5 OFFSET 8"
    assert ids(session, query, QUERIES[0]) == nearest(VECTORS, QUERIES[0], "l2", 13)[8:]


def test_nprobes_and_refine_factor_trade_work_for_recall(session):
    session.execute("SET nprobes = 1")
    assert work(session, "lists probed") == 1
    assert recall(session, "l2", "l2") < 0.9
    assert recall(session, "l2", "l2", "bucket < 50", BUCKETS < 50) > 0
    session.execute("SET nprobes = 100; SET refine_factor = 1")
    assert (work(session, "lists probed"), work(session, "exact distances")) == (100, 10)
    assert recall(session, "l2", "l2") < 0.9
    session.execute("SET refine_factor = 50")
    assert recall(session, "l2", "l2") > 0.99


@pytest.mark.parametrize("metric", OPERATORS)
@pytest.mark.parametrize(("first", "end"), [(0, 4), (50, 57), (0, 500), (3000, 3500), (9, 9)])
def test_a_range_of_distances(session, metric, first, end):
    distance = f"v {OPERATORS[metric]} $1"
    query = f"SELECT id FROM {metric} WHERE {distance} >= $2 AND {distance} < $3"
    met = wanted = 0
    for vector in QUERIES[:10]:
        order = nearest(VECTORS, vector, metric, end + 1)
        values = [-1e9, *distances(VECTORS[order], vector, metric)]
        bounds = [float(values[i] + values[i + 1]) / 2 for i in (first, end)]
        assert sorted(ids(session, query, vector, *bounds)) == sorted(order[first:end])
        found = ids(session, query + f" ORDER BY {distance} LIMIT 10", vector, *bounds)
        assert len(found) == min(10, end - first)
        assert set(found) <= set(order[first:end])
        met += len(set(found) & set(order[first : first + 10]))
        wanted += len(found)
    assert met >= (0.95 if first == 0 else 0.8) * wanted


@pytest.mark.parametrize(
    ("table", "key"),
    [
        ("l2", "$1 <-> v"),
        ("l2", "l2_distance(v, $1)"),
        ("cosine", "cosine_similarity(v, $1) DESC"),
        ("cosine", "1 - (v <=> $1) DESC"),
        ("dot", "inner_product(v, $1) DESC"),
        ("dot", "(v <#> $1) * -1 DESC"),
        ("l2", "v::REAL[] <-> $1"),
    ],
)
def test_other_spellings_use_the_index(session, table, key):
    session.execute("SET nprobes = 100000; SET refine_factor = 100")
    query = f"SELECT id FROM {table} ORDER BY {key} LIMIT 10"
    assert "approximate" in plan(session, query, QUERIES[0])
    assert ids(session, query, QUERIES[0]) == nearest(VECTORS, QUERIES[0], table, 10)


def test_each_input_of_a_union_uses_its_own_index(session):
    session.execute("SET nprobes = 100000; SET refine_factor = 100")
    both = "SELECT * FROM l2 WHERE id < 20000 UNION ALL SELECT * FROM dot WHERE id >= 20000"
    query = f"SELECT id FROM ({both}) ORDER BY v <-> $1 LIMIT 10 OFFSET 2"
    assert plan(session, query, QUERIES[0]).count("nearest: 12") == 1
    assert ids(session, query, QUERIES[0]) == nearest(VECTORS, QUERIES[0], "l2", 12)[2:]


def test_a_query_vector_from_a_subquery(session):
    query = (
        "SELECT id FROM l2 WHERE id <> $1 ORDER BY v <-> (SELECT v FROM dot WHERE id = $1) LIMIT 3"
    )
    assert "IndexSearch" in plan(session, query, 7)
    assert ids(session, query, 7) == nearest(VECTORS, VECTORS[7], "l2", 3, IDS != 7)
    assert ids(session, query, -1) == [0, 1, 2]


@pytest.mark.parametrize(
    ("setting", "order", "reason"),
    [
        ("true", "v <=> $1 LIMIT 10", "l2_near has the metric l2, and the query's is cosine"),
        ("false", "v <-> $1 LIMIT 10", "use_index is off"),
        ("true", "v <-> $1", "it needs a LIMIT"),
    ],
)
def test_explain_says_why_a_search_is_exact(session, setting, order, reason):
    session.execute(f"SET use_index = {setting}")
    query = f"SELECT id FROM l2 ORDER BY {order}"
    text = plan(session, query, QUERIES[0])
    assert f"index not used: {reason}" in text
    assert "approximate" not in text
    assert len(re.findall("TopK|Sort", text)) == 1
    metric = "cosine" if "<=>" in order else "l2"
    assert ids(session, query, QUERIES[0])[:10] == nearest(VECTORS, QUERIES[0], metric, 10)


def test_the_farthest_rows_are_found_exactly(session):
    found = ids(session, "SELECT id FROM l2 ORDER BY v <-> $1 DESC LIMIT 3", QUERIES[0])
    assert found == nearest(VECTORS, QUERIES[0], "l2", COUNT)[::-1][:3]


@pytest.mark.parametrize("where", ["true", "id IN (SELECT id FROM chosen)"])
@pytest.mark.parametrize(
    ("vector", "message"),
    [
        ([1.0, 2.0], "different vector dimensions 48 and 2"),
        ([float("nan")] * 48, "NaN is not allowed in a query vector"),
        ([float("inf")] * 48, "an infinite value is not allowed"),
        ([1.0] * 47 + [None], "element 48 of a vector is NULL"),
    ],
)
def test_a_bad_query_is_an_error(session, where, vector, message):
    with pytest.raises(trawl.Error, match=message):
        rows(session, f"SELECT id FROM l2 WHERE {where} ORDER BY v <-> $1 LIMIT 3", vector)


@pytest.mark.filterwarnings("ignore:.*covers only")
@pytest.mark.parametrize("metric", OPERATORS)
def test_coverage_deletes_and_threads(lake, metric):
    with trawl.connect(lake) as db:
        load(db, as_table(VECTORS[:20_000]), metric=metric)
        append(db, as_table(VECTORS[20_000:27_000], 20_000))
        db.execute("DELETE FROM t WHERE id % 3 = 0; REINDEX TABLE t")
        append(db, as_table(VECTORS[27_000:], 27_000))
        doomed = [i for query in QUERIES for i in nearest(VECTORS, query, metric, 12)]
        db.execute("DELETE FROM t WHERE id % 3 = 0 OR id = ANY($1)", [doomed])
        db.execute("CREATE INDEX ON t USING btree (bucket)")
        assert rows(db, "SELECT segments FROM trawl_indexes WHERE index_name = 't_near'") == [(2,)]
        live = (IDS % 3 != 0) & ~np.isin(IDS, doomed)
        query = f"SELECT id FROM t ORDER BY v {OPERATORS[metric]} $1 LIMIT 10"
        answers = []
        for threads in (1, 4):
            db.execute(f"SET threads = {threads}")
            assert recall(db, "t", metric, among=live) >= 0.95
            assert recall(db, "t", metric, "bucket < 100", live & (BUCKETS < 100)) >= 0.95
            assert recall(db, "t", metric, "id >= 27000", live & (IDS >= 27_000)) == 1
            answers.append([ids(db, query, vector) for vector in QUERIES])
        assert answers[0] == answers[1]
        assert "lookup: bucket < 100" in plan(
            db, query.replace("OR", "WHERE bucket < 100 OR"), QUERIES[0]
        )

        db.execute("SET fast_search = true")
        assert "fast_search" in plan(db, query, QUERIES[0])
        assert recall(db, "t", metric, among=live & (IDS < 27_000)) >= 0.95
        assert "fast_search" not in plan(
            db, f"SELECT 1 FROM t WHERE id NOT IN ({query})", QUERIES[0]
        )


def test_a_wide_filter_on_a_large_table_is_tried_on_the_hits(db):
    vectors = clustered(260_000, 8, seed=3)
    load(db, as_table(vectors), metric="l2")
    buckets = bucket_of(np.arange(len(vectors)))
    for bound in (900, 2):
        query = f"SELECT id FROM t WHERE bucket < {bound} ORDER BY v <-> $1 LIMIT 10"
        met = sum(
            len(set(ids(db, query, v)) & set(nearest(vectors, v, "l2", 10, buckets < bound)))
            for v in clustered(10, 8, seed=4)
        )
        assert met >= 95
