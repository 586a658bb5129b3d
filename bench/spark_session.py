"""A private Spark session on loopback, in a JVM of its own."""

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from unittest import mock

import pyspark
from pyspark.sql import SparkSession

JARS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "trawl/jars"


def _end_jvm() -> None:
    """PySpark would keep it, and its class path, for the next session."""
    gateway = pyspark.SparkContext._gateway
    pyspark.SparkContext._gateway = pyspark.SparkContext._jvm = None
    if gateway is not None:
        gateway.shutdown()
        gateway.proc.stdin.close()
        gateway.proc.wait()


@contextlib.contextmanager
def running(settings: Mapping[str, str]) -> Iterator[SparkSession]:
    environment = {
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_HOME": str(Path(pyspark.__file__).parent),
        "SPARK_SCALA_VERSION": "2.13",
        "PYSPARK_PYTHON": sys.executable,
        "PYTHONPATH": os.pathsep.join(sys.path),
        "AWS_EC2_METADATA_DISABLED": "true",
        "LD_PRELOAD": "",  # a JVM does not run under a sanitizer
    }
    with tempfile.TemporaryDirectory(prefix="trawl-spark-") as folder:
        builder = SparkSession.builder.config(
            map={
                "spark.driver.host": "127.0.0.1",
                "spark.driver.bindAddress": "127.0.0.1",
                "spark.ui.enabled": "false",
                "spark.ui.showConsoleProgress": "false",
                "spark.local.dir": folder,
                "spark.sql.warehouse.dir": f"{folder}/unused",
                "spark.sql.session.timeZone": "UTC",
                **settings,
            }
        )
        with mock.patch.dict(os.environ, environment):
            session = builder.getOrCreate()
        try:
            yield session
        finally:
            session.stop()
            _end_jvm()
