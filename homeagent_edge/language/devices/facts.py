"""What is known of one device now, as truth values and in words."""

import re
from collections.abc import Iterable, Sequence
from urllib.parse import quote, unquote

from msgspec import Struct

from homeagent_edge.contracts.units import degrees
from homeagent_edge.sdk import Device, Kind, State, Value
from homeagent_edge.text.units import is_temperature
from homeagent_edge.text.words import color_name

LOW_BATTERY = 20
_WORDS = {
    "on": ("on", "off"),
    "open": ("open", "closed"),
    "locked": ("locked", "unlocked"),
    "battery_low": ("low on battery", "not low on battery"),
    "running": ("running", "not running"),
    "playing": ("playing", "not playing"),
    "problem": ("reporting a problem", "clear"),
    "muted": ("muted", "not muted"),
    "triggered": ("triggered", "not triggered"),
    "water_leak": ("wet", "dry"),
    "occupancy": ("detecting motion", "clear"),
}
_UNITS = dict.fromkeys(("brightness", "position", "tilt", "speed", "humidity", "battery"), "%") | {
    "temperature": "°C",
    "target_temperature": "°C",
    "target_low": "°C",
    "target_high": "°C",
    "color_temp": "K",
}
_STAND_INS = {"battery_low": "battery", "open": "position", "on": "mode"}
_HOUSEKEEPING = ("battery", "battery_low", "linkquality", "tamper", "voltage")
_NOT_AIR = re.compile(
    r"\b(oven|grill|bbq|barbecue|smoker|meat|food|cooking|hob|stove|kettle|fridge|refrigerator"
    r"|freezer|boiler|flue|pipe|tank|water|pool|tub|pond|aquarium|soil|compost|cpu|battery)\b"
)


class _Said(Struct, frozen=True):
    """A state that a kind has a word for, as a flag named `kind:property:values:word`."""

    kind: str
    property: str
    values: tuple[bool | str, ...]
    word: str


def flag_for(kind: str, state: State, word: str) -> str:
    ((name, value),) = state.items()
    values = value if isinstance(value, list) else [value]
    text = "|".join(str(one).lower() if isinstance(one, bool) else str(one) for one in values)
    return ":".join(quote(part, "|") for part in (kind, name, text, word))


def _said(flag: str) -> _Said | None:
    if flag.count(":") != 3:
        return None
    kind, name, values, word = map(unquote, flag.split(":"))
    flags = {"true": True, "false": False}
    return _Said(kind, name, tuple(flags.get(one, one) for one in values.split("|")), word)


def test_for(flag: str, value: bool) -> tuple[str, bool | str] | None:
    """The property and value that make a holder's flag so. None if no one value does."""
    if not (said := _said(flag)):
        return flag, value
    first = said.values[0]
    if isinstance(first, bool):
        return said.property, first == value
    return (said.property, first) if value and len(said.values) == 1 else None


def holder(device: Device, properties: Iterable[str]) -> str | None:
    """Which of these yes-or-no properties the device has, itself or through a stand-in."""
    for name in properties:
        if name == "available":
            return name
        if name == "alarm":
            return _alarm(device)
        if (
            (said := _said(name))
            and said.kind in ("", device.kind)
            and said.property in device.properties
        ):
            return name
        if _is_flag(device, name) or _STAND_INS.get(name) in device.properties:
            return name
    return None


def _is_flag(device: Device, name: str) -> bool:
    found = device.properties.get(name)
    return found is not None and found.type == "boolean" and not (name == "on" and found.setting)


def _alarm(device: Device) -> str | None:
    """What a detector detects."""
    flags = [name for name in device.properties if _is_flag(device, name)]
    flags = [name for name in flags if not device.properties[name].setting]
    flags.sort(key=lambda name: name in _HOUSEKEEPING)
    is_detector = device.kind == Kind.SENSOR and flags and flags[0] != "battery_low"
    return flags[0] if is_detector else None


def truth(device: Device, name: str) -> bool | None:
    """None where it is not known, which includes a device that is out of reach."""
    if name == "available":
        return device.available
    if said := _said(name):
        now = device.state.get(said.property)
        return None if now is None or not device.available else now in said.values
    value, other = device.state.get(name), device.state.get(_STAND_INS.get(name, ""))
    if name == "battery_low" and isinstance(other, int | float):
        # A flat battery is a likely reason for silence, so its last report still counts.
        low = value is True or other <= LOW_BATTERY
        return low if low or device.available else None
    if not device.available:
        return None
    if isinstance(value, bool):
        return value
    return None if other is None else other not in (0, "off")


def spoken(name: str) -> str:
    return (
        name.replace("color_temp", "color_temperature").replace("color", "colour").replace("_", " ")
    )


def flag_word(name: str, value: bool) -> str:
    if name == "available":
        return "within reach" if value else "out of reach"
    if said := _said(name):
        word = said.word.replace("finishes", "finished")
        return word if value else f"not {word}"
    return _WORDS.get(name, (f"reporting {name.replace('_', ' ')}", "clear"))[not value]


def reading_of(device: Device, properties: Sequence[str]) -> str | None:
    return next((name for name in properties if name in device.properties), None)


def is_of_the_room(device: Device, name: str) -> bool:
    """A plug's own temperature is not the room's, nor is that of a probe in the oven."""
    if name != "temperature" or device.kind == Kind.CLIMATE:
        return True
    called = device.name.lower().replace((device.area or "").lower(), "")
    return device.kind == Kind.SENSOR and not _NOT_AIR.search(called)


def readings_like(device: Device, name: str) -> tuple[str, ...]:
    """Its measurements of that sort: `wind_speed` for `speed`."""
    return tuple(
        key
        for key, found in device.properties.items()
        if name in key.split("_")
        and found.type == "number"
        and not (found.settable or found.setting)
    )


def amount(device: Device, name: str, fahrenheit: bool) -> str:
    """A reading with its unit."""
    value: Value = device.state.get(name)
    if isinstance(value, bool):
        return flag_word(name, value)
    if name == "color":
        return color_name(str(value))
    unit = device.properties[name].unit or _UNITS.get(name, "")
    if fahrenheit and is_temperature(name, unit) and isinstance(value, int | float):
        return degrees(value, fahrenheit)
    text = f"{value:.2f}".rstrip("0").rstrip(".") if isinstance(value, float) else str(value)
    return f"{text}{unit}" if unit in ("", "%") else f"{text} {unit}"


def unknown(device: Device) -> str:
    if device.available and device.state.get("problem") is True:
        return f"{device.name} is reporting a problem."
    if device.available:
        return f"{device.name} has not reported that yet."
    return f"{device.name} is out of reach, so I don't know."


def summary(device: Device, fahrenheit: bool) -> str:
    """The device's state in a sentence."""
    known = [name for name in device.properties if device.state.get(name) is not None]
    if not device.available or not known:
        return unknown(device)
    main = [
        n for n in known if not device.properties[n].setting and n not in _HOUSEKEEPING
    ] or known
    main.sort(key=lambda name: name not in _WORDS)
    if device.state.get("on") is False:
        main = ["on", *(name for name in main if name == "temperature")]
    if "locked" in main and device.state.get("lock_state") in ("locked", "unlocked"):
        main = [name for name in main if name != "lock_state"]
    first, *others = main[:4]
    details = [
        amount(device, name, fahrenheit)
        if name in _WORDS
        else f"{spoken(name)} {amount(device, name, fahrenheit)}"
        for name in others
    ]
    return f"{device.name} is {', '.join([amount(device, first, fahrenheit), *details])}."
