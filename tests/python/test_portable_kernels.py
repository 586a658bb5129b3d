"""The kernels for older processors, run under QEMU, give the answers of this processor's."""

import platform
import shutil
import subprocess

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from outcomes import IS_SANITIZED

pytestmark = pytest.mark.skipif(
    platform.machine() != "x86_64" or not shutil.which("qemu-x86_64") or IS_SANITIZED,
    reason="this needs qemu-x86_64, and a build without a sanitizer",
)

ROWS = 6000
WIDTH = 43
TARGET = f"{[n / 8 - 2 for n in range(WIDTH)]}::vector({WIDTH})"
SCANS = [
    "SELECT count(n), sum(n), sum(id), min(x), max(body), count(tag) FROM 'rows.parquet'",
    "SELECT tag, count(*), sum(n) FROM 'rows.parquet' WHERE n % 3 = 0 GROUP BY 1 ORDER BY 1",
    "SELECT sum(id) FROM 'rows.parquet' WHERE tag IN ('t1', 't7') AND small > 20",
    "SELECT sum(id) FROM 'rows.parquet' WHERE body LIKE '%w17 w3%'",
    "SELECT sum(id) FROM 'rows.parquet' WHERE id IN (SELECT n FROM 'rows.parquet' WHERE small = 3)",
    "SELECT count(n), sum(length(body)) FROM 'rows.csv'",
    *(
        f"SELECT id, v {distance} {TARGET} FROM 'rows.parquet' ORDER BY 2, 1 LIMIT 5"
        for distance in ("<->", "<=>", "<#>", "<+>")
    ),
]
BUILD = [
    "CREATE TABLE t AS SELECT * FROM 'rows.parquet'",
    "CREATE INDEX ON t USING bm25 (body)",
    "CREATE INDEX ON t USING vector (v) WITH (metric = 'l2')",
]
SEARCHES = [
    "SELECT id, score() FROM t WHERE body @@@ 'w5 café w80' ORDER BY 2 DESC, 1 LIMIT 20",
    "SELECT count(*) FROM t WHERE body ### 'w17 w3'",
    f"SELECT id, v <-> {TARGET} FROM t ORDER BY 2 LIMIT 10",
    f"SELECT id FROM t WHERE small < 10 ORDER BY v <-> {TARGET} LIMIT 10",
    "SELECT q.id, near.id FROM t q, LATERAL (SELECT id FROM 'rows.parquet' r "
    "ORDER BY r.v <-> q.v LIMIT 3) near WHERE q.id < 20 ORDER BY 1, 2",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernels")
    draw = np.random.default_rng(1)
    words = np.array([f"w{n}" for n in range(90)] + ["Café", 'a,"b"'])
    centres = draw.normal(size=(30, WIDTH))[draw.integers(30, size=ROWS)]
    vectors = (centres + draw.normal(size=(ROWS, WIDTH)) / 3).astype(np.float32)
    table = pa.table(
        {
            "id": range(ROWS),
            "n": pa.array(draw.integers(ROWS, size=ROWS), mask=draw.random(ROWS) < 0.2),
            "small": draw.integers(100, size=ROWS, dtype=np.int32),
            "x": pa.array(draw.random(ROWS), mask=draw.random(ROWS) < 0.5),
            "tag": pa.array([f"t{n % 11}" for n in range(ROWS)], mask=draw.random(ROWS) < 0.1),
            "body": [" ".join(draw.choice(words, 25)) for _ in range(ROWS)],
            "v": pa.FixedSizeListArray.from_arrays(vectors.ravel(), WIDTH),
        }
    )
    pq.write_table(table, folder / "rows.parquet", use_dictionary=["n", "small", "tag"])
    pyarrow.csv.write_csv(table.drop_columns("v"), folder / "rows.csv")
    return folder


# None with AVX2, since QEMU 7.2 gets a gather wrong whose indices are in ymm4.
@pytest.mark.parametrize("processor", ["Nehalem", "Westmere"])
def test_answers_are_the_same(command, folder, tmp_path, processor):
    def run(statements, *prefix):
        arguments = [part for statement in statements for part in ("-c", statement)]
        done = subprocess.run(
            [*prefix, command, tmp_path / "lake", *arguments], cwd=folder, capture_output=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    emulator = "qemu-x86_64", "-cpu", processor
    run(BUILD, *emulator)
    expected = run(SCANS + SEARCHES)
    assert expected.count("\n") > 150
    assert run(SCANS + SEARCHES, *emulator) == expected
