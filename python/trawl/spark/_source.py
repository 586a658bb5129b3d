"""`spark.read.format("trawl")`: one table, scanned by tasks, with Spark's filters pushed down.

Spark 4.1 keeps one plan of the read for each `load()`, that of the filters which it pushed last. It
uses that for every scan of the DataFrame, also for one with other filters or none, and a source
cannot tell the scans apart. So filters are taken only where the option `pushdown` asks for it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from pyspark.sql import SparkSession, datasource
from pyspark.sql.types import StructType

import trawl
from trawl import _native
from trawl._errors import error_for
from trawl.spark._names import quoted, quoted_table
from trawl.spark._settings import cluster_options, task_settings
from trawl.spark._stages import result_schema
from trawl.spark._tasks import run_task

# Spark sees these with the values that Trawl has: not as text, or with fewer digits.
_COMPARABLE_TYPE = re.compile(
    r"BOOLEAN|U?(TINY|SMALL|BIG)INT|U?INTEGER|REAL|DOUBLE|DECIMAL\(.*\)|TEXT|DATE|TIMESTAMP(TZ)?"
)
_TESTS: dict[type, str] = {
    datasource.EqualTo: "{} = ?",
    datasource.EqualNullSafe: "{} IS NOT DISTINCT FROM ?",
    datasource.GreaterThan: "{} > ?",
    datasource.GreaterThanOrEqual: "{} >= ?",
    datasource.LessThan: "{} < ?",
    datasource.LessThanOrEqual: "{} <= ?",
    datasource.In: "{} IN (?)",
    datasource.IsNull: "{} IS NULL",
    datasource.IsNotNull: "{} IS NOT NULL",
    datasource.StringStartsWith: "starts_with({}, ?)",
    datasource.StringEndsWith: "ends_with({}, ?)",
    datasource.StringContains: "strpos({}, ?) > 0",
}


@dataclass(frozen=True)
class _Cluster:
    """Spark plans a source in a process that has no session to ask."""

    slots: int
    task_bytes: int
    undivided_bytes: int
    settings: dict[str, str]


@dataclass
class _Task(datasource.InputPartition):
    number: int
    fragment: bytes


class _Reader(datasource.DataSourceReader):
    def __init__(
        self, options: dict[str, str], cluster: _Cluster, names: Sequence[str] = ()
    ) -> None:
        self._warehouse = options.get("warehouse")
        self._cluster = cluster
        pushdown = options.get("pushdown", "false").lower()
        if pushdown not in ("true", "false"):
            raise error_for("22023", f'the option pushdown must be true or false, not "{pushdown}"')
        self._takes_filters = pushdown == "true"
        self._conditions = ["true"]
        self._values: list[object] = []
        self._names = list(names)
        name = options.get("table") or options.get("path")
        if name is None:
            raise error_for("22023", 'say what to read: .load("a table or a path")')
        is_path = self._warehouse is None and "table" not in options
        self._table = "'" + name.replace("'", "''") + "'" if is_path else quoted_table(name)
        if self._warehouse is not None and not Path(self._warehouse).is_absolute():
            raise error_for("22023", f'the warehouse "{self._warehouse}" is not an absolute path')

    def _query(self, db: trawl.Connection) -> _native.Relation:
        columns = ", ".join(map(quoted, self._names)) or "*"
        sql = f"SELECT {columns} FROM {self._table} WHERE {' AND '.join(self._conditions)}"
        return db._session.query(sql, self._values)

    def plan(self) -> _native.Job:
        options = _native.ClusterOptions()
        options.slots = self._cluster.slots
        options.task_bytes = self._cluster.task_bytes
        options.undivided_bytes = self._cluster.undivided_bytes
        with trawl.connect(self._warehouse, read_only=True) as db:
            job = self._query(db).distribute(options)
        if len(job.stages) > 1:
            message = f"{self._table} is a view that needs a shuffle: read it with trawl.spark.sql"
            raise error_for("0A000", message)
        return job

    def _comparable_columns(self) -> set[str]:
        with trawl.connect(self._warehouse, read_only=True) as db:
            columns = self._query(db).columns()
        return {name for name, type in columns if _COMPARABLE_TYPE.fullmatch(type)}

    def _condition(self, test: datasource.Filter, columns: set[str]) -> str | None:
        if isinstance(test, datasource.Not):
            inner = self._condition(test.child, columns)
            return inner and f"NOT ({inner})"
        path: Sequence[str] = getattr(test, "attribute", ())
        if type(test) not in _TESTS or len(path) != 1 or path[0] not in columns:
            return None
        pattern = _TESTS[type(test)]
        if isinstance(test, datasource.In):
            pattern = pattern.replace("?", ", ".join("?" * len(test.value)))
            self._values.extend(test.value)
        elif hasattr(test, "value"):
            self._values.append(test.value)
        return pattern.format(quoted(path[0]))

    def pushFilters(self, filters: list[datasource.Filter]) -> Iterable[datasource.Filter]:  # noqa: N802
        columns = self._comparable_columns() if self._takes_filters else set()
        for test in filters:
            if condition := self._condition(test, columns):
                self._conditions.append(condition)
            else:
                yield test

    def partitions(self) -> Sequence[_Task]:
        [stage] = self.plan().stages
        fragment = stage.fragment
        return [_Task(number, fragment) for number in range(stage.task_count)]

    def read(self, partition: datasource.InputPartition) -> Iterator[pa.RecordBatch]:
        assert isinstance(partition, _Task)
        nothing = pa.RecordBatchReader.from_batches(pa.schema([]), [])
        for batch in run_task(
            partition.fragment, self._cluster.settings, partition.number, nothing
        ):
            yield batch.rename_columns(self._names)


def register(spark: SparkSession) -> None:
    """Makes the format `trawl` known to a session, and lets Spark push filters into it."""
    options = cluster_options(spark)
    cluster = _Cluster(
        options.slots, options.task_bytes, options.undivided_bytes, task_settings(spark)
    )

    class TrawlSource(datasource.DataSource):
        @classmethod
        def name(cls) -> str:
            return "trawl"

        def schema(self) -> StructType:
            return result_schema(_Reader(self.options, cluster).plan())

        def reader(self, schema: StructType) -> _Reader:
            return _Reader(self.options, cluster, schema.names)

    spark.conf.set("spark.sql.python.filterPushdown.enabled", "true")
    spark.dataSource.register(TrawlSource)
