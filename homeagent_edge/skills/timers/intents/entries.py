"""Timers and the rules that repeat an alarm or reminder, as one list to choose from."""

from collections.abc import Callable, Sequence
from datetime import date, timedelta

from msgspec import Struct
from msgspec.structs import replace

from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.kernel import AUTH
from homeagent_edge.contracts.rules import RULES, Rule
from homeagent_edge.contracts.timers import TIMERS, Timer
from homeagent_edge.language.asking import ask, ask_which
from homeagent_edge.language.names import key_of
from homeagent_edge.language.request import request
from homeagent_edge.language.times.durations import Time
from homeagent_edge.language.times.moments import is_small_hours
from homeagent_edge.language.times.timing import DAYS, Timing
from homeagent_edge.language.turn import Result, Turn, Understood
from homeagent_edge.language.words import stem
from homeagent_edge.sdk import Actor
from homeagent_edge.text.words import listed

from ..matching import is_anothers, sort_of
from ..repeating import Repeating
from ..wording import Wording, name_of
from .describing import Described, describe_choice
from .grammar import EN

_HOURS = {
    "morning": range(12),
    "afternoon": range(12, 18),
    "evening": range(17, 24),
    "night": [*range(18, 24), *range(5)],
    "daytime": range(6, 18),
}
_FILTERS = ("at", "after", "before", "part", "delay", "within", "repeats")
_OF_DAYS = ("day", "days", "date", "year", "months", "skip", "span")


class Entry(Struct, frozen=True):
    id: str
    sort: str
    title: str
    words: frozenset[str]
    minutes: int | None
    """Since midnight. None for one that goes by the sun."""
    due: float | None
    """None for a rule that is paused."""
    maker: Actor
    timer: Timer | None = None
    rule: Rule | None = None

    @property
    def days(self) -> tuple[str, ...]:
        """Those of each week on which it rings."""
        when = self.rule.definition.when if self.rule else None
        weekly = when and not (when.date or when.day_of_month or when.season)
        return (when.days or DAYS) if when and weekly else ()


def running(turn: Turn) -> list[Timer]:
    return turn.sdk.services.get(TIMERS).visible_to(turn.origin.actor)


def set_in_conversation(turn: Turn) -> list[Timer]:
    return [timer for timer in running(turn) if timer.maker.thread == turn.origin.thread]


def entries(turn: Turn) -> list[Entry]:
    """Soonest first."""
    clock, found = turn.sdk.clock, []
    wording = Wording(clock, turn.sdk.services.get(HOME))
    for timer in running(turn):
        at, words = clock.local(timer.due), f"{timer.name} {timer.message} {timer.maker.area or ''}"
        names = timer.id, sort_of(timer), wording.title(timer), _stems(key_of(words))
        found.append(Entry(*names, at.hour * 60 + at.minute, timer.due, timer.maker.actor, timer))
    repeating = Repeating(turn.sdk)
    for rule in repeating.visible_to(turn.origin):
        hour, _, minute = rule.definition.when.at[:5].partition(":")
        words = f"{name_of(rule)} {rule.definition.name}"
        names = rule.id, rule.rings_as or "", repeating.title(rule), _stems(key_of(words))
        minutes = int(hour) * 60 + int(minute) if minute else None
        due = turn.sdk.services.get(RULES).next_run(rule)
        found.append(Entry(*names, minutes, due, rule.heard_by.actor, rule=rule))
    return sorted(found, key=lambda entry: entry.due or float("inf"))


def _stems(words: Sequence[str]) -> frozenset[str]:
    return frozenset(stem(word.removesuffix("ing")) for word in words)


def is_own(entry: Entry, turn: Turn) -> bool:
    return not is_anothers(entry.maker, turn.origin, turn.sdk.services.get(AUTH))


def select(wanted: Described, turn: Turn, among: Sequence[Entry] = ()) -> list[Entry] | None:
    """None if the words may not be about an alarm or reminder at all: "the smoke alarm"."""
    timing, label = wanted.timing, wanted.label.words
    if not timing.only(*_FILTERS, *_OF_DAYS) or EN.holds(label, "unsure"):
        return None
    words = _stems([word for word in label if not EN.is_a((word,), "slight")])
    # An alarm may have been set by its length, and is then stored as any timer is.
    sorts = (wanted.noun, "timer") if wanted.noun == "alarm" and (label or timing.delay) else ()
    pool = among or [one for one in entries(turn) if one.sort in (sorts or (wanted.noun,))]
    named = [entry for entry in pool if words <= entry.words]
    if label and not (named or wanted.introduced or (wanted.noun == "reminder" and len(label) < 3)):
        return None
    days = days_named(timing, turn)
    found = [e for e in named if _at_the_time(e, timing) and _on_the_day(e, timing, days, turn)]
    if not found and timing.only("day", "at", "part") and timing.day == 1:
        # In the small hours "tomorrow" is the coming day, unless nothing is set for that.
        days = [turn.sdk.clock.local().date() + timedelta(1)]
        once = (e for e in named if e.timer and _at_the_time(e, timing))
        found = [e for e in once if _on_the_day(e, timing, days, turn)]
    if timing.within:
        found = [e for e in found if e.due and e.due <= turn.sdk.clock.time() + timing.within]
    if timing.repeats or len(timing.days) > 1:
        found = [entry for entry in found if entry.rule] or found * bool(timing.days)
    if wanted.order in ("earliest", "latest"):
        found.sort(key=lambda entry: entry.minutes or 0, reverse=wanted.order == "latest")
    if not wanted.order or wanted.every:
        return found
    own = [entry for entry in found if is_own(entry, turn)] or found
    # "The last" may also be the one that was set last.
    newest = max((entry.id for entry in own), default="") if wanted.order == "latest" else ""
    return [entry for entry in own if entry is own[0] or entry.id == newest]


def days_named(timing: Timing, turn: Turn) -> list[date] | None:
    """None if it names no day, or only days of every week."""
    now = turn.sdk.clock.local()
    today = now.date()
    if timing.repeats or not timing.given.keys() & set(_OF_DAYS):
        return None
    if timing.day == 1 and is_small_hours(now):
        return [today]
    if timing.span and not (timing.days or timing.date):
        step = timing.span.startswith("next") - timing.span.startswith("last")
        week = today + timedelta(7 * step - today.weekday())
        month = (today.month - 1 + step) % 12 + 1
        ahead = [today + timedelta(n) for n in range(62)]
        if timing.span.endswith("week"):
            return [day for day in ahead if 0 <= (day - week).days < 7]
        return [day for day in ahead if day.month == month]
    each = [replace(timing, days=(day,)) for day in timing.days] or [timing]
    return sorted(filter(None, (one.date_from(today) for one in each)))


def _at_the_time(entry: Entry, timing: Timing) -> bool:
    if timing.delay and not (entry.timer and entry.timer.seconds == timing.delay):
        return False
    if (minutes := entry.minutes) is None:
        own = entry.rule and timing.at and entry.rule.definition.when.at == timing.at.sun
        return bool(own or not (timing.at or timing.part or timing.after or timing.before))

    def clock(time: Time) -> int:
        return timing.settled(time).minutes

    if at := timing.at:
        return not at.sun and minutes % (1440 if timing.settled(at).sure else 720) == clock(at)
    return (
        (not timing.part or minutes // 60 in _HOURS[timing.part])
        and (not timing.after or minutes >= clock(timing.after))
        and (not timing.before or minutes <= clock(timing.before))
    )


def _on_the_day(entry: Entry, timing: Timing, days: list[date] | None, turn: Turn) -> bool:
    if entry.days:
        named = timing.days if days is None else [DAYS[day.weekday()] for day in days]
        return not set(named).isdisjoint(entry.days) or (days is None and not named)
    day = turn.sdk.clock.local(entry.due).date()
    if timing.days and not (timing.span or timing.skip > 1):
        return DAYS[day.weekday()] in timing.days
    return days is None or day in days


def ask_among(found: Sequence[Entry], go: Callable[[list[Entry], Turn], Result]) -> Understood:
    """The answer is "the second", "the 7 am one", "the pasta one" or "both"."""
    question = f"Which one: {listed([entry.title for entry in found], 'or', most=10)}?"
    by_position = ask_which(question, found, lambda one, turn: go([one], turn)).topic.awaits

    def read(turn: Turn) -> Result:
        said = request(turn)
        if EN.is_a(said.words, "all_of_them"):
            return go(list(found), turn)
        wanted = describe_choice(said, "alarm")
        fits = select(wanted, turn, found) if wanted else None
        if fits and len(fits) == 1:
            return go(fits, turn)
        return by_position(turn) if by_position else None

    return ask(question, read)
