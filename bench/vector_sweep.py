"""Measures an engine's recall and latency over its knobs, and finds where recall reaches 0.95."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bench.vector_data import Ids, Vectors
from bench.vector_engines import Engine, Knobs, Ladder, Search

TARGET = 0.95
FAR_SHORT = 0.92
# The recalls to cover: a curve without a filter, and only the target with one.
CURVE = (0.75, 0.99)
NEAR_TARGET = (0.9, TARGET)
# A setting is given up after PILOT queries if its recall is below these, or if it takes OUTCLASSED
# times as long as one that has reached the target.
PILOT = 20
OUTCLASSED = 4
# A sweep that has not reached the target gets so many times its allowance.
OVERTIME = 2
# A setting whose queries take this long is timed only once.
SLOW_SECONDS = 0.02


@dataclass(frozen=True)
class Point:
    knobs: Knobs
    recall: float
    times: NDArray[np.float64]  # each query's best, in seconds

    @property
    def seconds(self) -> float:
        return float(self.times.mean())

    @property
    def typical(self) -> float:
        """What settings are chosen by, since one run's mean is at the mercy of a single pause."""
        return float(np.median(self.times))


def recall_of(answers: Iterable[Any], truth: Ids) -> float:
    shares = (np.isin(best, answer).mean() for answer, best in zip(answers, truth, strict=True))
    return round(float(np.mean(list(shares))), 9)


def timed(search: Search, queries: Vectors) -> tuple[list[Any], list[float]]:
    answers, times = [], []
    for query in queries:
        start = time.perf_counter()
        answer = search(query)
        times.append(time.perf_counter() - start)
        answers.append(answer)
    return answers, times


class Sweep:
    """One engine under one filter."""

    def __init__(self, engine: Engine, below: int | None, query_count: int, seconds: float) -> None:
        self.engine = engine
        self.below = below
        self.queries = engine.data.queries[:query_count]
        self.truth = engine.data.truth(below)[:query_count]
        self.floor, self.ceiling = CURVE if below is None else NEAR_TARGET
        self.points: list[Point] = []  # those that ran every query
        self.highest_recall = 0.0
        self.ran_out_of_time = False
        self._seconds = seconds
        self._started = 0.0

    def best(self) -> Point | None:
        """The fastest that reaches the target."""
        reaching = (point for point in self.points if point.recall >= TARGET)
        return min(reaching, key=lambda point: point.typical, default=None)

    def frontier(self) -> list[Point]:
        """The points that no other beats in both recall and time, fastest first."""
        kept: list[Point] = []
        for point in sorted(self.points, key=lambda point: point.typical):
            if not kept or point.recall > kept[-1].recall:
                kept.append(point)
        return kept

    def measure(self, knobs: Knobs, *, whole: bool = False) -> Point:
        search = self.engine.searcher(knobs, self.below)
        answers, times = timed(search, self.queries[:PILOT])
        point = Point(knobs, recall_of(answers, self.truth[:PILOT]), np.array(times))
        if whole or (point.recall >= self.floor and not self._is_outclassed(point)):
            more_answers, more_times = timed(search, self.queries[PILOT:])
            recall = recall_of(answers + more_answers, self.truth)
            point = Point(knobs, recall, np.array(times + more_times))
            self.points.append(point)
        self.highest_recall = max(self.highest_recall, point.recall)
        return point

    def time(self, knobs: Knobs) -> list[float]:
        return timed(self.engine.searcher(knobs, self.below), self.queries)[1]

    def run(self) -> None:
        singles = self.engine.single_settings(self.below)
        ladders = self.engine.ladders(self.below)
        warming = [*singles, *(ladder.at(ladder.low) for ladder in ladders)][0]
        timed(self.engine.searcher(warming, self.below), self.queries[:PILOT])

        self._started = time.perf_counter()
        starts: dict[str, int] = {}
        for ladder in ladders:
            start = starts.get(ladder.knob, ladder.low)
            step = self._climb(ladder, max(start, ladder.low))
            starts.setdefault(ladder.knob, step)
        for knobs in singles:
            self.measure(knobs)

    def _is_outclassed(self, point: Point) -> bool:
        best = self.best()
        return best is not None and point.typical > OUTCLASSED * best.typical

    def _has_time(self) -> bool:
        allowance = self._seconds * (1 if self.best() else OVERTIME)
        self.ran_out_of_time |= time.perf_counter() - self._started > allowance
        return not self.ran_out_of_time

    def _climb(self, ladder: Ladder, step: int) -> int:
        """Doubles the knob, and bisects to within a tenth where recall first reaches the target.
        Returns the last step that fell far short, for the next ladder to start from."""
        far_short, short, previous = ladder.low, ladder.low - 1, 0.0
        while self._has_time():
            point = self.measure(ladder.at(step))
            if point.recall < FAR_SHORT:
                far_short = step
            if point.recall < TARGET:
                short = step
            elif previous < TARGET:
                self._bisect(ladder, short, step)
            is_level = point.recall >= self.floor and abs(point.recall - previous) < 0.002
            is_last = point.recall >= self.ceiling or step >= ladder.high
            if is_last or is_level or self._is_outclassed(point):
                break
            step, previous = min(2 * step, ladder.high), point.recall
        return far_short

    def _bisect(self, ladder: Ladder, short: int, enough: int) -> None:
        while enough - short > max(1, enough // 10) and self._has_time():
            middle = (short + enough) // 2
            if self.measure(ladder.at(middle)).recall >= TARGET:
                enough = middle
            else:
                short = middle


def take_turns(entries: Mapping[str, tuple[Sweep, Point]], runs: int) -> dict[str, Point]:
    """Times the points afresh, so that a slow spell of the machine falls on all of them."""
    times: dict[str, list[list[float]]] = {name: [] for name in entries}
    for _ in range(runs):
        for name, (sweep, point) in entries.items():
            if point.seconds < SLOW_SECONDS:
                times[name].append(sweep.time(point.knobs))
    return {
        name: replace(point, times=np.min(times[name], axis=0)) if times[name] else point
        for name, (_, point) in entries.items()
    }
