"""Sharing a connection, stopping a query, and leaving the interpreter."""

from concurrent.futures import ThreadPoolExecutor, wait

import pyarrow as pa
import pytest
from forked import in_child

import trawl


def test_threads_share_a_connection(db):
    db.register("t", pa.table({"a": range(50_000)}))
    db.execute("CREATE TABLE log (n INTEGER)")

    def count_below(limit):
        db.execute("INSERT INTO log VALUES (?)", [limit])
        return db.execute("SELECT count(*) FROM t WHERE a < ?", [limit]).fetchone()[0]

    limits = list(range(0, 50_000, 250))
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(count_below, limits)) == limits
    assert db.execute("SELECT sum(n) FROM log").fetchall() == [(sum(limits),)]


def test_a_forked_child_can_use_its_parents_connection_and_new_ones():
    sql = "SELECT count(DISTINCT i % 1000) FROM generate_series(1, 1000000) AS g(i)"
    with trawl.connect(threads=4) as db:
        assert db.execute(sql).fetchone() == (1000,)
        answers = in_child(lambda: [c.execute(sql).fetchone() for c in (db, trawl.connect())])
        assert answers == [(1000,), (1000,)]
        assert db.execute(sql).fetchone() == (1000,)


@pytest.mark.parametrize("match", ["regexp_count($1, 'a|' || i)", "$1 @@@ parse('a' || i || '~2')"])
def test_a_timeout_stops_long_matching_within_one_batch(db, match):
    db.execute("SET statement_timeout = 200")
    with pytest.raises(trawl.Error) as caught:
        db.execute(f"SELECT {match} FROM generate_series(1, 4000) AS g(i)", ["abc " * 3_000_000])
    assert caught.value.sqlstate == "57014"


@pytest.mark.parametrize("on_cursor", [False, True])
def test_another_thread_can_interrupt(db, endless_query, on_cursor):
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit((db.cursor() if on_cursor else db).execute, endless_query)
        while wait([running], timeout=0.05).not_done:
            db.interrupt()
    assert isinstance(running.exception(), trawl.OperationalError)
    assert running.exception().sqlstate == "57014"
    assert db.execute("SELECT 1").fetchall() == [(1,)]


@pytest.mark.parametrize(
    "read",
    [
        "db.execute(sql)",
        "db.sql(sql).to_arrow()",
        "db.sql(sql).explain(analyze=True)",
        "db.sql('CREATE TABLE t AS ' + sql)",
        "db.sql('SELECT 1 FROM generate_series(1, 100000000000000)').fetchall()",
    ],
)
def test_ctrl_c_stops_a_query(python, endless_query, read):
    program = f"""
import os, signal, sys, threading, pyarrow, trawl
signal.signal(signal.SIGINT, signal.default_int_handler)
db, sql = trawl.connect(), sys.argv[1]
try:
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    {read}
except KeyboardInterrupt:
    print(db.execute("SELECT 1").fetchall())
"""
    assert python(program, endless_query) == "[(1,)]\n"


def test_exit_is_clean_with_work_in_flight(python, endless_query):
    program = """
import itertools, sys, threading, time, pyarrow as pa, trawl
db = trawl.connect()
batch = pa.record_batch({"a": range(1000)})
db.register("feed", pa.RecordBatchReader.from_batches(batch.schema, itertools.repeat(batch)))
unfinished = db.execute("SELECT a FROM feed")

def keep_asking():
    while True:
        db.execute("SELECT 1").fetchall()

threading.Thread(target=keep_asking, daemon=True).start()
threading.Thread(target=db.execute, args=[sys.argv[1]], daemon=True).start()
time.sleep(0.1)
print(unfinished.fetchone())
"""
    assert python(program, endless_query) == "(0,)\n"
