"""Spark and Trawl take turns at the tables of one warehouse. Each must read what the other left."""

from datetime import UTC, date, datetime
from decimal import Decimal
from uuid import UUID

import pytest

import trawl
from bench import spark_session

JARS = spark_session.JARS / "spark"

# Trawl's type, Spark's type, the transforms that apply, and values.
KINDS = {
    "flag": ("BOOLEAN", "BOOLEAN", [], [True, False]),
    "small": ("INTEGER", "INT", ["bucket", "truncate"], [-1, 2**31 - 1]),
    "big": ("BIGINT", "BIGINT", ["bucket", "truncate"], [-(2**62), 34]),
    "single": ("REAL", "FLOAT", [], [-1.5, float("inf")]),
    "wide": ("DOUBLE", "DOUBLE", [], [1e300, -0.25]),
    "price": ("DECIMAL(9,2)",) * 2 + (["bucket", "truncate"], [Decimal("-1.28"), Decimal("14.2")]),
    "mid": ("DECIMAL(18,0)",) * 2 + (["bucket", "truncate"], [Decimal(10**17), Decimal(-128)]),
    "huge": ("DECIMAL(38,9)",) * 2 + (["bucket", "truncate"], [Decimal(-(10**27)), Decimal(0)]),
    "word": ("TEXT", "STRING", ["bucket", "truncate"], ["é/ü =%😀" * 5, ""]),
    "raw": ("BYTEA", "BINARY", ["bucket", "truncate"], [b"\xff" * 20, b"\0\1"]),
    "born": ("DATE", "DATE", ["bucket", "year"], [date(1969, 12, 31), date(2024, 2, 29)]),
    "due": ("DATE", "DATE", ["month"], [date(1900, 1, 1), date(1970, 1, 1)]),
    "seen": (
        "TIMESTAMP",
        "TIMESTAMP_NTZ",
        ["bucket", "hour"],
        [datetime(1969, 12, 31, 23, 59, 59, 999999), datetime(2038, 1, 19, 3, 14, 8)],
    ),
    "sent": (
        "TIMESTAMPTZ",
        "TIMESTAMP",
        ["bucket", "day"],
        [datetime(1955, 11, 5, 6, tzinfo=UTC), datetime(2024, 3, 10, 0, 0, 0, 1, tzinfo=UTC)],
    ),
}


def literal(value):
    """Text that both engines cast to the value."""
    if value is None:
        return "NULL"
    return f"unhex('{value.hex()}')" if isinstance(value, bytes) else f"'{value}'"


class Trawl:
    dialect = 0

    def __init__(self, db):
        self.db = db

    def run(self, sql):
        self.db.execute(sql)

    def rows(self, sql):
        return self.db.execute(sql).fetchall()

    def create(self, name, columns, version, partitions=""):
        partitions = partitions and f"PARTITIONED BY ({partitions})"
        self.run(f"CREATE TABLE {name} ({columns}) {partitions} WITH (format_version = {version})")

    def typed(self, name, value):
        if isinstance(value, bytes):
            return f"CAST('\\x{value.hex()}' AS BYTEA)"
        return f"CAST({literal(value)} AS {KINDS[name][0]})"


class Spark:
    dialect = 1

    def __init__(self, session, warehouse):
        self.session = session.newSession()
        self.session.conf.set("spark.sql.catalog.trawl", "org.apache.iceberg.spark.SparkCatalog")
        for key, value in {
            "type": "jdbc",
            "uri": f"jdbc:sqlite:{warehouse}/catalog.db",
            "warehouse": str(warehouse),
            "cache-enabled": "false",
            "default-namespace": "default",
        }.items():
            self.session.conf.set(f"spark.sql.catalog.trawl.{key}", value)
        self.session.conf.set("spark.sql.defaultCatalog", "trawl")

    def run(self, sql):
        self.session.sql(sql)

    def rows(self, sql):
        columns = [column.to_pylist() for column in self.session.sql(sql).toArrow().columns]
        return list(zip(*columns, strict=True))

    def create(self, name, columns, version, partitions=""):
        partitions = partitions and f"PARTITIONED BY ({partitions})"
        self.run(
            f"CREATE TABLE {name} ({columns}) USING iceberg {partitions} TBLPROPERTIES"
            f" ('format-version' = '{version}', 'write.delete.mode' = 'merge-on-read',"
            " 'write.update.mode' = 'merge-on-read', 'write.merge.mode' = 'merge-on-read')"
        )

    def typed(self, name, value):
        return f"CAST({literal(value)} AS {KINDS[name][1]})"


@pytest.fixture(scope="module")
def session():
    if not (JARS / "installed.txt").exists():
        pytest.skip("Spark's jars are missing: run scripts/setup.sh test")
    settings = {
        "spark.master": "local[1]",
        "spark.driver.extraClassPath": f"{JARS}/*",
        # The run is too short to repay the optimizing compiler, or generated code.
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.sql.codegen.wholeStage": "false",
        "spark.sql.codegen.factoryMode": "NO_CODEGEN",
        "spark.sql.adaptive.enabled": "false",
        "spark.sql.shuffle.partitions": "1",
        "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
    }
    with spark_session.running(settings) as started:
        yield started


@pytest.fixture
def ours(tmp_path):
    with trawl.connect(str(tmp_path)) as db:
        db.execute("SET TIME ZONE 'UTC'")
        yield Trawl(db)


@pytest.fixture
def spark(session, tmp_path):
    return Spark(session, tmp_path)


@pytest.fixture(params=["trawl first", "spark first"])
def engines(request, ours, spark):
    """The first also makes the catalog."""
    return (ours, spark) if request.param == "trawl first" else (spark, ours)


def expect(engines, sql, rows):
    for engine in engines:
        assert engine.rows(sql) == rows, type(engine).__name__


def values(rows):
    return "VALUES " + ", ".join(f"({', '.join(map(str, row))})" for row in rows)


class Model:
    """The table t(id, part, n). A row also has the sequence number of its last change."""

    def __init__(self):
        self.rows, self.commits = {}, 0

    def change(self, changed=(), deleted=()):
        self.commits += 1
        self.rows.update({i: (n, self.commits) for i, n in changed})
        self.rows = {i: row for i, row in sorted(self.rows.items()) if i not in deleted}

    def insert(self, engine, ids):
        engine.run(f"INSERT INTO t {values((i, i % 2, i) for i in ids)}")
        self.change((i, i) for i in ids)

    def delete(self, engine, k):
        engine.run(f"DELETE FROM t WHERE id % {k} = 0")
        self.change(deleted=[i for i in self.rows if i % k == 0])

    def update(self, engine, k):
        engine.run(f"UPDATE t SET n = n + 100 WHERE id % {k} = 1")
        self.change([(i, n + 100) for i, (n, _) in self.rows.items() if i % k == 1])

    def merge(self, engine, ids):
        engine.run(
            f"MERGE INTO t USING (SELECT * FROM ({values((i,) for i in ids)}) AS v(k)) AS s"
            " ON id = k WHEN MATCHED AND k % 3 = 0 THEN DELETE WHEN MATCHED THEN UPDATE SET n = -k"
            " WHEN NOT MATCHED THEN INSERT (id, part, n) VALUES (k, k % 2, -k)"
        )
        self.change([(i, -i) for i in ids], [i for i in ids if i in self.rows and i % 3 == 0])


@pytest.mark.parametrize("version", [1, 2, 3])
def test_row_changes(engines, spark, version):
    first, second = engines
    creator = spark if version == 1 else first  # Trawl makes no new table of version 1
    creator.create("t", "id INTEGER NOT NULL, part INTEGER, n INTEGER", version, "part")
    mode = "copy-on-write" if version == 1 else "merge-on-read"
    modes = ", ".join(f"'write.{kind}.mode' = '{mode}'" for kind in ("delete", "update", "merge"))
    spark.run(f"ALTER TABLE t SET TBLPROPERTIES ({modes})")
    model, row_ids = Model(), {}
    lineage = ", _last_updated_sequence_number, _row_id" if version == 3 else ""
    for step, engine, argument in [
        (model.insert, first, range(40)),
        (model.insert, second, range(40, 60)),
        (model.delete, first, 7),
        (model.update, second, 5),
        (model.merge, first, range(50, 70)),
        (model.delete, second, 11),
    ]:
        step(engine, argument)
        query = f"SELECT id, part, n{lineage} FROM t ORDER BY id"
        rows = spark.rows(query)
        expect([engine for engine in engines if engine is not spark], query, rows)
        expected = [(i, i % 2, n, changed) for i, (n, changed) in model.rows.items()]
        assert [row[:4] for row in rows] == [row[: 4 if lineage else 3] for row in expected]
        if lineage:
            before, row_ids = row_ids, {row[0]: row[4] for row in rows}
            assert all(row_ids[i] == before[i] for i in row_ids.keys() & before.keys())
            assert len(set(row_ids.values()) - {None}) == len(rows)
    expect(engines, "SELECT count(*) FROM t", [(len(model.rows),)])
    formats = {1: [], 2: [("PARQUET",)], 3: [("PUFFIN",)]}[version]
    assert spark.rows("SELECT DISTINCT file_format FROM default.t.delete_files") == formats


def test_every_type_under_every_transform(engines, spark):
    first, _ = engines
    terms = list(KINDS)
    for name, (_, _, transforms, _) in KINDS.items():
        terms += [f"{t}({'3, ' * (t in ('bucket', 'truncate'))}{name})" for t in transforms]
    columns = ", ".join(f"{name} {kind[first.dialect]}" for name, kind in KINDS.items())
    first.create("t", f"id INTEGER, {columns}", 2, ", ".join(terms))
    rows = [*zip(*(kind[3] for kind in KINDS.values()), strict=True), (None,) * len(KINDS)]
    for engine in engines:
        typed = [(i, *map(engine.typed, KINDS, row)) for i, row in enumerate(rows)]
        engine.run(f"INSERT INTO t {values(typed)}")
    expected = [(i, *row) for i, row in enumerate(rows) for _ in engines]
    expect(engines, "SELECT * FROM t ORDER BY id", expected)
    # Equal rows are in one partition, whoever wrote them.
    assert spark.rows("SELECT record_count FROM default.t.partitions") == [(2,)] * len(rows)
    # No partition summary or bound rules out a value that is there.
    for engine in engines:
        for i, row in enumerate(rows[:2]):
            tests = [f"{n} = {engine.typed(n, v)}" for n, v in zip(KINDS, row, strict=True)]
            assert engine.rows(f"SELECT id FROM t WHERE {' AND '.join(tests)}") == [(i,), (i,)]


def test_nested_types(engines, ours, spark):
    first, _ = engines
    columns = [
        "id INTEGER, tags TEXT[], point STRUCT(x DOUBLE, ys INTEGER[]), ages MAP(TEXT, INTEGER)",
        "id INT, tags ARRAY<STRING>, point STRUCT<x DOUBLE, ys ARRAY<INT>>, ages MAP<STRING, INT>",
    ]
    first.create("t", columns[first.dialect], 3)
    spark.run(
        "INSERT INTO t VALUES (1, array('a', NULL), struct(0.5, array(1, 2)), map('k', NULL)),"
        " (2, array(), struct(NULL, NULL), map()), (3, NULL, NULL, NULL)"
    )
    ours.run("INSERT INTO t SELECT id + 3, tags, point, ages FROM t")
    rows = [
        (["a", None], {"x": 0.5, "ys": [1, 2]}, [("k", None)]),
        ([], {"x": None, "ys": None}, []),
        (None, None, None),
    ]
    assert spark.rows("SELECT tags, point, ages FROM t ORDER BY id") == rows * 2
    rows = [(tags, point, None if ages is None else dict(ages)) for tags, point, ages in rows]
    assert ours.rows("SELECT tags, point, ages FROM t ORDER BY id") == rows * 2


def test_types_that_spark_cannot_declare(ours, spark):
    key = UUID("f79c3e09-677c-4bbd-a479-3f349cb785e7")
    columns = "key UUID, tiny SMALLINT, code VARCHAR(3), vector REAL[2], n INTEGER DEFAULT 7"
    ours.create("t", columns, 3, "bucket(5, key)")
    ours.run(f"INSERT INTO t VALUES ('{key}', 1, 'a', [1, 2], 1)")
    spark.run(f"INSERT INTO t (key, tiny, code, vector) VALUES ('{key}', 2, 'b', array(3, 4))")
    ours.run("ALTER TABLE t ADD COLUMN since DATE DEFAULT '2020-02-29'")
    since = date(2020, 2, 29)
    rows = [(1, "a", [1, 2], 1, since), (2, "b", [3, 4], 7, since)]
    query = f"SELECT tiny, code, vector, n, since FROM t WHERE key = '{key}' ORDER BY tiny"
    expect([ours, spark], query, rows)
    assert spark.rows("SELECT DISTINCT key FROM t") == [(str(key),)]
    assert ours.rows("SELECT DISTINCT key FROM t") == [(key,)]


def test_schema_and_partition_changes(engines, ours, spark):
    first, second = engines
    first.create("t", "id INTEGER, gone INTEGER, price DECIMAL(5,2)", 2, "bucket(2, id)")
    second.run("INSERT INTO t VALUES (1, 1, 1.5), (2, 2, 2.5), (3, 3, 3.5), (4, 4, 4.5)")
    first.run("ALTER TABLE t RENAME COLUMN price TO cost")
    second.run("ALTER TABLE t DROP COLUMN gone")
    first.run("ALTER TABLE t ADD COLUMN gone BIGINT")
    second.run("ALTER TABLE t ALTER COLUMN id TYPE BIGINT")
    first.run("ALTER TABLE t ALTER COLUMN cost TYPE DECIMAL(20,2)")
    if first is ours:
        ours.run("ALTER TABLE t SET PARTITIONED BY (truncate(10, id))")
    else:
        spark.run("ALTER TABLE t REPLACE PARTITION FIELD bucket(2, id) WITH truncate(10, id)")
    second.run("INSERT INTO t VALUES (5000000000, 1234567.5, 9)")
    first.run("DELETE FROM t WHERE id = 2")
    second.run("UPDATE t SET gone = 8 WHERE id = 1")
    first.run("ALTER TABLE t RENAME TO u")
    rows = [(1, 1.5, 8), (3, 3.5, None), (4, 4.5, None), (5000000000, 1234567.5, 9)]
    expect(engines, "SELECT * FROM u ORDER BY id", rows)
    second.run("DROP TABLE u")
    expect(engines, "SHOW TABLES", [])


@pytest.mark.parametrize("version", [2, 3])
def test_maintenance(ours, spark, version):
    spark.create("t", "id INT, part INT, n INT", version)
    model = Model()
    model.insert(spark, range(10))
    # Enough for Trawl to merge Spark's manifest with its own.
    for start in range(10, 400, 10):
        model.insert(ours, range(start, start + 10))
    query = f"SELECT id, n{', _row_id, _last_updated_sequence_number' * (version == 3)} FROM t"
    query += " ORDER BY id"
    every_file = "map('rewrite-all', 'true')"
    for divisor, engine, statement in [
        (7, ours, "OPTIMIZE t"),
        (
            5,
            spark,
            f"CALL system.rewrite_data_files(table => 'default.t', options => {every_file})",
        ),
    ]:
        model.delete(ours, divisor)
        rows = spark.rows(query)
        assert [row[0] for row in rows] == list(model.rows)
        engine.run(statement)
        expect([ours, spark], query, rows)
    ours.run("CALL expire_snapshots('t', older_than => now(), retain_last => 1)")
    expect([ours, spark], query, rows)
    assert spark.rows("SELECT count(*) FROM default.t.snapshots") == [(1,)]
