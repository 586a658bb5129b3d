"""Writes a first corpus for each target into the given folder, one subfolder for each."""

import json
import re
import struct
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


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


def main() -> None:
    for seeds in avro, deletion_vectors, pages, sql, text_queries:
        folder = Path(sys.argv[1]) / seeds.__name__
        folder.mkdir(parents=True, exist_ok=True)
        for number, seed in enumerate(seeds()):
            (folder / f"seed-{number}").write_bytes(seed)


if __name__ == "__main__":
    main()
