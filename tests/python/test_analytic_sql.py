"""Windows, grouping sets, recursion, percentiles and JSON give PostgreSQL's answers."""

import itertools
import random

import psycopg
import pytest

import trawl
from bench import postgres_server
from bench.answers import difference

pytestmark = pytest.mark.skipif(
    not postgres_server.find_programs(), reason="needs a PostgreSQL server"
)

SETTINGS = [
    {},
    {"batch_size": 7, "threads": 3, "verify_plans": True},
    {"disabled_rules": "all"},
]


def tables():
    rng = random.Random(1)

    def maybe(value):
        return "NULL" if rng.random() < 0.15 else value

    rows = [
        f"({n}, {maybe(rng.choice([1, 1, 1, 2, 3]))}, {maybe(rng.randrange(25))}, "
        f"{maybe(rng.randrange(-50, 50))}, {maybe(rng.randrange(400) / 4)}, "
        f"{maybe(repr(rng.choice('abcde')))}, DATE '2020-01-25' + {maybe(rng.randrange(70))}::INT)"
        for n in range(300)
    ]
    edges = [f"({rng.randrange(30)}, {rng.randrange(30)})" for _ in range(40)]
    return f"""CREATE TABLE t (id INT, p INT, k INT, x INT, d DECIMAL(6, 2), s TEXT, day DATE);
               INSERT INTO t VALUES {", ".join(rows)};
               CREATE TABLE edges (a INT, b INT); INSERT INTO edges VALUES {", ".join(edges)}"""


@pytest.fixture(scope="module")
def engines():
    with postgres_server.connect() as postgres:
        own = [trawl.connect(**settings) for settings in SETTINGS]
        for engine in postgres, *own:
            engine.execute(tables())
        yield postgres, own
        for db in own:
            db.close()


@pytest.fixture
def agree(engines):
    postgres, own = engines

    def check(query, for_postgres=None):
        expected = postgres.execute(for_postgres or query).fetchall()
        for db in own:
            assert difference(db.execute(query).fetchall(), expected, ordered=False) is None, query

    return check


BOUNDS = ["UNBOUNDED PRECEDING", "40 PRECEDING", "2 PRECEDING", "CURRENT ROW"]
BOUNDS += ["0 FOLLOWING", "3 FOLLOWING", "UNBOUNDED FOLLOWING"]
FRAMES = [
    *itertools.combinations(BOUNDS, 2),
    ("2 PRECEDING", "5 PRECEDING"),
    (BOUNDS[3], BOUNDS[3]),
]


@pytest.mark.parametrize("exclusion", ["NO OTHERS", "CURRENT ROW", "GROUP", "TIES"])
@pytest.mark.parametrize(
    ("unit", "order"),
    [
        ("ROWS", "k, id"),
        ("GROUPS", "k DESC"),
        ("RANGE", "k"),
        ("RANGE", "d DESC"),
        ("RANGE", "k::FLOAT8 NULLS FIRST"),
        ("RANGE", "id::BIGINT DESC NULLS LAST"),
    ],
)
def test_frames(agree, unit, order, exclusion):
    calls = ["count(*)", "sum(x)", "min(s)", "avg(d) FILTER (WHERE x > 0)"]
    if "id" in order:
        calls += ["first_value(x)", "last_value(s)", "nth_value(x, 3)", "string_agg(s, '')"]
    listed = ", ".join(f"{call} OVER w" for call in calls)
    for start, end in FRAMES:
        frame = f"{unit} BETWEEN {start} AND {end} EXCLUDE {exclusion}"
        agree(f"SELECT id, {listed} FROM t WINDOW w AS (PARTITION BY p ORDER BY {order} {frame})")


@pytest.mark.parametrize(
    "call",
    [
        "sum(x) OVER ()",
        "max(s) OVER (PARTITION BY p, k)",
        "stddev(x) OVER (PARTITION BY s ORDER BY k)",
        "array_agg(x) OVER (ORDER BY id ROWS 9 PRECEDING)",
        "sum(100 / x) FILTER (WHERE x <> 0) OVER (PARTITION BY p)",
        "lag(s) OVER (ORDER BY id), lead(x, 2) OVER (PARTITION BY p ORDER BY id)",
        "lag(x, k - 10, id) OVER (PARTITION BY p ORDER BY id DESC)",
        "lead(s, 1, 'none') OVER (PARTITION BY k ORDER BY id)",
        "nth_value(id, k + 1) OVER (ORDER BY id)",
        "count(*) OVER (ORDER BY day RANGE BETWEEN '1 month' PRECEDING AND INTERVAL "
        "'2 days' FOLLOWING)",
        "count(*) OVER (ORDER BY id + 2147483000 RANGE BETWEEN 1 FOLLOWING AND "
        "2000000000 FOLLOWING)",
        "count(*) OVER (ORDER BY id ROWS BETWEEN CURRENT ROW AND 4000000000000 FOLLOWING)",
        "(SELECT max(r) FROM (SELECT sum(x) OVER (ORDER BY id) r FROM t u WHERE u.k = t.k) v)",
        "(SELECT min(r) FROM (SELECT lag(x + t.x) OVER (ORDER BY id) r FROM t u "
        "WHERE u.k < t.p) v)",
    ],
)
def test_window_calls(agree, call):
    agree(f"SELECT id, {call} FROM t")


def test_windows_over_groups(agree):
    agree("SELECT p, k, sum(sum(x)) OVER (PARTITION BY p ORDER BY k) FROM t GROUP BY p, k")


@pytest.mark.parametrize(
    ("call", "meaning"),
    [
        (
            "count(DISTINCT s) FILTER (WHERE x > 0) OVER (PARTITION BY p ORDER BY k NULLS FIRST)",
            "SELECT count(DISTINCT s) FROM t u WHERE x > 0 AND u.p IS NOT DISTINCT FROM t.p "
            "AND coalesce(u.k, -1) <= coalesce(t.k, -1)",
        ),
        (
            "last_value(x) IGNORE NULLS OVER (ORDER BY id)",
            "SELECT x FROM t u WHERE x IS NOT NULL AND u.id <= t.id ORDER BY id DESC LIMIT 1",
        ),
        (
            "lead(x, 2 IGNORE NULLS) OVER (ORDER BY id)",
            "SELECT x FROM t u WHERE x IS NOT NULL AND u.id > t.id ORDER BY id LIMIT 1 OFFSET 1",
        ),
        (
            "lag(x) IGNORE NULLS OVER (ORDER BY id)",
            "SELECT x FROM t u WHERE x IS NOT NULL AND u.id < t.id ORDER BY id DESC LIMIT 1",
        ),
    ],
)
def test_window_calls_that_postgresql_lacks(agree, call, meaning):
    agree(f"SELECT id, {call} FROM t", f"SELECT id, ({meaning}) FROM t")


@pytest.mark.parametrize("where", ["true", "id < 0"])
@pytest.mark.parametrize(
    "calls",
    [
        "count(*), sum(x), avg(d), max(s) FILTER (WHERE x > 40), count(x), avg(x)",
        "count(DISTINCT x), string_agg(s, '' ORDER BY id)",
        "rank() OVER (PARTITION BY grouping(p) ORDER BY p)",
    ],
)
@pytest.mark.parametrize(
    "keys",
    [
        "ROLLUP (p, k % 3)",
        "CUBE (p, k % 3)",
        "p, ROLLUP (k % 3)",
        "ROLLUP ((p, k % 3))",
        "GROUPING SETS ((p), (k % 3), (), (), CUBE (p))",
        "p, k % 3",
    ],
)
def test_grouping_sets(agree, keys, calls, where):
    agree(f"SELECT p, k % 3, grouping(p, k % 3), {calls} FROM t WHERE {where} GROUP BY {keys}")


REACHED = "SELECT {} UNION SELECT b FROM r JOIN edges ON a = n"


@pytest.mark.parametrize(
    "query",
    [
        "SELECT p, count(*) FROM t GROUP BY ROLLUP (p) HAVING p IS NULL OR "
        "grouping(p) = 0 AND p > 1",
        "SELECT id, (SELECT count(*) FROM (SELECT s FROM t u WHERE u.k = t.k GROUP "
        "BY CUBE (s)) v) FROM t",
        "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < "
        "500) SELECT * FROM r",
        "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT * FROM r LIMIT 20",
        "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r WHERE false) SELECT * FROM r",
        "WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT 2 UNION SELECT 1) SELECT * FROM r",
        "WITH RECURSIVE r(n) AS (SELECT p FROM t UNION SELECT n % 7 + 1 FROM r) SELECT * FROM r",
        f"WITH RECURSIVE r(n) AS ({REACHED.format(3)}) SELECT * FROM r x JOIN r y ON x.n < y.n",
        f"SELECT a, (WITH RECURSIVE r(n) AS ({REACHED.format('e.a')}) SELECT sum(n) "
        "FROM r) FROM edges e",
        """WITH RECURSIVE m AS MATERIALIZED (SELECT * FROM edges WHERE a <> 5), paths(n, path) AS (
             SELECT a, ARRAY[a] FROM m UNION ALL
             SELECT b, path || b FROM paths JOIN m ON a = n WHERE b <> ALL (path)
               AND EXISTS (SELECT 1 FROM t WHERE k < n + 2))
           SELECT n, path FROM paths WHERE n > 10""",
        """SELECT p, percentile_cont(0.3) WITHIN GROUP (ORDER BY x), mode() WITHIN
          GROUP (ORDER BY s),
             percentile_disc(0.3) WITHIN GROUP (ORDER BY s DESC),
             mode() WITHIN GROUP (ORDER BY k DESC) FILTER (WHERE x > 0),
             percentile_cont(ARRAY[0, 0.25, NULL, 1]) WITHIN GROUP (ORDER BY d DESC),
             percentile_disc(ARRAY[0, 0.5, 1]) WITHIN GROUP (ORDER BY day)
           FROM t GROUP BY p""",
        "SELECT mode() WITHIN GROUP (ORDER BY x), percentile_cont(1) WITHIN GROUP "
        "(ORDER BY x) FROM t WHERE x IS NULL",
    ],
)
def test_queries(agree, query):
    agree(query)


@pytest.mark.parametrize("kind", ["", "LEFT"])
@pytest.mark.parametrize("op", [">=", ">", "<=", "<"])
@pytest.mark.parametrize("keys", ["", "AND l.p = r.p", "AND r.s IS NOT DISTINCT FROM l.s"])
def test_as_of_joins(agree, kind, op, keys):
    on = f"l.k {op} r.x {keys}"
    best = f"SELECT x FROM t r WHERE {on} ORDER BY x {'DESC' if '>' in op else ''} LIMIT 1"
    agree(
        f"SELECT l.id, r.x FROM t l ASOF {kind} JOIN t r ON {on}",
        f"SELECT l.id, r.x FROM t l {kind} JOIN LATERAL ({best}) r ON true",
    )


DOCUMENT = r"""' {"a": [1, 2.50e1 , {"b": null}], "s": "x\n\"\\", "a b": {}, "d": 1, "d": true} '"""


@pytest.mark.parametrize(
    "value",
    [
        "(j -> 'a')::TEXT, (j -> 's')::TEXT, (j -> 'none')::TEXT, (j -> 0)::TEXT",
        "j ->> 's', j ->> 'd', j ->> 'a b', j -> 'a' ->> 1, j -> 'a' ->> -1, j -> 'a' ->> 3",
        "j #>> '{a,2,b}', (j #> '{a,2,b}')::TEXT, j #>> '{a,-3}', j #>> '{a,x}', j #>> '{s,0}'",
        "json_extract_path_text(j, 'a', '1'), json_array_length(j -> 'a')",
        "json_typeof(j), json_typeof(j -> 'd'), json_typeof(j #> '{a,1}')",
        r"""'["\u00e9\ud83d\ude00"]'::JSON ->> 0""",
    ],
)
def test_json(agree, value):
    agree(f"SELECT {value} FROM (SELECT {DOCUMENT}::JSON AS j) d")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT sum(x) OVER (ORDER BY id ROWS -1 PRECEDING) FROM t",
        "SELECT sum(x) OVER (ORDER BY id ROWS NULL PRECEDING) FROM t",
        "SELECT sum(x) OVER (ORDER BY id ROWS k PRECEDING) FROM t",
        "SELECT sum(x) OVER (ORDER BY k, id RANGE 1 PRECEDING) FROM t",
        "SELECT sum(x) OVER (ORDER BY s RANGE 1 PRECEDING) FROM t",
        "SELECT sum(x) OVER (ORDER BY day RANGE '-1 day' PRECEDING) FROM t",
        "SELECT sum(x) OVER (GROUPS 1 PRECEDING) FROM t",
        "SELECT sum(lag(x) OVER ()) OVER () FROM t",
        "SELECT abs(x) OVER () FROM t",
        "SELECT nth_value(x, 0) OVER () FROM t",
        "SELECT grouping(k) FROM t GROUP BY ROLLUP (p)",
        "SELECT k FROM t GROUP BY ROLLUP (p)",
        "SELECT p FROM t WHERE grouping(p) = 0 GROUP BY p",
        "WITH RECURSIVE r(n) AS (SELECT n FROM r UNION SELECT 1) SELECT * FROM r",
        "SELECT percentile_cont(1.5) WITHIN GROUP (ORDER BY x) FROM t",
        *(f"SELECT '{text}'::JSON -> 'a'" for text in ["", "{a: 1}", "[1,]", "01", "1 2", '"\\x"']),
    ],
)
def test_errors(engines, query):
    postgres, own = engines
    with pytest.raises(psycopg.Error) as expected:
        postgres.execute(query)
    with pytest.raises(trawl.Error) as actual:
        own[0].execute(query).fetchall()
    assert actual.value.sqlstate == expected.value.sqlstate
