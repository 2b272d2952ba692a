"""Dates, seasons and days of the week in rules."""

import re
from datetime import date, timedelta
from typing import get_args

from homeagent_edge.contracts.rules import Day, Season, Trigger
from homeagent_edge.contracts.sun import Place
from homeagent_edge.sdk import InvalidError
from homeagent_edge.text.words import listed

DAYS: tuple[Day, ...] = get_args(Day)
SEASONS: tuple[Season, ...] = get_args(Season)
_DAY_NAMES = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()
_LEAP_YEAR = 2000


def in_order(days: tuple[Day, ...]) -> tuple[Day, ...]:
    return tuple(day for day in DAYS if day in days)


def days_in_words(days: tuple[Day, ...]) -> str:
    groups = {(): "day", DAYS: "day", DAYS[:5]: "weekday"}
    return groups.get(days) or listed([_DAY_NAMES[DAYS.index(day)] for day in days], most=7)


def checked(text: str, *, with_year: bool = False) -> str:
    """As `12-24` or `2027-12-24`."""
    match = re.fullmatch(r"(?:([0-9]{4})-)?([0-9]{1,2})-([0-9]{1,2})", text.strip())
    try:
        if match and (with_year or not match[1]):
            day = date(int(match[1] or _LEAP_YEAR), int(match[2]), int(match[3]))
            return day.isoformat()[0 if match[1] else 5 :]
    except ValueError:
        pass
    example = "12-24 or 2027-12-24" if with_year else "12-24"
    raise InvalidError(f"“{text[:40]}” is not a date; write the month first, like {example}")


def has_year(text: str) -> bool:
    return len(text) > 5


def in_words(text: str) -> str:
    day = date.fromisoformat(text if has_year(text) else f"{_LEAP_YEAR}-{text}")
    return f"{day.day} {day:%B}" + f" {day.year}" * has_year(text)


def season_of(day: date, place: Place | None) -> Season:
    """By whole months, as weather services count: a northern winter begins on 1 December."""
    southern = bool(place and place[0] < 0)
    return SEASONS[((day.month - 3) // 3 + 2 * southern) % 4]


def is_dated(trigger: Trigger) -> bool:
    return bool(trigger.date or trigger.day_of_month or trigger.season)


def falls_on(trigger: Trigger, day: date, place: Place | None) -> bool:
    if trigger.date:
        return day.isoformat().endswith(trigger.date)
    if trigger.season:
        return day.day == 1 and not day.month % 3 and season_of(day, place) == trigger.season
    if trigger.day_of_month:  # a month that is too short has it on its last day
        is_last = (day + timedelta(1)).day == 1
        return day.day == trigger.day_of_month or (
            is_last and not 0 < trigger.day_of_month <= day.day
        )
    return not trigger.days or DAYS[day.weekday()] in trigger.days
