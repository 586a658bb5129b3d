"""examples/hybrid_search.py, with its real model, on a small part of SciFact."""

import re
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from huggingface_hub import snapshot_download

from examples import hybrid_search

SCIFACT = Path(__file__).parents[3] / "shared/data/text/scifact"
pytestmark = pytest.mark.skipif(not SCIFACT.exists(), reason="needs ../shared/data/text/scifact")


@pytest.fixture(scope="module")
def model():
    try:
        folder = snapshot_download(hybrid_search.MODEL, allow_patterns=hybrid_search.MODEL_FILES)
    except OSError as error:
        pytest.skip(f"needs the model {hybrid_search.MODEL}: {error}")
    return Path(folder)


@pytest.fixture(scope="module")
def part(tmp_path_factory):
    """Thirty claims, and the abstracts that they cite."""
    folder = tmp_path_factory.mktemp("scifact")
    claims = pq.read_table(SCIFACT / "queries.parquet")[:30]
    judgments = pq.read_table(SCIFACT / "qrels.parquet")
    judgments = judgments.filter(pc.is_in(judgments["query_id"], claims["query_id"]))
    abstracts = pq.read_table(SCIFACT / "docs.parquet")
    abstracts = abstracts.filter(pc.is_in(abstracts["doc_id"], judgments["doc_id"]))
    for name, table in (("docs", abstracts), ("queries", claims), ("qrels", judgments)):
        pq.write_table(table, folder / f"{name}.parquet")
    return folder


def test_each_way_finds_the_cited_abstracts(part, model, monkeypatch, capsys):
    arguments = [part, "--model", model, "--cache", part / "cache"]
    monkeypatch.setattr("sys.argv", ["hybrid_search.py", *map(str, arguments)])
    hybrid_search.main()
    scores = dict(re.findall(r"^  (\w+) +([\d.]+)$", capsys.readouterr().out, re.MULTILINE))
    assert list(scores) == ["text", "vector", "hybrid"]
    assert min(map(float, scores.values())) > 0.75  # a random order gets about 0.15

    hybrid_search.main()
    assert "Embedding" not in capsys.readouterr().out


def test_hybrid_fuses_the_ranks_of_the_other_two(part, model, db):
    embedder = hybrid_search.Embedder(model, part / "cache")
    abstracts = pq.read_table(part / "docs.parquet")
    hybrid_search.load(db, abstracts, embedder)
    vectors = embedder.embed(hybrid_search.bodies_of(abstracts))
    by_text = "SELECT doc_id FROM docs WHERE body @@@ $1 ORDER BY score() DESC"

    for claim in pq.read_table(part / "queries.parquet")["text"].to_pylist():
        vector = embedder.embed_one(claim)
        nearest = abstracts["doc_id"].take(np.argsort(-vectors @ vector)).to_pylist()
        fused = {doc_id: 1 / (60 + rank) for rank, doc_id in enumerate(nearest, 1)}
        for rank, (doc_id,) in enumerate(db.execute(by_text, [claim]), 1):
            fused[doc_id] += 1 / (60 + rank)

        hits = hybrid_search.search(db, claim, vector)
        assert [doc_id for doc_id, _ in hits["vector"]] == nearest[:10]
        best = sorted(fused.values(), reverse=True)[:10]
        assert [fused[doc_id] for doc_id, _ in hits["hybrid"]] == pytest.approx(best)
