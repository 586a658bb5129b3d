"""CREATE TABLE, ALTER TABLE and append, in memory and in both format versions."""

import threading

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import trawl


@pytest.fixture(params=["memory", 2, 3])
def create(request, tmp_path):
    """Makes the table t, and gives its database."""
    in_memory = request.param == "memory"
    clause = "" if in_memory else f"WITH (format_version = {request.param})"
    with trawl.connect(None if in_memory else tmp_path / "lake", verify_plans=True) as db:

        def create_table(columns, values=None):
            db.execute(f"CREATE TABLE t ({columns}) {clause}")
            if values:
                db.execute(f"INSERT INTO t VALUES {values}")
            return db

        yield create_table


@pytest.fixture
def lake(tmp_path):
    with trawl.connect(tmp_path / "lake") as db:
        yield db


def rows(db, columns="*"):
    return db.execute(f"SELECT {columns} FROM t ORDER BY 1").fetchall()


def fails(db, sql, sqlstate, match=None):
    with pytest.raises(trawl.Error, match=match) as caught:
        db.execute(sql)
    assert caught.value.sqlstate == sqlstate, caught.value


def test_defaults_and_constraints(create):
    db = create(
        "id INT NOT NULL, s VARCHAR(4) DEFAULT 'it''s', n SMALLINT DEFAULT -2, "
        "v REAL[2] DEFAULT [1, 2], f DOUBLE DEFAULT 'inf', b BYTEA DEFAULT '\\x00ff'"
    )
    db.execute("INSERT INTO t (id) VALUES (1)")
    assert rows(db) == [(1, "it's", -2, [1, 2], float("inf"), b"\x00\xff")]
    fails(db, "INSERT INTO t (s) VALUES ('a')", "23502")
    fails(db, "INSERT INTO t (id, s) VALUES (2, 'abcde')", "22001")
    fails(db, "UPDATE t SET n = 40000", "22003")
    with pytest.raises(trawl.DataError):
        db.execute("INSERT INTO t (id, v) VALUES (2, [1, 2, 3])")
    db.execute("ALTER TABLE t ALTER n TYPE INT, ALTER s TYPE VARCHAR(5), ALTER n DROP DEFAULT")
    db.execute("UPDATE t SET n = 40000, s = 'abcde'; INSERT INTO t (id) VALUES (2)")
    assert rows(db, "id, s, n") == [(1, "abcde", 40000), (2, "it's", None)]


def test_old_rows_get_an_added_default(create):
    db = create("id INT", "(1), (2), (3)")
    db.execute("DELETE FROM t WHERE id = 2")
    db.execute("ALTER TABLE t ADD a INT NOT NULL DEFAULT 7, ADD b TEXT, ALTER b SET DEFAULT 'x'")
    db.execute("ALTER TABLE t ALTER a SET DEFAULT 8, ALTER a TYPE BIGINT")
    db.execute("INSERT INTO t (id) VALUES (4); ALTER TABLE t ADD r DOUBLE DEFAULT random()")
    assert rows(db, "id, a, b") == [(1, 7, None), (3, 7, None), (4, 8, "x")]
    assert rows(db, "count(DISTINCT r)") == [(3,)]


def test_a_name_that_comes_back_has_no_old_data(create):
    db = create("id INT, a INT, b INT", "(1, 2, 3)")
    db.execute("ALTER TABLE t DROP a, ADD a INT, RENAME b TO c, ADD b INT")
    assert rows(db, "id, a, b, c") == [(1, None, None, 3)]
    db.execute("ALTER TABLE t RENAME TO u; ALTER TABLE IF EXISTS t DROP id")
    assert db.execute("SELECT c FROM u").fetchall() == [(3,)]


def test_fields_of_structs(create):
    db = create("id INT, l STRUCT(x INT, y INT)[]", "(1, [{'x': 1, 'y': 2}, NULL]), (2, NULL)")
    db.execute(
        "ALTER TABLE t ADD l.element.z TEXT, DROP l.element.y, RENAME l.element.x TO w, "
        "ALTER l.element.w TYPE BIGINT"
    )
    assert rows(db) == [(1, [{"w": 1, "z": None}, None]), (2, None)]


def test_a_list_gains_a_width_that_its_rows_have(create):
    db = create("v REAL[]", "([1, 2]), (NULL)")
    with pytest.raises(trawl.Error):
        db.execute("ALTER TABLE t ALTER v TYPE REAL[3]")
    db.execute("ALTER TABLE t ALTER v TYPE REAL[2]")
    assert db.execute("DESCRIBE t").fetchall() == [("v", "REAL[2]", True)]


def test_a_refused_action_undoes_the_others(create):
    db = create("id BIGINT, s VARCHAR(3)", "(1, NULL)")
    for action, sqlstate in [
        ("ADD ID INT", "42701"),
        ("ADD n INT NOT NULL", "23502"),
        ("ADD n INT DEFAULT 'x'", "22P02"),
        ("ADD id.x INT", "42804"),
        ("ALTER s SET NOT NULL", "23502"),
        ("ALTER id TYPE INT", "0A000"),
        ("ALTER s TYPE VARCHAR(2)", "0A000"),
        ("DROP nothing", "42703"),
        ("DROP extra, DROP s, DROP id", "42P17"),
        ("RENAME s TO id", "42701"),
    ]:
        fails(db, f"ALTER TABLE t ADD extra INT, {action}", sqlstate)
    assert rows(db) == [(1, None)]


def test_not_null_beside_a_writer_that_began_earlier(create):
    db = create("a INT", "(1)")

    def batches():
        other = threading.Thread(target=db.execute, args=["ALTER TABLE t ALTER a SET NOT NULL"])
        other.start()
        other.join()
        yield pa.record_batch({"a": [2, None]})

    with pytest.raises(trawl.Error) as caught:
        db.append("t", pa.RecordBatchReader.from_batches(pa.schema({"a": pa.int64()}), batches()))
    assert caught.value.sqlstate == "40001"
    assert rows(db) == [(1,)]


def test_append_matches_names(create):
    db = create("id INT, s TEXT DEFAULT 'none'")
    assert db.append("t", pa.table({"S": ["a"], "id": [1]})) == 1
    assert db.append("default.t", pl.DataFrame({"id": [2], "s": ["b"]})) == 1
    assert db.append("T", pd.DataFrame({"id": [3, 0, 4, 5]}).query("id > 0")) == 3
    assert db.append("t", db.sql("SELECT 6 AS id WHERE false")) == 0
    assert rows(db) == [(1, "a"), (2, "b"), (3, "none"), (4, "none"), (5, "none")]
    with pytest.raises(trawl.ProgrammingError, match='"other"'):
        db.append("t", pa.table({"other": [1]}))
    with pytest.raises(trawl.ProgrammingError, match="does not exist"):
        db.append("t; DROP TABLE t", pa.table({"id": [1]}))


def test_append_streams_in_one_commit(lake):
    lake.execute("CREATE TABLE t (a BIGINT); SET memory_limit = '128MB'")
    batch = pa.record_batch({"a": range(100_000)})

    def stream(count, failure=None):
        yield from [batch] * count
        if failure:
            raise failure

    with pytest.raises(trawl.Error, match="dried up"):
        lake.append(
            "t", pa.RecordBatchReader.from_batches(batch.schema, stream(2, OSError("dried up")))
        )
    reader = pa.RecordBatchReader.from_batches(batch.schema, stream(250))
    assert lake.append("t", reader) == 25_000_000
    assert rows(lake, "count(*)") == [(25_000_000,)]


@pytest.mark.parametrize(
    ("definition", "sqlstate", "match"),
    [
        ("(a INTERVAL)", "0A000", "INTERVAL"),
        ("(a TIMESTAMP(9))", "0A000", "format_version"),
        ("(a INT) PARTITIONED BY (day(a))", "42P17", "does not apply"),
        ("(a DATE) PARTITIONED BY (days(a), month(a))", "42P17", "redundant"),
        ("(a INT[]) PARTITIONED BY (a.element)", "42P17", "within a list"),
        ("(a INT) PARTITIONED BY (bucket(0, a))", "22023", "positive"),
        ("(a INT) PARTITIONED BY (b)", "42703", '"b"'),
        ("(a INT) WITH (compresion = zstd)", "22023", 'mean "compression"'),
        ("(a INT) WITH (compression = zip)", "22023", "zip"),
        ("(a INT) WITH (format_version = 4)", "22023", "format_version"),
        ("AS SELECT 1 / (i - 5000) FROM range(9000) AS r(i)", "22012", "zero"),
    ],
)
def test_a_refused_definition_leaves_no_table(lake, definition, sqlstate, match):
    fails(lake, f"CREATE TABLE t {definition}", sqlstate, match)
    assert lake.execute("SHOW TABLES").fetchall() == []


def test_memory_tables_have_no_storage_clauses(db):
    fails(db, "CREATE TABLE t (a INT) PARTITIONED BY (a)", "0A000", "in memory")
    fails(db, "CREATE TABLE t (a INT) WITH (format_version = 3)", "0A000", "in memory")


def test_replacing(lake):
    lake.execute("CREATE TABLE t PARTITIONED BY (a) AS SELECT 1 AS a")
    lake.execute("CREATE TABLE IF NOT EXISTS t AS SELECT 2 AS a")
    fails(lake, "CREATE TABLE t (a INT)", "42P07")
    fails(lake, "ALTER TABLE t ADD b INT, DROP a", "2BP01")
    lake.execute("CREATE OR REPLACE TABLE t PARTITIONED BY (a) AS SELECT a || 'x' AS a FROM t")
    assert rows(lake) == [("1x",)]


def test_a_location_is_one_tables_alone(lake, tmp_path):
    place = tmp_path / "place"
    lake.execute(f"CREATE TABLE t WITH (location = '{place}') AS SELECT 1 AS a")
    assert lake.execute(f"SELECT * FROM iceberg_scan('{place}')").fetchall() == [(1,)]
    for location in [place, place / "inner", tmp_path]:
        fails(lake, f"CREATE TABLE u (a INT) WITH (location = '{location}')", "42710")
    lake.execute("SET enable_external_access = false")
    fails(lake, f"CREATE TABLE u (a INT) WITH (location = '{tmp_path}/other')", "42501")


def test_names_that_other_engines_cannot_tell_apart(lake):
    fails(lake, 'CREATE TABLE t (s STRUCT(a INT), "s.a" INT)', "42701", 'path "s.a"')
    fails(lake, "CREATE TABLE t WITH (format_version = 3) AS SELECT 1 _row_id", "42701", "lineage")
    lake.execute('CREATE TABLE t (_row_id INT, s STRUCT(a INT), "s.b" INT)')
    fails(lake, "ALTER TABLE t ADD s.b INT", "42701", 'path "s.b"')
    fails(lake, "ALTER TABLE t SET (format_version = 3)", "42701", "lineage")
    lake.execute("ALTER TABLE t SET (format_version = 3), RENAME _row_id TO id")
    fails(lake, "ALTER TABLE t RENAME id TO _last_updated_sequence_number", "42701", "lineage")


def test_a_partition_value_that_could_not_be_read_back(lake):
    lake.execute("CREATE TABLE t (c DECIMAL(38,0)) PARTITIONED BY (truncate(50, c))")
    least = 50 - 10**38
    lake.execute(f"INSERT INTO t VALUES ('{least}'), (NULL)")
    fails(lake, f"INSERT INTO t VALUES ('{least - 1}')", "22000", "out of range for a partition")
    assert rows(lake) == [(least,), (None,)]


def test_an_iceberg_table_takes_only_keys_that_are_not_enforced(warehouse):
    with pytest.raises(trawl.Error, match="cannot enforce a unique key"):
        warehouse.execute("CREATE TABLE keyed (id INT PRIMARY KEY)")
    warehouse.execute("CREATE TABLE keyed (id INT PRIMARY KEY NOT ENFORCED)")
    warehouse.execute("INSERT INTO keyed VALUES (1), (1)")
    with pytest.raises(trawl.Error, match="not-null"):
        warehouse.execute("INSERT INTO keyed VALUES (NULL)")
