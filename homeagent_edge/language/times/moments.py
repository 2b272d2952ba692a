"""From what was said about when to one sure moment, asking back where it is in doubt."""

from collections.abc import Callable
from typing import Any

from msgspec.structs import replace

from ..asking import ask_when
from ..turn import Result, Turn, Understood
from .durations import Time
from .timing import DAYS, Timing

_STARTS = ("delay", "at", "days", "repeats", "day", "date", "part", "year", "months", "skip")
_ONE_DAY = 'I changed nothing. Name one day at a time, or add "every" to repeat it each week.'


def starting(timing: Timing) -> dict[str, Any]:
    return {name: value for name, value in timing.given.items() if name in _STARTS}


def when_clear(timing: Timing, turn: Turn, go: Callable[[Timing, Turn], Result]) -> Result:
    """Call `go` once the timing names a moment, if it names a day, and one that is sure."""

    def again(more: Timing, answer: Turn) -> Result:
        return when_clear(more, answer, go)

    if timing.delay and timing.at and not timing.delay % 86400 and timing.day is None:
        timing = replace(timing, day=int(timing.delay // 86400), delay=0)
    if timing.year or timing.months or (timing.span and (timing.date or len(timing.days) == 1)):
        today = turn.sdk.clock.local().date()
        if not (day := timing.date_from(today)):
            return None
        timing = replace(timing, day=(day - today).days, days=(), date=None, year=0, months=0)
        timing = replace(timing, span="")
    if not timing.only(*_STARTS, "length", "until") or (timing.day or 0) < 0:
        return None
    if timing.delay:
        return go(timing, turn) if timing.only("delay", "length") else None
    if timing.length >= 86400 and starting(timing):
        return None  # "at 7 for three days" may be three times
    if len(timing.days) > 1 and not timing.repeats:
        return Understood(say=_ONE_DAY)
    if timing.at is None:
        return ask_when("At what time?", timing, again) if starting(timing) else go(timing, turn)
    at = timing.settled(timing.at)
    # Today the next one is meant. On other days "6:30" is by the 24-hour clock, and "7" in doubt.
    if not at.sure and (timing.repeats or timing.days or timing.day or timing.date):
        if at.bare or at.minutes < 5 * 60:
            hour = f"{at.minutes // 60 or 12}:{at.minutes % 60:02}".removesuffix(":00")
            return ask_when(f"Do you mean {hour} am or {hour} pm?", timing, again)
        at = Time(at.minutes)
    return go(replace(timing, at=at), turn)


def start_of(timing: Timing, turn: Turn) -> dict[str, Any] | None:
    """As `timer_set` takes it. None if it has gone by."""
    if timing.at is None:
        return {"seconds": timing.delay} if timing.delay else {}
    moment = timing.next_moment(timing.at, turn.sdk.clock.local())
    return {"at": moment.isoformat(timespec="minutes")} if moment else None


def at_trigger(timing: Timing, at: Time) -> dict[str, Any]:
    trigger: dict[str, Any] = {"at": str(at)}
    if at.sun and at.minutes:
        trigger["offset_minutes"] = at.minutes
    return trigger | ({"days": list(timing.days)} if 0 < len(timing.days) < len(DAYS) else {})
