"""Validates a rule against the home before it is saved, and replaces names with ids."""

from collections.abc import Iterator
from typing import Any, TypeVar

from msgspec import structs

from homeagent_edge.contracts.gestures import ANY, gesture_called
from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.rules import Condition, Day, Definition, Reading, Step, Trigger
from homeagent_edge.contracts.scenes import SCENES, Scene
from homeagent_edge.sdk import Device, InvalidError, NotFoundError, Origin, Sdk
from homeagent_edge.text import names
from homeagent_edge.text.times import time_of_day
from homeagent_edge.text.words import listed

from . import adjusting
from .conditions import DAYS, LEAST_ABSENCE, REACH, has_test
from .presses import never_sent
from .sun import SUN

R = TypeVar("R", bound=Reading)

_TOGGLED = ("on", "open", "locked")
_TYPES = {"boolean": (bool,), "number": (int, float)}


def triggers(definition: Definition) -> tuple[Trigger, ...]:
    return definition.when, *definition.or_when


def toggled(device: Device) -> str:
    if not (name := next(filter(device.can_set, _TOGGLED), "")):
        raise InvalidError(f"{device.name} has nothing to toggle")
    return name


def scene_called(sdk: Sdk, name: str) -> Scene:
    scenes = sdk.services.find(SCENES)
    if not (scene := scenes.named(name) if scenes else None):
        raise NotFoundError(f"there is no scene called “{name}”")
    return scene


def _only(value: Reading | Step, what: str, *fields: str) -> None:
    given = (n for n, v in structs.asdict(value).items() if v != getattr(type(value)(), n))
    if extra := [name for name in given if name not in fields]:
        raise InvalidError(f"{what} takes no {listed(extra, 'or')}")


def _time(text: str) -> str:
    if not text or (text := text.strip().lower()) in SUN:
        return text
    at = time_of_day(text)
    return at.isoformat("seconds" if at.second else "minutes")


def _days(days: tuple[Day, ...]) -> tuple[Day, ...]:
    return tuple(day for day in DAYS if day in days)


class Validator:
    def __init__(self, sdk: Sdk, origin: Origin) -> None:
        self._sdk, self._area = sdk, origin.area
        self._home = sdk.services.get(HOME)

    def definition(self, given: Definition) -> Definition:
        when, *or_when = dict.fromkeys(map(self._trigger, triggers(given)))
        return structs.replace(
            given,
            name=names.tidy(given.name),
            when=when,
            or_when=tuple(or_when),
            only_if=tuple(map(self._condition, given.only_if)),
            then=tuple(map(self._step, given.then)),
        )

    def opened(self, definition: Definition) -> tuple[str, ...]:
        """The devices that this checked rule would have to ask a person about."""
        commands = (command for step in definition.then for command in self._commands(step))
        return tuple(dict.fromkeys(one for one, to in commands if self._home.waits(one, to)))

    def _commands(self, step: Step) -> Iterator[tuple[str, dict[str, Any]]]:
        if step.scene:
            for command in scene_called(self._sdk, step.scene).commands:
                if self._home.get(command.device):
                    yield command.device, self._home.checked(command.device, command.set)
        elif step.device:
            yield from (
                (step.device, changes) for changes in outcomes(self._home.find(step.device), step)
            )

    def _trigger(self, trigger: Trigger) -> Trigger:
        if trigger.phrase:
            _only(trigger, "a phrase", "phrase")
            return Trigger(phrase=names.checked(trigger.phrase, "a phrase"))
        if trigger.at.strip():
            at = _time(trigger.at)
            _only(trigger, f"a rule at {at}", "at", "days", *["offset_minutes"] * (at in SUN))
            return structs.replace(trigger, at=at, days=_days(trigger.days))
        if not trigger.device:
            raise InvalidError("`when` needs a device, a time (`at`) or a phrase")
        if trigger.press:
            return self._press(trigger)
        if trigger.days:
            raise InvalidError("days go with `at`; for a reading, put them in only_if")
        if trigger.property == REACH:
            return self._absence(trigger)
        timed = ["for_seconds" if trigger.for_seconds and has_test(trigger) else "delay_seconds"]
        banded = ["hysteresis"] * (trigger.above is not None or trigger.below is not None)
        _only(trigger, "that trigger", *Reading.__struct_fields__, *timed, *banded)
        return self._reading(trigger)

    def _press(self, trigger: Trigger) -> Trigger:
        press = names.checked(trigger.press, "a press")
        has_button = press == ANY or gesture_called(press) is not None
        what = "a press" if has_button else "a raw action"
        _only(trigger, what, "device", "press", "delay_seconds", *["button"] * has_button)
        device = self._home.find(trigger.device, self._area)
        button = " ".join(trigger.button.lower().replace("_", " ").split())
        trigger = structs.replace(trigger, device=device.id, press=press, button=button)
        if problem := never_sent(trigger, device):
            raise InvalidError(problem)
        return trigger

    def _absence(self, trigger: Trigger) -> Trigger:
        _only(trigger, "going offline", "device", "property", "equals", "for_seconds")
        if trigger.equals is not False:
            raise InvalidError(f"{REACH} takes `equals: false`: nothing runs on a reconnection")
        device = self._home.find(trigger.device, self._area)
        seconds = max(trigger.for_seconds, LEAST_ABSENCE)
        return structs.replace(trigger, device=device.id, for_seconds=seconds)

    def _condition(self, condition: Condition) -> Condition:
        if condition.device or condition.property or has_test(condition):
            if not (condition.device and has_test(condition)):
                raise InvalidError("a condition needs a device, and equals, above or below")
            condition = self._reading(condition)
        after, before = _time(condition.after), _time(condition.before)
        if not (condition.device or after or before or condition.days):
            raise InvalidError("a condition needs a device, after, before or days")
        if after and after == before:
            raise InvalidError(f"nothing is both after and before {after}")
        return structs.replace(condition, after=after, before=before, days=_days(condition.days))

    def _reading(self, reading: R) -> R:
        device = self._home.find(reading.device, self._area)
        item = device.properties.get(reading.property)
        if not (item and item.reported):
            known = listed([p.name for p in device.properties.values() if p.reported], most=12)
            problem = f"does not report {reading.property[:50] or 'a property with no name'}"
            raise InvalidError(f"{device.name} {problem}; it reports {known or 'only presses'}")
        what = f"{item.name} of {device.name}"
        limits = [limit for limit in (reading.above, reading.below) if limit is not None]
        if limits and (reading.equals is not None or item.type != "number"):
            raise InvalidError(f"above and below are for a number, with no equals: check {what}")
        if len(limits) == 2 and limits[0] >= limits[1]:
            raise InvalidError(f"{what} cannot be both above {limits[0]} and below {limits[1]}")
        if reading.equals is not None:
            if type(reading.equals) not in _TYPES.get(item.type, (str,)):
                kind = {"boolean": "true or false", "number": "a number"}.get(item.type, "text")
                raise InvalidError(f"{what} is {kind}")
            if item.choices and reading.equals not in item.choices:
                raise InvalidError(f"{what} is one of: {', '.join(item.choices)}")
        return structs.replace(reading, device=device.id)

    def _step(self, step: Step) -> Step:
        if step.device:
            fields = ("toggle",) if step.toggle else ("set", "adjust", "for_seconds")
            _only(step, "that step", "device", *fields)
            device = self._home.find(step.device, self._area)
            if step.toggle:
                toggled(device)
                return Step(device.id, toggle=True)
            if step.adjust:
                adjusting.check(device, step)
                whole = self._home.checked(device.id, adjusting.furthest(device, step))
                if whole.get("on") is False:
                    raise InvalidError(f"{device.name} cannot be both switched off and adjusted")
                kept = {name: whole[name] for name in step.set if name in whole}
                return structs.replace(step, device=device.id, set=kept)
            return Step(device.id, self._home.checked(device.id, step.set), False, step.for_seconds)
        if step.scene:
            _only(step, "a scene", "scene")
            return Step(scene=scene_called(self._sdk, step.scene).name)
        if step.prompt.strip():
            _only(step, "a prompt", "prompt")
            return Step(prompt=step.prompt.strip())
        if not step.message.strip():
            raise InvalidError("each step needs a device, a scene, a message or a prompt")
        _only(step, "a message", "message", "channel")
        outputs = [channel.name for channel in self._sdk.channels.all() if channel.capabilities]
        if step.channel and step.channel not in outputs:
            known = f"; there is {listed(outputs)}" if outputs else ""
            raise NotFoundError(f"there is no channel called {step.channel} to send to{known}")
        return Step(message=step.message.strip(), channel=step.channel)


def outcomes(device: Device, step: Step) -> list[dict[str, Any]]:
    """Every command that a step may lead to. What is locked for a while is then unlocked."""
    if step.toggle:
        return [{toggled(device): True}, {toggled(device): False}]
    if step.adjust:
        step = structs.replace(step, set=adjusting.furthest(device, step))
    back: dict[str, Any] = {name: not step.set[name] for name in _TOGGLED if name in step.set}
    if "position" in step.set:
        back["position"] = 100
    return [step.set, back] if step.for_seconds and back else [step.set]
