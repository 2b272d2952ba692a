"""Handles a rule whose time passed while the hub was off."""

import contextlib
from collections.abc import Callable

from msgspec import Struct

from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.rules import Rule, Step
from homeagent_edge.contracts.timers import MISSED_BECAUSE, RESTORED_BECAUSE, TIMERS, Command
from homeagent_edge.sdk import HubError, Sdk
from homeagent_edge.text.times import moment_in_words
from homeagent_edge.text.words import sentence

from .conditions import Conditions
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
    rezoned: bool = False
    """A new time zone has put it in the past."""


class MissedRuns:
    def __init__(
        self,
        sdk: Sdk,
        runner: Runner,
        conditions: Conditions,
        wording: Wording,
        due_since: Callable[[float], list[tuple[Rule, float]]],
    ) -> None:
        self._due_since = due_since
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
        if known and fresh and not (miss.restored or miss.rezoned):
            left = [rest for step in left for rest in self._catch_up(rule, step, miss.latest)]
        if not left:
            return
        why = RESTORED_BECAUSE if miss.restored else MISSED_BECAUSE
        why = "the time zone changed" if miss.rezoned else why

        def told(steps: list[Step]) -> str:
            wishes = self._wording.steps(tuple(steps))
            return sentence(f"I was to {wishes} {when}, but {why}. I have not done it late")

        self._runner.report(rule, f"missed {rule.id}", told, left)
        await self._sdk.clock.sleep(SETTLE_SECONDS)
        while not self._sdk.ready:
            await self._sdk.clock.sleep(1)
        # Again, as only now have the drivers given their devices' names.
        self._runner.report(rule, f"missed {rule.id}", told, left)
        await self._runner.tell_maker(rule, told(left), self._runner.cause(rule, ()), missed=True)

    def _catch_up(self, rule: Rule, step: Step, due: float) -> list[Step]:
        """Returns what is not done."""
        cause = self._runner.towards_maker(rule, self._runner.cause(rule, ()))
        return [
            one
            for one in self._expanded(step)
            if not one.shuts(self._home)
            or self._is_superseded(one, due)
            or self._timers.catch_up([Command(one.device, one.set)], due, cause)
        ]

    def _is_superseded(self, step: Step, due: float) -> bool:
        """A freezer that was to come on again since must not be left off. Doors are still shut."""
        return "locked" not in step.set and any(
            later.device == step.device and not (later.shuts(self._home) or later.for_seconds)
            for rule, at in self._due_since(due)
            if step.device not in rule.may_open
            and all(self._conditions.in_window(one, at) for one in rule.definition.only_if)
            for one in rule.definition.then
            for later in self._expanded(one)
        )

    def _expanded(self, step: Step) -> list[Step]:
        with contextlib.suppress(HubError):  # a scene that is gone
            return self._runner.expanded(step)
        return [step]
