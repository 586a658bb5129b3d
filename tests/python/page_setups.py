"""What each page's examples take for granted: tables, files, variables and servers.

A page's function has its name, and runs in an empty folder before the first example.
"""

from pathlib import Path

import pyarrow as pa
import pyarrow.feather
from rest_server import Answer
from s3_server import KEY, SECRET

import trawl

VECTOR = [0.1, 0.7, 0.2]
DOCS = """
    SELECT i AS id, 'Report ' || i AS title, 2015 + i % 10 AS year, i % 3 AS author_id,
           ['a storm at sea', 'a calm day', 'postgres', 'a query planner'][1 + i % 4] AS body,
           ['en', 'de', 'en'][1 + i % 3] AS lang, ['staff', 'group ' || i % 5] AS readers,
           [1 + i % 7, 1 + i % 11, 1 + i % 13]::REAL[3] AS embedding
    FROM range(300) AS r(i)"""
EVENTS = "SELECT i AS id, DATE '2026-01-30' + i::INTEGER % 3 AS day FROM range(30) AS r(i)"
LOGS = "SELECT i AS id, 200 + i % 4 * 100 AS status FROM range(30) AS r(i)"
PACKAGES = """
    SELECT i AS id, 'package' || i AS name, ['sound', 'games'][1 + i % 2] AS section,
           ['a music player', 'a strong chess engine'][1 + i % 2] AS description
    FROM range(30) AS r(i)"""
CUSTOMER = """
    SELECT i AS c_custkey, 'Customer ' || i AS c_name, i % 25 AS c_nationkey,
           (i * 7 % 10000)::DECIMAL(15, 2) AS c_acctbal
    FROM range(1500) AS r(i)"""
ORDERS = "SELECT i % 1000 AS o_custkey, (i % 5)::TEXT AS o_orderpriority FROM range(15000) AS r(i)"


def _create(page, **queries):
    for name, query in queries.items():
        page.db.execute(f"CREATE TABLE {name} AS {query}")


def _write(page, query, *paths, options=""):
    for path in paths:
        if "://" not in path:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
        page.db.execute(f"COPY ({query}) TO '{path}' {options}")


def readme(page):
    depends = "SELECT i AS package_id, 'libc6' AS name FROM range(20) AS r(i)"
    _write(page, PACKAGES, "packages.parquet", "build/demo/packages.parquet")
    _write(page, depends, "depends.parquet", "build/demo/depends.parquet")
    embedding = "[1 + id % 7, 1 + id % 11, 1 + id % 13]::REAL[3] AS embedding"
    _write(page, f"SELECT *, {embedding} FROM ({PACKAGES})", "products.csv")
    Path("teams.csv").write_text("section,team\ngames,play\nsound,archive\n")


def catalogs(page):
    page.s3("shop")
    page.db.execute("CREATE SCHEMA sales")
    _create(page, orders=ORDERS, docs=DOCS, events=EVENTS, **{"sales.events": EVENTS})
    page.db.execute("CALL create_tag('events', 'audited')")
    [(snapshot,)] = page.db.execute(
        "SELECT snapshot_id FROM iceberg_snapshots('events')"
    ).fetchall()
    _write(page, LOGS, "logs/1.parquet")
    _write(page, "SELECT 1.5 AS price", "s3://shop/prices/1.txt", options="(format csv)")
    page.stand_ins = {
        "/data/lake": f"{page.folder}/lake",
        "/data/other_lake": f"{page.folder}/lake",
        "4358109269873137077": str(snapshot),
        "'1 hour'": "'0 hours'",
    }


def changing_rows(page):
    page.db.execute(
        "CREATE TABLE t (id INT, name TEXT, price DOUBLE, note TEXT, low INT, high INT)"
    )
    amounts = "SELECT i AS item, i - 1 AS amount FROM range(5) AS r(i)"
    _create(page, u="SELECT 1 AS id, 2 AS x, 3.5 AS price", stock=amounts, delivery=amounts)
    _write(page, "SELECT 4 AS id, 'four' AS name", "new/1.parquet")
    page.parameters = [1]


def cpp(page):
    _create(page, docs=DOCS)
    _write(page, DOCS, "docs/1.parquet", "docs.parquet")
    _write(page, EVENTS, "events.parquet")
    page.declarations["cpp"] = """
        const trawl::parameter::FloatVector vector{0.1F, 0.7F, 0.2F};
        trawl::Connection other = trawl::Database().connect();"""


def csv_json(page):
    _create(page, events=EVENTS)
    _write(page, EVENTS, "sales.csv", "events/2026/1.jsonl.gz")
    Path("export.txt").write_text("item;price\ntea;1.50\n")
    Path("embedded.csv").write_text("id,embedding\n1,[0.1 0.7 0.2]\n")
    Path("app.log").write_text('{"level": "info"}\n{"level": "error"}\n')


def dataframes(page):
    photos = f"SELECT id, embedding, repeat(body, 20)::BYTEA AS image FROM ({DOCS})"
    _create(page, docs=DOCS, photos=photos, authors="SELECT 0 AS author_id, 'Ann' AS name")
    page.variables["vector"] = VECTOR
    page.declarations["cpp"] = 'auto connection = trawl::Database({.warehouse = "lake"}).connect();'


def files(page):
    sales = "SELECT 2025 + i % 2 AS year, 1 + i % 3 AS month, i AS amount FROM range(12) AS r(i)"
    _create(page, logs=LOGS, sales=sales)
    _write(page, sales, "sales", options="(PARTITION_BY (year, month))")
    _write(page, LOGS, "logs/2026-01.parquet", "logs/02/part-0.parquet", "archive/2025/1.parquet")
    frame = page.db.sql(EVENTS).to_arrow()
    Path("frames").mkdir()
    pyarrow.feather.write_feather(frame, "frames/1.feather")
    with pa.ipc.new_stream("events.arrows", frame.schema) as stream:
        stream.write_table(frame)


def iceberg(page):
    _create(page, events=EVENTS)
    page.db.execute("CALL create_tag('events', 'audited')")
    Path("lake/events").symlink_to("default/events")


def indexes(page):
    _create(page, docs=DOCS)


def maintenance(page):
    _create(page, events=EVENTS)
    page.db.execute(f"INSERT INTO events {EVENTS}")


def planner(page):
    _create(page, customer=CUSTOMER, orders=ORDERS, nation="FROM range(25) AS r(n_nationkey)")
    _write(page, CUSTOMER, "customer.parquet")
    _write(page, ORDERS, "orders.parquet")


def postgres(page):
    server = page.fixture("pg")
    server.execute("DROP EXTENSION trawl CASCADE")  # the page creates it
    srv = server.folder / "srv"
    with trawl.connect(srv / "lake") as db:
        db.execute(f"CREATE TABLE docs AS {DOCS}")
    server.db.execute("CREATE TABLE orders AS SELECT 1::BIGINT AS id, 2::DECIMAL(12, 2) AS total")
    (srv / "orders").symlink_to(server.folder / "lake/default/orders")
    _write(page, EVENTS, f"{srv}/events/1.parquet")
    page.stand_ins = {"/srv/": f"{srv}/"}
    page.engine = server


def rest(page):
    proxy = page.fixture("proxy")
    token = Answer(200, {"access_token": "made-up", "expires_in": 3600})
    proxy.answer = lambda request: token if request.path.endswith("/tokens") else None
    proxy.attach(page.db)
    page.db.execute(f"CREATE SCHEMA r.eu; CREATE TABLE r.eu.orders AS {ORDERS} LIMIT 0; DETACH r")
    _write(page, ORDERS, "orders.parquet")
    (page.folder.parent / "other-lake").symlink_to(page.folder / "lake")
    _create(page, events=EVENTS)
    page.stand_ins = {"https://catalog.example.com/api": proxy.uri}


def s3(page):
    page.stand_ins = {"http://localhost:9000": page.s3("logs", "lake")}
    _write(page, LOGS, "s3://logs/2026/01/part-0.parquet")
    _write(page, EVENTS, "events.parquet")
    page.variables.update(key=KEY, secret=SECRET)


def search(page):
    _create(page, docs=DOCS)
    page.parameters = ["storm -calm"]


def spark(page):
    page.variables["spark"] = page.fixture("spark")
    _create(page, packages=PACKAGES)
    _write(page, EVENTS, "events/1.parquet")
    _write(page, ORDERS, "orders.parquet", options="(row_group_size 5000)")
    page.stand_ins = {"/shared/": f"{page.folder}/"}


def sql(page):
    _create(page, parts="SELECT i AS whole, i + 1 AS part FROM range(5) AS r(i)")
    _write(page, EVENTS, "in/1.parquet")


def tables(page):
    page.variables["frame"] = pa.table({"id": [1, 2], "kind": ["view", "click"]})


def take(page):
    log = """SELECT md5(i::TEXT) AS request_id, 'GET' AS method, repeat(md5(i::TEXT), 5) AS agent,
                    i AS t, 'shop/checkout/' || i AS url FROM range(20000) AS r(i)"""
    _write(page, log, "log.parquet")


def vectors(page):
    _create(page, docs=DOCS, queries=f"SELECT id, embedding FROM ({DOCS}) WHERE id < 3")
    page.parameters = [VECTOR]
