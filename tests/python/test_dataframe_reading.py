"""The options with which the DataFrame API reads a table, and how a relation shows itself."""

import html
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import trawl


def image(id):
    return None if id == 3 else bytes([id]) * (1000 * id)


@pytest.fixture(params=["memory", "parquet", "iceberg"])
def stored(request, tmp_path):
    """A database whose table `t` has the ids 0 to 29, in three files unless it is in memory."""
    db = trawl.connect(tmp_path / "lake" if request.param == "iceberg" else None, verify_plans=True)
    if request.param != "parquet":
        db.execute("CREATE TABLE t (id BIGINT, image BYTEA)")
    for first in 0, 10, 20:
        ids = range(first, first + 10)
        rows = pa.table({"id": ids, "image": [image(id) for id in ids]})
        if request.param == "parquet":
            pq.write_table(rows, tmp_path / f"{first:02}.parquet")
        else:
            db.append("t", rows)
    if request.param == "parquet":
        db.execute(f"CREATE EXTERNAL TABLE t LOCATION '{tmp_path}/*.parquet'")
    return db


in_files = pytest.mark.parametrize("stored", ["parquet", "iceberg"], indirect=True)


@in_files
def test_metadata_columns_and_named_files(stored):
    rows = stored.table("t", metadata_columns=["_pos", "_file"])
    assert rows.columns == ["id", "image", "_pos", "_file"]
    assert sorted(rows.select("id", "_pos")) == [(id, id % 10) for id in range(30)]
    files = dict(rows.select("id", "_file"))
    two = stored.table("t", files=[files[25], files[0]]).select("id")
    assert sorted(two) == [(id,) for id in [*range(10), *range(20, 30)]]
    assert stored.table("t", files=[]).fetchall() == []
    with pytest.raises(trawl.OperationalError, match="is not a data file"):
        stored.table("t", files=["elsewhere.parquet"])
    with pytest.raises(trawl.ProgrammingError, match=r"This relation has .*_file"):
        stored.table("t", metadata_columns=["_nothing"])


def test_hidden_columns_last_until_a_select(stored):
    last = stored.table("t").filter("id > 3").order_by("id DESC").limit(1)
    assert last.select("_row_offset").fetchall() == [(29,)]
    with pytest.raises(trawl.ProgrammingError, match="does not exist"):
        last.select("id").select("_row_offset")


def test_deleted_rows(warehouse, db):
    warehouse.execute("CREATE TABLE t AS SELECT id, 'a' AS s, [1.0]::REAL[] v FROM range(4) r(id)")
    warehouse.execute("DELETE FROM t WHERE id = 1")
    rows = warehouse.table("t", include_deleted=True)
    assert rows.columns == ["id", "s", "v", "_deleted"]
    marked = rows.select("id", "_deleted")
    assert marked.fetchall() == [(id, id == 1) for id in range(4)]
    assert warehouse.deserialize(marked.serialize()).fetchall() == marked.fetchall()
    from_sql = warehouse.sql("FROM iceberg_scan('t', include_deleted => true)")
    for search in (
        lambda: rows.filter("id > 0").search("s", "a"),
        lambda: rows.nearest("v", [1.0]),
        lambda: warehouse.table("t").search("s", "a", include_deleted=True),
        lambda: from_sql.search("s", "a").fetchall(),
    ):
        with pytest.raises(trawl.NotSupportedError, match="cannot include deleted rows"):
            search()
    db.execute("CREATE TABLE t (id INT)")
    with pytest.raises(trawl.ProgrammingError, match="needs an Iceberg table"):
        db.table("t", include_deleted=True)


@in_files
def test_materialization_overrules_the_estimates(stored):
    def run(when, shape):
        relation = shape(stored.table("t", materialization=when))
        return relation.explain().count("Take"), relation.fetchall()

    top = [(id, image(id)) for id in range(29, 1, -1)]
    assert run("early", lambda t: t.order_by("id DESC").limit(1)) == (0, top[:1])
    assert run("late", lambda t: t.order_by("id DESC").limit(100).limit(28)) == (1, top)
    assert run("late", lambda t: t.filter("id <> 0").order_by("id DESC").limit(28)) == (1, top)
    assert run("late", lambda t: t.filter("id > 1")) == (1, top[::-1])
    assert run("auto", lambda t: t.filter("id > 1")) == (0, top[::-1])


def test_descriptors_are_read_on_demand(stored):
    table = stored.table("t", descriptors=["image"])
    assert table.columns == ["id", "image"]
    some = table.filter("id % 3 = 0").order_by("id DESC").select("id", "image")
    found = dict(some)
    assert found.pop(3) is None
    assert found == {id: d for id, d in stored.deserialize(some.serialize()) if d}
    for id, descriptor in found.items():
        assert descriptor["size"] == len(image(id))
        assert some.read_binary("image", descriptor) == image(id)
    plain = stored.table("t")
    assert plain.read_binary("image", found[12], 11_990) == image(12)[11_990:]
    assert plain.read_binary("image", found[12], 5, 3) == image(12)[5:8]
    assert plain.read_binary("image", found[12], 2**62, 2**62) == b""
    with pytest.raises(trawl.OperationalError, match="no value at this descriptor"):
        plain.read_binary("image", found[12] | {"size": 1})
    with pytest.raises(trawl.ProgrammingError, match="a descriptor must be"):
        plain.read_binary("image", None)
    with pytest.raises(trawl.ProgrammingError, match="not BYTEA"):
        stored.table("t", descriptors=["id"])


@pytest.mark.parametrize("stored", ["iceberg"], indirect=True)
def test_a_descriptor_outlives_other_rows_but_not_its_own(stored):
    table = stored.table("t", descriptors=["image"])
    found = dict(table)
    stored.execute("DELETE FROM t WHERE id < 12")
    assert table.read_binary("image", found[25]) == image(25)
    with pytest.raises(trawl.OperationalError, match="no value at this descriptor"):
        table.read_binary("image", found[11])


def test_a_relation_shows_as_a_table(db):
    relation = db.sql("VALUES (1, '北京'), (200, NULL)").select(n="column1", city="column2")
    assert repr(relation).splitlines() == [
        "┌─────────┬──────┐",
        "│ n       │ city │",
        "│ INTEGER │ TEXT │",
        "├─────────┼──────┤",
        "│       1 │ 北京 │",
        "│     200 │ NULL │",
        "└─────────┴──────┘",
        "2 rows",
    ]
    assert "│ column_name │" in repr(db.sql("DESCRIBE SELECT 1"))


def test_only_the_first_rows_and_columns_are_shown(db, monkeypatch, capsys):
    monkeypatch.setenv("COLUMNS", "60")
    endless = db.sql("FROM range(1000000000000000) r(i)")
    wide = endless.select("i", **{f"c{n}": "repeat('x', 500)" for n in range(9)})
    lines = repr(wide).splitlines()
    assert lines[-1] == "first 10 rows, 2 of 10 columns"
    assert max(map(len, lines)) <= 60
    assert "x… │" in lines[4]
    endless.show(3)
    assert capsys.readouterr().out.endswith("first 3 rows\n")


def test_shown_text_is_escaped(db):
    text = '<b a="\'">&\x1b[2J\n\u202e'
    db.register("t", pa.table({text: [text]}))
    spelled = r"""<b a="'">&\x1b[2J\n\u202e"""
    assert repr(db.table("t")).count(spelled) == 2
    page = db.table("t")._repr_html_()
    tags = {"table", "thead", "tbody", "tr", "th", "td", "br", "small", "p"}
    assert set(re.findall(r"</?(\w*)", page)) == tags
    assert html.unescape(page).count(spelled) == 2


def test_a_relation_that_fails_still_shows(db):
    failing = db.sql("SELECT '<i>'::TEXT AS s FROM range(1)").select("s::INT")
    assert "cannot be read" in repr(failing)
    assert "&lt;i&gt;" in failing._repr_html_()


def test_explain_analyze_gives_a_tree_with_rows(db):
    relation = db.sql("FROM range(100) r(i)").filter("i % 2 = 0").order_by("i DESC").limit(3)
    lines = relation.explain(analyze=True).splitlines()
    assert any("└─ TopK 3" in line and "rows: 3," in line for line in lines)
    assert any("Scan" in line and "rows: 50," in line for line in lines)
    assert any(line.startswith("Execution time") for line in lines)
