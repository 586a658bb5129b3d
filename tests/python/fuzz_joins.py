"""Compares Trawl with PostgreSQL on random joins and subqueries.

A seed fixes the tables, the settings and the query, so `--first SEED --queries 1` repeats one.
"""

import argparse
import random
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from itertools import groupby

import psycopg
from random_queries import TABLES, QueryWriter, random_table

import trawl
from bench import postgres_server

QUERIES_PER_DATABASE = 100
SETTINGS = {
    "threads": [1, 1, 3],
    "batch_size": [1, 2, 4096, 4096],
    "force_build_side": ["auto", "auto", "left", "right"],
    "verify_plans": [False, True],
    "disable_join_reorder": [False, False, True],
    "disabled_rules": ["", "", "", "all", "filter_pushdown", "mark_to_semi", "column_pruning"],
}


@dataclass
class Outcome:
    compared: int = 0
    with_rows: int = 0
    refused_by_postgres: int = 0
    differences: list = field(default_factory=list)


def load_tables(seed, db, postgres, folder):
    """Returns the SQL that made them. Trawl reads about half from Parquet, in tiny row groups."""
    rng = random.Random(f"tables {seed}")
    script = []
    for name in TABLES:
        columns, rows = random_table(rng)
        sql = f"CREATE TABLE {name} ({columns});"
        if rows:
            sql += f" INSERT INTO {name} VALUES ({'), ('.join(rows)});"
        postgres.execute(f"DROP TABLE IF EXISTS {name}; {sql} ANALYZE {name}")
        db.execute(sql)
        script.append(sql)
        if rng.random() < 0.5:
            path = f"{folder}/{name}.parquet"
            db.execute(f"COPY (SELECT * FROM {name}) TO '{path}' (row_group_size 2)")
            db.execute(f"DROP TABLE {name}; CREATE VIEW {name} AS SELECT * FROM '{path}'")
    return "\n".join(script)


def compare(seed, db, postgres, outcome, tables):
    try:
        expected = Counter(postgres.execute(QueryWriter(seed, for_postgres=True).query()))
    except (psycopg.errors.FeatureNotSupported, psycopg.errors.InternalError_):
        outcome.refused_by_postgres += 1  # it cannot plan some FULL JOINs within subqueries
        return
    rng = random.Random(f"settings {seed}")
    settings = "".join(f"SET {name} = '{rng.choice(SETTINGS[name])}'; " for name in SETTINGS)
    sql = settings + QueryWriter(seed, for_postgres=False).query()
    try:
        actual = Counter(db.execute(sql).fetchall())
        difference = (
            actual != expected and f"missing {expected - actual}, extra {actual - expected}"
        )
    except trawl.Error as error:
        difference = str(error)
    outcome.compared += 1
    outcome.with_rows += bool(expected)
    if difference:
        outcome.differences.append(f"-- seed {seed}\n{tables}\n{sql};\n-- {difference[:500]}")


def fuzz(seeds):
    outcome = Outcome()
    with postgres_server.connect() as postgres, tempfile.TemporaryDirectory() as folder:
        for database, its_seeds in groupby(seeds, lambda seed: seed // QUERIES_PER_DATABASE):
            with trawl.connect() as db:
                tables = load_tables(database, db, postgres, folder)
                for seed in its_seeds:
                    compare(seed, db, postgres, outcome, tables)
    return outcome


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--queries", type=int, default=200_000)
    arguments = parser.parse_args()
    outcome = fuzz(range(arguments.first, arguments.first + arguments.queries))
    print(*sorted(outcome.differences, key=len)[:5], sep="\n\n")
    print(
        f"{outcome.compared} compared ({outcome.with_rows} with rows), "
        f"{len(outcome.differences)} differed, {outcome.refused_by_postgres} refused by PostgreSQL"
    )
    return 1 if outcome.differences else 0


if __name__ == "__main__":
    sys.exit(main())
