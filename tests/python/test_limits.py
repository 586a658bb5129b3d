"""Past a stated limit comes a quick refusal, and a small file cannot claim much memory or time."""

import ctypes
import io
import json
import struct
import warnings

import fastavro
import pyarrow as pa
import pytest
from iceberg_builder import TableBuilder, column, rows_of
from outcomes import IS_SANITIZED, error_of, rows, sqlstate_of
from parquet_builder import integer, long, record, schema_of, sequence, string
from parquet_rewriter import serialize, varint

import trawl

MOST = 2**31 - 1
PLAIN, RLE, DELTA, CODES = 0, 3, 5, 8

RUN_ALONE = """
import sys, trawl
try:
    trawl.connect(memory_limit=sys.argv[2], statement_timeout="30s").execute(sys.argv[1]).fetchall()
    print("none")
except trawl.Error as error:
    print(error.sqlstate)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


@pytest.fixture
def refusal(python):
    """The SQLSTATE of reading a source in a process of its own, which must stay small."""

    def run(source, memory_limit="100GB", select="max(v::TEXT)"):
        sqlstate, peak = python(RUN_ALONE, f"SELECT {select} FROM {source}", memory_limit).split()
        assert IS_SANITIZED or int(peak) < 300_000, f"{peak} kB, and then {sqlstate}"
        return sqlstate

    return run


def test_the_length_of_a_statement(db):
    def of_length(size):
        return f"SELECT length('{'x' * (size - 17)}')"

    assert rows(db, of_length(2**26)) == [(2**26 - 17,)]
    failure = error_of(db, of_length(2**26 + 1))
    assert (failure.sqlstate, len(str(failure)) < 500) == ("54000", True)


@pytest.mark.parametrize("indexed_rows", [0, 1, 2])
@pytest.mark.parametrize("select", ["id", "id, score()"])
def test_fuzzy_words_are_limited_alike_at_any_coverage(warehouse, indexed_rows, select):
    warehouse.execute("CREATE TABLE t (id INT, body TEXT)")
    for number in 1, 2:
        warehouse.execute(f"INSERT INTO t VALUES ({number}, 'word{number}')")
        if number == indexed_rows:
            warehouse.execute("CREATE INDEX ON t USING bm25 (body)")
    for query in ["match('{}', fuzziness => 1)", "parse('{}*')", "phrase('{}', slop => 1)"]:
        between = "* " if "*" in query else " "
        within, beyond = (
            f"SELECT {select} FROM t WHERE body @@@ "
            + query.format(between.join(f"word{i}" for i in range(count)))
            for count in (1024, 1025)
        )
        assert len(rows(warehouse, within)) == (0 if "slop" in query else 2)
        assert sqlstate_of(warehouse, beyond) == "54000"


def test_a_fuzzy_word_matches_any_number_of_words(warehouse):
    warehouse.execute("CREATE TABLE t AS SELECT chr(44032 + i::INT) AS body FROM range(9000) r(i)")
    warehouse.execute("CREATE INDEX ON t USING bm25 (body) WITH (tokenizer = 'whitespace')")
    query = "SELECT count(*) FROM t WHERE body @@@ match('x', fuzziness => 1)"
    assert rows(warehouse, query) == [(9000,)]


def run(count, level):
    return varint(2 * count) + bytes([level])


def levels(*runs):
    return struct.pack("<I", len(b"".join(runs))) + b"".join(runs)


def page(body, values, encoding=PLAIN, size=None):
    details = record(dict(enumerate(map(integer, [values, encoding, RLE, RLE]), 1)))
    header = {1: integer(0), 2: integer(size or len(body)), 3: integer(len(body)), 5: details}
    return serialize(header) + body


def dictionary(entries):
    details = record({1: integer(entries), 2: integer(PLAIN)})
    return serialize({1: integer(2), 2: integer(4), 3: integer(4), 7: details}) + bytes(4)


def with_footer(path, footer, pages=b""):
    path.write_bytes(b"PAR1" + pages + footer + struct.pack("<I", len(footer)) + b"PAR1")
    return f"'{path}'"


def parquet(path, schema, pages, values, row_count=None, codec=0):
    """A file of one chunk, which claims whatever it is told to."""
    chunk = {1: schema[-1][1][1], 2: sequence([integer(PLAIN)]), 3: sequence([string("v")])}
    chunk |= {4: integer(codec), 5: long(values), 6: long(1), 7: long(len(pages)), 9: long(4)}
    count = long(row_count or values)
    group = record({1: sequence([record({2: long(4), 3: record(chunk)})]), 2: long(1), 3: count})
    root = record({4: string("schema"), 5: integer(1)})
    footer = {1: integer(1), 2: sequence([root, *schema]), 3: count, 4: sequence([group])}
    return with_footer(path, serialize(footer), pages)


def list_of_codes(count):
    return dictionary(1) + page(
        levels(run(1, 0), run(count - 1, 1)) + levels(run(count, 3)) + b"\x01" + run(count, 0),
        count,
        CODES,
    )


INT, INTS = schema_of("v", "int"), schema_of("v", ["int"])
WIDE = [record({1: integer(7), 2: integer(MOST), 3: integer(0), 4: string("v")})]
DELTAS = b"".join(map(varint, [2**31, 1, MOST, 0, 0, 0]))
ONE = levels(run(1, 1)) + bytes(4)

CLAIMS = {
    "nulls": ("54000", INT, page(levels(run(MOST, 0)), MOST), MOST),
    "deltas": ("54000", INT, page(levels(run(MOST, 1)) + DELTAS, MOST, DELTA), MOST),
    "empty lists": ("54000", INTS, page(levels(run(MOST, 0)) + levels(run(MOST, 1)), MOST), MOST),
    "one long list": ("54000", INTS, list_of_codes(MOST), MOST, 1),
    "values": ("XX001", INT, page(levels(run(MOST, 1)) + bytes(4), MOST), MOST),
    "rows": ("XX001", INT, page(ONE, 1), 2**44),
    "more rows": ("XX001", INT, page(ONE, 1), 2**62),
    "dictionary": ("XX001", INT, dictionary(MOST) + page(ONE, 1, CODES), 1),
    "width": ("XX001", WIDE, page(bytes(4), 4096), 4096),
    "depth": (
        "XX001",
        [record({3: integer(1), 4: string("v"), 5: integer(1)})] * 50_000 + INT,
        page(ONE, 1),
        1,
    ),
    **{
        f"size under codec {codec}": ("XX001", INT, page(ONE, 1, size=MOST), 1, 1, codec)
        for codec in range(1, 8)
    },
}


@pytest.mark.parametrize("claim", CLAIMS)
def test_what_a_parquet_file_claims(refusal, tmp_path, claim):
    expected, *file = CLAIMS[claim]
    assert refusal(parquet(tmp_path / "f.parquet", *file)) == expected


def test_a_list_within_the_limit_counts_against_memory_limit(refusal, tmp_path):
    source = parquet(tmp_path / "f.parquet", INTS, list_of_codes(2**27), 2**27, 1)
    assert refusal(source, "64MB", "len(v)") == "53200"
    source = parquet(tmp_path / "g.parquet", INTS, list_of_codes(5_000_000), 5_000_000, 1)
    assert rows(trawl.connect(), f"SELECT len(v) FROM {source}") == [(5_000_000,)]


def test_lists_in_a_footer_are_no_longer_than_itself(refusal, tmp_path):
    million_structs = b"\xfc" + varint(1_000_000)
    row_groups_and_chunks = b"\x49" + million_structs + b"\x19" + million_structs
    assert refusal(with_footer(tmp_path / "f.parquet", row_groups_and_chunks)) == "XX001"
    (tmp_path / "f.parquet").write_bytes(b"PAR1" + bytes(20) + b"\xff\xff\xff\xffPAR1")
    assert refusal(f"'{tmp_path}/f.parquet'") == "XX001"


def arrow_file(path, values, new_writer=pa.ipc.new_file):
    table = pa.table({"v": values})
    with new_writer(path, table.schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as out:
        out.write(table)
    assert path.stat().st_size < 100_000
    return f"'{path}'"


@pytest.mark.parametrize("new_writer", [pa.ipc.new_file, pa.ipc.new_stream])
def test_an_arrow_batch_must_fit_into_memory_limit(refusal, tmp_path, new_writer):
    source = arrow_file(tmp_path / "f.arrow", pa.repeat(0, 40_000_000), new_writer)
    assert refusal(source, "64MB") == "53200"


@pytest.mark.parametrize("kind", ["null", "run"])
def test_arrow_elements_that_take_no_bytes(refusal, tmp_path, kind):
    elements = pa.Array.from_buffers(pa.null(), MOST, [None])
    if kind == "run":
        elements = pa.RunEndEncodedArray.from_arrays([MOST], [7])
    source = arrow_file(tmp_path / "f.arrow", pa.ListArray.from_arrays([0, MOST], elements))
    assert refusal(source, select="len(v)") == "54000"


@pytest.mark.parametrize("extension", ["csv", "jsonl"])
def test_an_endless_compressed_line(refusal, tmp_path, extension):
    path = tmp_path / f"f.{extension}.zst"
    start, more = (pa.compress(text, "zstd", asbytes=True) for text in [b'{"v": "', b"x" * 2**24])
    path.write_bytes(start + more * 1000)
    assert refusal(f"'{path}'", "64MB", "count(*)") in ("53200", "54000")


def test_manifests_that_expand_without_end(refusal, tmp_path):
    table = TableBuilder(tmp_path / "t", [column(1, "v", "long")])
    table.add(rows_of(v=(1, [1])))
    table.commit()
    [manifest] = table.folder.glob("metadata/manifest-*.avro")
    with manifest.open("rb") as file:
        reader = fastavro.reader(file)
        schema, [entry] = json.loads(reader.metadata["avro.schema"]), list(reader)

    def rewrite(kind, value, copies, codec):
        extended = {**schema, "fields": [*schema["fields"], {"name": "more", "type": kind}]}
        out = io.BytesIO()
        fastavro.writer(out, extended, [{**entry, "more": value}] * copies, codec)
        manifest.write_bytes(out.getvalue())
        return refusal(table.scan())

    assert rewrite("bytes", bytes(2**20), 1, "bzip2") == "none"
    assert rewrite("bytes", bytes(2**20), 40, "bzip2") == "54000"
    nulls = [{"name": f"n{i}", "type": "null"} for i in range(30_000)]
    assert rewrite({"type": "record", "name": "nulls", "fields": nulls}, {}, 1, "null") == "54000"


def with_checksum(segment):
    digest = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    digest.argtypes, digest.restype = [ctypes.c_char_p, ctypes.c_size_t], ctypes.c_uint64
    return segment[:-8] + struct.pack("<Q", digest(segment[:-8], len(segment) - 8))


@pytest.mark.parametrize(
    ("index", "searches"),
    [
        ("bm25 (s)", ["WHERE s @@@ parse('\"red fox\" w* rex~1') ORDER BY score() DESC LIMIT 3"]),
        ("btree (s)", ["WHERE s = 'red fox w3'", "WHERE s IS NULL"]),
        ("vector (v) WITH (metric = 'l2')", ["ORDER BY v <-> [0, 1] LIMIT 3"]),
    ],
)
def test_a_forged_segment_gives_rows_or_an_error(lake, index, searches):
    with trawl.connect(lake) as db:
        db.execute(
            "CREATE TABLE t AS SELECT i, 'red fox w' || i % 40 AS s, [sin(i), i % 3]::FLOAT[] AS v "
            f"FROM range(300) r(i); CREATE INDEX ON t USING {index}"
        )
    [path] = lake.rglob("*.segment")
    sound = path.read_bytes()
    assert with_checksum(sound) == sound
    for at in range(64, len(sound) - 8, len(sound) // 300):
        path.write_bytes(with_checksum(sound[:at] + b"\xff\xff\xff\x7f" + sound[at + 4 :]))
        with trawl.connect(lake) as db, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for search in searches:
                try:
                    assert all(0 <= i < 300 for (i,) in rows(db, f"SELECT i FROM t {search}"))
                except trawl.Error as failure:
                    assert failure.sqlstate == "XX001"


def test_a_vector_segment_whose_slots_and_entries_disagree_is_not_used(lake):
    count = 300
    with trawl.connect(lake) as db:
        db.execute(
            f"CREATE TABLE t AS SELECT i, [i, 0]::FLOAT[] AS v FROM range({count}) r(i); "
            "CREATE INDEX ON t USING vector (v) WITH (metric = 'l2')"
        )
    [path] = lake.rglob("*.segment")
    sound = path.read_bytes()
    # Each entry has one slot, so the entry starts count up. The slots follow them, padded.
    starts = struct.pack(f"<{count + 1}I", *range(count + 1))
    at = sound.rindex(starts) + len(starts) + -len(starts) % 16
    slots = struct.unpack_from(f"<{count}I", sound, at)
    assert sorted(slots) == list(range(count))
    # Every number stays within its bounds.
    forged = struct.pack(f"<{count}I", *reversed(slots))
    path.write_bytes(with_checksum(sound[:at] + forged + sound[at + len(forged) :]))
    with trawl.connect(lake) as db, pytest.warns(match="sections do not fit together"):
        assert rows(db, "SELECT i FROM t ORDER BY v <-> [0, 0] LIMIT 3") == [(0,), (1,), (2,)]
