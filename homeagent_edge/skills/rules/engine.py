"""Holds the saved rules, and connects each to its triggers."""

import asyncio
import contextlib
from collections import deque
from collections.abc import Sequence
from contextvars import ContextVar
from datetime import timedelta, tzinfo
from typing import Any

from msgspec import structs

from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.kernel import STATUS
from homeagent_edge.contracts.language import LANGUAGE, Plan
from homeagent_edge.contracts.rules import PartHandler, Phrase, PluginPart, Rule, Section
from homeagent_edge.contracts.scheduler import SCHEDULER, WALL_CLOCK
from homeagent_edge.sdk import (
    Actor,
    ConflictError,
    Event,
    HubError,
    Origin,
    Role,
    Sdk,
    StorageError,
    ToolCall,
    Undo,
)
from homeagent_edge.text.words import sentence

from .conditions import Conditions
from .dependents import needs
from .durations import Durations
from .firing import Firing, Run
from .guards import Guards
from .loops import Loops
from .missed import Miss, MissedRuns
from .parts import conditions, device_triggers, flow_actions, message_triggers, time_triggers
from .parts.alarm_trigger import AlarmClock
from .parts.device_actions import ChangeDevice, StartScene
from .parts.from_plugins import FromPlugin, PluginAction, PluginCondition, PluginTrigger
from .parts.speech_actions import Ask, SendMessage
from .put_back import PutBack
from .readings import ALARMS, Readings
from .registry import Case, Context, Registry
from .resending import Resender
from .runner import KEPT_RUNS, Runner
from .schedule import NOT_YET, Schedule
from .sun import Sun
from .triggers import TriggerIndex
from .unknown_conditions import Undecided
from .waiting import Waiting
from .watch_alerts import Alerts
from .windows import Windows
from .wording import Wording

MAX_RULES = 5000
MAX_RUNNING = 5000
_UNTAUGHT = ContextVar("untaught", default=False)

# Where two types claim a part, the first has it.
_TRIGGERS = (
    *(device_triggers.Press, device_triggers.AnyChange, time_triggers.TimeOfDay),
    *(time_triggers.Date, time_triggers.DayOfMonth, time_triggers.SeasonStart),
    *(device_triggers.Change, time_triggers.Interval, time_triggers.Startup, AlarmClock),
    *(message_triggers.Webhook, message_triggers.Topic, message_triggers.PluginEvent),
)
_CONDITIONS = (
    *(conditions.DeviceIs, conditions.AnyDeviceIs, conditions.Window, conditions.Dark),
    *(conditions.InSeason, conditions.BetweenDates, conditions.SetOffBy),
    *(conditions.AnyOf, conditions.AllOf, conditions.Not),
)
_ACTIONS = (
    *(StartScene, Ask, SendMessage, flow_actions.Wait, flow_actions.WaitUntil),
    *(flow_actions.If, flow_actions.Repeat, flow_actions.Stop),
)


def _listens_to(rule: Rule) -> object:
    definition = rule.definition
    return (
        definition.triggers,
        definition.paused,
        definition.skip_dates,
        rule.secret,
        definition.put_back and definition.then,
    )


class Engine:
    def __init__(self, sdk: Sdk) -> None:
        self.sdk = sdk
        self.home = sdk.services.get(HOME)
        self.rules: dict[str, Rule] = {}
        self.sun, self.readings, self.wording = Sun(sdk), Readings(sdk), Wording(self)
        self.windows, self.durations = Windows(sdk.clock, self.sun), Durations(sdk, self.readings)
        self.conditions, self.guards, self.loops = Conditions(self), Guards(self), Loops(self)
        self.runner, self.resender = Runner(self), Resender(sdk, self.still_wants)
        self.waiting, self.put_back, self.missed = Waiting(self), PutBack(self), MissedRuns(self)
        self.schedule, self.index = Schedule(self), TriggerIndex(self)
        self._undecided, self._alerts = Undecided(self), Alerts(sdk)
        self._phrases, self.change_device = message_triggers.SpokenPhrase(self), ChangeDevice(self)
        self._plugin_triggers, self._plugin_actions = PluginTrigger(self), PluginAction(self)
        self.plugin_conditions = PluginCondition(self)
        self.registry = Registry(
            [self._phrases, *(kind(self) for kind in _TRIGGERS), self._plugin_triggers],
            [*(kind(self) for kind in _CONDITIONS), self.plugin_conditions],
            [self.change_device, *(kind(self) for kind in _ACTIONS), self._plugin_actions],
        )
        self._writing = asyncio.Lock()
        self._running = 0
        self._whereabouts = self._where()
        sdk.events.subscribe("settings_changed", self._on_settings)
        sdk.events.subscribe("user_removed", self._on_user_removed)

    async def load(self) -> None:
        stored = await self.sdk.storage.items(Rule, "rule/")
        with self.sdk.services.get(SCHEDULER).holding():
            for source in self.registry.sources:
                await source.open()
            for jobs in (self.resender, self._undecided, self.waiting, self.put_back):
                await jobs.open()
            for rule in stored.values():
                self._enter(rule, fresh=False)
            self.waiting.resume()
            self.put_back.resume()

    def add_part(
        self, section: Section, name: str, part: PluginPart, handler: PartHandler | None
    ) -> Undo:
        return self._from_plugins(section).register(name, part, handler)

    def plugin_parts(self, section: Section) -> dict[str, PluginPart]:
        return {name: part for name, (part, _) in self._from_plugins(section).added.items()}

    def _from_plugins(self, section: Section) -> FromPlugin[Any]:
        if section == "trigger":
            return self._plugin_triggers
        return self.plugin_conditions if section == "condition" else self._plugin_actions

    def fire_plugin_trigger(self, name: str, data: dict[str, Any], cause: Origin | None) -> None:
        self._plugin_triggers.fire(name, data, cause)

    def all(self) -> list[Rule]:
        return list(self.rules.values())

    def visible_to(self, viewer: Actor) -> list[Rule]:
        return [shown for rule in self.rules.values() if (shown := rule.shown_to(viewer))]

    def still_wants(self, firing: str) -> bool:
        rule_id, since, held = firing.split(" ")
        rule = self.rules.get(rule_id)
        if not rule or str(rule.since) != since:  # it has been edited, paused or deleted
            return False
        if not held:
            return True
        number, _, device = held.partition("/")
        verdict = self.conditions.of_all(rule.definition.only_if, Case(trigger=int(number)))
        return self.index.still_met(rule, int(number), device) and (
            verdict is not False or rule.definition.put_back
        )

    def dated(self, rule: Rule) -> Rule:
        """As saved now."""
        trusted = self.sdk.services.get(WALL_CLOCK).trusted
        return structs.replace(rule, since=self.sdk.clock.time() if trusted else NOT_YET)

    def describe(self, rule: Rule) -> str:
        return sentence(self.wording.rule(rule.definition))

    def describe_when(self, rule: Rule) -> str:
        return self.wording.trigger(rule.definition.when, rule.definition.once)

    def next_run(self, rule: Rule) -> float | None:
        return self.schedule.next_run(rule)

    def phrases(self) -> list[Phrase]:
        return self._phrases.all()

    def phrase(self, text: str) -> Phrase | None:
        alike = () if _UNTAUGHT.get() else self._phrases.like(text)
        return next((phrase for phrase, _ in alike), None)

    async def untaught(self, phrase: str, origin: Origin) -> Sequence[ToolCall]:
        """What a phrase would ask for if nobody had taught it."""
        if not (language := self.sdk.services.find(LANGUAGE)):
            return ()
        token = _UNTAUGHT.set(True)
        try:
            plan = await language.understand(phrase, origin)
        finally:
            _UNTAUGHT.reset(token)
        return plan.calls if isinstance(plan, Plan) else ()

    def with_phrase(self, text: str) -> list[tuple[Rule, int]]:
        """Each with the number of that trigger."""
        return [(self.rules[phrase.rule], number) for phrase, number in self._phrases.like(text)]

    async def swap(self, key: str, before: Rule | None, after: Rule | None) -> None:
        """Add, replace or delete one rule, provided that nobody else has just changed it."""
        async with self._writing:
            if self.rules.get(key) is not before:
                raise ConflictError("that rule has been changed or deleted since, so I left it")
            if after is None:
                await self.sdk.storage.delete(f"rule/{key}")
            elif before or len(self.rules) < MAX_RULES:
                await self.sdk.storage.set(f"rule/{key}", after)
            else:
                raise ConflictError(f"there are {MAX_RULES} rules already; delete one first")
            self._exchange(before, after)
        self.sdk.events.publish("rules_changed", {"rule": key})

    async def run_for(self, rule: Rule, asker: Origin, *, trial: bool, trigger: int = 0) -> Run:
        await self.plugin_conditions.ask(() if trial else rule.definition.only_if)
        run = self.runner.hindrance(rule, asker.chain, trigger, trial=trial)
        if not run:
            if not trial:
                self._use_up(rule)
            cause = self.runner.cause(rule, asker.chain, asker)
            run = await self.runner.run(Context(rule, cause, None, trigger, trial))
        if self._is_kept_from(asker.actor, rule):
            return structs.replace(run, note="It does not run now." * (run.outcome == "skipped"))
        return run

    def _is_kept_from(self, viewer: Actor, rule: Rule) -> bool:
        """What a run says may tell a guest who is at home, or what is in the calendar."""
        if viewer.role.covers(Role.MEMBER):
            return False
        hidden = (not self.home.shows(device, viewer) for device, _ in needs(rule.definition))
        return self.guards.is_from_outside(rule.definition) or any(hidden)

    def _exchange(self, before: Rule | None, after: Rule | None) -> None:
        same = bool(before and after and _listens_to(before) == _listens_to(after))
        if before and not (same and after and before.definition.then == after.definition.then):
            self.waiting.cancel(before)
        if same and after:
            self.rules[after.id] = after
            for source in self.registry.sources:
                source.rename(after)
            self.durations.follow(after.id, after)
            self.loops.forget(after)
            return
        if before:
            self._leave(before, after)
        if after:
            self._enter(after, fresh=True)
        if before:
            self.put_back.carry_on(before, after)

    def _enter(self, rule: Rule, *, fresh: bool) -> None:
        self.rules[rule.id] = rule
        self.runner.runs.setdefault(rule.id, deque(maxlen=KEPT_RUNS))
        self.durations.follow(rule.id, rule)
        for source in () if rule.definition.paused else self.registry.sources:
            source.add(rule, fresh=fresh)

    def _leave(self, rule: Rule, successor: Rule | None) -> None:
        for source in self.registry.sources:
            source.remove(rule, goes_on=bool(successor and not successor.definition.paused))
        self.loops.forget(rule)
        self._alerts.forget(rule)
        if not successor:
            self.rules.pop(rule.id, None)
            self.runner.forget(rule)
            self.durations.follow(rule.id, None)

    def fire(self, rule: Rule, firing: Firing) -> asyncio.Task[None] | None:
        async def ask_first() -> None:
            await self.plugin_conditions.ask(only_if)
            if running := self._start(rule, firing):
                await running

        only_if = rule.definition.only_if
        if only_if and self.plugin_conditions.are_in(only_if):
            return self.sdk.spawn(ask_first())
        return self._start(rule, firing)

    def _start(self, rule: Rule, firing: Firing) -> asyncio.Task[None] | None:
        judged, definition = firing.steps is not None, rule.definition
        if self.rules.get(rule.id) is not rule:
            return None
        if definition.put_back and (self.put_back.in_force(rule) or not self.index.any_met(rule)):
            return None
        if definition.only_if and not judged and self._undecided.holds_back(rule, firing):
            return None
        if self.runner.hindrance(rule, firing.chain, firing.trigger, trial=judged):
            return None
        if rule.cooldown and self._alerts.rests(rule):
            return None
        if self._running >= MAX_RUNNING:
            self.runner.record(rule, "problem", note="Too many rules were still running.")
            return None
        self._running += 1
        if definition.put_back:
            self.put_back.begin(rule, firing.chain)
        running = self.sdk.spawn(self._run(rule, firing))
        if definition.once:
            self._use_up(rule, after=running)
        return running

    async def _run(self, rule: Rule, firing: Firing) -> None:
        try:
            cause = self.runner.cause(rule, firing.chain)
            if rule.cooldown:
                await self._alerts.wake(rule, firing, cause)
                self.runner.record(rule, "ran")
            else:
                await self.runner.run(Context(rule, cause, firing, firing.trigger))
        finally:
            self._running -= 1

    def _use_up(self, rule: Rule, after: asyncio.Task[None] | None = None) -> None:
        async def erase() -> None:
            if after:
                await after
            async with self._writing:
                with contextlib.suppress(StorageError):  # the store has reported it
                    await self.sdk.storage.delete(f"rule/{rule.id}")

        if rule.definition.once:
            self._leave(rule, None)
            self.sdk.spawn(erase())
            self.sdk.events.publish("rules_changed", {"rule": rule.id})

    async def on_missed(self, rule: Rule, miss: Miss) -> None:
        """One that was for once is paused: it must not run a day late, nor be lost."""
        await self.missed.handle(rule, miss)
        if rule.definition.once and (miss.restored or self.missed.is_recent(miss)):
            paused = structs.replace(rule, definition=structs.replace(rule.definition, paused=True))
            with contextlib.suppress(HubError):
                await self.swap(rule.id, rule, paused)

    async def _on_user_removed(self, event: Event) -> None:
        """Nobody else could see their reminders, or delete them."""
        for rule in self.all():
            if rule.only_reminds and rule.audience == event.payload["id"]:
                await self.swap(rule.id, rule, None)
                for name in {it.property for it in rule.definition.triggers}.intersection(ALARMS):
                    text = f"A rule for {name.replace('_', ' ')} went with the person whom it told."
                    self.sdk.services.get(STATUS).report(self.sdk.name, f"gone {rule.id}", text)

    def _where(self) -> tuple[tzinfo | None, object]:
        return self.sdk.clock.zone, self.sun.exact and self.sun.place

    def _on_settings(self, event: Event) -> None:
        if (whereabouts := self._where()) != self._whereabouts:
            now, (before, _) = self.sdk.clock.local(), self._whereabouts
            offsets = [
                moment.utcoffset() or timedelta() for moment in (now, now.astimezone(before))
            ]
            self._whereabouts = whereabouts
            self.schedule.rethink((offsets[0] - offsets[1]).total_seconds())
