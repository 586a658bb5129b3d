"""Statistics as other and older writers leave them are used only where they are sure bounds."""

import io
import struct

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from parquet_rewriter import BINARY, LIST, STRUCT, parse, serialize
from scan_reports import analyzed, figure

import trawl

MIN, MAX, OLD_MIN, OLD_MAX = 6, 5, 2, 1
TYPE_DEFINED, NOT_YET_DEFINED = 1, 9


def write(path, groups, kind, bounds_of, fields, order, writer=b"some writer"):
    """Each row group's `fields` hold `bounds_of` its values. An `order` of None is left out."""
    values = pa.array([value for group in groups for value in group], kind)
    pq.write_table(pa.table({"v": values}), path, row_group_size=len(groups[0]))
    data = path.read_bytes()
    start = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    footer = parse(io.BytesIO(data[start:]))
    for group, stored in zip(groups, footer[4][1][1], strict=True):
        bounds = zip(fields, bounds_of(group), strict=True)
        stored[1][1][1][0][3][1][12] = (STRUCT, {field: (BINARY, bound) for field, bound in bounds})
    footer[6] = (BINARY, writer)
    del footer[7]
    if order:
        footer[7] = (LIST, (STRUCT, [{order: (STRUCT, {})}]))
    tail = serialize(footer)
    path.write_bytes(data[:start] + tail + len(tail).to_bytes(4, "little") + b"PAR1")


def by_magnitude(group):
    return [struct.pack("<i", pick(group, key=abs)) for pick in (min, max)]


def as_signed_numbers(group):
    signed = [struct.unpack("<i", struct.pack("<I", value % 2**32))[0] for value in group]
    return [struct.pack("<i", pick(signed)) for pick in (min, max)]


def as_signed_bytes(group):
    texts = [text.encode() for text in group]
    return [pick(texts, key=lambda text: struct.unpack("b", text[:1])) for pick in (min, max)]


SIGNED = ([[1, -7, 9], [-5, 0, 20]], pa.int32(), by_magnitude)
UNSIGNED = ([[1, 2**32 - 1, 2**32 - 2], [2**31, 2**31 + 1, 2**31 + 2]], pa.uint32())
TEXT = ([["ü", "é", "a"], ["z", "y", "x"]], pa.string(), as_signed_bytes)
CASES = {
    "an unknown order": (*SIGNED, (MIN, MAX), NOT_YET_DEFINED),
    "old bounds of unsigned numbers": (*UNSIGNED, as_signed_numbers, (OLD_MIN, OLD_MAX), None),
    "old bounds of text": (*TEXT, (OLD_MIN, OLD_MAX), None),
    "old bounds beside an order": (*TEXT, (OLD_MIN, OLD_MAX), TYPE_DEFINED),
    "new bounds without an order": (*TEXT, (MIN, MAX), None),
    "an old parquet-mr": (*TEXT, (MIN, MAX), TYPE_DEFINED, b"parquet-mr version 1.9.0 (build a)"),
}


@pytest.mark.parametrize("case", CASES)
def test_bounds_in_another_order_hide_no_row(tmp_path, case):
    write(tmp_path / "t.parquet", *CASES[case])
    values = sorted(value for group in CASES[case][0] for value in group)
    db = trawl.connect(threads=1)
    db.execute(f"CREATE VIEW t AS SELECT * FROM '{tmp_path}/t.parquet'")
    for function, direction, expected in ("min", "ASC", values[0]), ("max", "DESC", values[-1]):
        assert db.execute(f"SELECT {function}(v) FROM t").fetchall() == [(expected,)]
        assert db.execute(f"SELECT v FROM t ORDER BY v {direction} LIMIT 1").fetchall() == [
            (expected,)
        ]
    for value in values:
        assert db.execute("SELECT v FROM t WHERE v = $1", [value]).fetchall() == [(value,)]


@pytest.mark.parametrize("order", [None, TYPE_DEFINED])
@pytest.mark.parametrize("fields", [(MIN, MAX), (OLD_MIN, OLD_MAX)])
def test_any_bounds_of_signed_numbers_skip_row_groups(db, tmp_path, fields, order):
    path = tmp_path / "t.parquet"
    write(path, [[-3, -1], [4, 6]], pa.int32(), as_signed_numbers, fields, order)
    report = analyzed(db, f"SELECT v FROM '{path}' WHERE v > 5", "Scan ")
    assert figure(report, "row groups skipped by statistics") == 1
