"""Writes an sdist to dist/, and a wheel that is built from it and carries its own libraries.

The wheel needs only pyarrow and what manylinux takes for granted. libcurl stays the system's: only
REST catalogs load it, and a copy would bring a TLS library that the system's updates do not reach.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
FROM_PYARROW = ("libarrow.so.*", "libparquet.so.*")
# auditwheel renames what it copies. Two copies of SQLite in one process, as when PyIceberg opens
# the same catalog, drop each other's file locks. Under its own name, the loader takes only one.
SQLITE = "libsqlite3.so.0"
# Debian's packages of the header-only libraries that are compiled in
COMPILED_IN = ("libcli11-dev", "nlohmann-json3-dev")
COMMON_LICENSES = Path("/usr/share/common-licenses")


def run(module: str, *arguments: str | Path) -> None:
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"  # has patchelf
    command = [sys.executable, "-P", "-m", module, *map(str, arguments)]
    subprocess.run(command, env={**os.environ, "PATH": path}, check=True)


def only(folder: Path, pattern: str) -> Path:
    [path] = folder.glob(pattern)
    return path


def origin_of(library: str) -> tuple[str, Path]:
    """The Debian package that has a library of this name, and the library's path."""
    found = subprocess.check_output(["dpkg-query", "--search", f"*-linux-gnu/{library}"], text=True)
    package, path = found.splitlines()[0].split(": ")
    return package.partition(":")[0], Path(path)


def write_notices(libraries: Path, notices: Path) -> None:
    """Copies each library's copyright file, and the licences that those give only by name."""
    names = [re.sub(r"-[0-9a-f]{8}(?=\.)", "", path.name) for path in libraries.iterdir()]
    notices.mkdir()
    for package in {*COMPILED_IN, *(origin_of(name)[0] for name in names)}:
        notice = Path("/usr/share/doc", package, "copyright").read_text()
        (notices / package).write_text(notice)
        for name in re.findall(rf"{COMMON_LICENSES}/([\w.-]*\w)", notice):
            (notices / COMMON_LICENSES.name).mkdir(exist_ok=True)
            shutil.copy(COMMON_LICENSES / name, notices / COMMON_LICENSES.name)
    # Debian's file for ICU leaves out the notices of its dictionaries.
    shutil.copy(only(Path("/usr/share/icu"), "[0-9]*/LICENSE"), notices / "icu")
    nanobind = {file.name: file for file in metadata.files("nanobind") or []}
    (notices / "nanobind").write_text(nanobind["LICENSE"].read_text())
    # nanobind's hash table has its licence only in its opening comment.
    (notices / "robin-map").write_text(nanobind["robin_map.h"].read_text().partition("#ifndef")[0])


def main() -> None:
    if not shutil.which("dpkg-query"):
        raise SystemExit(
            "The libraries' notices are taken from Debian's packages. Build on Debian."
        )
    dist = CHECKOUT / "dist"
    shutil.rmtree(dist, ignore_errors=True)
    dist.mkdir()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        run("build", "--no-isolation", "--outdir", scratch, CHECKOUT)
        shutil.move(only(scratch, "*.tar.gz"), dist)

        options = [f"--exclude={library}" for library in (*FROM_PYARROW, SQLITE)]
        options += ["--zip-compression-level=0", f"--wheel-dir={scratch}/repaired"]
        run("auditwheel", "repair", *options, only(scratch, "*.whl"))

        run("wheel", "unpack", "--dest", scratch / "unpacked", only(scratch, "repaired/*.whl"))
        contents = only(scratch, "unpacked/*")
        libraries = only(contents, "*.libs")
        shutil.copy(origin_of(SQLITE)[1], libraries / SQLITE)
        write_notices(libraries, only(contents, "*.dist-info/licenses") / "bundled")
        run("wheel", "pack", "--dest-dir", dist, contents)


if __name__ == "__main__":
    main()
