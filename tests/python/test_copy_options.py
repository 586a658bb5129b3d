import gzip
from urllib.parse import unquote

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


@pytest.mark.parametrize("null", ["", "NA"])
def test_empty_text_and_null_are_read_back_apart(db, tmp_path, null):
    path = tmp_path / "a.csv"
    db.execute(f"COPY (VALUES (1, ''), (2, NULL), (3, 'NA')) TO '{path}' (NULL '{null}')")
    found = db.execute(f"FROM read_csv('{path}', null => '{null}')").fetchall()
    assert found == [(1, ""), (2, None), (3, "NA")]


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


@pytest.mark.parametrize(
    "target", ["a.parquet'", "a.arrow'", "a.csv'", "a.jsonl'", "a' (PARTITION_BY n)"]
)
@pytest.mark.parametrize("column", ["s", "d", "l", "r"])
def test_invalid_text_from_arrow_data_is_not_written(db, tmp_path, target, column):
    texts = pa.array(["é".encode(), b"\xff"]).view(pa.string())
    columns = {
        "n": [0, 1],
        "s": texts,
        "d": pa.DictionaryArray.from_arrays([0, 1], texts),
        "l": pa.ListArray.from_arrays([0, 1, 2], texts),
        "r": pa.StructArray.from_arrays([texts], ["s"]),
    }
    db.register("t", pa.table(columns))
    with pytest.raises(trawl.DataError, match=f'"{column}" has text that is not valid UTF-8'):
        db.execute(f"COPY (SELECT n, {column} FROM t) TO '{tmp_path}/{target}")
    assert list(tmp_path.iterdir()) == []
    db.execute(f"COPY (SELECT n, {column} FROM t WHERE n = 0) TO '{tmp_path}/{target}")
    assert db.execute(f"SELECT count({column}) FROM '{tmp_path}/*'").fetchall() == [(1,)]


@pytest.mark.parametrize("name", ["a.parquet", "a.arrow"])
def test_the_end_of_the_day_is_read_back(db, tmp_path, name):
    db.execute(
        "COPY (SELECT t, [[t, NULL]] AS l, {'t': t} AS s FROM (SELECT TIME '24:00' AS t)) "
        f"TO '{tmp_path / name}'"
    )
    found = db.execute(f"SELECT t::TEXT, l[1][1]::TEXT, (s).t::TEXT FROM '{tmp_path / name}'")
    assert found.fetchall() == [("24:00:00",) * 3]


def test_a_time_beyond_the_day_is_refused(db, tmp_path):
    times = pa.array([86_400_000_001]).view(pa.time64("us"))
    pq.write_table(pa.table({"s": pa.StructArray.from_arrays([times], ["t"])}), tmp_path / "a.pq")
    with pytest.raises(trawl.DataError, match="out of range"):
        db.execute(f"FROM '{tmp_path}/a.pq'").fetchall()


@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz", "a.parquet", "a.arrow", "a.jsonl"])
@pytest.mark.parametrize("exists", [False, True])
def test_links_are_written_through(db, tmp_path, name, exists):
    (tmp_path / "data").mkdir()
    link, middle, target = tmp_path / name, tmp_path / "data/middle", tmp_path / "data" / name
    link.symlink_to(middle)
    middle.symlink_to(name)
    if exists:
        target.touch(0o600)
    db.execute(f"COPY (SELECT 7 AS n) TO '{link}'")
    assert link.is_symlink()
    assert middle.is_symlink()
    assert not exists or target.stat().st_mode & 0o777 == 0o600
    with pytest.raises(trawl.Error, match="division by zero"):
        db.execute(f"COPY (SELECT 1 / (n - 5) AS n FROM range(9) r(n)) TO '{link}'")
    assert db.execute(f"FROM '{target}'").fetchall() == [(7,)]
    assert set(tmp_path.rglob("*")) == {tmp_path / "data", link, middle, target}


@pytest.mark.parametrize(
    ("target", "message"),
    [("a.csv", "symbolic links"), (".", "not a regular file"), ("none/b.csv", "No such file")],
)
def test_a_link_that_leads_to_no_file_stays(db, tmp_path, target, message):
    link = tmp_path / "a.csv"
    link.symlink_to(target)
    with pytest.raises(trawl.Error, match=rf"a\.csv.*{message}"):
        db.execute(f"COPY (SELECT 1) TO '{link}'")
    assert link.is_symlink()
    assert list(tmp_path.iterdir()) == [link]


def test_partitions_are_written_through_a_link(db, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "link").symlink_to("data")
    for n in [1, 2]:
        db.execute(
            f"COPY (SELECT {n} AS n, 1 AS k) TO '{tmp_path}/link' (PARTITION_BY k, OVERWRITE)"
        )
    assert (tmp_path / "link").is_symlink()
    assert db.execute(f"FROM '{tmp_path}/data'").fetchall() == [(2, 1)]


@pytest.mark.parametrize(
    ("option", "keys"),
    [
        ('"a,b"', ["a,b"]),
        ('("a,b", a)', ["a,b", "a"]),
        ("(a, b)", ["a", "b"]),
        ("'a, b'", ["a", "b"]),
        ("""'b, "a,b"'""", ["b", "a,b"]),
        ('"b,a"', ["b", "a"]),
        ('(" a ", ",")', [" a ", ","]),
        ('(""",""", B)', ['","', "b"]),
    ],
)
def test_any_name_can_partition(db, tmp_path, option, keys):
    row = {name: i for i, name in enumerate(["a", "b", "a,b", " a ", ",", '","'])}
    db.register("t", pa.Table.from_pylist([row]))
    db.execute(f"COPY t TO '{tmp_path}' (PARTITION_BY {option})")
    (file,) = tmp_path.rglob("*.parquet")
    assert unquote(str(file.parent.relative_to(tmp_path))) == "/".join(
        f"{k}={row[k]}" for k in keys
    )
    assert db.sql(f"FROM '{tmp_path}'").to_arrow().to_pylist() == [row]


def test_a_missing_key_is_named_in_full(db, tmp_path):
    with pytest.raises(trawl.Error, match='"a,c" does not exist'):
        db.execute(f"""COPY (SELECT 1 AS a, 2 AS b) TO '{tmp_path}' (PARTITION_BY "a,c")""")
