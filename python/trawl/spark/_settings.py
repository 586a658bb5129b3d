"""What Trawl takes from Spark's configuration."""

import re

from pyspark.sql import SparkSession

from trawl import _native
from trawl._errors import error_for

_PREFIX = "spark.trawl."


def _bytes(spark: SparkSession, name: str) -> int:
    text = str(spark.conf.get(name))
    size = re.fullmatch(r"\s*(-?\d+)\s*([kmgtp]?)b?\s*", text.lower())
    if size is None:
        raise error_for("22023", f"{name} is no size: {text}")
    return int(size[1]) << (10 * " kmgtp".index(size[2] or " "))


def _task_threads(spark: SparkSession) -> int:
    return int(spark.conf.get("spark.task.cpus", None) or 1)


def cluster_options(spark: SparkSession) -> _native.ClusterOptions:
    options = _native.ClusterOptions()
    options.task_threads = _task_threads(spark)
    slots = spark.conf.get("spark.sql.leafNodeDefaultParallelism", None)
    options.slots = int(
        slots or max(spark.sparkContext.defaultParallelism // options.task_threads, 1)
    )
    options.most_partitions = int(str(spark.conf.get("spark.sql.shuffle.partitions")))
    options.task_bytes = _bytes(spark, "spark.sql.files.maxPartitionBytes")
    options.undivided_bytes = _bytes(spark, "spark.sql.files.openCostInBytes")
    broadcast = _bytes(spark, "spark.sql.autoBroadcastJoinThreshold")
    options.broadcast_bytes = broadcast if broadcast >= 0 else None
    return options


def task_settings(spark: SparkSession) -> dict[str, str]:
    """Those of the database in which a task runs."""
    settings = {"threads": str(_task_threads(spark)), "memory_limit": "1GB"}
    for name in ("memory_limit", "cache_size", "temp_directory"):
        if (value := spark.conf.get(_PREFIX + name, None)) is not None:
            settings[name] = value
    return settings
