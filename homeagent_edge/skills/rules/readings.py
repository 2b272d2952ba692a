"""Tests of a device's reading: checked, judged and put in words."""

from typing import TypeVar

from msgspec import structs

from homeagent_edge.contracts.home import HOME
from homeagent_edge.contracts.kernel import SETTINGS
from homeagent_edge.contracts.people import HOUSEHOLD_DEVICE, PEOPLE
from homeagent_edge.contracts.rules import Reading, Trigger, ValueOf
from homeagent_edge.contracts.units import in_fahrenheit, to_fahrenheit
from homeagent_edge.sdk import Device, InvalidError, Kind, NotFoundError, Property, Sdk, Value
from homeagent_edge.text.units import is_temperature
from homeagent_edge.text.words import listed

R = TypeVar("R", bound=Reading)
V = TypeVar("V", bound=ValueOf)

REACH = "available"
"""No device reports this property: the hub knows it."""
ALARMS = ("smoke", "gas", "carbon_monoxide", "water_leak")
"""These are levels: one that is on runs its rules once, however the hub came to know."""
LEAST_ABSENCE = 60
"""Seconds. A broker or a bridge that restarts takes every device out of reach for a moment."""
_NUMBER = (int, float)
_STEADY_BANDS = {"temperature": 0.5, "humidity": 2, "battery": 5, "co2": 50}
_NOISY_SHARES = {"illuminance": 0.1, "power": 0.05}
_TYPES = {"boolean": (bool,), "number": _NUMBER}
_FLAGS = {  # what it does, and what it then is
    ("on", True): ("turns on", "is on"),
    ("on", False): ("turns off", "is off"),
    ("available", False): ("goes offline", "is offline"),
    ("open", True): ("opens", "is open"),
    ("open", False): ("closes", "is closed"),
    ("locked", True): ("is locked", "is locked"),
    ("locked", False): ("is unlocked", "is unlocked"),
    ("occupancy", True): ("sees motion", "sees motion"),
    ("occupancy", False): ("stops seeing motion", "sees no motion"),
    ("running", True): ("starts running", "is running"),
    ("running", False): ("finishes", "is not running"),
    ("playing", True): ("starts playing", "is playing"),
    ("playing", False): ("stops playing", "is not playing"),
    ("water_leak", True): ("finds a leak", "finds a leak"),
    ("water_leak", False): ("is dry again", "is dry"),
    ("home", True): ("comes home", "is home"),
    ("home", False): ("leaves", "is away"),
    ("triggered", True): ("is triggered", "is triggered"),
    ("raining", True): ("reports rain", "reports rain"),
    ("raining", False): ("reports that the rain has stopped", "reports no rain"),
    ("rain_expected", True): ("expects rain", "expects rain"),
    ("rain_expected", False): ("no longer expects rain", "expects no rain"),
    ("frost_expected", True): ("expects frost", "expects frost"),
    ("busy", True): ("has an event that starts", "has an event under way"),
    ("busy", False): ("has an event that ends", "has no event under way"),
    ("today", True): ("has an event today", "has an event today"),
    ("tomorrow", True): ("has an event tomorrow", "has an event tomorrow"),
}
_HOUSEHOLD = {
    ("home", True): ("the first person comes home", "anyone is home"),
    ("home", False): ("everyone has left", "nobody is home"),
    ("everyone_home", True): ("everyone is home", "everyone is home"),
    ("everyone_home", False): ("the first person leaves", "anyone is away"),
}


def has_test(reading: Reading) -> bool:
    fixed = not (reading.equals is None and reading.above is None and reading.below is None)
    return fixed or reading.compare is not None


def passes(reading: Reading, value: Value, slack: float = 0) -> bool:
    """`slack` widens a threshold. What is unknown passes no test."""
    if reading.equals is not None:
        return value == reading.equals
    if isinstance(value, bool) or not isinstance(value, _NUMBER):
        return False
    return (reading.above is None or value > reading.above - slack) and (
        reading.below is None or value < reading.below + slack
    )


def hysteresis(trigger: Trigger, item: Property | None) -> float:
    if trigger.hysteresis is not None:
        return trigger.hysteresis
    limit = trigger.below if trigger.above is None else trigger.above
    if limit is None or (item and item.settable):
        return 0
    band = _STEADY_BANDS.get(trigger.property, abs(limit) * _NOISY_SHARES.get(trigger.property, 0))
    if item and item.unit == "%":  # it must stay possible to get out of the band
        room = limit if trigger.below is None else 100 - trigger.below
        return max(min(band, room), 0)
    return band


def has_type_of(value: object, item: Property) -> bool:
    return type(value) in _TYPES.get(item.type, (str,))


def check_limits(reading: Reading, what: str) -> None:
    limits = [limit for limit in (reading.above, reading.below) if limit is not None]
    if limits and reading.equals is not None:
        raise InvalidError(f"above and below are for a number, with no equals: check {what}")
    if len(limits) == 2 and limits[0] >= limits[1]:
        raise InvalidError(f"{what} cannot be both above {limits[0]} and below {limits[1]}")


def test_in_words(reading: Reading, unit: str = "", *, becomes: bool = False) -> str:
    unit = f" {unit}" if unit[:1].isalpha() else unit
    if reading.equals is not None:
        return f"{'becomes' if becomes else 'is'} {shown(reading.equals)}{unit}"
    if reading.below is None:
        return f"{'rises' if becomes else 'is'} above {shown(reading.above)}{unit}"
    if reading.above is None:
        return f"{'drops' if becomes else 'is'} below {shown(reading.below)}{unit}"
    return f"is between {shown(reading.above)} and {shown(reading.below)}{unit}"


def limits_in_fahrenheit(reading: R) -> R:
    limits = {name: getattr(reading, name) for name in ("equals", "above", "below")}
    given = {n: to_fahrenheit(v) for n, v in limits.items() if isinstance(v, int | float)}
    return structs.replace(reading, **given)


def shown(value: object) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


class Readings:
    def __init__(self, sdk: Sdk) -> None:
        self._sdk = sdk
        self._home, self._settings = sdk.services.get(HOME), sdk.services.get(SETTINGS)

    def value(self, device_id: str, name: str) -> Value:
        """None if it is not known, or the device is out of reach."""
        device = self._home.get(device_id)
        return device.state.get(name) if device and device.available else None

    def value_of(self, source: ValueOf) -> Value:
        value = self.value(source.device, source.property)
        return (
            round(value + source.plus, 6) if source.plus and isinstance(value, _NUMBER) else value
        )

    def resolved(self, reading: R) -> R | None:
        """With the present value of what it is compared with, or None if that is not known."""
        if not (other := reading.compare):
            return reading
        value = self.value_of(other)
        fits = value is not None and (other.test == "equals" or isinstance(value, _NUMBER))
        return structs.replace(reading, compare=None, **{other.test: value}) if fits else None

    def verdict(self, reading: Reading, device_id: str) -> bool | None:
        value, test = self.value(device_id, reading.property), self.resolved(reading)
        return None if value is None or test is None else passes(test, value)

    def covers(self, reading: Reading, device: Device) -> bool:
        """For `any_device`. A group would only repeat its members."""
        item = device.properties.get(reading.property)
        return (
            (reading.property == REACH or bool(item and item.reported))
            and not device.members
            and (device.kind != Kind.PERSON or any(it.id == device.id for it in self._people()))
            and reading.device_class in ("", device.device_class, device.kind)
            and self._home.area_name(reading.area) in ("", device.area)
        )

    def devices(self, reading: Reading) -> list[str]:
        if not reading.any_device:
            return [reading.device]
        devices = self._people() if reading.property == "home" else self._home.devices()
        return [device.id for device in devices if self.covers(reading, device)]

    def _people(self) -> list[Device]:
        """Each once, however many trackers speak for them."""
        return people.everyone() if (people := self._sdk.services.find(PEOPLE)) else []

    def area(self, name: str) -> str:
        if name and not self._home.area(name):
            raise NotFoundError(f"there is no room called {name[:50]}")
        return area.name if name and (area := self._home.area(name)) else ""

    def checked(self, reading: R, area: str | None) -> R:
        """With ids in place of names."""
        if reading.any_device:
            return self._checked_for_any(reading, area)
        if reading.area or reading.device_class:
            raise InvalidError("area and device_class go with any_device")
        device = self._home.find(reading.device, area)
        item = _reported(device, reading.property)
        tested = self._checked_test(reading, item, f"{item.name} of {device.name}", area)
        return structs.replace(tested, device=device.id)

    def checked_source(self, source: V, like: Property, area: str | None) -> V:
        device = self._home.find(source.device, area)
        item = _reported(device, source.property)
        if _TYPES.get(item.type) != _TYPES.get(like.type) or "json" in (item.type, like.type):
            raise InvalidError(
                f"{item.name} of {device.name} is not of the same type as {like.name}"
            )
        if source.plus and item.type != "number":
            raise InvalidError(f"plus is for a number: check {item.name} of {device.name}")
        return structs.replace(source, device=device.id)

    def _checked_for_any(self, reading: R, area: str | None) -> R:
        if reading.device or not reading.property:
            raise InvalidError("any_device takes a property, and no device")
        reading = structs.replace(reading, area=self.area(reading.area))
        if not (item := self._property(reading)):  # its first device is still to come
            check_limits(reading, reading.property)
            if reading.compare:
                raise InvalidError(f"no device reports {reading.property[:50]}")
            return reading
        item = structs.replace(item, choices=())  # another device may have others
        return self._checked_test(reading, item, item.name, area)

    def _checked_test(self, reading: R, item: Property, what: str, area: str | None) -> R:
        other = reading.compare
        limited = reading.above is not None or reading.below is not None
        if (limited or (other and other.test != "equals")) and item.type != "number":
            raise InvalidError(f"above and below are for a number, with no equals: check {what}")
        check_limits(reading, what)
        if other:
            if limited or reading.equals is not None:
                raise InvalidError("compare takes the place of equals, above and below")
            return structs.replace(reading, compare=self.checked_source(other, item, area))
        if reading.equals is not None:
            if not has_type_of(reading.equals, item):
                kind = {"boolean": "true or false", "number": "a number"}.get(item.type, "text")
                raise InvalidError(f"{what} is {kind}")
            if item.choices and reading.equals not in item.choices:
                raise InvalidError(f"{what} is one of: {', '.join(item.choices)}")
        return reading

    def _property(self, reading: Reading) -> Property | None:
        device = self._home.get(next(iter(self.devices(reading)), ""))
        return device.properties.get(reading.property) if device else None

    def subject(self, reading: Reading) -> str:
        if not reading.any_device:
            return self._home.name_of(reading.device)
        which = reading.device_class.replace("_", " ") or "device"
        return f"any {which}" + f" in {reading.area}" * bool(reading.area)

    def in_words(self, reading: Reading, *, becomes: bool = False) -> str:
        device, name = self._home.get(reading.device), self.subject(reading)
        what = reading.property.replace("_", " ")
        if other := reading.compare:
            test = {"equals": "the same as"}.get(other.test, other.test)
            return f"the {what} of {name} is {test} {self.source_in_words(other)}"
        if isinstance(reading.equals, bool):
            everyone = _HOUSEHOLD.get((reading.property, reading.equals))
            if everyone and reading.device == HOUSEHOLD_DEVICE:
                return everyone[not becomes]
            usual = f"reports {'' if reading.equals else 'no '}{what}"
            forms = _FLAGS.get((reading.property, reading.equals), (usual, usual))
            return f"{name} {forms[not becomes]}"
        states = self._home.kind(device.kind).states if device else {}
        for word, state in states.items():
            if state == {reading.property: reading.equals}:
                return f"{name} is {word}"
            if isinstance(some := state.get(reading.property), list) and reading.equals in some:
                return f"{name} is {word} ({reading.equals})"
        stored = device and device.kind in (Kind.CHOICE, Kind.NUMBER, Kind.COUNTER)
        subject = name if stored else f"the {what} of {name}"
        if reading.property == "starts_in" and reading.below and reading.above is None:
            return f"an event of {name} is less than {shown(reading.below)} minutes away"
        if not has_test(reading):
            flags = [_FLAGS.get((reading.property, value)) for value in (True, False)]
            either = " or ".join(forms[0] for forms in flags if forms)
            return f"{name} {either}" if either else f"{subject} changes"
        unit = item.unit if (item := self._property(reading)) else ""
        if self._in_fahrenheit(reading.property, unit):
            reading, unit = limits_in_fahrenheit(reading), "°F"
        return f"{subject} {test_in_words(reading, unit, becomes=becomes)}"

    def source_in_words(self, source: ValueOf) -> str:
        text = f"the {source.property.replace('_', ' ')} of {self._home.name_of(source.device)}"
        item = self._property(Reading(source.device, source.property))
        size = abs(source.plus) * (1.8 if item and self._in_fahrenheit(item.name, item.unit) else 1)
        return f"{text} {'plus' if source.plus > 0 else 'minus'} {size:g}" if size else text

    def value_in_words(self, device_id: str, name: str, value: Value) -> str:
        """As in "21.5°C" or "open"."""
        if value is None:
            return "unknown"
        if isinstance(value, bool):
            state = _FLAGS.get((name, value), ("", ""))[1]
            return state[3:] if state.startswith("is ") else "yes" if value else "no"
        unit = item.unit if (item := self._property(Reading(device_id, name))) else ""
        if isinstance(value, _NUMBER) and self._in_fahrenheit(name, unit):
            value, unit = to_fahrenheit(value), "°F"
        return shown(value) + (f" {unit}" if unit[:1].isalpha() else unit)

    def _in_fahrenheit(self, name: str, unit: str) -> bool:
        return is_temperature(name, unit) and in_fahrenheit(self._settings)


def _reported(device: Device, name: str) -> Property:
    item = device.properties.get(name)
    if not (item and item.reported):
        known = listed([p.name for p in device.properties.values() if p.reported], most=12)
        problem = f"does not report {name[:50] or 'a property with no name'}"
        raise InvalidError(f"{device.name} {problem}; it reports {known or 'only presses'}")
    return item
