"""Work larger than memory_limit gives DuckDB's answers, and leaves nothing behind."""

import resource
import signal
from pathlib import Path

import duckdb
import pyarrow as pa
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


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("build_side", ["left", "right"])
@pytest.mark.parametrize(
    "condition", ["a.k = b.k", "a.k + 1 = b.k", "a.k::DOUBLE = b.k AND a.small > 5 AND b.heavy = 0"]
)
def test_a_join_reads_its_inputs_once(small, oracle, condition, build_side, threads):
    small.execute(f"SET force_build_side = '{build_side}'; SET threads = {threads}")
    for name in "ab":
        table = oracle.sql(f"FROM {name}").to_arrow_table()
        stream = pa.RecordBatchReader.from_batches(table.schema, table.to_batches(10_000))
        small.register(f"{name}_stream", stream)
    query = (
        "SELECT count(*), sum(length(a.s) - length(b.s)) FROM {} a LEFT JOIN {} b ON " + condition
    )
    expected = oracle.execute(query.format("a", "b")).fetchall()
    assert rows(small, query.format("a_stream", "b_stream")) == expected


@pytest.mark.parametrize("build_side", ["left", "right"])
def test_a_key_that_can_fail_keeps_its_guards(small, oracle, build_side):
    small.execute(f"SET force_build_side = '{build_side}'")
    join = f"{PAIRS} FULL JOIN b ON "
    query = join + "a.small <> 0 AND b.small <> 1 AND a.id + 9 % a.small = b.id + 9 % (b.small - 1)"
    meaning = join + "a.id + 9 % nullif(a.small, 0) = b.id + 9 % nullif(b.small - 1, 0)"
    assert_spills_and_agrees(small, oracle, query, meaning)
    assert error_of(small, join + "a.id + 9 % a.small = b.id").sqlstate == "22012"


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


@pytest.fixture
def tiny(small):
    small.execute("SET memory_limit = '8MB'; SET batch_size = 1024")
    return small


def assert_same_table(db, oracle, query, meaning=None):
    """The first column identifies the rows."""
    actual = db.execute(query).to_arrow()
    expected = oracle.sql(meaning or query).to_arrow_table()
    key = expected.column_names[0]
    actual = actual.rename_columns(expected.column_names).cast(expected.schema)
    assert actual.sort_by(key).equals(expected.sort_by(key))


# `heavy` is 0 in three rows of five, and `small` has 97 values.
WINDOW_CALLS = {
    "ranking": """rank() OVER ties, dense_rank() OVER ties, percent_rank() OVER ties,
        cume_dist() OVER ties, row_number() OVER total, ntile(7) OVER total""",
    "one huge set of peers": """rank() OVER ({by} ORDER BY heavy),
        sum(k) OVER ({by} ORDER BY heavy),
        count(*) OVER ({by} ORDER BY heavy RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)""",
    "totals": """count(*) OVER ({by}), sum(k) FILTER (WHERE small > 5) OVER ({by}),
        max(s) OVER ({by})""",
    "rows": """sum(k) OVER total, min(s) OVER (total ROWS BETWEEN 30000 PRECEDING AND 9 FOLLOWING),
        count(k) OVER (total ROWS BETWEEN 2 FOLLOWING AND UNBOUNDED FOLLOWING)""",
    "range": """sum(id) OVER ({by} ORDER BY k DESC NULLS FIRST
        RANGE BETWEEN 20000 PRECEDING AND 5 FOLLOWING)""",
    "groups": """sum(id) OVER (ties GROUPS BETWEEN 2 PRECEDING AND 1 FOLLOWING EXCLUDE TIES)""",
    "values of a frame": "median(k) OVER (total ROWS 20 PRECEDING)",
    "shifts": """r, lag(s) OVER total, lead(l, 30000, [id]) OVER total,
        lag(k, small - 40, -1) OVER total""",
    "picks": """first_value(s) OVER total, nth_value(r, 30000) OVER total,
        last_value(k) OVER (total ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)""",
    "ignore nulls": """last_value(CASE WHEN id % 40000 = 7 THEN id END IGNORE NULLS) OVER total,
        lead(s, 3 IGNORE NULLS) OVER total""",
}


@pytest.mark.parametrize("by", ["", "PARTITION BY least(heavy, 5000)"], ids=["whole", "skewed"])
@pytest.mark.parametrize("calls", WINDOW_CALLS)
def test_a_partition_larger_than_memory(tiny, oracle, calls, by):
    query = f"""SELECT id, {WINDOW_CALLS[calls].format(by=by)} FROM a WHERE id < 150000
                WINDOW ties AS ({by} ORDER BY small), total AS ({by} ORDER BY small DESC, id)"""
    assert_same_table(tiny, oracle, query)


def test_a_window_without_keys_keeps_its_input_order(tiny):
    query = "SELECT count(*) FROM (SELECT id, row_number() OVER () n FROM a) WHERE n = id + 1"
    assert rows(tiny, query) == [(ROWS,)]
    assert "spilled bytes" in str(rows(tiny, "EXPLAIN ANALYZE " + query))


def test_the_values_of_one_frame_must_fit(tiny):
    failure = error_of(tiny, "SELECT max(m) FROM (SELECT mode(s) OVER () m FROM a)")
    assert (failure.sqlstate, "one frame of mode()" in str(failure)) == ("53200", True)


def test_a_sort_of_many_runs_is_stable(tiny):
    count = 1500
    query = f"SELECT i, repeat('x', 40000 + i) FROM range({count}) g(i) ORDER BY i % 7 DESC"
    tiny.execute("SET memory_limit = '4MB'; SET batch_size = 2")
    found = [(i, len(text)) for i, text in rows(tiny, query)]
    assert found == [(i, 40000 + i) for i in sorted(range(count), key=lambda i: -(i % 7))]


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize(
    "query",
    [
        """WITH w AS MATERIALIZED (SELECT * FROM a)
           SELECT count(*), max(s), sum(l[3] * r.a), (SELECT sum(k) FROM w) FROM w""",
        """WITH w AS MATERIALIZED (SELECT id, s FROM a ORDER BY s, id)
           SELECT * FROM w WHERE id % 1000 < (SELECT min(id) + 1 FROM w)""",
        """SELECT small, heavy = 0, count(DISTINCT s), sum(k) FROM a
           GROUP BY CUBE (small, heavy = 0) ORDER BY 1, 2""",
        """SELECT small, md5(string_agg(s, ',' ORDER BY k DESC NULLS LAST, id)), count(*),
             array_agg(id ORDER BY s, id) FILTER (WHERE id % 999 = 0)
           FROM a GROUP BY 1 ORDER BY 1""",
        "SELECT small, md5(string_agg(DISTINCT s, ',' ORDER BY s)) FROM a GROUP BY 1 ORDER BY 1",
        "SELECT any_value(s ORDER BY k DESC NULLS LAST, id) FROM a",
        "SELECT small, median(k), quantile_disc(s, 0.5) FROM a GROUP BY 1 ORDER BY 1",
    ],
)
def test_rows_that_are_kept(small, oracle, query, threads):
    small.execute(f"SET threads = {threads}; SET memory_limit = '16MB'")
    assert_spills_and_agrees(small, oracle, query)


def test_mode_is_the_first_of_the_most_frequent(small, oracle):
    query = """SELECT small, mode() WITHIN GROUP (ORDER BY s DESC) FROM a GROUP BY 1 ORDER BY 1"""
    meaning = """SELECT small, arg_max(s, (n, s)) FROM
                   (SELECT small, s, count(s) n FROM a GROUP BY ALL) GROUP BY 1 ORDER BY 1"""
    assert rows(small, query) == oracle.execute(meaning).fetchall()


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
