"""What runs in the executors."""

import functools
import itertools
import os
from collections.abc import Callable, Iterable, Iterator

import pyarrow as pa
from pyspark import TaskContext

import trawl
from trawl._errors import error_for
from trawl._frames import read_batches

Batches = Iterable[pa.RecordBatch]

# For a frame's parts, whose numbers need only differ. `spark_partition_id()` would not do: over
# rows that the driver holds, Spark folds it to 0 before it divides them.
ANY_TASK = -1


@functools.lru_cache(maxsize=1)
def _database(settings: tuple[tuple[str, str], ...]) -> trawl.Connection:
    """Spark reuses its workers, and so tasks share the cache."""
    local_folder = os.environ.get("SPARK_LOCAL_DIRS", "").partition(",")[0]
    defaults = {"temp_directory": local_folder} if local_folder else {}
    return trawl.connect(None, **{**defaults, **dict(settings)})


def run_task(
    fragment: bytes, settings: dict[str, str], number: int, source: pa.RecordBatchReader
) -> Iterator[pa.RecordBatch]:
    try:
        session = _database(tuple(settings.items()))._session
        yield from read_batches(session.run_task(fragment, number, source))
    except trawl.Error as error:
        # Only the text reaches the driver.
        raise error_for(error.sqlstate, f"{error} (SQLSTATE {error.sqlstate})") from None


def run_partition(fragment: bytes, settings: dict[str, str], batches: Batches) -> Batches:
    """The first column has the task's number. Spark's own changes under a union or a coalesce."""
    filled = (batch for batch in batches if batch.num_rows > 0)
    if (first := next(filled, None)) is not None:
        source = pa.RecordBatchReader.from_batches(first.schema, itertools.chain([first], filled))
        number = first.column(0)[0].as_py()
        if number == ANY_TASK:
            context = TaskContext.get()
            assert context is not None
            number = context.partitionId()
        yield from run_task(fragment, settings, number, source)
        for _ in filled:  # Spark reuses only a worker that has read all of its input
            pass


def partition_function(fragment: bytes, settings: dict[str, str]) -> Callable[[Batches], Batches]:
    """For mapInArrow. It is pickled by value, and names no part of Trawl until it has checked."""
    wanted = trawl.__version__

    def trawl_task(batches):  # type: ignore[no-untyped-def]  # annotations are pickled too
        import sys

        advice = f"run `{sys.executable} -m pip install trawldb=={wanted}` on every executor"
        try:
            import trawl
        except ImportError as missing:
            raise ImportError(f"an executor cannot import Trawl ({missing}): {advice}") from None
        if trawl.__version__ != wanted:
            raise ImportError(
                f"an executor has Trawl {trawl.__version__}, and the driver {wanted}: {advice}"
            )
        from trawl.spark._tasks import run_partition

        return run_partition(fragment, settings, batches)

    return trawl_task
