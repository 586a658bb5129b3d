"""Work larger than memory_limit gives DuckDB's answers, and leaves nothing behind."""

import resource
import signal
from pathlib import Path

import duckdb
import pytest
from outcomes import error_of, rows

import trawl

ROWS = 400_000
TABLE = """SELECT i AS id, CASE WHEN i % 1000 > 0 THEN i * 7919 % {keys} END AS k,
                  CASE WHEN i % 5 < 3 THEN 0 ELSE i END AS heavy, (i % 97)::INT AS small,
                  CASE WHEN i % 11 > 0 THEN 'a text of some length, ' || i * 31 % 100003 END AS s,
                  [i, NULL, i % 3] AS l, {{'a': i % 13, 'b': 'b' || i}} AS r
           FROM range({first}, {first} + {rows}) g(i)"""


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    for name, first, keys in ("a", 0, 300_007), ("b", ROWS // 2, 500_009):
        table = TABLE.format(first=first, rows=ROWS, keys=keys)
        duckdb.execute(f"COPY ({table}) TO '{folder}/{name}.parquet' (row_group_size 10000)")
    return "; ".join(f"CREATE VIEW {n} AS SELECT * FROM '{folder}/{n}.parquet'" for n in "ab")


@pytest.fixture(scope="module")
def oracle(files):
    return duckdb.connect().execute(files)


@pytest.fixture
def small(files, tmp_path):
    with trawl.connect(memory_limit="24MB", threads=2, temp_directory=str(tmp_path)) as db:
        db.execute(files)
        yield db


def spill_files(folder):
    return [link for link in Path("/proc/self/fd").iterdir() if folder in link.resolve().parents]


def assert_spills_and_agrees(db, oracle, query, meaning=None):
    assert rows(db, query) == oracle.execute(meaning or query).fetchall()
    assert "spilled bytes" in str(rows(db, "EXPLAIN ANALYZE " + query))


PAIRS = "SELECT count(*), count(a.id), sum(a.id * b.small), sum(length(a.s) - length(b.s)) FROM a"
LEFT = "SELECT count(*), sum(id), sum(length(s)) FROM a WHERE"


@pytest.mark.parametrize("build_side", ["left", "right"])
@pytest.mark.parametrize(
    "query",
    [
        f"{PAIRS} JOIN b ON a.k = b.k",
        f"{PAIRS} LEFT JOIN b ON a.k = b.k AND a.small < b.small",
        f"{PAIRS} FULL JOIN b ON a.s IS NOT DISTINCT FROM b.s AND a.id = b.k",
        f"{PAIRS} FULL JOIN b ON a.id + 1 = b.id",
        f"{PAIRS} JOIN b ON a.heavy = b.id - 200000",
        f"{PAIRS} LEFT JOIN b ON a.id = b.id OR a.id = b.k",
        f"{LEFT} NOT EXISTS (SELECT 1 FROM b WHERE b.heavy = a.heavy)",
        f"{LEFT} k NOT IN (SELECT nullif(id, -1) FROM b)",
        f"{LEFT} (k IN (SELECT k FROM b)) IS NULL",
    ],
)
def test_joins(small, oracle, query, build_side):
    small.execute(f"SET force_build_side = '{build_side}'")
    meaning = None
    if " OR " in query:  # which would take DuckDB all pairs
        pairs = "SELECT id AS match, * FROM b UNION ALL SELECT k, * FROM b WHERE k <> id"
        meaning = f"{PAIRS} LEFT JOIN ({pairs}) b ON a.id = match"
    assert_spills_and_agrees(small, oracle, query, meaning)


def test_not_in_over_rows_with_nulls(small, oracle):
    query = f"{LEFT} (k, small) NOT IN (SELECT k, small FROM b WHERE k > 0 OR small < 9)"
    meaning = f"""{LEFT} small >= 9 AND k IS NOT NULL
                  AND NOT EXISTS (SELECT 1 FROM b WHERE b.k = a.k AND b.small = a.small)"""
    assert_spills_and_agrees(small, oracle, query, meaning)


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    "query",
    [
        """SELECT count(*), sum(n * n), sum(length(m)), sum(x) FROM
             (SELECT count(*) n, max(s) m, sum(id) * count(s) x FROM a GROUP BY k, heavy)""",
        "SELECT count(*), sum(m) FROM (SELECT median(small) m FROM a GROUP BY id)",
        "SELECT count(*), sum(l[1] * r.a) FROM (SELECT DISTINCT l, r FROM a)",
        """SELECT count(*), sum(n * id), sum(t) FROM (SELECT id, rank() OVER w AS n,
             sum(length(s)) OVER w AS t FROM a WINDOW w AS (PARTITION BY id % 5000
               ORDER BY small))""",
    ],
)
def test_aggregates_and_windows(small, oracle, query, threads):
    small.execute(f"SET threads = {threads}")
    assert_spills_and_agrees(small, oracle, query)


def test_distinct_within_an_aggregate(small, oracle):
    query = "SELECT small, count(DISTINCT s || id) FROM a GROUP BY 1 ORDER BY 1"
    assert rows(small, query) == oracle.execute(query).fetchall()


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    "keys", ["s DESC NULLS FIRST", "small, k NULLS FIRST", "heavy = 0", "l DESC"]
)
def test_sorts_are_stable(small, oracle, keys, threads):
    small.execute(f"SET threads = {threads}")
    query = f"SELECT id, s, l, r FROM a ORDER BY {keys}"
    actual = small.execute(query).to_arrow()
    expected = oracle.sql(query + ", id").to_arrow_table()
    assert actual.cast(expected.schema).equals(expected)


SORT = "SELECT * FROM a ORDER BY s"


def test_spill_files_go_away(small, tmp_path):
    result = small.execute(SORT)
    result.fetchone()
    assert spill_files(tmp_path)
    assert not list(tmp_path.iterdir())  # so a kill leaves none either
    del result
    assert not spill_files(tmp_path)
    assert error_of(small, "SELECT 1 / (id - 399999) FROM a ORDER BY s").sqlstate == "22012"
    assert not spill_files(tmp_path)


def test_a_full_disk_is_a_clear_error(small, tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    handler = signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, limits[1]))
    try:
        failure = error_of(small, SORT)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert (failure.sqlstate, str(tmp_path) in str(failure)) == ("53100", True)
    assert small.execute(SORT).to_arrow().num_rows == ROWS


def test_the_directory_is_a_setting(small, tmp_path):
    small.execute(f"SET temp_directory = '{tmp_path}/missing'")
    assert "missing" in str(error_of(small, SORT))
    small.execute("SET temp_directory = ''")
    assert error_of(small, SORT).sqlstate == "53200"
    small.execute("SET enable_external_access = false")
    assert error_of(small, f"SET temp_directory = '{tmp_path}'").sqlstate == "42501"
