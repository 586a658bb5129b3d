"""The cache saves reads, and changes neither answers nor what fits in memory."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scan_reports import analyzed, figure

import trawl


def write(path, value, rows=1000, **options):
    options = {"use_dictionary": False, "compression": "none", **options}
    pq.write_table(pa.table({"n": pa.repeat(value, rows)}), path, **options)


def let_settle():
    """A file that was written a moment ago is not cached."""
    time.sleep(0.03)


def total(db, path):
    return db.execute(f"SELECT sum(n) FROM '{path}'").fetchall()[0][0]


def bytes_read(db, path):
    return figure(analyzed(db, f"SELECT sum(n) FROM '{path}'", "Scan"), "bytes read")


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("codec", ["none", "zstd"])
def test_a_repeated_query_reads_nothing(db, tmp_path, version, codec):
    path = tmp_path / "a.parquet"
    table = pa.table({"n": [1, None, 2] * 20_000})
    pq.write_table(table, path, data_page_version=version, compression=codec)
    let_settle()
    assert total(db, path) == 60_000
    assert bytes_read(db, path) == 0
    assert total(db, path) == 60_000
    db.execute("SET cache_size = 0")
    assert bytes_read(db, path) > 0
    assert bytes_read(db, path) > 0


def test_a_file_rewritten_in_place_is_noticed(db, tmp_path):
    path = tmp_path / "a.parquet"
    write(path, 1)
    let_settle()
    before = path.stat()
    assert total(db, path) == 1000
    write(path, 2)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (path.stat().st_size, path.stat().st_ino) == (before.st_size, before.st_ino)
    let_settle()
    assert total(db, path) == 2000


def test_rewrites_within_a_clock_tick_are_noticed(db, tmp_path):
    path = tmp_path / "a.parquet"
    for value in range(200):
        write(path, value, rows=1)
        assert total(db, path) == value


def test_a_large_scan_does_not_flush_what_is_in_use(tmp_path):
    hot, large = tmp_path / "hot.parquet", tmp_path / "large.parquet"
    write(hot, 1, rows=100_000)
    write(large, 1, rows=2_000_000)
    let_settle()
    with trawl.connect(cache_size="4MB") as db:
        assert [total(db, path) for path in (hot, hot, large)] == [100_000, 100_000, 2_000_000]
        assert bytes_read(db, hot) == 0
        assert bytes_read(db, large) > 12_000_000


def test_what_stays_in_use_outlasts_what_was_used_twice(tmp_path):
    hot, *others = (tmp_path / f"{number}.parquet" for number in range(13))
    for path in (hot, *others):
        write(path, 1, rows=50_000, max_rows_per_page=1_000)
    let_settle()
    with trawl.connect(cache_size="3MB") as db:
        total(db, hot)
        for path in others:
            assert bytes_read(db, hot) == 0
            assert [total(db, path), total(db, path)] == [50_000, 50_000]
        assert bytes_read(db, others[0]) > 0


def test_queries_take_the_memory_that_the_cache_holds(tmp_path):
    path = tmp_path / "a.parquet"
    write(path, 1, rows=3_000_000)
    let_settle()
    with trawl.connect(memory_limit="32MB", cache_size="32MB") as db:
        total(db, path)
        assert bytes_read(db, path) == 0
        db.execute("CREATE TABLE t AS SELECT * FROM range(2000000)")
        assert bytes_read(db, path) >= 6_000_000
        assert total(db, path) == 3_000_000


def test_threads_share_a_cache_that_is_too_small(tmp_path):
    paths = [tmp_path / f"{value}.parquet" for value in range(6)]
    for value, path in enumerate(paths):
        write(path, value, rows=30_000, max_rows_per_page=500)
    let_settle()
    with trawl.connect(cache_size="500kB") as db, ThreadPoolExecutor(4) as pool:
        totals = list(pool.map(lambda path: total(db, path), paths * 20))
    assert totals == [value * 30_000 for value in range(6)] * 20
