"""Plugins' cron schedules, run by the kernel's scheduler."""

import re
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack
from datetime import date, time, timedelta

from homeagent_edge.contracts.scheduler import Job, Scheduler, WallClock
from homeagent_edge.sdk import Clock, InvalidError, Sdk, Undo
from homeagent_edge.text.times import moments_on

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_DAYS = "sun mon tue wed thu fri sat".split()
_NAMES = {name: str(n) for n, name in (*enumerate(_MONTHS, 1), *enumerate(_DAYS))}
_RANGES = ((0, 59), (0, 23), (1, 31), (1, 12), (0, 7))
_PART = re.compile(r"(?:\*|(\d{1,2})(?:-(\d{1,2}))?)(?:/([1-9]\d?))?")
_EVERY = re.compile(r"@every ([1-9]\d{0,5}) ?([smhd])")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_SEARCHED_DAYS = 8 * 366
"""Reaches the next 29 February."""
_SMALL_STEP_SECONDS = 300
"""A clock that is set back by less than this must not repeat a run."""


class Schedule:
    def __init__(self, text: str) -> None:
        text = text.strip().lower()
        every = _EVERY.fullmatch(text)
        self.every = int(every[1]) * _SECONDS[every[2]] if every else 0
        if not every:
            self._fields = _NICKNAMES.get(text, text).split()
            if len(self._fields) != len(_RANGES):
                raise InvalidError(f"{text!r} is no schedule: give five cron fields or @every 10m")
            self._sets = [_values(f, *span) for f, span in zip(self._fields, _RANGES, strict=True)]

    def next_after(self, clock: Clock, after: float) -> float | None:
        start = clock.local(after)
        for day in (start.date() + timedelta(ahead) for ahead in range(_SEARCHED_DAYS)):
            if self._runs_on(day):
                first_hour = start.hour - 1 if day == start.date() else 0
                later = (at for at in self._moments(clock, day, first_hour) if at > after)
                if moment := min(later, default=None):
                    return moment
        return None

    def _runs_on(self, day: date) -> bool:
        days, months, weekdays = self._sets[2:]
        by_date, by_weekday = day.day in days, day.isoweekday() % 7 in {n % 7 for n in weekdays}
        either = not (self._fields[2].startswith("*") or self._fields[4].startswith("*"))
        return day.month in months and (by_date or by_weekday if either else by_date and by_weekday)

    def _moments(self, clock: Clock, day: date, first_hour: int) -> Iterator[float]:
        """Those of the next few hours. A named hour that autumn repeats counts once."""
        passes = 2 if self._fields[1].startswith("*") else 1
        for hour in sorted(hour for hour in self._sets[1] if hour >= first_hour)[:3]:
            for minute in self._sets[0]:
                yield from moments_on(clock, day, time(hour, minute))[:passes]


class CronJob:
    """It never overlaps itself, and a moment that was missed is not made up for."""

    def __init__(
        self,
        sdk: Sdk,
        scheduler: Scheduler,
        schedule: Schedule,
        work: Callable[[], Awaitable[object]],
    ) -> None:
        self._sdk, self._schedule, self._work = sdk, schedule, work
        self._jobs = scheduler.temporary(self._on_due)
        self._last_run = 0.0
        self._running = False

    def start(self, wall: WallClock) -> Undo:
        stop = ExitStack()
        stop.callback(self._jobs.close)
        if not self._schedule.every:
            stop.callback(wall.watch(self._on_jump))
        self._plan()
        return self._sdk.own(stop.close)

    def _on_jump(self) -> None:
        if not self._running:
            self._plan()

    def _plan(self) -> None:
        if self._schedule.every:
            self._jobs.put(Job("cron", None), self._schedule.every)
            return
        now = self._sdk.clock.time()
        after = self._last_run if 0 < self._last_run - now < _SMALL_STEP_SECONDS else now
        self._jobs.put(Job("cron", None, self._schedule.next_after(self._sdk.clock, after), True))

    def _on_due(self, job: Job[None], late: bool) -> None:
        async def run() -> None:
            try:
                await self._work()
            finally:
                self._running = False
                self._plan()

        self._running, self._last_run = True, job.due or 0
        self._sdk.spawn(run())


def _values(field: str, low: int, high: int) -> set[int]:
    values: set[int] = set()
    for part in re.sub("[a-z]{3}", lambda name: _NAMES.get(name[0], "?"), field).split(","):
        match = _PART.fullmatch(part)
        first = int(match[1] or low) if match else -1
        last = int(match[2] or (high if match[3] or not match[1] else first)) if match else -1
        if not (match and low <= first <= last <= high):
            raise InvalidError(f"the cron field {field!r} must hold numbers from {low} to {high}")
        values.update(range(first, last + 1, int(match[3] or 1)))
    return values
