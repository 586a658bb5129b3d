"""Draws the README's chart, whose figures are repeated from docs/benchmarks.md."""

import math
from collections.abc import Iterator
from pathlib import Path

from bench import svg

# A workload and its peer, Trawl's share of the peer's time, and that of the worst query.
RATIOS: list[tuple[str, float, float | None]] = [
    ("TPC-H SF1 / fastest of DuckDB, DataFusion, Polars", 0.49, 0.66),
    ("TPC-H SF10 / the same", 0.49, 1.00),
    ("TPC-H SF1, DuckDB's zstd files / the same", 0.71, 1.00),
    ("TPC-DS SF1 / DuckDB", 0.37, 1.08),
    ("Web analytics, 10M rows / DuckDB", 0.47, 5.17),
    ("Text, any word, 2.5M paragraphs / Tantivy", 0.05, None),
    ("Text, all words, 2.5M paragraphs / Tantivy", 0.22, None),
    ("Text, median phrase, 250K paragraphs / Tantivy", 1.23, None),
    ("Vectors, Fashion-MNIST / Lance", 0.06, None),
    ("Vectors, Fashion-MNIST / FAISS", 1.30, None),
    ("The same under a 10% filter / FAISS", 1.82, None),
]

WIDTH, LEFT, RIGHT, TOP, ROW = 820, 350, 800, 44, 24
BOTTOM = TOP + ROW * len(RATIOS)
LEAST, GREATEST = 1 / 32, 8
LOSS, WIN = svg.COLOURS[:2]


def _x(ratio: float) -> float:
    return LEFT + (RIGHT - LEFT) * math.log(ratio / LEAST) / math.log(GREATEST / LEAST)


def _elements() -> Iterator[str]:
    yield svg.text(
        WIDTH / 2, 22, "Trawl's time as a share of the peer's. Rings mark the worst query."
    )
    for ratio in 0.05, 0.1, 0.2, 0.5, 1, 2, 5:
        yield svg.line([(_x(ratio), TOP), (_x(ratio), BOTTOM)], "#333" if ratio == 1 else "#ddd")
        yield svg.text(_x(ratio), BOTTOM + 16, f"{ratio:g}")
    for row, (label, usual, worst) in enumerate(RATIOS):
        y = TOP + ROW * (row + 0.5)
        wins = usual < 1
        yield svg.text(LEFT - 10, y + 4, label, "end")
        yield svg.line([(_x(1), y), (_x(usual), y)], WIN if wins else LOSS, 10)
        figure_x = _x(usual) + (-4 if wins else 4)
        yield svg.text(figure_x, y + 4, f"{usual:.2f}", "end" if wins else "start")
        if worst is not None:
            yield svg.dot(_x(worst), y, LOSS if worst > 1 else "#333", ringed=True)


if __name__ == "__main__":
    target = Path(__file__).resolve().parents[1] / "docs" / "images" / "headline.svg"
    target.write_text(svg.picture(WIDTH, BOTTOM + 28, list(_elements())))
