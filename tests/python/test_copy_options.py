import gzip

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import trawl


@pytest.mark.parametrize("count", [0, 1_500_000])
def test_compressed_csv(db, tmp_path, count):
    expected = "".join(f"{i}\n" for i in range(count)).encode()
    db.execute(f"COPY (FROM range({count})) TO '{tmp_path}/a.csv.gz' (HEADER false)")
    assert gzip.decompress((tmp_path / "a.csv.gz").read_bytes()) == expected
    db.execute(f"COPY (FROM range({count})) TO '{tmp_path}/a.csv' (HEADER false, COMPRESSION zstd)")
    assert pa.input_stream(tmp_path / "a.csv", compression="zstd").read() == expected


def test_a_bad_level_leaves_nothing(db, tmp_path):
    for name in ["a.csv.gz", "a.csv", "a.arrow", "a.parquet"]:
        with pytest.raises(trawl.Error, match="has no level 99"):
            db.execute(f"COPY (SELECT 1) TO '{tmp_path / name}' (COMPRESSION_LEVEL 99)")
    assert list(tmp_path.iterdir()) == []


def test_threads_do_not_change_the_file(tmp_path):
    query = "SELECT i, i % 7 AS m, md5(i::TEXT) AS h, [i, 1] AS l FROM range(50000) r(i)"
    for threads in [1, 4]:
        with trawl.connect(threads=threads) as db:
            db.execute(f"COPY ({query}) TO '{tmp_path}/{threads}.parquet' (ROW_GROUP_SIZE 9999)")
    assert (tmp_path / "1.parquet").read_bytes() == (tmp_path / "4.parquet").read_bytes()
    assert pq.read_table(tmp_path / "4.parquet")["l"].to_pylist() == [[i, 1] for i in range(50000)]


def test_field_ids(db, tmp_path):
    mapping = pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int64()))
    table = pa.table({"a": [1], "s": [{"x": [2]}], "m": mapping, "z": [3]})
    db.register("t", table)
    db.execute(f"COPY t TO '{tmp_path}/a.parquet' (FIELD_IDS auto)")
    schema = str(pq.ParquetFile(tmp_path / "a.parquet").schema)
    for number, name in enumerate(["a", "s", "x", "element", "m", "key", "value", "z"], 1):
        assert f"field_id={number} {name}" in schema
    assert pq.read_table(tmp_path / "a.parquet").to_pylist() == table.to_pylist()


@pytest.mark.parametrize("option", ["PAGE_ROWS 100", "PAGE_SIZE '1kB'"])
def test_small_pages(db, tmp_path, option):
    db.execute(f"COPY (FROM range(20000) r(i)) TO '{tmp_path}/a.parquet' ({option})")
    assert pq.read_table(tmp_path / "a.parquet")["i"].to_pylist() == list(range(20000))
    report = db.execute(f"EXPLAIN ANALYZE SELECT sum(i) FROM '{tmp_path}/a.parquet'").fetchall()
    assert int(str(report).split(" decoded")[0].split()[-1]) >= 150
