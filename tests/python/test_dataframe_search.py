"""The searches of the DataFrame API, against brute force and against the plans of SQL."""

import random
import re

import numpy as np
import pyarrow as pa
import pytest
from naive_corpus import Column, any_of

import trawl

COUNT, WIDTH = 3000, 16
WORDS = [f"w{n}" for n in range(40)]
RANDOM = random.Random(1)
BODIES = {id: " ".join(RANDOM.choices(WORDS, k=RANDOM.randint(3, 30))) for id in range(COUNT)}
TITLES = {id: " ".join(RANDOM.choices(WORDS, k=2)) for id in range(COUNT)}
VECTORS = np.random.default_rng(1).normal(size=(COUNT, WIDTH)).astype("f4")
QUERIES = np.random.default_rng(2).normal(size=(3, WIDTH)).astype("f4")
QUERY = QUERIES[0]
BODY = Column(BODIES)
EVERY_THIRD = range(0, COUNT, 3)
EXACT = {"use_index": False}


def add_rows(db, ids):
    vectors = pa.FixedSizeListArray.from_arrays(VECTORS[ids].ravel(), WIDTH)
    texts = {"title": [TITLES[id] for id in ids], "body": [BODIES[id] for id in ids]}
    db.append("docs", pa.table({"id": ids, **texts, "v": vectors}))


@pytest.fixture(scope="module", params=["no index", "indexed"])
def lake(request, tmp_path_factory):
    """Three files. Each index has a segment for the first, and leaves the others uncovered."""
    with trawl.connect(tmp_path_factory.mktemp("lake")) as db:
        db.execute(f"CREATE TABLE docs (id BIGINT, title TEXT, body TEXT, v REAL[{WIDTH}])")
        add_rows(db, range(2000))
        if request.param == "indexed":
            db.execute("""CREATE INDEX words ON docs USING bm25 (title, body);
                          CREATE INDEX near ON docs USING vector (v) WITH (metric = 'cosine')""")
        add_rows(db, range(2000, 2500))
        add_rows(db, range(2500, COUNT))
        yield db


@pytest.fixture
def docs(lake):
    return lake.table("docs")


indexed = pytest.mark.parametrize("lake", ["indexed"], indirect=True)


def text_scores(text, column=BODY):
    return any_of(map(column.term, text.split()))


def distances(query=QUERY, metric="l2"):
    vectors, query = VECTORS.astype("f8"), query.astype("f8")
    lengths = np.linalg.norm(vectors, axis=1) * np.linalg.norm(query)
    by_metric = {
        "l2": np.linalg.norm(vectors - query, axis=1),
        "cosine": 1 - vectors @ query / lengths,
        "dot": -(vectors @ query),
    }
    return dict(enumerate(by_metric[metric]))


def least(values, count=None, among=None, sign=1):
    ids = values.keys() if among is None else values.keys() & set(among)
    return {id: values[id] for id in sorted(ids, key=lambda id: (sign * values[id], id))[:count]}


def greatest(values, count=None, among=None):
    return least({id: round(value, 12) for id, value in values.items()}, count, among, -1)


def check(relation, expected):
    found = relation.select("id", relation.columns[-1]).fetchall()
    assert [id for id, _ in found] == list(expected)
    assert [value for _, value in found] == pytest.approx(list(expected.values()), abs=1e-5)


SAME_AS_SQL = {
    "SELECT *, score() AS _score FROM docs WHERE body @@@ 'w1 w2' AND id > 20"
    " ORDER BY _score DESC LIMIT 10": lambda d: (
        d.search("body", "w1 w2").filter("id > 20").limit(10)
    ),
    "SELECT id, score() AS _score FROM docs WHERE (title ^ 2, body) &&& 'w1 w2'"
    " ORDER BY _score DESC LIMIT 5": lambda d: d.search(
        {"title": 2, "body": 1}, "w1 w2", 5, match="all"
    ).select("id", "_score"),
    "SELECT *, v <=> $1 AS _distance FROM docs WHERE id > 20 ORDER BY _distance LIMIT 10": (
        lambda d: d.nearest("v", QUERY, metric="cosine").filter("id > 20").limit(10)
    ),
    "FROM (SELECT *, v <-> $1 AS _distance FROM docs ORDER BY _distance LIMIT 10) WHERE id > 20": (
        lambda d: d.filter("id > 20").nearest("v", QUERY, 10, metric="l2", prefilter=False)
    ),
    "SELECT *, v <=> $1 AS _distance FROM docs WHERE (v <=> $1) < 0.5 ORDER BY _distance LIMIT 9": (
        lambda d: d.nearest("v", QUERY, 9, metric="cosine", distance_range=(None, 0.5))
    ),
    "SELECT *, rrf(body @@@ 'w1', v <=> $1, depth => 30) AS _score FROM docs WHERE id > 20"
    " ORDER BY _score DESC LIMIT 10": lambda d: (
        d.hybrid("body", "w1", "v", QUERY, metric="cosine", depth=30).filter("id > 20").limit(10)
    ),
}


@pytest.mark.parametrize("sql", SAME_AS_SQL)
def test_searches_give_the_plan_and_the_rows_of_sql(lake, docs, sql):
    built, written = SAME_AS_SQL[sql](docs), lake.sql(sql, [QUERY] * ("$1" in sql))
    # hybrid orders ties by the hidden column itself, and SQL by a copy of it.
    ties = r", (key := )?docs\._row_offset|, key" if "rrf" in sql else "^$"
    assert re.sub(ties, "", built.explain()) == re.sub(ties, "", written.explain())
    assert built.columns == written.columns
    assert built.fetchall() == written.fetchall()
    assert lake.deserialize(built.serialize()).fetchall() == written.fetchall()


def test_counting_hits_neither_scores_nor_sorts(docs):
    count = docs.search("body", "w1").group_by().agg("count(*)")
    assert count.fetchall() == [(len(BODY.term("w1")),)]
    assert not any(word in count.explain() for word in ["Sort", "bm25(", "_score"])


def test_text_search(docs):
    scores = text_scores("w1 w2")
    check(docs.search("body", "w1 w2"), greatest(scores))
    check(docs.search("body", "w1 w2", 7).filter("id % 3 = 0"), greatest(scores, 7, EVERY_THIRD))
    check(docs.search("body", "w1 w2").limit(5, 5), dict(list(greatest(scores).items())[5:10]))
    check(docs.search("body", "w1 w2", match="phrase"), greatest(BODY.phrase(["w1", "w2"])))
    without = {id: score for id, score in BODY.term("w1").items() if id not in BODY.term("w2")}
    check(docs.search("body", "w1 -w2", match="websearch"), greatest(without))
    check(docs.search("body", "+w1 -w2", match="parse"), greatest(without))
    check(docs.search("body", "w1' OR (\"w2"), greatest(scores))
    snippets = docs.search("body", "w1", 3).select("snippet(body)").fetchall()
    assert [("<b>w1</b>" in text) for (text,) in snippets] == [True] * 3


@pytest.mark.parametrize("metric", ["l2", "cosine", "dot"])
def test_prefilter_decides_whether_filters_apply_before_the_top_k(docs, metric):
    expected = distances(metric=metric)
    before = least(expected, 12, EVERY_THIRD)
    after = least(least(expected, 12), among=EVERY_THIRD)

    def nearest(rows, k=None, **options):
        return rows.nearest("v", QUERY, k, metric=metric, **EXACT, **options)

    check(nearest(docs.filter("id % 3 = 0"), 12), before)
    check(nearest(docs, 12).filter("id % 3 = 0"), before)
    check(nearest(docs).filter("id % 3 = 0").limit(12), before)
    check(nearest(docs).limit(12).filter("id % 3 = 0"), after)
    check(nearest(docs.filter("id % 3 = 0"), 12, prefilter=False), after)
    check(nearest(docs, prefilter=False).filter("id % 3 = 0").limit(12), after)
    with pytest.raises(trawl.DataError, match="needs a number of hits"):
        nearest(docs, prefilter=False).filter("id % 3 = 0").fetchall()


def test_a_distance_range_includes_its_lower_bound(docs):
    search = docs.nearest("v", QUERY, 10, metric="l2")
    found = search.select("id", "_distance").fetchall()
    ranged = docs.nearest("v", QUERY, metric="l2", distance_range=(found[2][1], found[6][1]))
    check(ranged, dict(list(least(distances()).items())[2:6]))
    check(search.filter("_distance < ?", [found[3][1]]), least(distances(), 3))


@pytest.mark.parametrize("prefilter", [True, False])
def test_a_batch_has_k_hits_for_each_query(lake, docs, prefilter):
    batch = docs.nearest("v", QUERIES, metric="cosine", prefilter=prefilter, **EXACT)
    batch = batch.filter("id % 3 = 0").limit(8)
    assert batch.columns[-2:] == ["query_index", "_distance"]
    expected = []
    for index, query in enumerate(QUERIES):
        hits = least(distances(query, "cosine"), 8, EVERY_THIRD if prefilter else None)
        expected += [(index, id) for id in hits if id % 3 == 0]
    pairs = batch.select("query_index", "id")
    assert pairs.fetchall() == lake.deserialize(pairs.serialize()).fetchall() == expected


def test_stacked_searches_rerank_the_candidates(docs):
    scores, far = text_scores("w1 w2"), distances(metric="cosine")
    by_text = docs.search("body", "w1 w2", 50)
    check(by_text.nearest("v", QUERY, 5, metric="cosine"), least(far, 5, greatest(scores, 50)))
    by_vector = docs.nearest("v", QUERY, 50, metric="cosine", **EXACT)
    check(by_vector.search("body", "w1 w2", 5), greatest(scores, 5, least(far, 50)))
    again = by_text.search("title", "w3")
    assert again.columns == ["id", "title", "body", "v", "_score"]
    check(
        again.order_by("id"),
        dict(
            sorted(greatest(text_scores("w3", Column(TITLES)), among=greatest(scores, 50)).items())
        ),
    )
    matching = docs.filter("body @@@ ?", ["w1 w2"])
    check(matching.nearest("v", QUERY, 5, metric="cosine", **EXACT), least(far, 5, scores))


def test_searches_can_be_joined(docs):
    by_text = docs.search("body", "w1 w2", 300).select("id", "_score")
    by_vector = docs.nearest("v", QUERY, 300, metric="l2").select("id", "_distance")
    both = by_text.join(by_vector, "id").order_by("_distance")
    assert both.columns == ["id", "_score", "_distance"]
    check(both, least(least(distances(), 300), among=greatest(text_scores("w1 w2"), 300)))


def test_hybrid_fuses_ranks_among_the_rows_that_pass(docs):
    def fused(among):
        arms = greatest(text_scores("w1 w2"), 40, among), least(distances(), 40, among)
        return any_of({id: 1 / (60 + rank) for rank, id in enumerate(arm, 1)} for arm in arms)

    def hybrid(**options):
        return docs.hybrid("body", "w1 w2", "v", QUERY, metric="l2", depth=40, **options)

    check(hybrid(k=10), greatest(fused(None), 10))
    check(hybrid().filter("id % 3 = 0").limit(10), greatest(fused(EVERY_THIRD), 10))
    after = greatest(greatest(fused(None), 10), among=EVERY_THIRD)
    check(hybrid(k=10, prefilter=False).filter("id % 3 = 0"), after)
    check(hybrid().filter("_score > 0"), greatest(fused(None)))
    assert hybrid(k=1, metadata_columns=["_pos"]).columns[-2:] == ["_pos", "_score"]


def test_lists_of_vectors_are_ranked_by_maxsim(db):
    bags = VECTORS[:300].reshape(100, 3, WIDTH)
    kind = pa.list_(pa.list_(pa.float32(), WIDTH))
    db.register("t", pa.table({"id": range(100), "bag": pa.array(bags.tolist(), kind)}))

    def maxsim(queries):
        return dict(enumerate((bags.astype("f8") @ queries.T).max(axis=1).sum(axis=1)))

    table = db.table("t")
    check(table.nearest("bag", QUERIES, 5, metric="dot"), greatest(maxsim(QUERIES), 5))
    check(table.nearest("bag", QUERY, 5, metric="dot"), greatest(maxsim(QUERIES[:1]), 5))
    batch = table.nearest("bag", [QUERIES[:2], QUERIES[1:]], 2, metric="dot")
    best = [*greatest(maxsim(QUERIES[:2]), 2), *greatest(maxsim(QUERIES[1:]), 2)]
    assert batch.select("query_index", "id").fetchall() == list(
        zip([0, 0, 1, 1], best, strict=True)
    )
    with pytest.raises(trawl.DataError, match="no metric l2"):
        table.nearest("bag", QUERIES, metric="l2")


def test_a_search_of_named_files(docs):
    file = docs.filter("id = 2100").select("_file").fetchone()[0]
    inside = range(2000, 2500)
    check(docs.search("body", "w1", 5, files=[file]), greatest(text_scores("w1"), 5, inside))
    check(docs.nearest("v", QUERY, 5, metric="l2", files=[file]), least(distances(), 5, inside))
    with pytest.raises(trawl.NotSupportedError, match="give it to the first"):
        docs.search("body", "w1", 5).nearest("v", QUERY, files=[file])


@indexed
def test_the_default_metric_is_that_of_the_index(docs, db):
    check(docs.nearest("v", QUERY, 5, **EXACT), least(distances(metric="cosine"), 5))
    db.execute("""CREATE TABLE t AS SELECT 0 AS id, [3, 4]::REAL[2] AS v;
                  CREATE INDEX ON t USING vector (v) WITH (metric = 'dot')""")
    search = db.table("t").nearest("v", [1.0, 1.0])
    check(search, {0: -7})
    db.execute("CREATE INDEX other ON t USING vector (v) WITH (metric = 'l2')")
    with pytest.raises(trawl.DataError, match="Give the search a metric"):
        search.fetchall()


@indexed
def test_index_options_hold_for_one_call(lake, docs):
    covered, far = range(2000), distances(metric="cosine")
    thorough = {"nprobes": 10_000, "refine_factor": 1000}
    check(docs.nearest("v", QUERY, 30, **thorough), least(far, 30))
    check(docs.nearest("v", QUERY, 30, fast_search=True, **thorough), least(far, 30, covered))
    fast = docs.search("body", "w1", fast_search=True)
    assert {id for (id,) in fast.select("id")} == BODY.term("w1").keys() & set(covered)
    assert "fast_search" in lake.deserialize(fast.serialize()).explain()
    assert "nprobes: 3" in docs.nearest("v", QUERY, 5, nprobes=3).explain()
    for search in docs.search("body", "w1", 5, **EXACT), docs.nearest("v", QUERY, 5, **EXACT):
        assert "covers" not in search.explain()
    assert "index: words" in docs.search("body", "w1", 50).nearest("v", QUERY, **EXACT).explain()


@indexed
def test_a_search_of_named_segments(lake, docs):
    listed = lake.table("trawl_segments")
    assert set(listed.select("table_name", "covered_rows", "cardinality(files)")) == {
        ("docs", 2000, 1)
    }
    of = {column: [segment] for column, segment in listed.select("column_name", "segment")}
    covered, far = range(2000), distances(metric="cosine")
    check(
        docs.search("body", "w1", segments=of["body"]), greatest(text_scores("w1"), None, covered)
    )
    check(docs.nearest("v", QUERY, 30, segments=of["v"], **EXACT), least(far, 30, covered))
    assert docs.search("body", "w1", segments=[]).fetchall() == []
    with pytest.raises(trawl.DataError, match="not of the searched column"):
        docs.search("body", "w1", segments=of["title"])
    with pytest.raises(trawl.DataError, match="not of the searched column"):
        docs.nearest("v", QUERY, segments=of["body"])
    with pytest.raises(trawl.DataError, match="has the metric cosine, but the search has l2"):
        docs.nearest("v", QUERY, metric="l2", segments=of["v"])
    with pytest.raises(trawl.ProgrammingError, match="does not exist"):
        docs.nearest("v", QUERY, segments=["nothing"])


@pytest.mark.parametrize(
    ("search", "message"),
    [
        (lambda d: d.search("bdy", "w1"), 'Did you mean "body"'),
        (lambda d: d.search("lower(body)", "w1"), "does not exist"),
        (lambda d: d.search([], "w1"), "at least one text column"),
        (lambda d: d.search("body", None), "must be a str"),
        (lambda d: d.search("body", "w1", metric="l2"), "search has no option metric"),
        (lambda d: d.search({"body": -1}, "w1"), "weight"),
        (lambda d: d.nearest("body", QUERY), "no vector"),
        (lambda d: d.nearest("v", QUERY[:3]), "dimension"),
        (lambda d: d.nearest("v", QUERIES[:, :3], 1), "dimension"),
        (lambda d: d.nearest("v", QUERY * np.nan), "NaN"),
        (lambda d: d.nearest("v", QUERIES * np.nan), "NaN"),
        (lambda d: d.nearest("v", None), "NULL"),
        (lambda d: d.nearest("v", QUERY, -1), "k must not be negative"),
        (lambda d: d.nearest("v", QUERY, nprobes=0), "nprobes must be from 1"),
        (lambda d: d.nearest("v", QUERY, metric="l1"), "one of 'l2'"),
        (lambda d: d.nearest("v", QUERY, distance_range=(2, 1)), "lower comes first"),
        (lambda d: d.nearest("v", QUERY, distance_range=1), "a pair"),
        (lambda d: d.hybrid("body", "w1", "v", QUERIES), "one query vector"),
    ],
)
def test_a_bad_search_says_why(docs, search, message):
    with pytest.raises(trawl.Error, match=message) as caught:
        search(docs).fetchall()
    assert not isinstance(caught.value, trawl.InternalError)


def test_an_unknown_option_is_a_type_error(docs):
    with pytest.raises(TypeError, match="nprobe"):
        docs.nearest("v", QUERY, nprobe=3)
