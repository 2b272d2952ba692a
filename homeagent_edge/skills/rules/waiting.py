"""Runs that wait, for a time or for conditions. Each is a job, and outlives a restart."""

import time
from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from msgspec import Struct, structs

from homeagent_edge.contracts.rules import RULES_CHANNEL, Rule, Step, all_conditions, all_steps
from homeagent_edge.contracts.scheduler import SCHEDULER, Job
from homeagent_edge.contracts.timers import RESTORED_BECAUSE
from homeagent_edge.sdk import BusyError, Event, Origin, new_id
from homeagent_edge.text.times import length_in_words
from homeagent_edge.text.words import sentence

from .batch import Batch
from .firing import Firing
from .missed import settled
from .program import laid_out, rest
from .registry import Case, Context
from .subscriptions import Subscriptions

if TYPE_CHECKING:
    from .engine import Engine

USUAL_TIMEOUT_SECONDS = 86400
MAX_WAITING = 5000


class Paused(Struct, frozen=True, omit_defaults=True):
    rule: str
    next: int
    """Its place in the rule's program."""
    cause: Origin
    firing: Firing
    overdue: bool = False
    used_up: Rule | None = None
    """A rule for once is deleted as it runs, so the job keeps it."""


@dataclass(slots=True)
class Place:
    """How far a run has got."""

    stops: int
    """How often its rule had been stopped or changed when this stretch began."""
    next: int = 0
    job: Job[Paused] | None = None
    overdue: bool = False
    """A wait ended while the hub was off. From there on, it only locks, closes and turns off."""
    due: float = 0


@dataclass(slots=True)
class _Until:
    step: Step
    watched: bool
    """Its conditions were seen not to hold since the hub started, so a change is news."""


class Waiting:
    def __init__(self, engine: "Engine") -> None:
        self._engine, self._sdk = engine, engine.sdk
        self._scheduler = self._sdk.services.get(SCHEDULER)
        self._stops: Counter[str] = Counter()
        self._until: dict[str, _Until] = {}
        self._going_on: dict[str, Job[Paused]] = {}
        handlers = dict.fromkeys(("device_state", "device_available"), self._on_device)
        self._events = Subscriptions(self._sdk, handlers)

    async def open(self) -> None:
        self._jobs = await self._scheduler.open("rules/runs", Paused, self._on_due)
        self._looks = self._scheduler.temporary(self._on_look)
        self._sdk.own(self._jobs.close)
        self._sdk.own(self._looks.close)

    def resume(self) -> None:
        """Once the rules are loaded."""
        for job in self._jobs.all():
            rule = self._rule(job)
            program = laid_out(rule.definition.then) if rule else []
            step = program[job.data.next - 1].step if job.data.next <= len(program) else None
            if not (rule and step and step.waits):
                self._end(job)
            elif job.restored:
                self._give_up(job, rule, RESTORED_BECAUSE)
            elif step.wait_until:
                self._watch(job, rule, _Until(step, watched=False))

    def has(self, rule: Rule) -> bool:
        return bool(self._of(rule))

    def beginning(self, context: Context) -> Place:
        return Place(self._stops[context.rule.id])

    def stop(self, rule: Rule) -> None:
        self._stops[rule.id] += 1
        for job in self._of(rule):
            self._end(job)

    def cancel(self, rule: Rule) -> None:
        """The rule is gone or changed. Someone is told if a lock or an "off" was still to come."""
        for job in self._of(rule):
            if any(step.shuts(self._engine.home) for step in all_steps(self._rest(job, rule))):
                self._give_up(job, rule, "its rule was changed, paused or deleted")
        if any(step.waits for step in rule.definition.steps):
            self.stop(rule)

    async def begin(
        self, context: Context, place: Place, next_: int, step: Step, batch: Batch
    ) -> str | None:
        """Gives what to say of the wait, or None if there is nothing to wait for."""
        engine, rule, case = self._engine, context.rule, Case(trigger=context.trigger)
        firing = context.firing or Firing(trigger=context.trigger)
        # Runs that came by the same first wait, for the same device, take each other's place.
        each = firing.device if rule.definition.triggers[context.trigger].any_device else ""
        key = place.job.id if place.job else f"{rule.id} {next_} {each}"
        if step.wait_until:
            await batch.settle()
            await engine.plugin_conditions.ask(step.wait_until)
            if engine.conditions.of_all(step.wait_until, case):
                if not place.job and (earlier := self._jobs.get(key)):
                    self._end(earlier)
                return None
        replaced = place.job and self._jobs.get(key) is not place.job
        if replaced or place.stops != self._stops[rule.id]:
            return ""
        if len(self._jobs.all()) >= MAX_WAITING and not self._jobs.get(key):
            return engine.runner.failed(context, BusyError("too many runs were waiting"))
        used_up = rule if rule.definition.once and not context.trial else None
        later = structs.replace(firing, held=None)
        paused = Paused(rule.id, next_, context.cause, later, place.overdue, used_up)
        seconds = step.wait_seconds or step.timeout_seconds or USUAL_TIMEOUT_SECONDS
        job = self._jobs.put(Job(key, paused), seconds)
        self._unwatch(key)
        if step.wait_until:
            self._watch(job, rule, _Until(step, watched=True))
        risk = ""
        if not any(step.shuts(engine.home) for step in all_steps(self._rest(job, rule))):
            self._scheduler.flush_soon()
        elif not await self._scheduler.flush():
            risk = ", unless I restart first: I cannot write to my disk"
        if step.wait_until:
            return f"It waits until {engine.wording.state(step.wait_until)}{risk}."
        return f"It goes on in {length_in_words(seconds)}{risk}."

    def _of(self, rule: Rule) -> list[Job[Paused]]:
        return [job for job in self._jobs.all() if job.data.rule == rule.id]

    def _rule(self, job: Job[Paused]) -> Rule | None:
        return job.data.used_up or self._engine.rules.get(job.data.rule)

    def _rest(self, job: Job[Paused], rule: Rule) -> list[Step]:
        return rest(laid_out(rule.definition.then), job.data.next)

    def _watch(self, job: Job[Paused], rule: Rule, until: _Until) -> None:
        self._until[job.id] = until
        self._events.keep(True)
        if job.data.used_up:
            self._engine.durations.follow(job.id, rule)
        self._look_again(job.id, until)

    def _unwatch(self, key: str) -> None:
        if self._until.pop(key, None):
            self._looks.remove(key)
            self._engine.durations.follow(key, None)
            self._events.keep(self._until)

    def _look_again(self, key: str, until: _Until) -> None:
        """Times of day and plugins are looked at each minute."""
        seconds = 60.01 - self._sdk.clock.time() % 60
        sooner = self._engine.durations.next_change(until.step.wait_until)
        self._looks.put(Job(key, None), min(seconds, sooner or seconds))

    def _on_look(self, look: Job[None], late: bool) -> None:
        async def judge(until: _Until) -> None:
            await self._engine.plugin_conditions.ask(until.step.wait_until)
            if self._until.get(look.id) is until:
                self._judge(look.id, until, live=True)

        if until := self._until.get(look.id):
            self._sdk.spawn(judge(until))

    def _on_device(self, event: Event) -> None:
        device = event.payload["device"]
        for key, until in list(self._until.items()):
            if any(
                one.any_device or device in (one.device, one.compare and one.compare.device)
                for one in all_conditions(until.step.wait_until)
            ):
                self._judge(key, until, live=bool(event.payload.get("live")))

    def _judge(self, key: str, until: _Until, *, live: bool) -> None:
        if not (job := self._jobs.get(key)):
            return
        if verdict := self._verdict(job, until):
            self._go_on(job, overdue=not (live and until.watched))
            return
        if self._engine.durations.next_change(until.step.wait_until):
            until.watched &= live  # a "for at least" that counts from replayed state is no news
        else:
            until.watched |= verdict is False
        self._look_again(key, until)

    def _verdict(self, job: Job[Paused], until: _Until) -> bool | None:
        case = Case(trigger=job.data.firing.trigger)
        return self._engine.conditions.of_all(until.step.wait_until, case)

    def _on_due(self, job: Job[Paused], late: bool) -> None:
        until, rule = self._until.get(job.id), self._rule(job)
        if not until or until.step.continue_on_timeout or not rule:
            self._go_on(job, overdue=late)
        elif late or not until.step.timeout_seconds or self._verdict(job, until) is None:
            self._give_up(job, rule, "what it waited for was not seen to happen")
        else:
            self._end(job)
            state = self._engine.wording.state(until.step.wait_until)
            self._engine.runner.record(rule, "skipped", note=f"It gave up waiting until {state}.")

    def _go_on(self, job: Job[Paused], *, overdue: bool) -> None:
        async def run() -> None:
            if overdue:
                await settled(self._sdk)
            if self._jobs.get(job.id) is job and (rule := self._rule(job)):
                cause = structs.replace(
                    paused.cause,
                    channel=RULES_CHANNEL,
                    via="rule",
                    id=new_id(),
                    asked_at=time.monotonic(),
                )
                late = overdue or paused.overdue
                place = Place(self._stops[rule.id], paused.next, job, late, due)
                context = Context(rule, cause, paused.firing, paused.firing.trigger)
                await self._engine.runner.run(context, place)
            if self._jobs.get(job.id) is job:
                self._end(job)

        paused, due = job.data, min(job.due or 0, self._sdk.clock.time())
        self._unwatch(job.id)
        if self._going_on.get(job.id) is not job:  # its timeout may come meanwhile
            self._going_on[job.id] = job  # it stays stored, so that a crash makes it late
            self._sdk.spawn(run())

    def _give_up(self, job: Job[Paused], rule: Rule, why: str) -> None:
        def told(steps: list[Step]) -> str:
            wishes = self._engine.wording.steps(tuple(steps))
            return sentence(f"after a wait I was to {wishes}, but {why}. I have not done it")

        self._end(job)
        self._engine.runner.record(rule, "missed", note=sentence(f"it did not go on: {why}"))
        if steps := self._rest(job, rule):
            self._engine.runner.report(rule, f"unfinished {job.id}", told, steps)

    def _end(self, job: Job[Paused]) -> None:
        self._unwatch(job.id)
        self._going_on.pop(job.id, None)
        self._jobs.remove(job.id)
        self._scheduler.flush_soon()
