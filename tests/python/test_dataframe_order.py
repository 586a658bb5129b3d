"""A relation keeps its order through steps whose plans do not."""

import pytest

AT_LEAST = "(SELECT count(*) FROM t u WHERE u.g <= g0)"


@pytest.fixture
def t(db):
    db.execute("CREATE TABLE t AS SELECT i AS id, i % 7 AS g FROM generate_series(1, 50) s(i)")
    return db.table("t")


@pytest.mark.parametrize("value", ["sum(id) OVER (PARTITION BY g0)", AT_LEAST])
def test_through_a_select(t, value):
    rows = t.select("id", "g AS g0").order_by("id DESC").select("id", value).limit(3).fetchall()
    assert [row[0] for row in rows] == [50, 49, 48]


def test_through_a_filter_once_the_keys_are_gone(db, t):
    ordered = t.order_by("id DESC").select("id * 2 AS twice", "g AS g0")
    written = db.sql("SELECT id * 2 AS twice, g AS g0 FROM t ORDER BY id DESC")
    for relation in ordered, written:
        assert relation.filter(f"{AT_LEAST} > 7").limit(3).fetchall() == [
            (100, 1),
            (96, 6),
            (94, 5),
        ]


def test_a_union_is_searched_by_the_metric_of_its_indexes(db):
    db.execute("CREATE TABLE t (id INT, v REAL[2]); INSERT INTO t VALUES (1, [9, 9]), (2, [1, 0])")
    db.execute("CREATE INDEX ON t USING vector (v) WITH (metric = cosine)")
    both = db.table("t").filter("id = 1").union(db.table("t").filter("id = 2"))
    assert both.nearest("v", [1.0, 1.0], 1).select("id").fetchall() == [(1,)]
