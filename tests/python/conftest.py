import subprocess
import sys
from pathlib import Path

import pytest

import trawl


@pytest.fixture
def db():
    with trawl.connect() as connection:
        yield connection


@pytest.fixture
def endless_query():
    """Gives no row for hours, and uses little memory."""
    return "SELECT sum(i % 7) FROM generate_series(1, 100000000000000) AS g(i)"


@pytest.fixture(scope="session")
def command():
    """The shell that was built with the module."""
    return Path(trawl.__file__).with_name("trawl")


@pytest.fixture
def shell(command, tmp_path):
    def run(*arguments, stdin="", **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.run(
            [command, *arguments], input=stdin, text=True, cwd=tmp_path, timeout=60, **options
        )

    return run


@pytest.fixture
def python(monkeypatch):
    """Runs a program in a new interpreter, which must exit cleanly, and returns its output."""
    monkeypatch.setenv("PYTHONPATH", str(Path(trawl.__file__).parent.parent))

    def run(program, *arguments):
        done = subprocess.run(
            [sys.executable, "-c", program, *arguments], capture_output=True, text=True, timeout=60
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run
