"""A job's stages as DataFrames. A row between two of them is a message: a block of Trawl's rows."""

import functools
from collections.abc import Mapping, Sequence

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as f
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from trawl import _native
from trawl.spark._settings import task_settings
from trawl.spark._tasks import ANY_TASK, partition_function

_MESSAGE = StructType()
for _name in ("task", "stage", "origin", "sequence"):
    _MESSAGE.add(_name, "integer")
_MESSAGE.add("checksum", "long").add("rows", "binary")


def result_schema(job: _native.Job) -> StructType:
    """With the columns' own names."""
    fields = zip(pa.schema(job), job.column_names, strict=True)
    return from_arrow_schema(
        pa.schema([field.with_name(name) for field, name in fields]), prefer_timestamp_ntz=True
    )


def starters(spark: SparkSession, tasks: int, partitions: int) -> DataFrame:
    """An empty message for each task, so that one with no input runs too."""
    return spark.range(tasks, numPartitions=partitions).selectExpr(
        "int(id) AS task",
        "-1 AS stage",
        "0 AS origin",
        "0 AS sequence",
        "0L AS checksum",
        "X'' AS rows",
    )


def _united(frames: Sequence[DataFrame]) -> DataFrame:
    return functools.reduce(lambda first, second: first.union(second), frames)


def _messages_for(
    spark: SparkSession, stage: _native.JobStage, earlier: Sequence[DataFrame]
) -> DataFrame:
    """Partition N has the input of task N."""
    tasks = stage.task_count
    if stage.shuffled_inputs:
        senders = [earlier[number] for number in stage.shuffled_inputs]
        messages = _united([*senders, starters(spark, tasks, 1)]).repartitionById(tasks, "task")
    else:
        messages = starters(spark, tasks, tasks)
    if not stage.broadcast_inputs:
        return messages
    # Each task's starter is joined with them all.
    for_all = _united([earlier[number] for number in stage.broadcast_inputs])
    for_all = for_all.toDF(*(f"all_{name}" for name in _MESSAGE.names))
    return messages.join(f.broadcast(for_all), f.expr("stage < 0"), "left").selectExpr(
        "task", *(f"coalesce(all_{name}, {name}) AS {name}" for name in _MESSAGE.names[1:])
    )


def _rows_of(frame: DataFrame, columns: Sequence[int]) -> DataFrame:
    numbered = frame.toDF(*(f"c{number}" for number in range(len(frame.columns))))
    return numbered.selectExpr(f"{ANY_TASK} AS task", *(f"c{n}" for n in columns))


def as_data_frame(
    spark: SparkSession, job: _native.Job, frames: Mapping[str, DataFrame]
) -> DataFrame:
    settings = task_settings(spark)
    stages = job.stages
    outputs: list[DataFrame] = []
    for number, stage in enumerate(stages, start=1):
        if stage.frame is not None:
            source = _rows_of(frames[stage.frame], stage.frame_columns)
        else:
            source = _messages_for(spark, stage, outputs)
        schema = _MESSAGE if number < len(stages) else result_schema(job)
        outputs.append(source.mapInArrow(partition_function(stage.fragment, settings), schema))
    return outputs[-1]
