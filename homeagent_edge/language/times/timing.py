"""Everything that a sentence says about when, gathered from wherever it stands."""

import calendar
import functools
from collections.abc import Callable, Collection, Iterator
from datetime import date as Date  # noqa: N812  # a Timing has a field of that name
from datetime import datetime, timedelta
from typing import Any, cast, get_args

from msgspec import Struct
from msgspec.structs import asdict, replace

from homeagent_edge.contracts.rules import Day

from ..numbers import WORDS
from ..said import Said
from ..vocabulary import Words, vocabulary
from ..word_classes import SHARED
from .dates import parse_date
from .durations import Time, parse_duration, parse_time, parse_whole

DAYS: tuple[Day, ...] = get_args(Day)
_LEAP_DAYS = 4 * 366
_Piece = tuple[dict[str, Any], int] | None
_Parse = Callable[[Words, int], _Piece]


class Timing(Struct, frozen=True):
    delay: float = 0
    length: float = 0
    at: Time | None = None
    until: Time | None = None
    after: Time | None = None
    before: Time | None = None
    days: tuple[Day, ...] = ()
    repeats: bool = False
    cycle: str = ""
    """`week`, `month` or `year`, where it says "every" one."""
    day: int | None = None
    """Counted from today."""
    date: tuple[int, int] | None = None
    """A month and a day of it. The month is 0 in "on the 15th"."""
    year: int = 0
    months: int = 0
    """Counted from today, as in "in two months" and "a year ago"."""
    skip: int = 0
    """The days from today on that do not count: 1 in "next Friday", 8 in "a week on Friday"."""
    part: str = ""
    """`morning`, `afternoon`, `evening` or `night`."""
    ago: float = 0
    within: float = 0
    """The seconds that lead up to now."""
    span: str = ""
    """`week`, `month` or `year`, each also after `last` or `next`; or `last`, of a named day."""
    since: bool = False

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value != _BLANK[name]}

    def only(self, *fields: str) -> bool:
        return self.given.keys() <= set(fields)

    def settled(self, time: Time) -> Time:
        """With the half of the day that "in the morning" or "tonight" gives it."""
        if time.sure or self.part in ("", "daytime"):
            return time
        early = self.part == "morning" or (self.part == "night" and time.minutes < 5 * 60)
        return Time(time.minutes + (0 if early else 720))

    def date_from(self, today: Date, *, past: bool = False) -> Date | None:
        """The one day that it names: the next that fits or, with `past`, the latest.

        None if it names none, or one that does not exist.
        """
        try:
            return self._date_from(today, past)
        except (ValueError, OverflowError):
            return None

    def _date_from(self, today: Date, past: bool) -> Date | None:
        side, _, unit = self.span.rpartition(" ")
        step = {"next": 1, "last": -1}.get(side, 0)
        if self.date and (self.year or unit in ("month", "year")):
            near = _months_on(today, step * (12 if unit == "year" else 1))
            return Date(self.year or near.year, self.date[0] or near.month, self.date[1])
        if self.days and unit == "week":
            return today + timedelta(7 * step + DAYS.index(self.days[0]) - today.weekday())
        if self.date or self.days:
            way, first = -1 if past or unit == "last" else 1, self.skip or unit == "last"
            days = (today + timedelta(way * n) for n in range(first, first + _LEAP_DAYS))
            return next((day for day in days if self._allows(day, (day - today).days)), None)
        if self.day is None and not (self.months or self.delay >= 86400 or self.ago >= 86400):
            return None
        ahead = (self.day or 0) + self.delay // 86400 - self.ago // 86400
        return _months_on(today, self.months) + timedelta(ahead)

    def next_moment(self, time: Time, now: datetime) -> datetime | None:
        """The first that fits, by the wall clock. None if it has gone by."""
        time, zone, instant = self.settled(time), now.tzinfo, now.timestamp()
        now = now.replace(tzinfo=None)
        midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
        # "Tonight at one" is tomorrow by the calendar.
        spills = self.part == "night" and time.minutes < 5 * 60 and (self.day or now.hour >= 5)
        first = self.day or self.skip
        for offset in range(first, first + (367 if self.date else 8)):
            day = midnight + timedelta(days=offset)
            if self._allows(day, offset):
                for minutes in (time.minutes, time.minutes + (0 if time.sure else 720)):
                    moment = day + timedelta(days=bool(spills), minutes=minutes)
                    # The hour that autumn repeats may have its second pass still to come.
                    again = moment.replace(tzinfo=zone, fold=1).timestamp() > instant
                    if moment > now or again:
                        return moment
        return None

    def _allows(self, day: Date, offset: int) -> bool:
        named = not self.days or DAYS[day.weekday()] in self.days
        dated = self.date in (None, (day.month, day.day), (0, day.day))
        return named and dated and self.day in (None, offset)


def _months_on(day: Date, months: int) -> Date:
    year, month = divmod(day.year * 12 + day.month - 1 + months, 12)
    return Date(year, month + 1, min(day.day, calendar.monthrange(year, month + 1)[1]))


NO_TIMING = Timing()
_BLANK = asdict(NO_TIMING)


def take_timing(said: Said) -> tuple[Timing, Said] | None:
    """The timing, and the other words. None if it says two things of one kind."""
    fields: dict[str, Any] = {}
    rest, index = [], 0
    while index < len(said):
        if not (piece := _piece(said.words, index)):
            rest.append(index)
            index += 1
            continue
        lead, adds = said.words[index : index + 2], said.words[index - 1] == "and"
        found, index = piece
        if lead[0] in ("but", "besides") and "not" not in lead and not fields.get("repeats"):
            return None  # only "every day but Monday" is an exception for sure
        if "days" in found and "days" in fields:
            if adds or not found.get("repeats"):
                return None  # "starting Monday" and "and on Mondays" do not narrow "every day"
            found["days"] = fields["days"] = _common(found["days"], fields["days"])
        if any(fields.setdefault(name, value) != value for name, value in found.items()):
            return None
    if fields.get("days") == ():
        return None
    return replace(NO_TIMING, **fields), said.pick(rest).trimmed()


def whole_timing(said: Said) -> Timing | None:
    """If every word is about when."""
    taken = take_timing(said)
    return taken[0] if taken and taken[0].given and not taken[1].words else None


def has_timing(words: Words) -> bool:
    return any(_piece(words, start) for start in range(len(words)))


def timing_end(words: Words, start: int = 0) -> int:
    """Where the words about when that begin at `start` end."""
    return max(timing_ends(words, start), default=start)


def timing_ends(words: Words, start: int) -> Iterator[int]:
    """Each place where they could end."""
    while piece := _piece(words, start + (words[start : start + 1] == (",",))):
        yield (start := piece[1])


def days_later(days: tuple[Day, ...], count: int) -> tuple[Day, ...]:
    return tuple(day for index, day in enumerate(DAYS) if DAYS[index - count] in days)


def _common(some: tuple[Day, ...], others: tuple[Day, ...]) -> tuple[Day, ...]:
    return tuple(day for day in some if day in others)


def _piece(words: Words, start: int) -> _Piece:
    if start >= len(words):
        return None
    word = words[start]
    for parse in _by_opener().get(word, ()) if word.isalpha() else _PIECES:
        if piece := parse(words, start):
            return piece
    return None


@functools.cache
def _by_opener() -> dict[str, list[_Parse]]:
    """The parsers that a word can start. Any of them may start with digits."""
    found: dict[str, list[_Parse]] = {}
    for parse, (kinds, more) in _PIECES.items():
        for word in set(more).union(*(SHARED[kind] for kind in kinds)):
            found.setdefault(word, []).append(parse)
    return found


def _lengths(words: Words, start: int) -> _Piece:
    field, index = SHARED.find("before_length", words, start) or ("", start)
    index = SHARED.skip("about", words, index)
    length = parse_duration(words, index)
    one = field == "within" or (field and words[index - 1] in ("next", "another"))
    if not length and one and (unit := SHARED.find("seconds", words, index)):
        length = float(unit[0]), unit[1]
    if not length:
        return None
    seconds, end = length
    side = SHARED.find("side", words, end)
    if side and (time := parse_time(words, side[1])) and field in ("", "at"):
        minutes = time[0].minutes + round(seconds / 60) * int(side[0])
        # Over midnight, it would be on another day than the one that is named.
        if time[0].sun or (time[0].sure and not time[0].bare and 0 <= minutes < 1440):
            return {"at": Time(minutes, time[0].sun)}, time[1]
    if (later := SHARED.find("after_length", words, end)) and field in ("", later[0]):
        field, end = later
    elif not seconds % 86400 and (counted := _counted_from(int(seconds // 86400), words, end)):
        return counted
    return ({field: seconds}, end) if field not in ("", "at") else None


def _counted_from(days: int, words: Words, start: int) -> _Piece:
    """As in "a week from tomorrow" and "two weeks on Friday"."""
    index = SHARED.skip("counted_from", words, start)
    if index > start and (found := SHARED.find("day", words, index)) and " " not in found[0]:
        return {"day": int(found[0]) + days}, found[1]
    named = SHARED.find("days", words, index) if index > start and not days % 7 else None
    one = named and named[0] in DAYS and not words[index].endswith("s")
    return ({"days": (named[0],), "skip": days + 1}, named[1]) if named and one else None


def _months(words: Words, start: int) -> _Piece:
    field, index = SHARED.find("before_length", words, start) or ("", start)
    count = (1, index + 1) if words[index : index + 1] == ("a",) else parse_whole(words, index, 999)
    if not count or not count[0] or not (unit := SHARED.find("months", words, count[1])):
        return None
    later, end = SHARED.find("after_length", words, unit[1]) or (field, unit[1])
    sign = {"delay": 1, "ago": -1}.get(later) if field in ("", later) else None
    return ({"months": sign * count[0] * int(unit[0])}, end) if sign else None


def _times(words: Words, start: int) -> _Piece:
    field, index = SHARED.find("before_time", words, start) or ("", start)
    if not (found := parse_time(words, SHARED.skip("about", words, index) if field else index)):
        return None
    time, end = found
    following = vocabulary().phrases.get(words[end : end + 1], {})
    if (
        "unit" in following
        or SHARED.find("seconds", words, end)
        or words[end : end + 1] == ("per",)
    ):
        return None
    if field == "between":
        link = SHARED.find("range", words, end)
        if not link or not (last := parse_time(words, link[1])):
            return None
        by_halves = SHARED.holds(words[start : last[1]], "half")
        after, before = _shorter(time, last[0]) if by_halves else (time, last[0])
        return {"after": after, "before": before}, last[1]
    # "At 20" may be a level, and a time with no "at" must be plainly one.
    plain = any(":" in w or SHARED.is_a((w,), "half") or w == "oclock" for w in words[start:end])
    if (time.bare and time.sure) or not (field or plain):
        return None
    return {field or "at": time}, end


def _shorter(first: Time, last: Time) -> tuple[Time, Time]:
    """Where one end says am or pm and the other is a bare hour, the shorter stretch is meant."""
    if first.sure == last.sure or first.sun or last.sun or not (last if first.sure else first).bare:
        return first, last
    length = (last.minutes - first.minutes) % 720 or 720
    if first.sure:
        return first, Time((first.minutes + length) % 1440)
    return Time((last.minutes - length) % 1440), last


def _days(words: Words, start: int) -> _Piece:
    lead, index = SHARED.find("before_day", words, start) or ("", start)
    if SHARED.find("days", words, start):
        lead, index = "", start  # "every day"
    days: list[str] = []
    repeats, end = lead == "every", index
    while found := SHARED.find("days", words, index):
        named = found[0].split()
        repeats = repeats or words[found[1] - 1].endswith(("days", "ends")) or len(named) > 2
        if days and SHARED.is_a(words[end:index], "through") and len(named) == 1:
            if len(days) > 2:
                return None  # "every day until Friday" has an end, which a rule cannot keep
            week = DAYS[DAYS.index(cast("Day", days[-1])) :] + DAYS
            named, repeats = list(week[: week.index(cast("Day", named[0])) + 1]), True
        days += named
        end = found[1]
        index = SHARED.skip("range", words, end + (words[end : end + 1] == (",",)))
    if not days:
        return None
    chosen = tuple(day for day in DAYS if (day in days) != (lead == "except"))
    fields: dict[str, Any] = {"days": chosen}
    if repeats or lead == "except":
        fields["repeats"] = True
    if lead == "last":
        fields["span"] = "last"
    elif lead == "next" and len(days) == 1:
        fields["skip"] = 1
    return _with_part(fields, words, end)


def _with_part(fields: dict[str, Any], words: Words, end: int) -> _Piece:
    if part := SHARED.find("part", words, end):
        plural = {"repeats": True} if words[end].endswith("s") else {}
        return fields | plural | {"part": part[0]}, part[1]
    return fields, end


def _named(words: Words, start: int) -> _Piece:
    if found := SHARED.find("day", words, start):
        day, _, part = found[0].partition(" ")
        fields = {"day": int(day)}
        return (fields | {"part": part}, found[1]) if part else _with_part(fields, words, found[1])
    if found := SHARED.find("each_part", words, start):
        return {"part": found[0], "repeats": True}, found[1]
    if found := SHARED.find("cycle", words, start):
        return {"cycle": found[0], "repeats": True}, found[1]
    if found := SHARED.find("span", words, start):
        return {"span": found[0]}, found[1]
    if (lead := SHARED.find("before_part", words, start)) and SHARED.find("part", words, lead[1]):
        leads: dict[str, dict[str, Any]] = {"every": {"repeats": True}, "this": {"day": 0}}
        return _with_part(leads.get(lead[0], {}), words, lead[1])
    if words[start] == "since" and start + 1 < len(words):
        time = parse_time(words, start + 1)
        piece = ({"at": time[0]}, time[1]) if time else _piece(words, start + 1)
        return (piece[0] | {"since": True}, piece[1]) if piece else None
    return None


# Each parser, with the classes of words and the other words that it can start with.
_PIECES: dict[_Parse, tuple[tuple[str, ...], Collection[str]]] = {
    _lengths: (("before_length", "about", "count"), WORDS),
    _months: (("before_length", "count"), WORDS),
    parse_date: (("before_date", "month", "nth"), WORDS),
    _times: (("before_time", "moment", "past"), WORDS),
    _days: (("before_day", "days"), ()),
    _named: (("day", "each_part", "cycle", "span", "before_part"), ("since",)),
}
