"""Computes summaries and charts. All of it streams, so a long range takes no memory."""

from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise

from msgspec import Struct

from homeagent_edge.contracts.history import Extreme, Point, Reading, Summary

from .encoding import HOUR, Mark, Rolled, Stored

ROLL_FROM = 5
"""An hour with fewer readings is no smaller rolled up."""


class Chart(Struct, frozen=True):
    """One entry for each step of time; null where nothing is known."""

    values: list[Reading]
    """The mean; of a boolean, the share that was true; of text, the last; of presses, how many."""
    minimum: list[float | None]
    maximum: list[float | None]


def is_number(value: Stored) -> bool:
    return type(value) in (int, float)


def as_point(mark: Mark, start: int = 0) -> Point:
    time, value, changed = mark
    seconds = max(time, start) / 1000
    if isinstance(value, Rolled):
        return Point(seconds, value.mean, False, value.minimum, value.maximum)
    return Point(seconds, value, bool(changed) and time >= start)


def _spans(marks: Iterable[Mark], end: int) -> Iterator[tuple[Mark, int]]:
    """Each mark, with when it ceased to hold."""
    held = None
    for mark in marks:
        if held:
            yield held, mark[0]
        held = mark
    if held:
        yield held, end


def _extremes(time: int, value: Rolled, start: int, end: int) -> list[tuple[int, float]]:
    """A range may cut through a rolled-up hour. What happened outside it must not count."""
    both = [
        (time + 1000 * value.minimum_offset, value.minimum),
        (time + 1000 * value.maximum_offset, value.maximum),
    ]
    inside = [extreme for extreme in both if start <= extreme[0] <= end]
    return inside if len(inside) == 2 else [*inside, (max(time, start), value.mean)]


def known(marks: Iterable[Mark], start: int, end: int) -> float:
    """The seconds that are no gap."""
    spans = _spans(marks, end)
    return sum(until - max(mark[0], start) for mark, until in spans if mark[1] is not None) / 1000


def summarise(marks: Iterable[Mark], start: int, end: int) -> Summary | None:
    known = weighed = changes = 0
    area, mean, seen = 0.0, None, False
    low: tuple[int, float] | None = None
    high: tuple[int, float] | None = None
    for (time, value, changed), until in _spans(marks, end):
        if value is None:
            continue
        since = time if time > start else start
        known, seen = known + until - since, True
        if isinstance(value, Rolled):
            changes += value.changes if time >= start else 0
            extremes, value = _extremes(time, value, start, end), value.mean
        else:
            changes += changed if time >= start else 0
            if isinstance(value, str):
                continue
            extremes = [] if isinstance(value, bool) else [(since, value)]
        area, weighed, mean = area + value * (until - since), weighed + until - since, float(value)
        for extreme in extremes:
            if low is None or extreme[1] < low[1]:
                low = extreme
            if high is None or extreme[1] > high[1]:
                high = extreme
    if not seen:
        return None
    lowest, highest = (Extreme(one[0] / 1000, one[1]) if one else None for one in (low, high))
    if weighed:  # a sum of floats may stray a hair past a value that never changed
        mean = min(max(area / weighed, low[1]), high[1]) if low and high else area / weighed
    return Summary(known / 1000, changes, lowest, highest, mean)


def _tidy(number: float) -> float:
    return round(number, 3) if abs(number) >= 1 else float(f"{number:.4g}")


def chart(marks: Iterable[Mark], start: int, end: int, steps: int, now: int) -> Chart:
    result = Chart([None] * steps, [None] * steps, [None] * steps)
    areas, weights = [0.0] * steps, [0.0] * steps
    width = max(end - start, 1) / steps
    for (time, value, _), until in _spans(marks, min(end, now)):
        if value is None:
            continue
        since, upto = max(time - start, 0) / width, (until - start) / width
        first = min(int(since), steps - 1)
        for step in range(first, max(min(-int(-upto // 1), steps), first + 1)):
            if isinstance(value, str):
                result.values[step] = value
                continue
            if isinstance(value, Rolled):
                mean, low, high = value.mean, value.minimum, value.maximum
            else:
                mean = low = high = value + 0
            # A value that has only just come must still show.
            weight = max(min(upto, step + 1) - max(since, step), 1e-12)
            areas[step] += mean * weight
            weights[step] += weight
            if (lowest := result.minimum[step]) is None or low < lowest:
                result.minimum[step] = low
            if (highest := result.maximum[step]) is None or high > highest:
                result.maximum[step] = high
    for step, weight in enumerate(weights):
        if weight:
            result.values[step] = _tidy(areas[step] / weight)
    return result


def count_chart(marks: Iterable[Mark], start: int, end: int, steps: int) -> Chart:
    counts = [0] * steps
    for time, _, _ in marks:
        counts[min((time - start) * steps // max(end - start, 1), steps - 1)] += 1
    return Chart(list(counts), list(counts), list(counts))


def roll_up(marks: Iterable[Mark]) -> Iterator[Mark]:
    """Merge each hour's numbers but for the last, which holds on. Means and extremes survive."""
    for (_, numbers), group in groupby(marks, lambda mark: (mark[0] // HOUR, is_number(mark[1]))):
        if not numbers:
            yield from group
            continue
        run = list(group)
        kept = max((index for index, mark in enumerate(run) if mark[2]), default=len(run) - 1)
        if kept + 1 >= ROLL_FROM:
            yield run[0][0], _merged(run[: kept + 1]), 0
            del run[:kept]
        yield from run


def _merged(run: list[Mark]) -> Rolled:
    """Of all but the last mark, which only says when the one before it ended."""
    start, length = run[0][0], run[-1][0] - run[0][0]
    held = [
        (value, time - start, after[0] - time)
        for (time, value, _), after in pairwise(run)
        if isinstance(value, int | float)
    ]
    low, high = min(held, key=lambda one: one[0]), max(held, key=lambda one: one[0])
    mean = sum(value * lasted for value, _, lasted in held) / length if length else held[-1][0]
    mean = min(max(_tidy(mean), low[0]), high[0])
    changes = sum(mark[2] for mark in run[:-1])
    return Rolled(mean, low[0], high[0], changes, low[1] // 1000, high[1] // 1000)
