"""The `trawl` command, given its SQL by arguments, a file or a pipe."""

import csv
import io
import json
import subprocess
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import trawl

AWKWARD = ["plain", "a,b", 'say "hi"', "two\nlines", "back\\slash", "\x01", "日本語", "", " "]
AWKWARD_QUERY = "SELECT * FROM (VALUES " + ", ".join(f"('{s}')" for s in AWKWARD) + ") AS t(s)"


def test_table_aligns_wide_and_combining_characters(shell):
    sql = "SELECT * FROM (VALUES (1, '日本語'), (-20, 'e\u0301'), (NULL, '🐟')) AS t(n, word)"
    assert shell("-c", sql, env={"LC_ALL": "C"}).stdout.splitlines() == [
        "┌──────┬────────┐",
        "│    n │ word   │",
        "├──────┼────────┤",
        "│    1 │ 日本語 │",
        "│  -20 │ e\u0301      │",
        "│ NULL │ 🐟     │",
        "└──────┴────────┘",
        "3 rows",
    ]


def test_table_spells_out_control_characters(shell):
    lines = shell("-c", "SELECT 'a\n\t\x1b[31m\x9b\u202e' AS \"b\tc\"").stdout.splitlines()
    assert lines[3] == r"│ a\n\t\x1b[31m\u009b\u202e │"
    assert len({len(line) for line in lines[:-1]}) == 1


def test_long_table_has_every_row_and_one_header(shell):
    lines = shell("-c", "SELECT i FROM generate_series(1, 25000) AS g(i)").stdout.splitlines()
    assert [int(line.strip("│")) for line in lines[3:-2]] == list(range(1, 25001))


def test_csv_reads_back(shell):
    printed = shell("--format", "csv", "-c", AWKWARD_QUERY).stdout
    assert list(csv.reader(io.StringIO(printed))) == [["s"], *([s] for s in AWKWARD)]


def test_csv_tells_null_from_empty_text(shell):
    assert shell("--format=csv", "-c", "SELECT NULL AS a, '' AS b").stdout == 'a,b\n,""\n'


def test_json_reads_back(shell):
    printed = shell("--format", "json", "-c", AWKWARD_QUERY).stdout
    assert json.loads(printed) == [{"s": s} for s in AWKWARD]


def test_json_keeps_types_and_digits(shell):
    sql = """SELECT 12345678901234567890.12 AS d, true AS b, NULL AS n, '7' AS s,
             '-Infinity'::DOUBLE AS f, DATE '2024-02-29' AS day"""
    (row,) = json.loads(shell("--format", "json", "-c", sql).stdout, parse_float=Decimal)
    exact = Decimal("12345678901234567890.12")
    assert list(row.values()) == [exact, True, None, "7", "-Infinity", "2024-02-29"]


def test_json_nests_lists_structs_and_maps(shell, tmp_path):
    texts = [*AWKWARD, "NULL", "NULLS", "7", "it's", "[a=b]", "a: b", None]
    row = {
        "texts": texts,
        "grid": [[1.5, None], None, []],
        "person": {"it's, {odd}": True, "tags": texts},
        "counts": {text: [1] for text in texts if text is not None},
    }
    columns = {name: [value, None] for name, value in row.items()}
    columns["counts"] = pa.array(columns["counts"], pa.map_(pa.string(), pa.list_(pa.int8())))
    pq.write_table(pa.table(columns), tmp_path / "nested.parquet")
    printed = shell("--format", "json", "-c", "SELECT * FROM 'nested.parquet'").stdout
    assert json.loads(printed) == [row, dict.fromkeys(row)]


def test_markdown_keeps_values_in_their_cells(shell):
    printed = shell("--format", "markdown", "-c", "SELECT 1 AS n, 'a|b\n<c>' AS s").stdout
    assert printed.splitlines() == [
        "| n | s            |",
        "|--:|--------------|",
        r"| 1 | a\|b<br>\<c> |",
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("csv", "a\n"), ("json", "[]\n"), ("table", "┌───┐\n│ a │\n├───┤\n└───┘\n0 rows\n")],
)
def test_empty_result(shell, name, expected):
    assert shell("--format", name, "-c", "SELECT 1 AS a WHERE false").stdout == expected


@pytest.mark.parametrize("source", ["stdin", "file", "command"])
def test_script_is_cut_at_the_right_semicolons(shell, tmp_path, source):
    script = """\ufeff-- a comment; with a semicolon
.format csv
CREATE TABLE t (s TEXT); INSERT INTO t /* ; */ VALUES ('a;
.quit');
/* several
   lines */
.timer off
SELECT s, 1 +
.5 AS x FROM t -- and no semicolon"""
    (tmp_path / "script.sql").write_text(script)
    arguments = {"stdin": [], "file": ["-f", "script.sql"], "command": ["-c", script]}[source]
    done = shell(*arguments, stdin=script)
    assert (done.returncode, done.stderr, done.stdout) == (0, "", 's,x\n"a;\n.quit",1.5\n')


def test_commands_share_a_session_and_may_precede_the_warehouse(shell):
    done = shell("--format=csv", "-c", "SET threads = 1", "-c", "SHOW threads", "lake")
    assert done.stdout.splitlines()[1] == "1"
    assert shell("--format=csv", "--set", "threads=3", "-c", "SHOW threads").stdout[-2] == "3"


def test_script_stops_at_its_first_error_and_says_where(shell, tmp_path):
    (tmp_path / "bad.sql").write_text("SELECT 1 AS a;\n\nSELECT nothing;\nSELECT 2 AS b;\n")
    done = shell("--format", "csv", "-f", "bad.sql")
    assert (done.returncode, done.stdout) == (1, "a\n1\n")
    assert done.stderr.startswith("bad.sql:3: Error: ")
    assert "^" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--format=csv", "-c", "SELECT 1 / 0"], 1, "division by zero"),
        (["-c", "SELECT 'open"], 1, "unterminated"),
        (["-c", ".nothing"], 1, ".help"),
        (["-c", ".maxrows -1"], 1, "usage"),
        (["-f", "missing.sql"], 1, "missing.sql"),
        (["-f", "."], 1, "directory"),
        (["--set", "thraeds=1"], 1, "threads"),
        (["--set", "threads"], 2, "NAME=VALUE"),
        (["--format", "xml"], 2, "markdown"),
        (["-c", "SELECT 1", "-f", "a.sql"], 2, "excludes"),
    ],
)
def test_mistakes_go_to_standard_error(shell, arguments, status, message):
    done = shell(*arguments)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr


def test_dot_commands(shell, tmp_path):
    (tmp_path / "three.sql").write_text("SELECT * FROM generate_series(1, 3);")
    done = shell(stdin=".maxrows 2\n.timer on\n.read three.sql\n.quit\nSELECT nothing;")
    assert done.returncode == 0
    assert done.stdout.splitlines()[-1].startswith("3 rows (2 shown")
    assert done.stderr.startswith("Time: ")


def test_file_that_reads_itself_is_an_error(shell, tmp_path):
    (tmp_path / "loop.sql").write_text(".read loop.sql\n")
    assert "nested too deeply" in shell("-f", "loop.sql").stderr


def test_plan_is_printed_without_a_box(shell, db):
    assert shell("-c", "EXPLAIN SELECT 1").stdout.strip() == db.sql("SELECT 1").explain().strip()


def test_failure_to_write_is_an_error(shell):
    with Path("/dev/full").open("w") as full:
        done = shell("-c", "SELECT 1", stdout=full)
    assert done.returncode == 1
    assert "could not write" in done.stderr


def test_output_streams_and_ends_with_its_reader(command):
    endless = "SELECT i FROM generate_series(1, 100000000000000) AS g(i)"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([command, "--format=csv", "-c", endless], **pipes) as process:
        assert process.stdout.read(4) == b"i\n1\n"
        process.stdout.close()
        assert process.stderr.read() == b""


def test_python_entry_point_starts_the_shell(python):
    printed = python("from trawl.__main__ import main; main()", "--version")
    assert printed == f"trawl {trawl.__version__}\n"
