"""Search means in PostgreSQL what it means in Trawl, whichever of them runs the rest of a query."""

import math
import random
import subprocess

import psycopg
import pytest
from naive_corpus import Column, any_of
from postgres_lake import WAYS, Lake, one_to_a_line

from bench import postgres_server

WORDS = ["kafka", "postgres", "stream", "streams", "lake", "index", "search", "vector", "rust"]
SIZE = 300


def make_documents():
    rng = random.Random(1)

    def text(most):
        return " ".join(rng.choices(WORDS, range(1, len(WORDS) + 1), k=rng.randint(1, most)))

    return [
        (id, id % 7, text(3), None if id % 29 == 0 else text(12), [text(2), text(2)], vector)
        for id in range(SIZE)
        for vector in [[rng.randint(-999, 999) / 64 for _ in range(3)]]
    ]


DOCUMENTS = make_documents()

# The same text runs in both systems.
QUERIES = one_to_a_line("""
id FROM docs WHERE body @@@ 'kafka postgres'
id FROM docs WHERE body ||| 'kafka' AND NOT body &&& 'lake rust' OR title ### 'index search'
id, body @@@ 'Kafka!' FROM docs
id, score() FROM docs WHERE body @@@ 'kafka kafka lake' ORDER BY 2 DESC, id LIMIT 7
id, score() FROM docs WHERE body @@@ 'kafka' AND k = 3
id, score() FROM docs WHERE body @@@ 'kafka' OR title @@@ 'postgres' OR k = 0
id, score() FROM docs WHERE (title ^ 2, body) @@@ 'kafka stream' AND NOT body @@@ 'rust'
id, score(), snippet(tags) FROM docs WHERE tags @@@ phrase('rust vector')
id, score() FROM docs WHERE body @@@ match('kafak lake', operator => 'and', fuzziness => 1)
id, score() FROM docs WHERE body @@@ phrase('kafka rust', slop => 2)
id, score() FROM docs WHERE body @@@ boost(prefix('str'), 2.5)
id, score() FROM docs WHERE body @@@ demote('kafka', term('rust'), 0.5)
id, score() FROM docs
  WHERE body @@@ bool_query(must => ARRAY[term('lake')], must_not => ARRAY['rust'])
id, score() FROM docs WHERE (title, body) @@@ parse('+title:kafka "rust search"~1')
id FROM docs WHERE body @@@ websearch('kafka -rust') OR body @@@ 'it''s ") AND ('
id FROM docs WHERE title || ' ' || body &&& 'kafka postgres'
id, snippet(body), snippet(body, 20, '[', end_tag => ']') FROM docs WHERE body @@@ 'kafka'
k, count(*), max(score()) FROM docs WHERE body @@@ 'postgres' GROUP BY k
max(score()) FROM docs WHERE body @@@ 'postgres'
id FROM docs WHERE body @@@ 'kafka' AND score() > 1.5
* FROM (SELECT id, score() AS s FROM docs WHERE body @@@ 'kafka') x WHERE id < 99
id FROM docs WHERE id NOT IN (SELECT id FROM docs WHERE title @@@ 'rust vector search')
a.id, score(a), score(b), score() FROM docs a JOIN docs b ON a.id = b.id + 1
  WHERE a.body @@@ 'kafka' AND b.title @@@ 'rust'
t.id, d.id, score() FROM topics t LEFT JOIN docs d ON d.id = t.id AND d.body @@@ 'search'
t.id, count(*) FROM topics t JOIN docs d ON d.body @@@ t.words GROUP BY 1
id, score() FROM docs WHERE body @@@ (SELECT words FROM topics WHERE id = 1)
id, v <-> ARRAY[1, 2, 3] FROM docs WHERE k = 1 ORDER BY 2 LIMIT 5
id, v <=> ARRAY[1.5, 2, 3], v <#> ARRAY[1, 0, 0], v <+> ARRAY[0, 0, 0] FROM docs
id FROM docs WHERE body @@@ 'kafka' ORDER BY cosine_similarity(v, ARRAY[1, 2, 3]) DESC LIMIT 5
id FROM docs ORDER BY v <-> (SELECT v FROM docs WHERE id = 3) LIMIT 4
body, snippet(body) FROM docs WHERE body @@@ 'kafka' GROUP BY body
id FROM docs d WHERE id < 20 AND NOT EXISTS (SELECT 1 FROM topics t WHERE d.body @@@ t.words)
d.id, t.id FROM docs d LEFT JOIN topics t ON d.body @@@ t.words WHERE d.id < 20
d.id, d.body @@@ t.words FROM topics t FULL JOIN docs d ON d.id = t.id
a.id FROM docs a JOIN docs b ON a.id = b.id + 1 AND a.body @@@ b.title AND b.body @@@ a.title
id FROM (SELECT * FROM docs ORDER BY id LIMIT 50) x WHERE (title ^ 2, body) @@@ 'kafka'
id FROM stemmed WHERE body @@@ 'streaming'
id, score() FROM (SELECT id, title || ' ' || body AS whole FROM docs) x WHERE whole @@@ 'kafka'
s.id FROM stemmed s JOIN topics t ON s.id = t.id + 1 WHERE s.body @@@ 'streaming' OR t.id = 1
""")


@pytest.fixture(scope="module", params=["indexed", "bare"])
def sample(postgres, request):
    with Lake(postgres) as lake:
        lake.db.execute("""
            CREATE TABLE docs (id int, k int, title text, body text, tags text[], v real[]);
            CREATE TABLE topics (id int, words text);
            INSERT INTO topics VALUES (1, 'kafka'), (2, 'postgres lake'), (3, NULL), (999, '')
        """)
        values = ", ".join(["(?, ?, ?, ?, ?, ?)"] * SIZE)
        lake.db.execute(f"INSERT INTO docs VALUES {values}", [x for row in DOCUMENTS for x in row])
        lake.db.execute("""
            CREATE TABLE stemmed AS SELECT id, body FROM docs;
            CREATE INDEX ON stemmed USING bm25 (body) WITH (stemmer = english)
        """)
        if request.param == "indexed":
            lake.db.execute("CREATE INDEX ON docs USING bm25 (body)")
        lake.execute("""
            IMPORT FOREIGN SCHEMA "default" FROM SERVER lake INTO public;
            CREATE TABLE heap.topics AS TABLE topics; CREATE TABLE heap.docs AS TABLE docs
        """)
        lake.is_indexed = request.param == "indexed"
        yield lake


def rounded(rows, sql=""):
    rows = [tuple(round(x, 5) if isinstance(x, float) else x for x in row) for row in rows]
    return rows if "ORDER BY" in sql else sorted(rows, key=repr)


@pytest.mark.parametrize("rest", QUERIES)
def test_a_search_gives_the_embedded_engines_rows(session, rest):
    sql = f"SELECT {rest}"
    expected = session.db.execute(sql).fetchall()
    assert expected
    assert rounded(session.rows(sql), sql) == rounded(expected, sql)


@pytest.mark.parametrize("rest", QUERIES)
def test_a_search_is_pushed_whole(sample, rest):
    assert sample.is_pushed_whole(f"SELECT {rest}"), sample.plan(f"SELECT {rest}")


def test_scores_are_the_whole_tables_under_a_join_with_the_heap(session):
    body = Column({id: body for id, _, _, body, _, _ in DOCUMENTS})
    scores = any_of([body.term("kafka"), body.term("lake")])
    found = session.rows("""
        SELECT id, score() FROM docs JOIN heap.docs h USING (id)
        WHERE docs.body @@@ 'kafka lake' AND h.k = 2 AND md5(docs.title) <> ''
    """)
    assert dict(found) == pytest.approx({id: s for id, s in scores.items() if id % 7 == 2})


def test_a_heap_table_can_give_the_queries(session):
    sql = """
        SELECT t.id, hit.* FROM {} t, LATERAL (
          SELECT id, score() FROM docs WHERE body @@@ t.words ORDER BY 2 DESC, 1 LIMIT 3) hit
    """
    expected = [
        (id, *hit)
        for id, words in [(1, "kafka"), (2, "postgres lake")]
        for hit in session.db.execute(
            "SELECT id, score() FROM docs WHERE body @@@ ? ORDER BY 2 DESC, 1 LIMIT 3", [words]
        ).fetchall()
    ]
    assert rounded(session.rows(sql.format("heap.topics"))) == rounded(expected)


def test_a_dump_restores_views_with_their_meaning_and_the_pushdown(pg):
    pg.make("""
        CREATE TABLE notes (id int, body text);
        INSERT INTO notes VALUES (1, 'kafka'), (2, 'any news'), (3, 'kafka novels')
    """)
    search = "SELECT id, score() FROM notes WHERE body @@@ demote('kafka', 'novels', 0.5)"
    pg.execute(f"CREATE VIEW hits AS {search}; CREATE MATERIALIZED VIEW kept AS {search}")

    def run(program, database, *arguments, script=None):
        login = ["-h", pg.server.folder, "-U", postgres_server.SUPERUSER, "-d", database]
        command = [pg.server.programs / program, *login, *arguments]
        return subprocess.check_output(command, input=script, env=postgres_server.environment())

    with Lake(pg.server) as copy:
        copy.execute("DROP EXTENSION trawl CASCADE; DROP SCHEMA heap")
        run("psql", copy.name, "-X", "-v", "ON_ERROR_STOP=1", script=run("pg_dump", pg.name))
        with copy.connect() as connection:
            assert "Custom Scan" in connection.execute("EXPLAIN TABLE hits").fetchone()[0]
            for view in ("hits", "kept"):
                rows = connection.execute(f"TABLE {view}").fetchall()
                assert rounded(rows) == rounded(pg.db.execute(search).fetchall())


def test_a_generic_plan_takes_words_queries_and_vectors(session):
    session.execute("""
        DEALLOCATE ALL; SET plan_cache_mode = force_generic_plan;
        PREPARE words AS SELECT id FROM docs WHERE body @@@ $1 ORDER BY score() DESC, id LIMIT 3;
        PREPARE web AS SELECT count(*) FROM docs WHERE body @@@ websearch($1);
        PREPARE near(real[]) AS SELECT id FROM docs ORDER BY v <-> $1 LIMIT 3
    """)
    body = Column({id: body for id, _, _, body, _, _ in DOCUMENTS})
    for word in ("kafka", "rust"):
        best = sorted(body.term(word).items(), key=lambda hit: (-round(hit[1], 9), hit[0]))
        assert session.rows(f"EXECUTE words('{word}')") == [(id,) for id, _ in best[:3]]
        assert session.rows(f"EXECUTE web('{word}')") == [(len(best),)]
    assert session.rows("EXECUTE words(NULL)") == []
    nearest = sorted(DOCUMENTS, key=lambda row: math.dist(row[-1], [1, 2, 3]))
    assert session.rows("EXECUTE near('{1,2,3}')") == [row[:1] for row in nearest[:3]]


def test_a_ranked_search_uses_the_index(session):
    plan = session.plan("SELECT id FROM docs WHERE body @@@ 'kafka' ORDER BY score() DESC LIMIT 3")
    assert ("docs_body" in plan) == session.is_indexed, plan


def test_a_vector_search_uses_its_index(pg):
    pg.db.execute("""
        CREATE TABLE points AS SELECT i AS id, [i, i % 7]::real[2] AS v
          FROM generate_series(1, 5000) g(i);
        CREATE INDEX nearby ON points USING vector (v) WITH (metric = 'l2')
    """)
    pg.execute('IMPORT FOREIGN SCHEMA "default" FROM SERVER lake INTO public')
    sql = "SELECT id FROM points ORDER BY v <-> ARRAY[70, 0] LIMIT 1"
    for way in ("pushed", "scanned"):
        pg.execute(WAYS[way])
        assert "nearby" in pg.plan(sql), pg.plan(sql)
        assert pg.rows(sql) == [(70,)]


def test_fusion_works_in_a_pushed_block_and_says_so_elsewhere(sample):
    sql = (
        "SELECT id FROM docs ORDER BY rrf(body @@@ 'kafka', v <=> ARRAY[1, 2, 3]) DESC, id LIMIT 5"
    )
    expected = sample.db.execute(sql).fetchall()
    assert sample.rows(sql) == expected
    joined = f"SELECT id FROM ({sql}) hits JOIN heap.docs USING (id)"
    assert sorted(sample.rows(joined)) == sorted(expected)
    assert sample.outcome(sql, "scanned") == "0A000"


def test_the_operators_work_on_postgresqls_own_values(sample):
    assert sample.rows("""
        SELECT 'Café au lait'::text @@@ 'CAFE', NULL::text @@@ 'a', 'a b'::text ### 'b a',
               ARRAY[0, 3]::real[] <-> ARRAY[4, 0]::real[], 2 ^ 3, '2' ^ '3'
    """) == [(True, None, False, 5, 8, 8)]
    assert sample.check("SELECT id FROM docs WHERE (title, body) &&& 'kafka postgres'")[1]


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("score() FROM docs", "no text predicate"),
        ("score() FROM heap.docs WHERE body @@@ 'kafka'", "on a Trawl table"),
        ("id FROM docs WHERE body @@@ parse('(kafka')", r"a \( has no \)"),
        ("v <-> ARRAY[1, 2] FROM docs", "dimension"),
        ("score() FROM docs WHERE body @@@ ANY (SELECT title FROM docs)", "with ANY"),
        ("snippet(body) FROM docs WHERE body @@@ ALL (SELECT title FROM docs)", "with ANY"),
        ("score() FROM docs WHERE body @@@ 'kafka' OR body @@@ ANY (ARRAY['rust'])", "with ANY"),
    ],
)
def test_a_mistake_is_named(session, rest, message):
    with pytest.raises(psycopg.Error, match=message):
        session.execute(f"SELECT {rest}")


@pytest.mark.parametrize(
    "value", ["body @@@ 'kafka'", "snippet(body)", "v <-> ARRAY[1, 2, 3]::real[]"]
)
def test_a_search_of_a_key_that_a_grouping_set_leaves_out_is_null(session, value):
    rows = session.rows(f"""
        SELECT grouping(body, v) > 0, ({value}) IS NULL FROM docs
        WHERE body @@@ 'kafka' AND v IS NOT NULL GROUP BY ROLLUP ((body, v))
    """)
    assert set(rows) == {(False, False), (True, True)}


def test_a_score_can_be_a_key_of_grouping_sets(session):
    rows = session.rows("""
        SELECT grouping(score()), score() IS NULL FROM docs WHERE body @@@ 'kafka'
        GROUP BY ROLLUP (score())
    """)
    assert set(rows) == {(0, False), (1, True)}
