"""ClickBench's queries give DuckDB's answers on the sample of its table in ../shared/data."""

import re
from pathlib import Path

import duckdb
import pytest

import trawl
from bench.answers import difference

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
pytestmark = pytest.mark.skipif(not DATA.exists(), reason=f"{DATA} is missing")

# Constants that the sample has rows for.
CHANGES = {
    "CounterID = 62": "CounterID = 38",
    "> 100000": "> 100",
    "google": "yandex",
    "Google": "а",
    "435090932899640449": "(SELECT min(UserID) FROM hits)",
    "IsLink <> 0": "IsLink = 0",
    "3594120000172545465": "(SELECT mode(RefererHash) FROM hits WHERE CounterID = 38 "
    "AND IsRefresh = 0 AND TraficSourceID IN (-1, 6))",
    "2868770270353813622": "(SELECT mode(URLHash) FROM hits WHERE CounterID = 38)",
}


@pytest.fixture(scope="module")
def engines(tmp_path_factory):
    path = tmp_path_factory.mktemp("hits") / "hits.parquet"
    times = ", ".join(
        f"make_timestamp({name}::BIGINT * 1000000) AS {name}"
        for name in ("EventTime", "ClientEventTime", "LocalEventTime")
    )
    oracle = duckdb.connect()
    sample = oracle.read_parquet(str(DATA / "datasets/hits/hits_sample.parquet"))
    typed = sample.select(f"* REPLACE (DATE '1970-01-01' + EventDate::INT AS EventDate, {times})")
    typed.write_parquet(str(path))
    with trawl.connect() as db:
        for engine in oracle, db:
            engine.execute(f"CREATE VIEW hits AS SELECT * FROM '{path}'")
        yield oracle, db


@pytest.mark.parametrize("number", range(43))
def test_query_gives_duckdbs_answer(engines, number):
    query = (DATA / "queries/clickbench/queries.sql").read_text().splitlines()[number]
    query = re.sub(r" LIMIT \d+( OFFSET \d+)?", "", query)
    for old, new in CHANGES.items():
        query = query.replace(old, new)
    expected, actual = (engine.execute(query).fetchall() for engine in engines)
    assert expected
    assert difference(actual, expected, ordered=False) is None
