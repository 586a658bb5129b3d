"""An engine in a process of its own, so that its memory and its crashes are its own too."""

import multiprocessing
import os
import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path

import pyarrow as pa

from bench.engines import ENGINES, Engine


@dataclass(frozen=True)
class Contender:
    """An engine with its settings. One engine may compete several times, under other labels."""

    label: str
    engine: str
    settings: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Run:
    seconds: float
    answer: pa.Table
    peak_bytes: int  # the most that the process has had resident so far


class EngineError(Exception):
    """The engine refused a query, or died."""


def _peak_resident_bytes() -> int:
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024


def _timed(engine: Engine, sql: str) -> Run:
    started = time.perf_counter()
    answer = engine.run(sql)
    return Run(time.perf_counter() - started, answer, _peak_resident_bytes())


def _serve(
    pipe: Connection, contender: Contender, tables: Mapping[str, Path], threads: int
) -> None:
    # Not every engine has a setting that bounds all of its threads.
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:threads])
    engine = ENGINES[contender.engine](threads, contender.settings)
    for name, path in tables.items():
        engine.add_parquet(name, path)
    pipe.send(engine.version)
    while (sql := pipe.recv()) is not None:
        try:
            pipe.send(_timed(engine, sql))
        except Exception as error:
            pipe.send(EngineError(str(error)))


class Worker:
    def __init__(self, contender: Contender, tables: Mapping[str, Path], threads: int) -> None:
        self._arguments = (contender, tables, threads)
        self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, *self._arguments), daemon=True)
        self._process.start()
        theirs.close()
        try:
            self.version: str = self._pipe.recv()
        except EOFError:
            raise SystemExit(f"{self._arguments[0].label} did not start") from None

    def run(self, sql: str) -> Run:
        """Runs a query once. After a crash, a new process stands ready for the next query."""
        self._pipe.send(sql)
        try:
            reply: Run | EngineError = self._pipe.recv()
        except EOFError:
            self._process.join()
            reply = EngineError(f"the process died with status {self._process.exitcode}")
            self._start()
        if isinstance(reply, EngineError):
            raise reply
        return reply

    def close(self) -> None:
        if self._process.is_alive():
            self._pipe.send(None)
        self._process.join()
