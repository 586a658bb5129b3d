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
    ],
)
def test_hint(db, sql, hint):
    db.execute("CREATE TABLE t (body TEXT, v REAL[2])")
    assert hint in str(error_of(db, sql))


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
