"""Draws latency against recall as SVG, with a curve for each engine."""

import math
from collections.abc import Iterator, Mapping, Sequence

from bench import svg

Spot = tuple[float, float]  # recall, and seconds

WIDTH, HEIGHT = 720, 400
LEFT, RIGHT, TOP, BOTTOM = 70, 560, 40, 350
LEAST_RECALL = 0.8


class _Axes:
    """Recall runs to the right, and time upwards on a logarithmic scale."""

    def __init__(self, times: Sequence[float]) -> None:
        self.low = math.log10(min(times) / 1.5)
        self.high = math.log10(max(times) * 1.5)

    def x(self, recall: float) -> float:
        return LEFT + (RIGHT - LEFT) * (recall - LEAST_RECALL) / (1 - LEAST_RECALL)

    def y(self, seconds: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * (math.log10(seconds) - self.low) / (self.high - self.low)

    def grid(self) -> Iterator[str]:
        for recall in (0.8, 0.85, 0.9, 0.95, 1.0):
            x = self.x(recall)
            yield svg.line([(x, TOP), (x, BOTTOM)], "#888" if recall == 0.95 else "#ddd")
            yield svg.text(x, BOTTOM + 18, f"{recall:.2f}")
        for seconds in (digit * 10.0**power for power in range(-6, 1) for digit in (1, 2, 5)):
            if TOP <= (y := self.y(seconds)) <= BOTTOM:
                yield svg.line([(LEFT, y), (RIGHT, y)], "#ddd")
                yield svg.text(LEFT - 8, y + 4, f"{1e3 * seconds:g} ms", "end")
        yield svg.text((LEFT + RIGHT) / 2, BOTTOM + 40, "recall@10")


def draw(title: str, curves: Mapping[str, Sequence[Spot]], ringed: Mapping[str, Spot]) -> str:
    """`ringed` has single settings to point out, in the first curve's colour."""
    shown = {
        name: sorted(spot for spot in spots if spot[0] >= LEAST_RECALL)
        for name, spots in curves.items()
    }
    axes = _Axes([seconds for spots in (*shown.values(), ringed.values()) for _, seconds in spots])
    parts = [svg.text((LEFT + RIGHT) / 2, 24, title), *axes.grid()]
    legend = TOP + 10
    for (name, spots), colour in zip(shown.items(), svg.COLOURS, strict=False):
        points = [(axes.x(recall), axes.y(seconds)) for recall, seconds in spots]
        parts.append(svg.line(points, colour, 2))
        parts += [svg.dot(x, y, colour) for x, y in (*points, (RIGHT + 24, legend))]
        parts.append(svg.text(RIGHT + 38, legend + 4, name, "start"))
        legend += 22
    for name, (recall, seconds) in ringed.items():
        for x, y in ((axes.x(recall), axes.y(seconds)), (RIGHT + 24, legend)):
            parts.append(svg.dot(x, y, svg.COLOURS[0], ringed=True))
        parts.append(svg.text(RIGHT + 38, legend + 4, name, "start"))
        legend += 22
    return svg.picture(WIDTH, HEIGHT, parts)
