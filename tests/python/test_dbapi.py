"""PEP 249, and what Trawl adds to its connections and cursors."""

import datetime
import pickle

import pyarrow as pa
import pytest

import trawl

SERIES = "SELECT i FROM generate_series(1, ?) AS g(i) ORDER BY i"


def test_module_declares_its_interface():
    assert (trawl.apilevel, trawl.threadsafety, trawl.paramstyle) == ("2.0", 2, "qmark")
    assert trawl.Date(2024, 2, 29) == datetime.date(2024, 2, 29)
    assert trawl.TimestampFromTicks(86400).timestamp() == 86400
    assert trawl.DateFromTicks(86400) == datetime.date.fromtimestamp(86400)
    assert trawl.Binary(b"a") == b"a"


def test_fetches_continue_where_the_last_one_stopped(db):
    cursor = db.cursor().execute(SERIES, [10_000])
    assert cursor.fetchone() == (1,)
    assert cursor.fetchmany() == [(2,)]
    assert cursor.fetchmany(0) == []
    cursor.arraysize = 2
    assert cursor.fetchmany() == [(3,), (4,)]
    assert cursor.fetchmany(5000) == [(i,) for i in range(5, 5005)]
    assert next(cursor) == (5005,)
    assert cursor.fetchall() == [(i,) for i in range(5006, 10_001)]
    assert (cursor.fetchone(), cursor.fetchmany(), list(cursor)) == (None, [], [])


def test_description_gives_names_and_kinds(db):
    result = db.execute(
        "SELECT 1 AS Id, 'a' AS s, 1.5::DECIMAL(9,2) AS d, DATE '2020-01-01' AS day, "
        "? AS b, [1] AS list, 1e0::DOUBLE AS x",
        [b"x"],
    )
    names, codes, *_ = zip(*result.description, strict=True)
    assert names == ("Id", "s", "d", "day", "b", "list", "x")
    kinds = [trawl.NUMBER, trawl.STRING, trawl.DATETIME, trawl.BINARY]
    found = [[kinds.index(kind) for kind in kinds if code == kind] for code in codes]
    assert found == [[0], [1], [0], [2], [3], [], [0]]
    assert result.description[2] == ("d", "DECIMAL(9,2)", None, None, 9, 2, None)


def test_rowcount_counts_written_rows(db):
    cursor = db.cursor()
    assert (cursor.rowcount, cursor.description) == (-1, None)
    assert cursor.execute("CREATE TABLE t (a INTEGER, b TEXT)").description is None
    assert cursor.execute("INSERT INTO t VALUES (1, 'a'), (2, 'b')").rowcount == 2
    assert cursor.executemany("INSERT INTO t VALUES (?, ?)", [(3, None), (4, "d")]).rowcount == 2
    assert db.executemany("INSERT INTO t VALUES (?, ?)", iter([(5, "e")])).rowcount == 1
    assert cursor.execute("SELECT count(*), count(b) FROM t").fetchall() == [(5, 4)]
    assert cursor.rowcount == -1


def test_cursor_without_a_query_has_nothing_to_fetch(db):
    cursor = db.cursor()
    with pytest.raises(trawl.ProgrammingError):
        cursor.fetchone()
    cursor.execute("SELECT 1")
    cursor.execute("CREATE TABLE t (a INTEGER)")
    with pytest.raises(trawl.ProgrammingError):
        cursor.fetchall()
    assert db.execute("DROP TABLE t").fetchall() == []


def test_each_execute_has_its_own_result(db):
    first, second = db.execute(SERIES, [3]), db.execute(SERIES, [2])
    assert (first.fetchone(), second.fetchall(), first.fetchall()) == (
        (1,),
        [(1,), (2,)],
        [(2,), (3,)],
    )


def test_script_gives_the_result_of_its_last_statement(db):
    assert db.execute("CREATE TABLE t AS SELECT 7 AS a; SELECT a FROM t;").fetchall() == [(7,)]


def test_cursor_inherits_settings_and_names_and_keeps_its_changes(db):
    hour = "SELECT extract(hour FROM TIMESTAMPTZ '2024-01-01 00:00:00+00')"
    db.execute("SET timezone = 'Asia/Tokyo'")
    db.register("ours", pa.table({"a": [1]}))
    cursor = db.cursor()
    assert cursor.execute(hour).fetchall() == [(9,)]
    assert cursor.execute("SELECT a FROM ours").fetchall() == [(1,)]

    cursor.execute("SET timezone = 'Europe/Oslo'")
    cursor.register("its_own", pa.table({"a": [2]}))
    assert (cursor.execute(hour).fetchall(), db.execute(hour).fetchall()) == ([(1,)], [(9,)])
    with pytest.raises(trawl.ProgrammingError):
        db.execute("SELECT * FROM its_own")


def test_keywords_are_settings(tmp_path):
    with trawl.connect(tmp_path / "lake", threads=1, disable_join_reorder=True) as db:
        assert db.execute("SHOW threads").fetchall() == [("1",)]
    assert not (tmp_path / "lake").exists()
    with pytest.raises(trawl.Error, match="threads"):
        trawl.connect(thraeds=1)


def test_closed_things_refuse_work():
    db = trawl.connect()
    closed, orphan, relation = db.cursor(), db.cursor(), db.sql("SELECT 1")
    closed.close()
    with pytest.raises(trawl.InterfaceError):
        closed.execute("SELECT 1")
    orphan.execute("SELECT 1")
    db.commit()
    db.rollback()
    db.close()
    db.close()
    for use in (db.commit, db.cursor, orphan.fetchall, relation.fetchall, lambda: db.sql("")):
        with pytest.raises(trawl.InterfaceError):
            use()


def test_results_outlive_a_connection_that_was_not_closed():
    assert len(trawl.connect().execute(SERIES, [10_000]).fetchall()) == 10_000
    assert trawl.connect().sql("SELECT 1").fetchall() == [(1,)]


@pytest.mark.parametrize(
    ("sql", "kind", "sqlstate"),
    [
        ("SELEC 1", trawl.ProgrammingError, "42601"),
        ("SELECT * FROM nowhere", trawl.ProgrammingError, "42P01"),
        ("SELECT 1 / 0", trawl.DataError, "22012"),
        ("SELECT 2147483647 + 1", trawl.DataError, "22003"),
        ("SELECT 'x'::INTEGER", trawl.DataError, "22P02"),
        ("SELECT * FROM 'no/such.parquet'", trawl.OperationalError, "58P01"),
        ("SELECT '\ud800'", trawl.DataError, "22021"),
        (b"SELECT 1", trawl.ProgrammingError, "42804"),
    ],
)
def test_errors_have_a_class_and_a_sqlstate(db, sql, kind, sqlstate):
    with pytest.raises(kind) as caught:
        db.execute(sql)
    assert isinstance(caught.value, db.DatabaseError)
    assert pickle.loads(pickle.dumps(caught.value)).sqlstate == sqlstate


def test_error_shows_the_place_and_a_near_name(db):
    with pytest.raises(trawl.ProgrammingError) as caught:
        db.execute("SELECT colour FROM (VALUES (1)) AS t(color)")
    assert "^" in str(caught.value)
    assert "^" not in caught.value.message
    assert "color" in caught.value.hint


@pytest.mark.parametrize("fetch", ["fetchall", "to_arrow", "to_pandas", "to_polars"])
def test_late_error_keeps_its_class(db, fetch):
    relation = db.sql("SELECT 1 / (i - 300000) FROM generate_series(1, 300000) AS g(i)")
    with pytest.raises(trawl.DataError):
        getattr(relation, fetch)()


def test_relation_is_lazy_and_runs_at_each_read(db):
    db.sql("CREATE TABLE t (a INTEGER)")
    relation = db.sql("SELECT a + $1 AS b FROM t", [1])
    assert (relation.columns, relation.types, relation.fetchone()) == (["b"], ["INTEGER"], None)
    db.sql("INSERT INTO t VALUES (1)")
    assert relation.fetchall() == list(relation) == [(2,)]
    assert "Scan" in relation.explain()
    assert relation.explain(analyze=True) != relation.explain()


def test_statement_that_ran_at_once_can_be_read_again(db):
    relation = db.sql("DESCRIBE SELECT 1 AS a, 2 AS b")
    assert relation.to_arrow().column(0).to_pylist() == ["a", "b"]
    assert [row[0] for row in relation.fetchall()] == ["a", "b"]
    assert pa.table(relation) == relation.to_arrow()


def test_tuples_need_no_other_library(python):
    program = """
import sys, trawl
trawl.connect().execute("SELECT ?, 1.5, DATE '2020-01-01', [1]", ["a"]).fetchall()
print({"numpy", "pandas", "polars", "pyarrow"} & set(sys.modules))
"""
    assert python(program) == "set()\n"
