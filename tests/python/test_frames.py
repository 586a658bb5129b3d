"""Arrow, pandas and Polars, in and out."""

import datetime
import gc
import weakref

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import trawl

TABLE = pa.table({"id": [1, 2, None], "name": ["a", None, "longer than twelve bytes"]})
ROWS = [(1, "a"), (2, None), (None, "longer than twelve bytes")]


class Opaque:
    """Shows nothing of what it wraps but the stream."""

    def __init__(self, inner):
        self.inner = inner

    def __arrow_c_stream__(self, requested_schema=None):
        return self.inner.__arrow_c_stream__(requested_schema)


@pytest.mark.parametrize(
    "frame",
    [
        TABLE,
        TABLE.to_batches()[0],
        TABLE.to_pandas(types_mapper=pd.ArrowDtype),
        pl.DataFrame(TABLE),
        Opaque(TABLE),
    ],
    ids=lambda frame: type(frame).__module__,
)
def test_frame_can_be_read_again_and_joined_with_itself(db, frame):
    db.register("t", frame)
    assert db.execute("SELECT * FROM t").fetchall() == ROWS
    assert db.execute("SELECT count(*) FROM t a JOIN t b USING (id)").fetchall() == [(2,)]


@pytest.mark.parametrize("method", ["execute", "sql"])
def test_rows_leave_as_each_kind_of_frame(db, method):
    db.register("t", TABLE)

    def query():
        return getattr(db, method)("SELECT * FROM t")

    assert query().to_arrow() == pa.table(query()) == TABLE
    assert query().to_pandas().equals(TABLE.to_pandas())
    assert query().to_polars().rows() == pl.DataFrame(query()).rows() == ROWS


def test_empty_result_has_its_schema(db):
    db.register("t", TABLE)
    relation = db.sql("SELECT * FROM t WHERE id > 5")
    assert relation.to_arrow() == TABLE[:0]
    assert pa.schema(relation) == TABLE.schema
    assert relation.to_polars().columns == list(relation.to_pandas()) == ["id", "name"]


def test_metadata_is_kept(db):
    schema = pa.schema([pa.field("a", pa.int64(), metadata={"unit": "m"})], {"origin": "survey"})
    db.register("t", pa.table([[1, 2]], schema=schema))
    kept = db.sql("SELECT * FROM t WHERE a > 1").to_arrow().schema
    assert kept.equals(schema, check_metadata=True)


def test_pandas_index_and_nanoseconds_survive(db):
    frame = pd.DataFrame(
        {"at": pd.to_datetime([1, 2], unit="ns"), "n": pd.array([1, None], "Int64")},
        index=pd.Index(["x", "y"], name="key"),
    )
    db.register("t", frame)
    pd.testing.assert_frame_equal(db.sql("SELECT * FROM t").to_pandas(), frame)


def test_arrow_takes_over_where_fetching_stopped(db):
    result = db.execute(
        "SELECT i, CASE WHEN i % 2 = 0 THEN i::TEXT END FROM generate_series(1, 5000) AS g(i) "
        "ORDER BY 1"
    )
    result.fetchmany(3)
    rest = result.to_arrow()
    rest.validate(full=True)
    assert rest[0].to_pylist() == list(range(4, 5001))
    assert rest[1].to_pylist() == [None if i % 2 else str(i) for i in range(4, 5001)]


@pytest.mark.parametrize("first", ["fetchall", "to_arrow"])
def test_result_read_twice_is_an_error(db, first):
    result = db.execute("SELECT 1")
    getattr(result, first)()
    with pytest.raises(trawl.Error, match="only once"):
        result.to_arrow()


@pytest.mark.parametrize("wrap", [lambda reader: reader, Opaque], ids=["reader", "opaque"])
def test_one_shot_stream_read_twice_is_an_error(db, wrap):
    db.register("t", wrap(TABLE.to_reader()))
    assert db.execute("SELECT * FROM t").fetchall() == ROWS
    with pytest.raises(trawl.Error, match="once"):
        db.execute("SELECT count(*) FROM t").fetchall()


def test_python_generator_can_feed_a_query(db):
    batches = (pa.record_batch({"a": [i] * 1000}) for i in range(200))
    db.register("t", pa.RecordBatchReader.from_batches(pa.schema({"a": pa.int64()}), batches))
    assert db.execute("SELECT sum(a) FROM t").fetchall() == [(sum(range(200)) * 1000,)]


def test_failure_of_a_source_is_reported(db):
    def batches():
        yield from TABLE.to_batches()
        raise ValueError("the feed broke")

    db.register("t", pa.RecordBatchReader.from_batches(TABLE.schema, batches()))
    with pytest.raises(trawl.Error, match="the feed broke"):
        db.execute("SELECT count(*) FROM t").fetchall()
    with pytest.raises(trawl.OperationalError, match="AttributeError"):
        db.register("t", Opaque(Opaque(None)))
    with pytest.raises(trawl.ProgrammingError, match="__arrow_c_stream__"):
        db.register("t", [1, 2])


def test_relation_can_be_registered_in_its_own_database(db):
    db.register("t", db.sql("SELECT i FROM generate_series(1, 300000) AS g(i)"))
    for _ in range(2):
        assert db.execute("SELECT count(*) FROM t a JOIN t b USING (i)").fetchall() == [(300_000,)]


def test_stream_is_computed_as_it_is_read(db):
    endless = db.sql("SELECT i FROM generate_series(1, 100000000000000) AS g(i)")
    with pa.RecordBatchReader.from_stream(endless) as reader:
        assert reader.read_next_batch()["i"][0].as_py() == 1


def test_frame_is_held_while_registered_and_no_longer(db):
    frame = TABLE.to_pandas()
    alive = weakref.ref(frame)
    db.register("t", frame)
    del frame
    assert db.execute("SELECT count(*) FROM t").fetchall() == [(3,)]
    db.unregister("t")
    gc.collect()
    assert alive() is None
    with pytest.raises(trawl.ProgrammingError):
        db.unregister("t")


def test_table_outlives_its_database():
    with trawl.connect() as db:
        table = db.sql("SELECT i::TEXT AS s FROM generate_series(1, 5000) AS g(i)").to_arrow()
    del db
    gc.collect()
    assert table["s"].to_pylist() == [str(i) for i in range(1, 5001)]


@pytest.mark.parametrize("index", [pd.RangeIndex(10, 13), pd.RangeIndex(3, name="id")])
def test_the_labels_of_a_range_index_stay_with_their_rows(db, index):
    frame = pd.DataFrame({"a": [3, 2, 1]}, index=index)
    db.register("t", frame)
    result = db.sql("SELECT * FROM t ORDER BY a").to_pandas()
    pd.testing.assert_frame_equal(result, frame.sort_values("a"))


@pytest.mark.parametrize(
    ("text", "days"), [("1 day 12 hours", 1.5), ("-1 year -2 months", -425), ("400 years", 146_000)]
)
def test_intervals_become_durations(db, text, days):
    relation = db.sql("SELECT * FROM (VALUES ($1::INTERVAL), (NULL)) v(i)", [text])
    expected = datetime.timedelta(days=days)
    assert relation.to_polars().rows() == [(expected,), (None,)]
    assert relation.to_pandas()["i"][0].to_pytimedelta() == expected
    assert db.sql("SELECT INTERVAL '1 day' WHERE false").to_polars().height == 0


def test_polars_gets_distinct_column_names(db):
    frame = db.sql("SELECT sum(1), sum(2), 3 AS sum_1, sum(4)").to_polars()
    assert frame.columns == ["sum", "sum_2", "sum_1", "sum_3"]


def test_text_that_is_not_utf8_is_searched_safely_and_not_fetched(db):
    broken = pa.array([b"storm \xf0\x9f", b"\x80\xff"], pa.binary()).view(pa.string())
    db.register("t", pa.table({"s": broken}))
    assert db.execute("SELECT count(*) FROM t WHERE upper(s) @@@ 'storm'").fetchall() == [(1,)]
    with pytest.raises(trawl.DataError, match="UTF-8"):
        db.execute("SELECT s FROM t").fetchall()
