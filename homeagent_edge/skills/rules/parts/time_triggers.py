"""Triggers that go by the clock: a time, a date, an interval and the hub's start."""

from functools import partial
from typing import TYPE_CHECKING

from msgspec import structs

from homeagent_edge.contracts.rules import FormField, Rule, Trigger
from homeagent_edge.contracts.scheduler import SCHEDULER, WALL_CLOCK, Job
from homeagent_edge.sdk import InvalidError, Undo
from homeagent_edge.text.times import length_in_words

from .. import dates
from ..firing import Firing
from ..missed import Miss, settled
from ..registry import AttachedTrigger, TriggerType, only
from ..sun import SUN
from ..validation import Validator
from ..windows import checked_time

if TYPE_CHECKING:
    from ..engine import Engine

USUAL_TIME = "09:00"
LONG_SECONDS = 3600
"""A shorter interval just goes on after an outage. A longer one has missed something."""
_AT = FormField("at", "Time", "time", hint=f"Left empty, it is {USUAL_TIME}.")


def time_problem(engine: "Engine", *times: str) -> str:
    if set(times) & set(SUN) and not engine.sun.place:
        return "It cannot run until an owner gives the time zone or location, under Settings."
    if not engine.sdk.services.get(WALL_CLOCK).trusted:
        return "It waits until the hub's clock is set."
    return ""


class TimeOfDay(TriggerType):
    """At a time of day, daily or on the given days.

    {"at": "sunset", "offset_minutes": -30, "days": ["sat", "sun"]}
    """

    key, title, start = "at", "It is a time of day", "19:00"
    other_keys: tuple[str, ...] = "days", "offset_minutes", "until"

    def __init__(self, engine: "Engine") -> None:
        super().__init__(engine)
        self.source = engine.schedule

    def claims(self, part: Trigger) -> bool:
        return bool(part.at.strip()) and not dates.is_dated(part)

    def check(self, part: Trigger, validator: Validator) -> Trigger:
        at, until = checked_time(part.at.strip()) or USUAL_TIME, checked_time(part.until.strip())
        if at not in SUN:
            only(part, f"a rule at {at}", set(self.keys) - {"offset_minutes"})
        if at == until:
            raise InvalidError(f"nothing lasts from {at} until {until}")
        return structs.replace(part, at=at, until=until, days=dates.in_order(part.days))

    def say(self, part: Trigger) -> str:
        at = part.at
        if minutes := part.offset_minutes:
            at = f"{length_in_words(abs(minutes) * 60)} {'before' if minutes < 0 else 'after'} {at}"
        return f"from {at} until {part.until}" if part.until else at if minutes else f"at {at}"

    def lead(self, trigger: Trigger, once: bool) -> str:
        days = dates.days_in_words(trigger.days)
        if once:
            return f"once, {f'next {days} ' if trigger.days else ''}{self.say(trigger)}"
        return f"every {days} {self.say(trigger)}"

    def problem(self, part: Trigger) -> str:
        return time_problem(self.engine, part.at, part.until)


class _Dated(TimeOfDay):
    other_keys = "offset_minutes", "until"

    def claims(self, part: Trigger) -> bool:
        return bool(getattr(part, self.key))

    def lead(self, trigger: Trigger, once: bool) -> str:
        every, day = "the next" if once else "every", trigger.day_of_month
        if trigger.season:
            which = f"on the first day of {every} {trigger.season}"
        elif day:
            which = f"on {'the last day' if day < 0 else f'day {day}'} of {every} month"
        else:
            yearly = not (once or dates.has_year(trigger.date))
            which = f"{'every year ' * yearly}on {dates.in_words(trigger.date)}"
        return f"{'once, ' * once}{which} {self.say(trigger)}"


class Date(_Dated):
    """On a date. Without `at`, at 09:00.

    {"date": "12-24", "at": "17:00"}
    """

    key, title, start = "date", "It is a date", ""
    fields = (
        FormField("date", "Date", required=True, hint="12-24 for every year, or 2027-12-24."),
        _AT,
    )

    def check(self, part: Trigger, validator: Validator) -> Trigger:
        day = dates.checked(part.date, with_year=True)
        if dates.has_year(day) and day < self.sdk.clock.local().date().isoformat():
            raise InvalidError(f"{dates.in_words(day)} is past")
        return super().check(structs.replace(part, date=day), validator)


class DayOfMonth(_Dated):
    """Monthly. Without `at`, at 09:00.

    {"day_of_month": -1}
    """

    key, title = "day_of_month", "It is a day of the month"
    start = 1  # type: ignore[assignment]
    fields = (
        FormField(key, "Day", "number", True, hint="-1 is the last.", minimum=-1, maximum=31),
        _AT,
    )


class SeasonStart(_Dated):
    """On 1 March, June, September or December, with the seasons reversed south of the equator.

    {"season": "winter"}
    """

    key, title, start = "season", "A season begins", "winter"
    fields = FormField("season", "Season", "choice", True, dates.SEASONS), _AT


class Interval(AttachedTrigger):
    """At an interval, counted from saving and through restarts.

    {"every_seconds": 3600}
    """

    key, title, start = "every_seconds", "Every so often", 300
    fields = (FormField(key, "Every", "duration", required=True),)

    async def open(self) -> None:
        self._scheduler = self.sdk.services.get(SCHEDULER)
        self._jobs = await self._scheduler.open("rules/intervals", float, self._on_due)
        self.sdk.own(self._jobs.close)

    def check(self, part: Trigger, validator: Validator) -> Trigger:
        if part.every_seconds < 1:
            raise InvalidError("an interval is at least a second")
        return part

    def say(self, part: Trigger) -> str:
        text = length_in_words(part.every_seconds)
        return text if "and" in text else text.removeprefix("1 ")

    def lead(self, trigger: Trigger, once: bool) -> str:
        if once:
            return f"once, after {length_in_words(trigger.every_seconds)}"
        return f"every {self.say(trigger)}"

    def attach(self, rule: Rule, number: int, trigger: Trigger, *, fresh: bool) -> Undo:
        key = f"{rule.id} {number}"
        if fresh or not (job := self._jobs.get(key)) or job.restored:
            self._start(key, trigger.every_seconds)
        return partial(self._jobs.remove, key)

    def _start(self, key: str, seconds: float) -> None:
        self._jobs.put(Job(key, seconds), seconds)
        if seconds >= LONG_SECONDS:
            self._scheduler.flush_soon()

    def _on_due(self, job: Job[float], late: bool) -> None:
        rule_id, number = job.id.split(" ")
        if not (rule := self.engine.rules.get(rule_id)) or rule_id not in self._attached:
            self._jobs.remove(job.id)
            return
        self._start(job.id, job.data)
        if not late:
            self.engine.fire(rule, Firing(trigger=int(number)))
        elif job.data >= LONG_SECONDS:
            self.sdk.spawn(self.engine.on_missed(rule, Miss(job.due or 0, job.due or 0)))


class Startup(AttachedTrigger):
    """A few seconds after the hub starts. It opens and unlocks nothing.

    {"startup": true}
    """

    key, title, start = "startup", "The hub starts", True

    def say(self, part: Trigger) -> str:
        return "the hub starts"

    def attach(self, rule: Rule, number: int, trigger: Trigger, *, fresh: bool) -> Undo:
        async def run() -> None:
            await settled(self.sdk)
            if (now := self.engine.rules.get(rule.id)) and _same_triggers(now, rule):
                self.engine.fire(now, Firing(late=True, trigger=number))  # so nothing opens

        if not (fresh or self.sdk.ready):  # the rules alone may have been switched on again
            self.sdk.spawn(run())
        return lambda: None


def _same_triggers(now: Rule, before: Rule) -> bool:
    return not now.definition.paused and now.definition.triggers == before.definition.triggers
