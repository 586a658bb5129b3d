import pytest
from fuzz_joins import fuzz

from bench import postgres_server


@pytest.mark.skipif(not postgres_server.find_programs(), reason="needs a PostgreSQL server")
def test_random_joins_and_subqueries_give_postgresqls_answers():
    outcome = fuzz(range(3000))
    assert not outcome.differences, min(outcome.differences, key=len)
    assert outcome.compared > 2900
    assert outcome.with_rows > 1000
