"""The 22 queries of TPC-H over Parquet files."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from bench import harness, writers
from bench.harness import Query

TABLES = ("customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier")
SHARED_QUERIES = Path(__file__).resolve().parents[2] / "shared" / "data" / "queries" / "tpch"

# An extension loads only into the DuckDB that it was built for, which is not the one we measure.
EXTENSION_PACKAGES = ("duckdb==1.5.5", "duckdb-extension-tpch==1.5.5")
PRINT_QUERIES = """
import duckdb, json, sys
db = duckdb.connect()
db.load_extension(sys.argv[1])
rows = db.execute("SELECT query FROM tpch_queries() ORDER BY query_nr").fetchall()
print(json.dumps([query for query, in rows]))
"""


def generate(folder: Path, scale: float) -> dict[str, Path]:
    """Returns each table's file in `folder`, having written those that are missing."""
    files = {name: folder.resolve() / f"{name}.parquet" for name in TABLES}
    if missing := [name for name, path in files.items() if not path.exists()]:
        generator = Path(sys.executable).with_name("tpchgen-cli")
        options = [f"--scale-factor={scale}", f"--tables={','.join(missing)}"]
        subprocess.run([generator, "parquet", *options, f"--output-dir={folder}"], check=True)
    return files


def texts_from_extension() -> list[str]:
    saved = harness.DATA / "tpch-queries.json"
    if not saved.exists():
        with tempfile.TemporaryDirectory() as packages:
            install = ["-m", "pip", "install", "--quiet", "--no-deps", "--target", packages]
            subprocess.run([sys.executable, *install, *EXTENSION_PACKAGES], check=True)
            extension = next(Path(packages).rglob("tpch.duckdb_extension"))
            printed = subprocess.check_output(
                [sys.executable, "-c", PRINT_QUERIES, extension],
                env={**os.environ, "PYTHONPATH": packages},
            )
        saved.parent.mkdir(exist_ok=True)
        saved.write_bytes(printed)
    return list(json.loads(saved.read_text()))


def load_queries() -> list[Query]:
    """The queries with their validation parameters, named 1 to 22."""
    texts = [path.read_text() for path in sorted(SHARED_QUERIES.glob("q*.sql"))]
    numbered = enumerate(texts or texts_from_extension(), start=1)
    return [Query(str(number), text, ordered=True) for number, text in numbered]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.tpch", description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="the scale factor of new data")
    parser.add_argument(
        "--data", type=Path, help="a folder of TABLE.parquet files, made if missing"
    )
    parser.add_argument("--writer", choices=writers.WRITERS, help="read its copies of the files")
    parser.add_argument("--codec", choices=writers.CODECS, default="snappy", help="of the copies")
    harness.add_options(parser)
    options = parser.parse_args()
    if options.codec != "snappy" and not options.writer:
        parser.error("--codec needs a --writer")

    tables = generate(options.data or harness.DATA / f"tpch-{options.scale:g}", options.scale)
    if options.writer:
        tables = writers.rewrite_all(tables, options.writer, options.codec)
    print(f"TPC-H over {os.path.relpath(tables['lineitem'].parent)}", flush=True)
    return harness.run(options, tables, load_queries())


if __name__ == "__main__":
    sys.exit(main())
