"""Works out use from power, or from a meter's rises: meters are reset, drop out and jitter."""

import heapq
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from .encoding import HOUR, Mark, Rolled

LOOK_BACK = 24 * HOUR
"""A range may begin during a dropout, which only earlier readings show."""
MAX_KILOWATTS = 50
MAX_JUMP = 25
"""In kWh. A meter that rises by more, beyond what the time allows, has not been counting."""
STUCK_WATTS, STUCK_AFTER = 200, 6 * HOUR
"""No such load is the same to the watt for so long: its plug has gone without a word."""
_NO_RISE = 1000
_JITTER = 0.9
"""A reading that falls no lower than this share of the highest is noise, not a reset."""


class Use(NamedTuple):
    """So many kWh, between two times or at one."""

    since: int
    until: int
    amount: float


def rises(marks: Iterable[Mark], start: int) -> Iterator[Use]:
    highest: float | None = None
    former: float | None = None
    """Where it stood before it last jumped or was reset, in case it goes back there."""
    counted_at, gap_from, lowest = 0, None, None
    for time, value in _without_spikes(_readings(marks)):
        if value is None:
            gap_from = gap_from or time
            if time < start:  # what was used in this gap may belong before the range
                highest = former = lowest = None
            continue
        since, gap_from = gap_from or time, None
        if highest is None:
            highest, counted_at = value, time
            continue
        most = MAX_JUMP + MAX_KILOWATTS * (time - counted_at) / HOUR
        if value >= highest - min(abs(highest) * (1 - _JITTER), MAX_JUMP):
            rise, lowest = max(value - highest, 0), None
            if rise > most:
                back = former is not None and 0 <= value - former <= MAX_JUMP
                rise, former = value - (former or 0) if back else 0, highest
            highest = max(value, highest)
        elif lowest is not None and value > lowest:  # it counts on from there, so it was reset
            rise = value if 0 < value <= most else value - lowest
            rise, former, highest, lowest = rise if rise <= most else 0, highest, value, None
        else:
            lowest = value
            continue
        counted_at = time
        if rise and time >= start:
            yield Use(since, time, rise)


def drawn(power: Iterable[Mark], relay: Iterable[Mark], end: int) -> Iterator[Use]:
    """Watts over time. Some plugs go on showing their last power once they are switched off."""
    merged = heapq.merge(
        ((time, "power", value) for time, value, _ in power),
        ((time, "relay", value) for time, value, _ in relay),
        key=lambda mark: mark[0],
    )
    watts, good_until = 0.0, end
    for (time, name, value), (until, _, _) in pairwise(chain(merged, [(end, "", None)])):
        if name == "power":
            number = value.mean if isinstance(value, Rolled) else value
            watts = number if isinstance(number, int | float) else 0
            good_until = time + STUCK_AFTER if watts > STUCK_WATTS else end
        elif value is True and watts > STUCK_WATTS:
            good_until = time + STUCK_AFTER
        off, upto = name == "relay" and value is False, min(until, good_until)
        if 0 < watts <= 1000 * MAX_KILOWATTS and upto > time and not off:
            yield Use(time, upto, watts / 1000 * (upto - time) / HOUR)


def between(uses: Iterable[Use], edges: Sequence[int]) -> list[float]:
    """The sum from each edge to the next. Use is spread evenly over its time."""
    sums = [0.0] * (len(edges) - 1)
    for since, until, amount in uses:
        first = min(max(bisect_right(edges, since) - 1, 0), len(sums) - 1)
        if since == until or edges[first] <= since < until <= edges[first + 1]:
            sums[first] += amount
            continue
        for index in range(first, min(bisect_right(edges, until), len(sums))):
            overlap = min(until, edges[index + 1]) - max(since, edges[index])
            sums[index] += amount * max(overlap, 0) / (until - since)
    return sums


_Reading = tuple[int, float | None]


def _without_spikes(readings: Iterable[_Reading]) -> Iterator[_Reading]:
    """One reading that stands above both of its neighbours, on a meter that was not reset."""
    before = None
    for (time, value), (_, after) in pairwise(chain(readings, [(0, None)])):
        if before and value and after and before <= after < value - 1:
            is_reset = after < value / 2 and value - before < _NO_RISE
            if not is_reset:
                continue
        before = value
        yield time, value


def _readings(marks: Iterable[Mark]) -> Iterator[_Reading]:
    for time, value, _ in marks:
        if isinstance(value, Rolled):
            yield from sorted(
                [
                    (time + 1000 * value.minimum_offset, value.minimum),
                    (time + 1000 * value.maximum_offset, value.maximum),
                ]
            )
        elif not isinstance(value, str):
            yield time, value
