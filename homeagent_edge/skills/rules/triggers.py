"""Indexes rules by device, and fires those that a report or a button press matches."""

import asyncio
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from functools import partial

from msgspec import Struct

from homeagent_edge.contracts.home import HOME, Home
from homeagent_edge.contracts.rules import Rule, Trigger
from homeagent_edge.contracts.scheduler import SCHEDULER, Job
from homeagent_edge.sdk import Event, Origin, Sdk, Value, new_id

from .conditions import ALARMS, LEAST_ABSENCE, REACH, has_test, hysteresis, passes
from .last_readings import LastReadings
from .missed import Miss
from .presses import is_action, is_gesture
from .runner import Firing
from .validation import triggers

BACK_SECONDS = 3
"""For a sensor that has come back to say how things are now."""

Fire = Callable[[Rule, Firing], asyncio.Task[None] | None]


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
        return f"{self.rule.id} {self.number}"

    @property
    def is_alarm(self) -> bool:
        return (
            self.trigger.property in ALARMS
            and self.trigger.equals is True
            and not self.rule.cooldown
        )

    def counts_from_replay(self, home: Home) -> bool:
        """A lock that is found unlocked may never report again, and relocking is safe."""
        harmless = all(step.shuts(home) or step.message for step in self.rule.definition.then)
        return bool(self.trigger.for_seconds) and harmless

    @property
    def is_held(self) -> bool:
        return self.tests and not self.trigger.delay_seconds


class TriggerIndex:
    def __init__(
        self, sdk: Sdk, fire: Fire, missed: Callable[[Rule, Miss], Coroutine[None, None, None]]
    ) -> None:
        self._sdk, self._fire, self._missed = sdk, fire, missed
        self._home, self._scheduler = sdk.services.get(HOME), sdk.services.get(SCHEDULER)
        self.last = LastReadings(sdk)
        self._readings: dict[str, dict[str, list[_Listener]]] = {}
        self._presses: dict[str, list[_Listener]] = {}
        self._of_rule: dict[str, dict[int, _Listener]] = {}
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
        watches = [
            _Listener(rule, number, trigger, has_test(trigger))
            for number, trigger in enumerate(triggers(rule.definition))
            if trigger.device
        ]
        self.last.keep_only(rule.id, {(w.trigger.device, w.trigger.property) for w in watches})
        known = {} if rule.cooldown else dict(self.last.of(rule.id))
        for watch in watches:
            self._of_rule.setdefault(rule.id, {})[watch.number] = watch
            self._list_of(watch.trigger).append(watch)
            if not watch.trigger.press and watch.trigger.property != REACH:
                self._take_bearings(watch, known, fresh=fresh)

    def remove(self, rule: Rule, *, keep_readings: bool) -> None:
        for watch in self._of_rule.pop(rule.id, {}).values():
            self._end_wait(watch)
            self._list_of(watch.trigger).remove(watch)
        if not keep_readings:
            self.last.keep_only(rule.id, set())

    def rename(self, rule: Rule) -> None:
        """For an edit that leaves its triggers alone, so that their waits go on."""
        for watch in self._of_rule.get(rule.id, {}).values():
            watch.rule = rule

    def still_met(self, rule: Rule, number: int) -> bool:
        watch = self._of_rule.get(rule.id, {}).get(number)
        if watch and watch.trigger.property == REACH:
            return not ((device := self._home.get(watch.trigger.device)) and device.available)
        return bool(watch and watch.met is not False)

    def _take_bearings(
        self, watch: _Listener, known: dict[tuple[str, str], Value], *, fresh: bool
    ) -> None:
        trigger, device = watch.trigger, self._home.get(watch.trigger.device)
        key = trigger.device, trigger.property
        now = device.state.get(trigger.property) if device else None
        watch.last = now if fresh and now is not None and not watch.is_alarm else known.get(key)
        watch.expectant = watch.last is None and (fresh or key in known)
        if watch.last is not None:
            watch.met = watch.tests and passes(trigger, watch.last)
        if fresh:
            self._remember(watch)
            if watch.met and trigger.for_seconds:
                self._start_wait(watch, Wait(()), trigger.for_seconds)
        if now is not None and self._is_news(watch, now, live=False, asked=False):
            self._set_off([watch], (new_id(),), replayed=True)

    def _list_of(self, trigger: Trigger) -> list[_Listener]:
        if trigger.press:
            return self._presses.setdefault(trigger.device, [])
        return self._readings.setdefault(trigger.device, {}).setdefault(trigger.property, [])

    def _on_state(self, event: Event) -> None:
        report = event.payload
        if not (watched := self._readings.get(report["device"])):
            return
        cause: Origin | None = report["cause"]
        due = [
            watch
            for name, value in report["changes"].items()
            for watch in (watched.get(name, ()) if value is not None else ())
            if self._is_news(watch, value, live=report["live"], asked=cause is not None)
        ]
        if due:
            chain = (cause.chain or (cause.id,)) if cause else (new_id(),)
            self._set_off(due, chain, replayed=not report["live"])
        if self._stalled:
            self._judge_again(report["device"])

    def _is_news(self, watch: _Listener, value: Value, *, live: bool, asked: bool) -> bool:
        """`asked` is whether the report answers a command, which no heartbeat does."""
        before, was, watch.last = watch.last, watch.met, value
        if value == before and not (watch.owed and live):
            return False
        watch.first = before is None or watch.owed
        watch.met = watch.tests and passes(watch.trigger, value, self._slack(watch))
        if watch.trigger.for_seconds and not watch.met:
            self._end_wait(watch)
        first_is_news = was is None and (asked or self._is_first_word_news(watch))
        crossed = first_is_news or was is False or watch.owed
        crossed = crossed and (watch.met or not watch.tests)
        waits = was is not None and watch.counts_from_replay(self._home)
        news = bool(crossed and (live or watch.is_alarm or waits))
        watch.owed = crossed and not news and watch.tests and was is not None
        if not (news or watch.owed) and (watch.met != was or not watch.tests):
            self._remember(watch)
        return news

    def _slack(self, watch: _Listener) -> float:
        trigger = watch.trigger
        if not watch.met or trigger.equals is not None:
            return 0
        device = self._home.get(trigger.device)
        return hysteresis(trigger, device.properties.get(trigger.property) if device else None)

    def _is_first_word_news(self, watch: _Listener) -> bool:
        """A sleeping sensor's first report may only repeat how things have long been."""
        trigger, device = watch.trigger, self._home.get(watch.trigger.device)
        sensed = bool(device and not device.can_set(trigger.property))
        wished = watch.expectant and watch.tests and sensed
        if watch.rule.cooldown:
            return True
        return watch.is_alarm or (wished and (trigger.equals is True or trigger.equals is None))

    def _remember(self, watch: _Listener) -> None:
        trigger = watch.trigger
        if trigger.property not in ("", REACH) and watch.rule.id in self._of_rule:
            soon = watch.tests or isinstance(watch.last, bool)  # a number may change all day long
            self.last.save(watch.rule.id, trigger.device, trigger.property, watch.last, soon=soon)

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
                )
                runs[watch.rule.id] = self._fire(watch.rule, firing)
            # Only afterwards, so that a run which a power cut interrupts is still owed.
            _after(runs.get(watch.rule.id), partial(self._remember, watch))

    def _on_reach(self, event: Event) -> None:
        device, available = event.payload["device"], event.payload["available"]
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
        for watch in [watch for watch in self._stalled if watch.trigger.device == device_id]:
            if job := self._waits.get(watch.id):
                self._start_wait(watch, Wait(job.data.chain, late=True), BACK_SECONDS)

    def _on_waited(self, job: Job[Wait], late: bool) -> None:
        rule_id, _, number = job.id.partition(" ")
        watch = self._of_rule.get(rule_id, {}).get(int(number))
        if not watch or (job.restored and (late or job.data.late)):
            self._waits.remove(job.id)
        elif late and watch.trigger.delay_seconds:
            self._end_wait(watch)
            self._sdk.spawn(self._missed(watch.rule, Miss(job.due or 0, job.due or 0)))
        elif late:  # its sensor has yet to be heard from
            seconds = LEAST_ABSENCE if watch.trigger.property == REACH else BACK_SECONDS
            self._start_wait(watch, Wait(job.data.chain, late=True), seconds)
        elif watch.is_held and not self.still_met(watch.rule, watch.number):
            self._end_wait(watch)
        elif self._is_in_doubt(watch, job.data):
            self._stalled.add(watch)
        else:
            firing = Firing(job.data.chain, watch.number if watch.is_held else None, job.data.late)
            _after(self._fire(watch.rule, firing), partial(self._on_ran, watch, job))

    def _is_in_doubt(self, watch: _Listener, wait: Wait) -> bool:
        """What a device out of reach last said may no longer hold."""
        if not watch.is_held or watch.trigger.property == REACH:
            return False
        device = self._home.get(watch.trigger.device)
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
