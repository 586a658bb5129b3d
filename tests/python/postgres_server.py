"""A PostgreSQL server of the tests' own, as an oracle. It listens on a Unix socket only."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg


def find_programs():
    """The folder with initdb and pg_ctl, or None. Debian keeps them off the PATH."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return found and Path(found).parent


@contextlib.contextmanager
def connect():
    with tempfile.TemporaryDirectory(prefix="trawl-postgres-") as folder:
        owner = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
        if owner:
            shutil.chown(folder, owner)

        def run(program, *arguments):
            command = [find_programs() / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=owner, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--locale=C", "--encoding=UTF8", "--auth=trust", "--no-sync", "-U", "oracle")
        options = f"-k {folder} -h '' -c fsync=off -c jit=off -c log_min_messages=panic"
        run("pg_ctl", "start", "--wait", "-l", f"{folder}/log", "-o", options)
        try:
            with psycopg.connect(
                host=folder,
                user="oracle",
                dbname="postgres",
                autocommit=True,
                prepare_threshold=None,
            ) as connection:
                yield connection
        finally:
            run("pg_ctl", "stop", "--mode=immediate")
