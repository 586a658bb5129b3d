"""JSON and JSON Lines, against Python's json module."""

import datetime
import gzip
import json
import random
from decimal import Decimal

import pytest

import trawl


@pytest.fixture
def read(db, tmp_path):
    def run(content, options=""):
        path = tmp_path / "data.json"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        query = f"SELECT * FROM read_json($1{options and ', ' + options})"
        return db.sql(query, [str(path)]).to_arrow().to_pylist()

    return run


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def make_records(count):
    chance = random.Random(2)
    words = ["a", "é😀", '"', "\\", "\n", "},", "]", "some longer text"]
    return [
        {
            "id": i,
            'te"xt': "".join(chance.choices(words, k=i % 5)),
            "ratio": chance.random() if i % 7 else None,
            "tags": [{"k": j, "on": [j % 2 == 0]} for j in range(i % 3)],
            "inner": {"a": {"b": -i}} if i % 4 else None,
        }
        for i in range(count)
    ]


FORMS = {
    "lines": lines,
    "array": json.dumps,
    "indented array": lambda records: json.dumps(records, indent=1, ensure_ascii=False),
    "indented values": lambda records: "\n".join(json.dumps(r, indent=1) for r in records),
    "utf-16 with blank lines": lambda records: (
        lines(records).replace("\n", "\r\n\r\n").encode("utf-16")
    ),
    "gzip": lambda records: gzip.compress(lines(records).encode(), 1),
}


@pytest.mark.parametrize("count", [1, 12_000])
@pytest.mark.parametrize("form", FORMS)
def test_records_in_any_form(read, form, count):
    records = make_records(count)
    assert read(FORMS[form](records)) == records


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ("1|2.5|1.234|Infinity", [1.0, 2.5, 1.234, float("inf")]),
        ("1|18446744073709551616", [Decimal(1), Decimal(2**64)]),
        ('1|"x"|[1, {}]|true|null', ["1", "x", "[1, {}]", "true", None]),
        ('"007"|"12"', ["007", "12"]),
        ('"2024-01-31"', [datetime.date(2024, 1, 31)]),
        ('{"a":1}|{"b":[]}', [{"a": 1, "b": None}, {"a": None, "b": []}]),
        ("{}|{ }", ["{}", "{ }"]),
    ],
)
def test_mixed_values(read, values, expected):
    rows = read("".join(f'{{"v": {value} }}\n' for value in values.split("|")))
    assert [(type(row["v"]), row["v"]) for row in rows] == [(type(v), v) for v in expected]


def test_records_that_are_not_objects(read):
    assert read("[1, null, 3]") == [{"value": 1}, {"value": None}, {"value": 3}]
    assert read("[1]\n[2, 3]\n") == [{"value": [1]}, {"value": [2, 3]}]


def test_an_object_with_very_many_keys_is_a_map(read):
    rows = read(lines({"m": {f"k{i}": i}} for i in range(300)))
    assert rows == [{"m": [(f"k{i}", i)]} for i in range(300)]


@pytest.mark.parametrize("late", [{"a": {"b": 1}, "c": 2}, {"a": {"b": 1, "c": 2}}])
def test_a_late_key_is_found_or_is_an_error(read, late):
    content = '{"a":{"b":1}}\n' * 60_000 + lines([late])
    assert read(content)[-1] == late
    with pytest.raises(trawl.DataError, match=r"(?s)line 60001.*c\" is new.*sample_size"):
        read(content, "sample_size => '1kB'")
    assert read(content, "columns => {'a': 'STRUCT(b INT)'}")[-1] == {"a": {"b": 1}}


@pytest.mark.parametrize(
    ("usual", "late"),
    [
        (1, "12"),
        (1, "1,234"),
        (1, ""),
        (1.5, "NaN"),
        (True, "true"),
        ("2024-01-31", ""),
        ([1], ["7"]),
    ],
)
def test_a_late_string_stays_text_or_is_an_error(read, usual, late):
    content = lines([{"a": usual, "padding": "x" * 100}]) * 6_000 + lines([{"a": late}])
    assert read(content)[-1]["a"] == late
    with pytest.raises(trawl.DataError, match=r"(?s)line 6001.*cannot be read.*sample_size"):
        read(content, "sample_size => '1kB'")


def test_a_string_is_read_as_a_type_that_was_given(read):
    assert read('{"a": "12"}', "types => {'a': 'INTEGER'}") == [{"a": 12}]


def test_the_last_value_of_a_repeated_key_counts_in_a_map(read):
    content = '{"m": {"a": 1, "b": 2, "a": 3}}\n{"m": {"a": 4}}\n'
    expected = [{"m": list(json.loads(line)["m"].items())} for line in content.splitlines()]
    assert read(content, "types => {'m': 'MAP(TEXT, INTEGER)'}") == expected


def test_every_torn_line_is_an_error_or_is_skipped(read):
    whole = '{"a": [1, {"b": "x\\"y"}], "c": {"d": true}, "e": -1.5e3}'
    torn = [whole[:i] for i in range(1, len(whole))] + [whole[i:] for i in range(1, len(whole))]
    torn += [whole + "}", whole + whole, '{"a": 01}', '{"a": tru}', '{"a": 1 2}', '{"a": [1,]}']
    torn += ['{"a": "b": 1}', '{"a":}', '{"a":' + "[" * 99 + "]" * 99 + "}"]
    content = "\n".join([whole, *torn, whole])
    with pytest.raises(trawl.DataError, match=r"(?s)line 2 .*on_error"):
        read(content)
    with pytest.warns(trawl.Warning, match=f"skipped {len(torn)} lines"):
        assert len(read(content, "on_error => 'skip'")) == 2


@pytest.mark.parametrize("content", ['[{"a": 1}, {"a": 2}', '[{"a": 1}, {"a', '[{"a": 1},'])
def test_an_array_that_is_cut_off(read, content):
    with pytest.raises(trawl.DataError, match="line 1"):
        read(content)


def test_copy_writes_lines(db, tmp_path):
    records = make_records(50)
    (tmp_path / "in").write_text(lines(records))
    db.execute(f"COPY (SELECT * FROM '{tmp_path}/in') TO '{tmp_path}/out.jsonl'")
    assert [json.loads(line) for line in (tmp_path / "out.jsonl").open()] == records

    values = "'NaN'::float8 AS n, DATE '2024-01-31' AS d, map([1], [chr(1)]) AS m, NULL AS z"
    db.execute(f"COPY (SELECT {values}) TO '{tmp_path}/out' (FORMAT json)")
    expected = {"n": "NaN", "d": "2024-01-31", "m": {"1": "\x01"}, "z": None}
    assert json.loads((tmp_path / "out").read_text()) == expected


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ('{"a": 1}\n{"a": [2], }\n', "line 2.*no comma before"),
        ('// exported\n[{"a": 1}]\n', "line 1.*no comments"),
        ('```json\n{"a": 1}\n```\n', "line 1.*code fence"),
    ],
)
def test_what_people_add_to_json_is_named(read, content, complaint):
    with pytest.raises(trawl.DataError, match=complaint):
        read(content)
