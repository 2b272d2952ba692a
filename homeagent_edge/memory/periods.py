"""Reads the period that a question is about, as in "last week" or "in May 2023"."""

import contextlib
import re
from datetime import datetime, timedelta

from homeagent_edge.text.numbers import SMALL

Span = tuple[float, float]

MONTHS = (
    "january february march april may june july august september october november december"
).split()
WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
YEARS_BACK = 10
_COUNTS = SMALL[:11]
_MONTH = "|".join([*MONTHS, *(month[:3] for month in MONTHS), "sept"])
_DAY = r"\d\d?(?=(?:st|nd|rd|th)?\b)"
_DATE = re.compile(
    rf"\b(?:(?P<lead>in|during|of|early|late|last|this) )?(?:(?P<day>{_DAY})\w* (?:of )?)?"
    rf"(?P<month>{_MONTH})\b(?: (?P<after>{_DAY})\w*)?(?:,? ?(?P<year>(?:19|20)\d\d)\b)?"
)
_ISO = re.compile(r"\b(\d{4})-(\d\d)-(\d\d)\b")
_YEAR = re.compile(r"\b(?:in|during|of) ((?:19|20)\d\d)\b")
_UNIT = "(?P<unit>day|week|month|year)"
_AGO = re.compile(rf"\b(?P<count>\d{{1,3}}|a|{'|'.join(_COUNTS)}) {_UNIT}s? ago\b")
_PAST = re.compile(rf"\b(?:last|past) (?P<count>\d{{1,3}}|{'|'.join(_COUNTS)}) {_UNIT}s\b")
_LAST = re.compile(rf"\b(?P<which>last|this) {_UNIT}\b(?! of)")
_WEEKDAY = re.compile(rf"\b(?:last|on) (?:the )?({'|'.join(WEEKDAYS)}|weekend)\b")
_NEAR = {
    "day before yesterday": "2 days ago",
    "yesterday|last night|昨天": "1 day ago",
    "today|tonight|this (?:morning|afternoon|evening)|今天": "0 days ago",
    "上周": "last week",
    "上个月": "last month",
    "去年": "last year",
}


def spans(text: str, now: datetime) -> list[Span]:
    """Empty if it names no time. A date with no year stands for that date in any recent year."""
    text = text.lower()
    for pattern, plain in _NEAR.items():
        text = re.sub(pattern, f" {plain} ", text)
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    with contextlib.suppress(ValueError, OverflowError):  # no such day
        found = _dates(text, today) or _relative(text, today)
        return [(start.timestamp(), end.timestamp()) for start, end in found]
    return []


def _whole(unit: str, day: datetime, back: int = 0) -> tuple[datetime, datetime]:
    """The day, week, month or year that lies `back` before the one that holds `day`."""
    if unit in ("day", "week"):
        length = timedelta(1 if unit == "day" else 7)
        start = day - timedelta(day.weekday() if unit == "week" else 0) - back * length
        return start, start + length
    months = 1 if unit == "month" else 12
    first = ((day.year * 12 + day.month - 1) // months - back) * months
    start, end = (day.replace(n // 12, n % 12 + 1, 1) for n in (first, first + months))
    return start, end


def _dates(text: str, today: datetime) -> list[tuple[datetime, datetime]]:
    if iso := _ISO.search(text):
        return [_whole("day", today.replace(int(iso[1]), int(iso[2]), int(iso[3])))]
    for date in _DATE.finditer(text):
        day = date["day"] or date["after"]
        if not (day or date["year"] or date["lead"]):
            continue  # "may I", or someone called June
        month = [name[:3] for name in MONTHS].index(date["month"][:3]) + 1
        latest = today.year - (month > today.month)
        recent = range(latest, latest - (1 if date["lead"] in ("last", "this") else YEARS_BACK), -1)
        years = [int(date["year"])] if date["year"] else recent
        unit = "day" if day else "month"
        return [_whole(unit, today.replace(year, month, int(day or 1))) for year in years]
    if year := _YEAR.search(text):
        return [_whole("year", today.replace(int(year[1]), 1, 1))]
    return []


def _relative(text: str, today: datetime) -> list[tuple[datetime, datetime]]:
    if found := _AGO.search(text) or _PAST.search(text):
        word = found["count"].replace("a", "1")
        count = int(word) if word.isdigit() else _COUNTS.index(word)
        start, end = _whole(found["unit"], today, count)
        return [(start, end if found.re is _AGO else today + timedelta(1))]
    if found := _LAST.search(text):
        return [_whole(found["unit"], today, found["which"] == "last")]
    if found := _WEEKDAY.search(text):
        weekend = found[1] == "weekend"
        weekday = 5 if weekend else WEEKDAYS.index(found[1])
        start = today - timedelta((today.weekday() - weekday - 1) % 7 + 1)
        return [(start, start + timedelta(2 if weekend else 1))]
    return []
