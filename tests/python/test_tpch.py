"""TPC-H gives DuckDB's answers. `make bench` checks the same at scale factor 1."""

import pytest

from bench import tpch
from bench.answers import difference, rows_of
from bench.engines import DuckDB, Trawl

SCALE = 0.1  # large enough for several row groups, and for every query to have rows


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    return tpch.generate(tmp_path_factory.mktemp("tpch"), SCALE)


@pytest.fixture(scope="module")
def queries():
    return {query.name: query for query in tpch.load_queries()}


def answer(engine, tables, sql):
    for name, path in tables.items():
        engine.add_parquet(name, path)
    return rows_of(engine.run(sql))


@pytest.mark.parametrize("number", range(1, 23))
def test_query_gives_duckdbs_answer(tables, queries, number):
    query = queries[str(number)]
    expected = answer(DuckDB(2, {}), tables, query.sql)
    assert expected
    for threads in (1, 4):
        actual = answer(Trawl(threads, {}), tables, query.sql)
        assert difference(actual, expected, ordered=query.ordered) is None
