"""Searches, joins and aggregates Debian's package index, which `apt-cache dumpavail` prints.

Which sections hold the packages that match some words, depend on one package and not on another?
"""

import argparse
import contextlib
import re
import subprocess
import textwrap
import time
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import trawl

FACETS = """\
SELECT section, count(*) AS packages FROM 'packages.parquet'
WHERE description @@@ $1
  AND id IN     (SELECT package_id FROM 'depends.parquet' WHERE name = $2)
  AND id NOT IN (SELECT package_id FROM 'depends.parquet' WHERE name = $3)
GROUP BY section ORDER BY 2 DESC, 1 LIMIT 10"""

BEST_MATCHES = """\
SELECT name, description, score() FROM 'packages.parquet'
WHERE description @@@ $1
ORDER BY score() DESC, name LIMIT 5"""


def read_index() -> Iterator[dict[str, str]]:
    """Yields each package's fields."""
    index = subprocess.check_output(["apt-cache", "dumpavail"]).decode(errors="replace")
    for paragraph in index.replace("\n ", " ").split("\n\n"):
        if fields := dict(re.findall(r"^([\w-]+): (.*)", paragraph, re.MULTILINE)):
            yield fields


def write_tables(folder: Path) -> tuple[pa.Table, pa.Table]:
    """Writes packages.parquet and depends.parquet, and returns what they hold."""
    packages, depends = [], []
    for number, fields in enumerate(read_index()):
        packages.append(
            {
                "id": number,
                "name": fields["Package"],
                "section": fields.get("Section"),
                "description": fields.get("Description") or fields.get("Description-en"),
            }
        )
        # Each alternative of "a (>= 1) | b:any, c" counts as a dependency.
        names = re.findall(r"(?:^|[,|])\s*([\w.+-]+)", fields.get("Depends", ""))
        depends += [{"package_id": number, "name": name} for name in dict.fromkeys(names)]
    if not depends:
        raise SystemExit("The package index is empty. Run `apt-get update` first.")

    tables = pa.Table.from_pylist(packages), pa.Table.from_pylist(depends)
    folder.mkdir(parents=True, exist_ok=True)
    for name, table in zip(("packages", "depends"), tables, strict=True):
        pq.write_table(table, folder / f"{name}.parquet", row_group_size=32_768)
    return tables


def with_literals(sql: str, values: list[str]) -> str:
    """The shell takes no parameters, so they become quoted strings."""
    literals = ["'" + value.replace("'", "''") + "'" for value in values]
    return re.sub(r"\$(\d)", lambda match: literals[int(match[1]) - 1], sql)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--words", default="audio music sound player")
    parser.add_argument("--needs", default="libc6", metavar="PACKAGE")
    parser.add_argument("--avoids", default="libqt5core5a", metavar="PACKAGE")
    parser.add_argument("--folder", type=Path, default=Path("debian-packages"))
    options = parser.parse_args()
    values = [options.words, options.needs, options.avoids]

    packages, depends = write_tables(options.folder)
    print(f"Wrote {len(packages):,} packages and {len(depends):,} dependencies", end=" ")
    print(f"to {options.folder}/\n")

    with contextlib.chdir(options.folder), trawl.connect() as db:
        print(f"From Python, with the parameters {values}:\n\n{textwrap.indent(FACETS, '  ')}\n")
        started = time.perf_counter()
        facets = db.execute(FACETS, values).fetchall()
        milliseconds = (time.perf_counter() - started) * 1000
        for section, count in facets:
            print(f"{count:6} {section}")
        print(f"Time: {milliseconds:.1f} ms")

        for title, sql in (("The same", FACETS), ("The best matches by BM25", BEST_MATCHES)):
            query = with_literals(sql, values)
            print(f"\n{title}, from the shell:\n\n{textwrap.indent(query, '  ')}\n", flush=True)
            subprocess.run(["trawl", "--timer", "-c", query], check=True)


if __name__ == "__main__":
    main()
