"""The `trawl` command at a terminal."""

import os

import pexpect
import pytest

UP, LEFT = "\x1b[A", "\x1b[D"


@pytest.fixture
def start(command, tmp_path):
    started = []

    def spawn(*arguments):
        environment = {"HOME": str(tmp_path), "TERM": "xterm", "PATH": os.environ["PATH"]}
        environment["ASAN_OPTIONS"] = "detect_leaks=0"  # libedit never frees a function's name
        terminal = pexpect.spawn(
            str(command), list(arguments), env=environment, encoding="utf-8", dimensions=(24, 60)
        )
        started.append(terminal)
        if not arguments:
            terminal.expect_exact("trawl> ")
        return terminal

    yield spawn
    for terminal in started:
        terminal.close()


def enter(terminal, keys, prompt="trawl> "):
    """Returns what was printed up to the next prompt."""
    terminal.sendline(keys)
    terminal.expect_exact("\n" + prompt)
    return terminal.before


def exit_status(terminal):
    terminal.expect(pexpect.EOF)
    return terminal.wait()


def test_statement_spans_lines_and_is_timed(start):
    terminal = start()
    enter(terminal, "SELECT\t6 *", prompt="  ...> ")
    printed = enter(terminal, "7 AS 答;")
    assert "│ 答 │" in printed
    assert "│ 42 │" in printed
    assert "Time: " in printed
    terminal.sendeof()
    assert exit_status(terminal) == 0


def test_session_goes_on_after_an_error(start):
    terminal = start()
    assert "Error: " in enter(terminal, "SELECT nothing;")
    assert "CREATE TABLE" in enter(terminal, "CREATE TABLE t (a INTEGER);")
    assert "INSERT 2" in enter(terminal, "INSERT INTO t VALUES (1), (2);")


def test_history_keeps_whole_statements_between_sessions(start):
    first = start()
    enter(first, "SELECT 6 * -- times", prompt="  ...> ")
    enter(first, "7;")
    first.sendeof()
    exit_status(first)
    assert " 420 │" in enter(start(), UP + LEFT + "0")


def test_history_leaves_secrets_out(start):
    first = start()
    enter(first, "SELECT 6 * 7;")
    enter(first, "ATTACH 'lake' AS lake (TOKEN 'hunter2');")
    enter(first, "SET s3_secret_access_key = 'hunter2';")
    first.sendeof()
    exit_status(first)
    assert " 42 │" in enter(start(), UP)


def test_ctrl_c_drops_the_statement_being_typed(start):
    terminal = start()
    enter(terminal, "SELECT 'unfinished", prompt="  ...> ")
    terminal.sendintr()
    terminal.expect_exact("trawl> ")
    assert " 42 │" in enter(terminal, "SELECT 6 * 7;")


def test_long_query_shows_progress_and_ctrl_c_cancels_it(start, endless_query):
    terminal = start()
    terminal.sendline(endless_query + ";")
    terminal.expect(r"0% ░+ [\d.]+ s")
    terminal.sendintr()
    terminal.expect_exact("cancel")
    terminal.expect_exact("trawl> ")
    assert " 42 │" in enter(terminal, "SELECT 6 * 7;")


def test_ctrl_c_ends_a_script(start, endless_query):
    terminal = start("-c", f"{endless_query}; SELECT 6 * 7")
    terminal.expect(r"[\d.]+ s")
    terminal.sendintr()
    assert exit_status(terminal) == 130
    assert "42" not in terminal.before


def test_table_is_cut_to_the_window_but_numbers_are_not(start):
    sql = (
        "SELECT 1000000000000000 + i AS n, repeat('x', 99) AS s FROM generate_series(1, 150) g(i);"
    )
    lines = enter(start(), sql).splitlines()
    rows = [line for line in lines if line.startswith("│ 1")]
    assert len(rows) == 100
    assert rows[0] == "│ 1000000000000001 │ " + "x" * 36 + "… │"
    assert "150 rows (100 shown; see .maxrows)" in lines


def test_tab_completes_schemas_and_tables(start):
    terminal = start()
    enter(terminal, "CREATE SCHEMA sales;")
    enter(terminal, "CREATE TABLE sales.orders AS SELECT 42;")
    terminal.send("SELECT * FROM sa\t")
    terminal.expect_exact("les.")
    terminal.send("\t")
    terminal.expect_exact("orders")
    assert "42 │" in enter(terminal, ";")
