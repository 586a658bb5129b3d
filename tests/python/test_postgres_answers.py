"""Queries give PostgreSQL's own types and digits, pushed down and over foreign scans."""

import json
import os
import random
import re

import pytest
from postgres_lake import Lake, one_to_a_line
from random_queries import TABLES, QueryWriter, random_table
from test_shared_cases import CASES

from bench import tpch

SETUP = """
CREATE TABLE t (id integer, k bigint, small smallint, s text, n decimal(15,2), m decimal(9,4),
                f float8, r real, d date, ts timestamp, tz timestamptz, b boolean, u uuid, y bytea);
INSERT INTO t VALUES
  (1, 10, 1, 'Apple', 1.50, 0.0001, 0.5, 0.1, '2020-01-31', '2020-01-31 10:20:30.5',
   '2020-01-31 23:30:00+00', true, '00000000-0000-0000-0000-000000000001', '\\x00ff'),
  (2, 10, 2, 'it''s \\ "é"', -2.25, 3.1415, -1.5, 2.5, '1969-12-31', '1969-12-31 23:59:59.999999',
   '1969-12-31 00:00:00+00', false, 'ffffffff-0000-0000-0000-000000000001', '\\x'),
  (3, 20, 32767, '', 9999999999999.99, 7, 1e300, 'NaN', '2024-02-29', '2024-02-29 00:00:00',
   '2024-02-29 12:00:00+00', true, NULL, NULL),
  (4, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
  (5, 20, 0, 'apple_pie', 0, 0, 2.5, -0.0, '0044-03-15 BC', '2000-01-01', '2000-01-01 00:00:00+00',
   false, NULL, '\\x61');
CREATE TABLE o (id integer, k bigint, w decimal(38,0));
INSERT INTO o VALUES (1, 10, 90000000000000000000000000000000000000),
  (1, NULL, 90000000000000000000000000000000000000), (3, 30, -1), (7, 20, NULL)
"""

VALUES = one_to_a_line(r"""
* FROM t
id + k, small * 2, -id, id / 2, id % 2, abs(k), id & 3, k | 1 FROM t
small + small FROM t
id / (id - 1) FROM t
n + m, n - 1, n * m, -n, n % 2, abs(m), round(n, 1), round(n, 4), trunc(m, 2), floor(n),
  ceil(n) FROM t
n::int8, n::float8, m::numeric(6, 1), id::numeric, id::text, b::int, b::text, u::text,
  r::float8 FROM t
f::int FROM t WHERE id <> 3
f + 1, f * 2, r + r, round(f), floor(f), sqrt(abs(f)), r = 0.1, r = 0.1::real, f > n FROM t
CASE WHEN b THEN n ELSE 0 END, CASE id WHEN 1 THEN m WHEN 2 THEN n END * 2, coalesce(n, m, 0) FROM t
CASE WHEN false THEN 1 / 0 WHEN id > 1 THEN 10 / (id - 1) END, coalesce(id, 1, 1 / 0) FROM t
nullif(k, 10), greatest(id, k), least(s, 'b'), k IS DISTINCT FROM 10, b IS NOT TRUE,
  s IS NULL FROM t
s || '!', length(s), lower(s), upper(s), substring(s, 2, 3), left(s, -1), position('p' IN s) FROM t
s LIKE 'a%\_p_e', s NOT LIKE '%e', s ILIKE 'A%', s < 'a', replace(s, 'p', ''), trim(s, 'Ae') FROM t
s = 'it''s \ "é"', split_part(s, 'p', 2), starts_with(s, 'A'), y = '\x00ff', length(y),
  y > '\x01' FROM t
d + 1, d - date '2020-01-01', d + interval '1 month', ts - interval '1.5 days', ts - ts,
  d < ts FROM t
extract(year FROM d), extract(dow
  FROM ts), date_part('week', ts), date_trunc('month', ts), ts::date FROM t
tz::date, date_trunc('day', tz), tz > '2020-01-31 23:00+02', tz + interval '1 day', tz = ts FROM t
d = '0044-03-15 BC', d < 'infinity', ts > '-infinity',
  u > '10000000-0000-0000-0000-000000000000' FROM t
k IN (10, NULL), k NOT IN (10, 30), n IN (1.5, 0), s = ANY ('{"", Apple}'), id <> ALL ('{}') FROM t
id = ANY (ARRAY[k, 1]), ARRAY[id, 2] && '{1}', ARRAY[s], id BETWEEN 2 AND 4 FROM t
ARRAY[r]::float8[], ARRAY[r]::float8[] && '{0.1}' FROM t
count(*), count(DISTINCT k), sum(id), sum(k), sum(n), min(s), max(d), bool_or(b),
  sum(DISTINCT m) FROM t
sum(CASE WHEN b THEN n ELSE 0 END), coalesce(sum(n) FILTER (WHERE id > 9), 0) FROM t GROUP BY k
array_agg(s ORDER BY id DESC), string_agg(DISTINCT s, ','), array_agg(DISTINCT k) FROM t
k, b, grouping(k, b), count(*) FROM t GROUP BY ROLLUP (k, b) HAVING count(*) < 5
5, k + 1 FROM t GROUP BY 1, 2 ORDER BY max(id) DESC
1 FROM t WHERE id > 9 HAVING true
min(id), max(id) + 1 FROM t ORDER BY 1, 2
DISTINCT ON (k) id FROM t ORDER BY k NULLS FIRST, id DESC
DISTINCT k FROM t ORDER BY 1 DESC OFFSET 1 LIMIT 5
k FROM t ORDER BY k FETCH FIRST 1 ROW WITH TIES
FROM t
rank() OVER (ORDER BY id DESC) FROM t ORDER BY 1
id, rank() OVER (ORDER BY k), ntile(2) OVER w, lag(n) OVER w, sum(n) OVER w
  FROM t WINDOW w AS (ORDER BY id)
id, count(*) OVER (PARTITION BY b ORDER BY id RANGE BETWEEN 1 PRECEDING AND 2 FOLLOWING
  EXCLUDE TIES) FROM t
* FROM t FULL JOIN o USING (id, k)
t.id, x.c FROM t LEFT JOIN LATERAL (SELECT count(*) AS c FROM o WHERE o.id = t.id) x ON true
id FROM t WHERE k NOT IN (SELECT k FROM o) OR id = 4
id FROM t WHERE (id, k) NOT IN (SELECT id, k FROM o)
id, n > ALL (SELECT id FROM o WHERE o.k = t.k), EXISTS (SELECT 1 / 0 FROM o
  WHERE o.id = t.id) FROM t
id, (SELECT coalesce(sum(m), 0) FROM t i WHERE i.k = t.k) FROM t
id FROM t UNION SELECT k FROM o EXCEPT ALL SELECT 1 ORDER BY 1
v.a, t.id FROM (VALUES (1, 'x'), (2, NULL)) v(a, b) JOIN t ON a = id
id, (WITH RECURSIVE c(i) AS (SELECT min(id) FROM o UNION SELECT i + 1 FROM c WHERE i < 4)
  SELECT sum(i) FROM c) FROM t
sum(w), max(w) + max(w) FROM o
w + w FROM o
avg(id), avg(n), avg(k), avg(small) FILTER (WHERE id > 9), sum(n) / sum(m) FROM t
k, avg(m), 100.0 * sum(CASE WHEN b THEN n ELSE 0 END) / sum(m) FROM t GROUP BY k ORDER BY k LIMIT 2
k, avg(n), grouping(k) FROM t GROUP BY ROLLUP (k) HAVING k IS NULL
id, n / 3, CASE WHEN id > 1 THEN 10 / (id - 1) / 3.0 END, avg(m) OVER (PARTITION BY k) FROM t
""")

FINISHED_BY_POSTGRES = one_to_a_line("""
k FROM t GROUP BY k HAVING avg(m) > 2
k FROM t GROUP BY k ORDER BY avg(m) DESC LIMIT 2
DISTINCT n / 3 FROM t
n / 3, count(*) FROM t GROUP BY 1
sum(m) / 7 FROM t WHERE m < (SELECT 2 * avg(m) FROM t i WHERE i.k = t.k)
count(*) FROM (SELECT * FROM t WHERE n > (SELECT avg(m) FROM t)) x
t.id, c FROM heap.t JOIN (SELECT id, count(*) AS c FROM o GROUP BY 1) x USING (id)
""")


@pytest.fixture(scope="module")
def sample(postgres):
    with Lake(postgres) as lake:
        lake.make_from_files(SETUP)
        yield lake


@pytest.mark.parametrize("rest", VALUES)
def test_a_query_is_one_custom_scan_with_postgresqls_answer(sample, rest):
    assert sample.is_pushed_whole(f"SELECT {rest}"), sample.plan(f"SELECT {rest}")
    sample.check(f"SELECT {rest}")


@pytest.mark.parametrize("rest", FINISHED_BY_POSTGRES)
def test_postgresql_finishes_what_trawl_begins(sample, rest):
    plan = sample.plan(f"SELECT {rest}")
    assert "Custom Scan (Trawl)" in plan
    assert "Foreign Scan" not in plan
    assert sample.check(f"SELECT {rest}")[1]


@pytest.mark.parametrize("value", ["n / 3", "w"])
def test_having_comes_after_grouping_sets_that_postgresql_takes_over(sample, value):
    sql = f"SELECT t.k, avg({value}) FROM t, o GROUP BY ROLLUP (t.k) HAVING t.k IS NULL"
    assert sample.check(sql)[1]


def test_a_sum_beyond_38_digits_is_left_to_postgresql(sample):
    assert sample.rows("SELECT sum(w) FROM o") == [(18 * 10**37 - 1,)]
    assert "Run By PostgreSQL Instead" in sample.plan("SELECT sum(w) FROM o", "ANALYZE")
    assert "Instead" not in sample.plan("SELECT sum(w) FROM o WHERE id > 1", "ANALYZE")


@pytest.mark.parametrize(
    "setting",
    [
        "datestyle = 'SQL, DMY'",
        "intervalstyle = sql_standard",
        "extra_float_digits = -10",
        "standard_conforming_strings = off",
        "bytea_output = escape",
        "timezone = 'Asia/Kolkata'",
    ],
)
def test_the_sessions_formats_do_not_reach_trawl(sample, setting):
    sample.execute(f"SET {setting}")
    try:
        for condition in [
            "d > '2020-02-01' AND ts < '2024-03-02 10:00' AND tz >= '2024-02-29 17:30+05:30'",
            "ts - interval '-1 year 1 day' > ts + interval '11 months'",
            "f < 0.50000000001::float8 AND y = '\\x00ff'::bytea OR s LIKE E'%\\\\\\\\%'",
            "tz::date = '2020-02-01' OR extract(hour FROM tz) = 12",
        ]:
            sample.check(f"SELECT id FROM t WHERE {condition}")
    finally:
        sample.execute("RESET ALL")


@pytest.mark.parametrize("path", CASES)
def test_case(pg, path):
    case = json.loads(path.read_text())
    pg.make_from_files(";\n".join(case["setup"]))
    for query in case["queries"]:
        expected = pg.outcome(query["sql"], "heap")
        if expected == "0A000":  # a FULL JOIN that PostgreSQL cannot plan
            assert len(pg.rows(query["sql"])) == len(query["rows"])
        else:
            assert pg.check(query["sql"]) == query.get("error", expected)


def test_random_joins(pg):
    count = int(os.environ.get("TRAWL_POSTGRES_QUERIES", "400"))
    pushed = compared = 0
    for seed in range(count):
        if seed % 100 == 0:
            pg.make_from_files(random_tables(seed))
        sql = QueryWriter(seed, for_postgres=True).query()
        if pg.outcome(sql, "heap") not in ("0A000", "XX000"):
            pg.check(sql)
            compared += 1
            pushed += pg.is_pushed_whole(sql)
    assert pushed > 0.9 * compared > 0.8 * count


def random_tables(seed):
    rng = random.Random(seed)
    script = []
    for name in TABLES:
        columns, rows = random_table(rng)
        script.append(f"CREATE TABLE {name} ({columns})")
        script += [f"INSERT INTO {name} VALUES ({row})" for row in rows]
    return ";".join(script)


def test_tpch(pg):
    for name, path in tpch.generate(pg.folder, 0.01).items():
        pg.execute(f"""
            IMPORT FOREIGN SCHEMA {name} FROM SERVER lake INTO public OPTIONS (path '{path}');
            CREATE TABLE heap.{name} AS TABLE public.{name}; ANALYZE heap.{name}
        """)
    pg.execute("CREATE INDEX ON heap.lineitem (l_partkey); CREATE INDEX ON heap.orders (o_custkey)")
    pg.execute("CREATE INDEX ON heap.lineitem (l_orderkey)")
    for query in tpch.load_queries():
        assert pg.outcome(query.sql, "pushed") == pg.outcome(query.sql, "heap"), query.name
        assert "Foreign Scan" not in pg.plan(query.sql), query.name
        if not re.search("avg|/", query.sql):
            assert pg.is_pushed_whole(query.sql), query.name
