"""Text and vector search against brute force."""

import math
import random
import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import trawl

SCIFACT = Path(__file__).parents[3] / "shared/data/text/scifact"
VOCABULARY = ["kafka", "Postgres", "storm", "a", "x86", "of", "internationalization", "Z9", "lake"]


def words(text):
    return re.findall("[a-z0-9]+", text.lower())


def word_scores(corpus, query):
    """For each document, the BM25 score of each of the query's words."""
    present = [words(text) for text in corpus if text is not None]
    average = sum(map(len, present)) / len(present)
    holders = {word: sum(word in document for document in present) for word in words(query)}

    def score(document, word):
        n, tf = holders[word], document.count(word)
        idf = math.log(1 + (len(present) - n + 0.5) / (n + 0.5))
        return idf * tf * 2.2 / (tf + 1.2 * (0.25 + 0.75 * len(document) / average))

    return [[score(words(text or ""), word) for word in words(query)] for text in corpus]


def search(corpus, query, needed=any):
    scored = enumerate(word_scores(corpus, query))
    return {id: sum(scores) for id, scores in scored if scores and needed(scores)}


def random_text(rng, longest):
    if rng.random() < 0.1:
        return None
    picked = rng.choices(VOCABULARY, range(1, len(VOCABULARY) + 1), k=rng.randrange(longest))
    return "".join(word + rng.choice([" ", ", ", ".", "_", "\n", " — "]) for word in picked)


@pytest.fixture(params=["memory", "parquet"])
def docs(request, db, tmp_path):
    rng = random.Random(5)
    columns = {
        "id": list(range(400)),
        "title": [random_text(rng, 4) for _ in range(400)],
        "body": [random_text(rng, 40) for _ in range(400)],
    }
    if request.param == "memory":
        db.register("docs", pa.table(columns))
    else:
        pq.write_table(pa.table(columns), tmp_path / "docs.parquet", row_group_size=37)
        db.execute(f"CREATE VIEW docs AS SELECT * FROM '{tmp_path}/docs.parquet'")
    return columns


def scores(db, sql, *parameters):
    return pytest.approx(dict(db.execute(sql, parameters).fetchall()), rel=1e-12)


@pytest.mark.parametrize("query", ["kafka", "POSTGRES storm", "lake lake a", "kafka nil", "?!", ""])
@pytest.mark.parametrize(("operator", "needed"), [("@@@", any), ("&&&", all)])
def test_scores_are_bm25(db, docs, query, operator, needed):
    sql = f"SELECT id, score() FROM docs WHERE body {operator} $1"
    assert scores(db, sql, query) == search(docs["body"], query, needed)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id, score() FROM docs WHERE id % 3 = 0 AND body @@@ 'kafka'",
        "WITH c AS (SELECT id, body AS b FROM docs WHERE id % 3 = 0)"
        " SELECT id, score() FROM c WHERE b @@@ 'kafka'",
        "SELECT id, max(score(d)) FROM docs d JOIN generate_series(0, 999, 3) g(i) ON i = id"
        " WHERE d.body @@@ 'kafka' GROUP BY id",
        "SELECT id, score() FROM docs WHERE body @@@ 'kafka' AND score() > 0"
        " AND id IN (SELECT * FROM generate_series(0, 999, 3))",
    ],
)
def test_statistics_are_the_base_tables_whatever_the_filters(db, docs, sql):
    expected = {id: score for id, score in search(docs["body"], "kafka").items() if id % 3 == 0}
    assert scores(db, sql) == expected


def test_a_computed_column_has_the_statistics_of_its_own_rows(db, docs):
    sql = """SELECT id, score()
             FROM (SELECT id, title || ' ' || body AS t FROM docs WHERE id < 90) d
             WHERE t @@@ 'kafka storm'"""
    pairs = list(zip(docs["title"], docs["body"], strict=True))[:90]
    corpus = [None if None in pair else " ".join(pair) for pair in pairs]
    assert scores(db, sql) == search(corpus, "kafka storm")


@pytest.mark.parametrize(("operator", "needed"), [("@@@", any), ("&&&", all)])
def test_each_word_scores_by_its_best_column(db, docs, operator, needed):
    query = "kafka postgres"
    columns = zip(word_scores(docs["title"], query), word_scores(docs["body"], query), strict=True)
    best = [list(map(max, title, body)) for title, body in columns]
    sql = f"SELECT id, score() FROM docs WHERE (title, body) {operator} $1"
    assert scores(db, sql, query) == {id: sum(s) for id, s in enumerate(best) if needed(s)}


def test_score_sums_the_matched_predicates_that_are_not_negated(db, docs):
    sql = """SELECT id, score() FROM docs
             WHERE title @@@ 'lake' OR body &&& 'kafka storm' OR NOT body @@@ 'a' OR id >= 0"""
    title, body = search(docs["title"], "lake"), search(docs["body"], "kafka storm", all)
    assert scores(db, sql) == {id: title.get(id, 0) + body.get(id, 0) for id in docs["id"]}


def test_a_padded_row_has_no_score(db, docs):
    sql = """SELECT i, score() FROM generate_series(0, 450) g(i)
             LEFT JOIN docs ON id = i AND body @@@ 'kafka'"""
    expected = search(docs["body"], "kafka")
    padded = {i: None for i in range(451) if i not in expected}
    assert dict(db.execute(sql).fetchall()) == padded | {
        i: pytest.approx(s) for i, s in expected.items()
    }


def test_the_query_may_be_a_column(db, docs):
    sql = """SELECT q || id, score() FROM (VALUES ('kafka'), ('storm lake'), (NULL)) v(q)
             JOIN docs ON body @@@ q"""
    assert scores(db, sql) == {
        f"{query}{id}": score
        for query in ("kafka", "storm lake")
        for id, score in search(docs["body"], query).items()
    }


@pytest.mark.parametrize("source", ["docs", "docs JOIN generate_series(0, 999) g(i) ON i = id"])
def test_pages_neither_skip_nor_repeat_tied_rows(db, docs, source):
    sql = f"SELECT id FROM {source} WHERE title @@@ 'lake' ORDER BY score() DESC"
    expected = search(docs["title"], "lake")
    pages = [db.execute(f"{sql} LIMIT 7 OFFSET {n}").fetchall() for n in range(0, len(expected), 7)]
    ranked = sorted(expected, key=lambda id: -expected[id])
    assert [id for page in pages for (id,) in page] == ranked


@pytest.mark.skipif(not SCIFACT.exists(), reason="needs ../shared/data/text/scifact")
def test_the_best_scifact_abstracts_are_those_of_plain_bm25(db):
    table = pq.read_table(SCIFACT / "docs.parquet")
    table = table.filter(pa.array([text.isascii() for text in table["text"].to_pylist()]))
    db.register("docs", table)
    ids, corpus = table["doc_id"].to_pylist(), table["text"].to_pylist()
    sql = "SELECT doc_id, score() FROM docs WHERE text @@@ $1 ORDER BY score() DESC LIMIT 10"
    query = "Antiretroviral therapy reduces rates of tuberculosis"
    best = sorted(search(corpus, query).items(), key=lambda hit: -hit[1])[:10]
    assert scores(db, sql, query) == {ids[row]: score for row, score in best}


DISTANCES = {
    "<->": lambda vectors, q: np.linalg.norm(vectors - q, axis=1),
    "<=>": lambda vectors, q: 1 - vectors @ q / np.linalg.norm(vectors, axis=1) / np.linalg.norm(q),
    "<#>": lambda vectors, q: -(vectors @ q),
}


@pytest.mark.parametrize("operator", DISTANCES)
@pytest.mark.parametrize("element", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("fixed", [True, False])
def test_nearest_neighbours_are_exact_and_filtered_first(db, tmp_path, operator, element, fixed):
    rng = np.random.default_rng(3)
    vectors = rng.normal(size=(3000, 37)).astype(element)
    query = rng.normal(size=37).astype(element)
    column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), 37)
    column = column if fixed else column.cast(pa.list_(column.type.value_type))
    path = tmp_path / "vectors.parquet"
    pq.write_table(pa.table({"id": range(3000), "v": column}), path, row_group_size=700)

    sql = f"SELECT id, v {operator} $1 AS d FROM '{path}' WHERE id % 7 = 0 ORDER BY d LIMIT 10"
    found = db.execute(sql, [query]).fetchall()
    distances = DISTANCES[operator](vectors.astype(float), query.astype(float))
    nearest = sorted(range(0, 3000, 7), key=distances.__getitem__)[:10]
    assert found == [(id, pytest.approx(distances[id], rel=1e-5)) for id in nearest]


@pytest.mark.parametrize("query", [[1.0], [1.0, math.nan]])
def test_a_bad_query_vector_is_an_error(db, query):
    db.execute("CREATE TABLE t AS SELECT [1, 2]::REAL[2] AS v")
    with pytest.raises(trawl.Error, match=r"dimension|NaN"):
        db.execute("SELECT * FROM t ORDER BY v <-> $1 LIMIT 1", [query]).fetchall()
