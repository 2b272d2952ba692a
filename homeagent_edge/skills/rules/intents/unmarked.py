"""Triggers and conditions that need no "when": "every 2 hours", "at start-up", "in winter"."""

import calendar

from homeagent_edge.language.devices.events import Test
from homeagent_edge.language.said import Said, written
from homeagent_edge.language.times.durations import parse_duration, parse_time
from homeagent_edge.language.times.timing import NO_TIMING, take_timing, whole_timing
from homeagent_edge.language.turn import Turn

from .clauses import Clause
from .grammar import EN
from .sources import Source, calendar_called

_Found = tuple[Source, int] | None
_MAX_DATE = 5


def take_unmarked(said: Said, turn: Turn) -> tuple[list[Clause], Said]:
    """Those clauses, and the other words. A message's own text is left alone."""
    clauses: list[Clause] = []
    index = 0
    while index < len(said) and not EN.find("quoting", said.words, index):
        found = next(filter(None, (read(said, index, turn) for read in _READERS)), None)
        if not found:
            index += 1
            continue
        source, end = found
        joint, text = "while" if source.holds else "when", said[index:end].text
        if said.words[index - 1 : index] in (("or",), ("and",)) and source.happens:
            joint, index = "or", index - 1
        elif said.words[end : end + 1] == ("or",):
            joint, end = "or", end + 1
        clauses.append(Clause(joint, NO_TIMING, None, text, source))
        said = said[:index].trimmed(EN["only"]) + said[end:]
    return clauses, said.trimmed()


def _interval(said: Said, start: int, _: Turn) -> _Found:
    words = said.words
    if found := EN.find("interval", words, start):
        return Source([{"every_seconds": int(found[0])}], True), found[1]
    after = EN.skip("each", words, start)
    length = parse_duration(words, after) if after > start else None
    # "Every 2 days at 9" is no interval from now.
    if not length or length[0] >= 86400:
        return None
    return Source([{"every_seconds": length[0]}], True), length[1]


def _another_time(said: Said, start: int, _: Turn) -> _Found:
    """As in "every day at 7am and 7pm"."""
    words = said.words
    if words[start - 1 : start] not in (("and",), ("or",)) or "between" in words:
        return None
    found = parse_time(words, start + (words[start] == "at"))
    before = take_timing(said[:start]) if found and found[0].sure and not found[0].bare else None
    after = take_timing(said[found[1] :]) if found and before and before[0].at else None
    if not (found and before and after) or not (before[0].repeats or after[0].repeats):
        return None
    # In "on at 7am and at 9am off", each time has an action of its own.
    if before[0].cycle or after[0].cycle or (len(before[1]) > 1 and after[1].words):
        return None
    return Source([{"at": str(found[0])}], True), found[1]


def _startup(said: Said, start: int, _: Turn) -> _Found:
    found = EN.find("at_startup", said.words, start)
    return (Source([{"startup": True}], True), found[1]) if found else None


def _ahead(said: Said, start: int, turn: Turn) -> _Found:
    """As in "30 minutes before my alarm" and "an hour before a bins event"."""
    length = parse_duration(said.words, start)
    side = said.words[length[1] : length[1] + 1] if length else ()
    if not length or side != ("before",) or length[0] % 60:
        return None
    minutes, after = int(length[0] // 60), length[1] + 1
    if found := EN.find("alarm_clock", said.words, after):
        test: Test = {"alarm": True, "offset_minutes": -minutes}
        return Source([test], True), EN.skip("ringing", said.words, found[1])
    for end in range(min(after + 6, len(said)), after, -1):
        named = EN.is_a(said.words[end - 1 : end], "appointment") and minutes < 120
        if named and (device := calendar_called(said[after:end], turn)):
            test = {"device": device.id, "property": "starts_in", "below": minutes + 1}
            return Source([test], True), EN.skip("beginning", said.words, end)
    return None


def _season(said: Said, start: int, _: Turn) -> _Found:
    words = said.words
    if not (lead := EN.find("before_season", words, start)):
        return None
    if season := EN.find("season", words, lead[1]):
        holds = lead[0] == "in"
        return Source([{"season": season[0]}], not holds, holds=holds), season[1]
    month = EN.find("month", words, lead[1]) if lead[0] == "in" else None
    if not month or any(w[0].isdigit() for w in words[month[1] : month[1] + 1]):
        return None
    return _dates((int(month[0]), 1), _last_of(int(month[0]))), month[1]


def _date_range(said: Said, start: int, _: Turn) -> _Found:
    if said.words[start] not in ("from", "between") or not (first := _date(said, start + 1)):
        return None
    link = EN.find("range", said.words, first[2])
    last = _date(said, link[1]) if link else None
    if not last:
        return None
    return _dates((first[0], first[1] or 1), last[:2] if last[1] else _last_of(last[0])), last[2]


def _date(said: Said, start: int) -> tuple[int, int, int] | None:
    """A month, its day or 0, and the end."""
    for end in range(min(start + _MAX_DATE, len(said)), start, -1):
        timing = whole_timing(written("on") + said[start:end])
        if timing and timing.only("date") and timing.date and timing.date[0]:
            return *timing.date, end
    month = EN.find("month", said.words, start)
    return (int(month[0]), 0, month[1]) if month else None


def _last_of(month: int) -> tuple[int, int]:
    return month, calendar.monthrange(2000, month)[1]  # a leap year


def _dates(first: tuple[int, int], last: tuple[int, int]) -> Source:
    start, end = (f"{month:02}-{day:02}" for month, day in (first, last))
    return Source([{"from_date": start, "to_date": end}], holds=True)


_READERS = _interval, _another_time, _startup, _ahead, _season, _date_range
