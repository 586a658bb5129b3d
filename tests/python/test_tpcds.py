"""TPC-DS gives DuckDB's answers. `make bench BENCHMARKS=tpcds` checks them at scale factor 1."""

import pytest

from bench import harness, tpcds
from bench.answers import difference, rows_of
from bench.engines import DuckDB, Trawl

SCALE = 0.1


@pytest.fixture(scope="module")
def setup():
    tables, queries = tpcds.generate(harness.DATA / f"tpcds-{SCALE:g}", SCALE)
    engines = DuckDB(2, {}), Trawl(3, {"verify_plans": "true"})
    for engine in engines:
        for name, path in tables.items():
            engine.add_parquet(name, path)
    return engines, {query.name: query.sql for query in queries}


@pytest.mark.parametrize("number", range(1, 100))
def test_query_gives_duckdbs_answer(setup, number):
    engines, queries = setup
    expected, actual = (rows_of(engine.run(queries[str(number)])) for engine in engines)
    assert difference(actual, expected, ordered=False) is None


@pytest.mark.parametrize("number", [69, 87])
def test_anti_joins_are_hashed(setup, number):
    engines, queries = setup
    lines = [line for (line,) in rows_of(engines[1].run("EXPLAIN " + queries[str(number)]))]
    anti_joins = [line for line in lines if "Anti" in line]
    assert len(anti_joins) == 2
    assert all("HashJoin" in line for line in anti_joins)
