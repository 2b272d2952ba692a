"""Relative steps, such as "10% brighter", which are worked out anew at each run."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.rules import Step
from homeagent_edge.contracts.thermostats import HIGH, LOW, RANGE_MODES, TARGET
from homeagent_edge.sdk import Action, Device, Event, HubError, InvalidError, Origin, Property, Sdk
from homeagent_edge.text.words import listed

from .subscriptions import Subscriptions

UNANSWERED_SECONDS = 10
SLOW_SECONDS = 60
"""How long a level that was asked for, and not reported, is taken to be on its way."""
_ZERO_IS_OFF = ("brightness", "speed")
_WORDS = {
    "brightness": ("make {names} {size} brighter", "make {names} {size} dimmer"),
    "position": ("open {names} {size} further", "close {names} {size} further"),
    "speed": ("make {names} {size} faster", "make {names} {size} slower"),
    "volume": ("make {names} {size} louder", "make {names} {size} quieter"),
    "color_temp": (
        "make the white of {names} {size} cooler",
        "make the white of {names} {size} warmer",
    ),
}
_OTHER = ("raise the {what} of {names} by {size}", "lower the {what} of {names} by {size}")


def check(device: Device, step: Step) -> None:
    for name, size in step.adjust.items():
        if not device.can_set(name) or (item := device.properties[name]).type != "number":
            numbers = [
                p.name for p in device.properties.values() if p.settable and p.type == "number"
            ]
            has = f"; it has {listed(numbers, most=12)}" if numbers else ""
            raise InvalidError(f"{device.name} has no {name[:50]} to adjust{has}")
        span = math.inf if item.maximum is None else item.maximum - (item.minimum or 0)
        if not size or (abs(size) > max(span, 100) and name != "color_temp"):
            raise InvalidError(f"{size:g} is not a step that {name} of {device.name} can take")
        if name in step.set:
            raise InvalidError(f"{name} of {device.name} cannot be both set and adjusted")


def furthest(device: Device, step: Step) -> dict[str, Any]:
    """For guards. Even a step down may leave a door open, so it counts as the way to the top."""
    limits = (device.properties[name] for name in step.adjust if name in device.properties)
    tops = {p.name: (p.minimum or 0) + 1 if p.maximum is None else p.maximum for p in limits}
    return step.set | tops


def in_words(
    device: Device | None, names: str, adjust: Mapping[str, float], fahrenheit: bool
) -> str:
    parts = []
    for name, size in adjust.items():
        unit = device.properties[name].unit if device and name in device.properties else ""
        if unit == "°C" and fahrenheit:
            size, unit = round(size * 1.8, 1), "°F"
        amount = f"{abs(size):g}{'' if unit in ('', '%') else ' '}{unit}"
        wording = _WORDS.get(name, _OTHER)[size < 0]
        parts.append(wording.format(names=names, size=amount, what=name.replace("_", " ")))
    return " and ".join(parts)


@dataclass(slots=True)
class _Asked:
    """What a device's latest steps have asked of it, which it has yet to report."""

    values: dict[str, Any] = field(default_factory=dict)
    causes: set[str] = field(default_factory=set)
    until: float = math.inf
    latest: object = None


class Adjuster:
    def __init__(self, sdk: Sdk) -> None:
        self._clock, self._home = sdk.clock, sdk.services.get(HOME)
        self._asked: dict[str, _Asked] = {}
        self._events = Subscriptions(sdk, {"action": self._on_action})

    def command(self, device: Device, step: Step) -> dict[str, Any]:
        """Empty if there is nothing to do, as at a limit."""
        state = {**device.state, **self._on_its_way(device.id).values}
        is_off = state.get("on") is False and device.can_set("on")
        changes: dict[str, Any] = {}
        for name, size in _in_force(device, state, step.adjust).items():
            if not device.can_set(name):
                raise HubError(f"{device.name} no longer has a {name} to adjust")
            if is_off and name == "color_temp" and not step.set.get("on"):
                continue  # it would switch the lamp on
            starts = is_off and name in _ZERO_IS_OFF
            if not isinstance(now := 0 if starts else state.get(name), int | float):
                raise HubError(f"I don't know the {name.replace('_', ' ')} of {device.name}")
            if (value := _stepped(device.properties[name], now, size)) is not None:
                changes |= {"on": True, name: value} if starts else {name: value}
        ranged = TARGET in step.adjust and TARGET not in changes
        if ranged and not {LOW, HIGH} <= changes.keys():
            changes = {n: v for n, v in changes.items() if n not in (LOW, HIGH)}
        rest = step.set if changes or step.set.keys() != {"transition"} else {}
        return changes | rest

    def sending(self, device_id: str, changes: dict[str, Any], cause: Origin) -> None:
        asked = self._asked[device_id] = self._on_its_way(device_id)
        self._events.keep(True)
        asked.values |= changes
        asked.causes.add(cause.id)
        asked.until, asked.latest = math.inf, changes

    def sent(self, device_id: str, changes: dict[str, Any], action: Action | None) -> None:
        if not (asked := self._asked.get(device_id)) or asked.latest is not changes:
            return
        if action and action.status == "unconfirmed":
            wait = SLOW_SECONDS if action.started else UNANSWERED_SECONDS
            asked.until = self._clock.monotonic() + wait
        else:
            del self._asked[device_id]

    def _on_its_way(self, device_id: str) -> _Asked:
        asked = self._asked.get(device_id)
        return asked if asked and asked.until > self._clock.monotonic() else _Asked()

    def _on_action(self, event: Event) -> None:
        """It has arrived after all, or someone has asked for something else since."""
        action, cause = event.payload["action"], event.payload["cause"]
        if not (asked := self._asked.get(action.device)) or asked.until == math.inf:
            return
        arrived = action.status == "confirmed" and action.set.items() <= asked.values.items()
        if arrived or cause.id not in asked.causes:
            del self._asked[action.device]


def _in_force(
    device: Device, state: Mapping[str, Any], adjust: Mapping[str, float]
) -> dict[str, float]:
    """A thermostat that keeps to a range moves both ends of it."""
    ends = all(device.can_set(end) and state.get(end) is not None for end in (LOW, HIGH))
    if TARGET not in adjust or not (ends and state.get("mode") in RANGE_MODES):
        return dict(adjust)
    size = adjust[TARGET]
    others = {name: by for name, by in adjust.items() if name != TARGET}
    return others | dict.fromkeys((HIGH, LOW) if size > 0 else (LOW, HIGH), size)


def _stepped(item: Property, now: float, size: float) -> float | None:
    """None if the limits allow no move that way. Dimming stops short of off."""
    base = item.minimum or 0
    low = -math.inf if item.minimum is None else item.minimum
    high = math.inf if item.maximum is None else item.maximum
    if item.name in _ZERO_IS_OFF and low <= 0:
        low = item.step or 1
    wanted = now + math.copysign(max(abs(size), item.step or 0), size)
    if item.step:
        wanted = base + round((wanted - base) / item.step) * item.step
    value = round(min(max(wanted, low), high), 2)
    if item.unit == "°C" and (value - round(wanted, 2)) * size > 0:
        return None  # it is set outside its own limits, and would leap to them
    return value if (value - now) * size > 0 else None
