"""A query fetches little of an object, in few requests, and once."""

import io
import re

import numpy as np
import pyarrow as pa
import pytest
from outcomes import rows

import trawl

ROWS = 400_000
CHUNK = 8 * ROWS


def put_events(bucket, **options):
    """One row group of 3.2 MB a column, in pages of 32 kB. `shuffled` defeats all bounds."""
    random = np.random.default_rng(2)
    columns = {"id": np.arange(ROWS), "shuffled": random.permutation(ROWS)}
    columns |= {name: random.integers(0, 2**40, ROWS) for name in "abc"}
    layout = {"max_rows_per_page": 4_096, "use_dictionary": False, "compression": "none"}
    bucket.put("events.parquet", columns, **(layout | {"write_page_index": True} | options))
    return f"'{bucket}/events.parquet'", columns


def picked(columns, mask):
    return list(zip(*(columns[name][mask].tolist() for name in "abc"), strict=True))


def test_a_scan_fetches_its_chunks_in_few_requests(db, s3, bucket):
    random = np.random.default_rng(1)
    columns = {f"c{i}": random.integers(0, 2**40, 200_000) for i in range(10)}
    layout = {"row_group_size": 100_000, "data_page_size": 8192, "use_dictionary": False}
    size = bucket.put("wide.parquet", columns, **layout)
    total = int((columns["c1"] + columns["c2"] + columns["c8"]).sum())
    assert rows(db, f"SELECT sum(c1 + c2 + c8) FROM '{bucket}/wide.parquet'") == [(total,)]
    assert len(s3.gets()) <= 1 + 2 * 2
    assert s3.fetched() < 0.35 * size

    s3.reset()
    assert rows(db, f"SELECT * FROM '{bucket}/wide.parquet' WHERE c5 % 2 = 3") == []
    assert s3.fetched() < 0.15 * size


@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_a_scan_fetches_the_pages_of_survivors(db, s3, bucket, version):
    events, columns = put_events(bucket, data_page_version=version)
    db.execute("SET cache_size = 0")
    found = rows(db, f"SELECT a, b, c FROM {events} WHERE shuffled % 100000 = 7")
    assert found == picked(columns, columns["shuffled"] % 100_000 == 7)
    assert CHUNK < s3.fetched() < 1.4 * CHUNK
    # The footer, the filter's chunk, the indexes, and a page for each value.
    assert len(s3.gets()) <= 3 + 4 * 3


@pytest.mark.parametrize("has_index", [False, True])
def test_explain_analyze_tells_what_was_fetched(db, s3, bucket, has_index):
    events, _ = put_events(bucket, write_page_index=has_index)
    query = f"SELECT a, b, c FROM {events} ORDER BY shuffled LIMIT 4"
    db.execute(f"EXPLAIN {query}")
    s3.reset()
    plan = "\n".join(line for (line,) in rows(db, f"EXPLAIN ANALYZE {query}"))
    shown = sum(int(count) for count in re.findall(r"bytes fetched\W+(\d+)", plan))
    # Not counted: what planning reads, and the padding of short requests.
    assert 0.99 * s3.fetched() < shown <= s3.fetched()


def test_the_page_index_spares_the_filters_column_too(db, s3, bucket):
    events, columns = put_events(bucket)
    found = rows(db, f"SELECT a, b, c FROM {events} WHERE id BETWEEN 201000 AND 202000")
    assert found == picked(columns, slice(201_000, 202_001))
    assert s3.fetched() < 0.2 * CHUNK
    assert len(s3.gets()) <= 4 + 4


def test_a_limit_fetches_the_first_pages(db, s3, bucket):
    events, columns = put_events(bucket)
    assert rows(db, f"SELECT a, b, c FROM {events} LIMIT 3") == picked(columns, slice(3))
    assert s3.fetched() < 0.1 * CHUNK


def test_survivors_in_every_page_take_few_requests(db, s3, bucket):
    events, columns = put_events(bucket)
    total = int((columns["a"] + columns["b"])[columns["shuffled"] % 2 == 0].sum())
    assert rows(db, f"SELECT sum(a + b) FROM {events} WHERE shuffled % 2 = 0") == [(total,)]
    assert s3.fetched() < 3.1 * CHUNK
    assert len(s3.gets()) <= 3 + 2 * 6


def test_the_pages_of_a_take_are_fetched_together(db, s3, bucket):
    events, columns = put_events(bucket)
    found = rows(db, f"SELECT a, b, c FROM {events} ORDER BY shuffled LIMIT 4")
    assert found == picked(columns, np.argsort(columns["shuffled"])[:4])
    assert s3.fetched() < 1.5 * CHUNK


def test_nested_columns_are_fetched_by_the_page(db, s3, bucket):
    items = [{"x": n * n, "y": [[n, -n]]} for n in range(100_000)]
    layout = {"max_rows_per_page": 1_000, "use_dictionary": False, "compression": "none"}
    columns = {"id": range(100_000), "item": items}
    size = bucket.put("t.parquet", columns, write_page_index=True, **layout)
    assert rows(db, f"SELECT item FROM '{bucket}/t.parquet' WHERE id = 70500") == [(items[70_500],)]
    assert s3.fetched() < 0.1 * size


def test_cached_headers_stand_in_for_a_page_index(db, s3, bucket):
    events, columns = put_events(bucket, write_page_index=False)
    query = f"SELECT a, b, c FROM {events} WHERE id + 0 = {{}}"
    assert rows(db, query.format(ROWS - 1)) == picked(columns, [ROWS - 1])
    s3.reset()
    assert rows(db, query.format(123_456)) == picked(columns, [123_456])
    assert s3.fetched() < 0.05 * CHUNK
    assert len(s3.gets()) == 3


@pytest.mark.parametrize("has_index", [False, True])
@pytest.mark.parametrize("limit", ["6MB", "1GB"])
def test_any_rows_of_any_column_match_the_source(db, bucket, has_index, limit):
    random = np.random.default_rng(3)
    count = 60_000
    numbers = random.integers(0, 2**40, count).tolist()
    table = pa.table(
        {
            "id": range(count),
            "sparse": [n if n % 3 else None for n in numbers],
            "word": [f"word {n % 20_000}" for n in numbers],
            "items": [[n] * (n % 4) for n in numbers],
            "pair": [{"x": n, "y": n % 7} for n in numbers],
        }
    )
    layout = {"max_rows_per_page": 500, "compression": "none", "write_page_index": has_index}
    bucket.put("t.parquet", table, dictionary_pagesize_limit=50_000, **layout)
    db.execute(f"SET memory_limit = '{limit}'")
    source = [tuple(row.values()) for row in table.to_pylist()]
    for step, first, end in [(25_013, 0, count), (499, 30_000, 45_000), (1, 58_000, count)]:
        where = f"id % {step} = 0 AND id >= {first} AND id < {end}"
        expected = [row for row in source[first:end] if row[0] % step == 0]
        query = f"FROM '{bucket}/t.parquet' WHERE {where}"
        assert rows(db, query) == expected
        assert rows(db, f"{query} ORDER BY id DESC LIMIT 5") == expected[::-1][:5]


def test_fetched_bytes_fit_the_memory_limit(db, s3, bucket):
    events, columns = put_events(bucket)
    query = f"SELECT sum(a + b + c) FROM {events}"
    db.execute("SET cache_size = 0")
    db.execute("SET memory_limit = '4MB'")
    assert rows(db, query) == [(int((columns["a"] + columns["b"] + columns["c"]).sum()),)]
    assert max(request.size for request in s3.gets()) <= 256 << 10
    assert s3.fetched() < 3.5 * CHUNK


def test_fetched_bytes_are_charged(db, bucket):
    events, _ = put_events(bucket)
    db.execute("SET cache_size = 0")
    report = str(rows(db, f"EXPLAIN ANALYZE SELECT sum(a + b + c) FROM {events}"))
    assert float(re.search(r"Peak memory: (\S+) MB", report)[1]) * 2**20 >= 3 * CHUNK


def test_row_groups_that_are_ruled_out_are_not_fetched(db, s3, bucket):
    events, columns = put_events(bucket, row_group_size=10_000, write_page_index=False)
    assert rows(db, f"SELECT a, b, c FROM {events} WHERE id < 0") == []
    assert len(s3.gets()) == 1
    s3.reset()
    assert rows(db, f"SELECT a, b, c FROM {events} WHERE id = 25000") == picked(columns, [25_000])
    assert len(s3.gets()) <= 2
    assert s3.fetched() < 4.1 * 8 * 10_000


def test_the_cache_serves_an_object_until_it_is_replaced(db, s3, bucket):
    query = f"SELECT sum(n) FROM '{bucket}/a.parquet' WHERE n % 2 = 0"
    sizes = set()
    for first in (0, 2):
        numbers = range(first, first + 100_000)
        sizes.add(bucket.put("a.parquet", {"n": numbers}, compression="none"))
        for is_cached in (False, True):
            s3.reset()
            assert rows(db, query) == [(sum(numbers[::2]),)]
            assert (s3.gets() == []) == is_cached
    assert len(sizes) == 1


def test_a_take_fetches_pages_and_not_chunks(db, s3, bucket):
    random = np.random.default_rng(1)
    blobs = {name: [random.bytes(2_000) for _ in range(5_000)] for name in "ab"}
    layout = {"max_rows_per_page": 50, "use_dictionary": False, "write_page_index": True}
    size = bucket.put("blobs.parquet", {"id": range(5_000), **blobs}, **layout)
    found = rows(db, f"SELECT a, b FROM '{bucket}/blobs.parquet' ORDER BY id DESC LIMIT 1")
    assert found == [(blobs["a"][-1], blobs["b"][-1])]
    assert s3.fetched() < 0.1 * size


def test_excluded_partitions_give_their_footers_only(db, s3, bucket):
    for day in range(3):
        bucket.put(f"t/day={day}/f.parquet", {"n": [day * 10]})
    assert rows(db, f"SELECT count(*) FROM '{bucket}/t'") == [(3,)]
    s3.reset()
    assert rows(db, f"SELECT n FROM '{bucket}/t' WHERE day = 1") == [(10,)]
    assert {request.path.split("/")[3].replace("%3D", "=") for request in s3.gets()} == {"day=1"}


def test_index_segments_are_fetched_once(s3, bucket, lake, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    with trawl.connect(lake, index_root=f"{bucket}/indexes") as db:
        db.execute("CREATE TABLE t AS SELECT n, 'w' || n AS s FROM generate_series(1, 99) AS s(n)")
        db.execute("CREATE INDEX words ON t USING bm25 (s)")
    assert len(bucket.keys()) == 1
    for is_first in (True, False):
        s3.reset()
        with trawl.connect(lake) as db:
            assert rows(db, "SELECT n FROM t WHERE s @@@ 'w7'") == [(7,)]
            assert rows(db, "SELECT coverage FROM trawl_indexes") == [(1,)]
        assert bool(s3.gets()) == is_first
    with trawl.connect(lake) as db:
        db.execute("DROP INDEX words")
    assert bucket.keys() == []


@pytest.mark.parametrize("format", ["parquet", "arrow", "arrows"])
def test_excluded_partitions_are_not_fetched_again(db, s3, bucket, format):
    source = "SELECT n % 4 AS k, n FROM range(100) r(n)"
    db.execute(f"COPY ({source}) TO '{bucket}/t' (FORMAT {format}, PARTITION_BY k)")
    for _ in range(2):
        s3.reset()
        assert rows(db, f"SELECT sum(n) FROM '{bucket}/t' WHERE k = 0") == [(1200,)]
    assert [r.path for r in s3.gets() if "/t/k%3D0/" not in r.path.replace("=", "%3D")] == []


def test_skipped_record_batches_are_not_fetched(db, s3, bucket):
    table = pa.table({"n": np.arange(4_000_000)})
    content = io.BytesIO()
    with pa.ipc.new_file(content, table.schema) as out:
        out.write_table(table, max_chunksize=800_000)
    s3.client.put_object(Bucket=bucket.name, Key="t.arrow", Body=content.getvalue())
    assert rows(db, f"SELECT n FROM '{bucket}/t.arrow' WHERE _pos = 900000") == [(900_000,)]
    assert s3.fetched() < table.nbytes / 2
