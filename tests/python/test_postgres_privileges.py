"""Pushing a query down takes no check of PostgreSQL's away."""

import pytest
from postgres_lake import WAYS
from psycopg.errors import InsufficientPrivilege

TABLES = """
CREATE TABLE people (id integer, name text, salary integer);
INSERT INTO people VALUES (1, 'ann', 10), (2, 'bo', 20), (3, 'cy', 30);
CREATE TABLE secrets (id integer); INSERT INTO secrets VALUES (1)
"""


@pytest.fixture(params=["pushed", "scanned"])
def reader(pg, request):
    """The connection of a role with no privileges, which is named as the database is."""
    pg.make(TABLES)
    pg.execute(f"CREATE ROLE {pg.name} LOGIN")
    with pg.connect(user=pg.name) as connection:
        connection.execute(WAYS[request.param])
        yield connection


def assert_denied(connection, *statements):
    for sql in statements:
        with pytest.raises(InsufficientPrivilege):
            connection.execute(sql)


def test_each_table_needs_its_privilege_wherever_it_stands(pg, reader):
    pg.execute(f"GRANT SELECT ON people TO {pg.name}")
    assert reader.execute("SELECT count(*) FROM people").fetchall() == [(3,)]
    assert_denied(
        reader,
        "SELECT count(*) FROM secrets",
        "EXPLAIN SELECT id FROM secrets",
        "SELECT name FROM people JOIN secrets USING (id)",
        "SELECT name FROM people WHERE id NOT IN (SELECT id FROM secrets)",
        "SELECT (SELECT max(id) FROM secrets) FROM people",
        "WITH s AS (SELECT id FROM secrets) SELECT count(*) FROM s",
        "SELECT id FROM people UNION SELECT id FROM secrets",
        "SELECT avg(id) FROM secrets",
        "SELECT md5(c::text) FROM (SELECT count(*) AS c FROM secrets) x",
    )


def test_each_column_needs_its_privilege_wherever_it_stands(pg, reader):
    pg.execute(f"GRANT SELECT (id, name) ON people TO {pg.name}")
    assert reader.execute("SELECT max(name) FROM people WHERE id < 3").fetchall() == [("bo",)]
    assert_denied(
        reader,
        "SELECT * FROM people",
        "SELECT name FROM people WHERE salary > 10",
        "SELECT name FROM people ORDER BY salary LIMIT 1",
        "SELECT avg(salary) FROM people",
        "SELECT 1 FROM people a WHERE EXISTS (SELECT FROM people b WHERE b.id = a.salary)",
    )


def test_a_view_reads_as_its_owner_unless_it_says_otherwise(pg, reader):
    pg.execute(f"""
        CREATE VIEW names AS SELECT name FROM people WHERE salary > 10;
        CREATE VIEW hidden AS TABLE names;
        CREATE VIEW invoked WITH (security_invoker) AS SELECT name FROM people;
        GRANT SELECT ON names, invoked TO {pg.name}
    """)
    assert pg.is_pushed_whole("SELECT min(name) FROM names")
    assert reader.execute("SELECT min(name) FROM names").fetchall() == [("bo",)]
    assert_denied(reader, "SELECT min(name) FROM hidden", "SELECT min(name) FROM invoked")


def test_a_prepared_statement_sees_a_revoke_and_a_change_of_role(pg, reader):
    pg.execute(f"GRANT SELECT ON people TO {pg.name}")
    reader.execute("PREPARE p AS SELECT count(*) FROM people; EXECUTE p")
    pg.execute(f"REVOKE SELECT ON people FROM {pg.name}")
    assert_denied(reader, "EXECUTE p")
    pg.execute("PREPARE p AS SELECT count(*) FROM people; EXECUTE p")
    assert_denied(pg, f"SET ROLE {pg.name}; EXECUTE p")


@pytest.mark.parametrize(
    ("function", "rest"),
    [
        ("reverse(text)", "reverse(name) FROM people"),
        ("reverse(text)", "id FROM people ORDER BY reverse(name) LIMIT 1"),
        ("textlike(text, text)", "count(*) FROM people WHERE name LIKE 'a%'"),
        ("avg(integer)", "avg(salary) FROM people"),
        ("trawl_matches(text, text)", "id FROM people WHERE name @@@ 'ann'"),
    ],
)
def test_a_function_that_trawl_computes_needs_its_privilege(pg, reader, function, rest):
    pg.execute(f"""
        GRANT SELECT ON people TO {pg.name}; GRANT USAGE ON SCHEMA heap TO {pg.name};
        GRANT SELECT ON heap.people TO {pg.name}
    """)
    reader.execute(f"PREPARE p AS SELECT {rest}; EXECUTE p")
    pg.execute(f"REVOKE EXECUTE ON FUNCTION {function} FROM PUBLIC")
    assert_denied(reader, f"SELECT {rest.replace('people', 'heap.people')}")
    assert_denied(reader, f"SELECT {rest}", "EXECUTE p")
    pg.execute(f"GRANT EXECUTE ON FUNCTION {function} TO {pg.name}")
    reader.execute("EXECUTE p")


def test_row_security_on_a_parent_table_hides_trawls_rows(pg, reader):
    pg.execute(f"""
        CREATE TABLE staff (id integer, name text, salary integer);
        ALTER FOREIGN TABLE people INHERIT staff;
        ALTER TABLE staff ENABLE ROW LEVEL SECURITY;
        CREATE POLICY modest ON staff USING (md5(name) <> md5('cy'));
        GRANT SELECT ON staff, secrets TO {pg.name}
    """)
    assert reader.execute("SELECT sum(salary) FROM staff").fetchall() == [(30,)]
    # An error in Trawl would tell of the hidden row.
    probe = "SELECT count(*) FROM staff WHERE 1 / (salary - 30) = 0"
    assert reader.execute(probe).fetchall() == [(2,)]
    reader.execute("SET trawl.enable_pushdown = on")
    plan = reader.execute("EXPLAIN SELECT name FROM staff JOIN secrets USING (id)").fetchall()
    assert "Not Pushed Down: row security" in str(plan)


def test_a_security_barrier_keeps_hidden_rows_from_the_users_conditions(pg, reader):
    pg.execute(f"""
        CREATE VIEW modest WITH (security_barrier) AS
          SELECT * FROM people WHERE md5(name) <> md5('cy');
        GRANT SELECT ON modest TO {pg.name}
    """)
    probe = "SELECT count(*) FROM modest WHERE 1 / (salary - 30) = 0"
    assert reader.execute(probe).fetchall() == [(2,)]


def test_only_a_privileged_role_names_a_location(pg, reader):
    path = pg.folder / "people.parquet"
    pg.db.execute(f"COPY people TO '{path}'")
    pg.execute(f"""
        GRANT USAGE ON FOREIGN DATA WRAPPER trawl TO {pg.name};
        GRANT USAGE ON FOREIGN SERVER lake TO {pg.name}; GRANT CREATE ON SCHEMA public TO {pg.name}
    """)
    reader.execute("""CREATE FOREIGN TABLE own (id int) SERVER lake OPTIONS ("table" 'people')""")
    statements = [
        f"CREATE FOREIGN TABLE f (id int) SERVER lake OPTIONS (path '{path}')",
        f"""ALTER FOREIGN TABLE own OPTIONS (DROP "table", ADD path '{path}')""",
        f"IMPORT FOREIGN SCHEMA g FROM SERVER lake INTO public OPTIONS (path '{path}')",
        f"CREATE SERVER s FOREIGN DATA WRAPPER trawl OPTIONS (warehouse '{pg.folder}')",
        "CREATE SERVER e FOREIGN DATA WRAPPER trawl OPTIONS (s3_endpoint 'http://127.0.0.1:1')",
    ]
    assert_denied(reader, *statements)
    pg.execute(f"GRANT pg_read_server_files TO {pg.name}")
    for sql in statements:
        reader.execute(sql)
    assert reader.execute("SELECT count(*) FROM f, own, g").fetchall() == [(27,)]


def test_a_tables_name_is_never_taken_for_a_path_or_for_sql(pg):
    pg.make(TABLES)
    path = pg.folder / "people.parquet"
    pg.db.execute(f"COPY people TO '{path}'")
    for number, name in enumerate([str(path), 'people" --', f"x'); SELECT * FROM '{path}"]):
        quoted = name.replace("'", "''")
        pg.execute(
            f"""CREATE FOREIGN TABLE f{number} (id int) SERVER lake OPTIONS ("table" '{quoted}')"""
        )
        assert pg.outcome(f"SELECT count(*) FROM f{number}", "pushed") == "42P01"
