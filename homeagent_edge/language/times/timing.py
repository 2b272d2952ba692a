"""Everything that a sentence says about when, gathered from wherever it stands."""

import functools
from collections.abc import Callable, Collection, Iterator
from datetime import datetime, timedelta
from typing import Any, cast, get_args

from msgspec import Struct
from msgspec.structs import asdict, replace

from homeagent_edge.contracts.rules import Day

from ..numbers import WORDS
from ..said import Said
from ..vocabulary import Words, vocabulary
from ..word_classes import SHARED
from .durations import Time, parse_duration, parse_time

DAYS: tuple[Day, ...] = get_args(Day)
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
    day: int | None = None
    """Counted from today."""
    date: tuple[int, int] | None = None
    """A month and a day of it."""
    part: str = ""
    """`morning`, `afternoon`, `evening` or `night`."""
    ago: float = 0
    within: float = 0
    """The seconds that lead up to now."""
    span: str = ""
    """`week`, `last week`, `month` or `last month`; or `last`, of a named day."""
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

    def next_moment(self, time: Time, now: datetime) -> datetime | None:
        """The first that fits, by the wall clock. None if it has gone by."""
        time, zone, instant = self.settled(time), now.tzinfo, now.timestamp()
        now = now.replace(tzinfo=None)
        midnight = now.replace(hour=0, minute=0, second=0, microsecond=0)
        # "Tonight at one" is tomorrow by the calendar.
        spills = self.part == "night" and time.minutes < 5 * 60 and (self.day or now.hour >= 5)
        for offset in range(367 if self.date else 8):
            day = midnight + timedelta(days=offset)
            if self._allows(day, offset):
                for minutes in (time.minutes, time.minutes + (0 if time.sure else 720)):
                    moment = day + timedelta(days=bool(spills), minutes=minutes)
                    # The hour that autumn repeats may have its second pass still to come.
                    again = moment.replace(tzinfo=zone, fold=1).timestamp() > instant
                    if moment > now or again:
                        return moment
        return None

    def _allows(self, day: datetime, offset: int) -> bool:
        named = not self.days or DAYS[day.weekday()] in self.days
        return named and self.day in (None, offset) and self.date in (None, (day.month, day.day))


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
        found, index = piece
        if "days" in found and "days" in fields:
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
    if side and (time := parse_time(words, side[1])) and time[0].sun and field in ("", "at"):
        return {"at": Time(round(seconds / 60) * int(side[0]), time[0].sun)}, time[1]
    if (later := SHARED.find("after_length", words, end)) and field in ("", later[0]):
        field, end = later
    return ({field: seconds}, end) if field not in ("", "at") else None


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
        return {"after": time, "before": last[0]}, last[1]
    # "At 20" may be a level, and a time with no "at" must be plainly one.
    plain = any(":" in w or SHARED.is_a((w,), "half") or w == "oclock" for w in words[start:end])
    if (time.bare and time.sure) or not (field or plain):
        return None
    return {field or "at": time}, end


def _days(words: Words, start: int) -> _Piece:
    lead, index = SHARED.find("before_day", words, start) or ("", start)
    if SHARED.find("days", words, start):
        lead, index = "", start  # "every day"
    days: list[str] = []
    repeats, end = lead == "every", index
    while found := SHARED.find("days", words, index):
        named = found[0].split()
        repeats = repeats or words[found[1] - 1].endswith("s") or len(named) > 2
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


def _date(words: Words, start: int) -> _Piece:
    index = SHARED.skip("before_date", words, start)
    if month := SHARED.find("month", words, index):
        index = SHARED.skip("before_date", words, month[1])
    digits = words[index].rstrip("stndrh") if index < len(words) else ""
    if not (digits.isascii() and digits.isdigit() and 1 <= int(digits) <= 31):
        return None
    end = index + 1
    if not month and (
        month := SHARED.find("month", words, end + (words[end : end + 1] == ("of",)))
    ):
        end = month[1]
    return ({"date": (int(month[0]), int(digits))}, end) if month else None


# Each parser, with the classes of words and the other words that it can start with.
_PIECES: dict[_Parse, tuple[tuple[str, ...], Collection[str]]] = {
    _lengths: (("before_length", "about", "count"), WORDS),
    _date: (("before_date", "month"), ()),
    _times: (("before_time", "moment", "past"), WORDS),
    _days: (("before_day", "days"), ()),
    _named: (("day", "each_part", "span", "before_part"), ("since",)),
}
