"""Writes Iceberg tables file by file, for what PyIceberg cannot write: deletes and version 3."""

import json
import struct
import zlib

import fastavro
import pyarrow as pa
import pyarrow.parquet as pq
from pyroaring import BitMap

ROW_ID, LAST_UPDATED = 2147483540, 2147483539


def column(field_id, name, kind, **more):
    return {"id": field_id, "name": name, "type": kind, "required": False, **more}


def stored(field_id, name, kind):
    return pa.field(name, kind, metadata={"PARQUET:field_id": str(field_id)})


def rows_of(**columns):
    """An Arrow table from name=(field id, values)."""
    arrays = [pa.array(values) for _, values in columns.values()]
    fields = [stored(c[0], n, a.type) for (n, c), a in zip(columns.items(), arrays, strict=True)]
    return pa.table(arrays, schema=pa.schema(fields))


def deletion_vector(bitmap):
    """The blob around a serialized Roaring bitmap."""
    body = b"\xd1\xd3\x39\x64" + struct.pack("<QI", 1, 0) + bitmap
    return struct.pack(">I", len(body)) + body + struct.pack(">I", zlib.crc32(body))


def _record(name, *fields):
    described = [{"field-id": i, "name": n, "type": t} for i, n, t in fields]
    return {"type": "record", "name": name, "fields": described}


def _optional(kind):
    return ["null", kind]


LIST_SCHEMA = _record(
    "manifest_file",
    (500, "path", "string"),
    (502, "spec_id", "int"),
    (517, "content", "int"),
    (515, "sequence_number", "long"),
    (516, "min_sequence_number", "long"),
    (503, "snapshot_id", "long"),
    (504, "added_files", "int"),
    (505, "existing_files", "int"),
    (512, "added_rows", "long"),
    (513, "existing_rows", "long"),
    (520, "first_row_id", _optional("long")),
)


def _entry_schema(partition_types):
    partition = [(1000 + i, f"p{i}", _optional(kind)) for i, kind in enumerate(partition_types)]
    file = _record(
        "r2",
        (134, "content", "int"),
        (100, "path", "string"),
        (101, "format", "string"),
        (102, "partition", _record("r102", *partition)),
        (103, "rows", "long"),
        (104, "size", "long"),
        (135, "equality_ids", _optional({"type": "array", "items": "int"})),
        (143, "referenced", _optional("string")),
        (144, "offset", _optional("long")),
        (145, "length", _optional("long")),
    )
    return _record("manifest_entry", (0, "status", "int"), (2, "file", file))


class TableBuilder:
    """Spec 0 is unpartitioned. Spec 1 has `partitions`: (source id, transform, Avro type).

    A snapshot's id is its sequence number, and it was made that many seconds after 1970.
    """

    def __init__(self, folder, columns, version=2, partitions=(), codec="deflate"):
        self.folder, self.partitions, self.codec = folder, partitions, codec
        (folder / "metadata").mkdir(parents=True)
        fields = [
            {"source-id": source, "field-id": 1000 + i, "name": f"p{i}", "transform": transform}
            for i, (source, transform, _) in enumerate(partitions)
        ]
        self.metadata = {
            "format-version": version,
            "location": str(folder),
            "schemas": [],
            "partition-specs": [{"spec-id": 0, "fields": []}, {"spec-id": 1, "fields": fields}],
            "properties": {},
            "snapshots": [],
        }
        self.manifests, self.pending = [], []
        self.files = self.next_row_id = self.versions = 0
        self.evolve(columns)

    def scan(self, options=""):
        return f"iceberg_scan('{self.folder}'{', ' if options else ''}{options})"

    def evolve(self, columns):
        schemas = self.metadata["schemas"]
        self.metadata["current-schema-id"] = len(schemas)
        schemas.append({"type": "struct", "schema-id": len(schemas), "fields": columns})
        self.save()

    def save(self):
        self.versions += 1
        self.metadata_file = self.folder / "metadata" / f"v{self.versions}.metadata.json"
        self.metadata_file.write_text(json.dumps(self.metadata))

    def _new_path(self, name):
        self.files += 1
        return self.folder / name.format(self.files)

    def _list(self, path, content, rows, partition, **more):
        values = {f"p{i}": value for i, value in enumerate(partition)}
        file = {"content": content, "path": f"file:{path}", "format": path.suffix[1:], "rows": rows}
        self.pending.append({**file, "size": path.stat().st_size, "partition": values, **more})
        return path

    def add(self, rows, partition=(), content=0, equality_ids=None, **options):
        path = self._new_path("{}.parquet")
        pq.write_table(rows, path, **options)
        return self._list(path, content, len(rows), partition, equality_ids=equality_ids)

    def delete_positions(self, by_file, partition=()):
        pairs = sorted((f"file:{path}", at) for path, places in by_file.items() for at in places)
        paths, positions = zip(*pairs, strict=True)
        rows = rows_of(file_path=(2147483546, paths), pos=(2147483545, positions))
        return self.add(rows, partition, content=1)

    def delete_equal(self, rows, ids, partition=()):
        return self.add(rows, partition, content=2, equality_ids=ids)

    def delete_by_vector(self, data_file, positions, partition=(), bitmap=None):
        packed = BitMap(positions)
        packed.run_optimize()
        blob = deletion_vector(bitmap or packed.serialize())
        path = self._new_path("{}.puffin")
        path.write_bytes(b"PFA1" + blob)
        place = {"referenced": f"file:{data_file}", "offset": 4, "length": len(blob)}
        return self._list(path, 1, len(packed), partition, **place)

    def _write_avro(self, name, schema, records, **header):
        path = self._new_path(f"metadata/{name}-{{}}.avro")
        with path.open("wb") as out:
            fastavro.writer(out, schema, records, self.codec, sync_interval=200, metadata=header)
        return str(path)

    def _write_manifest(self, files, spec_id, content, number):
        schema = _entry_schema([kind for _, _, kind in self.partitions] if spec_id else [])
        entries = [{"status": 1, "file": file} for file in files]
        path = self._write_avro("manifest", schema, entries, **{"partition-spec-id": str(spec_id)})
        rows = sum(file["rows"] for file in files)
        has_ids = self.metadata["format-version"] == 3 and content == 0
        counts = (len(files), 0, rows, 0, self.next_row_id if has_ids else None)
        values = (path, spec_id, content, number, number, number, *counts)
        names = [field["name"] for field in LIST_SCHEMA["fields"]]
        self.manifests.insert(0, dict(zip(names, values, strict=True)))
        self.next_row_id += rows if has_ids else 0

    def commit(self, operation="append"):
        number = self.metadata.get("current-snapshot-id", 0) + 1
        first_row_id, groups = self.next_row_id, {}
        for file in self.pending:
            key = (int(bool(file["partition"])), min(file["content"], 1))
            groups.setdefault(key, []).append(file)
        for (spec_id, content), files in groups.items():
            self._write_manifest(files, spec_id, content, number)
        self.pending = []
        snapshot = {
            "snapshot-id": number,
            "parent-snapshot-id": number - 1 or None,
            "sequence-number": number,
            "timestamp-ms": 1000 * number,
            "manifest-list": self._write_avro("snap", LIST_SCHEMA, self.manifests),
            "summary": {"operation": operation},
            "schema-id": self.metadata["current-schema-id"],
            "first-row-id": first_row_id,
            "added-rows": self.next_row_id - first_row_id,
        }
        self.metadata["snapshots"].append(snapshot)
        self.metadata["current-snapshot-id"] = number
        self.save()


def skipped(db, query, what="files skipped by manifests"):
    """What EXPLAIN ANALYZE says was skipped, such as "3 of 4"."""
    report = "\n".join(line for (line,) in db.execute(f"EXPLAIN ANALYZE {query}").fetchall())
    return " ".join(report.split(f"{what}: ")[1].replace(",", " ").split()[:3])
