"""The vectors to search, with their queries and true neighbours: Debian's dataset-fashion-mnist,
and a million that are drawn from a Gaussian mixture fitted to embeddings of real text."""

import gzip
import random
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from bench import corpus

Vectors = NDArray[np.float32]
Ids = NDArray[np.int64]
Metric = Literal["l2", "cosine"]

NAMES = ("fashion", "mixture")
IMAGES = Path("/usr/share/datasets/fashion-mnist")
SCIFACT = Path(__file__).resolve().parents[2] / "shared/data/text/scifact"
TOP = 10
QUERIES = 1000
BUCKETS = 1000  # so `bucket < n` keeps n rows in a thousand

MIXTURE_ROWS = 1_000_000
DEFINITIONS = 10_000
COMPONENTS = 64
RANK = 48


def cached(path: Path, make: Callable[[], NDArray[Any]]) -> NDArray[Any]:
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".draft.npy")
        np.save(draft, make())
        draft.rename(path)
    return np.asarray(np.load(path, mmap_mode="r"))


def list_column(vectors: Vectors) -> pa.Array:
    return pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])


def nearest(base: Vectors, queries: Vectors, rows: Ids) -> Ids:
    """Each query's nearest among `rows` by L2, which ranks unit vectors as cosine does.

    Single precision picks more than enough from each block, and double precision orders those.
    """
    found = []
    for block in np.array_split(rows, -(-len(rows) // 32_768)):
        vectors = base[block]
        distances = queries @ vectors.T
        np.subtract(np.einsum("ij,ij->i", vectors, vectors) / 2, distances, out=distances)
        kept = min(2 * TOP, len(block))
        found.append(block[np.argpartition(distances, kept - 1)[:, :kept]])
    best = [
        own[np.argsort(np.square(base[own] - query).sum(axis=1))[:TOP]]
        for query, own in zip(queries.astype(np.float64), np.hstack(found), strict=True)
    ]
    return np.stack(best)


@dataclass(frozen=True)
class DataSet:
    name: str
    folder: Path  # for whatever is derived from these rows
    metric: Metric
    base: Vectors
    queries: Vectors
    buckets: NDArray[np.int32]

    @property
    def title(self) -> str:
        return f"{self.name}, {len(self.base):,} x {self.base.shape[1]}, {self.metric}"

    def table(self) -> pa.Table:
        ids = np.arange(len(self.base))
        return pa.table({"id": ids, "bucket": self.buckets, "v": list_column(self.base)})

    def truth(self, below: int | None) -> Ids:
        """The true neighbours among all rows, or among those with `bucket < below`."""
        rows = np.flatnonzero(self.buckets < (below or BUCKETS))
        name = "truth.npy" if below is None else f"truth_below_{below}.npy"
        return cached(self.folder / name, lambda: nearest(self.base, self.queries, rows))


def read_images(part: str) -> Vectors:
    path = IMAGES / f"{part}-images-idx3-ubyte.gz"
    if not path.exists():
        raise SystemExit("this needs Debian's dataset-fashion-mnist: run scripts/setup.sh bench")
    pixels = np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=16)
    return pixels.reshape(-1, 28 * 28).astype(np.float32)


def embed_texts(scifact: Path, cache: Path) -> Vectors:
    """SciFact's abstracts, and a sample of the dictionary's paragraphs of middling length."""
    from examples.hybrid_search import Embedder, bodies_of  # only the first run needs a model

    if not (scifact / "docs.parquet").exists():
        raise SystemExit(f"no docs.parquet in {scifact}: name SciFact's folder with --scifact")
    paragraphs = [text for text in corpus.read_paragraphs() if 60 <= len(text) <= 160]
    definitions = random.Random(1).sample(paragraphs, DEFINITIONS)
    abstracts = bodies_of(pq.read_table(scifact / "docs.parquet"))
    embedder = Embedder(None, cache, threads=1)
    return np.vstack([embedder.embed(definitions), embedder.embed(abstracts)])


def cluster(samples: Vectors) -> list[Vectors]:
    """Groups unit vectors by spherical k-means."""
    centres = samples[np.random.default_rng(1).choice(len(samples), COMPONENTS, replace=False)]
    for _ in range(20):
        owners = np.argmax(samples @ centres.T, axis=1)
        groups = [samples[owners == number] for number in np.unique(owners)]
        centres = np.stack([group.mean(axis=0) for group in groups])
        centres /= np.linalg.norm(centres, axis=1, keepdims=True)
    return groups


def draw_like(group: Vectors, count: int, chance: np.random.Generator) -> Vectors:
    """Draws from a Gaussian with the group's mean, its variance along its first RANK principal
    axes, and the rest of its variance on the diagonal. The draws are scaled to unit length."""
    mean = group.mean(axis=0)
    centred = (group - mean) / len(group) ** 0.5
    _, spreads, axes = np.linalg.svd(centred, full_matrices=False)
    scaled = spreads[:, None] * axes
    factors, rest = scaled[:RANK], np.linalg.norm(scaled[RANK:], axis=0)
    drawn = chance.standard_normal((count, len(factors)), np.float32) @ factors + mean
    drawn += chance.standard_normal(drawn.shape, np.float32) * rest
    return np.asarray(drawn / np.linalg.norm(drawn, axis=1, keepdims=True))


def draw_mixture(samples: Vectors, count: int, seed: int) -> Vectors:
    chance = np.random.default_rng(seed)
    groups = cluster(samples)
    owners = chance.choice(len(groups), count, p=[len(group) / len(samples) for group in groups])
    drawn = np.empty((count, samples.shape[1]), np.float32)
    for number, group in enumerate(groups):
        rows = np.flatnonzero(owners == number)
        drawn[rows] = draw_like(group, len(rows), chance)
    return drawn


def load(name: str, cache: Path, scifact: Path, rows: int | None = None) -> DataSet:
    """Makes what `cache` lacks. `rows` keeps only so many, and gives them a folder of their own."""
    folder = cache / name

    def from_mixture(count: int, seed: int) -> Vectors:
        samples = cached(folder / "samples.npy", lambda: embed_texts(scifact, cache / "embeddings"))
        return draw_mixture(samples, count, seed)

    if name == "fashion":
        base = cached(folder / "base.npy", lambda: read_images("train"))
        queries = cached(folder / "queries.npy", lambda: read_images("t10k")[:QUERIES])
    else:
        base = cached(folder / "base.npy", lambda: from_mixture(MIXTURE_ROWS, seed=2))
        queries = cached(folder / "queries.npy", lambda: from_mixture(QUERIES, seed=3))
    buckets = cached(
        folder / "buckets.npy",
        lambda: (np.random.default_rng(4).permutation(len(base)) % BUCKETS).astype(np.int32),
    )
    if rows is not None and rows < len(base):
        folder, base, buckets = folder / f"first_{rows}", base[:rows], buckets[:rows]
    metric: Metric = "l2" if name == "fashion" else "cosine"
    return DataSet(name, folder, metric, base, queries.copy(), buckets)
