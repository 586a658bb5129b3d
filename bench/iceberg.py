"""TPC-H over Iceberg tables, with and without deletes, against their files as plain Parquet."""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import fastavro
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.catalog.sql import SqlCatalog

import trawl
from bench import harness, tpch

DELETE_SCHEMA = pa.schema(
    [
        pa.field("file_path", pa.string(), False, {"PARQUET:field_id": "2147483546"}),
        pa.field("pos", pa.int64(), False, {"PARQUET:field_id": "2147483545"}),
    ]
)


def read_avro(path: str) -> tuple[Any, Any]:
    """The schema and the one record."""
    with Path(path).open("rb") as file:
        reader = fastavro.reader(file)
        return reader.writer_schema, next(reader)


def write_avro(path: str, schema: Any, records: list[Any]) -> None:
    with Path(path).open("wb") as file:
        fastavro.writer(file, schema, records)


def delete_one_percent(manifest_list: str) -> None:
    """Adds position deletes to a snapshot of one file, since PyIceberg writes none."""
    list_schema, manifest = read_avro(manifest_list)
    entry_schema, entry = read_avro(manifest["manifest_path"])
    file = entry["data_file"]
    count = file["record_count"] // 100
    positions = np.sort(np.random.default_rng(0).choice(file["record_count"], count, replace=False))
    rows = pa.table([[file["file_path"]] * count, positions], schema=DELETE_SCHEMA)
    deletes, delete_manifest = f"{manifest_list}.parquet", f"{manifest_list}.avro"
    pq.write_table(rows, deletes)
    file |= {"content": 1, "file_path": deletes, "record_count": count}
    write_avro(delete_manifest, entry_schema, [entry])
    added = manifest | {"content": 1, "manifest_path": delete_manifest, "added_rows_count": count}
    write_avro(manifest_list, list_schema, [manifest, added])


def make_tables(folder: str, files: dict[str, Path]) -> dict[str, dict[str, str]]:
    """What stands in FROM for each table, in each of the three forms."""
    sources = {"parquet": {name: f"'{path}'" for name, path in files.items()}}
    catalog = SqlCatalog("bench", uri="sqlite:///:memory:", warehouse=folder)
    for form in ("iceberg", "deleted"):
        catalog.create_namespace(form)
        sources[form] = {}
        for name, path in files.items():
            table = catalog.create_table((form, name), pq.read_schema(path))
            table.add_files([str(path)])
            if form == "deleted":
                delete_one_percent(table.snapshots()[0].manifest_list)
            sources[form][name] = f"iceberg_scan('{table.location()}')"
    return sources


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.iceberg", description=__doc__)
    parser.add_argument("--data", type=Path, default=harness.DATA / "tpch-1")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, trawl.connect() as db:
        cursors = {}
        for form, sources in make_tables(folder, tpch.generate(options.data, 1)).items():
            cursors[form] = db.cursor()
            for name, source in sources.items():
                cursors[form].execute(f"CREATE TEMP VIEW {name} AS SELECT * FROM {source}")
        totals = dict.fromkeys(cursors, 0.0)
        print("query", *(f"{form:>9}" for form in cursors))
        for query in tpch.load_queries():
            best = dict.fromkeys(cursors, float("inf"))
            for _ in range(options.runs):
                for form, cursor in cursors.items():
                    start = time.perf_counter()
                    cursor.sql(query.sql).to_arrow()
                    best[form] = min(best[form], 1000 * (time.perf_counter() - start))
            print(f"{query.name:>5}", *(f"{best[form]:6.1f} ms" for form in cursors))
            totals = {form: totals[form] + best[form] for form in cursors}
        print("total", *(f"{total:6.0f} ms" for total in totals.values()))
        print("ratio", *(f"{total / totals['parquet']:9.2f}" for total in totals.values()))


if __name__ == "__main__":
    main()
