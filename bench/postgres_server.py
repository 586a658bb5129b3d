"""A private PostgreSQL server, which listens on a Unix socket only."""

import contextlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psycopg

EXTENSION_BUILD = Path(
    os.environ.get("TRAWL_POSTGRES_BUILD") or Path(__file__).resolve().parents[1] / "build/postgres"
)
SUPERUSER = "oracle"


def find_programs() -> Path | None:
    """The folder with initdb and pg_ctl. Debian keeps them off the PATH."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return Path(found).parent if found else None


def environment() -> dict[str, str]:
    # PostgreSQL's programs hang under a sanitizer that was preloaded for Python.
    return {**os.environ, "LD_PRELOAD": "", "AWS_EC2_METADATA_DISABLED": "true"}


def has_extension() -> bool:
    return (EXTENSION_BUILD / "trawl.so").exists()


def _install_with_extension(root: Path) -> Path:
    """Mirrors the server that the extension was built for under `root`, and gives its programs.

    A server finds its folders relative to its own file, so this needs no rights on the system's.
    One from conda does not, and gets the extension in its own environment.
    """
    cache = (EXTENSION_BUILD / "CMakeCache.txt").read_text()
    pg_config = cache.partition("\nPG_CONFIG:")[2].partition("=")[2].partition("\n")[0]
    options = ["--bindir", "--pkglibdir", "--sharedir"]
    folders = subprocess.check_output([pg_config, *options], text=True).splitlines()
    install = ["cmake", "--install", str(EXTENSION_BUILD)]
    if (Path(folders[0]).parent / "conda-meta").exists():
        subprocess.run(install, check=True, capture_output=True)
        return Path(folders[0])

    def mirror(source: str, copy: str) -> None:
        if Path(source).name in ("postgres", "initdb", "pg_ctl"):
            shutil.copy(source, copy)
        else:
            Path(copy).symlink_to(source)

    for folder in folders:
        shutil.copytree(
            folder,
            f"{root}{folder}",
            copy_function=mirror,
            ignore=shutil.ignore_patterns("trawl*", "bitcode", "man"),
            ignore_dangling_symlinks=True,
            dirs_exist_ok=True,
        )
    subprocess.run(
        install, env={**os.environ, "DESTDIR": str(root)}, check=True, capture_output=True
    )
    return Path(f"{root}{folders[0]}")


@dataclass(frozen=True)
class Server:
    programs: Path
    # It holds the socket and the log, and the server can read what is put there.
    folder: Path

    def connect(self, database: str = "postgres", user: str = SUPERUSER) -> psycopg.Connection[Any]:
        return psycopg.connect(
            host=str(self.folder),
            user=user,
            dbname=database,
            autocommit=True,
            prepare_threshold=None,
            client_encoding="UTF8",
        )


@contextlib.contextmanager
def running(
    *, extension: bool = False, settings: Mapping[str, str] | None = None
) -> Iterator[Server]:
    with tempfile.TemporaryDirectory(prefix="trawl-postgres-") as name:
        folder = Path(name)
        owner = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
        if owner:
            shutil.chown(folder, owner)
        programs = _install_with_extension(folder / "root") if extension else find_programs()
        if programs is None:
            raise FileNotFoundError("PostgreSQL is not installed")

        def run(program: str, *arguments: str) -> None:
            command = [str(programs / program), "-D", f"{folder}/data", *arguments]
            subprocess.run(
                command,
                user=owner,
                cwd=folder,
                env=environment(),
                check=True,
                stdout=subprocess.DEVNULL,
            )

        run("initdb", "--locale=C", "--encoding=UTF8", "--auth=trust", "--no-sync", "-U", SUPERUSER)
        chosen = {
            "fsync": "off",
            "jit": "off",
            "timezone": "UTC",
            "log_min_error_statement": "panic",
        }
        options = [f"-c {name}={value}" for name, value in {**chosen, **(settings or {})}.items()]
        run(
            "pg_ctl",
            "start",
            "-w",
            "-l",
            f"{folder}/log",
            "-o",
            f"-k {folder} -h '' {' '.join(options)}",
        )
        try:
            yield Server(programs, folder)
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


@contextlib.contextmanager
def connect() -> Iterator[psycopg.Connection[Any]]:
    """To a server of its own, as an oracle."""
    with running() as server, server.connect() as connection:
        yield connection
