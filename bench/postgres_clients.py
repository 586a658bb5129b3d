"""Many clients of the PostgreSQL extension at once, under pgbench, and their backends' memory."""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import psycopg

import trawl
from bench import postgres_server

# A pushed search, a pushed anti join, a join with the heap, and an error that is caught.
SCRIPT = r"""
\set k random(0, 96)
SELECT id, score(), snippet(body) FROM docs WHERE body @@@ ('w' || :k) ORDER BY 2 DESC LIMIT 10;
SELECT k, avg(id) FROM docs WHERE id NOT IN (SELECT id FROM docs WHERE k = :k) GROUP BY k;
SELECT count(*) FROM picks JOIN docs USING (id) WHERE picks.id % 97 = :k;
DO 'BEGIN PERFORM sum(id / (k - 1)) FROM docs; EXCEPTION WHEN division_by_zero THEN END';
"""


def fill(db: trawl.Connection, connection: psycopg.Connection[Any], rows: int) -> None:
    """`db` is the warehouse of the connection's server `lake`."""
    db.execute(f"""
        CREATE TABLE docs AS SELECT i AS id, i % 97 AS k, concat('w', i % 97, ' w', i % 89) AS body
        FROM generate_series(1, {rows}) AS g(i);
        CREATE INDEX ON docs USING bm25 (body)
    """)
    connection.execute("""
        IMPORT FOREIGN SCHEMA "default" FROM SERVER lake INTO public;
        CREATE TABLE picks AS SELECT generate_series(1, 200) AS id; ANALYZE picks
    """)


def start(
    server: postgres_server.Server, database: str, clients: int, seconds: int
) -> subprocess.Popen[str]:
    script = server.folder / "clients.sql"
    script.write_text(SCRIPT)
    options = [f"--client={clients}", f"--time={seconds}", f"--file={script}", "--no-vacuum"]
    address = [f"--host={server.folder}", f"--username={postgres_server.SUPERUSER}", database]
    return subprocess.Popen(
        [server.programs / "pgbench", *options, *address],
        env=postgres_server.environment(),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def private_mebibytes(connection: psycopg.Connection[Any]) -> list[float]:
    """Of each client's backend."""
    backends = "SELECT pid FROM pg_stat_activity WHERE application_name = 'pgbench'"
    statuses = [Path(f"/proc/{pid}/status").read_text() for (pid,) in connection.execute(backends)]
    return [int(status.partition("RssAnon:")[2].split()[0]) / 1024 for status in statuses]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.postgres_clients", description=__doc__)
    parser.add_argument("--clients", type=int, default=20)
    parser.add_argument("--seconds", type=int, default=60)
    options = parser.parse_args()

    with postgres_server.running(extension=True) as server, server.connect() as connection:
        warehouse = server.folder / "lake"
        connection.execute(f"""
            CREATE EXTENSION trawl;
            CREATE SERVER lake FOREIGN DATA WRAPPER trawl OPTIONS (warehouse '{warehouse}')
        """)
        with trawl.connect(warehouse) as db:
            fill(db, connection, rows=20_000)
        print("| second | mean private memory of a backend, MiB | largest |\n| --: | --: | --: |")
        with start(server, "postgres", options.clients, options.seconds) as pgbench:
            for sample in range(1, 7):
                time.sleep(options.seconds / 6.2)
                sizes = private_mebibytes(connection) or [0]
                second = sample * options.seconds / 6.2
                print(f"| {second:.0f} | {sum(sizes) / len(sizes):.1f} | {max(sizes):.1f} |")
            print(f"\n{pgbench.communicate()[0]}")
        return pgbench.returncode


if __name__ == "__main__":
    sys.exit(main())
