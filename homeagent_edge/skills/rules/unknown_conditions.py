"""Holds a safety rule whose condition is unknown, until that condition's device reports."""

from typing import TYPE_CHECKING

from msgspec import Struct, structs

from homeagent_edge.contracts.kernel import STATUS
from homeagent_edge.contracts.rules import Rule, Step, all_steps
from homeagent_edge.contracts.scheduler import SCHEDULER, Job
from homeagent_edge.sdk import Event, Role
from homeagent_edge.text.words import sentence

from .firing import Firing
from .missed import SETTLE_SECONDS
from .readings import ALARMS
from .registry import Case
from .subscriptions import Subscriptions

if TYPE_CHECKING:
    from .engine import Engine

WAIT_SECONDS = 12 * 3600
PROMPT_SECONDS = 60
"""A condition that is known this soon has made nothing late."""


class Waiting(Struct, frozen=True):
    firing: Firing
    since: float
    steps: tuple[int, ...]
    """Those that nobody has overruled meanwhile."""


class Undecided:
    def __init__(self, engine: "Engine") -> None:
        self._engine, self._sdk, self._home = engine, (sdk := engine.sdk), engine.home
        self._rules, self._runner, self._conditions = engine.rules, engine.runner, engine.conditions
        events = "device_state", "device_available", "devices_changed", "rules_changed"
        self._events = Subscriptions(
            sdk, dict.fromkeys(events, self._judge) | {"action": self._on_action}
        )
        self._scheduler, self._status = sdk.services.get(SCHEDULER), sdk.services.get(STATUS)

    async def open(self) -> None:
        def on_due(job: Job[Waiting], late: bool) -> None:
            self._sdk.spawn(self._expire(job))

        self._jobs = await self._scheduler.open("rules/undecided", Waiting, on_due)
        self._sdk.own(self._jobs.close)
        self._events.keep(self._jobs.all())

    def holds_back(self, rule: Rule, firing: Firing) -> bool:
        """Only a rule that answers an alarm, or that locks, closes or switches off, is kept."""
        definition, now = rule.definition, self._sdk.clock.time()
        if not self._conditions.wait_for_device(definition.only_if, Case(trigger=firing.trigger)):
            return False
        if not (_is_alarm(rule) or any(step.shuts(self._home) for step in definition.steps)):
            return False
        steps = definition.then
        waiting = Waiting(structs.replace(firing, late=True), now, tuple(range(len(steps))))
        self._jobs.put(Job(rule.id, waiting), WAIT_SECONDS)
        self._events.keep(True)
        self._scheduler.flush_soon()
        self._warn(rule)
        return True

    def _verdict(self, rule: Rule, waiting: Waiting) -> bool | None:
        """Its times are judged as they were when it fired."""
        case = Case(waiting.since, waiting.firing.trigger)
        return self._conditions.of_all(rule.definition.only_if, case)

    def _warn(self, rule: Rule) -> None:
        text = sentence(f"{self._runner.label(rule)} waits for a device that its condition needs")
        self._status.warn(self._sdk.name, f"undecided {rule.id}", text, Role.MEMBER)

    def _judge(self, event: Event) -> None:
        for job in self._jobs.all():
            rule = self._rules.get(job.id)
            if not rule or rule.definition.paused or job.restored:
                self._end(job)
            elif self._verdict(rule, job.data) is not None:
                self._end(job)
                self._run(rule, job.data)
            elif event.type == "devices_changed":  # as after a start, when names are known again
                self._warn(rule)

    def _run(self, rule: Rule, waiting: Waiting) -> None:
        """Long after it fired, it only locks, closes and turns off."""
        firing, then = waiting.firing, rule.definition.then
        key = firing.key(rule)
        if not self._verdict(rule, waiting) or (key and not self._engine.still_wants(key)):
            return
        timely = firing.holds(rule) or self._sdk.clock.time() - waiting.since <= PROMPT_SECONDS
        steps = tuple(
            n for n in waiting.steps if n < len(then) and (timely or self._is_safe(then[n]))
        )
        if steps != waiting.steps:
            self._report(rule, "did not do all that it should: its condition was known too late")
        if steps:
            self._engine.fire(rule, structs.replace(firing, steps=steps))

    def _is_safe(self, step: Step) -> bool:
        return all(one.shuts(self._home) for one in all_steps([step]) if one.acts)

    def _on_action(self, event: Event) -> None:
        """A person's later command says what is wanted now, except against an alarm."""
        action, cause = event.payload["action"], event.payload["cause"]
        if cause.via in ("rule", "timer") or action.status in ("scheduled", "awaiting_approval"):
            return
        for job in self._jobs.all():
            if (rule := self._rules.get(job.id)) and not _is_alarm(rule):
                moved = {n for n, s in enumerate(rule.definition.then) if s.device == action.device}
                if left := tuple(n for n in job.data.steps if n not in moved):
                    self._jobs.update(job.id, structs.replace(job.data, steps=left))
                else:
                    self._end(job)

    async def _expire(self, job: Job[Waiting]) -> None:
        await self._sdk.clock.sleep(SETTLE_SECONDS)  # after a start, for the devices' names
        if self._jobs.get(job.id):
            self._end(job)
            if rule := self._rules.get(job.id):
                self._report(rule, "did not run: its condition's device never reported")

    def _report(self, rule: Rule, what: str) -> None:
        text = sentence(f"{self._runner.label(rule)} {what}")
        self._status.report(self._sdk.name, f"not run {rule.id}", text)

    def _end(self, job: Job[Waiting]) -> None:
        self._jobs.remove(job.id)
        self._scheduler.flush_soon()
        self._events.keep(self._jobs.all())
        self._sdk.status.clear(f"undecided {job.id}")


def _is_alarm(rule: Rule) -> bool:
    return any(trigger.property in ALARMS for trigger in rule.definition.triggers)
