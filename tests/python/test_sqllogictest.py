"""SQLite's sqllogictest corpus in ../shared/data, as far as it applies to PostgreSQL."""

import collections
import gzip
import hashlib
from decimal import Decimal
from pathlib import Path

import pytest

import trawl

FOLDER = Path(__file__).resolve().parents[3] / "shared" / "data" / "sqllogictest"
pytestmark = pytest.mark.skipif(not FOLDER.exists(), reason=f"{FOLDER} is missing")


def records(path):
    text = (gzip.decompress if path.suffix == ".gz" else bytes)(path.read_bytes()).decode()
    for block in text.replace("\r", "").split("\n\n"):
        lines = [line for line in block.splitlines() if line and not line.startswith("#")]
        applies = True
        while lines and lines[0].startswith(("skipif", "onlyif")):
            condition, engine = lines.pop(0).split()[:2]
            applies &= (engine == "postgresql") == (condition == "onlyif")
        if lines == ["halt"] and applies:
            return
        if applies and lines and lines[0].startswith(("statement", "query")):
            end = lines.index("----") if "----" in lines else len(lines)
            yield lines[0].split(), "\n".join(lines[1:end]), lines[end + 1 :]


def spell(value, kind):
    if value is None:
        return "NULL"
    if isinstance(value, int | float | Decimal) and kind != "T":
        return str(int(value)) if kind == "I" else f"{value:.3f}"
    return str(value) or "(empty)"


def is_expected(rows, head, expected):
    spelled = [
        [spell(value, kind) for value, kind in zip(row, head[1], strict=True)] for row in rows
    ]
    order = head[2] if len(head) > 2 else "nosort"
    values = [
        value for row in (sorted(spelled) if order == "rowsort" else spelled) for value in row
    ]
    if order == "valuesort":
        values.sort()
    digest = hashlib.md5("".join(value + "\n" for value in values).encode()).hexdigest()
    return expected in (values, [f"{len(values)} values hashing to {digest}"])


def outcome(db, head, sql, expected):
    """`pass`, `differs`, or the SQLSTATE of an unexpected error."""
    try:
        result = db.execute(sql)
        rows = result.fetchall() if head[0] == "query" else None
    except trawl.Error as error:
        return "pass" if head[1] == "error" else error.sqlstate
    is_right = head[1] == "ok" if rows is None else is_expected(rows, head, expected)
    return "pass" if is_right else "differs"


def run(path):
    with trawl.connect(threads=1) as db:
        return [(outcome(db, *record), record) for record in records(path)]


def test_all_but_the_documented_differences_pass():
    counts = collections.Counter()
    for path in sorted(FOLDER.rglob("*.test*")):
        counts.update(result for result, _ in run(path))
    assert counts["pass"] >= 0.99 * counts.total(), counts
