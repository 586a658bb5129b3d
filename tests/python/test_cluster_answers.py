"""A query that is cut into stages gives the answer that it gives in one piece."""

import json
import os
import re
from decimal import Decimal

import pytest
from random_queries import QueryWriter
from simulated_cluster import Cluster
from test_postgres_answers import random_tables
from test_shared_cases import CASES, fault

import trawl
from bench import harness, tpcds, tpch
from bench.answers import difference

CLUSTERS = {
    "broadcast": {},
    "shuffled": {"broadcast": False},
    "threaded": {"task_threads": 2, "slots": 2, "undivided_bytes": 20_000},
}


@pytest.fixture(params=CLUSTERS)
def cluster(request):
    return Cluster(**CLUSTERS[request.param])


def assert_same(cluster, db, sql):
    expected = db.execute(sql).fetchall()
    is_ordered = bool(re.search(r"ORDER BY[^()]*$", sql))
    found = difference(cluster.rows(db, sql), expected, ordered=is_ordered)
    assert found is None, f"{sql}\n{found}\n{cluster.plan(db, sql).explanation}"


def store_as_parquet(db, folder):
    for name, _ in db.execute("SHOW TABLES").fetchall():
        path = folder / f"{name}.parquet"
        db.execute(f"""
            COPY {name} TO '{path}' (row_group_size 1); DROP TABLE {name};
            CREATE VIEW {name} AS SELECT * FROM '{path}'
        """)


@pytest.mark.parametrize("storage", ["memory", "parquet"])
@pytest.mark.parametrize("path", CASES)
def test_case(cluster, db, tmp_path, path, storage):
    case = json.loads(path.read_text(), parse_float=Decimal)
    db.execute(";".join(case["setup"]))
    if storage == "parquet":
        store_as_parquet(db, tmp_path)
    for side in ("left", "right"):
        db.execute(f"SET force_build_side = {side}")
        for query in case["queries"]:
            assert fault(lambda sql: cluster.rows(db, sql), query) is None, query["sql"]


def test_random_joins(cluster):
    for first in range(0, int(os.environ.get("TRAWL_CLUSTER_QUERIES", "300")), 100):
        with trawl.connect() as db:
            db.execute(random_tables(first))
            for seed in range(first, first + 100):
                sql = QueryWriter(seed, for_postgres=False).query()
                found = difference(cluster.rows(db, sql), db.execute(sql).fetchall(), ordered=False)
                assert found is None, sql


def with_views(db, files):
    for name, path in files.items():
        db.execute(f"CREATE VIEW {name} AS SELECT * FROM '{path}'")


def test_tpch(cluster, db, tmp_path):
    with_views(db, tpch.generate(tmp_path, 0.01))
    for query in tpch.load_queries():
        assert_same(cluster, db, query.sql)


@pytest.mark.parametrize("broadcast", [True, False])
def test_tpcds(db, broadcast):
    files, queries = tpcds.generate(harness.DATA / "tpcds-0.1", 0.1)
    with_views(db, files)
    cluster = Cluster(broadcast, slots=2)
    for query in queries:
        expected = db.execute(query.sql).fetchall()
        assert difference(cluster.rows(db, query.sql), expected, ordered=False) is None, query.name


QUERIES = """
count(*), sum(n), avg(n), min(s), stddev(f), median(id), corr(id, f), bool_or(k > 5) FROM t
k, avg(id), quantile_cont(f, 0.25), mode(s), approx_count_distinct(s) FROM t GROUP BY k
count(DISTINCT s), sum(id) FILTER (WHERE k = 1), max(DISTINCT s) FROM t
count(DISTINCT s), count(DISTINCT k), count(NULL), string_agg(s, '' ORDER BY id DESC) FROM t
cardinality(array_agg(id)), length(string_agg(s, ',')) FROM t
id % 500, array_agg(s ORDER BY id), count(DISTINCT k) FROM t GROUP BY 1
count(*), max(s) FROM t WHERE id < 0
DISTINCT l, r, -0.0 * f FROM t
k, s, count(*) FROM t GROUP BY CUBE (k, s)
id, k FROM t ORDER BY k LIMIT 20 OFFSET 300
id FROM t LIMIT 5 OFFSET 700
id FROM t OFFSET 990
id FROM t ORDER BY k DESC
DISTINCT ON (k) k, id FROM t ORDER BY k, id DESC
id, rank() OVER (PARTITION BY k + 1 ORDER BY s), sum(n) OVER (ORDER BY id) FROM t
id, unnest(l) FROM t
k FROM t UNION SELECT 99 UNION ALL SELECT max(id) FROM t
k FROM t INTERSECT ALL SELECT id FROM t EXCEPT SELECT 3
a.k, count(*) FROM t a LEFT JOIN t b ON a.id = b.id + 990 GROUP BY 1
b.id, count(*) FROM t a LEFT JOIN t b ON a.id = b.id AND b.k = 1 GROUP BY 1
count(*), count(b.id) FROM t a FULL JOIN t b ON a.id = b.k OR a.k = b.id
count(*) FROM t a JOIN t b ON a.k <> 0 AND 100 / a.k = b.id
a.id, b.id FROM t a ASOF JOIN (SELECT * FROM t WHERE id % 9 = 0) b ON a.k = b.k AND a.id >= b.id
count(*) FROM (WITH w AS MATERIALIZED (SELECT id, random() AS x FROM t) \
  SELECT 1 FROM w a JOIN w b USING (id, x))
* FROM (WITH w AS (SELECT k, sum(f) AS x FROM t GROUP BY k) \
  SELECT k FROM w WHERE x = (SELECT max(x) FROM w))
* FROM (WITH RECURSIVE c(i) AS (SELECT 999 UNION SELECT id / 2 FROM c JOIN t ON id = i) \
  SELECT * FROM c)
count(*) FROM (SELECT id FROM t ORDER BY random() LIMIT 10)
count(DISTINCT now()), sum(i) FROM t, generate_series(1, 3) g(i)
table_name FROM information_schema.tables
""".strip().splitlines()


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    with trawl.connect(tmp_path_factory.mktemp("lake")) as db:
        rows = """SELECT i AS id, nullif(i % 7, 6) AS k, 's' || i % 13 AS s, i / 8.0::float8 AS f,
                  (i * 0.01)::decimal(9, 2) AS n, [i % 2, NULL] AS l, {'a': i % 3} AS r
                  FROM range($1, $2) g(i)"""
        db.execute(f"CREATE TABLE t AS {rows}", [0, 300])
        for bounds in [(300, 310), (310, 700), (700, 1100)]:
            db.execute(f"INSERT INTO t {rows}", bounds)
        db.execute("DELETE FROM t WHERE id >= 1000 OR id = 5")
        yield db


@pytest.mark.parametrize("rules", ["", "all"])
@pytest.mark.parametrize("rest", QUERIES)
def test_query(cluster, sample, rest, rules):
    sample.execute(f"SET disabled_rules = '{rules}'")
    assert_same(cluster, sample, f"SELECT {rest}")
