"""Statements as large as programs write them. Work that grew with the square would not end."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import trawl


@pytest.mark.parametrize("spell", [str, "'{}'".format], ids=["integers", "texts"])
def test_in_list_of_100_000_values(db, spell):
    column = "i" if spell is str else "i::TEXT"
    values = ", ".join(spell(3 * i) for i in range(100_000))
    sql = f"SELECT count(*) FROM generate_series(1, 1000000) AS g(i) WHERE {column}"
    assert db.execute(f"{sql} IN ({values})").fetchall() == [(99_999,)]
    assert db.execute(f"{sql} NOT IN ({values})").fetchall() == [(900_001,)]
    assert db.execute(f"{sql} NOT IN ({values}, NULL)").fetchall() == [(0,)]


@pytest.mark.parametrize(("join", "rows"), [("JOIN", 51), ("LEFT JOIN", 100), ("FULL JOIN", 149)])
def test_join_of_50_tables(db, join, rows):
    db.execute("CREATE TABLE t AS SELECT i FROM generate_series(1, 100) AS g(i)")
    chain = " ".join(f"{join} t t{n} ON t{n}.i = t{n - 1}.i + 1" for n in range(1, 50))
    assert db.execute(f"SELECT count(*) FROM t t0 {chain}").fetchall() == [(rows,)]


def test_5000_columns(db, tmp_path):
    table = pa.table({f"c{i}": [i, i + 1, None] for i in range(5000)})
    pq.write_table(table, tmp_path / "in.parquet")
    db.execute(f"CREATE TABLE t AS SELECT DISTINCT * FROM '{tmp_path}/in.parquet'")
    db.execute(f"COPY (SELECT * FROM t ORDER BY c0) TO '{tmp_path}/out.parquet'")
    assert pq.read_table(tmp_path / "out.parquet").to_pydict() == table.to_pydict()
    sums = ", ".join(f"sum(c{i})" for i in range(5000))
    assert db.execute(f"SELECT {sums} FROM t").fetchone() == tuple(range(1, 10_000, 2))


@pytest.mark.parametrize("spelled", ["FLOAT[{}]", "vector({})"])
def test_the_width_of_a_vector_is_limited(db, spelled):
    assert db.execute("SELECT NULL::" + spelled.format(2**20)).fetchall() == [(None,)]
    with pytest.raises(trawl.Error, match="between 1 and 1048576"):
        db.execute("SELECT NULL::" + spelled.format(2_000_000_000))


def test_10_000_files(db, tmp_path):
    for i in range(10_000):
        pq.write_table(pa.table({"a": [i]}), tmp_path / f"{i}.parquet")
    found = db.execute(f"SELECT count(*), sum(a) FROM '{tmp_path}/*.parquet'").fetchone()
    assert found == (10_000, sum(range(10_000)))
