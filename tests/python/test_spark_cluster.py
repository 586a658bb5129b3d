"""trawl.spark on a real cluster: two executors, each a process of its own."""

import datetime
import json
import os
import re
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest
from outcomes import IS_SANITIZED
from pyspark import cloudpickle
from pyspark.errors import PythonException
from pyspark.sql import functions as f
from test_cluster_answers import store_as_parquet, with_views
from test_shared_cases import CASES, fault

import trawl
from bench import harness, spark_session, tpcds, tpch
from bench.answers import difference, rows_of
from trawl._errors import error_for
from trawl.spark._tasks import partition_function

pytestmark = pytest.mark.skipif(IS_SANITIZED, reason="executors cannot load a sanitized module")

# The run is too short to repay the optimizing compiler, or generated code.
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
SETTINGS = {
    "spark.master": "local-cluster[2,1,2048]",
    "spark.driver.extraJavaOptions": QUICK_JVM,
    "spark.executor.extraJavaOptions": QUICK_JVM,
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.files.openCostInBytes": "0",
    "spark.sql.leafNodeDefaultParallelism": "2",
    "spark.shuffle.io.maxRetries": "0",
}


@pytest.fixture(scope="module")
def spark():
    with spark_session.running(SETTINGS) as session:
        session.sparkContext.setLogLevel("OFF")
        yield session


@pytest.fixture(params=["10m", "-1"], ids=["broadcast", "shuffled"])
def either(spark, request):
    spark.conf.set("spark.sql.autoBroadcastJoinThreshold", request.param)
    yield spark
    spark.conf.unset("spark.sql.autoBroadcastJoinThreshold")


def rows(spark, db, sql, *parameters, **frames):
    try:
        return rows_of(trawl.spark.sql(spark, db, sql, *parameters, **frames).toArrow())
    except PythonException as failure:
        raise error_for(re.search(r"\(SQLSTATE (\w+)\)", str(failure))[1], str(failure)) from None


@pytest.mark.parametrize("path", CASES)
def test_case(either, db, tmp_path, path):
    case = json.loads(path.read_text(), parse_float=Decimal)
    db.execute(";".join(case["setup"]))
    store_as_parquet(db, tmp_path)
    for query in case["queries"]:
        assert fault(lambda sql: rows(either, db, sql), query) is None, query["sql"]


def test_tpch(either, db, tmp_path):
    with_views(db, tpch.generate(tmp_path, 0.01))
    for query in tpch.load_queries():
        expected = db.execute(query.sql).fetchall()
        assert difference(rows(either, db, query.sql), expected, ordered=True) is None, query.name


def test_the_anti_joins_of_tpcds(either, db):
    files, queries = tpcds.generate(harness.DATA / "tpcds-0.1", 0.1)
    with_views(db, files)
    for sql in (query.sql for query in queries if query.name in ("69", "87")):
        assert rows(either, db, sql) == db.execute(sql).fetchall()


@pytest.mark.parametrize(
    ("inner", "expected"), [("x < 0", [1, 9, None]), ("x = 1", [9]), ("true", [])]
)
def test_not_in_with_empty_partitions_and_a_null_in_one(either, db, inner, expected):
    db.execute(
        "CREATE TABLE a AS VALUES (1), (9), (NULL); CREATE TABLE b AS VALUES (1), (2), (NULL)"
    )
    sql = f"SELECT x FROM a a(x) WHERE x NOT IN (SELECT x FROM b b(x) WHERE {inner}) ORDER BY x"
    assert rows(either, db, sql) == [(x,) for x in expected]


def test_a_data_frame_is_lazy_and_keeps_its_snapshot(spark, warehouse):
    warehouse.execute("CREATE TABLE t AS SELECT i AS x FROM range(10) g(i)")
    spark.sparkContext.setJobGroup("lazy", "")
    frame = trawl.spark.sql(
        spark, warehouse, "SELECT a.x, b.x FROM t a JOIN t b ON a.x = b.x + ?", [8]
    )
    assert not spark.sparkContext.statusTracker().getJobIdsForGroup("lazy")
    warehouse.execute("DELETE FROM t")
    assert frame.columns == ["x", "x"]
    assert sorted(frame.coalesce(1).union(frame).collect()) == [(8, 0), (8, 0), (9, 1), (9, 1)]


def test_spark_data_frames_are_inputs(either, db):
    db.execute("CREATE TABLE names AS SELECT i AS k, 'n' || i AS name FROM range(3) g(i)")
    sales = either.range(100, numPartitions=5).selectExpr(
        "id % 4 AS k", "array(id) AS `a.b`", "0 AS z"
    )
    sql = """SELECT name, sum("a.b"[1]) FROM sales LEFT JOIN names USING (k)
             WHERE k NOT IN (SELECT id FROM nothing) GROUP BY 1 ORDER BY 1"""
    found = rows(either, db, sql, sales=sales, nothing=either.range(0))
    assert found == [("n0", 1200), ("n1", 1225), ("n2", 1250), (None, 1275)]
    assert rows(either, db, "SELECT count(*) FROM sales", sales=sales) == [(100,)]
    assert db.execute("SHOW TABLES").fetchall() == [("names", "table")]


def test_a_frame_whose_rows_the_driver_holds_is_an_input(spark, db):
    numbers = spark.sql("SELECT * FROM VALUES (1), (2), (3), (4) AS v(x)")
    assert rows(spark, db, "SELECT count(*), sum(x) FROM numbers", numbers=numbers) == [(4, 10)]


def test_values_arrive_in_sparks_types(spark, db):
    frame = trawl.spark.sql(
        spark,
        db,
        """SELECT 1::tinyint, 1.50, timestamp '2020-01-02', [NULL, 'é'], {'a': 1},
                              map(['k'], [1]), '\\x00'::bytea, timestamptz '2020-01-02'""",
    )
    types = "tinyint decimal(3,2) timestamp_ntz array<string> struct<a:int> map<string,int> binary"
    assert [type for _, type in frame.dtypes] == [*types.split(), "timestamp"]
    moment = datetime.datetime(2020, 1, 2)
    assert frame.first()[:-1] == (1, Decimal("1.5"), moment, [None, "é"], (1,), {"k": 1}, b"\0")


def test_executors_build_and_use_indexes(spark, warehouse):
    rows_from = "SELECT i AS id, concat('w', i % 7, ' v', i % 11) AS body FROM range($1, $2) g(i)"
    warehouse.execute(f'CREATE TABLE "my docs" AS {rows_from}', [0, 1000])
    trawl.spark.create_index(spark, warehouse, 'CREATE INDEX ON "my docs" USING bm25 (body)')
    warehouse.execute(f'INSERT INTO "my docs" {rows_from}', [1000, 1100])
    trawl.spark.reindex(spark, warehouse, "default.my docs")
    assert warehouse.execute("SELECT coverage FROM trawl_indexes").fetchall() == [(1,)]
    sql = """SELECT id, score() FROM "my docs" WHERE body @@@ 'w1 v2' ORDER BY 2 DESC LIMIT 30"""
    assert rows(spark, warehouse, sql) == warehouse.execute(sql).fetchall()


def test_the_format_reads_a_table_with_filters_pushed_down(spark, warehouse, tmp_path):
    rows_from = """SELECT i AS id, nullif('it''s ' || i, 'it''s 3') AS "a""b", i * 0.5 AS n,
                   date '2020-01-01' + i::int AS d FROM range($1, $2) g(i)"""
    warehouse.execute(f"CREATE TABLE t AS {rows_from}", [0, 10])
    [(kept,)] = warehouse.execute("SELECT DISTINCT _file FROM t").fetchall()
    warehouse.execute(f"INSERT INTO t {rows_from}", [100, 110])
    trawl.spark.register(spark)
    table = spark.read.format("trawl").load("t", warehouse=str(tmp_path), pushdown=True)
    assert table.count() == 20
    text = f.col('a"b')
    for condition, expected in [
        ((table.id < 5) & ~text.isin("it's 1", "x") & (table.id % 2 == 0), [0, 2, 4]),
        (text.isNull() & (table.n == Decimal("1.5")), [3]),
        (text.startswith("it's 10") & (table.d > datetime.date(2020, 4, 18)), [109]),
    ]:
        chosen = table.filter(condition)
        assert sorted(row.id for row in chosen.collect()) == expected
        plan = chosen._jdf.queryExecution().executedPlan().toString()
        assert re.findall(r"Filter (.*)", re.sub(r"#\w+", "", plan)) in ([], ["((id % 2) = 0)"])
    assert spark.read.format("trawl").load(kept.removeprefix("file://")).count() == 10


def test_scans_of_one_load_do_not_share_their_filters(spark, warehouse, tmp_path):
    warehouse.execute("CREATE TABLE t AS SELECT i AS id FROM range(10) g(i)")
    trawl.spark.register(spark)
    table = spark.read.format("trawl").load("t", warehouse=str(tmp_path))
    ends = table.filter("id < 2").union(table.filter("id > 7"))
    assert sorted(row.id for row in ends.collect()) == [0, 1, 8, 9]
    assert table.count() == 10


def test_an_executor_without_this_trawl_says_what_to_install(python, monkeypatch):
    program = """
import pickle, sys, types
if sys.argv[2] == "missing":
    sys.modules["trawl"] = None
else:
    sys.modules["trawl"] = types.SimpleNamespace(__version__="0.0.1")
try:
    pickle.loads(bytes.fromhex(sys.argv[1]))([])
except ImportError as error:
    print(error)
"""
    task = cloudpickle.dumps(partition_function(b"", {})).hex()
    advice = f"pip install trawldb=={trawl.__version__}"
    assert re.search(f"cannot import Trawl.*{advice}", python(program, task, "missing"))
    assert re.search(f"has Trawl 0.0.1.*{advice}", python(program, task, "other"))


def test_losing_an_executor_in_mid_query_changes_nothing(spark, db, tmp_path):
    """The last test, since the cluster takes a while to heal."""
    db.execute("CREATE TABLE t AS SELECT i AS id, i % 10 AS k FROM range(100000) g(i)")
    store_as_parquet(db, tmp_path)
    waiting, go_on = tmp_path / "waiting", tmp_path / "go on"

    def hold(batches):
        # A worker's parent is PySpark's daemon, whose parent is the executor.
        with open(f"/proc/{os.getppid()}/stat") as status:  # noqa: PTH123
            (tmp_path / f"{os.getpid()}").write_text(status.read().rpartition(")")[2].split()[1])
        (tmp_path / f"{os.getpid()}").replace(waiting)
        while not go_on.exists():
            time.sleep(0.05)
        yield from batches

    sql = "SELECT /*+ SHUFFLE(a) */ a.k, sum(b.id) AS total FROM t a JOIN t b USING (id) GROUP BY 1"
    result = trawl.spark.sql(spark, db, sql)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(result.mapInArrow(hold, result.schema).collect)
        while not waiting.exists() and not running.done():
            time.sleep(0.05)
        # By now it holds output of all the earlier stages.
        os.kill(int(waiting.read_text()), signal.SIGKILL)
        go_on.touch()
    assert sorted(running.result()) == [(k, sum(range(k, 100000, 10))) for k in range(10)]
