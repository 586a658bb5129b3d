"""The corners of the formats, finding a table's files, and damage."""

import datetime as dt
import random
import shutil
import struct
import uuid

import pyarrow as pa
import pytest
from iceberg_builder import TableBuilder, column, rows_of, skipped, stored

import trawl

ID = column(1, "id", "long")


def small_table(folder, **options):
    table = TableBuilder(folder, [ID], **options)
    paths = [table.add(rows_of(id=(1, [2 * i, 2 * i + 1]))) for i in range(4)]
    table.commit()
    return table, paths


def total(db, source):
    return db.execute(f"SELECT sum(id) FROM {source}").fetchall()[0][0]


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "zstandard", "bzip2", "xz"])
def test_avro_codecs(db, tmp_path, codec):
    assert total(db, small_table(tmp_path, codec=codec)[0].scan()) == 28


# Appendix B of the specification.
@pytest.mark.parametrize(
    ("kind", "arrow", "text", "hashed"),
    [
        ("int", pa.int32(), "34", 2017239379),
        ("long", pa.int64(), "34", 2017239379),
        ("decimal(9, 2)", pa.decimal128(9, 2), "14.20", -500754589),
        ("date", pa.date32(), "2017-11-16", -653330422),
        ("time", dt.time(22, 31, 8), "22:31:08", -662762989),
        ("timestamp", pa.timestamp("us"), "2017-11-16T22:31:08", -2047944441),
        ("timestamp", pa.timestamp("us"), "2017-11-16T22:31:08.000001", -1207196810),
        ("timestamptz", pa.timestamp("us", "UTC"), "2017-11-16T14:31:08-08:00", -2047944441),
        ("timestamp_ns", pa.timestamp("ns"), "2017-11-16T22:31:08.000001001", -1207196810),
        ("string", pa.string(), "iceberg", 1210000089),
        ("uuid", uuid.UUID("f79c3e09-677c-4bbd-a479-3f349cb785e7").bytes, None, 1488055340),
        ("fixed[4]", b"\0\1\2\3", "\\x00010203", -188683207),
        ("binary", b"\0\1\2\3", "\\x00010203", -188683207),
    ],
)
def test_bucket_hashes(db, tmp_path, kind, arrow, text, hashed):
    most = 2**31 - 1
    table = TableBuilder(tmp_path, [column(1, "v", kind)], 3, [(1, f"bucket[{most}]", "int")])
    value = pa.array([text]).cast(arrow) if isinstance(arrow, pa.DataType) else [arrow]
    for bucket in (hashed & most, 1):
        table.add(rows_of(v=(1, value)), [bucket])
    table.commit()
    query = f"SELECT _row_offset FROM {table.scan()} WHERE v = '{text or uuid.UUID(bytes=arrow)}'"
    assert db.execute(query).fetchall() == [(0,)]


def test_defaults_and_promotions_of_version_3(db, tmp_path):
    def point(*more):
        return {
            "type": "struct",
            "fields": [column(3, "x", "int", **{"initial-default": 7}), *more],
        }

    table = TableBuilder(tmp_path, [column(1, "d", "date"), column(2, "p", point())], 3)
    points = pa.array([{"x": 1}], pa.struct([stored(3, "x", pa.int32())]))
    table.add(rows_of(d=(1, [dt.date(1969, 5, 1)]), p=(2, points)))
    table.add(rows_of(d=(1, [dt.date(2020, 5, 1)])))
    table.commit()
    mapping = {"type": "map", "key-id": 8, "key": "string", "value-id": 9, "value": "double"}
    added = column(4, "y", "string", **{"initial-default": "why"})
    table.evolve(
        [
            column(1, "d", "timestamp_ns"),
            column(2, "p", point(added), **{"initial-default": {}}),
            column(5, "m", mapping, **{"initial-default": {"keys": ["a"], "values": [1.5]}}),
            column(6, "u", "unknown"),
        ]
    )
    query = f"SELECT d::text, p.x, p.y, m['a'], u FROM {table.scan()} WHERE d > '1969-01-01'"
    assert db.execute(query).fetchall() == [
        ("1969-05-01 00:00:00", 1, "why", 1.5, None),
        ("2020-05-01 00:00:00", 7, "why", 1.5, None),
    ]


def test_int96_is_an_instant_in_any_time_zone(db, tmp_path):
    table = TableBuilder(tmp_path, [column(1, "t", "timestamptz")])
    far = dt.datetime(9999, 1, 1, tzinfo=dt.UTC)
    table.add(rows_of(t=(1, [far])), use_deprecated_int96_timestamps=True, store_schema=False)
    table.commit()
    db.execute("SET timezone = 'Asia/Tokyo'")
    assert db.execute(f"SELECT t FROM {table.scan()}").fetchall() == [(far,)]


def test_a_list_has_the_width_that_a_property_gives_it(db, tmp_path):
    kind = {"type": "list", "element-id": 2, "element": "float", "element-required": False}
    table = TableBuilder(tmp_path, [column(1, "v", kind)])
    table.metadata["properties"]["trawl.list-width.1"] = "2"
    table.add(rows_of(v=(1, pa.array([[3, 4], None], pa.list_(pa.float32())))))
    table.commit()
    found = db.sql(f"SELECT v FROM {table.scan()}").to_arrow()["v"]
    assert (found.type.list_size, found.to_pylist()) == (2, [[3, 4], None])
    table.add(rows_of(v=(1, pa.array([[1]], pa.list_(pa.float32())))))
    table.commit()
    with pytest.raises(trawl.Error, match="a list has 1 elements"):
        db.execute(f"SELECT v FROM {table.scan()}").fetchall()


def test_an_unknown_transform_prunes_nothing_but_scopes_deletes(db, tmp_path):
    table = TableBuilder(tmp_path, [ID], partitions=[(1, "zorder[3]", "long")])
    for partition in (5, 6):
        table.add(rows_of(id=(1, [1, partition])), [partition])
    table.commit()
    table.delete_equal(rows_of(id=(1, [1])), [1], [5])
    table.commit()
    assert db.execute(f"SELECT id FROM {table.scan()} WHERE id < 6").fetchall() == [(5,), (1,)]


def test_a_snapshot_of_version_1_may_name_its_manifests(db, tmp_path):
    table = TableBuilder(tmp_path, [ID], version=1, partitions=[(1, "truncate[10]", "long")])
    for first in (0, 10):
        table.add(rows_of(id=(1, [first + 1])), [first])
    table.commit()
    table.metadata["snapshots"][0] |= {"manifest-list": None}
    table.metadata["snapshots"][0]["manifests"] = [table.manifests[0]["path"]]
    table.save()
    assert total(db, table.scan()) == 12
    assert skipped(db, f"SELECT * FROM {table.scan()} WHERE id > 9") == "1 of 2"


def test_a_moved_table_is_read_where_it_is_or_not_at_all(db, tmp_path):
    table, paths = small_table(tmp_path / "old")
    table.delete_positions({paths[3]: [1]})
    table.commit()
    shutil.copytree(tmp_path / "old", tmp_path / "new")
    moved = f"iceberg_scan('{tmp_path}/new', allow_moved_paths => true)"
    assert total(db, moved) == 21
    with pytest.raises(trawl.Error, match="allow_moved_paths"):
        total(db, f"iceberg_scan('{tmp_path}/new')")
    (tmp_path / "new" / paths[1].name).unlink()
    with pytest.raises(trawl.Error, match=f"new/{paths[1].name}"):
        total(db, moved)


@pytest.mark.parametrize("outside", ["t-other/x.parquet", "t/../x.parquet"])
def test_a_moved_table_reads_nothing_outside_its_folder(db, tmp_path, outside):
    table = TableBuilder(tmp_path / "t", [ID])
    (tmp_path / outside).parent.mkdir(exist_ok=True)
    table.add(rows_of(id=(1, [1]))).rename(tmp_path / outside)
    table.pending[0]["path"] = str(tmp_path / outside)
    table.commit()
    assert total(db, table.scan()) == 1
    with pytest.raises(trawl.Error, match="not below its old location"):
        total(db, table.scan("allow_moved_paths => true"))


def test_finding_the_current_metadata(db, tmp_path):
    table, _ = small_table(tmp_path)
    for _ in range(10):
        table.add(rows_of(id=(1, [1])))
        table.commit()
    assert total(db, table.scan()) == 38
    (tmp_path / "metadata" / "version-hint.text").write_text("3\n")
    assert total(db, table.scan()) == 38
    assert total(db, f"iceberg_scan('{tmp_path}/metadata/v3.metadata.json')") == 29
    db.execute("SET verify_plans = true")
    assert total(db, f"{table.scan()} JOIN iceberg_scan('{tmp_path}/') b USING (id)") == 148
    shutil.copy(table.metadata_file, tmp_path / "metadata" / "00012-other.metadata.json")
    with pytest.raises(trawl.Error, match="could be the table's current metadata"):
        total(db, table.scan())
    with pytest.raises(trawl.Error, match="no Iceberg metadata"):
        total(db, f"iceberg_scan('{tmp_path}/nothing')")


def test_external_access_can_be_off(tmp_path):
    table, _ = small_table(tmp_path)
    with trawl.connect(enable_external_access=False) as db:
        for function in ("iceberg_scan", "iceberg_snapshots", "iceberg_files"):
            with pytest.raises(trawl.Error, match="enable_external_access"):
                db.execute(f"SELECT * FROM {function}('{table.folder}')")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format-version": 4}, "format version is 4"),
        ({"current-snapshot-id": 99}, "99, is not among"),
        ({"current-schema-id": 9}, "no schema 9"),
        ({"snapshots": 5}, '"snapshots" is not an array'),
        ({"location": None}, 'no "location"'),
        ({"schemas": [{"fields": [ID, ID]}]}, "two fields have the id 1"),
        ({"schemas": [{"fields": [column(1, "id", "decimal(50, 1)")]}]}, "is not known"),
    ],
)
def test_metadata_that_makes_no_sense(db, tmp_path, change, message):
    table, _ = small_table(tmp_path)
    table.metadata |= change
    table.save()
    with pytest.raises(trawl.Error, match=f"{table.metadata_file.name}.*{message}"):
        total(db, table.scan())


@pytest.mark.parametrize(
    ("rows", "change", "message"),
    [
        (rows_of(id=(1, ["1"])), {}, 'stores "id" as TEXT'),
        (rows_of(other=(2, [1])), {}, 'lacks the required field "id"'),
        (pa.table({"id": [1]}), {}, "no field ids"),
        (rows_of(id=(1, [1])), {"rows": 2}, "its manifest says 2"),
        (rows_of(id=(1, [1])), {"format": "orc"}, "is ORC"),
    ],
)
def test_data_files_that_do_not_fit(db, tmp_path, rows, change, message):
    table = TableBuilder(tmp_path, [ID | {"required": True}])
    path = table.add(rows)
    table.pending[0] |= change
    table.commit()
    with pytest.raises(trawl.Error, match=f"{path.name}.*{message}"):
        total(db, table.scan())


def test_a_bitmap_out_of_order_is_refused_despite_its_checksum(db, tmp_path):
    table, paths = small_table(tmp_path, version=3)
    unordered = struct.pack("<IIHHIHH", 12346, 1, 0, 1, 16, 1, 0)
    vector = table.delete_by_vector(paths[0], [0, 1], bitmap=unordered)
    table.commit()
    with pytest.raises(trawl.Error, match=f"{vector.name}.*damaged"):
        total(db, table.scan())


@pytest.mark.parametrize("codec", ["null", "deflate", "snappy", "zstandard", "bzip2", "xz"])
def test_damage_gives_an_error_and_never_a_crash(tmp_path, codec):
    table, paths = small_table(tmp_path, version=3, codec=codec)
    vector = table.delete_by_vector(paths[3], [1])
    table.commit()
    files = [vector, table.metadata_file, *sorted(tmp_path.glob("metadata/manifest-*"))]
    files.append(max(tmp_path.glob("metadata/snap-*"), key=lambda path: path.stat().st_size))
    chance = random.Random(codec)
    with trawl.connect(cache_size=0) as db:

        def failure():
            try:
                total(db, table.scan("allow_moved_paths => true"))
            except trawl.Error as error:
                return error
            return None

        for path in files:
            intact = path.read_bytes()
            for size in (0, 3, len(intact) // 2, len(intact) - 1):
                path.write_bytes(intact[:size])
                assert path.name in str(failure())
            for _ in range(100):
                damaged = bytearray(intact)
                damaged[chance.randrange(len(intact))] = chance.randrange(256)
                path.write_bytes(damaged)
                assert getattr(failure(), "sqlstate", None) != "XX000"
            path.write_bytes(intact)
