"""A statement that runs again skips the catalog and the files, yet sees whatever has changed."""

import os
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from warehouse_metadata import in_catalog

import trawl

IDS = "SELECT id FROM t WHERE id > $1 ORDER BY id"
SEARCH = "SELECT id, note FROM t WHERE body @@@ $1 ORDER BY score() DESC, id LIMIT 10"
EXECUTE = "import sys, trawl; trawl.connect(sys.argv[1]).execute(sys.argv[2])"


def warmed(db, sql=IDS, value=0):
    """The rows, once every shortcut is in use. Files are trusted only after 20 ms."""
    time.sleep(0.03)
    answers = [db.execute(sql, [value]).fetchall() for _ in range(20)]
    assert answers.count(answers[0]) == len(answers)
    return answers[0]


def ids(db):
    return [number for (number,) in db.execute(IDS, [0]).fetchall()]


@pytest.fixture
def db(lake):
    with trawl.connect(lake, verify_plans=False) as db:
        db.execute("CREATE TABLE t AS SELECT 1 AS id")
        assert warmed(db) == [(1,)]
        yield db


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("INSERT INTO t VALUES (2)", [1, 2]),
        ("DELETE FROM t", []),
        ("DROP TABLE t; CREATE VIEW t AS SELECT 3 AS id", [3]),
        ("ALTER TABLE t RENAME TO u; CREATE TABLE t AS SELECT 4 AS id", [4]),
        ("CREATE TABLE u AS SELECT 5 AS id", [1]),
    ],
)
def test_a_commit_by_another_process_is_seen_at_once(db, lake, python, change, expected):
    python(EXECUTE, lake, change)
    assert ids(db) == expected


@pytest.mark.parametrize("journal_mode", ["wal", "delete"])
def test_commits_by_a_program_that_leaves_no_log_are_seen(lake, python, journal_mode):
    python(EXECUTE, lake, "CREATE TABLE t AS SELECT 1 AS id; CREATE TABLE u AS SELECT 2 AS id")
    in_catalog(lake, f"PRAGMA journal_mode = {journal_mode}")
    db = trawl.connect(lake, verify_plans=False)
    assert warmed(db) == [(1,)]
    in_catalog(lake, "DELETE FROM iceberg_tables WHERE table_name = 't'")
    in_catalog(lake, "UPDATE iceberg_tables SET table_name = 't'")
    assert ids(db) == [2]


def test_no_commit_of_another_thread_is_missed(db, lake):
    def count_up(first):
        other = trawl.connect(lake)
        for number in range(first, first + 30):
            other.execute("INSERT INTO t VALUES ($1)", [number])
            assert number in ids(db)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(count_up, [100, 200]))


def test_a_warehouse_that_is_swapped_for_another_is_seen(db, lake, python):
    lake.rename(lake.with_name("old"))
    python(EXECUTE, lake, "CREATE TABLE t AS SELECT 2 AS id")
    assert ids(db) == [2]


def test_commits_are_seen_after_another_program_removed_the_log(db, lake, python):
    """Copying catalog.db drops this process's locks, so the other thinks that it is the last."""
    shutil.copytree(lake, lake.with_name("backup"))
    python(
        "import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute('ANALYZE')", lake / "catalog.db"
    )
    python(EXECUTE, lake, "INSERT INTO t VALUES (2)")
    assert ids(db) == [1, 2]


def test_each_connection_keeps_its_own_names(db):
    db.execute("CREATE SCHEMA other; CREATE TABLE other.t AS SELECT 2 AS id")
    elsewhere, hiding = db.cursor(), db.cursor()
    elsewhere.execute("USE other")
    hiding.register("t", pa.table({"id": [3]}))
    for reader, expected in [(elsewhere, [2]), (hiding, [3])]:
        assert warmed(db) == [(1,)]
        assert ids(reader) == expected


def test_a_transaction_keeps_its_snapshot_beside_a_newer_plan(db):
    held = db.cursor()
    held.execute("BEGIN READ ONLY")
    db.execute("INSERT INTO t VALUES (2)")
    assert warmed(db) == [(1,), (2,)]
    assert ids(held) == [1]


def test_an_external_table_is_looked_at_each_time(warehouse, tmp_path):
    path = tmp_path / "rows.parquet"
    pq.write_table(pa.table({"id": [1]}), path)
    warehouse.execute(f"CREATE EXTERNAL TABLE t LOCATION '{path}'; SET verify_plans = false")
    assert warmed(warehouse) == [(1,)]
    pq.write_table(pa.table({"id": [2]}), path)
    assert ids(warehouse) == [2]


def note_of(number):
    return None if number % 3 == 0 else f"the note of row {number}"


@pytest.fixture
def indexed(lake):
    """Three files of a thousand rows, where the word wN is in the rows whose id ends in N."""
    with trawl.connect(lake, verify_plans=False) as db:
        db.execute("CREATE TABLE t (id BIGINT, note TEXT, body TEXT)")
        for first in (0, 1000, 2000):
            numbers = range(first, first + 1000)
            columns = [numbers, list(map(note_of, numbers)), [f"w{n % 500}" for n in numbers]]
            db.append("t", pa.table(columns, names=["id", "note", "body"]))
        db.execute("CREATE INDEX ON t USING bm25 (body)")
        warmed(db, SEARCH, "w1")
        yield db


def rows_of(word):
    return [(number, note_of(number)) for number in range(word, 3000, 500)]


def test_decoded_columns_give_the_rows_of_every_file(indexed):
    for word in (0, 1, 2, 499):
        assert indexed.execute(SEARCH, [f"w{word}"]).fetchall() == rows_of(word)
    indexed.execute("SET cache_size = 0")
    assert indexed.execute(SEARCH, ["w2"]).fetchall() == rows_of(2)


def test_a_take_says_that_it_used_decoded_chunks(warehouse):
    warehouse.execute("CREATE TABLE t AS SELECT range AS id, -range AS other FROM range(100000)")
    top = "SELECT other FROM t ORDER BY id % 1000 DESC, id LIMIT $1"
    assert warmed(warehouse, top, 2) == [(-999,), (-1999,)]
    assert "rows from decoded chunks: 2" in warehouse.sql(top, [2]).explain(analyze=True)


def test_decoded_columns_follow_a_new_snapshot(indexed, lake, python):
    python(EXECUTE, lake, "UPDATE t SET note = 'new' WHERE id = 501; DELETE FROM t WHERE id = 1")
    assert warmed(indexed, SEARCH, "w1") == [(501, "new"), *rows_of(1)[2:]]


def data_file(db, number):
    return db.execute("SELECT _file FROM t WHERE id = $1", [number]).fetchone()[0]


@pytest.mark.parametrize("replace", [os.replace, shutil.copyfile])
def test_decoded_columns_of_a_replaced_file_are_not_used(indexed, lake, replace):
    shutil.copyfile(data_file(indexed, 0), lake / "copy")
    replace(lake / "copy", data_file(indexed, 2000))
    found = [number for number, _ in indexed.execute(SEARCH, ["w1"]).fetchall()]
    assert found == [1, 1, 501, 501, 1001, 1501]


def test_a_removed_data_file_is_an_error(indexed):
    Path(data_file(indexed, 1000)).unlink()
    with pytest.raises(trawl.Error, match="No such file"):
        indexed.execute(SEARCH, ["w1"]).fetchall()


def test_a_lost_segment_and_a_dropped_index_are_noticed(indexed, lake, python):
    shutil.rmtree(lake / "_trawl")
    with pytest.warns(Warning, match="index"):
        assert indexed.execute(SEARCH, ["w1"]).fetchall() == rows_of(1)
    [(name,)] = indexed.execute("SELECT index_name FROM trawl_indexes").fetchall()
    python(EXECUTE, lake, f"DROP INDEX {name}")
    assert indexed.execute(SEARCH, ["w1"]).fetchall() == rows_of(1)
