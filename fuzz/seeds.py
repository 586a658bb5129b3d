"""Writes a first corpus for each target into the given folder, one subfolder for each."""

import contextlib
import io
import json
import re
import struct
import sys
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import trawl

ROOT = Path(__file__).resolve().parents[1]
FIXTURES = ROOT / "tests" / "python" / "fixtures"

# In the order of the cases in segments.cpp: a column's type, its index, its rows and row i's value.
INDEXED_COLUMNS = [
    ("TEXT", "bm25 (c)", 300, "repeat('red ', i % 3) || 'fox w' || i % 20 || ' redder fox'"),
    ("BIGINT", "btree (c)", 200, "least(i, 20)"),
    ("TEXT", "btree (c)", 200, "'k' || least(i, 20)"),
    ("DECIMAL(30, 2)", "btree (c)", 40, "i % 9"),
    ("BIGINT[]", "bitmap (c)", 200, "[i % 2, nullif(i % 20, 3)]"),
    ("FLOAT[]", "vector (c) WITH (metric = 'l2')", 600, "[sin(i), cos(3 * i)]"),
    ("DOUBLE[]", "vector (c) WITH (metric = 'cosine')", 600, "[sin(i), cos(3 * i)]"),
    ("FLOAT[][]", "vector (c) WITH (metric = 'dot')", 300, "[[sin(i), 1], [2, cos(i)]]"),
]


def sql() -> Iterator[bytes]:
    for path in sorted((ROOT / "tests" / "slt").rglob("*.slt")):
        record = rb"^(?:statement|query).*\n((?:(?!----).+\n)+)"
        yield from re.findall(record, path.read_bytes(), re.MULTILINE)


def text_queries() -> Iterator[bytes]:
    yield b'title:(+a -"b c"~2)^1.5 AND NOT d* OR e~1 f\\:g'
    yield b'"a b" or -c d'
    yield b'bool(+any("a b") -phrase("c d" 1) boost(2 prefix("e")))'


def avro() -> Iterator[bytes]:
    def sized(text: bytes) -> bytes:
        """After its length, as a zigzag varint of two bytes."""
        return bytes([2 * len(text) & 127 | 128, len(text) >> 6]) + text

    fixed = {"type": "fixed", "name": "f", "size": 1}
    types = [["null", "long"], {"type": "array", "items": "string"}, fixed, "f"]
    fields = [{"name": f"c{i}", "type": t, "field-id": i} for i, t in enumerate(types)]
    schema = json.dumps({"type": "record", "name": "r", "fields": fields}).encode()
    record, marker = b"\x02\x04\x02\x02a\x00bc", bytes(range(16))
    yield schema + b"\n" + record
    for codec, block in (b"null", record), (b"deflate", zlib.compress(record)[2:-4]):
        header = b"".join(map(sized, (b"avro.schema", schema, b"avro.codec", codec)))
        yield b"Obj\x01\x04" + header + b"\x00" + marker + b"\x02" + sized(block) + marker


def deletion_vectors() -> Iterator[bytes]:
    one_bitmap = struct.pack("<QI", 1, 0)
    yield one_bitmap + struct.pack("<IIHHIHH", 12346, 1, 0, 1, 16, 3, 9)  # an array
    yield one_bitmap + struct.pack("<IBHHHHH", 12347, 1, 0, 9, 1, 5, 9)  # a run
    yield one_bitmap + struct.pack("<IIHHI", 12346, 1, 0, 8191, 16) + b"\x01" * 8192  # bits


def pages() -> Iterator[bytes]:
    yield bytes(8)
    file = io.BytesIO()
    pq.write_table(pa.table({"n": [1, None], "s": ["a", "b"]}), file, 1, store_schema=False)
    written = file.getvalue()
    yield bytes([8, 0, 0, 0, 0]) + written[-8 - int.from_bytes(written[-8:-4], "little") : -8]


def with_ranges(segment: bytes, ranges: dict[bytes, int]) -> bytes:
    """Its body under an empty signature, as so many rows of each file. The checksum is left 0."""
    (body_size,) = struct.unpack_from("<Q", segment, len(segment) - 64)
    header = bytes(40) + struct.pack("<Q", len(ranges))
    for path, rows in ranges.items():
        header += struct.pack("<Q", len(path)) + path + struct.pack("<4Q", 0, 0, 0, rows)
    return segment[: 64 + body_size] + header + struct.pack("<Q56x", body_size)


def segments() -> Iterator[bytes]:
    for case, (type_name, index, most_rows, value) in enumerate(INDEXED_COLUMNS):
        for rows in 12, most_rows:
            with tempfile.TemporaryDirectory() as folder, trawl.connect(folder, threads=1) as db:
                db.execute(
                    f"CREATE TABLE t AS SELECT CASE WHEN i <> 7 THEN ({value})::{type_name} END c "
                    f"FROM generate_series(1, {rows}) s(i)"
                )
                db.execute(f"CREATE INDEX ON t USING {index}")
                segment = next(Path(folder).rglob("*.segment")).read_bytes()
            for ranges in {b"live": rows}, {b"gone": 5, b"live": rows - 5}:
                yield bytes([case]) + with_ranges(segment, ranges)


def plans() -> Iterator[bytes]:
    """The stored plans, and those of the SQL tests that need no other tables."""
    stored = json.loads((FIXTURES / "plans_version_1.json").read_text())
    analytic = json.loads((FIXTURES / "analytic_plans_version_1.json").read_text())
    yield from (bytes.fromhex(query["plan"]) for query in stored["queries"] + analytic)
    with trawl.connect(enable_external_access=False) as db:
        db.execute(stored["setup"])
        for query in sql():
            if query.startswith((b"SELECT", b"WITH")):
                with contextlib.suppress(trawl.Error):
                    yield db.sql(query.decode()).serialize()


def main() -> None:
    for seeds in avro, deletion_vectors, pages, plans, segments, sql, text_queries:
        folder = Path(sys.argv[1]) / seeds.__name__
        folder.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds()):
            (folder / f"seed-{number}").write_bytes(seed)


if __name__ == "__main__":
    main()
