"""A PostgreSQL database over a warehouse, with a heap copy of each table as the oracle."""

import re
import shutil
import uuid

import psycopg

import trawl

# Settings for each way to run a query.
WAYS = {
    "pushed": "SET search_path = public; SET trawl.enable_pushdown = on",
    "scanned": "SET search_path = public; SET trawl.enable_pushdown = off",
    "heap": "SET search_path = heap, public",
}


def one_to_a_line(text):
    """The queries of a text in which an indented line continues the one before."""
    return text.strip().replace("\n  ", " ").splitlines()


class Lake:
    def __init__(self, server, database_options=""):
        self.server = server
        self.name = f"d{uuid.uuid4().hex[:12]}"
        self.folder = server.folder / self.name
        self.folder.mkdir()
        self.db = trawl.connect(self.folder / "lake")
        with server.connect() as connection:
            connection.execute(f"CREATE DATABASE {self.name} {database_options}")
        self.connection = self.connect()
        self.execute(f"""
            CREATE EXTENSION trawl; CREATE SCHEMA heap;
            CREATE SERVER lake FOREIGN DATA WRAPPER trawl OPTIONS (warehouse '{self.folder}/lake')
        """)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.connection.close()
        self.db.close()
        with self.server.connect() as connection:
            connection.execute(f"DROP DATABASE {self.name} (FORCE)")
        shutil.rmtree(self.folder)

    def connect(self, **options):
        return self.server.connect(self.name, **options)

    def execute(self, sql, parameters=None):
        return self.connection.execute(sql, parameters)

    def rows(self, sql, parameters=None):
        return self.execute(sql, parameters).fetchall()

    def make(self, script, heap_script=None):
        """Runs SQL in Trawl and on the heap, and imports the tables that it makes."""
        self.db.execute(script)
        names = re.findall(r"CREATE TABLE (\w+)", script)
        self.execute(f"""
            SET search_path = heap; {script if heap_script is None else heap_script};
            RESET search_path;
            IMPORT FOREIGN SCHEMA "default" LIMIT TO ({", ".join(names)})
              FROM SERVER lake INTO public
        """)

    def make_from_files(self, script):
        """The same, over Parquet files with tiny row groups. It replaces tables of those names."""
        names = re.findall(r"CREATE TABLE (\w+)", script)
        listed = ", ".join(names)
        self.execute(f"""
            SET search_path = heap; DROP TABLE IF EXISTS {listed}; {script}; ANALYZE {listed};
            RESET search_path; DROP FOREIGN TABLE IF EXISTS {listed}
        """)
        with trawl.connect() as db:
            db.execute(script)
            for name in names:
                path = self.folder / f"{uuid.uuid4().hex}.parquet"
                db.execute(f"COPY {name} TO '{path}' (row_group_size 2)")
                self.execute(
                    f"IMPORT FOREIGN SCHEMA {name} FROM SERVER lake INTO public "
                    f"OPTIONS (path '{path}')"
                )

    def plan(self, sql, options="COSTS OFF"):
        return "\n".join(line for (line,) in self.rows(f"EXPLAIN ({options}) {sql}"))

    def is_pushed_whole(self, sql):
        [([plan],)] = self.rows(f"EXPLAIN (FORMAT JSON) {sql}")
        return plan["Plan"].get("Custom Plan Provider") == "Trawl" and "Plans" not in plan["Plan"]

    def outcome(self, sql, way):
        """The column types and the rows as the server spells them, or an error's SQLSTATE."""
        self.execute(WAYS[way])
        try:
            result = self.execute(sql).pgresult
        except psycopg.Error as error:
            assert error.sqlstate, error
            return error.sqlstate
        finally:
            self.execute(WAYS["pushed"])
        columns = range(result.nfields)
        rows = [[result.get_value(row, i) for i in columns] for row in range(result.ntuples)]
        is_ordered = re.search(r"ORDER BY[^()]*(\([^()]*\)[^()]*)*$", sql)
        return [result.ftype(i) for i in columns], rows if is_ordered else sorted(rows, key=repr)

    def check(self, sql):
        """Asserts that the three ways agree, and gives their outcome."""
        expected = self.outcome(sql, "heap")
        for way in ("pushed", "scanned"):
            actual = self.outcome(sql, way)
            assert actual == expected, f"{sql}\n{way}: {actual}\nheap: {expected}"
        return expected
