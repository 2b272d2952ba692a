"""`{device}`, `{value}`, `{area}` and `{PROPERTY of DEVICE}` in a rule's message or prompt."""

import re
from collections.abc import Callable

from msgspec import structs

from homeagent_edge.contracts.home import Home
from homeagent_edge.contracts.rules import Rule, Step
from homeagent_edge.sdk import HubError

from .firing import Firing
from .readings import Readings

_ANY = re.compile(r"\{(?:(device|value|area)|([a-z][a-z0-9_]*) of ([^{}\n]+))\}")


def readings_in(text: str) -> list[tuple[str, str]]:
    """Each device with its property."""
    return [(device, name) for _, name, device in _ANY.findall(text) if device]


def with_devices(text: str, change: Callable[[str, str], str]) -> str:
    """`change` gets each device with its property, and gives what to write for the device."""
    return _ANY.sub(lambda m: m[0] if m[1] else f"{{{m[2]} of {change(m[3], m[2])}}}", text)


def in_step(step: Step, change: Callable[[str], str]) -> Step:
    if "{" not in step.message + step.prompt:
        return step
    texts = (
        with_devices(it, lambda device, _: change(device)) for it in (step.message, step.prompt)
    )
    return structs.replace(step, message=next(texts), prompt=next(texts))


def filled(
    text: str, rule: Rule, firing: Firing | None, home: Home, readings: Readings, *, request: bool
) -> str:
    """Into a `request` goes no text from outside, which could ask for anything."""
    if "{" not in text:
        return text
    trigger = rule.definition.triggers[firing.trigger if firing else 0]
    device_id = (firing and firing.device) or next(iter(readings.devices(trigger)), "")
    device = home.get(device_id)

    def fill(match: re.Match[str]) -> str:
        if match[1] == "device":
            return device.name if device else "a device"
        if match[1] == "area":
            return (device and device.area) or "the home"
        source, name = (match[3], match[2]) if match[3] else (device_id, trigger.property)
        value = firing.value if firing and match[1] else None
        value = readings.value(source, name) if value is None else value
        if request and not isinstance(value, int | float):
            raise HubError(f"{match[0]} is not a number, and nothing else goes into a request")
        return readings.value_in_words(source, name, value)

    return _ANY.sub(fill, text)
