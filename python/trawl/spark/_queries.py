"""Planning a query on the driver."""

from collections.abc import Mapping

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import to_arrow_schema

import trawl
from trawl import _native
from trawl._connection import _checked_text
from trawl._errors import error_for
from trawl._steps import Parameters
from trawl.spark._settings import cluster_options
from trawl.spark._stages import as_data_frame

Database = trawl.Connection | trawl.Cursor
Frames = Mapping[str, DataFrame]

# Where Spark knows nothing of a frame's size, it says that it is enormous.
_MOST_ESTIMATED_ROWS = 10**9


def _estimated_rows(frame: DataFrame) -> int:
    statistics = frame._jdf.queryExecution().optimizedPlan().stats()
    row_bytes = 8 + int(frame._jdf.schema().defaultSize())
    return min(int(str(statistics.sizeInBytes())) // row_bytes + 1, _MOST_ESTIMATED_ROWS)


def _stand_in(name: str, frame: object) -> pa.Table:
    if not isinstance(frame, DataFrame):
        kind = type(frame).__name__
        raise error_for("42804", f'the frame "{name}" must be a Spark DataFrame, not {kind}')
    return pa.schema(
        [field.with_nullable(True) for field in to_arrow_schema(frame.schema)]
    ).empty_table()


def _plan(
    spark: SparkSession, db: Database, query: str, parameters: Parameters | None, frames: Frames
) -> _native.Job:
    options = cluster_options(spark)
    options.frames = list(frames)
    # A child keeps the frames' names to itself, but is outside its parent's transaction.
    session = db._session.child() if frames else db._session
    if frames and db.in_transaction:
        raise error_for("25001", "a query over Spark DataFrames cannot be part of a transaction")
    for name, frame in frames.items():
        session.register_factory(name, _stand_in(name, frame), _estimated_rows(frame))
    return session.query(_checked_text(query, "the SQL"), parameters).distribute(options)


def sql(
    spark: SparkSession,
    db: Database,
    query: str,
    parameters: Parameters | None = None,
    /,
    **frames: DataFrame,
) -> DataFrame:
    """Plans a query over the tables of `db` as they are now. It runs when the DataFrame is read.

    Each keyword gives a Spark DataFrame the name by which the query reads it.
    """
    return as_data_frame(spark, _plan(spark, db, query, parameters, frames), frames)


def explain(
    spark: SparkSession,
    db: Database,
    query: str,
    parameters: Parameters | None = None,
    /,
    **frames: DataFrame,
) -> str:
    """The stages that `sql` would run, and why any part of them runs in one task."""
    return _plan(spark, db, query, parameters, frames).explanation
