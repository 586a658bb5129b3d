"""TPC-H on Spark: Trawl's operators, beside Spark SQL's own and DataFusion Comet's."""

import argparse
import json
import math
import re
import statistics
import subprocess
import sys
import time
import urllib.request
from dataclasses import dataclass
from pathlib import Path

import pyspark
from pyspark.sql import SparkSession

import trawl
import trawl.spark
from bench import harness, spark_session, tpch
from bench.answers import difference, rows_of

COMET = "org.apache.datafusion:comet-spark-spark4.1_2.13:1.2.0"
ENGINES = ("trawl", "spark", "comet")
SETTINGS = {
    "spark.master": "local-cluster[2,1,4096]",
    "spark.executor.memory": "4g",
    "spark.driver.memory": "2g",
    # The default of 200 is far too many for two cores.
    "spark.sql.shuffle.partitions": "8",
    # For its count of shuffled bytes.
    "spark.ui.enabled": "true",
    "spark.ui.port": "0",
}


@dataclass(frozen=True)
class Run:
    seconds: float
    shuffled_bytes: int
    fault: str | None


def comet_settings() -> dict[str, str]:
    folder = spark_session.JARS / "comet"
    if not any(folder.glob("*.jar")):
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy"
        fetch = ["mvn", "--batch-mode", "--quiet", goal, f"-Dartifact={COMET}"]
        subprocess.run([*fetch, f"-DoutputDirectory={folder}"], check=True)
    return {
        "spark.driver.extraClassPath": f"{folder}/*",
        "spark.executor.extraClassPath": f"{folder}/*",
        "spark.plugins": "org.apache.spark.CometPlugin",
        "spark.shuffle.manager": "org.apache.spark.sql.comet.execution.shuffle.CometShuffleManager",
        "spark.memory.offHeap.enabled": "true",
        "spark.memory.offHeap.size": "4g",
    }


def shuffled_bytes(spark: SparkSession) -> int:
    context = spark.sparkContext
    context._jsc.sc().listenerBus().waitUntilEmpty()
    url = f"{context.uiWebUrl}/api/v1/applications/{context.applicationId}/allexecutors"
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as answer:
        return sum(executor["totalShuffleWrite"] for executor in json.load(answer))


def measure(
    engine: str, files: dict[str, Path], queries: list[harness.Query], runs: int
) -> dict[str, Run]:
    settings = {**SETTINGS, **(comet_settings() if engine == "comet" else {})}
    if engine == "trawl":
        settings["spark.trawl.cache_size"] = "0"
    results = {}
    with spark_session.running(settings) as spark, trawl.connect() as db:
        spark.sparkContext.setLogLevel("ERROR")
        for name, path in files.items():
            db.execute(f"CREATE VIEW {name} AS SELECT * FROM '{path}'")
            spark.read.parquet(str(path)).createTempView(name)
        # The first few warm the JVMs up, and are not counted.
        for query in [*queries[:3], *queries]:
            seconds, before = math.inf, shuffled_bytes(spark)
            for _ in range(runs):
                started = time.perf_counter()
                sql = re.sub(r";\s*$", "", query.sql)
                frame = trawl.spark.sql(spark, db, sql) if engine == "trawl" else spark.sql(sql)
                answer = frame.toArrow()
                seconds = min(seconds, time.perf_counter() - started)
            expected = db.execute(query.sql).fetchall()
            fault = difference(rows_of(answer), expected, ordered=True)
            results[query.name] = Run(seconds, (shuffled_bytes(spark) - before) // runs, fault)
    return results


def report(results: dict[str, dict[str, Run]]) -> None:
    rivals = [engine for engine in results if engine != "trawl" and "trawl" in results]
    headings = [f"{engine}, s" for engine in results] + [f"trawl / {rival}" for rival in rivals]
    print(f"| query | {' | '.join(headings)} |\n| --- |{' --: |' * len(headings)}")

    def line(name: str, figures: list[float]) -> None:
        cells = (f"{figure:.2f}" for figure in figures)
        print(f"| {name} | {' | '.join(cells)} |")

    def with_ratios(figures: dict[str, float]) -> list[float]:
        return [*figures.values(), *(figures["trawl"] / (figures[r] or math.nan) for r in rivals)]

    for name in next(iter(results.values())):
        line(name, with_ratios({engine: runs[name].seconds for engine, runs in results.items()}))
    times = {engine: [run.seconds for run in runs.values()] for engine, runs in results.items()}
    line("total", with_ratios({engine: sum(own) for engine, own in times.items()}))
    means = {engine: statistics.geometric_mean(own) for engine, own in times.items()}
    line("geometric mean", with_ratios(means))
    shuffled = {
        e: sum(run.shuffled_bytes for run in r.values()) / 2**30 for e, r in results.items()
    }
    line("shuffled, GiB", with_ratios(shuffled))
    for engine, runs in results.items():
        for name, run in runs.items():
            if run.fault:
                print(f"\n{engine}, query {name}, differs from Trawl on one machine: {run.fault}")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m bench.spark", description=__doc__)
    parser.add_argument("--scale", type=float, default=10)
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=list(ENGINES))
    parser.add_argument("--queries", nargs="+", metavar="NAME", help="run only these")
    parser.add_argument("--runs", type=int, default=1, help="timed runs of each query")
    options = parser.parse_args()

    files = tpch.generate(harness.DATA / f"tpch-{options.scale:g}", options.scale)
    queries = harness.chosen_queries(tpch.load_queries(), options)
    print(f"Trawl {trawl.__version__}, Spark {pyspark.__version__}, {COMET}")
    print(f"{SETTINGS['spark.master']} on {harness.processor()}\n", flush=True)
    results = {engine: measure(engine, files, queries, options.runs) for engine in options.engines}
    report(results)
    return 1 if any(run.fault for run in results.get("trawl", {}).values()) else 0


if __name__ == "__main__":
    sys.exit(main())
