"""Every Arrow layout, in and out again. pyarrow is the oracle."""

import datetime as dt
import random
import uuid
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pytest

import trawl

TEXTS = ["", "a", "twelve bytes", "thirteen byte", "žluťoučký kůň úpěl ďábelské ódy"]
BYTES = [text.encode() for text in TEXTS]
DECIMALS = [Decimal("-9999999.99"), Decimal("0.01"), Decimal("9999999.99")]
MOMENTS = [dt.datetime(1969, 12, 31, 23, 59, 59), dt.datetime(2024, 2, 29, 1, 2, 3)]
TIMES = [dt.time(0), dt.time(23, 59, 59)]
DATES = [moment.date() for moment in MOMENTS]
LISTS = [[], [1], [None, 2, 3], list(range(40))]
RECORD = pa.struct([("a", pa.int8()), ("b", pa.list_(pa.string()))])
RECORDS = [{"a": 1, "b": TEXTS}, {"a": None, "b": None}]
INTERVAL = pa.month_day_nano_interval()

# The type that goes in, its values, and the type that comes out if it is another.
LAYOUTS = [
    (pa.null(), [None], None),
    (pa.bool_(), [True, False], None),
    *[
        (pa.from_numpy_dtype(kind), [np.iinfo(kind).min, 1, np.iinfo(kind).max], None)
        for kind in ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8")
    ],
    (pa.float16(), [np.float16(-0.1), np.float16(65504), np.float16(6e-8)], None),
    (pa.float32(), [1.5, float("inf")], None),
    (pa.float64(), [0.1, -1e300], None),
    (pa.decimal32(9, 2), DECIMALS, pa.decimal128(9, 2)),
    (pa.decimal64(18, 2), DECIMALS, pa.decimal128(18, 2)),
    (pa.decimal128(9, 2), DECIMALS, None),
    (pa.decimal128(38, 0), [Decimal(10**38 - 1), Decimal(-1)], None),
    (pa.decimal128(3, -2), [Decimal("-99900"), Decimal("100")], pa.decimal128(5, 0)),
    (pa.decimal256(50, 2), DECIMALS, pa.decimal128(38, 2)),
    (pa.string(), TEXTS, None),
    (pa.large_string(), TEXTS, pa.string()),
    (pa.string_view(), TEXTS, pa.string()),
    (pa.binary(), BYTES, None),
    (pa.large_binary(), BYTES, pa.binary()),
    (pa.binary_view(), BYTES, pa.binary()),
    (pa.binary(3), [b"abc", b"\0\xff\0"], pa.binary()),
    (pa.binary(16), [bytes(range(16))], pa.binary()),
    (pa.uuid(), [uuid.UUID(int=1).bytes, uuid.UUID(int=2**128 - 2).bytes], None),
    (pa.date32(), DATES, None),
    (pa.date64(), DATES, pa.date32()),
    (pa.time32("s"), TIMES, pa.time64("us")),
    (pa.time32("ms"), TIMES, pa.time64("us")),
    (pa.time64("us"), TIMES, None),
    (pa.time64("ns"), TIMES, None),
    (pa.timestamp("s"), MOMENTS, pa.timestamp("us")),
    (pa.timestamp("ms", "Asia/Tokyo"), MOMENTS, pa.timestamp("us", "UTC")),
    (pa.timestamp("us"), MOMENTS, None),
    (pa.timestamp("ns", "UTC"), [-1, 1_700_000_000_123_456_789], None),
    (INTERVAL, [(1, -2, 3)], None),
    (pa.list_(pa.int32()), LISTS, None),
    (pa.large_list(pa.int32()), LISTS, pa.list_(pa.int32())),
    (pa.list_view(pa.int32()), LISTS, pa.list_(pa.int32())),
    (pa.large_list_view(pa.int32()), LISTS, pa.list_(pa.int32())),
    (pa.list_(pa.float32(), 2), [[1, 2], [None, 3]], None),
    (pa.list_(pa.list_(pa.string(), 1), 2), [[["a"], None]], None),
    (RECORD, RECORDS, None),
    (pa.list_(RECORD), [RECORDS, [None]], None),
    (pa.map_(pa.string(), pa.int8()), [[], [("a", 1), ("b", None)]], None),
    (pa.dictionary(pa.int8(), pa.string()), TEXTS, pa.string()),
    (pa.dictionary(pa.uint64(), pa.int64()), [5, 6], pa.int64()),
    (pa.list_(pa.dictionary(pa.int16(), pa.string())), [TEXTS, [None]], pa.list_(pa.string())),
]


def sample(kind, values, size=300):
    pick = random.Random(size)
    return pa.array([pick.choice([*values, None]) for _ in range(size)], kind)


def read(db, array, sql="SELECT v FROM t"):
    db.register("t", pa.table({"v": array, "n": np.arange(len(array))}))
    table = db.sql(sql).to_arrow()
    table.validate(full=True)
    return table["v"]


@pytest.mark.parametrize(("kind", "values", "exported"), LAYOUTS, ids=[str(c[0]) for c in LAYOUTS])
@pytest.mark.parametrize("batch_size", [19, 4096])
def test_round_trip(db, kind, values, exported, batch_size):
    db.execute(f"SET batch_size = {batch_size}")
    array = sample(kind, values).slice(3)
    expected = array.to_pylist()

    whole = read(db, array)
    assert whole.type == (exported or kind)
    assert whole.to_pylist() == expected
    assert read(db, array, "SELECT v FROM t WHERE n % 3 = 1").to_pylist() == expected[1::3]
    assert read(db, array, "SELECT v FROM t ORDER BY n DESC").to_pylist() == expected[::-1]
    assert read(db, pa.nulls(5, kind)).to_pylist() == [None] * 5
    assert read(db, array[:0]).to_pylist() == []


@pytest.mark.parametrize("ends", [pa.int16(), pa.int32(), pa.int64()], ids=str)
def test_run_ends(db, ends):
    db.execute("SET batch_size = 7")
    plain = sample(pa.string(), TEXTS[-1:])
    runs = pc.run_end_encode(plain, run_end_type=ends).slice(11)
    assert read(db, runs).to_pylist() == plain[11:].to_pylist()


def test_list_views_in_any_order(db):
    views = pa.ListViewArray.from_arrays([3, 0, 1, 2], [2, 1, 0, 3], [1, 2, 3, 4, 5])
    assert read(db, views).to_pylist() == [[4, 5], [1], [], [3, 4, 5]]


def test_durations_become_intervals(db):
    day = 86_400
    intervals = read(db, pa.array([-90, 200_000 * day + 1], pa.duration("s"))).to_pylist()
    assert intervals == [(0, 0, -90 * 10**9), (0, 200_000, 10**9)]


def test_batches_larger_than_a_morsel_keep_their_order(db):
    numbers = pa.chunked_array([np.arange(150_000), np.arange(0), np.arange(150_000, 150_010)])
    assert read(db, numbers).equals(numbers)
    assert read(db, numbers, "SELECT _row_offset AS v FROM t").equals(numbers)


def test_a_stream_of_structs_may_have_null_rows(db):
    db.register("t", pa.chunked_array([sample(RECORD, RECORDS[:1], 20)]))
    expected = [(row and row["a"],) for row in sample(RECORD, RECORDS[:1], 20).to_pylist()]
    assert db.execute("SELECT a FROM t").fetchall() == expected


def test_a_stream_of_scalars_is_one_column(db):
    db.register("t", pa.chunked_array([[1], [2]]))
    assert db.execute("SELECT sum(t) FROM t").fetchall() == [(3,)]


def test_numbers_are_not_copied(db):
    array = pa.array(np.arange(100))
    assert read(db, array).chunk(0).buffers()[1].address == array.buffers()[1].address


@pytest.mark.parametrize(
    ("array", "sqlstate"),
    [
        (pa.array([Decimal(10**38)], pa.decimal256(50, 0)), "22003"),
        (pa.array([Decimal(2**128)], pa.decimal256(50, 0)), "22003"),
        (pa.array([2**62], pa.timestamp("s")), "22008"),
        (pa.DictionaryArray.from_arrays([1], ["only"], safe=False), "XX001"),
        (pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1])]), "0A000"),
    ],
    ids=["decimal", "wide decimal", "timestamp", "dictionary index", "union"],
)
def test_what_does_not_fit_is_an_error_that_names_the_column(db, array, sqlstate):
    with pytest.raises(trawl.Error, match='"v"') as raised:
        read(db, array)
    assert raised.value.sqlstate == sqlstate


def test_metadata_follows_columns_that_pass_unchanged(db):
    field = pa.field("a", pa.int64(), metadata={"unit": "m"})
    db.register("t", pa.table([[1], [2]], pa.schema([field, ("b", pa.int64())], {"owner": "x"})))
    db.execute("CREATE TABLE kept AS SELECT * FROM t")

    whole = db.sql("SELECT * FROM kept WHERE b > 0 ORDER BY a").to_arrow().schema
    assert (whole.metadata, whole[0].metadata) == ({b"owner": b"x"}, {b"unit": b"m"})
    part = db.sql("SELECT a AS renamed, a + 1 FROM t").to_arrow().schema
    assert (part.metadata, part[0].metadata, part[1].metadata) == (None, {b"unit": b"m"}, None)


def test_an_extension_type_survives_only_with_its_storage(db):
    assert read(db, pa.array(["{}"], pa.json_())).type == pa.json_()
    assert read(db, pa.array(["{}"], pa.json_(pa.large_string()))).type == pa.string()
