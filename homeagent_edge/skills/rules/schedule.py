"""Rules that go by the time of day: each has one job, for its next time."""

from collections.abc import Iterator
from datetime import timedelta
from typing import TYPE_CHECKING

from msgspec import Struct, structs

from homeagent_edge.contracts.lifecycle import LIFECYCLE
from homeagent_edge.contracts.rules import Rule, Trigger
from homeagent_edge.contracts.scheduler import SCHEDULER, WALL_CLOCK, Job
from homeagent_edge.text.times import moments_on, time_of_day

from . import dates
from .firing import Firing
from .missed import Miss
from .sun import SUN

if TYPE_CHECKING:
    from .engine import Engine

_FOUR_YEARS = 4 * 366
"""In days. There is a 29 February in them."""
_REPLAY_SECONDS = 2 * 86400
"""A clock set back by more than this was wrong before, so its days have yet to happen."""
_SHUT_REPLAY_SECONDS = 3600
"""Locking twice does less harm than a night with no lock."""
NOT_YET = 1e12
"""The `since` of a rule made while the clock is wrong: it cannot have missed anything."""


class Progress(Struct, frozen=True, omit_defaults=True):
    done: float
    """The time up to which the rule has been dealt with."""
    ran: float = 0
    """The latest time that it ran for."""
    earlier: tuple[float, ...] = ()
    """Its other recent runs, which a clock that is set back must not repeat."""
    running: bool = False
    """That run had not ended when this was stored."""


class Schedule:
    def __init__(self, engine: "Engine") -> None:
        self._engine, self._sdk = engine, (sdk := engine.sdk)
        self._clock, self._sun, self._home = sdk.clock, engine.sun, engine.home
        self._wall, self._scheduler = sdk.services.get(WALL_CLOCK), sdk.services.get(SCHEDULER)
        self._rules: dict[str, Rule] = {}

    async def open(self) -> None:
        self._jobs = await self._scheduler.open("rules/times", Progress, self._on_due)
        self._sdk.own(self._jobs.close)
        self._sdk.own(self._wall.watch(self._on_jump))

    def add(self, rule: Rule, *, fresh: bool) -> None:
        job = self._jobs.get(rule.id)
        if not any(trigger.at for trigger in rule.definition.triggers):
            self._jobs.remove(rule.id)
            return
        self._rules[rule.id] = rule
        if fresh or not job:
            past = job.data if job else Progress(0, 0 if fresh else rule.since)
            self._plan(
                rule, Progress(rule.since, past.ran, past.earlier), restored=self._is_restore()
            )
        elif job.data.running:
            self._jobs.update(rule.id, structs.replace(job.data, running=False))
            miss = Miss(job.data.ran, job.data.ran, job.restored)
            self._sdk.spawn(self._report(rule, miss))

    def remove(self, rule: Rule, *, goes_on: bool) -> None:
        self._rules.pop(rule.id, None)
        if not goes_on:
            self._jobs.remove(rule.id)

    def next_run(self, rule: Rule) -> float | None:
        job = self._jobs.get(rule.id)
        if not (job and rule.id in self._rules and self._wall.trusted):
            return None
        return self._next(rule, job.data, self._clock.time())

    def due_since(self, moment: float) -> list[tuple[Rule, float]]:
        """Those that have had a time between then and now, with that time."""
        times = ((rule, self._next(rule, Progress(0), moment)) for rule in self._rules.values())
        return [(rule, at) for rule, at in times if at and at <= self._clock.time()]

    def rename(self, rule: Rule) -> None:
        if rule.id in self._rules:
            self._rules[rule.id] = rule

    def rethink(self, ahead: float) -> None:
        """The place has changed, or the zone by `ahead` seconds. Skipped times are reported."""
        self._wall.check()
        now = self._clock.time()
        for rule in self._rules.values() if self._wall.trusted else ():
            if job := self._jobs.get(rule.id):
                self._plan(rule, structs.replace(job.data, done=now))
                if (skipped := self._next(rule, job.data, now - ahead)) and skipped <= now:
                    self._sdk.spawn(self._report(rule, Miss(skipped, skipped, rezoned=True)))

    def _is_restore(self) -> bool:
        return self._sdk.services.get(LIFECYCLE).restored

    def _on_jump(self) -> None:
        for rule in self._rules.values():
            if job := self._jobs.get(rule.id):
                if job.data.done > self._clock.time():  # what it missed has yet to come
                    self._sdk.status.clear(f"missed {rule.id}")
                self._plan(rule, job.data, restored=job.restored)

    def _plan(self, rule: Rule, progress: Progress, *, restored: bool = False) -> None:
        due = None
        if self._wall.trusted:
            now = self._clock.time()
            shuts = all(step.shuts(self._home) for step in rule.definition.then)
            limit = now + (_SHUT_REPLAY_SECONDS if shuts else _REPLAY_SECONDS)
            earlier = tuple(at for at in progress.earlier if at <= limit)
            ran = progress.ran if progress.ran <= limit else 0
            progress = Progress(min(progress.done, now), ran, earlier, progress.running)
            due = self._next(rule, progress, progress.done) or now + 86400  # a polar summer
        self._jobs.put(Job(rule.id, progress, due, local=True, restored=restored))

    def _on_due(self, job: Job[Progress], late: bool) -> None:
        if not (rule := self._rules.get(job.id)):
            self._jobs.remove(job.id)
            return
        if not self._wall.trusted:
            return  # it is planned again once the clock is set
        now, progress = self._clock.time(), job.data
        first = self._next(rule, progress, progress.done)
        if first is None or first > now:
            self._plan(rule, Progress(now, progress.ran, progress.earlier))
            return
        recent = self._moments(rule, progress, now, 2)
        latest = max((moment for moment in recent if first <= moment <= now), default=first)
        if late:
            self._plan(rule, Progress(now, progress.ran, progress.earlier))
            self._sdk.spawn(self._report(rule, Miss(first, latest, job.restored)))
        else:
            earlier = (at for at in (*progress.earlier, progress.ran) if now - at < _REPLAY_SECONDS)
            self._plan(rule, Progress(now, latest, tuple(earlier), running=True))
            self._sdk.spawn(self._run_once(rule, progress, latest))

    async def _report(self, rule: Rule, miss: Miss) -> None:
        await self._engine.on_missed(rule, miss)
        await self._scheduler.flush()

    async def _run_once(self, rule: Rule, progress: Progress, moment: float) -> None:
        """On the disk before it runs, so that neither a restart nor a clock set back repeats it."""
        await self._scheduler.flush()
        for number, trigger in enumerate(rule.definition.triggers):
            if moment in self._moments_of(trigger, rule, progress, moment, 2):
                await self._run(rule, number, trigger, moment)
                break
        if job := self._jobs.get(rule.id):
            self._jobs.update(rule.id, structs.replace(job.data, running=False))
        await self._scheduler.flush()

    async def _run(self, rule: Rule, number: int, trigger: Trigger, moment: float) -> None:
        lasts, offset = 0.0, trigger.offset_minutes * 60
        if trigger.until:
            lasts = self._engine.windows.seconds_left(trigger.at, trigger.until, moment, offset)
        if trigger.until and not lasts:
            note = f"Today {trigger.until} comes before it would begin."
            self._engine.runner.record(rule, "skipped", note=note)
        elif running := self._engine.fire(rule, Firing(trigger=number, lasts=lasts)):
            await running

    def _next(self, rule: Rule, progress: Progress, after: float) -> float | None:
        ran, firsts = {progress.ran, *progress.earlier}, []
        for trigger in rule.definition.triggers:
            days = _FOUR_YEARS if dates.is_dated(trigger) or rule.definition.skip_dates else 9
            moments = self._moments_of(trigger, rule, progress, after, days)
            firsts.append(next((at for at in moments if at > after and at not in ran), None))
        return min(filter(None, firsts), default=None)

    def _moments(self, rule: Rule, progress: Progress, around: float, days: int) -> Iterator[float]:
        for trigger in rule.definition.triggers:
            yield from self._moments_of(trigger, rule, progress, around, days)

    def _moments_of(
        self, trigger: Trigger, rule: Rule, progress: Progress, around: float, days: int
    ) -> Iterator[float]:
        today, place = self._clock.local(around).date(), self._sun.place if trigger.season else None
        for day in (today + timedelta(ahead) for ahead in range(-1, days if trigger.at else -1)):
            if day in rule.definition.skip_dates or not dates.falls_on(trigger, day, place):
                continue
            if trigger.at not in SUN:
                # In the hour that autumn repeats, a new rule has not missed its time.
                both = moments_on(self._clock, day, time_of_day(trigger.at))
                yield both[-1] if progress.ran < both[0] < rule.since else both[0]
            elif (moment := self._sun.moment(trigger.at, day)) is not None:
                yield moment + trigger.offset_minutes * 60
