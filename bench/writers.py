"""The same table as different programs write it, each at its defaults but for the codec."""

from collections.abc import Callable, Mapping
from pathlib import Path

CODECS = ("snappy", "zstd")


def _with_duckdb(source: Path, target: Path, codec: str) -> None:
    import duckdb

    with duckdb.connect() as db:
        db.execute("SET enable_progress_bar = false")
        db.read_parquet(str(source)).write_parquet(str(target), compression=codec)


def _with_pyarrow(source: Path, target: Path, codec: str) -> None:
    import pyarrow.parquet as pq

    rows_per_group = 1 << 20  # pyarrow's default
    file = pq.ParquetFile(source)
    with pq.ParquetWriter(target, file.schema_arrow, compression=codec) as writer:
        for batch in file.iter_batches(rows_per_group):
            writer.write_batch(batch)


WRITERS: dict[str, Callable[[Path, Path, str], None]] = {
    "duckdb": _with_duckdb,
    "pyarrow": _with_pyarrow,
}


def rewrite(source: Path, target: Path, writer: str, codec: str) -> Path:
    """Returns `target`, having written it if it is missing."""
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_suffix(".partial")
        WRITERS[writer](source, partial, codec)
        partial.rename(target)
    return target


def rewrite_all(tables: Mapping[str, Path], writer: str, codec: str) -> dict[str, Path]:
    """Returns the tables' copies, which lie in a folder below them."""
    return {
        name: rewrite(path, path.parent / f"{writer}-{codec}" / path.name, writer, codec)
        for name, path in tables.items()
    }
