"""The engines that benchmarks compare, behind one interface.

Each imports its library when it is opened, so that a process holds only the engine it measures.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Protocol

import pyarrow as pa


class Engine(Protocol):
    version: str

    def add_parquet(self, name: str, path: Path) -> None:
        """Gives a file a table name, without loading it."""

    def run(self, sql: str) -> pa.Table:
        """Plans and runs a query, and fetches all of its result."""


def _view_of_file(name: str, path: Path) -> str:
    quoted_name = name.replace('"', '""')
    quoted_path = str(path).replace("'", "''")
    return f"""CREATE VIEW "{quoted_name}" AS SELECT * FROM read_parquet('{quoted_path}')"""


class Trawl:
    def __init__(self, threads: int, settings: Mapping[str, str]) -> None:
        import trawl

        self.version = trawl.__version__
        self._db = trawl.connect(None, **{"threads": str(threads), "cache_size": "0", **settings})

    def add_parquet(self, name: str, path: Path) -> None:
        self._db.execute(_view_of_file(name, path))

    def run(self, sql: str) -> pa.Table:
        return self._db.execute(sql).to_arrow()


class DuckDB:
    def __init__(self, threads: int, settings: Mapping[str, str]) -> None:
        import duckdb

        self.version = duckdb.__version__
        self._db = duckdb.connect(config={"threads": threads, **settings})
        self._db.execute("SET enable_progress_bar = false")

    def add_parquet(self, name: str, path: Path) -> None:
        self._db.execute(_view_of_file(name, path))

    def run(self, sql: str) -> pa.Table:
        return self._db.sql(sql).to_arrow_table()


class DataFusion:
    def __init__(self, threads: int, settings: Mapping[str, str]) -> None:
        import datafusion

        self.version = datafusion.__version__
        config = datafusion.SessionConfig(dict(settings)).with_target_partitions(threads)
        self._context = datafusion.SessionContext(config)

    def add_parquet(self, name: str, path: Path) -> None:
        self._context.register_parquet(name, path)

    def run(self, sql: str) -> pa.Table:
        return self._context.sql(sql).to_arrow_table()


class Polars:
    """Through its SQL interface. It takes its number of threads from the process's affinity."""

    def __init__(self, threads: int, settings: Mapping[str, str]) -> None:
        import polars

        self.version = polars.__version__
        self._scan = polars.scan_parquet
        self._context = polars.SQLContext()

    def add_parquet(self, name: str, path: Path) -> None:
        self._context.register(name, self._scan(path, glob=False))

    def run(self, sql: str) -> pa.Table:
        return self._context.execute(sql).collect().to_arrow()


ENGINES: dict[str, Callable[[int, Mapping[str, str]], Engine]] = {
    "trawl": Trawl,
    "duckdb": DuckDB,
    "datafusion": DataFusion,
    "polars": Polars,
}
