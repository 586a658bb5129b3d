"""Building index segments in the executors."""

from pyspark.sql import SparkSession

from trawl._connection import _checked_text
from trawl.spark._names import quoted_table
from trawl.spark._queries import Database
from trawl.spark._settings import cluster_options, task_settings
from trawl.spark._stages import starters
from trawl.spark._tasks import partition_function


def create_index(spark: SparkSession, db: Database, statement: str) -> None:
    """Runs a `CREATE INDEX`, whose segments the executors build."""

    def run_tasks(fragment: bytes, tasks: int) -> list[str]:
        build = partition_function(fragment, task_settings(spark))
        names = starters(spark, tasks, tasks).mapInArrow(build, "segment string").collect()
        return [name for (name,) in names]

    db._session.build_indexes(
        _checked_text(statement, "the SQL"), cluster_options(spark), run_tasks
    )


def reindex(spark: SparkSession, db: Database, table: str) -> None:
    """As `REINDEX TABLE`: has the executors index the rows that the table's indexes do not cover.

    Each index changes in one step, or not at all.
    """
    create_index(spark, db, f"REINDEX TABLE {quoted_table(table)}")
