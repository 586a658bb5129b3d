"""Foreign tables: how they are made, what their types are, and what a scan does in Trawl."""

import datetime
import re
from decimal import Decimal

import psycopg
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from postgres_lake import Lake
from s3_server import KEY, SECRET, S3Server, hide_aws_settings

TABLES = """
CREATE TABLE t (id integer, k integer, s text);
INSERT INTO t SELECT i, i % 100, 'v' || i FROM generate_series(1, 200000) g(i)
"""


@pytest.fixture(scope="module")
def sample(postgres):
    with Lake(postgres) as lake:
        lake.make(TABLES)
        lake.execute("CREATE TABLE few (id int); INSERT INTO few VALUES (7), (NULL), (9); ANALYZE")
        yield lake


def scan_sql(lake, sql):
    lake.execute("SET trawl.enable_pushdown = off")
    plan = lake.plan(sql, "VERBOSE")
    lake.execute("RESET trawl.enable_pushdown")
    return re.search("Trawl SQL: (.*)", plan)[1]


def import_path(lake, name, path, options=""):
    lake.execute(
        f"IMPORT FOREIGN SCHEMA {name} FROM SERVER lake INTO public "
        f"OPTIONS (path '{path}'{options})"
    )


def test_a_scan_takes_columns_filters_order_and_limit(sample):
    sql = "SELECT id FROM t WHERE k = 3 ORDER BY id DESC LIMIT 2 OFFSET 1"
    assert re.search(r'WHERE .*"k".* ORDER BY .*"id".* DESC .* LIMIT .*3', scan_sql(sample, sql))
    assert '"s"' not in scan_sql(sample, sql)
    assert sample.check(sql)[1] == [[b"199803"], [b"199703"]]


@pytest.mark.parametrize(
    "rest",
    [
        "id FROM t WHERE k = 3 AND md5(s) LIKE 'ff%' ORDER BY id LIMIT 3",
        "id FROM t WHERE k = 3 ORDER BY md5(s) LIMIT 3",
        "DISTINCT k / 50 FROM t ORDER BY 1 LIMIT 2",
        "count(*) FROM t LIMIT 1",
        "count(*) OVER () FROM t LIMIT 1",
        "k FROM t WHERE id < 1000 ORDER BY k FETCH FIRST 1 ROW WITH TIES",
        "id FROM t WHERE id + 0 IN (SELECT id FROM few) ORDER BY id LIMIT 1",
    ],
)
def test_a_limit_never_goes_below_work_that_stays_behind(sample, rest):
    assert "LIMIT" not in scan_sql(sample, f"SELECT {rest}")
    assert sample.check(f"SELECT {rest}")[1]


def test_the_keys_of_a_small_heap_table_are_passed_to_the_scan(sample):
    sql = "SELECT s FROM few JOIN t USING (id) ORDER BY 1"
    assert re.search(r"Foreign Scan on t .*rows=(1|0\.67) loops=3", sample.plan(sql, "ANALYZE"))
    assert sample.rows(sql) == [("v7",), ("v9",)]
    assert sample.check("SELECT * FROM few LEFT JOIN t USING (id)")[1]


@pytest.mark.parametrize(("condition", "rows"), [("true", 200000), ("id <= 5000", 5000)])
def test_the_planner_gets_row_estimates(sample, condition, rows):
    [([plan],)] = sample.rows(f"EXPLAIN (FORMAT JSON) SELECT md5(s) FROM t WHERE {condition}")
    assert plan["Plan"]["Plan Rows"] == pytest.approx(rows, rel=0.2)


def test_analyze_gathers_statistics(sample):
    sample.execute("ANALYZE t")
    distinct = "SELECT n_distinct FROM pg_stats WHERE (schemaname, attname) = ('public', 'k')"
    assert sample.rows(distinct) == [(100,)]


def test_an_import_takes_tables_and_views_with_any_names(pg):
    pg.db.execute("""
        CREATE SCHEMA "My Schema";
        CREATE TABLE "My Schema"."It's" AS SELECT 1 AS "A ""b"" c", 'x' AS "select", 2 AS "É";
        CREATE TABLE "My Schema".skipped (a int);
        CREATE VIEW "My Schema".v AS SELECT "É" + 1 AS three FROM "My Schema"."It's"
    """)
    pg.execute('IMPORT FOREIGN SCHEMA "My Schema" EXCEPT (skipped) FROM SERVER lake INTO public')
    assert pg.rows("""SELECT "A ""b"" c", "select", three FROM "It's", v""") == [(1, "x", 3)]
    assert pg.outcome("TABLE skipped", "pushed") == "42P01"


def test_a_column_with_a_system_columns_name_is_renamed(pg):
    pq.write_table(pa.table({"xmin": [1], "ymin": [2]}), pg.folder / "boxes.parquet")
    import_path(pg, "boxes", pg.folder / "boxes.parquet")
    assert pg.rows("SELECT xmin_, ymin FROM boxes") == [(1, 2)]


def test_an_import_from_a_mistyped_warehouse_warns(pg):
    notices = []
    pg.connection.add_notice_handler(lambda notice: notices.append(notice.message_primary))
    pg.execute(f"""
        ALTER SERVER lake OPTIONS (SET warehouse '{pg.folder}/lak');
        IMPORT FOREIGN SCHEMA "default" FROM SERVER lake INTO public
    """)
    assert notices == [f'the warehouse "{pg.folder}/lak" has no tables in the schema "default"']


def test_renamed_and_dropped_columns_keep_their_meaning(pg):
    pg.make("CREATE TABLE t (a int, b int, c int); INSERT INTO t VALUES (1, 2, 3)")
    for schema in ("public", "heap"):
        pg.execute(f"ALTER TABLE {schema}.t DROP a; ALTER TABLE {schema}.t RENAME c TO a")
    assert pg.check("SELECT *, a FROM t")[1] == [[b"2", b"3", b"3"]]
    assert pg.check("SELECT t::text FROM t")[1] == [[b"(2,3)"]]


MOMENT = datetime.datetime(2020, 1, 2, 3, 4, 5, 6)


@pytest.mark.parametrize(
    ("type", "value", "declared"),
    [
        (pa.int8(), -128, "smallint"),
        (pa.uint32(), 2**32 - 1, "bigint"),
        (pa.uint64(), 2**64 - 1, "numeric"),
        (pa.float16(), 1.5, "real"),
        (pa.decimal128(38, 10), Decimal("-1234567890123456789012345678.0123456789"), "numeric"),
        (pa.time64("us"), MOMENT.time(), "time without time zone"),
        (pa.timestamp("ns"), MOMENT, "timestamp without time zone"),
        (
            pa.timestamp("us", "UTC"),
            MOMENT.replace(tzinfo=datetime.UTC),
            "timestamp with time zone",
        ),
        (pa.binary(), b"\0\xff", "bytea"),
        (pa.list_(pa.string()), ['a,"b"', None], "text[]"),
        (pa.list_(pa.decimal128(5, 2)), [Decimal("1.50"), None], "numeric[]"),
        (pa.list_(pa.uint64()), [2**64 - 1], "numeric[]"),
        (pa.list_(pa.int64()), [], "bigint[]"),
        (pa.list_(pa.float32(), 2), [0.5, 2], "real[]"),
        (pa.list_(pa.list_(pa.int32())), [[1], [2, None]], "jsonb"),
        (pa.struct([("a", pa.string()), ("b", pa.bool_())]), {"a": '"\n', "b": None}, "jsonb"),
        (pa.map_(pa.string(), pa.int32()), {"k": 1}, "jsonb"),
    ],
)
def test_a_type_arrives_with_its_value(sample, type, value, declared):
    path = sample.folder / "typed.parquet"
    pq.write_table(pa.table({"x": pa.array([value, None], type)}), path)
    sample.execute("DROP FOREIGN TABLE IF EXISTS typed")
    import_path(sample, "typed", path)
    assert sample.rows("TABLE typed") == [(value,), (None,)]
    assert sample.rows("SELECT x, pg_typeof(x)::text FROM typed LIMIT 1") == [(value, declared)]


def test_trawl_compares_a_lists_elements_as_postgresql_sees_them(pg):
    moments = pa.array([[1500], [2000]], pa.list_(pa.timestamp("ns")))
    pq.write_table(pa.table({"moments": moments}), pg.folder / "t.parquet")
    import_path(pg, "t", pg.folder / "t.parquet")
    pg.execute("CREATE TABLE heap.t AS TABLE t")
    assert pg.check("SELECT * FROM t WHERE moments && '{1970-01-01 00:00:00.000001}'")[1]


def test_a_path_is_a_glob_an_iceberg_table_or_a_text_file(pg):
    pg.make("CREATE TABLE t (id int); INSERT INTO t VALUES (1), (2)")
    for name in ("a.parquet", "b.parquet", "c.csv"):
        pg.db.execute(f"COPY t TO '{pg.folder / name}'")
    import_path(pg, "globbed", pg.folder / "*.parquet")
    import_path(pg, "text", pg.folder / "c.csv", ", format 'csv'")
    newest = max(pg.folder.rglob("*.metadata.json"))
    import_path(pg, "iceberg", newest, ", format 'iceberg'")
    sums = ", ".join(f"(SELECT sum(id) FROM {name})" for name in ("globbed", "text", "iceberg"))
    assert pg.rows(f"SELECT {sums}") == [(6, 3, 3)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("colour 'red'", 'invalid option "colour"'),
        ("path 'here.parquet'", "is not absolute"),
        ("path '/a', format 'orc'", 'unknown format "orc"'),
        ("path '/a', schema 's'", 'does not go with "path"'),
        ("format 'csv'", 'needs "path"'),
    ],
)
def test_a_bad_option_is_refused_at_once(sample, options, message):
    with pytest.raises(psycopg.Error, match=message):
        sample.execute(f"CREATE FOREIGN TABLE bad (a int) SERVER lake OPTIONS ({options})")


def test_a_column_that_the_table_has_lost_is_named(pg):
    pg.make("CREATE TABLE t (a int, gone int); INSERT INTO t VALUES (1, 2)")
    pg.db.execute("ALTER TABLE t DROP COLUMN gone")
    assert pg.rows("SELECT a FROM t") == [(1,)]
    with pytest.raises(psycopg.errors.UndefinedColumn, match="gone"):
        pg.execute("TABLE t")


def test_s3_is_read_with_the_keys_of_the_users_mapping(pg, monkeypatch, request):
    hide_aws_settings(monkeypatch)
    s3 = S3Server()
    request.addfinalizer(s3.stop)
    s3.client.create_bucket(Bucket="lake")
    pq.write_table(pa.table({"id": [1, 2]}), pg.folder / "t.parquet")
    s3.client.upload_file(pg.folder / "t.parquet", "lake", "t.parquet")
    pg.execute(f"""
        ALTER SERVER lake OPTIONS (s3_endpoint '{s3.endpoint}', s3_region 'us-east-1');
        CREATE USER MAPPING FOR CURRENT_USER SERVER lake
          OPTIONS (s3_access_key_id '{KEY}', s3_secret_access_key '{SECRET}')
    """)
    import_path(pg, "t", "s3://lake/t.parquet")
    assert pg.rows("SELECT sum(id) FROM t") == [(3,)]
    assert all(KEY in sent.authorization for sent in s3.requests)
    assert SECRET not in pg.plan("SELECT sum(id) FROM t", "VERBOSE")
