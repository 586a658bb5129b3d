"""What Trawl cannot run with PostgreSQL's meaning is left to PostgreSQL, which says why."""

import psycopg
import pytest
from postgres_lake import Lake

TABLES = """
CREATE TABLE t (id integer, k integer, s text, n decimal(30,12), tz timestamptz, list integer[]);
INSERT INTO t VALUES (1, 1, 'b', 1.5, '2020-01-31 23:30+00', ARRAY[1, 2]),
  (2, 1, 'B', 2.25, '2020-02-01 03:00+00', ARRAY[3]), (3, 2, 'a', NULL, NULL, NULL),
  (4, NULL, 'É', 7, '2021-06-01 00:00+00', ARRAY[4]), (5, 2, NULL, 0, NULL, NULL)
"""
OBJECTS = """
CREATE FUNCTION is_odd(i int) RETURNS bool LANGUAGE plpgsql IMMUTABLE
  AS 'BEGIN RETURN i % 2 = 1; END';
CREATE FUNCTION public.abs(text) RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 42; END';
CREATE VIEW barred WITH (security_barrier) AS SELECT * FROM t WHERE k = 1;
CREATE VIEW heap.barred AS SELECT * FROM heap.t WHERE k = 1
"""
COLLATIONS = """
CREATE COLLATION english (provider = icu, locale = 'en');
CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
"""

REASONS = {
    "id FROM t WHERE is_odd(id)": "the function is_odd(integer)",
    "abs(s) FROM t": "the function abs(text)",
    "md5(s) FROM t": "the function md5(text)",
    "id FROM t WHERE s ~ '^[ab]'": "the operator ~(text,text)",
    "id FROM t WHERE random() < 2": "the function random()",
    "stddev(n) FROM t": "numeric precision: the aggregate stddev(numeric)",
    "mode() WITHIN GROUP (ORDER BY k) FROM t": "the ordered-set aggregate mode",
    "s FROM t ORDER BY s COLLATE english LIMIT 2": 'locale of the collation "english"',
    "id FROM t WHERE s COLLATE english < 'B'": 'locale of the collation "english"',
    "max(s COLLATE english) FROM t": 'locale of the collation "english"',
    "id FROM t WHERE s COLLATE caseless = 'b'": 'nondeterministic collation "caseless"',
    "count(DISTINCT s COLLATE caseless) FROM t": 'nondeterministic collation "caseless"',
    "lower(s COLLATE english) FROM t": "letter case follows the locale",
    "n * n FROM t": "numeric precision: a result of scale 24 may need 60 digits",
    "id FROM t WHERE n < 'NaN'": "numeric precision: a constant that 38 digits do not hold",
    "n FROM t UNION ALL SELECT 1.7 UNION SELECT 2": "numeric precision: the values of output",
    "id FROM t FOR UPDATE": "FOR UPDATE or FOR SHARE",
    "* FROM (SELECT id FROM t FOR SHARE) x": "FOR UPDATE or FOR SHARE",
    "id FROM t JOIN heap.t h USING (id)": '"t" is not a Trawl table',
    "id FROM barred": 'the view "barred" is a security barrier',
    "t::text FROM t": "a whole row",
    "count(tableoid) FROM t": "a system column",
    "unnest(list) FROM t": "a set-returning function in the select list",
    "id FROM t, generate_series(1, 2) g": 'the function "g" in FROM',
    "ARRAY(SELECT id FROM t ORDER BY 1)": "ARRAY(subquery)",
    "list[1] FROM t": "a subscript",
    "n::text FROM t": "the cast from numeric to text",
    "k FROM t GROUP BY DISTINCT ROLLUP (k), ROLLUP (k)": "GROUP BY DISTINCT",
    "1, count(*) FROM t GROUP BY ROLLUP (1)": "a constant in a grouping set",
    "k, k AS again FROM t GROUP BY CUBE (k, again)": "one expression as two keys",
    "'[5:6]={1,2}'::int[] FROM t": "a constant that Trawl's INTEGER[] does not hold",
    "id FROM t WHERE (k, id) < (2, 4)": "an ordered comparison of rows",
    "id FROM t WHERE id > ANY ('{2, 3}')": "> ANY over an array",
    "extract(epoch FROM tz) FROM t": "extract() of the field epoch",
}


def has_icu(server):
    with server.connect() as connection:
        return connection.execute("SELECT FROM pg_collation WHERE collname ~ 'x-icu'").rowcount > 0


@pytest.fixture(scope="module")
def sample(postgres):
    with Lake(postgres) as lake:
        lake.make(TABLES)
        lake.execute(OBJECTS)
        if has_icu(postgres):
            lake.execute(COLLATIONS)
        yield lake


def warnings_of(lake, sql, setup="SELECT"):
    warnings = []
    with lake.connect() as connection:
        connection.add_notice_handler(lambda notice: warnings.append(notice.message_primary))
        connection.execute(f"SET trawl.warn_on_decline = on; {setup}")
        connection.execute(sql)
    return "\n".join(warnings)


@pytest.mark.parametrize(("rest", "reason"), REASONS.items())
def test_a_declined_query_has_its_reason_and_postgresqls_answer(sample, rest, reason):
    if "COLLATE" in rest and not has_icu(sample.server):
        pytest.skip("the server was built without ICU")
    sql = f"SELECT {rest}"
    assert not sample.is_pushed_whole(sql)
    assert reason in sample.plan(sql).partition("Not Pushed Down:")[2]
    assert reason in warnings_of(sample, sql)
    assert sample.check(sql)[1]


def test_there_is_no_warning_for_a_pushed_query_or_one_with_no_trawl_table(sample):
    assert not warnings_of(sample, "SELECT count(*) FROM t; SELECT md5(s) FROM heap.t")


def test_the_setting_turns_the_custom_scan_off_also_in_a_cached_plan(sample):
    with sample.connect() as connection:
        connection.execute("PREPARE p AS SELECT count(*) FROM t; EXECUTE p")
        assert "Custom Scan (Trawl)" in str(connection.execute("EXPLAIN EXECUTE p").fetchall())
        connection.execute("SET trawl.enable_pushdown = off")
        plan = str(connection.execute("EXPLAIN EXECUTE p").fetchall())
    assert "Custom Scan" not in plan
    assert "trawl.enable_pushdown is off" in plan


def test_a_scrollable_cursor_goes_backwards(sample):
    declare = "DECLARE c SCROLL CURSOR FOR SELECT id FROM t ORDER BY id"
    assert "a scrollable cursor" in sample.plan(declare)
    with sample.connection.transaction():
        sample.execute(f"{declare}; MOVE FORWARD 4 IN c")
        assert sample.rows("FETCH BACKWARD 2 FROM c") == [(3,), (2,)]


def test_the_time_zone_decides_at_planning_and_again_at_each_execution(sample):
    sql = "SELECT count(*) FROM t WHERE tz::date = '2020-02-01'"
    with sample.connect() as connection:
        connection.execute(f"PREPARE p AS {sql}")
        assert connection.execute("EXECUTE p").fetchall() == [(1,)]
        connection.execute("SET timezone = 'Asia/Tokyo'")
        assert connection.execute("EXECUTE p").fetchall() == [(2,)]
    assert "time zone" in warnings_of(sample, sql, "SET timezone = 'Asia/Tokyo'")


def test_a_write_to_the_heap_still_has_its_source_pushed(sample):
    insert = "INSERT INTO counts SELECT k, count(*) FROM t GROUP BY k"
    sample.execute("CREATE TEMP TABLE counts (k int, n bigint)")
    assert "Custom Scan (Trawl)" in sample.plan(insert)
    sample.execute(insert)
    sample.execute("DELETE FROM counts WHERE k IN (SELECT k FROM t WHERE s = 'a')")
    assert sample.rows("TABLE counts ORDER BY k") == [(1, 2), (None, 1)]


@pytest.mark.parametrize(
    "sql", ["INSERT INTO t (id) VALUES (9)", "UPDATE t SET k = 0", "DELETE FROM t", "TRUNCATE t"]
)
def test_a_trawl_table_is_read_only(sample, sql):
    with pytest.raises(psycopg.errors.FeatureNotSupported):
        sample.execute(sql)


def test_tables_of_two_servers_are_joined_by_postgresql(pg):
    pg.make(TABLES)
    pg.execute(f"""
        CREATE SERVER other FOREIGN DATA WRAPPER trawl OPTIONS (warehouse '{pg.folder}/lake');
        CREATE FOREIGN TABLE u (id int) SERVER other OPTIONS ("table" 't')
    """)
    sql = "SELECT count(*) FROM t JOIN u USING (id)"
    assert "the tables are on several servers" in pg.plan(sql)
    assert pg.rows(sql) == [(5,)]


def test_the_rows_of_a_child_table_are_not_lost(pg):
    pg.make(TABLES)
    pg.execute("CREATE TABLE child () INHERITS (t); INSERT INTO child (id) VALUES (100)")
    assert '"t" has child tables' in pg.plan("SELECT sum(id) FROM t")
    assert pg.rows("SELECT sum(id), (SELECT sum(id) FROM ONLY t) FROM t") == [(115, 15)]


def test_a_virtual_column_is_computed_by_postgresql(pg):
    if pg.connection.info.server_version < 180000:
        pytest.skip("virtual columns came with PostgreSQL 18")
    pg.make(TABLES)
    for schema in ("public", "heap"):
        pg.execute(f"ALTER TABLE {schema}.t DROP k, ADD k int GENERATED ALWAYS AS (id * 2) VIRTUAL")
    assert pg.check("SELECT k FROM t")[1]


def test_a_database_with_a_locale_orders_text_itself_but_pushes_equality(postgres):
    if not has_icu(postgres):
        pytest.skip("the server was built without ICU")
    options = "TEMPLATE template0 LOCALE_PROVIDER icu ICU_LOCALE 'en'"
    with Lake(postgres, options) as lake:
        lake.make(TABLES)
        ordered = "SELECT s FROM t ORDER BY s LIMIT 3"
        assert lake.rows(ordered) == [("a",), ("b",), ("B",)]
        assert "text is ordered by the locale" in lake.plan(ordered)
        assert lake.is_pushed_whole('SELECT s FROM t ORDER BY s COLLATE "C" LIMIT 3')
        assert lake.is_pushed_whole("SELECT s, count(*) FROM t WHERE s <> 'b' GROUP BY s")


def test_a_database_in_another_encoding_has_its_text_converted(postgres):
    with Lake(postgres, "TEMPLATE template0 ENCODING 'LATIN1'") as lake:
        lake.make(TABLES)
        assert lake.rows("SELECT id, s, length(s) FROM t WHERE s = 'É'") == [(4, "É", 1)]
        assert "the encoding LATIN1" in lake.plan("SELECT max(s) FROM t")


@pytest.mark.parametrize(
    "sql",
    [
        "WITH c AS (SELECT 1 / 0 FROM t) SELECT id FROM t",
        "WITH c AS (SELECT max(1 / 0) FROM t), d AS (TABLE c) SELECT md5(s) FROM t",
        "WITH c AS (SELECT 1 / 0) SELECT (WITH d AS (TABLE c) SELECT max(id) FROM t)",
        "WITH c AS (SELECT id FROM t), d AS (SELECT 1 / 0 FROM c) TABLE c",
        "WITH c AS (TABLE t), d AS (SELECT (SELECT 1 FROM c) IN (id, -id) FROM t) SELECT id FROM c",
        "WITH RECURSIVE r AS (SELECT 1 / 0 UNION TABLE r) SELECT id FROM t",
    ],
)
def test_an_unused_with_query_cannot_fail(sample, sql):
    assert sample.check(sql)[1]


def test_an_unused_with_query_cannot_fail_a_statement_that_writes(sample):
    sql = "INSERT INTO heap.t (id) WITH c AS (SELECT 1 / 0) SELECT id FROM t LIMIT 0"
    assert sample.execute(sql).rowcount == 0
