"""The saved rules, and what sets each of them off."""

import asyncio
import contextlib
from collections import deque
from functools import partial

from msgspec import structs

from homeagent_edge.sdk import Actor, ConflictError, Event, HubError, Origin, Sdk, StorageError
from homeagent_edge.sdk._hub import names
from homeagent_edge.sdk._hub.home import HOME
from homeagent_edge.sdk._hub.kernel import SETTINGS
from homeagent_edge.sdk._hub.rules import Phrase, Rule
from homeagent_edge.sdk._hub.scheduler import SCHEDULER, WALL_CLOCK
from homeagent_edge.sdk._hub.words import sentence

from .checking import triggers
from .missed import Miss, MissedRuns
from .readings import Conditions
from .resending import Resender
from .runner import KEPT_RUNS, Firing, Run, Runner
from .schedule import NOT_YET, Schedule
from .sky import Sky
from .watches import Watches
from .wording import Wording

MOST_RULES = 5000
MOST_RUNNING = 5000


def _spoken(phrase: str) -> str:
    """Speech recognisers write "good night" as readily as "goodnight"."""
    return "".join(filter(str.isalnum, names.fold(phrase))) or phrase


class Engine:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk, home = sdk, sdk.services.get(HOME)
        self.rules: dict[str, Rule] = {}
        self.sky, self.wording = Sky(sdk), Wording(home, sdk.services.get(SETTINGS))
        self._conditions = Conditions(sdk.clock, home, self.sky, sdk.services.get(WALL_CLOCK))
        self._resender = Resender(sdk, self.still_wants)
        self.runner = Runner(sdk, self._conditions, self.wording, self._resender)
        self._missed = MissedRuns(sdk, self.runner, self._conditions, self.wording)
        self.schedule = Schedule(
            sdk, self.sky, partial(self._fire, firing=Firing()), self._on_missed
        )
        self._watches = Watches(sdk, self._fire, self._on_missed)
        self._phrases: dict[str, dict[str, Phrase]] = {}
        self._writing = asyncio.Lock()
        self._running = 0
        self._whereabouts = self._where()
        sdk.events.subscribe("settings_changed", self._on_settings)
        sdk.events.subscribe("user_removed", self._on_user_removed)

    async def load(self) -> None:
        stored = await self._sdk.storage.items(Rule, "rule/")
        with self._sdk.services.get(SCHEDULER).holding():
            await self._watches.open()
            await self.schedule.open()
            await self._resender.open()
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
            self._watches.still_met(rule, int(held))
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
            elif before or len(self.rules) < MOST_RULES:
                await self._sdk.storage.set(f"rule/{key}", after)
            else:
                raise ConflictError(f"there are {MOST_RULES} rules already; delete one first")
            if before:
                self._leave(before, after)
            if after:
                self._enter(after, fresh=True)
        self._sdk.events.publish("rules_changed", {"rule": key})

    async def run_for(self, rule: Rule, asker: Origin, *, trial: bool) -> Run:
        if held_back := self.runner.hindrance(rule, asker.chain, trial=trial):
            return held_back
        if not trial:
            self._use_up(rule)
        cause = self.runner.cause(rule, asker.chain, asker)
        return await self.runner.run(rule, cause, None, trial=trial)

    def _enter(self, rule: Rule, *, fresh: bool) -> None:
        self.rules[rule.id] = rule
        self.runner.runs.setdefault(rule.id, deque(maxlen=KEPT_RUNS))
        if rule.definition.paused:
            return
        self._watches.add(rule, fresh=fresh)
        self.schedule.add(rule, fresh=fresh)
        for phrase in filter(None, (trigger.phrase for trigger in triggers(rule.definition))):
            self._phrases.setdefault(_spoken(phrase), {})[rule.id] = Phrase(phrase, rule.id)

    def _leave(self, rule: Rule, successor: Rule | None) -> None:
        goes_on = bool(successor and not successor.definition.paused)
        self._watches.remove(rule, keep_readings=goes_on)
        self.schedule.remove(rule, keep_progress=goes_on)
        for key in {_spoken(trigger.phrase) for trigger in triggers(rule.definition)}:
            if self._phrases.get(key, {}).pop(rule.id, None) and not self._phrases[key]:
                del self._phrases[key]
        self._sdk.status.clear(f"loop {rule.id}")
        if not successor:
            self.rules.pop(rule.id, None)
            self.runner.forget(rule)

    def _fire(self, rule: Rule, firing: Firing) -> asyncio.Task[None] | None:
        if self.rules.get(rule.id) is not rule or self.runner.hindrance(rule, firing.chain):
            return None
        if self._running >= MOST_RUNNING:
            self.runner.record(rule, "problem", note="Too many rules were still running.")
            return None
        self._running += 1
        running = self._sdk.spawn(self._run(rule, firing))
        self._use_up(rule, after=running)
        return running

    async def _run(self, rule: Rule, firing: Firing) -> None:
        try:
            await self.runner.run(rule, self.runner.cause(rule, firing.chain), firing)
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

    def _where(self) -> object:
        return self._sdk.clock.zone, self.sky.exact and self.sky.place

    def _on_settings(self, event: Event) -> None:
        if (whereabouts := self._where()) != self._whereabouts:
            self._whereabouts = whereabouts
            self.schedule.rethink()
