"""The sample files of the Parquet project, which come from many writers, against pyarrow."""

import math
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import trawl

FOLDER = Path(__file__).parents[3] / "shared" / "data" / "parquet"
FILES = sorted(path.name for path in FOLDER.glob("*.parquet"))
MODES = ["auto", "on", "off"]

pytestmark = pytest.mark.skipif(not FILES, reason=f"{FOLDER} is missing")


def comparable(column):
    """Python values, with timestamps as integers and floats as text, which tells NaN and -0.0."""
    if pa.types.is_timestamp(column.type):
        return column.cast(pa.int64()).to_pylist()
    return [repr(value) if isinstance(value, float) else value for value in column.to_pylist()]


def assert_same_rows(actual, expected):
    assert actual.column_names == expected.column_names
    for name in expected.column_names:
        wanted = expected[name]
        if pa.types.is_timestamp(wanted.type):
            wanted = wanted.cast(pa.timestamp(actual[name].type.unit))
        if not pa.types.is_struct(wanted.type):
            assert comparable(actual[name]) == comparable(wanted), name
        else:
            assert actual[name].equals(wanted.cast(actual[name].type)), name


@pytest.mark.parametrize("name", [name for name in FILES if name != "int96_from_spark.parquet"])
@pytest.mark.parametrize("step", [1, 3, 97])
@pytest.mark.parametrize("mode", MODES)
def test_reads_as_pyarrow_does(db, name, step, mode):
    db.execute(f"SET row_filter = {mode}")
    expected = pq.ParquetFile(FOLDER / name).read()
    actual = db.sql(f"SELECT * FROM '{FOLDER / name}' WHERE _pos % {step} = 0").to_arrow()
    assert_same_rows(actual, expected.take(pa.array(range(0, len(expected), step), pa.int64())))


@pytest.mark.parametrize("name", FILES)
def test_statistics_never_rule_out_a_match(db, name):
    path = FOLDER / name
    db.execute(f"CREATE TABLE copied AS SELECT * FROM '{path}'")
    fields = db.sql("SELECT * FROM copied").to_arrow().schema
    for field in list(fields)[:20]:
        if pa.types.is_nested(field.type) or pa.types.is_null(field.type):
            continue
        column = f'"{field.name}"'
        ends = db.sql(f"SELECT min({column}), max({column}) FROM copied").to_arrow()
        tests = [(f"{column} IS NULL", []), (f"{column} IS NOT NULL", [])]
        if not pa.types.is_temporal(field.type):
            bounds = [end[0].as_py() for end in ends.columns]
            tests += [(f"{column} {op} $1", [end]) for op in ("=", "<", ">=") for end in bounds]
        for test, values in tests:
            counts = [
                db.execute(f"SELECT count(*) FROM {source} WHERE {test}", values).fetchall()
                for source in ("copied", f"'{path}'")
            ]
            assert counts[0] == counts[1], (test, values)


@pytest.mark.parametrize("mode", MODES)
def test_spark_int96_reaches_far_years(db, mode):
    db.execute(f"SET row_filter = {mode}")
    path = FOLDER / "int96_from_spark.parquet"
    column = db.sql(f"SELECT * FROM '{path}' WHERE _pos % 7 < 6").to_arrow().column(0)
    assert column.type == pa.timestamp("us")
    assert column.cast(pa.int64()).to_pylist() == [
        1704141296123456,
        1704070800000000,
        253402225200000000,
        1735599600000000,
        None,
        9089380393200000000,
    ]
    with pytest.raises(trawl.DataError, match="int96_unit"):
        db.execute(f"SELECT * FROM read_parquet('{path}', int96_unit => 'ns')").fetchall()


def test_nan_in_statistics(db):
    rows = db.execute(f"SELECT x FROM '{FOLDER / 'nan_in_stats.parquet'}' WHERE x > 5").fetchall()
    assert [math.isnan(x) for (x,) in rows] == [True]
