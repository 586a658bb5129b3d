"""The traps in ../shared/cases, whose expected rows are PostgreSQL's."""

import datetime
import itertools
import json
import math
import re
from decimal import Decimal
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import trawl
from bench.answers import difference

FOLDER = Path(__file__).resolve().parents[3] / "shared" / "cases"
MISSING = pytest.param(None, marks=pytest.mark.skip(reason=f"{FOLDER} is missing"))
CASES = [pytest.param(path, id=path.stem) for path in sorted(FOLDER.glob("*.json"))] or [MISSING]
VARIANTS = {
    "force_build_side": ["auto", "left", "right"],
    "disabled_rules": ["", "all"],
    "verify_plans": [False, True],
    "threads": [1, 4],
}


def as_in_json(value):
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    return value.isoformat() if isinstance(value, datetime.date) else value


def move_tables_to_parquet(db, setup, folder):
    for name in re.findall(r"CREATE TABLE (\w+)", "\n".join(setup)):
        table = db.sql(f"SELECT * FROM {name}").to_arrow()
        pq.write_table(table, folder / f"{name}.parquet", row_group_size=2)
        db.execute(f"DROP TABLE {name}")
        db.execute(f"CREATE VIEW {name} AS SELECT * FROM '{name}.parquet'")


def fault(rows_of, query):
    try:
        rows = rows_of(query["sql"])
    except trawl.Error as error:
        return None if error.sqlstate == query.get("error") else f"{error.sqlstate}: {error}"
    if "error" in query:
        return f"{rows} instead of error {query['error']}"
    actual = [[as_in_json(value) for value in row] for row in rows]
    return difference(actual, query["rows"], ordered=query["ordered"])


@pytest.mark.parametrize("storage", ["memory", "parquet"])
@pytest.mark.parametrize("path", CASES)
def test_case(db, tmp_path, monkeypatch, path, storage):
    case = json.loads(path.read_text(), parse_float=Decimal)
    monkeypatch.chdir(tmp_path)
    for statement in case["setup"]:
        db.execute(statement)
    if storage == "parquet":
        move_tables_to_parquet(db, case["setup"], tmp_path)

    for values in itertools.product(*VARIANTS.values()):
        settings = [f"SET {name} = '{value}'" for name, value in zip(VARIANTS, values, strict=True)]
        db.execute("; ".join(settings))
        found = {
            q["sql"]: fault(lambda sql: db.execute(sql).fetchall(), q) for q in case["queries"]
        }
        faults = {sql: text for sql, text in found.items() if text}
        assert faults == {}, settings
