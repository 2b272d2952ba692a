"""From a report or a press to the rules that it sets off, without looking at any others."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from msgspec import Struct

from homeagent_edge.sdk import Event, Origin, Sdk, Value, new_id
from homeagent_edge.sdk._hub import names
from homeagent_edge.sdk._hub.home import HOME
from homeagent_edge.sdk._hub.rules import Rule, Trigger

from .checking import triggers
from .readings import REACH, has_test, hysteresis, passes

HANDOVER_SECONDS = 600
"""What was known at a clean stop is believed for this long."""
_ALARMS = ("smoke", "gas", "carbon_monoxide", "water_leak")
_SAME_PRESS = {"press": "single", "click": "single", "toggle": "single", "long": "hold"}

Key = tuple[str, str]
Fire = Callable[[Rule, tuple[str, ...]], None]
"""Gets the rule, and the chain of causes that led to it."""


class Hold(Struct, frozen=True):
    rule: str
    trigger: int
    left: float
    chain: tuple[str, ...]


class Handover(Struct, frozen=True):
    """From one run of the hub to the next, so that it can tell news from a heartbeat."""

    time: float
    values: list[tuple[str, str, Value]]
    holds: list[Hold]


@dataclass(slots=True, eq=False)
class _Watch:
    rule: Rule
    trigger: Trigger
    fresh: bool
    """Made since the hub started, so the device's first word is an answer to someone's wish."""
    tests: bool
    """Whether the trigger has a test, as opposed to waiting for any change."""
    met: bool | None = None
    """None until the value is known."""
    hold: asyncio.Task[None] | None = None
    hold_ends: float = 0
    chain: tuple[str, ...] = ()


class Watches:
    def __init__(self, sdk: Sdk, fire: Fire) -> None:
        self._sdk, self._fire = sdk, fire
        self._home = sdk.services.get(HOME)
        self._readings: dict[str, dict[str, list[_Watch]]] = {}
        self._presses: dict[str, list[_Watch]] = {}
        self._of_rule: dict[str, dict[int, _Watch]] = {}
        self._last: dict[Key, Value] = {}
        sdk.events.subscribe("device_state", self._on_state)
        sdk.events.subscribe("device_action", self._on_press)
        sdk.events.subscribe("device_available", self._on_reach)

    def add(self, rule: Rule, *, fresh: bool) -> None:
        for number, trigger in enumerate(triggers(rule.definition)):
            if not trigger.device:
                continue
            watch = _Watch(rule, trigger, fresh, has_test(trigger))
            self._of_rule.setdefault(rule.id, {})[number] = watch
            self._list_of(trigger).append(watch)
            device, key = self._home.get(trigger.device), (trigger.device, trigger.property)
            if device and (value := device.state.get(trigger.property)) is not None:
                self._last[key] = value
            if key in self._last:
                watch.met = passes(trigger, self._last[key])
            if watch.met and trigger.for_seconds and fresh:
                self._start_hold(watch, trigger.for_seconds, ())

    def remove(self, rule: Rule) -> None:
        for watch in self._of_rule.pop(rule.id, {}).values():
            self._end_hold(watch)
            watches = self._list_of(watch.trigger)
            watches.remove(watch)
            if not watches:
                self._last.pop((watch.trigger.device, watch.trigger.property), None)

    def hand_over(self) -> Handover:
        now = self._sdk.clock.monotonic()
        holds = [
            Hold(rule, number, watch.hold_ends - now, watch.chain)
            for rule, watches in self._of_rule.items()
            for number, watch in watches.items()
            if watch.hold
        ]
        values = [(device, name, value) for (device, name), value in self._last.items()]
        return Handover(self._sdk.clock.time(), values, holds)

    def take_over(self, handover: Handover) -> None:
        away = self._sdk.clock.time() - handover.time
        if not 0 <= away <= HANDOVER_SECONDS:
            return
        for device, name, value in handover.values:
            watches = self._readings.get(device, {}).get(name)
            if watches and (device, name) not in self._last:
                self._last[device, name] = value
                for watch in watches:
                    watch.met = passes(watch.trigger, value)
        for hold in handover.holds:
            held = self._of_rule.get(hold.rule, {}).get(hold.trigger)
            if held and (held.met or held.trigger.delay_seconds) and hold.left > away:
                self._start_hold(held, hold.left - away, hold.chain)

    def _list_of(self, trigger: Trigger) -> list[_Watch]:
        if trigger.press:
            return self._presses.setdefault(trigger.device, [])
        return self._readings.setdefault(trigger.device, {}).setdefault(trigger.property, [])

    def _on_state(self, event: Event) -> None:
        report = event.payload
        if not (watched := self._readings.get(report["device"])):
            return
        cause: Origin | None = report["cause"]
        due: list[_Watch] = []
        for name, value in report["changes"].items():
            if value is None or not (watches := watched.get(name)):
                continue
            before = self._last.get((report["device"], name))
            self._last[report["device"], name] = value
            for watch in watches if before != value else ():
                if self._crossed(watch, value, asked=cause is not None) and report["live"]:
                    due.append(watch)
        if due:
            self._set_off(due, (cause.chain or (cause.id,)) if cause else (new_id(),))

    def _set_off(self, watches: list[_Watch], chain: tuple[str, ...]) -> None:
        now: dict[str, Rule] = {}
        for watch in watches:
            if seconds := watch.trigger.for_seconds or watch.trigger.delay_seconds:
                self._start_hold(watch, seconds, chain)
            else:
                now[watch.rule.id] = watch.rule
        for rule in now.values():
            self._fire(rule, chain)

    def _on_reach(self, event: Event) -> None:
        for watch in self._readings.get(event.payload["device"], {}).get(REACH, ()):
            if event.payload["available"]:
                self._end_hold(watch)
            else:
                self._set_off([watch], (new_id(),))

    def _crossed(self, watch: _Watch, value: Value, *, asked: bool) -> bool:
        """`asked` is whether the report answers a command, which no heartbeat does."""
        trigger, was = watch.trigger, watch.met
        if not watch.tests:
            watch.met = False
            return was is not None or asked
        slack = 0.0
        if was and trigger.equals is None:
            device = self._home.get(trigger.device)
            slack = hysteresis(trigger, device.properties.get(trigger.property) if device else None)
        watch.met = passes(trigger, value, slack)
        if watch.hold and not watch.met and trigger.for_seconds:
            self._end_hold(watch)
        if was is None:
            return watch.met and (asked or self._is_first_word_news(watch))
        return watch.met and not was

    def _is_first_word_news(self, watch: _Watch) -> bool:
        """A sleeping sensor's first report may only repeat how things have long been."""
        trigger = watch.trigger
        if trigger.property in _ALARMS:
            return trigger.equals is True
        device = self._home.get(trigger.device)
        sensed = bool(device and not device.can_set(trigger.property))
        return watch.fresh and sensed and (trigger.equals is True or trigger.equals is None)

    def _on_press(self, event: Event) -> None:
        press = _press(event.payload["action"])
        letting_go = press.endswith(("release", "stop"))
        due = [
            watch
            for watch in self._presses.get(event.payload["device"], ())
            if _press(watch.trigger.press) == press
            or (watch.trigger.press == "any" and not letting_go)
        ]
        self._set_off(due, (new_id(),))

    def _start_hold(self, watch: _Watch, seconds: float, chain: tuple[str, ...]) -> None:
        clock = self._sdk.clock

        async def hold() -> None:
            await clock.sleep(watch.hold_ends - clock.monotonic())
            watch.hold = None
            trigger, device = watch.trigger, self._home.get(watch.trigger.device)
            # What a device out of reach last said may no longer hold.
            if device and (device.available or trigger.delay_seconds or trigger.property == REACH):
                self._fire(watch.rule, chain)

        self._end_hold(watch)
        watch.hold_ends, watch.chain = clock.monotonic() + seconds, chain
        watch.hold = self._sdk.spawn(hold())

    def _end_hold(self, watch: _Watch) -> None:
        if watch.hold:
            watch.hold.cancel()
            watch.hold = None


def _press(word: str) -> str:
    """Makers have several words for a plain press and for a long one."""
    folded = names.fold(word)
    return _SAME_PRESS.get(folded, folded)
