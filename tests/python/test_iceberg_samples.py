"""Tables that other engines wrote. They have moved, and their old paths must never be opened."""

import datetime
import decimal
import json
from pathlib import Path

import pyarrow as pa
import pytest

SAMPLES = Path(__file__).resolve().parents[3] / "shared" / "data" / "iceberg"
if not SAMPLES.is_dir():
    pytest.skip(f"{SAMPLES} is missing", allow_module_level=True)
EXPECTED = json.loads((SAMPLES / "expected.json").read_text())


def as_json(value):
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, bytes):
        return value.hex()
    assert isinstance(value, decimal.Decimal)
    return str(value)


def call(function, path):
    return f"{function}('{path}', allow_moved_paths => true)"


@pytest.mark.parametrize("by_file", [False, True])
@pytest.mark.parametrize("name", EXPECTED)
def test_rows(db, name, by_file):
    expected = EXPECTED[name]
    scan = call("iceberg_scan", SAMPLES / name / (expected["metadata_file"] if by_file else ""))
    db.execute("SET verify_plans = true")
    table: pa.Table = db.sql(f"SELECT * FROM {scan}").to_arrow()
    assert table.column_names == expected["columns"]
    assert len(table) == expected["row_count"]
    assert db.execute(f"SELECT count(*) FROM {scan}").fetchall() == [(expected["row_count"],)]
    if "rows" in expected:
        rows = [json.dumps(list(row.values()), default=as_json) for row in table.to_pylist()]
        assert sorted(rows) == sorted(map(json.dumps, expected["rows"]))
    for column, total in expected.get("sums", {}).items():
        [(found,)] = db.execute(f"SELECT sum({column}) FROM {scan}").fetchall()
        assert found == decimal.Decimal(total)


@pytest.mark.parametrize("name", [name for name in EXPECTED if "rows" in EXPECTED[name]])
def test_pruning_loses_no_row(db, name):
    scan = call("iceberg_scan", SAMPLES / name)
    table = db.sql(f"SELECT * FROM {scan}").to_arrow()
    for field in (field for field in table.schema if not pa.types.is_nested(field.type)):
        values = table[field.name].to_pylist()
        for value in set(values):
            test = "IS NULL" if value is None else "= $1"
            query = f'SELECT count(*) FROM {scan} WHERE "{field.name}" {test}'
            found = db.execute(query, [] if value is None else [value]).fetchall()
            assert found == [(values.count(value),)], (field.name, value)


@pytest.mark.parametrize("name", EXPECTED)
def test_listings(db, name):
    snapshots = call("iceberg_snapshots", SAMPLES / name)
    current = db.execute(f"SELECT snapshot_id FROM {snapshots} WHERE 'main' = ANY(refs)").fetchall()
    assert current == [(int(EXPECTED[name]["current_snapshot_id"]),)]
    files = db.execute(f"SELECT file_path FROM {call('iceberg_files', SAMPLES / name)}").fetchall()
    assert files
    assert all(Path(path).is_relative_to(SAMPLES / name) for (path,) in files)
    assert all(Path(path).is_file() for (path,) in files)
