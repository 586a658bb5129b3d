"""The demo's search, semi join, anti join and facet count over real data, against brute force."""

import re
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from examples.debian_packages import FACETS, with_literals, write_tables

CASES = [
    ["audio music sound player", "libc6", "libqt5core5a"],
    ["PostgreSQL, database!", "python3", "libc6"],
    ["library", "libstdc++6", "no-such-package"],
]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    return write_tables(tmp_path_factory.mktemp("debian"))


@pytest.fixture
def files(index, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, table in zip(("packages", "depends"), index, strict=True):
        pq.write_table(table, f"{name}.parquet", row_group_size=10_000)


def brute_force(index, words, needs, avoids):
    def words_of(text):
        return set(re.findall(r"[^\W_]+", text.lower()))

    packages, depends = (table.to_pydict() for table in index)
    pairs = set(zip(depends["package_id"], depends["name"], strict=True))
    counts = Counter(
        section
        for number, _, section, description in zip(*packages.values(), strict=True)
        if (number, needs) in pairs
        and (number, avoids) not in pairs
        and words_of(words) & words_of(description)
    )
    assert len(counts) > 3
    return sorted(counts.items(), key=lambda facet: (-facet[1], facet[0]))[:10]


@pytest.mark.parametrize("values", CASES, ids=lambda values: values[0])
def test_null_in_the_not_in_list_removes_every_row_while_it_is_there(db, index, files, values):
    expected = brute_force(index, *values)
    assert db.execute(FACETS, values).fetchall() == expected

    depends = index[1]
    unknown = pa.table({"package_id": [None], "name": [values[2]]}, schema=depends.schema)
    pq.write_table(pa.concat_tables([depends, unknown]), "depends.parquet", row_group_size=10_000)
    assert db.execute(FACETS, values).fetchall() == []

    pq.write_table(depends, "depends.parquet")
    assert db.execute(FACETS, values).fetchall() == expected


def test_shell_gives_the_same_facets(shell, index, files):
    printed = shell("--format", "csv", "-c", with_literals(FACETS, CASES[0])).stdout
    expected = [f"{section},{count}" for section, count in brute_force(index, *CASES[0])]
    assert printed.splitlines() == ["section,packages", *expected]
