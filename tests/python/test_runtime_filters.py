"""What joins and top-k learn while they run reaches the scans, and changes no answer."""

import itertools
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scan_reports import analyzed, figure

import trawl


def add_file(db, folder, name, columns, **options):
    path = folder / f"{name}.parquet"
    schema = pa.schema([(column, pa.int64()) for column in columns])
    pq.write_table(pa.table(columns, schema=schema), path, **options)
    db.execute(f"CREATE OR REPLACE VIEW {name} AS SELECT *, _pos AS p FROM '{path}'")


def equal(a, b):
    return None if a is None or b is None else a == b


def joined(kind, left, right, key):
    """By brute force. Rows are tuples, and `key` is the left rows' column that meets right[0]."""
    width = len(left[0]) if left else 4
    verdicts = [[equal(row[key], other[0]) for other in right] for row in left]
    if kind in FILTERS:
        return [row for row, own in zip(left, verdicts, strict=True) if FILTERS[kind][1](own)]
    rows = []
    for row, own in zip(left, verdicts, strict=True):
        rows += [row + other for other in itertools.compress(right, own)]
        rows += [(*row, None, None)] if kind in ("LEFT", "FULL") and not any(own) else []
    if kind in ("RIGHT", "FULL"):
        lone = [other for i, other in enumerate(right) if not any(own[i] for own in verdicts)]
        rows += [(None,) * width + other for other in lone]
    return rows


PAIRS = ["INNER", "LEFT", "RIGHT", "FULL"]
FILTERS = {
    "semi": ("{} IN (SELECT k FROM c)", any),
    "anti": ("NOT EXISTS (SELECT 1 FROM c WHERE c.k = {})", lambda own: not any(own)),
    "null-aware": ("{} NOT IN (SELECT k FROM c)", lambda own: all(v is False for v in own)),
    "unknown": ("({} IN (SELECT k FROM c)) IS NULL", lambda own: not any(own) and None in own),
}
COLUMNS = ["a.k", "a.p", "b.k", "b.p", "c.k", "c.p"]


def in_order(rows, column, direction, nulls):
    """By one column, then by all with NULLs last."""

    def rank(value, sign=1, null_rank=1):
        return (null_rank, 0) if value is None else (0, sign * value)

    first = (-1 if direction == "DESC" else 1, -1 if nulls == "FIRST" else 1)
    return sorted(rows, key=lambda row: [rank(row[column], *first), *map(rank, row)])


@pytest.mark.parametrize("seed", range(12))
def test_two_joins_under_a_top_k_agree_with_brute_force(tmp_path, seed):
    chance = random.Random(seed)
    side = [{}, {"force_build_side": "left"}, {"force_build_side": "right"}][seed % 3]
    db = trawl.connect(None, batch_size=chance.choice([2, 4096]), **side)
    tables = {}
    for name, size in zip("abc", chance.sample([4, 16, 40], 3), strict=True):
        nulls = chance.choice([0, 0.1, 0.5])
        keys = [None if chance.random() < nulls else chance.randrange(30) for _ in range(size)]
        if seed % 2:
            keys.sort(key=lambda key: key or 15)
        add_file(db, tmp_path, name, {"k": keys}, row_group_size=2)
        tables[name] = [(key, position) for position, key in enumerate(keys)]

    for lower, upper, key in itertools.product(PAIRS, [*PAIRS, *FILTERS], [0, 2]):
        rows = joined(upper, joined(lower, tables["a"], tables["b"], 0), tables["c"], key)
        if upper in FILTERS:
            columns, last = COLUMNS[:4], "WHERE " + FILTERS[upper][0].format(COLUMNS[key])
        else:
            columns, last = COLUMNS, f"{upper} JOIN c ON c.k = {COLUMNS[key]}"
        listed = ", ".join(columns)
        for direction, nulls in itertools.product(["ASC", "DESC"], ["FIRST", "LAST"]):
            column, limit = chance.randrange(len(columns)), chance.choice([1, 3, 1000])
            sql = f"""SELECT {listed} FROM a {lower} JOIN b ON a.k = b.k {last}
                ORDER BY {columns[column]} {direction} NULLS {nulls}, {listed} LIMIT {limit}"""
            expected = in_order(rows, column, direction, nulls)[:limit]
            assert db.execute(sql).fetchall() == expected, sql


ROWS = 200_000
AMOUNT_BYTES = 8 * ROWS


@pytest.fixture(scope="module")
def star(tmp_path_factory):
    """Facts in 20 row groups, in the order of `id`, and dimensions of 1,000 rows."""
    folder = tmp_path_factory.mktemp("star")
    db = trawl.connect(None, threads=1, disable_join_reorder=True, cache_size=0)
    chance = random.Random(0)
    facts = {
        "id": range(ROWS),
        "d": [number % 1_000 for number in range(ROWS)],
        "amount": [chance.getrandbits(60) for _ in range(ROWS)],
    }
    options = {"row_group_size": 10_000, "max_rows_per_page": 500, "use_dictionary": False}
    add_file(db, folder, "facts", facts, **options)
    add_file(db, folder, "dim", {"d": range(1_000)})
    add_file(db, folder, "few", {"id": [7, 8, 150_000]})
    db.execute(f"CREATE VIEW files AS SELECT *, _file, _pos, _row_offset FROM '{folder}/facts*'")
    return db


def scan_of_facts(db, sql):
    return analyzed(db, sql, r"Scan \S*facts")


@pytest.mark.parametrize(
    "rest",
    [
        "JOIN few USING (id)",
        "JOIN dim USING (d) JOIN few USING (id)",
        "LEFT JOIN dim USING (d) JOIN few USING (id)",
        "JOIN dim USING (d) RIGHT JOIN few USING (id)",
        "ANTI JOIN dim ON dim.d = facts.id + 500 SEMI JOIN few USING (id)",
    ],
)
def test_a_joins_keys_reach_the_scan_through_other_joins(star, rest):
    whole = figure(scan_of_facts(star, "SELECT max(id), max(amount) FROM facts"), "bytes read")
    scan = scan_of_facts(star, f"SELECT max(amount) FROM facts {rest}")
    assert figure(scan, "rows") < 10
    assert figure(scan, "bytes read") < whole / 8


@pytest.mark.parametrize(
    "rest",
    ["", "JOIN dim USING (d)", "LEFT JOIN dim USING (d)", "WHERE d NOT IN (SELECT id FROM few)"],
)
def test_a_threshold_reaches_the_scan_through_joins(star, rest):
    scan = scan_of_facts(star, f"SELECT id FROM facts {rest} ORDER BY id NULLS FIRST LIMIT 5")
    assert figure(scan, "morsels skipped by run-time filters") == 19


def test_a_filter_that_removes_little_is_switched_off(star):
    assert "(run-time, off)" in scan_of_facts(star, "SELECT id FROM facts ORDER BY id LIMIT 190000")
    assert "(run-time)" in scan_of_facts(star, "SELECT amount FROM facts ORDER BY amount LIMIT 5")


@pytest.mark.parametrize(
    ("condition", "pages"),
    [
        ("_pos = 12345", 1),
        ("_row_offset BETWEEN 9999 AND 10000", 2),
        ("_row_offset IN (3, 4, 9000, 199999)", 3),
        ("_pos % 100000 = 7", 2),
        ("_file LIKE '%facts.parquet' AND _pos < 500", 1),
        ("_file = 'another.parquet'", 0),
        ("_row_offset IN (SELECT id FROM few)", 2),
    ],
)
def test_a_predicate_on_an_address_reads_only_its_rows_pages(star, condition, pages):
    scan = scan_of_facts(star, f"SELECT amount FROM files WHERE {condition}")
    assert figure(scan, "pages") == pages
    assert figure(scan, "bytes read") < AMOUNT_BYTES / 8


@pytest.mark.parametrize(("condition", "count"), [("true", ROWS), ("_pos % 2 = 0", ROWS // 2)])
def test_counting_reads_no_column(star, condition, count):
    sql = f"SELECT count(*) FROM files WHERE {condition}"
    assert star.execute(sql).fetchall() == [(count,)]
    assert figure(scan_of_facts(star, sql), "bytes read") == 0
