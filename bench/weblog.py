"""Ten whole rows from a wide web log, beside other engines and in each row_filter mode."""

import argparse
import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from bench import harness, tpch, weblog_data
from bench.harness import Query, Record
from bench.worker import Contender

PARTS = ("engines", "selectivity", "tpch")
MODES = ("auto", "on", "off")
PUSHDOWN = {
    "datafusion.execution.parquet.pushdown_filters": "true",
    "datafusion.execution.parquet.reorder_filters": "true",
}
# Each pattern under the share of URLs that it matches.
PATTERNS = {
    "0.001%": "%/item/31415%",
    "0.01%": "%/item/3141%",
    "0.1%": "%/item/314%",
    "1%": "%/item/31%",
    "10%": "%/item/3%",
    "50%": "%://www.%",
    "100%": "%/item/%",
}


def first_ten(name: str, writer: str, pattern: str) -> Query:
    sql = f"SELECT * FROM by_{writer} WHERE url LIKE '{pattern}' ORDER BY t LIMIT 10"
    return Query(name, sql, ordered=True)


def with_pushdown(contenders: Sequence[Contender]) -> list[Contender]:
    """Enters DataFusion twice, without filters in its decoder and with them."""
    return [*contenders] + [
        Contender("datafusion pushdown", contender.engine, PUSHDOWN)
        for contender in contenders
        if contender.engine == "datafusion"
    ]


def in_each_mode(contenders: Sequence[Contender]) -> list[Contender]:
    """Enters Trawl once for each mode, beside the engine that checks its answers."""
    return [
        replace(contender, label=mode, settings={**contender.settings, "row_filter": mode})
        for contender in contenders
        if contender.engine == "trawl"
        for mode in MODES
    ] + [contender for contender in contenders if contender.label == harness.REFERENCE]


def print_regret(records: Mapping[str, Record]) -> None:
    auto, on, off = (records[mode].seconds if mode in records else {} for mode in MODES)
    names = [name for name in auto if name in on and name in off]
    if names:
        ratios = {name: auto[name] / min(on[name], off[name]) for name in names}
        worst = max(names, key=lambda name: ratios[name])
        total = sum(auto[name] for name in names) / sum(min(on[name], off[name]) for name in names)
        print(f"\nauto / the better of on and off: {total:.2f} in total,", end=" ")
        print(f"{ratios[worst]:.2f} at worst ({worst})")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.weblog", description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--rows", type=int, default=3_000_000, help="the size of a new log")
    parser.add_argument("--data", type=Path, help="the log's folder, made if missing")
    parser.add_argument("--tpch-data", type=Path, default=harness.DATA / "tpch-1")
    harness.add_options(parser)
    options = parser.parse_args()

    folder = options.data or harness.DATA / f"weblog-{options.rows}"
    files = {name: weblog_data.generate(folder, options.rows, name) for name in weblog_data.WRITERS}
    entered = harness.chosen_contenders(options)
    failed = False
    for part in options.parts:
        tables = {f"by_{writer}": path for writer, path in files.items()}
        contenders = in_each_mode(entered)
        if part == "engines":
            print(f"\nThe wide top-k over {os.path.relpath(folder)}, by writer")
            contenders = with_pushdown(entered)
            queries = [first_ten(writer, writer, "%checkout%") for writer in files]
        elif part == "selectivity":
            print("\nThe wide top-k in each row_filter mode, by writer and selectivity")
            queries = [
                first_ten(f"{writer}-{share}", writer, pattern)
                for writer in files
                for share, pattern in PATTERNS.items()
            ]
        else:
            print("\nTPC-H in each row_filter mode")
            tables = tpch.generate(options.tpch_data, 1)
            queries = tpch.load_queries()
        queries = harness.chosen_queries(queries, options)
        records = harness.compare(
            contenders, tables, queries, threads=options.threads, runs=options.runs
        )
        print_regret(records)
        failed |= any(records[own.label].faults for own in contenders if own.engine == "trawl")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
