"""Holds the saved rules, and connects each to its triggers."""

import asyncio
import contextlib
from collections import deque
from datetime import timedelta, tzinfo
from functools import partial

from msgspec import structs

from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.kernel import SETTINGS, STATUS
from homeagent_edge.contracts.rules import Phrase, Rule
from homeagent_edge.contracts.scheduler import SCHEDULER, WALL_CLOCK
from homeagent_edge.sdk import Actor, ConflictError, Event, HubError, Origin, Sdk, StorageError
from homeagent_edge.text import names
from homeagent_edge.text.words import sentence

from .conditions import ALARMS, Conditions
from .missed import Miss, MissedRuns
from .resending import Resender
from .runner import KEPT_RUNS, Firing, Run, Runner
from .schedule import NOT_YET, Schedule
from .sun import Sun
from .triggers import TriggerIndex
from .unknown_conditions import Undecided
from .validation import triggers
from .watch_alerts import Alerts
from .wording import Wording

MAX_RULES = 5000
MAX_RUNNING = 5000


def _spoken(phrase: str) -> str:
    """Speech recognisers write "good night" as readily as "goodnight"."""
    return "".join(filter(str.isalnum, names.fold(phrase))) or phrase


def _listens_to(rule: Rule) -> object:
    return rule.definition.when, rule.definition.or_when, rule.definition.paused


class Engine:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk, home = sdk, sdk.services.get(HOME)
        self.rules: dict[str, Rule] = {}
        self.sun, self.wording = Sun(sdk), Wording(home, sdk.services.get(SETTINGS))
        self._conditions = Conditions(sdk.clock, home, self.sun, sdk.services.get(WALL_CLOCK))
        self._resender = Resender(sdk, self.still_wants)
        self.runner = Runner(sdk, self._conditions, self.wording, self._resender)
        self.schedule = Schedule(
            sdk, self.sun, partial(self._fire, firing=Firing()), self._on_missed
        )
        self._missed = MissedRuns(
            sdk, self.runner, self._conditions, self.wording, self.schedule.due_since
        )
        self._undecided = Undecided(
            sdk, self.rules, self.runner, self._conditions, self._fire, self.still_wants
        )
        self._alerts = Alerts(sdk)
        self._triggers = TriggerIndex(sdk, self._fire, self._on_missed)
        self._phrases: dict[str, dict[str, Phrase]] = {}
        self._writing = asyncio.Lock()
        self._running = 0
        self._whereabouts = self._where()
        sdk.events.subscribe("settings_changed", self._on_settings)
        sdk.events.subscribe("user_removed", self._on_user_removed)

    async def load(self) -> None:
        stored = await self._sdk.storage.items(Rule, "rule/")
        with self._sdk.services.get(SCHEDULER).holding():
            await self._triggers.open()
            await self.schedule.open()
            await self._resender.open()
            await self._undecided.open()
            for rule in stored.values():
                self._enter(rule, fresh=False)

    def all(self) -> list[Rule]:
        return list(self.rules.values())

    def visible_to(self, viewer: Actor) -> list[Rule]:
        return [shown for rule in self.rules.values() if (shown := rule.shown_to(viewer))]

    def still_wants(self, firing: str) -> bool:
        rule_id, since, held = firing.split(" ")
        rule = self.rules.get(rule_id)
        if not rule or str(rule.since) != since:  # it has been edited, paused or deleted
            return False
        return not held or (
            self._triggers.still_met(rule, int(held))
            and not any(map(self._conditions.fails, rule.definition.only_if))
        )

    def dated(self, rule: Rule) -> Rule:
        """As saved now."""
        trusted = self._sdk.services.get(WALL_CLOCK).trusted
        return structs.replace(rule, since=self._sdk.clock.time() if trusted else NOT_YET)

    def describe(self, rule: Rule) -> str:
        return sentence(self.wording.rule(rule.definition))

    def phrases(self) -> list[Phrase]:
        return [phrase for alike in self._phrases.values() for phrase in alike.values()]

    def phrase(self, text: str) -> Phrase | None:
        return next(iter(self._phrases.get(_spoken(text), {}).values()), None)

    def with_phrase(self, text: str) -> list[Rule]:
        return [self.rules[key] for key in self._phrases.get(_spoken(text), ())]

    async def swap(self, key: str, before: Rule | None, after: Rule | None) -> None:
        """Add, replace or delete one rule, provided that nobody else has just changed it."""
        async with self._writing:
            if self.rules.get(key) is not before:
                raise ConflictError("that rule has been changed or deleted since, so I left it")
            if after is None:
                await self._sdk.storage.delete(f"rule/{key}")
            elif before or len(self.rules) < MAX_RULES:
                await self._sdk.storage.set(f"rule/{key}", after)
            else:
                raise ConflictError(f"there are {MAX_RULES} rules already; delete one first")
            self._exchange(before, after)
        self._sdk.events.publish("rules_changed", {"rule": key})

    async def run_for(self, rule: Rule, asker: Origin, *, trial: bool) -> Run:
        if held_back := self.runner.hindrance(rule, asker.chain, trial=trial):
            return held_back
        if not trial:
            self._use_up(rule)
        cause = self.runner.cause(rule, asker.chain, asker)
        return await self.runner.run(rule, cause, None, trial=trial)

    def _exchange(self, before: Rule | None, after: Rule | None) -> None:
        if before and after and _listens_to(before) == _listens_to(after):
            self.rules[after.id] = after
            self._triggers.rename(after)
            self.schedule.rename(after)
            self._sdk.status.clear(f"loop {after.id}")
            return
        if before:
            self._leave(before, after)
        if after:
            self._enter(after, fresh=True)

    def _enter(self, rule: Rule, *, fresh: bool) -> None:
        self.rules[rule.id] = rule
        self.runner.runs.setdefault(rule.id, deque(maxlen=KEPT_RUNS))
        if rule.definition.paused:
            return
        self._triggers.add(rule, fresh=fresh)
        self.schedule.add(rule, fresh=fresh)
        for phrase in filter(None, (trigger.phrase for trigger in triggers(rule.definition))):
            self._phrases.setdefault(_spoken(phrase), {})[rule.id] = Phrase(phrase, rule.id)

    def _leave(self, rule: Rule, successor: Rule | None) -> None:
        goes_on = bool(successor and not successor.definition.paused)
        self._triggers.remove(rule, keep_readings=goes_on)
        self.schedule.remove(rule, keep_progress=goes_on)
        for key in {_spoken(trigger.phrase) for trigger in triggers(rule.definition)}:
            if self._phrases.get(key, {}).pop(rule.id, None) and not self._phrases[key]:
                del self._phrases[key]
        self._sdk.status.clear(f"loop {rule.id}")
        self._alerts.forget(rule)
        if not successor:
            self.rules.pop(rule.id, None)
            self.runner.forget(rule)

    def _fire(self, rule: Rule, firing: Firing) -> asyncio.Task[None] | None:
        judged = firing.steps is not None
        if self.rules.get(rule.id) is not rule:
            return None
        if not judged and self._undecided.holds_back(rule, firing):
            return None
        if self.runner.hindrance(rule, firing.chain, trial=judged):
            return None
        if rule.cooldown and self._alerts.rests(rule):
            return None
        if self._running >= MAX_RUNNING:
            self.runner.record(rule, "problem", note="Too many rules were still running.")
            return None
        self._running += 1
        running = self._sdk.spawn(self._run(rule, firing))
        self._use_up(rule, after=running)
        return running

    async def _run(self, rule: Rule, firing: Firing) -> None:
        try:
            cause = self.runner.cause(rule, firing.chain)
            if rule.cooldown:
                await self._alerts.wake(rule, firing, cause)
                self.runner.record(rule, "ran")
            else:
                await self.runner.run(rule, cause, firing)
        finally:
            self._running -= 1

    def _use_up(self, rule: Rule, after: asyncio.Task[None] | None = None) -> None:
        async def erase() -> None:
            if after:
                await after
            async with self._writing:
                with contextlib.suppress(StorageError):  # the store has reported it
                    await self._sdk.storage.delete(f"rule/{rule.id}")

        if rule.definition.once:
            self._leave(rule, None)
            self._sdk.spawn(erase())
            self._sdk.events.publish("rules_changed", {"rule": rule.id})

    async def _on_missed(self, rule: Rule, miss: Miss) -> None:
        """One that was for once is paused: it must not run a day late, nor be lost."""
        await self._missed.handle(rule, miss)
        if rule.definition.once and (miss.restored or self._missed.is_recent(miss)):
            paused = structs.replace(rule, definition=structs.replace(rule.definition, paused=True))
            with contextlib.suppress(HubError):
                await self.swap(rule.id, rule, paused)

    async def _on_user_removed(self, event: Event) -> None:
        """Nobody else could see their reminders, or delete them."""
        for rule in self.all():
            if rule.only_reminds and rule.audience == event.payload["id"]:
                await self.swap(rule.id, rule, None)
                for name in {it.property for it in triggers(rule.definition)}.intersection(ALARMS):
                    text = f"A rule for {name.replace('_', ' ')} went with the person whom it told."
                    self._sdk.services.get(STATUS).report(self._sdk.name, f"gone {rule.id}", text)

    def _where(self) -> tuple[tzinfo | None, object]:
        return self._sdk.clock.zone, self.sun.exact and self.sun.place

    def _on_settings(self, event: Event) -> None:
        if (whereabouts := self._where()) != self._whereabouts:
            now, (before, _) = self._sdk.clock.local(), self._whereabouts
            offsets = [
                moment.utcoffset() or timedelta() for moment in (now, now.astimezone(before))
            ]
            self._whereabouts = whereabouts
            self.schedule.rethink((offsets[0] - offsets[1]).total_seconds())
