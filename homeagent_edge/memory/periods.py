"""Reads the period that a question is about, as in "last week" or "in May 2023"."""

import contextlib
from datetime import datetime, timedelta

from homeagent_edge.language.numbers import parse_number
from homeagent_edge.language.said import Said, written
from homeagent_edge.language.times.dates import parse_date
from homeagent_edge.language.times.timing import DAYS, NO_TIMING, take_timing
from homeagent_edge.language.vocabulary import Words

from .grammar import EN, is_year

Span = tuple[float, float]
_Period = tuple[datetime, datetime]

YEARS_BACK = 10
_CHINESE = {"昨天": "yesterday", "今天": "today", "上周": "last week"}
_CHINESE |= {"上个月": "last month", "去年": "last year"}


def spans(text: str, now: datetime) -> list[Span]:
    """Empty if it names no time. A date with no year stands for that date in any recent year."""
    for chinese, english in _CHINESE.items():
        text = text.replace(chinese, f" {english} ")
    said = written(text.replace(",", ", "))
    today = now.replace(hour=0, minute=0, second=0, microsecond=0)
    with contextlib.suppress(ValueError, OverflowError):  # no such day
        found = _dated(said.words, today) or _counted(said.words, today) or _recent(said, today)
        return [(start.timestamp(), end.timestamp()) for start, end in found]
    return []


def _whole(unit: str, day: datetime, back: int = 0) -> _Period:
    """The day, week, month or year that lies `back` before the one that holds `day`."""
    if unit in ("day", "week"):
        length = timedelta(1 if unit == "day" else 7)
        start = day - timedelta(day.weekday() if unit == "week" else 0) - back * length
        return start, start + length
    months = 1 if unit == "month" else 12
    first = ((day.year * 12 + day.month - 1) // months - back) * months
    start, end = (day.replace(n // 12, n % 12 + 1, 1) for n in (first, first + months))
    return start, end


def _dated(words: Words, today: datetime) -> list[_Period]:
    def each_year(year: int, month: int, day: int, back: int = YEARS_BACK) -> list[_Period]:
        latest = today.year - (month > today.month)
        years = [year] if year else range(latest, latest - back, -1)
        return [_whole("day" if day else "month", today.replace(y, month, day or 1)) for y in years]

    for start in range(len(words)):
        date, end = parse_date(words, start) or ({}, start)
        # With no figures it may be no date: "as one may see".
        if any(word[0].isdigit() for word in words[start:end]) and date["date"][0]:
            return each_year(date.get("year", 0), *date["date"])
    for month, start, end in EN.search("month", words):
        year = next((int(word) for word in words[end : end + 2] if is_year(word)), 0)
        lead = words[start - 1 : start]
        if year or EN.is_a(lead, "before_month"):  # not "may I", or someone called June
            back = 1 if lead in (("last",), ("this",)) else YEARS_BACK
            return each_year(year, int(month), 0, back)
    years = (words[end] for _, _, end in EN.search("in_year", words[:-1]) if is_year(words[end]))
    return [_whole("year", today.replace(int(year), 1, 1)) for year in years][:1]


def _counted(words: Words, today: datetime) -> list[_Period]:
    """As in "two years ago", "the past 3 days" and "last week"."""
    for unit, start, end in EN.search("period", words):
        lead, before = ("", "", *words[:start])[-2:]
        number = parse_number(["1" if before == "a" else before]) if before else None
        count = abs(int(number[0])) if number else 0
        if count and words[end : end + 1] == ("ago",):
            return [_whole(unit, today, count)]
        if count and lead in ("last", "past"):
            return [(_whole(unit, today, count)[0], today + timedelta(1))]
        if before in ("last", "this") and words[end : end + 1] != ("of",):
            return [_whole(unit, today, before == "last")]
    return []


def _recent(said: Said, today: datetime) -> list[_Period]:
    """As in "yesterday" and "on Friday"."""
    timing, _ = take_timing(said) or (NO_TIMING, said)
    if timing.day is not None and timing.day <= 0:
        return [_whole("day", today, -timing.day)]
    if not timing.days or timing.repeats or timing.skip:
        return []
    start = today - timedelta((today.weekday() - DAYS.index(timing.days[0]) - 1) % 7 + 1)
    return [(start, start + timedelta(len(timing.days)))]
