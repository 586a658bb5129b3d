"""An index's options define its column's words, whether or not the index is used."""

import pytest
from outcomes import error_of, rows


def make_table(db, text, options):
    """The text is in a covered row and in an uncovered one."""
    insert = "INSERT INTO t VALUES ($1, ['other', $1])"
    db.execute("CREATE TABLE t (body TEXT, tags TEXT[])")
    db.execute(insert, [text])
    for column in ("body", "tags"):
        db.execute(f"CREATE INDEX ON t USING bm25 ({column}) WITH ({options})")
    db.execute(insert, [text])


@pytest.mark.parametrize("use_index", [True, False])
@pytest.mark.parametrize(
    ("options", "text", "query", "snippet"),
    [
        ("stemmer = english", "She runs", "'running'", "She <b>runs</b>"),
        ("stemmer = english", "She runs", "term('runs')", None),
        ("stemmer = german", "die Häuser", "'Haus'", "die <b>Häuser</b>"),
        ("stopwords = english", "the end", "'the'", None),
        ("stopwords = english", "the end", "websearch('a end')", "the <b>end</b>"),
        ("stopwords = english", "x of y", "phrase('x in y')", "<b>x</b> of <b>y</b>"),
        ("stopwords = english", "x of y", "phrase('x y')", None),
        ("stopwords = 'Der, die'", "der Hund", "'DER'", None),
        ("fold_accents = false", "Café", "'cafe'", None),
        ("fold_accents = false", "Café", "'CAFÉ'", "<b>Café</b>"),
        ("tokenizer = whitespace", "C++ or C", "'c++'", "<b>C++</b> or C"),
        ("tokenizer = raw", "New York", "'New York'", "<b>New York</b>"),
        ("tokenizer = raw", "New York", "'new york'", None),
        ("tokenizer = raw", "New York", "prefix('New Y')", "<b>New York</b>"),
        ("tokenizer = ngram", "PostgreSQL", "phrase('gres')", "Post<b>greS</b>QL"),
        ("tokenizer = ngram", "abc bcd", "phrase('abcd')", None),
        ("tokenizer = ngram, min_gram = 2, max_gram = 4", "kafka", "phrase('afk')", "k<b>afk</b>a"),
    ],
)
def test_options_define_the_words(db, use_index, options, text, query, snippet):
    make_table(db, text, options)
    db.execute(f"SET use_index = {use_index}")
    sql = f"""SELECT snippet(body), matching_elements(tags, {query}), score() > 0
              FROM t WHERE body @@@ {query}"""
    assert rows(db, sql) == ([(snippet, [2], True)] * 2 if snippet else [])


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT 1 FROM (SELECT body AS b FROM t) WHERE b @@@ 'running'",
        "WITH c AS MATERIALIZED (FROM t) SELECT 1 FROM c WHERE body &&& 'running'",
        "SELECT 1 FROM generate_series(1, 1) JOIN t ON body ### 'running'",
        "SELECT 1 FROM t WHERE EXISTS (SELECT 1 WHERE body @@@ 'running')",
        "SELECT 1 FROM t, (VALUES ('running')) v(q) WHERE body @@@ q",
        "SELECT (body @@@ 'running')::INT FROM t",
        "SELECT 1 FROM (FROM t UNION ALL FROM t WHERE false) WHERE body @@@ 'running'",
        "SELECT 1 FROM (SELECT body FROM t UNION SELECT 'run' UNION SELECT NULL) "
        "WHERE body @@@ 'running'",
        "SELECT 1 FROM (SELECT body FROM t GROUP BY ROLLUP (body, tags)) WHERE body @@@ 'running'",
        "SELECT 1 FROM t, LATERAL (SELECT body AS b) WHERE b @@@ 'running'",
        "SELECT 1 FROM t, LATERAL (VALUES (body), ('walks')) v(b) WHERE b @@@ 'running'",
        "SELECT 1 FROM t WHERE (SELECT body FROM t LIMIT 1) @@@ 'running'",
        "WITH RECURSIVE r AS (SELECT body FROM t UNION ALL FROM r WHERE false) "
        "SELECT 1 FROM r WHERE body @@@ 'running'",
        "DELETE FROM t WHERE NOT body @@@ 'running'; SELECT 1 FROM t",
        "UPDATE t SET body = '1' WHERE body @@@ 'running'; SELECT body::INT FROM t",
    ],
)
@pytest.mark.parametrize("connection", ["db", "warehouse"])
def test_options_hold_wherever_the_column_is_searched(request, connection, sql):
    db = request.getfixturevalue(connection)
    make_table(db, "runs", "stemmer = english")
    assert rows(db, sql) == [(1,), (1,)]


@pytest.mark.parametrize(
    ("options", "says"),
    [
        ("tokenizer = words", "tokenizer"),
        ("stemmer = klingon", "stemmer"),
        ("stopwords = german", "stopwords"),
        ("b = 2", "b must"),
        ("min_gram = 2", "ngram"),
        ("tokenizer = ngram, min_gram = 4, max_gram = 2", "above"),
        ("tokenizer = raw, stemmer = english", "tokenizer"),
        ("colour = red", "colour"),
    ],
)
def test_bad_options_are_refused(db, options, says):
    db.execute("CREATE TABLE t (body TEXT)")
    error = error_of(db, f"CREATE INDEX ON t USING bm25 (body) WITH ({options})")
    assert (error.sqlstate, says in str(error)) == ("22023", True)


@pytest.fixture
def tables(db):
    for name, options in [("a", "stemmer = english"), ("b", "stemmer = english, k1 = 2")]:
        db.execute(f"""
            CREATE TABLE {name} AS SELECT 'She runs' AS body;
            CREATE INDEX ON {name} USING bm25 (body) WITH ({options})
        """)
    db.execute("CREATE TABLE plain AS SELECT 'He runs' AS body")
    return db


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("a", "stemmer=english"),
        ("b", "stemmer=english k1=2"),
        ("plain", ""),
        ("(SELECT lower(body) AS body FROM a)", None),
        ("(FROM b UNION ALL FROM b)", "stemmer=english k1=2"),
        ("(FROM a UNION ALL FROM b)", "stemmer=english"),
        ("(FROM a EXCEPT FROM plain)", "stemmer=english"),
    ],
)
def test_a_columns_analyzer_can_be_asked_for(tables, source, options):
    assert rows(tables, f"SELECT DISTINCT analyzer_of(body) FROM {source}") == [(options,)]


def test_the_branches_of_a_union_must_agree_unless_an_analyzer_is_chosen(tables):
    sql = "SELECT count(*) FROM (FROM a UNION ALL FROM plain) WHERE {} @@@ 'running'"
    error = error_of(tables, sql.format("body"))
    assert (error.sqlstate, "the default and 'stemmer=english'" in str(error)) == ("42P21", True)
    assert rows(tables, sql.format("with_analyzer(body, 'stemmer=english')")) == [(2,)]
    assert rows(tables, sql.format("with_analyzer(body, '')")) == [(0,)]


def test_a_union_is_ranked_as_one_table_of_its_rows(tables):
    tables.execute("""
        INSERT INTO a VALUES ('walks'), ('run and run again');
        CREATE TABLE whole AS FROM a UNION ALL FROM b;
        CREATE INDEX ON whole USING bm25 (body) WITH (stemmer = english)
    """)
    sql = "SELECT snippet(body), score() FROM {} WHERE body @@@ 'running' ORDER BY 1"
    expected = rows(tables, sql.format("whole"))
    assert len(expected) == 3
    assert rows(tables, sql.format("(FROM a UNION ALL FROM b)")) == expected


def test_a_chosen_analyzer_serves_scores_snippets_fields_and_parameters(tables):
    sql = """SELECT snippet(body), score() > 0 FROM plain
             WHERE (with_analyzer(body, $1, name => 'text') ^ 2, 'x') @@@ parse('text:running')"""
    for options, found in [("stemmer=english", True), ("", False), (None, False)] * 2:
        expected = [("He <b>runs</b>", True)] if found else []
        assert tables.execute(sql, [options]).fetchall() == expected
    copied = "SELECT with_analyzer('runs', analyzer_of(body)) @@@ 'running' FROM a"
    assert rows(tables, copied) == [(True,)]


@pytest.mark.parametrize(
    ("value", "sqlstate", "says"),
    [
        ("with_analyzer(body, 'stemmer = english') @@@ 'a'", "22023", "name=value"),
        ("with_analyzer(body, 'colour=red') @@@ 'a'", "22023", "colour"),
        ("with_analyzer(body, body) @@@ 'a'", "22023", "constants"),
        ("with_analyzer(body) @@@ 'a'", "42883", "needs options"),
        ("with_analyzer(body, '')", "42601", "searched text"),
    ],
)
def test_a_mistake_in_choosing_an_analyzer_is_named(tables, value, sqlstate, says):
    error = error_of(tables, f"SELECT {value} FROM a")
    assert (error.sqlstate, says in str(error)) == (sqlstate, True)
