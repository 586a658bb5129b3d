"""The mistakes of someone who knows other systems are answered with what to write instead."""

import re

import numpy as np
import pytest
from outcomes import error_of, rows

import trawl


@pytest.mark.parametrize(
    ("sql", "hint"),
    [
        ("SELECT * FROM products.csv", "single quotes: 'products.csv'"),
        ('SELECT * FROM "Products.JSONL"', "single quotes: 'Products.JSONL'"),
        ("CREATE INDEX ON t USING hnsw (v)", "USING vector (column) WITH (metric"),
        ("CREATE INDEX ON t USING GIN (body)", "USING bm25 (column)"),
        ("SHOW INDEXES", "trawl_indexes"),
        ("SELECT * FROM products.parquet", "single quotes: 'products.parquet'"),
        ('SELECT * FROM "data/products"', "single quotes"),
        ("CREATE INDEX ON t USING vector (body) WITH (metric = 'l2')", "body::vector(n)"),
        ("SELECT body <=> v FROM t", "types => {'column': 'vector(2)'}"),
        ("SELECT l2_distance(body, [1, 2]) FROM t", "column::vector(n)"),
        ("SELECT maxsim([v], 1) FROM t", "Usage: maxsim"),
        ("FROM t WHERE body @@ 'a'", "@@@ 'words'"),
        ("FROM t WHERE to_tsvector(body) @@ to_tsquery('a')", "@@@ 'words'"),
        ("SELECT rrf(score(), v <=> [1, 2]) FROM t", "Move the predicate"),
        ("SELECT rrf(score(), v <=> [1, 2]) FROM t WHERE body @@@ 'a'", "Move the predicate"),
        ("COPY t FROM 'a.csv'", "INSERT INTO table SELECT"),
        ("FROM t WHERE body = %s", "? or $1"),
        ("FROM t WHERE body=%s", "? or $1"),
        ("FROM t WHERE body IN %s", "? or $1"),
        ("FROM t ORDER BY v<=>%(query)s", "? or $1"),
        ("INSERT INTO t VALUES (%s, %s)", "? or $1"),
        ("CREATE INDEX ON t USING hnsw (v vector_cosine_ops)", "(v) WITH (metric = 'cosine')"),
        ("CREATE INDEX ON t USING ivfflat (v halfvec_ip_ops)", "(v) WITH (metric = 'dot')"),
        ("CREATE INDEX ON t (body text_pattern_ops)", "the column alone"),
    ],
)
def test_hint(db, sql, hint):
    db.execute("CREATE TABLE t (body TEXT, v REAL[2])")
    assert hint in str(error_of(db, sql))


def test_remainder_is_no_placeholder(db):
    assert rows(db, "SELECT 7 %s, 7%s FROM (SELECT 4 AS s)") == [(3, 3)]


@pytest.mark.parametrize("query", ["$1", "$1::vector(2)"])
def test_query_vector_with_two_dimensions(db, query):
    db.execute("CREATE TABLE t (v REAL[2])")
    with pytest.raises(trawl.Error, match=re.escape("shape (1, n)")):
        db.execute(f"FROM t ORDER BY v <=> {query} LIMIT 1", [np.ones((1, 2), "f4")])


def test_options_with_an_equals_sign(db, tmp_path):
    path = tmp_path / "data.csv"
    path.write_text("id;v\n1;[1 2]\n")
    sql = f"FROM read_csv('{path}', types={{'v': 'vector(2)'}}, header => true, delim = ';')"
    assert rows(db, sql) == [(1, [1, 2])]
    assert rows(db, "SELECT coalesce(a = 1, false) FROM (SELECT 1 AS a)") == [(True,)]


@pytest.fixture
def docs(db):
    db.execute("CREATE TABLE t AS SELECT 1 AS id, 'a' AS body, [1, 2]::REAL[2] AS v")
    return db


@pytest.mark.parametrize(
    "sql",
    [
        "FROM t ORDER BY rrf(body @@@ 'a', v <=> [1, 2]) LIMIT 1",
        "SELECT rrf(body @@@ 'a') AS r FROM t ORDER BY r, id LIMIT 1",
        "FROM t WHERE body @@@ 'a' ORDER BY score() LIMIT 1",
        "FROM (SELECT score() AS s FROM t WHERE body @@@ 'a' OR body @@@ 'b') ORDER BY s LIMIT 1",
        "SELECT score() FROM t u LEFT JOIN t ON t.body @@@ 'a' ORDER BY 1 LIMIT 1",
    ],
)
def test_ranking_without_desc_warns_each_time(docs, sql):
    for _ in range(4):
        with pytest.warns(trawl.Warning, match="Add DESC"):
            rows(docs, sql)


@pytest.mark.filterwarnings("error::trawl.Warning")
@pytest.mark.parametrize(
    "sql",
    [
        "FROM t ORDER BY rrf(body @@@ 'a', v <=> [1, 2]) DESC LIMIT 1",
        "FROM t WHERE body @@@ 'a' ORDER BY score()",
        "FROM t WHERE body @@@ 'a' ORDER BY id, score() LIMIT 1",
        "FROM t WHERE body @@@ 'a' ORDER BY -score() DESC LIMIT 1",
        "SELECT -score() AS score FROM t WHERE body @@@ 'a' ORDER BY 1 LIMIT 1",
        "SELECT id + 1 AS score, id + 2 AS rrf FROM t ORDER BY rrf LIMIT 1",
    ],
)
def test_other_orders_do_not_warn(docs, sql):
    assert len(rows(docs, sql)) == 1


def test_database_with_no_tables_says_so(lake):
    with trawl.connect() as db:
        assert "no warehouse is open" in str(error_of(db, "FROM products"))
    with trawl.connect(lake) as db:
        assert f'"{lake}" has no tables' in str(error_of(db, "FROM products"))
        db.execute("CREATE SCHEMA s; CREATE TABLE s.t (a INT)")
        assert "no tables" not in str(error_of(db, "FROM products"))


def test_vector_in_place_of_the_parameters(db):
    with pytest.raises(trawl.Error, match="put it in the list of parameters"):
        db.execute("SELECT $1", np.ones(3))


@pytest.mark.filterwarnings("error::trawl.Warning")
def test_repeating_a_create_index_makes_no_silent_copy(db):
    db.execute("CREATE TABLE t AS SELECT [1, 2]::REAL[2] AS v")
    for metric in ["l2", "l2", "dot"]:
        db.execute(f"CREATE INDEX IF NOT EXISTS ON t USING vector (v) WITH (metric = '{metric}')")
    assert rows(db, "SELECT count(*) FROM trawl_indexes") == [(2,)]
    with pytest.warns(trawl.Warning, match=re.escape('"t_v_idx2" is the same as "t_v_idx"')):
        db.execute("CREATE INDEX ON t USING vector (v) WITH (metric = 'l2')")


@pytest.mark.parametrize(
    ("typed", "own", "shown"),
    [
        ("\\d", ".tables", "docs"),
        ("\\d docs;", ".describe docs", "TEXT"),
        (".schema docs", ".describe docs", "TEXT"),
        ("\\di", ".indexes", "docs_body_idx"),
        ("help", ".help", ".indexes"),
    ],
)
def test_shell_knows_the_commands_of_other_shells(shell, typed, own, shown):
    setup = "CREATE TABLE docs (body TEXT); CREATE INDEX ON docs USING bm25 (body)"
    printed = shell("-c", setup, "-c", typed).stdout
    assert shown in printed
    assert printed == shell("-c", setup, "-c", own).stdout


@pytest.mark.parametrize("word", ["\\q", "quit", "exit;"])
def test_shell_leaves(shell, word):
    done = shell("--format=csv", stdin=f"SELECT 1 AS\nexit;\n{word}\nSELECT 2;\n")
    assert (done.returncode, done.stdout) == (0, "exit\n1\n")
