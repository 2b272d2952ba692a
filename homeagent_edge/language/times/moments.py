"""From what was said about when to one sure moment, asking back where it is in doubt."""

from collections.abc import Callable
from datetime import date, datetime
from typing import Any

from msgspec.structs import replace

from ..asking import ask_when
from ..turn import Result, Turn, Understood
from .durations import Time
from .timing import DAYS, Timing, days_later

_STARTS = (
    "delay",
    "at",
    "days",
    "repeats",
    "day",
    "date",
    "part",
    "year",
    "months",
    "skip",
    "cycle",
)
_DAY_STARTS = 4
_ONE_DAY = 'I changed nothing. Name one day at a time, or add "every" to repeat it each week.'


def starting(timing: Timing) -> dict[str, Any]:
    return {name: value for name, value in timing.given.items() if name in _STARTS}


def when_clear(timing: Timing, turn: Turn, go: Callable[[Timing, Turn], Result]) -> Result:
    """Call `go` once the timing names a moment, if it names a day, and one that is sure."""

    def again(more: Timing, answer: Turn) -> Result:
        return when_clear(more, answer, go)

    today = turn.sdk.clock.local().date()
    if problem := _wrong_date(timing, today):
        return Understood(say=f"{problem}, so I changed nothing.")
    timing = _in_days(timing, today)
    if not timing.only(*_STARTS, "length", "until") or (timing.day or 0) < 0:
        return None
    named = "week" if timing.days else timing.date and ("year" if timing.date[0] else "month")
    if timing.cycle and timing.cycle != named:
        return None if named else ask_when("On which day?", timing, again, ("", "on", "on the"))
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
    return _after_sleep(replace(timing, at=at), turn, go)


def _wrong_date(timing: Timing, today: date) -> str:
    if not timing.date or timing.repeats:
        return ""
    if not (day := replace(timing, days=()).date_from(today)):
        return "There is no such date"
    return (
        "" if DAYS[day.weekday()] in (timing.days or DAYS) else f"{day.day} {day:%B} is a {day:%A}"
    )


def _in_days(timing: Timing, today: date) -> Timing:
    """With a far day counted from today. One that does not exist has gone by."""
    if timing.delay and timing.at and not timing.delay % 86400 and timing.day is None:
        return replace(timing, day=int(timing.delay // 86400), delay=0)
    if timing.year or timing.months or (timing.span and (timing.date or len(timing.days) == 1)):
        ahead = (day - today).days if (day := timing.date_from(today)) else -1
        return replace(timing, day=ahead, days=(), date=None, year=0, months=0, span="")
    return timing


def is_small_hours(now: datetime) -> bool:
    """Until then, "tomorrow" is the day that comes after sleep."""
    return now.hour < _DAY_STARTS


def _after_sleep(timing: Timing, turn: Turn, go: Callable[[Timing, Turn], Result]) -> Result:
    now, at = turn.sdk.clock.local(), timing.at
    by_day = at and (at.sun or at.minutes >= _DAY_STARTS * 60)
    if not (timing.day == 1 and by_day and is_small_hours(now)) or timing.days or timing.date:
        return go(timing, turn)
    plan = go(replace(timing, day=0), turn)
    if isinstance(plan, Understood) and plan.calls:
        return replace(plan, say=f"{plan.say} I took tomorrow to be this {now:%A}.".strip())
    return plan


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
    if timing.cycle and timing.date:
        month, day = timing.date
        return trigger | ({"date": f"{month:02}-{day:02}"} if month else {"day_of_month": day})
    # "Friday night at one" is Saturday by the calendar.
    spills = timing.part == "night" and not at.sun and at.minutes < 5 * 60
    days = list(days_later(timing.days, spills))
    return trigger | ({"days": days} if 0 < len(days) < len(DAYS) else {})
