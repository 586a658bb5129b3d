"""A scheduler in one process, which runs far more jobs in a test's time than Spark could."""

import random

import pyarrow as pa
import pyarrow.compute as pc

import trawl
from trawl import _native
from trawl._frames import read_batches

NUMBERS = [(name, pa.int32()) for name in ("task", "stage", "origin", "sequence")]
NO_MESSAGES = pa.schema([*NUMBERS, ("checksum", pa.int64()), ("rows", pa.binary())]).empty_table()


class Cluster:
    """It divides even the smallest table, and delivers messages in a random order."""

    def __init__(self, broadcast=True, settings=None, **options):
        self.options = _native.ClusterOptions()
        chosen = {"slots": 3, "undivided_bytes": 0, "broadcast_bytes": 10**7 if broadcast else None}
        for name, value in {**chosen, **options}.items():
            setattr(self.options, name, value)
        # It has none of the driver's tables.
        self.executor = trawl.connect(threads=self.options.task_threads, **(settings or {}))
        self.random = random.Random(0)

    def plan(self, db, sql, parameters=None):
        return db._session.query(sql, parameters).distribute(self.options)

    def run_task(self, fragment, task, messages=NO_MESSAGES):
        return list(read_batches(self.executor._session.run_task(fragment, task, messages)))

    def run(self, job):
        sent = []
        for stage in job.stages:
            batches = []
            for task in range(stage.task_count):
                inputs = [sent[n].filter(pc.field("task") == task) for n in stage.shuffled_inputs]
                messages = pa.concat_tables(
                    [NO_MESSAGES, *inputs, *(sent[n] for n in stage.broadcast_inputs)]
                )
                order = self.random.sample(range(len(messages)), len(messages))
                batches += self.run_task(
                    stage.fragment, task, messages.take(pa.array(order, "int32"))
                )
            is_last = len(sent) + 1 == len(job.stages)
            sent.append(
                pa.Table.from_batches(batches, pa.schema(job) if is_last else NO_MESSAGES.schema)
            )
        return sent[-1]

    def rows(self, db, sql, parameters=None):
        table = self.run(self.plan(db, sql, parameters))
        return list(zip(*(column.to_pylist() for column in table.columns), strict=True))

    def build_indexes(self, db, statement, attempts=1):
        def run_tasks(fragment, count):
            results = [
                [self.run_task(fragment, task) for _ in range(attempts)] for task in range(count)
            ]
            return [
                name for tries in results for batch in tries[-1] for name in batch[0].to_pylist()
            ]

        db._session.build_indexes(statement, self.options, run_tasks)
