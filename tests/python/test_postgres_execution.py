"""A pushed plan under PostgreSQL's executor: run again, run in a worker, stopped, or failing."""

import time
from concurrent.futures import ThreadPoolExecutor, wait
from decimal import Decimal

import psycopg
import pytest
from postgres_lake import WAYS, Lake

from bench import postgres_clients

TABLES = """
CREATE TABLE t (id integer, k integer, n decimal(9,2), d date);
INSERT INTO t SELECT i, i % 10, i * 0.25, date '2000-01-01' + i FROM generate_series(1, 20000) g(i);
CREATE TABLE lists (name text, id integer);
INSERT INTO lists VALUES ('null', 1), ('null', NULL), ('plain', 1), ('plain', 2)
"""
ENDLESS = "SELECT count(*) FROM t a, t b, t c WHERE a.id + b.id + c.id < a.k"
EXCLUDED = "FROM t WHERE id < 6 AND id NOT IN (SELECT id FROM lists WHERE name = $1)"


@pytest.fixture(scope="module")
def sample(postgres):
    with Lake(postgres) as lake:
        lake.make(TABLES)
        yield lake


@pytest.fixture(params=["pushed", "scanned"])
def session(sample, request):
    with sample.connect() as connection:
        connection.execute(WAYS[request.param])
        yield connection


def rows(connection, sql):
    return connection.execute(sql).fetchall()


def force_a_worker(connection):
    is_old = connection.info.server_version < 160000
    connection.execute(f"SET {'force_parallel_mode' if is_old else 'debug_parallel_query'} = on")


def test_a_connections_first_query_is_pushed(sample):
    with sample.connect() as connection:
        assert "Custom Scan (Trawl)" in rows(connection, "EXPLAIN SELECT count(*) FROM t")[0][0]


def test_dropping_the_extension_leaves_the_databases_other_libraries(pg):
    pg.execute(f"""
        DROP EXTENSION trawl CASCADE;
        ALTER DATABASE {pg.name} SET session_preload_libraries = auto_explain
    """)
    for change, expected in [("CREATE", "auto_explain, trawl"), ("DROP", "auto_explain")]:
        pg.execute(f"{change} EXTENSION trawl")
        with pg.connect() as connection:
            assert rows(connection, "SHOW session_preload_libraries") == [(expected,)]


@pytest.mark.parametrize("in_worker", [False, True])
@pytest.mark.parametrize("plans", ["force_custom_plan", "force_generic_plan"])
def test_not_in_a_list_with_a_null_gives_no_rows(session, plans, in_worker):
    session.execute(f"""
        SET plan_cache_mode = {plans};
        PREPARE listed AS SELECT id {EXCLUDED} ORDER BY id;
        PREPARE counted AS SELECT count(*) {EXCLUDED}
    """)
    if in_worker:
        force_a_worker(session)
        assert "Workers Launched: 1" in str(rows(session, "EXPLAIN ANALYZE EXECUTE counted('')"))
    for _ in range(2):
        assert rows(session, "EXECUTE listed('null')") == []
        assert rows(session, "EXECUTE counted('null')") == [(0,)]
        assert rows(session, "EXECUTE listed('plain')") == [(3,), (4,), (5,)]
        assert rows(session, "EXECUTE counted('plain')") == [(3,)]


@pytest.mark.parametrize(
    ("type", "condition", "values"),
    [
        ("int", "id < $1", ["3", "NULL", "-1"]),
        ("int[]", "id = ANY ($1)", ["'{1,NULL,7}'", "'{}'", "'{{1,2},{3,4}}'", "'[5:6]={1,2}'"]),
        ("numeric", "n * 2 < $1", ["1.001", "'NaN'", "1e50", "1e-50", "'-Infinity'"]),
        ("date", "d < $1", ["'2000-01-04'", "'infinity'", "'4000-01-01 BC'"]),
        ("interval", "d + $1 < '2000-02-03'", ["'1 month'", "'-3000000 hours'"]),
        ("text", "k::text = $1 AND id < 30", ["'1'", "''' OR true --'"]),
        ("int", "id < 5 AND CASE WHEN $1 = 0 THEN true ELSE id > 4 / $1 END", ["0", "2"]),
        ("text", "CASE WHEN $1 = '' THEN true ELSE id = $1::int END", ["''", "'2'", "NULL"]),
        ("text", "CASE $1 WHEN 'all' THEN true ELSE id = $1::int END", ["'all'", "'2'"]),
        ("text", "CASE WHEN $1 ~ '^[0-9]+$' THEN id = $1::int END", ["'x'", "'2'"]),
        ("text", "$1 = '' OR id = $1::int", ["''", "'2'"]),
        ("text", "k = 1 OR $1 <> '' AND id = $1::int", ["''", "'2'"]),
        ("text", "id = coalesce(nullif(length($1), 1), $1::int, k)", ["'abc'", "'2'"]),
    ],
)
def test_a_generic_plan_takes_any_value(session, type, condition, values):
    session.execute(f"""
        SET plan_cache_mode = force_generic_plan;
        PREPARE lake({type}) AS SELECT count(*), sum(id) FROM t WHERE {condition};
        PREPARE heap({type}) AS SELECT count(*), sum(id) FROM heap.t WHERE {condition}
    """)
    for value in values:
        assert rows(session, f"EXECUTE lake({value})") == rows(session, f"EXECUTE heap({value})")


def test_a_list_of_many_parameters_takes_little_memory(sample):
    ids = list(range(10001, 30001))
    sql = f"SELECT count(*) FROM t WHERE id IN ({', '.join(['%s'] * len(ids))})"
    with sample.connect() as connection:
        assert connection.execute(sql, ids).fetchall() == [(10000,)]
        [(status,)] = rows(connection, "SELECT pg_read_file('/proc/self/status')")
    assert int(status.partition("VmHWM:")[2].split()[0]) < 400_000  # in kB


def test_a_limit_can_be_a_parameter(session):
    session.execute("""
        SET plan_cache_mode = force_generic_plan;
        PREPARE p AS SELECT id FROM t WHERE id < 5 ORDER BY id DESC LIMIT $1 OFFSET $2
    """)
    assert rows(session, "EXECUTE p(2, 1)") == [(3,), (2,)]
    assert rows(session, "EXECUTE p(NULL, 2)") == [(2,), (1,)]
    assert rows(session, "EXECUTE p(1, NULL)") == [(4,)]
    with pytest.raises(psycopg.errors.InvalidRowCountInLimitClause):
        session.execute("EXECUTE p(-1, 0)")


def test_a_stable_function_is_computed_at_each_execution_and_filters_in_trawl(session):
    session.execute(
        "PREPARE p AS SELECT max(id) FROM t WHERE id < current_setting('my.bound')::int"
    )
    for end in (4, 9):
        session.execute(f"SET my.bound = {end}")
        assert rows(session, "EXECUTE p") == [(end - 1,)]
    assert "Rows Removed" not in str(rows(session, "EXPLAIN ANALYZE EXECUTE p"))


def test_an_initplan_filters_in_trawl(sample):
    sql = "SELECT id FROM t WHERE id = (SELECT max(id) FROM heap.lists)"
    plan = sample.plan(sql, "ANALYZE")
    assert "InitPlan" in plan
    assert "Rows Removed" not in plan
    assert sample.rows(sql) == [(2,)]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT g, (SELECT count(*) FROM t WHERE id < g) FROM generate_series(1, 4) g",
        "SELECT * FROM generate_series(1, 3) g, "
        "LATERAL (SELECT id FROM t WHERE k = g ORDER BY id LIMIT 2) x",
        "SELECT g, (SELECT c + g FROM (SELECT count(*) c FROM t) x) FROM generate_series(1, 3) g",
        "SELECT g FROM generate_series(1, 12) g WHERE EXISTS (SELECT FROM t WHERE k + 0 >= g)",
    ],
)
def test_a_rescan_starts_again(sample, sql):
    assert sample.check(sql)[1]


def test_cursors_stream_side_by_side_and_outlive_their_transaction(session):
    with session.transaction():
        session.execute("DECLARE up CURSOR WITH HOLD FOR SELECT id FROM t ORDER BY id")
        session.execute("DECLARE down CURSOR FOR SELECT id FROM t ORDER BY id DESC")
        for step in range(3):
            assert rows(session, "FETCH 3000 FROM up")[0] == (3000 * step + 1,)
            assert rows(session, "FETCH 3000 FROM down")[0] == (20000 - 3000 * step,)
    assert rows(session, "FETCH ALL FROM up") == [(i,) for i in range(9001, 20001)]


def test_each_execution_sees_the_current_snapshot_and_a_cursor_keeps_its_own(pg):
    pg.make(TABLES)
    pg.execute("PREPARE p AS SELECT count(*), max(n) FROM t")
    assert pg.rows("EXECUTE p") == [(20000, 5000)]
    with pg.connection.transaction():
        pg.execute("DECLARE c CURSOR FOR SELECT id FROM t; FETCH 1 FROM c")
        pg.db.execute("DELETE FROM t WHERE id > 1")
        assert pg.rows("EXECUTE p") == [(1, Decimal("0.25"))]
        assert len(pg.rows("FETCH ALL FROM c")) == 19999


def test_explain_shows_trawls_plan_and_runs_nothing(sample):
    plan = sample.plan(ENDLESS)
    assert plan.startswith("Custom Scan (Trawl)\n  Trawl Plan:\n")
    assert "Join" in plan
    assert sample.is_pushed_whole("SELECT 1 / (id - id) FROM t")


def test_a_timeout_stops_the_engine(sample):
    with sample.connect() as connection:
        connection.execute("SET statement_timeout = 200")
        with pytest.raises(psycopg.errors.QueryCanceled, match="statement timeout"):
            connection.execute(ENDLESS)
        connection.execute("RESET statement_timeout")
        assert rows(connection, "SELECT count(*) FROM t") == [(20000,)]


@pytest.mark.parametrize(("signal", "sqlstate"), [("cancel", "57014"), ("terminate", "57P01")])
def test_a_signal_stops_the_engine(sample, signal, sqlstate):
    with sample.connect() as connection, ThreadPoolExecutor(1) as pool:
        backend = connection.info.backend_pid
        running = pool.submit(connection.execute, ENDLESS)
        time.sleep(0.3)
        while not running.done():
            sample.execute(f"SELECT pg_{signal}_backend({backend})")
            wait([running], timeout=1)
    assert running.exception().sqlstate == sqlstate
    assert sample.rows("SELECT count(*) FROM t") == [(20000,)]


@pytest.mark.parametrize(
    ("sql", "sqlstate"),
    [
        ("SELECT sum(1 / (id - 15000)) FROM t", "22012"),
        ("SELECT id * 2000000 FROM t", "22003"),
        ("SELECT (SELECT id FROM lists) FROM t", "21000"),
    ],
)
def test_an_error_is_an_ordinary_one(sample, sql, sqlstate):
    assert sample.is_pushed_whole(sql)
    assert sample.check(sql) == sqlstate
    sample.execute(
        f"DO $$ BEGIN PERFORM {sql[7:]}; EXCEPTION WHEN SQLSTATE '{sqlstate}' THEN END $$"
    )


def test_a_damaged_or_missing_file_is_named(pg):
    pg.make_from_files(TABLES.replace("20000", "20"))
    for path in pg.folder.glob("*.parquet"):
        path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(psycopg.Error, match=r"\.parquet"):
        pg.execute("SELECT count(*) FROM t")
    for path in pg.folder.glob("*.parquet"):
        path.unlink()
    with pytest.raises(psycopg.errors.UndefinedFile, match=r"\.parquet"):
        pg.execute("SELECT count(*) FROM t")


def test_the_memory_limit_holds(sample):
    sql = "SELECT length(string_agg(a.id::text, 'xxxxxxxx')) FROM t a, t b WHERE b.id <= 100"
    with sample.connect() as connection:
        connection.execute("SET trawl.memory_limit = '8MB'")
        with pytest.raises(psycopg.errors.OutOfMemory):
            connection.execute(sql)
        connection.execute("RESET trawl.memory_limit")
        assert rows(connection, sql) == rows(connection, sql.replace(" t ", " heap.t "))


def test_the_threads_follow_the_setting_and_the_postmaster_has_none(pg):
    def threads_of(process):
        status = f"SELECT pg_read_file('/proc/{process}/status')"
        return int(pg.rows(status)[0][0].partition("Threads:")[2].split()[0])

    pg.db.execute("CREATE VIEW t AS SELECT i AS id, i AS k FROM range(1000000) g(i)")
    pg.execute('IMPORT FOREIGN SCHEMA "default" FROM SERVER lake INTO public')
    counts = []
    for threads in (1, 4):
        with pg.connect() as connection:
            connection.execute(f"SET trawl.threads = {threads}; SET statement_timeout = 500")
            with pytest.raises(psycopg.errors.QueryCanceled):
                connection.execute("SELECT count(*) FROM t a, t b WHERE a.id + b.id < a.k")
            counts.append(threads_of(connection.info.backend_pid))
    assert counts[0] < counts[1] <= counts[0] + 4
    assert threads_of((pg.server.folder / "data/postmaster.pid").read_text().split()[0]) == 1


def test_many_clients_at_once(pg):
    postgres_clients.fill(pg.db, pg.connection, rows=2000)
    with postgres_clients.start(pg.server, pg.name, clients=8, seconds=2) as pgbench:
        report = pgbench.communicate()[0]
    assert pgbench.returncode == 0, report
    assert "number of failed transactions: 0 " in report
