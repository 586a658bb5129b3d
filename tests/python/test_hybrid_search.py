"""Text and vectors in one query, against a naive BM25 and brute force."""

import math

import numpy as np
import pyarrow as pa
import pytest
from naive_vectors import as_lists, clustered, distances, ids, load, nearest, plan, rows

import trawl

COUNT = 600
RANDOM = np.random.default_rng(7)
WORDS = [[f"w{n}" for n in RANDOM.zipf(1.3, RANDOM.integers(3, 30)) % 60] for _ in range(COUNT)]
VECTORS = clustered(COUNT, 12, seed=1)
QUERY = clustered(1, 12, seed=2)[0]
IDS = np.arange(COUNT)
FUSED = "rrf(body @@@ $1, v <=> $2, depth => {})"


def bm25(word):
    lengths = np.array([len(words) for words in WORDS])
    counts = np.array([words.count(word) for words in WORDS])
    having = np.count_nonzero(counts)
    weight = math.log(1 + (COUNT - having + 0.5) / (having + 0.5))
    return weight * counts / (counts + 1.2 * (0.25 + 0.75 * lengths / lengths.mean()))


def best_by_text(word, among):
    scores = bm25(word)
    return [i for i in np.argsort(-scores, kind="stable").tolist() if scores[i] > 0 and among[i]]


def fuse(word, depth, among):
    scores = dict.fromkeys(np.flatnonzero(among).tolist(), 0.0)
    for arm in best_by_text(word, among)[:depth], nearest(VECTORS, QUERY, "cosine", depth, among):
        for rank, number in enumerate(arm, 1):
            scores[number] += 1 / (60 + rank)
    return sorted(scores.items(), key=lambda item: -item[1])


@pytest.fixture(scope="module", params=["indexed", "plain"])
def docs(request, tmp_path_factory):
    with trawl.connect(tmp_path_factory.mktemp("lake"), verify_plans=True) as db:
        bodies = [" ".join(words) for words in WORDS]
        load(db, pa.table({"id": IDS, "body": bodies, "v": as_lists(VECTORS)}))
        if request.param == "indexed":
            db.execute("CREATE INDEX words ON t USING bm25 (body)")
            db.execute("CREATE INDEX near ON t USING vector (v) WITH (metric = 'cosine')")
            db.execute("SET refine_factor = 1000")
        yield db


def is_indexed(db):
    return ids(db, "SELECT count(*) FROM trawl_indexes") != [0]


def test_a_text_match_filters_a_vector_search(docs):
    query = "SELECT id FROM t WHERE body @@@ $1 ORDER BY v <=> $2 LIMIT 10"
    assert ids(docs, query, "w7", QUERY) == nearest(VECTORS, QUERY, "cosine", 10, bm25("w7") > 0)
    text = plan(docs, query, "w7", QUERY)
    assert ("words (bm25)" in text and "near (vector)" in text) == is_indexed(docs)


def test_text_candidates_are_ranked_again_exactly(docs):
    query = """SELECT id FROM (SELECT id, v FROM t WHERE body @@@ $1 ORDER BY score() DESC LIMIT 30)
               ORDER BY v <=> $2 LIMIT 5"""
    among = np.isin(IDS, best_by_text("w7", IDS >= 0)[:30])
    assert ids(docs, query, "w7", QUERY) == nearest(VECTORS, QUERY, "cosine", 5, among)
    assert "approximate" not in plan(docs, query, "w7", QUERY)


def test_vector_candidates_are_ranked_again_by_text(docs):
    query = """SELECT id FROM (SELECT id, body FROM t ORDER BY v <=> $2 LIMIT 50)
               WHERE body @@@ $1 ORDER BY score() DESC, id LIMIT 5"""
    among = np.isin(IDS, nearest(VECTORS, QUERY, "cosine", 50))
    assert ids(docs, query, "w3", QUERY) == best_by_text("w3", among)[:5]


@pytest.mark.parametrize(("depth", "limit"), [(100, "LIMIT 10"), (3, "LIMIT 12"), (20, "")])
@pytest.mark.parametrize("word", ["w7", "absent"])
@pytest.mark.parametrize(
    ("source", "among"),
    [
        ("t", IDS >= 0),
        ("t WHERE id % 3 = 1", IDS % 3 == 1),
        ("t WHERE id NOT IN (SELECT id * 2 FROM t)", IDS % 2 == 1),
        ("t JOIN (SELECT id * 3 AS id FROM t) u USING (id)", IDS % 3 == 0),
        ("(SELECT * FROM t ORDER BY id LIMIT 200)", IDS < 200),
        ("t WHERE random() < 2", IDS >= 0),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_reciprocal_rank_fusion(docs, source, among, word, depth, limit):
    query = f"SELECT id, {FUSED.format(depth)} AS s FROM {source} ORDER BY s DESC {limit}"
    expected = fuse(word, depth, among)[: int(limit[6:] or COUNT)]
    assert rows(docs, query, word, QUERY) == expected


def test_each_arm_uses_its_index(docs):
    query = f"SELECT id FROM t WHERE id > 5 ORDER BY {FUSED.format(100)} DESC LIMIT 10"
    text = plan(docs, query, "w7", QUERY)
    assert ("top: 100" in text and "nearest: 100" in text) == is_indexed(docs)
    assert ids(docs, query, "w7", QUERY) == [i for i, _ in fuse("w7", 100, IDS > 5)[:10]]


def test_further_keys_order_the_rows_that_no_arm_has(docs):
    query = f"SELECT id FROM t ORDER BY {FUSED.format(2)} DESC, id DESC LIMIT 6 OFFSET 1"
    expected = sorted(fuse("w7", 2, IDS >= 0), key=lambda item: (-item[1], -item[0]))
    assert ids(docs, query, "w7", QUERY) == [i for i, _ in expected[1:7]]


def test_fused_scores_can_be_aggregated(docs):
    ((total,),) = rows(docs, f"SELECT sum({FUSED.format(10)}) FROM t", "w7", QUERY)
    assert total == pytest.approx(2 * sum(1 / (60 + rank) for rank in range(1, 11)))


def test_an_arm_may_take_its_vector_from_a_subquery(docs):
    query = "SELECT id FROM t ORDER BY rrf(v <=> (SELECT v FROM t WHERE id = 4)) DESC LIMIT 5"
    assert ids(docs, query) == np.argsort(distances(VECTORS, VECTORS[4], "cosine"))[:5].tolist()


def test_a_row_with_no_distance_gets_no_rank(db):
    db.execute(
        "CREATE TABLE t (id INT, v REAL[]); INSERT INTO t VALUES (1, NULL), (2, [0]), (3, [1])"
    )
    query = "SELECT id, rrf(v <=> [1]) AS s FROM t ORDER BY s DESC LIMIT 3"
    assert rows(db, query) == [(3, 1 / 61), (1, 0), (2, 0)]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT rrf() FROM t", "needs a text predicate or a distance"),
        ("SELECT rrf(NOT body @@@ 'a') FROM t", "not negated"),
        ("SELECT rrf(id > 3) FROM t", "must be a text predicate or a distance"),
        ("SELECT rrf(body @@@ 'a', depth => 0) FROM t", "must be a positive constant"),
        ("SELECT rrf(body @@@ 'a', depth => id) FROM t", "must be a positive constant"),
        ("SELECT rrf(body @@@ 'a', k => 3) FROM t", 'no parameter "k"'),
        ("SELECT 1 FROM t WHERE rrf(body @@@ 'a') > 0", "not allowed in WHERE"),
        ("SELECT rrf(max(body) @@@ 'a') FROM t", "cannot use an aggregate"),
        ("SELECT id, rrf(body @@@ 'a') FROM t GROUP BY id", "GROUP BY"),
    ],
)
def test_misuse_is_an_error(docs, query, message):
    with pytest.raises(trawl.Error, match=message):
        rows(docs, query)
