"""How Trawl's time for TPC-H follows the number of threads and the size of the data."""

import argparse
import statistics
from contextlib import ExitStack, closing

from bench import harness, tpch
from bench.worker import Contender, Worker


def print_ratio(name: str, above: list[float], below: list[float]) -> None:
    ratios = [a / b for a, b in zip(above, below, strict=True)]
    print(
        f"{name}: {sum(above) / sum(below):.2f} in total, "
        f"{statistics.geometric_mean(ratios):.2f} as a geometric mean, "
        f"{min(ratios):.2f} (query {ratios.index(min(ratios)) + 1}) "
        f"to {max(ratios):.2f} (query {ratios.index(max(ratios)) + 1})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.scaling", description=__doc__)
    parser.add_argument("--threads", type=int, default=2, help="to compare with one")
    parser.add_argument("--scale", type=float, default=10, help="to compare with scale factor 1")
    parser.add_argument("--runs", type=int, default=3, help="timed runs of each query")
    options = parser.parse_args()

    usual, alone, large = (1, options.threads), (1, 1), (options.scale, options.threads)
    times: dict[tuple[float, int], list[float]] = {usual: [], alone: [], large: []}
    with ExitStack() as stack:
        workers = {}
        for scale, threads in times:
            tables = tpch.generate(harness.DATA / f"tpch-{scale:g}", scale)
            worker = Worker(Contender("trawl", "trawl"), tables, threads)
            workers[scale, threads] = stack.enter_context(closing(worker))
        for query in tpch.load_queries():
            rounds = [
                {key: worker.run(query.sql).seconds for key, worker in workers.items()}
                for _ in range(1 + options.runs)
            ]
            for key, own in times.items():
                own.append(min(taken[key] for taken in rounds))

    print(f"{harness.processor()}, best of {options.runs} runs")
    print_ratio(f"1 thread / {options.threads}", times[alone], times[usual])
    print_ratio(f"scale factor {options.scale:g} / 1", times[large], times[usual])


if __name__ == "__main__":
    main()
