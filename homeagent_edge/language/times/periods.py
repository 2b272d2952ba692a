"""Stretches of the past, and moments in words."""

from datetime import datetime, timedelta

from msgspec import Struct
from msgspec.structs import replace

from homeagent_edge.sdk import Clock

from .timing import Timing

_HOURS = {
    "": (0, 24),
    "morning": (5, 12),
    "afternoon": (12, 18),
    "evening": (18, 24),
    "night": (22, 30),
    "daytime": (6, 18),
}
_OF_THE_PAST = ("day", "days", "date", "year", "part", "at", "span", "since", "after", "before")
_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))


class Period(Struct, frozen=True):
    """Unix seconds. A moment has the same start and end."""

    start: float
    end: float


def period_of(timing: Timing, clock: Clock) -> Period | None:
    """None unless the timing is about the past. It may start after now: then nothing is known."""
    now = clock.time()
    if timing.within:
        return Period(now - timing.within, now) if timing.only("within") else None
    if timing.ago:
        if timing.ago % 86400 or timing.since:
            moment = now - timing.ago
            only = timing.only("ago", "since")
            return Period(moment, now if timing.since else moment) if only else None
        timing = replace(timing, ago=0, day=-int(timing.ago // 86400))
    if not timing.only(*_OF_THE_PAST):
        return None
    if not (edges := _edges(timing, clock.local().replace(tzinfo=None))):
        return None
    start, end = (edge.replace(tzinfo=clock.zone).timestamp() for edge in edges)
    return Period(start, now if timing.since else min(end, max(now, start)))


def _edges(timing: Timing, now: datetime) -> tuple[datetime, datetime] | None:
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    if timing.span.startswith("next") or timing.span.endswith("year"):
        return None
    if timing.span.endswith(("week", "month")):
        if not timing.only("span", "since"):
            return None
        weekly = timing.span.endswith("week")
        start = today - timedelta(days=today.weekday() if weekly else today.day - 1)
        earlier = start - timedelta(days=7 if weekly else (start - timedelta(days=1)).day)
        return (earlier, start) if timing.span.startswith("last") else (start, now)
    if (day := _day(timing, today)) is None:
        return None
    first, last = (day + timedelta(hours=hours) for hours in _HOURS[timing.part])
    times = [timing.settled(t) if t else None for t in (timing.at, timing.after, timing.before)]
    if any(time and time.sun for time in times):
        return None
    moments: list[datetime | None] = []
    for time in times:
        moment = day + timedelta(minutes=time.minutes) if time else None
        if time and moment:
            if timing.part == "night" and time.minutes < 720:
                moment += timedelta(days=1)
            elif not time.sure and day == today and moment + timedelta(hours=12) <= now:
                moment += timedelta(hours=12)
            elif moment > now and time is times[0] and timing.only("at", "since"):
                moment -= timedelta(hours=24 if time.sure else 12)
        moments.append(moment)
    at, after, before = moments
    if after and before and before <= after:
        return None
    return (at, at) if at else (after or first, before or last)


def _day(timing: Timing, today: datetime) -> datetime | None:
    if timing.days or timing.date:
        day = timing.date_from(today.date(), past=True) if len(timing.days) < 2 else None
        return datetime.combine(day, today.time()) if day else None
    back = -timing.day if timing.day is not None else timing.part == "night"
    return today - timedelta(days=back) if 0 <= back < 36600 else None


def rough_length(seconds: float) -> str:
    """In its two largest units, as in "2 hours 5 minutes"."""
    rest = round(seconds)
    parts: list[str] = []
    for name, size in _UNITS:
        count, rest = divmod(rest, size)
        if count or parts:
            parts.append(f"{count} {name}{'' if count == 1 else 's'}" if count else "")
    return " ".join(filter(None, parts[: 1 if 60 <= seconds < 3600 else 2])) or "0 seconds"


def past_moment(moment: float, clock: Clock) -> str:
    then, ago = clock.local(moment), clock.time() - moment
    days = (clock.local().date() - then.date()).days
    if 0 <= ago < 3600:
        return f"at {then:%H:%M}, {'just now' if ago < 60 else f'{rough_length(ago)} ago'}"
    if days in (0, 1):
        return f"{'yesterday ' if days else ''}at {then:%H:%M}"
    return f"on {then:%A} at {then:%H:%M}" if days < 7 else f"on {then.day} {then:%B at %H:%M}"
