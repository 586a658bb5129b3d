"""Python values as parameters, and SQL values as Python's."""

import math
import uuid
from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import trawl

SCALARS = [
    st.booleans(),
    st.integers(-(10**37), 10**37),
    st.floats(allow_nan=False),
    st.text(),
    st.binary(),
    st.decimals(-(10**20), 10**20, places=9),
    st.dates(),
    st.times(),
    st.datetimes(),
    st.datetimes(timezones=st.just(UTC)),
    st.timedeltas(timedelta(days=-(10**6)), timedelta(days=10**6)),
    st.uuids(),
]
VALUES = st.one_of(*SCALARS, *(st.lists(st.none() | scalar, max_size=5) for scalar in SCALARS))


def echo(db, value):
    return db.execute("SELECT $1", [value]).fetchone()[0]


@settings(
    max_examples=600,
    deadline=None,
    derandomize=True,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
@given(VALUES)
def test_values_come_back_as_they_went_in(db, value):
    assert echo(db, value) == value


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (None, None),
        (np.bool_(True), True),
        (np.int8(-3), -3),
        (np.uint64(2**64 - 1), 2**64 - 1),
        (np.float32(0.5), 0.5),
        (np.str_("é"), "é"),
        (np.array(4), 4),
        (np.arange(6)[::2], [0, 2, 4]),
        (np.arange(6, dtype=">f4")[::2], [0.0, 2.0, 4.0]),
        (np.array([0.1, 0.2]), [0.1, 0.2]),
        (np.array([[1, 2], [3, 4]]), [[1, 2], [3, 4]]),
        (np.array(["a", "bc"]), ["a", "bc"]),
        (np.ma.array([1, 2], mask=[0, 1], dtype="f4"), [1.0, None]),
        (np.datetime64("2024-02-29"), date(2024, 2, 29)),
        (np.array(["2024-02-29T01:02:03"], "M8[ns]"), [datetime(2024, 2, 29, 1, 2, 3)]),
        (np.timedelta64(90, "m"), timedelta(minutes=90)),
        (np.datetime64("NaT", "s"), None),
        (pd.NA, None),
        (pd.NaT, None),
        (pd.Series([1, 2]), [1, 2]),
        (pa.scalar(3), 3),
        (pa.array(["a", None]), ["a", None]),
        (bytearray(b"\0a"), b"\0a"),
        ((1, 2**40), [1, 2**40]),
        (range(3), [0, 1, 2]),
        (Decimal("-0.050"), Decimal("-0.050")),
        (Decimal("-Infinity"), -math.inf),
        (
            datetime(2024, 1, 1, tzinfo=timezone(timedelta(hours=2))),
            datetime(2023, 12, 31, 22, tzinfo=UTC),
        ),
    ],
    ids=repr,
)
def test_other_libraries_values_bind_by_type(db, value, expected):
    assert repr(echo(db, value)) == repr(expected)


def test_nanoseconds_of_a_parameter_are_kept(db):
    moment = pd.Timestamp("2024-01-01 00:00:00.000000123")
    for value in (moment, moment.to_datetime64()):
        assert db.sql("SELECT ?", [value]).to_arrow()[0][0].value == moment.value


def test_float32_array_is_a_vector(db):
    points = np.random.default_rng(1).random((200, 16), dtype="f4")
    vectors = pa.FixedSizeListArray.from_arrays(points.ravel(), 16)
    db.register("points", pa.table({"id": range(200), "v": vectors}))
    nearest = np.argsort(np.linalg.norm(points - points[7], axis=1))[:5].tolist()
    for query in (points[7], points[7].astype("f8"), points[7].tolist()):
        rows = db.execute("SELECT id FROM points ORDER BY v <-> $1 LIMIT 5", [query]).fetchall()
        assert [row[0] for row in rows] == nearest


def test_text_parameter_is_never_sql(db):
    text = "'); DROP TABLE t; -- $1 ?"
    assert db.execute("SELECT ?, '?'", [text]).fetchall() == [(text, "?")]


def cyclic_list():
    value = []
    value.append(value)
    return value


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ([], "parameter"),
        ([1, 2], "parameter"),
        ("a", "list or a tuple"),
        ({"a": 1}, "list or a tuple"),
        (1, "list or a tuple"),
        ([object()], "type object"),
        ([1j], "type complex"),
        (["\ud800"], "surrogate"),
        ([10**40], "38"),
        ([time(1, tzinfo=UTC)], "time zone"),
        ([cyclic_list()], "levels"),
    ],
)
def test_bad_parameters_are_named(db, parameters, message):
    with pytest.raises(trawl.DatabaseError, match=message) as caught:
        db.execute("SELECT $1", parameters)
    assert not isinstance(caught.value, trawl.InternalError)


ARRAYS = [
    *(pa.array([0, None, 127], kind) for kind in ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8")),
    pa.array([2**64 - 1, None, 0], "u8"),
    pa.array(np.array([1.5, -2, 65504], "f2")),
    pa.array([True, None, False]),
    pa.array([None, None, None]),
    pa.array(["", None, "日本語 is longer than twelve bytes"]),
    pa.array(["a", None, "a"]).dictionary_encode(),
    pa.array([b"\xff", None, b""]),
    pa.array([Decimal("-0.01"), None, Decimal("0.00")], pa.decimal128(5, 2)),
    pa.array([Decimal("9" * 38), None, Decimal("-" + "9" * 38)], pa.decimal128(38, 0)),
    pa.array([date.min, None, date.max]),
    pa.array([time.min, None, time.max]),
    pa.array([datetime.min, None, datetime(1969, 12, 31, 23, 59, 59, 999999)]),
    pa.array([uuid.UUID(int=1).bytes, None, uuid.UUID(int=2**127).bytes], pa.uuid()),
    pa.array([[1, None], None, []]),
    pa.array([[["a"], None], None, [[]]]),
    pa.array([[1, 2], None, [3, 4]], pa.list_(pa.float32(), 2)),
    pa.array([{"a": 1, "b": ["x"]}, None, {"a": None, "b": None}]),
    pa.array([{"a": 1, "b": None}, None, {}], pa.map_(pa.string(), pa.int32())),
]


@pytest.mark.parametrize("array", ARRAYS, ids=lambda array: str(array.type))
def test_tuples_hold_what_pyarrow_gives(db, array):
    column = pa.concat_arrays([array] * 1500)[1:]
    db.register("t", pa.table({"c": column}))
    fetched = [row[0] for row in db.execute("SELECT c FROM t")]
    assert list(map(repr, fetched)) == list(map(repr, column.to_pylist(maps_as_pydicts="strict")))


def test_timestamp_with_zone_comes_back_in_utc(db):
    db.execute("SET timezone = 'America/New_York'")
    (moment,) = db.execute("SELECT TIMESTAMPTZ '2024-07-01 12:30:00'").fetchone()
    assert moment.isoformat() == "2024-07-01T16:30:00+00:00"


def test_interval_counts_months_as_psycopg_does(db):
    row = db.execute("SELECT INTERVAL '1 year 2 months 3 days 4 hours'").fetchone()
    assert row == (timedelta(days=365 + 60 + 3, hours=4),)


def test_date_beyond_pythons_range_is_an_error(db):
    with pytest.raises(trawl.DataError, match="9999"):
        db.execute("SELECT DATE '9999-12-31' + 1").fetchall()
