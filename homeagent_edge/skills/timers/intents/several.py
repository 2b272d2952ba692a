"""Several times in one request, as in "set alarms for 6 and 7 am"."""

from msgspec.structs import replace

from homeagent_edge.language.numbers import parse_number
from homeagent_edge.language.said import Said, written
from homeagent_edge.language.times.durations import Time
from homeagent_edge.language.times.timing import Timing

from .describing import take_when
from .grammar import EN

_MAX_AT_ONCE = 6
_OF_DAYS = ("day", "days", "date", "year", "skip", "repeats", "cycle")


def split_times(said: Said) -> tuple[Said, list[Timing]]:
    """Cuts further times off the end: "for 6, 7 and another an hour later"."""
    more: list[Timing] = []
    for _, start, end in reversed([*EN.search("as_well", said.words)][-_MAX_AT_ONCE:]):
        last = said[end:].trimmed(EN["as_well"])
        further = last.after(EN["further"])
        rest, when = take_when(written("for") + (further if further.words else last))
        if not last.words:
            continue
        if not when or rest.trimmed(EN["naming"], EN["setting"], EN["afterwards"]).words:
            break
        # "An hour and ten minutes" is one length, and "tomorrow, 7am" one time.
        first = take_when(said[:start])[1]
        one = first and not (first.at if when.at else when.delay and len(further) < len(last))
        if not (first and first.delay) and _lacks_a_unit(said[:start], last):
            said, start = said[:start] + last[-1:], start + 1
        elif one:
            break
        if when.delay and EN.holds(last.words, "afterwards"):
            when = Timing(length=when.delay)
        said, more = said[:start].trimmed(EN["as_well"]), [when, *more]
    return said, more


def _lacks_a_unit(before: Said, last: Said) -> bool:
    """As does the 5 of "timers for 5 and 10 minutes", but not the 30 of "30 and 1 hour"."""
    if "timers" not in before.words or "hundred" in before.words:
        return False
    first, second = parse_number(before.words, len(before) - 1), parse_number(last.words, 0)
    rises = first and second and first[0] < second[0]
    return bool(rises and second and EN.is_a(last.words[second[1] :], "seconds"))


def share(timings: list[Timing]) -> list[Timing] | None:
    """A day or a "pm" that is said once is for all. A `length` counts from the one before."""
    days = [{k: v for k, v in one.given.items() if k in _OF_DAYS} for one in timings]
    shared = next(filter(None, days), {}) if sum(map(bool, days)) == 1 else {}
    last = timings[-1].settled(timings[-1].at) if timings[-1].at else None
    whole: list[Timing] = []
    for timing in timings:
        at = timing.settled(timing.at) if timing.at else None
        if at and not at.sure and last and last.sure and not last.sun:
            at = Time((last.minutes - (last.minutes - at.minutes) % 720) % 1440)
        if whole and timing.length:
            if not (before := whole[-1].at) or before.sun or not before.sure:
                return None
            if (minutes := before.minutes + round(timing.length / 60)) >= 1440:
                return None
            whole.append(replace(whole[-1], at=Time(minutes)))
        else:
            whole.append(replace(timing, at=at, **shared))
    return whole
