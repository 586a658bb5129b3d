"""Page indexes, dictionaries and Bloom filters skip what they can, and never a match."""

import datetime
import decimal
import math
import operator
import random
import uuid

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scan_reports import analyzed, figure

import trawl

ROWS = 2400
EPOCH = datetime.datetime(2000, 1, 1)
OPERATORS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def integers(bits, signed):
    low = -(2 ** (bits - 1)) if signed else 0
    ends = [low, low + 2**bits - 1, 0, low + 2 ** (bits - 1)]
    return lambda rng: rng.choice(ends) if rng.random() < 0.1 else low + rng.getrandbits(bits)


def real(rng):
    special = [math.nan, 0.0, -0.0, math.inf, -math.inf]
    return rng.choice(special) if rng.random() < 0.2 else rng.randint(-400, 400) / 4


def decimals(digits):
    return lambda rng: decimal.Decimal(f"{rng.randint(1 - 10**digits, 10**digits - 1)}e-2")


def text(rng):
    """Often longer than the bounds that writers keep, with bytes above 127 where they cut."""
    return rng.choice(["", "x" * 63, "x" * 300]) + "".join(rng.choices("azé\U0010ffff", k=3))


def moment(rng):
    return EPOCH + datetime.timedelta(milliseconds=rng.randint(-(10**12), 10**12))


TYPES = [
    (pa.bool_(), lambda rng: rng.random() < 0.5),
    (pa.int8(), integers(8, True)),
    (pa.uint16(), integers(16, False)),
    (pa.int32(), integers(32, True)),
    (pa.uint32(), integers(32, False)),
    (pa.int64(), integers(64, True)),
    (pa.uint64(), integers(64, False)),
    (pa.float32(), real),
    (pa.float64(), real),
    (pa.decimal128(7, 2), decimals(7)),
    (pa.decimal128(15, 2), decimals(15)),
    (pa.decimal128(30, 2), decimals(30)),
    (pa.string(), text),
    (pa.binary(), lambda rng: rng.choice([b"", b"\xff" * 300]) + rng.randbytes(2)),
    (pa.binary(3), lambda rng: rng.randbytes(3)),
    (pa.uuid(), lambda rng: uuid.UUID(bytes=rng.randbytes(16))),
    (pa.date32(), lambda rng: moment(rng).date()),
    (pa.time32("ms"), lambda rng: moment(rng).time()),
    (pa.timestamp("ms"), moment),
    (pa.timestamp("us"), moment),
    (pa.timestamp("ns"), moment),
]
SMALL_PAGES = {"row_group_size": 600, "max_rows_per_page": 50, "write_page_index": True}


def with_pyarrow(**options):
    return lambda table, path: pq.write_table(table, path, **SMALL_PAGES, **options)


def with_bloom_filters(table, path):
    filtered = {} if pa.types.is_boolean(table["v"].type) else {"v": {"ndv": 600, "fpp": 0.01}}
    options = {"write_statistics": False, "use_dictionary": False, "row_group_size": 600}
    pq.write_table(table, path, bloom_filter_options=filtered, **options)


def with_duckdb(table, path):
    with duckdb.connect(config={"threads": 1}) as other:
        other.from_arrow(table).write_parquet(str(path), row_group_size=2048)


WRITERS = {
    "page index": with_pyarrow(use_dictionary=False),
    "version 2": with_pyarrow(data_page_version="2.0", store_decimal_as_integer=True),
    "dictionary": with_pyarrow(write_statistics=False),
    "fallback": with_pyarrow(write_statistics=False, dictionary_pagesize_limit=24),
    "bloom": with_bloom_filters,
    "duckdb": with_duckdb,
}


def order(value):
    """SQL's order, in which NaN equals itself and is the greatest."""
    return (1, 0) if isinstance(value, float) and math.isnan(value) else (0, value)


def clustered_values(rng, pool):
    """Stretches of a few neighbouring values, some with NULLs and some with nothing else."""
    values = []
    while len(values) < ROWS:
        start = rng.randrange(len(pool))
        choices = pool[start : start + rng.choice([1, 2, 6])]
        choices = rng.choice([choices] * 4 + [[*choices, None], [None], [*choices, pool[-1]]])
        values += rng.choices(choices, k=rng.choice([7, 50, 130]))
    return values[:ROWS]


def conditions(rng, pool):
    """Text, parameters, and a function of the row's number and its value's place in the order."""
    for symbol in [*OPERATORS, "=", "=", "="]:
        a, test = rng.choice(pool), OPERATORS[symbol]
        yield f"v {symbol} $1", [a], lambda _, v, a=a, test=test: v and test(v, order(a))
    a, b = sorted(rng.choices(pool, k=2), key=order)
    low, high, row = order(a), order(b), rng.randrange(ROWS)
    yield "v IS NULL", [], lambda _, v: not v
    yield "v IS NOT NULL", [], lambda _, v: v
    yield "v IN ($1, $2, NULL)", [a, b], lambda _, v: v in (low, high)
    yield "v NOT IN ($1, $2)", [a, b], lambda _, v: v and v not in (low, high)
    yield "v = $1 OR v IS NULL", [a], lambda _, v: v in (low, None)
    yield "v IS NOT DISTINCT FROM $1", [b], lambda _, v: v == high
    yield "v IS DISTINCT FROM $1", [b], lambda _, v: v != high
    yield "NOT (v BETWEEN $1 AND $2)", [a, b], lambda _, v: v and not low <= v <= high
    yield f"v = $1 OR id = {row}", [a], lambda i, v: v == low or i == row
    yield f"v >= $1 AND id < {row}", [b], lambda i, v: v and v >= high and i < row
    if isinstance(a, float):
        for special in (0.0, -0.0, math.nan):
            yield "v = $1", [special], lambda _, v, special=special: v == order(special)


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize(("kind", "draw"), TYPES, ids=[str(kind) for kind, _ in TYPES])
def test_pruning_agrees_with_brute_force(tmp_path, kind, draw, writer):
    rng = random.Random(f"{kind}{writer}")
    pool = sorted((draw(rng) for _ in range(60)), key=order)
    values = clustered_values(rng, pool)
    keys = [None if value is None else order(value) for value in values]
    path = tmp_path / "a.parquet"
    WRITERS[writer](pa.table({"id": range(ROWS), "v": pa.array(values, kind)}), path)
    mode = rng.choice(["auto", "on", "off"])
    with trawl.connect(batch_size=rng.choice([33, 4096]), row_filter=mode) as db:

        def ids(rest, parameters=()):
            return [i for (i,) in db.execute(f"SELECT id FROM '{path}' {rest}", parameters)]

        for condition, parameters, holds in conditions(rng, pool):
            expected = [i for i, key in enumerate(keys) if holds(i, key)]
            assert ids(f"WHERE {condition}", parameters) == expected, (condition, parameters)

        rows = rng.sample(range(ROWS), 3)
        wanted = {keys[row] for row in rows} - {None}
        found = ids(f"WHERE v IN (SELECT v FROM '{path}' WHERE id IN {tuple(rows)})")
        assert sorted(found) == [i for i, key in enumerate(keys) if key in wanted]

        nulls = [i for i, key in enumerate(keys) if not key]
        present = [i for i, key in enumerate(keys) if key]
        for direction in ("ASC", "DESC"):
            ranked = sorted(present, key=keys.__getitem__, reverse=direction == "DESC")
            assert ids(f"ORDER BY v {direction} NULLS LAST, id LIMIT 9") == ranked[:9]
            assert ids(f"ORDER BY v {direction} NULLS FIRST, id LIMIT 9") == (nulls + ranked)[:9]


@pytest.mark.parametrize("writer", ["page index", "dictionary", "bloom"])
@pytest.mark.parametrize(
    ("narrow", "wide", "make"),
    [
        (pa.int32(), pa.int64(), int),
        (pa.uint32(), pa.int64(), lambda n: 2**31 + n),
        (pa.float32(), pa.float64(), float),
        (pa.decimal128(7, 0), pa.decimal128(12, 3), decimal.Decimal),
        (pa.timestamp("ms"), pa.timestamp("ns"), lambda n: EPOCH + datetime.timedelta(seconds=n)),
    ],
)
def test_files_of_different_types_are_each_pruned_in_their_own(
    db, tmp_path, narrow, wide, make, writer
):
    values = [make(row // 10) for row in range(ROWS)]
    for name, kind in (("a", narrow), ("b", wide)):
        WRITERS[writer](pa.table({"v": pa.array(values, kind)}), tmp_path / f"{name}.parquet")
    for symbol, test in OPERATORS.items():
        found = db.execute(f"SELECT count(*) FROM '{tmp_path}' WHERE v {symbol} $1", [make(77)])
        assert found.fetchall() == [(2 * sum(test(value, make(77)) for value in values),)]


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("mode", ["auto", "on", "off"])
def test_guards_hold_under_pruning(tmp_path, writer, mode):
    path = tmp_path / "a.parquet"
    WRITERS[writer](pa.table({"id": range(ROWS), "v": [i // 70 % 5 for i in range(ROWS)]}), path)
    with trawl.connect(row_filter=mode) as db:
        for guard in ("v <> 0", "v IN (1, 2)", "id / 70 % 5 > 0"):
            found = db.execute(f"SELECT id FROM '{path}' WHERE {guard} AND 4 / v = 2").fetchall()
            assert found == [(i,) for i in range(ROWS) if i // 70 % 5 == 2]
        with pytest.raises(trawl.DataError, match="division by zero"):
            db.execute(f"SELECT id FROM '{path}' WHERE v = 0 AND 4 / v = 2").fetchall()


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    """Four row groups of 25 pages. Only `id` is in order, and only `user` has Bloom filters."""
    path = tmp_path_factory.mktemp("pruning") / "log.parquet"
    rng = random.Random(1)
    rows = range(100_000)
    table = pa.table(
        {
            "id": rows,
            "user": [row * 7919 % 100_000 for row in rows],
            "page": ["gone" if row == 60_000 else "az"[row % 2] for row in rows],
            "body": [rng.randbytes(40) for _ in rows],
            "tags": [[row] * (row % 4) for row in rows],
        }
    )
    pq.write_table(
        table,
        path,
        row_group_size=25_000,
        max_rows_per_page=1000,
        write_page_index=True,
        use_dictionary=["page"],
        compression="none",
        bloom_filter_options={"user": {"ndv": 25_000, "fpp": 0.001}},
    )
    return path


def scan_of(sql, **settings):
    with trawl.connect(cache_size=0, threads=1, **settings) as db:
        return analyzed(db, sql, r"Scan .*log\.parquet")


def test_pages_that_the_index_rules_out_are_not_read(db, log):
    sql = f"SELECT body, tags FROM '{log}' WHERE id = 47123"
    assert db.execute(sql).fetchall()[0][1] == [47123] * 3
    scan = scan_of(sql)
    assert figure(scan, "pages skipped by page index") == 24
    assert figure(scan, "pages") == 3
    assert figure(scan, "bytes read") < 120_000


def test_a_threshold_skips_pages_within_a_row_group(log):
    scan = scan_of(f"SELECT id FROM '{log}' ORDER BY id LIMIT 3")
    assert figure(scan, "pages skipped by page index") >= 15


def test_a_join_skips_the_pages_between_its_keys(log):
    scan = scan_of(f"SELECT body FROM '{log}' JOIN (VALUES (5), (24999)) AS k(id) USING (id)")
    assert figure(scan, "pages skipped by page index") == 23


def test_dictionaries_skip_row_groups(log):
    scan = scan_of(f"SELECT body FROM '{log}' WHERE page LIKE '%on%'")
    assert figure(scan, "row groups skipped by dictionary") == 3


@pytest.mark.parametrize(
    "rest",
    [
        'WHERE "user" = 55433',
        'WHERE "user" IN (55433, 63352)',
        'JOIN (VALUES (55433), (63352)) AS k("user") USING ("user")',
    ],
)
def test_bloom_filters_skip_row_groups(log, rest):
    scan = scan_of(f"SELECT body FROM '{log}' {rest}")
    assert figure(scan, "row groups skipped by Bloom filter") == 3


@pytest.mark.parametrize(
    ("mode", "passing", "least", "most"),
    [("on", 999, 1, 1), ("off", 1, 0, 0), ("auto", 1, 1, 1), ("auto", 999, 0, 0.1)],
)
def test_row_filter_chooses_when_to_decode(log, mode, passing, least, most):
    scan = scan_of(f"SELECT body FROM '{log}' WHERE id % 1000 < {passing}", row_filter=mode)
    late = figure(scan.replace(f"{mode}, late for ", ""), "row filter")
    assert least <= late / 100_000 <= most


def test_row_filter_refuses_other_values(db):
    with pytest.raises(trawl.DataError, match="auto, on or off"):
        db.execute("SET row_filter = 'sometimes'")


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("dictionary", [True, False])
def test_seeking_by_offset_index_finds_the_right_rows(db, tmp_path, version, dictionary):
    rng = random.Random(2)
    rows = range(6000)
    columns = {
        "text": [rng.choice([None, rng.randbytes(90)]) for _ in rows],
        "list": [rng.choice([None, [], [None], [rng.random() for _ in range(40)]]) for _ in rows],
    }
    path = tmp_path / "a.parquet"
    options = {"data_page_version": version, "use_dictionary": dictionary, "write_page_index": True}
    pq.write_table(
        pa.table(columns), path, max_rows_per_page=97, dictionary_pagesize_limit=40_000, **options
    )
    for _ in range(30):
        starts = [*rng.sample(rows, 3), rng.choice([96, 97 * 30 - 1, 5999])]
        picked = sorted({row + i for row in starts for i in range(rng.choice([1, 3]))} & {*rows})
        found = db.sql(f"SELECT * FROM '{path}' WHERE _pos IN {tuple(picked)}").to_arrow()
        assert found.to_pydict() == {n: [c[row] for row in picked] for n, c in columns.items()}


def test_an_unreadable_index_is_ignored(db, log, tmp_path):
    data = bytearray(log.read_bytes())
    metadata = pq.read_metadata(log)
    last = metadata.row_group(3).column(4)
    begin = last.data_page_offset + last.total_compressed_size
    end = len(data) - 8 - metadata.serialized_size
    data[begin:end] = b"\xff" * (end - begin)
    path = tmp_path / "damaged.parquet"
    path.write_bytes(data)
    found = db.execute(f"""SELECT tags FROM '{path}' WHERE id > 5 AND "user" = 55433""")
    assert found.fetchall() == [([7, 7, 7],)]
