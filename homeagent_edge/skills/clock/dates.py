"""Dates, weekdays, the days until something, sunrise and sunset."""

import calendar
from collections.abc import Iterator
from datetime import UTC, date, timedelta

from msgspec import Struct
from msgspec.structs import replace

from homeagent_edge.contracts.sun import city_of, sun_event
from homeagent_edge.language.errors import CannotError
from homeagent_edge.language.grammar import Slots
from homeagent_edge.language.numbers import parse_number, parse_ordinal
from homeagent_edge.language.request import request
from homeagent_edge.language.said import Said, written
from homeagent_edge.language.times.series import chosen_location
from homeagent_edge.language.times.timing import DAYS, Timing, timing_end, whole_timing
from homeagent_edge.language.turn import Result, Topic, Turn, Understood
from homeagent_edge.language.vocabulary import Words
from homeagent_edge.text.times import length_in_words, zone_name

from .holidays import date_of
from .places import Place, city
from .times import EN, here, in_the_last_place, is_about_the_past

_MAX_WORDS = 10
_YEARS = {"year": 0, "next year": 1, "last year": -1}
_MONTHS = {"month": 0, "next month": 1, "last month": -1}
_OF_A_DAY = ("day", "days", "date", "year", "months", "skip", "delay", "ago", "span", "part")
_MOTHERING_SUNDAY = ("Europe/London", "Europe/Dublin")
_NEAR = {-1: "Yesterday", 0: "Today", 1: "Tomorrow"}


class Day(Struct, frozen=True):
    on: date
    name: str = ""
    """A holiday's."""


def _today(turn: Turn) -> date:
    return turn.sdk.clock.local().date()


def _month_end(day: date) -> date:
    return day.replace(day=calendar.monthrange(day.year, day.month)[1])


def day_slot(said: Said, start: int, turn: Turn) -> Iterator[tuple[Day, int]]:
    words, today = said.words, _today(turn)
    past = is_about_the_past(words)
    if holiday := EN.find("holiday", words, start):
        yield from _holiday(*holiday, said, turn, past)
    yield from _nth_weekday(words, start, today)
    if found := EN.find("month_end", words, start):
        yield Day(_month_end(today)), found[1]
    if found := EN.find("weekend", words, start):
        yield Day(today + timedelta(max(5 - today.weekday(), 0))), found[1]
    if timing_end(words, start) == start and not parse_ordinal(
        words, start + (words[start] == "the")
    ):
        return
    for end in range(min(start + _MAX_WORDS, len(said)), start, -1):
        part = said[start:end]
        if parse_ordinal(part.words, 0):  # "what day is 23rd"
            part = written("the") + part
        verbs = {i for _, first, last in EN.search("falls", part.words) for i in range(first, last)}
        timing = whole_timing(part)
        if not timing and verbs:  # "does the 22nd fall on this month"
            timing = whole_timing(part.pick(i for i in range(len(part)) if i not in verbs))
        if not timing or not timing.only(*_OF_A_DAY) or len(timing.days) > 1:
            continue
        if timing.only("part"):
            timing = replace(timing, day=0)
        if on := timing.date_from(today, past=past):
            yield Day(on), end


def _nth_weekday(words: Words, start: int, today: date) -> Iterator[tuple[Day, int]]:
    """As in "second Tuesday of May"."""
    which = EN.find("which", words, start)
    weekday = EN.find("days", words, which[1]) if which else None
    if not which or not weekday or weekday[0] not in DAYS:
        return
    index = EN.skip("in", words, weekday[1])
    if month := EN.find("month", words, index):
        days = (date_of(f"{month[0]} {weekday[0]} {which[0]}", today.year + n) for n in (0, 1))
        past = is_about_the_past(words)
        yield Day(next(day for day in days if past or day >= today)), month[1]
    elif (span := EN.find("span", words, index)) and span[0] in _MONTHS:
        near = Timing(day=0, months=_MONTHS[span[0]]).date_from(today) or today
        yield Day(date_of(f"{near.month} {weekday[0]} {which[0]}", near.year)), span[1]


def _holiday(
    meaning: str, end: int, said: Said, turn: Turn, past: bool
) -> Iterator[tuple[Day, int]]:
    if meaning.startswith("Mother's") and zone_name(turn.sdk.clock.zone) in _MOTHERING_SUNDAY:
        meaning = "Mother's Day: easter -21"
    name, _, rule = meaning.partition(": ")
    today, words = _today(turn), said.words
    index = EN.skip("before_year", words, EN.skip("falls", words, end))
    span, number = EN.find("span", words, index), parse_number(words, index)
    if span and span[0] in _YEARS:
        yield Day(date_of(rule, today.year + _YEARS[span[0]]), name), span[1]
    if number and number[0] in range(1583, 3000):
        yield Day(date_of(rule, int(number[0])), name), number[1]
    day = date_of(rule, today.year)
    if day != today and (day > today) == past:
        day = date_of(rule, today.year + (-1 if past else 1))
    yield Day(day, name), end


def near_day_slot(said: Said, start: int, turn: Turn) -> Iterator[tuple[Day, int]]:
    """Not after "for": "what is for tomorrow" asks for no date."""
    if start and {"from", "ago"} & {*said.words[start + 1 :]} and parse_number(said.words, start):
        yield from day_slot(said, start, turn)  # "30 days from today"
    found = EN.find("day", said.words, start)
    if found and said.words[start] != "for" and " " not in found[0]:
        yield Day(_today(turn) + timedelta(int(found[0]))), found[1]


def next_day_slot(said: Said, start: int, turn: Turn) -> Iterator[tuple[Day, int]]:
    if turn.topic.about == "date":
        yield from day_slot(said, start, turn)


def _stated(day: Day, turn: Turn, lead: str = "") -> Understood:
    ahead, on = (day.on - _today(turn)).days, day.on
    subject = day.name or _NEAR.get(ahead, "That")
    verb = "was" if ahead < 0 else "is"
    say = f"{lead}{subject} {verb}{' on' * bool(day.name)} {on:%A}, {on.day} {on:%B} {on.year}."
    return Understood(say=say, topic=Topic(about="date"))


def _asked(slots: Slots, turn: Turn) -> Day:
    day: Day = slots.typed.get("day", Day(_today(turn)))
    return day


def tell_date(slots: Slots, turn: Turn) -> Result:
    if text := in_the_last_place(turn):
        return turn.read(text)
    if "day" not in slots and is_about_the_past(request(turn).words):
        return None  # "what day was it" follows on from something else
    return _stated(_asked(slots, turn), turn)


def date_follow_up(slots: Slots, turn: Turn) -> Result:
    day, (kind, _, which) = _asked(slots, turn), turn.topic.deed.partition(" ")
    if kind == "sun":
        return _sun_on(which, day.on, here(turn), turn)
    return _counted(day, _today(turn), which, turn) if kind == "until" else _stated(day, turn)


def date_check(slots: Slots, turn: Turn) -> Result:
    day, typed = _asked(slots, turn), slots.typed
    if "span" in typed:  # "is Christmas on a Monday next year"
        whole = slots.get("day", Said()) + slots["span"]
        days = [one for one, end in day_slot(whole, 0, turn) if end == len(whole)]
        if not days:
            return None
        day = days[0]
    if "weekday" in typed:
        right = DAYS[day.on.weekday()] in typed["weekday"].split()
    elif "month" in typed:
        right = day.on.month == int(typed["month"])
    elif slots["guess"].words[0] in ("on", "for", "in"):
        return None  # "is it on tomorrow"
    elif not typed["guess"].name and not (whole_timing(slots["guess"]) or Timing()).date:
        return None
    else:
        right = (typed["guess"].on.month, typed["guess"].on.day) == (day.on.month, day.on.day)
    either = "or" in turn.text.lower().split()
    return _stated(day, turn, "" if either else "Yes. " if right else "No. ")


def period(slots: Slots, turn: Turn) -> Result:
    on, which = _asked(slots, turn).on, slots.typed["period"]
    names = {"year": str(on.year), "week": f"week {on.isocalendar().week}"}
    return Understood(say=f"It is {names.get(which, f'{on:%B} {on.year}')}.")


def _year(slots: Slots, turn: Turn) -> int | None:
    step = _YEARS.get(slots.typed.get("span", "year"))
    year = slots.typed.get("year", None if step is None else _today(turn).year + step)
    return int(year) if year and year in range(1, 9990) else None


def leap_year(slots: Slots, turn: Turn) -> Result:
    if not (year := _year(slots, turn)):
        return None
    following = next(filter(calendar.isleap, range(year + 1, year + 9)))
    verdict = "is" if calendar.isleap(year) else "is not"
    return Understood(say=f"{year} {verdict} a leap year. The next is {following}.")


def month_length(slots: Slots, turn: Turn) -> Result:
    today, year = _today(turn), _year(slots, turn)
    step = _MONTHS.get(slots.typed.get("span", ""))
    if step is not None and "month" not in slots:
        first = Timing(day=0, months=step).date_from(today) or today
    elif not year:
        return None
    elif "month" not in slots:
        return Understood(say=f"{year} has {365 + calendar.isleap(year)} days.")
    else:
        first = date(year, int(slots.typed["month"]), 1)
    days = _month_end(first).day
    return Understood(say=f"{first:%B} {first.year} has {days} days.")


def _count(number: int, unit: str) -> str:
    return f"{number:,} {unit}{'s' * (number != 1)}"


def _counted(day: Day, first: date, unit: str, turn: Turn) -> Understood:
    early, late = sorted((first, day.on))
    days, whole = (late - early).days, ""
    if unit == "weeks" and days >= 7:
        whole, days = _count(days // 7, "week"), days % 7
    months = (late.year - early.year) * 12 + late.month - early.month - (late.day < early.day)
    if unit == "months" and months:
        reached = Timing(months=months).date_from(early) or early
        whole, days = _count(months, "month"), (late - reached).days
    length = " and ".join(filter(None, (whole, _count(days, "day") if days else "")))
    if unit == "hours" and day.on > first == _today(turn):
        now = turn.sdk.clock.local()
        start = now.replace(day.on.year, day.on.month, day.on.day, 0, 0, 0)
        length = f"about {_count(round((start.timestamp() - now.timestamp()) / 3600), 'hour')}"
    on = f"{day.on:%A}, {day.on.day} {day.on:%B} {day.on.year}"
    what = f"{day.name}, on {on}" if day.name else on
    if first != _today(turn):
        say = f"That is {length or '0 days'}."
    elif day.on == first:
        say = f"{day.name or 'That'} is today."
    else:
        say = f"It is {length} {'until' if day.on > first else 'since'} {what}."
    return Understood(say=say, topic=Topic(about="date", deed=f"until {unit}"))


def days_until(slots: Slots, turn: Turn) -> Result:
    if "day" in slots:
        first, day = slots.typed.get("first", Day(_today(turn))).on, slots.typed["day"]
        if (
            "first" in slots
            and day.on < first
            and not any(w.isdigit() and len(w) == 4 for w in slots["day"].words)
        ):
            day = replace(day, on=Timing(months=12).date_from(day.on))
        return _counted(day, first, slots.typed["unit"], turn)
    at, now = slots.typed["time"], turn.sdk.clock.local()
    if at.bare or is_about_the_past(request(turn).words):
        return None
    if at.sun:
        days = (now.date() + timedelta(n) for n in (0, 1))
        moments = (_sun_moment(at.sun, day, here(turn), turn)[0] for day in days)
        moment = next((one for one in moments if one and one > now.timestamp()), None)
    else:
        then = Timing().next_moment(at, now)
        moment = then.replace(tzinfo=now.tzinfo).timestamp() if then else None
    if not moment:
        return None
    length = length_in_words(max(round((moment - now.timestamp()) / 60), 1) * 60)
    return Understood(say=f"It is {length} until {turn.sdk.clock.local(moment):%H:%M}.")


def days_left(slots: Slots, turn: Turn) -> Result:
    today = _today(turn)
    ends = {"year": date(today.year, 12, 31), "month": _month_end(today)}
    end = ends.get(slots.typed["period"])
    return _counted(Day(end), today, slots.typed["unit"], turn) if end else None


def _sun_moment(event: str, day: date, place: Place, turn: Turn) -> tuple[float | None, str]:
    """And the city that it is for, unless that is the hub's own location."""
    zone = place.times(turn.sdk.clock.time())[0].tzinfo or UTC
    if not place.name and (exact := chosen_location(turn)):
        return sun_event(event, day, exact, zone), ""
    key = zone if place.name else turn.sdk.clock.zone
    if not (spot := city_of(key)):
        raise CannotError("That needs a location. An owner can set ours in Settings.")
    return sun_event(event, day, spot, zone), city(zone_name(key))


def _sun_on(event: str, day: date, place: Place, turn: Turn) -> Result:
    if place.name and place.name != city(place.zones[0]):
        return None  # only a zone's own city has a known position
    moment, town = _sun_moment(event, day, place, turn)
    when = _NEAR.get((day - _today(turn)).days, "").lower() or f"on {day:%A}, {day.day} {day:%B}"
    where = f" in {town}" if town else ""
    if moment is None:
        say = f"There is no {event}{where} {when}."
    else:
        verb = "was" if moment < turn.sdk.clock.time() else "is"
        say = f"{event.title()}{where} {when} {verb} at {place.times(moment)[0]:%H:%M}."
    return Understood(
        say=say, topic=Topic() if place.name else Topic(about="date", deed=f"sun {event}")
    )


def sun(slots: Slots, turn: Turn) -> Result:
    event, place = slots.typed["event"], slots.typed.get("place", here(turn))
    day = _asked(slots, turn).on
    if not place.name and "day" not in slots and not is_about_the_past(request(turn).words):
        moment = _sun_moment(event, day, place, turn)[0]
        day += timedelta(bool(moment and moment < turn.sdk.clock.time()))
    return _sun_on(event, day, place, turn)
