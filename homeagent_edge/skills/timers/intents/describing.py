"""The words that describe a timer, an alarm or a reminder."""

import re
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from homeagent_edge.language.errors import CannotError
from homeagent_edge.language.numbers import parse_number
from homeagent_edge.language.request import request
from homeagent_edge.language.said import Said, written
from homeagent_edge.language.times.durations import Time, parse_duration, parse_time, parse_whole
from homeagent_edge.language.times.timing import Timing, take_timing
from homeagent_edge.language.turn import Turn

from .grammar import EN

UNREAD_DAY = "I cannot tell which day that is, so I set nothing. Say a date such as “3 March”."
_MAX_NAME = 5
_IN_FIGURES = re.compile(r"\d\d?/\d\d?(/\d+)?\W*")


class Described(Struct, frozen=True):
    """As in "all my timers", "a 5 minute timer for the rice" or "the next morning alarm"."""

    noun: str
    every: bool
    timing: Timing
    label: Said
    introduced: bool = False
    """The label follows a word such as "for" or "about", so it is surely a name."""
    order: str = ""
    """`next`, `earliest` or `latest`."""


def describe(said: Said, around: str = "") -> Described | None:
    """`around` is a class of words that may stand on either side, and say nothing of which one."""
    if not (found := next(EN.search("timer", said.words), None)):
        return None
    noun, start, end = found
    plural = said.words[end - 1].endswith("s")
    every = plural or EN.holds(said.words[:start], "all")
    small = [EN[name] for name in ("small", "recurring", "naming", around) if name]
    before, one = take_when(said[:start], counts=plural or noun == "timer")
    after, other = take_when(said[end:])
    if one is None or other is None or one.given.keys() & other.given.keys():
        return None
    if every and "other" in said.words and around != "asking":
        return None  # other than which?
    timing, order = replace(one, **other.given), ""
    if EN.holds(said.words[:start], "recurring"):
        timing = replace(timing, repeats=True)
    sides = [side.trimmed(*small) for side in (before, after)]
    if noun != "timer":
        for number, side in enumerate(sides):
            if ranked := EN.find("order", side.words):
                order, side = ranked[0], side[ranked[1] :].trimmed(*small)
            if part := EN.meaning("time_of_day", side.words):
                timing, side = replace(timing, part=part), Said()
            sides[number] = side
    if sides[0].words and sides[1].words:
        return None
    lead = after.words[: len(after) - len(after.after(*small))]
    introduced = bool(sides[1].words) and EN.holds(lead, "naming")
    return Described(noun, every, timing, sides[0] + sides[1], introduced, order)


def describe_choice(said: Said, noun: str) -> Described | None:
    """As in "the 7 o'clock one", which leaves out the `noun`."""
    said = said.trimmed(EN["one"])
    return describe(said if EN.holds(said.words, "timer") else said + written(noun))


def take_when(said: Said, *, counts: bool = False) -> tuple[Said, Timing | None]:
    """A timer's length or time needs no "in" or "at" before it.

    With `counts`, a bare number is no time: "2 alarms".
    """
    for start, word in enumerate(said.words):
        time = parse_time(said.words, start + 1) if word == "for" else None
        words = said.words[start + 1 : time[1]] if time else ()
        if len(words) > 1 and (EN.find("past", words) or "past" in words):
            said = said[:start] + written("at") + said[start + 1 :]  # "for quarter after six"
    if not (taken := take_timing(said)):
        return said, None
    timing, rest = taken
    if timing.length and not (timing.delay or timing.at):
        timing = replace(timing, delay=timing.length, length=0)
    odd = parse_whole(said.words, len(said) - 1, 59) if said.words[-2:-1] == ("minutes",) else None
    if odd and odd[0] >= 10 and timing.delay:  # "2 minutes 30"
        return rest[:-1], replace(timing, delay=timing.delay + odd[0])
    for start in range(0 if timing.delay else len(rest)):
        time = None if timing.at else _time_at(rest, start)
        if (length := parse_duration(rest.words, start)) and not (time and time[1] > length[1]):
            return rest[:start] + rest[length[1] :], replace(timing, delay=length[0])
        leads = not start or rest.words[start - 1] in ("for", "at", "to", "the", "my", "set")
        counted = counts or EN.find("a_count", rest.words, start)
        if time and leads and not (counted and time[0].bare):
            return rest[:start] + rest[time[1] :], replace(timing, at=time[0])
    return rest, timing


def _time_at(said: Said, start: int) -> tuple[Time, int] | None:
    word = said.words[start]
    if word.isdigit() and len(word) in (3, 4):  # "630" and "0630"
        time = parse_time(written(f"{word[:-2]}:{word[-2:]}").words)
        return (replace(time[0], bare=True), start + 1) if time else None
    time = parse_time(said.words, start)
    article = word == "one" and said.words[:start][-1:] in ((), ("set",))
    return None if time and time[0].bare and article else time


def repeats_oddly(turn: Turn) -> bool:
    """As in "every other day", "every 2 weeks" and "the last Friday of the month"."""
    said = request(turn)
    counts = (parse_number(said.words, n + 1) for n, w in enumerate(said.words) if w == "every")
    return any(counts) or EN.first("odd_repeat", said) is not None


def unread_days(said: Said) -> Iterator[tuple[int, int]]:
    """The start and end of words that name a day in a way that is not read: "on 3/4"."""
    yield from ((start, end) for _, start, end in EN.search("unread_day", said.words))
    for start, word in enumerate(said.words[:-1]):
        if word == "on" and _IN_FIGURES.fullmatch((source := said.sources[start + 1])[1]):
            yield start, start + 1 + said.sources.count(source)


def refuse_other_zones(turn: Turn) -> None:
    """ "3pm Tokyo time" is not 3pm here."""
    words = request(turn).words
    for start in range(1, len(words)):
        if not (found := parse_time(words, start)) or (found[0].bare and words[start - 1] != "at"):
            continue
        after = words[found[1] :][:3]
        place = after[: after.index("time")] if "time" in after else ()
        if EN.find("zone", after) or (place and not EN.holds(place, "not_a_zone")):
            raise CannotError("I go by this home's clock, so say the time as it is here.")


def is_name(said: Said, turn: Turn) -> bool:
    phrases = said.phrases(turn.names)
    stray = any(
        p.has("question", "asks", "a", "and", "except", "break", "be", "number")
        or p.roles.get("barrier") in ("negation", "condition", "past", "report")
        for p in phrases
        if not p.has("name", "place")
    )
    return len(said) <= _MAX_NAME and not stray and not EN.holds(said.words, "not_name")
