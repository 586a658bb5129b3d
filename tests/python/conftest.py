import subprocess
import sys
import uuid
from pathlib import Path

import pytest
from postgres_lake import Lake
from rest_server import JavaServer, Proxy

import trawl
from bench import postgres_server


@pytest.fixture
def db():
    with trawl.connect() as connection:
        yield connection


@pytest.fixture
def lake(tmp_path):
    """Where a warehouse can be made."""
    return tmp_path.resolve() / "lake"


@pytest.fixture
def warehouse(tmp_path):
    """A connection to a new warehouse in `tmp_path`."""
    with trawl.connect(tmp_path) as connection:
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


@pytest.fixture(scope="session")
def rest_server(tmp_path_factory):
    if not JavaServer.is_installed():
        pytest.skip("needs Java and the jars that scripts/setup.sh test fetches")
    server = JavaServer(tmp_path_factory.mktemp("rest"))
    yield server
    server.stop()


@pytest.fixture
def proxy(rest_server, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    server = Proxy(rest_server.port)
    yield server
    server.stop()


@pytest.fixture
def rest_schema(db, proxy):
    """The name of a new schema in the catalog `r`, which `db` reaches through `proxy` and uses."""
    name = f"s{uuid.uuid4().hex[:12]}"
    proxy.attach(db, ", view_endpoints_supported")
    db.execute(f"CREATE SCHEMA r.{name}; USE r.{name}")
    return name


@pytest.fixture(params=["pushed", "scanned"])
def session(sample, request):
    """The module's `sample`, a PostgreSQL server with the extension, with pushdown on and off."""
    from postgres_lake import WAYS

    sample.execute(WAYS[request.param])
    yield sample
    sample.execute("RESET ALL")


@pytest.fixture(scope="module")
def running_s3():
    """No test can reach any other server, or the keys of whoever runs it."""
    from s3_server import KEY, SECRET, S3Server, hide_aws_settings  # moto is slow to import

    with pytest.MonkeyPatch.context() as patch:
        hide_aws_settings(patch)
        patch.setenv("AWS_ACCESS_KEY_ID", KEY)
        patch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
        server = S3Server()
        patch.setenv("AWS_ENDPOINT_URL", server.endpoint)
        yield server
        server.stop()


@pytest.fixture
def s3(running_s3):
    running_s3.reset()
    return running_s3


@pytest.fixture
def bucket(s3):
    return s3.new_bucket()


@pytest.fixture(scope="session")
def postgres():
    """A server that has the extension."""
    if not postgres_server.has_extension():
        pytest.skip("needs the extension, which make test builds")
    with postgres_server.running(extension=True) as server:
        yield server
        assert "terminated by signal" not in (server.folder / "log").read_text()


@pytest.fixture
def pg(postgres):
    with Lake(postgres) as lake:
        yield lake
