"""Trawl on Spark. Spark schedules, shuffles and retries; Trawl's operators do each task's work."""

try:
    from pyspark.sql import DataFrame

    DataFrame.repartitionById  # noqa: B018
except (ImportError, AttributeError) as missing:
    raise ImportError(
        'trawl.spark needs PySpark 4.1 or later: pip install "trawldb[spark]"'
    ) from missing

from trawl.spark._indexes import create_index, reindex
from trawl.spark._queries import explain, sql
from trawl.spark._source import register

__all__ = ["create_index", "explain", "register", "reindex", "sql"]
