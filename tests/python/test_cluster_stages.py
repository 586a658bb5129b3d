"""How a query is cut, what a task reads, and what it refuses."""

import datetime
import itertools
import random
import re
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from naive_corpus import Column, any_of
from outcomes import error_of
from simulated_cluster import Cluster

import trawl


@pytest.fixture
def tables(db):
    db.execute("""
        CREATE TABLE big AS SELECT i AS x, i % 100 AS y FROM range(100000) g(i);
        CREATE TABLE small AS SELECT nullif(i, -1) AS x, nullif(i, -1) AS y FROM range(100) g(i)
    """)
    return db


def routes(job):
    return re.findall(r"Stage \d+: [^,]*, (\w+)", job.explanation)[:-1]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("y, count(*) FROM big GROUP BY y", ["shuffled"]),
        ("x FROM big ORDER BY y LIMIT 3", ["gathered"]),
        ("rank() OVER (PARTITION BY y ORDER BY x) FROM big", ["shuffled"]),
        ("* FROM big JOIN small USING (x)", ["broadcast"]),
        ("* FROM big a JOIN big b USING (x)", ["shuffled", "shuffled"]),
        ("* FROM big a JOIN big b ON a.x = b.y AND b.x < 5000", ["copied"]),
        ("x, count(*) FROM big a JOIN big b USING (x) GROUP BY x", ["shuffled", "shuffled"]),
        ("/*+ SHUFFLE(small) */ * FROM big JOIN small USING (x)", ["shuffled", "shuffled"]),
        ("/*+ BROADCAST(b) */ * FROM big a JOIN big b USING (x)", ["broadcast"]),
        ("* FROM big ANTI JOIN small USING (x)", ["broadcast"]),
        ("* FROM small ANTI JOIN big USING (x)", ["shuffled", "shuffled"]),
        ("* FROM small SEMI JOIN big USING (x)", ["shuffled", "shuffled"]),
        ("/*+ BROADCAST(small) */ * FROM small LEFT JOIN big USING (x)", ["shuffled", "shuffled"]),
        ("* FROM small WHERE x NOT IN (SELECT x FROM big)", ["shuffled", "shuffled"]),
        ("* FROM small WHERE (x, y) NOT IN (SELECT x, y FROM big)", ["copied"]),
        ("* FROM big a JOIN big b ON a.x = b.x OR a.x = b.y", ["copied"]),
    ],
)
def test_rows_travel_as_their_sizes_and_the_hints_say(tables, sql, expected):
    job = Cluster(broadcast_bytes=10_000).plan(tables, f"SELECT {sql}")
    assert routes(job) == expected, job.explanation
    assert "NestedLoop" not in job.explanation
    assert "In one task" not in job.explanation


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("x FROM big ORDER BY y", "an ORDER BY has no LIMIT"),
        ("rank() OVER (ORDER BY x) FROM big", "a window has no PARTITION BY"),
        ("* FROM big a FULL JOIN big b ON a.x < b.y", "a full join has no equality"),
        ("array_agg(x ORDER BY y) FROM big", "an aggregate of all rows has an ORDER BY"),
        ("sum(i) FROM range(1000000) g(i)", "range has no parts"),
    ],
)
def test_the_explanation_says_what_runs_in_one_task_and_why(tables, sql, reason):
    assert f"In one task: {reason}" in Cluster().plan(tables, f"SELECT {sql}").explanation


def test_small_tables_need_no_stage_of_their_own(tables):
    cluster = Cluster(undivided_bytes=10_000)
    assert routes(cluster.plan(tables, "SELECT * FROM big JOIN small USING (x)")) == []
    [stage] = cluster.plan(tables, "SELECT y, count(*) FROM small GROUP BY y ORDER BY 2").stages
    assert stage.task_count == 1


@pytest.mark.parametrize("broadcast", [True, False])
@pytest.mark.parametrize("inner", [[], [None], [1], [1, 2, 3, 4, 5, None], [None, 1, 2], [7, 8, 9]])
def test_not_in_knows_of_a_null_or_a_row_in_any_partition(db, broadcast, inner):
    outer = [1, 2, 6, None]
    db.register("a", pa.table({"x": pa.array(outer, "int64")}))
    db.register("b", pa.table({"x": pa.array(inner, "int64")}))
    expected = [
        (x, x not in inner if not inner or (x and (x in inner or None not in inner)) else None)
        for x in outer
    ]
    cluster = Cluster(broadcast, slots=8)
    for side in ("left", "right"):
        db.execute(f"SET force_build_side = {side}")
        marks = cluster.rows(db, "SELECT x, x NOT IN (SELECT x FROM b) FROM a ORDER BY x")
        assert marks == expected
        kept = cluster.rows(db, "SELECT x FROM a WHERE x NOT IN (SELECT x FROM b) ORDER BY x")
        assert kept == [(x,) for x, mark in expected if mark]


def rows_by_task(cluster, db, sql):
    [stage] = cluster.plan(db, sql).stages
    return [
        [x for batch in cluster.run_task(stage.fragment, task) for x in batch[0].to_pylist()]
        for task in range(stage.task_count)
    ]


def test_tasks_read_whole_row_groups_or_whole_files(db, tmp_path):
    pq.write_table(pa.table({"x": range(10)}), tmp_path / "t.parquet", row_group_size=4)
    found = rows_by_task(Cluster(), db, f"SELECT x FROM '{tmp_path}/t.parquet'")
    assert found == [[], [0, 1, 2, 3], [4, 5, 6, 7, 8, 9]]
    for number in range(2):
        (tmp_path / f"{number}.csv").write_text(f"x\n{number}\n9\n")
    found = rows_by_task(Cluster(), db, f"SELECT x FROM '{tmp_path}/*.csv'")
    assert found == [[], [0, 9], [1, 9]]


def test_a_job_keeps_the_snapshot_and_the_files_that_it_was_planned_on(warehouse, tmp_path):
    files = tmp_path / "files" / "year=2020"
    files.mkdir(parents=True)
    warehouse.execute(f"CREATE TABLE t AS SELECT 1 AS x; COPY t TO '{files}/a.parquet'")
    cluster = Cluster()
    job = cluster.plan(warehouse, f"SELECT count(*), max(year) FROM t, '{files.parent}'")
    warehouse.execute(f"INSERT INTO t VALUES (2); COPY t TO '{files}/b.parquet'")
    assert cluster.run(job).to_pylist() == [{"c0": 1, "c1": 2020}]

    warehouse.execute(f"COPY t TO '{files}/a.parquet'")
    with pytest.raises(trawl.Error, match="have changed since the query was planned"):
        cluster.run(job)


def test_a_relative_path_is_that_of_the_driver(db, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    db.execute("COPY (SELECT 1 AS x) TO 't.parquet'")
    cluster = Cluster()
    job = cluster.plan(db, "SELECT x FROM 't.parquet'")
    with pytest.raises(trawl.NotSupportedError, match="_file needs an absolute path"):
        cluster.plan(db, "SELECT _file FROM 't.parquet'")
    monkeypatch.chdir("/")
    assert cluster.run(job).to_pylist() == [{"c0": 1}]


def test_a_fragment_has_the_time_zone_but_no_credentials(tables):
    tables.execute("""
        SET s3_access_key_id = 'made-up-key'; SET s3_secret_access_key = 'made-up-secret';
        SET s3_session_token = 'made-up-token'; SET timezone = 'Asia/Tokyo'
    """)
    cluster = Cluster()
    job = cluster.plan(tables, "SELECT max(to_timestamp(x)::text) FROM small WHERE x = 0")
    assert not any(b"made-up" in stage.fragment for stage in job.stages)
    assert cluster.run(job).to_pylist() == [{"c0": "1970-01-01 09:00:00+09"}]


def test_types_that_spark_lacks_become_the_nearest_that_it_has(db):
    sql = """SELECT 255::utinyint, 18446744073709551615::ubigint, time '01:02', interval '1 month',
             NULL, [1, 2]::real[2], {'t': '2020-01-01 00:00:00.1234561'::timestamp(9)}"""
    moment = datetime.datetime(2020, 1, 1, microsecond=123456)
    expected = (255, 2**64 - 1, "01:02:00", "1 mon", None, [1, 2], {"t": moment})
    assert Cluster().rows(db, sql) == [expected]


def test_what_a_task_receives_may_be_larger_than_its_memory(db):
    db.execute("CREATE TABLE t AS SELECT i, repeat('x', 100) || i AS s FROM range(400000) g(i)")
    cluster = Cluster(False, {"memory_limit": "48MB"}, slots=1)
    sql = "SELECT count(*), sum(length(b.s)) FROM t a JOIN t b ON a.i = b.i AND a.s <= b.s"
    assert cluster.rows(db, sql) == [(400000, sum(100 + len(str(i)) for i in range(400000)))]


def test_a_second_attempt_that_meets_its_rows_in_another_order_deals_them_alike(db):
    frame = pa.table({"task": [0] * 200_000, "c0": range(200_000)})
    db._session.register_factory("f", pa.table({"x": frame["c0"]}).slice(0, 0), len(frame))
    cluster = Cluster(frames=["f"])
    sql = "SELECT x FROM f UNION ALL SELECT -x FROM f WHERE x < 0"
    dealing, *_, last = cluster.plan(db, sql).stages
    attempts = [
        pa.Table.from_batches(cluster.run_task(dealing.fragment, 0, rows))
        for rows in (frame, frame[::-1])
    ]
    found = []
    for task in range(last.task_count):
        messages = attempts[task % 2].filter(pc.field("task") == task)
        for batch in cluster.run_task(last.fragment, task, messages):
            found += batch[0].to_pylist()
    assert sorted(found) == frame["c0"].to_pylist()


def test_a_damaged_message_or_fragment_is_refused(tables):
    cluster = Cluster()
    first, last = cluster.plan(tables, "SELECT sum(x) FROM small").stages
    messages = pa.Table.from_batches(cluster.run_task(first.fragment, 0))
    damaged = messages.set_column(5, "rows", pa.array([b"\xff" * 64]))
    for fragment, task, given, message in [
        (last.fragment, 0, damaged, "a message is damaged"),
        (last.fragment, 0, pa.concat_tables([messages, messages]), "twice"),
        (last.fragment, 0, pa.table({"x": [1]}), "columns of messages"),
        (last.fragment, 1, messages, "has no task 1"),
        (last.fragment[:-1], 0, messages, "damaged"),
    ]:
        with pytest.raises(trawl.Error, match=message):
            cluster.run_task(fragment, task, given)


def test_sql_cannot_call_a_phase_of_an_aggregate(db):
    assert error_of(db, """SELECT "sum.final"({'c0': 1}, 1)""").sqlstate == "42883"


WORDS = ["".join(letters) for letters in itertools.product("abc", repeat=3)]


@pytest.fixture
def documents(warehouse):
    """Three files, of which the indexes cover the first. Gives the live rows."""
    rng = random.Random(3)
    rows = {
        id: (" ".join(rng.choices(WORDS, k=rng.randint(1, 9))), [rng.randrange(999), id])
        for id in range(900)
    }
    warehouse.execute("CREATE TABLE docs (id bigint, body text, v real[2])")
    for first in (0, 300, 600):
        part = [
            {"id": id, "body": rows[id][0], "v": rows[id][1]} for id in range(first, first + 300)
        ]
        warehouse.append("docs", pa.Table.from_pylist(part))
        if first == 0:
            warehouse.execute("""
                CREATE INDEX words ON docs USING bm25 (body); CREATE INDEX ON docs (id);
                CREATE INDEX ON docs USING vector (v) WITH (metric = 'l2')
            """)
    warehouse.execute("DELETE FROM docs WHERE id % 10 = 0")
    return {id: row for id, row in rows.items() if id % 10}


SEARCHES = [
    "SELECT id, score() FROM docs WHERE body @@@ 'abc cab' ORDER BY 2 DESC LIMIT 25",
    "SELECT id, score(), snippet(body) FROM docs WHERE body @@@ parse('aab~1') ORDER BY id",
    "SELECT id, score() FROM docs WHERE (body ^ 2, body) @@@ parse('\"abc cab\" +aa*') ORDER BY id",
    "SELECT count(*) FROM docs WHERE NOT body @@@ 'aaa' OR id = 77",
    "SELECT body FROM docs WHERE id IN (1, 301, 899) ORDER BY id",
    "SELECT id, v <-> [500, 450] AS d FROM docs WHERE id % 3 = 0 ORDER BY d LIMIT 10",
    "SELECT id FROM docs ORDER BY rrf(body @@@ 'abc', v <-> [1, 1]) DESC, id LIMIT 10",
    """SELECT q.id, hit.id FROM docs q, LATERAL
       (SELECT id FROM docs ORDER BY v <-> q.v, id LIMIT 3) hit
       WHERE q.id % 299 = 0 ORDER BY 1, 2""",
]


@pytest.mark.parametrize("slots", [2, 5])
def test_searches_give_the_local_rows_and_scores_at_any_coverage(warehouse, documents, slots):
    cluster = Cluster(slots=slots)
    warehouse.execute("SET nprobes = 1000; SET refine_factor = 100")
    body = Column({id: text for id, (text, _) in documents.items()})
    for _ in range(2):
        scores = cluster.rows(warehouse, "SELECT id, score() FROM docs WHERE body @@@ 'abc cab'")
        assert dict(scores) == pytest.approx(any_of([body.term("abc"), body.term("cab")]))
        for sql in SEARCHES:
            assert cluster.rows(warehouse, sql) == warehouse.execute(sql).fetchall(), sql
        cluster.build_indexes(warehouse, "REINDEX TABLE docs")


def test_a_task_opens_only_the_segments_of_its_share(warehouse, documents, tmp_path):
    cluster = Cluster()
    cluster.build_indexes(warehouse, "REINDEX INDEX words")
    [stage] = cluster.plan(warehouse, "SELECT id FROM docs WHERE body @@@ 'abc'").stages
    warehouse.close()

    def mapped():
        maps = Path("/proc/self/maps").read_text().splitlines()
        return {line.split()[-1] for line in maps if f"{tmp_path}/_trawl" in line}

    before = mapped()
    cluster.run_task(stage.fragment, 1)
    assert len(mapped() - before) == 1


def test_the_statistics_of_a_score_come_from_the_index_alone(warehouse, tmp_path):
    warehouse.execute("""
        CREATE TABLE t AS SELECT concat('w', i % 7, ' w', i % 9) AS body FROM range(90) g(i);
        CREATE INDEX ON t USING bm25 (body)
    """)
    sql = "SELECT score() FROM t WHERE body @@@ 'w8 w1' ORDER BY 1"
    cluster = Cluster(settings={"cache_size": 0})
    assert cluster.rows(warehouse, sql) == warehouse.execute(sql).fetchall()

    counting = cluster.plan(warehouse, sql).stages[0].fragment
    expected = cluster.run_task(counting, 2)
    [path] = tmp_path.rglob("*.parquet")
    before_footer = path.stat().st_size - 8 - pq.read_metadata(path).serialized_size
    path.write_bytes(b"PAR1".ljust(before_footer) + path.read_bytes()[before_footer:])
    assert cluster.run_task(counting, 2) == expected


def test_a_task_that_runs_twice_leaves_no_trace(warehouse, documents, tmp_path):
    Cluster().build_indexes(warehouse, "REINDEX TABLE docs", attempts=2)
    assert warehouse.execute("SELECT DISTINCT coverage FROM trawl_indexes").fetchall() == [(1,)]
    [(listed,)] = warehouse.execute("SELECT count(*) FROM trawl_segments").fetchall()
    assert listed == len(list(tmp_path.rglob("*.segment"))) >= 9


def test_a_failed_build_changes_nothing(warehouse, documents):
    def fail(fragment, count):
        raise KeyError("lost")

    before = warehouse.execute("TABLE trawl_segments").fetchall()
    with pytest.raises(KeyError, match="lost"):
        warehouse._session.build_indexes("REINDEX TABLE docs", Cluster().options, fail)
    assert warehouse.execute("TABLE trawl_segments").fetchall() == before


def test_an_index_in_memory_cannot_be_built_elsewhere(tables):
    with pytest.raises(trawl.NotSupportedError, match="kept in memory"):
        Cluster().build_indexes(tables, "CREATE INDEX ON big (x)")
