"""Triggers on a device's reading or a remote's button."""

from typing import TYPE_CHECKING

from msgspec import structs

from homeagent_edge.contracts.gestures import ANY, gesture_called
from homeagent_edge.contracts.rules import FormField, Reading, Trigger
from homeagent_edge.sdk import InvalidError
from homeagent_edge.text import names
from homeagent_edge.text.times import length_in_words
from homeagent_edge.text.words import sentence

from .. import presses
from ..readings import LEAST_ABSENCE, REACH, has_test
from ..registry import TriggerType, only
from ..validation import Validator

if TYPE_CHECKING:
    from ..engine import Engine

TEST_FIELDS = (
    FormField("equals", "Is exactly", "value"),
    FormField("above", "Above", "number"),
    FormField("below", "Below", "number"),
)
ANY_DEVICE_FIELDS = (
    FormField("property", "What", "property", required=True),
    *TEST_FIELDS,
    FormField("area", "Only in", "area"),
    FormField("device_class", "Only this sort of device", hint="Such as window, door or light."),
    FormField("for_seconds", "Stays so", "duration"),
)


class _OnDevice(TriggerType):
    def __init__(self, engine: "Engine") -> None:
        super().__init__(engine)
        self.source = engine.index

    def lead(self, trigger: Trigger, once: bool) -> str:
        text = super().lead(trigger, once)
        if trigger.delay_seconds:
            return f"{length_in_words(trigger.delay_seconds)} after {text.removeprefix('when ')}"
        return text


class Press(_OnDevice):
    """At a gesture on a remote.

    A gesture or a button that the remote never sends is refused. `gestures` in `GET /devices` lists
    what it has.

    {"device": "Hall Remote", "press": "double"}
    """

    key, title = "press", "A button is pressed"
    other_keys = "device", "button", "delay_seconds"

    def check(self, part: Trigger, validator: Validator) -> Trigger:
        press = names.checked(part.press, "a press")
        if press != ANY and gesture_called(press) is None:
            only(part, "a raw action", ("device", "press", "delay_seconds"))
        if not part.device:
            raise InvalidError("a press needs a device")
        device = self.home.find(part.device, validator.area)
        button = " ".join(part.button.lower().replace("_", " ").split())
        part = structs.replace(part, device=device.id, press=press, button=button)
        if problem := presses.never_sent(part, device):
            raise InvalidError(problem)
        return part

    def say(self, part: Trigger) -> str:
        known = device.gestures if (device := self.home.get(part.device)) else ()
        return presses.in_words(part, self.home.name_of(part.device), known)

    def problem(self, part: Trigger) -> str:
        remote = self.home.get(part.device)
        return sentence(presses.never_sent(part, remote)) if remote else ""


class Change(_OnDevice):
    """When a value becomes `equals`, or crosses into the range of `above` and `below`.

    With no test, at any change. With the property `available` and `equals: false`, when the device
    has been out of reach for a minute, or for `for_seconds`.

    {"device": "Office Sensor", "property": "temperature", "above": 26, "for_seconds": 600}
    """

    key, title = "device", "A device changes"
    other_keys = *Reading.__struct_fields__, "for_seconds", "delay_seconds", "hysteresis", "days"

    def check(self, part: Trigger, validator: Validator) -> Trigger:
        if part.days:
            raise InvalidError("days go with `at`; for a reading, put them in only_if")
        if part.property == REACH:
            return self._absence(part, validator)
        timed = ["for_seconds" if part.for_seconds and has_test(part) else "delay_seconds"]
        limited = part.above is not None or part.below is not None or bool(part.compare)
        only(part, "that trigger", (*Reading.__struct_fields__, *timed, *["hysteresis"] * limited))
        return self.engine.readings.checked(part, validator.area)

    def _absence(self, part: Trigger, validator: Validator) -> Trigger:
        which = ("any_device", "area", "device_class") if part.any_device else ("device",)
        only(part, "going offline", (*which, "property", "equals", "for_seconds"))
        if part.equals is not False:
            raise InvalidError(f"{REACH} takes `equals: false`: nothing runs on a reconnection")
        device = "" if part.any_device else self.home.find(part.device, validator.area).id
        seconds, area = max(part.for_seconds, LEAST_ABSENCE), self.engine.readings.area(part.area)
        return structs.replace(part, device=device, for_seconds=seconds, area=area)

    def say(self, part: Trigger) -> str:
        text = self.engine.readings.in_words(part, becomes=not part.for_seconds)
        return f"{text} for {length_in_words(part.for_seconds)}" if part.for_seconds else text


class AnyChange(Change):
    """The same as `device`, for each device that reports the property.

    {"any_device": true, "property": "battery", "below": 15}
    """

    key, title, start = "any_device", "Any device changes, such as a battery", True
    fields = ANY_DEVICE_FIELDS

    def problem(self, part: Trigger) -> str:
        if self.engine.readings.devices(part):
            return ""
        return f"No such device reports {part.property.replace('_', ' ')} yet."
