"""The 99 queries of TPC-DS over Parquet files."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from bench import harness
from bench.harness import Query

# An extension loads only into the DuckDB that it was built for, which is not the one we measure.
EXTENSION_PACKAGES = ("duckdb==1.5.5", "duckdb-extension-tpcds==1.5.5")
WRITE_FILES = """
import duckdb, json, pathlib, sys
extension, folder, scale = sys.argv[1], pathlib.Path(sys.argv[2]), float(sys.argv[3])
db = duckdb.connect()
db.load_extension(extension)
db.execute("CALL dsdgen(sf = $1)", [scale])
for name, in db.execute("SHOW TABLES").fetchall():
    db.table(name).write_parquet(str(folder / f"{name}.parquet"))
rows = db.execute("SELECT query FROM tpcds_queries() ORDER BY query_nr").fetchall()
(folder / "queries.json").write_text(json.dumps([query for query, in rows]))
"""


def generate(folder: Path, scale: float) -> tuple[dict[str, Path], list[Query]]:
    """Returns each table's file in `folder`, and the queries, having written them if missing."""
    saved = folder / "queries.json"
    if not saved.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory() as packages:
            install = ["-m", "pip", "install", "--quiet", "--no-deps", "--target", packages]
            subprocess.run([sys.executable, *install, *EXTENSION_PACKAGES], check=True)
            extension = next(Path(packages).rglob("tpcds.duckdb_extension"))
            subprocess.run(
                [sys.executable, "-c", WRITE_FILES, extension, folder, str(scale)],
                env={**os.environ, "PYTHONPATH": packages},
                check=True,
            )
    numbered = enumerate(json.loads(saved.read_text()), start=1)
    # Many leave the order of some rows open.
    queries = [Query(str(number), text, ordered=False) for number, text in numbered]
    return {path.stem: path for path in folder.resolve().glob("*.parquet")}, queries


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.tpcds", description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="the scale factor of new data")
    parser.add_argument("--data", type=Path, help="a folder for the tables and the queries")
    harness.add_options(parser)
    parser.set_defaults(engines=["trawl", "duckdb"])
    options = parser.parse_args()

    folder = options.data or harness.DATA / f"tpcds-{options.scale:g}"
    print(f"TPC-DS over {os.path.relpath(folder)}", flush=True)
    tables, queries = generate(folder, options.scale)
    return harness.run(options, tables, queries)


if __name__ == "__main__":
    sys.exit(main())
