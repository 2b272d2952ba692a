"""Times of day and lengths of time: read, placed in the household's zone, and put in words."""

import re
from collections.abc import Iterable
from datetime import date, datetime, time, tzinfo
from pathlib import Path
from zoneinfo import TZPATH

from homeagent_edge.support.clock import Clock
from homeagent_edge.support.errors import InvalidError

from .words import listed

_TIME = re.compile(r"([01]?[0-9]|2[0-3]):([0-5][0-9])(?::([0-5][0-9]))?")
_UNITS = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))


def time_of_day(text: str) -> time:
    if not (match := _TIME.fullmatch(text.strip())):
        raise InvalidError(f"“{text[:40]}” is not a time of day; write it like 19:00")
    return time(int(match[1]), int(match[2]), int(match[3] or 0))


def moment_on(clock: Clock, day: date, at: time) -> float:
    """Every day has exactly one: a time that spring skips falls after the gap, and one that
    autumn repeats is the first of the two."""
    return datetime.combine(day, at, clock.zone).timestamp()


def moments_on(clock: Clock, day: date, at: time) -> list[float]:
    """`moment_on`, and the second time that the clock shows it if autumn repeats it."""
    first, second = moment_on(clock, day, at), moment_on(clock, day, at.replace(fold=1))
    return [first, second] if second > first else [first]


def zone_name(zone: tzinfo | None) -> str:
    """As in `Europe/Oslo`. None is the system's zone."""
    return str(zone or str(Path("/etc/localtime").resolve()).rpartition("zoneinfo/")[2])


def zone_table(name: str) -> str:
    """A table of the system's zone database, such as `zone.tab`. Empty if it has none."""
    files = (Path(folder, name) for folder in TZPATH)
    return next((file.read_text("utf-8") for file in files if file.is_file()), "")


def length_in_words(seconds: float) -> str:
    if 0 < seconds < 1:
        return f"{seconds:.2g} seconds"
    left, parts = round(seconds), []
    for unit, size in _UNITS:
        count, left = divmod(left, size)
        if count:
            parts.append(f"{count} {unit}{'s' * (count != 1)}")
    return listed(parts) or "0 seconds"


def moment_in_words(clock: Clock, moment: float) -> str:
    """As in "at 19:00" for today, "tomorrow at 07:30" or "on Friday 5 March at 07:30"."""
    then = clock.local(moment)
    return f"{_day_in_words(clock, then.date())} at {then:%H:%M}".removeprefix("today ")


def days_in_words(clock: Clock, days: Iterable[date]) -> str:
    """Those that have not gone by, as in "tomorrow or on Friday 5 March"."""
    ahead = [_day_in_words(clock, day) for day in sorted(days) if day >= clock.local().date()]
    return listed(ahead, "or") if ahead else ""


def _day_in_words(clock: Clock, day: date) -> str:
    today = clock.local().date()
    year = f" {day.year}" if day.year != today.year else ""
    near = {-1: "yesterday", 0: "today", 1: "tomorrow"}
    return near.get((day - today).days, f"on {day:%A} {day.day} {day:%B}{year}")
