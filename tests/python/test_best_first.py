"""A top-k, min and max start with the most promising row groups, and answer as in file order."""

import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from scan_reports import analyzed, figure

import trawl

ROWS = 6000
SHAPES = {
    "ascending": lambda draw, i: i // 7,
    "descending": lambda draw, i: -i // 700,
    "drifting": lambda draw, i: i // 40 + draw.randrange(30),
    "few": lambda draw, i: draw.randrange(3 + i // 2000),
    "with NULLs": lambda draw, i: None if 1000 <= i < 1500 or draw.random() < 0.001 else i // 90,
    "only NULLs": lambda draw, i: None,
}
KINDS = {pa.int64(): int, pa.string(): lambda n: f"{'long prefix ' * 8}{n + 5000}"}


def write_log(path, values, kind, **options):
    table = pa.table({"i": range(len(values)), "t": pa.array(values, kind)})
    pq.write_table(table, path, row_group_size=250, **options)


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("kind", KINDS, ids=str)
@pytest.mark.parametrize("shape", SHAPES)
def test_answers_are_those_of_a_stable_sort(tmp_path, shape, kind, threads):
    draw = random.Random(shape)
    numbers = (SHAPES[shape](draw, i) for i in range(ROWS))
    values = [None if n is None else KINDS[kind](n) for n in numbers]
    write_log(tmp_path / "a.parquet", values[:4000], kind, write_page_index=True)
    write_log(tmp_path / "b.parquet", values[4000:], kind, write_statistics=shape != "drifting")
    db = trawl.connect(threads=threads, batch_size=64)
    db.execute(f"CREATE VIEW log AS SELECT * FROM '{tmp_path}/*.parquet'")

    for step in 1, 11:
        rows = [(i % 4000, t) for i, t in enumerate(values) if i % 4000 % step == 0]
        source = "FROM log" + (f" WHERE i % {step} = 0" if step > 1 else "")
        present = [row for row in rows if row[1] is not None]
        absent = [row for row in rows if row[1] is None]
        least, most = (pick((t for _, t in present), default=None) for pick in (min, max))
        assert db.execute(f"SELECT min(t) {source}").fetchall() == [(least,)]
        assert db.execute(f"SELECT max(t), min(t) {source}").fetchall() == [(most, least)]
        assert db.execute(f"SELECT max(t), count(*) {source}").fetchall() == [(most, len(rows))]
        for direction in "ASC", "DESC":
            ordered = sorted(present, key=lambda row: row[1], reverse=direction == "DESC")
            for nulls, expected in ("FIRST", absent + ordered), ("LAST", ordered + absent):
                for count in 1, 30, 900:
                    sql = f"SELECT i, t {source} ORDER BY t {direction} NULLS {nulls} LIMIT {count}"
                    assert db.execute(sql).fetchall() == expected[:count], sql


@pytest.mark.parametrize(
    ("query", "most_rows"),
    [
        ("SELECT t FROM log ORDER BY t DESC LIMIT 10", 250),
        ("SELECT t FROM log WHERE i % 2 = 0 ORDER BY t DESC LIMIT 10", 250),
        ("SELECT max(t) FROM log", 250),
        ("SELECT min(t), max(t) FROM log", 500),
    ],
)
def test_only_the_end_of_a_log_is_read(tmp_path, query, most_rows):
    write_log(tmp_path / "log.parquet", list(range(ROWS)), pa.int64())
    db = trawl.connect(threads=1)
    db.execute(f"CREATE VIEW log AS SELECT * FROM '{tmp_path}/log.parquet'")
    assert figure(analyzed(db, query, "Scan "), "rows") <= most_rows
