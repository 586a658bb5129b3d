"""The examples of the README and of docs/ run, page by page and in order, and print what is shown.

`page_setups.py` gives each page its data. `<!-- not run: REASON -->` before a block leaves it out.
"""

import ast
import contextlib
import io
import re
import subprocess
import textwrap
from pathlib import Path

import page_setups
import pytest
from outcomes import IS_SANITIZED
from page_examples import examples_in, shows, statements_in, trawl_commands_in

import trawl
from bench import spark_session

CHECKOUT = Path(__file__).resolve().parents[2]
PAGES = [
    path
    for path in [CHECKOUT / "README.md", *sorted(CHECKOUT.glob("docs/*.md"))]
    if examples_in(path.read_text())
]
# A host other than loopback, or an absolute path
OUTSIDE = re.compile(r"""https?://(?!127\.0\.0\.1:)[^\s'"]+|(?:(?<=[\s'"])|(?<=:///))/\w[^\s'"]*""")
# Each language's compiler, and what its examples may leave unsaid
COMPILERS = {
    "c": (["cc", "-std=c99"], ["stdio.h", "trawl/trawl.h"]),
    "cpp": (["c++", "-std=c++20"], ["iostream", "trawl/database.h"]),
}


class Page:
    """Runs one page's examples in the current folder, with the warehouse `lake` as `db`."""

    def __init__(self, path, fixture, db):
        self.path = path
        self.fixture = fixture
        self.folder = Path.cwd()
        self.db = db
        self.engine = db  # what runs the SQL
        self.parameters = []  # for statements that have $1
        self.variables = {"trawl": trawl, "db": db}
        self.declarations = {}  # by language, for C and C++
        self.stand_ins = {}  # for the text that a reader would replace, such as a host

    def s3(self, *buckets):
        server = self.fixture("running_s3")
        for bucket in buckets:
            server.client.create_bucket(Bucket=bucket)
        return server.endpoint

    def run(self):
        examples = examples_in(self.path.read_text())
        runners = {"sql": self.run_sql, "python": self.run_python, "sh": self.run_shell}
        for example in examples:
            if example.language in runners:
                try:
                    printed = runners[example.language](example)
                    assert example.output is None or shows(example.output, printed), printed
                except Exception as error:
                    error.add_note(f"in the example at {self.path}:{example.line}")
                    raise
        for language in COMPILERS:
            if parts := [example for example in examples if example.language == language]:
                self.run_program(language, parts)

    def localized(self, code):
        for outside in OUTSIDE.findall(code):
            assert outside.startswith(tuple(self.stand_ins)), f"{outside} needs a stand-in"
        for text, stand_in in self.stand_ins.items():
            code = code.replace(text, stand_in)
        return code

    def run_sql(self, example):
        """Gives the last statement's rows, one to a line."""
        for statement in statements_in(self.localized(example.code)):
            result = self.engine.execute(statement, self.parameters if "$1" in statement else None)
            rows = result.fetchall() if result.description else []
            assert rows or not re.match(r"\s*(SELECT|FROM|WITH)\b", statement), "it finds no rows"
        margin = "" if self.engine is self.db else " "  # as psql has it
        return "\n".join(margin + " | ".join(map(str, row)) for row in rows)

    def run_python(self, example):
        """Lazy results are read, and a value is compared with a comment that holds a list."""
        code = "\n" * (example.line - 1) + self.localized(example.code)
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            for node in ast.parse(code).body:
                if not isinstance(node, ast.Expr):
                    exec(compile(ast.Module([node], []), self.path, "exec"), self.variables)
                    continue
                value = eval(compile(ast.Expression(node.value), self.path, "eval"), self.variables)
                if isinstance(value, trawl.Relation):
                    assert value.fetchall()
                elif hasattr(value, "sparkSession"):
                    assert value.collect()
                if shown := re.search(r"  # (\[.*\])$", code.splitlines()[node.end_lineno - 1]):
                    assert repr(value) == shown[1]
        return printed.getvalue()

    def run_shell(self, example):
        printed = ""
        for arguments in trawl_commands_in(example.code):
            command = [self.fixture("command"), *(self.localized(word) for word in arguments)]
            printed += subprocess.check_output(command, input="", text=True, timeout=60)
        return printed

    def run_program(self, language, parts):
        """The page's examples in one language are the body of one `main`."""
        if IS_SANITIZED:
            pytest.skip("the program would have to be built with the sanitizer")
        compiler, headers = COMPILERS[language]
        lines = [f"#include <{header}>" for header in headers]
        lines += ["int main(void) {", self.declarations.get(language, "")]
        for part in parts:
            lines += [f'#line {part.line} "{self.path}"', self.localized(part.code)]
        Path(f"example.{language}").write_text("\n".join([*lines, "}\n"]))
        library = self.fixture("command").resolve().parents[1] / "src"
        options = [f"-I{CHECKOUT}/include", f"-L{library}", f"-Wl,-rpath,{library}", "-ltrawl"]
        subprocess.run([*compiler, f"example.{language}", "-o", "example", *options], check=True)
        done = subprocess.run(["./example"], capture_output=True, text=True, timeout=60)
        assert (done.returncode, done.stderr) == (0, "")


@pytest.fixture
def spark():
    if IS_SANITIZED:
        pytest.skip("executors cannot load a sanitized module")
    settings = {
        "spark.master": "local[2]",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.sql.files.openCostInBytes": "0",
    }
    with spark_session.running(settings) as session:
        yield session


@pytest.mark.usefixtures("running_s3")
@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_examples_run(path, request, tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    with trawl.connect("lake") as db:
        page = Page(path, request.getfixturevalue, db)
        if set_up := getattr(page_setups, path.stem.lower().replace("-", "_"), None):
            set_up(page)
        page.run()


def test_examples_are_told_from_output_and_synopses():
    page = textwrap.dedent("""\
        ```sql
        SELECT 1;
        ```

        ```
        1
        ```
        A synopsis:
        ```
        trawl [WAREHOUSE]
        ```
        <!-- not run: needs a cluster -->
        ```python
        fail()
        ```
        ```
        >>> print(2)
        2
        ```
        """)
    found = [(example.line, example.code, example.output) for example in examples_in(page)]
    assert found == [(2, "SELECT 1;\n", "1\n"), (17, "print(2)\n", "2\n")]


def test_output_may_differ_only_where_it_is_elided_or_estimated():
    assert shows("Scan t  columns: a, ..  [estimate: 9]", "Scan t  columns: a, b  [estimate: 1]")
    assert not shows("Scan t  columns: a", "Scan t  columns: a, b")
