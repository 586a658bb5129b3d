"""Trawl, FAISS and Lance behind one interface for vector search, each with the knobs to sweep."""

import json
import math
import shutil
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import faiss
import lance
import numpy as np
import pyarrow as pa

import trawl
from bench.search_engines import folder_bytes
from bench.vector_data import TOP, DataSet, Ids, Vectors, list_column

Knobs = Mapping[str, Any]
# It gives the ids in whatever nest of lists and arrays comes most cheaply from the engine.
Search = Callable[[Vectors], Any]
DEFAULTS: Knobs = {}
OPERATORS = {"l2": "<->", "cosine": "<=>"}


@dataclass(frozen=True)
class Ladder:
    """Settings in which one knob, from `low` to `high`, buys recall with time."""

    knob: str
    low: int
    high: int
    fixed: Knobs = field(default_factory=dict)

    def at(self, step: int) -> Knobs:
        return {self.knob: step, **self.fixed}


@dataclass(frozen=True)
class Build:
    seconds: float
    processor_seconds: float
    threads: int
    index_bytes: int


class Engine(ABC):
    """It keeps its table and its index in a folder, from one run to the next."""

    def __init__(self, data: DataSet, folder: Path, threads: int) -> None:
        self.data = data
        self.folder = folder
        self.threads = threads

    def prepare(self, *, rebuild: bool) -> Build:
        record = self.folder / "build.json"
        if rebuild or not record.exists():
            shutil.rmtree(self.folder, ignore_errors=True)
            self.folder.mkdir(parents=True)
            self.load_rows()
            wall, processor = time.perf_counter(), time.process_time()
            self.build_index()
            wall, processor = time.perf_counter() - wall, time.process_time() - processor
            record.write_text(json.dumps(asdict(Build(wall, processor, self.threads, self.save()))))
        return Build(**json.loads(record.read_text()))

    @abstractmethod
    def load_rows(self) -> None: ...

    @abstractmethod
    def build_index(self) -> None:
        """Only this is timed."""

    @abstractmethod
    def save(self) -> int:
        """Finishes the folder, and returns the size of the vector index."""

    @abstractmethod
    def ladders(self, below: int | None) -> Sequence[Ladder]:
        """The most promising comes first."""

    def single_settings(self, below: int | None) -> Sequence[Knobs]:
        """Those to try besides the ladders."""
        return []

    @abstractmethod
    def searcher(self, knobs: Knobs, below: int | None) -> Search:
        """Searches the rows with `bucket < below`, or all. It holds until the next call."""


class Trawl(Engine):
    def __init__(
        self, data: DataSet, folder: Path, threads: int, settings: Mapping[str, str]
    ) -> None:
        super().__init__(data, folder, threads)
        self.settings = settings
        self.operator = OPERATORS[data.metric]

    @cached_property
    def db(self) -> trawl.Connection:
        return trawl.connect(self.folder / "lake", threads=self.threads, **self.settings)

    def load_rows(self) -> None:
        self.db.register("source", self.data.table())
        self.db.execute("CREATE TABLE t AS SELECT * FROM source")

    def build_index(self) -> None:
        self.db.execute(f"CREATE INDEX ON t USING vector (v) WITH (metric = '{self.data.metric}')")

    def save(self) -> int:
        size = folder_bytes(self.folder / "lake/_trawl")
        self.db.execute("CREATE INDEX ON t USING btree (bucket)")
        return size

    def ladders(self, below: int | None) -> Sequence[Ladder]:
        return [Ladder("nprobes", 1, 4096, {"refine_factor": factor}) for factor in (0, 2, 6)]

    def searcher(self, knobs: Knobs, below: int | None) -> Search:
        for name in ("nprobes", "refine_factor"):
            self.db.execute(f"SET {name} = {knobs.get(name, 0)}")
        where, bounds = ("", []) if below is None else ("WHERE bucket < $2", [below])
        sql = f"SELECT id FROM t {where} ORDER BY v {self.operator} $1 LIMIT {TOP}"
        execute = self.db.execute
        return lambda query: execute(sql, [query, *bounds]).fetchall()

    def batch_searcher(self, queries: Vectors) -> Callable[[], Ids]:
        numbered = pa.table({"n": np.arange(len(queries)), "v": list_column(queries)})
        self.db.register("queries", numbered)
        sql = f"""
            SELECT q.n, hit.id FROM queries q,
              LATERAL (SELECT id FROM t ORDER BY v {self.operator} q.v LIMIT {TOP}) hit"""

        def search() -> Ids:
            self.db.execute("SET use_index = false")
            hits = self.db.sql(sql).to_arrow().sort_by("n")
            self.db.execute("SET use_index = true")
            return np.asarray(hits["id"]).reshape(-1, TOP)

        return search


class Faiss(Engine):
    """It uses L2 throughout, which ranks the mixture's unit vectors as cosine does."""

    @abstractmethod
    def description(self) -> str:
        """For index_factory()."""

    @cached_property
    def index(self) -> Any:
        return faiss.read_index(str(self.folder / "index"))

    def load_rows(self) -> None:
        self.data.base.max()  # reads the mapped file

    def build_index(self) -> None:
        self.index = faiss.index_factory(self.data.base.shape[1], self.description())
        self.index.train(self.data.base)
        self.index.add(self.data.base)

    def save(self) -> int:
        faiss.write_index(self.index, str(self.folder / "index"))
        return folder_bytes(self.folder)

    def selector(self, below: int | None) -> Any:
        if below is None:
            return None
        kept: Any = np.packbits(self.data.buckets < below, bitorder="little")
        return faiss.IDSelectorBitmap(kept)  # type: ignore[call-arg]

    def search_with(self, kind: Any, **fields: object) -> Search:
        search, parameters = self.index.search, kind(**fields)
        return lambda query: search(query[None], TOP, params=parameters)[1]


class FaissHnsw(Faiss):
    def description(self) -> str:
        return "HNSW32"

    def ladders(self, below: int | None) -> Sequence[Ladder]:
        return [Ladder("efSearch", 4, 16_384)]

    def searcher(self, knobs: Knobs, below: int | None) -> Search:
        return self.search_with(faiss.SearchParametersHNSW, sel=self.selector(below), **knobs)


class FaissIvf(Faiss):
    """Fast scan over 4-bit product codes, whose best k_factor * 10 are re-ranked exactly."""

    def lists(self) -> int:
        return 1 << round(math.log2(len(self.data.base)) / 2)

    def description(self) -> str:
        if self.data.metric == "l2":  # most of the pixels' variance lies along a few axes
            return f"PCAR128,IVF{self.lists()},PQ64x4fs,RFlat"
        return f"IVF{self.lists()},PQ192x4fs,RFlat"

    def ladders(self, below: int | None) -> Sequence[Ladder]:
        return [Ladder("nprobe", 1, self.lists(), {"k_factor": factor}) for factor in (8, 5, 3, 14)]

    def searcher(self, knobs: Knobs, below: int | None) -> Search:
        scan: Any = faiss.SearchParametersIVF()
        scan.nprobe, scan.sel = knobs["nprobe"], self.selector(below)
        return self.search_with(
            faiss.IndexRefineSearchParameters, k_factor=knobs["k_factor"], base_index_params=scan
        )


class FaissFlat(Faiss):
    """Exact search: among the rows that a filter keeps, and in a batch."""

    def description(self) -> str:
        return "Flat"

    def selector(self, below: int | None) -> Any:
        """With an array of ids, Flat visits only those rows."""
        if below is None:
            return None
        return faiss.IDSelectorArray(np.flatnonzero(self.data.buckets < below))

    def ladders(self, below: int | None) -> Sequence[Ladder]:
        return []

    def single_settings(self, below: int | None) -> Sequence[Knobs]:
        return [] if below is None else [DEFAULTS]

    def searcher(self, knobs: Knobs, below: int | None) -> Search:
        return self.search_with(faiss.SearchParameters, sel=self.selector(below))

    def batch_searcher(self, queries: Vectors) -> Callable[[], Ids]:
        index = self.index
        return lambda: index.search(queries, TOP)[1]


class Lance(Engine):
    index_type: str

    @cached_property
    def dataset(self) -> Any:
        return lance.dataset(self.folder / "table")

    @cached_property
    def warm_dataset(self) -> Any:
        for name in ("vectors", "buckets"):
            self.dataset.prewarm_index(name)
        return self.dataset

    def load_rows(self) -> None:
        self.dataset = lance.write_dataset(self.data.table(), self.folder / "table")

    def build_index(self) -> None:
        self.dataset.create_index("v", self.index_type, name="vectors", metric=self.data.metric)

    def save(self) -> int:
        size = folder_bytes(self.folder / "table/_indices")
        self.dataset.create_scalar_index("bucket", "BITMAP", name="buckets")
        return size

    def searcher(self, knobs: Knobs, below: int | None) -> Search:
        nearest = {"column": "v", "k": TOP, "metric": self.data.metric, **knobs}
        where = {} if below is None else {"filter": f"bucket < {below}", "prefilter": True}
        to_table = self.warm_dataset.to_table

        def search(query: Vectors) -> Any:
            hits = to_table(["id", "_distance"], nearest={**nearest, "q": query}, **where)
            return hits["id"].to_numpy()

        return search


class LanceRq(Lance):
    index_type = "IVF_RQ"

    def ladders(self, below: int | None) -> Sequence[Ladder]:
        refinements: list[Knobs] = [{"refine_factor": 2}, {}]
        return [Ladder("nprobes", 1, 1024, fixed) for fixed in refinements]

    def single_settings(self, below: int | None) -> Sequence[Knobs]:
        return [DEFAULTS] if below is None else [DEFAULTS, {"use_index": False}]


class LanceHnsw(Lance):
    index_type = "IVF_HNSW_SQ"

    def ladders(self, below: int | None) -> Sequence[Ladder]:
        ladders = [Ladder("ef", TOP, 5120), Ladder("ef", 2 * TOP, 5120, {"refine_factor": 2})]
        if below is not None:  # a walk of the graph that steps over the rejected rows
            ladders.append(Ladder("ef", TOP, 5120, {"approx_mode": "fast"}))
        return ladders


PEERS: Mapping[str, Callable[[DataSet, Path, int], Engine]] = {
    "faiss-hnsw": FaissHnsw,
    "faiss-ivf": FaissIvf,
    "faiss-flat": FaissFlat,
    "lance-rq": LanceRq,
    "lance-hnsw": LanceHnsw,
}
