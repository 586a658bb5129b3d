"""A column keeps its analyzer in PostgreSQL, wherever the planner puts the predicate."""

import psycopg
import pytest
from postgres_lake import Lake, one_to_a_line

BODIES = ["two streams", "a lake", "streamed it", None, "streaming now", "the stream", "rust"]
IDS = range(14)
STEMMED = [id for id in IDS if "stream" in (BODIES[id % 7] or "")]
UNSTEMMED = [id for id in IDS if "streaming" in (BODIES[id % 7] or "")]

WAREHOUSE = """
CREATE TABLE low AS FROM docs WHERE id < 7;
CREATE TABLE high AS FROM docs WHERE id >= 7;
CREATE TABLE plain AS FROM docs;
CREATE TABLE topics AS SELECT 'streaming' AS words;
CREATE INDEX ON docs USING bm25 (body) WITH (stemmer = english);
CREATE INDEX ON docs USING bm25 (tags) WITH (stemmer = english);
CREATE INDEX ON low USING bm25 (body) WITH (stemmer = english);
CREATE INDEX ON high USING bm25 (body) WITH (stemmer = english, k1 = 2);
CREATE VIEW renamed AS SELECT id, body AS b FROM docs;
CREATE VIEW halves AS FROM low UNION ALL FROM high;
CREATE VIEW lowered AS SELECT id, lower(body) AS body FROM docs;
CREATE VIEW mixed AS FROM low UNION ALL FROM plain
"""
OBJECTS = """
IMPORT FOREIGN SCHEMA "default" FROM SERVER lake INTO public;
CREATE TABLE heap.docs AS TABLE docs;
CREATE TABLE parent (id int, body text) PARTITION BY RANGE (id);
CREATE FOREIGN TABLE first PARTITION OF parent FOR VALUES FROM (0) TO (7)
  SERVER lake OPTIONS ("table" 'low');
CREATE FOREIGN TABLE second (b text OPTIONS (column_name 'body'), id int)
  SERVER lake OPTIONS ("table" 'high');
ALTER TABLE second RENAME b TO body;
ALTER TABLE parent ATTACH PARTITION second FOR VALUES FROM (7) TO (99);
CREATE TABLE recent AS SELECT id, body FROM high;
CREATE FOREIGN TABLE archive () INHERITS (recent) SERVER lake OPTIONS ("table" 'low');
CREATE TABLE uneven (id int, body text);
CREATE FOREIGN TABLE uneven_low () INHERITS (uneven) SERVER lake OPTIONS ("table" 'low');
CREATE FOREIGN TABLE uneven_plain () INHERITS (uneven) SERVER lake OPTIONS ("table" 'plain');
CREATE FOREIGN TABLE respelled (id int, b text OPTIONS (column_name 'body'))
  SERVER lake OPTIONS ("table" 'docs');
CREATE VIEW barred WITH (security_barrier) AS TABLE docs;
CREATE FUNCTION all_docs() RETURNS SETOF docs LANGUAGE sql STABLE AS 'TABLE docs';
CREATE FUNCTION has(t text, q text) RETURNS bool LANGUAGE sql STABLE RETURN t @@@ q;
CREATE FUNCTION hits(q text) RETURNS SETOF int LANGUAGE sql STABLE
  AS 'SELECT id FROM (SELECT * FROM parent LIMIT 99) x WHERE body @@@ q'
"""

# Each has all rows, with a `body` that stems.
SOURCES = one_to_a_line("""
(SELECT * FROM docs ORDER BY id LIMIT 99)
(WITH c AS MATERIALIZED (SELECT * FROM docs) SELECT * FROM c)
(SELECT id, b AS body FROM renamed)
(SELECT * FROM halves)
(SELECT * FROM low UNION ALL SELECT * FROM high)
(SELECT id, body FROM low UNION SELECT id, body FROM docs)
(SELECT id, body FROM docs INTERSECT SELECT id, body FROM plain)
(SELECT id, body FROM docs EXCEPT SELECT id, body FROM plain WHERE id < 0)
(SELECT id, body FROM low UNION ALL SELECT id, body || '' FROM high)
(SELECT id, body FROM low UNION ALL SELECT id, body FROM lowered WHERE id >= 7)
(SELECT id, body FROM docs WHERE id > 0 UNION ALL SELECT 0, 'streams' UNION ALL SELECT 99, NULL)
(SELECT id, body FROM docs GROUP BY GROUPING SETS ((id, body), ()))
(SELECT DISTINCT ON (id) id, body FROM docs)
(SELECT id, body, rank() OVER (ORDER BY id) FROM docs)
(SELECT id, (SELECT body FROM docs d WHERE d.id = p.id) AS body FROM plain p)
(SELECT id, b AS body FROM docs, LATERAL (SELECT body AS b OFFSET 0) l)
(SELECT id, b AS body FROM docs, LATERAL (VALUES (body), (NULL)) v(b))
(SELECT id, body FROM docs LEFT JOIN plain USING (id, body))
(WITH RECURSIVE r AS (SELECT id, body FROM low UNION SELECT id + 7, body FROM r WHERE id < 7)
  SELECT * FROM r)
""")
POSTGRES_SOURCES = [
    "parent",
    "recent",
    "barred",
    "all_docs()",
    '(SELECT id, body COLLATE "C" FROM docs)',
    "(SELECT id, body FROM low UNION ALL SELECT id, body FROM heap.docs WHERE id >= 7)",
]
SEARCHES = one_to_a_line("""
SELECT id FROM {} x WHERE body @@@ 'streaming'
SELECT id FROM {} x GROUP BY id HAVING count(*) FILTER (WHERE body @@@ 'streaming') > 0
SELECT id FROM (SELECT * FROM {} x LIMIT 99) y WHERE (body ^ 2, 'no') @@@ parse('body:streaming')
SELECT id FROM {} x WHERE (SELECT count(*) FROM topics WHERE x.body @@@ words) > 0
""")


@pytest.fixture(scope="module")
def sample(postgres):
    with Lake(postgres) as lake:
        lake.db.execute("CREATE TABLE docs (id int, body text, tags text[])")
        for id in IDS:
            lake.db.execute("INSERT INTO docs VALUES ($1, $2, [$2::TEXT])", [id, BODIES[id % 7]])
        lake.db.execute(WAREHOUSE)
        lake.execute(OBJECTS)
        yield lake


def ids(connection, sql):
    return sorted(id for (id,) in connection.execute(sql).fetchall())


@pytest.mark.parametrize("source", SOURCES)
def test_the_engine_follows_a_column_to_its_analyzer(sample, source):
    for search in SEARCHES:
        assert ids(sample.db, search.format(source)) == STEMMED, search


@pytest.mark.parametrize("source", SOURCES + POSTGRES_SOURCES)
def test_postgresql_follows_a_column_to_its_analyzer(session, source):
    for search in SEARCHES:
        assert ids(session, search.format(source)) == STEMMED, search


@pytest.mark.parametrize(
    "sql",
    one_to_a_line("""
SELECT id FROM docs d WHERE EXISTS (SELECT 1 FROM topics WHERE d.body @@@ words)
SELECT id FROM docs d WHERE (SELECT count(*) FROM topics WHERE d.body ### 'streaming') > 0
SELECT id FROM docs d LEFT JOIN topics ON d.body &&& words WHERE words IS NOT NULL OR id < 0
SELECT id FROM docs WHERE body @@@ ANY (ARRAY['streaming', 'nothing'])
SELECT id FROM docs WHERE id / 3.0 < 0 OR body @@@ ANY (ARRAY['streaming'])
SELECT id FROM docs WHERE body @@@ ALL (SELECT words FROM topics)
SELECT id FROM docs WHERE id < 0 OR body @@@ ANY (SELECT words FROM topics)
SELECT id FROM (SELECT id, body @@@ ANY (TABLE topics) AS hit FROM docs LIMIT 99) x WHERE hit
SELECT id FROM docs WHERE body @@@ ('streaming ' || random())
SELECT id FROM docs WHERE trawl_matches(body, 'streaming'::text) OR random() < 0
SELECT id FROM barred WHERE tags @@@ 'streaming'
SELECT id FROM docs d, LATERAL (SELECT body OFFSET 0) whole WHERE whole @@@ 'streaming'
SELECT id FROM barred WHERE has(body, 'streaming')
SELECT id FROM (SELECT * FROM docs LIMIT 99) x WHERE has(body, 'streaming')
SELECT * FROM hits('streaming')
WITH u AS (UPDATE heap.docs h SET id = h.id FROM docs d WHERE d.id = h.id
  RETURNING d.id, d.body @@@ 'streaming' AS hit) SELECT id FROM u WHERE hit
WITH u AS (UPDATE heap.docs h SET id = h.id FROM docs d WHERE d.id = h.id
  RETURNING d.id, d.body) SELECT id FROM u WHERE body @@@ 'streaming'
"""),
)
def test_a_predicate_that_misses_the_scan_has_the_columns_analyzer(session, sql):
    assert ids(session, sql) == STEMMED


@pytest.mark.parametrize(
    "rest",
    [
        "plain WHERE body",
        "lowered WHERE body",
        "(SELECT * FROM lowered LIMIT 99) x WHERE body",
        "(SELECT id, body FROM plain INTERSECT SELECT id, body FROM docs) x WHERE body",
        "docs WHERE body || ''",
        "docs WHERE coalesce(body, NULL)",
        "docs WHERE CASE WHEN true THEN body END",
        "docs FULL JOIN low USING (id, body) WHERE body",
    ],
)
def test_any_other_value_has_the_default(session, rest):
    sql = f"SELECT id FROM {rest} @@@ 'streaming'"
    assert ids(session, sql) == ids(session.db, sql) == UNSTEMMED


@pytest.mark.parametrize("source", ["(TABLE low UNION ALL TABLE plain)", "mixed", "uneven"])
@pytest.mark.parametrize("way", ["pushed", "scanned"])
def test_columns_with_different_analyzers_cannot_be_searched_as_one(sample, way, source):
    for search in SEARCHES:
        assert sample.outcome(search.format(source), way) == "42P21", search


@pytest.mark.parametrize(
    "source",
    [
        "respelled",
        "docs x(id, b)",
        "(SELECT id, body AS b FROM docs) x",
        "(TABLE docs) x(id, b)",
        "(TABLE respelled LIMIT 99) x",
    ],
)
def test_a_query_string_calls_a_column_as_the_statement_does(session, source):
    sql = f"SELECT id FROM {source} WHERE b @@@ parse('{{}}:streaming')"
    assert ids(session, sql.format("b")) == STEMMED
    with pytest.raises(psycopg.errors.UndefinedColumn, match='names "body"'):
        session.execute(sql.format("body"))


def test_a_query_string_calls_a_key_by_its_columns_name(session):
    sql = "SELECT id, body AS b FROM docs GROUP BY 1, 2 HAVING body @@@ parse('body:streaming')"
    assert sorted(id for id, _ in session.rows(sql)) == STEMMED


def test_a_renamed_column_keeps_its_index_and_its_scores(session):
    sql = "SELECT id, score() FROM {} WHERE {} @@@ 'streaming' ORDER BY id"
    assert "lookup: body @@@" in session.plan(sql.format("respelled", "b"))
    assert session.rows(sql.format("respelled", "b")) == session.rows(sql.format("docs", "body"))


def test_a_partitions_search_uses_its_index(sample):
    sql = "SELECT id FROM parent WHERE body @@@ 'streaming'"
    assert "low_body_idx" in sample.plan(sql, "ANALYZE")
    assert "Scan low" in sample.plan(sql)


@pytest.mark.parametrize(
    "source",
    [
        "(SELECT * FROM low UNION ALL SELECT * FROM high)",
        "(SELECT * FROM low WHERE id > 0 UNION ALL SELECT * FROM high WHERE id > 0)",
        "(SELECT id, body || '' AS body FROM docs WHERE id > 2)",
        "(SELECT id, body || '' AS body FROM (SELECT * FROM docs WHERE id > 2) d)",
        "(SELECT id, body FROM docs INTERSECT SELECT id, body FROM plain)",
    ],
)
def test_a_score_never_takes_the_statistics_of_other_rows(sample, source):
    sql = f"SELECT id FROM {source} x WHERE body @@@ 'stream' AND score() > 0"
    assert ids(sample, sql) == ids(sample.db, sql)
    assert sample.outcome(sql, "scanned") == "0A000"


def test_a_cached_plan_follows_the_indexes(pg):
    pg.make("CREATE TABLE t (body text); INSERT INTO t VALUES ('runs')")
    pg.execute("""
        SET trawl.enable_pushdown = off;
        PREPARE local AS SELECT body @@@ 'running' FROM (TABLE t LIMIT 1) x;
        PREPARE scans AS SELECT true FROM (TABLE t UNION ALL TABLE t) x WHERE body @@@ 'running'
    """)
    assert (pg.rows("EXECUTE local"), pg.rows("EXECUTE scans")) == ([(False,)], [])
    pg.db.execute("CREATE INDEX ON t USING bm25 (body) WITH (stemmer = english)")
    assert (pg.rows("EXECUTE local"), pg.rows("EXECUTE scans")) == ([(True,)], [(True,)] * 2)


def test_the_statement_that_loads_the_extension_has_the_analyzer(sample):
    sample.execute(f"ALTER DATABASE {sample.name} RESET session_preload_libraries")
    with sample.connect() as connection:
        sample.execute(f"ALTER DATABASE {sample.name} SET session_preload_libraries = trawl")
        sql = "SELECT id FROM (TABLE parent LIMIT 99) x WHERE body @@@ 'streaming'::text"
        assert ids(connection, sql) == STEMMED


def test_a_parallel_worker_has_the_analyzer(sample):
    version = sample.connection.info.server_version
    force = "debug_parallel_query" if version >= 160000 else "force_parallel_mode"
    with sample.connect() as connection:
        connection.execute(f"SET {force} = on")
        for search in SEARCHES[:2]:
            assert ids(connection, search.format("parent")) == STEMMED
