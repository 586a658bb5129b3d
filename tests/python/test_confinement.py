"""Names stay in their folders, and SQL keeps within enable_external_access and read_only.

Each refused statement is first shown to work without the restriction, so that a refusal is not
merely a mistake in the statement.
"""

import pytest
from outcomes import error_of, rows, sqlstate_of

import trawl

SETUP = """
CREATE TABLE t AS SELECT 1 AS id, 'red fox' AS body; INSERT INTO t VALUES (2, 'blue');
CREATE INDEX words ON t USING bm25 (body); INSERT INTO t VALUES (3, 'red');
CALL create_tag('t', 'tag'); CALL create_branch('t', 'branch');
CREATE VIEW v AS FROM t; CREATE SCHEMA s;
COPY t TO '{out}/f.parquet'; COPY t TO '{out}/f.csv'; COPY t TO '{out}/f.jsonl';
COPY t TO '{out}/f.arrow';
CREATE EXTERNAL TABLE e LOCATION '{out}/f.parquet';
CREATE VIEW through AS FROM '{out}/f.csv';
"""

SOURCES = [
    "'{out}/f.parquet'",
    "'{out}/*.csv'",
    "read_parquet('{out}/f.parquet')",
    "read_parquet(['{out}/f.parquet', '{out}/f.parquet'])",
    "read_csv('{out}/' || 'f.csv')",
    "read_json('{out}/f.jsonl')",
    "'{out}/f.arrow'",
    "iceberg_scan('{out}/other/default/o')",
    "iceberg_snapshots('{out}/other/default/o')",
    "iceberg_files('{out}/other/default/o')",
    "through",
]

REACHING = [
    *(f"FROM {source}" for source in SOURCES),
    "DESCRIBE FROM '{out}/f.csv'",
    "SUMMARIZE FROM '{out}/f.csv'",
    "EXPLAIN FROM '{out}/f.csv'",
    "INSERT INTO t FROM '{out}/f.parquet'",
    "DELETE FROM t WHERE id IN (SELECT id FROM '{out}/f.csv')",
    "CREATE TABLE n AS FROM '{out}/f.csv'",
    "CREATE VIEW n AS FROM '{out}/f.csv'",
    "COPY t TO '{out}/new.csv'",
    "COPY (FROM t) TO '{out}/new' (FORMAT parquet, PARTITION_BY (id))",
    "ATTACH '{out}/other' AS other",
    "CREATE EXTERNAL TABLE n LOCATION '{out}/f.csv'",
    "CREATE TEMP EXTERNAL TABLE n LOCATION '{out}/f.csv'",
    "CREATE OR REPLACE EXTERNAL TABLE e LOCATION '{out}/f.csv'",
    "CREATE TABLE n (a INT) LOCATION '{out}/new'",
    "CREATE TABLE n WITH (location = '{out}/new') AS FROM t",
    "CREATE OR REPLACE TABLE n WITH (location = '{out}/new') AS FROM t",
    "SET index_root = '{out}/new'; CREATE INDEX ON t (id)",
    "SET temp_directory = '{out}'",
    "SET s3_endpoint = 'http://127.0.0.1:9'",
    "SET s3_region = 'elsewhere'",
]

WRITING = [
    "INSERT INTO t VALUES (4, 'x')",
    "EXPLAIN ANALYZE INSERT INTO t VALUES (4, 'x')",
    "UPDATE t SET id = 5",
    "DELETE FROM t",
    "TRUNCATE t",
    "MERGE INTO t USING e ON t.id = e.id WHEN MATCHED THEN DELETE",
    "COPY t TO '{out}/new.csv'",
    "CREATE TABLE n (a INT)",
    "CREATE TEMP TABLE n AS FROM t",
    "CREATE OR REPLACE TABLE t AS SELECT 1 AS a",
    "CREATE VIEW n AS FROM t",
    "CREATE TEMP VIEW n AS FROM t",
    "CREATE EXTERNAL TABLE n LOCATION '{out}/f.csv'",
    "CREATE SCHEMA n",
    "CREATE INDEX ON t (id)",
    "CREATE INDEX ON e (id)",
    "REINDEX TABLE t",
    "ALTER TABLE t ADD c INT",
    "ALTER TABLE t RENAME TO n",
    "ALTER TABLE t SET (comment = 'x')",
    "DROP INDEX words",
    "DROP TABLE e",
    "DROP TABLE t CASCADE",
    "DROP VIEW v",
    "DROP SCHEMA s",
    "OPTIMIZE t",
    "CALL create_tag('t', 'n')",
    "CALL create_branch('t', 'n')",
    "CALL drop_tag('t', 'tag')",
    "CALL drop_branch('t', 'branch')",
    "CALL expire_snapshots('t', now())",
    "CALL remove_orphan_files('t')",
    "CALL rollback_to_snapshot('t', {first})",
    "ATTACH '{out}/other' AS other; INSERT INTO other.default.o VALUES (2)",
]


def contents(folder):
    """SQLite's readers write to its shared memory, and reading its files would drop its locks."""
    return {
        path: path.is_file() and (path.stat().st_size, path.stat().st_mtime_ns)
        for path in folder.rglob("*")
        if path.name != "catalog.db-shm"
    }


@pytest.fixture
def out(tmp_path):
    """A folder beside the warehouse, with another warehouse in it."""
    with trawl.connect(tmp_path / "out" / "other") as other:
        other.execute("CREATE TABLE o AS SELECT 1 AS a")
    return tmp_path / "out"


@pytest.fixture
def db(lake, out, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    with trawl.connect(lake) as connection:
        connection.execute(SETUP.format(out=out))
        yield connection


def restricted(db, assignment):
    cursor = db.cursor()
    cursor.execute(f"SET {assignment}; RESET ALL")
    return cursor


@pytest.mark.parametrize("sql", REACHING)
def test_no_statement_reaches_a_path(db, out, tmp_path, sql):
    sql = sql.format(out=out)
    before = contents(tmp_path)
    assert sqlstate_of(restricted(db, "enable_external_access = false"), sql) == "42501"
    assert contents(tmp_path) == before
    db.execute(sql)


@pytest.mark.parametrize("source", SOURCES)
def test_nor_does_a_plan_or_a_statement_that_ran_before(db, out, source):
    query = f"SELECT count(*) + $1 FROM {source.format(out=out)}"
    plan = db.sql(query, [1]).serialize()
    for _ in range(3):
        rows(db, query, 1)
    db.execute("SET enable_external_access = false")
    for run in (lambda: db.deserialize(plan).fetchall(), lambda: rows(db, query, 1)):
        with pytest.raises(trawl.Error, match="enable_external_access"):
            run()


def test_defined_tables_stay_usable(db):
    db.execute("SET enable_external_access = false")
    db.execute("INSERT INTO t FROM e; CREATE INDEX ON e (id); REINDEX TABLE t; OPTIMIZE t")
    assert rows(db, "SELECT count(*) FROM v WHERE body @@@ 'red'") == [(4,)]


@pytest.mark.parametrize(
    "option",
    [
        "location",
        "'write.data.path'",
        "'write.metadata.path'",
        "'write.folder-storage.path'",
        "'write.object-storage.path'",
    ],
)
def test_no_property_moves_a_tables_files(db, out, option):
    before = contents(out)
    db.execute("SET enable_external_access = false")
    for statement in ["ALTER TABLE t SET", "CREATE TABLE n (a INT) WITH"]:
        assert sqlstate_of(db, f"{statement} ({option} = '{out}/new')") in ("0A000", "42501")
    db.execute("INSERT INTO t VALUES (4, 'x')")
    assert contents(out) == before


def test_a_procedure_takes_no_path_for_a_table(db, out):
    before = contents(out)
    for name in [f"{out}/other/default/o", f'"{out}/other/default/o"']:
        call = f"CALL remove_orphan_files('{name}', now(), force => true)"
        assert sqlstate_of(db, call) in ("42601", "42P01")
    assert contents(out) == before


def test_a_database_may_be_opened_with_places_in_any_order(tmp_path):
    places = {"temp_directory": str(tmp_path), "s3_endpoint": "http://127.0.0.1:9"}
    with trawl.connect(enable_external_access=False, **places) as db:
        assert {name: rows(db, f"SHOW {name}")[0][0] for name in places} == places
        assert "fixed" in str(error_of(db, "SET s3_endpoint = ''"))


@pytest.mark.parametrize("sql", WRITING)
def test_read_only_refuses_every_write(db, out, tmp_path, sql):
    [(first,)] = rows(db, "SELECT snapshot_id FROM iceberg_snapshots('t') WHERE parent_id IS NULL")
    sql = sql.format(out=out, first=first)
    before = contents(tmp_path)
    assert sqlstate_of(restricted(db, "read_only = true"), sql) == "25006"
    assert contents(tmp_path) == before
    db.execute(sql.rpartition("; ")[2])


def test_reading_writes_nothing(db, out, lake, tmp_path):
    before = contents(tmp_path)
    with trawl.connect(lake, read_only=True) as reader:
        assert rows(reader, "SELECT count(*) FROM t WHERE body @@@ 'red'") == [(2,)]
        reader.execute(f"ATTACH '{out}/absent' AS absent; SHOW TABLES")
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["../x", "../../../x", "{root}/abs", "..", ".", "a/../../../x"])
def test_names_never_leave_their_folder(tmp_path, name):
    name = name.format(root=tmp_path)
    lake = tmp_path / "a" / "b" / "c" / "lake"
    schema = name.replace(".", "-")  # a dot parts its levels
    table = f'"{schema}"."{name}"'
    with trawl.connect(lake) as db:
        if "." in name:
            assert "empty level" in str(error_of(db, f'CREATE SCHEMA "{name}"'))
        db.execute(f'CREATE SCHEMA "{schema}"')
        db.execute(f'CREATE TABLE {table} ("{name}" TEXT, n INT) PARTITIONED BY ("{name}")')
        db.execute(f"INSERT INTO {table} VALUES ($1, 1), ($1, 2)", [name])
        db.execute(f'CREATE INDEX "{name}/i" ON {table} USING bm25 ("{name}")')
        db.execute(f"DELETE FROM {table} WHERE n = 2; OPTIMIZE {table}; REINDEX TABLE {table}")
        db.execute("CALL create_tag($1, $2)", [table, name])
        db.execute(f"COPY {table} TO '{lake}/copy' (FORMAT parquet, PARTITION_BY (\"{name}\"))")
        assert rows(db, f"FROM {table}") == [(name, 1)]
        files = [path for path in tmp_path.rglob("*") if path not in (lake, *lake.parents)]
        assert all(lake in path.parents for path in files)
        [data] = lake.glob("*/*/data")
        stored = rows(db, "SELECT file_path FROM iceberg_files($1)", table)
        assert all(f"{data}/" in path and "/../" not in path for (path,) in stored)
        assert {path.parents[1] for path in lake.rglob("*.segment")} == {lake / "_trawl"}


def test_reset_all_passes_over_what_is_fixed(db, tmp_path):
    db.execute(f"SET temp_directory = '{tmp_path}'; SET timezone = 'Asia/Tokyo'")
    db.execute("SET enable_external_access = false; RESET ALL")
    assert db.execute("SHOW temp_directory").fetchall() == [(str(tmp_path),)]
    assert db.execute("SHOW timezone").fetchall() == [("UTC",)]
