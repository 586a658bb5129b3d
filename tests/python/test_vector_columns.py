"""What a vector index holds: types, odd vectors, tiny tables, lists of vectors, and its format."""

import math
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from naive_vectors import (
    OPERATORS,
    append,
    as_table,
    clustered,
    distances,
    ids,
    load,
    maxsim,
    nearest,
    plan,
    rows,
)

import trawl

SEARCH = "SELECT id FROM t ORDER BY v {} $1 LIMIT 10"


def recall(db, vectors, queries, metric="l2"):
    query = SEARCH.format(OPERATORS[metric])
    assert "approximate" in plan(db, query, queries[0])
    return np.mean(
        [len(set(ids(db, query, q)) & set(nearest(vectors, q, metric, 10))) / 10 for q in queries]
    )


@pytest.mark.parametrize("is_fixed", [True, False])
@pytest.mark.parametrize("element", [np.float16, np.float32, np.float64])
def test_each_type_of_vector(db, tmp_path, element, is_fixed):
    vectors = clustered(3000, 20, seed=1).astype(element)
    table = as_table(vectors)
    if not is_fixed:
        table = table.set_column(2, "v", table["v"].cast(pa.list_(pa.from_numpy_dtype(element))))
    pq.write_table(table, tmp_path / "t.parquet")
    db.execute(f"CREATE EXTERNAL TABLE t LOCATION '{tmp_path}'")
    db.execute("CREATE INDEX ON t USING vector (v) WITH (metric = l2)")
    queries = clustered(20, 20, seed=2)
    assert recall(db, vectors, queries) >= 0.95
    query = "SELECT id, v, v <-> $1 AS d FROM t ORDER BY d LIMIT 10"
    for number, vector, distance in rows(db, query, queries[0]):
        assert vector == vectors[number].tolist()
        assert distance == pytest.approx(distances([vector], queries[0], "l2")[0], rel=1e-5)


@pytest.mark.parametrize("dimensions", [1, 2, 17, 130, 2100])
def test_any_number_of_dimensions(db, dimensions):
    vectors = clustered(1500 if dimensions > 1000 else 12_000, dimensions, seed=1)
    load(db, as_table(vectors), metric="l2")
    assert recall(db, vectors, clustered(20, dimensions, seed=2)) >= 0.95


@pytest.mark.parametrize(("scale", "offset"), [(1e-30, 0), (1e30, 0), (1e-3, 1e6)])
def test_numbers_of_any_size(db, scale, offset):
    vectors, queries = (
        clustered(count, 16, seed).astype(np.float64) * scale + offset
        for count, seed in ((12_000, 1), (20, 2))
    )
    vectors[5] *= 1e12
    load(db, as_table(vectors), metric="l2")
    assert recall(db, vectors, [vectors[5], *queries]) >= 0.95


ODD = [None, [0.0, 0.0], [math.nan, 1.0], [math.inf, 1.0], [1.0, 2.0], [1.0, 2.0], [-3.0, 1e30]]


@pytest.mark.parametrize("metric", OPERATORS)
@pytest.mark.parametrize("count", [0, 1, 3, 7, 40])
def test_odd_vectors_in_small_tables_rank_as_without_an_index(db, metric, count):
    vectors = [ODD[i] if i < len(ODD) else [i % 5 - 2.0, i % 3 + 0.5] for i in range(count)]
    table = pa.table(
        {"id": pa.array(range(count), pa.int64()), "v": pa.array(vectors, pa.list_(pa.float32()))}
    )
    load(db, table, metric=metric)
    load(db, table, "plain")
    key = f"v {OPERATORS[metric]} $1::REAL[]"
    orders = [f"{key}, id", f"{key} NULLS FIRST, id DESC"]
    orders += ["cosine_similarity(v, $1::REAL[]) DESC, id"] if metric == "cosine" else []
    for order in orders:
        for vector in ([1.0, 1.0], [0.0, 0.0], None):
            for limit in (1, 5, 39, 100):
                for where in ("true", "id IN (SELECT id FROM plain WHERE id <> 4)"):
                    query = f"SELECT id FROM {{}} WHERE {where} ORDER BY {order} LIMIT {limit}"
                    assert ids(db, query.format("t"), vector) == ids(
                        db, query.format("plain"), vector
                    )


def test_rows_with_no_distance_come_last(db):
    db.execute("CREATE TABLE t (id INT, v REAL[2])")
    db.execute("INSERT INTO t VALUES (1, NULL), (2, [0, 0]), (3, [0, 1]), (4, [1, 0])")
    db.execute("CREATE INDEX ON t USING vector (v) WITH (metric = cosine)")
    assert ids(db, SEARCH.format("<=>"), [1.0, 0.0]) == [4, 3, 2, 1]


def test_duplicates_are_ordered_by_further_keys(db):
    distinct = clustered(300, 24, seed=1)
    load(db, as_table(np.tile(distinct, (50, 1))), metric="l2")
    for number in range(0, 300, 10):
        copies = list(range(number, 15_000, 300))
        query = distinct[number] + np.float32(0.01)
        assert ids(db, SEARCH.format("<->"), query) == copies[:10]
        found = ids(db, "SELECT id FROM t ORDER BY v <-> $1, id DESC LIMIT 10", query)
        assert found == copies[::-1][:10]


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        ("(v)", "a vector index needs a metric"),
        ("(v) WITH (metric = 'l1')", 'no metric "l1"'),
        ("(v) WITH (metric = 'l2', lists = 4)", 'no option "lists"'),
        ("(id) WITH (metric = 'l2')", 'cannot hold "id", which is INTEGER'),
        ("(v) WITH (metric = 'l2')", "vectors of both 2 and 3 dimensions"),
    ],
)
def test_an_index_that_cannot_be_made(db, definition, message):
    db.execute(
        "CREATE TABLE t (id INT, v REAL[]); INSERT INTO t VALUES (1, [1, 2]), (2, [1, 2, 3])"
    )
    with pytest.raises(trawl.Error, match=message):
        db.execute(f"CREATE INDEX ON t USING vector {definition}")
    assert rows(db, "SELECT count(*) FROM trawl_indexes") == [(0,)]


def test_a_deleted_row_does_not_stop_a_build_and_is_found_in_its_snapshot(warehouse):
    warehouse.execute("CREATE TABLE t (id INT, v REAL[])")
    warehouse.execute("INSERT INTO t VALUES (1, [1, 2]), (2, [1, 2, 3]), (3, [0, 0]), (4, [5, 5])")
    warehouse.execute("DELETE FROM t WHERE id = 2")
    (before,) = ids(
        warehouse,
        "SELECT snapshot_id FROM iceberg_snapshots('t') ORDER BY sequence_number DESC LIMIT 1",
    )
    warehouse.execute("DELETE FROM t WHERE id = 3")
    warehouse.execute("CREATE INDEX ON t USING vector (v) WITH (metric = l2)")
    assert ids(warehouse, SEARCH.format("<->"), [0.0, 0.0]) == [1, 4]
    past = f"SELECT id FROM t FOR VERSION AS OF {before} ORDER BY v <-> $1 LIMIT 2"
    assert ids(warehouse, past, [0.0, 0.0]) == [3, 1]


def test_a_build_keeps_within_a_low_memory_limit(lake):
    vectors = clustered(100_000, 64, seed=1)
    with trawl.connect(lake) as db:
        load(db, as_table(vectors[:10_000]))
        for first in range(10_000, 100_000, 10_000):
            append(db, as_table(vectors[first : first + 10_000], first))
    with trawl.connect(lake, memory_limit="40MB") as db:
        db.execute("CREATE INDEX ON t USING vector (v) WITH (metric = l2)")
        assert ids(db, "SELECT segments FROM trawl_indexes")[0] > 1
        assert recall(db, vectors, clustered(20, 64, seed=2)) >= 0.95


def test_a_segment_of_format_version_1_opens(lake):
    with zipfile.ZipFile(Path(__file__).parent / "fixtures/vectors_version_1.zip") as fixture:
        fixture.extractall(lake)
    vectors = np.array([[n % 31, n % 37, n % 41] for n in range(1000)], np.float32)
    with trawl.connect(lake) as db:
        assert rows(db, "SELECT options, coverage FROM trawl_indexes") == [("metric=l2", 1)]
        assert "lists probed: 0" not in plan(db, "ANALYZE " + SEARCH.format("<->"), vectors[0])
        assert recall(db, vectors, vectors[::50] + np.float32([0.11, 0.23, 0.37])) >= 0.95


@pytest.fixture(scope="module")
def documents():
    """Each has a few topics, and some vectors for each."""
    random = np.random.default_rng(5)
    topics = random.normal(size=(400, 24))

    def make(length):
        chosen = random.choice(random.integers(len(topics), size=3), size=length)
        return (topics[chosen] + 0.5 * random.normal(size=(length, 24))).astype(np.float32)

    return [make(random.integers(1, 12)) for _ in range(4000)], [make(4) for _ in range(15)]


@pytest.mark.parametrize("metric", ["cosine", "dot"])
def test_maxsim_exact_and_indexed(db, documents, metric):
    stored, queries = documents
    column = pa.array([d.tolist() for d in stored] + [None, []], pa.list_(pa.list_(pa.float32())))
    load(db, pa.table({"id": range(len(column)), "v": column}), metric=metric)
    score = "maxsim(v, $1)" if metric == "cosine" else "maxsim(v, $1, 'dot')"
    query = f"SELECT id, {score} AS s FROM t WHERE id % $2 = 0 ORDER BY s DESC NULLS LAST LIMIT 10"
    assert "approximate" in plan(db, query, queries[0].tolist(), 1)
    met = 0
    for vectors in queries:
        scores = np.array([maxsim(document, vectors, metric) for document in stored])
        for step in (1, 7):
            expected = [i for i in np.argsort(-scores) if i % step == 0][:10]
            db.execute("SET use_index = false")
            assert ids(db, query, vectors.tolist(), step) == expected
            db.execute("SET use_index = true")
            found, values = zip(*rows(db, query, vectors.tolist(), step), strict=True)
            assert values == pytest.approx(scores[list(found)], abs=1e-3)
            met += len(set(found) & set(expected))
    assert met >= 0.95 * 20 * len(queries)
    first = f"SELECT id FROM t ORDER BY {score} DESC, id LIMIT 2"
    assert ids(db, first, queries[0].tolist()) == [4000, 4001]
