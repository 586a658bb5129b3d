"""Tables that PyIceberg wrote: partitions, pruning, evolution and time travel."""

import datetime as dt
import math
import time
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from iceberg_builder import skipped
from pyiceberg import types
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.transforms import parse_transform

import trawl


@pytest.fixture
def create(tmp_path):
    catalog = SqlCatalog("test", uri="sqlite:///:memory:", warehouse=f"file://{tmp_path}")
    catalog.create_namespace("n")

    def create_table(schema, transform=None, version=2):
        table = catalog.create_table("n.t", schema, properties={"format-version": str(version)})
        if transform:
            with table.update_spec() as spec:
                spec.add_field("v", parse_transform(transform), "part")
        return table

    yield create_table
    catalog.close()


def scan(table, options=""):
    return f"iceberg_scan('{table.location()}'{options})"


TIMES = [
    dt.datetime(1900, 2, 28, 5),
    dt.datetime(1968, 12, 31, 23, 59, 59, 999999),
    dt.datetime(1969, 1, 1),
    dt.datetime(1969, 12, 31, 23, 59, 59, 999999),
    dt.datetime(1970, 1, 1),
    dt.datetime(2024, 2, 29, 23, 30),
    dt.datetime(2025, 3, 1),
]
COLUMNS = {
    "int": pa.array([-1000, -11, -10, -1, 0, 9, 10, 2**31 - 1], pa.int32()),
    "long": pa.array([-(2**62), -11, -10, -1, 0, 9, 10, 2**63 - 1]),
    "decimal": pa.array(map(Decimal, ["-1.29", "-0.01", "0", "1.28", "99.9"]), pa.decimal128(9, 2)),
    "string": pa.array(["", "a", "abc", "abcd", "añø☃x", "zzzzzzzzzzzzzzzzzzzzzzz"]),
    "binary": pa.array([b"\x00", b"\x01\x02\x03", b"\xff\xff\xff"]),
    "date": pa.array(sorted({moment.date() for moment in TIMES})),
    "time": pa.array([dt.time(0), dt.time(12, 0, 0, 1), dt.time(23, 59)]),
    "timestamp": pa.array(TIMES),
    "timestamptz": pa.array(TIMES, pa.timestamp("us", "UTC")),
    "boolean": pa.array([False, True]),
    "double": pa.array([-1.5, 0.0, 1e300]),
}
PARTITIONINGS = [
    *(("identity", kind) for kind in COLUMNS),
    *(("bucket[64]", kind) for kind in COLUMNS if kind not in ("boolean", "double", "time")),
    *(("truncate[10]", kind) for kind in ("int", "long", "decimal")),
    *(("truncate[2]", kind) for kind in ("string", "binary")),
    *((unit, kind) for unit in ("year", "month", "day") for kind in ("date", "timestamp")),
    ("hour", "timestamp"),
    ("hour", "timestamptz"),
    ("void", "int"),
]
TESTS = {"=": lambda a, b: a == b, "<": lambda a, b: a < b, ">=": lambda a, b: a >= b}


@pytest.mark.parametrize("metrics", ["none", "truncate(16)"])
@pytest.mark.parametrize(("transform", "kind"), PARTITIONINGS)
def test_filters_on_a_partitioned_column(db, create, transform, kind, metrics):
    values = COLUMNS[kind].to_pylist()
    rows = pa.table({"v": pa.array([*values, None], COLUMNS[kind].type)})
    rows = rows.append_column("n", pa.array(range(len(rows))))
    table = create(rows.schema, transform)
    table.transaction().set_properties(
        {"write.metadata.metrics.default": metrics}
    ).commit_transaction()
    table.append(rows.slice(0, 2))
    table.append(rows.slice(2))
    source = scan(table)
    assert db.sql(f"SELECT v FROM {source} ORDER BY n").to_arrow()["v"].equals(rows["v"])
    assert db.execute(f"SELECT n FROM {source} WHERE v IS NULL").fetchall() == [(len(values),)]
    for value in values:
        for operator, holds in TESTS.items():
            found = db.execute(f"SELECT n FROM {source} WHERE v {operator} $1 ORDER BY n", [value])
            assert found.fetchall() == [(n,) for n, v in enumerate(values) if holds(v, value)]
    if transform != "void":
        [(text,)] = db.execute("SELECT $1::text", [values[-1]]).fetchall()
        count, _, files = skipped(db, f"SELECT n FROM {source} WHERE v = '{text}'").split()
        assert int(files) - int(count) <= 2
        assert int(count) > 0


def test_manifests_that_are_ruled_out_are_not_read(db, create):
    table = create(pa.schema({"v": pa.int64()}), "identity")
    for value in range(20):
        table.append(pa.table({"v": [value]}))
    manifests = table.current_snapshot().manifests(table.io)
    [second] = [manifest for manifest in manifests if manifest.sequence_number == 2]
    table.io.delete(second.manifest_path)
    query = f"SELECT v FROM {scan(table)} WHERE v IN (4, 17)"
    assert db.execute(query).fetchall() == [(4,), (17,)]
    assert skipped(db, query, "manifests skipped") == "18 of 20"
    with pytest.raises(trawl.Error, match=second.manifest_path.rsplit("/")[-1]):
        db.execute(f"SELECT sum(v) FROM {scan(table)}").fetchall()


def test_bounds_and_join_keys_rule_out_files(db, create):
    table = create(pa.schema({"v": pa.int64(), "f": pa.float64()}))
    for first in range(0, 4000, 1000):
        table.append(pa.table({"v": range(first, first + 1000), "f": [1.0] * 999 + [math.nan]}))
    assert skipped(db, f"SELECT * FROM {scan(table)} WHERE v > 2999") == "3 of 4"
    join = f"SELECT v FROM {scan(table)} JOIN (VALUES (1500), (1600)) k(k) ON v = k"
    assert sorted(db.execute(join).fetchall()) == [(1500,), (1600,)]
    assert skipped(db, join) == "3 of 4"
    assert db.execute(f"SELECT count(*) FROM {scan(table)} WHERE f > 5").fetchall() == [(4,)]
    assert db.execute(f"SELECT v FROM {scan(table)} LIMIT 1 OFFSET 1000").fetchall() == [(1000,)]


@pytest.mark.parametrize("version", [1, 2])
def test_schema_evolution_at_every_depth(db, create, version):
    point = pa.struct({"a": pa.int32(), "b": pa.int32(), "gone": pa.string()})
    schema = pa.schema(
        {"i": pa.int32(), "x": pa.string(), "s": point, "l": pa.list_(point)}
        | {"m": pa.map_(pa.string(), point), "f": pa.list_(pa.float32()), "u": pa.uuid()}
    )
    table = create(schema, version=version)
    old, key = {"a": 1, "b": 2, "gone": "old"}, uuid.uuid4()
    row = {"i": 1, "x": "x", "s": old, "l": [old, None], "m": [("k", old)], "f": [0.5]}
    table.append(pa.Table.from_pylist([row | {"u": key.bytes}, {"i": 2}], schema))
    first = table.current_snapshot().snapshot_id
    with table.update_schema() as update:
        update.delete_column("x").update_column("i", types.LongType())
        update.update_column("f.element", types.DoubleType())
        for parent in ("s", "l.element", "m.value"):
            update.delete_column(f"{parent}.gone").rename_column(f"{parent}.a", "c")
            update.update_column(f"{parent}.b", types.LongType())
    with table.update_schema() as update:
        update.add_column("x", types.StringType()).rename_column("i", "j")
        for parent in ("s", "l", "m"):
            update.add_column((parent, "gone"), types.StringType())
    new = {"c": 1, "b": 2, "gone": None}
    assert db.sql(f"SELECT * FROM {scan(table)} WHERE j = 1").to_arrow().to_pylist() == [
        {"j": 1, "s": new, "l": [new, None], "m": [("k", new)], "f": [0.5], "u": key, "x": None}
    ]
    [file] = (task.file.file_path for task in table.scan().plan_files())
    blank = pq.read_table(file, columns=["s", "l", "m"]).to_pylist()[1:]
    found = db.sql(f"SELECT s, l, m FROM {scan(table)} WHERE j > 1").to_arrow()
    assert found.to_pylist() == blank
    then = scan(table, f", snapshot_id => {first}")
    assert db.execute(f"SELECT x, s FROM {then} WHERE i = 1").fetchall() == [("x", old)]


def test_files_without_field_ids_go_by_the_name_mapping(db, create, tmp_path):
    rows = pa.table({"a": [1], "s": [{"b": "x"}]})
    pq.write_table(rows, tmp_path / "plain.parquet")
    table = create(rows.schema)
    table.add_files([str(tmp_path / "plain.parquet")])
    with table.update_schema() as update:
        update.rename_column("a", "z").rename_column("s.b", "y")
    assert db.execute(f"SELECT z, s.y FROM {scan(table)}").fetchall() == [(1, "x")]


def test_time_travel(db, create):
    table = create(pa.schema({"v": pa.int64()}))
    assert db.execute(f"SELECT * FROM {scan(table)}").fetchall() == []
    table.append(pa.table({"v": [1]}))
    first = table.current_snapshot()
    table.manage_snapshots().create_tag(first.snapshot_id, "one").commit()
    table.manage_snapshots().create_branch(first.snapshot_id, "side").commit()
    time.sleep(0.002)
    table.overwrite(pa.table({"v": [2]}))
    table.append(pa.table({"v": [3]}), branch="side")

    def values(options, *parameters):
        rows = db.execute(f"SELECT v FROM {scan(table, options)}", parameters).fetchall()
        return [value for (value,) in rows]

    moment = dt.datetime(1970, 1, 1, tzinfo=dt.UTC) + dt.timedelta(milliseconds=first.timestamp_ms)
    assert values("") == values(", branch => 'main'") == [2]
    assert values(", tag => 'one'") == values(", snapshot_id => $1", first.snapshot_id) == [1]
    assert values(", timestamp => $1", moment) == [1]
    assert values(", branch => 'side'") == [1, 3]
    for options, message in [
        ("tag => 'side'", 'no tag "side"'),
        ("snapshot_id => 5", "no snapshot 5"),
        ("timestamp => '2001-01-01'", "no snapshot as old as 2001-01-01"),
        ("tag => 'one', branch => 'side'", "only one of"),
        ("snapshot_id => NULL", "must be a BIGINT"),
        ("version => 1", "version"),
    ]:
        with pytest.raises(trawl.Error, match=message):
            values(f", {options}")
    listed = f"SELECT snapshot_id, committed_at, refs FROM iceberg_snapshots('{table.location()}')"
    assert db.execute(listed).fetchall()[0] == (first.snapshot_id, moment, ["one"])


def test_a_serialized_plan_keeps_its_snapshot_and_schema(db, create):
    table = create(pa.schema({"v": pa.int64()}))
    table.append(pa.table({"v": [1]}))
    table.update_schema().rename_column("v", "w").commit()
    plan = db.sql(f"SELECT w FROM {scan(table)}").serialize()
    table.append(pa.table({"w": [2]}))
    table.update_schema().rename_column("w", "x").commit()
    assert db.deserialize(plan).fetchall() == [(1,)]
