"""Times that lean on each other, as do those in "on tomorrow at 7pm and off at 11"."""

import math
from datetime import datetime, timedelta
from typing import Any

from msgspec.structs import replace

from homeagent_edge.contracts.kernel import SETTINGS
from homeagent_edge.contracts.rules import RULES
from homeagent_edge.contracts.sun import LOCATION, Place, city_of, parse_place, sun_event

from ..turn import Turn
from .durations import Time
from .moments import starting
from .timing import DAYS, Timing, days_later

_ROUGHLY = {"sunrise": 6 * 60, "sunset": 18 * 60}


def chosen_location(turn: Turn) -> Place | None:
    services = turn.sdk.services
    text = services.get(SETTINGS).get("rules", LOCATION) if services.find(RULES) else ""
    return parse_place(text)


def on_the_day_of(other: Timing, timing: Timing) -> Timing:
    """`timing`, with the day of the other if it names none."""
    return replace(timing, **_day(other)) if other.at and timing.at and not _day(timing) else timing


def is_earlier_in_the_day(timing: Timing, other: Timing) -> bool:
    def minutes(one: Timing) -> float:
        return _ROUGHLY.get(one.at.sun, 0) + one.settled(one.at).minutes if one.at else math.nan

    return minutes(timing) < minutes(other)


def _day(timing: Timing) -> dict[str, Any]:
    return {name: value for name, value in starting(timing).items() if name not in ("at", "part")}


def first_after(earlier: Timing, timing: Timing, turn: Turn, *, hours: int) -> Timing | None:
    """`timing`, as its first time after `earlier`.

    None if it has a day of its own, or if that time is more than `hours` later.
    """
    same_days = timing.repeats and _day(timing) == _day(earlier)
    if not timing.at or (_day(timing) and not same_days):
        return None
    now = turn.sdk.clock.local()
    start = now + timedelta(seconds=earlier.delay) if earlier.delay else _next(earlier, now, turn)
    if not start or not (end := _next(Timing(at=timing.settled(timing.at)), start, turn)):
        return None
    if end - start > timedelta(hours=hours):
        return None
    timing = replace(timing, at=timing.at if timing.at.sun else Time(end.hour * 60 + end.minute))
    if not timing.repeats:
        is_next = end == _next(Timing(at=timing.at), now, turn)
        return replace(timing, part="", day=None if is_next else (end.date() - now.date()).days)
    overnight = end.date() > start.date()
    if overnight and timing.date:
        return None
    # "Friday night at one" is Saturday already.
    shift = overnight + (bool(timing.days) and DAYS[start.weekday()] not in timing.days)
    return replace(timing, part="", days=days_later(timing.days, shift))


def _next(timing: Timing, now: datetime, turn: Turn) -> datetime | None:
    clock, at = turn.sdk.clock, timing.at
    if not (at and at.sun):
        moment = at and timing.next_moment(at, now)
        return moment.replace(tzinfo=clock.zone) if moment else None
    if not (place := chosen_location(turn) or city_of(clock.zone)):
        return None
    first = timing.date_from(now.date()) or now.date()
    for day in (first, first + timedelta(7 if timing.days else 1)):
        event = sun_event(at.sun, day, place, clock.zone or now.tzinfo)
        if event and event + at.minutes * 60 > now.timestamp():
            return clock.local(event + at.minutes * 60)
    return None
