"""Generated files in every encoding, read whole and through filters, against brute force."""

import datetime
import decimal
import random
import uuid

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import trawl

ROWS = 1500
INTEGERS = ["PLAIN", "DELTA_BINARY_PACKED", "BYTE_STREAM_SPLIT"]
FLOATS = ["PLAIN", "BYTE_STREAM_SPLIT"]
STRINGS = ["PLAIN", "DELTA_LENGTH_BYTE_ARRAY", "DELTA_BYTE_ARRAY"]
FIXED = ["PLAIN", "DELTA_BYTE_ARRAY", "BYTE_STREAM_SPLIT"]
EPOCH = datetime.datetime(1970, 1, 1)


def between(low, high):
    return lambda rng: rng.choice([low, high, rng.randint(low, high), rng.randint(0, 100)])


def decimals(digits, scale):
    draw = between(1 - 10**digits, 10**digits - 1)
    return lambda rng: decimal.Decimal(f"{draw(rng)}e-{scale}")


def text(rng):
    return "".join(rng.choices(["a", "b", "é", "common prefix "], k=rng.choice([0, 1, 3, 9, 40])))


def moment(rng):
    return EPOCH + datetime.timedelta(milliseconds=rng.randint(-(10**12), 10**12))


def lists_of(draw, lengths):
    return lambda rng: [draw(rng) for _ in range(rng.choice(lengths))]


def or_null(draw):
    return lambda rng: None if rng.random() < 0.2 else draw(rng)


def quarter(rng):
    return rng.randint(-1000, 1000) / 4


TYPES = [
    (pa.bool_(), lambda rng: rng.random() < 0.5, ["PLAIN", "RLE"]),
    (pa.int8(), between(-128, 127), INTEGERS),
    (pa.uint16(), between(0, 2**16 - 1), INTEGERS),
    (pa.int32(), between(-(2**31), 2**31 - 1), INTEGERS),
    (pa.uint32(), between(0, 2**32 - 1), INTEGERS),
    (pa.int64(), between(-(2**63), 2**63 - 1), INTEGERS),
    (pa.uint64(), between(0, 2**64 - 1), INTEGERS),
    (pa.float16(), quarter, FLOATS),
    (pa.float32(), quarter, FLOATS),
    (pa.float64(), lambda rng: rng.uniform(-1e9, 1e9), FLOATS),
    (pa.decimal128(7, 2), decimals(7, 2), ["PLAIN"]),
    (pa.decimal128(18, 4), decimals(18, 4), ["PLAIN"]),
    (pa.decimal128(38, 9), decimals(38, 9), FIXED),
    (pa.string(), text, STRINGS),
    (pa.binary(), lambda rng: rng.randbytes(rng.randint(0, 30)), STRINGS),
    (pa.binary(20), lambda rng: rng.randbytes(20), FIXED),
    (pa.uuid(), lambda rng: uuid.UUID(bytes=rng.randbytes(16)), FIXED),
    (pa.date32(), lambda rng: moment(rng).date(), INTEGERS),
    (pa.time32("ms"), lambda rng: moment(rng).time(), INTEGERS),
    (pa.timestamp("ms"), moment, INTEGERS),
    (pa.timestamp("ns"), moment, INTEGERS),
    (pa.list_(pa.float32(), 5), lists_of(quarter, [5]), FLOATS),
    (pa.list_(pa.int64()), lists_of(or_null(between(0, 2**40)), [0, 1, 2, 50]), INTEGERS),
    (pa.list_(pa.string()), lists_of(or_null(text), [0, 1, 4]), STRINGS),
    (pa.list_(pa.list_(pa.int32())), lists_of(lists_of(between(0, 9), [0, 2]), [0, 2]), []),
    (pa.struct([("a", pa.string())]), lambda rng: {"a": text(rng)}, []),
]
CASES = [
    pytest.param(kind, draw, encoding, id=f"{kind}-{encoding}")
    for kind, draw, encodings in TYPES
    for encoding in [*encodings, "dictionary", "fallback"]
]
LAYOUTS = [
    {"compression": "snappy", "data_page_version": "1.0", "store_decimal_as_integer": True},
    {"compression": "zstd", "data_page_version": "2.0", "write_page_checksum": True},
]
# Each picks rows in another pattern: dense, scattered, rare, and with whole pages left out.
PICKS = {
    "true": lambda row, lot: True,
    "lot < 95": lambda row, lot: lot < 95,
    "lot >= 70": lambda row, lot: lot >= 70,
    "lot = 7": lambda row, lot: lot == 7,
    "row_id % 600 < 30 AND lot < 50": lambda row, lot: row % 600 < 30 and lot < 50,
}


def make_values(rng, draw, nullable, distinct):
    """Stretches without NULLs, with some, with nothing else, and of one value."""
    pool = [draw(rng) for _ in range(distinct)]
    values = []
    while len(values) < ROWS:
        null_share = rng.choice([0, 0, 0.3, 1]) if nullable else 0
        choices = rng.choice([pool, pool, [rng.choice(pool)]])
        count = rng.choice([10, 60, 200])
        values += [None if rng.random() < null_share else rng.choice(choices) for _ in range(count)]
    return values[:ROWS]


def write(path, kind, values, lots, encoding, layout):
    schema = pa.schema(
        [("row_id", pa.int64()), ("lot", pa.int32()), pa.field("v", kind, None in values)]
    )
    table = pa.table([list(range(ROWS)), lots, pa.array(values, kind)], schema=schema)
    options = {"data_page_size": 300, "write_batch_size": 64, "row_group_size": 700, **layout}
    if encoding == "fallback":
        options["dictionary_pagesize_limit"] = 200
    elif encoding != "dictionary":
        leaf = "v.list.element" if pa.types.is_nested(kind) else "v"
        options |= {"use_dictionary": False, "column_encoding": {leaf: encoding}}
    pq.write_table(table, path, **options)


@pytest.mark.parametrize(("kind", "draw", "encoding"), CASES)
@pytest.mark.parametrize("nullable", [False, True])
def test_selective_reads(tmp_path, kind, draw, encoding, nullable):
    rng = random.Random(f"{kind}{encoding}{nullable}")
    values = make_values(rng, draw, nullable, 40 if encoding == "dictionary" else 300)
    lots = [rng.randrange(100) for _ in range(ROWS)]
    for number, layout in enumerate(LAYOUTS):
        path = tmp_path / f"{number}.parquet"
        write(path, kind, values, lots, encoding, layout)
        mode = rng.choice(["auto", "on", "on", "off"])
        with trawl.connect(batch_size=rng.choice([50, 4096]), row_filter=mode) as db:
            for condition, picks in PICKS.items():
                found = db.sql(f"SELECT v FROM '{path}' WHERE {condition}").to_arrow()["v"]
                expected = [v for row, v in enumerate(values) if picks(row, lots[row])]
                assert found.to_pylist() == expected, (condition, layout)
            if not pa.types.is_nested(kind):
                check_filters(db, path, values, rng)


def check_filters(db, path, values, rng):
    present = sorted({v for v in values if v is not None})
    low, high = sorted(rng.choices(present, k=2))
    for condition, parameters, holds in [
        ("v IS NULL", [], lambda v: v is None),
        ("v = $1", [present[0]], lambda v: v == present[0]),
        ("v >= $1", [present[-1]], lambda v: v == present[-1]),
        ("v > $1 AND v <= $2", [low, high], lambda v: v is not None and low < v <= high),
        ("v IN ($1, $2) OR v IS NULL", [low, high], lambda v: v in (low, high, None)),
    ]:
        found = db.sql(f"SELECT row_id, v FROM '{path}' WHERE {condition}", parameters).to_arrow()
        expected = [{"row_id": row, "v": v} for row, v in enumerate(values) if holds(v)]
        assert found.to_pylist() == expected, (condition, parameters)


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "brotli", "lz4", "zstd"])
@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_codecs(db, tmp_path, codec, version):
    rng = random.Random(1)
    table = pa.table({"t": [or_null(text)(rng) for _ in range(ROWS)], "n": range(ROWS)})
    path = tmp_path / "a.parquet"
    pq.write_table(table, path, compression=codec, data_page_version=version)
    assert db.sql(f"SELECT * FROM '{path}'").to_arrow().to_pydict() == table.to_pydict()


def test_int96_keeps_nanoseconds(db, tmp_path):
    table = pa.table({"t": pa.array([-1, None, 1_700_000_000_123_456_789], pa.timestamp("ns"))})
    pq.write_table(table, tmp_path / "a.parquet", use_deprecated_int96_timestamps=True)
    assert db.sql(f"SELECT * FROM '{tmp_path}'").to_arrow()["t"].equals(table["t"])


def test_threads_share_one_large_row_group(tmp_path):
    numbers = [None if row % 7 == 0 else row % 1000 for row in range(200_000)]
    pq.write_table(pa.table({"n": numbers}), tmp_path / "a.parquet")
    with trawl.connect(threads=4) as db:
        found = db.execute(f"SELECT _pos, n FROM '{tmp_path}' WHERE n < 100").fetchall()
    assert found == [(row, n) for row, n in enumerate(numbers) if n is not None and n < 100]
