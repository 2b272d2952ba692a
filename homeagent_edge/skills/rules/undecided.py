"""Holds a safety rule whose condition is unknown, until that condition's device reports."""

from collections.abc import Callable

from msgspec import structs

from homeagent_edge.contracts.kernel import STATUS
from homeagent_edge.contracts.rules import Rule
from homeagent_edge.contracts.scheduler import SCHEDULER, Job
from homeagent_edge.sdk import Event, Role, Sdk
from homeagent_edge.text.words import sentence

from .conditions import ALARMS, Conditions
from .runner import Firing, Runner
from .validation import triggers

WAIT_SECONDS = 12 * 3600


class Undecided:
    def __init__(
        self,
        sdk: Sdk,
        rules: dict[str, Rule],
        runner: Runner,
        conditions: Conditions,
        fire: Callable[[Rule, Firing], object],
        still_wants: Callable[[str], bool],
    ) -> None:
        self._sdk, self._rules, self._runner, self._conditions = sdk, rules, runner, conditions
        self._fire, self._still_wants = fire, still_wants
        self._scheduler, self._status = sdk.services.get(SCHEDULER), sdk.services.get(STATUS)

    async def open(self) -> None:
        self._jobs = await self._scheduler.open("rules/undecided", Firing, self._give_up)
        self._sdk.own(self._jobs.close)
        for event in ("device_state", "device_available", "rules_changed"):
            self._sdk.events.subscribe(event, self._judge)

    def holds_back(self, rule: Rule, firing: Firing) -> bool:
        """Only a rule that answers an alarm, or that locks, closes or switches off, is kept."""
        definition = rule.definition
        alarm = any(trigger.property in ALARMS for trigger in triggers(definition))
        if not (self._is_unknown(rule) and (alarm or any(s.shuts for s in definition.then))):
            return False
        self._jobs.put(Job(rule.id, structs.replace(firing, late=True)), WAIT_SECONDS)
        self._scheduler.flush_soon()
        text = sentence(f"{self._runner.label(rule)} waits for a device that its condition needs")
        self._status.warn(self._sdk.name, f"undecided {rule.id}", text, Role.MEMBER)
        return True

    def _is_unknown(self, rule: Rule) -> bool:
        only_if, conditions = rule.definition.only_if, self._conditions
        return not (all(map(conditions.holds, only_if)) or any(map(conditions.fails, only_if)))

    def _judge(self, event: Event) -> None:
        for job in self._jobs.all():
            rule = self._rules.get(job.id)
            if not rule or rule.definition.paused or job.restored:
                self._end(job)
            elif not self._is_unknown(rule):
                self._end(job)
                if not (key := job.data.key(rule)) or self._still_wants(key):
                    self._fire(rule, job.data)

    def _give_up(self, job: Job[Firing], late: bool) -> None:
        self._end(job)
        if rule := self._rules.get(job.id):
            text = f"{self._runner.label(rule)} did not run: its condition's device never reported"
            self._status.report(self._sdk.name, f"undecided {job.id}", sentence(text))

    def _end(self, job: Job[Firing]) -> None:
        self._jobs.remove(job.id)
        self._scheduler.flush_soon()
        self._sdk.status.clear(f"undecided {job.id}")
