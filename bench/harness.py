"""Runs a set of queries on several engines, checks their answers and prints the comparison.

Each engine runs a query once to warm the page cache and to give its answer. Then the engines take
turns, so that a slow spell of the machine falls on all of them. A query's time is its best run.
"""

import argparse
import os
import platform
import statistics
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

from bench.answers import difference, rows_of
from bench.engines import ENGINES
from bench.worker import Contender, EngineError, Run, Worker

DATA = Path(__file__).resolve().parent / "data"
# The engine that gives the expected answers, and whose times the ratios divide by.
REFERENCE = "duckdb"
PEERS = ENGINES.keys() - {"trawl"}


@dataclass(frozen=True)
class Query:
    name: str
    sql: str
    ordered: bool  # whether the query fixes the order of all its rows


@dataclass
class Record:
    """What one contender did. A query that failed or gave a wrong answer has no time."""

    seconds: dict[str, float] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)
    peak_bytes: int = 0


def add_options(parser: argparse.ArgumentParser) -> None:
    """Adds the options that every benchmark has."""
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=list(ENGINES))
    parser.add_argument("--queries", nargs="+", metavar="NAME", help="run only these")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--runs", type=int, default=5, help="timed runs of each query")
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="a setting for Trawl"
    )


def chosen_contenders(options: argparse.Namespace) -> list[Contender]:
    settings = {name: value for name, _, value in (text.partition("=") for text in options.set)}
    return [Contender(name, name, settings if name == "trawl" else {}) for name in options.engines]


def chosen_queries(queries: Sequence[Query], options: argparse.Namespace) -> list[Query]:
    by_name = {query.name: query for query in queries}
    if unknown := set(options.queries or ()) - set(by_name):
        raise SystemExit(f"no query {min(unknown)}; there are: {' '.join(by_name)}")
    return [by_name[name] for name in options.queries or by_name]


def _measure(
    query: Query, workers: Mapping[str, Worker], records: Mapping[str, Record], runs: int
) -> None:
    done: dict[str, list[Run]] = {label: [] for label in workers}
    for _ in range(1 + runs):
        for label in list(done):
            try:
                done[label].append(workers[label].run(query.sql))
            except EngineError as error:
                records[label].faults[query.name] = str(error)
                del done[label]

    expected = rows_of(done[REFERENCE][0].answer) if REFERENCE in done else None
    for label, own in done.items():
        record = records[label]
        record.peak_bytes = max(record.peak_bytes, own[-1].peak_bytes)
        if expected is not None and (
            wrong := difference(rows_of(own[0].answer), expected, ordered=query.ordered)
        ):
            record.faults[query.name] = f"wrong answer: {wrong}"
        else:
            record.seconds[query.name] = min(run.seconds for run in own[1:] or own)


def _ratios(record: Record, others: Sequence[Record]) -> dict[str, float]:
    """Each query's time, over the least that one of the others took for a right answer."""
    return {
        name: seconds / min(theirs)
        for name, seconds in record.seconds.items()
        if (theirs := [other.seconds[name] for other in others if name in other.seconds])
    }


class _Report:
    """A Markdown table with a column of times for each contender, then their ratios."""

    def __init__(self, records: Mapping[str, Record]) -> None:
        self._records = records
        self._pairings = {
            f"{label} / {REFERENCE}": (record, [records[REFERENCE]])
            for label, record in records.items()
            if label != REFERENCE and REFERENCE in records
        }
        peers = [record for label, record in records.items() if label in PEERS]
        if "trawl" in records and len(peers) > 1:
            self._pairings["trawl / fastest"] = (records["trawl"], peers)
        self._headings = [f"{label}, ms" for label in records] + list(self._pairings)

    def _line(self, name: str, cells: Sequence[str]) -> None:
        padded = [*cells, *[""] * (len(self._headings) - len(cells))]
        aligned = (cell.rjust(len(top)) for cell, top in zip(padded, self._headings, strict=True))
        print(f"| {name:<16} | {' | '.join(aligned)} |", flush=True)

    def print_heading(self) -> None:
        self._line("query", self._headings)
        self._line("-" * 16, ["-" * (len(heading) - 1) + ":" for heading in self._headings])

    def print_query(self, name: str) -> None:
        times = [record.seconds.get(name) for record in self._records.values()]
        ratios = [_ratios(*pairing).get(name) for pairing in self._pairings.values()]
        self._line(
            name,
            ["failed" if time is None else f"{time * 1000:.1f}" for time in times]
            + ["" if ratio is None else f"{ratio:.2f}" for ratio in ratios],
        )

    def print_summary(self) -> None:
        records = self._records.values()
        self._line("total", [f"{sum(record.seconds.values()) * 1000:.0f}" for record in records])
        ratios = [list(_ratios(*pairing).values()) for pairing in self._pairings.values()]
        for name, summarize in (("geometric mean", statistics.geometric_mean), ("worst", max)):
            cells = [f"{summarize(own):.2f}" if own else "" for own in ratios]
            self._line(name, [""] * len(records) + cells)
        self._line("peak memory, MiB", [str(record.peak_bytes >> 20) for record in records])
        for label, record in self._records.items():
            for name, fault in record.faults.items():
                print(f"\n{label}, query {name} (left out of the summary): {fault}")
        if REFERENCE not in self._records:
            print(f"\nAnswers were not checked, since {REFERENCE} did not run.")


def processor() -> str:
    for line in Path("/proc/cpuinfo").read_text().splitlines():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.machine()


def compare(
    contenders: Sequence[Contender],
    tables: Mapping[str, Path],
    queries: Sequence[Query],
    *,
    threads: int,
    runs: int,
) -> dict[str, Record]:
    """Prints the comparison as it goes, and returns it by label."""
    records = {contender.label: Record() for contender in contenders}
    report = _Report(records)
    with ExitStack() as stack:
        workers = {
            contender.label: stack.enter_context(closing(Worker(contender, tables, threads)))
            for contender in contenders
        }
        print(", ".join(f"{label} {worker.version}" for label, worker in workers.items()))
        print(f"{threads} threads on {processor()}, best of {max(runs, 1)} runs\n")
        report.print_heading()
        for query in queries:
            _measure(query, workers, records, runs)
            report.print_query(query.name)
    report.print_summary()
    return records


def run(options: argparse.Namespace, tables: Mapping[str, Path], queries: Sequence[Query]) -> int:
    """Makes the comparison that the options ask for. Returns 1 if Trawl had a fault, else 0."""
    records = compare(
        chosen_contenders(options),
        tables,
        chosen_queries(queries, options),
        threads=options.threads,
        runs=options.runs,
    )
    return int("trawl" in records and bool(records["trawl"].faults))
