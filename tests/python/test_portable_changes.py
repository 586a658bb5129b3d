"""The SQL logic tests of changing rows, run on their oracle, PostgreSQL, and on Iceberg tables."""

import re
from pathlib import Path

import psycopg
import pytest

import trawl
from bench import postgres_server

FOLDER = Path(__file__).parents[1] / "slt" / "changes"
PORTABLE = [
    path
    for path in sorted(FOLDER.glob("*.slt"))
    if path.read_text().startswith("# Also runs on PostgreSQL.")
]


@pytest.fixture(scope="module")
def postgres():
    if not postgres_server.find_programs():
        pytest.skip("needs a PostgreSQL server")
    with postgres_server.connect() as connection:
        yield connection


def check(db, heading, body):
    sql, _, expected = body.partition("\n----")
    match heading.split():
        case ["statement", "ok"]:
            db.execute(sql)
        case ["statement", "count", count]:
            assert db.execute(sql).rowcount == int(count), sql
        case ["statement", "error", sqlstate]:
            with pytest.raises((psycopg.Error, trawl.Error)) as raised:
                db.execute(sql)
            assert raised.value.sqlstate == sqlstate, sql
        case ["query", "rowsort"]:
            rows = [
                " ".join("NULL" if value is None else str(value) for value in row)
                for row in db.execute(sql).fetchall()
            ]
            assert sorted(rows) == sorted(expected.strip().splitlines()), sql
        case other:
            assert other[0] == "variant"


def check_all(db, text):
    for record in re.sub(r"(?m)^#.*\n", "", text).split("\n\n"):
        heading, _, body = record.strip("\n").partition("\n")
        if heading:
            check(db, heading, body)


@pytest.mark.parametrize("path", PORTABLE, ids=lambda path: path.stem)
def test_postgresql_passes(postgres, path):
    postgres.execute(f'CREATE SCHEMA "{path.stem}"; SET search_path = "{path.stem}"')
    check_all(postgres, path.read_text())


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("path", PORTABLE, ids=lambda path: path.stem)
def test_iceberg_tables_pass(tmp_path, path, version):
    options = rf"\1 WITH (format_version = {version})"
    with trawl.connect(tmp_path) as db:
        db.execute("SET verify_plans = true")
        check_all(db, re.sub(r"(CREATE TABLE \w+ \(.*\))", options, path.read_text()))
