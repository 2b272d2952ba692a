"""Rules that hold for a while: what they change is stored, and put back when they end."""

from collections import Counter
from typing import TYPE_CHECKING, Any

from msgspec import Struct, structs

from homeagent_edge.contracts.kernel import STATUS
from homeagent_edge.contracts.rules import Rule, Step
from homeagent_edge.contracts.scheduler import SCHEDULER, Job
from homeagent_edge.contracts.timers import RESTORED_BECAUSE, TIMERS, Command
from homeagent_edge.sdk import Action, Device, Event, HubError, Kind
from homeagent_edge.text.words import sentence

from .missed import settled
from .readings import ALARMS
from .registry import Context
from .subscriptions import Subscriptions

if TYPE_CHECKING:
    from .engine import Engine

LOOK_SECONDS = 900
"""A rule whose sensors are silent at two looks in a row may never end by itself."""


class Kept(Struct, frozen=True):
    set: dict[str, Any]
    back: dict[str, Any]
    """Empty if it is not known how the device was."""
    since: float


class Hold(Struct, frozen=True):
    """A rule that is in force. Its job has a time once it counts down to putting back."""

    chain: tuple[str, ...]
    devices: dict[str, Kept] = {}
    live: bool = True
    """Its end was seen as it happened."""


class PutBack:
    def __init__(self, engine: "Engine") -> None:
        self._engine, self._sdk, self._home = engine, engine.sdk, engine.home
        self._scheduler, self._timers = (
            self._sdk.services.get(SCHEDULER),
            self._sdk.services.get(TIMERS),
        )
        self._by_device: dict[str, list[str]] = {}
        self._silent: Counter[str] = Counter()
        handlers = {"device_state": self._on_state, "action": self._on_action}
        self._events = Subscriptions(self._sdk, handlers)

    async def open(self) -> None:
        self._jobs = await self._scheduler.open("rules/holds", Hold, self._on_due)
        self._looks = self._scheduler.temporary(self._on_look)
        self._sdk.own(self._jobs.close)
        self._sdk.own(self._looks.close)

    def resume(self) -> None:
        """Once the rules are loaded."""
        for job in self._jobs.all():
            rule = self._engine.rules.get(job.id)
            if rule and not job.restored:
                self.judge(rule, (), live=False)
                continue
            self._jobs.remove(job.id)
            for device in job.data.devices:
                self._report(device, RESTORED_BECAUSE if job.restored else "its rule is gone")
        if self._jobs.all():
            self._changed()

    def in_force(self, rule: Rule) -> bool:
        return self._jobs.get(rule.id) is not None

    def begin(self, rule: Rule, chain: tuple[str, ...]) -> None:
        self._jobs.put(Job(rule.id, Hold(chain)))

    def judge(self, rule: Rule, chain: tuple[str, ...], *, live: bool) -> None:
        """One of its triggers has begun or ceased to hold."""
        if not (job := self._jobs.get(rule.id)):
            return
        holds = self._engine.index.any_met(rule)
        if holds and job.due is not None:
            self._jobs.put(Job(rule.id, job.data))
        elif holds is False and job.due is None:
            hold = structs.replace(job.data, chain=chain, live=live)
            self._jobs.put(Job(rule.id, hold), rule.definition.put_back_after_seconds)
        self._scheduler.flush_soon()

    def intercept(
        self, context: Context, device: Device, step: Step, changes: dict[str, Any]
    ) -> str:
        """Called before a rule's command. Gives the reason if it is not to be sent."""
        rule = context.rule
        trigger = rule.definition.triggers[context.trigger]
        if rule.definition.put_back:
            if not (job := self._jobs.get(rule.id)):
                return f"{device.name} was left alone, as the rule had ended."
            first = job.data.devices.get(device.id)
            lit = trigger.property == "occupancy" and device.state.get("on") is True
            if lit and not (first or self._home.shuts(device.id, changes)):
                return f"{device.name} was on already, so I leave it alone."
            back = self._home.restoring(device.id, changes)
            if first and first.back == {"on": False}:
                back = {}
            kept = Kept(changes, back, self._sdk.clock.time())
            if first:
                kept = Kept(first.set | changes, back | first.back, first.since)
            self._keep(job, device.id, kept)
            self._sdk.spawn(self._scheduler.flush())
        elif device.id in self._by_device and not (trigger.press or trigger.property in ALARMS):
            job, kept = self._keeping(device.id)[0]
            firm = device.kind == Kind.CLIMATE or self._home.shuts(device.id, kept.set)
            if firm and not self._home.shuts(device.id, changes) and _bears_on(changes, kept):
                if not (step.for_seconds or self._timers.opens(Command(device.id, changes))):
                    self._keep(job, device.id, structs.replace(kept, back=kept.back | changes))
                return f"{device.name} is kept as it is by another rule, until that ends."
        return ""

    def carry_on(self, before: Rule, after: Rule | None) -> None:
        """A rule has been changed, paused or deleted. What it kept must not be left for good."""
        was, now = before.definition, after and after.definition
        if after and now and now.put_back and not now.paused and now.then == was.then:
            self.judge(after, (), live=False)
        else:
            self.end(before)

    def end(self, rule: Rule, *, late: bool = True) -> None:
        if job := self._jobs.get(rule.id):
            self._jobs.remove(rule.id)
            self._changed()
            left = {key: it for key, it in job.data.devices.items() if not self._hand_over(key, it)}
            if left:
                self._sdk.spawn(self._put_back(rule, job.data.chain, left, late=late))

    def _on_due(self, job: Job[Hold], late: bool) -> None:
        async def end_once_heard(rule: Rule) -> None:
            if not self._sdk.ready or late:
                await settled(self._sdk)
            if (now := self._jobs.get(job.id)) and now.due == job.due:
                self.end(rule)

        if not (rule := self._engine.rules.get(job.id)):
            self._jobs.remove(job.id)
        elif late or not job.data.live:
            self._sdk.spawn(end_once_heard(rule))
        else:
            self.end(rule, late=False)

    def _on_look(self, look: Job[None], late: bool) -> None:
        """A window sensor that dies while it is open must not leave the heating off unnoticed."""
        index, before, self._silent = self._engine.index, self._silent, Counter()
        for job in self._jobs.all():
            rule = self._engine.rules.get(job.id)
            if not rule or job.due is not None or index.is_heard(rule):
                continue
            self._silent[rule.id] = looks = before[rule.id] + 1
            if looks >= 2 and index.forget_removed(rule):
                self.judge(rule, (), live=False)
            elif looks == 2:
                why = f"I cannot hear whether {self._engine.runner.label(rule)} still applies"
                for device in job.data.devices:
                    self._report(device, f"{why}. Pause it to put things back")
        self._looks.remove(look.id)
        self._keep_looking()

    def _keep_looking(self) -> None:
        if self._by_device and not self._looks.all():
            self._looks.put(Job("look", None), LOOK_SECONDS)

    def _hand_over(self, device: str, kept: Kept) -> bool:
        """A rule that took the device later puts back what this one found."""
        for job, other in self._keeping(device):
            if other.since >= kept.since and _bears_on(kept.back, other):
                back = kept.back if kept.back == {"on": False} else other.back | kept.back
                self._keep(job, device, Kept(other.set, back, kept.since))
                return True
        return False

    async def _put_back(
        self, rule: Rule, chain: tuple[str, ...], devices: dict[str, Kept], *, late: bool
    ) -> None:
        runner, actions = self._engine.runner, list[Action]()
        cause = runner.cause(rule, chain)
        for key, kept in devices.items():
            device, command = self._home.get(key), Command(key, kept.back)
            if not kept.back:
                self._report(key, "I did not know how it was before")
            elif kept.back.items() <= kept.set.items():
                continue
            elif late and self._timers.opens(command):
                self._report(key, "I open nothing late")
            else:
                try:
                    if device:
                        self._engine.guards.require_leave(rule, cause, device, kept.back)
                    actions.append(await self._home.set(key, kept.back, cause))
                    await self._timers.follow_up(actions[-1], cause, "", True, 0)
                except HubError as error:
                    if self._timers.catch_up([command], self._sdk.clock.time(), cause):
                        self._report(key, str(error))
        if actions:
            failed = any(action.status == "failed" for action in actions)
            runner.record(rule, "problem" if failed else "ran", tuple(actions), "That put it back.")

    def _on_action(self, event: Event) -> None:
        """Someone else's command says what is wanted now, and is not taken back."""
        action, cause = event.payload["action"], event.payload["cause"]
        if action.device not in self._by_device or action.status not in (
            "confirmed",
            "unconfirmed",
        ):
            return
        by = self._engine.rules.get(cause.chain[-1]) if cause.chain else None
        if by and by.definition.put_back:
            return
        for job, kept in self._keeping(action.device):
            if cause.via == "rule" and self._home.shuts(action.device, action.set):
                self._keep(job, action.device, structs.replace(kept, back=action.set))
            elif _bears_on(action.set, kept):
                self._keep(job, action.device, None)

    def _on_state(self, event: Event) -> None:
        """So does a change at the device itself."""
        change = event.payload
        if change["device"] not in self._by_device or change["cause"] or not change["live"]:
            return
        device = self._home.get(change["device"])
        for job, kept in self._keeping(change["device"]):
            if device and any(
                change["previous"].get(name) is not None
                and _differs(device, name, change["changes"][name], kept)
                for name in kept.back.keys() & change["changes"].keys()
            ):
                self._keep(job, device.id, None)

    def _keeping(self, device: str) -> list[tuple[Job[Hold], Kept]]:
        """Oldest first."""
        jobs = filter(None, map(self._jobs.get, self._by_device.get(device, ())))
        return sorted(((job, job.data.devices[device]) for job in jobs), key=lambda it: it[1].since)

    def _keep(self, job: Job[Hold], device: str, kept: Kept | None) -> None:
        devices = {key: it for key, it in (job.data.devices | {device: kept}).items() if it}
        self._jobs.update(job.id, structs.replace(job.data, devices=devices))
        self._changed()

    def _changed(self) -> None:
        self._by_device = {}
        for job in self._jobs.all():
            for device in job.data.devices:
                self._by_device.setdefault(device, []).append(job.id)
        self._events.keep(self._by_device)
        self._keep_looking()
        self._scheduler.flush_soon()

    def _report(self, device: str, why: str) -> None:
        text = sentence(f"I have not put {self._home.name_of(device)} back as it was: {why}")
        self._sdk.services.get(STATUS).report(self._sdk.name, f"not put back {device}", text)


def _bears_on(changes: dict[str, Any], kept: Kept) -> bool:
    """Any command to something that is switched does, since a level may switch it on."""
    names = kept.set.keys() | kept.back.keys()
    return bool(changes.keys() & names or names & {"on", "open", "position"})


def _differs(device: Device, name: str, value: object, kept: Kept) -> bool:
    if name not in kept.set or ("transition" in kept.set and name != "on"):
        return name == "on" and value == kept.back[name]
    wanted = kept.set[name]
    if type(value) in (int, float) and isinstance(value, int | float) and name != "position":
        return bool(abs(value - wanted) > device.properties[name].tolerance)
    return name not in ("position", "color") and value != wanted
