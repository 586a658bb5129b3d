"""Plans as bytes. src/plan/serialize/write_plan.cpp states the layout that some tests edit."""

import json
import random
import zlib
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import trawl

# Written by format version 1, and never again: a later version gets a file of its own.
FIXTURES = Path(__file__).parent / "fixtures"
VERSION_1 = json.loads((FIXTURES / "plans_version_1.json").read_text())
VERSION_1["queries"] += json.loads((FIXTURES / "analytic_plans_version_1.json").read_text())
QUERIES = [query["sql"] for query in VERSION_1["queries"]]


@pytest.fixture
def db(db):
    db.execute(VERSION_1["setup"])
    return db


def sealed(unsealed):
    return unsealed + zlib.crc32(unsealed).to_bytes(4, "little")


def edited(plan, old, new):
    assert plan.count(old) == 1
    return sealed(plan[:-4].replace(old, new))


def failure(db, plan):
    with pytest.raises(trawl.Error) as raised:
        db.deserialize(plan)
    return f"{raised.value.sqlstate} {raised.value.message}"


@pytest.mark.parametrize("sql", QUERIES)
def test_round_trip(db, sql):
    original = db.sql(sql)
    copy = db.deserialize(original.serialize())
    assert (copy.columns, copy.types) == (original.columns, original.types)
    assert copy.fetchall() == original.fetchall()
    assert copy.explain() == original.explain()
    assert copy.serialize() == original.serialize()


@pytest.mark.parametrize("query", VERSION_1["queries"], ids=QUERIES)
def test_version_1_is_read(db, query):
    stored = db.deserialize(bytes.fromhex(query["plan"]))
    assert stored.fetchall() == db.sql(query["sql"]).fetchall()


def test_another_process_runs_it(db, python, tmp_path):
    pq.write_table(pa.table({"k": [1, 2, 3]}), tmp_path / "f.parquet")
    sql = f"""SELECT sum(k * i + n)::INTEGER
        FROM '{tmp_path}/f.parquet', generate_series(1, 2) g(i), here WHERE k > ?"""
    db.execute("CREATE TABLE here AS SELECT 0 AS n")
    program = """import sys, trawl
db = trawl.connect()
db.execute("CREATE TABLE here AS SELECT 100 AS n")
print(db.deserialize(bytes.fromhex(sys.argv[1])).fetchall())"""
    assert python(program, db.sql(sql, [1]).serialize().hex()) == "[(415,)]\n"


def test_each_read_sees_the_tables_as_they_are(db):
    count = db.deserialize(memoryview(db.sql("SELECT count(*) FROM b").serialize()))
    db.execute("INSERT INTO b VALUES (9, 9)")
    assert count.fetchall() == [(4,)]


def test_columns_are_found_by_name(db):
    plan = db.sql("SELECT x, y FROM b").serialize()
    db.execute("DROP TABLE b; CREATE TABLE b AS SELECT 'new' AS n, 2 AS Y, 1 AS x")
    assert db.deserialize(plan).fetchall() == [(1, 2)]


def test_a_column_that_is_not_read_may_go(db):
    plan = db.sql("SELECT y FROM b").serialize()
    db.execute("DROP TABLE b; CREATE TABLE b AS SELECT 2 AS y")
    assert db.deserialize(plan).fetchall() == [(2,)]


@pytest.mark.parametrize(
    ("replacement", "expected"),
    [
        ("SELECT 1", '42P01 the serialized plan reads table "t", which does not exist'),
        ("CREATE VIEW t AS SELECT 1 AS x", "42809 "),
        ("CREATE TABLE t (y INTEGER)", '42703 the serialized plan reads column "x" of t'),
        ("CREATE TABLE t (x TEXT NOT NULL)", '42804 column "x" of t is TEXT, but was INTEGER'),
        (
            "CREATE TABLE t (x INTEGER)",
            '42804 column "x" of t is INTEGER, but was INTEGER NOT NULL',
        ),
    ],
)
def test_a_changed_table_is_an_error(db, replacement, expected):
    db.execute("CREATE TABLE t (x INTEGER NOT NULL)")
    plan = db.sql("SELECT x FROM t").serialize()
    db.execute(f"DROP TABLE t; {replacement}")
    assert failure(db, plan).startswith(expected)


@pytest.mark.parametrize("source", ["'{}'", "read_parquet('{}')"])
def test_external_access_holds(db, tmp_path, source):
    pq.write_table(pa.table({"k": [1]}), tmp_path / "f.parquet")
    plan = db.sql("FROM " + source.format(tmp_path / "f.parquet")).serialize()
    earlier = db.deserialize(plan)
    assert earlier.fetchall() == [(1,)]
    db.execute("SET enable_external_access = false")
    assert failure(db, plan).startswith("42501")
    with pytest.raises(trawl.Error, match="enable_external_access"):
        earlier.fetchall()


def test_a_plan_with_no_fields(db):
    plan = sealed(b"TRAWLPLN\x01\x00\x00\x00" + b"\x00\x00")
    assert failure(db, plan) == "22P03 the serialized plan is damaged: a node has no source"


def test_a_stream_is_not_used_up(db):
    db.register("once", pa.table({"k": [1, 2]}).to_reader())
    db.execute("SET verify_plans = true")
    assert db.deserialize(db.sql("SELECT k FROM once").serialize()).fetchall() == [(1,), (2,)]


def test_only_queries_and_bytes(db):
    with pytest.raises(trawl.NotSupportedError):
        db.sql("SHOW ALL").serialize()
    assert failure(db, "text").startswith("42804")
    assert failure(db, b"SELECT 1") == "22P03 these bytes are not a serialized plan"


@pytest.mark.parametrize(
    ("old", "new", "unknown"),
    [
        (b"TRAWLPLN\x01", b"TRAWLPLN\x02", "version, 2"),
        (b"\x04Sort", b"\x04Warp", 'kind of node, "Warp"'),
        (b"\x05lower", b"\x05newer", 'function, "newer"'),
        (b"\x09Ascending", b"\x08Sideways", 'SortDirection, "Sideways"'),
        (b"Function\x01\x05range", b"Function\x01\x05other", 'table function, "other"'),
        (b"\x05Limit\x02\x01\x07\x03", b"\x05Limit\x03\x01\x07\x03\x01", "field: its Limit has 3"),
    ],
)
def test_what_a_newer_release_wrote_is_refused(db, old, new, unknown):
    plan = db.sql(
        "SELECT lower(i::TEXT) s FROM range(9) r(i) ORDER BY 1 LIMIT 7 OFFSET 3"
    ).serialize()
    expected = f"0A000 the serialized plan has an unknown {unknown}"
    assert failure(db, edited(plan, old, new)).startswith(expected)


def test_an_absent_trailing_field_has_its_default(db):
    plan = db.sql("SELECT * FROM range(9) LIMIT 2 OFFSET 3").serialize()
    older = edited(plan, b"\x05Limit\x02\x01\x02\x03", b"\x05Limit\x01\x01\x02")
    assert db.deserialize(plan).fetchall() == [(3,), (4,)]
    assert db.deserialize(older).fetchall() == [(0,), (1,)]


def test_depth_is_bounded(db):
    def limits(count):
        # Two of a plan's fields: a node with no fields of its own, and a count of inputs.
        first, repeated = b"\x02\x00\x05Limit\x00\x01", b"\x02\x00\x00\x01"
        leaf = b"\x02\x01\x06Values\x00\x00"
        return sealed(b"TRAWLPLN\x01\0\0\0\0" + first + repeated * count + leaf)

    assert db.deserialize(limits(900)).fetchall() == []
    assert failure(db, limits(2000)).startswith("54001")
    assert failure(db, limits(1_000_000)).startswith("54001")


def test_every_cut_and_every_changed_byte_is_noticed(db):
    plan = db.sql(QUERIES[0]).serialize()
    for i in range(len(plan)):
        assert failure(db, plan[:i]).startswith("22P03")
        assert failure(db, sealed(plan[: min(i, len(plan) - 5)])).startswith(("22P03", "0A000"))
        changed = plan[:i] + bytes([plan[i] ^ (1 << i % 8)]) + plan[i + 1 :]
        assert failure(db, changed).startswith(("22P03", "0A000"))


def damaged(rng, plan):
    body = bytearray(plan[:-4])
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        at, source, size = rng.randrange(12, len(body)), rng.randrange(len(body)), rng.randrange(30)
        nudged = bytes([(body[at] + rng.choice([-1, 1, 2])) % 256])
        replaced, new = rng.choice(
            [
                (1, nudged),
                (1, nudged),
                (1, bytes([rng.randrange(32)])),
                (1, rng.randbytes(1)),
                (size, body[source : source + rng.choice([0, size])]),
            ]
        )
        body[at : at + replaced] = new
        body += bytes(max(0, 13 - len(body)))
    return sealed(bytes(body))


@pytest.mark.parametrize("seed", range(len(QUERIES)))
def test_damage_under_a_right_checksum_is_refused_or_is_another_plan(db, seed):
    rng = random.Random(seed)
    plan = db.sql(QUERIES[seed]).serialize()
    db.execute("SET statement_timeout = 100")  # another plan may be an endless recursion
    states = set()
    for _ in range(3000):
        try:
            db.deserialize(damaged(rng, plan)).explain(analyze=True)
            states.add("ran")
        except trawl.Error as error:
            assert error.sqlstate != "XX000", error
            states.add(error.sqlstate)
    assert {"ran", "22P03"} <= states
