"""Handles a rule whose time passed while the hub was off."""

import contextlib
from typing import TYPE_CHECKING

from msgspec import Struct

from homeagent_edge.contracts.rules import Rule, Step, all_steps
from homeagent_edge.contracts.timers import MISSED_BECAUSE, RESTORED_BECAUSE, TIMERS, Command
from homeagent_edge.sdk import HubError, Sdk
from homeagent_edge.text.times import moment_in_words
from homeagent_edge.text.words import sentence

from .registry import Context

if TYPE_CHECKING:
    from .engine import Engine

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


async def settled(sdk: Sdk) -> None:
    """Wait until the drivers have had time to give their devices."""
    await sdk.clock.sleep(SETTLE_SECONDS)
    await sdk.until_ready()


class MissedRuns:
    def __init__(self, engine: "Engine") -> None:
        self._engine, self._sdk, self._home = engine, engine.sdk, engine.home
        self._runner, self._conditions = engine.runner, engine.conditions
        self._timers = engine.sdk.services.get(TIMERS)

    def is_recent(self, miss: Miss) -> bool:
        return self._sdk.clock.time() - miss.first <= MAX_GAP_SECONDS

    async def handle(self, rule: Rule, miss: Miss) -> None:
        only_if, when = rule.definition.only_if, moment_in_words(self._sdk.clock, miss.latest)
        if (held := self._conditions.at(only_if, miss.latest)) is False:
            return
        self._runner.record(rule, "missed", note=f"The hub missed its time {when}.")
        if miss.restored and not rule.definition.once:
            return  # the hub that made the backup ran it
        definition = rule.definition
        lasting = not any(trigger.until for trigger in definition.triggers)
        fresh = self._sdk.clock.time() - miss.latest <= CATCH_UP_SECONDS and self.is_recent(miss)
        left = list(definition.then)
        if held and lasting and fresh and not (miss.restored or miss.rezoned):
            left = self._catch_up_all(rule, left, miss.latest)
        if not left:
            return
        why = RESTORED_BECAUSE if miss.restored else MISSED_BECAUSE
        why = "the time zone changed" if miss.rezoned else why

        def told(steps: list[Step]) -> str:
            wishes = self._engine.wording.steps(tuple(steps))
            return sentence(f"I was to {wishes} {when}, but {why}. I have not done it late")

        self._runner.report(rule, f"missed {rule.id}", told, left)
        await settled(self._sdk)
        # Again, as only now have the drivers given their devices' names.
        self._runner.report(rule, f"missed {rule.id}", told, left)
        await self._runner.tell_maker(rule, told(left), self._runner.cause(rule, ()), missed=True)

    async def after_wait(self, context: Context, steps: list[Step], due: float) -> str:
        """The steps after a wait that ended unseen. Gives what to note of the run."""
        rule = context.rule
        if self._sdk.clock.time() - due <= MAX_GAP_SECONDS:
            steps = [rest for step in steps for rest in self._catch_up(rule, step, due)]

        def told(steps: list[Step]) -> str:
            wishes = self._engine.wording.steps(tuple(steps))
            return f"After a wait I was to {wishes}, but I missed its end. I have not done it late."

        if steps:
            self._runner.report(rule, f"missed {rule.id}", told, steps)
            await self._runner.tell_maker(rule, told(steps), context.cause, missed=True)
        return "The hub missed the end of its wait, so it only locked, closed and switched off."

    def _catch_up_all(self, rule: Rule, steps: list[Step], due: float) -> list[Step]:
        """Returns what is not done. What was to follow a wait is never done early."""
        left: list[Step] = []
        for place, step in enumerate(steps):
            due += step.wait_seconds
            open_ended = not (step.acts or step.wait_seconds)
            if step.waits and (open_ended or due > self._sdk.clock.time()):
                return left + steps[place:]
            if open_ended and any(one.waits or one.stop for one in all_steps([step])):
                return left + steps[place:]
            left += [] if step.wait_seconds else self._catch_up(rule, step, due)
        return left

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
            for rule, at in self._engine.schedule.due_since(due)
            if step.device not in rule.may_open
            and self._conditions.at(rule.definition.only_if, at) is not False
            for one in rule.definition.steps
            for later in self._expanded(one)
        )

    def _expanded(self, step: Step) -> list[Step]:
        with contextlib.suppress(HubError):  # a scene that is gone
            return self._engine.registry.action(step).expanded(step)
        return [step]
