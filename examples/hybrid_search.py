"""Searches scientific abstracts by their words, by their meaning and by both, and scores each way.

The data is SciFact, by David Wadden and colleagues and their annotators ("Fact or Fiction:
Verifying Scientific Claims", 2020), in BEIR's test split. The claims and labels are under CC BY
4.0, and the abstracts under ODC-By 1.0. The folder holds docs.parquet (doc_id, title, text),
queries.parquet (query_id, text) and qrels.parquet (query_id, doc_id, relevance).

It needs `pip install numpy onnxruntime "tokenizers>=1" huggingface_hub`.
"""

import argparse
import hashlib
import json
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
import onnxruntime
import pyarrow as pa
import pyarrow.parquet as pq
from huggingface_hub import snapshot_download
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

import trawl

MODEL = "Xenova/all-MiniLM-L6-v2"
MODEL_FILES = ["tokenizer.json", "onnx/model.onnx"]
TRUNCATION = Truncation(max_length=256)  # where sentence-transformers cuts a text for this model

INDEXES = """
    CREATE INDEX ON docs USING bm25 (body) WITH (stemmer = 'english', stopwords = 'english');
    CREATE INDEX ON docs USING vector (v) WITH (metric = 'cosine')"""
TEXT = "SELECT doc_id, title FROM docs WHERE body @@@ $1 ORDER BY score() DESC LIMIT 10"
VECTOR = "SELECT doc_id, title FROM docs ORDER BY v <=> $1 LIMIT 10"
HYBRID = """
    SELECT doc_id, title FROM docs
    ORDER BY rrf(body @@@ $1, v <=> $2, depth => 100) DESC LIMIT 10"""


class Embedder:
    """Turns texts into unit vectors, and keeps them in a folder for the next run."""

    def __init__(self, model: Path | None, cache: Path, threads: int = 0) -> None:
        model = model or Path(snapshot_download(MODEL, allow_patterns=MODEL_FILES))
        tokenizer, weights = (model / name for name in MODEL_FILES)
        self.tokenizer = Tokenizer.from_file(tokenizer).compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(weights, options)
        self.fingerprint = hashlib.sha256(weights.read_bytes()).hexdigest()
        self.cache = cache

    def embed_one(self, text: str) -> NDArray[np.float32]:
        encoding = self.tokenizer.encode(text, padding=None, truncation=TRUNCATION)
        ids = np.array([encoding.ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        tokens = self.session.run(None, {**inputs, "token_type_ids": np.zeros_like(ids)})[0][0]
        pooled = tokens.mean(axis=0)
        return np.asarray(pooled / np.linalg.norm(pooled), dtype=np.float32)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        key = hashlib.sha256(json.dumps([self.fingerprint, *texts]).encode()).hexdigest()
        path = self.cache / f"{key[:16]}.npy"
        if not path.exists():
            print(f"Embedding {len(texts):,} texts into {path}", flush=True)
            self.cache.mkdir(parents=True, exist_ok=True)
            draft = path.with_suffix(".draft.npy")
            np.save(draft, np.stack([self.embed_one(text) for text in texts]))
            draft.rename(path)
        return np.asarray(np.load(path))


def bodies_of(abstracts: pa.Table) -> list[str]:
    return [f"{row['title']} {row['text']}" for row in abstracts.to_pylist()]


def load(db: trawl.Connection, abstracts: pa.Table, embedder: Embedder) -> None:
    bodies = bodies_of(abstracts)
    vectors = embedder.embed(bodies)
    column = pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])
    db.register("embedded", abstracts.append_column("body", [bodies]).append_column("v", column))
    db.execute("CREATE TABLE docs AS SELECT doc_id, title, body, v FROM embedded")
    db.execute(INDEXES)


def search(
    db: trawl.Connection, words: str, vector: NDArray[np.float32]
) -> dict[str, list[tuple[int, str]]]:
    return {
        "text": db.execute(TEXT, [words]).fetchall(),
        "vector": db.execute(VECTOR, [vector]).fetchall(),
        "hybrid": db.execute(HYBRID, [words, vector]).fetchall(),
    }


def discounted(gains: Iterable[int]) -> float:
    return sum(gain / math.log2(rank + 2) for rank, gain in enumerate(gains))


def evaluate(
    db: trawl.Connection, claims: pa.Table, judgments: pa.Table, embedder: Embedder
) -> dict[str, float]:
    """The mean nDCG@10 of each way to search."""
    relevance: dict[int, dict[int, int]] = defaultdict(dict)
    for row in judgments.to_pylist():
        relevance[row["query_id"]][row["doc_id"]] = row["relevance"]

    scores = defaultdict(list)
    vectors = embedder.embed(claims["text"].to_pylist())
    for claim, vector in zip(claims.to_pylist(), vectors, strict=True):
        gains = relevance[claim["query_id"]]
        ideal = discounted(sorted(gains.values(), reverse=True)[:10])
        for way, hits in search(db, claim["text"], vector).items():
            scores[way].append(discounted(gains.get(doc_id, 0) for doc_id, _ in hits) / ideal)
    return {way: fmean(own) for way, own in scores.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scifact", type=Path, help="the folder of the three Parquet files")
    parser.add_argument("--model", type=Path, help=f"a folder with {' and '.join(MODEL_FILES)}")
    parser.add_argument("--cache", type=Path, default=Path(".cache/embeddings"))
    parser.add_argument("--ask", default="Does vitamin D keep old people from breaking bones?")
    options = parser.parse_args()
    abstracts, claims, judgments = (
        pq.read_table(options.scifact / f"{name}.parquet") for name in ("docs", "queries", "qrels")
    )
    embedder = Embedder(options.model, options.cache)

    with trawl.connect() as db:
        load(db, abstracts, embedder)
        print(options.ask)
        for way, hits in search(db, options.ask, embedder.embed_one(options.ask)).items():
            print(f"\n  {way}", *(title[:94] for _, title in hits[:3]), sep="\n    ")
        print(f"\nnDCG@10 of {len(claims)} claims over {len(abstracts):,} abstracts\n")
        for way, ndcg in evaluate(db, claims, judgments, embedder).items():
            print(f"  {way:6} {ndcg:.3f}")


if __name__ == "__main__":
    main()
