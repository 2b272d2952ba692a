"""Indexes rules by device, and fires those that a report or a button press matches."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from msgspec import Struct

from homeagent_edge.contracts.home import Home
from homeagent_edge.contracts.lifecycle import LIFECYCLE
from homeagent_edge.contracts.rules import Rule, Trigger
from homeagent_edge.contracts.scheduler import SCHEDULER, Job
from homeagent_edge.sdk import Event, Origin, Value, new_id

from .firing import Firing
from .last_readings import LastReadings
from .missed import Miss
from .presses import is_action, is_gesture
from .readings import ALARMS, LEAST_ABSENCE, REACH, has_test, hysteresis, passes

if TYPE_CHECKING:
    from .engine import Engine

BACK_SECONDS = 3
"""For a sensor that has come back to say how things are now."""


class Wait(Struct, frozen=True, omit_defaults=True):
    """A trigger's `for_seconds` or `delay_seconds`, while it counts."""

    chain: tuple[str, ...]
    late: bool = False
    """Its time ran out during an outage."""


@dataclass(slots=True, eq=False)
class _Listener:
    rule: Rule
    number: int
    trigger: Trigger
    device: str
    tests: bool
    """Whether the trigger has a test, as opposed to waiting for any change."""
    last: Value = None
    met: bool | None = None
    """None until the value is known."""
    expectant: bool = False
    """The rule was made before the device had reported, so its first word answers that wish."""
    owed: bool = False
    """It was met by replayed state, which runs nothing. The next live value that agrees does."""
    first: bool = False
    """The latest value had no live one before it to cross from."""

    @property
    def id(self) -> str:
        return f"{self.rule.id} {_key(self.trigger, self.number, self.device)}"

    @property
    def is_alarm(self) -> bool:
        return (
            self.trigger.property in ALARMS
            and self.trigger.equals is True
            and not self.rule.cooldown
        )

    def counts_from_replay(self, home: Home) -> bool:
        """A lock that is found unlocked may never report again, and relocking is safe."""
        harmless = all(
            step.shuts(home) or step.message or not step.acts for step in self.rule.definition.steps
        )
        return bool(self.trigger.for_seconds) and harmless

    @property
    def is_held(self) -> bool:
        return self.tests and not self.trigger.delay_seconds


def _key(trigger: Trigger, number: int, device: str) -> str:
    return f"{number}/{device}" if trigger.any_device else str(number)


class TriggerIndex:
    def __init__(self, engine: "Engine") -> None:
        self._engine, self._sdk, self._home = engine, (sdk := engine.sdk), engine.home
        self._scheduler, self._fire = sdk.services.get(SCHEDULER), engine.fire
        self._restored = sdk.services.get(LIFECYCLE).restored
        self.last = LastReadings(sdk)
        self._readings: dict[str, dict[str, list[_Listener]]] = {}
        self._presses: dict[str, list[_Listener]] = {}
        self._of_rule: dict[str, dict[str, _Listener]] = {}
        self._comparing: dict[str, list[_Listener]] = {}
        """By the device whose reading is their limit."""
        self._for_any: dict[str, Rule] = {}
        self._revision = 0
        """That of the home, when the rules on any device were last given its devices."""
        self._stalled: set[_Listener] = set()
        """Those whose wait has run out, and that need their sensor's word."""
        sdk.events.subscribe("device_state", self._on_state)
        sdk.events.subscribe("device_action", self._on_gesture)
        sdk.events.subscribe("device_raw_action", self._on_raw_action)
        sdk.events.subscribe("device_available", self._on_reach)

    async def open(self) -> None:
        await self.last.load()
        self._waits = await self._scheduler.open("rules/waits", Wait, self._on_waited)
        self._sdk.own(self._waits.close)

    def add(self, rule: Rule, *, fresh: bool) -> None:
        own = [
            (n, it) for n, it in enumerate(rule.definition.triggers) if it.device or it.any_device
        ]
        self.last.keep_only(rule.id, {(it.device, it.property) for _, it in own})
        known = {} if rule.cooldown else dict(self.last.of(rule.id))
        for number, trigger in own:
            devices = self._engine.readings.devices(trigger)
            if trigger.any_device:
                self._for_any[rule.id] = rule
                if not fresh:  # its drivers may be still to start
                    absent = (it for it, name in known if name == trigger.property)
                    devices += [it for it in absent if not self._home.get(it)]
            for device in devices:
                self._take_bearings(self._listen(rule, number, device), known, fresh=fresh)

    def remove(self, rule: Rule, *, goes_on: bool) -> None:
        self._for_any.pop(rule.id, None)
        for watch in list(self._of_rule.get(rule.id, {}).values()):
            self._drop(watch)
        self._of_rule.pop(rule.id, None)
        if not goes_on:
            self.last.keep_only(rule.id, set())

    def rename(self, rule: Rule) -> None:
        """For an edit that leaves its triggers alone, so that their waits go on."""
        if rule.id in self._for_any:
            self._for_any[rule.id] = rule
        for watch in self._of_rule.get(rule.id, {}).values():
            watch.rule = rule

    def still_met(self, rule: Rule, number: int, device_id: str) -> bool:
        key = _key(rule.definition.triggers[number], number, device_id)
        watch = self._of_rule.get(rule.id, {}).get(key)
        if watch and watch.trigger.property == REACH:
            return not ((device := self._home.get(watch.device)) and device.available)
        return bool(watch and watch.met is not False)

    def any_met(self, rule: Rule) -> bool | None:
        """None while none of its devices has been heard from."""
        known = {watch.met for watch in self._of_rule.get(rule.id, {}).values()} - {None}
        return any(known) if known else None

    def is_heard(self, rule: Rule) -> bool:
        """Whether a device for which it holds is in reach, and so can say when that ends."""
        watches = self._of_rule.get(rule.id, {}).values()
        return any(
            (it := self._home.get(one.device)) and it.available for one in watches if one.met
        )

    def forget_removed(self, rule: Rule) -> bool:
        """It no longer holds for the devices that are gone. Returns whether there were any."""
        watches = self._of_rule.get(rule.id, {}).values()
        removed = [one for one in watches if one.met and not self._home.get(one.device)]
        for watch in removed:
            watch.met, watch.last = False, None
            self._remember(watch)
        return bool(removed)

    def _listen(self, rule: Rule, number: int, device: str) -> _Listener:
        trigger = rule.definition.triggers[number]
        watch = _Listener(rule, number, trigger, device, has_test(trigger))
        self._of_rule.setdefault(rule.id, {})[_key(trigger, number, device)] = watch
        self._list_of(watch).append(watch)
        if trigger.compare:
            self._comparing.setdefault(trigger.compare.device, []).append(watch)
        return watch

    def _drop(self, watch: _Listener) -> None:
        self._end_wait(watch)
        self._list_of(watch).remove(watch)
        del self._of_rule[watch.rule.id][_key(watch.trigger, watch.number, watch.device)]
        if watch.trigger.compare:
            self._comparing[watch.trigger.compare.device].remove(watch)

    def _follow_home(self) -> None:
        """Give the rules on any device those that have been added, or moved to their room."""
        self._revision, readings = self._home.revision, self._engine.readings
        for rule in self._for_any.values():
            for watch in list(self._of_rule.get(rule.id, {}).values()):
                device = self._home.get(watch.device) if watch.trigger.any_device else None
                if device and not readings.covers(watch.trigger, device):
                    self._drop(watch)
            for number, trigger in enumerate(rule.definition.triggers):
                for one in readings.devices(trigger) if trigger.any_device else ():
                    if _key(trigger, number, one) not in self._of_rule.get(rule.id, {}):
                        self._listen(rule, number, one).expectant = not self._restored

    def _take_bearings(
        self, watch: _Listener, known: dict[tuple[str, str], Value], *, fresh: bool
    ) -> None:
        trigger, device = watch.trigger, self._home.get(watch.device)
        if trigger.press or trigger.property == REACH:
            return
        key = watch.device, trigger.property
        now = device.state.get(trigger.property) if device else None
        watch.last = now if fresh and now is not None and not watch.is_alarm else known.get(key)
        watch.expectant = watch.last is None and (fresh or key in known)
        if watch.last is not None:
            watch.met = self._passes(watch, watch.last)
        if fresh:
            self._remember(watch)
            if watch.met and (trigger.for_seconds or watch.rule.definition.put_back):
                self._start_wait(watch, Wait(()), trigger.for_seconds)
        if now is not None and self._is_news(watch, now, live=False, asked=False):
            self._set_off([watch], (new_id(),), replayed=True)

    def _passes(self, watch: _Listener, value: Value) -> bool | None:
        """While the reading that it is compared with is unknown, nothing changes."""
        if not watch.tests:
            return False
        if not (test := self._engine.readings.resolved(watch.trigger)):
            return watch.met
        slack = 0.0
        if watch.met and test.equals is None:
            device = self._home.get(watch.device)
            slack = hysteresis(test, device.properties.get(test.property) if device else None)
        return passes(test, value, slack)

    def _list_of(self, watch: _Listener) -> list[_Listener]:
        if watch.trigger.press:
            return self._presses.setdefault(watch.device, [])
        return self._readings.setdefault(watch.device, {}).setdefault(watch.trigger.property, [])

    def _on_state(self, event: Event) -> None:
        report = event.payload
        # Who counts as a person is worked out a little after the home has changed.
        if self._for_any and (self._revision != self._home.revision or "home" in report["changes"]):
            self._follow_home()
        watched, comparing = (
            self._readings.get(report["device"]),
            self._comparing.get(report["device"]),
        )
        if not (watched or comparing):
            return
        cause: Origin | None = report["cause"]
        changes, live = report["changes"], report["live"]
        heard = [
            (watch, value)
            for name, value in changes.items()
            for watch in (watched.get(name, ()) if watched and value is not None else ())
        ]
        for watch in comparing or ():
            if watch.trigger.compare and watch.trigger.compare.property in changes:
                heard += [(watch, watch.last)] * (watch.last is not None)
        if not heard and not self._stalled:
            return
        due = [w for w, value in heard if self._is_news(w, value, live=live, asked=bool(cause))]
        ending = [watch.rule for watch, _ in heard if watch.rule.definition.put_back]
        if due or ending:
            chain = (cause.chain or (cause.id,)) if cause else (new_id(),)
            for rule in ending:
                self._engine.put_back.judge(rule, chain, live=live)
            self._set_off(due, chain, replayed=not live)
        if self._stalled:
            self._judge_again(report["device"])

    def _is_news(self, watch: _Listener, value: Value, *, live: bool, asked: bool) -> bool:
        """`asked` is whether the report answers a command, which no heartbeat does."""
        before, was, watch.last = watch.last, watch.met, value
        if value == before and not (watch.owed and live) and not watch.trigger.compare:
            return False
        watch.first = before is None or watch.owed
        watch.met = self._passes(watch, value)
        if watch.trigger.for_seconds and not watch.met:
            self._end_wait(watch)
        first_is_news = was is None and (asked or self._is_first_word_news(watch))
        crossed = first_is_news or was is False or watch.owed
        crossed = crossed and bool(watch.met or not watch.tests)
        news = crossed and (
            live or watch.is_alarm or (was is not None and watch.counts_from_replay(self._home))
        )
        known = was is not None or watch.trigger.any_device
        watch.owed = crossed and not news and watch.tests and known
        if not (news or watch.owed) and (watch.met != was or not watch.tests):
            self._remember(watch)
        return news

    def _is_first_word_news(self, watch: _Listener) -> bool:
        """A sleeping sensor's first report may only repeat how things have long been."""
        trigger, device = watch.trigger, self._home.get(watch.device)
        sensed = bool(device and not device.can_set(trigger.property))
        wished = watch.expectant and watch.tests and sensed
        if watch.rule.cooldown:
            return True
        return watch.is_alarm or (wished and (trigger.equals is True or trigger.equals is None))

    def _remember(self, watch: _Listener) -> None:
        trigger = watch.trigger
        if trigger.property not in ("", REACH) and watch.rule.id in self._of_rule:
            soon = watch.tests or isinstance(watch.last, bool)  # a number may change all day long
            self.last.save(watch.rule.id, watch.device, trigger.property, watch.last, soon=soon)

    def _set_off(
        self, watches: list[_Listener], chain: tuple[str, ...], *, replayed: bool = False
    ) -> None:
        runs: dict[str, asyncio.Task[None] | None] = {}
        for watch in watches:
            if seconds := watch.trigger.for_seconds or watch.trigger.delay_seconds:
                self._start_wait(watch, Wait(chain, replayed), seconds)
            elif watch.rule.id not in runs:
                firing = Firing(
                    chain,
                    watch.number if watch.is_held else None,
                    value=watch.last,
                    first=watch.first,
                    trigger=watch.number,
                    device=watch.device,
                )
                runs[watch.rule.id] = self._fire(watch.rule, firing)
            # Only afterwards, so that a run which a power cut interrupts is still owed.
            _after(runs.get(watch.rule.id), partial(self._remember, watch))

    def _on_reach(self, event: Event) -> None:
        device, available = event.payload["device"], event.payload["available"]
        if self._for_any and self._revision != self._home.revision:
            self._follow_home()
        for watch in self._readings.get(device, {}).get(REACH, ()):
            if available:
                self._end_wait(watch)
            else:
                self._set_off([watch], (new_id(),))
        if available:
            self._judge_again(device)

    def _on_gesture(self, event: Event) -> None:
        device = self._home.get(event.payload["device"])
        known = device.gestures if device else ()
        watches = self._presses.get(event.payload["device"], ())
        due = [watch for watch in watches if is_gesture(watch.trigger, event.payload, known)]
        self._set_off(due, (new_id(),))

    def _on_raw_action(self, event: Event) -> None:
        watches = self._presses.get(event.payload["device"], ())
        due = [watch for watch in watches if is_action(watch.trigger, event.payload["action"])]
        self._set_off(due, (new_id(),))

    def _start_wait(self, watch: _Listener, wait: Wait, seconds: float) -> None:
        self._stalled.discard(watch)
        self._waits.put(Job(watch.id, wait), seconds)
        self._scheduler.flush_soon()

    def _end_wait(self, watch: _Listener) -> None:
        self._stalled.discard(watch)
        if self._waits.get(watch.id):
            self._waits.remove(watch.id)
            self._scheduler.flush_soon()

    def _judge_again(self, device_id: str) -> None:
        for watch in [watch for watch in self._stalled if watch.device == device_id]:
            if job := self._waits.get(watch.id):
                self._start_wait(watch, Wait(job.data.chain, late=True), BACK_SECONDS)

    def _on_waited(self, job: Job[Wait], late: bool) -> None:
        rule_id, _, key = job.id.partition(" ")
        watch = self._of_rule.get(rule_id, {}).get(key)
        if not watch and "/" in key and (rule := self._for_any.get(rule_id)):
            number, _, device = key.partition("/")  # one that was offline as the hub stopped
            watch = self._listen(rule, int(number), device)
        if not watch or (job.restored and (late or job.data.late)):
            self._waits.remove(job.id)
        elif late and watch.trigger.delay_seconds:
            self._end_wait(watch)
            self._sdk.spawn(self._engine.on_missed(watch.rule, Miss(job.due or 0, job.due or 0)))
        elif late:  # its sensor has yet to be heard from
            seconds = LEAST_ABSENCE if watch.trigger.property == REACH else BACK_SECONDS
            self._start_wait(watch, Wait(job.data.chain, late=True), seconds)
        elif watch.is_held and not self.still_met(watch.rule, watch.number, watch.device):
            self._end_wait(watch)
        elif self._is_in_doubt(watch, job.data):
            self._stalled.add(watch)
        else:
            held = watch.number if watch.is_held else None
            firing = Firing(
                job.data.chain,
                held,
                job.data.late,
                watch.last,
                trigger=watch.number,
                device=watch.device,
            )
            _after(self._fire(watch.rule, firing), partial(self._on_ran, watch, job))

    def _is_in_doubt(self, watch: _Listener, wait: Wait) -> bool:
        """What a device out of reach last said may no longer hold."""
        if not watch.is_held or watch.trigger.property == REACH:
            return False
        device = self._home.get(watch.device)
        if not (device and device.available):
            return True
        return wait.late and device.state.get(watch.trigger.property) is None

    def _on_ran(self, watch: _Listener, job: Job[Wait]) -> None:
        if self._waits.get(job.id) is job:
            self._end_wait(watch)


def _after(run: asyncio.Task[None] | None, then: Callable[[], None]) -> None:
    if run:
        run.add_done_callback(lambda task: None if task.cancelled() else then())
    else:
        then()
