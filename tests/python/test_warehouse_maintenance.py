"""OPTIMIZE, expiry, orphan removal, rollback, tags and branches."""

import os
import shutil
import threading
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from outcomes import rows
from warehouse_metadata import pyiceberg_catalog

import trawl


@pytest.fixture
def db(lake):
    with trawl.connect(str(lake)) as connection:
        yield connection


def numbers(db, table="t"):
    return [n for (n,) in rows(db, f"SELECT n FROM {table} ORDER BY n")]


def snapshots(db):
    query = "SELECT snapshot_id FROM iceberg_snapshots('t') ORDER BY sequence_number"
    return [snapshot for (snapshot,) in rows(db, query)]


def live_files(db):
    return rows(db, "SELECT content, record_count FROM iceberg_files('t') ORDER BY 1, 2")


def files_on_disk(lake, pattern="*"):
    return {path for path in lake.rglob(pattern) if path.is_file()}


def load_with_pyiceberg(lake):
    return pyiceberg_catalog(lake).load_table("default.t")


def fill(db, count, clauses=""):
    db.execute(f"CREATE TABLE t (n BIGINT, part INT) {clauses}")
    for n in range(count):
        db.execute("INSERT INTO t VALUES ($1, $1 % 2)", [n])


@pytest.mark.parametrize("version", [2, 3])
def test_optimize_merges_each_partition_and_applies_deletes(db, lake, version):
    fill(db, 6, f"PARTITIONED BY (part) WITH (format_version = {version})")
    db.execute("INSERT INTO t SELECT n, 2 FROM generate_series(6, 9) AS s(n)")
    db.execute("DELETE FROM t WHERE n = 7")
    assert rows(db, "OPTIMIZE t") == [(7, 3, 9)]
    assert [count for _, count in live_files(db)] == [3, 3, 3]
    assert rows(db, "SELECT n FROM t WHERE part = 1") == [(1,), (3,), (5,)]
    table = load_with_pyiceberg(lake)
    assert sorted(table.scan().to_arrow()["n"].to_pylist()) == [0, 1, 2, 3, 4, 5, 6, 8, 9]
    assert table.current_snapshot().summary.operation.value == "replace"

    history = snapshots(db)
    assert rows(db, "OPTIMIZE t") == [(0, 0, 0)]
    assert snapshots(db) == history
    assert rows(db, "OPTIMIZE t WITH (rewrite_all = true)") == [(3, 3, 9)]


def test_optimize_keeps_row_lineage(db):
    fill(db, 4, "WITH (format_version = 3)")
    db.execute("UPDATE t SET part = 9 WHERE n = 2")
    lineage = "SELECT n, _row_id, _last_updated_sequence_number FROM t ORDER BY n"
    expected = [(0, 0, 1), (1, 1, 2), (2, 2, 5), (3, 3, 4)]
    assert rows(db, lineage) == expected
    db.execute("OPTIMIZE t")
    assert len(live_files(db)) == 1
    assert rows(db, lineage) == expected


def test_optimize_follows_a_new_partitioning_and_schema(db):
    fill(db, 4)
    db.execute("ALTER TABLE t ADD COLUMN note TEXT, SET PARTITIONED BY (part)")
    assert rows(db, "OPTIMIZE t") == [(4, 2, 4)]
    assert rows(db, "SELECT * FROM t ORDER BY n") == [(n, n % 2, None) for n in range(4)]


def test_optimize_beside_a_writer_brings_no_row_back(db):
    db.execute("CREATE TABLE t AS SELECT n FROM generate_series(0, 39) AS s(n)")
    done = threading.Event()
    failures = set()

    def optimize():
        while not done.wait(0.005):
            try:
                db.execute("OPTIMIZE t")
            except trawl.Error as failure:
                failures.add(failure.sqlstate)

    thread = threading.Thread(target=optimize)
    thread.start()
    try:
        for n in range(40):
            db.execute("DELETE FROM t WHERE n = $1", [n])
            db.execute("INSERT INTO t VALUES ($1)", [100 + n])
    finally:
        done.set()
        thread.join()
    assert failures <= {"40001"}
    assert numbers(db) == list(range(100, 140))


def test_expiry_keeps_young_snapshots_by_default(db):
    fill(db, 3)
    assert rows(db, "CALL expire_snapshots('t')") == [(0, 0)]
    assert len(snapshots(db)) == 3


def test_expiry_deletes_exactly_the_files_that_nothing_reaches(db, lake):
    fill(db, 4)
    first = snapshots(db)[0]
    db.execute("OPTIMIZE t")
    assert rows(db, "CALL expire_snapshots('t', older_than => now())")[0][0] == 4
    table = load_with_pyiceberg(lake)
    snapshot = table.current_snapshot()
    reached = [snapshot.manifest_list, *(task.file.file_path for task in table.scan().plan_files())]
    reached += [manifest.manifest_path for manifest in snapshot.manifests(table.io)]
    left = files_on_disk(lake, "*.avro") | files_on_disk(lake, "*.parquet")
    assert {path.name for path in left} == {Path(path).name for path in reached}
    assert numbers(db) == [0, 1, 2, 3]
    with pytest.raises(trawl.Error, match=str(first)):
        db.execute(f"SELECT * FROM t FOR VERSION AS OF {first}")


def test_expiry_spares_tags_branches_and_the_latest(db):
    fill(db, 6)
    history = snapshots(db)
    assert rows(db, "CALL create_tag('t', 'first', $1)", history[0]) == [(history[0],)]
    db.execute("CALL create_branch('t', 'side', $1)", [history[2]])
    db.execute("TRUNCATE t")
    db.execute("CALL expire_snapshots('t', now(), retain_last => 2)")
    assert snapshots(db)[:-1] == [history[0], history[1], history[2], history[5]]
    assert numbers(db, "t FOR VERSION AS OF 'first'") == [0]
    assert numbers(db, "t FOR VERSION AS OF 'side'") == [0, 1, 2]

    db.execute("CALL drop_tag('t', 'first'); CALL drop_branch('t', 'side')")
    db.execute("CALL expire_snapshots('t', now())")
    assert len(snapshots(db)) == 1


def test_a_time_in_expired_history_gives_no_other_snapshot(db):
    fill(db, 1)
    db.execute("CALL create_tag('t', 'first')")
    db.execute("INSERT INTO t VALUES (1, 1)")
    time.sleep(0.01)
    then = datetime.now(UTC)
    time.sleep(0.01)
    db.execute("INSERT INTO t VALUES (2, 0)")
    assert len(rows(db, "SELECT * FROM t FOR TIMESTAMP AS OF $1", then)) == 2
    db.execute("CALL expire_snapshots('t', now())")
    with pytest.raises(trawl.Error, match="snapshot"):
        db.execute("SELECT * FROM t FOR TIMESTAMP AS OF $1", [then])


def test_a_property_bounds_history(db, lake):
    fill(db, 30, "WITH ('trawl.max-snapshots' = 8)")
    assert 8 <= len(snapshots(db)) <= 10
    assert len(files_on_disk(lake, "snap-*")) == len(snapshots(db))
    assert numbers(db) == list(range(30))


def test_history_is_bounded_unless_the_property_is_removed(db, lake):
    fill(db, 0)
    assert load_with_pyiceberg(lake).properties["trawl.max-snapshots"] == "1000"
    db.execute("ALTER TABLE t SET ('trawl.max-snapshots' = 1)")
    db.execute("ALTER TABLE t RESET ('trawl.max-snapshots')")
    db.execute("INSERT INTO t VALUES (1, 1);" * 4)
    assert len(snapshots(db)) == 4


def test_a_rollback_can_be_undone_and_built_on(db, lake):
    fill(db, 3)
    first, _, last = snapshots(db)
    assert rows(db, "CALL rollback_to_snapshot('t', $1)", first) == [(last, first)]
    assert numbers(db) == [0]
    db.execute("INSERT INTO t VALUES (7, 1)")
    assert sorted(load_with_pyiceberg(lake).scan().to_arrow()["n"].to_pylist()) == [0, 7]
    db.execute("CALL system.rollback_to_snapshot(snapshot_id => $1, table => 'default.t')", [last])
    assert numbers(db) == [0, 1, 2]


def test_a_rollback_cannot_bring_nulls_into_a_required_column(db):
    db.execute("CREATE TABLE t (n INT); INSERT INTO t VALUES (1), (NULL)")
    (first,) = snapshots(db)
    db.execute("DELETE FROM t WHERE n IS NULL; ALTER TABLE t ALTER n SET NOT NULL")
    with pytest.raises(trawl.IntegrityError, match="has become NOT NULL"):
        db.execute("CALL rollback_to_snapshot('t', $1)", [first])


def test_orphans_go_after_a_grace_period(db, lake):
    fill(db, 3)
    db.execute("TRUNCATE t")
    own = files_on_disk(lake)
    data = next(iter(files_on_disk(lake, "*.parquet"))).parent
    old, young, note = data / ".draft", data / "young.parquet", data.parent / "notes.txt"
    for path in (old, young, note):
        path.write_text("x")
    long_ago = (datetime.now(UTC) - timedelta(days=4)).timestamp()
    for path in (old, note, *(path for path in own if "catalog.db" not in path.name)):
        os.utime(path, (long_ago, long_ago))

    assert rows(db, "CALL remove_orphan_files('t', dry_run => true)") == [(str(old),)]
    assert old.exists()
    assert rows(db, "CALL remove_orphan_files('t')") == [(str(old),)]
    with pytest.raises(trawl.Error, match="running writer"):
        db.execute("CALL remove_orphan_files('t', now())")
    assert rows(db, "CALL remove_orphan_files('t', now(), force => true)") == [(str(young),)]
    assert files_on_disk(lake) == own | {note}


def test_orphan_removal_refuses_a_shared_folder(db, lake):
    db.execute("CREATE TABLE u (n INT)")
    (foreign,) = files_on_disk(lake, "*.metadata.json")
    db.execute("CREATE TABLE t (n INT)")
    (own,) = files_on_disk(lake, "*.metadata.json") - {foreign}
    shutil.copy(foreign, own.parent / "00007-other.metadata.json")
    with pytest.raises(trawl.Error, match="belongs to another table"):
        db.execute("CALL remove_orphan_files('t')")


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("CALL expire_snapshot('t')", "expire_snapshots"),
        ("CALL expire_snapshots()", "needs table"),
        ("CALL expire_snapshots('nope')", '"nope" does not exist'),
        ("CALL expire_snapshots('t', keep => 1)", 'no parameter "keep"'),
        ("CALL expire_snapshots('t', retain_last => 0)", "at least 1"),
        ("CALL expire_snapshots('t', NULL)", "older_than must be"),
        ("CALL expire_snapshots('t', now(), older_than => now())", "twice"),
        ("CALL expire_snapshots('shared')", "gc.enabled"),
        ("CALL remove_orphan_files('shared')", "gc.enabled"),
        ("CALL rollback_to_snapshot('t', 12345)", "12345"),
        ("CALL create_tag('t', 'main')", "already"),
        ("CALL create_tag('shared', 'a')", "no snapshot"),
        ("CALL drop_branch('t', 'main')", "cannot be dropped"),
        ("CALL drop_tag('t', 'a')", 'no tag "a"'),
        ("CALL drop_tag('m', 'a')", "in memory"),
        ("OPTIMIZE t WITH (size = 1)", 'no option "size"'),
        ("SET read_only = true; OPTIMIZE t", "read_only"),
    ],
)
def test_mistakes_are_named(db, statement, message):
    fill(db, 1)
    db.execute("CREATE TABLE shared (n INT) WITH ('gc.enabled' = false)")
    db.execute("CREATE TEMP TABLE m (n INT)")
    with pytest.raises(trawl.Error, match=message):
        db.execute(statement)
    assert numbers(db) == [0]


def test_a_malformed_table_name_is_shown_at_its_argument():
    with trawl.connect() as db, pytest.raises(trawl.Error, match="not a table's name") as raised:
        db.execute("CALL create_tag('a b', 'x')")
    line, caret = str(raised.value).splitlines()[1:3]
    assert caret.index("^") == line.index("'a b'")
