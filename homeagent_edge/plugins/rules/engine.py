"""The saved rules, and what sets each of them off."""

import asyncio
import contextlib
from collections import deque

from msgspec import structs

from homeagent_edge.sdk import ConflictError, Event, HubError, Origin, Sdk, StorageError
from homeagent_edge.sdk._hub import names
from homeagent_edge.sdk._hub.home import HOME
from homeagent_edge.sdk._hub.kernel import SETTINGS
from homeagent_edge.sdk._hub.rules import Phrase, Rule
from homeagent_edge.sdk._hub.timers import TIMERS, WALL_CLOCK, Command
from homeagent_edge.sdk._hub.times import moment_in_words
from homeagent_edge.sdk._hub.words import sentence

from .checking import triggers
from .readings import Conditions
from .runner import KEPT_RUNS, Run, Runner
from .schedule import Schedule
from .sky import Sky
from .watches import Handover, Watches
from .wording import Wording

MOST_RULES = 5000
MOST_RUNNING = 5000
_HANDOVER = "handover"


def _spoken(phrase: str) -> str:
    """Speech recognisers write "good night" as readily as "goodnight"."""
    return "".join(filter(str.isalnum, names.fold(phrase))) or phrase


class Engine:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk, home = sdk, sdk.services.get(HOME)
        self.rules: dict[str, Rule] = {}
        self.sky, self.wording = Sky(sdk), Wording(home, sdk.services.get(SETTINGS))
        self._conditions = Conditions(sdk.clock, home, self.sky, sdk.services.get(WALL_CLOCK))
        self.runner = Runner(sdk, self._conditions, self.wording)
        self.schedule = Schedule(sdk, self.sky, self._on_time, self._on_missed)
        self._watches = Watches(sdk, self._fire)
        self._phrases: dict[str, dict[str, Phrase]] = {}
        self._writing = asyncio.Lock()
        self._running = 0
        self._whereabouts = self._where()
        sdk.events.subscribe("settings_changed", self._on_settings)

    async def load(self) -> None:
        stored = await self._sdk.storage.items(Rule, "rule/")
        handover = await self._sdk.storage.get(_HANDOVER, Handover)
        for rule in stored.values():
            self._enter(rule, fresh=False)
        if handover:
            self._watches.take_over(handover)
            self._sdk.spawn(self._erase(_HANDOVER))  # after a power cut it would be stale

    async def close(self) -> None:
        handover = self._watches.hand_over()
        if handover.values or handover.holds:
            with contextlib.suppress(StorageError):
                await self._sdk.storage.set(_HANDOVER, handover)

    def all(self) -> list[Rule]:
        return list(self.rules.values())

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
                self._leave(before, for_good=after is None)
            if after:
                self._enter(after, fresh=True)
        self._sdk.events.publish("rules_changed", {"rule": key})

    async def run_for(self, rule: Rule, asker: Origin, *, trial: bool) -> Run:
        if held_back := self.runner.hindrance(rule, asker.chain, trial=trial):
            return held_back
        if not trial:
            self._use_up(rule)
        cause = self.runner.cause(rule, asker.chain, asker)
        return await self.runner.run(rule, cause, asked=True, trial=trial)

    def _enter(self, rule: Rule, *, fresh: bool) -> None:
        self.rules[rule.id] = rule
        self.runner.runs.setdefault(rule.id, deque(maxlen=KEPT_RUNS))
        if rule.definition.paused:
            return
        self._watches.add(rule, fresh=fresh)
        self.schedule.add(rule)
        for phrase in filter(None, (trigger.phrase for trigger in triggers(rule.definition))):
            self._phrases.setdefault(_spoken(phrase), {})[rule.id] = Phrase(phrase, rule.id)

    def _leave(self, rule: Rule, *, for_good: bool) -> None:
        self._watches.remove(rule)
        self.schedule.remove(rule)
        for key in {_spoken(trigger.phrase) for trigger in triggers(rule.definition)}:
            if self._phrases.get(key, {}).pop(rule.id, None) and not self._phrases[key]:
                del self._phrases[key]
        self._sdk.status.clear(f"loop {rule.id}")
        if for_good:
            self.rules.pop(rule.id, None)
            self.runner.forget(rule)

    def _fire(self, rule: Rule, chain: tuple[str, ...]) -> None:
        if self.rules.get(rule.id) is not rule or self.runner.hindrance(rule, chain):
            return
        if self._running >= MOST_RUNNING:
            self.runner.record(rule, "problem", note="Too many rules were still running.")
            return
        self._running += 1
        self._sdk.spawn(self._run(rule, chain))
        self._use_up(rule)

    async def _run(self, rule: Rule, chain: tuple[str, ...]) -> None:
        try:
            await self.runner.run(rule, self.runner.cause(rule, chain), asked=False)
        finally:
            self._running -= 1

    def _use_up(self, rule: Rule) -> None:
        if rule.definition.once:
            self._leave(rule, for_good=True)
            self._sdk.spawn(self._erase(f"rule/{rule.id}"))
            self._sdk.events.publish("rules_changed", {"rule": rule.id})

    async def _erase(self, key: str) -> None:
        async with self._writing:
            with contextlib.suppress(StorageError):  # the store has reported it
                await self._sdk.storage.delete(key)

    def _on_time(self, rule: Rule, moment: float) -> None:
        async def run() -> None:
            await self._mark_done(rule, moment)
            self._fire(rule, ())

        self._sdk.spawn(run())

    def _on_missed(self, rule: Rule, moment: float) -> None:
        async def catch_up() -> None:
            await self._mark_done(rule, moment)
            when = moment_in_words(self._sdk.clock, moment)
            self.runner.record(rule, "missed", note=f"The hub missed its time {when}.")
            if rule.definition.only_if:  # whether they held at the time is not known
                return
            commands = []
            for step in rule.definition.then:
                with contextlib.suppress(HubError):  # a scene that is gone
                    steps = self.runner.expanded(step)
                    commands += [
                        Command(s.device, s.set) for s in steps if s.set and not s.for_seconds
                    ]
            if any(command.set == {"on": False} for command in commands):
                to = self.runner.towards_maker(rule, self.runner.cause(rule, ()))
                self._sdk.services.get(TIMERS).catch_up(commands, moment, to)
                self._use_up(rule)

        self._sdk.spawn(catch_up())

    async def _mark_done(self, rule: Rule, moment: float) -> None:
        """On the disk before it runs, so that neither a restart nor a clock set back repeats it."""
        async with self._writing:
            if self.rules.get(rule.id) is rule:
                with contextlib.suppress(StorageError):
                    await self._sdk.storage.set(
                        f"rule/{rule.id}", structs.replace(rule, since=moment)
                    )

    def _where(self) -> object:
        return self._sdk.clock.zone, self.sky.exact and self.sky.place

    def _on_settings(self, event: Event) -> None:
        if (whereabouts := self._where()) != self._whereabouts:
            self._whereabouts = whereabouts
            self.schedule.rethink()
