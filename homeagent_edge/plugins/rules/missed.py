"""A rule whose time passed while the hub was off. What makes the home safe is done late."""

import contextlib

from msgspec import Struct

from homeagent_edge.sdk import HubError, Sdk
from homeagent_edge.sdk._hub.home import HOME
from homeagent_edge.sdk._hub.kernel import HOST
from homeagent_edge.sdk._hub.rules import Rule, Step
from homeagent_edge.sdk._hub.timers import MISSED_BECAUSE, RESTORED_BECAUSE, TIMERS, Command
from homeagent_edge.sdk._hub.times import moment_in_words
from homeagent_edge.sdk._hub.words import sentence

from .readings import Conditions
from .runner import Runner
from .wording import Wording

CATCH_UP_SECONDS = 12 * 3600
"""A time that was missed longer ago than this is only reported."""
MAX_GAP_SECONDS = 7 * 86400
"""After a longer gap nothing is done either, since the clock may be wrong."""
SETTLE_SECONDS = 3
"""For speakers to connect."""


class Miss(Struct, frozen=True):
    first: float
    latest: float
    restored: bool = False
    """It is from a backup, and may well have been run at the time."""


class MissedRuns:
    def __init__(self, sdk: Sdk, runner: Runner, conditions: Conditions, wording: Wording) -> None:
        self._sdk, self._runner, self._conditions, self._wording = sdk, runner, conditions, wording
        self._timers, self._home = sdk.services.get(TIMERS), sdk.services.get(HOME)

    def is_recent(self, miss: Miss) -> bool:
        return self._sdk.clock.time() - miss.first <= MAX_GAP_SECONDS

    async def handle(self, rule: Rule, miss: Miss) -> None:
        only_if, when = rule.definition.only_if, moment_in_words(self._sdk.clock, miss.latest)
        if not all(self._conditions.in_window(one, miss.latest) for one in only_if):
            return
        self._runner.record(rule, "missed", note=f"The hub missed its time {when}.")
        if miss.restored and not rule.definition.once:
            return  # the hub that made the backup ran it
        known = not any(one.device for one in only_if)  # else whether they held is not known
        fresh = self._sdk.clock.time() - miss.latest <= CATCH_UP_SECONDS and self.is_recent(miss)
        left = list(rule.definition.then)
        if known and fresh and not miss.restored:
            left = [rest for step in left for rest in self._catch_up(rule, step, miss.latest)]
        if not left:
            return
        why = RESTORED_BECAUSE if miss.restored else MISSED_BECAUSE

        def told(steps: list[Step]) -> str:
            wishes = self._wording.steps(tuple(steps))
            return sentence(f"I was to {wishes} {when}, but {why}. I have not done it late")

        self._runner.report(rule, f"missed {rule.id}", told, left)
        await self._sdk.clock.sleep(SETTLE_SECONDS)
        while not self._sdk.services.get(HOST).ready:
            await self._sdk.clock.sleep(1)
        await self._runner.tell_maker(rule, told(left), self._runner.cause(rule, ()), missed=True)

    def _catch_up(self, rule: Rule, step: Step, due: float) -> list[Step]:
        """Returns what is not done."""
        steps = [step]
        with contextlib.suppress(HubError):  # a scene that is gone
            steps = self._runner.expanded(step)
        cause = self._runner.towards_maker(rule, self._runner.cause(rule, ()))
        return [
            one
            for one in steps
            if not one.set
            or one.for_seconds
            or self._timers.catch_up([Command(one.device, one.set)], due, cause)
        ]
