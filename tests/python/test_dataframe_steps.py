"""The relational steps of the DataFrame API: their rows, their plans and their errors."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import trawl
from trawl import col

PEOPLE = [
    {"id": i, "city": [None, "Oslo", "Lima", "Pune"][i % 4], "age": (i * 37) % 90}
    for i in range(200)
]
CITIES = [("Oslo", "NO"), ("Lima", "PE"), ("Graz", "AT")]


@pytest.fixture
def people(db):
    db.register("source", pa.Table.from_pylist(PEOPLE))
    db.execute("CREATE TABLE people AS FROM source; CREATE TABLE cities (city TEXT, country TEXT)")
    db.executemany("INSERT INTO cities VALUES (?, ?)", CITIES)
    db.execute("SET verify_plans = true")
    return db.table("people")


def ids(relation):
    return [row[0] for row in relation.select("id").fetchall()]


SAME_AS_SQL = {
    "SELECT * FROM people": lambda p, c: p,
    "SELECT id FROM people WHERE age > 30 AND city = 'Oslo'": lambda p, c: (
        p.filter("age > ?", [30]).filter("city = $1", ["Oslo"]).select("id")
    ),
    "SELECT id, age + 1 AS next, age * 2 AS twice FROM people": lambda p, c: p.select(
        "id", "age + ? AS next", twice="age * ?", parameters=[1, 2]
    ),
    "SELECT * EXCLUDE (city) FROM people": lambda p, c: p.select("* EXCLUDE (city)"),
    "SELECT * FROM people ORDER BY age DESC, id LIMIT 5 OFFSET 2": lambda p, c: p.order_by(
        col("age").desc(), "id"
    ).limit(5, 2),
    "SELECT id FROM people ORDER BY age % 7, 1 DESC LIMIT 9": lambda p, c: (
        p.order_by("age % 7", "1 DESC").limit(9).select("id")
    ),
    "SELECT city, count(*) AS n, max(age) FROM people GROUP BY city HAVING count(*) > 1"
    " ORDER BY city NULLS FIRST": lambda p, c: (
        p.group_by("city").agg("count(*) AS n", "max(age)").filter("n > 1")
    ).order_by("city NULLS FIRST"),
    "SELECT sum(age) FROM people": lambda p, c: p.order_by("age").group_by().agg("sum(age)"),
    "SELECT * FROM people JOIN cities USING (city)": lambda p, c: p.join(c, "city"),
    "SELECT * FROM people FULL JOIN cities USING (city)": lambda p, c: p.join(c, ["city"], "full"),
    "SELECT id, country FROM people LEFT JOIN cities ON people.city = cities.city AND age > 3": (
        lambda p, c: p.join(c, "people.city = cities.city AND age > ?", "left", [3]).select(
            ["id", "country"]
        )
    ),
    "SELECT * FROM people ANTI JOIN cities USING (city)": lambda p, c: p.join(c, "city", "anti"),
    "SELECT id, country FROM people, cities": lambda p, c: p.join(c, []).select("id", "country"),
    "SELECT * FROM people WHERE city IN (SELECT city FROM cities)": lambda p, c: p.filter(
        "city IN (SELECT city FROM cities)"
    ),
    "SELECT city FROM people UNION SELECT city FROM cities": lambda p, c: p.select("city").union(
        c.select("city"), distinct=True
    ),
    "FROM cities UNION ALL FROM cities UNION ALL FROM cities": lambda p, c: c.union(c).union(c),
}


@pytest.mark.parametrize("sql", SAME_AS_SQL)
def test_steps_give_the_plan_and_the_rows_of_sql(db, people, sql):
    built, written = SAME_AS_SQL[sql](people, db.table("cities")), db.sql(sql)
    assert built.explain() == written.explain()
    assert (built.columns, built.types) == (written.columns, written.types)
    arrange = list if "ORDER" in sql else lambda rows: sorted(rows, key=repr)
    assert arrange(built) == arrange(written) == arrange(db.deserialize(built.serialize()))


def test_steps_apply_in_the_order_written(people):
    youngest = sorted(PEOPLE, key=lambda row: (row["age"], row["id"]))
    in_lima = [row["id"] for row in youngest[:20] if row["city"] == "Lima"]
    ordered = people.order_by("age", "id")
    assert ids(ordered.limit(20).filter("city = 'Lima'")) == in_lima
    assert ids(ordered.limit(20).filter("city IN (SELECT 'Lima')")) == in_lima
    assert ids(ordered.limit(20, 5).limit(3, 2)) == [row["id"] for row in youngest[7:10]]
    assert ids(ordered.limit(None, 198)) == [row["id"] for row in youngest[198:]]
    assert ids(ordered.order_by("id DESC").limit(2)) == [199, 198]


def test_a_relation_is_lazy_and_does_not_change(db, people):
    old = people.filter("age > 100")
    old.limit(0)
    assert old.fetchall() == []
    db.execute("INSERT INTO people VALUES (900, 'Graz', 101)")
    assert old.fetchall() == [(900, "Graz", 101)]
    db.execute("DROP TABLE people")
    with pytest.raises(trawl.ProgrammingError, match="does not exist"):
        old.fetchall()


def test_a_relation_joins_itself_under_aliases(people):
    pairs = people.alias("a").join(people.alias("b"), "a.id = b.age").filter("b.id < 3")
    assert sorted(pairs.select("a.id", "b.id")) == [(0, 0), (37, 1), (74, 2)]
    assert len(people.join(people, "id").fetchall()) == len(PEOPLE)
    with pytest.raises(trawl.ProgrammingError, match="alias"):
        people.join(people, "people.id = people.age")


def test_sql_and_stored_plans_are_inputs_with_parameters_of_their_own(db, people):
    sql = """WITH few AS (SELECT id, random() < 2 AS sure FROM people WHERE id < $1)
             SELECT /*+ LEADING(a b) */ a.id FROM few a JOIN few b USING (id)"""
    written = db.sql(sql, [6])
    for source in written, db.deserialize(written.serialize()):
        assert sorted(ids(source.filter("id > $1", [3]))) == [4, 5]
        assert sorted(ids(source.join(source, "id").join(people, "id"))) == list(range(6))


def test_names_and_values_are_never_parsed(db):
    names = ["a b", "select", "x; DROP TABLE t", '"', "1 + 1"]
    db.register("it's", pa.table({name: [i] for i, name in enumerate(names)} | {"s": ["' OR 1"]}))
    table = db.table("it's")
    assert table.select(names).fetchall() == table.select(*map(col, names)).fetchall()
    assert table.select(names).fetchall() == [(0, 1, 2, 3, 4)]
    assert table.select(**{"n) --": col("a b")}).columns == ["n) --"]
    assert len(table.filter("s = ?", ["' OR 1"]).fetchall()) == 1
    with pytest.raises(trawl.ProgrammingError, match=re.escape('"2 + 2" does not exist')):
        table.select(col("2 + 2"))


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda p: p.filter("age > 1) OR (true"), "syntax error"),
        (lambda p: p.filter("true; DROP TABLE people"), "only one statement"),
        (lambda p: p.filter("true UNION SELECT 1"), "syntax error"),
        (lambda p: p.select("id, age"), "syntax error"),
        (lambda p: p.select("id /*", "*/ + 1"), "unterminated"),
        (lambda p: p.select("id", "agee + 1"), r"(?s)id, agee \+ 1\n +\^.*Did you mean"),
        (lambda p: p.select(), "at least one"),
        (lambda p: p.select(3), "must be a str"),
        (lambda p: p.select(col("id").desc()), "only a key of order_by"),
        (lambda p: p.filter("age"), "BOOLEAN"),
        (lambda p: p.filter("age > ?"), r"no value for parameter \$1"),
        (lambda p: p.filter("age > ?", [1, 2]), "takes 1 parameter, but got 2"),
        (lambda p: p.filter("count(*) > 1"), "aggregate"),
        (lambda p: p.select("id").filter("age > 1"), '"age" does not exist'),
        (lambda p: p.order_by("sum(age)"), "not allowed in order_by"),
        (lambda p: p.group_by("city").agg("age"), "GROUP BY"),
        (lambda p: p.group_by("*").agg("count(*)"), "cannot be a key"),
        (lambda p: p.limit(-1), "must not be negative"),
        (lambda p: p.limit("3"), "must be an int"),
        (lambda p: p.join(p, "id", "outer"), "one of 'inner'"),
        (lambda p: p.join("people", "id"), "must be a trawl.Relation"),
        (lambda p: p.union(p.select("id")), "have 3 and 1"),
        (lambda p: p.union(trawl.connect().sql("SELECT 1, 2, 3")), "different connections"),
        (lambda p: p.take([-1]), "must not be negative"),
        (lambda p: p.take([1], by="row_id"), '"_row_id" does not exist'),
        (lambda p: p.to_batches(0), "at least one row"),
    ],
)
def test_a_bad_step_fails_at_once(people, step, message):
    with pytest.raises(trawl.Error, match=message) as caught:
        step(people)
    assert not isinstance(caught.value, trawl.InternalError)


def test_there_is_a_limit_to_depth_and_size(people):
    def repeat(step, times):
        relation = people
        for _ in range(times):
            relation = step(relation)
        return relation.limit(1).fetchall()

    assert repeat(lambda rows: rows.filter("id > 0"), 300) == [(1, "Oslo", 37)]
    with pytest.raises(trawl.OperationalError, match="too complex"):
        repeat(lambda rows: rows.filter("id > 0"), 5000)
    with pytest.raises(trawl.OperationalError, match="too complex"):
        repeat(lambda rows: rows.limit(5).union(rows), 40)


@pytest.mark.parametrize("threads", [1, 4])
@pytest.mark.parametrize("stored", ["memory", "parquet", "iceberg"])
def test_take_gives_rows_in_the_order_asked(tmp_path, stored, threads):
    db = trawl.connect(tmp_path / "lake" if stored == "iceberg" else None, threads=threads)
    rows = pa.table({"id": np.arange(100_000) * 3})
    if stored == "parquet":
        pq.write_table(rows, tmp_path / "t.parquet", row_group_size=7000)
        db.execute(f"CREATE EXTERNAL TABLE t LOCATION '{tmp_path}/t.parquet'")
    else:
        db.register("source", rows)
        db.execute("CREATE TABLE t AS FROM source")
    table, wanted = db.table("t"), np.array([99_999, 0, 70_000, 5, 5])
    assert ids(table.take(wanted)) == ids(table.take(wanted, by="address")) == list(wanted * 3)
    assert "Window" not in table.take(wanted).explain()
    assert ids(table.take([2, 100_000, 2**63 - 1, 1])) == [6, 3]
    assert ids(table.take([])) == []
    assert ids(table.filter("id % 2 = 1").take([40_000, 0])) == [240_003, 3]
    assert ids(table.order_by("id DESC").take([1, 0])) == [299_994, 299_997]
    assert ids(db.deserialize(table.take(wanted).serialize())) == list(wanted * 3)


def test_positions_count_live_rows_and_addresses_do_not(warehouse):
    warehouse.execute("""CREATE TABLE t WITH (format_version = 3) AS FROM range(10) r(id);
                         DELETE FROM t WHERE id IN (1, 2)""")
    table = warehouse.table("t")
    assert ids(table.take([1, 0, 7])) == [3, 0, 9]
    assert ids(table.take([3, 1, 0], by="address")) == [3, 0]
    row_ids = dict(warehouse.table("t", metadata_columns=["_row_id"]))
    warehouse.execute("UPDATE t SET id = 50 WHERE id = 5")
    assert ids(table.take([row_ids[5], row_ids[4]], by="row_id")) == [50, 4]


@pytest.mark.parametrize("size", [1, 777, 4096, 30_000, 10**6])
def test_batches_have_the_size_asked(db, size):
    relation = db.sql("SELECT i, i::TEXT || ' and so on' AS s, [i] AS l FROM range(70000) r(i)")
    relation = relation.filter("i % 7 < 3").limit(50 if size == 1 else None)
    whole = relation.to_arrow()
    exact = list(relation.to_batches(size))
    full, rest = divmod(len(whole), size)
    assert [len(batch) for batch in exact] == [size] * full + [rest] * (rest > 0)
    loose = list(relation.to_batches(size, strict=False))
    assert all(0 < len(batch) <= size for batch in loose)
    assert pa.Table.from_batches(exact) == pa.Table.from_batches(loose) == whole


def test_batches_are_streamed_and_raise_our_errors(db):
    batches = db.sql("FROM range(1000000000000000) r(i)").select("1 / (900000 - i)").to_batches(10)
    assert len(next(batches)) == 10
    with pytest.raises(trawl.DataError, match="division by zero"):
        list(batches)
    assert list(db.sql("SELECT 1").limit(0).to_batches(5)) == []


def test_metadata_passes_through_steps(db):
    schema = pa.schema([pa.field("a", pa.int64(), metadata={"unit": "m"})], {"owner": "x"})
    db.register("t", pa.table([[1, 2]], schema=schema))
    relation = db.table("t").filter("a > 1")
    assert pa.schema(relation).equals(schema, check_metadata=True)
    assert relation.to_arrow().schema.equals(schema, check_metadata=True)
