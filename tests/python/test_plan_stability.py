"""The plans of TPC-H and TPC-DS change only on purpose. `make plans` records them anew.

The generators are pinned and deterministic, so the statistics are fixed. A recorded plan is the
EXPLAIN tree with its operators, tables, join kinds, build sides and join conditions.
"""

import os
import re
from pathlib import Path

import pytest

from bench import harness, tpcds, tpch
from bench.answers import rows_of
from bench.engines import Trawl

FOLDER = Path(__file__).parent / "plans"
SCALE = 0.1


def shape_of(line):
    if match := re.match(r"([ │├└─]*(?:Scan|Take)) .*?(\w+)\.parquet", line):
        return " ".join(match.groups())
    if re.match(r"[ │├└─]*\w*Join", line):
        return re.sub(r"  \[estimate: .*|read_parquet\.|#\d+", "", line)
    return re.match(r"[ │├└─]*\w+", line)[0]


def workload(name):
    folder = harness.DATA / f"{name}-{SCALE:g}"
    if name == "tpcds":
        return tpcds.generate(folder, SCALE)
    return tpch.generate(folder, SCALE), tpch.load_queries()


@pytest.mark.parametrize("name", ["tpch", "tpcds"])
def test_plans_are_as_recorded(name):
    tables, queries = workload(name)
    engine = Trawl(2, {})
    for table, path in tables.items():
        engine.add_parquet(table, path)
    lines = []
    for query in queries:
        lines.append(f"-- {query.name}")
        lines += [shape_of(line) for (line,) in rows_of(engine.run("EXPLAIN " + query.sql))]
    recorded = FOLDER / f"{name}.txt"
    if os.environ.get("TRAWL_RECORD_PLANS"):
        recorded.write_text("\n".join(lines) + "\n")
    assert lines == recorded.read_text().splitlines()
