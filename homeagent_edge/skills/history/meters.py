"""Sums a meter's use from its rises, since meters are reset, drop out and jitter."""

from collections.abc import Iterable, Iterator

from .encoding import HOUR, Mark, Rolled

LOOK_BACK = 24 * HOUR
"""A range may begin during a dropout, which only earlier readings show."""
_JITTER = 0.9
"""A reading that falls no lower than this share of the highest is noise, not a reset."""


def used(marks: Iterable[Mark], start: int, end: int) -> float:
    total = 0.0
    highest: float | None = None
    fell = False
    for time, value in _readings(marks):
        if time > end:
            break
        if value is None:
            if time < start:  # what was used in this gap may belong before the range
                highest, fell = None, False
            continue
        if highest is None:
            highest = value
        if value >= highest * _JITTER:
            rise, highest, fell = max(value - highest, 0), max(value, highest), False
        elif value > 0 and fell:  # it counts on from the bottom, so it was reset
            rise, highest, fell = value, value, False
        else:
            rise, fell = 0, True
        total += rise if time >= start else 0
    return total


def _readings(marks: Iterable[Mark]) -> Iterator[tuple[int, float | None]]:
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
