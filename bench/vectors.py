"""Vector search through Python beside FAISS and Lance: building, the ten nearest at equal recall
with and without a filter, and exact search in a batch."""

import argparse
import os
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path

import faiss

import trawl
from bench import harness, vector_data, vector_plot
from bench.text import print_table, seconds
from bench.vector_data import BUCKETS, DataSet
from bench.vector_engines import DEFAULTS, PEERS, Build, Engine, Faiss, FaissFlat, Trawl
from bench.vector_sweep import TARGET, Point, Sweep, recall_of, take_turns

ENGINES = ("trawl", *PEERS)
PARTS = ("build", "search", "filters", "batch")
AT_DEFAULTS = "trawl, defaults"


def print_builds(builds: Mapping[str, Build]) -> None:
    """The builds may come from different runs, so they are compared by processor time."""
    own = builds.get("trawl")
    rows = [
        [
            name,
            f"{build.seconds:.1f}",
            str(build.threads),
            f"{build.processor_seconds:.1f}",
            f"{build.index_bytes / 1e6:,.0f}",
            f"{own.processor_seconds / build.processor_seconds:.2f}" if own else "",
        ]
        for name, build in builds.items()
        if name != "faiss-flat"
    ]
    header = ["engine", "s", "threads", "processor s", "MB", "trawl / it, processor"]
    print_table("Building", header, rows)


def point_cells(point: Point) -> list[str]:
    setting = ", ".join(f"{name} {value}" for name, value in point.knobs.items()) or "defaults"
    times = (f"{1e6 * time:,.0f}" for time in (point.seconds, point.typical))
    return [setting, f"{point.recall:.3f}", *times]


def print_searches(title: str, sweeps: Mapping[str, Sweep], chosen: Mapping[str, Point]) -> None:
    rows = []
    for name, point in chosen.items():
        ratios = [
            f"{chosen[own].seconds / point.seconds:.2f}" if own in chosen and name in PEERS else ""
            for own in ("trawl", AT_DEFAULTS)
        ]
        rows.append([name, *point_cells(point), *ratios])
    for name, sweep in sweeps.items():
        if name not in chosen:
            reason = f"does not reach {TARGET}" + " in the time given" * sweep.ran_out_of_time
            rows.append([name, reason, f"{sweep.highest_recall:.3f}", *[""] * 4])
    header = ["engine", "setting", "recall", "mean, µs", "median, µs", "trawl / it"]
    print_table(title, [*header, "defaults / it"], rows)
    if cut := [name for name, sweep in sweeps.items() if sweep.ran_out_of_time]:
        print(f"\nThe sweep was cut short by --seconds for {', '.join(cut)}.")


def print_selectors(engines: Mapping[str, Engine], below: int) -> None:
    costs = [
        f"{1e6 * min(seconds(engine.selector, below) for _ in range(20)):,.0f} µs for {name}"
        for name, engine in engines.items()
        if isinstance(engine, Faiss)
    ]
    if costs:
        print(f"\nNot counted: making the selector takes {', '.join(costs)}.")


def plot(data: DataSet, sweeps: Mapping[str, Sweep], own: Point | None, path: Path) -> None:
    curves = {
        name: [(point.recall, point.typical) for point in sweep.frontier()]
        for name, sweep in sweeps.items()
    }
    ringed = {AT_DEFAULTS: (own.recall, own.typical)} if own else {}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(vector_plot.draw(f"{data.title}: median time of a query", curves, ringed))
    print(f"\nThe curves are in {path}")


def compare_searches(
    data: DataSet, engines: Mapping[str, Engine], below: int | None, options: argparse.Namespace
) -> None:
    count = options.queries if below is None else options.filtered_queries
    sweeps = {
        name: Sweep(engine, below, count, options.seconds)
        for name, engine in engines.items()
        if engine.ladders(below) or engine.single_settings(below)
    }
    entries = {}
    if own := sweeps.get("trawl"):
        own.time(DEFAULTS)  # fills its cache, as the peers' are filled on loading
        entries[AT_DEFAULTS] = own, own.measure(DEFAULTS, whole=True)
    for name, sweep in sweeps.items():
        sweep.run()
        if options.verbose:
            header = ["setting", "recall", "mean, µs", "median, µs"]
            print_table(f"The sweep of {name}", header, list(map(point_cells, sweep.points)))
        if best := sweep.best():
            entries[name] = sweep, best

    chosen = take_turns(entries, options.runs)
    among = "all rows" if below is None else f"{below / BUCKETS:.1%} of the rows"
    print_searches(f"The ten nearest among {among}", sweeps, chosen)
    if below is not None:
        print_selectors(engines, below)
    elif any(sweep.best() for sweep in sweeps.values()):
        plot(data, sweeps, chosen.get(AT_DEFAULTS), options.plots / f"vectors_{data.name}.svg")


def compare_batches(data: DataSet, engines: Mapping[str, Engine], count: int, runs: int) -> None:
    queries, truth = data.queries[:count], data.truth(None)[:count]
    searches = {
        name: engine.batch_searcher(queries)
        for name, engine in engines.items()
        if isinstance(engine, Trawl | FaissFlat)
    }
    recalls = {name: recall_of(search(), truth) for name, search in searches.items()}
    rounds = [{name: seconds(search) for name, search in searches.items()} for _ in range(runs)]
    best = {name: min(times[name] for times in rounds) for name in searches}
    own = best.get("trawl")
    rows = [
        [name, f"{recalls[name]:.4f}", f"{took:.3f}", f"{own / took:.2f}" if own else ""]
        for name, took in best.items()
    ]
    title = f"Exact search for {len(queries):,} queries at once"
    print_table(title, ["engine", "recall", "s", "trawl / it"], rows)


def run(data: DataSet, options: argparse.Namespace) -> None:
    settings = {name: value for name, _, value in (text.partition("=") for text in options.set)}
    engines = {
        name: Trawl(data, data.folder / name, options.threads, settings)
        if name == "trawl"
        else PEERS[name](data, data.folder / name, options.threads)
        for name in options.engines
    }
    builds = {
        name: engine.prepare(rebuild=name in options.rebuild) for name, engine in engines.items()
    }
    if "build" in options.parts:
        print_builds(builds)
    if "search" in options.parts:
        compare_searches(data, engines, None, options)
    if "filters" in options.parts:
        for below in options.keep:
            compare_searches(data, engines, below, options)
    if "batch" in options.parts:
        compare_batches(data, engines, options.batch, options.runs)


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.vectors", description=__doc__)
    add = parser.add_argument
    add("--data", nargs="+", choices=vector_data.NAMES, default=vector_data.NAMES)
    add("--rows", type=int, help="use only the first so many")
    add("--engines", nargs="+", choices=ENGINES, default=ENGINES)
    add("--parts", nargs="+", choices=PARTS, default=PARTS)
    add("--keep", nargs="+", type=int, default=(1, 10, 100), help="rows in 1,000, for each filter")
    add("--rebuild", nargs="+", choices=ENGINES, default=(), help="though their index is cached")
    add("--cache", type=Path, default=harness.DATA / "vectors", help="for data sets and indexes")
    add("--plots", type=Path, default=harness.DATA / "vectors", help="a folder for the SVG files")
    add("--scifact", type=Path, default=vector_data.SCIFACT, help="to fit the mixture to")
    add("--queries", type=int, default=200, help="to search for one at a time")
    add("--filtered-queries", type=int, default=100, help="the same, under each filter")
    add("--batch", type=int, default=vector_data.QUERIES, help="queries to search for at once")
    add("--seconds", type=float, default=10, help="for each engine's sweep under each filter")
    add("--threads", type=int, default=len(os.sched_getaffinity(0)))
    add("--runs", type=int, default=3)
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="a setting for Trawl")
    add("--verbose", action="store_true", help="print every setting that is tried")
    options = parser.parse_args()
    if min(options.queries, options.filtered_queries, options.batch, options.runs) < 1:
        parser.error("the numbers of queries and runs must be positive")
    return options


def main() -> None:
    options = parse_options()
    faiss.omp_set_num_threads(options.threads)
    os.environ["LANCE_CPU_THREADS"] = str(options.threads)  # read when its pool first has work

    versions = ", ".join(f"{name} {version(name)}" for name in ("faiss-cpu", "pylance"))
    print(f"trawl {trawl.__version__}, {versions}")
    print(f"{options.threads} threads on {harness.processor()}, best of {options.runs} runs")
    for name in options.data:
        data = vector_data.load(name, options.cache, options.scifact, options.rows)
        print(f"\n## {data.title}", flush=True)
        run(data, options)


if __name__ == "__main__":
    main()
